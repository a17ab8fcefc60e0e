"""The bases of the multibyte codecs' classes that convert a piece at a time, for `encodings`."""

from _minipy import cjk_codec
from _minipy.arguments import as_bytes, expect, index, type_name
from _minipy.cjk_codec import MultibyteCodec
from _minipy.cjk_schemes import STATE_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How many bytes of input a state can hold.
_MOST_PENDING = 8


class _Stateful:
    codec: Any

    def __init__(self, errors: str | None = None) -> None:
        if not isinstance(self.codec, MultibyteCodec):
            raise TypeError("codec is unexpected type")
        self._scheme = self.codec._scheme
        self._errors = cjk_codec.checked_errors(errors, type_name(self))

    @property
    def errors(self) -> str:
        """The name of the error handler."""
        return self._errors

    @errors.setter
    def errors(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError("errors must be a string")
        self._errors = name

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle '{type_name(self)}' object")


class _Encoder(_Stateful):
    def __init__(self, errors: str | None = None) -> None:
        _Stateful.__init__(self, errors)
        self._state = bytearray(self._scheme.encoder_start)
        self._pending = ""

    def _encode(self, input: Any, is_final: bool) -> bytes:
        text = self._pending + (input if isinstance(input, str) else str(input))
        output, used = cjk_codec.encode(
            self._scheme, self._state, text, self._errors, is_final
        )
        self._pending = text[used:]
        if is_final:
            output += self._scheme.reset_encoder(self._state)
        return bytes(output)


class _Decoder(_Stateful):
    def __init__(self, errors: str | None = None) -> None:
        _Stateful.__init__(self, errors)
        self._state = bytearray(self._scheme.decoder_start)
        self._pending = b""

    def _check_pending(self, data: bytes, used: int, complaint: str) -> None:
        if len(data) - used > _MOST_PENDING:
            raise UnicodeDecodeError(self._scheme.name, data, 0, len(data), complaint)

    def _decode(self, data: bytes, is_final: bool) -> str:
        data = self._pending + data
        text, used = cjk_codec.decode(
            self._scheme, self._state, data, self._errors, is_final
        )
        self._check_pending(data, used, "pending buffer overflow")
        self._pending = data[used:]
        return text

    def reset(self) -> None:
        """Forget any shift state and unfinished sequence."""
        self._scheme.reset_decoder(self._state)
        self._pending = b""


class MultibyteIncrementalEncoder(_Encoder):
    def encode(self, input: Any, final: bool = False) -> bytes:
        """Return the bytes for more text."""
        return self._encode(input, bool(final))

    def reset(self) -> None:
        """Forget any shift state and waiting character."""
        self._scheme.reset_encoder(self._state)
        self._pending = ""

    def getstate(self) -> int:
        """Return a number that `setstate` takes."""
        pending = self._pending.encode()
        return int.from_bytes(bytes([len(pending)]) + pending + self._state, "little")

    def setstate(self, state: int, /) -> None:
        """Go back to a state that `getstate` gave."""
        expect(state, int, "setstate() argument")
        packed = state.to_bytes(1 + _MOST_PENDING + STATE_SIZE, "little")
        if packed[0] > _MOST_PENDING:
            complaint = "pending buffer too large"
            raise UnicodeEncodeError(
                self._scheme.name, repr(packed), 0, len(packed), complaint
            )
        end = 1 + packed[0]
        self._pending = packed[1:end].decode()
        self._state[:] = packed[end : end + STATE_SIZE]


class MultibyteIncrementalDecoder(_Decoder):
    def decode(self, input: Any, final: bool = False) -> str:
        """Return the text for more bytes."""
        return self._decode(as_bytes(input), bool(final))

    def getstate(self) -> tuple[bytes, int]:
        """Return the bytes that are not yet decoded, and a number for the shift state."""
        return self._pending, int.from_bytes(self._state, "little")

    def setstate(self, state: tuple[bytes, int], /) -> None:
        """Go back to a state that `getstate` gave."""
        match expect(state, tuple, "setstate() argument"):
            case (bytes(pending), int(number)):
                packed = number.to_bytes(STATE_SIZE, "little")
                self._check_pending(pending, 0, "pending buffer too large")
                self._pending = pending
                self._state[:] = packed
            case _:
                raise TypeError("setstate(): illegal state argument")


class MultibyteStreamReader(_Decoder):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        _Decoder.__init__(self, errors)
        self.stream = stream

    def _read(self, method: str, size: int | None) -> str:
        if size is not None and not isinstance(size, int):
            raise TypeError("arg 1 must be an integer")
        limit = () if size is None or size < 0 else (index(size),)
        while size != 0:
            data = getattr(self.stream, method)(*limit)
            if not isinstance(data, bytes):
                raise TypeError(
                    f"stream function returned a non-bytes object ({type_name(data)})"
                )
            is_final = not data or not limit
            if (text := self._decode(data, is_final)) or is_final:
                return text
            limit = (1,)
        return ""

    def read(self, sizeobj: int | None = None, /) -> str:
        """Return the text of about so many bytes, or of all that are left."""
        return self._read("read", sizeobj)

    def readline(self, sizeobj: int | None = None, /) -> str:
        """Return the next line."""
        return self._read("readline", sizeobj)

    def readlines(self, sizehintobj: int | None = None, /) -> list[str]:
        """Return the lines that are left."""
        return self._read("read", sizehintobj).splitlines(True)


class MultibyteStreamWriter(_Encoder):
    def __init__(self, stream: Any, errors: str | None = None) -> None:
        _Encoder.__init__(self, errors)
        self.stream = stream

    def write(self, strobj: Any, /) -> None:
        """Encode some text to the stream."""
        self.stream.write(self._encode(strobj, False))

    def writelines(self, lines: Any, /) -> None:
        """Encode each text of a sequence to the stream."""
        if not hasattr(lines, "__getitem__"):
            raise TypeError("arg must be a sequence object")
        for line in lines:
            self.stream.write(self._encode(line, False))

    def reset(self) -> None:
        """Write any waiting character, and go back to the first shift state."""
        if self._pending:
            self.stream.write(self._encode("", True))
