//! Bytecode as bytes, for the embedded library and for caches.

use std::rc::Rc;

use super::Code;
use super::encoding::encode;

/// A hash of this crate's sources, so it differs between any two builds whose bytecode could.
pub const FINGERPRINT: u64 = match u64::from_str_radix(env!("SOURCES_HASH"), 10) {
    Ok(hash) => hash,
    Err(_) => panic!("the build script gives a number"),
};

pub fn store(code: &Code) -> Vec<u8> {
    encode(&(FINGERPRINT.to_le_bytes(), code))
}

/// Decodes the outermost layer of what this build's [`store`] made. The rest is trusted, so a caller that read
/// the bytes from a file checks a digest first.
pub fn load(bytes: &'static [u8]) -> Option<Rc<Code>> {
    let encoded = bytes.strip_prefix(&FINGERPRINT.to_le_bytes())?;
    postcard::from_bytes(encoded).ok()
}
