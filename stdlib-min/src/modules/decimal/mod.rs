//! `_decimal`: the General Decimal Arithmetic specification.
//!
//! [`arithmetic`] works on plain numbers and notes the conditions that it meets. The classes around it convert
//! operands, and turn those conditions into a context's flags and exceptions.

mod arithmetic;
mod context;
mod convert;
mod current;
mod digits;
mod format;
mod number;
mod object;
mod operations;
mod signal_dict;
mod signals;
mod text;

use minipy_vm::prelude::*;

use crate::support::library;
use arithmetic::{MAX_EMAX, MAX_PRECISION, MIN_EMIN, Rounding, Settings};
use context::Context;
use number::Number;

pub fn module() -> Namespace {
    Namespace::new("_decimal")
        .functions(current::Contexts::NATIVES)
        .classes([Number::class(), Context::class()])
        .classes(signals::exception_classes())
        .values(Rounding::ALL.map(|rounding| (rounding.name(), rounding.to_value())))
        .values(current::templates())
        .values([
            ("MAX_PREC", MAX_PRECISION),
            ("MAX_EMAX", MAX_EMAX),
            ("MIN_EMIN", MIN_EMIN),
        ])
        .value("MIN_ETINY", Settings::WIDEST.tiny_exponent())
        .value("IEEE_CONTEXT_MAX_BITS", current::MAX_IEEE_BITS)
        .values([("HAVE_CONTEXTVAR", true), ("HAVE_THREADS", true)])
        // The versions of the specification, and of the library whose results these are.
        .values([("__version__", "1.70"), ("__libmpdec_version__", "4.0.0")])
        .finished_by(finish)
}

fn finish(thread: &mut Thread, globals: &Obj<Dict>) -> PyResult<()> {
    let number = library::attribute(thread, "numbers", "Number")?;
    protocol::call_method(
        thread,
        &number,
        intern!("register"),
        &[Number::class().into()],
    )?;
    let tuple_class = convert::tuple_class(thread)?;
    globals.set_str(thread, intern!("DecimalTuple"), tuple_class);
    Ok(())
}
