//! The functions of `sys` that look at the calls in progress.

use minipy_vm::interp::{self, ActiveFrame};
use minipy_vm::prelude::*;

fn frame_at(thread: &Thread, depth: Option<i64>) -> Option<ActiveFrame<'_>> {
    let depth = depth.unwrap_or(0).max(0);
    thread.stack().nth(depth as usize)
}

pub struct Stack;

#[natives]
impl Stack {
    /// Return the exception that is being handled, or None.
    fn exception(thread: &Thread) -> Option<Ref<Exception>> {
        interp::handled_exception(thread)
    }

    /// Return the class, the value and the traceback of the exception that is being handled.
    fn exc_info(thread: &Thread) -> (Value, Value, Value) {
        let Some(error) = interp::handled_exception(thread) else {
            return (Value::NONE, Value::NONE, Value::NONE);
        };
        let class = error.as_value().class().into();
        (class, error.to_value(), error.__traceback__())
    }

    /// Return the frame that is so many calls out from the caller's.
    #[defaults = "depth=0"]
    fn _getframe(thread: &mut Thread, depth: Option<i64>) -> PyResult<Ref<FrameObject>> {
        let Some(frame) = frame_at(thread, depth) else {
            raise!(ValueError, "call stack is not deep enough")
        };
        let object = frame.object();
        audit!(thread, "sys._getframe", object.clone());
        Ok(object)
    }

    /// Return the name of the module of the frame that is so many calls out, or None.
    #[defaults = "depth=0"]
    fn _getframemodulename(thread: &Thread, #[named] depth: Option<i64>) -> Option<Value> {
        let frame = frame_at(thread, depth)?;
        frame
            .function()
            .globals
            .get_str(thread, intern!("__name__"))
    }

    /// Return each thread's innermost frame, by the thread's id.
    fn _current_frames(thread: &Thread) -> Ref<Dict> {
        let mut frames = Vec::new();
        for (id, frame) in thread.all_stack_tops() {
            if let Some(frame) = frame {
                frames.push((id.into(), frame.object().into()));
            }
        }
        Dict::of_constants(frames)
    }
}
