//! `_pickle`. A pickle is a program for a stack machine: [`dump`] writes one, and [`load`] runs it.

mod buffer;
mod dump;
mod format;
mod load;
mod names;

use minipy_vm::prelude::*;

use buffer::PickleBuffer;
use dump::Pickler;
use load::Unpickler;

derived_class!(pickle_error, "_pickle.PickleError", Exc::Exception.class());
derived_class!(pub pickling_error, "_pickle.PicklingError", pickle_error());
derived_class!(unpickling_error, "_pickle.UnpicklingError", pickle_error());

/// Returns a `PicklingError` with a formatted message.
macro_rules! cannot_pickle {
    ($($message:tt)*) => {
        return Err(PyErr::of($crate::modules::pickle::pickling_error(), text!($($message)*)))
    };
}

/// Returns an `UnpicklingError` with a formatted message.
macro_rules! cannot_unpickle {
    ($($message:tt)*) => {
        return Err(PyErr::of($crate::modules::pickle::unpickling_error(), text!($($message)*)))
    };
}

use {cannot_pickle, cannot_unpickle};

pub fn module() -> Namespace {
    Namespace::new("_pickle")
        .functions(Pickle::NATIVES)
        .classes([Pickler::class(), Unpickler::class(), PickleBuffer::class()])
        .classes([pickle_error(), pickling_error(), unpickling_error()])
}

struct Pickle;

#[natives]
impl Pickle {
    /// Write the object's pickle to a binary file.
    #[named]
    #[defaults = "fix_imports=True"]
    fn dump(
        thread: &mut Thread,
        obj: &Value,
        file: &Value,
        protocol: Maybe<i64>,
        #[keyword] fix_imports: Option<bool>,
        #[keyword] buffer_callback: Maybe<&Value>,
    ) -> PyResult<()> {
        let options = dump::Options::new(protocol, fix_imports, buffer_callback)?;
        dump::to_file(thread, obj, file, &options)
    }

    /// Return the object's pickle as bytes.
    #[named]
    #[defaults = "fix_imports=True"]
    fn dumps(
        thread: &mut Thread,
        obj: &Value,
        protocol: Maybe<i64>,
        #[keyword] fix_imports: Option<bool>,
        #[keyword] buffer_callback: Maybe<&Value>,
    ) -> PyResult<Vec<u8>> {
        let options = dump::Options::new(protocol, fix_imports, buffer_callback)?;
        dump::to_bytes(thread, obj, &options)
    }

    /// Read one pickle from a binary file, and return its object. A pickle can run any code.
    #[defaults = "fix_imports=True, encoding='ASCII', errors='strict', buffers=()"]
    fn load(
        thread: &mut Thread,
        #[named] file: &Value,
        #[keyword] fix_imports: Option<bool>,
        #[keyword] encoding: Option<&str>,
        #[keyword] errors: Option<&str>,
        #[keyword] buffers: Maybe<&Value>,
    ) -> PyResult {
        let input = load::Input::of_file(thread, file)?;
        let options = load::Options::new(thread, fix_imports, encoding, errors, buffers)?;
        load::once(thread, input, &options)
    }

    /// Return the object whose pickle the bytes begin with. A pickle can run any code.
    #[defaults = "fix_imports=True, encoding='ASCII', errors='strict', buffers=()"]
    fn loads(
        thread: &mut Thread,
        data: &Value,
        #[keyword] fix_imports: Option<bool>,
        #[keyword] encoding: Option<&str>,
        #[keyword] errors: Option<&str>,
        #[keyword] buffers: Maybe<&Value>,
    ) -> PyResult {
        let input = load::Input::of_bytes(thread, data)?;
        let options = load::Options::new(thread, fix_imports, encoding, errors, buffers)?;
        load::once(thread, input, &options)
    }
}
