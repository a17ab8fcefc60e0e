//! The `builtins` module: its functions, and the names of the built-in types.

#![forbid(unsafe_code)]

mod code;
mod code_fields;
mod execution;
mod extremes;
mod iteration;
mod numbers;
mod objects;
mod trees;

use std::cell::OnceCell;

pub use execution::symbol_tables;

use crate::Global;
use crate::import::embedded;
use crate::prelude::*;
use crate::types::{Filter, Map};

pub fn namespace() -> &'static Obj<Dict> {
    static NAMESPACE: Global<OnceCell<&'static Obj<Dict>>> = Global::new(OnceCell::new());
    NAMESPACE.get_or_init(|| Dict::from_table(contents().table).leak())
}

fn contents() -> Namespace {
    let classes = [
        Bool::class(),
        ByteArray::class(),
        Bytes::class(),
        Class::class(),
        ClassMethod::class(),
        Complex::class(),
        Dict::class(),
        Enumerate::class(),
        Filter::class(),
        Float::class(),
        FrozenSet::class(),
        Int::class(),
        List::class(),
        Map::class(),
        MemoryView::class(),
        Object::class(),
        Property::class(),
        Range::class(),
        Reversed::class(),
        Set::class(),
        Slice::class(),
        StaticMethod::class(),
        Str::class(),
        Super::class(),
        Tuple::class(),
        Zip::class(),
    ];
    Namespace::new("builtins")
        .functions(execution::Execution::NATIVES)
        .functions(extremes::Extremes::NATIVES)
        .functions(iteration::Iteration::NATIVES)
        .functions(numbers::Numbers::NATIVES)
        .functions(objects::Objects::NATIVES)
        .functions(embedded::BUILTINS)
        .classes(classes)
        .classes(Exc::ALL.iter().map(|exception| exception.class()))
        .value("EnvironmentError", Exc::OSError.class())
        .value("IOError", Exc::OSError.class())
        .value("Ellipsis", Value::ELLIPSIS)
        .value("False", Value::FALSE)
        .value("None", Value::NONE)
        .value("NotImplemented", Value::NOT_IMPLEMENTED)
        .value("True", Value::TRUE)
}

/// Calls a special method that the value must have. `complaint` is given the name of its class.
#[inline]
fn call_required(
    thread: &mut Thread,
    value: &Value,
    name: Name,
    args: &[Value],
    complaint: impl FnOnce(String) -> String,
) -> PyResult {
    let result = protocol::call_special(thread, value, name, args)?;
    result.ok_or_else(|| Exc::TypeError.error(complaint(value.type_name())))
}
