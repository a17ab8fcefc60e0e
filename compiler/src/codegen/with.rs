//! `with`.

use super::call::Callee;
use super::unwind::Cleanup;
use super::{Flavor, Generator};
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Special, Src};
use crate::error::Result;
use crate::tree::{Block, WithItem};

impl<'a> Generator<'a, '_> {
    pub(super) fn with_statement(
        &mut self,
        items: &[WithItem<'a>],
        body: Block<'a>,
        flavor: Flavor,
    ) -> Result {
        let Some((item, others)) = items.split_first() else {
            return self.statements(body);
        };
        let exit = self.code.top;
        let value = self.enter(item, flavor)?;

        let catch = self.catch_at(value);
        let done = self.code.label();
        let cleanup = Cleanup::With {
            exit,
            flavor,
            item: item.context_expr.span,
        };
        self.enclosed(cleanup, Some(catch), |this| {
            match item.optional_vars {
                Some(target) => this.assign(target, Src::take(value))?,
                None => this.clear(value),
            }
            this.code.top = value;
            this.with_statement(others, body, flavor)
        })?;
        self.clean_up(cleanup)?;
        self.code.jump(done);

        let swallowed = self.code.label();
        self.handle(catch, swallowed, Self::reraise, |this, handled| {
            let src = Src::take(this.call_exit(exit, flavor, Some(catch.exception)));
            this.emit(Instr::JumpIf {
                when: true,
                src,
                target: handled,
            });
            Ok(())
        })?;
        self.code.place(swallowed);
        self.clear(exit);
        self.clear(exit + 1);
        self.code.place(done);
        self.code.top = exit;
        Ok(())
    }

    /// Pushes the `__exit__` method, which takes two temporaries, and then what `__enter__` gives.
    fn enter(&mut self, item: &WithItem<'a>, flavor: Flavor) -> Result<Reg> {
        let [entering, exiting] = match flavor {
            Flavor::Plain => [Special::Enter, Special::Exit],
            Flavor::Async => [Special::AsyncEnter, Special::AsyncExit],
        };
        let exit = self.code.temporary();
        self.code.temporary();
        let manager = self.push(item.context_expr)?;
        self.at(item.context_expr.span);
        self.emit(Instr::LoadSpecial {
            dst: exit,
            object: Src::read(manager),
            which: exiting,
        });
        self.emit(Instr::LoadSpecial {
            dst: manager,
            object: Src::take(manager),
            which: entering,
        });
        self.code.temporary();
        Ok(self.call_special(manager, entering, flavor))
    }

    /// Calls the `__exit__` method in `exit`. Without an exception, that consumes it.
    pub(super) fn call_exit(&mut self, exit: Reg, flavor: Flavor, exception: Option<Reg>) -> Reg {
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
        if let Some(exception) = exception {
            let class = self.code.push(Src::read(exception));
            self.intrinsic(Intrinsic::TypeOf, class);
            self.code.push(Src::read(exception));
            let traceback = self.code.push(Src::read(exception));
            self.intrinsic(Intrinsic::TracebackOf, traceback);
        } else {
            for _ in ["type", "value", "traceback"] {
                self.code.push_constant(Constant::None);
            }
        }
        self.call_special(base, Special::AsyncExit, flavor)
    }

    /// `awaited` is the method to blame if the result must be awaited and cannot be.
    fn call_special(&mut self, base: Reg, awaited: Special, flavor: Flavor) -> Reg {
        let result = self.finish_call(Callee::Method(base), None, None);
        if flavor == Flavor::Async {
            self.await_value(result, Src::take(result), Some(awaited), None);
        }
        result
    }
}
