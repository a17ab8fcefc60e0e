"""How a compiled regular expression prints."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FLAGS = {
    "IGNORECASE": 2,
    "LOCALE": 4,
    "MULTILINE": 8,
    "DOTALL": 16,
    "UNICODE": 32,
    "VERBOSE": 64,
    "DEBUG": 128,
    "ASCII": 256,
}
_LONGEST_SOURCE = 200


class Pattern:
    def __repr__(self: Any) -> str:
        flags = self.flags
        # For a string, Unicode goes without saying.
        if isinstance(self.pattern, str) and not flags & (
            _FLAGS["LOCALE"] | _FLAGS["ASCII"]
        ):
            flags &= ~_FLAGS["UNICODE"]

        names = [f"re.{name}" for name, bit in _FLAGS.items() if flags & bit]
        if unknown := flags & ~sum(_FLAGS.values()):
            names.append(hex(unknown))

        arguments = [repr(self.pattern)[:_LONGEST_SOURCE]]
        if names:
            arguments.append("|".join(names))
        return f"re.compile({', '.join(arguments)})"
