"""The traits of those of CPython's opcodes that `dis` uses to describe minipy's instructions."""

from _opcode_metadata import opmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENABLE_SPECIALIZATION = 0
ENABLE_SPECIALIZATION_FT = 0


def _trait(names: str) -> Any:
    opcodes = frozenset(opmap[name] for name in names.split())
    return lambda opcode: opcode in opcodes


has_const = _trait("LOAD_CONST")
has_exc = _trait("")
has_free = _trait("DELETE_DEREF LOAD_DEREF MAKE_CELL STORE_DEREF")
has_jump = _trait(
    "FOR_ITER JUMP_BACKWARD JUMP_FORWARD POP_JUMP_IF_FALSE POP_JUMP_IF_TRUE"
)
has_local = _trait("DELETE_FAST LOAD_FAST LOAD_FAST_CHECK STORE_FAST")
has_name = _trait("""
    DELETE_ATTR DELETE_GLOBAL DELETE_NAME LOAD_ATTR LOAD_GLOBAL LOAD_NAME LOAD_SUPER_ATTR
    STORE_ATTR STORE_GLOBAL STORE_NAME
""")
is_valid = _trait(" ".join(opmap))


def has_arg(opcode: int) -> bool:
    traits = (has_const, has_free, has_jump, has_local, has_name)
    return any(trait(opcode) for trait in traits)


def _no_names() -> list[Any]:
    return []


def _refuse(*args: Any, **keywords: Any) -> int:
    raise NotImplementedError("minipy's bytecode is for registers, and has no stack")


get_intrinsic1_descs = get_intrinsic2_descs = _no_names
get_special_method_names = get_nb_ops = _no_names
stack_effect = get_executor = _refuse
