//! Reading JSON.

use std::borrow::Cow;

use minipy_vm::heap::pool;
use minipy_vm::import;
use minipy_vm::prelude::*;

use super::MAX_DEPTH;
use super::strings::{self, Escaping};

const RECENT_KEYS: usize = 256;

/// The settings of a `JSONDecoder`.
pub struct Scanner {
    is_strict: bool,
    object_hook: Value,
    object_pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
    /// Keys that were read lately, so that equal ones share a string and its hash.
    keys: Box<[Slot]>,
}

class!(
    Scanner,
    "_json.Scanner",
    [object_hook, object_pairs_hook, parse_float, parse_int, parse_constant, keys],
    natives: &[Scanner::NATIVES]
);

#[natives]
impl Scanner {
    /// Make a reader of JSON with the settings of a decoder.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] context: &Value,
    ) -> PyResult<Ref<Self>> {
        let strict = protocol::get_attr(thread, context, intern!("strict"))?;
        let is_strict = protocol::truth(thread, &strict)?;
        let mut setting = |name| protocol::get_attr(thread, context, name);
        Ok(class.make(Self {
            is_strict,
            object_hook: setting(intern!("object_hook"))?,
            object_pairs_hook: setting(intern!("object_pairs_hook"))?,
            parse_float: setting(intern!("parse_float"))?,
            parse_int: setting(intern!("parse_int"))?,
            parse_constant: setting(intern!("parse_constant"))?,
            keys: (0..RECENT_KEYS).map(|_| Slot::default()).collect(),
        }))
    }

    /// Read the value at an index. Return it and where it ends, or raise StopIteration.
    fn __call__(
        &self,
        thread: &mut Thread,
        #[named] string: &Obj<Str>,
        #[named] idx: i64,
    ) -> PyResult<(Value, usize)> {
        let Ok(index) = usize::try_from(idx) else {
            raise!(ValueError, "idx cannot be negative");
        };
        if index >= string.length() {
            return Err(Exc::StopIteration.error(index));
        }
        let mut reader = Reader::new(string, index);
        let value = reader.value(thread, self, 0)?;
        Ok((value, reader.index()))
    }
}

impl Scanner {
    fn key(&self, text: &Text) -> Value {
        const MAX_SHARED_SIZE: usize = 64;

        if text.len() > MAX_SHARED_SIZE {
            return text.into();
        }
        let recent = &self.keys[protocol::bytes_hash(text.as_bytes()) as usize % RECENT_KEYS];
        let known = recent.get();
        let is_same = |known: &Obj<Str>| same_bytes(known.as_bytes(), text.as_bytes());
        if known.exact::<Str>().is_some_and(is_same) {
            return known;
        }
        recent.set(text.into());
        recent.get()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Numeral {
    Integer,
    Float,
}

/// The kind and the size of the longest number at the start of the bytes.
#[inline]
fn measure_number(bytes: &[u8]) -> Option<(Numeral, usize)> {
    let after_digits = |start: usize| {
        let rest = &bytes[start..];
        start + rest.iter().take_while(|byte| byte.is_ascii_digit()).count()
    };

    let sign = usize::from(bytes.starts_with(b"-"));
    let whole = match bytes.get(sign)? {
        b'0' => sign + 1,
        b'1'..=b'9' => after_digits(sign),
        _ => return None,
    };
    let mut end = whole;
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = after_digits(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => end = after_digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => end = after_digits(end + 2),
        _ => {}
    }

    if end == whole {
        Some((Numeral::Integer, end))
    } else {
        Some((Numeral::Float, end))
    }
}

pub struct Reader<'a> {
    text: &'a Obj<Str>,
    /// A byte offset.
    at: usize,
    /// The keys and values, in turn, of the objects that are being read.
    pending: Vec<Value>,
}

impl<'a> Reader<'a> {
    /// The index is no more than the length.
    pub fn new(text: &'a Obj<Str>, index: usize) -> Self {
        Self {
            text,
            at: text.offset(index),
            pending: Vec::new(),
        }
    }

    pub fn index(&self) -> usize {
        self.text.index_at(self.at)
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_text().as_bytes()[self.at..]
    }

    /// Takes the word if it is next.
    #[inline(always)]
    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        if is_next {
            self.at += word.len();
        }
        is_next
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.text.as_bytes().get(self.at) {
            self.at += 1;
        }
    }

    #[cold]
    fn error(&self, thread: &mut Thread, message: &str, offset: usize) -> PyErr {
        self.error_at_index(thread, message, self.text.index_at(offset) as i64)
    }

    #[cold]
    fn error_at_index(&self, thread: &mut Thread, message: &str, index: i64) -> PyErr {
        let arguments = [message.into(), self.text.into(), index.into()];
        match import::call_in(thread, "json.decoder", "JSONDecodeError", &arguments) {
            Ok(made) if let Some(exception) = made.to_ref() => PyErr(exception),
            Ok(_) => Exc::ValueError.error(message),
            Err(failure) => failure,
        }
    }

    /// Takes the part of a string that has no escapes.
    #[inline(always)]
    fn plain_text(&mut self) -> &'a Text {
        let start = self.at;
        self.at += strings::plain_size(self.rest(), Escaping::Needed);
        &self.text.as_text()[start..self.at]
    }

    /// Starts after the opening quote.
    #[inline(always)]
    pub fn string(&mut self, thread: &mut Thread, is_strict: bool) -> PyResult<Cow<'a, Text>> {
        let plain = self.plain_text();
        if self.eat("\"") {
            return Ok(Cow::Borrowed(plain));
        }
        self.escaped_string(thread, plain, is_strict)
            .map(Cow::Owned)
    }

    /// Goes on with a string after its plain beginning.
    fn escaped_string(
        &mut self,
        thread: &mut Thread,
        beginning: &Text,
        is_strict: bool,
    ) -> PyResult<TextBuf> {
        let start = self.at - beginning.len();
        let mut text = beginning.to_owned();
        while !self.eat("\"") {
            let (character, size) = match *self.rest() {
                [] | [b'\\'] => {
                    let quote = self.text.index_at(start) as i64 - 1;
                    return Err(self.error_at_index(
                        thread,
                        "Unterminated string starting at",
                        quote,
                    ));
                }
                [b'\\', b'u', ..] => match strings::unit_escape(self.rest()) {
                    Some(escaped) => escaped,
                    None => return Err(self.error(thread, "Invalid \\uXXXX escape", self.at + 1)),
                },
                [b'\\', letter, ..] => match strings::short_escape(letter) {
                    Some(meaning) => (meaning.into(), 2),
                    None => return Err(self.error(thread, "Invalid \\escape", self.at)),
                },
                [control, ..] if !is_strict => (control.into(), 1),
                _ => return Err(self.error(thread, "Invalid control character at", self.at)),
            };
            text.push(character);
            self.at += size;
            text.push_text(self.plain_text());
        }
        Ok(text)
    }

    fn value(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        match self.rest().first() {
            Some(b'"') => {
                self.at += 1;
                Ok((*self.string(thread, scanner.is_strict)?).into())
            }
            Some(b'{') => {
                self.enter(thread, "object", depth)?;
                self.object(thread, scanner, depth + 1)
            }
            Some(b'[') => {
                self.enter(thread, "array", depth)?;
                self.array(thread, scanner, depth + 1)
            }
            _ if let Some((numeral, size)) = measure_number(self.rest()) => {
                self.number(thread, scanner, numeral, size)
            }
            _ => self.word(thread, scanner),
        }
    }

    /// Takes the bracket that opens a container.
    #[inline(always)]
    fn enter(&mut self, thread: &Thread, kind: &str, depth: usize) -> PyResult<()> {
        if depth >= MAX_DEPTH || thread.check_stack().is_err() {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded while decoding a JSON {kind} from a unicode string"
            );
        }
        self.at += 1;
        Ok(())
    }

    #[inline]
    fn word(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult {
        if self.eat("null") {
            return Ok(Value::NONE);
        }
        if self.eat("true") {
            return Ok(Value::TRUE);
        }
        if self.eat("false") {
            return Ok(Value::FALSE);
        }
        for constant in ["NaN", "Infinity", "-Infinity"] {
            if self.eat(constant) {
                return protocol::call(thread, &scanner.parse_constant, &[constant.into()]);
            }
        }
        Err(Exc::StopIteration.error(self.index()))
    }

    fn number(
        &mut self,
        thread: &mut Thread,
        scanner: &Scanner,
        numeral: Numeral,
        size: usize,
    ) -> PyResult {
        let start = self.at;
        self.at += size;
        let text = self.text.str_part(start..self.at).expect("it is ASCII");

        let (hook, usual) = match numeral {
            Numeral::Integer => (
                &scanner.parse_int,
                text.parse::<i64>().ok().map(Value::from),
            ),
            Numeral::Float => (
                &scanner.parse_float,
                text.parse::<f64>().ok().map(Value::from),
            ),
        };
        match usual {
            Some(number) if hook.is(&number.class().view()) => Ok(number),
            _ => protocol::call(thread, hook, &[text.into()]),
        }
    }

    /// Calls `read` for each member of a container, and takes the bracket that closes it.
    #[inline(always)]
    fn members(
        &mut self,
        thread: &mut Thread,
        close: &str,
        kind: &str,
        mut read: impl FnMut(&mut Self, &mut Thread) -> PyResult<()>,
    ) -> PyResult<()> {
        self.skip_space();
        if self.eat(close) {
            return Ok(());
        }
        loop {
            read(self, thread)?;
            self.skip_space();
            let comma = self.at;
            if self.eat(close) {
                return Ok(());
            }
            if !self.eat(",") {
                return Err(self.error(thread, "Expecting ',' delimiter", comma));
            }
            self.skip_space();
            if self.eat(close) {
                let message = format!("Illegal trailing comma before end of {kind}");
                return Err(self.error(thread, &message, comma));
            }
        }
    }

    fn array(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        let mut items = Vec::new();
        self.members(thread, "]", "array", |this, thread| {
            pool::push(&mut items, this.value(thread, scanner, depth)?);
            Ok(())
        })?;
        Ok(items.into())
    }

    fn object(&mut self, thread: &mut Thread, scanner: &Scanner, depth: usize) -> PyResult {
        let first = self.pending.len();
        self.pending.reserve(16);
        self.members(thread, "}", "object", |this, thread| {
            let key = this.key(thread, scanner)?;
            let value = this.value(thread, scanner, depth)?;
            this.pending.extend([key, value]);
            Ok(())
        })?;

        let members = &self.pending[first..];
        let (made, hook) = match scanner.object_pairs_hook.given() {
            None => (
                Dict::of_pairs(thread, members)?,
                scanner.object_hook.given(),
            ),
            Some(hook) => {
                let pair = |pair: &[Value]| Value::from(Tuple::new(pair.iter().cloned()));
                let pairs: Vec<_> = members.chunks(2).map(pair).collect();
                (pairs.into(), Some(hook))
            }
        };
        self.pending.truncate(first);
        match hook {
            Some(hook) => protocol::call(thread, hook, &[made]),
            None => Ok(made),
        }
    }

    /// Takes a member's key, and the colon after it.
    #[inline(always)]
    fn key(&mut self, thread: &mut Thread, scanner: &Scanner) -> PyResult {
        if !self.eat("\"") {
            let message = "Expecting property name enclosed in double quotes";
            return Err(self.error(thread, message, self.at));
        }
        let key = scanner.key(&self.string(thread, scanner.is_strict)?);
        self.skip_space();
        if !self.eat(":") {
            return Err(self.error(thread, "Expecting ':' delimiter", self.at));
        }
        self.skip_space();
        Ok(key)
    }
}
