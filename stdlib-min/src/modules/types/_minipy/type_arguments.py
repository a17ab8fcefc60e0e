"""Showing the arguments of a generic alias or a union, and filling in their parameters."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def is_class(value: object) -> bool:
    """Unlike `isinstance`, this is not fooled by `__class__`."""
    return issubclass(type(value), type)


def show(argument: Any) -> str:
    if argument is ...:
        return "..."
    if argument is type(None):
        return "None"
    if hasattr(argument, "__origin__") and hasattr(argument, "__args__"):
        return repr(argument)

    name = getattr(argument, "__qualname__", None)
    module = getattr(argument, "__module__", None)
    if name is None or module is None:
        return repr(argument)
    return str(name) if module == "builtins" else f"{module}.{name}"


def _show_argument(argument: Any) -> str:
    if type(argument) is not list:
        return show(argument)
    # If showing an item shortens the list, that is an IndexError, as in CPython.
    items = [show(argument[index]) for index in range(len(argument))]
    return f"[{', '.join(items)}]"


def show_alias(origin: Any, arguments: tuple[Any, ...]) -> str:
    return f"{show(origin)}[{', '.join(map(_show_argument, arguments)) or '()'}]"


def show_union(members: tuple[Any, ...]) -> str:
    return " | ".join(map(show, members))


def parameters_in(arguments: Any) -> tuple[Any, ...]:
    found: dict[int, Any] = {}
    for argument in arguments:
        for parameter in _parameters_of(argument):
            found.setdefault(id(parameter), parameter)
    return tuple(found.values())


def _parameters_of(argument: Any) -> tuple[Any, ...]:
    if is_class(argument):
        return ()
    if hasattr(argument, "__typing_subst__"):
        return (argument,)
    if isinstance(argument, (tuple, list)):
        return parameters_in(argument)
    inner = getattr(argument, "__parameters__", None)
    return inner if isinstance(inner, tuple) else ()


def substitute(alias: Any, given: Any) -> tuple[Any, ...]:
    """The arguments of `alias[given]`."""
    parameters = alias.__parameters__
    if not parameters:
        raise TypeError(f"{alias!r} is not a generic class")

    given = tuple(_spread(given if isinstance(given, tuple) else (given,)))
    for parameter in parameters:
        prepare = getattr(parameter, "__typing_prepare_subst__", None)
        if prepare is not None:
            given = prepare(alias, given)
            if not isinstance(given, tuple):
                given = (given,)

    if len(given) != len(parameters):
        excess = "many" if len(given) > len(parameters) else "few"
        counts = f"actual {len(given)}, expected {len(parameters)}"
        raise TypeError(f"Too {excess} arguments for {alias!r}; {counts}")
    values = dict(zip(map(id, parameters), given, strict=True))
    return tuple(_replace_all(alias.__args__, values))


def _spread(given: tuple[Any, ...]) -> Iterator[Any]:
    """Turns `*tuple[int, str]` into `int, str`."""
    for item in given:
        inner = None
        if not is_class(item):
            inner = getattr(item, "__typing_unpacked_tuple_args__", None)

        if isinstance(inner, tuple) and not (inner and inner[-1] is ...):
            yield from inner
        else:
            yield item


def _replace_all(arguments: Any, values: dict[int, Any]) -> Iterator[Any]:
    for argument in arguments:
        if is_class(argument):
            yield argument
        elif isinstance(argument, tuple):
            yield tuple(_replace_all(argument, values))
        elif isinstance(argument, list):
            yield list(_replace_all(argument, values))
        elif getattr(argument, "__typing_is_unpacked_typevartuple__", False):
            spread = _replace(argument, values)
            if not isinstance(spread, tuple):
                raise TypeError(
                    f"expected __typing_subst__ of {type(argument).__qualname__} objects "
                    f"to return a tuple, not {type(spread).__qualname__}"
                )
            yield from spread
        else:
            yield _replace(argument, values)


def _replace(argument: Any, values: dict[int, Any]) -> Any:
    if hasattr(argument, "__typing_subst__"):
        return argument.__typing_subst__(values[id(argument)])
    parameters = _parameters_of(argument)
    if not parameters:
        return argument

    filled: list[Any] = []
    for parameter in parameters:
        value = values.get(id(parameter), parameter)
        is_variadic = hasattr(type(parameter), "__iter__")
        if is_variadic and isinstance(value, tuple):
            filled.extend(value)
        else:
            filled.append(value)
    return argument[tuple(filled)]
