//! The built-in functions that apply to any object, or to the running frame.

use super::call_required;
use super::iteration::Iteration;
use crate::interp::{find_attr_quickly, get_attr_quickly, set_attr_quickly};
use crate::prelude::*;
use crate::types::build_class;

/// Only a name that comes again is worth a place in the cache of attributes.
fn usual_name(name: &Value) -> Option<OwnedName> {
    Str::recent_name(name.downcast()?)
}

fn find_by_name(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<Option<Value>> {
    match usual_name(name) {
        Some(name) => find_attr_quickly(thread, object, &name),
        None => protocol::find_attr(thread, object, &*protocol::attribute_name(name)?),
    }
}

pub(super) struct Objects;

#[natives]
impl Objects {
    /// Run a class statement.
    fn __build_class__(
        thread: &mut Thread,
        body: &Obj<Function>,
        name: &Value,
        bases: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        build_class(thread, body, name, bases, keywords)
    }

    /// Return a number that no other object has while this one lives.
    #[leaf(pure)]
    fn id(value: &Value) -> u64 {
        value.bits()
    }

    /// Return a number that is the same for objects that are equal.
    #[leaf(reads)]
    fn hash(thread: &mut Thread, value: &Value) -> PyResult<i64> {
        Ok(protocol::hash(thread, value)? as i64)
    }

    /// Return whether the object can be called.
    #[leaf]
    fn callable(thread: &Thread, value: &Value) -> bool {
        protocol::is_callable(thread, value)
    }

    /// Return whether an object is an instance of a class, or of any in a tuple or a union.
    #[leaf(reads)]
    #[id(IsInstance)]
    fn isinstance(thread: &mut Thread, object: &Value, classes: &Value) -> PyResult<bool> {
        protocol::is_instance(thread, object, classes)
    }

    /// Return whether a class derives from another, or from any in a tuple or a union.
    #[leaf]
    #[id(IsSubclass)]
    fn issubclass(thread: &mut Thread, subclass: &Value, classes: &Value) -> PyResult<bool> {
        protocol::is_subclass(thread, subclass, classes)
    }

    /// Return text that shows the object to a programmer.
    #[leaf(reads)]
    fn repr(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
        protocol::repr(thread, value)
    }

    /// Return the object's repr, with all but ASCII escaped.
    fn ascii(thread: &mut Thread, value: &Value) -> PyResult<Ref<Str>> {
        protocol::ascii(thread, value)
    }

    /// Return the value as text, in the form that the specification asks for.
    #[leaf]
    #[defaults = "spec=''"]
    fn format(thread: &mut Thread, value: &Value, spec: Option<&Obj<Str>>) -> PyResult<Ref<Str>> {
        protocol::format(thread, value, spec.unwrap_or(intern!("")))
    }

    /// Return the object's attribute of this name, or the default if it has none.
    #[leaf(reads)]
    #[id(GetAttr)]
    fn getattr(
        thread: &mut Thread,
        object: &Value,
        name: &Value,
        default: Option<&Value>,
    ) -> PyResult {
        if let Some(default) = default {
            return Ok(find_by_name(thread, object, name)?.unwrap_or_else(|| default.clone()));
        }
        match usual_name(name) {
            Some(name) => get_attr_quickly(thread, object, &name),
            None => protocol::get_attr(thread, object, &*protocol::attribute_name(name)?),
        }
    }

    /// Return whether the object has an attribute of this name.
    #[leaf(reads)]
    #[id(HasAttr)]
    fn hasattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<bool> {
        Ok(find_by_name(thread, object, name)?.is_some())
    }

    /// Set the object's attribute of this name.
    #[leaf]
    fn setattr(thread: &mut Thread, object: &Value, name: &Value, value: &Value) -> PyResult<()> {
        if let Some(name) = usual_name(name) {
            return set_attr_quickly(thread, object, &name, value.clone());
        }
        let name = &*protocol::attribute_name(name)?;
        protocol::set_attr(thread, object, name, Some(value.clone()))
    }

    /// Delete the object's attribute of this name.
    fn delattr(thread: &mut Thread, object: &Value, name: &Value) -> PyResult<()> {
        protocol::set_attr(thread, object, &*protocol::attribute_name(name)?, None)
    }

    /// Return the sorted names of the object's attributes, or of the local variables.
    fn dir(thread: &mut Thread, object: Option<&Value>) -> PyResult<Vec<Value>> {
        let names = if let Some(object) = object {
            let complaint = |_| "object does not provide __dir__".into();
            call_required(thread, object, intern!("__dir__"), &[], complaint)?
        } else {
            let locals = Self::locals(thread)?;
            protocol::call_method(thread, &locals, intern!("keys"), &[])?
        };
        Iteration::sorted(thread, &names, None, None)
    }

    /// Return the object's __dict__, or the local variables.
    fn vars(thread: &mut Thread, object: Option<&Value>) -> PyResult {
        let Some(object) = object else {
            return Self::locals(thread);
        };
        let dict = protocol::find_attr(thread, object, intern!("__dict__"))?;
        dict.ok_or_else(|| Exc::TypeError.error("vars() argument must have __dict__ attribute"))
    }

    /// Return the dict of the global variables.
    fn globals(thread: &mut Thread) -> Option<Ref<Dict>> {
        Some(thread.frame()?.function.globals.clone())
    }

    /// Return the local variables. In a function, that is a copy.
    fn locals(thread: &mut Thread) -> PyResult {
        match thread.frame() {
            Some(frame) => Ok(frame.locals(thread)),
            None => raise!(SystemError, "frame does not exist"),
        }
    }

    /// End the program.
    fn exit(#[named] code: Option<&Value>) -> PyResult<()> {
        Err(Exc::SystemExit.with_args([code.cloned().into()]))
    }

    /// End the program.
    fn quit(#[named] code: Option<&Value>) -> PyResult<()> {
        Self::exit(code)
    }
}
