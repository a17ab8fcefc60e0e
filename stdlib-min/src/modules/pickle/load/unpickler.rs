//! `Unpickler`, which keeps its memo from one pickle to the next, and whose subclasses can limit what is imported.

use std::cell::{Cell, RefCell};

use minipy_vm::prelude::*;

use super::memo::Memo;
use super::objects::{find_global, no_persistent_load};
use super::{Input, Machine, Options};
use crate::modules::pickle::cannot_unpickle;
use crate::modules::pickle::names::GlobalName;

pub struct Unpickler {
    /// Borrowed while a `load` runs.
    source: RefCell<Option<(Input, Options)>>,
    memo: Ref<Memo>,
    fixes_imports: Cell<bool>,
    /// That of the pickle which is being read.
    pub(super) protocol: Cell<u8>,
}

class!(Unpickler, "_pickle.Unpickler", [source, memo], natives: &[Unpickler::NATIVES], subclassable: true, has_dict: true);

fn in_use(_: std::cell::BorrowMutError) -> PyErr {
    Exc::RuntimeError.error("Unpickler object is already used")
}

#[natives]
impl Unpickler {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            source: RefCell::new(None),
            memo: Ref::new(Memo::default()),
            fixes_imports: Cell::new(false),
            protocol: Cell::new(0),
        })
    }

    /// Prepare to read pickles from a binary file.
    #[defaults = "fix_imports=True, encoding='ASCII', errors='strict', buffers=()"]
    fn __init__(
        &self,
        thread: &mut Thread,
        #[named] file: &Value,
        #[keyword] fix_imports: Option<bool>,
        #[keyword] encoding: Option<&str>,
        #[keyword] errors: Option<&str>,
        #[keyword] buffers: Maybe<&Value>,
    ) -> PyResult<()> {
        let mut source = self.source.try_borrow_mut().map_err(in_use)?;
        let input = Input::of_file(thread, file)?;
        let options = Options::new(thread, fix_imports, encoding, errors, buffers)?;
        self.fixes_imports.set(options.fixes_imports);
        self.memo.clear(thread);
        *source = Some((input, options));
        Ok(())
    }

    /// Read the next pickle, and return its object. A pickle can run any code that find_class() finds.
    fn load(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        let mut source = this.source.try_borrow_mut().map_err(in_use)?;
        let Some((input, options)) = &mut *source else {
            cannot_unpickle!(
                "Unpickler.__init__() was not called by {}.__init__()",
                this.view().type_name()
            )
        };
        this.protocol.set(0);
        Machine::new(input, options, &this.memo, Some(this)).run(thread)
    }

    /// Import the module, and return what it has under the name.
    fn find_class(
        &self,
        thread: &mut Thread,
        module_name: &Value,
        global_name: &Value,
    ) -> PyResult {
        let global = GlobalName {
            module: module_name.clone(),
            name: global_name.clone(),
        };
        find_global(
            thread,
            global,
            self.protocol.get(),
            self.fixes_imports.get(),
        )
    }

    /// Return the object that a persistent id stands for. This one knows of none.
    fn persistent_load(&self, _pid: &Value) -> PyResult {
        no_persistent_load()
    }

    /// The objects that later parts of a pickle may refer to.
    #[getter]
    fn memo(&self) -> Ref<Memo> {
        self.memo.clone()
    }

    #[setter]
    fn set_memo(&self, thread: &mut Thread, memo: Option<&Value>) -> PyResult<()> {
        match memo {
            Some(memo) => self.memo.assign(thread, memo),
            None => raise!(TypeError, "attribute deletion is not supported"),
        }
    }
}
