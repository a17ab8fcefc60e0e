//! `while` and `for`.

use super::builder::Label;
use super::unwind::Cleanup;
use super::{Flavor, Generator};
use crate::bytecode::{Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::tree::{Block, Expr, For};

impl<'a> Generator<'a, '_> {
    pub(super) fn while_statement(
        &mut self,
        test: Expr<'a>,
        body: Block<'a>,
        orelse: Block<'a>,
    ) -> Result {
        let head = self.code.here();
        let exhausted = self.code.label();
        self.branch(test, false, exhausted)?;
        self.loop_body(head, None, exhausted, body, orelse)
    }

    pub(super) fn for_statement(&mut self, repetition: &For<'a>, flavor: Flavor) -> Result {
        let iter = self.iterator(repetition.iter, flavor)?;
        let head = self.code.here();
        let exhausted = self.code.label();
        self.at(repetition.iter.span);
        self.next_item(iter, repetition.target, flavor, exhausted)?;
        self.loop_body(
            head,
            Some(iter),
            exhausted,
            repetition.body,
            repetition.orelse,
        )
    }

    /// A loop has one back edge, which `continue` jumps to, so that it has one counter and one trace.
    fn loop_body(
        &mut self,
        head: Label,
        iter: Option<Reg>,
        exhausted: Label,
        body: Block<'a>,
        orelse: Block<'a>,
    ) -> Result {
        let next = self.code.label();
        let done = self.code.label();
        let span = self.code.span;
        self.enclosed(Cleanup::Loop { next, done, iter }, None, |this| {
            this.statements(body)
        })?;
        self.code.place(next);
        self.code.span = span;
        self.emit(Instr::Loop { target: head });

        self.code.place(exhausted);
        self.code.top = iter.unwrap_or(self.code.top);
        self.statements(orelse)?;
        self.code.place(done);
        Ok(())
    }

    pub(super) fn iterator(&mut self, iterable: Expr<'a>, flavor: Flavor) -> Result<Reg> {
        let mark = self.code.top;
        self.inside(iterable.span, |this| {
            if flavor == Flavor::Async {
                this.push(iterable)?;
                return Ok(this.intrinsic(Intrinsic::AsyncIter, mark));
            }
            let src = this.iterable(iterable)?;
            Ok(this.produce(mark, None, |dst| Instr::GetIter { dst, src }))
        })
    }

    /// Assigns the next item of the top temporary, or consumes that and jumps to `exhausted`.
    pub(super) fn next_item(
        &mut self,
        iter: Reg,
        target: Expr<'a>,
        flavor: Flavor,
        exhausted: Label,
    ) -> Result {
        let item = iter + 1;
        let dst = match flavor {
            Flavor::Plain => self.produce(item, self.local_target(target), |dst| Instr::ForIter {
                dst,
                iter,
                target: exhausted,
            }),
            Flavor::Async => self.next_async_item(iter, exhausted),
        };
        if dst == item {
            self.assign(target, Src::take(item))?;
        }
        self.code.top = item;
        Ok(())
    }

    fn next_async_item(&mut self, iter: Reg, exhausted: Label) -> Reg {
        let raised = self.catch();
        let other = self.code.label();
        let got = self.code.label();
        let item = self.code.push(Src::read(iter));
        let outer = self.code.catch.replace(raised);
        self.intrinsic(Intrinsic::AsyncNext, item);
        self.emit(Instr::YieldFrom {
            dst: item,
            iter: item,
        });
        self.code.catch = outer;
        self.code.jump(got);

        let exception = self.land(raised);
        self.intrinsic(Intrinsic::StopAsyncIteration, self.code.top);
        let class = self.pop();
        self.emit(Instr::JumpUnlessMatches {
            exception,
            class,
            target: other,
        });
        self.clear(exception);
        self.clear(iter);
        self.code.jump(exhausted);
        self.code.place(other);
        self.reraise(exception);

        self.code.place(got);
        item
    }
}
