//! `try` and `with`.

use ruff_python_ast::{self as ast, ExceptHandler, Stmt};
use ruff_text_size::Ranged;

use super::builder::{Catch, Label};
use super::unwind::BlockKind;
use super::{Generator, Result};
use crate::bytecode::{CompareOp, Constant, Instr, Intrinsic, Reg, Special, Src};

impl<'a> Generator<'a> {
    /// A new handler, which receives its exception in the next temporary.
    fn catch(&mut self) -> Catch {
        Catch {
            label: self.code.label(),
            exception: self.code.top,
        }
    }

    fn land(&mut self, catch: Catch) -> Reg {
        self.code.place(catch.label);
        self.code.top = catch.exception;
        self.code.temporary()
    }

    /// The code at `catch`: runs `body` with the exception as the one being handled, then raises it
    /// again. A jump to the label that `body` is given swallows the exception and goes on at `done`.
    fn handle(
        &mut self,
        catch: Catch,
        done: Label,
        body: impl FnOnce(&mut Self, Label) -> Result,
    ) -> Result {
        let (exception, saved) = (self.land(catch), self.code.temporary());
        let (failed, handled) = (self.catch(), self.code.label());
        self.emit(Instr::EnterExcept { saved, exception });
        self.in_block(BlockKind::Handler(exception), Some(failed), |this| {
            body(this, handled)
        })?;
        self.emit(Instr::LeaveExcept { saved });
        self.emit(Instr::Reraise {
            src: Src::take(exception),
        });

        let src = Src::take(self.land(failed));
        self.emit(Instr::LeaveExcept { saved });
        self.emit(Instr::Reraise { src });

        self.code.place(handled);
        self.clean_up(BlockKind::Handler(exception))?;
        self.code.jump(done);
        self.code.top = exception;
        Ok(())
    }

    pub(super) fn try_statement(&mut self, attempt: &'a ast::StmtTry) -> Result {
        if attempt.finalbody.is_empty() {
            return self.try_except(attempt);
        }
        let (catch, done) = (self.catch(), self.code.label());
        self.in_block(
            BlockKind::Finally(&attempt.finalbody),
            Some(catch),
            |this| this.try_except(attempt),
        )?;
        self.statements(&attempt.finalbody)?;
        self.code.jump(done);
        self.handle(catch, done, |this, _| this.statements(&attempt.finalbody))?;
        self.code.place(done);
        Ok(())
    }

    fn try_except(&mut self, attempt: &'a ast::StmtTry) -> Result {
        if attempt.handlers.is_empty() {
            return self.statements(&attempt.body);
        }
        let (catch, done) = (self.catch(), self.code.label());
        self.in_block(BlockKind::Try, Some(catch), |this| {
            this.statements(&attempt.body)
        })?;
        self.statements(&attempt.orelse)?;
        self.code.jump(done);
        self.handle(catch, done, |this, handled| match attempt.is_star {
            true => this.group_clauses(&attempt.handlers, catch.exception, handled),
            false => this.clauses_of_try(&attempt.handlers, catch.exception, handled),
        })?;
        self.code.place(done);
        Ok(())
    }

    fn clauses_of_try(
        &mut self,
        handlers: &'a [ExceptHandler],
        exception: Reg,
        handled: Label,
    ) -> Result {
        for (index, ExceptHandler::ExceptHandler(clause)) in handlers.iter().enumerate() {
            let (mark, next) = (self.code.top, self.code.label());
            self.at(clause);
            if let Some(class) = &clause.type_ {
                let class = self.operand(class)?;
                self.emit(Instr::JumpUnlessMatches {
                    exception,
                    class,
                    target: next,
                });
                self.code.top = mark;
            } else if index + 1 < handlers.len() {
                return self.fail(clause, "default 'except:' must be last");
            } else {
                self.code.pass();
            }
            self.clause_body(clause.name.as_deref(), &clause.body, exception)?;
            self.code.jump(handled);
            self.code.place(next);
        }
        Ok(())
    }

    fn clause_body(&mut self, name: Option<&'a str>, body: &'a [Stmt], exception: Reg) -> Result {
        let Some(name) = name else {
            return self.statements(body);
        };
        let (kind, catch, done) = (
            BlockKind::ExceptionName(name),
            self.catch(),
            self.code.label(),
        );
        self.store_name(name, Src::read(exception));
        self.in_block(kind, Some(catch), |this| this.statements(body))?;
        self.clean_up(kind)?;
        self.code.jump(done);

        let src = Src::take(self.land(catch));
        self.clean_up(kind)?;
        self.emit(Instr::Reraise { src });
        self.code.place(done);
        self.code.top = catch.exception;
        Ok(())
    }

    /// Each `except*` takes its part of what remains. What the clauses raise joins the last rest.
    fn group_clauses(
        &mut self,
        handlers: &'a [ExceptHandler],
        exception: Reg,
        handled: Label,
    ) -> Result {
        let none = self.code.constant(Constant::None);
        let caught = self.code.push(Src::read(exception));
        let raised = self.produce(caught + 1, None, |dst| Instr::BuildList {
            dst,
            base: dst,
            count: 0,
        });
        let rest = self.code.push(Src::read(exception));
        for ExceptHandler::ExceptHandler(clause) in handlers {
            let Some(class) = &clause.type_ else {
                return self.fail(clause, "expected one or more exception types");
            };
            self.at(clause);
            self.push(class)?;
            self.intrinsic(Intrinsic::SplitGroup, rest);
            let (part, saved, next, finished) = (
                self.code.temporary(),
                self.code.temporary(),
                self.code.label(),
                self.code.label(),
            );
            let targets = self.code.unpack_targets(&[part, rest]);
            self.emit(Instr::Unpack {
                src: Src::take(rest),
                targets,
                count: 2,
                star: None,
            });
            self.emit(Instr::JumpIfCompare {
                op: CompareOp::Is,
                when: true,
                lhs: Src::read(part),
                rhs: none,
                target: next,
            });
            self.emit(Instr::EnterExcept {
                saved,
                exception: part,
            });
            let catch = self.catch();
            self.in_block(BlockKind::GroupHandler, Some(catch), |this| {
                this.clause_body(clause.name.as_deref(), &clause.body, part)
            })?;
            self.code.jump(finished);
            let src = Src::take(self.land(catch));
            self.emit(Instr::ListAppend { list: raised, src });
            self.code.place(finished);
            self.emit(Instr::LeaveExcept { saved });
            self.code.place(next);
            self.emit(Instr::Clear { reg: part });
            self.code.top = part;
        }
        self.emit(Instr::ListAppend {
            list: raised,
            src: Src::take(rest),
        });
        self.code.top = rest;
        let (merged, quiet) = (
            self.intrinsic(Intrinsic::MergeRaised, caught),
            self.code.label(),
        );
        self.emit(Instr::JumpIfCompare {
            op: CompareOp::Is,
            when: true,
            lhs: Src::read(merged),
            rhs: none,
            target: quiet,
        });
        self.emit(Instr::Reraise {
            src: Src::take(merged),
        });
        self.code.place(quiet);
        self.emit(Instr::Clear { reg: merged });
        self.code.jump(handled);
        Ok(())
    }

    pub(super) fn with_statement(
        &mut self,
        with: &'a ast::StmtWith,
        items: &'a [ast::WithItem],
    ) -> Result {
        let Some((item, others)) = items.split_first() else {
            return self.statements(&with.body);
        };
        let is_async = with.is_async;
        let (enter, leave) = if is_async {
            (Special::AsyncEnter, Special::AsyncExit)
        } else {
            (Special::Enter, Special::Exit)
        };
        let exit = self.code.temporary();
        self.code.temporary();
        let manager = self.push(&item.context_expr)?;
        self.at(&item.context_expr);
        self.emit(Instr::LoadSpecial {
            dst: exit,
            object: Src::read(manager),
            which: leave,
        });
        self.emit(Instr::LoadSpecial {
            dst: manager,
            object: Src::take(manager),
            which: enter,
        });
        self.code.temporary();
        let value = self.call_window(manager, true);
        if is_async {
            self.await_value(value, Src::take(value), Some(enter), None);
        }

        let (catch, done) = (
            Catch {
                label: self.code.label(),
                exception: value,
            },
            self.code.label(),
        );
        let kind = BlockKind::With {
            exit,
            is_async,
            item: item.context_expr.range(),
        };
        self.in_block(kind, Some(catch), |this| {
            match &item.optional_vars {
                Some(target) => this.assign(target, Src::take(value))?,
                None => this.emit(Instr::Clear { reg: value }),
            }
            this.code.top = value;
            this.with_statement(with, others)
        })?;
        self.clean_up(kind)?;
        self.code.jump(done);

        let failed = self.code.label();
        self.handle(catch, failed, |this, handled| {
            let swallow = this.call_exit(exit, is_async, Some(value));
            this.emit(Instr::JumpIf {
                when: true,
                src: Src::take(swallow),
                target: handled,
            });
            Ok(())
        })?;
        self.code.place(failed);
        self.emit(Instr::Clear { reg: exit });
        self.emit(Instr::Clear { reg: exit + 1 });
        self.code.place(done);
        self.code.top = exit;
        Ok(())
    }

    /// Calls the `__exit__` method in `exit`. Without an exception, that consumes it.
    pub(super) fn call_exit(&mut self, exit: Reg, is_async: bool, exception: Option<Reg>) -> Reg {
        let mut base = exit;
        if self.code.top != exit + 2 {
            let source = if exception.is_some() {
                Src::read
            } else {
                Src::take
            };
            base = self.code.push(source(exit));
            self.code.push(source(exit + 1));
        }
        for part in [Some(Intrinsic::TypeOf), None, Some(Intrinsic::TracebackOf)] {
            let Some(exception) = exception else {
                self.code.push_constant(Constant::None);
                continue;
            };
            let reg = self.code.push(Src::read(exception));
            part.map(|part| self.intrinsic(part, reg));
        }
        self.call_window(base, true);
        if is_async {
            self.await_value(base, Src::take(base), Some(Special::AsyncExit), None);
        }
        base
    }
}
