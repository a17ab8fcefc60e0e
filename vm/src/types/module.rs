//! Modules, and the making of native ones.

use super::function::evaluate_annotations;
use crate::NativeDef;
use crate::prelude::*;
use crate::runtime::ClassRef;
use crate::seams::library::Embedded;

pub struct Module(pub Ref<Dict>);

class!(Module, "module", [0], natives: &[Module::NATIVES], has_dict: true, subclassable: true);

/// A module's namespace, as it is being filled in.
pub struct Namespace {
    name: &'static str,
    pub table: DictTable,
    pub(crate) finish: Option<Finish>,
}

/// The last step of making a native module, which gets the module's globals.
type Finish = fn(&mut Thread, &Obj<Dict>) -> PyResult<()>;

impl Namespace {
    pub fn new(name: &'static str) -> Self {
        let table = Module::initial_names(name.into(), Value::NONE);
        Self {
            name,
            table,
            finish: None,
        }
    }

    /// For what needs the thread, such as importing another module or adding to a class.
    pub fn finished_by(mut self, finish: Finish) -> Self {
        self.finish = Some(finish);
        self
    }

    pub fn value(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.table.set_str(Str::intern(name), value.into());
        self
    }

    pub fn values<T: Into<Value>>(
        mut self,
        values: impl IntoIterator<Item = (&'static str, T)>,
    ) -> Self {
        for (name, value) in values {
            self = self.value(name, value);
        }
        self
    }

    pub fn functions(mut self, natives: &'static [NativeDef]) -> Self {
        for def in natives {
            let function = Native::function(def, self.name);
            self = self.value(def.name, function);
        }
        self
    }

    pub fn classes(mut self, classes: impl IntoIterator<Item = ClassRef>) -> Self {
        for class in classes {
            self = self.value(&class.name(), class);
        }
        self
    }
}

impl Module {
    pub(crate) fn initial_names(name: Value, doc: Value) -> DictTable {
        let mut table = DictTable::default();
        table.set_str(intern!("__name__"), name);
        table.set_str(intern!("__doc__"), doc);
        table.set_str(intern!("__package__"), Value::NONE);
        table.set_str(intern!("__loader__"), Value::NONE);
        table.set_str(intern!("__spec__"), Value::NONE);
        table
    }

    /// Whether its body is still running, as `importlib` notes in its spec.
    fn is_initializing(&self, thread: &mut Thread) -> PyResult<bool> {
        let spec = self
            .0
            .get_str(thread, intern!("__spec__"))
            .unwrap_or_default();
        let flag = protocol::find_attr(thread, &spec, intern!("_initializing"))?;
        protocol::truth(thread, &flag.into())
    }
}

#[natives]
impl Module {
    /// A namespace that has a name, as import makes.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Dict::new()))
    }

    #[named]
    fn __init__(&self, thread: &mut Thread, name: &Obj<Str>, doc: Option<&Value>) -> PyResult<()> {
        let names = Self::initial_names(name.into(), doc.cloned().into());
        self.0.merge(thread, Dict::from_table(names).as_value())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        Embedded::ModuleRepr.call(thread, &[this.into()])
    }

    fn __dir__(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let names = protocol::get_attr(thread, &this.view(), intern!("__dict__"))?;
        let Some(dict) = names.downcast::<Dict>() else {
            raise!(TypeError, "<module>.__dict__ is not a dictionary")
        };
        match dict.get_str(thread, intern!("__dir__")) {
            Some(hook) => protocol::call(thread, &hook, &[]),
            None => Ok(protocol::collect(thread, &names)?.into()),
        }
    }

    #[getter]
    fn __dict__(&self) -> Ref<Dict> {
        self.0.clone()
    }

    #[getter]
    fn __annotate__(&self, thread: &Thread) -> Option<Value> {
        self.0.get_str(thread, intern!("__annotate__"))
    }

    #[setter]
    fn set___annotate__(&self, thread: &mut Thread, annotate: Option<&Value>) -> PyResult<()> {
        let Some(annotate) = annotate else {
            raise!(TypeError, "cannot delete __annotate__ attribute")
        };
        if !annotate.is_none() {
            super::function::check_annotate(thread, annotate)?;
            self.0.remove_str(thread, intern!("__annotations__"));
        }
        self.0
            .set_str(thread, intern!("__annotate__"), annotate.clone());
        Ok(())
    }

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        if let Some(known) = self.0.get_str(thread, intern!("__annotations__")) {
            return Ok(known);
        }
        thread.leave_leaf()?;
        let annotate = self.__annotate__(thread).unwrap_or_default();
        let annotations = evaluate_annotations(thread, &annotate)?;
        // A module that is still running may yet have more.
        if !self.is_initializing(thread)? {
            self.0
                .set_str(thread, intern!("__annotations__"), annotations.clone());
        }
        Ok(annotations)
    }

    #[setter]
    fn set___annotations__(
        &self,
        thread: &mut Thread,
        annotations: Option<&Value>,
    ) -> PyResult<()> {
        let name = intern!("__annotations__");
        if let Some(annotations) = annotations {
            self.0.set_str(thread, name, annotations.clone());
        } else if self.0.remove_str(thread, name).is_none() {
            return Err(Exc::AttributeError.error(name));
        }
        self.0.remove_str(thread, intern!("__annotate__"));
        Ok(())
    }
}
