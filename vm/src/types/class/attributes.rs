//! The attributes that every class has.

#![forbid(unsafe_code)]

use super::{bases, natives_dict, values_of};
use crate::prelude::*;
use crate::runtime::assumption::Change;
use crate::types::function::{check_annotate, evaluate_annotations};

fn check_mutable(class: &Class, name: Name) -> PyResult<()> {
    if class.is_sealed.get() {
        let class = class.display_name();
        raise!(
            TypeError,
            "cannot set '{name}' attribute of immutable type '{class}'"
        );
    }
    Ok(())
}

/// The value that an attribute is being set to, where it cannot be deleted.
fn assigned<'a>(class: &Class, name: Name, value: Option<&'a Value>) -> PyResult<&'a Value> {
    check_mutable(class, name)?;
    let Some(value) = value else {
        let class = class.display_name();
        raise!(
            TypeError,
            "cannot delete '{name}' attribute of immutable type '{class}'"
        )
    };
    Ok(value)
}

fn assigned_text<'a>(
    class: &Class,
    name: Name,
    value: Option<&'a Value>,
) -> PyResult<&'a Obj<Str>> {
    let value = assigned(class, name, value)?;
    let Some(text) = value.downcast() else {
        let class = class.name();
        let given = value.type_name();
        raise!(
            TypeError,
            "can only assign string to {class}.{name}, not '{given}'"
        )
    };
    Ok(text)
}

fn set_own(thread: &mut Thread, class: &Class, name: Name, value: Option<&Value>) -> PyResult<()> {
    let value = assigned(class, name, value)?;
    class.dict().set_str(thread, name, value.clone());
    Ok(())
}

/// Deletes the entry if there is no value.
fn set_or_delete_own(
    thread: &mut Thread,
    class: &Class,
    name: Name,
    value: Option<&Value>,
) -> PyResult<()> {
    check_mutable(class, name)?;
    if value.is_some() {
        return set_own(thread, class, name, value);
    }
    match class.dict().remove_str(thread, name) {
        Some(_) => Ok(()),
        None => Err(Exc::AttributeError.error(name)),
    }
}

fn require_annotatable(class: &Class, name: &str) -> PyResult<()> {
    if class.is_built_in {
        let class = class.display_name();
        raise!(
            AttributeError,
            "type object '{class}' has no attribute '{name}'"
        );
    }
    Ok(())
}

pub(super) fn check_name(name: &Text) -> PyResult<()> {
    if name.utf8()?.contains('\0') {
        raise!(ValueError, "type name must not contain null characters");
    }
    Ok(())
}

pub(super) struct ClassAttributes;

#[natives]
impl ClassAttributes {
    #[getter]
    fn __name__(this: &Class) -> Value {
        this.name.get()
    }

    #[setter]
    fn set___name__(this: &Class, name: Option<&Value>) -> PyResult<()> {
        let name = assigned_text(this, intern!("__name__"), name)?;
        check_name(name)?;
        this.name.set(name.into());
        Ok(())
    }

    #[getter]
    fn __qualname__(this: &Class) -> Value {
        this.qualname.get()
    }

    #[setter]
    fn set___qualname__(this: &Class, name: Option<&Value>) -> PyResult<()> {
        let name = assigned_text(this, intern!("__qualname__"), name)?;
        this.qualname.set(name.into());
        Ok(())
    }

    #[getter]
    fn __module__(thread: &Thread, this: &Class) -> Value {
        this.module_name(thread)
    }

    #[setter]
    fn set___module__(thread: &mut Thread, this: &Class, module: Option<&Value>) -> PyResult<()> {
        set_own(thread, this, intern!("__module__"), module)?;
        // The line was one of the old module's.
        this.dict().remove_str(thread, intern!("__firstlineno__"));
        Ok(())
    }

    #[getter]
    fn __doc__(thread: &mut Thread, this: &Class) -> PyResult {
        match this.own(thread, intern!("__doc__")) {
            Some(doc) => protocol::bind(thread, doc, None, this.as_object()),
            None => Ok(natives_dict::docstring_of(this).into()),
        }
    }

    #[setter]
    fn set___doc__(thread: &mut Thread, this: &Class, doc: Option<&Value>) -> PyResult<()> {
        set_own(thread, this, intern!("__doc__"), doc)
    }

    #[getter]
    fn __dict__(this: &Class) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(this.dict().into()))
    }

    #[getter]
    fn __mro__(this: &Class) -> Ref<Tuple> {
        Tuple::new(values_of(this.mro()))
    }

    #[getter]
    fn __base__(this: &Class) -> Option<Ref<Class>> {
        bases::layout_base(this.bases()).ok().cloned()
    }

    #[getter]
    fn __bases__(this: &Class) -> Ref<Tuple> {
        Tuple::new(values_of(this.bases()))
    }

    #[setter]
    fn set___bases__(thread: &mut Thread, this: &Class, bases: Option<&Value>) -> PyResult<()> {
        let bases = assigned(this, intern!("__bases__"), bases)?;
        let Some(bases) = bases.downcast::<Tuple>() else {
            let class = this.name();
            let given = bases.type_name();
            raise!(
                TypeError,
                "can only assign tuple to {class}.__bases__, not {given}"
            )
        };
        bases::assign(thread, this.as_object(), bases)
    }

    // Only the bits that the library looks at.
    #[getter]
    fn __flags__(this: &Class) -> i64 {
        const IMMUTABLE: i64 = 1 << 8;
        const HEAP: i64 = 1 << 9;
        const BASE: i64 = 1 << 10;
        const ABSTRACT: i64 = 1 << 20;
        let mut flags = if this.is_sealed.get() {
            IMMUTABLE
        } else {
            HEAP
        };
        if !this.is_final.get() {
            flags |= BASE;
        }
        if this.is_abstract.get() {
            flags |= ABSTRACT;
        }
        flags
    }

    #[getter]
    fn __text_signature__(this: &Class) -> Option<String> {
        natives_dict::signature_of(this)
    }

    #[getter]
    fn __dictoffset__(this: &Class) -> i64 {
        -i64::from(this.has_dict)
    }

    #[getter]
    fn __weakrefoffset__(this: &Class) -> i64 {
        -i64::from(this.allows_weak_references)
    }

    #[getter]
    fn __basicsize__(this: &Class) -> usize {
        size_of::<crate::heap::Header>() + (1 + this.slot_count) * size_of::<Value>()
    }

    #[getter]
    fn __itemsize__(this: &Class) -> usize {
        let has_items = this.has_payload::<Tuple>() || this.has_payload::<Int>();
        usize::from(has_items) * size_of::<Value>()
    }

    #[getter]
    fn __abstractmethods__(thread: &Thread, this: &Class) -> PyResult {
        let name = intern!("__abstractmethods__");
        this.own(thread, name)
            .ok_or_else(|| Exc::AttributeError.error(name))
    }

    #[setter]
    fn set___abstractmethods__(
        thread: &mut Thread,
        this: &Class,
        names: Option<&Value>,
    ) -> PyResult<()> {
        let is_abstract = protocol::truth(thread, &names.cloned().into())?;
        set_or_delete_own(thread, this, intern!("__abstractmethods__"), names)?;
        let was_abstract = this.is_abstract.replace(is_abstract);
        if is_abstract && !was_abstract {
            this.restructure(Change::Class);
        }
        Ok(())
    }

    #[getter]
    fn __type_params__(thread: &Thread, this: &Class) -> Value {
        let own = this.own(thread, intern!("__type_params__"));
        own.unwrap_or_else(|| Tuple::empty().into())
    }

    #[setter]
    fn set___type_params__(
        thread: &mut Thread,
        this: &Class,
        parameters: Option<&Value>,
    ) -> PyResult<()> {
        set_own(thread, this, intern!("__type_params__"), parameters)
    }

    // The names without `_func` and `_cache` are for a class body that sets them itself.
    #[getter]
    fn __annotate__(thread: &mut Thread, this: &Class) -> PyResult {
        require_annotatable(this, "__annotate__")?;
        let written = this.own(thread, intern!("__annotate__"));
        match written.or_else(|| this.own(thread, intern!("__annotate_func__"))) {
            Some(annotate) => protocol::bind(thread, annotate, None, this.as_object()),
            None => Ok(Value::NONE),
        }
    }

    #[setter]
    fn set___annotate__(
        thread: &mut Thread,
        this: &Class,
        annotate: Option<&Value>,
    ) -> PyResult<()> {
        let Some(annotate) = annotate else {
            raise!(TypeError, "cannot delete __annotate__ attribute")
        };
        check_mutable(this, intern!("__annotate__"))?;
        if !annotate.is_none() {
            check_annotate(thread, annotate)?;
            this.dict()
                .remove_str(thread, intern!("__annotations_cache__"));
        }
        set_own(thread, this, intern!("__annotate_func__"), Some(annotate))
    }

    #[getter]
    fn __annotations__(thread: &mut Thread, this: &Class) -> PyResult {
        require_annotatable(this, "__annotations__")?;
        let cache = intern!("__annotations_cache__");
        let written = this.own(thread, intern!("__annotations__"));
        if let Some(known) = written.or_else(|| this.own(thread, cache)) {
            return protocol::bind(thread, known, None, this.as_object());
        }
        thread.leave_leaf()?;
        let annotate =
            protocol::get_attr(thread, &this.as_object().view(), intern!("__annotate__"))?;
        let annotations = evaluate_annotations(thread, &annotate)?;
        this.dict().set_str(thread, cache, annotations.clone());
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(
        thread: &mut Thread,
        this: &Class,
        annotations: Option<&Value>,
    ) -> PyResult<()> {
        let written = intern!("__annotations__");
        let cache = intern!("__annotations_cache__");
        check_mutable(this, written)?;
        if this.own(thread, written).is_some() {
            set_or_delete_own(thread, this, written, annotations)?;
            this.dict().remove_str(thread, cache);
        } else {
            let outcome = set_or_delete_own(thread, this, cache, annotations);
            outcome.map_err(|_| Exc::AttributeError.error(written))?;
        }
        this.dict().remove_str(thread, intern!("__annotate_func__"));
        this.dict().remove_str(thread, intern!("__annotate__"));
        Ok(())
    }
}
