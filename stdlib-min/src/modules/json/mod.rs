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

/// How many of the first bytes stand for themselves in a string. Eight are tested at once.
#[inline(always)]
fn plain_length(bytes: &[u8], is_ascii: bool) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words
        .iter()
        .map(|word| u64::from_le_bytes(*word))
        .enumerate()
    {
        // A borrow or a carry can mark a byte wrongly only after one that is rightly marked.
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let high = if is_ascii {
            word | word.wrapping_add(ONES)
        } else {
            0
        };
        let marks = (below(word, b' ') | equal(b'"') | equal(b'\\') | high) & (ONES << 7);
        if marks != 0 {
            return 8 * index + marks.trailing_zeros() as usize / 8;
        }
    }
    let is_plain =
        |&&byte: &&u8| !(matches!(byte, ..b' ' | b'"' | b'\\') || is_ascii && byte > b'~');
    8 * words.len() + rest.iter().take_while(is_plain).count()
}

struct Strings;

#[natives]
impl Strings {
    fn scanstring(
        thread: &mut Thread,
        text: &Obj<Str>,
        start: i64,
        strict: Option<bool>,
    ) -> PyResult<(Value, usize)> {
        let mut reader = decode::Reader::at(text, start)?;
        Ok((
            (*reader.string(thread, strict.unwrap_or(true))?).into(),
            reader.index(),
        ))
    }

    #[leaf]
    fn encode_basestring(text: &Text) -> TextBuf {
        encode::quoted(text, false)
    }
    #[leaf]
    fn encode_basestring_ascii(text: &Text) -> TextBuf {
        encode::quoted(text, true)
    }
}
