//! What several modules share.
pub mod base64;
pub mod interrupts;
pub mod mutex;
pub mod path;
