//! Writing JSON.

use minipy_vm::builtins::{builtin, float_repr};
use minipy_vm::heap::pool;
use minipy_vm::prelude::*;

pub struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    /// Whether it escapes all but ASCII, if it is one of our own two functions.
    quotes_ascii: Option<bool>,
    indent: Option<Ref<Str>>,
    separators: [Ref<Str>; 2],
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

class!(Encoder, "_json.Encoder", [default, quote], natives: &[Encoder::NATIVES]);

pub fn quoted(text: &Text, is_ascii: bool) -> TextBuf {
    let mut out = TextBuf::with_capacity(text.len() + 2);
    push_quoted(&mut out, text, is_ascii);
    out
}

#[inline]
fn push_quoted(out: &mut TextBuf, mut text: &Text, is_ascii: bool) {
    out.push('"');
    while let at = super::plain_length(text.as_bytes(), is_ascii)
        && at < text.len()
    {
        out.push_text(&text[..at]);
        let special = text[at..].first().unwrap_or_default();
        match Text::new("\"\\\x08\x0c\n\r\t").find(special) {
            Some(index) => out.extend([b'\\', b"\"\\bfnrt"[index]]),
            None => {
                for unit in special.utf16_units() {
                    out.push_formatted(format_args!("\\u{unit:04x}"));
                }
            }
        }
        text = &text[at + special.size()..];
    }
    out.push_text(text);
    out.push('"');
}

#[natives]
impl Encoder {
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    #[leaf]
    fn __new__(
        class: Subclass<Self>,
        markers: &Value,
        default: &Value,
        encoder: &Value,
        indent: &Value,
        key_separator: &Obj<Str>,
        item_separator: &Obj<Str>,
        sort_keys: bool,
        skipkeys: bool,
        allow_nan: bool,
    ) -> PyResult<Ref<Self>> {
        if !markers.is_none() && markers.downcast::<Dict>().is_none() {
            raise!(
                TypeError,
                "make_encoder() argument 1 must be dict or None, not {}",
                markers.type_name()
            );
        }
        let (default, quote, separators) = (
            default.clone(),
            encoder.clone(),
            [key_separator.to_ref(), item_separator.to_ref()],
        );
        Ok(class.make(Self {
            checks_cycles: !markers.is_none(),
            default,
            quotes_ascii: match quote.exact::<Native>().map(|native| native.def.name) {
                Some("encode_basestring") => Some(false),
                name => (name == Some("encode_basestring_ascii")).then_some(true),
            },
            quote,
            indent: indent.to_ref(),
            separators,
            sorts_keys: sort_keys,
            skips_keys: skipkeys,
            allows_nan: allow_nan,
        }))
    }

    fn __call__(&self, thread: &mut Thread, value: &Value, level: i64) -> PyResult<(TextBuf,)> {
        let mut writer = Writer {
            encoder: self,
            out: TextBuf::with_capacity(200),
            depth: 0,
            outermost: [0; _],
            inside: hashbrown::HashSet::new(),
            level: level.max(0) as usize,
        };
        writer.value(thread, value).map(|()| (writer.out,))
    }
}

struct Writer<'a> {
    depth: usize,
    /// The containers that are being written. Those deeper than this has room for are `inside`.
    outermost: [u64; 12],
    encoder: &'a Encoder,
    out: TextBuf,
    inside: hashbrown::HashSet<u64>,
    level: usize,
}

impl Writer<'_> {
    fn string(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        match self.encoder.quotes_ascii {
            Some(is_ascii) => push_quoted(&mut self.out, text, is_ascii),
            None => match protocol::call(thread, &self.encoder.quote, &[text.into()])?
                .downcast::<Str>()
            {
                Some(text) => self.out.push_text(text),
                None => raise!(TypeError, "encoder() must return a string"),
            },
        }
        Ok(())
    }

    /// Writes anything that is neither a string nor a container, and tells whether this was one.
    #[inline]
    fn scalar(&mut self, thread: &mut Thread, value: &Value) -> PyResult<bool> {
        if let Some(int) = value.small_int() {
            self.out.push_text(itoa::Buffer::new().format(int));
        } else if value.is_none() {
            self.out.push_text("null");
        } else if let Some(truth) = value.as_bool() {
            self.out.push_text(if truth { "true" } else { "false" });
        } else if let Some(float) = value.as_float() {
            match float {
                _ if float.is_finite() => self.out.push_text(float_repr(float)),
                _ if !self.encoder.allows_nan => {
                    raise!(
                        ValueError,
                        "Out of range float values are not JSON compliant: {}",
                        float_repr(float)
                    )
                }
                f64::INFINITY => self.out.push_text("Infinity"),
                f64::NEG_INFINITY => self.out.push_text("-Infinity"),
                _ => self.out.push_text("NaN"),
            }
        } else if let Some(int) = value.as_int() {
            self.out
                .push_text(protocol::repr(thread, &int.into_owned().into())?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn value(&mut self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            return self.string(thread, text);
        }
        let (is_array, is_object) = (
            protocol::items(thread, value).is_some(),
            value.downcast::<Dict>().is_some(),
        );
        if !is_array && !is_object && self.scalar(thread, value)? {
            return Ok(());
        }
        if self.encoder.checks_cycles && !self.note_entry(value.bits()) {
            raise!(ValueError, "Circular reference detected");
        } else if self.depth > 50_000 || thread.check_stack().is_err() {
            raise!(
                RecursionError,
                "maximum recursion depth exceeded while encoding a JSON object"
            );
        }
        self.depth += 1;
        if is_array {
            let items = protocol::collect(thread, value)?;
            self.members(thread, ['[', ']'], items, Self::value)?;
        } else if is_object {
            self.object(thread, value)?;
        } else {
            protocol::call(thread, &self.encoder.default, std::slice::from_ref(value))
                .and_then(|stand_in| self.value(thread, &stand_in))?;
        }
        self.depth -= 1;
        (self.depth >= self.outermost.len()).then(|| self.inside.remove(&value.bits()));
        Ok(())
    }

    /// Tells whether the container is not already being written.
    fn note_entry(&mut self, container: u64) -> bool {
        let is_new = !self.outermost[..self.depth.min(self.outermost.len())].contains(&container);
        match self.outermost.get_mut(self.depth) {
            Some(place) => *place = container,
            None => return is_new && self.inside.insert(container),
        }
        is_new
    }

    #[inline]
    fn separate(&mut self, which: usize) {
        let separator = self.encoder.separators[which].as_text();
        match separator.as_bytes() {
            b", " => self.out.push_text(", "),
            b": " => self.out.push_text(": "),
            _ => self.out.push_text(separator),
        }
    }

    #[inline]
    fn new_line(&mut self) {
        if let Some(indent) = &self.encoder.indent {
            self.out.push('\n');
            for _ in 0..self.level {
                self.out.push_text(indent);
            }
        }
    }

    fn members<T>(
        &mut self,
        thread: &mut Thread,
        [open, close]: [char; 2],
        items: Vec<T>,
        write: impl Fn(&mut Self, &mut Thread, &T) -> PyResult<()>,
    ) -> PyResult<()> {
        let is_empty = items.is_empty();
        self.out.push(open);
        self.level += 1;
        for (index, item) in items.iter().enumerate() {
            (index > 0).then(|| self.separate(1));
            self.new_line();
            write(self, thread, item)?;
        }
        self.level -= 1;
        (!is_empty).then(|| self.new_line());
        self.out.push(close);
        pool::recycle(items);
        Ok(())
    }

    fn object(&mut self, thread: &mut Thread, dict: &Value) -> PyResult<()> {
        let mut pairs = match dict.exact::<Dict>().map(|dict| dict.snapshot(thread)) {
            Some(pairs) if !self.encoder.sorts_keys => pairs,
            Some(mut pairs) if pairs.iter().all(|(key, _)| key.exact::<Str>().is_some()) => {
                pairs.sort_unstable_by(|a, b| {
                    protocol::plain_order(&a.0, &b.0).expect("strings are ordered")
                });
                pairs
            }
            _ => {
                let items = protocol::call_method(thread, dict, intern!("items"), &[])?;
                let items = protocol::call(
                    thread,
                    &builtin(
                        thread,
                        if self.encoder.sorts_keys {
                            "sorted"
                        } else {
                            "list"
                        },
                    ),
                    &[items],
                )?;
                let split = |thread: &mut Thread, pair| {
                    protocol::unpack(thread, &pair, 2, None)
                        .map(|pair| (pair[0].clone(), pair[1].clone()))
                };
                protocol::collect(thread, &items)?
                    .into_iter()
                    .map(|pair| split(thread, pair))
                    .collect::<PyResult<_>>()?
            }
        };
        pairs.retain(|(key, _)| {
            !self.encoder.skips_keys
                || key.is_none()
                || key.downcast::<Str>().is_some()
                || protocol::number::is_real(key)
        });
        self.members(thread, ['{', '}'], pairs, |this, thread, (key, value)| {
            let start = this.out.len();
            if let Some(name) = key.downcast() {
                this.string(thread, name)?;
            } else if this.scalar(thread, key)? {
                let name = Str::new(&this.out[start..]);
                this.out.truncate(start);
                this.string(thread, &name)?;
            } else {
                raise!(
                    TypeError,
                    "keys must be str, int, float, bool or None, not {}",
                    key.class().name()
                );
            }
            this.separate(0);
            this.value(thread, value)
        })
    }
}
