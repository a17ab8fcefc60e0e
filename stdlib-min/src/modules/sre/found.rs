//! `re.Match`.

use minipy_vm::prelude::*;

use super::{Pattern, Subject};

pub(super) struct Match {
    pub pattern: Ref<Pattern>,
    pub subject: Subject,
    pub whole: (usize, usize),
    pub marks: super::matcher::Marks,
}

class!(Match, "re.Match", [], natives: &[Match::NATIVES, Generic::NATIVES]);

/// Byte offsets.
pub(super) type Span = (usize, usize);

/// The parts of a match, which need not have been made an object.
#[derive(Clone, Copy)]
pub(super) struct Groups<'a> {
    pub subject: &'a Subject,
    pub whole: Span,
    pub marks: &'a [Option<usize>],
}

impl Groups<'_> {
    #[inline]
    fn offsets(&self, group: usize) -> Option<(usize, usize)> {
        if group == 0 {
            Some(self.whole)
        } else {
            self.marks
                .get(2 * group - 2)?
                .zip(*self.marks.get(2 * group - 1)?)
                .filter(|(start, end)| start <= end)
        }
    }

    pub fn text_of(&self, group: usize) -> Option<Value> {
        self.offsets(group).map(|span| self.subject.part(span))
    }

    pub fn texts(&self, default: Option<&Value>) -> Ref<Tuple> {
        Tuple::new(
            (1..self.marks.len() / 2 + 1)
                .map(|group| self.text_of(group).or_else(|| default.cloned()).into()),
        )
    }

    pub fn fill(&self, thread: &Thread, out: &mut Vec<u8>, template: &[Value]) -> PyResult<()> {
        template.iter().try_for_each(|part| {
            match part
                .small_int()
                .map(|group| self.offsets(group as usize).unwrap_or_default())
            {
                Some((start, end)) => {
                    Ok(()).inspect(|()| out.extend_from_slice(&self.subject.bytes()[start..end]))
                }
                None => self.subject.append(thread, out, part),
            }
        })
    }
}

impl Match {
    fn parts(&self) -> Groups<'_> {
        Groups {
            subject: &self.subject,
            whole: self.whole,
            marks: &self.marks,
        }
    }

    #[inline]
    fn number(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<usize> {
        let number = match group {
            Some(number) if let Some(number) = number.small_int() => Some(number),
            Some(number)
                if number.exact::<Str>().is_none() && protocol::has_index(thread, number) =>
            {
                Some(protocol::clamped_index(thread, number)?)
            }
            Some(name) => self
                .pattern
                .names
                .get(thread, name)?
                .and_then(|number| number.as_i64()),
            None => Some(0),
        };
        number
            .map(|number| number as usize)
            .filter(|&number| number <= self.pattern.groups)
            .ok_or_else(|| Exc::IndexError.error("no such group"))
    }
}

#[natives(leaf(reads))]
impl Match {
    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult {
        Ok(self.parts().text_of(self.number(thread, group)?).into())
    }
    #[leaf]
    fn start(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<i64> {
        Ok(self.span(thread, group)?.0)
    }
    #[leaf]
    fn end(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<i64> {
        Ok(self.span(thread, group)?.1)
    }
    #[leaf]
    fn groups(&self, #[named] default: Option<&Value>) -> Ref<Tuple> {
        self.parts().texts(default)
    }

    fn expand(&self, thread: &mut Thread, #[named] template: &Value) -> PyResult {
        let (mut out, template) = (
            Vec::new(),
            Pattern::template(thread, &self.pattern, template)?,
        );
        self.parts()
            .fill(thread, &mut out, &template)
            .map(|()| self.subject.finish(out))
    }

    #[leaf]
    fn group(&self, thread: &mut Thread, groups: &[Value]) -> PyResult {
        if groups.len() <= 1 {
            return self.__getitem__(thread, groups.first());
        }
        Ok(Tuple::new(
            groups
                .iter()
                .map(|group| self.__getitem__(thread, Some(group)))
                .collect::<PyResult<Vec<_>>>()?,
        )
        .into())
    }

    #[leaf]
    fn span(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<(i64, i64)> {
        let index = |offset| self.subject.index(offset) as i64;
        Ok(self
            .parts()
            .offsets(self.number(thread, group)?)
            .map_or((-1, -1), |(start, end)| (index(start), index(end))))
    }

    #[leaf]
    fn groupdict(
        &self,
        thread: &mut Thread,
        #[named] default: Option<&Value>,
    ) -> PyResult<Ref<Dict>> {
        let dict = Dict::new();
        for (name, number) in self.pattern.names.snapshot(thread) {
            let text = self.__getitem__(thread, Some(&number))?;
            dict.set(thread, &name, text.given().or(default).cloned().into())?;
        }
        Ok(dict)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        Ok(format!(
            "<re.Match object; span={:?}, match={:.50}>",
            self.span(thread, None)?,
            protocol::repr(thread, &self.parts().text_of(0).into())?
        ))
    }

    fn __copy__(this: &Value) -> Value {
        this.clone()
    }
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }
    #[getter]
    fn string(&self) -> Value {
        self.subject.given.clone()
    }
    #[getter]
    fn re(&self) -> Value {
        self.pattern.to_value()
    }
    #[getter]
    fn pos(&self) -> usize {
        self.subject.index(self.subject.start)
    }
    #[getter]
    fn endpos(&self) -> usize {
        self.subject.index(self.subject.end)
    }
    #[getter]
    #[leaf]
    fn lastindex(&self) -> Option<usize> {
        self.marks[self.marks.len() - 1]
    }
    #[getter]
    #[leaf]
    fn lastgroup(&self) -> Option<Value> {
        self.pattern.names_by_index.get(self.lastindex()?).cloned()
    }

    #[getter]
    fn regs(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new(
            (0..=self.pattern.groups)
                .map(|group| self.span(thread, Some(&group.into())).map(Value::from))
                .collect::<PyResult<Vec<_>>>()?,
        ))
    }
}
