//! The making of classes.
use crate::prelude::*;
use crate::runtime::ClassRef;

/// Room for attributes that no method of the class is seen to set.
const SPARE_ATTRIBUTES: usize = 1;

pub(super) fn build_class(
    thread: &mut Thread,
    body: &Obj<Function>,
    name: &Value,
    bases: &[Value],
    keywords: Keywords,
) -> PyResult {
    let (written, mut resolved) = (Value::from(Tuple::new(bases.iter().cloned())), Vec::new());
    for base in bases {
        match base.downcast::<Class>().map_or_else(
            || protocol::find_attr(thread, base, intern!("__mro_entries__")),
            |_| Ok(None),
        )? {
            Some(entries) => {
                match protocol::call(thread, &entries, std::slice::from_ref(&written))?
                    .downcast::<Tuple>()
                {
                    Some(entries) => resolved.extend(entries.iter().cloned()),
                    None => raise!(TypeError, "__mro_entries__ must return a tuple"),
                }
            }
            None => resolved.push(base.clone()),
        }
    }
    let was_resolved = !bases
        .iter()
        .map(Value::bits)
        .eq(resolved.iter().map(Value::bits));
    let (options, bases) = (Dict::new(), Tuple::new(resolved));
    keywords
        .iter()
        .for_each(|(name, value)| options.set_str(thread, name, value.clone()));
    let mut metaclass = options
        .remove_str(thread, intern!("metaclass"))
        .unwrap_or_else(|| bases.first().map_or(Class::class(), Value::class).into());
    if let Some(given) = metaclass.downcast::<Class>() {
        metaclass = most_derived(given.forever(), &bases)?.into();
    }
    let (mut args, options) = (vec![name.clone(), bases.into()], Value::from(options));
    let namespace = match protocol::find_attr(thread, &metaclass, intern!("__prepare__"))? {
        Some(prepare) => {
            protocol::call_unpacking(thread, &prepare, &args.clone().into(), Some(&options))?
        }
        None => Dict::new().into(),
    };
    if namespace
        .class()
        .lookup(thread, intern!("__getitem__"))
        .is_none()
    {
        let name = metaclass
            .downcast::<Class>()
            .map_or("<metaclass>".into(), |class| class.name());
        raise!(
            TypeError,
            "{name}.__prepare__() must return a mapping, not {}",
            namespace.type_name()
        );
    }
    crate::interp::run_body(thread, body, Some(namespace.clone()))?;
    let cell = namespace.downcast::<Dict>().and_then(|names| {
        names
            .get_str(thread, intern!("__classcell__"))?
            .to_ref::<CellObject>()
    });
    was_resolved
        .then(|| {
            protocol::set_item(
                thread,
                &namespace,
                &intern!("__orig_bases__").into(),
                Some(written),
            )
        })
        .transpose()?;
    args.push(namespace);
    let class = protocol::call_unpacking(thread, &metaclass, &args.into(), Some(&options))?;
    match cell
        .map(|cell| cell.0.get())
        .filter(|held| class.downcast::<Class>().is_some() && !held.is(&class))
    {
        None => Ok(class),
        Some(held) => {
            let defining = format!(
                "defining {} as {}",
                protocol::repr(thread, name)?,
                protocol::repr(thread, &class)?
            );
            if held.is_empty() {
                raise!(
                    RuntimeError,
                    "__class__ not set {defining}. Was __classcell__ propagated to type.__new__?"
                );
            }
            raise!(
                TypeError,
                "__class__ set to {} {defining}",
                protocol::repr(thread, &held)?
            )
        }
    }
}

pub(super) fn most_derived(metaclass: ClassRef, bases: &[Value]) -> PyResult<ClassRef> {
    bases.iter().map(Value::class).try_fold(metaclass, |best, other| match (best.is_subclass(other), other.is_subclass(best)) {
        (true, _) => Ok(best),
        (_, true) => Ok(other),
        _ => raise!(TypeError, "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases"),
    })
}

/// The C3 order of everything that these bases inherit from.
pub(crate) fn linearize(bases: &[ClassRef]) -> PyResult<Vec<ClassRef>> {
    let mut lists: Vec<&[ClassRef]> = bases.iter().map(|base| base.mro()).chain([bases]).collect();
    let mut order = Vec::new();
    while !lists.is_empty() {
        let is_ready = |head: &ClassRef| {
            lists
                .iter()
                .all(|list| !list[1..].iter().any(|later| later.is(head)))
        };
        let Some(next) = lists.iter().map(|list| list[0]).find(is_ready) else {
            let mut names: Vec<_> = lists.iter().map(|list| list[0].name()).collect();
            names = names
                .iter()
                .enumerate()
                .filter(|(index, name)| !names[..*index].contains(name))
                .map(|(_, name)| name.clone())
                .collect();
            raise!(
                TypeError,
                "Cannot create a consistent method resolution order (MRO) for bases {}",
                names.join(", ")
            );
        };
        order.push(next);
        lists = lists
            .into_iter()
            .map(|list| &list[usize::from(list[0].is(next))..])
            .filter(|list| !list.is_empty())
            .collect();
    }
    Ok(order)
}

/// The base whose instances' layout includes that of all the others.
pub(super) fn layout_base(bases: &[ClassRef]) -> PyResult<ClassRef> {
    let extends = |a: ClassRef, b: ClassRef| {
        let slot_owner = b
            .mro()
            .iter()
            .rfind(|class| class.slot_count == b.slot_count)
            .expect("it is in its own MRO");
        a.is_subclass(b.layout.class()) && (b.slot_count == 0 || a.is_subclass(slot_owner))
    };
    let found = bases
        .iter()
        .find(|base| bases.iter().all(|other| extends(base, other)));
    found
        .copied()
        .ok_or_else(|| Exc::TypeError.error("multiple bases have instance lay-out conflict"))
}

fn declared_slots(
    thread: &mut Thread,
    dict: &Dict,
    class_name: &str,
) -> PyResult<Option<Vec<Name>>> {
    let Some(slots) = dict.get_str(thread, intern!("__slots__")) else {
        return Ok(None);
    };
    let names = if slots.downcast::<Str>().is_some() {
        vec![slots]
    } else {
        protocol::collect(thread, &slots)?
    };
    let mangle = |name: Name| match name.starts_with("__") && !name.ends_with("__") {
        true => Str::intern(&format!("_{}{name}", class_name.trim_start_matches('_'))),
        false => name,
    };
    let check = |name: &Value| match name.downcast::<Str>() {
        Some(name) if name.isidentifier() => Ok(mangle(Str::intern(name))),
        Some(_) => raise!(TypeError, "__slots__ must be identifiers"),
        None => raise!(
            TypeError,
            "__slots__ items must be strings, not '{}'",
            name.type_name()
        ),
    };
    names.iter().map(check).collect::<PyResult<_>>().map(Some)
}

pub(super) fn new_class(
    thread: &mut Thread,
    metaclass: ClassRef,
    name: &Obj<Str>,
    bases: &[Value],
    dict: Ref<Dict>,
) -> PyResult<ClassRef> {
    let bases = if bases.is_empty() {
        vec![Object::class()]
    } else {
        checked_bases(bases)?
    };
    let (base, inherited) = (layout_base(&bases)?, linearize(&bases)?);
    if name.contains('\0') {
        raise!(ValueError, "type name must not contain null characters");
    } else if let Some(other) = dict
        .get_str(thread, intern!("__qualname__"))
        .filter(|name| name.downcast::<Str>().is_none())
    {
        raise!(
            TypeError,
            "type __qualname__ must be a str, not {}",
            other.type_name()
        );
    }
    if let Some(other) = dict
        .get_str(thread, intern!("__classcell__"))
        .filter(|cell| cell.downcast::<CellObject>().is_none())
    {
        raise!(
            TypeError,
            "__classcell__ must be a nonlocal cell, not {}",
            protocol::repr(thread, &other.class().view())?
        );
    }
    let slots = declared_slots(thread, &dict, name.utf8()?)?;
    let declares = |name: &str| {
        slots
            .as_ref()
            .is_none_or(|slots| slots.iter().any(|slot| slot.as_text() == name))
    };
    let (had_dict, had_weak) = (
        bases.iter().any(|base| base.has_dict),
        bases.iter().any(|base| base.allows_weak_references),
    );
    let is_sized_by_items = ["int", "bytes"].contains(&base.layout.name);
    let (has_dict, has_weak) = (
        had_dict || declares("__dict__"),
        had_weak || declares("__weakref__") && !is_sized_by_items && base.layout.name != "tuple",
    );
    if slots.is_some()
        && (base.has_dict && declares("__dict__") || had_weak && declares("__weakref__"))
    {
        raise!(
            TypeError,
            "{} slot disallowed: we already got one",
            if declares("__dict__") {
                "__dict__"
            } else {
                "__weakref__"
            }
        );
    } else if is_sized_by_items && slots.as_ref().is_some_and(|slots| !slots.is_empty()) {
        raise!(
            TypeError,
            "nonempty __slots__ not supported for subtype of '{}'",
            base.name()
        );
    }
    let members: Vec<_> = slots
        .into_iter()
        .flatten()
        .filter(|slot| !matches!(slot.as_bytes(), b"__dict__" | b"__weakref__"))
        .collect();
    if let Some(member) = members.iter().find(|member| {
        dict.get_str(thread, member).is_some()
            && !matches!(member.as_bytes(), b"__qualname__" | b"__classcell__")
    }) {
        raise!(
            ValueError,
            "'{member}' in __slots__ conflicts with class variable"
        );
    }

    let dicts = inherited
        .iter()
        .filter(|class| !class.is_built_in)
        .map(|class| class.dict())
        .chain([&*dict]);
    let stored = dicts.filter_map(|dict| {
        dict.get_str(thread, intern!("__static_attributes__"))?
            .to_ref::<Tuple>()
    });
    let attributes: hashbrown::HashSet<u64> = stored
        .flat_map(|names| names.iter().map(Value::bits).collect::<Vec<_>>())
        .collect();
    let mut blank = Class::blank(
        base.layout,
        bases,
        has_dict,
        base.slot_count + members.len(),
    );
    blank.allows_weak_references = has_weak;
    let class = Ref::of_class(metaclass, blank);
    class.set_names(name.into());
    dict.remove_str(thread, intern!("__qualname__"))
        .into_iter()
        .for_each(|qualname| class.qualname.set(qualname));
    class
        .has_finalizer
        .set(class.has_finalizer.get() || dict.get_str(thread, intern!("__del__")).is_some());
    let owner = Class::complete(
        class,
        &inherited,
        Some(dict.clone()),
        None,
        attributes.len() + SPARE_ATTRIBUTES,
    );
    for (index, name) in (base.slot_count..).zip(members) {
        dict.set_str(thread, name, Ref::new(Member { owner, name, index }).into());
    }
    for (name, is_new) in [
        (
            "__dict__",
            has_dict && !had_dict && base.layout.name != "type",
        ),
        ("__weakref__", has_weak && !had_weak),
    ] {
        if is_new && dict.get_str(thread, Str::intern(name)).is_none() {
            GetSet::add_for_instances(dict.0.get_mut(thread), owner, name);
        }
    }
    Ok(owner)
}

pub(super) fn checked_bases(given: &[Value]) -> PyResult<Vec<ClassRef>> {
    let check = |(index, base): (usize, &Value)| match base.downcast::<Class>() {
        Some(class) if given[..index].iter().any(|earlier| earlier.is(base)) => {
            raise!(TypeError, "duplicate base class {}", class.name())
        }
        Some(class) if !class.is_final.get() => Ok(class.forever()),
        Some(class) => raise!(
            TypeError,
            "type '{}' is not an acceptable base type",
            class.display_name()
        ),
        None => raise!(TypeError, "bases must be types"),
    };
    given.iter().enumerate().map(check).collect()
}

/// Asks the metaclass for the order, if it has an opinion or the bases have changed.
pub(super) fn update_mro(thread: &mut Thread, class: ClassRef) -> PyResult<()> {
    let order =
        protocol::call_special(thread, &class.view(), intern!("mro"), &[])?.unwrap_or_default();
    let check = |entry: &Value| match entry.downcast::<Class>() {
        Some(base) if layout_base(&[class, base.forever()]).is_ok_and(|found| found.is(class)) => {
            Ok(base.forever())
        }
        Some(base) => raise!(
            TypeError,
            "mro() returned base with unsuitable layout ('{}')",
            base.name()
        ),
        None => raise!(
            TypeError,
            "mro() returned a non-class ('{}')",
            entry.type_name()
        ),
    };
    let order: Vec<_> = protocol::collect(thread, &order)?
        .iter()
        .map(check)
        .collect::<PyResult<_>>()?;
    if !order.iter().any(|base| base.is(Object::class())) {
        raise!(TypeError, "mro() must include object");
    }
    class.set_mro(order);
    let subclasses = class.subclasses.borrow().clone();
    subclasses
        .into_iter()
        .try_for_each(|subclass| update_mro(thread, subclass))
}

/// What a class's namespace means beyond what it says.
pub(super) fn add_implied_attributes(thread: &mut Thread, class: ClassRef) {
    let dict = class.dict();
    for (cell, contents) in [
        (intern!("__classcell__"), class.to_value()),
        (intern!("__classdictcell__"), dict.to_value()),
    ] {
        dict.remove_str(thread, cell)
            .and_then(|cell| cell.to_ref::<CellObject>())
            .into_iter()
            .for_each(|cell| cell.0.set(contents.clone()));
    }
    for name in [
        intern!("__new__"),
        intern!("__init_subclass__"),
        intern!("__class_getitem__"),
    ] {
        if let Some(function) = dict
            .get_str(thread, name)
            .filter(|method| method.downcast::<Function>().is_some())
        {
            dict.set_str(
                thread,
                name,
                if name.is(intern!("__new__")) {
                    Ref::new(StaticMethod(Slot::new(function))).into()
                } else {
                    Ref::new(ClassMethod(Slot::new(function))).into()
                },
            );
        }
    }
    let hash = dict
        .get_str(thread, intern!("__eq__"))
        .map(|_| (intern!("__hash__"), Value::NONE));
    let module = thread
        .visible_frames()
        .next()
        .and_then(|frame| frame.unit().globals.get_str(thread, intern!("__name__")))
        .map(|name| (intern!("__module__"), name));
    for (name, value) in [module, Some((intern!("__doc__"), Value::NONE)), hash]
        .into_iter()
        .flatten()
    {
        if dict.get_str(thread, name).is_none() {
            dict.set_str(thread, name, value);
        }
    }
}
