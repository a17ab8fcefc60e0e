"""The `.xz` and `.lzma` formats, a piece at a time, for `lzma`."""

import _xz
from _runtime import seal as _seal
from _xz import LZMAError as LZMAError
from _xz import is_check_supported as is_check_supported

from _minipy.arguments import index as _index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW = range(4)

CHECK_NONE = 0
CHECK_CRC32 = 1
CHECK_CRC64 = 4
CHECK_SHA256 = 10
CHECK_ID_MAX = 15
CHECK_UNKNOWN = 16

FILTER_LZMA1 = 0x4000000000000001
FILTER_LZMA2 = 0x21
FILTER_DELTA, FILTER_X86, FILTER_POWERPC, FILTER_IA64 = range(3, 7)
FILTER_ARM, FILTER_ARMTHUMB, FILTER_SPARC = range(7, 10)

MF_HC3, MF_HC4 = 0x03, 0x04
MF_BT2, MF_BT3, MF_BT4 = 0x12, 0x13, 0x14
MODE_FAST, MODE_NORMAL = 1, 2
PRESET_DEFAULT = 6
PRESET_EXTREME = 1 << 31

_MOST_FILTERS = 4
_UNFIT = (TypeError, OverflowError)
# In the order that `_xz` has them.
_LZMA_OPTIONS = ("dict_size", "lc", "lp", "pb", "mode", "nice_len", "mf", "depth")


def _unsigned(value: Any, bits: int) -> int:
    number: int = _index(value)
    if number < 0:
        raise ValueError("Cannot convert negative int")
    if number >= 1 << bits:
        raise OverflowError(f"Value too large for uint{bits}_t type")
    return number


def _preset_options(preset: Any) -> dict[str, int]:
    if (numbers := _xz.preset_options(_unsigned(preset, 32))) is None:
        raise LZMAError(f"Invalid compression preset: {preset}")
    return dict(zip(_LZMA_OPTIONS, numbers, strict=True))


def _filter(specifier: Any) -> tuple[int, ...]:
    """An id, and the numbers of all of its options."""
    if not hasattr(specifier, "__getitem__"):
        raise TypeError("Filter specifier must be a dict or dict-like object")
    try:
        id = _unsigned(specifier["id"], 64)
    except KeyError:
        raise ValueError('Filter specifier must have an "id" entry') from None

    given = dict(specifier)
    del given["id"]
    if id in (FILTER_LZMA1, FILTER_LZMA2):
        kind, options = "LZMA", _preset_options(given.pop("preset", PRESET_DEFAULT))
    elif id == FILTER_DELTA:
        kind, options = "delta", {"dist": 1}
    elif FILTER_X86 <= id <= FILTER_SPARC:
        kind, options = "BCJ", {"start_offset": 0}
    else:
        raise ValueError(f"Invalid filter ID: {id}")

    try:
        numbers = [
            _unsigned(given.pop(name, usual), 32) for name, usual in options.items()
        ]
    except _UNFIT:
        numbers = []
    if given or not numbers:
        raise ValueError(f"Invalid filter specifier for {kind} filter")
    return id, *numbers


def _chain(filters: Any) -> list[tuple[int, ...]]:
    if isinstance(filters, dict):
        raise TypeError("dict is not a sequence")
    if len(filters) > _MOST_FILTERS:
        raise ValueError(
            f"Too many filters - liblzma supports a maximum of {_MOST_FILTERS}"
        )
    return [_filter(filters[position]) for position in range(len(filters))]


def _encode_filter_properties(filter: Any, /) -> bytes:
    stored: bytes = _xz.encode_properties(_filter(filter))
    return stored


def _decode_filter_properties(filter_id: int, encoded_props: Any, /) -> dict[str, int]:
    numbers = _xz.decode_properties(_unsigned(filter_id, 64), encoded_props)
    if numbers is None:
        return {"id": filter_id}
    dict_size, lc, lp, pb, *_ = numbers
    if filter_id == FILTER_LZMA1:
        return {"id": filter_id, "lc": lc, "lp": lp, "pb": pb, "dict_size": dict_size}
    name = {FILTER_LZMA2: "dict_size", FILTER_DELTA: "dist"}.get(
        filter_id, "start_offset"
    )
    return {"id": filter_id, name: numbers[0]}


def _encoder(format: int, check: int, preset: Any, filters: Any) -> Any:
    if format != FORMAT_XZ and check not in (-1, CHECK_NONE):
        raise LZMAError("Integrity checks are only supported by FORMAT_XZ")
    if preset is not None and filters is not None:
        raise ValueError("Cannot specify both preset and filter chain")
    if format not in (FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW):
        raise ValueError(f"Invalid container format: {format}")
    if filters is None:
        if format == FORMAT_RAW:
            raise ValueError("Must specify filters for FORMAT_RAW")
        id = FILTER_LZMA2 if format == FORMAT_XZ else FILTER_LZMA1
        filters = [{"id": id, "preset": PRESET_DEFAULT if preset is None else preset}]

    chain = _chain(filters)
    if format == FORMAT_XZ:
        return _xz.Encoder.xz_encoder(chain, CHECK_CRC64 if check == -1 else check)
    if format == FORMAT_RAW:
        return _xz.Encoder.raw_encoder(chain)
    if [id for id, *_ in chain] != [FILTER_LZMA1]:
        raise ValueError(
            "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"
        )
    return _xz.Encoder.alone_encoder(chain[0])


def _decoder(format: int, memlimit: Any, filters: Any) -> Any:
    if format == FORMAT_RAW:
        if memlimit is not None:
            raise ValueError("Cannot specify memory limit with FORMAT_RAW")
        if filters is None:
            raise ValueError("Must specify filters for FORMAT_RAW")
        return _xz.Decoder.raw_decoder(_chain(filters))

    memory = 2**64 - 1 if memlimit is None else _unsigned(memlimit, 64)
    if filters is not None:
        raise ValueError("Cannot specify filters except with FORMAT_RAW")
    starters = {
        FORMAT_AUTO: _xz.Decoder.any_decoder,
        FORMAT_XZ: _xz.Decoder.xz_decoder,
        FORMAT_ALONE: _xz.Decoder.alone_decoder,
    }
    if format not in starters:
        raise ValueError(f"Invalid container format: {format}")
    return starters[format](memory)


class LZMACompressor:
    """Compresses one stream, a piece at a time."""

    __slots__ = ("_coder",)
    # None once it has been flushed.
    _coder: Any

    def __new__(
        cls,
        format: int = FORMAT_XZ,
        check: int = -1,
        preset: Any = None,
        filters: Any = None,
    ) -> Self:
        self = super().__new__(cls)
        self._coder = _encoder(_index(format), _index(check), preset, filters)
        return self

    def compress(self, data: Any, /) -> bytes:
        """Take more data, and return whatever compressed bytes are ready."""
        if self._coder is None:
            raise ValueError("Compressor has been flushed")
        output: bytes = self._coder.compress(data, False)
        return output

    def flush(self) -> bytes:
        """End the stream, and return the compressed bytes that are held back."""
        coder = self._coder
        if coder is None:
            raise ValueError("Repeated call to flush()")
        self._coder = None
        output: bytes = coder.compress(b"", True)
        return output

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_lzma.LZMACompressor' object")


class LZMADecompressor:
    """Decompresses one stream, a piece at a time."""

    __slots__ = ("_coder", "_has_no_checks")
    _coder: Any
    _has_no_checks: bool

    def __new__(
        cls, format: int = FORMAT_AUTO, memlimit: Any = None, filters: Any = None
    ) -> Self:
        self = super().__new__(cls)
        self._coder = _decoder(_index(format), memlimit, filters)
        self._has_no_checks = format in (FORMAT_ALONE, FORMAT_RAW)
        return self

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        """Take more data, and return what it holds, or at most `max_length` bytes of that."""
        if self._coder.eof:
            raise EOFError("Already at end of stream")
        output: bytes = self._coder.decompress(data, max_length)
        return output

    @property
    def check(self) -> int:
        """The kind of integrity check that the stream has."""
        check: int | None = CHECK_NONE if self._has_no_checks else self._coder.check
        return CHECK_UNKNOWN if check is None else check

    eof = property(lambda self: self._coder.eof, doc="Whether the stream has ended.")
    needs_input = property(
        lambda self: self._coder.needs_input, doc="Whether it is starved."
    )
    unused_data = property(
        lambda self: self._coder.unused_data, doc="What followed the stream."
    )

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle '_lzma.LZMADecompressor' object")


_seal(LZMACompressor, True)
_seal(LZMADecompressor, True)
# `lzma` takes every public name.
del TYPE_CHECKING
