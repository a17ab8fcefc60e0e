//! Reading JSON.

use std::borrow::Cow;

use minipy_vm::heap::pool;
use minipy_vm::import;
use minipy_vm::prelude::*;

pub struct Scanner {
    is_strict: bool,
    /// `object_hook`, `object_pairs_hook`, `parse_float`, `parse_int` and `parse_constant`.
    hooks: Vec<Value>,
    /// Keys that were read lately, so that equal ones share a string and its hash.
    keys: Box<[Slot; 256]>,
}

class!(Scanner, "_json.Scanner", [hooks], natives: &[Scanner::NATIVES]);

#[natives]
impl Scanner {
    fn __new__(thread: &mut Thread, class: Subclass<Self>, context: &Value) -> PyResult<Ref<Self>> {
        let is_strict = protocol::get_attr(thread, context, intern!("strict"))
            .and_then(|strict| protocol::truth(thread, &strict))?;
        let names = [
            "object_hook",
            "object_pairs_hook",
            "parse_float",
            "parse_int",
            "parse_constant",
        ];
        Ok(class.make(Self {
            is_strict,
            keys: Box::new(std::array::from_fn(|_| Slot::default())),
            hooks: names
                .into_iter()
                .map(|name| protocol::get_attr(thread, context, Str::intern(name)))
                .collect::<PyResult<_>>()?,
        }))
    }

    fn __call__(
        &self,
        thread: &mut Thread,
        #[named] string: &Obj<Str>,
        #[named] idx: i64,
    ) -> PyResult<(Value, usize)> {
        let mut reader = Reader::at(string, idx)?;
        Ok((reader.value(thread, self, 0)?, reader.index()))
    }
}

impl Scanner {
    fn key(&self, text: &Text) -> Value {
        const MAX_SHARED: usize = 64;
        if text.len() > MAX_SHARED {
            return text.into();
        }
        let recent = &self.keys[protocol::bytes_hash(text.as_bytes()) as usize % self.keys.len()];
        if recent
            .get()
            .exact::<Str>()
            .is_none_or(|known| !same_bytes(known.as_bytes(), text.as_bytes()))
        {
            recent.set(text.into());
        }
        recent.get()
    }
}

const MAX_DEPTH: usize = 50_000;

pub struct Reader<'a> {
    text: &'a Obj<Str>,
    at: usize,
    /// The keys and values, in turn, of the objects that are being read.
    pending: Vec<Value>,
}

impl<'a> Reader<'a> {
    pub fn at(text: &'a Obj<Str>, index: i64) -> PyResult<Self> {
        let Ok(index) = usize::try_from(index) else {
            raise!(ValueError, "idx cannot be negative")
        };
        Ok(Self {
            text,
            at: text.offset(index.min(text.length())),
            pending: Vec::new(),
        })
    }

    pub fn index(&self) -> usize {
        self.text.index_at(self.at)
    }
    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_text().as_bytes()[self.at..]
    }

    #[inline(always)]
    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.text.as_bytes().get(self.at) {
            self.at += 1;
        }
    }

    #[cold]
    fn error(&self, thread: &mut Thread, message: &str, at: usize) -> PyErr {
        let made = import::call_in(
            thread,
            "json.decoder",
            "JSONDecodeError",
            &[
                message.into(),
                self.text.into(),
                self.text.index_at(at).into(),
            ],
        );
        made.map_or_else(
            |failure| failure,
            |error| {
                error
                    .to_ref()
                    .map_or_else(|| Exc::ValueError.error(message), PyErr)
            },
        )
    }

    fn code_unit(&self, at: usize) -> Option<u32> {
        let digits = self.text.as_bytes().get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| {
            Some(unit << 4 | char::from(digit).to_digit(16)?)
        })
    }

    /// Starts after the opening quote.
    #[inline(always)]
    pub fn string(&mut self, thread: &mut Thread, is_strict: bool) -> PyResult<Cow<'a, Text>> {
        let (start, length) = (self.at, super::plain_length(self.rest(), false));
        if self.rest().get(length) != Some(&b'"') {
            return self.escaped_string(thread, is_strict);
        }
        self.at += length + 1;
        Ok(Cow::Borrowed(&self.text.as_text()[start..start + length]))
    }

    fn escaped_string(&mut self, thread: &mut Thread, is_strict: bool) -> PyResult<Cow<'a, Text>> {
        let (start, mut text) = (self.at, TextBuf::new());
        loop {
            let length = super::plain_length(self.rest(), false);
            let plain = &self.text.as_text()[self.at..self.at + length];
            self.at += length;
            let (c, size) = match *self.rest() {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(if text.is_empty() {
                        Cow::Borrowed(plain)
                    } else {
                        {
                            text.push_text(plain);
                            Cow::Owned(text)
                        }
                    });
                }
                [] | [b'\\'] => {
                    return Err(self.error(
                        thread,
                        "Unterminated string starting at",
                        start.saturating_sub(1),
                    ));
                }
                [b'\\', b'u', ..] => match (self.code_unit(self.at), self.code_unit(self.at + 6)) {
                    (Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => (
                        CodePoint::new(0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF)),
                        12,
                    ),
                    (Some(unit), _) => (CodePoint::new(unit), 6),
                    (None, _) => {
                        return Err(self.error(thread, "Invalid \\uXXXX escape", self.at + 1));
                    }
                },
                [b'\\', escape, ..] => {
                    match b"\"\\/bfnrt".iter().position(|&known| known == escape) {
                        Some(index) => (Some(b"\"\\/\x08\x0c\n\r\t"[index].into()), 2),
                        None => return Err(self.error(thread, "Invalid \\escape", self.at)),
                    }
                }
                [control, ..] if !is_strict => (Some(control.into()), 1),
                _ => return Err(self.error(thread, "Invalid control character at", self.at)),
            };
            text.push_text(plain);
            text.extend(c);
            self.at += size;
        }
    }

    fn value(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        match self.rest().first() {
            Some(b'{' | b'[') if depth >= MAX_DEPTH || thread.check_stack().is_err() => {
                raise!(
                    RecursionError,
                    "maximum recursion depth exceeded while decoding a JSON document"
                )
            }
            _ if self.eat("\"") => return Ok((*self.string(thread, scanner.is_strict)?).into()),
            _ if self.eat("{") => return self.object(thread, scanner, depth + 1),
            _ if self.eat("[") => return self.array(thread, scanner, depth + 1),
            Some(b'-' | b'0'..=b'9') if let Some(number) = self.number(thread, scanner)? => {
                return Ok(number);
            }
            _ if self.eat("null") => return Ok(Value::NONE),
            _ if self.eat("true") => return Ok(Value::TRUE),
            _ if self.eat("false") => return Ok(Value::FALSE),
            _ => {}
        }
        let Some(word) = ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|word| self.eat(word))
        else {
            return Err(Exc::StopIteration.error(self.index()));
        };
        protocol::call(thread, &scanner.hooks[4], &[word.into()])
    }

    fn number(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult<Option<Value>> {
        let rest = self.rest();
        let digits = |from: usize| {
            Some(
                from + rest
                    .get(from..)?
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count(),
            )
            .filter(|&end| end > from)
        };
        let sign = usize::from(rest.starts_with(b"-"));
        let Some(whole) = digits(sign).map(|end| if rest[sign] == b'0' { sign + 1 } else { end })
        else {
            return Ok(None);
        };
        let end = digits(whole + 1)
            .filter(|_| rest[whole] == b'.')
            .unwrap_or(whole);
        let end = digits(end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-'))))
            .filter(|_| matches!(rest[end], b'e' | b'E'))
            .unwrap_or(end);
        let (text, hook) = (
            str::from_utf8(&rest[..end]).expect("it is ASCII"),
            &scanner.hooks[2 + usize::from(end == whole)],
        );
        self.at += end;
        let direct = if end == whole {
            text.parse::<i64>().ok().map(Value::from)
        } else {
            text.parse::<f64>().ok().map(Value::from)
        };
        direct
            .filter(|number| hook.is(&number.class().view()))
            .map_or_else(|| protocol::call(thread, hook, &[text.into()]), Ok)
            .map(Some)
    }

    #[inline(always)]
    fn members(
        &mut self,
        thread: &mut Thread,
        close: &str,
        kind: &str,
        mut read: impl FnMut(&mut Self, &mut Thread) -> PyResult<()>,
    ) -> PyResult<()> {
        self.skip_space();
        while !self.eat(close) {
            read(self, thread)?;
            self.skip_space();
            let comma = self.at;
            let has_comma = self.eat(",");
            self.skip_space();
            if has_comma == self.rest().starts_with(close.as_bytes()) {
                return Err(self.error(
                    thread,
                    &if has_comma {
                        format!("Illegal trailing comma before end of {kind}")
                    } else {
                        "Expecting ',' delimiter".into()
                    },
                    comma,
                ));
            }
        }
        Ok(())
    }

    fn array(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        let mut items = Vec::new();
        self.members(thread, "]", "array", |this, thread| {
            this.value(thread, scanner, depth)
                .map(|item| pool::push(&mut items, item))
        })?;
        Ok(items.into())
    }

    fn object(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        let first = self.pending.len();
        self.pending.reserve(16);
        self.members(thread, "}", "object", |this, thread| {
            if !this.eat("\"") {
                return Err(this.error(
                    thread,
                    "Expecting property name enclosed in double quotes",
                    this.at,
                ));
            }
            let key = scanner.key(&this.string(thread, scanner.is_strict)?);
            this.skip_space();
            if !this.eat(":") {
                return Err(this.error(thread, "Expecting ':' delimiter", this.at));
            }
            this.skip_space();
            let value = this.value(thread, scanner, depth)?;
            this.pending.extend([key, value]);
            Ok(())
        })?;
        let members = &self.pending[first..];
        let (made, hook) = match scanner.hooks[1].given() {
            None => (Dict::of_pairs(thread, members)?, scanner.hooks[0].given()),
            hook => (
                members
                    .chunks(2)
                    .map(|pair| Tuple::new(pair.iter().cloned()).into())
                    .collect::<Vec<Value>>()
                    .into(),
                hook,
            ),
        };
        self.pending.truncate(first);
        match hook {
            Some(hook) => protocol::call(thread, hook, &[made]),
            None => Ok(made),
        }
    }
}
