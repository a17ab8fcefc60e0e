//! What each instruction does, in every case.

mod attributes;
mod containers;
mod exceptions;
mod operators;
mod variables;

pub(super) use attributes::special_name;
pub use exceptions::exception_matches;
use minipy_compiler::bytecode::{Instr, Reg};
pub(super) use operators::concatenate;
pub use variables::load_global;
pub(super) use variables::undefined;

use super::{Frame, calls, generators, handled_exception, intrinsics, returns, unwind};
use crate::prelude::*;
use crate::runtime::poll;

pub enum Flow {
    /// Go on with the thread's current frame, which may be another one.
    Continue,
    /// A frame that native code entered has returned or yielded this.
    Exit(Value),
}

/// Runs the thread's next instruction. An error has already ended a frame that native code entered.
pub(crate) fn step(thread: &mut Thread) -> PyResult<Flow> {
    let frame = thread.running_frame();
    let caught = match *frame.instr_in_place() {
        Instr::Reraise { src, .. } => frame.fetch(src).to_ref(),
        Instr::Raise { count: 0, .. } => handled_exception(thread),
        _ => None,
    };
    if let Some(caught) = caught {
        unwind::raise_again(thread, PyErr(caught))?;
        return Ok(Flow::Continue);
    }

    let outcome = match execute(thread, frame) {
        Ok(Flow::Continue) if poll::is_pending() => poll::service(thread).map(|()| Flow::Continue),
        outcome => outcome,
    };
    outcome.or_else(|error| unwind::raise(thread, error).map(|()| Flow::Continue))
}

/// The ways in which an instruction ends.
impl Frame {
    #[inline]
    pub(super) fn proceed(self) -> PyResult<Flow> {
        self.advance();
        Ok(Flow::Continue)
    }

    #[inline]
    pub(super) fn finish(self, dst: Reg, result: Value) -> PyResult<Flow> {
        self.register(dst).set(result);
        self.proceed()
    }

    /// As [`Self::finish`], for whichever instruction is in progress.
    pub(super) fn deliver(self, result: Value) -> PyResult<Flow> {
        let register = self.result_register();
        register.expect("the instruction has a result").set(result);
        self.proceed()
    }

    #[inline]
    pub(super) fn branch(self, is_taken: bool, target: u32) -> PyResult<Flow> {
        if !is_taken {
            return self.proceed();
        }
        self.jump(target);
        Ok(Flow::Continue)
    }

    pub(super) fn end_loop(self, iter: Reg, target: u32) {
        self.register(iter).clear();
        self.jump(target);
    }
}

#[inline(always)]
fn execute(thread: &mut Thread, frame: Frame) -> PyResult<Flow> {
    use Instr::*;
    let unit = frame.unit();
    match *frame.instr_in_place() {
        Resume => frame.proceed(),
        Move { dst, src } => frame.finish(dst, frame.fetch(src)),
        Clear { reg } => frame.finish(reg, Value::EMPTY),
        Jump { target } | Loop { target } => frame.branch(true, target),

        CheckBound { reg } => variables::check_bound(frame, reg),
        LoadGlobal { dst, name } => {
            frame.finish(dst, load_global(thread, &frame.function, unit.name(name))?)
        }
        StoreGlobal { name, src } => variables::store_global(thread, frame, unit.name(name), src),
        DeleteGlobal { name } => variables::delete_global(thread, frame, unit.name(name)),
        LoadName { dst, name } => variables::load_name(thread, frame, dst, unit.name(name)),
        StoreName { name, src } => variables::store_name(thread, frame, unit.name(name), src),
        DeleteName { name } => variables::delete_name(thread, frame, unit.name(name)),
        MakeCell { reg } => variables::make_cell(frame, reg),
        LoadCell { dst, cell } => variables::load_cell(frame, dst, cell),
        StoreCell { cell, src } => variables::store_cell(frame, cell, src),
        DeleteCell { cell } => variables::delete_cell(frame, cell),
        LoadClosure { dst, cell } => frame.finish(dst, frame.cell(cell).into()),

        Unary { op, dst, src } => operators::unary(thread, frame, op, dst, src),
        Binary {
            op,
            in_place,
            dst,
            lhs,
            rhs,
        } => operators::binary(thread, frame, op, in_place, dst, [lhs, rhs]),
        Compare { op, dst, lhs, rhs } => operators::compare(thread, frame, op, dst, [lhs, rhs]),
        JumpIf { when, src, target } => operators::jump_if(thread, frame, src, when, target),
        JumpIfCompare {
            op,
            when,
            lhs,
            rhs,
            target,
        } => operators::jump_if_compare(thread, frame, op, [lhs, rhs], when, target),

        LoadAttr { dst, object, name } => {
            attributes::load(thread, frame, dst, object, unit.name(name))
        }
        StoreAttr { object, name, src } => {
            attributes::store(thread, frame, object, unit.name(name), Some(src))
        }
        DeleteAttr { object, name } => {
            attributes::store(thread, frame, object, unit.name(name), None)
        }
        LoadMethod { dst, object, name } => {
            attributes::load_method(thread, frame, dst, object, unit.name(name))
        }
        LoadSpecial { dst, object, which } => {
            attributes::load_special(thread, frame, dst, object, which)
        }
        LoadSuper {
            dst,
            base,
            name,
            method,
            explicit,
        } => attributes::load_super(thread, frame, dst, base, unit.name(name), method, explicit),

        LoadItem { dst, object, key } => containers::load_item(thread, frame, dst, object, key),
        StoreItem { object, key, src } => containers::store_item(thread, frame, object, key, src),
        DeleteItem { object, key } => containers::delete_item(thread, frame, object, key),
        BuildTuple { dst, base, count } => {
            frame.finish(dst, Tuple::new(frame.take_window(base, count)).into())
        }
        BuildList { dst, base, count } => {
            frame.finish(dst, Vec::from_iter(frame.take_window(base, count)).into())
        }
        BuildSet { dst, base, count } => {
            let set = frame.consuming(base, count, |items| Set::of_items(thread, items))?;
            frame.finish(dst, set)
        }
        BuildDict { dst, base, count } => {
            let dict = frame.consuming(base, 2 * count, |items| Dict::of_pairs(thread, items))?;
            frame.finish(dst, dict)
        }
        BuildSlice {
            dst,
            start,
            stop,
            step,
        } => frame.finish(dst, frame.build_slice([start, stop, step])),
        BuildString { dst, base, count } => {
            frame.finish(dst, frame.consuming(base, count, Str::concatenate)?)
        }
        Format {
            dst,
            src,
            conversion,
            spec,
        } => operators::format(thread, frame, dst, src, conversion, spec),
        ListAppend { list, src } => containers::append(thread, frame, list, src),
        SetAdd { set, src } => containers::add(thread, frame, set, src),
        DictInsert { dict, key, src } => containers::insert(thread, frame, dict, key, src),
        Unpack {
            src,
            targets,
            count,
            star,
        } => containers::unpack(thread, frame, src, targets, count, star),

        Call { .. } => calls::call(thread, frame),
        CallStar {
            dst,
            base,
            keywords,
        } => calls::call_star(thread, frame, dst, base, keywords),
        MakeFunction {
            dst,
            code,
            base,
            parts,
        } => frame.finish(dst, calls::make_function(frame, code, base, parts)),
        Return { src } => returns::return_value(thread, frame, frame.fetch(src)),

        GetIter { dst, src } => frame.finish(dst, protocol::iter(thread, &frame.fetch(src))?),
        ForIter { dst, iter, target } => generators::for_iter(thread, frame, dst, iter, target),
        Yield { dst, src } => {
            let item = frame.fetch(src);
            frame.advance();
            if dst.is_none() && frame.absorb(thread, &item) {
                return Ok(Flow::Continue);
            }
            generators::suspend(thread, frame, item)
        }
        GetYieldFromIter { dst, src } => frame.finish(
            dst,
            generators::delegate_for(thread, unit, frame.fetch(src))?,
        ),
        GetAwaitable { dst, src, origin } => {
            frame.finish(dst, awaitable(thread, frame.fetch(src), origin)?)
        }
        YieldFrom { dst, iter } => generators::yield_from(thread, frame, dst, iter),

        Raise { count: 0, .. } | Reraise { .. } => {
            raise!(RuntimeError, "No active exception to reraise")
        }
        Raise { base, count } => Err(exceptions::raised(thread, frame, base, count == 2)?),
        EnterExcept { saved, exception } => exceptions::enter_except(frame, saved, exception),
        LeaveExcept { saved } => exceptions::leave_except(frame, saved),
        JumpUnlessMatches {
            exception,
            class,
            target,
        } => {
            let matches = exception_matches(&frame.register(exception).get(), &frame.fetch(class))?;
            frame.branch(!matches, target)
        }

        Intrinsic {
            op, base, count, ..
        } => {
            let result =
                frame.consuming(base, count, |args| intrinsics::run(thread, frame, op, args))?;
            if let Some(register) = frame.result_register() {
                register.set(result);
            }
            frame.proceed()
        }
    }
}
