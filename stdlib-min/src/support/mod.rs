//! What several modules share.
pub mod mutex;
pub mod path;
