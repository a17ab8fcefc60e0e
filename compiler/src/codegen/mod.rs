//! Syntax tree to bytecode.
//!
//! An expression's code leaves its value in one of three ways. [`Generator::operand`] gives
//! whatever an instruction can read, so locals and constants cost nothing. [`Generator::push`]
//! fills the next temporary, for windows. [`Generator::evaluate`] can write straight to a local.

mod annotations;
mod assign;
mod branch;
mod builder;
mod call;
mod class;
mod comprehension;
mod display;
mod emit;
mod expression;
mod finish;
mod fold;
mod function;
mod handlers;
mod imports;
mod loops;
mod names;
mod pattern;
mod statement;
mod strings;
mod unwind;
mod with;

use std::rc::Rc;

use builder::{Builder, MAX_REGISTERS};
use hashbrown::HashMap;
use unwind::Enclosure;

use crate::bytecode::{Code, CodeFlags, Constant, Instr, Lazy, Local, Position, Reg};
use crate::error::{CompileError, Result, Stage};
use crate::options::Options;
use crate::scope::{Binding, FORMAT_PARAMETER, Scope, ScopeId, ScopeKind, Scopes, Usage};
use crate::span::Span;
use crate::stack::StackBudget;
use crate::tree::Root;

/// What the generators of all the code objects of one tree share.
#[derive(Clone, Copy)]
struct Settings {
    optimize: u8,
    drops_annotations: bool,
    is_interactive: bool,
    stack: StackBudget,
}

/// Whether a `for` or a `with` has `async` before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flavor {
    Plain,
    Async,
}

/// Generates one code object.
struct Generator<'a, 's> {
    scopes: &'s Scopes<'a>,
    settings: Settings,
    /// The scope that owns the frame, or a comprehension inside it.
    scope: ScopeId,
    registers: HashMap<(ScopeId, &'a str), Reg>,
    code: Builder<'a>,
    header: Header,
    enclosures: Vec<Enclosure<'a>>,
}

/// What the definition around a body says about its code object.
#[derive(Clone, Default)]
struct Header {
    name: Rc<str>,
    qualname: Rc<str>,
    /// What the qualified names of the definitions inside it start with.
    inner_prefix: Rc<str>,
    start: Span,
    flags: CodeFlags,
    arg_count: u16,
    positional_only_count: u16,
    keyword_only_count: u16,
    doc: Option<Constant>,
}

pub(crate) fn generate<'a>(
    root: &Root<'a>,
    scopes: &Scopes<'a>,
    options: &Options,
) -> Result<Rc<Code>> {
    let settings = Settings {
        optimize: options.optimize,
        drops_annotations: options.drops_annotations,
        is_interactive: matches!(root, Root::Interactive { .. }),
        stack: StackBudget::new(),
    };
    let header = Header {
        name: "<module>".into(),
        qualname: "<module>".into(),
        start: Span::point(1, 0),
        ..Header::default()
    };
    let mut generator = Generator::new(scopes, settings, Scopes::MODULE, header)?;
    match *root {
        Root::Module { body, .. } | Root::Interactive { body } => {
            generator.namespace_body(body)?;
            generator.return_none();
        }
        Root::Expression { body } => generator.return_value(body)?,
        Root::FunctionType { returns, .. } => {
            return fail(returns.span, "a function type cannot be compiled");
        }
    }
    Ok(generator.finish())
}

fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(CompileError::syntax(Stage::Codegen, span, message))
}

/// The variables that have registers in the frame of scope `id`, in order, with their owners.
fn variables<'a>(scopes: &Scopes<'a>, id: ScopeId) -> Vec<(ScopeId, &'a str, Local)> {
    let mut variables = Vec::new();
    let mut add = |owner, name, is_cell| {
        let shown = if name == FORMAT_PARAMETER {
            "format"
        } else {
            name
        };
        variables.push((
            owner,
            name,
            Local {
                name: shown.into(),
                is_cell,
                is_hidden: owner != id,
            },
        ));
    };
    for &owner in std::iter::once(&id).chain(&scopes[id].guests) {
        for (&name, symbol) in &scopes[owner].symbols {
            if symbol.binding == Binding::Variable(owner) {
                add(owner, name, symbol.usage.contains(Usage::CAPTURED));
            }
        }
    }
    for &name in &scopes[id].class_cells {
        add(id, name, true);
    }
    variables
}

impl<'a, 's> Generator<'a, 's> {
    fn new(
        scopes: &'s Scopes<'a>,
        settings: Settings,
        id: ScopeId,
        header: Header,
    ) -> Result<Self> {
        let variables = variables(scopes, id);
        if variables.len() > MAX_REGISTERS {
            return fail(header.start, "too many local variables");
        }

        let mut registers = HashMap::new();
        let mut locals = Vec::new();
        let mut cells = Vec::new();
        for (reg, (owner, name, local)) in (0..).zip(variables) {
            registers.insert((owner, name), reg);
            if local.is_cell && !local.is_hidden {
                cells.push(reg);
            }
            locals.push(local);
        }
        let mut code = Builder::new(locals, Span::point(header.start.line, header.start.column));
        for reg in cells {
            code.emit(Instr::MakeCell { reg });
        }
        Ok(Self {
            scopes,
            settings,
            scope: id,
            registers,
            code,
            header,
            enclosures: Vec::new(),
        })
    }

    fn scope(&self) -> &'s Scope<'a> {
        &self.scopes[self.scope]
    }

    fn flags(&self) -> CodeFlags {
        let scope = self.scope();
        let futures = CodeFlags::FUTURE_ANNOTATIONS | CodeFlags::FUTURE_BARRY_AS_BDFL;
        let mut flags =
            self.header.flags | CodeFlags::from_bits_truncate(self.scopes.flags.bits()) & futures;
        if scope.kind.is_function() {
            let enclosing = || {
                self.scopes
                    .enclosing(self.scope)
                    .map(|id| self.scopes[id].kind)
            };
            flags |= CodeFlags::OPTIMIZED | CodeFlags::NEW_LOCALS;
            flags.set(CodeFlags::NESTED, enclosing().any(ScopeKind::is_function));
            flags.set(
                CodeFlags::METHOD,
                !scope.kind.is_annotation() && enclosing().next() == Some(ScopeKind::Class),
            );
        }
        flags.set(CodeFlags::HAS_DOCSTRING, self.header.doc.is_some());
        flags
            | match (scope.yields, scope.is_async) {
                (true, true) => CodeFlags::ASYNC_GENERATOR,
                (true, false) => CodeFlags::GENERATOR,
                (false, true) => CodeFlags::COROUTINE,
                (false, false) => CodeFlags::empty(),
            }
    }

    fn finish(self) -> Rc<Code> {
        let scope = self.scope();
        let flags = self.flags();
        let parameters = scope
            .symbols
            .values()
            .filter(|symbol| symbol.usage.contains(Usage::PARAMETER));
        let free_names = scope.free.iter().map(|&name| name.into()).collect();
        let self_attributes = scope
            .self_attributes
            .iter()
            .map(|name| self.mangle(name).into())
            .collect();
        let body = self.code.finish(parameters.count() as u16, free_names);
        let header = self.header;
        Rc::new(Code {
            name: header.name,
            qualname: header.qualname,
            first_line: Position::from(header.start).line,
            flags,
            arg_count: header.arg_count,
            positional_only_count: header.positional_only_count,
            keyword_only_count: header.keyword_only_count,
            register_count: body.register_count,
            height: body.height(),
            doc: header.doc.map(Lazy::new),
            self_attributes,
            body: Rc::new(Lazy::new(body)),
        })
    }
}
