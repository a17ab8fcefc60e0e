//! `_xml`: the part of `pyexpat` that wraps a tokenizer of XML. What the tokens mean is in Python.

mod attributes;
mod scanner;

use minipy_vm::prelude::*;

use scanner::{Kind, Scanner, Sequel};

pub fn module() -> Namespace {
    Namespace::new("_xml")
        .functions(Functions::NATIVES)
        .values(Kind::NAMES.map(|(name, kind)| (name, kind as i32)))
        .values(Sequel::NAMES.map(|(name, sequel)| (name, sequel as i32)))
}

struct Functions;

#[natives]
impl Functions {
    /// Return the tokens of some text, as tuples of a kind, a start, an end and two details.
    ///
    /// The text starts at the index `base`. Names are shared through the dict `names`.
    fn scan(
        thread: &mut Thread,
        text: &str,
        base: i64,
        sequel: Sequel,
        names: &Dict,
    ) -> PyResult<Vec<Value>> {
        Scanner::new(text, base as usize, names).scan(thread, sequel)
    }

    /// Return an attribute's value as texts, with an entity's name between each two, or None if it is malformed.
    fn attribute_parts(written: &str) -> Option<Vec<Value>> {
        attributes::parts(written)
    }

    /// Return a dict from a list of keys, each followed by its value.
    fn as_dict(thread: &mut Thread, pairs: &List) -> PyResult {
        let pairs = pairs.to_tuple(thread);
        Dict::of_pairs(thread, pairs.items())
    }
}
