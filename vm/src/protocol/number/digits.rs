//! Integers and their digits, in the cases where a plain loop over words is quicker than the library.

use dashu_int::{IBig, Sign, UBig};
use smallvec::SmallVec;

/// Converting to or from decimal takes quadratic time here, so more words than this are left alone.
const MAX_DECIMAL_WORDS: usize = 16;
/// How many decimal digits surely fit a word.
const WORD_DIGITS: usize = 19;
const WORD_UNIT: u64 = 10u64.pow(WORD_DIGITS as u32);

type Words = SmallVec<[u64; MAX_DECIMAL_WORDS]>;

/// The digits, without the zeros that they start with.
fn significant(mut digits: Vec<u8>) -> String {
    let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
    digits.drain(..zeros);
    if digits.is_empty() {
        digits.push(b'0');
    }
    String::from_utf8(digits).expect("they are ASCII")
}

fn big_endian_bytes(words: &[u64]) -> Vec<u8> {
    let words: Vec<_> = words.iter().rev().map(|word| word.to_be_bytes()).collect();
    words.into_flattened()
}

/// The eight binary digits of a byte.
#[inline(always)]
pub fn binary_of_byte(byte: u8) -> [u8; 8] {
    const ONES: u64 = u64::MAX / 0xFF;
    /// Multiplying by this makes eight copies of a byte, each of which has another bit at a byte's top.
    const SPREAD: u64 = 0x8040_2010_0804_0201;

    let bits = u64::from(byte).wrapping_mul(SPREAD) >> 7 & ONES;
    (bits | (ONES * u64::from(b'0'))).to_le_bytes()
}

pub fn binary(words: &[u64]) -> String {
    let spelled = |word: &u64| word.to_be_bytes().map(binary_of_byte);
    let digits: Vec<_> = words.iter().rev().map(spelled).collect();
    significant(digits.into_flattened().into_flattened())
}

pub fn octal(words: &[u64]) -> String {
    /// This many digits are taken from the words at a time.
    const GROUP: usize = 16;

    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let group = |number: usize| -> [u8; GROUP] {
        let start = 3 * GROUP * number;
        let pair = word(start / 64 + 1) << u64::BITS | word(start / 64);
        let bits = (pair >> (start % 64)) as u64;
        std::array::from_fn(|place| b'0' + (bits >> (3 * (GROUP - 1 - place))) as u8 % 8)
    };
    let numbers = 0..(64 * words.len()).div_ceil(3 * GROUP);
    let groups: Vec<_> = numbers.rev().map(group).collect();
    significant(groups.into_flattened())
}

pub fn hexadecimal(words: &[u64]) -> String {
    significant(hex_simd::encode_type(
        big_endian_bytes(words),
        hex_simd::AsciiCase::Lower,
    ))
}

/// After a minus sign if it is negative. `None` if it is long.
pub fn short_decimal(int: &IBig) -> Option<String> {
    let (sign, words) = int.as_sign_words();
    if words.len() > MAX_DECIMAL_WORDS {
        return None;
    }
    let mut rest = Words::from_slice(words);
    let mut groups = Words::new();
    while rest.len() > 1 {
        let mut remainder = 0;
        for word in rest.iter_mut().rev() {
            let dividend = u128::from(remainder) << u64::BITS | u128::from(*word);
            *word = (dividend / u128::from(WORD_UNIT)) as u64;
            remainder = (dividend as u64).wrapping_sub(word.wrapping_mul(WORD_UNIT));
        }
        groups.push(remainder);
        if rest.last() == Some(&0) {
            rest.pop();
        }
    }

    let mut text = String::with_capacity((groups.len() + 2) * WORD_DIGITS);
    if sign == Sign::Negative {
        text.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    text.push_str(buffer.format(rest.pop().unwrap_or(0)));
    for &group in groups.iter().rev() {
        let digits = buffer.format(group);
        text.push_str(&"0000000000000000000"[digits.len()..]);
        text.push_str(digits);
    }
    Some(text)
}

/// `None` unless they are a few decimal digits, or any number of hexadecimal ones.
pub fn parse_plainly(digits: &[u8], radix: u32) -> Option<UBig> {
    match radix {
        _ if digits.is_empty() => None,
        10 if digits.len() <= MAX_DECIMAL_WORDS * WORD_DIGITS => parse_decimal(digits),
        16 => parse_hexadecimal(digits),
        _ => None,
    }
}

fn parse_decimal(digits: &[u8]) -> Option<UBig> {
    let mut words = Words::new();
    for group in digits.rchunks(WORD_DIGITS).rev() {
        let mut carry = 0;
        for &digit in group {
            carry = carry * 10 + u64::from(char::from(digit).to_digit(10)?);
        }
        for word in &mut words {
            (*word, carry) = word.carrying_mul(WORD_UNIT, carry);
        }
        if carry != 0 {
            words.push(carry);
        }
    }
    Some(UBig::from_words(&words))
}

fn parse_hexadecimal(digits: &[u8]) -> Option<UBig> {
    let (odd, pairs) = digits.split_at(digits.len() % 2);
    let mut bytes = Vec::with_capacity(digits.len().div_ceil(2));
    if let [digit] = *odd {
        bytes.push(char::from(digit).to_digit(16)? as u8);
    }
    hex_simd::decode_append(pairs, &mut bytes).ok()?;
    Some(UBig::from_be_bytes(&bytes))
}
