//! The replacements of `sub` and `expand`, in which `\1` stands for a group.

use minipy_vm::import;
use minipy_vm::prelude::*;

use super::compiled::Pattern;
use super::subject::{Groups, Joiner};

/// Pieces of text, and the numbers of groups.
pub struct Template(Vec<Value>);

impl Template {
    pub fn parse(thread: &mut Thread, pattern: &Obj<Pattern>, given: &Value) -> PyResult<Self> {
        // `re` keeps a cache of templates, whose keys must be plain and hashable.
        let (key, has_escapes) = match given.downcast::<Str>() {
            Some(text) if !text.contains('\\') => (given.clone(), false),
            Some(text) => (text.as_text().into(), true),
            None if is_bytes_like(given) => {
                let bytes = as_bytes(thread, given)?;
                ((*bytes).into(), bytes.contains(&b'\\'))
            }
            None => (given.clone(), true),
        };
        if !has_escapes {
            return Ok(Self(vec![key]));
        }
        let parts = import::call_in(thread, "re", "_compile_template", &[pattern.into(), key])?;
        protocol::collect(thread, &parts).map(Self)
    }

    #[inline]
    pub fn fill(&self, thread: &Thread, groups: Groups, joiner: &mut Joiner) -> PyResult<()> {
        for part in &self.0 {
            match part.small_int().map(|number| groups.span(number as usize)) {
                Some(Some(span)) => joiner.push_span(thread, span)?,
                Some(None) => {}
                None => joiner.push(thread, part)?,
            }
        }
        Ok(())
    }
}
