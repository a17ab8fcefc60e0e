//! `collections.defaultdict`.

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;

pub fn class() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        Class::built_in(
            "collections.defaultdict",
            &[Dict::class()],
            &[DefaultDict::NATIVES],
            &["default_factory"],
        )
    })
}

fn factory(this: &Obj<Dict>) -> PyResult<&Slot> {
    this.attribute_slots()
        .first()
        .filter(|_| this.view().is_instance(class()))
        .ok_or_else(|| Exc::TypeError.error("expected a defaultdict"))
}

fn like(thread: &mut Thread, this: &Obj<Dict>, contents: Value) -> PyResult {
    protocol::call(
        thread,
        &this.view().class().view(),
        &[factory(this)?.get().filled().into(), contents],
    )
}

fn union(thread: &mut Thread, this: &Obj<Dict>, left: &Value, right: &Value) -> PyResult {
    if left
        .downcast::<Dict>()
        .and(right.downcast::<Dict>())
        .is_none()
    {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let copy = like(thread, this, left.clone())?;
    copy.downcast::<Dict>()
        .map(|copy| copy.merge(thread, right))
        .transpose()
        .map(|_| copy.clone())
}

struct DefaultDict;

#[natives]
impl DefaultDict {
    fn __init__(
        thread: &mut Thread,
        this: &Obj<Dict>,
        default_factory: Maybe<&Value>,
        items: Option<&Value>,
        keywords: Keywords,
    ) -> PyResult<()> {
        if default_factory.is_some_and(|given| !protocol::is_callable(thread, given)) {
            raise!(TypeError, "first argument must be callable or None");
        }
        factory(this)?.set(default_factory.cloned().unwrap_or(Value::EMPTY));
        let named = keywords.to_dict(thread);
        items
            .into_iter()
            .chain([named.as_value()])
            .try_for_each(|items| this.merge(thread, items))
    }

    #[leaf]
    fn __missing__(thread: &mut Thread, this: &Obj<Dict>, key: &Value) -> PyResult {
        let Some(make) = factory(this)?.get().filled().filter(|make| !make.is_none()) else {
            return Err(Exc::KeyError.with_args([key.clone()]));
        };
        // Compiled code takes indexing to change no list or iterator, which any other factory might.
        if make.exact::<Class>().is_none() {
            thread.leave_leaf()?;
        }
        let value = protocol::call(thread, &make, &[])?;
        if this.view().class().is_built_in {
            this.set(thread, key, value.clone())
        } else {
            protocol::set_item(thread, &this.view(), key, Some(value.clone()))
        }
        .map(|()| value)
    }

    fn copy(thread: &mut Thread, this: &Obj<Dict>) -> PyResult {
        like(thread, this, this.into())
    }
    fn __copy__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult {
        Self::copy(thread, this)
    }
    fn __or__(thread: &mut Thread, this: &Obj<Dict>, other: &Value) -> PyResult {
        union(thread, this, &this.view(), other)
    }
    fn __ror__(thread: &mut Thread, this: &Obj<Dict>, other: &Value) -> PyResult {
        union(thread, this, other, &this.view())
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult<Ref<Tuple>> {
        let items = protocol::call_method(thread, &this.view(), intern!("items"), &[])
            .and_then(|items| protocol::iter(thread, &items))?;
        let args = Tuple::new(Vec::from_iter(factory(this)?.get().filled()));
        Ok(Tuple::new([
            this.view().class().into(),
            args.into(),
            Value::NONE,
            Value::NONE,
            items,
        ]))
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult<TextBuf> {
        let (make, plain) = (
            Value::from(factory(this)?.get().filled()),
            Dict::class()
                .lookup(thread, intern!("__repr__"))
                .unwrap_or_default(),
        );
        let items = protocol::plain_str(&protocol::call(thread, &plain, &[this.into()])?);
        let make = protocol::container_repr(thread, &make, ["", ""], |thread| {
            Ok(protocol::repr(thread, &make)?.as_text().into())
        })?;
        Ok(text!("{}({make}, {items})", this.view().class().name()))
    }
}
