"""What `opcode` needs to be imported. minipy has a bytecode of its own, so no instruction of CPython's has any trait."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENABLE_SPECIALIZATION = ENABLE_SPECIALIZATION_FT = 0


def _has_trait(opcode: int) -> bool:
    return False


has_arg = has_const = has_name = has_jump = has_free = has_local = has_exc = (
    is_valid
) = _has_trait
get_intrinsic1_descs = get_intrinsic2_descs = get_special_method_names = get_nb_ops = (
    list
)


def stack_effect(*args: Any, **keywords: Any) -> int:
    raise NotImplementedError(
        "minipy does not run CPython's bytecode; `minipy --dis` shows its own"
    )


get_executor = stack_effect
