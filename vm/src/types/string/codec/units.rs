//! The well-formed stretches of UTF-16 and UTF-32. ASCII is taken a block at a time.

use bstr::ByteSlice;

use super::ByteOrder;
use crate::prelude::*;

const BLOCK: usize = 16;

/// The text has no surrogates.
pub fn put_utf16(text: &Text, order: ByteOrder, output: &mut Vec<u8>) {
    put::<2>(text, order, output, |character, output| {
        for unit in character.utf16_units() {
            output.extend_from_slice(&unit.to_le_bytes());
        }
    });
}

/// The text has no surrogates.
pub fn put_utf32(text: &Text, order: ByteOrder, output: &mut Vec<u8>) {
    put::<4>(text, order, output, |character, output| {
        output.extend_from_slice(&u32::from(character).to_le_bytes());
    });
}

/// `put_little` appends a character in little-endian order.
#[inline(always)]
fn put<const SIZE: usize>(
    text: &Text,
    order: ByteOrder,
    output: &mut Vec<u8>,
    put_little: impl Fn(CodePoint, &mut Vec<u8>),
) {
    let widened = |byte: u8| {
        let unit = u32::from(byte).to_le_bytes();
        *unit.first_chunk::<SIZE>().expect("no unit is longer")
    };
    // As a local, the vector's length can stay in a register.
    let mut bytes = std::mem::take(output);
    let start = bytes.len();
    let plain = text.as_bytes().find_non_ascii_byte();
    let (ascii, mut rest) = text.as_bytes().split_at(plain.unwrap_or(text.len()));
    bytes.resize(start + SIZE * ascii.len(), 0);
    for (unit, &byte) in bytes[start..].as_chunks_mut().0.iter_mut().zip(ascii) {
        *unit = widened(byte);
    }
    while !rest.is_empty() {
        if let Some((block, after)) = rest.split_first_chunk::<BLOCK>()
            && block.is_ascii()
        {
            bytes.extend_from_slice(block.map(widened).as_flattened());
            rest = after;
            continue;
        }
        let after_block = rest.len().saturating_sub(BLOCK);
        while rest.len() > after_block
            && let Some((character, size)) = CodePoint::first_in(rest)
        {
            put_little(character, &mut bytes);
            rest = &rest[size..];
        }
    }
    if order == ByteOrder::Big {
        swap_bytes(&mut bytes[start..], SIZE);
    }
    *output = bytes;
}

/// Decodes up to the first surrogate, and tells how many bytes that was.
pub fn take_utf16(bytes: &[u8], order: ByteOrder, output: &mut TextBuf) -> usize {
    match order {
        ByteOrder::Little => take(bytes, output, |unit| u16::from_le_bytes(unit).into()),
        ByteOrder::Big => take(bytes, output, |unit| u16::from_be_bytes(unit).into()),
    }
}

/// Decodes up to the first unit that is no character, and tells how many bytes that was.
pub fn take_utf32(bytes: &[u8], order: ByteOrder, output: &mut TextBuf) -> usize {
    match order {
        ByteOrder::Little => take(bytes, output, u32::from_le_bytes),
        ByteOrder::Big => take(bytes, output, u32::from_be_bytes),
    }
}

#[inline(always)]
fn take<const SIZE: usize>(
    bytes: &[u8],
    output: &mut TextBuf,
    number: impl Fn([u8; SIZE]) -> u32,
) -> usize {
    let mut text = std::mem::take(output);
    let mut taken = 0;
    'blocks: for block in bytes.as_chunks::<SIZE>().0.chunks(BLOCK) {
        if let Some(whole) = block.as_array::<BLOCK>()
            && whole.iter().fold(0, |bits, &unit| bits | number(unit)) < 0x80
        {
            text.push_ascii(whole.map(|unit| number(unit) as u8));
            taken += BLOCK;
            continue;
        }
        for &unit in block {
            let Some(character) = char::from_u32(number(unit)) else {
                break 'blocks;
            };
            text.push(character);
            taken += 1;
        }
    }
    *output = text;
    taken * SIZE
}
