//! `collections.OrderedDict`. A dict is in order already, and can move a key to either end.

use std::cell::OnceCell;

use minipy_vm::builtins::Part;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{Global, NativeDef};

pub fn class() -> ClassRef {
    const IN_PYTHON: &[NativeDef] = in_python!("ordered", "Ordered", Plain: __init__ __repr__ __eq__ __ne__ __or__ __ror__ __ior__ __reduce__ update copy);
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        Class::extensible(
            "collections.OrderedDict",
            Dict::class(),
            &[OrderedDict::NATIVES, IN_PYTHON],
        )
    })
}

struct OrderedDict;

#[natives]
impl OrderedDict {
    #[leaf]
    #[named]
    fn move_to_end(
        thread: &mut Thread,
        this: &Dict,
        key: &Value,
        last: Option<bool>,
    ) -> PyResult<()> {
        this.move_to_end(thread, key, last.unwrap_or(true))?
            .map(drop)
            .ok_or_else(|| Exc::KeyError.with_args([key.clone()]))
    }

    #[named]
    fn popitem(thread: &mut Thread, this: &Dict, last: Option<bool>) -> PyResult<(Value, Value)> {
        let item = if last.unwrap_or(true) {
            this.remove_last(thread)
        } else {
            this.remove_first(thread)
        };
        item.ok_or_else(|| Exc::KeyError.error("dictionary is empty"))
    }

    #[leaf]
    #[named]
    fn pop(thread: &mut Thread, this: &Dict, key: &Value, default: Option<&Value>) -> PyResult {
        this.remove(thread, key)?
            .or_else(|| default.cloned())
            .ok_or_else(|| Exc::KeyError.with_args([key.clone()]))
    }

    /// Unlike a dict's, this goes through the methods of a subclass.
    #[named]
    fn setdefault(
        thread: &mut Thread,
        this: &Obj<Dict>,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult {
        let default = Value::from(default.cloned());
        if protocol::contains(thread, &this.view(), key)? {
            return protocol::get_item(thread, &this.view(), key);
        }
        protocol::set_item(thread, &this.view(), key, Some(default.clone())).map(|()| default)
    }

    #[classmethod]
    #[named]
    fn fromkeys(
        thread: &mut Thread,
        class: &Value,
        iterable: &Value,
        value: Option<&Value>,
    ) -> PyResult {
        Dict::fromkeys(thread, class, iterable, value)
    }

    #[leaf]
    fn keys(this: &Obj<Dict>) -> Value {
        Part::Keys.ordered_view(this)
    }

    #[leaf]
    fn values(this: &Obj<Dict>) -> Value {
        Part::Values.ordered_view(this)
    }

    #[leaf]
    fn items(this: &Obj<Dict>) -> Value {
        Part::Items.ordered_view(this)
    }
}
