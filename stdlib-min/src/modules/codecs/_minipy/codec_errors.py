"""The standard error handlers of codecs. Each gives a replacement, and where to go on."""

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, NoReturn

_ANY_ERROR = (UnicodeEncodeError, UnicodeDecodeError, UnicodeTranslateError)
_CODEC_ERROR = (UnicodeEncodeError, UnicodeDecodeError)
_SURROGATES = range(0xD800, 0xE000)
# `surrogateescape` keeps a byte beyond ASCII as the surrogate this far above it.
_ESCAPE_BASE = 0xDC00
_ESCAPED_BYTES = range(_ESCAPE_BASE + 0x80, _ESCAPE_BASE + 0x100)
_LONGEST_SEQUENCE = 4
_UTF_8_SIZE = 3
# How many bytes a surrogate takes in each encoding, and their order.
_SURROGATE_LAYOUTS: dict[str, tuple[int, Literal["little", "big"]]] = {
    "utf8": (_UTF_8_SIZE, "big"),
    "cp65001": (_UTF_8_SIZE, "big"),
    "utf16": (2, "little"),
    "utf16le": (2, "little"),
    "utf16be": (2, "big"),
    "utf32": (4, "little"),
    "utf32le": (4, "little"),
    "utf32be": (4, "big"),
}


def _culprits(error: Any, kinds: Any) -> tuple[Any, int, int]:
    """What could not be converted, and where that starts and ends."""
    if not issubclass(type(error), kinds):
        raise TypeError(
            f"don't know how to handle {type_name(error)} in error callback"
        )

    subject = getattr(error, "object", None)
    is_decoding = isinstance(error, UnicodeDecodeError)
    if subject is None:
        raise TypeError("UnicodeError 'object' attribute is not set")
    if not isinstance(subject, bytes if is_decoding else str):
        wanted = "bytes" if is_decoding else "string"
        raise TypeError(f"UnicodeError 'object' attribute must be a {wanted}")

    start = max(min(error.start, len(subject) - 1), 0)
    end = min(max(error.end, 1), len(subject))
    return subject[start:end], start, end


def _escape(code: int) -> str:
    if code < 0x100:
        return f"\\x{code:02x}"
    if code < 0x10000:
        return f"\\u{code:04x}"
    return f"\\U{code:08x}"


def strict_errors(error: Any, /) -> NoReturn:
    """Raise the error."""
    if not isinstance(error, BaseException):
        raise TypeError("codec must pass exception instance")
    raise error


def ignore_errors(error: Any, /) -> tuple[str, int]:
    """Leave out what could not be converted."""
    _, _, end = _culprits(error, _ANY_ERROR)
    return "", end


def replace_errors(error: Any, /) -> tuple[str, int]:
    """Put a question mark, or U+FFFD, in place of what could not be converted."""
    culprits, _, end = _culprits(error, _ANY_ERROR)
    if isinstance(error, UnicodeDecodeError):
        return "\ufffd", end
    mark = "?" if isinstance(error, UnicodeEncodeError) else "\ufffd"
    return mark * len(culprits), end


def backslashreplace_errors(error: Any, /) -> tuple[str, int]:
    """Put backslash escapes in place of what could not be converted."""
    culprits, _, end = _culprits(error, _ANY_ERROR)
    codes = culprits if isinstance(culprits, bytes) else map(ord, culprits)
    return "".join(map(_escape, codes)), end


def xmlcharrefreplace_errors(error: Any, /) -> tuple[str, int]:
    """Put XML's character references in place of what could not be encoded."""
    culprits, _, end = _culprits(error, UnicodeEncodeError)
    return "".join(f"&#{ord(character)};" for character in culprits), end


def namereplace_errors(error: Any, /) -> tuple[str, int]:
    """Put escapes with characters' names in place of what could not be encoded."""
    import unicodedata

    def spell(character: str) -> str:
        name = unicodedata.name(character, None)
        return f"\\N{{{name}}}" if name else _escape(ord(character))

    culprits, _, end = _culprits(error, UnicodeEncodeError)
    return "".join(map(spell, culprits)), end


def surrogateescape_errors(error: Any, /) -> tuple[str | bytes, int]:
    """Keep bytes that could not be decoded as surrogates, and encode those as the same bytes."""
    culprits, start, end = _culprits(error, _CODEC_ERROR)
    if isinstance(culprits, str):
        if not all(ord(character) in _ESCAPED_BYTES for character in culprits):
            raise error
        return bytes(ord(character) - _ESCAPE_BASE for character in culprits), end

    escaped = ""
    for byte in culprits[:_LONGEST_SEQUENCE]:
        if _ESCAPE_BASE + byte not in _ESCAPED_BYTES:
            break
        escaped += chr(_ESCAPE_BASE + byte)
    if not escaped:
        raise error
    return escaped, start + len(escaped)


def surrogatepass_errors(error: Any, /) -> tuple[str | bytes, int]:
    """Convert surrogates as if they were characters, in UTF-8, UTF-16 and UTF-32."""
    culprits, start, end = _culprits(error, _CODEC_ERROR)
    name = error.encoding.lower().replace("-", "").replace("_", "")
    if name not in _SURROGATE_LAYOUTS:
        raise error
    size, order = _SURROGATE_LAYOUTS[name]

    def spell(code: int) -> bytes:
        if code not in _SURROGATES:
            raise error
        if size == _UTF_8_SIZE:
            return chr(code).encode("utf-8", "surrogatepass")
        return code.to_bytes(size, order)

    if isinstance(culprits, str):
        return b"".join(spell(ord(character)) for character in culprits), end

    unit = error.object[start : start + size]
    code = int.from_bytes(unit, order)
    if size == _UTF_8_SIZE:
        # Its last two bytes have six bits each.
        code = 0xD000 | code >> 2 & 0xFC0 | code & 0x3F
    if spell(code) != unit:
        raise error
    return chr(code), start + size
