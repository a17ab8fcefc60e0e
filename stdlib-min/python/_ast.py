"""The classes of syntax tree nodes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PyCF_ONLY_AST, PyCF_TYPE_COMMENTS, PyCF_ALLOW_TOP_LEVEL_AWAIT, PyCF_OPTIMIZED_AST = (
    0x400,
    0x1000,
    0x2000,
    0x8400,
)

_FUNCTION = "name:str args:arguments body:stmt* decorator_list:expr* returns:expr? type_comment:str? type_params:type_param*"
_FOR = "target:expr iter:expr body:stmt* orelse:stmt* type_comment:str?"
_WITH = "items:withitem* body:stmt* type_comment:str?"
_TRY = "body:stmt* handlers:excepthandler* orelse:stmt* finalbody:stmt*"
_ELEMENTS, _COMPREHENSION = (
    "elts:expr* ctx:expr_context",
    "elt:expr generators:comprehension*",
)

# Each base class with its nodes, or a lone node with its fields. A star marks a list, a question mark an option.
_GRAMMAR = {
    "mod": """Module body:stmt* type_ignores:type_ignore* | Interactive body:stmt* | Expression body:expr
        | FunctionType argtypes:expr* returns:expr""",
    "stmt": f"""FunctionDef {_FUNCTION} | AsyncFunctionDef {_FUNCTION}
        | ClassDef name:str bases:expr* keywords:keyword* body:stmt* decorator_list:expr* type_params:type_param*
        | Return value:expr? | Delete targets:expr* | Assign targets:expr* value:expr type_comment:str?
        | TypeAlias name:expr type_params:type_param* value:expr | AugAssign target:expr op:operator value:expr
        | AnnAssign target:expr annotation:expr value:expr? simple:int | For {_FOR} | AsyncFor {_FOR}
        | While test:expr body:stmt* orelse:stmt* | If test:expr body:stmt* orelse:stmt* | With {_WITH} | AsyncWith {_WITH}
        | Match subject:expr cases:match_case* | Raise exc:expr? cause:expr? | Try {_TRY} | TryStar {_TRY}
        | Assert test:expr msg:expr? | Import names:alias* | ImportFrom module:str? names:alias* level:int?
        | Global names:str* | Nonlocal names:str* | Expr value:expr | Pass | Break | Continue""",
    "expr": f"""BoolOp op:boolop values:expr* | NamedExpr target:expr value:expr | BinOp left:expr op:operator right:expr
        | UnaryOp op:unaryop operand:expr | Lambda args:arguments body:expr | IfExp test:expr body:expr orelse:expr
        | Dict keys:expr* values:expr* | Set elts:expr* | ListComp {_COMPREHENSION} | SetComp {_COMPREHENSION}
        | DictComp key:expr value:expr generators:comprehension* | GeneratorExp {_COMPREHENSION} | Await value:expr
        | Yield value:expr? | YieldFrom value:expr | Compare left:expr ops:cmpop* comparators:expr*
        | Call func:expr args:expr* keywords:keyword* | FormattedValue value:expr conversion:int format_spec:expr?
        | Interpolation value:expr str:object conversion:int format_spec:expr? | JoinedStr values:expr*
        | TemplateStr values:expr* | Constant value:object kind:str? | Attribute value:expr attr:str ctx:expr_context
        | Subscript value:expr slice:expr ctx:expr_context | Starred value:expr ctx:expr_context | Name id:str ctx:expr_context
        | List {_ELEMENTS} | Tuple {_ELEMENTS} | Slice lower:expr? upper:expr? step:expr?""",
    "expr_context": "Load | Store | Del",
    "boolop": "And | Or",
    "operator": "Add | Sub | Mult | MatMult | Div | Mod | Pow | LShift | RShift | BitOr | BitXor | BitAnd | FloorDiv",
    "unaryop": "Invert | Not | UAdd | USub",
    "cmpop": "Eq | NotEq | Lt | LtE | Gt | GtE | Is | IsNot | In | NotIn",
    "comprehension": "target:expr iter:expr ifs:expr* is_async:int",
    "excepthandler": "ExceptHandler type:expr? name:str? body:stmt*",
    "arguments": "posonlyargs:arg* args:arg* vararg:arg? kwonlyargs:arg* kw_defaults:expr* kwarg:arg? defaults:expr*",
    "arg": "arg:str annotation:expr? type_comment:str?",
    "keyword": "arg:str? value:expr",
    "alias": "name:str asname:str?",
    "withitem": "context_expr:expr optional_vars:expr?",
    "match_case": "pattern:pattern guard:expr? body:stmt*",
    "pattern": """MatchValue value:expr | MatchSingleton value:object | MatchSequence patterns:pattern*
        | MatchMapping keys:expr* patterns:pattern* rest:str?
        | MatchClass cls:expr patterns:pattern* kwd_attrs:str* kwd_patterns:pattern* | MatchStar name:str?
        | MatchAs pattern:pattern? name:str? | MatchOr patterns:pattern*""",
    "type_ignore": "TypeIgnore lineno:int tag:str",
    "type_param": """TypeVar name:str bound:expr? default_value:expr? | ParamSpec name:str default_value:expr?
        | TypeVarTuple name:str default_value:expr?""",
}
_LOCATED = (
    "stmt",
    "expr",
    "excepthandler",
    "arg",
    "keyword",
    "alias",
    "pattern",
    "type_param",
)
_CLASSES: dict[str, Any] = {}


class _FieldTypes:
    """`_field_types`, made on demand because few programs read it."""

    def __get__(self, node: Any, cls: Any) -> dict[str, Any]:
        def resolve(kind: str) -> Any:
            plain: Any = {"str": str, "int": int, "object": object}.get(
                name := kind.rstrip("*?")
            ) or _CLASSES[name]
            return (
                getattr(list, "__class_getitem__")(plain)
                if kind[-1] == "*"
                else plain | None
                if kind[-1] == "?"
                else plain
            )

        types = {field: resolve(kind) for field, kind in cls._kinds.items()}
        if cls._kinds:
            cls._field_types = types
        return types


def _show(value: Any, depth: int) -> str:
    if isinstance(value, AST):
        fields = (
            ", ".join(
                f"{name}={_show(getattr(value, name), depth - 1)}"
                for name in value._fields
            )
            if depth
            else "..."
        )
        return f"{type(value).__name__}({fields})"
    if isinstance(value, list) and value:
        ends = [_show(item, depth) for item in value[:1] + value[1:][-1:]]
        return f"[{(', ..., ' if len(value) > 2 else ', ').join(ends)}]"
    return repr(value)


class AST:
    __module__ = "ast"
    _fields: tuple[str, ...] = ()
    _attributes: tuple[str, ...] = ()
    _kinds: dict[str, str] = {}
    _field_types = _FieldTypes()
    __match_args__: Any = ()

    def __init__(self, /, *args: Any, **keywords: Any) -> None:
        name, count = type(self).__name__, len(self._fields)
        if len(args) > count:
            raise TypeError(
                f"{name} constructor takes {'at most ' * bool(count)}{count} positional argument{'s' * (count != 1)}"
            )
        given = dict(zip(self._fields, args))
        for field in given.keys() & keywords:
            raise TypeError(f"{name} got multiple values for argument {field!r}")
        for field, value in (given | keywords).items():
            setattr(self, field, value)
        for field, kind in self._kinds.items():
            if (
                field not in given
                and field not in keywords
                and (kind[-1] == "*" or kind == "expr_context")
            ):
                setattr(self, field, [] if kind[-1] == "*" else _CLASSES["Load"]())

    def __repr__(self) -> str:
        return _show(self, 3)

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        names = self._fields + self._attributes
        for name in changes.keys() - names:
            raise TypeError(
                f"{type(self).__name__}.__replace__ got an unexpected keyword argument {name!r}."
            )
        return type(self)(
            **{name: value for name, value in vars(self).items() if name in names}
            | changes
        )


def _define(name: str, base: type, fields: list[str], **more: Any) -> Any:
    kinds = dict(field.split(":") for field in fields)
    options = {field: None for field, kind in kinds.items() if kind[-1] == "?"}
    body = {
        "__module__": "ast",
        "_kinds": kinds,
        "_fields": tuple(kinds),
        "__match_args__": tuple(kinds),
        **options,
        **more,
    }
    return _CLASSES.setdefault(name, type(name, (base,), body))


for _name, _rule in _GRAMMAR.items():
    _place: Any = {
        "_attributes": ("lineno", "col_offset", "end_lineno", "end_col_offset"),
        "end_lineno": None,
        "end_col_offset": None,
    }
    _is_lone = _rule[0].islower()
    _base = _define(
        _name,
        AST,
        _rule.split() if _is_lone else [],
        **_place if _name in _LOCATED else {},
    )
    for _node, *_fields in () if _is_lone else map(str.split, _rule.split("|")):
        _define(_node, _base, _fields)
globals().update(_CLASSES)
__all__ = ["AST", *_CLASSES, *(name for name in globals() if name.startswith("PyCF_"))]


def _source_of(tree: Any, mode: int) -> Any:
    return getattr(__import__("_minipy.trees"), "trees").source_of(
        tree, _CLASSES[("Module", "Expression", "Interactive")[mode]]
    )
