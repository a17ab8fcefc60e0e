//! `_string`: the parser of `str.format`, for `string.Formatter`.

use std::cell::Cell;

use minipy_vm::format::{Step, Steps, split_field_name, split_template};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_string").functions(Parsers::NATIVES)
}

/// Some text, and how many of its bytes have been read.
struct Cursor {
    text: Ref<Str>,
    offset: Cell<usize>,
}

traverse!(Cursor, [text]);

impl Cursor {
    fn new(text: &Obj<Str>, offset: usize) -> Self {
        Self {
            text: text.to_ref(),
            offset: Cell::new(offset),
        }
    }

    fn rest(&self) -> &Text {
        &self.text[self.offset.get()..]
    }

    fn move_to(&self, rest: &Text) {
        self.offset.set(self.text.len() - rest.len());
    }
}

struct PieceIterator(Cursor);
struct StepIterator(Cursor);

iterator!(PieceIterator, "formatteriterator", [0]);
iterator!(StepIterator, "fieldnameiterator", [0]);

impl PieceIterator {
    fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        let mut rest = self.0.rest();
        if rest.is_empty() {
            return Ok(None);
        }
        let (literal, field) = split_template(&mut rest)?;
        self.0.move_to(rest);

        let [name, spec, conversion] = match field {
            Some(field) => [
                field.name.into(),
                field.spec.into(),
                field.conversion.into(),
            ],
            None => [Value::NONE; 3],
        };
        Ok(Some(
            Tuple::new([literal.into(), name, spec, conversion]).into(),
        ))
    }
}

impl StepIterator {
    fn step(&self, _: &Thread) -> PyResult<Option<Value>> {
        let mut steps = Steps(self.0.rest());
        let step = steps.take()?;
        self.0.move_to(steps.0);
        Ok(step.map(|step| match step {
            Step::Attribute(name) => (true, name).into(),
            Step::Item(key) => (false, key).into(),
        }))
    }
}

fn expect_str(value: &Value) -> PyResult<&Obj<Str>> {
    match value.downcast::<Str>() {
        Some(text) => Ok(text),
        None => raise!(TypeError, "expected str, got {}", value.type_name()),
    }
}

struct Parsers;

#[natives]
impl Parsers {
    /// Iterate over a template's pieces: literal text, and a field's name, spec and conversion.
    fn formatter_parser(template: &Value) -> PyResult<Ref<PieceIterator>> {
        Ok(Ref::new(PieceIterator(Cursor::new(
            expect_str(template)?,
            0,
        ))))
    }

    /// Return the argument that a field names, and an iterator over the attributes and items after it.
    fn formatter_field_name_split(name: &Value) -> PyResult<(Value, Ref<StepIterator>)> {
        let name = expect_str(name)?;
        let (first, Steps(rest)) = split_field_name(name)?;
        let steps = StepIterator(Cursor::new(name, name.len() - rest.len()));
        Ok((first.into(), Ref::new(steps)))
    }
}
