"""Type variables and aliases, made by calls and by the syntax."""

import pickle
import typing
from typing import NoDefault, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def noisy(value):
    print("evaluated")
    return value


T = TypeVar("T", bound="Box", covariant=True, default=int)
P = ParamSpec("P")
Ts = TypeVarTuple("Ts")
type Pairs[K: noisy(str), *Rest, **Call] = noisy(dict[K, tuple[*Rest]])


class Box[Item: (int, str), Extra = noisy(bytes)]:
    pass


Key = Pairs.__type_params__[0]
Item, Extra = Box.__type_params__
for action in (
    lambda: (T, T.__bound__, T.__default__, T.__constraints__, T.__covariant__, T.__module__, T | None),
    lambda: (P.args, P.kwargs, P.args == P.args, P.args == P.kwargs, P.has_default(), *Ts),
    lambda: (Key, Key.__module__, Key.__infer_variance__, Key.__bound__, Key.__bound__),
    lambda: (Pairs, Pairs.__module__, Pairs.__parameters__, Pairs.__value__, Pairs[int], Pairs | None),
    lambda: (Item.__constraints__, Extra.has_default(), Box.__orig_bases__),
    lambda: (Box[int], typing.Callable[P, T][[str], int], tuple[*Ts][int, str]),
    lambda: (TypeVar("A", int, str).evaluate_constraints(4), T.evaluate_default, T.evaluate_constraints),
    lambda: [pickle.loads(pickle.dumps(value)) is value for value in (T, P, Ts, Pairs, NoDefault)],
    lambda: type(pickle.loads(pickle.dumps(Box(), 0))),
    lambda: TypeAliasType("Plain", int)[int],
    lambda: TypeAliasType("Late", int, type_params=(T, P)),
    lambda: TypeAliasType("Wrong", int, type_params=(int,)),
    lambda: TypeVar(1),
    lambda: TypeVar("A", int),
    lambda: TypeVar("A", covariant=True, contravariant=True),
    lambda: type("Child", (TypeVar,), {}),
):
    show(action)
