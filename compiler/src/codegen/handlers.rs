//! `try`.

use super::builder::{Catch, Label};
use super::unwind::Cleanup;
use super::{Generator, fail};
use crate::bytecode::{Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::tree::{ExceptHandler, Try};

/// Generates the clauses of a `try` for the exception in a temporary. They jump to the label once it is handled.
type Clauses<'a, G> = fn(&mut G, &'a [ExceptHandler<'a>], Reg, Label) -> Result;

impl<'a> Generator<'a, '_> {
    /// A new handler, which receives its exception in the next temporary.
    pub(super) fn catch(&mut self) -> Catch {
        self.catch_at(self.code.top)
    }

    pub(super) fn catch_at(&mut self, exception: Reg) -> Catch {
        Catch {
            label: self.code.label(),
            exception,
        }
    }

    /// Starts the handler's code, and gives the temporary with the exception.
    pub(super) fn land(&mut self, catch: Catch) -> Reg {
        self.code.place(catch.label);
        self.code.top = catch.exception;
        self.code.temporary()
    }

    /// Goes on unwinding after code that only cleaned up.
    pub(super) fn reraise(&mut self, exception: Reg) {
        self.emit(Instr::Reraise {
            src: Src::take(exception),
            is_clean_up: true,
        });
    }

    /// Raises the exception again from the present line, as the end of a `try` statement does.
    fn raise_again(&mut self, exception: Reg) {
        self.emit(Instr::Reraise {
            src: Src::take(exception),
            is_clean_up: false,
        });
    }

    /// The code at `catch`: runs `body` with the exception as the one being handled, then gives it
    /// to `go_on`. A jump to the label that `body` is given swallows the exception and goes on at `done`.
    pub(super) fn handle(
        &mut self,
        catch: Catch,
        done: Label,
        go_on: fn(&mut Self, Reg),
        body: impl FnOnce(&mut Self, Label) -> Result,
    ) -> Result {
        let exception = self.land(catch);
        let saved = self.code.temporary();
        let failed = self.catch();
        let handled = self.code.label();
        self.emit(Instr::EnterExcept { saved, exception });
        self.enclosed(Cleanup::Handler(exception), Some(failed), |this| {
            body(this, handled)
        })?;
        self.emit(Instr::LeaveExcept { saved });
        go_on(self, exception);

        let another = self.land(failed);
        self.emit(Instr::LeaveExcept { saved });
        self.reraise(another);

        self.code.place(handled);
        self.clean_up(Cleanup::Handler(exception))?;
        self.code.jump(done);
        self.code.top = exception;
        Ok(())
    }

    pub(super) fn try_statement(
        &mut self,
        attempt: &Try<'a>,
        clauses: Clauses<'a, Self>,
    ) -> Result {
        self.code.pass();
        if attempt.finalbody.is_empty() {
            return self.try_except(attempt, clauses);
        }
        let catch = self.catch();
        let done = self.code.label();
        self.enclosed(Cleanup::Finally(attempt.finalbody), Some(catch), |this| {
            this.try_except(attempt, clauses)
        })?;
        self.statements(attempt.finalbody)?;
        self.code.jump(done);
        self.handle(catch, done, Self::raise_again, |this, _| {
            this.statements(attempt.finalbody)
        })?;
        self.code.place(done);
        Ok(())
    }

    fn try_except(&mut self, attempt: &Try<'a>, clauses: Clauses<'a, Self>) -> Result {
        if attempt.handlers.is_empty() {
            return self.statements(attempt.body);
        }
        let catch = self.catch();
        let done = self.code.label();
        self.enclosed(Cleanup::Nothing, Some(catch), |this| {
            this.statements(attempt.body)
        })?;
        self.statements(attempt.orelse)?;
        self.code.jump(done);
        self.handle(catch, done, Self::raise_again, |this, handled| {
            clauses(this, attempt.handlers, catch.exception, handled)
        })?;
        self.code.place(done);
        Ok(())
    }

    pub(super) fn except_clauses(
        &mut self,
        handlers: &[ExceptHandler<'a>],
        exception: Reg,
        handled: Label,
    ) -> Result {
        let mark = self.code.top;
        for (index, clause) in handlers.iter().enumerate() {
            let next = self.code.label();
            self.at(clause.span);
            if let Some(class) = clause.r#type {
                let class = self.operand(class)?;
                self.emit(Instr::JumpUnlessMatches {
                    exception,
                    class,
                    target: next,
                });
                self.code.top = mark;
            } else if index + 1 < handlers.len() {
                return fail(clause.span, "default 'except:' must be last");
            } else {
                self.code.pass();
            }
            self.clause_body(clause, exception)?;
            self.code.jump(handled);
            self.code.place(next);
            self.code.span = clause.span;
        }
        Ok(())
    }

    fn clause_body(&mut self, clause: &ExceptHandler<'a>, exception: Reg) -> Result {
        let Some(name) = clause.name else {
            return self.statements(clause.body);
        };
        let cleanup = Cleanup::ExceptionName(name);
        let catch = self.catch();
        let done = self.code.label();
        self.store_name(name, Src::read(exception));
        self.enclosed(cleanup, Some(catch), |this| this.statements(clause.body))?;
        self.clean_up(cleanup)?;
        self.code.jump(done);

        let another = self.land(catch);
        self.clean_up(cleanup)?;
        self.reraise(another);
        self.code.place(done);
        self.code.top = catch.exception;
        Ok(())
    }

    /// Each `except*` takes its part of what remains. What the clauses raise joins the last rest.
    pub(super) fn group_clauses(
        &mut self,
        handlers: &[ExceptHandler<'a>],
        exception: Reg,
        handled: Label,
    ) -> Result {
        let caught = self.code.push(Src::read(exception));
        let raised = self.pack_list(self.code.top);
        let rest = self.code.push(Src::read(exception));
        for clause in handlers {
            self.group_clause(clause, raised, rest)?;
        }
        let src = self.pop();
        self.emit(Instr::ListAppend { list: raised, src });

        let merged = self.intrinsic(Intrinsic::MergeRaised, caught);
        let quiet = self.code.label();
        self.jump_if_none(merged, quiet);
        self.raise_again(merged);
        self.code.place(quiet);
        self.clear(merged);
        self.code.jump(handled);
        Ok(())
    }

    fn group_clause(&mut self, clause: &ExceptHandler<'a>, raised: Reg, rest: Reg) -> Result {
        let Some(class) = clause.r#type else {
            return fail(clause.span, "expected one or more exception types");
        };
        self.at(clause.span);
        self.push(class)?;
        self.intrinsic(Intrinsic::SplitGroup, rest);
        let part = self.code.temporary();
        let saved = self.code.temporary();
        let unmatched = self.code.label();
        self.unpack_into(Src::take(rest), &[part, rest], None);
        self.jump_if_none(part, unmatched);

        let catch = self.catch();
        let finished = self.code.label();
        self.emit(Instr::EnterExcept {
            saved,
            exception: part,
        });
        self.enclosed(Cleanup::GroupHandler, Some(catch), |this| {
            this.clause_body(clause, part)
        })?;
        self.code.jump(finished);
        let src = Src::take(self.land(catch));
        self.emit(Instr::ListAppend { list: raised, src });
        self.code.place(finished);
        self.emit(Instr::LeaveExcept { saved });

        self.code.place(unmatched);
        self.clear(part);
        self.code.top = part;
        Ok(())
    }
}
