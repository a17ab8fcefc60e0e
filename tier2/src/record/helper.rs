//! Calls from a trace to Rust.
//!
//! A helper's body is a plain function of the thread and of its arguments, which it takes as an array
//! or as a slice. It must fail before it has any effect, because tier 1 then runs the instruction again.

use minipy_vm::prelude::*;

use super::Recorder;
use crate::helpers::Leaf;
use crate::ir::names::{self, Meaning};
use crate::ir::{Op, Val};

#[derive(Clone, Copy)]
pub(super) struct Helper {
    /// For listings.
    pub name: &'static str,
    pub entry: Leaf,
}

pub(super) trait Arguments<'a> {
    fn of(args: &'a [Value]) -> Self;
}

impl<'a> Arguments<'a> for &'a [Value] {
    #[inline(always)]
    fn of(args: &'a [Value]) -> Self {
        args
    }
}

impl<'a, const N: usize> Arguments<'a> for &'a [Value; N] {
    #[inline(always)]
    fn of(args: &'a [Value]) -> Self {
        match args.try_into() {
            Ok(args) => args,
            Err(_) => unreachable!("the recorder passes what the helper takes"),
        }
    }
}

/// The [`Helper`] with this body. If a variant follows, the body takes that as a last argument.
macro_rules! helper {
    ($body:ident $(, $kind:ident::$variant:ident)?) => {{
        unsafe extern "C" fn entry(thread: *mut Thread, args: *const Value, count: usize) -> u64 {
            // SAFETY: a trace passes its thread, and that many values that outlive the call.
            let (thread, args) = unsafe { (&mut *thread, std::slice::from_raw_parts(args, count)) };
            let args = $crate::record::helper::Arguments::of(args);
            let result = thread.as_leaf(|thread| $body(thread, args $(, $kind::$variant)?));
            minipy_vm::IntoResult::into_result(result).map_or(0, Value::into_bits)
        }
        $crate::record::helper::Helper {
            name: concat!(stringify!($body) $(, ":", stringify!($variant))?),
            entry,
        }
    }};
}

/// The helper for one of these variants of an enum, or `None` for another. Each has its own copy of
/// the body, so that nothing is decoded when it runs.
macro_rules! helper_for {
    ($value:expr, $body:ident, $kind:ident::{$($variant:ident),*}) => {
        match $value {
            $($kind::$variant => Some($crate::record::helper::helper!($body, $kind::$variant)),)*
            #[allow(unreachable_patterns)]
            _ => None,
        }
    };
}

pub(super) use {helper, helper_for};

/// For a helper's argument whose exact class the trace has guarded.
#[inline(always)]
pub(super) fn exactly<T: Payload>(value: &Value) -> &Obj<T> {
    value.exact().expect("the trace has guarded its class")
}

/// For a helper's argument whose class, which may be a subclass, the trace has guarded.
#[inline(always)]
pub(super) fn instance_of<T: Payload>(value: &Value) -> &Obj<T> {
    value.downcast().expect("the trace has guarded its class")
}

/// For a helper's argument that the recorder has made of a name.
#[inline(always)]
pub(super) fn as_name(name: &Value) -> Name<'_> {
    // SAFETY: the recorder passes such helpers only interned names.
    unsafe { Interned::at(name.bits()) }
}

/// For a helper's argument that the trace has boxed from a count or a position.
#[inline(always)]
pub(super) fn unbox_usize(value: &Value) -> usize {
    value.small_int().unwrap_or_default() as usize
}

/// Fails a helper, and so leaves the instruction to tier 1.
pub(super) fn decline(thread: &mut Thread) -> PyResult {
    thread.leave_leaf()?;
    unreachable!("a helper runs as a leaf")
}

impl Recorder<'_> {
    /// Calls a helper that changes nothing.
    pub(super) fn query(&mut self, helper: Helper, args: &[Val]) -> Val {
        self.call_helper(Op::CallQuery, helper, args)
    }

    /// Calls a helper that changes only the tables of dicts and sets, and what no trace reads inline.
    pub(super) fn update(&mut self, helper: Helper, args: &[Val]) -> Val {
        self.call_helper(Op::CallUpdate, helper, args)
    }

    /// Calls a helper that may change any object.
    pub(super) fn mutate(&mut self, helper: Helper, args: &[Val]) -> Val {
        self.call_helper(Op::CallLeaf, helper, args)
    }

    pub(super) fn call_helper(&mut self, op: Op, helper: Helper, args: &[Val]) -> Val {
        self.call_function(op, helper.name, helper.entry as usize, args)
    }

    pub(super) fn call_function(
        &mut self,
        op: Op,
        name: &str,
        address: usize,
        args: &[Val],
    ) -> Val {
        names::remember(Meaning::Function, address as i64, || name.into());
        self.trace.emit_with(op, args, address)
    }
}
