//! What compiled code leaves in place of a traceback that will hardly be read.
//!
//! If any code can get hold of the exception, the sketch has the object of the frame that caught it.
//! Otherwise the exception can be seen only as the one that its frame is handling, or by being raised
//! again, and both know the frame. Whoever looks first [completes](Exception::complete_traceback) it.

use super::Traceback;
use crate::prelude::*;
use crate::seams::interpreter::Frame;

/// A list of values. First is the object of the frame that caught the exception, if it is there, and the
/// index of the instruction at which that was reached. Then, for each frame that it ended, from the
/// outermost: the function, that index, and the locals.
#[repr(C)]
pub struct Sketch {
    pub first: Value,
    /// Another, or `None`.
    pub rest: Value,
}

class!(Sketch, "traceback_sketch", [first, rest]);

impl Exception {
    /// `handling` is the frame that is handling it, if that is known.
    #[inline]
    pub(crate) fn complete_traceback(&self, handling: Option<Frame>) {
        if let Some(sketch) = self.traceback.to_ref() {
            self.draw(sketch, handling);
        }
    }

    fn draw(&self, sketch: Ref<Sketch>, handling: Option<Frame>) {
        self.traceback.set(Value::NONE);
        let links = std::iter::successors(Some(sketch), |link| link.rest.to_ref());
        let mut values = links.map(|link| link.first.clone()).peekable();
        let index =
            |value: Option<Value>| value.and_then(|it| it.small_int()).unwrap_or(0) as usize;

        let known = values.next_if(Value::is_a::<FrameObject>);
        let caught_at = index(values.next());
        let mut caller = match (known.and_then(|it| it.to_ref()), handling) {
            (Some(object), _) => object,
            (None, Some(frame)) => {
                let object = FrameObject::of(frame);
                object.index.set(caught_at);
                object
            }
            // Only a tool such as `gc.get_objects` can have found it.
            (None, None) => return,
        };

        let mut entries = vec![(caller.clone(), caught_at)];
        while let Some(function) = values.next().and_then(|it| it.to_ref::<Function>()) {
            let index = index(values.next());
            let locals = values.by_ref().take(function.unit.code.body().locals.len());
            caller = FrameObject::ended(function, index, locals, caller);
            entries.push((caller.clone(), index));
        }
        for (frame, index) in entries.into_iter().rev() {
            Traceback::add_to(self, frame, index);
        }
    }
}
