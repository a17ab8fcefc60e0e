//! Running the finalizers of all that is alive as the program ends. Nothing is freed.
//!
//! The script's own variables go first, in their order, and then other objects. Files are closed last
//! and from the outside in, since the rest may write to them. The standard streams stay open.

use std::collections::HashSet;

use minipy_vm::heap::{self, Layer};
use minipy_vm::import;
use minipy_vm::prelude::*;
use minipy_vm::runtime::{poll, stream};

/// A finalizer may open a file and leave it open. One that always makes more work does not get its way.
const MOST_ROUNDS: usize = 3;

/// The name in `sys` of each standard stream, and of its original.
fn standard_names() -> [(Name<'static>, Name<'static>); 3] {
    [
        (intern!("stdin"), intern!("__stdin__")),
        (intern!("stdout"), intern!("__stdout__")),
        (intern!("stderr"), intern!("__stderr__")),
    ]
}

pub fn run_all(thread: &mut Thread, globals: &Dict) {
    // A stream that has been replaced must wait for its turn, like any other.
    let _replaced = standard_names().map(|(name, _)| import::sys_attribute(thread, name));
    let standard = restore_standard_streams(thread);

    for _ in 0..MOST_ROUNDS {
        let mut objects = unfinalized(thread, globals);
        objects.retain(|object| !standard.iter().any(|stream| stream.is(object)));
        let may_make_more = objects
            .iter()
            .any(|object| !object.class().is_built_in || Layer::of(object) != Layer::Other);

        heap::order_for_finalizing(&mut objects, is_private);
        for object in &objects {
            // It may be another wrapper of the same buffer or descriptor.
            if Layer::of(object) != Layer::Other {
                flush_originals(thread);
            }
            heap::finalize_early(object);
            poll::run_finalizers(thread);
        }
        if !may_make_more {
            break;
        }
    }
}

/// Puts back the original standard streams that are still open, and gives all of their layers.
fn restore_standard_streams(thread: &mut Thread) -> Vec<Value> {
    let mut layers = Vec::new();
    for (name, original) in standard_names() {
        let Some(original) = import::sys_attribute(thread, original) else {
            continue;
        };
        let closed = protocol::get_attr(thread, &original, intern!("closed"));
        if !closed.is_ok_and(|closed| closed.is(&Value::FALSE)) {
            continue;
        }

        import::set_sys_attribute(thread, name, original.clone());
        let mut layer = original;
        for inner in [intern!("buffer"), intern!("raw")] {
            layers.push(layer.clone());
            layer = protocol::get_attr(thread, &layer, inner).unwrap_or(layer);
        }
        layers.push(layer);
    }
    layers
}

/// Whatever fails here is still waiting for the last flush, which reports it.
fn flush_originals(thread: &mut Thread) {
    stream::flush(thread, intern!("__stdout__")).ok();
    stream::flush(thread, intern!("__stderr__")).ok();
}

fn unfinalized(thread: &Thread, globals: &Dict) -> Vec<Value> {
    let variables = globals.snapshot(thread).into_iter().map(|(_, value)| value);
    let mut objects: Vec<Value> = variables.filter(heap::awaits_finalizer).collect();

    // A thread that was stopped may be in the middle of a `with` that a generator stands behind.
    let is_alone = thread.all_stack_tops().count() == 1;
    let others = heap::finalizable_objects().into_iter();
    objects.extend(others.filter(|object| is_alone || object.downcast::<Generator>().is_none()));

    let mut seen = HashSet::new();
    objects.retain(|object| seen.insert(object.bits()));
    objects
}

/// Through a class, a module or code, everything holds everything.
fn is_private(object: &Value) -> bool {
    object.downcast::<Class>().is_none()
        && object.downcast::<Module>().is_none()
        && object.downcast::<Unit>().is_none()
}
