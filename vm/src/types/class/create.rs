//! `type(name, bases, namespace)`.

#![forbid(unsafe_code)]

use hashbrown::HashSet;

use super::attributes::check_name;
use super::bases;
use super::slots::Additions;
use crate::heap;
use crate::prelude::*;

/// About what a class takes with its dict, its shapes and its caches.
const USUAL_CLASS_BYTES: usize = 2 << 10;

/// `type.__new__`.
pub(super) fn new(
    thread: &mut Thread,
    metaclass: &Obj<Class>,
    args: &[Value],
    keywords: Keywords,
) -> PyResult {
    let [name, given_bases, namespace] = args else {
        let count = args.len();
        raise!(
            TypeError,
            "type.__new__() takes exactly 3 arguments ({count} given)"
        )
    };
    let name = argument::<Str>(name, 1)?;
    let given_bases = argument::<Tuple>(given_bases, 2)?;
    argument::<Dict>(namespace, 3)?;
    for base in given_bases.iter().filter(|base| !base.is_a::<Class>()) {
        if protocol::find_attr(thread, base, intern!("__mro_entries__"))?.is_some() {
            raise!(
                TypeError,
                "type() doesn't support MRO entry resolution; use types.new_class()"
            );
        }
    }

    let winner = bases::most_derived(metaclass, given_bases)?;
    if !winner.is(metaclass) && is_customized(thread, winner, intern!("__new__")) {
        let new = protocol::get_attr(thread, &winner.view(), intern!("__new__"))?;
        return keywords.call(thread, &new, &[&[winner.into()], args].concat());
    }

    let names = Dict::new();
    names.merge_mapping(thread, namespace, OnClash::Replace)?;
    let class = &*assemble(thread, winner, name, given_bases, names)?;
    if is_customized(thread, winner, intern!("mro")) {
        bases::update_mro(thread, class)?;
    }
    announce_names(thread, class)?;
    let inherited = Super::new(class, class.into());
    let hook = protocol::get_attr(thread, inherited.as_value(), intern!("__init_subclass__"))?;
    keywords.call(thread, &hook, &[])?;
    Ok(class.into())
}

fn argument<T: Payload>(value: &Value, number: usize) -> PyResult<&Obj<T>> {
    let Some(object) = value.downcast() else {
        let expected = T::native().name;
        let given = value.type_name();
        raise!(
            TypeError,
            "type.__new__() argument {number} must be {expected}, not {given}"
        )
    };
    Ok(object)
}

fn is_customized(thread: &Thread, metaclass: &Obj<Class>, name: Name) -> bool {
    let method = metaclass.lookup(thread, name);
    method.is_some_and(|method| !method.is_exactly::<Native>())
}

/// Makes the class, whose dict `names` becomes. All that can fail comes first.
fn assemble(
    thread: &mut Thread,
    metaclass: &Obj<Class>,
    name: &Obj<Str>,
    given_bases: &[Value],
    names: Ref<Dict>,
) -> PyResult<Ref<Class>> {
    let mut bases = bases::checked(given_bases)?;
    if bases.is_empty() {
        bases.push(Object::class().to_ref());
    }
    let base = &*bases::layout_base(&bases)?.clone();
    let additions = Additions::of(thread, name, base, &bases, &names)?;
    check_name(name)?;
    check_keys(thread, name, &names)?;
    if let Some(doc) = names
        .get_str(thread, intern!("__doc__"))
        .and_then(|doc| doc.to_ref::<Str>())
    {
        doc.utf8()?;
    }
    let qualname = take_qualname(thread, &names)?;
    let class_cell = take_cell(thread, &names, intern!("__classcell__"))?;
    let dict_cell = take_cell(thread, &names, intern!("__classdictcell__"))?;
    let inherited = Class::linearize(&bases)?;

    let had_dict = bases.iter().any(|base| base.has_dict);
    let had_weak_references = bases.iter().any(|base| base.allows_weak_references);
    let slot_count = base.slot_count + additions.members.len();
    let mut blank = Class::blank(base.layout, bases, had_dict || additions.dict, slot_count);
    blank.allows_weak_references = had_weak_references || additions.weak_references;
    blank.slot_names = [&base.slot_names[..], &additions.members].concat();
    blank.dict = names.clone().into();
    blank.name.set(name.into());
    blank.qualname.set(qualname.unwrap_or_else(|| name.into()));
    if names.get_str(thread, intern!("__del__")).is_some() {
        blank.has_finalizer.set(true);
        crate::runtime::poll::watch_deaths();
    }
    let attributes = expected_attributes(thread, &inherited, &names);
    let class = Class::complete(
        Ref::of_class(metaclass, blank),
        &inherited,
        None,
        attributes,
    );

    if let Some(cell) = class_cell {
        cell.0.set(class.to_value());
    }
    if let Some(cell) = dict_cell {
        cell.0.set(names.into());
    }
    wrap_implicit_methods(thread, class.dict());
    heap::pacing::note_bulky(USUAL_CLASS_BYTES);
    add_implied_entries(thread, &class, base.slot_count, &additions);
    Ok(class)
}

fn check_keys(thread: &mut Thread, class_name: &Text, names: &Dict) -> PyResult<()> {
    let mut position = 0;
    while let Some((key, _)) = names.next_item(thread, &mut position) {
        if !key.is_a::<Str>() {
            let message = text!("non-string key in the __dict__ of class {class_name}");
            return Exc::RuntimeWarning.warn(thread, message);
        }
    }
    Ok(())
}

fn take_qualname(thread: &mut Thread, names: &Dict) -> PyResult<Option<Value>> {
    match names.remove_str(thread, intern!("__qualname__")) {
        Some(other) if !other.is_a::<Str>() => {
            let given = other.type_name();
            raise!(TypeError, "type __qualname__ must be a str, not {given}")
        }
        qualname => Ok(qualname),
    }
}

fn take_cell(thread: &mut Thread, names: &Dict, name: Name) -> PyResult<Option<Ref<CellObject>>> {
    let Some(given) = names.remove_str(thread, name) else {
        return Ok(None);
    };
    if !given.is_exactly::<CellObject>() {
        let class = protocol::repr(thread, &given.class().view())?;
        raise!(TypeError, "{name} must be a nonlocal cell, not {class}");
    }
    Ok(given.to_ref())
}

/// How many attributes the compiler has seen the methods of the class and of its bases set.
fn expected_attributes(thread: &Thread, inherited: &[Ref<Class>], names: &Dict) -> usize {
    /// Room for those that are set from outside.
    const SPARE: usize = 1;
    let written_in_python = inherited.iter().filter(|class| !class.is_built_in);
    let mut distinct = HashSet::new();
    for dict in written_in_python
        .map(|class| &**class.dict())
        .chain([names])
    {
        let listed = dict.get_str(thread, intern!("__static_attributes__"));
        if let Some(listed) = listed.and_then(|listed| listed.to_ref::<Tuple>()) {
            distinct.extend(listed.iter().map(Value::bits));
        }
    }
    distinct.len() + SPARE
}

/// These three are static or class methods without saying so.
fn wrap_implicit_methods(thread: &mut Thread, names: &Dict) {
    for name in [
        intern!("__new__"),
        intern!("__init_subclass__"),
        intern!("__class_getitem__"),
    ] {
        let Some(function) = names.get_str(thread, name).filter(Value::is_a::<Function>) else {
            continue;
        };
        let wrapper = if name.is(intern!("__new__")) {
            Ref::new(StaticMethod(Slot::new(function))).into()
        } else {
            Ref::new(ClassMethod(Slot::new(function))).into()
        };
        names.set_str(thread, name, wrapper);
    }
}

/// What a class's dict has beyond what its body put there.
fn add_implied_entries(
    thread: &mut Thread,
    class: &Obj<Class>,
    first_slot: usize,
    additions: &Additions,
) {
    let add_unless_defined = |thread: &mut Thread, name: Name, value: Value| {
        if class.dict().get_str(thread, name).is_none() {
            class.dict().set_str(thread, name, value);
        }
    };
    let globals = thread
        .visible_frames()
        .next()
        .map(|frame| frame.function.globals.clone());
    if let Some(module) = globals.and_then(|globals| globals.get_str(thread, intern!("__name__"))) {
        add_unless_defined(thread, intern!("__module__"), module);
    }
    for (index, name) in (first_slot..).zip(&additions.members) {
        let member = Member {
            owner: class.to_ref(),
            name: name.clone(),
            index,
        };
        add_unless_defined(thread, name, Ref::new(member).into());
    }
    if additions.dict && !class.has_payload::<Class>() {
        add_unless_defined(thread, intern!("__dict__"), GetSet::instance_dict(class));
    }
    if additions.weak_references {
        add_unless_defined(
            thread,
            intern!("__weakref__"),
            GetSet::first_weak_reference(class),
        );
    }
    add_unless_defined(thread, intern!("__doc__"), Value::NONE);
    if class.dict().get_str(thread, intern!("__eq__")).is_some() {
        add_unless_defined(thread, intern!("__hash__"), Value::NONE);
    }
}

/// Calls `__set_name__` of each attribute that has one.
fn announce_names(thread: &mut Thread, class: &Obj<Class>) -> PyResult<()> {
    for (name, value) in class.dict().snapshot(thread) {
        let args = [class.into(), name.clone()];
        if let Err(error) = protocol::call_special(thread, &value, intern!("__set_name__"), &args) {
            let note = text!(
                "Error calling __set_name__ on '{}' instance {} in '{}'",
                value.type_name(),
                protocol::repr(thread, &name)?,
                class.name()
            );
            return Err(error.with_note(thread, note));
        }
    }
    Ok(())
}
