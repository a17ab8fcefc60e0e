"""Type variables and aliases. The `_make_` functions carry out the syntax that declares them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Union = __import__("_aliases").Union


def _idfunc(value: Any, /) -> Any:
    return value


def _typing() -> Any:
    return __import__("typing")


class NoDefaultType:
    def __repr__(self) -> str:
        return "typing.NoDefault"


NoDefault = NoDefaultType()


class _Declared:
    """Something whose attributes may be expressions that are evaluated on first use."""

    def __init__(self, name: str, **attributes: Any) -> None:
        self.__name__, self._deferred = name, dict[str, "Any"]()
        self.__dict__.update({f"__{key}__": value for key, value in attributes.items()})

    def _defer(self, name: str, evaluate: Any) -> Any:
        self.__dict__.pop(name, None)
        self._deferred[name] = evaluate
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("_deferred", ()):
            raise AttributeError(name)
        return self.__dict__.setdefault(name, self._deferred[name](1))

    def __or__(self, other: Any) -> Any:
        return Union[self, other]

    def __ror__(self, other: Any) -> Any:
        return Union[other, self]

    def __repr__(self) -> str:
        flags = vars(self)
        variance = "+" if flags.get("__covariant__") else "-" if flags.get("__contravariant__") else "~"
        return self.__name__ if flags.get("__infer_variance__", True) else variance + self.__name__


class _Parameter(_Declared):
    def __init__(self, name: str, *constraints: Any, **options: Any) -> None:
        usual = {"bound": None, "default": NoDefault, "covariant": False, "contravariant": False, "infer_variance": False}
        super().__init__(name, constraints=constraints, **usual | options)

    def has_default(self) -> bool:
        return self.__default__ is not NoDefault


class TypeVar(_Parameter):
    def __typing_subst__(self, arg: Any) -> Any:
        return _typing()._typevar_subst(self, arg)


class ParamSpecArgs:
    def __init__(self, origin: Any) -> None:
        self.__origin__ = origin


class ParamSpecKwargs(ParamSpecArgs):
    pass


class ParamSpec(_Parameter):
    args, kwargs = property(ParamSpecArgs), property(ParamSpecKwargs)

    def __typing_subst__(self, arg: Any) -> Any:
        return _typing()._paramspec_subst(self, arg)

    def __typing_prepare_subst__(self, alias: Any, args: Any) -> Any:
        return _typing()._paramspec_prepare_subst(self, alias, args)


class TypeVarTuple(_Parameter):
    def __iter__(self) -> Any:
        yield _typing().Unpack[self]

    def __typing_subst__(self, arg: Any) -> Any:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: Any, args: Any) -> Any:
        return _typing()._typevartuple_prepare_subst(self, alias, args)


class TypeAliasType(_Declared):
    def __init__(self, name: str, value: Any, *, type_params: Any = ()) -> None:
        super().__init__(name, value=value, type_params=type_params)

    def __getitem__(self, args: Any) -> Any:
        return __import__("_aliases").GenericAlias(self, args)


class Generic:
    __module__ = "typing"
    __slots__ = ()

    def __class_getitem__(cls, args: Any) -> Any:
        return _typing()._generic_class_getitem(cls, args)

    def __init_subclass__(cls, *args: Any, **keywords: Any) -> None:
        _typing()._generic_init_subclass(cls, *args, **keywords)


def _make_TypeVar(name: str, evaluate: Any, gives_constraints: bool) -> Any:
    variable = TypeVar(name, infer_variance=True)
    return variable._defer("__constraints__" if gives_constraints else "__bound__", evaluate) if evaluate else variable


def _make_ParamSpec(name: str) -> ParamSpec:
    return ParamSpec(name, infer_variance=True)


def _make_TypeVarTuple(name: str) -> TypeVarTuple:
    return TypeVarTuple(name, infer_variance=True)


def _make_SetTypeParamDefault(parameter: _Parameter, evaluate: Any) -> Any:
    return parameter._defer("__default__", evaluate)


def _make_SetTypeParams(function: Any, parameters: Any) -> Any:
    function.__type_params__ = parameters
    return function


def _make_GenericBase(parameters: Any) -> Any:
    unpacked = (next(iter(each)) if isinstance(each, TypeVarTuple) else each for each in parameters)
    return Generic.__class_getitem__(tuple(unpacked))


def _make_TypeAlias(name: str, parameters: Any, evaluate: Any) -> Any:
    return TypeAliasType(name, None, type_params=parameters or ())._defer("__value__", evaluate)
