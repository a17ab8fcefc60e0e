//! Operations that share the `Intrinsic` instruction.

use serde::{Deserialize, Serialize};

/// Each variant's comment reads `(window) -> result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intrinsic {
    /// `(list, iterable) -> list`
    ListExtend,
    /// `(list) -> tuple`
    ListToTuple,
    /// `(set, iterable) -> set`
    SetUpdate,
    /// `(dict, mapping) -> dict`, for `{**mapping}`.
    DictUpdate,
    /// `(dict, mapping, callee) -> dict`, for `callee(**mapping)`, which refuses repeated keys.
    MergeKeywords,

    /// `(name, fromlist, level) -> module`
    ImportName,
    /// `(module, name) -> value`
    ImportFrom,
    /// `(module)`
    ImportStar,

    /// `() -> __build_class__`
    BuildClass,
    /// `() -> mapping`: the frame's namespace.
    Namespace,
    /// `(mapping, name, cell) -> value`: a class body's view of a variable of an enclosing function.
    NamespaceOrCell,
    /// `(mapping, name) -> value`: an annotation's view of a name that its class may define.
    NamespaceOrGlobal,
    /// `()`: makes sure that the namespace has `__annotations__`.
    SetUpAnnotations,
    /// `(value)`: shows the value of an interactive statement.
    Display,

    /// `() -> AssertionError`
    AssertionError,
    /// `() -> NotImplementedError`
    NotImplementedError,
    /// `() -> StopAsyncIteration`
    StopAsyncIteration,
    /// `(value) -> type`
    TypeOf,
    /// `(exception) -> traceback`
    TracebackOf,
    /// `(exception or None, class) -> (match or None, rest or None)`, for `except*`.
    SplitGroup,
    /// `(caught, list of exceptions or Nones) -> exception or None`: what leaves an `except*`.
    MergeRaised,

    /// `(iterable) -> asynchronous iterator`
    AsyncIter,
    /// `(asynchronous iterator) -> iterator to await`
    AsyncNext,

    /// `(subject) -> whether a sequence pattern can match it`
    IsSequence,
    /// `(subject) -> length`, or -1 if a sequence pattern cannot match it.
    SequenceLength,
    /// `(subject, keys) -> tuple of values or None`, for a mapping pattern.
    MatchKeys,
    /// `(subject, keys) -> dict`: the other items.
    RemainingItems,
    /// `(subject, class, positional count, keyword names) -> tuple of attributes or None`
    MatchClass,

    /// `(name, function or None, whether it gives constraints rather than a bound) -> TypeVar`
    TypeVar,
    /// `(name) -> ParamSpec`
    ParamSpec,
    /// `(name) -> TypeVarTuple`
    TypeVarTuple,
    /// `(type parameter, function) -> type parameter`
    SetTypeParamDefault,
    /// `(function, type parameters) -> function`
    SetTypeParams,
    /// `(type parameters) -> Generic[...]`
    GenericBase,
    /// `(name, type parameters or None, function) -> TypeAliasType`
    TypeAlias,

    /// `(value, expression text, conversion or None, format spec) -> Interpolation`
    Interpolation,
    /// `(strings, interpolations) -> Template`
    Template,
}
