//! `_syntax`: the compiler's table of the classes of node, from which `_ast.py` makes them.

use minipy_compiler::tree::{self, Field, NodeClass, Quantity};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    let classes: Vec<Value> = tree::classes().map(describe_class).collect();
    Namespace::new("_syntax").value("CLASSES", classes)
}

fn describe_class(class: &NodeClass) -> Value {
    let names = class
        .fields
        .iter()
        .map(|field| Str::intern(field.name).into());
    let types = class.fields.iter().map(describe_type);
    Tuple::new([
        class.name.into(),
        class.family.into(),
        Tuple::new(names).into(),
        Tuple::new(types).into(),
        class.has_span.into(),
    ])
    .into()
}

/// In the notation of the `ast` module's documentation.
fn describe_type(field: &Field) -> Value {
    let suffix = match field.quantity {
        Quantity::One => "",
        Quantity::Optional => "?",
        Quantity::List => "*",
        Quantity::ListOfOptional => "?*",
    };
    Str::intern(&format!("{}{suffix}", field.type_name)).into()
}
