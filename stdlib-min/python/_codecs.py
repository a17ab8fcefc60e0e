"""The codec registry and the error handlers. The common codecs themselves are in `_encodings`."""

import _encodings
from _encodings import charmap_build, charmap_decode, charmap_encode  # noqa: F401

from _minipy.arguments import as_bytes, expect, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_searches: list[Any] = []
_found: dict[str, Any] = {}


def register(search_function: Any, /) -> None:
    if not callable(search_function):
        raise TypeError("argument must be callable")
    __import__("encodings")
    _searches.append(search_function)


def unregister(search_function: Any, /) -> None:
    if search_function in _searches:
        _searches.remove(search_function)
        _found.clear()


def lookup(encoding: str, /) -> Any:
    if (codec := _found.get(expect(encoding, str, "lookup() argument"))) is not None:
        return codec
    if "\0" in encoding:
        raise ValueError("embedded null character")
    __import__("encodings")
    for search in _searches:
        if (codec := search(encoding.lower().replace(" ", "-"))) is not None:
            if not isinstance(codec, tuple) or len(codec) != 4:
                raise TypeError("codec search functions must return 4-tuples")
            return _found.setdefault(encoding, codec)
    raise LookupError(f"unknown encoding: {encoding}")


def _text_codec(encoding: str, alternative: str) -> Any:
    if not getattr(codec := lookup(encoding), "_is_text_encoding", True):
        raise LookupError(
            f"'{encoding}' is not a text encoding{alternative and f'; use codecs.{alternative}() to handle arbitrary codecs'}"
        )
    return codec


def _convert(
    converter: Any, verb: str, value: Any, encoding: str, errors: str | None
) -> Any:
    try:
        result = converter(value) if errors is None else converter(value, errors)
    except Exception as failure:
        failure.add_note(f"{verb}ing with {encoding!r} codec failed")
        raise
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError(f"{verb}er must return a tuple (object, integer)")
    return result[0]


def encode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    return _convert(lookup(encoding)[0], "encod", obj, encoding, errors)


def decode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    return _convert(lookup(encoding)[1], "decod", obj, encoding, errors)


def _wrong_result(encoding: str, verb: str, result: Any, wanted: str) -> TypeError:
    advice = f"use codecs.{verb}() to {verb} to arbitrary types"
    return TypeError(
        f"'{encoding}' {verb}r returned '{type_name(result)}' instead of '{wanted}'; {advice}"
    )


def _encode_text(text: str, encoding: str, errors: str | None) -> bytes:
    if not isinstance(
        data := _convert(
            _text_codec(encoding, "encode")[0], "encod", text, encoding, errors
        ),
        bytes,
    ):
        raise _wrong_result(encoding, "encode", data, "bytes")
    return data


def _decode_text(data: bytes, encoding: str, errors: str | None) -> str:
    if not isinstance(
        text := _convert(
            _text_codec(encoding, "decode")[1], "decod", data, encoding, errors
        ),
        str,
    ):
        raise _wrong_result(encoding, "decode", text, "str")
    return text


def _incremental_pair(encoding: str, errors: str) -> tuple[Any, Any]:
    codec = _text_codec(encoding, "")
    return codec.incrementalencoder(errors), codec.incrementaldecoder(errors)


def _culprits(error: Any, *kinds: type) -> tuple[Any, int]:
    """What could not be converted, and where that ends."""
    if not isinstance(
        error, kinds or (UnicodeEncodeError, UnicodeDecodeError, UnicodeTranslateError)
    ):
        raise TypeError(
            f"don't know how to handle {type_name(error)} in error callback"
        )
    failure: Any = error
    subject = expect(
        failure.object,
        bytes if isinstance(error, UnicodeDecodeError) else str,
        "UnicodeError 'object' attribute",
    )
    end = min(max(failure.end, 1), len(subject))
    return subject[max(min(failure.start, len(subject) - 1), 0) : end], end


def _strict(error: Any) -> Any:
    raise (
        error
        if isinstance(error, BaseException)
        else TypeError("codec must pass exception instance")
    )


def _ignore(error: Any) -> Any:
    return "", _culprits(error)[1]


def _replace(error: Any) -> Any:
    culprits, end = _culprits(error)
    return "\ufffd" if isinstance(culprits, bytes) else (
        "?" if isinstance(error, UnicodeEncodeError) else "\ufffd"
    ) * len(culprits), end


def _escape(code: int) -> str:
    return (
        f"\\x{code:02x}"
        if code < 0x100
        else f"\\u{code:04x}"
        if code < 0x10000
        else f"\\U{code:08x}"
    )


def _backslashreplace(error: Any) -> Any:
    culprits, end = _culprits(error)
    return "".join(
        map(_escape, culprits if isinstance(culprits, bytes) else map(ord, culprits))
    ), end


def _xmlcharrefreplace(error: Any) -> Any:
    culprits, end = _culprits(error, UnicodeEncodeError)
    return "".join(f"&#{ord(character)};" for character in culprits), end


def _namereplace(error: Any) -> Any:
    culprits, end = _culprits(error, UnicodeEncodeError)
    names = [__import__("unicodedata").name(character, "") for character in culprits]
    return "".join(
        f"\\N{{{name}}}" if name else _escape(ord(character))
        for name, character in zip(names, culprits)
    ), end


def _surrogateescape(error: Any) -> Any:
    culprits, end = _culprits(error, UnicodeEncodeError, UnicodeDecodeError)
    if isinstance(culprits, str):
        if not all(0xDC80 <= ord(character) <= 0xDCFF for character in culprits):
            raise error
        return bytes(ord(character) - 0xDC00 for character in culprits), end
    if not (
        count := next(
            (n for n, byte in enumerate(culprits[:4]) if byte < 128), len(culprits[:4])
        )
    ):
        raise error
    return "".join(chr(0xDC00 + byte) for byte in culprits[:count]), end - len(
        culprits
    ) + count


def _surrogatepass(error: Any) -> Any:
    culprits, end = _culprits(error, UnicodeEncodeError, UnicodeDecodeError)
    name = error.encoding.lower().replace("-", "").replace("_", "")
    order: Any = "big" if name.endswith("be") else "little"
    if (
        width := {"utf8": 3, "utf16": 2, "utf32": 4}.get(
            name.removesuffix("le").removesuffix("be")
        )
    ) is None:
        raise error

    def spell(code: int) -> bytes:
        return (
            bytes((0xED, 0x80 | code >> 6 & 63, 0x80 | code & 63))
            if width == 3
            else code.to_bytes(width, order)
        )

    if isinstance(culprits, str):
        if not all(0xD800 <= ord(character) <= 0xDFFF for character in culprits):
            raise error
        return b"".join(spell(ord(character)) for character in culprits), end
    unit = error.object[error.start : error.start + width].ljust(width, b"\xff")
    code = (
        0xD000 | (unit[1] & 63) << 6 | unit[2] & 63
        if width == 3
        else int.from_bytes(unit, order)
    )
    if not 0xD800 <= code <= 0xDFFF or not error.object.startswith(
        spell(code), error.start
    ):
        raise error
    return chr(code), error.start + width


_STANDARD = (
    _strict,
    _ignore,
    _replace,
    _backslashreplace,
    _xmlcharrefreplace,
    _namereplace,
    _surrogateescape,
    _surrogatepass,
)
_handlers = {handler.__name__[1:]: handler for handler in _STANDARD}


def register_error(errors: str, handler: Any, /) -> None:
    if not callable(handler):
        raise TypeError("handler must be callable")
    _handlers[expect(errors, str, "register_error() argument 1")] = handler


def lookup_error(name: str, /) -> Any:
    if expect(name, str, "lookup_error() argument") not in _handlers:
        raise LookupError(f"unknown error handler name '{name}'")
    return _handlers[name]


def _recover(errors: str, error: Any) -> tuple[Any, int]:
    """Asks a handler what replaces the culprits of `error`, and where to go on."""
    is_decoding, answer = (
        isinstance(error, UnicodeDecodeError),
        lookup_error(errors)(error),
    )
    kinds = str if is_decoding else (str, bytes)
    if not (
        isinstance(answer, tuple)
        and len(answer) == 2
        and isinstance(answer[0], kinds)
        and isinstance(answer[1], int)
    ):
        verb, wanted = ("de", "str") if is_decoding else ("en", "str/bytes")
        raise TypeError(f"{verb}coding error handler must return ({wanted}, int) tuple")
    position = answer[1] + len(error.object) if answer[1] < 0 else answer[1]
    if not 0 <= position <= len(error.object):
        raise IndexError(f"position {position} from error handler out of bounds")
    return answer[0], position


def _define(name: str, function: Any) -> None:
    function.__name__ = name
    globals()[name] = function


def _define_plain(name: str, is_always_final: bool) -> None:
    def encoder(text: str, errors: str | None = None, /) -> Any:
        return _encodings._encode(name, text, errors)

    def decoder(
        data: Any, errors: str | None = None, final: bool = is_always_final, /
    ) -> Any:
        return _encodings._decode(name, data, errors, final)

    _define(f"{name.replace('-', '_')}_encode", encoder)
    _define(f"{name.replace('-', '_')}_decode", decoder)


def _define_marked(bits: int) -> None:
    """UTF-16 or UTF-32 with a byte order mark."""

    def name(order: int) -> str:
        return f"utf-{bits}-{'be' if order > 0 else 'le'}"

    marks = {"\ufeff".encode(name(order)): order for order in (-1, 1)}

    def encoder(text: str, errors: str | None = None, byteorder: int = 0, /) -> Any:
        data, length = _encodings._encode(name(byteorder), text, errors)
        return data if byteorder else next(iter(marks)) + data, length

    def full_decoder(
        data: Any, errors: str | None = None, byteorder: int = 0, final: bool = False, /
    ) -> Any:
        data = as_bytes(data)
        marked = 0 if byteorder else marks.get(data[: bits // 8], 0)
        skipped = bits // 8 if marked else 0
        text, length = _encodings._decode(
            name(byteorder or marked), data[skipped:], errors, final
        )
        return text, length + skipped, byteorder or marked

    _define(f"utf_{bits}_encode", encoder)
    _define(f"utf_{bits}_ex_decode", full_decoder)
    _define(
        f"utf_{bits}_decode",
        lambda data, errors=None, final=False, /: full_decoder(data, errors, 0, final)[
            :2
        ],
    )


def _define_rare(name: str) -> None:
    _define(name, lambda *args: getattr(__import__("_pycodecs"), name)(*args))


for _name in (
    "ascii",
    "latin-1",
    "utf-8",
    "utf-16-le",
    "utf-16-be",
    "utf-32-le",
    "utf-32-be",
):
    _define_plain(_name, not _name.startswith("utf"))
_define_marked(16)
_define_marked(32)
for _name in ("escape", "unicode_escape", "raw_unicode_escape", "utf_7"):
    _define_rare(f"{_name}_encode")
    _define_rare(f"{_name}_decode")
_define_rare("readbuffer_encode")

__all__ = [
    name
    for name in globals()
    if name.endswith(("encode", "decode", "register", "_error"))
    or name in ("lookup", "charmap_build")
]
