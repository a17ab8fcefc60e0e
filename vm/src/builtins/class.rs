//! The methods of `type`.

use super::r#type::{
    add_implied_attributes, checked_bases, layout_base, linearize, most_derived, new_class,
    update_mro,
};
use crate::import;
use crate::prelude::*;
use crate::runtime::ClassRef;

fn tuple_of(classes: &[ClassRef]) -> Ref<Tuple> {
    Tuple::new(classes.iter().map(|class| class.to_value()))
}

impl Class {
    pub(crate) fn full_name(&self, thread: &Thread) -> TextBuf {
        let (module, name) = (
            self.__module__(thread).to_ref::<Str>(),
            protocol::plain_str(&self.qualname.get()),
        );
        module
            .filter(|module| module.as_text() != "builtins")
            .map_or(name.clone(), |module| text!("{module}.{name}"))
    }

    /// By way of the bases, which a metaclass's `mro` may have left out of the order.
    fn descends_from(&self, ancestor: &Self) -> bool {
        std::ptr::eq(self, ancestor) || self.bases().iter().any(|base| base.descends_from(ancestor))
    }

    /// An entry of a program's class, which it does not inherit.
    fn own(&self, thread: &Thread, name: Name) -> Option<Value> {
        self.dict()
            .get_str(thread, name)
            .filter(|_| !self.is_built_in)
    }

    fn check_mutable(&self, name: impl std::fmt::Display) -> PyResult<()> {
        if self.is_sealed.get() {
            raise!(
                TypeError,
                "cannot set '{name}' attribute of immutable type '{}'",
                self.display_name()
            );
        }
        Ok(())
    }

    fn set_own(&self, thread: &mut Thread, name: Name, value: Option<&Value>) -> PyResult<()> {
        self.check_mutable(name)?;
        match value {
            Some(value) => self.dict().set_str(thread, name, value.clone()),
            None => drop(
                self.dict()
                    .remove_str(thread, name)
                    .ok_or_else(|| Exc::AttributeError.error(name))?,
            ),
        }
        Ok(())
    }

    fn require_annotatable(&self, name: &str) -> PyResult<()> {
        if self.is_built_in {
            raise!(
                AttributeError,
                "type object '{}' has no attribute '{name}'",
                self.display_name()
            );
        }
        Ok(())
    }
}

#[natives]
impl Class {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        let [name, bases, namespace] = args else {
            raise!(TypeError, "type() takes 1 or 3 arguments")
        };
        let (Some(name), Some(bases), Some(namespace)) = (
            name.downcast::<Str>(),
            bases.downcast::<Tuple>(),
            namespace.downcast::<Dict>(),
        ) else {
            raise!(
                TypeError,
                "type.__new__() arguments must be str, tuple and dict"
            );
        };
        for base in bases
            .iter()
            .filter(|base| base.downcast::<Self>().is_none())
        {
            if protocol::find_attr(thread, base, intern!("__mro_entries__"))?.is_some() {
                raise!(
                    TypeError,
                    "type() doesn't support MRO entry resolution; use types.new_class()"
                );
            }
        }
        let winner = most_derived(class.0, bases)?;
        let custom = |thread: &Thread, name| {
            winner
                .lookup(thread, name)
                .filter(|method| method.exact::<Native>().is_none())
        };
        if !winner.is(class.0) && custom(thread, intern!("__new__")).is_some() {
            let new = protocol::get_attr(thread, &winner.view(), intern!("__new__"))?;
            return keywords.call(thread, &new, &[&[winner.into()], args].concat());
        }
        let names = if namespace.view().class().is_built_in {
            namespace.duplicate(thread)
        } else {
            Dict::new()
        };
        if !namespace.view().class().is_built_in {
            names.merge(thread, &namespace.view())?;
        }
        let class = new_class(thread, winner, name, bases, names)?;
        add_implied_attributes(thread, class);
        custom(thread, intern!("mro"))
            .map(|_| update_mro(thread, class))
            .transpose()?;
        for (name, value) in class.dict().snapshot(thread) {
            if let Err(error) = protocol::call_special(
                thread,
                &value,
                intern!("__set_name__"),
                &[class.into(), name.clone()],
            ) {
                let note = format!(
                    "Error calling __set_name__ on '{}' instance {} in '{}'",
                    value.type_name(),
                    protocol::repr(thread, &name)?,
                    class.name()
                );
                return protocol::call_method(
                    thread,
                    error.0.as_value(),
                    intern!("add_note"),
                    &[note.into()],
                )
                .and(Err(error));
            }
        }
        let hook = protocol::get_attr(
            thread,
            Super::new(class, class.into()).as_value(),
            intern!("__init_subclass__"),
        )?;
        keywords.call(thread, &hook, &[]).map(|_| class.into())
    }

    fn __init__(&self, args: &[Value], keywords: Keywords) -> PyResult<()> {
        if args.len() != 3 && (args.len() != 1 || !keywords.is_empty()) {
            raise!(TypeError, "type.__init__() takes 1 or 3 arguments");
        }
        Ok(())
    }

    #[leaf]
    fn __call__(
        thread: &mut Thread,
        this: &Obj<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        Args::rejoin(args, keywords, |args| {
            protocol::construct(thread, this, args)
        })
    }

    #[classmethod]
    fn __prepare__(_class: &Value, _args: &[Value], _keywords: Keywords) -> Ref<Dict> {
        Dict::new()
    }

    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        import::call_internal(
            thread,
            "aliases",
            &["union"],
            Args::new(&[this.clone(), other.clone()]),
        )
    }

    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::__or__(thread, other, this)
    }

    fn __repr__(&self, thread: &mut Thread) -> TextBuf {
        text!("<class '{}'>", self.full_name(thread))
    }

    fn __dir__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let names = Dict::new();
        self.mro()
            .iter()
            .try_for_each(|class| names.merge(thread, &class.dict().view()))?;
        protocol::collect(thread, names.as_value())
    }

    #[leaf]
    fn __instancecheck__(thread: &mut Thread, this: &Obj<Self>, object: &Value) -> PyResult<bool> {
        protocol::is_instance_of_class(thread, object, this)
    }

    fn __subclasscheck__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult<bool> {
        other.downcast::<Self>().map_or_else(
            || protocol::derives_from(thread, other, &this.view()),
            |other| Ok(other.is_subclass(this)),
        )
    }

    fn __subclasses__(&self) -> Vec<Value> {
        tuple_of(&self.subclasses.borrow()).to_vec()
    }

    #[name = "mro"]
    fn computed_mro(&self) -> PyResult<Vec<Value>> {
        Ok(tuple_of(&[&[self.forever()], &linearize(self.bases())?[..]].concat()).to_vec())
    }

    #[getter]
    #[leaf]
    fn __name__(&self) -> Value {
        self.name.get()
    }

    #[setter]
    fn set___name__(&self, name: &Obj<Str>) -> PyResult<()> {
        if name.contains('\0') {
            raise!(ValueError, "type name must not contain null characters");
        }
        self.check_mutable("__name__")
            .map(|()| self.name.set(name.into()))
    }

    #[getter]
    fn __qualname__(&self) -> Value {
        self.qualname.get()
    }

    #[setter]
    fn set___qualname__(&self, name: &Obj<Str>) -> PyResult<()> {
        self.check_mutable("__qualname__")
            .map(|()| self.qualname.set(name.into()))
    }

    #[getter]
    fn __mro__(&self) -> Ref<Tuple> {
        tuple_of(self.mro())
    }

    #[getter]
    fn __bases__(&self) -> Ref<Tuple> {
        tuple_of(self.bases())
    }

    #[setter]
    fn set___bases__(&self, thread: &mut Thread, bases: &Tuple) -> PyResult<()> {
        self.check_mutable("__bases__")?;
        let (bases, before) = (checked_bases(bases)?, self.bases());
        if bases.is_empty() {
            raise!(
                TypeError,
                "can only assign non-empty tuple to {}.__bases__, not ()",
                self.name()
            );
        } else if bases
            .iter()
            .any(|base| base.is_subclass(self.forever()) || base.descends_from(self))
        {
            raise!(TypeError, "a __bases__ item causes an inheritance cycle");
        }
        let (new, old) = (layout_base(&bases)?, layout_base(before)?);
        if !std::ptr::eq(new.layout, old.layout)
            || new.slot_count != old.slot_count
            || bases.iter().any(|base| base.has_dict && !self.has_dict)
        {
            raise!(
                TypeError,
                "__bases__ assignment: '{}' object layout differs from '{}'",
                new.name(),
                old.name()
            );
        }
        self.set_bases(bases);
        update_mro(thread, self.forever()).inspect_err(|_| {
            self.set_bases(before.into());
            _ = update_mro(thread, self.forever());
        })
    }

    #[getter]
    fn __base__(&self) -> Option<ClassRef> {
        layout_base(self.bases()).ok()
    }

    #[getter]
    fn __dict__(&self) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(self.dict().into()))
    }

    /// The bits that the library looks at.
    #[getter]
    fn __flags__(&self) -> i64 {
        let bits = [
            (8, self.is_sealed.get()),
            (9, !self.is_sealed.get()),
            (10, !self.is_final.get()),
            (20, self.is_abstract.get()),
        ];
        bits.into_iter()
            .map(|(bit, is_set)| i64::from(is_set) << bit)
            .sum()
    }

    #[getter]
    fn __text_signature__(&self) {}

    #[getter]
    fn __dictoffset__(&self) -> i64 {
        -i64::from(self.has_dict)
    }

    #[getter]
    fn __weakrefoffset__(&self) -> i64 {
        -i64::from(self.allows_weak_references)
    }

    #[getter]
    fn __itemsize__(&self) -> usize {
        if std::ptr::eq(self.layout, Tuple::native()) {
            size_of::<Value>()
        } else {
            0
        }
    }

    #[getter]
    fn __module__(&self, thread: &Thread) -> Value {
        self.own(thread, intern!("__module__"))
            .unwrap_or_else(|| self.module.into())
    }

    #[setter]
    fn set___module__(&self, thread: &mut Thread, module: &Value) -> PyResult<()> {
        self.set_own(thread, intern!("__module__"), Some(module))
    }

    #[getter]
    fn __doc__(&self, thread: &mut Thread) -> PyResult {
        self.own(thread, intern!("__doc__"))
            .map_or(Ok(Value::NONE), |doc| {
                protocol::bind(thread, doc, None, self.forever())
            })
    }

    #[setter]
    fn set___doc__(&self, thread: &mut Thread, doc: &Value) -> PyResult<()> {
        self.set_own(thread, intern!("__doc__"), Some(doc))
    }

    #[getter]
    fn __abstractmethods__(&self, thread: &Thread) -> PyResult {
        self.own(thread, intern!("__abstractmethods__"))
            .ok_or_else(|| Exc::AttributeError.error("__abstractmethods__"))
    }

    #[setter]
    fn set___abstractmethods__(&self, thread: &mut Thread, names: Option<&Value>) -> PyResult<()> {
        self.set_own(thread, intern!("__abstractmethods__"), names)?;
        let is_abstract = names.map_or(Ok(false), |names| protocol::truth(thread, names))?;
        // A class that has had instances may be in a cache.
        if !self.is_abstract.replace(is_abstract) && is_abstract && self.has_been_planned.get() {
            crate::runtime::watch::invalidate();
        }
        Ok(())
    }

    #[getter]
    fn __type_params__(&self, thread: &Thread) -> Value {
        self.own(thread, intern!("__type_params__"))
            .unwrap_or_else(|| Tuple::new([]).into())
    }

    #[setter]
    fn set___type_params__(&self, thread: &mut Thread, parameters: &Value) -> PyResult<()> {
        self.set_own(thread, intern!("__type_params__"), Some(parameters))
    }

    #[getter]
    fn __annotate__(&self, thread: &Thread) -> PyResult<Option<Value>> {
        self.require_annotatable("__annotate__")?;
        Ok(self
            .own(thread, intern!("__annotate__"))
            .or_else(|| self.own(thread, intern!("__annotate_func__"))))
    }

    #[setter]
    fn set___annotate__(&self, thread: &mut Thread, annotate: &Value) -> PyResult<()> {
        annotate.given().and_then(|_| {
            self.dict()
                .remove_str(thread, intern!("__annotations_cache__"))
        });
        self.set_own(thread, intern!("__annotate_func__"), Some(annotate))
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        self.require_annotatable("__annotations__")?;
        if let Some(known) = self
            .own(thread, intern!("__annotations__"))
            .or_else(|| self.own(thread, intern!("__annotations_cache__")))
        {
            return protocol::bind(thread, known, None, self.forever());
        }
        let annotate = protocol::get_attr(thread, &self.forever().view(), intern!("__annotate__"))?;
        let annotations = evaluate_annotations(thread, annotate.given())?;
        self.set_own(thread, intern!("__annotations_cache__"), Some(&annotations))
            .map(|()| annotations)
    }

    #[setter]
    fn set___annotations__(
        &self,
        thread: &mut Thread,
        annotations: Option<&Value>,
    ) -> PyResult<()> {
        let written =
            Some(intern!("__annotations__")).filter(|name| self.own(thread, name).is_some());
        self.set_own(
            thread,
            written.unwrap_or(intern!("__annotations_cache__")),
            annotations,
        )?;
        [intern!("__annotate_func__"), intern!("__annotate__")]
            .into_iter()
            .for_each(|name| drop(self.dict().remove_str(thread, name)));
        Ok(())
    }
}
