//! Setting `f_lineno`, which is a debugger's `jump`.

use minipy_compiler::bytecode::{Place, plan_jump};

use super::events::Event;
use crate::interp::HANDLERS;
use crate::prelude::*;

pub(crate) fn jump_to_line(thread: &mut Thread, object: &FrameObject, line: i64) -> PyResult<()> {
    let progress = object.progress();
    let frame = match (progress.shown.get(), object.live_frame()) {
        (Some(event), Some(frame)) if event.allows_jump() => frame,
        (Some(Event::Start), _) => raise!(
            ValueError,
            "can't jump from the 'call' trace event of a new frame"
        ),
        (Some(_), _) => raise!(ValueError, "can only jump from a 'line' trace event"),
        (None, _) => raise!(ValueError, "f_lineno can only be set in a trace function"),
    };
    let jump = plan_jump(&frame.unit().code, frame.index(), line)
        .map_err(|reason| Exc::ValueError.error(reason))?;

    // The code there may read a variable without a check. The warning can run anything, so it comes first.
    let unbound = || {
        let locals = (0..).zip(&frame.unit().code.body().locals);
        let plain = locals.filter(|(_, local)| !local.is_cell);
        let registers = plain.map(|(reg, _)| frame.register(reg));
        registers.filter(|register| register.is_empty())
    };
    let count = unbound().count();
    if count > 0 {
        let plural = if count == 1 { "" } else { "s" };
        let origin = frame.index();
        let message = format!("assigning None to {count} unbound local{plural}");
        Exc::RuntimeWarning.warn(thread, message)?;
        if frame.index() != origin {
            raise!(ValueError, "the frame has jumped meanwhile");
        }
    }
    for register in unbound() {
        register.set(Value::NONE);
    }

    for (reg, is_saved_exception) in jump.dropped {
        let value = frame.register(reg).take();
        if is_saved_exception {
            HANDLERS.update(|count| count - 1);
            frame.handled.set(value);
        }
    }
    frame.jump(jump.target);
    progress.line.set(jump.line.into());
    progress.place.set(Some(Place::Instruction(frame.index())));
    progress.last.set(Some(frame.index()));
    progress.has_jumped.set(true);
    Ok(())
}
