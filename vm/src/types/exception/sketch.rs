//! What compiled code leaves in place of a traceback that will hardly be read.
//!
//! It does so only for an exception that a handler catches without naming it. Such a one can be seen
//! only as the exception that its frame is handling, or by being raised again, and both first
//! [complete](Exception::complete_traceback) it.

use super::Traceback;
use crate::prelude::*;
use crate::seams::interpreter::Frame;

/// A list of values. First is the index of the instruction at which the exception reached the frame that
/// caught it. Then, for each frame that it ended, from the outermost: the function, that index, and the locals.
#[repr(C)]
pub struct Sketch {
    pub first: Value,
    /// Another, or `None`.
    pub rest: Value,
}

class!(Sketch, "traceback_sketch", [first, rest]);

impl Exception {
    /// `catcher` is the frame that is handling it.
    pub(crate) fn complete_traceback(&self, catcher: Frame) {
        let Some(sketch) = self.traceback.to_ref::<Sketch>() else {
            return;
        };
        let links = std::iter::successors(Some(sketch), |link| link.rest.to_ref());
        let mut values = links.map(|link| link.first.clone());
        let index =
            |value: Option<Value>| value.and_then(|it| it.small_int()).unwrap_or(0) as usize;

        let mut caller = FrameObject::of(catcher);
        caller.index.set(index(values.next()));
        let mut frames = vec![caller.clone()];
        while let Some(function) = values.next().and_then(|it| it.to_ref::<Function>()) {
            let index = index(values.next());
            let locals = values.by_ref().take(function.unit.code.body().locals.len());
            caller = FrameObject::ended(function, index, locals, caller);
            frames.push(caller.clone());
        }

        self.traceback.set(Value::NONE);
        for frame in frames.into_iter().rev() {
            let index = frame.index.get();
            Traceback::add_to(self, frame, index);
        }
    }
}
