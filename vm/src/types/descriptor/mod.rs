//! The built-in descriptors, and `super`.

mod getset;
mod member;
mod property;

mod super_proxy;
mod tuple_field;
mod wrappers;

pub use getset::GetSet;
pub use member::Member;
pub use property::Property;
pub use super_proxy::Super;
pub use tuple_field::TupleField;
pub use wrappers::{ClassMethod, StaticMethod, wrapped_function};

use crate::Global;
use crate::prelude::*;
use crate::runtime::assumption::{Assumption, Change};

fn check_owner(name: &dyn std::fmt::Display, owner: &Obj<Class>, object: &Value) -> PyResult<()> {
    if !object.is_instance(owner) {
        raise!(
            TypeError,
            "descriptor '{name}' for '{}' objects doesn't apply to a '{}' object",
            owner.display_name(),
            object.type_name()
        );
    }
    Ok(())
}

/// No property, class method or static method is initialized again. Hardly any program does that, so
/// one assumption serves for all.
pub static DESCRIPTORS_KEEP_FUNCTIONS: Global<Assumption> = Global::new(Assumption::new());

fn rewrap(slot: &Slot, function: Value) {
    if !slot.replace(function).is_none() {
        DESCRIPTORS_KEEP_FUNCTIONS.revoke(Change::Descriptor);
    }
}

fn is_abstract(thread: &mut Thread, function: &Value) -> PyResult<bool> {
    let flag = protocol::find_attr(thread, function, intern!("__isabstractmethod__"))?;
    protocol::truth(thread, &flag.into())
}
