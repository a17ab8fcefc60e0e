//! Modules, and the making of native ones.

use crate::NativeDef;
use crate::prelude::*;
use crate::runtime::ClassRef;

pub struct Module(pub Ref<Dict>);

class!(Module, "module", [0], has_dict: true, subclassable: true,
    natives: &[Module::NATIVES, in_python!("objects", "Module", Plain: __repr__)]);

/// A module's namespace, as it is being filled in.
pub struct Namespace {
    name: &'static str,
    pub table: DictTable,
}

impl Namespace {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            table: Module::initial_names(name.into(), Value::NONE),
        }
    }

    pub fn value(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.table.set_str(Str::intern(name), value.into());
        self
    }

    pub fn values<T: Into<Value>>(
        self,
        values: impl IntoIterator<Item = (&'static str, T)>,
    ) -> Self {
        values
            .into_iter()
            .fold(self, |this, (name, value)| this.value(name, value))
    }

    pub fn functions(self, natives: &'static [NativeDef]) -> Self {
        let module = self.name;
        self.values(
            natives
                .iter()
                .map(|def| (def.name, Native::function(def, module))),
        )
    }

    pub fn classes(self, classes: impl IntoIterator<Item = ClassRef>) -> Self {
        classes
            .into_iter()
            .fold(self, |this, class| this.value(&class.name(), class))
    }
}

impl Module {
    pub(crate) fn initial_names(name: Value, doc: Value) -> DictTable {
        let mut table = DictTable::default();
        table.set_str(intern!("__name__"), name);
        table.set_str(intern!("__doc__"), doc);
        [
            intern!("__package__"),
            intern!("__loader__"),
            intern!("__spec__"),
        ]
        .into_iter()
        .for_each(|name| table.set_str(name, Value::NONE));
        table
    }
}

#[natives]
impl Module {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self(Dict::new()))
    }

    #[named]
    fn __init__(&self, thread: &mut Thread, name: &Obj<Str>, doc: Option<&Value>) -> PyResult<()> {
        self.0.merge(
            thread,
            Dict::from_table(Self::initial_names(name.into(), doc.cloned().into())).as_value(),
        )
    }

    fn __dir__(&self, thread: &mut Thread) -> PyResult {
        match self.0.get_str(thread, intern!("__dir__")) {
            Some(hook) => protocol::call(thread, &hook, &[]),
            None => protocol::collect(thread, self.0.as_value()).map(Value::from),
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

    #[getter]
    fn __annotations__(&self, thread: &mut Thread) -> PyResult {
        self.0
            .get_str(thread, intern!("__annotations__"))
            .map(Ok)
            .unwrap_or_else(|| {
                let annotate = self
                    .__annotate__(thread)
                    .filter(|annotate| !annotate.is_none());
                evaluate_annotations(thread, annotate.as_ref()).inspect(|found| {
                    self.0
                        .set_str(thread, intern!("__annotations__"), found.clone())
                })
            })
    }

    #[setter]
    fn set___annotations__(&self, thread: &mut Thread, annotations: Option<&Value>) {
        self.0.remove_str(thread, intern!("__annotate__"));
        self.0.remove_str(thread, intern!("__annotations__"));
        annotations.into_iter().for_each(|annotations| {
            self.0
                .set_str(thread, intern!("__annotations__"), annotations.clone())
        });
    }
}
