//! The `builtins` module, and the methods of the built-in types.

#![forbid(unsafe_code)]

mod array;
mod class;
mod code;
mod dict;
mod exceptions;
mod execution;
mod float;
mod functions;
mod iterators;
mod list;
mod memory_view;
mod number;
mod object;
mod range;
mod resumable;
mod sequence;
mod set;
mod sort;
mod r#type;

use std::cell::OnceCell;

pub use dict::{DictIterator, Part, mapping_items};
pub(crate) use exceptions::exception_details;
pub(crate) use float::parse_float;
pub use iterators::{Characters, Enumerate, Zip, as_generator};
pub(crate) use number::{Arithmetic, Bitwise, decimal};
pub use number::{MAX_DIGITS, short_numeral};
pub(crate) use resumable::Indexed;
pub use resumable::{Reversed, builtin, indexer};
pub(crate) use sequence::{Ordered, Sequence, item_index, search, search_bounds};
pub(crate) use set::AnySet;
pub(crate) use r#type::linearize;

use crate::Global;
pub use crate::format::float_repr;
use crate::prelude::*;

pub fn namespace() -> &'static Obj<Dict> {
    static NAMESPACE: Global<OnceCell<&'static Obj<Dict>>> = Global::new(OnceCell::new());
    NAMESPACE.get_or_init(|| {
        let functions = Namespace::new("builtins")
            .functions(functions::Functions::NATIVES)
            .functions(execution::Execution::NATIVES);
        let classes = [
            Object::class(),
            Class::class(),
            Int::class(),
            Float::class(),
            Bool::class(),
            Str::class(),
            Tuple::class(),
            List::class(),
            Dict::class(),
            Bytes::class(),
            ByteArray::class(),
            MemoryView::class(),
            Complex::class(),
            Set::class(),
            FrozenSet::class(),
            Range::class(),
            Slice::class(),
            Property::class(),
            ClassMethod::class(),
            StaticMethod::class(),
            Super::class(),
            Enumerate::class(),
            Zip::class(),
            iterators::Map::class(),
            iterators::Filter::class(),
            resumable::Reversed::class(),
        ];
        let namespace = functions
            .classes(classes)
            .classes(Exc::ALL.iter().map(|exception| exception.class()))
            .functions(in_python!("interactive", "Builtins", Plain: breakpoint help))
            .values([
                ("IOError", Exc::OSError.class()),
                ("EnvironmentError", Exc::OSError.class()),
            ])
            .values([
                ("NotImplemented", Value::NOT_IMPLEMENTED),
                ("Ellipsis", Value::ELLIPSIS),
                ("None", Value::NONE),
                ("True", Value::TRUE),
                ("False", Value::FALSE),
            ]);
        Dict::from_table(namespace.table).leak()
    })
}

/// The result of an operator's method.
pub(crate) fn or_decline(result: PyResult<Option<impl Into<Value>>>) -> PyResult {
    result.map(|result| result.map_or(Value::NOT_IMPLEMENTED, Into::into))
}
