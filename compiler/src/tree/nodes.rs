//! The nodes, with the names and the order of fields that Python's `ast` gives them.

use super::convert::{
    Builder, Convert, Export, Family, Field, Import, Node, NodeClass, Reader, Record, Remark,
};
use super::declare::{class, family, field_name, field_table, record, singletons};
use crate::bytecode::{BinaryOp, CompareOp, Constant, UnaryOp};
use crate::span::Span;

pub type Stmt<'a> = Node<StmtKind<'a>>;
pub type Block<'a> = &'a [Stmt<'a>];
pub type Expr<'a> = &'a Node<ExprKind<'a>>;
pub type Exprs<'a> = &'a [Expr<'a>];
pub type Pattern<'a> = &'a Node<PatternKind<'a>>;
pub type Patterns<'a> = &'a [Pattern<'a>];
pub type TypeParam<'a> = Node<TypeParamKind<'a>>;

/// Every class of node, with those of a family side by side.
pub fn classes() -> impl Iterator<Item = &'static NodeClass> {
    [
        Root::CLASSES,
        StmtKind::CLASSES,
        ExprKind::CLASSES,
        Context::CLASSES,
        BoolOp::CLASSES,
        BinaryOp::CLASSES,
        UnaryOp::CLASSES,
        CompareOp::CLASSES,
        Clause::CLASSES,
        ExceptHandler::CLASSES,
        Parameters::CLASSES,
        Parameter::CLASSES,
        Keyword::CLASSES,
        Alias::CLASSES,
        WithItem::CLASSES,
        MatchCase::CLASSES,
        PatternKind::CLASSES,
        TypeIgnore::CLASSES,
        TypeParamKind::CLASSES,
    ]
    .into_iter()
    .flatten()
}

family! {
    Root = "mod", has_span: false {
        Module { body: Block<'a>, type_ignores: &'a [TypeIgnore<'a>] },
        Interactive { body: Block<'a> },
        Expression { body: Expr<'a> },
        FunctionType { argtypes: Exprs<'a>, returns: Expr<'a> },
    }
}

family! {
    StmtKind = "stmt", has_span: true {
        FunctionDef(def: FunctionDef),
        AsyncFunctionDef(def: FunctionDef),
        ClassDef(def: ClassDef),
        Return { value: Option<Expr<'a>> },
        Delete { targets: Exprs<'a> },
        Assign { targets: Exprs<'a>, value: Expr<'a>, type_comment: Option<Remark<'a>> },
        TypeAlias(alias: TypeAlias),
        AugAssign { target: Expr<'a>, op: BinaryOp, value: Expr<'a> },
        AnnAssign(assignment: AnnAssign),
        For(repetition: For),
        AsyncFor(repetition: For),
        While { test: Expr<'a>, body: Block<'a>, orelse: Block<'a> },
        If { test: Expr<'a>, body: Block<'a>, orelse: Block<'a> },
        With(with: With),
        AsyncWith(with: With),
        Match { subject: Expr<'a>, cases: &'a [MatchCase<'a>] },
        Raise { exc: Option<Expr<'a>>, cause: Option<Expr<'a>> },
        Try(attempt: Try),
        TryStar(attempt: Try),
        Assert { test: Expr<'a>, msg: Option<Expr<'a>> },
        Import { names: &'a [Alias<'a>] },
        ImportFrom { module: Option<&'a str>, names: &'a [Alias<'a>], level: Option<i32> },
        Global { names: &'a [&'a str] },
        Nonlocal { names: &'a [&'a str] },
        Expr { value: Expr<'a> },
        Pass,
        Break,
        Continue,
    }
}

record! {
    FunctionDef {
        name: &'a str,
        args: &'a Parameters<'a>,
        body: Block<'a>,
        decorator_list: Exprs<'a>,
        returns: Option<Expr<'a>>,
        type_comment: Option<Remark<'a>>,
        type_params: &'a [TypeParam<'a>],
    }
}

record! {
    ClassDef {
        name: &'a str,
        bases: Exprs<'a>,
        keywords: &'a [Keyword<'a>],
        body: Block<'a>,
        decorator_list: Exprs<'a>,
        type_params: &'a [TypeParam<'a>],
    }
}

record! {
    TypeAlias { name: Expr<'a>, type_params: &'a [TypeParam<'a>], value: Expr<'a> }
}

record! {
    /// It is `simple` if the target is a name without parentheses.
    AnnAssign { target: Expr<'a>, annotation: Expr<'a>, value: Option<Expr<'a>>, simple: bool }
}

record! {
    For {
        target: Expr<'a>,
        iter: Expr<'a>,
        body: Block<'a>,
        orelse: Block<'a>,
        type_comment: Option<Remark<'a>>,
    }
}

record! {
    With { items: &'a [WithItem<'a>], body: Block<'a>, type_comment: Option<Remark<'a>> }
}

record! {
    Try { body: Block<'a>, handlers: &'a [ExceptHandler<'a>], orelse: Block<'a>, finalbody: Block<'a> }
}

family! {
    ExprKind = "expr", has_span: true {
        BoolOp { op: BoolOp, values: Exprs<'a> },
        NamedExpr { target: Expr<'a>, value: Expr<'a> },
        BinOp { left: Expr<'a>, op: BinaryOp, right: Expr<'a> },
        UnaryOp { op: UnaryOp, operand: Expr<'a> },
        Lambda { args: &'a Parameters<'a>, body: Expr<'a> },
        IfExp { test: Expr<'a>, body: Expr<'a>, orelse: Expr<'a> },
        Dict { keys: &'a [Option<Expr<'a>>], values: Exprs<'a> },
        Set { elts: Exprs<'a> },
        ListComp { elt: Expr<'a>, generators: &'a [Clause<'a>] },
        SetComp { elt: Expr<'a>, generators: &'a [Clause<'a>] },
        DictComp { key: Expr<'a>, value: Expr<'a>, generators: &'a [Clause<'a>] },
        GeneratorExp { elt: Expr<'a>, generators: &'a [Clause<'a>] },
        Await { value: Expr<'a> },
        Yield { value: Option<Expr<'a>> },
        YieldFrom { value: Expr<'a> },
        Compare(comparison: Compare),
        Call(call: Call),
        FormattedValue { value: Expr<'a>, conversion: i32, format_spec: Option<Expr<'a>> },
        Interpolation { value: Expr<'a>, str: &'a Constant, conversion: i32, format_spec: Option<Expr<'a>> },
        JoinedStr { values: Exprs<'a> },
        TemplateStr { values: Exprs<'a> },
        Constant { value: &'a Constant, kind: Option<Remark<'a>> },
        Attribute { value: Expr<'a>, attr: &'a str, ctx: Context },
        Subscript { value: Expr<'a>, slice: Expr<'a>, ctx: Context },
        Starred { value: Expr<'a>, ctx: Context },
        Name { id: &'a str, ctx: Context },
        List { elts: Exprs<'a>, ctx: Context },
        Tuple { elts: Exprs<'a>, ctx: Context },
        Slice { lower: Option<Expr<'a>>, upper: Option<Expr<'a>>, step: Option<Expr<'a>> },
    }
}

record! {
    Compare { left: Expr<'a>, ops: &'a [CompareOp], comparators: Exprs<'a> }
}

record! {
    Call { func: Expr<'a>, args: Exprs<'a>, keywords: &'a [Keyword<'a>] }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Load,
    Store,
    Del,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoolOp {
    And,
    Or,
}

singletons! { Context = "expr_context" { Load = "Load", Store = "Store", Del = "Del" } }
singletons! { BoolOp = "boolop" { And = "And", Or = "Or" } }
singletons! { UnaryOp = "unaryop" { Invert = "Invert", Not = "Not", Pos = "UAdd", Neg = "USub" } }

singletons! {
    BinaryOp = "operator" {
        Add = "Add", Sub = "Sub", Mul = "Mult", MatMul = "MatMult", TrueDiv = "Div", Mod = "Mod",
        Pow = "Pow", LShift = "LShift", RShift = "RShift", Or = "BitOr", Xor = "BitXor",
        And = "BitAnd", FloorDiv = "FloorDiv",
    }
}

singletons! {
    CompareOp = "cmpop" {
        Eq = "Eq", Ne = "NotEq", Lt = "Lt", Le = "LtE", Gt = "Gt", Ge = "GtE", Is = "Is",
        IsNot = "IsNot", In = "In", NotIn = "NotIn",
    }
}

class! {
    /// One `for` of a comprehension, with its conditions.
    Clause = "comprehension" in "comprehension" {
        target: Expr<'a>, iter: Expr<'a>, ifs: Exprs<'a>, is_async: bool,
    }
}

class! {
    ExceptHandler = "ExceptHandler" in "excepthandler" {
        r#type: Option<Expr<'a>>, name: Option<&'a str>, body: Block<'a>,
    } at span
}

class! {
    /// `defaults` belong to the last of the positional parameters.
    Parameters = "arguments" in "arguments" {
        posonlyargs: &'a [Parameter<'a>],
        args: &'a [Parameter<'a>],
        vararg: Option<&'a Parameter<'a>>,
        kwonlyargs: &'a [Parameter<'a>],
        kw_defaults: &'a [Option<Expr<'a>>],
        kwarg: Option<&'a Parameter<'a>>,
        defaults: Exprs<'a>,
    }
}

class! {
    Parameter = "arg" in "arg" {
        arg: &'a str, annotation: Option<Expr<'a>>, type_comment: Option<Remark<'a>>,
    } at span
}

class! {
    /// `arg=value`, or `**value`.
    Keyword = "keyword" in "keyword" { arg: Option<&'a str>, value: Expr<'a> } at span
}

class! {
    Alias = "alias" in "alias" { name: &'a str, asname: Option<&'a str> } at span
}

class! {
    WithItem = "withitem" in "withitem" { context_expr: Expr<'a>, optional_vars: Option<Expr<'a>> }
}

class! {
    MatchCase = "match_case" in "match_case" { pattern: Pattern<'a>, guard: Option<Expr<'a>>, body: Block<'a> }
}

family! {
    PatternKind = "pattern", has_span: true {
        MatchValue { value: Expr<'a> },
        MatchSingleton { value: &'a Constant },
        MatchSequence { patterns: Patterns<'a> },
        MatchMapping(mapping: MatchMapping),
        MatchClass(class: MatchClass),
        MatchStar { name: Option<&'a str> },
        MatchAs { pattern: Option<Pattern<'a>>, name: Option<&'a str> },
        MatchOr { patterns: Patterns<'a> },
    }
}

record! {
    MatchMapping { keys: Exprs<'a>, patterns: Patterns<'a>, rest: Option<&'a str> }
}

record! {
    MatchClass { cls: Expr<'a>, patterns: Patterns<'a>, kwd_attrs: &'a [&'a str], kwd_patterns: Patterns<'a> }
}

class! {
    TypeIgnore = "TypeIgnore" in "type_ignore" { lineno: i32, tag: Remark<'a> }
}

family! {
    TypeParamKind = "type_param", has_span: true {
        TypeVar { name: &'a str, bound: Option<Expr<'a>>, default_value: Option<Expr<'a>> },
        ParamSpec { name: &'a str, default_value: Option<Expr<'a>> },
        TypeVarTuple { name: &'a str, default_value: Option<Expr<'a>> },
    }
}
