//! `_syntax`: the parser's tree as the nodes of `_ast`.

use minipy_compiler::{MAX_NESTING, Mode, Source};
use minipy_vm::import;
use minipy_vm::prelude::*;
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement as Element, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

pub fn module() -> Namespace {
    Namespace::new("_syntax").functions(Functions::NATIVES)
}

struct Functions;

#[natives]
impl Functions {
    fn parse(thread: &mut Thread, text: &str, filename: &Text, mode: i64) -> PyResult {
        let (source, mode) = (
            Source::new(text),
            [Mode::Exec, Mode::Eval, Mode::Single][mode.clamp(0, 2) as usize],
        );
        let tree = minipy_compiler::parse(&source, mode)
            .map_err(|error| import::syntax_error(error, filename, text))?;
        let b = &mut Builder {
            classes: import::import_module(thread, "_ast")?,
            thread,
            source,
            depth: 0,
        };
        match &tree {
            ast::Mod::Expression(root) => node!(b, "Expression", None; root.body),
            ast::Mod::Module(root) if mode == Mode::Single => {
                node!(b, "Interactive", None; root.body[..])
            }
            ast::Mod::Module(root) => {
                node!(b, "Module", None; root.body[..], Value::from(Vec::<Value>::new()))
            }
        }
    }
}

struct Builder<'a> {
    thread: &'a mut Thread,
    classes: Value,
    source: Source<'a>,
    depth: usize,
}

/// A node of this class, with a range or none, and its fields in order.
macro_rules! node {
    ($builder:ident, $class:expr, $range:expr $(; $($field:expr),*)?) => {{
        let fields = [$($($field.build($builder)?),*)?];
        $builder.node($class, $range.into(), &fields)
    }};
}
use node;

impl Builder<'_> {
    fn node(&mut self, class: &str, range: Option<TextRange>, fields: &[Value]) -> PyResult {
        let class = protocol::get_attr(self.thread, &self.classes, Str::intern(class))?;
        let (names, node) = (
            protocol::get_attr(self.thread, &class, intern!("_fields"))?,
            protocol::call_method(
                self.thread,
                &class,
                intern!("__new__"),
                std::slice::from_ref(&class),
            )?,
        );
        for (name, value) in protocol::collect(self.thread, &names)?
            .iter()
            .zip(fields.iter().cloned().chain(std::iter::repeat(Value::NONE)))
        {
            node.set_own_attribute(self.thread, protocol::attribute_name(name)?, value);
        }
        let numbers = range
            .map(|range| self.source.position(range))
            .into_iter()
            .flat_map(|at| [at.line, at.column, at.end_line, at.end_column]);
        [
            intern!("lineno"),
            intern!("col_offset"),
            intern!("end_lineno"),
            intern!("end_col_offset"),
        ]
        .into_iter()
        .zip(numbers)
        .for_each(|(name, number)| node.set_own_attribute(self.thread, name, number.into()));
        Ok(node)
    }

    fn nested(&mut self, build: impl FnOnce(&mut Self) -> PyResult) -> PyResult {
        if self.depth > MAX_NESTING {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded during ast construction"
            );
        }
        self.depth += 1;
        build(self).inspect(|_| self.depth -= 1)
    }

    fn list<T: Build>(&mut self, items: impl IntoIterator<Item = T>) -> PyResult {
        Ok(items
            .into_iter()
            .map(|item| item.build(self))
            .collect::<PyResult<Vec<_>>>()?
            .into())
    }

    /// The `else` of an `if`, in which each `elif` is another.
    fn alternatives(&mut self, clauses: &[ast::ElifElseClause], end: TextRange) -> PyResult {
        clauses.iter().try_rfold(Vec::<Value>::new().into(), |rest: Value, clause| match &clause.test {
            Some(test) => {
                Ok(vec![node!(self, "If", clause.range.cover_offset(end.end()); test, clause.body[..], rest)?].into())
            }
            None => clause.body[..].build(self),
        })
    }

    /// The pieces of an f-string or a t-string, with neighbouring text joined.
    fn pieces<'e>(
        &mut self,
        class: &str,
        elements: impl Iterator<Item = Result<&'e Element, &'e ast::StringLiteral>>,
    ) -> PyResult {
        let (mut values, mut pending) = (Vec::new(), None::<(String, TextRange)>);
        for element in elements.map(Some).chain([None]) {
            let (text, field) = match element {
                Some(Ok(Element::Interpolation(field))) => (
                    field
                        .debug_text
                        .as_ref()
                        .map(|debug| (debug.as_str(), field.range)),
                    Some(field),
                ),
                Some(Ok(Element::Literal(literal))) => {
                    (Some((&*literal.value, literal.range)), None)
                }
                Some(Err(literal)) => (Some((&*literal.value, literal.range)), None),
                None => (None, None),
            };
            if let Some((text, range)) = text.filter(|(text, _)| !text.is_empty()) {
                pending = Some(pending.map_or((text.into(), range), |(before, start)| {
                    (before + text, start.cover(range))
                }));
            }
            if let Some((text, range)) = pending.take_if(|_| field.is_some() || element.is_none()) {
                values.push(node!(self, "Constant", range; Value::from(text))?);
            }
            let Some(field) = field else { continue };
            let is_shown = field.debug_text.is_some() && field.format_spec.is_none();
            let conversion = Value::from(
                field
                    .conversion
                    .to_char()
                    .or(is_shown.then_some('r'))
                    .map_or(-1, |c| c as i64),
            );
            values.push(match class {
                "Interpolation" => node!(self, class, field.range; field.expression, Value::from(self.source.slice(&*field.expression)), conversion, field.format_spec),
                _ => node!(self, class, field.range; field.expression, conversion, field.format_spec),
            }?);
        }
        Ok(values.into())
    }
}

trait Build {
    fn build(&self, b: &mut Builder) -> PyResult;
}

macro_rules! build {
    ($b:ident; $($(<$generic:ident>)? |$this:ident: $target:ty| $body:expr;)*) => {$(
        impl$(<$generic: Build>)? Build for $target {
            #[allow(unused_variables)]
            fn build(&self, $b: &mut Builder) -> PyResult { let $this = self; $body }
        }
    )*};
}

build! { b;
    |it: Value| Ok(it.clone());
    <T> |it: &T| T::build(it, b);
    <T> |it: Box<T>| T::build(it, b);
    <T> |it: [T]| b.list(it);
    <T> |it: Option<T>| it.as_ref().map_or(Ok(Value::NONE), |inner| inner.build(b));
    |it: ast::Identifier| Ok(it.as_str().into());
    |it: ast::ExprContext| node!(b, &format!("{it:?}"), None);
    |it: ast::Operator| node!(b, &format!("{it:?}"), None);
    |it: ast::BoolOp| node!(b, &format!("{it:?}"), None);
    |it: ast::UnaryOp| node!(b, &format!("{it:?}"), None);
    |it: ast::CmpOp| node!(b, &format!("{it:?}"), None);
    |it: ast::Decorator| it.expression.build(b);
    |it: ast::Alias| node!(b, "alias", it.range; it.name, it.asname);
    |it: ast::Keyword| node!(b, "keyword", it.range; it.arg, it.value);
    |it: ast::WithItem| node!(b, "withitem", None; it.context_expr, it.optional_vars);
    |it: ast::MatchCase| node!(b, "match_case", None; it.pattern, it.guard, it.body[..]);
    |it: ast::Comprehension| node!(b, "comprehension", None; it.target, it.iter, it.ifs[..], Value::from(i64::from(it.is_async)));
    |it: ast::Parameter| node!(b, "arg", TextRange::new(it.name.start(), it.end()); it.name, it.annotation);
    |it: ast::ParameterWithDefault| it.parameter.build(b);
    |it: ast::InterpolatedStringFormatSpec| node!(b, "JoinedStr", it.range; b.pieces("FormattedValue", it.elements.iter().map(Ok))?);
    |it: ast::ExceptHandler| { let ast::ExceptHandler::ExceptHandler(it) = it; node!(b, "ExceptHandler", it.range; it.type_, it.name, it.body[..]) };
    |it: ast::Parameters| node!(b, "arguments", None; it.posonlyargs[..], it.args[..], it.vararg, it.kwonlyargs[..],
        b.list(it.kwonlyargs.iter().map(|each| &each.default))?, it.kwarg, b.list(it.posonlyargs.iter().chain(&it.args).flat_map(|each| &each.default))?);
    |it: ast::TypeParam| match it {
        ast::TypeParam::TypeVar(it) => node!(b, "TypeVar", it.range; it.name, it.bound, it.default),
        ast::TypeParam::ParamSpec(it) => node!(b, "ParamSpec", it.range; it.name, it.default),
        ast::TypeParam::TypeVarTuple(it) => node!(b, "TypeVarTuple", it.range; it.name, it.default),
    };
    |it: Pattern| b.nested(|b| pattern(b, it));
    |it: Stmt| b.nested(|b| statement(b, it));
    |it: Expr| b.nested(|b| expression(b, it));
}

fn pattern(b: &mut Builder, pattern: &Pattern) -> PyResult {
    let at = pattern.range();
    match pattern {
        Pattern::MatchValue(it) => node!(b, "MatchValue", at; it.value),
        Pattern::MatchSingleton(it) => {
            node!(b, "MatchSingleton", at; Value::from((it.value != ast::Singleton::None).then_some(it.value == ast::Singleton::True)))
        }
        Pattern::MatchSequence(it) => node!(b, "MatchSequence", at; it.patterns[..]),
        Pattern::MatchMapping(it) => {
            node!(b, "MatchMapping", at; it.keys[..], it.patterns[..], it.rest)
        }
        Pattern::MatchStar(it) => node!(b, "MatchStar", at; it.name),
        Pattern::MatchAs(it) => node!(b, "MatchAs", at; it.pattern, it.name),
        Pattern::MatchOr(it) => node!(b, "MatchOr", at; it.patterns[..]),
        Pattern::MatchClass(it) => {
            let named = || it.arguments.keywords.iter();
            node!(b, "MatchClass", at; it.cls, it.arguments.patterns[..], b.list(named().map(|each| &each.attr))?, b.list(named().map(|each| &each.pattern))?)
        }
    }
}

fn statement(b: &mut Builder, statement: &Stmt) -> PyResult {
    let (at, kind) = (statement.range(), |is_async, name: &str| {
        if is_async {
            format!("Async{name}")
        } else {
            name.into()
        }
    });
    let generics = |b: &mut Builder, parameters: &Option<Box<ast::TypeParams>>| {
        b.list(parameters.iter().flat_map(|all| &all.type_params))
    };
    // A definition starts on the line of its name, after any decorators.
    let own_line = |name: &ast::Identifier| {
        let before = &b.source.text[at.start().to_usize()..name.start().to_usize()];
        at.add_start(
            ((before.len()
                - before
                    .rsplit('\n')
                    .next()
                    .unwrap_or_default()
                    .trim_start()
                    .len()) as u32)
                .into(),
        )
    };
    match statement {
        Stmt::FunctionDef(it) => {
            let at = own_line(&it.name);
            node!(b, &kind(it.is_async, "FunctionDef"), at; it.name, it.parameters, it.body[..], it.decorator_list[..], it.returns, Value::NONE, generics(b, &it.type_params)?)
        }
        Stmt::ClassDef(it) => {
            let at = own_line(&it.name);
            node!(b, "ClassDef", at; it.name, b.list(it.bases())?, b.list(it.keywords())?, it.body[..], it.decorator_list[..], generics(b, &it.type_params)?)
        }
        Stmt::Return(it) => node!(b, "Return", at; it.value),
        Stmt::Delete(it) => node!(b, "Delete", at; it.targets[..]),
        Stmt::TypeAlias(it) => {
            node!(b, "TypeAlias", at; it.name, generics(b, &it.type_params)?, it.value)
        }
        Stmt::Assign(it) => node!(b, "Assign", at; it.targets[..], it.value),
        Stmt::AugAssign(it) => node!(b, "AugAssign", at; it.target, it.op, it.value),
        Stmt::AnnAssign(it) => {
            node!(b, "AnnAssign", at; it.target, it.annotation, it.value, Value::from(i64::from(it.simple)))
        }
        Stmt::For(it) => {
            node!(b, &kind(it.is_async, "For"), at; it.target, it.iter, it.body[..], it.orelse[..])
        }
        Stmt::While(it) => node!(b, "While", at; it.test, it.body[..], it.orelse[..]),
        Stmt::If(it) => {
            node!(b, "If", at; it.test, it.body[..], b.alternatives(&it.elif_else_clauses, at)?)
        }
        Stmt::With(it) => node!(b, &kind(it.is_async, "With"), at; it.items[..], it.body[..]),
        Stmt::Match(it) => node!(b, "Match", at; it.subject, it.cases[..]),
        Stmt::Raise(it) => node!(b, "Raise", at; it.exc, it.cause),
        Stmt::Try(it) => {
            node!(b, if it.is_star { "TryStar" } else { "Try" }, at; it.body[..], it.handlers[..], it.orelse[..], it.finalbody[..])
        }
        Stmt::Assert(it) => node!(b, "Assert", at; it.test, it.msg),
        Stmt::Import(it) => node!(b, "Import", at; it.names[..]),
        Stmt::ImportFrom(it) => {
            node!(b, "ImportFrom", at; it.module, it.names[..], Value::from(it.level))
        }
        Stmt::Global(it) => node!(b, "Global", at; it.names[..]),
        Stmt::Nonlocal(it) => node!(b, "Nonlocal", at; it.names[..]),
        Stmt::Expr(it) => node!(b, "Expr", at; it.value),
        Stmt::Pass(_) => node!(b, "Pass", at),
        Stmt::Break(_) => node!(b, "Break", at),
        Stmt::Continue(_) => node!(b, "Continue", at),
        Stmt::IpyEscapeCommand(_) => unreachable!("the parser is not in that mode"),
    }
}

fn expression(b: &mut Builder, expression: &Expr) -> PyResult {
    let at = expression.range();
    match expression {
        Expr::BoolOp(it) => node!(b, "BoolOp", at; it.op, it.values[..]),
        Expr::Named(it) => node!(b, "NamedExpr", at; it.target, it.value),
        Expr::BinOp(it) => node!(b, "BinOp", at; it.left, it.op, it.right),
        Expr::UnaryOp(it) => node!(b, "UnaryOp", at; it.op, it.operand),
        Expr::Lambda(it) => {
            node!(b, "Lambda", at; it.parameters.as_deref().unwrap_or(&ast::Parameters::default()), it.body)
        }
        Expr::If(it) => node!(b, "IfExp", at; it.test, it.body, it.orelse),
        Expr::Dict(it) => {
            node!(b, "Dict", at; b.list(it.items.iter().map(|item| &item.key))?, b.list(it.items.iter().map(|item| &item.value))?)
        }
        Expr::Set(it) => node!(b, "Set", at; it.elts[..]),
        Expr::ListComp(it) => node!(b, "ListComp", at; it.elt, it.generators[..]),
        Expr::SetComp(it) => node!(b, "SetComp", at; it.elt, it.generators[..]),
        Expr::DictComp(it) => node!(b, "DictComp", at; it.key, it.value, it.generators[..]),
        Expr::Generator(it) => node!(b, "GeneratorExp", at; it.elt, it.generators[..]),
        Expr::Await(it) => node!(b, "Await", at; it.value),
        Expr::Yield(it) => node!(b, "Yield", at; it.value),
        Expr::YieldFrom(it) => node!(b, "YieldFrom", at; it.value),
        Expr::Compare(it) => node!(b, "Compare", at; it.left, it.ops[..], it.comparators[..]),
        Expr::Call(it) => {
            node!(b, "Call", at; it.func, it.arguments.args[..], it.arguments.keywords[..])
        }
        Expr::Attribute(it) => node!(b, "Attribute", at; it.value, it.attr, it.ctx),
        Expr::Subscript(it) => node!(b, "Subscript", at; it.value, it.slice, it.ctx),
        Expr::Starred(it) => node!(b, "Starred", at; it.value, it.ctx),
        Expr::Name(it) => node!(b, "Name", at; Value::from(it.id.as_str()), it.ctx),
        Expr::List(it) => node!(b, "List", at; it.elts[..], it.ctx),
        Expr::Tuple(it) => node!(b, "Tuple", at; it.elts[..], it.ctx),
        Expr::Slice(it) => node!(b, "Slice", at; it.lower, it.upper, it.step),
        Expr::TString(it) => {
            node!(b, "TemplateStr", at; b.pieces("Interpolation", it.value.elements().map(Ok))?)
        }
        Expr::FString(it) => {
            let elements = it.value.iter().flat_map(|part| match part {
                ast::FStringPart::Literal(literal) => vec![Err(literal)],
                ast::FStringPart::FString(part) => part.elements.iter().map(Ok).collect(),
            });
            node!(b, "JoinedStr", at; b.pieces("FormattedValue", elements)?)
        }
        Expr::StringLiteral(it) if !it.value.to_str().contains(char::REPLACEMENT_CHARACTER) => {
            node!(b, "Constant", at; Value::from(it.value.to_str()), Value::from(it.value.is_unicode().then_some("u")))
        }
        Expr::NoneLiteral(_) => node!(b, "Constant", at),
        Expr::NumberLiteral(it)
            if let Some(small) = it.value.as_int().and_then(ast::Int::as_u64) =>
        {
            node!(b, "Constant", at; Value::from(small))
        }
        // The compiler knows what the other literals mean.
        _ => {
            let text = format!("({})", b.source.slice(at));
            node!(b, "Constant", at; import::call_in(b.thread, "builtins", "eval", &[text.into(), Dict::new().into()])?)
        }
    }
}
