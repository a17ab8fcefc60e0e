"""The Zstandard format, a piece at a time, for `compression.zstd`."""

import _zstandard
from _runtime import seal
from _zstandard import ZstdError as ZstdError
from _zstandard import finalize_dict as finalize_dict
from _zstandard import train_dict as train_dict

from _minipy.arguments import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_major, _minor, _release = _zstandard.VERSION
zstd_version = f"{_major}.{_minor}.{_release}"
zstd_version_number = _major * 10000 + _minor * 100 + _release

ZSTD_CLEVEL_DEFAULT = 3
ZSTD_DStreamOutSize = _zstandard.BLOCK_SIZE
ZSTD_d_windowLogMax = _zstandard.WINDOW_LOG_MAX
ZSTD_fast, ZSTD_dfast, ZSTD_greedy, ZSTD_lazy, ZSTD_lazy2 = range(1, 6)
ZSTD_btlazy2, ZSTD_btopt, ZSTD_btultra, ZSTD_btultra2 = range(6, 10)
globals().update(_zstandard.COMPRESSION_PARAMETERS)

_LEVEL = _zstandard.COMPRESSION_PARAMETERS["ZSTD_c_compressionLevel"]
_DIGESTED, _UNDIGESTED, _PREFIX = range(3)
# After one of these, the frame is abandoned.
_FAILURES = (ZstdError, MemoryError)
_SHORTEST_DICTIONARY = 8
_UNKNOWN_SIZE = 2**64 - 1

# The enumeration of the parameters of each direction, by whether that is compression.
_parameter_types: dict[bool, Any] = {}


def set_parameter_types(c_parameter_type: type, d_parameter_type: type) -> None:
    """Say which enumerations name the parameters."""
    _parameter_types.update({True: c_parameter_type, False: d_parameter_type})


def get_frame_size(frame_buffer: Any) -> int:
    """Return the size of the frame that some bytes start with."""
    return int(_zstandard.frame_size(frame_buffer))


def get_frame_info(frame_buffer: Any) -> Any:
    """Return the size of a frame's contents, or None, and the id of its dictionary."""
    return _zstandard.frame_info(frame_buffer)


def get_param_bounds(parameter: int, is_compress: bool) -> Any:
    """Return the least and the greatest value of a parameter."""
    if (bounds := _zstandard.bounds(parameter, is_compress)) is None:
        raise ZstdError("Unable to get zstd parameter bounds: Unsupported parameter")
    return bounds


def _set_options(context: Any, options: Any, is_compression: bool) -> None:
    direction = "compression" if is_compression else "decompression"
    if not isinstance(options, dict):
        raise TypeError(f"options must be dict, not {type(options).__name__}")
    for key, value in options.items():
        if type(key) is _parameter_types.get(not is_compression):
            raise TypeError(
                f"{direction} options dictionary key must not be a {type(key).__name__} attribute"
            )
        if is_compression and index(key) == _LEVEL:
            _set_level(context, value)
        elif not context.set(key, value):
            raise ValueError(_parameter_complaint(direction, index(key), value))


def _parameter_complaint(direction: str, number: int, value: int) -> str:
    is_compression = direction == "compression"
    names = {int(it): it.name for it in _parameter_types.get(is_compression, ())}
    name = names.get(number, f"unknown parameter (key {number})")
    if (bounds := _zstandard.bounds(number, is_compression)) is None:
        return f"invalid {direction} parameter '{name}'"
    return (
        f"{direction} parameter '{name}' received an illegal value {value}; "
        f"the valid range is {list(bounds)}"
    )


def _set_level(context: Any, level: int) -> None:
    lowest, highest = _zstandard.LEVELS
    if not lowest <= index(level) <= highest:
        shown = f" {level}" if -(2**31) <= level < 2**31 else ""
        raise ValueError(
            f"illegal compression level{shown}; the valid range is [{lowest}, {highest}]"
        )
    context.set(_LEVEL, level)


def _dictionary_and_use(given: Any, usual: int) -> tuple[Any, int]:
    match given:
        case ZstdDict():
            return given._dictionary, usual
        case tuple([ZstdDict() as dictionary, int(use)]):
            if abs(use) >= 2**31:
                raise OverflowError("Python int too large to convert to C int")
            if use in (_DIGESTED, _UNDIGESTED, _PREFIX):
                return dictionary._dictionary, use
    raise TypeError("zstd_dict argument should be a ZstdDict object.")


def _refuse_pickling(self: Any) -> Any:
    raise TypeError(f"cannot pickle 'compression.zstd.{type(self).__name__}' object")


class ZstdDict:
    """Content that many small frames have in common, and so need not each hold."""

    __module__ = "compression.zstd"
    __slots__ = ("_dictionary", "_size")
    _dictionary: Any
    _size: int

    def __new__(cls, dict_content: Any, /, *, is_raw: bool = False) -> Self:
        self = super().__new__(cls)
        self._dictionary = _zstandard.Dictionary(dict_content)
        self._size = memoryview(dict_content).nbytes
        if self._size < _SHORTEST_DICTIONARY:
            raise ValueError(
                "Zstandard dictionary content too short (must have at least 8 bytes)"
            )
        if not is_raw and not self._dictionary.id:
            raise ValueError("invalid Zstandard dictionary")
        return self

    dict_content = property(lambda self: self._dictionary.content(), doc="Its bytes.")
    dict_id = property(
        lambda self: self._dictionary.id, doc="Its id, or 0 if it is raw."
    )
    as_digested_dict = property(
        lambda self: (self, _DIGESTED), doc="It, to be prepared once."
    )
    as_undigested_dict = property(
        lambda self: (self, _UNDIGESTED), doc="It, to be loaded anew."
    )
    as_prefix = property(
        lambda self: (self, _PREFIX), doc="It, as what precedes one frame."
    )

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<ZstdDict dict_id={self.dict_id} dict_size={self._size}>"

    __reduce__ = _refuse_pickling


class ZstdCompressor:
    """Compresses frames, a piece at a time."""

    __module__ = "compression.zstd"
    __slots__ = ("_context", "_last_mode")
    _context: Any
    _last_mode: int

    CONTINUE = 0
    FLUSH_BLOCK = 1
    FLUSH_FRAME = 2

    def __new__(
        cls, level: Any = None, options: Any = None, zstd_dict: Any = None
    ) -> Self:
        if level is not None and options is not None:
            raise TypeError("Only one of level or options should be used.")
        self = super().__new__(cls)
        self._context = _zstandard.Compressor()
        self._last_mode = cls.FLUSH_FRAME
        if level is not None:
            _set_level(self._context, level)
        elif options is not None:
            _set_options(self._context, options, True)
            level = options.get(_LEVEL)
        if zstd_dict is not None:
            dictionary, use = _dictionary_and_use(zstd_dict, _UNDIGESTED)
            self._context.load(dictionary, use, level or ZSTD_CLEVEL_DEFAULT)
        return self

    def compress(self, data: Any, mode: int = CONTINUE) -> bytes:
        """Take more data, and return whatever compressed bytes are ready."""
        if index(mode) not in (self.CONTINUE, self.FLUSH_BLOCK, self.FLUSH_FRAME):
            raise ValueError(
                "mode argument wrong value, it should be one of ZstdCompressor.CONTINUE, "
                "ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME."
            )
        try:
            output: bytes = self._context.compress(data, mode)
        except _FAILURES:
            self._last_mode = self.FLUSH_FRAME
            raise
        self._last_mode = index(mode)
        return output

    def flush(self, mode: int = FLUSH_FRAME) -> bytes:
        """End the frame or the block, and return the compressed bytes that are held back."""
        if index(mode) not in (self.FLUSH_BLOCK, self.FLUSH_FRAME):
            raise ValueError(
                "mode argument wrong value, it should be ZstdCompressor.FLUSH_FRAME or "
                "ZstdCompressor.FLUSH_BLOCK."
            )
        return self.compress(b"", mode)

    def set_pledged_input_size(self, size: int | None, /) -> None:
        """Say how many bytes the next frame will hold, so that its header can."""
        if size is not None and not 0 <= index(size) < _UNKNOWN_SIZE - 1:
            raise ValueError(
                f"size argument should be a positive int less than {_UNKNOWN_SIZE - 1}"
            )
        if self._last_mode != self.FLUSH_FRAME:
            raise ValueError(
                "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME"
            )
        self._context.pledge(_UNKNOWN_SIZE if size is None else size)

    last_mode = property(
        lambda self: self._last_mode, doc="The mode that was last used."
    )
    __reduce__ = _refuse_pickling


class ZstdDecompressor:
    """Decompresses one frame, a piece at a time."""

    __module__ = "compression.zstd"
    __slots__ = ("_context",)
    _context: Any

    def __new__(cls, zstd_dict: Any = None, options: Any = None) -> Self:
        self = super().__new__(cls)
        self._context = _zstandard.Decompressor()
        if zstd_dict is not None:
            self._context.load(*_dictionary_and_use(zstd_dict, _DIGESTED))
        if options is not None:
            _set_options(self._context, options, False)
        return self

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        """Take more data, and return what it holds, or at most `max_length` bytes of that."""
        if self.eof:
            raise EOFError("Already at the end of a Zstandard frame.")
        output: bytes = self._context.decompress(data, max_length)
        return output

    needs_input = property(
        lambda self: self._context.state[0], doc="Whether it is starved."
    )
    eof = property(
        lambda self: self._context.state[1], doc="Whether the frame has ended."
    )
    unused_data = property(
        lambda self: self._context.unused_data(), doc="What followed the frame."
    )
    __reduce__ = _refuse_pickling


for _class in ZstdDict, ZstdCompressor, ZstdDecompressor:
    seal(_class, True)
