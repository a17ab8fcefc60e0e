//! Formatting: `format()` and its specs, `str.format`, and `%`.

#![forbid(unsafe_code)]

mod float;
mod integer;
mod percent;
mod spec;
mod template;

pub use float::float_repr;
pub(crate) use float::scale;
pub(crate) use percent::{percent, percent_bytes};
pub(crate) use spec::Spec;
pub(crate) use template::{Arguments, fill};
pub use template::{Field, Key, Step, Steps, split_field_name, split_template};
