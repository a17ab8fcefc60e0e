//! `Pickler`, which keeps its memo from one pickle to the next, and which a subclass can give hooks.

use std::cell::{Cell, RefCell};

use minipy_vm::prelude::*;

use super::memo::Memo;
use super::{Hooks, Options, Writer, write_method};
use crate::modules::pickle::cannot_pickle;

pub struct Pickler {
    /// The file's `write`, and how to use it. They are borrowed while a `dump` runs.
    destination: RefCell<Option<(Value, Options)>>,
    memo: Ref<Memo>,
    is_binary: Cell<bool>,
    fast: Cell<i32>,
}

class!(Pickler, "_pickle.Pickler", [destination, memo], natives: &[Pickler::NATIVES], subclassable: true, has_dict: true);

fn in_use(_: std::cell::BorrowMutError) -> PyErr {
    Exc::RuntimeError.error("Pickler object is already used")
}

fn hooks(thread: &mut Thread, pickler: &Obj<Pickler>) -> PyResult<Hooks> {
    let this = pickler.view();
    let name = intern!("persistent_id");
    let persistent_id = protocol::get_attr(thread, &this, name)?;
    let is_default = persistent_id
        .downcast::<Method>()
        .is_some_and(|method| method.function.is_native_of(Pickler::class(), name));
    Ok(Hooks {
        persistent_id: (!is_default).then_some(persistent_id),
        reducer_override: protocol::find_attr(thread, &this, intern!("reducer_override"))?,
        dispatch_table: protocol::find_attr(thread, &this, intern!("dispatch_table"))?,
        is_fast: pickler.fast.get() != 0,
    })
}

#[natives]
impl Pickler {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            destination: RefCell::new(None),
            memo: Ref::new(Memo::default()),
            is_binary: Cell::new(false),
            fast: Cell::new(0),
        })
    }

    /// Prepare to write pickles to a binary file.
    #[named]
    #[defaults = "fix_imports=True"]
    fn __init__(
        &self,
        thread: &mut Thread,
        file: &Value,
        protocol: Maybe<i64>,
        fix_imports: Option<bool>,
        buffer_callback: Maybe<&Value>,
    ) -> PyResult<()> {
        let mut destination = self.destination.try_borrow_mut().map_err(in_use)?;
        let options = Options::new(protocol, fix_imports, buffer_callback)?;
        self.is_binary.set(options.protocol > 0);
        self.fast.set(0);
        self.memo.clear(thread);
        *destination = Some((write_method(thread, file)?, options));
        Ok(())
    }

    /// Write the object's pickle to the file.
    fn dump(thread: &mut Thread, this: &Obj<Self>, obj: &Value) -> PyResult<()> {
        let destination = this.destination.try_borrow_mut().map_err(in_use)?;
        let Some((write, options)) = &*destination else {
            cannot_pickle!(
                "Pickler.__init__() was not called by {}.__init__()",
                this.view().type_name()
            )
        };
        let mut writer = Writer::new(options, &this.memo, Some(write.clone()));
        writer.hooks = hooks(thread, this)?;
        writer.dump(thread, obj)?;
        Ok(())
    }

    /// Forget which objects have been written, so that they are written again in full.
    fn clear_memo(&self, thread: &mut Thread) {
        self.memo.clear(thread);
    }

    /// Return what stands for the object in the pickle, or None to pickle the object itself.
    fn persistent_id(&self, _obj: &Value) {}

    /// The objects that have been written.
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

    /// 1 unless the protocol is 0.
    #[getter]
    fn bin(&self) -> i32 {
        self.is_binary.get().into()
    }

    /// Unless it is 0, no memo is kept, and so nothing may contain itself.
    #[getter]
    fn fast(&self) -> i32 {
        self.fast.get()
    }

    #[setter]
    fn set_fast(&self, fast: Option<i32>) -> PyResult<()> {
        let Some(fast) = fast else {
            raise!(TypeError, "can't delete numeric/char attribute")
        };
        self.fast.set(fast);
        Ok(())
    }
}
