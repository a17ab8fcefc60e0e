//! `_sre`: compiled patterns and their matches. The library's `re` does the compiling.

mod found;
mod matcher;
mod program;
mod tables;

use std::cell::{Cell, OnceCell};

use found::{Groups, Match, Span};
use matcher::{Marks, Matcher};
use minipy_vm::import;
use minipy_vm::prelude::*;
use program::{Program, ascii_lower, lower, upper};
use tables::Tables;

pub fn module() -> Namespace {
    Namespace::new("_sre")
        .functions(Functions::NATIVES)
        .values([
            ("MAGIC", 20_230_612),
            ("CODESIZE", 4),
            ("MAXREPEAT", u32::MAX),
            ("MAXGROUPS", u32::MAX / 4),
        ])
}

struct Pattern {
    source: Value,
    flags: i64,
    code: Vec<u32>,
    /// For narrow text, and for wide.
    tables: [OnceCell<Tables>; 2],
    has_back_references: bool,
    groups: usize,
    names: Ref<Dict>,
    names_by_index: Ref<Tuple>,
}

/// What is being searched: a string, or else the bytes of some object as they were at the start.
#[derive(Clone)]
struct Subject {
    given: Value,
    frozen: Value,
    start: usize,
    end: usize,
}

/// Finds matches one after another: where to go on, and whether the last one was empty.
struct Scanner(Ref<Pattern>, Subject, Cell<Option<(usize, bool)>>);

class!(Pattern, "re.Pattern", [], natives: &[Pattern::NATIVES, Generic::NATIVES, in_python!("patterns", "Pattern", Plain: __repr__)]);
iterator!(Scanner, "_sre.SRE_Scanner", [], natives: &[Scanner::NATIVES]);

impl Subject {
    #[inline]
    fn bytes(&self) -> &[u8] {
        self.frozen.downcast::<Str>().map_or_else(
            || {
                self.frozen
                    .downcast::<Bytes>()
                    .map_or(&[][..], |bytes| &bytes.0)
            },
            |text| text.as_bytes(),
        )
    }

    fn index(&self, offset: usize) -> usize {
        self.frozen
            .downcast::<Str>()
            .map_or(offset, |text| text.index_at(offset))
    }

    #[inline]
    fn part(&self, (start, end): (usize, usize)) -> Value {
        self.frozen.downcast::<Str>().map_or_else(
            || self.bytes()[start..end].into(),
            |text| text.part(start..end),
        )
    }

    /// Adds a piece of text of this subject's kind.
    fn append(&self, thread: &Thread, out: &mut Vec<u8>, piece: &Value) -> PyResult<()> {
        match (self.frozen.downcast::<Str>(), piece.downcast::<Str>()) {
            (Some(_), Some(text)) => out.extend_from_slice(text.as_bytes()),
            _ if piece.is_none() => {}
            (Some(_), None) => raise!(
                TypeError,
                "sequence item 0: expected str instance, {} found",
                piece.type_name()
            ),
            (None, _) => out.extend_from_slice(&as_bytes(thread, piece)?),
        }
        Ok(())
    }

    fn finish(&self, out: Vec<u8>) -> Value {
        if self.frozen.downcast::<Str>().is_some() {
            TextBuf::from_bytes(out).unwrap_or_default().into()
        } else {
            out.into()
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Nowhere,
    Start,
    Both,
}

type Found = PyResult<Option<Ref<Match>>>;

impl Scanner {
    fn new(
        thread: &Thread,
        pattern: &Obj<Pattern>,
        given: &Value,
        start: Option<i64>,
        end: Option<i64>,
    ) -> PyResult<Self> {
        let frozen = match (given.downcast::<Str>(), pattern.source.downcast::<Str>()) {
            (Some(_), None) if !pattern.source.is_none() => {
                raise!(
                    TypeError,
                    "cannot use a bytes pattern on a string-like object"
                )
            }
            (None, _) if !is_bytes_like(given) => {
                raise!(
                    TypeError,
                    "expected string or bytes-like object, got '{}'",
                    given.type_name()
                )
            }
            (None, Some(_)) => raise!(
                TypeError,
                "cannot use a string pattern on a bytes-like object"
            ),
            (None, None) if given.downcast::<Bytes>().is_none() => {
                as_bytes(thread, given)?.into_owned().into()
            }
            _ => given.clone(),
        };
        let mut subject = Subject {
            given: given.clone(),
            frozen,
            start: 0,
            end: 0,
        };
        let offset = |index: i64| {
            given.downcast::<Str>().map_or_else(
                || (index.max(0) as usize).min(subject.bytes().len()),
                |text| text.offset((index.max(0) as usize).min(text.length())),
            )
        };
        (subject.start, subject.end) =
            (offset(start.unwrap_or(0)), offset(end.unwrap_or(i64::MAX)));
        let next = (subject.start <= subject.end).then_some((subject.start, false));
        Ok(Self(pattern.to_ref(), subject, next.into()))
    }

    #[inline(always)]
    fn matcher<'a>(&'a self, thread: &'a mut Thread) -> Matcher<'a> {
        let is_wide = self
            .1
            .frozen
            .downcast::<Str>()
            .is_some_and(|text| !text.is_narrow());
        Matcher {
            thread,
            program: Program(&self.0.code),
            tables: self.0.tables[usize::from(is_wide)]
                .get_or_init(|| Tables::new(Program(&self.0.code), is_wide)),
            trail: Default::default(),
            has_back_references: self.0.has_back_references,
            text: &self.1.bytes()[..self.1.end],
            is_wide,
            marks: smallvec::smallvec![None; 2 * self.0.groups + 1],
            forbidden_end: None,
            must_reach_end: false,
        }
    }

    /// The next match's span. Its groups are left in the matcher's marks.
    #[inline(always)]
    fn advance(&self, matcher: &mut Matcher, anchor: Anchor) -> PyResult<Option<Span>> {
        let Some((from, was_empty)) = self.2.get() else {
            return Ok(None);
        };
        (matcher.forbidden_end, matcher.must_reach_end) =
            (was_empty.then_some(from), anchor == Anchor::Both);
        let whole = if anchor == Anchor::Nowhere {
            matcher.search(from)?
        } else {
            matcher.run(from)?.map(|end| (from, end))
        };
        self.2.set(whole.map(|(start, end)| (end, start == end)));
        Ok(whole)
    }

    fn found(&self, whole: Span, marks: Marks) -> Ref<Match> {
        Ref::new(Match {
            pattern: self.0.clone(),
            subject: self.1.clone(),
            whole,
            marks,
        })
    }

    fn find(&self, thread: &mut Thread, anchor: Anchor) -> Found {
        let mut matcher = self.matcher(thread);
        Ok(self
            .advance(&mut matcher, anchor)?
            .map(|whole| self.found(whole, matcher.marks)))
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.search(thread)?.map(Value::from))
    }

    /// Visits up to `limit` matches, or all if that is zero, with the span before each. Gives the rest.
    fn each(
        &self,
        thread: &mut Thread,
        limit: Option<i64>,
        mut visit: impl FnMut(&mut Thread, Span, Groups) -> PyResult<()>,
    ) -> PyResult<Span> {
        let (mut done, mut matcher) = (0, self.matcher(thread));
        for _ in 0..limit.filter(|&limit| limit != 0).unwrap_or(i64::MAX) {
            let Some(whole) = self.advance(&mut matcher, Anchor::Nowhere)? else {
                break;
            };
            let groups = Groups {
                subject: &self.1,
                whole,
                marks: &matcher.marks,
            };
            visit(
                matcher.thread,
                (std::mem::replace(&mut done, whole.1), whole.0),
                groups,
            )?;
            matcher.marks.fill(None);
            matcher.trail.clear();
        }
        Ok((done, self.1.end))
    }
}

#[natives]
impl Scanner {
    fn r#match(&self, thread: &mut Thread) -> Found {
        self.find(thread, Anchor::Start)
    }
    fn search(&self, thread: &mut Thread) -> Found {
        self.find(thread, Anchor::Nowhere)
    }
    #[getter]
    fn pattern(&self) -> Value {
        self.0.to_value()
    }
}

struct Functions;

#[natives]
impl Functions {
    fn compile(
        thread: &mut Thread,
        source: &Value,
        flags: i64,
        code: &Value,
        groups: i64,
        names: &Obj<Dict>,
        by_index: &Obj<Tuple>,
    ) -> PyResult {
        let words = protocol::collect(thread, code)?
            .into_iter()
            .map(|word| u32::try_from(word.as_i64()?).ok())
            .collect::<Option<Vec<_>>>();
        let Some(code) = words else {
            raise!(OverflowError, "regular expression code size limit exceeded")
        };
        Ok(Ref::new(Pattern {
            source: source.clone(),
            flags,
            tables: Default::default(),
            has_back_references: Program(&code).may_refer_back(),
            code,
            groups: groups.clamp(0, 1 << 24) as usize,
            names: names.to_ref(),
            names_by_index: by_index.to_ref(),
        })
        .into())
    }

    /// A template is already what `Match::fill` takes: text and group numbers in turn.
    fn template(_pattern: &Value, parts: &Value) -> Value {
        parts.clone()
    }
    #[leaf]
    fn ascii_iscased(point: i32) -> bool {
        u8::try_from(point).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }
    #[leaf]
    fn ascii_tolower(point: i32) -> u32 {
        ascii_lower(point as u32)
    }
    #[leaf]
    fn unicode_iscased(point: i32) -> bool {
        lower(point as u32) != upper(point as u32)
    }
    #[leaf]
    fn unicode_tolower(point: i32) -> u32 {
        lower(point as u32)
    }
}

impl Pattern {
    fn template(thread: &mut Thread, this: &Obj<Self>, template: &Value) -> PyResult<Vec<Value>> {
        let template = match template.downcast::<Str>() {
            Some(text) if !text.contains('\\') => return Ok(vec![template.clone()]),
            Some(text) => text.as_text().into(),
            None => as_bytes(thread, template)?.into_owned().into(),
        };
        import::call_in(thread, "re", "_compile_template", &[this.into(), template])
            .and_then(|parts| protocol::collect(thread, &parts))
    }
}

#[natives(leaf(reads))]
impl Pattern {
    #[leaf]
    #[named]
    fn r#match(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        Scanner::new(thread, this, string, pos, endpos)?.find(thread, Anchor::Start)
    }
    #[leaf]
    #[named]
    fn fullmatch(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        Scanner::new(thread, this, string, pos, endpos)?.find(thread, Anchor::Both)
    }
    #[leaf]
    #[named]
    fn search(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> Found {
        Scanner::new(thread, this, string, pos, endpos)?.search(thread)
    }
    #[named]
    fn finditer(
        thread: &Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult {
        Ok(Ref::new(Scanner::new(thread, this, string, pos, endpos)?).into())
    }
    #[named]
    fn scanner(
        thread: &Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult {
        Self::finditer(thread, this, string, pos, endpos)
    }

    #[leaf]
    #[named]
    fn findall(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        pos: Option<i64>,
        endpos: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let (mut items, scanner) = (Vec::new(), Scanner::new(thread, this, string, pos, endpos)?);
        let empty = scanner.1.part((0, 0));
        scanner.each(thread, None, |_, _, found| {
            items.push(if this.groups > 1 {
                found.texts(Some(&empty)).into()
            } else {
                found.text_of(this.groups).unwrap_or_else(|| empty.clone())
            });
            Ok(())
        })?;
        Ok(items)
    }

    #[leaf]
    #[named]
    fn split(
        thread: &mut Thread,
        this: &Obj<Self>,
        string: &Value,
        maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let (mut parts, scanner) = (Vec::new(), Scanner::new(thread, this, string, None, None)?);
        let rest = scanner.each(thread, maxsplit, |_, before, found| {
            parts.push(scanner.1.part(before));
            parts.extend((1..this.groups + 1).map(|group| Value::from(found.text_of(group))));
            Ok(())
        })?;
        parts.push(scanner.1.part(rest));
        Ok(parts)
    }

    #[leaf]
    #[named]
    fn sub(
        thread: &mut Thread,
        this: &Obj<Self>,
        repl: &Value,
        string: &Value,
        count: Option<i64>,
    ) -> PyResult {
        Ok(Self::subn(thread, this, repl, string, count)?.0)
    }

    #[named]
    fn subn(
        thread: &mut Thread,
        this: &Obj<Self>,
        repl: &Value,
        string: &Value,
        count: Option<i64>,
    ) -> PyResult<(Value, usize)> {
        let template = (!protocol::is_callable(thread, repl))
            .then(|| Self::template(thread, this, repl))
            .transpose()?;
        template
            .is_none()
            .then(|| thread.leave_leaf())
            .transpose()?;
        let (mut out, mut replaced, scanner) = (
            Vec::new(),
            0,
            Scanner::new(thread, this, string, None, None)?,
        );
        let (start, end) = scanner.each(thread, count, |thread, (start, end), found| {
            out.extend_from_slice(&scanner.1.bytes()[start..end]);
            replaced += 1;
            match &template {
                Some(template) => found.fill(thread, &mut out, template),
                None => protocol::call(
                    thread,
                    repl,
                    &[scanner.found(found.whole, found.marks.into()).into()],
                )
                .and_then(|piece| scanner.1.append(thread, &mut out, &piece)),
            }
        })?;
        if replaced == 0 && scanner.1.frozen.class().is_built_in {
            return Ok((scanner.1.frozen, 0));
        }
        out.extend_from_slice(&scanner.1.bytes()[start..end]);
        Ok((scanner.1.finish(out), replaced))
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Ok((self.flags == other.flags
            && self.code == other.code
            && protocol::equal(thread, &self.source, &other.source)?)
        .into())
    }

    #[leaf]
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        Ok((protocol::hash(thread, &self.source)? >> 2) as i64 ^ self.flags)
    }
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }
    #[getter]
    fn pattern(&self) -> Value {
        self.source.clone()
    }
    #[getter]
    fn flags(&self) -> i64 {
        self.flags
    }
    #[getter]
    fn groups(&self) -> usize {
        self.groups
    }
    #[getter]
    fn groupindex(&self) -> Ref<MappingProxy> {
        Ref::new(MappingProxy(self.names.to_value()))
    }
}
