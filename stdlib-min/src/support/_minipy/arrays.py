"""The cold methods of `array.array`."""

from _minipy.arguments import expect, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _require_text(array: Any, method: str) -> None:
    if array.typecode not in "uw":
        raise ValueError(
            f"{method}() may only be called on unicode type arrays ('u' or 'w')"
        )


# The item layouts that pickles of arrays name by number, as `struct` formats or codecs.
_MACHINE_FORMATS = (
    *"B b <H >H <h >h <I >I <i >i <Q >Q <q >q <f >f <d >d".split(),
    *("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"),
)
_NATIVE_FORMATS = dict(
    zip(
        "BbHhIiLlQqfduw",
        (0, 1, 2, 4, 6, 8, 10, 12, 10, 12, 14, 16, 20, 20),
        strict=True,
    )
)


class Array:
    def __repr__(self: Any) -> str:
        items = (
            f", {self.tounicode() if self.typecode in 'uw' else self.tolist()!r}"
            if self
            else ""
        )
        return f"{type(self).__name__}('{self.typecode}'{items})"

    def __reduce_ex__(self: Any, protocol: Any, /) -> Any:
        state = getattr(self, "__dict__", None)
        if index(protocol) < 3:
            return type(self), (self.typecode, self.tolist()), state
        rebuild = __import__("array")._array_reconstructor
        return (
            rebuild,
            (type(self), self.typecode, _NATIVE_FORMATS[self.typecode], self.tobytes()),
            state,
        )

    def __deepcopy__(self: Any, memo: Any, /) -> Any:
        return self[:]

    def fromfile(self: Any, file: Any, count: Any, /) -> None:
        if (count := index(count)) < 0:
            raise ValueError("negative count")
        if not isinstance(data := file.read(count * self.itemsize), bytes):
            raise TypeError("read() didn't return bytes")
        self.frombytes(data)
        if len(data) != count * self.itemsize:
            raise EOFError("read() didn't return enough bytes")

    def tofile(self: Any, file: Any, /) -> None:
        if self:
            file.write(self.tobytes())

    def fromunicode(self: Any, text: str, /) -> None:
        expect(text, str, "fromunicode() argument")
        _require_text(self, "fromunicode")
        self.fromlist(list(text))

    def tounicode(self: Any) -> str:
        _require_text(self, "tounicode")
        return "".join(self)


class Functions:
    @staticmethod
    def _array_reconstructor(
        cls: Any, typecode: str, layout: Any, data: bytes, /
    ) -> Any:
        array = __import__("array").array
        if not issubclass(expect(cls, type, "first argument", "a type object"), array):
            raise TypeError(f"{cls.__name__} is not a subtype of array.array")
        if len(expect(typecode, str, "second argument")) != 1:
            raise TypeError("second argument must be a unicode character")
        if typecode not in _NATIVE_FORMATS:
            raise ValueError("second argument must be a valid type code")
        if not 0 <= index(layout) < len(_MACHINE_FORMATS):
            raise ValueError("third argument must be a valid machine format code.")
        expect(data, bytes, "fourth argument")
        if layout == _NATIVE_FORMATS[typecode]:
            return array.__new__(cls, typecode, data)
        if (form := _MACHINE_FORMATS[layout]).startswith("utf"):
            return array.__new__(cls, typecode, data.decode(form, "surrogatepass"))
        struct = __import__("_struct")
        if len(data) % struct.calcsize(form):
            raise ValueError("string length is not a multiple of itemsize")
        return array.__new__(
            cls,
            typecode if form[-1] in "fd" else form[-1],
            [item for (item,) in struct.iter_unpack(form, data)],
        )
