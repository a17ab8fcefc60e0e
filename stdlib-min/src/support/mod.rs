//! What several modules share.
pub mod base64;
pub mod compression;
pub mod digest;
#[expect(unsafe_code, reason = "it declares a foreign library")]
pub mod c_math;
pub mod interrupts;
pub mod mutex;
pub mod path;
