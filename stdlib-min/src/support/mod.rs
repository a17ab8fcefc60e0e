//! What several modules share.
pub mod base64;
pub mod compression;
pub mod digest;
pub mod interrupts;
pub mod mutex;
pub mod path;
