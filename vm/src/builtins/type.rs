//! `type`, and the making of classes.

use crate::import;
use crate::object::ClassRef;
use crate::prelude::*;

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
        match base
            .downcast::<Class>()
            .map_or_else(|| ops::find_attr(thread, base, intern!("__mro_entries__")), |_| Ok(None))?
        {
            Some(entries) => resolved.extend(
                ops::call(thread, &entries, std::slice::from_ref(&written))
                    .and_then(|entries| ops::collect(thread, &entries))?,
            ),
            None => resolved.push(base.clone()),
        }
    }
    let was_resolved = bases.iter().any(|base| base.downcast::<Class>().is_none());
    let (options, bases) = (Dict::new(), Tuple::new(resolved));
    keywords.iter().for_each(|(name, value)| options.set_str(thread, name, value.clone()));
    let mut metaclass = options.remove_str(thread, intern!("metaclass")).unwrap_or_else(|| Class::class().into());
    if let Some(given) = metaclass.downcast::<Class>() {
        metaclass = most_derived(given.forever(), &bases)?.into();
    }
    let (mut args, options) = (vec![name.clone(), bases.into()], Value::from(options));
    let namespace = match ops::find_attr(thread, &metaclass, intern!("__prepare__"))? {
        Some(prepare) => ops::call_unpacking(thread, &prepare, &args.clone().into(), Some(&options))?,
        None => Dict::new().into(),
    };
    crate::eval::run_body(thread, body, Some(namespace.clone()))?;
    was_resolved
        .then(|| ops::set_item(thread, &namespace, &intern!("__orig_bases__").into(), Some(written)))
        .transpose()?;
    args.push(namespace);
    ops::call_unpacking(thread, &metaclass, &args.into(), Some(&options))
}

fn most_derived(metaclass: ClassRef, bases: &[Value]) -> PyResult<ClassRef> {
    bases.iter().map(Value::class).try_fold(metaclass, |best, other| match (best.is_subclass(other), other.is_subclass(best)) {
        (true, _) => Ok(best),
        (_, true) => Ok(other),
        _ => raise!(TypeError, "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases"),
    })
}

/// The C3 order of everything that these bases inherit from.
fn linearize(bases: &[ClassRef]) -> PyResult<Vec<ClassRef>> {
    let mut lists: Vec<&[ClassRef]> = bases.iter().map(|base| base.mro()).chain([bases]).collect();
    let mut order = Vec::new();
    while !lists.is_empty() {
        let is_ready = |head: &ClassRef| lists.iter().all(|list| !list[1..].iter().any(|later| later.is(head)));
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
fn layout_base(bases: &[ClassRef]) -> PyResult<ClassRef> {
    let extends = |a: ClassRef, b: ClassRef| {
        let slot_owner = b.mro().iter().rfind(|class| class.slot_count == b.slot_count).expect("it is in its own MRO");
        a.is_subclass(b.layout.class()) && (b.slot_count == 0 || a.is_subclass(slot_owner))
    };
    let found = bases.iter().find(|base| bases.iter().all(|other| extends(base, other)));
    found.copied().ok_or_else(|| Exc::TypeError.error("multiple bases have instance lay-out conflict"))
}

fn declared_slots(thread: &mut Thread, dict: &Dict, class_name: &str) -> PyResult<Option<Vec<Name>>> {
    let Some(slots) = dict.get_str(thread, intern!("__slots__")) else { return Ok(None) };
    let names = if slots.downcast::<Str>().is_some() { vec![slots] } else { ops::collect(thread, &slots)? };
    let mangle = |name: Name| match name.starts_with("__") && !name.ends_with("__") {
        true => Str::intern(&format!("_{}{name}", class_name.trim_start_matches('_'))),
        false => name,
    };
    names.iter().map(|name| ops::attribute_name(name).map(mangle)).collect::<PyResult<_>>().map(Some)
}

fn new_class(
    thread: &mut Thread,
    metaclass: ClassRef,
    name: &Obj<Str>,
    bases: &[Value],
    dict: Ref<Dict>,
) -> PyResult<ClassRef> {
    let check = |base: &Value| match base.downcast::<Class>() {
        Some(base) if base.layout.subclassable => Ok(base.forever()),
        Some(base) => raise!(TypeError, "type '{}' is not an acceptable base type", base.name()),
        None => raise!(TypeError, "bases must be types"),
    };
    let bases =
        if bases.is_empty() { vec![Object::class()] } else { bases.iter().map(check).collect::<PyResult<_>>()? };
    let (inherited, base) = (linearize(&bases)?, layout_base(&bases)?);
    let slots = declared_slots(thread, &dict, name)?;
    let has_dict = bases.iter().any(|base| base.has_dict)
        || slots.as_ref().is_none_or(|slots| slots.iter().any(|slot| slot.as_str() == "__dict__"));
    let members: Vec<_> =
        slots.into_iter().flatten().filter(|slot| !matches!(slot.as_str(), "__dict__" | "__weakref__")).collect();
    if let Some(member) = members.iter().find(|member| dict.get_str(thread, member).is_some()) {
        raise!(ValueError, "'{member}' in __slots__ conflicts with class variable");
    }

    let dicts = inherited.iter().filter(|class| !class.is_built_in).map(|class| class.dict()).chain([&*dict]);
    let stored = dicts.filter_map(|dict| dict.get_str(thread, intern!("__static_attributes__"))?.to_ref::<Tuple>());
    let attributes: hashbrown::HashSet<u64> =
        stored.flat_map(|names| names.iter().map(Value::bits).collect::<Vec<_>>()).collect();
    let class = Ref::of_class(metaclass, Class::blank(base.layout, bases, has_dict, base.slot_count + members.len()));
    class.set_names(name.into());
    dict.remove_str(thread, intern!("__qualname__")).into_iter().for_each(|qualname| class.qualname.set(qualname));
    class.has_finalizer.set(class.has_finalizer.get() || dict.get_str(thread, intern!("__del__")).is_some());
    let owner = Class::complete(class, &inherited, Some(dict.clone()), None, attributes.len() + SPARE_ATTRIBUTES);
    for (index, name) in (base.slot_count..).zip(members) {
        dict.set_str(thread, name, Ref::new(Member { owner, name, index }).into());
    }
    Ok(owner)
}

/// What a class's namespace means beyond what it says.
fn add_implied_attributes(thread: &mut Thread, class: ClassRef) {
    let dict = class.dict();
    for (cell, contents) in
        [(intern!("__classcell__"), class.to_value()), (intern!("__classdictcell__"), dict.to_value())]
    {
        dict.remove_str(thread, cell)
            .and_then(|cell| cell.to_ref::<CellObject>())
            .into_iter()
            .for_each(|cell| cell.0.set(contents.clone()));
    }
    for name in [intern!("__new__"), intern!("__init_subclass__"), intern!("__class_getitem__")] {
        if let Some(function) = dict.get_str(thread, name).filter(|method| method.downcast::<Function>().is_some()) {
            dict.set_str(
                thread,
                name,
                if name.is(intern!("__new__")) {
                    Ref::new(StaticMethod(function)).into()
                } else {
                    Ref::new(ClassMethod(function)).into()
                },
            );
        }
    }
    let hash = dict.get_str(thread, intern!("__eq__")).map(|_| (intern!("__hash__"), Value::NONE));
    let module = thread
        .frame()
        .and_then(|frame| frame.unit().globals.get_str(thread, intern!("__name__")))
        .map(|name| (intern!("__module__"), name));
    for (name, value) in [module, Some((intern!("__doc__"), Value::NONE)), hash].into_iter().flatten() {
        if dict.get_str(thread, name).is_none() {
            dict.set_str(thread, name, value);
        }
    }
}

fn tuple_of(classes: &[ClassRef]) -> Ref<Tuple> {
    Tuple::new(classes.iter().map(|class| class.to_value()))
}

impl Class {
    pub(crate) fn full_name(&self, thread: &Thread) -> String {
        let (module, name) = (ops::plain_str(&self.__module__(thread)), ops::plain_str(&self.qualname.get()));
        if module == "builtins" { name } else { format!("{module}.{name}") }
    }
}

#[natives]
impl Class {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        name: &Obj<Str>,
        bases: &Obj<Tuple>,
        namespace: &Dict,
        keywords: Keywords,
    ) -> PyResult {
        let class = new_class(thread, most_derived(class.0, bases)?, name, bases, namespace.duplicate(thread))?;
        add_implied_attributes(thread, class);
        for (name, value) in class.dict().snapshot(thread) {
            ops::call_special(thread, &value, intern!("__set_name__"), &[class.into(), name])?;
        }
        let hook = ops::get_attr(thread, &Ref::new(Super(class, class.into())).into(), intern!("__init_subclass__"))?;
        keywords.call(thread, &hook, &[]).map(|_| class.into())
    }

    fn __init__(&self, _args: &[Value], _keywords: Keywords) {}

    fn __call__(thread: &mut Thread, this: &Obj<Self>, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.after(args, |args| ops::construct(thread, this, args))
    }

    #[classmethod]
    fn __prepare__(_class: &Value, _args: &[Value], _keywords: Keywords) -> Ref<Dict> {
        Dict::new()
    }
    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        import::call_in(thread, "_aliases", "union", &[this.clone(), other.clone()])
    }
    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::__or__(thread, other, this)
    }
    fn __repr__(&self, thread: &mut Thread) -> String {
        format!("<class '{}'>", self.full_name(thread))
    }
    #[leaf]
    fn __instancecheck__(this: &Obj<Self>, object: &Value) -> bool {
        object.is_instance(this)
    }
    fn __subclasses__(&self) -> Vec<Value> {
        tuple_of(&self.subclasses.borrow()).to_vec()
    }
    #[name = "mro"]
    fn mro_list(&self) -> Vec<Value> {
        tuple_of(self.mro()).to_vec()
    }

    fn __subclasscheck__(this: &Obj<Self>, other: &Value) -> PyResult<bool> {
        other
            .downcast::<Self>()
            .map(|other| other.is_subclass(this))
            .ok_or_else(|| Exc::TypeError.error("issubclass() arg 1 must be a class"))
    }

    #[getter]
    fn __name__(&self) -> Value {
        self.name.get()
    }
    #[getter]
    fn __qualname__(&self) -> Value {
        self.qualname.get()
    }
    #[getter]
    fn __mro__(&self) -> Ref<Tuple> {
        tuple_of(self.mro())
    }
    #[getter]
    fn __bases__(&self) -> Ref<Tuple> {
        tuple_of(&self.bases)
    }
    #[getter]
    fn __base__(&self) -> Option<&'static Obj<Self>> {
        layout_base(&self.bases).ok()
    }
    #[getter]
    fn __dict__(&self) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(self.dict().into()))
    }
    #[getter]
    fn __module__(&self, thread: &Thread) -> Value {
        self.dict()
            .get_str(thread, intern!("__module__"))
            .filter(|_| !self.is_built_in)
            .unwrap_or_else(|| "builtins".into())
    }
    #[setter]
    fn set___annotations__(&self, thread: &mut Thread, annotations: &Value) {
        self.dict().set_str(thread, intern!("__annotations__"), annotations.clone())
    }
    #[setter]
    fn set___name__(&self, name: &Obj<Str>) {
        self.name.set(name.into())
    }
    #[setter]
    fn set___qualname__(&self, name: &Obj<Str>) {
        self.qualname.set(name.into())
    }
    #[setter]
    fn set___module__(&self, thread: &mut Thread, module: &Value) {
        self.dict().set_str(thread, intern!("__module__"), module.clone())
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        let own = |thread: &Thread, name| self.dict().get_str(thread, name).filter(|_| !self.is_built_in);
        own(thread, intern!("__annotations__"))
            .map_or_else(|| evaluate_annotations(thread, own(thread, intern!("__annotate_func__")).as_ref()), Ok)
    }
}
