"""What `opcode` needs to be imported.

minipy has a bytecode of its own, so no instruction of CPython's has any trait.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENABLE_SPECIALIZATION = 0
ENABLE_SPECIALIZATION_FT = 0


def _has_trait(opcode: int) -> bool:
    return False


def _no_names() -> list[Any]:
    return []


def _refuse(*args: Any, **keywords: Any) -> int:
    raise NotImplementedError(
        "minipy does not run CPython's bytecode; `minipy --dis` shows its own"
    )


has_arg = has_const = has_name = has_jump = _has_trait
has_free = has_local = has_exc = is_valid = _has_trait
get_intrinsic1_descs = get_intrinsic2_descs = _no_names
get_special_method_names = get_nb_ops = _no_names
stack_effect = get_executor = _refuse
