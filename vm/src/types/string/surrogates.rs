//! Code points that UTF-8 cannot hold.

/// UTF-8 has no lone surrogates, so each is kept as the character this far above it, in a plane
/// that Unicode has not assigned.
const SURROGATE_SHIFT: u32 = 0xD_0000;

#[inline]
pub fn to_char(point: u32) -> Option<char> {
    char::from_u32(if (0xD800..0xE000).contains(&point) {
        point + SURROGATE_SHIFT
    } else {
        point
    })
}

#[inline]
pub fn is_surrogate(c: char) -> bool {
    (0xD800 + SURROGATE_SHIFT..0xE000 + SURROGATE_SHIFT).contains(&c.into())
}

#[inline]
pub fn code_point(c: char) -> u32 {
    u32::from(c) - if is_surrogate(c) { SURROGATE_SHIFT } else { 0 }
}

/// Looks for the byte that starts every stand-in.
#[inline]
pub fn may_have_surrogates(text: &str) -> bool {
    memchr::memchr(0xF3, text.as_bytes()).is_some()
}
