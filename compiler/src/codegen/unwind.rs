//! Leaving blocks by `break`, `continue` and `return`. Each exit gets its own copy of the clean-up.

use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::builder::{Catch, Label};
use super::{Generator, Result};
use crate::bytecode::{Constant, Instr, Operand, Reg, Src};

/// CPython's limit. It also bounds how often nested `finally` clauses multiply.
const MAX_BLOCKS: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    kind: BlockKind<'a>,
    /// Where exceptions go outside the block.
    outer: Option<Catch>,
}

#[derive(Clone, Copy)]
pub(super) enum BlockKind<'a> {
    Loop {
        next: Label,
        done: Label,
        iter: Option<Reg>,
    },
    /// Needs no clean-up.
    Try,
    Finally(&'a [Stmt]),
    /// This temporary holds the exception being handled, and the next one its predecessor.
    Handler(Reg),
    /// The body of an `except*`, which only an exception may leave early.
    GroupHandler,
    /// The name after `except … as`.
    ExceptionName(&'a str),
    /// This temporary and the next hold the `__exit__` method.
    With {
        exit: Reg,
        is_async: bool,
        item: TextRange,
    },
    /// A value on its way to being returned.
    Pending(Reg),
}

impl<'a> Generator<'a> {
    /// Generates `body` inside a block, whose exceptions go to `catch` if there is one.
    pub(super) fn in_block(
        &mut self,
        kind: BlockKind<'a>,
        catch: Option<Catch>,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.blocks.len() >= MAX_BLOCKS {
            let message = "too many statically nested blocks".into();
            return Err(crate::SyntaxError {
                kind: crate::ErrorKind::Syntax,
                message,
                position: self.code.position,
            });
        }
        let outer = self.code.catch;
        self.code.catch = catch.or(outer);
        self.blocks.push(Block { kind, outer });
        body(self)?;
        self.blocks.pop();
        self.code.catch = outer;
        Ok(())
    }

    /// What happens when control leaves a block other than by an exception.
    pub(super) fn clean_up(&mut self, kind: BlockKind<'a>) -> Result {
        match kind {
            BlockKind::Loop { iter: None, .. } | BlockKind::Try | BlockKind::GroupHandler => {}
            BlockKind::Loop {
                iter: Some(reg), ..
            }
            | BlockKind::Pending(reg) => self.emit(Instr::Clear { reg }),
            BlockKind::Finally(body) => self.statements(body)?,
            BlockKind::Handler(exception) => {
                self.emit(Instr::LeaveExcept {
                    saved: exception + 1,
                });
                self.emit(Instr::Clear { reg: exception });
            }
            BlockKind::ExceptionName(name) => {
                let none = self.code.constant(Constant::None);
                self.store_name(name, none);
                self.delete_name(name);
            }
            BlockKind::With {
                exit,
                is_async,
                item,
            } => {
                self.at(item);
                let reg = self.call_exit(exit, is_async, None);
                self.emit(Instr::Clear { reg });
                self.code.top = reg;
            }
        }
        Ok(())
    }

    /// Cleans up all but the outermost `depth` blocks, then emits `exit`.
    fn unwind(
        &mut self,
        statement: TextRange,
        depth: usize,
        pending: Option<Reg>,
        exit: Instr,
    ) -> Result {
        let (blocks, catch) = (self.blocks.clone(), self.code.catch);
        let has_clean_up = blocks.len() > depth;
        self.code.is_silent = true;
        for (index, block) in blocks.iter().enumerate().skip(depth).rev() {
            if matches!(block.kind, BlockKind::GroupHandler) {
                return self.fail(
                    statement,
                    "'break', 'continue' and 'return' cannot appear in an except* block",
                );
            }
            self.blocks.truncate(index);
            self.blocks.extend(pending.map(|reg| Block {
                kind: BlockKind::Pending(reg),
                outer: block.outer,
            }));
            self.code.catch = block.outer;
            self.clean_up(block.kind)?;
        }
        self.at(statement);
        self.code.is_silent = has_clean_up;
        self.emit(exit);
        (self.blocks, self.code.catch) = (blocks, catch);
        Ok(())
    }

    pub(super) fn leave_loop(&mut self, statement: &Stmt) -> Result {
        let innermost = self
            .blocks
            .iter()
            .enumerate()
            .rev()
            .find_map(|(depth, block)| match block.kind {
                BlockKind::Loop { done, .. } if statement.is_break_stmt() => Some((depth, done)),
                BlockKind::Loop { next, .. } => Some((depth + 1, next)),
                _ => None,
            });
        match innermost {
            Some((depth, target)) => {
                self.unwind(statement.range(), depth, None, Instr::Jump { target })
            }
            None if statement.is_break_stmt() => self.fail(statement, "'break' outside loop"),
            None => self.fail(statement, "'continue' not properly in loop"),
        }
    }

    pub(super) fn return_statement(&mut self, statement: &'a ast::StmtReturn) -> Result {
        let scope = &self.scopes[self.scope];
        if statement.value.is_some() && scope.yields && scope.is_async {
            return self.fail(statement, "'return' with value in async generator");
        }
        if !self.blocks.is_empty() {
            self.code.pass();
        }
        let mut src = self.optional_operand(statement.value.as_deref())?;
        let may_rebind = |block: &Block| {
            matches!(
                block.kind,
                BlockKind::Finally(_) | BlockKind::ExceptionName(_)
            )
        };
        if matches!(src.operand(), Operand::Read(_)) && self.blocks.iter().any(may_rebind) {
            src = Src::take(self.code.push(src));
        }
        let pending = if let Operand::Take(reg) = src.operand() {
            Some(reg)
        } else {
            None
        };
        self.unwind(statement.range(), 0, pending, Instr::Return { src })
    }
}
