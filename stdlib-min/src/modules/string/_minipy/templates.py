"""The values of template string literals."""

from _runtime import seal
from _unnamed_types import GenericAlias

from _minipy.arguments import expect, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Frozen:
    __slots__: Any = ()
    __class_getitem__: Any = classmethod(GenericAlias)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("readonly attribute")

    def __repr__(self) -> str:
        return f"{type_name(self)}({', '.join(self._shown())})"

    def _shown(self) -> list[str]:
        return [repr(getattr(self, name)) for name in self.__slots__]

    @classmethod
    def _of(cls, *fields: Any) -> Any:
        made = object.__new__(cls)
        for name, value in zip(cls.__slots__, fields, strict=False):
            object.__setattr__(made, name, value)
        return made


class Interpolation(_Frozen):
    __module__ = "string.templatelib"
    __slots__ = __match_args__ = ("value", "expression", "conversion", "format_spec")

    def __new__(
        cls,
        value: Any,
        expression: str = "",
        conversion: str | None = None,
        format_spec: str = "",
    ) -> Any:
        expect(expression, str, "Interpolation() argument 'expression'")
        expect(format_spec, str, "Interpolation() argument 'format_spec'")
        if conversion is not None:
            expect(conversion, str, "Interpolation() argument 'conversion'")
        if conversion not in (None, "s", "a", "r"):
            raise ValueError(
                "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'"
            )
        return cls._of(value, expression, conversion, format_spec)

    def __reduce__(self) -> Any:
        return Interpolation, tuple(getattr(self, name) for name in self.__slots__)


class Template(_Frozen):
    __module__ = "string.templatelib"
    __slots__ = ("strings", "interpolations")
    strings: Any
    interpolations: Any

    def __new__(cls, *parts: Any) -> Any:
        strings = [""]
        interpolations = []
        for part in parts:
            if isinstance(part, str):
                strings[-1] += part
            elif isinstance(part, Interpolation):
                interpolations.append(part)
                strings.append("")
            else:
                raise TypeError(
                    "Template.__new__ *args need to be of type 'str' or 'Interpolation', "
                    f"got {type_name(part)}"
                )
        return cls._of(tuple(strings), tuple(interpolations))

    @property
    def values(self) -> tuple[Any, ...]:
        return tuple(part.value for part in self.interpolations)

    def _shown(self) -> list[str]:
        return [f"{name}={getattr(self, name)!r}" for name in self.__slots__]

    def __iter__(self) -> Any:
        parts = []
        for index, text in enumerate(self.strings):
            if text:
                parts.append(text)
            parts.extend(self.interpolations[index : index + 1])
        return iter(parts)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Template):
            name = "string.templatelib.Template"
            raise TypeError(
                f'can only concatenate {name} (not "{type_name(other)}") to {name}'
            )
        return Template(*self, *other)

    def __reduce__(self) -> Any:
        return Template, tuple(self)


seal(Interpolation, True)
seal(Template, True)
