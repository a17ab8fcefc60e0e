"""`MultibyteCodec`: runs a scheme, and has an error handler deal with what that cannot convert."""

from _codecs import lookup_error

from _minipy.arguments import as_bytes, expect
from _minipy.cjk_schemes import INCOMPLETE, EucKr, Gb18030, Jis2000, Scheme

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _scheme(name: str) -> Scheme:
    if name == "hz" or name.startswith("iso2022"):
        from _minipy.cjk_shifts import Hz, Iso2022

        return Hz(name) if name == "hz" else Iso2022(name)
    if name.endswith("jisx0213"):
        return Jis2000(name)
    return {"gb18030": Gb18030, "euc_kr": EucKr}.get(name, Scheme)(name)


def checked_errors(errors: Any, function: str) -> str:
    if errors is None:
        return "strict"
    name: str = expect(errors, str, f"{function}() argument 'errors'", "str or None")
    return name


def _recover(errors: str, error: Any, kinds: Any) -> tuple[Any, int]:
    """A handler's replacement, and the index at which to go on."""
    match lookup_error(errors)(error):
        case tuple([replacement, int(position)]) if isinstance(replacement, kinds):
            size = len(error.object)
            resumed = position + size if position < 0 else position
            if not 0 <= resumed <= size:
                raise IndexError(f"position {resumed} from error handler out of bounds")
            return replacement, resumed
    direction = "encoding" if isinstance(error, UnicodeEncodeError) else "decoding"
    raise TypeError(f"{direction} error handler must return (str, int) tuple")


def _complaint(at: int, length: int, size: int) -> tuple[int, int, str]:
    if length == INCOMPLETE:
        return at, size, "incomplete multibyte sequence"
    return at, at + length, "illegal multibyte sequence"


def encode(
    scheme: Scheme, state: bytearray, text: str, errors: str, is_final: bool
) -> tuple[bytearray, int]:
    """Also gives how much was encoded."""
    output = bytearray()
    at = 0
    while at < len(text):
        at, length = scheme.encode(state, text, at, is_final, output)
        if length <= 0:
            break
        if errors in ("ignore", "replace"):
            scheme.encode(state, "?" * (errors == "replace"), 0, True, output)
            at += length
            continue
        error = UnicodeEncodeError(
            scheme.name, text, *_complaint(at, length, len(text))
        )
        replacement, at = _recover(errors, error, (str, bytes))
        if isinstance(replacement, str):
            replacement, _ = encode(scheme, state, replacement, "strict", True)
        output += replacement
    return output, at


def decode(
    scheme: Scheme, state: bytearray, data: bytes, errors: str, is_final: bool
) -> tuple[str, int]:
    """Also gives how much was decoded."""
    output: list[str] = []
    at = 0
    while at < len(data):
        at, length = scheme.decode(state, data, at, output)
        if length == 0 or (length == INCOMPLETE and not is_final):
            break
        start, end, reason = _complaint(at, length, len(data))
        if errors in ("ignore", "replace"):
            replacement, at = "\ufffd" * (errors == "replace"), end
        else:
            replacement, at = _recover(
                errors, UnicodeDecodeError(scheme.name, data, start, end, reason), str
            )
        output.append(replacement)
    return "".join(output), at


class MultibyteCodec:
    """Converts whole texts."""

    __module__ = "_multibytecodec"
    __slots__ = ("_scheme",)

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme

    def encode(self, input: Any, errors: str | None = None) -> tuple[bytes, int]:
        """Return the bytes for a string, and its length."""
        errors = checked_errors(errors, "encode")
        text = input if isinstance(input, str) else str(input)
        state = bytearray(self._scheme.encoder_start)
        output, _ = encode(self._scheme, state, text, errors, True)
        output += self._scheme.reset_encoder(state)
        return bytes(output), len(text)

    def decode(self, input: Any, errors: str | None = None) -> tuple[str, int]:
        """Return the string for some bytes, and their length."""
        data = as_bytes(input)
        state = bytearray(self._scheme.decoder_start)
        text, _ = decode(
            self._scheme, state, data, checked_errors(errors, "decode"), True
        )
        return text, len(data)


def finder(names: str) -> Any:
    """The `getcodec` of a module that has these codecs."""

    def getcodec(name: str, /) -> MultibyteCodec:
        """Return the codec that has this name."""
        if not isinstance(name, str):
            raise TypeError("encoding name must be a string.")
        if name not in names.split():
            raise LookupError("no such codec is supported.")
        return MultibyteCodec(_scheme(name))

    return getcodec
