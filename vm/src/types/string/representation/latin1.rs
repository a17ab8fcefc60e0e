//! Between Latin-1 and UTF-8.
//!
//! CPython stores such text as Latin-1, and only copies it. No crate converts more than its ASCII a
//! vector at a time, so this does: every byte is worked out in place, and a shuffle from a table
//! squeezes out those that are not wanted.

use std::arch::x86_64::*;

use super::{Text, TextBuf};

const VECTOR: usize = size_of::<__m128i>();
const HALF: usize = VECTOR / 2;

type Shuffles = [[u8; VECTOR]; 256];

/// For each set of eight bits, the shuffle that keeps those of eight bytes that have one.
static KEEP_BYTES: Shuffles = shuffles(1);
/// For each set of eight bits, the shuffle that keeps the first byte of eight pairs, and the second of
/// those that have one.
static KEEP_SECOND_BYTES: Shuffles = shuffles(2);

/// Each bit decides about the last byte of a group.
const fn shuffles(group: usize) -> Shuffles {
    let mut table = [[0; VECTOR]; 256];
    let mut bits = 0;
    while bits < table.len() {
        let mut kept = 0;
        let mut place = 0;
        while place < HALF * group {
            if place % group != group - 1 || bits >> (place / group) & 1 == 1 {
                table[bits][kept] = place as u8;
                kept += 1;
            }
            place += 1;
        }
        bits += 1;
    }
    table
}

fn has_vectors() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")
}

impl TextBuf {
    /// Appends the character that has each byte's number.
    pub fn push_latin1(&mut self, mut bytes: &[u8]) {
        if bytes.len() >= VECTOR && has_vectors() {
            // SAFETY: the processor has the instructions.
            bytes = unsafe { widen_vectors(bytes, &mut self.0) };
        }
        self.0.reserve(2 * bytes.len());
        for &byte in bytes {
            if byte.is_ascii() {
                self.0.push(byte);
            } else {
                self.0.extend([0xC0 | byte >> 6, byte & 0xBF]);
            }
        }
    }
}

impl Text {
    /// Appends the numbers of its characters up to the first beyond U+00FF, and gives the rest.
    pub fn take_latin1(&self, output: &mut Vec<u8>) -> &Self {
        let bytes = self.as_bytes();
        let mut done = 0;
        if bytes.len() > VECTOR && has_vectors() {
            // SAFETY: the processor has the instructions.
            done = unsafe { narrow_vectors(bytes, output) };
        }
        loop {
            match bytes[done..] {
                [byte @ ..0x80, ..] => {
                    output.push(byte);
                    done += 1;
                }
                [first @ (0xC2 | 0xC3), second, ..] => {
                    output.push(first << 6 | second & 0x3F);
                    done += 2;
                }
                _ => return &self[done..],
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8; VECTOR]) -> __m128i {
    // SAFETY: it reads just those bytes.
    unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) }
}

/// Writes the shuffled bytes at a place, and gives the place after the first `count` of them.
///
/// # Safety
/// There is room there for a whole vector, and `count` is no more than that.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn put(place: *mut u8, bytes: __m128i, shuffle: &[u8; VECTOR], count: usize) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        _mm_storeu_si128(place.cast(), _mm_shuffle_epi8(bytes, load(shuffle)));
        place.add(count)
    }
}

/// Appends the UTF-8 of all the whole vectors, and gives the bytes that are left.
#[target_feature(enable = "avx2,popcnt")]
fn widen_vectors<'a>(bytes: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let (vectors, rest) = bytes.as_chunks();
    let count_high = |vector| _mm_movemask_epi8(load(vector)).count_ones() as usize;
    let growth: usize = vectors.iter().map(count_high).sum();
    output.reserve(bytes.len() + growth + 2 * VECTOR);

    let mut place = output.spare_capacity_mut().as_mut_ptr().cast::<u8>();
    for vector in vectors {
        let vector = load(vector);
        let numbers = _mm256_cvtepu8_epi16(vector);
        let both = _mm256_or_si256(
            _mm256_srli_epi16::<6>(numbers),
            _mm256_slli_epi16::<8>(numbers),
        );
        // This sets the first byte's two top bits, and clears the second's bit 6.
        let pairs = _mm256_or_si256(
            _mm256_and_si256(both, _mm256_set1_epi16(0xBF03u16.cast_signed())),
            _mm256_set1_epi16(0xC0),
        );
        let is_high = _mm256_cmpgt_epi16(numbers, _mm256_set1_epi16(0x7F));
        let spelled = _mm256_blendv_epi8(numbers, pairs, is_high);

        let halves = [
            _mm256_castsi256_si128(spelled),
            _mm256_extracti128_si256::<1>(spelled),
        ];
        let high_bits = (_mm_movemask_epi8(vector) as u16).to_le_bytes();
        for (half, bits) in halves.into_iter().zip(high_bits) {
            let count = HALF + bits.count_ones() as usize;
            // SAFETY: the counts add up to a vector less than was reserved, or fewer.
            place = unsafe { put(place, half, &KEEP_SECOND_BYTES[usize::from(bits)], count) };
        }
    }
    // SAFETY: all up to that place has been written.
    unsafe { output.set_len(place.addr() - output.as_ptr().addr()) };
    rest
}

/// Appends the Latin-1 of the vectors that have nothing else, and tells how many bytes it has taken.
#[target_feature(enable = "avx2,popcnt")]
fn narrow_vectors(bytes: &[u8], output: &mut Vec<u8>) -> usize {
    let all = |byte: u8| _mm_set1_epi8(byte.cast_signed());

    output.reserve(bytes.len() + VECTOR);
    let mut place = output.spare_capacity_mut().as_mut_ptr().cast::<u8>();
    let mut done = 0;
    let (vectors, _) = bytes.as_chunks();
    for (vector, following) in vectors.iter().zip(bytes[1..].as_chunks().0) {
        let vector = load(vector);
        let excess = _mm_subs_epu8(vector, all(0xC3));
        if _mm_testz_si128(excess, excess) == 0 {
            break;
        }
        // The first byte of each pair becomes the character, and the second is dropped.
        let lower = _mm_blendv_epi8(vector, load(following), vector);
        let upper_half = _mm_and_si128(_mm_cmpeq_epi8(vector, all(0xC3)), all(0x40));
        let whole = _mm_or_si128(lower, upper_half);
        let is_kept = _mm_cmpgt_epi8(vector, all(0xBF));

        let halves = [whole, _mm_srli_si128::<8>(whole)];
        let kept_bits = (_mm_movemask_epi8(is_kept) as u16).to_le_bytes();
        for (half, bits) in halves.into_iter().zip(kept_bits) {
            let count = bits.count_ones() as usize;
            // SAFETY: the counts add up to a vector less than was reserved, or fewer.
            place = unsafe { put(place, half, &KEEP_BYTES[usize::from(bits)], count) };
        }
        done += VECTOR;
    }
    // SAFETY: all up to that place has been written.
    unsafe { output.set_len(place.addr() - output.as_ptr().addr()) };
    // The last vector may have ended between the two bytes of a character.
    done + usize::from(done > 0 && bytes[done - 1] >= 0xC0)
}
