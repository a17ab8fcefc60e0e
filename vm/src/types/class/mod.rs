//! `type`: the methods and attributes of classes, and the making of them. See [`Class`] for what is inside.

mod attributes;
mod bases;
mod create;
mod natives_dict;
mod slots;
mod statement;

pub(crate) use natives_dict::built_in_dict;
pub(crate) use statement::build_class;

use self::attributes::ClassAttributes;
use crate::prelude::*;

class!(Class = TYPE, "type", [name, qualname, dict, this, bases, mro, predecessors, slot_names, family], natives: &[Class::NATIVES, ClassAttributes::NATIVES],
    subclassable: true, weakly_referable: true);

fn values_of(classes: &[Ref<Class>]) -> Vec<Value> {
    classes.iter().map(|class| class.to_value()).collect()
}

impl Class {
    /// The qualified name, after the module's unless that is `builtins`.
    pub fn full_name(&self, thread: &Thread) -> TextBuf {
        let name = protocol::plain_str(&self.qualname.get());
        match self.module_name(thread).downcast::<Str>() {
            Some(module) if !module.equals(intern!("builtins")) => text!("{module}.{name}"),
            _ => name,
        }
    }

    /// As [`Self::full_name`], but without `__main__` either, as newer messages have it.
    pub fn name_for_message(&self, thread: &Thread) -> TextBuf {
        let name = self.full_name(thread);
        name.strip_prefix("__main__.")
            .map_or_else(|| name.clone(), Text::to_owned)
    }

    fn module_name(&self, thread: &Thread) -> Value {
        let own = self.own(thread, intern!("__module__"));
        own.unwrap_or_else(|| self.module.into())
    }

    /// An entry of a program's class, which it does not inherit.
    fn own(&self, thread: &Thread, name: Name) -> Option<Value> {
        if self.is_built_in {
            return None;
        }
        self.dict().get_str(thread, name)
    }

    /// Adds the entries of this class and of all that it derives from, for `dir`.
    pub(super) fn add_names_to(&self, thread: &mut Thread, names: &Dict) -> PyResult<()> {
        for class in self.mro() {
            names.merge(thread, &class.dict().view())?;
        }
        Ok(())
    }
}

#[natives]
impl Class {
    /// Give the class of one object, or make a class from a name, bases and a namespace.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult {
        create::new(thread, class.0, args, keywords)
    }

    fn __init__(&self, args: &[Value], keywords: Keywords) -> PyResult<()> {
        match args.len() {
            1 if !keywords.is_empty() => {
                raise!(TypeError, "type.__init__() takes no keyword arguments")
            }
            1 | 3 => Ok(()),
            _ => raise!(TypeError, "type.__init__() takes 1 or 3 arguments"),
        }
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

    /// Return the mapping that a class statement's body is run in.
    #[classmethod]
    fn __prepare__(_class: &Value, _args: &[Value], _keywords: Keywords) -> Ref<Dict> {
        Dict::new()
    }

    #[leaf]
    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::either(thread, this, other)
    }

    #[leaf]
    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::__or__(thread, other, this)
    }

    fn __repr__(&self, thread: &mut Thread) -> TextBuf {
        text!("<class '{}'>", self.full_name(thread))
    }

    fn __dir__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let names = Dict::new();
        self.add_names_to(thread, &names)?;
        protocol::collect(thread, names.as_value())
    }

    #[leaf]
    fn __instancecheck__(thread: &mut Thread, this: &Obj<Self>, object: &Value) -> PyResult<bool> {
        protocol::is_instance_of_class(thread, object, this)
    }

    fn __subclasscheck__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult<bool> {
        protocol::derives_from(thread, other, &this.view())
    }

    /// Return a list of the classes that name this one as a base.
    fn __subclasses__(&self) -> Vec<Value> {
        values_of(&self.subclasses())
    }

    /// Return the order in which this class and its bases are searched for an attribute.
    #[name = "mro"]
    fn computed_mro(&self) -> PyResult<Vec<Value>> {
        let mut order = Self::linearize(self.bases())?;
        order.insert(0, self.as_object().to_ref());
        Ok(values_of(&order))
    }
}
