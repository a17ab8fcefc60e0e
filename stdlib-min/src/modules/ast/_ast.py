"""The classes of syntax tree nodes."""

from _syntax import CLASSES as _DECLARED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PyCF_ONLY_AST = 0x400
PyCF_TYPE_COMMENTS = 0x1000
PyCF_ALLOW_TOP_LEVEL_AWAIT = 0x2000
PyCF_OPTIMIZED_AST = 0x8400

_POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")
_PLAIN_TYPES = {"identifier": str, "string": str, "int": int, "constant": object}
_REPR_DEPTH = 3

# The compiler looks in these two, by the names of the classes.
_CLASSES: dict[str, Any] = {}
_SINGLETONS: dict[str, Any] = {}


def _get_classes() -> dict[str, Any]:
    return _CLASSES


def _get_singletons() -> dict[str, Any]:
    return _SINGLETONS


def _deprecate(message: str) -> None:
    __import__("warnings").warn(message, DeprecationWarning, stacklevel=1)


def _class_name(node: AST) -> str:
    name = type(node).__name__
    return "ast.AST" if type(node) is AST else name


def _fill_in(node: AST, missing: list[str]) -> None:
    """Gives the fields that the constructor was not given their defaults."""
    types = getattr(type(node), "_field_types", None)
    if types is None:
        return
    for field in missing:
        kind = types.get(field)
        if kind is None:
            _deprecate(
                f"Field {field!r} is missing from {_class_name(node)}._field_types. "
                "This will become an error in Python 3.15."
            )
        elif type(kind).__name__ == "GenericAlias":
            setattr(node, field, [])
        elif kind is _CLASSES["expr_context"]:
            setattr(node, field, _SINGLETONS["Load"])
        elif not _is_optional(kind):
            _deprecate(
                f"{_class_name(node)}.__init__ missing 1 required positional argument: "
                f"{field!r}. This will become an error in Python 3.15."
            )


def _is_optional(kind: Any) -> bool:
    return type(kind).__name__ == "Union"


def _show(value: Any, depth: int, showing: tuple[int, ...]) -> str:
    if isinstance(value, (list, tuple)) and value:
        ends = value if len(value) <= 2 else (value[0], value[-1])
        shown = [_show_node(item, depth, showing) for item in ends]
        inside = (", ..., " if len(value) > 2 else ", ").join(shown)
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return _show_node(value, depth, showing)


def _show_node(node: Any, depth: int, showing: tuple[int, ...]) -> str:
    if not isinstance(node, AST):
        return repr(node)
    if depth == 0 or id(node) in showing:
        return f"{_class_name(node)}(...)"
    showing += (id(node),)
    fields = [
        f"{name}={_show(getattr(node, name), depth - 1, showing)}"
        for name in type(node)._fields
    ]
    return f"{_class_name(node)}({', '.join(fields)})"


class AST:
    __module__ = "ast"
    _fields: tuple[str, ...] = ()
    _attributes: tuple[str, ...] = ()
    __match_args__: Any = ()

    def __init__(self, /, *args: Any, **keywords: Any) -> None:
        fields = type(self)._fields
        if len(args) > len(fields):
            most = f"at most {len(fields)}" if fields else "0"
            plural = "" if len(fields) == 1 else "s"
            raise TypeError(
                f"{type(self).__name__} constructor takes {most} positional argument{plural}"
            )
        for field, value in zip(fields, args, strict=False):
            setattr(self, field, value)
        later = fields[len(args) :]
        for name, value in keywords.items():
            if name in fields and name not in later:
                raise TypeError(
                    f"{_class_name(self)} got multiple values for argument {name!r}"
                )
            if name not in fields and name not in type(self)._attributes:
                _deprecate(
                    f"{_class_name(self)}.__init__ got an unexpected keyword argument {name!r}. "
                    "Support for arbitrary keyword arguments is deprecated "
                    "and will be removed in Python 3.15."
                )
            setattr(self, name, value)
        if later:
            _fill_in(self, [field for field in later if field not in keywords])

    def __repr__(self) -> str:
        return _show_node(self, _REPR_DEPTH, ())

    def __reduce__(self) -> Any:
        # Placeholders for the fields that the state will fill keep the constructor from warning.
        state = vars(self)
        placeholders: list[None] = []
        for field in type(self)._fields:
            if field not in state:
                break
            placeholders.append(None)
        return type(self), tuple(placeholders), state

    def __replace__(self, /, **changes: Any) -> Any:
        """Return a copy of the node with new values for the given fields."""
        cls = type(self)
        names = (*cls._fields, *cls._attributes)
        for name in changes:
            if name not in names:
                raise TypeError(
                    f"{_class_name(self)}.__replace__ got an unexpected keyword argument {name!r}."
                )
        state = vars(self)
        values = {name: state[name] for name in names if name in state} | changes
        types = getattr(cls, "_field_types", {})
        missing = sorted(
            repr(field)
            for field in cls._fields
            if field not in values and not _is_optional(types.get(field))
        )
        if missing:
            plural = "" if len(missing) == 1 else "s"
            raise TypeError(
                f"{_class_name(self)}.__replace__ missing {len(missing)} "
                f"keyword argument{plural}: {', '.join(missing)}."
            )
        return cls(**values)


def _resolve(declared: str) -> Any:
    name = declared.rstrip("?*")
    kind: Any = _PLAIN_TYPES.get(name) or _CLASSES[name]
    if declared.endswith("*"):
        return list[kind]
    return kind | None if declared.endswith("?") else kind


class _FieldTypes:
    """A class's `_field_types`, made on demand because few programs need them."""

    def __init__(self, fields: tuple[str, ...], declared: tuple[str, ...]) -> None:
        self._fields = fields
        self._declared = declared
        self._types: dict[str, Any] | None = None

    def __get__(self, node: Any, cls: Any) -> dict[str, Any]:
        return self.annotate(None)

    def annotate(self, format: Any) -> dict[str, Any]:
        if self._types is None:
            self._types = dict(
                zip(self._fields, map(_resolve, self._declared), strict=False)
            )
        return self._types


def _define(name: str, base: type, body: dict[str, Any]) -> Any:
    body["__module__"] = "ast"
    body["__match_args__"] = body["_fields"]
    _CLASSES[name] = type(name, (base,), body)
    return _CLASSES[name]


def _position_attributes(has_position: bool) -> dict[str, Any]:
    if not has_position:
        return {"_attributes": ()}
    return {"_attributes": _POSITION, "end_lineno": None, "end_col_offset": None}


def _class_body(name: str, fields: Any, declared: Any) -> dict[str, Any]:
    types = _FieldTypes(fields, declared)
    body = {
        "_fields": fields,
        "_field_types": types,
        "__annotate_func__": types.annotate,
    }
    signature = []
    for field, kind in zip(fields, declared, strict=False):
        signature.append(f"{kind} {field}")
        if kind[-1] == "?":
            body[field] = None
    body["__doc__"] = f"{name}({', '.join(signature)})" if fields else name
    return body


def _define_classes() -> None:
    members: dict[str, list[Any]] = {}
    for name, family, fields, declared, has_position in _DECLARED:
        body = _class_body(name, fields, declared)
        if name == family:
            _define(name, AST, body | _position_attributes(has_position))
            continue
        if family not in members:
            _define(family, AST, {"_fields": ()} | _position_attributes(has_position))
        members.setdefault(family, []).append(_define(name, _CLASSES[family], body))

    for family, classes in members.items():
        separator = f"\n{' ' * len(family)} | "
        if not any(cls._fields for cls in classes):
            separator = " | "
            for cls in classes:
                _SINGLETONS[cls.__name__] = object.__new__(cls)
        alternatives = separator.join([cls.__doc__ for cls in classes])
        _CLASSES[family].__doc__ = f"{family} = {alternatives}"


_define_classes()
globals().update(_CLASSES)
del TYPE_CHECKING
