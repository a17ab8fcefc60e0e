//! Calls into C libraries that may call back into Python.

#![expect(
    unsafe_code,
    reason = "a callback finds its thread through a raw pointer"
)]

use std::cell::Cell;
use std::ptr::NonNull;

use minipy_vm::prelude::*;
use minipy_vm::runtime::lock::Unlocked;

thread_local! {
    /// Set only while this thread is in C code that [`call_out`] has called.
    static WAITING: Cell<Option<NonNull<Unlocked<'static>>>> = const { Cell::new(None) };
}

struct Unchecked<T>(T);

// SAFETY: it never leaves its thread. `Send` is asked for only to keep values from the unlocked code.
unsafe impl<T> Send for Unchecked<T> {}

impl<T> Unchecked<T> {
    fn into_inner(self) -> T {
        self.0
    }
}

/// Lets other threads run during `call`, and lets it use [`call_in`].
///
/// # Safety
/// `call` touches no value, except inside `call_in`.
pub unsafe fn call_out<R>(thread: &mut Thread, call: impl FnOnce() -> R) -> R {
    let call = Unchecked(call);
    thread.blocking_between_calls(move |unlocked| {
        WAITING.set(Some(NonNull::from(unlocked).cast()));
        let result = call.into_inner()();
        WAITING.set(None);
        result
    })
}

/// Runs `body` under the global lock. Gives `None` if the C code was not reached through [`call_out`].
pub fn call_in<R: Send>(body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    let mut waiting = WAITING.take()?;
    // SAFETY: `call_out` is still running below this, and taking the pointer made this its only user.
    let result = unsafe { waiting.as_mut() }.locked(body);
    WAITING.set(Some(waiting));
    Some(result)
}
