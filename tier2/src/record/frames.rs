//! Leaving frames, and resuming generators.
//!
//! A real frame can have any caller, so a trace that leaves one ends there: it finds the result's
//! register and the next trace through the caller's instruction. Only from a generator that it has
//! resumed itself does a trace go on in the caller.

use minipy_compiler::bytecode::{CodeFlags, Instr, Reg, Src};
use minipy_vm::interp::{Fold, FoldKind, Frame, Quick, Return, State, plan};
use minipy_vm::prelude::*;

use super::objects::FIRST_FIELD;
use super::{Recorder, Then, Traced, address};
use crate::helpers::leaf;
use crate::ir::{Cond, Op, Region, Val};

/// Stands for an instruction that never has a trace, so that a jump to it stops the run.
static NOWHERE: [usize; size_of::<Quick>() / 8] = [0; _];

impl Recorder<'_> {
    pub(super) fn return_value(&mut self, src: Src) -> Option<Then> {
        let (result, returns) = (self.read(src), self.frame.returns.get());
        if self.inlined > 0 {
            return self.return_inlined(result, returns);
        }
        let code = self.frame.unit().code.clone();
        let is_simple = code.flags.contains(CodeFlags::OPTIMIZED)
            && (matches!(returns, Return::Store | Return::Delegate)
                || returns == Return::Entry && !code.flags.intersects(Unit::SUSPENDS));
        let frame = (is_simple && self.frame.object.get().is_empty())
            .then(|| self.guard_returns(returns))??;
        let object = self.trace.emit(Op::LoadObj, &[frame], Frame::OBJECT_OFFSET);
        self.guard_identity(&Traced {
            val: object,
            now: Value::EMPTY,
        });
        self.consume(Instr::Return { src });
        self.trace.emit(Op::Discard, &[], code.body().locals.len());
        if returns == Return::Delegate {
            // `Discard` may leave numbers behind, which a finished generator can keep.
            self.set_state(frame, State::Finished);
        } else {
            let empty = self.trace.constant(&Value::EMPTY);
            self.trace
                .emit(Op::StoreObj, &[frame, empty], Frame::FUNCTION_OFFSET);
            self.trace.set_thread_field(Thread::TOP_OFFSET, frame);
        }
        self.hand_back(frame, result.val, returns == Return::Delegate)
    }

    fn return_inlined(&mut self, mut result: Traced, returns: Return) -> Option<Then> {
        let caller = self.frame.caller()?;
        if matches!(returns, Return::Truth | Return::Length) {
            result.val = self.answer(&result, returns, caller.instr())?;
        } else if returns == Return::Comparison
            && matches!(caller.instr(), Instr::JumpIfCompare { .. })
        {
            let truth = result
                .now
                .as_bool()
                .map(|_| self.trace.emit(Op::UnboxBool, &[result.val], 0))?;
            self.expect_int(truth, result.now.is(&Value::TRUE).into());
        } else if matches!(
            returns,
            Return::Init | Return::Operator | Return::Comparison
        ) {
            let (special, expected) = if returns == Return::Init {
                (Value::NONE, true)
            } else {
                (Value::NOT_IMPLEMENTED, false)
            };
            let special =
                (result.now.is(&special) == expected).then(|| self.trace.constant(&special))?;
            self.guard(Cond::Eq, result.val, special, expected);
        }
        if returns == Return::New {
            plan::inherits(self.thread, result.now.class(), intern!("__init__"))
                .then(|| self.guard_shape(&result))??;
        }
        self.trace.emit(Op::PopFrame, &[], 0);
        self.inlined -= 1;
        self.frame = caller;
        match (returns, caller.instr()) {
            (Return::Init, Instr::Call { base, .. }) => {
                result = self.slot(base);
                self.kill(base);
            }
            (Return::Operator | Return::Comparison | Return::New, instr) => self.consume(instr),
            _ => {}
        }
        caller
            .instr()
            .dst()
            .into_iter()
            .for_each(|dst| self.write(dst, result.val));
        Some(Then::Switch)
    }

    /// The result of an instruction that asked for a truth or a length. If it is a branch, that is guarded.
    fn answer(&mut self, result: &Traced, returns: Return, asking: Instr) -> Option<Val> {
        let (word, now) = match returns {
            Return::Length => self.integer(result).filter(|&(_, now)| now >= 0)?,
            _ => result
                .now
                .as_bool()
                .map(|now| (self.trace.emit(Op::UnboxBool, &[result.val], 0), now.into()))?,
        };
        let zero = self.trace.int(0);
        (returns == Return::Length).then(|| self.guard(Cond::Le, zero, word, true));
        let truth = match asking {
            Instr::Compare {
                op: CompareOp::In, ..
            }
            | Instr::Call { .. } => return Some(result.val),
            Instr::Compare { .. } | Instr::Unary { .. } => {
                self.trace
                    .emit(Op::Compare, &[word, zero], Cond::Eq as usize)
            }
            _ => {
                self.guard(Cond::Eq, word, zero, now == 0);
                return Some(result.val);
            }
        };
        Some(self.trace.emit(Op::BoxBool, &[truth], 0))
    }

    /// Gives the real frame.
    fn guard_returns(&mut self, returns: Return) -> Option<Val> {
        let frame = (!self.is_general).then(|| self.trace.real_frame())?;
        let mode = self.trace.emit(Op::Load8, &[frame], Frame::RETURNS_OFFSET);
        self.expect_int(mode, returns as i64);
        Some(frame)
    }

    fn set_state(&mut self, frame: Val, state: State) {
        let state = self.trace.int(state as i64);
        self.trace
            .emit(Op::Store8, &[frame, state], Frame::STATE_OFFSET);
    }

    /// Completes the instruction of the frame's caller with `result`, and ends the trace.
    fn hand_back(&mut self, frame: Val, result: Val, consumes_iterator: bool) -> Option<Then> {
        let caller = self
            .trace
            .emit(Op::LoadFrame, &[frame], Frame::PREVIOUS_OFFSET);
        self.trace.set_thread_field(Thread::FRAME_OFFSET, caller);
        if self.frame.returns.get() == Return::Entry {
            let (thread, nowhere) = (
                self.trace.emit(Op::Thread, &[], 0),
                self.trace.int(NOWHERE.as_ptr() as i64),
            );
            self.trace
                .emit(Op::InitObj, &[thread, result], Thread::RETURNED_OFFSET);
            self.trace.emit(Op::Jump, &[nowhere], 0);
            return Some(Then::Leave);
        }
        let (instruction, size) = (
            self.trace.emit(Op::LoadInt, &[caller], Frame::IP_OFFSET),
            self.trace.int(size_of::<Quick>() as i64),
        );
        let empty = self.trace.constant(&Value::EMPTY);
        for (field, value) in [
            (Quick::ITERATOR_OFFSET, empty),
            (Quick::RESULT_OFFSET, result),
        ]
        .into_iter()
        .skip(usize::from(!consumes_iterator))
        {
            let offset = self.trace.emit(Op::Load32, &[instruction], field);
            let register = self.trace.emit(Op::Offset, &[caller, offset], 0);
            self.trace.emit(Op::StoreObj, &[register, value], 0);
        }
        let next = self.trace.emit(Op::Add, &[instruction, size], 0);
        self.trace
            .emit(Op::Store, &[caller, next], Frame::IP_OFFSET);
        self.trace.emit(Op::Jump, &[next], 0);
        Some(Then::End)
    }

    /// Adds an item to the frame's fold. If tier 1 then leaves the frame, this is taken back.
    fn absorb(&mut self, item: &Traced) -> Option<()> {
        let (fold, zero) = (self.frame.fold()?, self.trace.int(0));
        let frame = self.guard_returns(self.frame.returns.get())?;
        let val = self
            .trace
            .emit(Op::LoadObj, &[frame], Frame::NAMESPACE_OFFSET);
        let place = Region::Named(Fold::class().address());
        let kind = self.trace.emit(
            Op::Load8,
            &[val],
            place.at(FIRST_FIELD + std::mem::offset_of!(Fold, kind)),
        );
        self.expect_int(kind, fold.kind as i64);
        let total = Traced {
            val: self.trace.emit(Op::LoadObj, &[val], place.at(FIRST_FIELD)),
            now: fold.total.get(),
        };
        let inline = |this: &mut Self| {
            let total = match fold.kind {
                FoldKind::List | FoldKind::Tuple | FoldKind::Argument => {
                    return this.append(&total, item).map(drop);
                }
                FoldKind::Any | FoldKind::All => {
                    return this.plain_truth(item).map(|truth| {
                        this.guard(Cond::Eq, truth, zero, fold.kind == FoldKind::Any)
                    });
                }
                FoldKind::Sum
                    if total.now.small_int().is_some() && item.now.exact_float().is_none() =>
                {
                    this.arithmetic(BinaryOp::Add, &total, item)?
                }
                FoldKind::Sum => this.add_float(val, &total, item)?,
                FoldKind::Min | FoldKind::Max => {
                    let op = if fold.kind == FoldKind::Min {
                        CompareOp::Lt
                    } else {
                        CompareOp::Gt
                    };
                    let (wins, is_better) = (
                        protocol::plainly_holds(op, &item.now, &total.now)?,
                        this.plain_comparison(op, item, &total)?,
                    );
                    this.guard(Cond::Eq, is_better, zero, !wins);
                    if wins { item.val } else { return Some(()) }
                }
                FoldKind::Set | FoldKind::FrozenSet => {
                    this.add_to_set(&total, item);
                    return Some(());
                }
            };
            this.trace
                .emit(Op::StoreObj, &[val, total], place.at(FIRST_FIELD));
            Some(())
        };
        self.attempt(inline).or_else(|| {
            let helper = leaf!(|thread, [fold, item]| match fold
                .downcast::<Fold>()
                .map(|fold| fold.add(thread, item))
            {
                Some(Ok(true)) => Ok(Value::NONE),
                _ => thread.leave_leaf().map(Value::from),
            });
            self.trace.emit(Op::CallLeaf, &[val, item.val], helper);
            Some(())
        })
    }

    /// The next total of a sum of floats. Knuth's two-sum finds the same rounding error as
    /// [`Fold::add`] does, without a branch.
    fn add_float(&mut self, fold: Val, total: &Traced, item: &Traced) -> Option<Val> {
        let now = total.now.exact_float()? + item.now.exact_float()?;
        let [a, b] =
            [self.number(total)?, self.number(item)?].map(|number| self.as_float(number).0);
        let sum = self.trace.emit(Op::FloatAdd, &[a, b], 0);
        self.guard_between((sum, now), -1e300, 1e300)?;
        let mut minus = |x, y| self.trace.emit(Op::FloatSub, &[x, y], 0);
        let b_taken = minus(sum, a);
        let a_taken = minus(sum, b_taken);
        let errors = [minus(a, a_taken), minus(b, b_taken)];
        let error = self.trace.emit(Op::FloatAdd, &errors, 0);
        let (words, index) = (
            self.trace.emit(Op::Bits, &[fold], 0),
            self.trace
                .int(((FIRST_FIELD + std::mem::offset_of!(Fold, lost)) / 8) as i64),
        );
        let lost = self.trace.emit(Op::LoadDouble, &[words, index, fold], 8);
        let lost = self.trace.emit(Op::FloatAdd, &[lost, error], 0);
        self.trace
            .emit(Op::StorePacked, &[words, index, fold, lost], 8);
        Some(self.trace.emit(Op::BoxFloat, &[sum], 0))
    }

    pub(super) fn yield_value(&mut self, dst: Option<Reg>, src: Src) -> Option<Then> {
        let item = self.read(src);
        if dst.is_none() && self.absorb(&item).is_some() {
            return self.finish(Instr::Return { src }, None);
        }
        let item = item.val;
        let returns = self.frame.returns.get();
        let known = self.frame.caller().filter(|_| {
            matches!(returns, Return::Iterate | Return::Send) && self.resumed.pop().is_some()
        });
        let frame = (known.is_some() || matches!(returns, Return::Iterate | Return::Entry))
            .then(|| self.guard_returns(returns))??;
        let caller = self
            .trace
            .emit(Op::LoadFrame, &[frame], Frame::PREVIOUS_OFFSET);
        if let Some(known) = known {
            let instruction = self.trace.emit(Op::LoadInt, &[caller], Frame::IP_OFFSET);
            self.expect_int(instruction, address(known.quick()) as i64);
        }
        self.consume(Instr::Return { src });
        self.sync(address(self.frame.quick()) + size_of::<Quick>());
        self.set_state(frame, State::Suspended);
        let Some(known) = known else {
            return self.hand_back(frame, item, false);
        };
        self.trace.set_thread_field(Thread::FRAME_OFFSET, caller);
        self.frame = known;
        self.finish(known.instr(), Some(item)).map(|_| Then::Switch)
    }

    pub(super) fn delegate(&mut self, iter: Reg) -> Option<Then> {
        let (iterator, sent) = (
            self.slot(iter),
            self.trace.thread_field(Op::LoadObj, Thread::SENT_OFFSET),
        );
        self.thread.sent.get().is_none().then(|| {
            self.guard_identity(&Traced {
                val: sent,
                now: Value::NONE,
            })
        })?;
        self.resume(&iterator, Return::Delegate, None)
            .map(|_| Then::Switch)
    }

    /// Enters a generator, which is in temporary `source`, in place of a call that folds it.
    pub(super) fn start_fold(
        &mut self,
        kind: FoldKind,
        generator: &Traced,
        source: Reg,
    ) -> Option<Then> {
        macro_rules! helpers {
            ($($kind:ident)*) => {
                match kind { $(FoldKind::$kind => leaf!(|_, [source]| Ok(Fold::starting(FoldKind::$kind, source.small_int().unwrap_or(0) as Reg))),)* }
            };
        }
        let source = self.constant(source.into());
        let fold = self.call_helper(
            Op::CallQuery,
            helpers!(List Tuple Argument Set FrozenSet Sum Any All Min Max),
            &[&source],
        );
        let frame = self.resume(generator, Return::Fold, None)?;
        self.trace
            .emit(Op::StoreObj, &[frame, fold], Frame::NAMESPACE_OFFSET);
        Some(Then::Switch)
    }

    /// Continues a generator with what is sent, or else `None`. Gives its frame.
    pub(super) fn resume(
        &mut self,
        iterator: &Traced,
        returns: Return,
        sent: Option<&Traced>,
    ) -> Option<Val> {
        let resumed = iterator.now.downcast::<Generator>()?.0;
        let state = Some(resumed.state.get())
            .filter(|state| matches!(state, State::Created | State::Suspended))?;
        // Tier 1 goes down a chain of delegates in one step.
        (resumed.instr() == Instr::Resume).then(|| self.guard_shape(iterator))??;
        sent.filter(|_| state == State::Created)
            .into_iter()
            .for_each(|sent| self.guard_identity(sent));
        self.kept.push(resumed.unit().into());
        let frame = self.trace.emit(Op::LoadFrame, &[iterator.val], FIRST_FIELD);
        for (op, offset, expected) in [
            (Op::Load8, Frame::STATE_OFFSET, state as usize),
            (Op::LoadInt, Frame::IP_OFFSET, address(resumed.quick())),
        ] {
            let field = self.trace.emit(op, &[frame], offset);
            self.expect_int(field, expected as i64);
        }
        let depth = self.check_depth();
        self.sync(address(self.frame.quick()));
        let (caller, mode) = (self.trace.real_frame(), self.trace.int(returns as i64));
        self.trace
            .emit(Op::Store, &[frame, caller], Frame::PREVIOUS_OFFSET);
        self.trace
            .emit(Op::Store32, &[frame, depth], Frame::DEPTH_OFFSET);
        self.trace
            .emit(Op::Store8, &[frame, mode], Frame::RETURNS_OFFSET);
        self.set_state(frame, State::Running);
        self.trace.set_thread_field(Thread::FRAME_OFFSET, frame);
        let before = resumed
            .index()
            .checked_sub(1)
            .map(|index| resumed.unit().code.body().instrs[index]);
        if let Some(Instr::Yield { dst: Some(dst), .. }) = before {
            let sent = sent.map_or_else(|| self.trace.constant(&Value::NONE), |sent| sent.val);
            self.trace.emit(Op::StoreLocal, &[sent], dst.into());
        }
        self.resumed
            .extend(matches!(returns, Return::Iterate | Return::Send).then_some(false));
        Some(frame)
    }
}
