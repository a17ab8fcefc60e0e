//! Generators under `sum`, `list` and their like. Each `yield` adds its item to the frame's
//! [`Fold`] and goes on, so the generator is recorded as a plain loop.

use minipy_compiler::bytecode::Reg;
use minipy_vm::interp::{Fold, FoldKind, Return};
use minipy_vm::prelude::*;

use super::helper::{decline, helper, helper_for, instance_of, unbox_usize};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Field, Op, Val, Width};

/// Below this size, no step of a compensated sum overflows.
const MAX_COMPENSATED: f64 = 1e300;

impl Recorder<'_> {
    /// Enters a generator, which is in temporary `source`, in place of a call that folds it.
    pub(super) fn start_fold(
        &mut self,
        kind: FoldKind,
        generator: &Traced,
        source: Reg,
    ) -> Option<Then> {
        let helper = helper_for!(kind, start_fold, FoldKind::{
            List, Tuple, Argument, Set, FrozenSet, Sum, Any, All, Min, Max
        })?;
        let source = self.trace.constant(&source.into());
        let fold = self.query(helper, &[source]);
        let frame = self.resume(generator, Return::Fold, None)?;
        self.trace
            .store(Op::StoreObj, frame, Field::FRAME_NAMESPACE, fold);
        Some(Then::Switch)
    }

    /// Adds an item to the frame's fold, if it has one. If tier 1 then leaves the frame, this is taken back.
    pub(super) fn absorb(&mut self, item: &Traced) -> Option<()> {
        let fold_now = self.frame.fold()?;
        let frame = self.guard_returns()?;
        let fold = self.trace.load(Op::LoadObj, frame, Field::FRAME_NAMESPACE);
        let kind = self.trace.load(Op::Load8, fold, Field::FOLD_KIND);
        self.expect_int(kind, fold_now.kind as i64);

        let total = Traced {
            val: self.trace.load(Op::LoadObj, fold, Field::FOLD_TOTAL),
            now: fold_now.total.get(),
        };
        let inline = self.attempt(|this| this.absorb_inline(fold, fold_now.kind, &total, item));
        if inline.is_none() {
            self.mutate(helper!(add_to_fold), &[fold, item.val]);
        }
        Some(())
    }

    fn absorb_inline(
        &mut self,
        fold: Val,
        kind: FoldKind,
        total: &Traced,
        item: &Traced,
    ) -> Option<()> {
        match kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                self.append(total, item.val)?
            }
            FoldKind::Set | FoldKind::FrozenSet => self.add_to_set(total.val, item.val),
            // The item that settles the answer ends the generator, which is left to tier 1.
            FoldKind::Any | FoldKind::All => {
                let truth = self.plain_truth(item)?;
                self.guard_truth(truth, kind == FoldKind::All);
            }
            FoldKind::Min => self.keep_best(fold, CompareOp::Lt, total, item)?,
            FoldKind::Max => self.keep_best(fold, CompareOp::Gt, total, item)?,
            FoldKind::Sum => {
                let sum = if total.now.small_int().is_some() && item.now.exact_float().is_none() {
                    self.arithmetic(BinaryOp::Add, total, item)?
                } else {
                    self.add_compensated(fold, total, item)?
                };
                self.trace.store(Op::StoreObj, fold, Field::FOLD_TOTAL, sum);
            }
        }
        Some(())
    }

    fn keep_best(
        &mut self,
        fold: Val,
        beats: CompareOp,
        best: &Traced,
        item: &Traced,
    ) -> Option<()> {
        let wins_now = protocol::plainly_holds(beats, &item.now, &best.now)?;
        if let Some(winner) =
            self.attempt(|this| this.extreme(beats, &[best.clone(), item.clone()]))
        {
            self.trace
                .store(Op::StoreObj, fold, Field::FOLD_TOTAL, winner);
            return Some(());
        }
        let wins = self.plain_comparison(beats, item, best)?;
        self.guard_truth(wins, wins_now);
        if wins_now {
            self.trace
                .store(Op::StoreObj, fold, Field::FOLD_TOTAL, item.val);
        }
        Some(())
    }

    /// The next total of a sum of floats. Knuth's two-sum finds the same rounding error as
    /// [`Fold::add`] does, without a branch.
    fn add_compensated(&mut self, fold: Val, total: &Traced, item: &Traced) -> Option<Val> {
        let sum_now = total.now.exact_float()? + item.now.exact_float()?;
        let a = self.trace.emit(Op::UnboxFloat, &[total.val]);
        let b = self.trace.emit(Op::UnboxFloat, &[item.val]);
        let sum = Traced {
            val: self.trace.emit(Op::FloatAdd, &[a, b]),
            now: sum_now,
        };
        self.guard_between(sum, -MAX_COMPENSATED, MAX_COMPENSATED)?;

        let trace = &mut self.trace;
        let b_taken = trace.emit(Op::FloatSub, &[sum.val, a]);
        let a_taken = trace.emit(Op::FloatSub, &[sum.val, b_taken]);
        let a_lost = trace.emit(Op::FloatSub, &[a, a_taken]);
        let b_lost = trace.emit(Op::FloatSub, &[b, b_taken]);
        let error = trace.emit(Op::FloatAdd, &[a_lost, b_lost]);

        // Only arrays have raw doubles in the IR, so the fold is taken for one.
        let doubles = trace.emit(Op::Bits, &[fold]);
        let index = trace.int(i64::from(Field::FOLD_LOST.offset()) / size_of::<f64>() as i64);
        let lost = trace.emit_with(Op::LoadDouble, &[doubles, index, fold], Width::DOUBLE);
        let lost = trace.emit(Op::FloatAdd, &[lost, error]);
        trace.emit_with(
            Op::StorePacked,
            &[doubles, index, fold, lost],
            Width::DOUBLE,
        );
        Some(self.box_number(sum.val))
    }
}

#[inline(always)]
fn start_fold(_: &mut Thread, [source]: &[Value; 1], kind: FoldKind) -> Value {
    Fold::starting(kind, unbox_usize(source) as Reg)
}

fn add_to_fold(thread: &mut Thread, [fold, item]: &[Value; 2]) -> PyResult {
    let wants_more = instance_of::<Fold>(fold).add(thread, item)?;
    if wants_more {
        Ok(Value::NONE)
    } else {
        decline(thread)
    }
}
