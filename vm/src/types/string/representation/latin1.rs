//! Between Latin-1 and UTF-8.
//!
//! CPython stores such text as Latin-1, and only copies it. To keep near that, a processor with AVX-512
//! converts a vector at a time: every byte is worked out in place, and those not wanted are squeezed out.

use std::arch::x86_64::*;

use super::{Text, TextBuf};

const VECTOR: usize = size_of::<__m512i>();

fn can_squeeze() -> bool {
    is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("popcnt")
}

impl TextBuf {
    /// Appends the character that has each byte's number.
    pub fn push_latin1(&mut self, mut bytes: &[u8]) {
        if bytes.len() >= VECTOR && can_squeeze() {
            // SAFETY: the processor has the instructions.
            bytes = unsafe { widen_vectors(bytes, &mut self.0) };
        }
        self.0.reserve(bytes.len());
        for stretch in bytes.chunks(16) {
            if stretch.is_ascii() {
                self.0.extend_from_slice(stretch);
            } else {
                self.extend(stretch.iter().copied());
            }
        }
    }
}

impl Text {
    /// Appends the numbers of its characters up to the first beyond U+00FF, and gives the rest.
    pub fn take_latin1(&self, output: &mut Vec<u8>) -> &Self {
        let bytes = self.as_bytes();
        let mut done = 0;
        if bytes.len() > VECTOR && can_squeeze() {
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

#[target_feature(enable = "avx512bw")]
fn load(bytes: &[u8; VECTOR]) -> __m512i {
    // SAFETY: it reads just those bytes.
    unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
}

/// Appends those of the vector's bytes that have a bit in `kept`.
#[target_feature(enable = "avx512bw,avx512vbmi2,popcnt")]
fn push_squeezed(output: &mut Vec<u8>, bytes: __m512i, kept: u64) {
    output.reserve(VECTOR);
    let squeezed = _mm512_maskz_compress_epi8(kept, bytes);
    let length = output.len();
    // SAFETY: there is room for the whole vector, whose first bytes are those that are kept.
    unsafe {
        _mm512_storeu_si512(output.as_mut_ptr().add(length).cast(), squeezed);
        output.set_len(length + kept.count_ones() as usize);
    }
}

/// Appends the UTF-8 of all the whole vectors, and gives the bytes that are left.
#[target_feature(enable = "avx512bw,avx512vbmi2,popcnt")]
fn widen_vectors<'a>(bytes: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    const FIRST_OF_EACH_PAIR: u64 = u64::MAX / 3;

    let (vectors, rest) = bytes.as_chunks();
    let count_high = |vector| _mm512_movepi8_mask(load(vector)).count_ones() as usize;
    let growth: usize = vectors.iter().map(count_high).sum();
    // The vector is worked on as a local, which the compiler can keep in registers.
    let mut text = std::mem::take(output);
    text.reserve(bytes.len() + growth + VECTOR);

    for vector in vectors {
        let vector = load(vector);
        let halves = [
            _mm512_castsi512_si256(vector),
            _mm512_extracti64x4_epi64::<1>(vector),
        ];
        for half in halves {
            let numbers = _mm512_cvtepu8_epi16(half);
            let is_high = _mm512_test_epi16_mask(numbers, _mm512_set1_epi16(0x80));
            let both = _mm512_or_si512(
                _mm512_srli_epi16::<6>(numbers),
                _mm512_slli_epi16::<8>(numbers),
            );
            // This sets the first byte's two top bits, and clears the second's bit 6.
            let pairs = _mm512_or_si512(
                _mm512_and_si512(both, _mm512_set1_epi16(0xBF03u16.cast_signed())),
                _mm512_set1_epi16(0xC0),
            );
            let spelled = _mm512_mask_blend_epi16(is_high, numbers, pairs);
            let kept = FIRST_OF_EACH_PAIR | _mm512_movepi8_mask(spelled);
            push_squeezed(&mut text, spelled, kept);
        }
    }
    *output = text;
    rest
}

/// Appends the Latin-1 of the vectors that have nothing else, and tells how many bytes it has taken.
#[target_feature(enable = "avx512bw,avx512vbmi2,popcnt")]
fn narrow_vectors(bytes: &[u8], output: &mut Vec<u8>) -> usize {
    let all = |byte: u8| _mm512_set1_epi8(byte.cast_signed());

    let mut numbers = std::mem::take(output);
    let mut done = 0;
    while let Some(vector) = bytes[done..].first_chunk()
        && let Some(following) = bytes[done + 1..].first_chunk()
    {
        let vector = load(vector);
        if _mm512_cmpge_epu8_mask(vector, all(0xC4)) != 0 {
            break;
        }
        // The first byte of each pair becomes the character, and the second is dropped.
        let is_first = _mm512_cmpge_epu8_mask(vector, all(0xC0));
        let is_upper_half = _mm512_cmpeq_epi8_mask(vector, all(0xC3));
        let lower = _mm512_mask_blend_epi8(is_first, vector, load(following));
        let whole = _mm512_mask_add_epi8(lower, is_upper_half, lower, all(0x40));
        push_squeezed(&mut numbers, whole, is_first | !_mm512_movepi8_mask(vector));
        done += VECTOR;
    }
    *output = numbers;
    // The last vector may have ended between the two bytes of a character.
    done + usize::from(done > 0 && bytes[done - 1] >= 0xC0)
}
