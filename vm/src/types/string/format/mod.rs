//! Formatting: `format()` and its specs, `str.format`, and `%`.

#![forbid(unsafe_code)]

mod float;
mod integer;
mod localized;
mod percent;
pub(crate) mod printf;
pub(crate) mod spec;
mod template;

pub(crate) use float::scale;
pub use float::{float_repr, push_float_repr, with_float_repr};
pub(crate) use integer::with_base_prefix;
pub use localized::{NUMERIC_LOCALE, NumericLocale};
pub(crate) use percent::percent;
pub(crate) use template::{Arguments, fill};
pub use template::{Field, Key, Step, Steps, split_field_name, split_template};

use spec::{Kind, Spec};

use crate::prelude::*;

/// As [`apply_spec`], but an exact string that the spec leaves as it is is not copied.
#[inline]
pub(crate) fn apply_spec_plainly(value: &Value, spec: &Text) -> PyResult<Ref<Str>> {
    let Some(text) = value.exact::<Str>() else {
        return apply_spec(value, spec).map(Str::new);
    };
    let spec = Spec::parse(spec, Kind::Text, value)?;
    spec.check_for_text()?;
    if spec.width <= text.length() && spec.precision.is_none_or(|most| most >= text.length()) {
        return Ok(text.to_ref());
    }
    spec.text(text).map(Str::new)
}

/// The `__format__` of `str`, `int`, `float` and `complex`, for a spec that is not empty.
#[inline]
pub(crate) fn apply_spec(value: &Value, spec: &Text) -> PyResult<TextBuf> {
    if let Some(int) = value.small_int() {
        Spec::parse(spec, Kind::Integer, value)?.integer(&int.into())
    } else if let Some(float) = value.as_float() {
        Ok(Spec::parse(spec, Kind::Float, value)?.float(float))
    } else if let Some(text) = value.downcast::<Str>() {
        Spec::parse(spec, Kind::Text, value)?.text(text)
    } else if let Some(int) = value.as_int() {
        Spec::parse(spec, Kind::Integer, value)?.integer(&int)
    } else if let Some(complex) = value.downcast::<Complex>() {
        Spec::parse(spec, Kind::Complex, value)?.complex(**complex)
    } else {
        let class = value.type_name();
        raise!(
            TypeError,
            "unsupported format string passed to {class}.__format__"
        );
    }
}
