//! What several modules share.
pub mod base64;
#[expect(unsafe_code, reason = "it declares a foreign library")]
pub mod c_math;
pub mod compression;
pub mod digest;
pub mod interrupts;
pub mod mutex;
pub mod path;
