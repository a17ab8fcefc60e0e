//! Leaving blocks by `break`, `continue` and `return`. Each exit gets its own copy of the clean-up.

use super::builder::{Catch, Label};
use super::{Flavor, Generator, fail};
use crate::bytecode::{Instr, Operand, Reg, Src};
use crate::error::Result;
use crate::span::Span;
use crate::tree::{Block, Expr, Stmt, StmtKind};

/// No less than CPython's limit. It also bounds how often nested `finally` clauses multiply.
const MAX_ENCLOSURES: usize = 40;

/// A block that the code being generated is inside.
#[derive(Clone, Copy)]
pub(super) struct Enclosure<'a> {
    cleanup: Cleanup<'a>,
    /// Where exceptions go outside the block.
    outer: Option<Catch>,
}

/// What happens when control leaves a block other than by an exception.
#[derive(Clone, Copy)]
pub(super) enum Cleanup<'a> {
    Nothing,
    Loop {
        next: Label,
        done: Label,
        iter: Option<Reg>,
    },
    Finally(Block<'a>),
    /// This temporary holds the exception being handled, and the next one its predecessor.
    Handler(Reg),
    /// The body of an `except*`, which only an exception may leave early.
    GroupHandler,
    /// The name after `except … as`.
    ExceptionName(&'a str),
    /// This temporary and the next hold the `__exit__` method.
    With {
        exit: Reg,
        flavor: Flavor,
        item: Span,
    },
    /// A value on its way to being returned.
    Pending(Reg),
}

impl<'a> Generator<'a, '_> {
    /// Generates `body` inside a block, whose exceptions go to `catch` if there is one.
    pub(super) fn enclosed(
        &mut self,
        cleanup: Cleanup<'a>,
        catch: Option<Catch>,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        self.settings.stack.check()?;
        if self.enclosures.len() >= MAX_ENCLOSURES {
            return fail(self.code.span, "too many statically nested blocks");
        }
        let outer = self.code.catch;
        self.code.catch = catch.or(outer);
        self.enclosures.push(Enclosure { cleanup, outer });
        body(self)?;
        self.enclosures.pop();
        self.code.catch = outer;
        Ok(())
    }

    pub(super) fn clean_up(&mut self, cleanup: Cleanup<'a>) -> Result {
        match cleanup {
            Cleanup::Nothing | Cleanup::Loop { iter: None, .. } | Cleanup::GroupHandler => {}
            Cleanup::Loop {
                iter: Some(reg), ..
            }
            | Cleanup::Pending(reg) => self.clear(reg),
            Cleanup::Finally(body) => self.statements(body)?,
            Cleanup::Handler(exception) => {
                self.emit(Instr::LeaveExcept {
                    saved: exception + 1,
                });
                self.clear(exception);
            }
            Cleanup::ExceptionName(name) => {
                let none = self.none();
                self.store_name(name, none);
                self.delete_name(name);
            }
            Cleanup::With { exit, flavor, item } => {
                self.at(item);
                let result = self.call_exit(exit, flavor, None);
                self.clear(result);
                self.code.top = result;
            }
        }
        Ok(())
    }

    /// Cleans up all but the outermost `depth` blocks, then emits `exit`.
    fn unwind(
        &mut self,
        statement: Span,
        depth: usize,
        pending: Option<Reg>,
        exit: Instr,
    ) -> Result {
        let enclosures = self.enclosures.clone();
        let catch = self.code.catch;
        self.code.is_silent = true;
        for (index, &Enclosure { cleanup, outer }) in
            enclosures.iter().enumerate().skip(depth).rev()
        {
            if matches!(cleanup, Cleanup::GroupHandler) {
                return fail(
                    statement,
                    "'break', 'continue' and 'return' cannot appear in an except* block",
                );
            }
            self.enclosures.truncate(index);
            if let Some(reg) = pending {
                self.enclosures.push(Enclosure {
                    cleanup: Cleanup::Pending(reg),
                    outer,
                });
            }
            self.code.catch = outer;
            self.clean_up(cleanup)?;
        }
        self.at(statement);
        self.code.is_silent = enclosures.len() > depth;
        self.emit(exit);
        self.enclosures = enclosures;
        self.code.catch = catch;
        Ok(())
    }

    pub(super) fn leave_loop(&mut self, statement: &Stmt) -> Result {
        self.code.pass();
        let is_break = matches!(statement.kind, StmtKind::Break);
        let innermost = self
            .enclosures
            .iter()
            .enumerate()
            .rev()
            .find_map(|(depth, enclosure)| match enclosure.cleanup {
                Cleanup::Loop { done, .. } if is_break => Some((depth, done)),
                Cleanup::Loop { next, .. } => Some((depth + 1, next)),
                _ => None,
            });
        if let Some((depth, target)) = innermost {
            return self.unwind(statement.span, depth, None, Instr::Jump { target });
        }
        // An `except*` in the way is the first thing to complain of.
        self.unwind(statement.span, 0, None, Instr::Resume)?;
        fail(
            statement.span,
            if is_break {
                "'break' outside loop"
            } else {
                "'continue' not properly in loop"
            },
        )
    }

    pub(super) fn return_statement(&mut self, span: Span, value: Option<Expr<'a>>) -> Result {
        let scope = self.scope();
        if !scope.kind.is_function() {
            return fail(span, "'return' outside function");
        }
        if value.is_some() && scope.yields && scope.is_async {
            return fail(span, "'return' with value in async generator");
        }
        if !self.enclosures.is_empty() {
            self.code.pass();
        }

        let mut src = self.operand_or_none(value)?;
        let may_rebind = |enclosure: &Enclosure| {
            matches!(
                enclosure.cleanup,
                Cleanup::Finally(_) | Cleanup::ExceptionName(_)
            )
        };
        if matches!(src.operand(), Operand::Read(_)) && self.enclosures.iter().any(may_rebind) {
            src = Src::take(self.code.push(src));
        }
        let pending = match src.operand() {
            Operand::Take(reg) => Some(reg),
            _ => None,
        };
        self.unwind(span, 0, pending, Instr::Return { src })
    }
}
