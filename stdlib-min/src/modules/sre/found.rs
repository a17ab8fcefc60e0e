//! `re.Match`.

use minipy_vm::prelude::*;

use super::compiled::Pattern;
use super::input::Span;
use super::matcher::Marks;
use super::subject::{Groups, Joiner, Subject};
use super::template::Template;

pub struct Match {
    pub pattern: Ref<Pattern>,
    pub subject: Subject,
    pub whole: Span,
    pub marks: Marks,
}

class!(Match, "re.Match", [pattern, subject], natives: &[Match::NATIVES, Subscriptable::NATIVES]);

impl Match {
    #[inline]
    fn parts(&self) -> Groups<'_> {
        Groups {
            subject: &self.subject,
            whole: self.whole,
            marks: &self.marks,
        }
    }

    /// That of a group which is given by number or by name. No group is the whole match.
    #[inline]
    fn number(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<usize> {
        let Some(group) = group else {
            return Ok(0);
        };
        let number = if let Some(number) = group.small_int() {
            Some(number)
        } else if group.exact::<Str>().is_none() && protocol::has_index(thread, group) {
            Some(protocol::clamped_index(thread, group)?)
        } else if self.pattern.numbers.length(thread) > 0 {
            let found = self.pattern.numbers.get(thread, group)?;
            found.and_then(|number| number.as_i64())
        } else {
            None
        };
        match number.map(usize::try_from) {
            Some(Ok(number)) if number <= self.pattern.groups => Ok(number),
            _ => raise!(IndexError, "no such group"),
        }
    }

    /// A group's span as Python sees it.
    #[inline]
    fn indices(&self, number: usize) -> (i64, i64) {
        let index = |offset| self.subject.index(offset) as i64;
        match self.parts().span(number) {
            Some((start, end)) => (index(start), index(end)),
            None => (-1, -1),
        }
    }
}

#[natives(leaf(reads))]
impl Match {
    /// Return the text of a group, or None if it took no part in the match.
    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult {
        let number = self.number(thread, group)?;
        self.parts().text(thread, number, &Value::NONE)
    }

    /// Return the text of the whole match or of one group, or a tuple for several groups.
    #[leaf]
    fn group(&self, thread: &mut Thread, groups: &[Value]) -> PyResult {
        if groups.len() <= 1 {
            return self.__getitem__(thread, groups.first());
        }
        let mut texts = Vec::with_capacity(groups.len());
        for group in groups {
            texts.push(self.__getitem__(thread, Some(group))?);
        }
        Ok(Tuple::new(texts).into())
    }

    /// Return the texts of all groups, with default for those that took no part.
    #[leaf]
    fn groups(&self, thread: &Thread, #[named] default: Option<&Value>) -> PyResult<Ref<Tuple>> {
        self.parts().texts(thread, default.unwrap_or(&Value::NONE))
    }

    /// Return the texts of the groups that have names, with default for those that took no part.
    #[leaf]
    fn groupdict(
        &self,
        thread: &mut Thread,
        #[named] default: Option<&Value>,
    ) -> PyResult<Ref<Dict>> {
        let default = default.cloned().unwrap_or(Value::NONE);
        let texts = Dict::new();
        let mut position = 0;
        while let Some((name, number)) = self.pattern.numbers.next_item(thread, &mut position) {
            let number = self.number(thread, Some(&number))?;
            let text = self.parts().text(thread, number, &default)?;
            texts.set(thread, &name, text)?;
        }
        Ok(texts)
    }

    /// Return where a group starts and ends, or (-1, -1) if it took no part.
    #[leaf]
    #[defaults = "group=0"]
    fn span(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<(i64, i64)> {
        Ok(self.indices(self.number(thread, group)?))
    }

    /// Return where a group starts, or -1 if it took no part.
    #[leaf]
    #[defaults = "group=0"]
    fn start(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<i64> {
        let (start, _) = self.span(thread, group)?;
        Ok(start)
    }

    /// Return where a group ends, or -1 if it took no part.
    #[leaf]
    #[defaults = "group=0"]
    fn end(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<i64> {
        let (_, end) = self.span(thread, group)?;
        Ok(end)
    }

    /// Return a template with its references to groups filled in, as sub() would.
    fn expand(&self, thread: &mut Thread, #[named] template: &Value) -> PyResult {
        let template = Template::parse(thread, &self.pattern, template)?;
        let mut joiner = Joiner::new(&self.subject);
        template.fill(thread, self.parts(), &mut joiner)?;
        joiner.finish()
    }

    /// Return the span, and the start of the text that matched.
    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let (start, end) = self.indices(0);
        let text = self.subject.part(thread, self.whole)?;
        let shown = protocol::repr(thread, &text)?;
        Ok(text!(
            "<re.Match object; span=({start}, {end}), match={shown:.50}>"
        ))
    }

    /// Return the same match, which cannot change.
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }

    /// Return the same match, which cannot change.
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }

    /// The string that was searched.
    #[getter]
    fn string(&self) -> Value {
        self.subject.given.clone()
    }

    /// The pattern that matched.
    #[getter]
    fn re(&self) -> Value {
        self.pattern.to_value()
    }

    /// The index at which the search began.
    #[getter]
    fn pos(&self) -> usize {
        self.subject.index(self.subject.start)
    }

    /// The index that the search did not go past.
    #[getter]
    fn endpos(&self) -> usize {
        self.subject.index(self.subject.end)
    }

    /// The number of the last group to end, or None.
    #[getter]
    #[leaf]
    fn lastindex(&self) -> Option<usize> {
        *self.marks.last()?
    }

    /// The name of the last group to end, or None.
    #[getter]
    #[leaf]
    fn lastgroup(&self) -> Option<Value> {
        self.pattern.names.get(self.lastindex()?).cloned()
    }

    /// The spans of the whole match and of each group.
    #[getter]
    fn regs(&self) -> Ref<Tuple> {
        let numbers = 0..self.pattern.groups + 1;
        Tuple::new(numbers.map(|number| self.indices(number).into()))
    }
}
