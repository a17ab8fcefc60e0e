"""`isinstance` with abstract classes and protocols, before and after its answer is known."""

import abc
from collections.abc import Sized
from typing import Protocol, runtime_checkable


@runtime_checkable
class Named(Protocol):
    name: str


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Person:
    def __init__(self, name=None):
        if name:
            self.name = name


class Proxy:
    __class__ = list


subjects = [Person("Ada"), Person(), Proxy(), [], 1]
for turn in range(400):
    if turn == 300:
        Shape.register(Person)
    answers = [[isinstance(it, kind) for it in subjects] for kind in (Named, Shape, (int, Sized))]
    if turn in (0, 299, 300, 399):
        print(answers)

try:
    issubclass(Person, Named)
except TypeError as error:
    print(error)
