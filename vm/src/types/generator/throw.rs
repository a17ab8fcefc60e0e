//! Raising an exception inside a suspended frame.

use minipy_compiler::bytecode::Instr;

use crate::prelude::*;
use crate::runtime::report;
use crate::seams::interpreter::{Return, State, unwind};

impl Generator {
    /// Raises `error` where the frame is suspended, which may be inside a delegate.
    /// With `closes_delegate`, a `GeneratorExit` closes that, and is not thrown into it.
    pub(super) fn inject(
        &self,
        thread: &mut Thread,
        mut error: PyErr,
        closes_delegate: bool,
    ) -> PyResult<Resumed> {
        thread.check_stack()?;
        if self.is_finished() {
            self.check_reusable()?;
            return Err(error);
        }
        if let Some(delegate) = self.delegate() {
            if closes_delegate && error.is(Exc::GeneratorExit) {
                if let Err(raised) = self.as_running(thread, |thread| close(thread, &delegate)) {
                    error = raised;
                }
            } else if let Some(throw) = protocol::find_attr(thread, &delegate, intern!("throw"))? {
                let args = [error.0.into()];
                let outcome =
                    self.as_running(thread, |thread| protocol::call(thread, &throw, &args));
                match Resumed::of(outcome) {
                    Ok(Resumed::Returned(result)) => return self.end_delegation(thread, result),
                    Ok(yielded) => return Ok(yielded),
                    Err(raised) => error = raised,
                }
            }
        }
        if self.is_finished() {
            return Err(error);
        }
        self.link(thread, Return::Entry)?;
        // Its context is what this frame is handling, and never what the thrower is.
        if let Some(handled) = self.0.handled_exception() {
            error.chain_to(handled);
        }
        unwind::propagate(thread, error)?;
        self.run(thread)
    }

    /// Calls a method of the delegate, which must see this frame as its caller.
    fn as_running(
        &self,
        thread: &mut Thread,
        call: impl FnOnce(&mut Thread) -> PyResult,
    ) -> PyResult {
        // Looking the method up may have run this generator.
        if self.state() != State::Suspended {
            return call(thread);
        }
        self.link(thread, Return::Entry)?;
        let outcome = call(thread);
        self.0.suspend(thread);
        outcome
    }

    fn end_delegation(&self, thread: &mut Thread, result: Value) -> PyResult<Resumed> {
        let (State::Suspended, Instr::YieldFrom { dst, iter }) = (self.state(), self.0.instr())
        else {
            return Ok(Resumed::Returned(result));
        };
        self.link(thread, Return::Entry)?;
        self.0.register(iter).clear();
        self.0.register(dst).set(result);
        self.0.advance();
        self.run(thread)
    }
}

fn close(thread: &mut Thread, delegate: &Value) -> PyResult {
    match protocol::find_attr(thread, delegate, intern!("close")) {
        Ok(Some(close)) => return protocol::call(thread, &close, &[]),
        Ok(None) => {}
        Err(error) => report(thread, "closing generator", delegate, error),
    }
    Ok(Value::NONE)
}

pub(super) fn report(thread: &mut Thread, action: &str, subject: &Value, error: PyErr) {
    let message = format!("Exception ignored while {action}");
    report::unraisable_about(thread, &message, subject, error);
}

pub(super) fn warn_of_old_signature(
    thread: &mut Thread,
    method: &str,
    value: Option<&Value>,
) -> PyResult<()> {
    if value.is_none() {
        return Ok(());
    }
    let message = format!(
        "the (type, exc, tb) signature of {method}() is deprecated, use the single-arg signature instead."
    );
    Exc::DeprecationWarning.warn(thread, message)
}

/// What to raise for these arguments of `throw`. If making it fails, that failure is what to raise.
pub(super) fn exception_of(
    thread: &mut Thread,
    exception: &Value,
    value: Option<&Value>,
    traceback: Option<&Value>,
) -> PyResult<PyErr> {
    if traceback.is_some_and(|traceback| !traceback.is_a::<Traceback>()) {
        raise!(
            TypeError,
            "throw() third argument must be a traceback object"
        );
    }
    let value = value.and_then(Value::given);
    let error = match exception.to_ref::<Exception>() {
        Some(_) if value.is_some() => {
            raise!(
                TypeError,
                "instance exception may not have a separate value"
            )
        }
        Some(instance) => PyErr(instance),
        None if Exception::is_class(exception) => instance_of(thread, exception, value),
        None => raise!(
            TypeError,
            "exceptions must be classes or instances deriving from BaseException, not {}",
            exception.type_name()
        ),
    };
    if let Some(traceback) = traceback {
        error.0.traceback.set(traceback.clone());
    }
    Ok(error)
}

fn instance_of(thread: &mut Thread, class: &Value, value: Option<&Value>) -> PyErr {
    let args = match value {
        None => &[][..],
        Some(value) if let Some(args) = value.downcast::<Tuple>() => args.items(),
        Some(value) => {
            if let Some(instance) = value.to_ref::<Exception>()
                && class
                    .downcast()
                    .is_some_and(|class| value.is_instance(class))
            {
                return PyErr(instance);
            }
            std::slice::from_ref(value)
        }
    };
    let made = match protocol::call(thread, class, args) {
        Ok(made) => made,
        Err(failure) => return failure,
    };
    match made.to_ref() {
        Some(instance) => PyErr(instance),
        None => Exception::not_an_instance(thread, class, Text::new(&made.type_name())),
    }
}
