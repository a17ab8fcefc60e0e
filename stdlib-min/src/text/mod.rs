//! Text.

pub mod csv;
pub mod encodings;
pub mod json;
pub mod sre;
pub mod unicodedata;

use minipy_vm::builtins::{split_field_name, split_template};
use minipy_vm::prelude::*;

pub fn string_module() -> Namespace {
    Namespace::new("_string").functions(Formatter::NATIVES)
}

struct Formatter;

#[natives]
impl Formatter {
    fn formatter_parser(thread: &mut Thread, template: &str) -> PyResult {
        let (mut rest, mut pieces) = (template, Vec::new());
        while !rest.is_empty() {
            let (literal, field) = split_template(&mut rest)?;
            let [name, spec, conversion] = field
                .map_or([Value::NONE; 3], |(name, spec, conversion)| {
                    [name.into(), spec.into(), conversion.into()]
                });
            pieces.push(Value::from(Tuple::new([
                literal.into(),
                name,
                spec,
                conversion,
            ])));
        }
        protocol::iter(thread, &pieces.into())
    }

    fn formatter_field_name_split(thread: &mut Thread, name: &str) -> PyResult<(Value, Value)> {
        let (first, steps) = split_field_name(name)?;
        Ok((
            first.parse::<u32>().map_or(first.into(), Value::from),
            protocol::iter(
                thread,
                &steps
                    .into_iter()
                    .map(Value::from)
                    .collect::<Vec<_>>()
                    .into(),
            )?,
        ))
    }
}
