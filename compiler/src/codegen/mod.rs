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
mod comprehension;
mod definition;
mod display;
mod expression;
mod fold;
mod handlers;
mod names;
mod pattern;
mod statement;
mod strings;
mod unwind;

use std::rc::Rc;

use builder::{Builder, MAX_REGISTERS};
use hashbrown::HashMap;
use ruff_python_ast::{Expr, Mod};
use ruff_text_size::{Ranged, TextRange};
use unwind::Block;

use crate::bytecode::{Code, CodeFlags, Constant, Instr, Intrinsic, Lazy, Local, Reg};
use crate::scope::{Binding, ScopeId, ScopeKind, Scopes, Usage};
use crate::source::Source;
use crate::{CompileFlags, Compiled, Options, SyntaxError, Warning};

type Result<T = ()> = std::result::Result<T, SyntaxError>;

/// Generates one code object.
struct Generator<'a> {
    source: &'a Source<'a>,
    scopes: &'a Scopes,
    options: &'a Options,
    /// The scope that owns the frame, or a comprehension inside it.
    scope: ScopeId,
    registers: HashMap<(ScopeId, Rc<str>), Reg>,
    code: Builder,
    header: Header,
    blocks: Vec<Block<'a>>,
    /// The annotated names of a class or module so far.
    annotations: Vec<(Rc<str>, &'a Expr)>,
    warnings: Vec<Warning>,
}

/// What the definition around a body says about its code object.
#[derive(Clone, Default)]
struct Header {
    name: Rc<str>,
    qualname: Rc<str>,
    range: TextRange,
    flags: CodeFlags,
    arg_count: u16,
    positional_only_count: u16,
    keyword_only_count: u16,
    doc: Option<Constant>,
}

pub(crate) fn generate(
    source: &Source,
    tree: &Mod,
    scopes: &Scopes,
    options: &Options,
) -> Result<Compiled> {
    let header = Header {
        name: "<module>".into(),
        qualname: "<module>".into(),
        ..Header::default()
    };
    let mut generator = Generator::new(source, scopes, options, Scopes::MODULE, header)?;
    match tree {
        Mod::Module(module) => {
            generator.namespace_body(tree.range(), &module.body)?;
            generator.return_none();
        }
        Mod::Expression(expression) => generator.return_value(&expression.body)?,
    }
    let warnings = std::mem::take(&mut generator.warnings);
    Ok(Compiled {
        code: generator.finish(),
        warnings,
    })
}

impl<'a> Generator<'a> {
    fn new(
        source: &'a Source,
        scopes: &'a Scopes,
        options: &'a Options,
        id: ScopeId,
        header: Header,
    ) -> Result<Self> {
        let (mut locals, mut registers) = (Vec::new(), HashMap::new());
        let mut add = |owner, name: &Rc<str>, is_cell| {
            registers.insert((owner, name.clone()), locals.len() as Reg);
            let name = if &**name == ".format" {
                "format".into()
            } else {
                name.clone()
            };
            locals.push(Local {
                name,
                is_cell,
                is_hidden: owner != id,
            });
        };
        for &owner in std::iter::once(&id).chain(&scopes[id].guests) {
            for (name, symbol) in &scopes[owner].symbols {
                if symbol.binding == Binding::Variable(owner) {
                    add(owner, name, symbol.usage.contains(Usage::CAPTURED));
                }
            }
        }
        scopes[id]
            .class_cells
            .iter()
            .for_each(|name| add(id, name, true));
        if locals.len() > MAX_REGISTERS {
            return Err(source.error(header.range, "too many local variables"));
        }
        let cells: Vec<Reg> = (0..)
            .zip(&locals)
            .filter(|(_, l)| l.is_cell && !l.is_hidden)
            .map(|(r, _)| r)
            .collect();
        let mut code = Builder::new(
            locals,
            source.position(TextRange::empty(header.range.start())),
        );
        cells
            .into_iter()
            .for_each(|reg| code.emit(Instr::MakeCell { reg }));
        let (blocks, annotations, warnings) = Default::default();
        Ok(Self {
            source,
            scopes,
            options,
            scope: id,
            registers,
            code,
            header,
            blocks,
            annotations,
            warnings,
        })
    }

    fn finish(self) -> Rc<Code> {
        let scope = &self.scopes[self.scope];
        let Header {
            name,
            qualname,
            range,
            mut flags,
            doc,
            ..
        } = self.header;
        let parent_kind = scope.parent.map(|parent| self.scopes[parent].kind);
        flags.set(
            CodeFlags::OPTIMIZED | CodeFlags::NEW_LOCALS,
            scope.kind.is_function(),
        );
        flags.set(
            CodeFlags::NESTED,
            scope.kind.is_function() && parent_kind.is_some_and(ScopeKind::is_function),
        );
        flags.set(
            CodeFlags::METHOD,
            scope.kind == ScopeKind::Function && parent_kind == Some(ScopeKind::Class),
        );
        flags.set(CodeFlags::HAS_DOCSTRING, doc.is_some());
        flags.set(
            CodeFlags::FUTURE_ANNOTATIONS,
            self.options
                .flags
                .contains(CompileFlags::FUTURE_ANNOTATIONS),
        );
        flags |= match (scope.yields, scope.is_async) {
            (true, true) => CodeFlags::ASYNC_GENERATOR,
            (true, false) => CodeFlags::GENERATOR,
            (false, true) => CodeFlags::COROUTINE,
            (false, false) => CodeFlags::empty(),
        };
        let parameter_count = scope
            .symbols
            .values()
            .filter(|symbol| symbol.usage.contains(Usage::PARAMETER))
            .count();
        let body = self
            .code
            .finish(parameter_count as u16, scope.free.iter().cloned().collect());
        Rc::new(Code {
            name,
            qualname,
            first_line: self.source.line(range.start()),
            flags,
            arg_count: self.header.arg_count,
            positional_only_count: self.header.positional_only_count,
            keyword_only_count: self.header.keyword_only_count,
            register_count: body.register_count,
            doc,
            self_attributes: scope.self_attributes.iter().cloned().collect(),
            body: Rc::new(Lazy::new(body)),
        })
    }

    /// Attributes the next instructions to this node.
    fn at(&mut self, node: impl Ranged) {
        (self.code.position, self.code.is_silent) = (self.source.position(node.range()), false);
    }

    fn emit(&mut self, instr: Instr) {
        self.code.emit(instr);
    }

    fn fail<T>(&self, node: impl Ranged, message: impl Into<String>) -> Result<T> {
        Err(self.source.error(node, message))
    }

    fn warn(&mut self, node: impl Ranged, message: String) {
        self.warnings.push(Warning {
            message,
            position: self.source.position(node.range()),
        });
    }

    /// Makes sure that `count` more temporaries fit.
    fn reserve(&self, node: impl Ranged, count: usize) -> Result {
        let fits = usize::from(self.code.top) + count <= MAX_REGISTERS;
        if fits {
            Ok(())
        } else {
            self.fail(node, "expression is too complex to compile")
        }
    }

    /// Applies `op` to the temporaries from `base` up, which its result replaces.
    fn intrinsic(&mut self, op: Intrinsic, base: Reg) -> Reg {
        let count = self.code.top - base;
        let dst = self.code.result(base, None);
        self.emit(Instr::Intrinsic {
            op,
            dst: Some(dst),
            base,
            count,
        });
        dst
    }

    fn intrinsic_effect(&mut self, op: Intrinsic, base: Reg) {
        self.emit(Instr::Intrinsic {
            op,
            dst: None,
            base,
            count: self.code.top - base,
        });
        self.code.top = base;
    }

    fn return_none(&mut self) {
        let src = self.code.constant(Constant::None);
        self.emit(Instr::Return { src });
    }

    fn return_value(&mut self, value: &'a Expr) -> Result {
        let mark = self.code.top;
        let src = self.operand(value)?;
        self.emit(Instr::Return { src });
        self.code.top = mark;
        Ok(())
    }
}
