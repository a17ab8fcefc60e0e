//! What a class's bases decide: its metaclass, its instances' layout, and its MRO.

#![forbid(unsafe_code)]

use crate::prelude::*;

/// The one among the metaclass and those of the bases that derives from all the others.
pub(super) fn most_derived<'a>(
    mut metaclass: &'a Obj<Class>,
    bases: &'a [Value],
) -> PyResult<&'a Obj<Class>> {
    for other in bases.iter().map(Value::class) {
        if metaclass.is_subclass(other) {
            continue;
        }
        if !other.is_subclass(metaclass) {
            raise!(
                TypeError,
                "metaclass conflict: the metaclass of a derived class must be a (non-strict) \
                 subclass of the metaclasses of all its bases"
            );
        }
        metaclass = other;
    }
    Ok(metaclass)
}

/// Whether an instance of `class` has all that one of `base` has, in the same places.
fn extends(class: &Obj<Class>, base: &Obj<Class>) -> bool {
    let mut ancestors = base.mro().iter();
    let slot_owner = ancestors.rfind(|ancestor| ancestor.slot_count == base.slot_count);
    let has_slots =
        base.slot_count == 0 || slot_owner.is_some_and(|owner| class.is_subclass(owner));
    has_slots && class.is_subclass(base.layout.class())
}

/// The base whose instances' layout includes that of all the others.
pub(super) fn layout_base(bases: &[Ref<Class>]) -> PyResult<&Ref<Class>> {
    let includes_all = |base: &&Ref<Class>| bases.iter().all(|other| extends(base, other));
    match bases.iter().find(includes_all) {
        Some(base) => Ok(base),
        None => raise!(TypeError, "multiple bases have instance lay-out conflict"),
    }
}

pub(super) fn checked(given: &[Value]) -> PyResult<Vec<Ref<Class>>> {
    let mut bases: Vec<Ref<Class>> = Vec::new();
    for base in given {
        let Some(base) = base.downcast::<Class>() else {
            raise!(TypeError, "bases must be types")
        };
        if base.is_final.get() {
            let name = base.display_name();
            raise!(TypeError, "type '{name}' is not an acceptable base type");
        }
        if bases.iter().any(|earlier| earlier.is(base)) {
            raise!(TypeError, "duplicate base class {}", base.name());
        }
        bases.push(base.to_ref());
    }
    Ok(bases)
}

/// By way of the bases, which a metaclass's `mro` may have left out of the order.
fn descends_from(class: &Obj<Class>, ancestor: &Obj<Class>) -> bool {
    let mut seen = hashbrown::HashSet::new();
    let mut pending = vec![class];
    while let Some(class) = pending.pop() {
        if class.is(ancestor) {
            return true;
        }
        if seen.insert(class.address()) {
            pending.extend(class.bases().iter().map(|base| &**base));
        }
    }
    false
}

/// Assigns `__bases__`.
pub(super) fn assign(thread: &mut Thread, class: &Obj<Class>, given: &[Value]) -> PyResult<()> {
    if given.is_empty() {
        let name = class.name();
        raise!(
            TypeError,
            "can only assign non-empty tuple to {name}.__bases__, not ()"
        );
    }
    let bases = checked(given)?;
    let before = class.bases();
    if bases
        .iter()
        .any(|base| base.is_subclass(class) || descends_from(base, class))
    {
        raise!(TypeError, "a __bases__ item causes an inheritance cycle");
    }
    let new = layout_base(&bases)?;
    let old = layout_base(before)?;
    let gains_dict = !class.has_dict && bases.iter().any(|base| base.has_dict);
    if gains_dict || !new.shares_layout_with(old) {
        let new = new.name();
        let old = old.name();
        raise!(
            TypeError,
            "__bases__ assignment: '{new}' object layout differs from '{old}'"
        );
    }

    class.set_bases(bases);
    let assigned = class.bases();
    let outcome = update_mro(thread, class);
    // A metaclass's `mro` may have assigned them again, and then that stands.
    if outcome.is_err() && std::ptr::eq(class.bases(), assigned) {
        class.set_bases(before.into());
        drop(update_mro(thread, class));
    }
    outcome
}

/// Asks the metaclass for the order of this class, and of all that derive from it.
pub(super) fn update_mro(thread: &mut Thread, class: &Obj<Class>) -> PyResult<()> {
    let order = protocol::call_special(thread, &class.view(), intern!("mro"), &[])?;
    let mut mro = Vec::new();
    for entry in protocol::collect(thread, &order.unwrap_or_default())? {
        let Some(base) = entry.to_ref::<Class>() else {
            let given = entry.type_name();
            raise!(TypeError, "mro() returned a non-class ('{given}')")
        };
        if !extends(class, &base) {
            let name = base.name();
            raise!(
                TypeError,
                "mro() returned base with unsuitable layout ('{name}')"
            );
        }
        mro.push(base);
    }
    if !mro.iter().any(|base| base.is(Object::class())) {
        raise!(TypeError, "mro() must include object");
    }
    class.set_mro(mro);
    for subclass in class.subclasses() {
        update_mro(thread, &subclass)?;
    }
    Ok(())
}
