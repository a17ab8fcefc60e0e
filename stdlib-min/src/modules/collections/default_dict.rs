//! `collections.defaultdict`: a dict with one attribute word, for its factory.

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

fn factory_slot(this: &Obj<Dict>) -> PyResult<&Slot> {
    match this.attribute_slots().first() {
        Some(slot) if this.view().is_instance(class()) => Ok(slot),
        _ => raise!(TypeError, "expected a defaultdict"),
    }
}

/// `None` if it has none.
fn factory(this: &Obj<Dict>) -> PyResult {
    Ok(factory_slot(this)?.get().filled().into())
}

/// A dict of the same class and with the same factory.
fn alike(thread: &mut Thread, this: &Obj<Dict>, contents: &Value) -> PyResult {
    let class = this.own_class().to_value();
    protocol::call(thread, &class, &[factory(this)?, contents.clone()])
}

fn union(thread: &mut Thread, this: &Obj<Dict>, left: &Value, right: &Value) -> PyResult {
    if left.downcast::<Dict>().is_none() || right.downcast::<Dict>().is_none() {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    let union = alike(thread, this, left)?;
    if let Some(union) = union.downcast::<Dict>() {
        union.merge(thread, right)?;
    }
    Ok(union)
}

struct DefaultDict;

#[natives]
impl DefaultDict {
    /// Set the factory, and add items as dict() does.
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
        factory_slot(this)?.set(default_factory.cloned().into());

        if let Some(items) = items {
            this.merge(thread, items)?;
        }
        for (name, value) in keywords.iter() {
            this.set(thread, &name.view(), value.clone())?;
        }
        Ok(())
    }

    /// Give the key a value from the factory, and return that.
    #[leaf]
    fn __missing__(thread: &mut Thread, this: &Obj<Dict>, key: &Value) -> PyResult {
        let factory = factory(this)?;
        if factory.is_none() {
            return Err(Exc::KeyError.with_args([key.clone()]));
        }
        // Compiled code takes indexing to change no list or iterator, which any other factory might.
        if factory.exact::<Class>().is_none() {
            thread.leave_leaf()?;
        }

        let value = protocol::call(thread, &factory, &[])?;
        // If the factory has given the key a value meanwhile, that one stays.
        this.get_or_insert(thread, key, value)
    }

    /// Return a shallow copy.
    fn copy(thread: &mut Thread, this: &Obj<Dict>) -> PyResult {
        alike(thread, this, &this.view())
    }

    /// Return a shallow copy.
    fn __copy__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult {
        Self::copy(thread, this)
    }

    /// Return self | other.
    fn __or__(thread: &mut Thread, this: &Obj<Dict>, other: &Value) -> PyResult {
        union(thread, this, &this.view(), other)
    }

    /// Return other | self.
    fn __ror__(thread: &mut Thread, this: &Obj<Dict>, other: &Value) -> PyResult {
        union(thread, this, other, &this.view())
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult<Ref<Tuple>> {
        let arguments = Tuple::new(Vec::from_iter(factory(this)?.given().cloned()));
        let items = protocol::call_method(thread, &this.view(), intern!("items"), &[])?;
        Ok(Tuple::new([
            this.own_class().into(),
            arguments.into(),
            Value::NONE,
            Value::NONE,
            protocol::iter(thread, &items)?,
        ]))
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Dict>) -> PyResult<TextBuf> {
        let dict_repr = protocol::get_attr(thread, &Dict::class().view(), intern!("__repr__"))?;
        let items = protocol::plain_str(&protocol::call(thread, &dict_repr, &[this.into()])?);

        let factory = factory(this)?;
        let factory = protocol::container_repr(thread, &factory, ["", ""], |thread| {
            protocol::join_reprs(thread, std::slice::from_ref(&factory))
        })?;
        Ok(text!("{}({factory}, {items})", this.own_class().name()))
    }
}
