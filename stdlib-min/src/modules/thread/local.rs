//! `_local`: an object whose attributes each thread has to itself.
//!
//! The object owns a dict for each thread, and makes the running thread's its `__dict__` at every
//! access. A thread remembers, weakly, the objects that have a dict for it. So the attributes go when
//! either the thread or the object does.

use std::cell::Cell;

use minipy_vm::Global;
use minipy_vm::heap::WeakRef;
use minipy_vm::prelude::*;
use minipy_vm::runtime::lock;

pub struct Local {
    /// Its key in `Thread::locals`. No other object ever has the same.
    number: u64,
    /// The attributes, by the id of their thread.
    dicts: Ref<Dict>,
    /// The id of the thread whose attributes are its `__dict__`.
    attached: Cell<Option<u64>>,
    /// What `__init__` is called with in each thread.
    args: Value,
    keywords: Value,
}

class!(Local, "_thread._local", [dicts, args, keywords], natives: &[Local::NATIVES], subclassable: true, has_dict: true);

fn own_key() -> Value {
    lock::current_id().into()
}

fn referent(reference: &Value) -> Option<Ref<Local>> {
    reference.downcast::<WeakRef>()?.target()?.to_ref()
}

/// Drops the attributes that this thread has, as it ends.
pub fn release_all(thread: &mut Thread) {
    for reference in std::mem::take(&mut thread.locals).into_values() {
        if let Some(local) = referent(&reference) {
            Local::drop_attributes(thread, &local);
        }
    }
}

impl Local {
    fn add_attributes(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        // The table is about to grow, so sweeping it adds only a constant to each insertion.
        if thread.locals.len() == thread.locals.capacity() {
            thread
                .locals
                .retain(|_, reference| referent(reference).is_some());
            thread.locals.reserve(thread.locals.len());
        }
        let reference = protocol::call(thread, &WeakRef::class().to_value(), &[this.to_value()])?;
        thread.locals.insert(this.number, reference);

        let attributes = Dict::new();
        this.dicts.set(thread, &own_key(), attributes.to_value())?;
        this.view().set_attribute_dict(attributes);
        this.attached.set(Some(lock::current_id()));
        Ok(())
    }

    fn drop_attributes(thread: &mut Thread, this: &Obj<Self>) {
        thread.locals.remove(&this.number);
        this.dicts.remove(thread, &own_key()).ok();
        this.view().set_attribute_dict(Dict::new());
        this.attached.set(None);
    }

    /// Makes this thread's attributes the object's, after `__init__` if they are new.
    fn attach(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        if !thread.locals.contains_key(&this.number) {
            thread.leave_leaf()?;
            Self::add_attributes(thread, this)?;
            if let Err(error) = Self::initialize(thread, this) {
                // The next access tries again.
                Self::drop_attributes(thread, this);
                return Err(error);
            }
        }
        let id = Some(lock::current_id());
        if this.attached.replace(id) != id
            && let Some(attributes) = this
                .dicts
                .get(thread, &own_key())?
                .and_then(|dict| dict.to_ref())
        {
            this.view().set_attribute_dict(attributes);
        }
        Ok(())
    }

    fn initialize(thread: &mut Thread, this: &Obj<Self>) -> PyResult<()> {
        let object = this.to_value();
        if has_initializer(thread, object.class()) {
            let initializer = protocol::default_get_attr(thread, &object, intern!("__init__"))?;
            protocol::call_unpacking(thread, &initializer, &this.args, Some(&this.keywords))?;
        }
        Ok(())
    }

    fn change(
        thread: &mut Thread,
        this: &Obj<Self>,
        name: &Value,
        value: Option<Value>,
    ) -> PyResult<()> {
        let name = &*protocol::attribute_name(name)?;
        Self::attach(thread, this)?;
        let object = this.to_value();
        if name.is(intern!("__dict__")) {
            raise!(
                AttributeError,
                "'{}' object attribute '__dict__' is read-only",
                object.type_name()
            );
        }
        protocol::default_set_attr(thread, &object, name, value)
    }
}

fn has_initializer(thread: &Thread, class: &Class) -> bool {
    let initializer = class.lookup(thread, intern!("__init__"));
    initializer.is_some_and(|initializer| initializer.exact::<Native>().is_none())
}

#[natives]
impl Local {
    /// Make an object whose attributes each thread has to itself.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        static COUNT: Global<Cell<u64>> = Global::new(Cell::new(0));

        let has_arguments = !args.is_empty() || !keywords.is_empty();
        if has_arguments && !has_initializer(thread, class.0) {
            raise!(TypeError, "Initialization arguments are not supported");
        }
        COUNT.update(|count| count + 1);
        let local = class.make(Self {
            number: COUNT.get(),
            dicts: Dict::new(),
            attached: Cell::new(None),
            args: Tuple::new(args.to_vec()).into(),
            keywords: keywords.to_dict(thread).into(),
        });
        Self::add_attributes(thread, &local)?;
        Ok(local)
    }

    /// Return an attribute as this thread has it.
    #[leaf]
    fn __getattribute__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult {
        let name = &*protocol::attribute_name(name)?;
        Self::attach(thread, this)?;
        protocol::default_get_attr(thread, &this.view(), name)
    }

    /// Set an attribute for this thread.
    #[leaf]
    fn __setattr__(
        thread: &mut Thread,
        this: &Obj<Self>,
        name: &Value,
        value: &Value,
    ) -> PyResult<()> {
        Self::change(thread, this, name, Some(value.clone()))
    }

    /// Delete an attribute for this thread.
    fn __delattr__(thread: &mut Thread, this: &Obj<Self>, name: &Value) -> PyResult<()> {
        Self::change(thread, this, name, None)
    }
}
