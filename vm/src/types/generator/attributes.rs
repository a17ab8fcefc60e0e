//! The attributes that all three kinds of generator have.

use crate::prelude::*;
use crate::seams::interpreter::State;

pub(super) struct Named;

#[natives]
impl Named {
    fn __repr__(this: &Obj<Generator>) -> TextBuf {
        let kind = this.view().type_name();
        let name = protocol::plain_str(&Self::__qualname__(this));
        text!("<{kind} object {name} at {:#x}>", this.address())
    }

    /// The name of the function that made it.
    #[getter]
    fn __name__(this: &Generator) -> Value {
        this.0.function.__name__()
    }

    #[setter]
    fn set___name__(thread: &mut Thread, this: &Generator, name: Option<&Value>) -> PyResult<()> {
        this.0.unshare_function(thread);
        this.0.function.set___name__(name)
    }

    /// The qualified name of the function that made it.
    #[getter]
    pub(super) fn __qualname__(this: &Generator) -> Value {
        this.0.function.__qualname__()
    }

    #[setter]
    fn set___qualname__(
        thread: &mut Thread,
        this: &Generator,
        name: Option<&Value>,
    ) -> PyResult<()> {
        this.0.unshare_function(thread);
        this.0.function.set___qualname__(name)
    }
}

/// The same attributes, under each kind's own prefix.
macro_rules! state_attributes {
    ($owner:ident: $running:ident $suspended:ident $frame:ident $code:ident $delegate:ident) => {
        pub(super) struct $owner;

        #[natives]
        impl $owner {
            #[getter]
            fn $running(this: &Generator) -> bool {
                this.state() == State::Running || this.0.is_advancing.get()
            }

            #[getter]
            fn $suspended(this: &Generator) -> bool {
                this.state() == State::Suspended
            }

            #[getter]
            #[frames]
            fn $frame(this: &Generator) -> Option<Ref<FrameObject>> {
                (!this.is_finished()).then(|| FrameObject::of(this.frame()))
            }

            #[getter]
            fn $code(this: &Generator) -> Ref<Unit> {
                this.0.function.unit.clone()
            }

            #[getter]
            fn $delegate(this: &Generator) -> Option<Value> {
                this.delegate()
            }
        }
    };
}

state_attributes!(GeneratorState: gi_running gi_suspended gi_frame gi_code gi_yieldfrom);
state_attributes!(CoroutineState: cr_running cr_suspended cr_frame cr_code cr_await);
state_attributes!(AsyncState: ag_running ag_suspended ag_frame ag_code ag_await);
