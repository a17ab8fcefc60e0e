//! Walks the tree once to find the scopes and how each uses its names.

mod definitions;
mod expressions;
mod statements;

use super::table::{FORMAT_PARAMETER, NodeId, Scope, ScopeId, ScopeKind, Scopes, Title, Usage};
use crate::error::{CompileError, Result, Stage, Warning};
use crate::options::CompileFlags;
use crate::span::Span;
use crate::stack::{StackBudget, too_deep};
use crate::tree::{Block, Root};

/// About where CPython's parser gives up. Qualified names grow with the square of it.
const MAX_NESTED_SCOPES: usize = 3000;

/// Returns the warnings.
pub(super) fn collect<'a>(
    scopes: &mut Scopes<'a>,
    root: &Root<'a>,
    future_imports: Block<'a>,
) -> Result<Vec<Warning>> {
    let mut collector = Collector {
        scopes,
        current: Scopes::MODULE,
        place: Place::default(),
        in_iterable: false,
        in_type_alias: false,
        depth: 0,
        future_imports,
        warnings: Vec::new(),
        stack: StackBudget::new(),
    };
    match *root {
        Root::Module { body, .. } | Root::Interactive { body } => collector.block(body)?,
        Root::Expression { body } => collector.expression(body)?,
        Root::FunctionType { .. } => {}
    }
    Ok(collector.warnings)
}

struct Collector<'a, 's> {
    scopes: &'s mut Scopes<'a>,
    current: ScopeId,
    place: Place,
    /// Inside the iterable of a comprehension's `for`, even in a scope within that.
    in_iterable: bool,
    /// Whether the latest lazy value is that of a type alias.
    in_type_alias: bool,
    depth: usize,
    future_imports: Block<'a>,
    warnings: Vec<Warning>,
    stack: StackBudget,
}

/// Where the walk is within the current scope.
#[derive(Clone, Copy, Default)]
struct Place {
    /// What messages call the scope, if it is a comprehension or is evaluated lazily.
    scope_name: &'static str,
    /// In the target of a comprehension's `for`.
    in_target: bool,
    /// In a block that control may pass by.
    is_conditional: bool,
    /// In a `finally` clause, and not in a loop within that.
    in_finally: bool,
}

fn fail(span: Span, message: impl Into<String>) -> Result {
    Err(CompileError::syntax(Stage::Analysis, span, message))
}

fn check_assignable(name: &str, span: Span) -> Result {
    if name == "__debug__" {
        fail(span, "cannot assign to __debug__")
    } else {
        Ok(())
    }
}

impl<'a> Collector<'a, '_> {
    fn scope(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.current]
    }

    fn kind(&self) -> ScopeKind {
        self.scopes[self.current].kind
    }

    /// A new scope inside the current one.
    fn open(&mut self, kind: ScopeKind, title: Title<'a>) -> ScopeId {
        let id = self.scopes.add(kind, title, Some(self.current));
        if matches!(kind, ScopeKind::Annotations | ScopeKind::LazyValue) {
            self.note_in(id, FORMAT_PARAMETER, Usage::PARAMETER);
        }
        id
    }

    fn open_for<T>(&mut self, node: &T, kind: ScopeKind, title: Title<'a>) -> ScopeId {
        let id = self.open(kind, title);
        self.scopes.by_node.insert((NodeId::of(node), kind), id);
        id
    }

    fn within(
        &mut self,
        id: ScopeId,
        scope_name: &'static str,
        visit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.depth == MAX_NESTED_SCOPES {
            return Err(too_deep());
        }
        let outer = std::mem::replace(&mut self.current, id);
        self.depth += 1;
        self.at(
            Place {
                scope_name,
                ..Place::default()
            },
            visit,
        )?;
        self.depth -= 1;
        self.current = outer;
        Ok(())
    }

    fn at(&mut self, place: Place, visit: impl FnOnce(&mut Self) -> Result) -> Result {
        let outer = std::mem::replace(&mut self.place, place);
        visit(self)?;
        self.place = outer;
        Ok(())
    }

    /// Returns how the name was used before.
    fn note(&mut self, name: &'a str, usage: Usage) -> Usage {
        self.note_in(self.current, name, usage)
    }

    fn note_in(&mut self, id: ScopeId, name: &'a str, usage: Usage) -> Usage {
        let name = self.scopes.mangle(self.current, name);
        let symbol = self.scopes[id].symbols.entry(name).or_default();
        let before = symbol.usage;
        symbol.usage |= usage;
        before
    }

    fn bind(&mut self, name: &'a str, span: Span) -> Result {
        check_assignable(name, span)?;
        if !self.place.in_target {
            self.note(name, Usage::BOUND);
        } else if self
            .note(name, Usage::BOUND | Usage::ITERATION)
            .contains(Usage::WALRUS)
        {
            return fail(
                span,
                format!(
                    "comprehension inner loop cannot rebind assignment expression target '{name}'"
                ),
            );
        }
        Ok(())
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        if !self.scope().is_unevaluated {
            self.warnings
                .push(CompileError::syntax(Stage::Codegen, span, message).into());
        }
    }

    /// Whether code here may await. A comprehension, and a module if the flags allow, become asynchronous by that.
    fn allows_await(&mut self) -> bool {
        let is_top_level_allowed = self.current == Scopes::MODULE
            && self
                .scopes
                .flags
                .contains(CompileFlags::ALLOW_TOP_LEVEL_AWAIT);
        if is_top_level_allowed || self.kind().is_comprehension() {
            self.scope().is_async = true;
        }
        self.scope().is_async
    }
}
