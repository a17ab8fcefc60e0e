//! The methods of `re.Pattern`.

use minipy_vm::prelude::*;

use super::compiled::Pattern;
use super::matcher::Anchor;
use super::scanner::{Found, Scanner};
use super::subject::Joiner;
use super::template::Template;

class!(Pattern, "re.Pattern", [source, numbers, names], natives: &[
    Pattern::NATIVES,
    Subscriptable::NATIVES,
    in_python!("patterns", "Pattern", Plain: __repr__),
]);

#[natives(leaf(reads))]
impl Pattern {
    /// Return the match at the start of the string, or None.
    #[leaf]
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn r#match(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        if endpos.is_none() && this.cannot_start(string, pos.unwrap_or(0)) {
            return Ok(None);
        }
        Scanner::new(thread, this, string, pos, endpos)?.find(thread, Anchor::Start)
    }

    /// Return the match of the whole string, or None.
    #[leaf]
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn fullmatch(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        Scanner::new(thread, this, string, pos, endpos)?.find(thread, Anchor::Both)
    }

    /// Return the first match anywhere in the string, or None.
    #[leaf]
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn search(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        Scanner::new(thread, this, string, pos, endpos)?.find(thread, Anchor::Nowhere)
    }

    /// Return an iterator over the matches that do not overlap.
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn finditer(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult<Ref<Scanner>> {
        Scanner::new(thread, this, string, pos, endpos).map(Ref::new)
    }

    /// Return an object whose match() and search() each go on from the last match.
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn scanner(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult<Ref<Scanner>> {
        Self::finditer(thread, this, string, pos, endpos)
    }

    /// Return the text of each match, or of its one group, or a tuple of its groups.
    #[leaf]
    #[named]
    #[defaults = "pos=0, endpos=9223372036854775807"]
    fn findall(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let scanner = Scanner::new(thread, this, string, pos, endpos)?;
        let empty = scanner.subject.part(thread, (0, 0))?;
        let mut items = Vec::new();
        scanner.each(thread, None, |thread, _, groups| {
            items.push(match this.groups {
                number @ (0 | 1) => groups.text(thread, number, &empty)?,
                _ => groups.texts(thread, &empty)?.into(),
            });
            Ok(())
        })?;
        Ok(items)
    }

    /// Return the parts of the string between matches, and the groups of each match.
    #[leaf]
    #[named]
    #[defaults = "maxsplit=0"]
    fn split(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let scanner = Scanner::new(thread, this, string, None, None)?;
        let mut parts = Vec::new();
        let rest = scanner.each(thread, maxsplit, |thread, before, groups| {
            parts.push(scanner.subject.part(thread, before)?);
            for number in 1..=this.groups {
                parts.push(groups.text(thread, number, &Value::NONE)?);
            }
            Ok(())
        })?;
        parts.push(scanner.subject.part(thread, rest)?);
        Ok(parts)
    }

    /// Return the string with matches replaced by a template, or by what a function returns for each.
    #[leaf]
    #[named]
    #[defaults = "count=0"]
    fn sub(
        thread: &mut Thread,
        this: &Obj<Self>,
        repl: &Value,
        string: &Value,
        count: Option<i64>,
    ) -> PyResult {
        let (result, _) = Self::subn(thread, this, repl, string, count)?;
        Ok(result)
    }

    /// Return what sub() does, and how many matches it replaced.
    #[named]
    #[defaults = "count=0"]
    fn subn(
        thread: &mut Thread,
        this: &Obj<Self>,
        repl: &Value,
        string: &Value,
        count: Option<i64>,
    ) -> PyResult<(Value, usize)> {
        let mut template = None;
        if protocol::is_callable(thread, repl) {
            thread.leave_leaf()?;
        } else {
            template = Some(Template::parse(thread, this, repl)?);
        }

        let scanner = Scanner::new(thread, this, string, None, None)?;
        let mut joiner = Joiner::new(&scanner.subject);
        let mut replaced = 0;
        let rest = scanner.each(thread, count, |thread, before, groups| {
            joiner.push_span(thread, before)?;
            replaced += 1;
            if let Some(template) = &template {
                return template.fill(thread, groups, &mut joiner);
            }
            let found = scanner.found(groups.whole, groups.marks.into());
            match protocol::call(thread, repl, &[found.into()])?.given() {
                Some(piece) => joiner.push(thread, piece),
                None => Ok(()),
            }
        })?;

        if replaced == 0 && (string.exact::<Str>().is_some() || string.exact::<Bytes>().is_some()) {
            return Ok((string.clone(), 0));
        }
        joiner.push_span(thread, rest)?;
        Ok((joiner.finish()?, replaced))
    }

    /// Return whether the other is the same pattern, with the same flags.
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        // Comparing bytes with a string would be warned about under `-b`.
        let is_text = |pattern: &Self| pattern.source.downcast::<Str>().is_some();
        let is_alike =
            self.flags == other.flags && self.code == other.code && is_text(self) == is_text(other);
        Ok((is_alike && protocol::equal(thread, &self.source, &other.source)?).into())
    }

    /// Return a hash of the source and the flags.
    #[leaf]
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        // The shift leaves room for it to be a small integer.
        let source = protocol::hash(thread, &self.source)? >> 2;
        Ok(source as i64 ^ self.flags)
    }

    /// Return the same pattern, which cannot change.
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }

    /// Return the same pattern, which cannot change.
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }

    /// The source that it was compiled from.
    #[getter]
    fn pattern(&self) -> Value {
        self.source.clone()
    }

    /// The flags that were given, or that the source sets.
    #[getter]
    fn flags(&self) -> i64 {
        self.flags
    }

    /// How many capturing groups it has.
    #[getter]
    fn groups(&self) -> usize {
        self.groups
    }

    /// The number of each group that has a name.
    #[getter]
    fn groupindex(&self) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(self.numbers.to_value()))
    }
}
