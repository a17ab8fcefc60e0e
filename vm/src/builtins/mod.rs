//! The `builtins` module, and the methods of the built-in types.

#![forbid(unsafe_code)]

mod dict;
mod format;
mod functions;
mod iterators;
mod list;
mod number;
mod object;
mod range;
mod sequence;
mod set;
mod string;
mod template;
mod r#type;

use std::cell::OnceCell;

pub use dict::mapping_items;
pub use format::float_repr;
pub use iterators::{Enumerate, Zip};
pub(crate) use number::{Arithmetic, Bitwise};
pub(crate) use sequence::{Ordered, Sequence};
pub(crate) use set::AnySet;
pub use string::is_decimal;

use crate::prelude::*;
use crate::{Global, NativeDef};

/// A module's namespace, with these functions in it.
pub fn module_dict(name: &str, natives: &'static [NativeDef]) -> DictTable {
    let mut table = DictTable::default();
    table.set_str(intern!("__name__"), name.into());
    table.set_str(intern!("__doc__"), Value::NONE);
    natives.iter().for_each(|def| table.set_str(Str::intern(def.name), Native::new(def, None).into()));
    table
}

pub fn namespace() -> &'static Obj<Dict> {
    static NAMESPACE: Global<OnceCell<&'static Obj<Dict>>> = Global::new(OnceCell::new());
    NAMESPACE.get_or_init(|| {
        let mut table = module_dict("builtins", functions::Functions::NATIVES);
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
        ];
        for class in classes.into_iter().chain(Exc::ALL.iter().map(|exception| exception.class())) {
            table.set_str(Str::intern(&class.name()), class.into());
        }
        table.set_str(intern!("NotImplemented"), Value::NOT_IMPLEMENTED);
        table.set_str(intern!("Ellipsis"), Value::ELLIPSIS);
        Dict::from_table(table).leak()
    })
}

/// The result of an operator's method.
pub(crate) fn or_decline(result: PyResult<Option<impl Into<Value>>>) -> PyResult {
    result.map(|result| result.map_or(Value::NOT_IMPLEMENTED, Into::into))
}
