//! `_json`.

mod decode;
mod encode;

use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_json")
        .functions(Strings::NATIVES)
        .value("make_scanner", decode::Scanner::class())
        .value("make_encoder", encode::Encoder::class())
}

struct Strings;

#[natives]
impl Strings {
    fn scanstring(thread: &mut Thread, text: &Obj<Str>, start: i64, strict: Option<bool>) -> PyResult<(Value, usize)> {
        let mut reader = decode::Reader::at(text, start)?;
        Ok(((*reader.string(thread, strict.unwrap_or(true))?).into(), reader.index()))
    }

    #[leaf]
    fn encode_basestring(text: &str) -> String {
        encode::quoted(String::new(), text, false)
    }
    #[leaf]
    fn encode_basestring_ascii(text: &str) -> String {
        encode::quoted(String::new(), text, true)
    }
}
