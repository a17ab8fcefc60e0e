//! `atexit`: functions to call when the program ends.

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::report;

pub fn module() -> Namespace {
    Namespace::new("atexit").functions(AtExit::NATIVES)
}

/// Tuples of a function, its arguments and its keywords, oldest first.
static CALLBACKS: Global<OnceCell<&'static Obj<List>>> = Global::new(OnceCell::new());

fn callbacks() -> &'static Obj<List> {
    CALLBACKS.get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
}

fn parts(callback: &Value) -> &[Value; 3] {
    let items = callback
        .downcast::<Tuple>()
        .and_then(|tuple| tuple.items().first_chunk());
    items.expect("`register` made it")
}

/// Calls the functions that are registered now, the latest first, and forgets them all.
pub fn run_callbacks(thread: &mut Thread) {
    let Some(callbacks) = CALLBACKS.get() else {
        return;
    };
    let registered = callbacks.items(thread).to_vec();
    for callback in registered.iter().rev() {
        let [function, args, keywords] = parts(callback);
        if let Err(error) = protocol::call_unpacking(thread, function, args, Some(keywords)) {
            report::unraisable_about(
                thread,
                "Exception ignored in atexit callback",
                function,
                error,
            );
        }
    }
    callbacks.edit(thread, Vec::clear);
}

struct AtExit;

#[natives]
impl AtExit {
    /// Have a function called with these arguments when the program ends, and return it.
    fn register(
        thread: &mut Thread,
        function: &Value,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        if !protocol::is_callable(thread, function) {
            raise!(TypeError, "the first argument must be callable");
        }
        let callback = (
            function.clone(),
            Tuple::new(args.iter().cloned()),
            keywords.to_dict(thread),
        );
        callbacks().push(thread, callback.into())?;
        Ok(function.clone())
    }

    /// Cancel every call of this function that has been registered.
    fn unregister(thread: &mut Thread, function: &Value) -> PyResult<()> {
        // A comparison may register or unregister too, so the list is looked at afresh after each.
        let mut index = callbacks().items(thread).len();
        while index > 0 {
            index -= 1;
            let callback = callbacks().items(thread)[index].clone();
            let [registered, ..] = parts(&callback);
            if function.is(registered) || protocol::equal(thread, function, registered)? {
                callbacks().edit(thread, |all| all.retain(|other| !other.is(&callback)));
            }
            index = index.min(callbacks().items(thread).len());
        }
        Ok(())
    }

    /// Call the registered functions now, the latest first.
    fn _run_exitfuncs(thread: &mut Thread) {
        run_callbacks(thread);
    }

    /// Cancel all of the registered calls.
    fn _clear(thread: &mut Thread) {
        callbacks().edit(thread, Vec::clear);
    }

    /// Return how many calls are registered.
    fn _ncallbacks(thread: &Thread) -> usize {
        callbacks().items(thread).len()
    }
}
