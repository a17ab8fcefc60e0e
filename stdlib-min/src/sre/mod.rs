//! `_sre`: compiled patterns and their matches, for text. The library's `re` does the compiling.

mod matcher;

use matcher::{Matcher, lower, upper};
use minipy_vm::import;
use minipy_vm::prelude::*;

pub fn module() -> DictTable {
    let mut table = crate::module_of("_sre", Functions::NATIVES, &[]);
    for (name, value) in
        [("MAGIC", 20_230_612), ("CODESIZE", 4), ("MAXREPEAT", u32::MAX.into()), ("MAXGROUPS", i64::from(i32::MAX / 2))]
    {
        table.set_str(Str::intern(name), value.into());
    }
    table
}

struct Pattern {
    source: Value,
    flags: i64,
    code: Vec<u32>,
    groups: usize,
    names: Ref<Dict>,
}

struct Match {
    pattern: Ref<Pattern>,
    text: Ref<Str>,
    whole: (usize, usize),
    marks: Vec<Option<usize>>,
}

/// Finds matches one after another: where to go on, and whether the last one was empty.
struct Scanner(Ref<Pattern>, Ref<Str>, std::cell::Cell<Option<(usize, bool)>>, usize);

class!(Pattern, "Pattern", [], natives: &[Pattern::NATIVES]);
class!(Match, "Match", [], natives: &[Match::NATIVES]);
iterator!(Scanner, "callable_iterator", []);

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Nowhere,
    Start,
    Both,
}

impl Scanner {
    fn new(pattern: &Obj<Pattern>, text: &Obj<Str>, start: Option<i64>, end: Option<i64>) -> Self {
        let [start, end] = [start.unwrap_or(0), end.unwrap_or(i64::MAX)]
            .map(|index| text.offset(index.clamp(0, text.length() as i64) as usize));
        Self(pattern.to_ref(), text.to_ref(), Some((start, false)).filter(|_| start <= end).into(), end)
    }

    fn find(&self, thread: &mut Thread, anchor: Anchor) -> PyResult<Option<Ref<Match>>> {
        let (Some((from, was_empty)), text) = (self.2.get(), &self.1[..self.3]) else { return Ok(None) };
        let marks = vec![None; 2 * self.0.groups + 1];
        let mut matcher = Matcher {
            thread,
            code: &self.0.code,
            text,
            marks,
            forbidden_end: was_empty.then_some(from),
            must_reach_end: anchor == Anchor::Both,
        };
        for start in (from..=if anchor == Anchor::Nowhere { text.len() } else { from })
            .filter(|&start| text.is_char_boundary(start))
        {
            if let Some(end) = matcher.run(start)? {
                self.2.set(Some((end, start == end)));
                return Ok(Some(Ref::new(Match {
                    pattern: self.0.clone(),
                    text: self.1.clone(),
                    whole: (start, end),
                    marks: matcher.marks,
                })));
            }
        }
        self.2.set(None);
        Ok(None)
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.find(thread, Anchor::Nowhere)?.map(Value::from))
    }

    /// Visits up to `limit` matches, or all if that is zero, with the text before each. Gives the rest.
    fn each(
        &self,
        thread: &mut Thread,
        limit: Option<i64>,
        mut visit: impl FnMut(&mut Thread, &str, Ref<Match>) -> PyResult<()>,
    ) -> PyResult<&str> {
        let mut done = 0;
        for _ in 0..limit.filter(|&limit| limit != 0).unwrap_or(i64::MAX) {
            let Some(found) = self.find(thread, Anchor::Nowhere)? else { break };
            let before = &self.1[std::mem::replace(&mut done, found.whole.1)..found.whole.0];
            visit(thread, before, found)?;
        }
        Ok(&self.1[done..])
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
        _by_index: &Value,
    ) -> PyResult {
        let code = ops::collect(thread, code)?.iter().map(|word| word.as_i64().unwrap_or(0) as u32).collect();
        Ok(Ref::new(Pattern {
            source: source.clone(),
            flags,
            code,
            groups: groups.clamp(0, 1 << 24) as usize,
            names: names.to_ref(),
        })
        .into())
    }

    /// A template is already what `Match::fill` takes: text and group numbers in turn.
    fn template(_pattern: &Value, parts: &Value) -> Value {
        parts.clone()
    }
    fn ascii_iscased(point: i64) -> bool {
        u8::try_from(point).is_ok_and(|byte| byte.is_ascii_alphabetic())
    }
    fn ascii_tolower(point: i64) -> i64 {
        u8::try_from(point).map_or(point, |byte| byte.to_ascii_lowercase().into())
    }
    fn unicode_iscased(point: i64) -> bool {
        char::from_u32(point as u32).is_some_and(|c| lower(c) != c || upper(c) != c)
    }
    fn unicode_tolower(point: i64) -> i64 {
        char::from_u32(point as u32).map_or(point, |c| u32::from(lower(c)).into())
    }
}

type Found = PyResult<Option<Ref<Match>>>;

#[natives]
impl Pattern {
    #[leaf]
    fn r#match(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] pos: Option<i64>,
        #[named] endpos: Option<i64>,
    ) -> Found {
        Scanner::new(this, string, pos, endpos).find(thread, Anchor::Start)
    }
    #[leaf]
    fn fullmatch(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] pos: Option<i64>,
        #[named] endpos: Option<i64>,
    ) -> Found {
        Scanner::new(this, string, pos, endpos).find(thread, Anchor::Both)
    }
    #[leaf]
    fn search(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] pos: Option<i64>,
        #[named] endpos: Option<i64>,
    ) -> Found {
        Scanner::new(this, string, pos, endpos).find(thread, Anchor::Nowhere)
    }
    fn finditer(
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] pos: Option<i64>,
        #[named] endpos: Option<i64>,
    ) -> Value {
        Ref::new(Scanner::new(this, string, pos, endpos)).into()
    }

    fn findall(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] pos: Option<i64>,
        #[named] endpos: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let (mut items, empty) = (Vec::new(), Value::from(""));
        Scanner::new(this, string, pos, endpos).each(thread, None, |_, _, found| {
            items.push(if this.groups > 1 {
                found.groups(Some(&empty)).into()
            } else {
                found.text_of(this.groups).unwrap_or_default().into()
            });
            Ok(())
        })?;
        Ok(items)
    }

    fn split(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] string: &Obj<Str>,
        #[named] maxsplit: Option<i64>,
    ) -> PyResult<Vec<Value>> {
        let (mut parts, scanner) = (Vec::new(), Scanner::new(this, string, None, None));
        let rest = scanner.each(thread, maxsplit, |_, before, found| {
            parts.extend(std::iter::once(before.into()).chain(found.groups(None).iter().cloned()));
            Ok(())
        })?;
        parts.push(rest.into());
        Ok(parts)
    }

    fn sub(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] repl: &Value,
        #[named] string: &Obj<Str>,
        #[named] count: Option<i64>,
    ) -> PyResult<String> {
        Ok(Self::subn(thread, this, repl, string, count)?.0)
    }

    fn subn(
        thread: &mut Thread,
        this: &Obj<Self>,
        #[named] repl: &Value,
        #[named] string: &Obj<Str>,
        #[named] count: Option<i64>,
    ) -> PyResult<(String, usize)> {
        let template = repl.downcast::<Str>().map(|_| parse_template(thread, this, repl)).transpose()?;
        let (mut text, mut replaced, scanner) = (String::new(), 0, Scanner::new(this, string, None, None));
        let rest = scanner.each(thread, count, |thread, before, found| {
            let replacement = template.as_ref().map_or_else(
                || ops::call(thread, repl, &[found.to_value()]),
                |template| Ok(found.fill(template).into()),
            )?;
            let Some(replacement) = replacement.given().map_or(Some(intern!("")), Value::downcast::<Str>) else {
                raise!(TypeError, "expected str instance, {} found", replacement.type_name())
            };
            text.extend([before, replacement]);
            replaced += 1;
            Ok(())
        })?;
        Ok((text + rest, replaced))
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
    #[classmethod]
    fn __class_getitem__(thread: &mut Thread, class: &Value, key: &Value) -> PyResult {
        import::call_in(thread, "_aliases", "GenericAlias", &[class.clone(), key.clone()])
    }
}

fn parse_template(thread: &mut Thread, pattern: &Obj<Pattern>, template: &Value) -> PyResult<Vec<Value>> {
    import::call_in(thread, "re", "_compile_template", &[pattern.into(), template.clone()])
        .and_then(|parts| ops::collect(thread, &parts))
}

impl Match {
    fn offsets(&self, group: usize) -> Option<(usize, usize)> {
        if group == 0 { Some(self.whole) } else { self.marks.get(2 * group - 2)?.zip(*self.marks.get(2 * group - 1)?) }
    }

    fn text_of(&self, group: usize) -> Option<&str> {
        self.offsets(group).and_then(|(start, end)| self.text.get(start..end))
    }

    fn number(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<usize> {
        let Some(group) = group else { return Ok(0) };
        let number = group.as_i64().or_else(|| self.pattern.names.get_str(thread, group.downcast()?)?.as_i64());
        number
            .map(|number| number as usize)
            .filter(|&number| number <= self.pattern.groups)
            .ok_or_else(|| Exc::IndexError.error("no such group"))
    }

    fn fill(&self, template: &[Value]) -> String {
        template
            .iter()
            .filter_map(|part| {
                part.downcast::<Str>().map(|text| text.as_str()).or_else(|| self.text_of(part.as_i64()? as usize))
            })
            .collect()
    }
}

#[natives]
impl Match {
    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult {
        Ok(self.text_of(self.number(thread, group)?).into())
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
        Tuple::new(
            (1..self.pattern.groups + 1).map(|group| self.text_of(group).map(Value::from).or(default.cloned()).into()),
        )
    }
    fn expand(&self, thread: &mut Thread, template: &Value) -> PyResult<String> {
        Ok(self.fill(&parse_template(thread, &self.pattern, template)?))
    }

    #[leaf]
    fn group(&self, thread: &mut Thread, groups: &[Value]) -> PyResult {
        if groups.len() <= 1 {
            return self.__getitem__(thread, groups.first());
        }
        Ok(Tuple::new(groups.iter().map(|group| self.__getitem__(thread, Some(group))).collect::<PyResult<Vec<_>>>()?)
            .into())
    }

    #[leaf]
    fn span(&self, thread: &mut Thread, group: Option<&Value>) -> PyResult<(i64, i64)> {
        let index = |offset| self.text.index_at(offset) as i64;
        Ok(self.offsets(self.number(thread, group)?).map_or((-1, -1), |(start, end)| (index(start), index(end))))
    }

    fn groupdict(&self, thread: &mut Thread, #[named] default: Option<&Value>) -> PyResult<Ref<Dict>> {
        let dict = Dict::new();
        for (name, number) in self.pattern.names.snapshot(thread) {
            let text = self.__getitem__(thread, Some(&number))?;
            dict.set(thread, &name, text.given().or(default).cloned().into())?;
        }
        Ok(dict)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<String> {
        let (span, text) = (self.span(thread, None)?, ops::repr(thread, &self.text_of(0).into())?);
        Ok(format!("<re.Match object; span={span:?}, match={}>", text.chars().take(50).collect::<String>()))
    }

    #[getter]
    fn string(&self) -> Ref<Str> {
        self.text.clone()
    }
    #[getter]
    fn re(&self) -> Value {
        self.pattern.to_value()
    }
    #[getter]
    #[leaf]
    fn lastindex(&self) -> Option<usize> {
        self.marks[self.marks.len() - 1]
    }

    #[getter]
    #[leaf]
    fn lastgroup(&self, thread: &Thread) -> Option<Value> {
        self.pattern
            .names
            .snapshot(thread)
            .into_iter()
            .find(|(_, number)| number.is(&self.lastindex().into()))
            .map(|(name, _)| name)
    }
}
