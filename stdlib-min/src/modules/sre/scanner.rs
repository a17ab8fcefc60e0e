//! Finding the matches in a subject, one after another.

use std::cell::Cell;

use minipy_vm::prelude::*;
use smallvec::SmallVec;

use super::compiled::Pattern;
use super::found::Match;
use super::input::Span;
use super::matcher::{Access, Anchor, Marks, Matcher};
use super::subject::{Groups, Subject};

/// For how many steps, at least, a search of bytes that can change keeps other work waiting.
const LEAST_PATIENCE: usize = 1 << 12;

pub struct Scanner {
    pattern: Ref<Pattern>,
    pub subject: Subject,
    lock: Option<Ref<MemoryView>>,
    /// `None` once there are no more matches.
    next: Cell<Option<Resumption>>,
}

#[derive(Clone, Copy)]
struct Resumption {
    offset: usize,
    /// The last match was empty, so the next may not end in the same place.
    must_advance: bool,
}

iterator!(Scanner, "_sre.SRE_Scanner", [pattern, subject, lock], natives: &[Scanner::NATIVES]);

pub type Found = PyResult<Option<Ref<Match>>>;

impl Scanner {
    pub fn new(
        thread: &mut Thread,
        pattern: &Obj<Pattern>,
        given: &Value,
        start: Option<i64>,
        end: Option<i64>,
    ) -> PyResult<Self> {
        let subject = Subject::new(thread, given, start.unwrap_or(0), end.unwrap_or(i64::MAX))?;
        match (pattern.source.downcast::<Str>(), subject.text()) {
            (Some(_), None) => raise!(
                TypeError,
                "cannot use a string pattern on a bytes-like object"
            ),
            (None, Some(_)) if !pattern.source.is_none() => raise!(
                TypeError,
                "cannot use a bytes pattern on a string-like object"
            ),
            _ => {}
        }

        let first = Resumption {
            offset: subject.start,
            must_advance: false,
        };
        Ok(Self {
            pattern: pattern.to_ref(),
            lock: subject.lock(thread)?,
            next: Cell::new((subject.start <= subject.end).then_some(first)),
            subject,
        })
    }

    #[inline(always)]
    fn no_marks(&self) -> Marks {
        smallvec::smallvec![None; 2 * self.pattern.groups + 1]
    }

    #[inline(always)]
    fn matcher<'a>(
        &'a self,
        access: Access<'a>,
        bytes: &'a [u8],
        marks: &'a mut [Option<usize>],
        anchor: Anchor,
        from: Resumption,
    ) -> Matcher<'a> {
        let is_wide = self.subject.text().is_some_and(|text| !text.is_narrow());
        Matcher {
            access,
            input: self.pattern.input(&bytes[..self.subject.end], is_wide),
            marks,
            trail: SmallVec::new(),
            anchor,
            forbidden_end: from.must_advance.then_some(from.offset),
            has_back_references: self.pattern.has_back_references,
        }
    }

    /// The span of the next match. Its groups are left in the marks, which start out empty.
    #[inline(always)]
    fn advance(
        &self,
        thread: &mut Thread,
        marks: &mut [Option<usize>],
        anchor: Anchor,
    ) -> PyResult<Option<Span>> {
        let Some(from) = self.next.get() else {
            return Ok(None);
        };
        let whole = match self.subject.fixed_bytes() {
            Some(bytes) => {
                let mut matcher =
                    self.matcher(Access::Exclusive(thread), bytes, marks, anchor, from);
                matcher.find(from.offset)?
            }
            None => self.find_in_place(thread, marks, anchor, from)?,
        };
        self.next.set(whole.map(|(start, end)| Resumption {
            offset: end,
            must_advance: start == end,
        }));
        Ok(whole)
    }

    /// Searches bytes that can change. Only a search that is long enough to pay for a copy, and has to
    /// give way to a signal or another thread, is done again on a copy.
    #[inline(never)]
    fn find_in_place(
        &self,
        thread: &mut Thread,
        marks: &mut [Option<usize>],
        anchor: Anchor,
        from: Resumption,
    ) -> PyResult<Option<Span>> {
        let bytes = self.subject.bytes(thread)?;
        let access = Access::Shared {
            thread,
            patience: LEAST_PATIENCE.max(bytes.len()),
        };
        let mut matcher = self.matcher(access, &bytes, marks, anchor, from);
        let found = matcher.find(from.offset);
        if !matcher.access.has_given_up() {
            return found;
        }

        let copy = bytes.to_vec();
        marks.fill(None);
        let mut matcher = self.matcher(Access::Exclusive(thread), &copy, marks, anchor, from);
        matcher.find(from.offset)
    }

    pub fn found(&self, whole: Span, marks: Marks) -> Ref<Match> {
        Ref::new(Match {
            pattern: self.pattern.clone(),
            subject: self.subject.clone(),
            whole,
            marks,
        })
    }

    pub fn find(&self, thread: &mut Thread, anchor: Anchor) -> Found {
        let mut marks = self.no_marks();
        let whole = self.advance(thread, &mut marks, anchor)?;
        Ok(whole.map(|whole| self.found(whole, marks)))
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.search(thread)?.map(Value::from))
    }

    /// Visits up to `limit` matches, or all if that is zero, with the span before each. Gives the rest.
    pub fn each(
        &self,
        thread: &mut Thread,
        limit: Option<i64>,
        mut visit: impl FnMut(&mut Thread, Span, Groups) -> PyResult<()>,
    ) -> PyResult<Span> {
        let mut marks = self.no_marks();
        let marks = &mut marks[..];
        let mut done = 0;
        for _ in 0..limit.filter(|&limit| limit != 0).unwrap_or(i64::MAX) {
            let Some(whole @ (start, end)) = self.advance(thread, marks, Anchor::Nowhere)? else {
                break;
            };
            let groups = Groups {
                subject: &self.subject,
                whole,
                marks,
            };
            visit(thread, (done, start), groups)?;
            done = end;
            marks.fill(None);
        }
        Ok((done, self.subject.end))
    }
}

#[natives]
impl Scanner {
    /// Return the match that starts where the last one ended, or None.
    fn r#match(&self, thread: &mut Thread) -> Found {
        self.find(thread, Anchor::Start)
    }

    /// Return the next match, or None.
    fn search(&self, thread: &mut Thread) -> Found {
        self.find(thread, Anchor::Nowhere)
    }

    /// The pattern that is being matched.
    #[getter]
    fn pattern(&self) -> Value {
        self.pattern.to_value()
    }
}
