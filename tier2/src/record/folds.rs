//! Generators under `sum`, `list` and their like. Each `yield` adds its item to the frame's
//! [`Fold`] and goes on, so the generator is recorded as a plain loop.
//!
//! A generator that is made only to be folded, as in `sum(x * x for x in v)`, is inlined like a
//! function. It is made only if its frame is written out.

use std::mem::offset_of;

use minipy_compiler::bytecode::{Instr, Reg};
use minipy_vm::interp::{Fold, FoldKind, Return};
use minipy_vm::prelude::*;

use super::helper::{decline, helper, helper_for, instance_of, unbox_usize};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Allocation, FOLD_REGISTER, Field, Op, Val};

/// Below this size, no step of a compensated sum overflows.
const MAX_COMPENSATED: f64 = 1e300;
/// How many items the list of a fold starts with room for.
const FIRST_CAPACITY: usize = 8;

/// The generator that the instruction before this one has made.
pub(super) struct FreshGenerator {
    /// That call, and the address of the instruction after it.
    pub call: Instr,
    pub next: usize,
    /// Where in the trace its guards end.
    pub guards_end: usize,
    pub callee: Traced,
    pub arguments: Vec<Val>,
}

/// Generators that are inlined.
impl Recorder<'_> {
    /// Records this call and the one before as one, if this only folds what that has made.
    pub(super) fn inline_generator(&mut self, instr: Instr) -> Option<Then> {
        let fresh = self.fresh_generator.take()?;
        let function = fresh.callee.now.to_ref::<Function>()?;
        if fresh.next != self.position() {
            return None;
        }
        self.check_room(&function)?;
        let (callee, args, first) = self.operands_of_call(instr)?;
        let (kind, index) = args.with_values(|args| Fold::of_call(&callee.now, args))?;
        let source = first + index as Reg;
        if fresh.call.dst() != Some(source) {
            return None;
        }

        // From here on, a guard exits to the first of the two calls.
        self.trace.code.truncate(fresh.guards_end);
        let (callee, ..) = self.operands_of_call(instr).expect("it is a call");
        self.guard_identity(&callee);
        self.check_room(&function).expect("it has been tried");
        let fold = self.new_fold(kind, source);

        self.consume(fresh.call);
        let source = self.trace.int(source.into());
        self.push(
            Op::PushGenerator,
            fresh.callee.val,
            &function,
            &fresh.arguments,
            source,
        );
        self.trace.emit_with(Op::StoreTemp, &[fold], FOLD_REGISTER);
        Some(Then::Merged)
    }

    /// As [`Fold::starting`].
    fn new_fold(&mut self, kind: FoldKind, source: Reg) -> Val {
        let total = match kind {
            FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                let room = Allocation::items(FIRST_CAPACITY);
                let room = self.trace.emit_with(Op::NewItems, &[], room);
                self.list_of(room, 0, FIRST_CAPACITY)
            }
            FoldKind::Set | FoldKind::FrozenSet => return self.fold_by_call(kind, source),
            FoldKind::Sum => self.trace.constant(&0.into()),
            FoldKind::Any => self.trace.constant(&Value::FALSE),
            FoldKind::All => self.trace.constant(&Value::TRUE),
            FoldKind::Min | FoldKind::Max => self.empty(),
        };
        let source_shift = 8 * (offset_of!(Fold, source) - offset_of!(Fold, kind));
        let kind_and_source = kind as i64 | i64::from(source) << source_shift;
        let fields = [
            (Field::FOLD_TOTAL, total),
            (Field::FOLD_KIND, self.trace.int(kind_and_source)),
            (Field::FOLD_LOST, self.trace.float(0.0)),
            (Field::FOLD_LOST_IMAGINARY, self.trace.float(0.0)),
        ];
        self.allocate(Fold::class().instance_shape().id, &fields)
    }

    /// The generator has returned.
    pub(super) fn end_inlined_fold(&mut self) -> Option<Then> {
        let (fold, total) = self.guard_fold()?;
        let result = match fold.now.kind {
            FoldKind::Sum => self.sum_of(&fold, &total),
            FoldKind::Tuple => self.query(helper!(list_to_tuple), &[total.val]),
            // With no item, the call is made after all, and raises.
            FoldKind::Min | FoldKind::Max if total.now.is_empty() => return None,
            FoldKind::Min | FoldKind::Max => {
                self.guard_filled(total.val);
                total.val
            }
            FoldKind::Argument => {
                self.pop_frame()?;
                self.write(fold.now.source, total.val);
                return Some(Then::Switch);
            }
            _ => total.val,
        };
        self.leave_fold(result)
    }

    /// A `yield` of the item that settles `any` or `all`, where closing the generator would run nothing.
    pub(super) fn settle_inlined_fold(&mut self, item: &Traced) -> Option<Then> {
        let (fold, _) = self.guard_fold()?;
        let answer = match fold.now.kind {
            FoldKind::Any => true,
            FoldKind::All => false,
            _ => return None,
        };
        let resumes_at = self.frame.index() as u32 + 1;
        let truth_now = self
            .thread
            .as_leaf(|thread| protocol::truth(thread, &item.now));
        if truth_now.ok()? != answer || self.frame.unit().code.body().handler(resumes_at).is_some()
        {
            return None;
        }
        let truth = self.plain_truth(item)?;
        self.guard_truth(truth, answer);
        let result = self.trace.constant(&answer.into());
        self.leave_fold(result)
    }

    fn leave_fold(&mut self, result: Val) -> Option<Then> {
        let call = self.pop_frame()?;
        self.finish(call, result);
        Some(Then::Switch)
    }

    /// As [`Fold::result`].
    fn sum_of(&mut self, fold: &Traced<Ref<Fold>>, total: &Traced) -> Val {
        if self.integer(total).is_some() {
            return total.val;
        }
        self.attempt(|this| this.corrected_sum(fold, total))
            .unwrap_or_else(|| self.query(helper!(result_of_fold), &[fold.val]))
    }

    fn corrected_sum(&mut self, fold: &Traced<Ref<Fold>>, total: &Traced) -> Option<Val> {
        let sum = self.ordered_float(total)?;
        let lost = Traced {
            val: self.trace.load(Op::LoadFloat, fold.val, Field::FOLD_LOST),
            now: fold.now.lost.get(),
        };
        self.guard_between(lost, f64::NEG_INFINITY, f64::INFINITY)?;
        // Unlike adding it, this leaves a sum of -0.0 as it is if nothing was lost.
        let zero = self.trace.float(0.0);
        let gained = self.trace.emit(Op::FloatSub, &[zero, lost.val]);
        let corrected = self.trace.emit(Op::FloatSub, &[sum, gained]);
        Some(self.box_number(corrected))
    }
}

/// Any generator.
impl Recorder<'_> {
    /// Enters a generator, which is in temporary `source`, in place of a call that folds it.
    pub(super) fn start_fold(
        &mut self,
        kind: FoldKind,
        generator: &Traced,
        source: Reg,
    ) -> Option<Then> {
        let fold = self.fold_by_call(kind, source);
        let frame = self.resume(generator, Return::Fold, None)?;
        self.trace
            .store(Op::StoreObj, frame, Field::FRAME_NAMESPACE, fold);
        Some(Then::Switch)
    }

    fn fold_by_call(&mut self, kind: FoldKind, source: Reg) -> Val {
        let helper = helper_for!(kind, start_fold, FoldKind::{
            List, Tuple, Argument, Set, FrozenSet, Sum, Any, All, Min, Max
        });
        let source = self.trace.constant(&source.into());
        self.query(helper.expect("every kind is listed"), &[source])
    }

    /// Guards that the frame has a fold of the kind that it has now. Gives that, and its total.
    fn guard_fold(&mut self) -> Option<(Traced<Ref<Fold>>, Traced)> {
        let now = self.frame.fold()?;
        let val = if self.inlined > 0 {
            self.trace.emit_with(Op::LoadSlot, &[], FOLD_REGISTER)
        } else {
            let frame = self.guard_returns()?;
            self.trace.load(Op::LoadObj, frame, Field::FRAME_NAMESPACE)
        };
        let kind = self.trace.load(Op::Load8, val, Field::FOLD_KIND);
        // The load may be given the whole word that a new fold was filled in with.
        let kind = self.trace.emit_by(Op::And, kind, 0xFF);
        self.expect_int(kind, now.kind as i64);

        let total = Traced {
            val: self.trace.load(Op::LoadObj, val, Field::FOLD_TOTAL),
            now: now.total.get(),
        };
        Some((Traced { val, now }, total))
    }

    /// Adds an item to the frame's fold, if it has one. If tier 1 then leaves the frame, this is taken back.
    pub(super) fn absorb(&mut self, item: &Traced) -> Option<()> {
        let (fold, total) = self.guard_fold()?;
        let inline = self.attempt(|this| this.absorb_inline(fold.val, fold.now.kind, &total, item));
        if inline.is_none() {
            self.mutate(helper!(add_to_fold), &[fold.val, item.val]);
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
            FoldKind::Min | FoldKind::Max if total.now.is_empty() => {
                self.guard_emptiness(total.val, true);
                self.trace
                    .store(Op::StoreObj, fold, Field::FOLD_TOTAL, item.val);
            }
            FoldKind::Min => self.keep_best(fold, CompareOp::Lt, total, item)?,
            FoldKind::Max => self.keep_best(fold, CompareOp::Gt, total, item)?,
            FoldKind::Sum => {
                let sum = if total.now.small_int().is_some() {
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
        let total_now = total.now.exact_float()?;
        let a = self.trace.emit(Op::UnboxFloat, &[total.val]);
        let Traced { val: b, now: term } = self.real(item)?;
        let sum = Traced {
            val: self.trace.emit(Op::FloatAdd, &[a, b]),
            now: total_now + term,
        };
        self.guard_between(sum, -MAX_COMPENSATED, MAX_COMPENSATED)?;

        let trace = &mut self.trace;
        let b_taken = trace.emit(Op::FloatSub, &[sum.val, a]);
        let a_taken = trace.emit(Op::FloatSub, &[sum.val, b_taken]);
        let a_lost = trace.emit(Op::FloatSub, &[a, a_taken]);
        let b_lost = trace.emit(Op::FloatSub, &[b, b_taken]);
        let error = trace.emit(Op::FloatAdd, &[a_lost, b_lost]);

        let lost = trace.load(Op::LoadFloat, fold, Field::FOLD_LOST);
        let lost = trace.emit(Op::FloatAdd, &[lost, error]);
        trace.store(Op::Store, fold, Field::FOLD_LOST, lost);
        Some(self.box_number(sum.val))
    }
}

#[inline(always)]
fn start_fold(_: &mut Thread, [source]: &[Value; 1], kind: FoldKind) -> Value {
    Fold::starting(kind, unbox_usize(source) as Reg)
}

fn result_of_fold(_: &mut Thread, [fold]: &[Value; 1]) -> Value {
    instance_of::<Fold>(fold).result()
}

fn list_to_tuple(thread: &mut Thread, [list]: &[Value; 1]) -> Value {
    instance_of::<List>(list).to_tuple(thread).into()
}

fn add_to_fold(thread: &mut Thread, [fold, item]: &[Value; 2]) -> PyResult {
    let wants_more = instance_of::<Fold>(fold).add(thread, item)?;
    if wants_more {
        Ok(Value::NONE)
    } else {
        decline(thread)
    }
}
