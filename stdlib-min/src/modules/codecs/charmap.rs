//! The codec of the single-byte encodings, which looks everything up in a table.

use std::rc::Rc;

use minipy_vm::Late;
use minipy_vm::codec::{Decoder, Encoder, Replacement};
use minipy_vm::prelude::*;

const NAME: &str = "charmap";
const UNMAPPED: &str = "character maps to <undefined>";
/// What a decoding table has for a byte that means nothing.
const UNDEFINED: char = '\u{FFFE}';

/// `None` if the mapping has nothing for it, or has `None`.
fn look_up(thread: &mut Thread, mapping: &Value, number: u32) -> PyResult<Option<Value>> {
    match protocol::find_item(thread, mapping, &number.into()) {
        Err(error) if error.is(Exc::LookupError) => Ok(None),
        found => Ok(found?.filter(|found| !found.is_none())),
    }
}

/// A decoding table, both ways.
struct Table {
    characters: [Option<CodePoint>; 256],
    /// For each 256 code points up to the last that is in the table, the byte of each.
    pages: Vec<Option<Box<[Option<u8>; 256]>>>,
    /// Each ASCII character is its own byte.
    extends_ascii: bool,
}

impl Table {
    fn new(text: &Text) -> Self {
        let mut table = Self {
            characters: [None; 256],
            pages: Vec::new(),
            extends_ascii: false,
        };
        for (character, byte) in text.code_points().zip(0..=u8::MAX) {
            if character == UNDEFINED {
                continue;
            }
            table.characters[usize::from(byte)] = Some(character);
            let number = u32::from(character) as usize;
            table
                .pages
                .resize(table.pages.len().max(number / 256 + 1), None);
            let page = table.pages[number / 256].get_or_insert_with(|| Box::new([None; 256]));
            page[number % 256] = Some(byte);
        }
        table.extends_ascii = (0..0x80u8).all(|byte| table.byte_of(byte.into()) == Some(byte));
        table
    }

    /// A codec gives the same string each time, so the tables of the last few are kept.
    fn of(text: &Text) -> Rc<Self> {
        const KEPT: usize = 8;
        static RECENT: Late<Vec<(TextBuf, Rc<Table>)>> = Late::new();

        let mut recent = RECENT.borrow_mut();
        if let Some((_, table)) = recent.iter().find(|(known, _)| **known == *text) {
            return table.clone();
        }
        let table = Rc::new(Self::new(text));
        recent.truncate(KEPT - 1);
        recent.insert(0, (text.into(), table.clone()));
        table
    }

    #[inline]
    fn byte_of(&self, character: CodePoint) -> Option<u8> {
        let number = u32::from(character) as usize;
        self.pages.get(number / 256)?.as_ref()?[number % 256]
    }

    /// Decodes up to the first byte that means nothing, and tells how many that was.
    fn decode_run(&self, bytes: &[u8], output: &mut TextBuf) -> usize {
        let mut done = 0;
        while let Some(&byte) = bytes.get(done) {
            if self.extends_ascii
                && let Some(block) = ascii_block(&bytes[done..])
            {
                output.push_ascii(*block);
                done += block.len();
            } else if let Some(character) = self.characters[usize::from(byte)] {
                output.push(character);
                done += 1;
            } else {
                break;
            }
        }
        done
    }

    /// Encodes up to the first character that has no byte, and tells the size of that text.
    fn encode_run(&self, text: &Text, output: &mut Vec<u8>) -> usize {
        let mut rest = text.as_bytes();
        loop {
            if self.extends_ascii
                && let Some(block) = ascii_block(rest)
            {
                output.extend_from_slice(block);
                rest = &rest[block.len()..];
            } else if let Some((character, size)) = CodePoint::first_in(rest)
                && let Some(byte) = self.byte_of(character)
            {
                output.push(byte);
                rest = &rest[size..];
            } else {
                return text.len() - rest.len();
            }
        }
    }
}

#[inline(always)]
fn ascii_block(bytes: &[u8]) -> Option<&[u8; 8]> {
    const TOP_BITS: u64 = (u64::MAX / 0xFF) << 7;
    bytes
        .first_chunk()
        .filter(|&&block| u64::from_ne_bytes(block) & TOP_BITS == 0)
}

/// The inverse of a decoding table.
pub struct EncodingMap(Table);

class!(EncodingMap, "EncodingMap", [], natives: &[EncodingMap::NATIVES]);

#[natives]
impl EncodingMap {
    /// Return the number of bytes that the map takes.
    fn size(&self) -> usize {
        let pages = self.0.pages.iter().flatten();
        size_of::<Self>() + pages.map(|page| size_of_val(&**page)).sum::<usize>()
    }
}

pub fn build(table: &Text) -> Ref<EncodingMap> {
    Ref::new(EncodingMap(Table::new(table)))
}

pub fn decode(
    thread: &mut Thread,
    bytes: &[u8],
    errors: Option<&str>,
    mapping: &Value,
) -> PyResult<TextBuf> {
    let table = mapping.exact::<Str>().map(|text| Table::of(text));
    let mut decoder = Decoder::new(NAME, bytes, errors);
    decoder.output.try_reserve(bytes.len())?;
    while let Some(&byte) = decoder.rest().first() {
        let (rest, output) = decoder.parts();
        let taken = match &table {
            Some(table) => table.decode_run(rest, output),
            None => decode_byte(thread, mapping, byte, output)?.into(),
        };
        decoder.at += taken;
        if taken == 0 {
            decoder.reject(thread, 1, UNMAPPED)?;
        }
    }
    Ok(decoder.output)
}

/// Tells whether it is a character.
#[inline]
fn push_defined(output: &mut TextBuf, entry: Option<CodePoint>) -> bool {
    let Some(character) = entry.filter(|&entry| entry != UNDEFINED) else {
        return false;
    };
    output.push(character);
    true
}

/// Tells whether the mapping has the byte.
fn decode_byte(
    thread: &mut Thread,
    mapping: &Value,
    byte: u8,
    output: &mut TextBuf,
) -> PyResult<bool> {
    let Some(found) = look_up(thread, mapping, byte.into())? else {
        return Ok(false);
    };
    if let Some(text) = found.downcast::<Str>() {
        if text.length() == 1 {
            return Ok(push_defined(output, text.first()));
        }
        output.push_text(text);
        return Ok(true);
    }
    if found.as_int().is_none() {
        raise!(
            TypeError,
            "character mapping must return integer, None or str"
        );
    }
    let number = found.as_i64().and_then(|number| number.try_into().ok());
    match number.and_then(CodePoint::new) {
        None => raise!(TypeError, "character mapping must be in range(0x110000)"),
        character => Ok(push_defined(output, character)),
    }
}

pub fn encode(
    thread: &mut Thread,
    text: &Obj<Str>,
    errors: Option<&str>,
    mapping: &Value,
) -> PyResult<Vec<u8>> {
    let mut encoder = Encoder::new(NAME, text, errors, UNMAPPED);
    encoder.output.try_reserve(text.length())?;
    while let Some(character) = encoder.rest().first() {
        if let Some(map) = mapping.downcast::<EncodingMap>()
            && let size @ 1.. = map.0.encode_run(encoder.rest(), &mut encoder.output)
        {
            encoder.skip(size);
        } else if encode_character(thread, mapping, character, &mut encoder.output)? {
            encoder.skip(character.size());
        } else {
            replace_culprits(thread, mapping, &mut encoder)?;
        }
    }
    Ok(encoder.output)
}

fn replace_culprits(thread: &mut Thread, mapping: &Value, encoder: &mut Encoder) -> PyResult<()> {
    let mut count = 1;
    for next in encoder.rest().code_points().skip(1) {
        if encode_character(thread, mapping, next, &mut Vec::new())? {
            break;
        }
        count += 1;
    }

    match encoder.reject(thread, count)? {
        Replacement::Bytes(bytes) => encoder.output.extend(bytes),
        Replacement::Text(text) => {
            for character in text.code_points() {
                if !encode_character(thread, mapping, character, &mut encoder.output)? {
                    return Err(encoder.error());
                }
            }
        }
    }
    Ok(())
}

/// Tells whether the mapping has the character.
fn encode_character(
    thread: &mut Thread,
    mapping: &Value,
    character: CodePoint,
    output: &mut Vec<u8>,
) -> PyResult<bool> {
    if let Some(map) = mapping.downcast::<EncodingMap>() {
        let byte = map.0.byte_of(character);
        output.extend(byte);
        return Ok(byte.is_some());
    }
    let Some(found) = look_up(thread, mapping, character.into())? else {
        return Ok(false);
    };
    if let Some(Ok(byte)) = found.as_i64().map(u8::try_from) {
        output.push(byte);
    } else if let Some(bytes) = found.downcast::<Bytes>() {
        output.extend_from_slice(&bytes.0);
    } else if found.as_int().is_some() {
        raise!(TypeError, "character mapping must be in range(256)");
    } else {
        raise!(
            TypeError,
            "character mapping must return integer, bytes or None, not {}",
            found.type_name()
        );
    }
    Ok(true)
}
