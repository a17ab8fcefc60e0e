//! Writing JSON.

use std::fmt::Write;

use minipy_vm::builtins::{builtin, float_repr};
use minipy_vm::prelude::*;

pub struct Encoder {
    checks_cycles: bool,
    default: Value,
    quote: Value,
    indent: Option<Ref<Str>>,
    separators: [Ref<Str>; 2],
    sorts_keys: bool,
    skips_keys: bool,
    allows_nan: bool,
}

class!(Encoder, "_json.Encoder", [default, quote], natives: &[Encoder::NATIVES]);

pub fn quoted(mut out: String, mut text: &str, is_ascii: bool) -> String {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\') || is_ascii && byte > b'~')
    {
        out.push_str(&text[..at]);
        let mut rest = text[at..].chars();
        match rest.next().unwrap_or_default() {
            c if let Some(index) = "\"\\\x08\x0c\n\r\t".find(c) => out.extend(['\\', b"\"\\bfnrt"[index].into()]),
            c if is_surrogate(c) => _ = write!(out, "\\u{:04x}", code_point(c)),
            c => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
        text = rest.as_str();
    }
    out + text + "\""
}

#[natives]
impl Encoder {
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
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
            raise!(TypeError, "make_encoder() argument 1 must be dict or None, not {}", markers.type_name());
        }
        let (default, quote, separators) =
            (default.clone(), encoder.clone(), [key_separator.to_ref(), item_separator.to_ref()]);
        Ok(class.make(Self {
            checks_cycles: !markers.is_none(),
            default,
            quote,
            indent: indent.to_ref(),
            separators,
            sorts_keys: sort_keys,
            skips_keys: skipkeys,
            allows_nan: allow_nan,
        }))
    }

    fn __call__(&self, thread: &mut Thread, value: &Value, level: i64) -> PyResult<(String,)> {
        let mut writer = Writer {
            encoder: self,
            out: String::new(),
            inside: hashbrown::HashSet::new(),
            level: level.max(0) as usize,
        };
        writer.value(thread, value).map(|()| (writer.out,))
    }
}

struct Writer<'a> {
    encoder: &'a Encoder,
    out: String,
    inside: hashbrown::HashSet<u64>,
    level: usize,
}

impl Writer<'_> {
    fn string(&mut self, thread: &mut Thread, text: &Obj<Str>) -> PyResult<()> {
        match self.encoder.quote.exact::<Native>().map(|native| native.def.name) {
            Some(name @ ("encode_basestring" | "encode_basestring_ascii")) => {
                self.out = quoted(std::mem::take(&mut self.out), text, name.ends_with("ascii"))
            }
            _ => match ops::call(thread, &self.encoder.quote, &[text.into()])?.downcast::<Str>() {
                Some(text) => self.out += text,
                None => raise!(TypeError, "encoder() must return a string"),
            },
        }
        Ok(())
    }

    /// The text of anything that is neither a string nor a container.
    fn scalar(&self, thread: &mut Thread, value: &Value) -> PyResult<Option<CompactString>> {
        Ok(Some(match (value.as_bool(), value.as_float(), value.as_int()) {
            _ if value.is_none() => "null".into(),
            (Some(truth), ..) => if truth { "true" } else { "false" }.into(),
            (_, Some(float), _) if float.is_finite() => float_repr(float).into(),
            (_, Some(float), _) if !self.encoder.allows_nan => {
                raise!(ValueError, "Out of range float values are not JSON compliant: {}", float_repr(float))
            }
            (_, Some(float), _) => if float.is_nan() {
                "NaN"
            } else if float > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            }
            .into(),
            (.., Some(int)) => ops::repr(thread, &int.into_owned().into())?.as_str().into(),
            _ => return Ok(None),
        }))
    }

    fn value(&mut self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        if let Some(text) = value.downcast::<Str>() {
            return self.string(thread, text);
        } else if let Some(text) = self.scalar(thread, value)? {
            self.out += &text;
            return Ok(());
        } else if self.encoder.checks_cycles && !self.inside.insert(value.bits()) {
            raise!(ValueError, "Circular reference detected");
        } else if self.level > 50_000 || thread.check_stack().is_err() {
            raise!(RecursionError, "maximum recursion depth exceeded while encoding a JSON object");
        } else if ops::items(thread, value).is_some() {
            let items = ops::collect(thread, value)?;
            self.members(thread, ['[', ']'], items, |this, thread, item| this.value(thread, &item))?;
        } else if value.downcast::<Dict>().is_some() {
            self.object(thread, value)?;
        } else {
            ops::call(thread, &self.encoder.default, std::slice::from_ref(value))
                .and_then(|stand_in| self.value(thread, &stand_in))?;
        }
        self.inside.remove(&value.bits());
        Ok(())
    }

    fn new_line(&mut self) {
        self.encoder.indent.iter().for_each(|indent| {
            self.out.extend(std::iter::once("\n").chain(std::iter::repeat_n(indent.as_str(), self.level)))
        });
    }

    fn members<T>(
        &mut self,
        thread: &mut Thread,
        [open, close]: [char; 2],
        items: Vec<T>,
        write: impl Fn(&mut Self, &mut Thread, T) -> PyResult<()>,
    ) -> PyResult<()> {
        let is_empty = items.is_empty();
        self.out.push(open);
        self.level += 1;
        for (index, item) in items.into_iter().enumerate() {
            self.out += if index > 0 { &self.encoder.separators[1] } else { "" };
            self.new_line();
            write(self, thread, item)?;
        }
        self.level -= 1;
        (!is_empty).then(|| self.new_line());
        self.out.push(close);
        Ok(())
    }

    fn object(&mut self, thread: &mut Thread, dict: &Value) -> PyResult<()> {
        let mut pairs = match dict.exact::<Dict>().filter(|_| !self.encoder.sorts_keys) {
            Some(dict) => dict.snapshot(thread),
            None => {
                let items = ops::call_method(thread, dict, intern!("items"), &[])?;
                let items = ops::call(
                    thread,
                    &builtin(thread, if self.encoder.sorts_keys { "sorted" } else { "list" }),
                    &[items],
                )?;
                let split = |thread: &mut Thread, pair| {
                    ops::unpack(thread, &pair, 2, None).map(|pair| (pair[0].clone(), pair[1].clone()))
                };
                ops::collect(thread, &items)?.into_iter().map(|pair| split(thread, pair)).collect::<PyResult<_>>()?
            }
        };
        pairs.retain(|(key, _)| {
            !self.encoder.skips_keys || key.is_none() || key.downcast::<Str>().is_some() || ops::number::is_real(key)
        });
        self.members(thread, ['{', '}'], pairs, |this, thread, (key, value)| {
            let name = key
                .to_ref()
                .map_or_else(|| this.scalar(thread, &key).map(|text| text.map(Str::new)), |name| Ok(Some(name)))?;
            let Some(name) = name else {
                raise!(TypeError, "keys must be str, int, float, bool or None, not {}", key.class().name())
            };
            this.string(thread, &name)?;
            this.out += &this.encoder.separators[0];
            this.value(thread, &value)
        })
    }
}
