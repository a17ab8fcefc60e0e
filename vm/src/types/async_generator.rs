//! Asynchronous generators: generators whose every step is something to await.

use minipy_compiler::bytecode::Instr;

use crate::prelude::*;

pub(super) struct AsyncGenerator;

/// Runs the generator to its next `yield`, passing on whatever it awaits before that.
struct Advance {
    generator: Ref<Generator>,
    /// What to send or to raise first.
    opening: Slot,
    raises: bool,
    closes: bool,
}

class!(Advance, "async_generator_asend", [generator, opening], natives: &[Advance::NATIVES]);

fn advance(generator: &Obj<Generator>, opening: Value, raises: bool, closes: bool) -> Value {
    Ref::new(Advance { generator: generator.to_ref(), opening: Slot::new(opening), raises, closes }).into()
}

#[natives]
impl AsyncGenerator {
    fn __aiter__(this: &Value) -> Value {
        this.clone()
    }
    fn __anext__(this: &Obj<Generator>) -> Value {
        advance(this, Value::NONE, false, false)
    }
    fn asend(this: &Obj<Generator>, value: &Value) -> Value {
        advance(this, value.clone(), false, false)
    }
    fn athrow(this: &Obj<Generator>, exception: &Value) -> Value {
        advance(this, exception.clone(), true, false)
    }
    fn aclose(this: &Obj<Generator>) -> Value {
        advance(this, Exc::GeneratorExit.class().into(), true, true)
    }
}

impl Advance {
    fn settle(&self, outcome: PyResult) -> PyResult {
        match outcome {
            Ok(awaited) if matches!(self.generator.0.instr(), Instr::YieldFrom { .. }) => Ok(awaited),
            Ok(_) if self.closes => raise!(RuntimeError, "async generator ignored GeneratorExit"),
            Ok(item) => Err(Exc::StopIteration.with_args([item])),
            Err(error) if self.closes && (error.is(Exc::GeneratorExit) || error.is(Exc::StopIteration)) => {
                Err(Exc::StopIteration.with_args([]))
            }
            Err(error) if error.is(Exc::StopIteration) => Err(Exc::StopAsyncIteration.with_args([])),
            Err(error) => Err(error),
        }
    }
}

#[natives]
impl Advance {
    fn __await__(this: &Value) -> Value {
        this.clone()
    }
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }
    fn __next__(&self, thread: &mut Thread) -> PyResult {
        self.send(thread, &Value::NONE)
    }
    fn throw(&self, thread: &mut Thread, exception: &Value) -> PyResult {
        self.settle(self.generator.throw(thread, exception))
    }

    fn send(&self, thread: &mut Thread, value: &Value) -> PyResult {
        match self.opening.take().filled() {
            Some(exception) if self.raises => self.throw(thread, &exception),
            opening => self.settle(self.generator.send(thread, opening.as_ref().unwrap_or(value))),
        }
    }
}
