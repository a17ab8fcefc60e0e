//! Copying long stretches of bytes.
//!
//! The C library copies them with `rep movsb`. On AMD's processors that is eight times slower if the
//! target lies just after the source, counting within a page. Large blocks are all aligned alike, so
//! that is what a short prefix and a long text come to. Such a copy is done in pieces too short for it.

#![forbid(unsafe_code)]

const PIECE: usize = 2048;

/// The size of the pieces in which to copy the bytes to a place.
#[inline(always)]
pub(crate) fn piece_size(place: *const u8, bytes: &[u8]) -> usize {
    const PAGE: usize = 4096;
    const NEAR: usize = 32;

    match place.addr().wrapping_sub(bytes.as_ptr().addr()) % PAGE {
        1..NEAR => PIECE,
        _ => usize::MAX,
    }
}

/// As `extend_from_slice`.
#[inline(always)]
pub(crate) fn push_bytes(output: &mut Vec<u8>, bytes: &[u8]) {
    #[inline(never)]
    fn push_long(output: &mut Vec<u8>, bytes: &[u8]) {
        output.reserve(bytes.len());
        for piece in bytes.chunks(piece_size(output.as_ptr_range().end, bytes)) {
            output.extend_from_slice(piece);
        }
    }

    if bytes.len() > PIECE {
        push_long(output, bytes);
    } else {
        output.extend_from_slice(bytes);
    }
}

/// As `copy_from_slice`.
#[inline]
pub(super) fn copy_over(target: &mut [u8], bytes: &[u8]) {
    assert_eq!(target.len(), bytes.len());
    let size = piece_size(target.as_ptr(), bytes);
    if bytes.len() <= size {
        return target.copy_from_slice(bytes);
    }
    for (place, piece) in target.chunks_mut(size).zip(bytes.chunks(size)) {
        place.copy_from_slice(piece);
    }
}

/// The caller has made sure of the room.
#[inline]
pub(crate) fn joined_bytes(first: &[u8], second: &[u8]) -> Vec<u8> {
    let mut output = Vec::with_capacity(first.len() + second.len());
    push_bytes(&mut output, first);
    push_bytes(&mut output, second);
    output
}
