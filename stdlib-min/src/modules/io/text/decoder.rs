//! `IncrementalNewlineDecoder`, which is also the whole decoder of a text file.
//!
//! It turns bytes into text, natively or through a codec's own decoder, and then sees to the line
//! endings. A `\r` at the end is held back, so that `\r\n` is never split.

use std::cell::{Cell, RefCell};

use minipy_vm::FromArg;
use minipy_vm::codec::Encoding;
use minipy_vm::prelude::*;

use crate::modules::io::any_stream::invoke;
use crate::modules::io::newline::{Newline, SeenEndings};

#[derive(Default)]
pub struct Decoder {
    /// A codec's incremental decoder, or `None` if the input is text. Empty before `__init__`.
    inner: Slot,
    /// It stands in for `inner`, with the error handler that `errors` names.
    native: Option<Encoding>,
    errors: Slot,
    /// The start of a character, which the native decoder is waiting to see whole.
    undecoded: RefCell<Vec<u8>>,
    newline: Cell<Newline>,
    holds_return: Cell<bool>,
    seen: SeenEndings,
}

class!(Decoder, "_io.IncrementalNewlineDecoder", [inner, errors], natives: &[Decoder::NATIVES], subclassable: true);

/// All that a decoder remembers.
#[derive(Default)]
pub struct DecoderState {
    pub undecoded: Vec<u8>,
    /// Whatever else the codec needs, such as the order of bytes.
    pub flags: i64,
}

impl DecoderState {
    fn parse(thread: &mut Thread, state: &Value) -> PyResult<Self> {
        let Some([undecoded, flags]) = state.downcast::<Tuple>().map(|state| state.items()) else {
            raise!(TypeError, "illegal decoder state")
        };
        let Some(undecoded) = undecoded.downcast::<Bytes>() else {
            let kind = undecoded.type_name();
            raise!(
                TypeError,
                "illegal decoder state: the first item should be a bytes object, not '{kind}'"
            )
        };
        Ok(Self {
            undecoded: undecoded.0.to_vec(),
            flags: protocol::index(thread, flags)?,
        })
    }
}

fn expect_text(decoded: &Value) -> PyResult<Ref<Str>> {
    let Some(text) = decoded.to_ref() else {
        let kind = decoded.type_name();
        raise!(
            TypeError,
            "decoder should return a string result, not '{kind}'"
        )
    };
    Ok(text)
}

impl Decoder {
    pub fn native(encoding: Encoding, errors: Value, newline: Newline) -> Ref<Self> {
        Ref::new(Self {
            inner: Slot::new(()),
            native: Some(encoding),
            errors: Slot::new(errors),
            newline: Cell::new(newline),
            ..Self::default()
        })
    }

    pub fn wrapping(inner: Value, newline: Newline) -> Ref<Self> {
        Ref::new(Self {
            inner: Slot::new(inner),
            newline: Cell::new(newline),
            ..Self::default()
        })
    }

    fn inner(&self) -> PyResult {
        let Some(inner) = self.inner.get().filled() else {
            raise!(
                ValueError,
                "IncrementalNewlineDecoder.__init__() not called"
            )
        };
        Ok(inner)
    }

    /// Whether the text's own bytes are sure to decode to it, and to leave nothing waiting.
    pub fn passes_unchanged(&self, text: &Text) -> bool {
        let is_own_encoding = match self.native {
            Some(Encoding::Utf8) => true,
            Some(encoding) => encoding.extends_ascii() && text.is_ascii(),
            None => false,
        };
        is_own_encoding && !text.ends_with('\r')
    }

    /// `input` is bytes, unless there is no decoder inside.
    pub fn feed(&self, thread: &mut Thread, input: &Value, is_final: bool) -> PyResult<Ref<Str>> {
        let inner = self.inner()?;
        let text = match self.native {
            Some(encoding) => self.decode_natively(thread, encoding, input, is_final)?,
            None if inner.is_none() => expect_text(input)?,
            None => {
                let args = [input.clone(), is_final.into()];
                expect_text(&protocol::call_method(
                    thread,
                    &inner,
                    intern!("decode"),
                    &args,
                )?)?
            }
        };
        Ok(self.settle_endings(text, is_final))
    }

    fn decode_natively(
        &self,
        thread: &mut Thread,
        encoding: Encoding,
        input: &Value,
        is_final: bool,
    ) -> PyResult<Ref<Str>> {
        let mut bytes = Data::from_arg(thread, input, "decode")?;
        if !self.undecoded.borrow().is_empty() {
            bytes = [&self.undecoded.borrow(), &bytes[..]].concat().into();
        }

        if encoding.extends_ascii()
            && let Some(text) = Str::copy_ascii(&bytes).and_then(|text| text.to_ref())
        {
            self.undecoded.borrow_mut().clear();
            return Ok(text);
        }
        let errors = self.errors.get();
        let errors = errors.downcast::<Str>().and_then(|name| name.to_str());
        let (text, used) = encoding.decode(thread, &bytes, errors, is_final)?;
        self.undecoded
            .replace(bytes.get(used..).unwrap_or_default().to_vec());
        Ok(Str::new(text))
    }

    fn settle_endings(&self, mut text: Ref<Str>, is_final: bool) -> Ref<Str> {
        let newline = self.newline.get();
        if !newline.is_universal() {
            return text;
        }
        if (is_final || !text.is_empty()) && self.holds_return.take() {
            text = Str::new(text!("\r{text}"));
        }
        if !is_final && let Some(before) = text.strip_suffix('\r') {
            text = Str::new(before);
            self.holds_return.set(true);
        }
        match self.seen.admit(&text, newline) {
            Some(translated) => Str::new(translated),
            None => text,
        }
    }

    pub fn state(&self, thread: &mut Thread) -> PyResult<DecoderState> {
        let inner = self.inner()?;
        let mut state = if inner.is_none() {
            DecoderState {
                undecoded: self.undecoded.borrow().clone(),
                flags: 0,
            }
        } else {
            let state = invoke(thread, &inner, intern!("getstate"))?;
            DecoderState::parse(thread, &state)?
        };
        if self.newline.get().is_universal() {
            state.flags = state.flags << 1 | i64::from(self.holds_return.get());
        }
        Ok(state)
    }

    pub fn restore(&self, thread: &mut Thread, mut state: DecoderState) -> PyResult<()> {
        let inner = self.inner()?;
        if self.newline.get().is_universal() {
            self.holds_return.set(state.flags & 1 != 0);
            state.flags >>= 1;
        }
        if self.native.is_some() {
            self.undecoded.replace(state.undecoded);
        } else if !inner.is_none() {
            let state = (state.undecoded, state.flags).into();
            protocol::call_method(thread, &inner, intern!("setstate"), &[state])?;
        }
        Ok(())
    }
}

#[natives]
impl Decoder {
    /// Make a decoder that is not yet ready for use.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Wrap a decoder, or None, so that line endings are noted and perhaps translated.
    #[named]
    #[defaults = "errors='strict'"]
    fn __init__(this: &Self, decoder: &Value, translate: bool, _errors: Option<&Value>) {
        this.inner.set(decoder.clone());
        this.newline.set(if translate {
            Newline::Translated
        } else {
            Newline::Any
        });
        this.holds_return.set(false);
        this.seen.clear();
    }

    /// Decode some more input, which is the last if `final` is true.
    #[named]
    #[defaults = "final=False"]
    fn decode(
        thread: &mut Thread,
        this: &Self,
        input: &Value,
        r#final: Option<bool>,
    ) -> PyResult<Ref<Str>> {
        this.feed(thread, input, r#final.unwrap_or(false))
    }

    /// Return the bytes that are waiting to be decoded, and a number for all else that is remembered.
    fn getstate(&self, thread: &mut Thread) -> PyResult<(Vec<u8>, i64)> {
        let state = self.state(thread)?;
        Ok((state.undecoded, state.flags))
    }

    /// Go back to a state that `getstate` returned.
    fn setstate(&self, thread: &mut Thread, state: &Value) -> PyResult<()> {
        self.inner()?;
        if state.downcast::<Tuple>().is_none() {
            raise!(TypeError, "state argument must be a tuple");
        }
        let state = DecoderState::parse(thread, state)?;
        self.restore(thread, state)
    }

    /// Forget all input so far.
    pub fn reset(&self, thread: &mut Thread) -> PyResult<()> {
        let inner = self.inner()?;
        self.seen.clear();
        self.holds_return.set(false);
        self.undecoded.borrow_mut().clear();
        if !inner.is_none() {
            invoke(thread, &inner, intern!("reset"))?;
        }
        Ok(())
    }

    /// The line endings that have been decoded so far.
    #[getter]
    pub fn newlines(&self) -> PyResult {
        self.inner()?;
        Ok(self.seen.to_value())
    }
}
