//! The state that every codec keeps while it works, and what it does about bad input.
//!
//! The error handlers are Python functions in `_codecs`. The commonest are also done here, where
//! they need no exception.

use std::borrow::Cow;
use std::ops::Range;

use crate::prelude::*;
use crate::seams::library::Embedded;

/// `surrogateescape` keeps a byte beyond ASCII as the surrogate this far above it.
const ESCAPE_BASE: u16 = 0xDC00;

pub(super) fn escaped(byte: u8) -> CodePoint {
    (ESCAPE_BASE + u16::from(byte)).into()
}

pub(super) fn unescaped(character: CodePoint) -> Option<u8> {
    let byte = u32::from(character).checked_sub(ESCAPE_BASE.into())?;
    u8::try_from(byte).ok().filter(|byte| !byte.is_ascii())
}

/// Input that a codec cannot take.
pub(super) struct Failure<'a> {
    pub span: Range<usize>,
    pub reason: &'a str,
}

impl Failure<'_> {
    pub fn error(&self, class: Exc, encoding: &str, object: Value) -> PyErr {
        let error = class.with_args([
            encoding.into(),
            object.clone(),
            self.span.start.into(),
            self.span.end.into(),
            self.reason.into(),
        ]);
        self.describe(error.with("encoding", encoding).with("object", object))
    }

    fn describe(&self, error: PyErr) -> PyErr {
        error
            .with("start", self.span.start)
            .with("end", self.span.end)
            .with("reason", self.reason)
    }
}

/// The error handlers that are done here. As in CPython, registering others by their names does not
/// replace them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    Ignore,
    Replace,
    BackslashReplace,
    XmlReference,
    SurrogateEscape,
    SurrogatePass,
    Other,
}

impl Remedy {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("ignore") => Self::Ignore,
            Some("replace") => Self::Replace,
            Some("backslashreplace") => Self::BackslashReplace,
            Some("xmlcharrefreplace") => Self::XmlReference,
            Some("surrogateescape") => Self::SurrogateEscape,
            Some("surrogatepass") => Self::SurrogatePass,
            _ => Self::Other,
        }
    }
}

/// The error handler of one call of a codec.
struct Handler<'a> {
    encoding: &'a str,
    name: Option<&'a str>,
    remedy: Remedy,
    function: Option<Value>,
    /// Each failure is reported with the same exception, so that the input is copied only once.
    exception: Option<Ref<Exception>>,
}

impl<'a> Handler<'a> {
    fn new(encoding: &'a str, name: Option<&'a str>) -> Self {
        Self {
            encoding,
            name,
            remedy: Remedy::named(name),
            function: None,
            exception: None,
        }
    }

    fn error(&mut self, class: Exc, failure: &Failure, object: impl FnOnce() -> Value) -> PyErr {
        let error = match self.exception.take() {
            Some(earlier) => failure.describe(PyErr(earlier)),
            None => failure.error(class, self.encoding, object()),
        };
        self.exception = Some(error.0.clone());
        error
    }

    /// The replacement, which must be acceptable, and where to go on.
    fn call(
        &mut self,
        thread: &mut Thread,
        error: PyErr,
        is_acceptable: impl Fn(&Value) -> bool,
        complaint: &str,
    ) -> PyResult<(Value, i64)> {
        let Some(name) = self.name.filter(|&name| name != "strict") else {
            return Err(error);
        };
        let function = match &self.function {
            Some(function) => function.clone(),
            None => Embedded::LookUpErrorHandler.call(thread, &[name.into()])?,
        };
        self.function = Some(function.clone());

        let answer = protocol::call(thread, &function, &[error.0.into()])?;
        match answer.downcast::<Tuple>().map(|pair| pair.items()) {
            Some([replacement, position]) if is_acceptable(replacement) => {
                Ok((replacement.clone(), protocol::index(thread, position)?))
            }
            _ => Err(Exc::TypeError.error(complaint)),
        }
    }
}

/// A position that a handler gave, which counts from the end if it is negative.
fn resumption(position: i64, length: usize) -> PyResult<usize> {
    let position = if position < 0 {
        position + length as i64
    } else {
        position
    };
    match usize::try_from(position) {
        Ok(position) if position <= length => Ok(position),
        _ => raise!(
            IndexError,
            "position {position} from error handler out of bounds"
        ),
    }
}

/// Bytes on their way to being text.
pub struct Decoder<'a> {
    handler: Handler<'a>,
    /// A handler may put other bytes in their place.
    input: Cow<'a, [u8]>,
    /// The object that the exception was last seen to have as its input.
    object: Option<Value>,
    /// How many of the bytes have been taken.
    pub at: usize,
    pub output: TextBuf,
}

impl<'a> Decoder<'a> {
    pub fn new(encoding: &'a str, input: &'a [u8], errors: Option<&'a str>) -> Self {
        Self {
            handler: Handler::new(encoding, errors),
            input: input.into(),
            object: None,
            at: 0,
            output: TextBuf::new(),
        }
    }

    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.input[self.at..]
    }

    /// The bytes that are left, and the output, at once.
    #[inline]
    pub fn parts(&mut self) -> (&[u8], &mut TextBuf) {
        (&self.input[self.at..], &mut self.output)
    }

    /// The text, and how many bytes it came from.
    pub fn finish(self) -> (TextBuf, usize) {
        (self.output, self.at)
    }

    /// Deals with the next `count` bytes, which are bad, as the error handler says.
    #[inline]
    pub fn reject(&mut self, thread: &mut Thread, count: usize, reason: &str) -> PyResult<()> {
        let span = self.at..self.at + count;
        let culprits = &self.input[span.clone()];
        match self.handler.remedy {
            Remedy::Ignore => {}
            Remedy::Replace => self.output.push(char::REPLACEMENT_CHARACTER),
            Remedy::SurrogateEscape if !culprits.iter().any(u8::is_ascii) => {
                self.output.extend(culprits.iter().copied().map(escaped));
            }
            _ => return self.ask_handler(thread, &Failure { span, reason }),
        }
        self.at = span.end;
        Ok(())
    }

    fn ask_handler(&mut self, thread: &mut Thread, failure: &Failure) -> PyResult<()> {
        let object = self.object.get_or_insert_with(|| (*self.input).into());
        let class = Exc::UnicodeDecodeError;
        let error = self.handler.error(class, failure, || object.clone());
        let exception = error.0.to_value();

        let is_text = |replacement: &Value| replacement.downcast::<Str>().is_some();
        let complaint = "decoding error handler must return (str, int) tuple";
        let (replacement, position) = self.handler.call(thread, error, is_text, complaint)?;

        let current = protocol::find_attr(thread, &exception, intern!("object"))?;
        let current = current.unwrap_or(Value::NONE);
        if !current.is(object) {
            let Some(bytes) = current.downcast::<Bytes>() else {
                raise!(TypeError, "UnicodeError 'object' attribute must be a bytes");
            };
            self.input = bytes.0.clone().into();
            *object = current;
        }

        self.at = resumption(position, self.input.len())?;
        self.output.push_text(protocol::plain_str(&replacement));
        Ok(())
    }
}

/// What an error handler puts in place of characters that cannot be encoded.
pub enum Replacement {
    /// These go to the output as they are.
    Bytes(Vec<u8>),
    /// This has yet to be encoded.
    Text(TextBuf),
}

/// Text on its way to being bytes.
pub struct Encoder<'a> {
    handler: Handler<'a>,
    input: &'a Obj<Str>,
    reason: &'a str,
    /// The indices of the characters that were last rejected.
    rejected: Range<usize>,
    rest: &'a Text,
    pub output: Vec<u8>,
}

impl<'a> Encoder<'a> {
    /// `reason` is why the encoding cannot take some characters.
    pub fn new(
        encoding: &'a str,
        input: &'a Obj<Str>,
        errors: Option<&'a str>,
        reason: &'a str,
    ) -> Self {
        Self {
            handler: Handler::new(encoding, errors),
            input,
            reason,
            rejected: 0..0,
            rest: input,
            output: Vec::new(),
        }
    }

    #[inline]
    pub fn rest(&self) -> &'a Text {
        self.rest
    }

    /// Moves past this many bytes of the text.
    #[inline]
    pub fn skip(&mut self, size: usize) {
        self.rest = &self.rest[size..];
    }

    /// Asks the error handler about the next `count` characters, and moves to where it says.
    pub fn reject(&mut self, thread: &mut Thread, count: usize) -> PyResult<Replacement> {
        let start = self.input.index_at(self.input.len() - self.rest.len());
        self.rejected = start..start + count;
        let replacement = match self.handler.remedy {
            Remedy::Ignore => TextBuf::new(),
            Remedy::Replace => Text::new("?").repeat(count),
            _ => return self.ask_handler(thread),
        };
        self.skip(self.rest.truncated(count).len());
        Ok(Replacement::Text(replacement))
    }

    fn ask_handler(&mut self, thread: &mut Thread) -> PyResult<Replacement> {
        let is_acceptable = |replacement: &Value| {
            replacement.downcast::<Str>().is_some() || replacement.downcast::<Bytes>().is_some()
        };
        let complaint = "encoding error handler must return (str/bytes, int) tuple";
        let error = self.error();
        let (replacement, position) = self.handler.call(thread, error, is_acceptable, complaint)?;

        let index = resumption(position, self.input.length())?;
        self.rest = &self.input[self.input.offset(index)..];
        Ok(match replacement.downcast::<Bytes>() {
            Some(bytes) => Replacement::Bytes(bytes.0.clone()),
            None => Replacement::Text(protocol::plain_str(&replacement)),
        })
    }

    /// The error about the characters that were last rejected, for when their replacement is no good.
    pub fn error(&mut self) -> PyErr {
        let failure = Failure {
            span: self.rejected.clone(),
            reason: self.reason,
        };
        let class = Exc::UnicodeEncodeError;
        self.handler.error(class, &failure, || self.input.into())
    }
}
