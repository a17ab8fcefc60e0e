//! A lock for each module that is being imported, so that no other thread sees it half made.
//!
//! `importlib` takes these too. A thread never waits for itself, or for one that waits for it: it goes
//! on with the module as it is, as any circular import does.

use std::time::Duration;

use hashbrown::HashMap;

use crate::Late;
use crate::prelude::*;
use crate::runtime::{lock, signals};

/// Contention is rare and imports are slow, so a waiter just looks again after this long.
const PAUSE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
struct Holder {
    thread: u64,
    generation: u64,
}

static HOLDERS: Late<HashMap<TextBuf, Holder>> = Late::new();
/// The module that each waiting thread wants.
static WANTED: Late<HashMap<u64, TextBuf>> = Late::new();

/// The thread that is importing the module, unless a `fork` or the program's end has done away with it.
fn holder(name: &Text) -> Option<u64> {
    let holder = *HOLDERS.borrow().get(name)?;
    let is_alive = holder.generation == lock::generation() || holder.thread == lock::current_id();
    is_alive.then_some(holder.thread)
}

pub fn is_held(name: &Text) -> bool {
    holder(name).is_some()
}

fn would_deadlock(name: &Text) -> bool {
    let wanted = WANTED.borrow();
    let chain = std::iter::successors(holder(name), |thread| holder(wanted.get(thread)?));
    chain
        .take(wanted.len() + 1)
        .any(|thread| thread == lock::current_id())
}

/// Waits while another thread imports the module.
pub(super) fn wait_for(thread: &mut Thread, name: &Text) -> PyResult<()> {
    while is_held(name) && !would_deadlock(name) {
        thread.leave_leaf()?;
        WANTED.borrow_mut().insert(lock::current_id(), name.into());
        thread.blocking(|| std::thread::sleep(PAUSE));
        WANTED.borrow_mut().remove(&lock::current_id());
        signals::run_handlers(thread)?;
    }
    Ok(())
}

/// Tells whether it took the lock, which the caller must then release.
pub fn acquire(thread: &mut Thread, name: &Text) -> PyResult<bool> {
    wait_for(thread, name)?;
    if is_held(name) {
        return Ok(false);
    }
    let holder = Holder {
        thread: lock::current_id(),
        generation: lock::generation(),
    };
    HOLDERS.borrow_mut().insert(name.into(), holder);
    Ok(true)
}

pub fn release(name: &Text) {
    HOLDERS.borrow_mut().remove(name);
}
