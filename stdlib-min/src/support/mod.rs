//! What several modules share.
pub mod base64;
pub mod mutex;
pub mod path;
