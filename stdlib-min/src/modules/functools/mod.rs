//! `_functools`.

mod key_wrapper;
mod lru_cache;
mod partial;

use minipy_vm::import::embedded::Embedded;
use minipy_vm::interp::callback_loop;
use minipy_vm::prelude::*;

use crate::support::interrupts;
use key_wrapper::KeyWrapper;
use partial::{Partial, Placeholder};

pub fn module() -> Namespace {
    Namespace::new("_functools")
        .functions(Functools::NATIVES)
        .classes([
            lru_cache::Cached::class(),
            Partial::class(),
            Placeholder::class(),
        ])
        .value("Placeholder", Placeholder::get())
}

/// `__get__`, for a callable that acts as a function does.
fn bound_unless_none(callable: &Value, instance: &Value) -> Value {
    match instance.given() {
        Some(instance) => Method::bind(callable.clone(), instance.clone()),
        None => callable.clone(),
    }
}

struct Functools;

#[natives]
impl Functools {
    /// Turn a function that compares two items into a key function.
    fn cmp_to_key(#[named] mycmp: &Value) -> Ref<KeyWrapper> {
        KeyWrapper::new(mycmp.clone(), Value::EMPTY)
    }

    /// Combine the items into one, from left to right, with a function of two arguments.
    fn reduce(
        thread: &mut Thread,
        function: &Value,
        iterable: &Value,
        #[named] initial: Option<&Value>,
    ) -> PyResult {
        let items = match protocol::iter(thread, iterable) {
            Err(error) if error.is(Exc::TypeError) => {
                raise!(TypeError, "reduce() arg 2 must support iteration")
            }
            items => items?,
        };
        let first = match initial {
            Some(initial) => Some(initial.clone()),
            None => protocol::next(thread, &items)?,
        };
        let Some(mut total) = first else {
            raise!(
                TypeError,
                "reduce() of empty iterable with no initial value"
            )
        };

        // A loop in Python would call the `__iter__` of any other iterator again.
        if items.class().next.is_some()
            && let Some(reduced) = callback_loop(thread, Embedded::ReduceLoop, function, &items)?
        {
            return protocol::call(thread, &reduced, &[function.clone(), items, total]);
        }
        while let Some(item) = protocol::next(thread, &items)? {
            total = protocol::call(thread, function, &[total, item])?;
            interrupts::allow(thread)?;
        }
        Ok(total)
    }
}
