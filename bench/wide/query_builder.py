"""A query builder in the style of an ORM: descriptors, keywords, `super()`, copies and contexts."""

from __future__ import annotations

import copy
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, wraps
from typing import Any, ClassVar, Self


class Element(ABC):
    precedence = 10

    @abstractmethod
    def children(self) -> Sequence[Element]: ...

    def walk(self) -> Iterator[Element]:
        yield self
        for child in self.children():
            yield from child.walk()

    @cached_property
    def tables(self) -> frozenset[str]:
        return frozenset(node.table for node in self.walk() if isinstance(node, Column))

    def __and__(self, other: object) -> Element:
        return Conjunction(self, coerce(other))

    def __or__(self, other: object) -> Element:
        return Disjunction(self, coerce(other))

    def __add__(self, other: object) -> Element:
        return Addition(self, coerce(other))

    def __gt__(self, other: object) -> Element:
        return Comparison(self, coerce(other), symbol=">")

    def __invert__(self) -> Element:
        return Negation(self)

    def equals(self, other: object) -> Element:
        return Comparison(self, coerce(other))

    def among(self, *values: object) -> Element:
        return Comparison(self, coerce(values), symbol="IN")


class Leaf(Element):
    def children(self) -> Sequence[Element]:
        return ()


class Parameter(Leaf):
    def __init__(self, value: object, *, kind: type | None = None) -> None:
        self.value = value
        self.kind = kind or type(value)


class Column(Leaf):
    def __init__(self, kind: type, nullable: bool = False, **options: object) -> None:
        self.kind = kind
        self.nullable = nullable
        self.options = options

    def __set_name__(self, owner: type, name: str) -> None:
        self.table = owner.__name__.lower()
        self.name = name

    def __get__(self, instance: Model | None, owner: type) -> Any:
        return self if instance is None else instance.values.get(self.name)

    def __set__(self, instance: Model, value: object) -> None:
        if not isinstance(
            value, (self.kind, type(None)) if self.nullable else self.kind
        ):
            raise TypeError(self.name)
        instance.values[self.name] = value


class Compound(Element):
    symbol = ","

    def __init__(self, *parts: Element) -> None:
        self.parts = parts

    def children(self) -> Sequence[Element]:
        return self.parts


class Conjunction(Compound):
    symbol = "AND"
    precedence = 2


class Disjunction(Compound):
    symbol = "OR"
    precedence = 1


class Addition(Compound):
    symbol = "+"
    precedence = 6


class Negation(Compound):
    precedence = 3


class Comparison(Compound):
    precedence = 4

    def __init__(self, *parts: Element, symbol: str = "=") -> None:
        super().__init__(*parts)
        self.symbol = symbol


class Call(Compound):
    def __init__(self, name: str, *arguments: object) -> None:
        super().__init__(*map(coerce, arguments))
        self.name = name


class Functions:
    def __getattr__(self, name: str) -> Callable[..., Element]:
        return lambda *arguments: Call(name.upper(), *arguments)


def coerce(value: object) -> Element:
    if isinstance(value, Element):
        return value
    if isinstance(value, Sequence) and not isinstance(value, str):
        return Call("", *value)
    return Parameter(value)


def generative(method: Callable[..., None]) -> Callable[..., Any]:
    @wraps(method)
    def on_a_copy(self: Select, *args: object, **keywords: object) -> Select:
        changed = copy.copy(self)
        vars(changed).pop("tables", None)
        method(changed, *args, **keywords)
        return changed

    return on_a_copy


class Select(Element):
    def __init__(self, *columns: Element) -> None:
        self.columns = columns
        self.conditions: tuple[Element, ...] = ()
        self.window: Mapping[str, int] = {}

    def children(self) -> Sequence[Element]:
        return (*self.columns, *self.conditions)

    @generative
    def where(self, *conditions: Element) -> None:
        self.conditions += conditions

    @generative
    def page(self, limit: int = 10, offset: int = 0) -> None:
        self.window = {"LIMIT": limit, "OFFSET": offset}


class Writer:
    def __init__(self) -> None:
        self.parameters: list[object] = []
        self.depth = 0

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    @property
    def indent(self) -> str:
        return "\n" + "  " * self.depth

    def write(self, element: Element, *, within: int = 0, **options: object) -> str:
        for cls in type(element).__mro__:
            if method := getattr(self, f"write_{cls.__name__.lower()}", None):
                text: str = method(element, **options)
                return f"({text})" if element.precedence < within else text
        raise NotImplementedError

    def write_parameter(self, element: Parameter, **options: object) -> str:
        self.parameters.append(element.value)
        return f"${len(self.parameters)}::{element.kind.__name__}"

    def write_column(
        self, element: Column, qualified: bool = True, **options: object
    ) -> str:
        return f"{element.table}.{element.name}" if qualified else element.name

    def write_compound(self, element: Compound, **options: Any) -> str:
        parts = (
            self.write(part, within=element.precedence, **options)
            for part in element.parts
        )
        return f" {element.symbol} ".join(parts)

    def write_negation(self, element: Negation, **options: object) -> str:
        return "NOT " + self.write_compound(element, **options)

    def write_call(self, element: Call, **options: object) -> str:
        return f"{element.name}({self.write_compound(element, **options)})"

    def write_select(self, element: Select, **options: object) -> str:
        qualified = len(element.tables) > 1
        with self.nested():
            columns = [
                self.write(column, qualified=qualified) for column in element.columns
            ]
            lines = [
                "SELECT " + ", ".join(columns),
                "FROM " + ", ".join(sorted(element.tables)),
            ]
            lines += [
                "AND " + self.write(test, qualified=qualified)
                for test in element.conditions
            ]
            lines.extend(
                f"{word} {count}" for word, count in element.window.items() if count
            )
            return self.indent.join(lines)


class Model:
    columns: ClassVar[list[Column]]

    def __init_subclass__(cls) -> None:
        cls.columns = [
            value for value in vars(cls).values() if isinstance(value, Column)
        ]

    def __init__(self, **values: object) -> None:
        self.values: dict[str, object] = {}
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def parse(cls, row: Sequence[object]) -> Self | None:
        try:
            return cls(
                **{
                    column.name: item
                    for column, item in zip(cls.columns, row, strict=False)
                }
            )
        except TypeError:
            return None


def define(number: int) -> type[Model]:
    kinds = [int, str, float]
    columns = {
        f"c{i}": Column(kinds[i % 3], nullable=i > 1, index=i)
        for i in range(3 + number % 5)
    }
    return type(f"Table{number}", (Model,), columns)


def main() -> None:
    models = [define(number) for number in range(40)]
    functions = Functions()
    checksum = 0
    for turn in range(4000):
        left = models[turn % 40].columns
        right = models[turn * 7 % 37].columns
        inner = Select(functions.max(right[0] + turn)).where(
            right[1].among("a", "b", str(turn))
        )
        query = Select(*left[: 1 + turn % 3], functions.count(left[-1]))
        query = query.where(
            (left[0] > inner) & ~left[1].equals("x") | right[2].equals(turn / 4)
        )
        query = query.page(offset=turn % 3) if turn % 2 else query.page(5)
        row = models[turn % 40].parse([turn, "name" if turn % 5 else 0, None])
        text = Writer().write(query) + repr(row and row.values)
        checksum = zlib.crc32(text.encode(), checksum)
    print(checksum)


main()
