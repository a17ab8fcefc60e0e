"""The registries of codecs and of error handlers. The codecs themselves are in `_encodings`."""

from _encodings import *  # noqa: F403

from _minipy.arguments import expect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Handler = Callable[[Any], tuple[str | bytes, int]]

_STANDARD_HANDLERS = (
    "strict",
    "ignore",
    "replace",
    "backslashreplace",
    "xmlcharrefreplace",
    "namereplace",
    "surrogateescape",
    "surrogatepass",
)

_searches: list[Callable[[str], Any]] = []
_codecs_by_name: dict[str, Any] = {}
# Those that are known to be for text. `str.encode` and `bytes.decode` look here first.
_text_codecs: dict[str, Any] = {}
_handlers: dict[str, Handler] = {}


def _checked_name(name: str, what: str) -> str:
    expect(name, str, what)
    if b"\0" in str.encode(name):
        raise ValueError("embedded null character")
    return name


def _normalized(encoding: str) -> str:
    """The name's words in lower case, with an underscore between each two."""
    kept = (
        character
        if character.isascii() and character.isalnum() or character == "."
        else " "
        for character in encoding
    )
    return "_".join("".join(kept).lower().split())


def register(search_function: Callable[[str], Any], /) -> None:
    """Add a function that is given an encoding's name, and returns its CodecInfo or None."""
    if not callable(search_function):
        raise TypeError("argument must be callable")
    # The standard encodings are searched first.
    __import__("encodings")
    _searches.append(search_function)


def unregister(search_function: Callable[[str], Any], /) -> None:
    """Remove a search function, and forget all codecs that have been found."""
    for index, registered in enumerate(_searches):
        if registered is search_function:
            del _searches[index]
            _codecs_by_name.clear()
            _text_codecs.clear()
            return


def lookup(encoding: str, /) -> Any:
    """Return the CodecInfo of an encoding, or raise LookupError."""
    if type(encoding) is str and encoding in _codecs_by_name:
        return _codecs_by_name[encoding]

    name = _normalized(_checked_name(encoding, "lookup() argument"))
    codec = _codecs_by_name.get(name) or _search(name)
    if codec is None:
        raise LookupError(f"unknown encoding: {encoding}")
    _codecs_by_name[name] = _codecs_by_name[encoding] = codec
    return codec


def _search(name: str) -> Any:
    __import__("encodings")
    for search in _searches:
        codec = search(name)
        if codec is None:
            continue
        if not isinstance(codec, tuple) or len(codec) != 4:
            raise TypeError("codec search functions must return 4-tuples")
        return codec
    return None


def _text_codec(encoding: str, alternative: str) -> Any:
    codec = lookup(encoding)
    if not getattr(codec, "_is_text_encoding", True):
        advice = f"; use codecs.{alternative}() to handle arbitrary codecs"
        raise LookupError(
            f"'{encoding}' is not a text encoding{alternative and advice}"
        )
    _text_codecs[encoding] = codec
    return codec


def encode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    """Encode an object with any codec, whether that is for text or not."""
    function = lookup(encoding)[0]
    try:
        result = function(obj) if errors is None else function(obj, errors)
    except BaseException as failure:
        failure.add_note(f"encoding with '{encoding}' codec failed")
        raise
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError("encoder must return a tuple (object, integer)")
    return result[0]


def decode(obj: Any, encoding: str = "utf-8", errors: str | None = None) -> Any:
    """Decode an object with any codec, whether that is for text or not."""
    function = lookup(encoding)[1]
    try:
        result = function(obj) if errors is None else function(obj, errors)
    except BaseException as failure:
        failure.add_note(f"decoding with '{encoding}' codec failed")
        raise
    if not isinstance(result, tuple) or len(result) != 2:
        raise TypeError("decoder must return a tuple (object,integer)")
    return result[0]


def register_error(errors: str, handler: Handler, /) -> None:
    """Name a function from a UnicodeError to a replacement and the place to go on from."""
    _checked_name(errors, "register_error() argument 1")
    if not callable(handler):
        raise TypeError("handler must be callable")
    _handlers[errors] = handler


def _unregister_error(errors: str, /) -> bool:
    if _checked_name(errors, "_unregister_error() argument") in _STANDARD_HANDLERS:
        raise ValueError(f"cannot un-register built-in error handler '{errors}'")
    return _handlers.pop(errors, None) is not None


def lookup_error(name: str, /) -> Handler:
    """Return the error handler that has this name, or raise LookupError."""
    if _checked_name(name, "lookup_error() argument") not in _handlers:
        if name not in _STANDARD_HANDLERS:
            raise LookupError(f"unknown error handler name '{name}'")
        from _minipy import codec_errors

        _handlers[name] = getattr(codec_errors, f"{name}_errors")
    return _handlers[name]


__all__ = [
    name
    for name in globals()
    if not name.startswith("_") and name not in ("TYPE_CHECKING", "expect")
]
