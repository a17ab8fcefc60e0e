//! `_json`: the reader and the writer under the library's `json`.

mod decode;
mod encode;
mod strings;

use minipy_vm::prelude::*;
use strings::Escaping;

/// How deep containers may be nested.
const MAX_DEPTH: usize = 50_000;

pub fn module() -> Namespace {
    Namespace::new("_json")
        .functions(Strings::NATIVES)
        .value("make_scanner", decode::Scanner::class())
        .value("make_encoder", encode::Encoder::class())
}

struct Strings;

#[natives]
impl Strings {
    /// Read the JSON string whose opening quote is just before an index. Return it, and where it ends.
    fn scanstring(
        thread: &mut Thread,
        string: &Obj<Str>,
        end: i64,
        strict: Option<bool>,
    ) -> PyResult<(Value, usize)> {
        let Some(index) = usize::try_from(end)
            .ok()
            .filter(|&it| it <= string.length())
        else {
            raise!(ValueError, "end is out of bounds");
        };
        let mut reader = decode::Reader::new(string, index);
        let text = reader.string(thread, strict.unwrap_or(true))?;
        Ok(((*text).into(), reader.index()))
    }

    /// Return a string as JSON.
    #[leaf]
    #[id(JsonQuote)]
    fn encode_basestring(string: &Text) -> TextBuf {
        strings::quoted(string, Escaping::Needed)
    }

    /// Return a string as JSON that is all ASCII.
    #[leaf]
    #[id(JsonQuoteAscii)]
    fn encode_basestring_ascii(string: &Text) -> TextBuf {
        strings::quoted(string, Escaping::AllButAscii)
    }
}
