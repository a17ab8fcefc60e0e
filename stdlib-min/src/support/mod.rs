//! What several modules share.
pub mod base64;
#[expect(unsafe_code, reason = "it declares a foreign library")]
pub mod c_math;
pub mod c_types;
pub mod compression;
pub mod constants;
pub mod exclusive;
pub mod foreign_calls;
pub mod interrupts;
pub mod library;
pub mod library_files;
pub mod module_error;
pub mod mutex;
pub mod ordered;
pub mod path;
pub mod record_class;
pub mod resource_warning;
pub mod seconds;
pub mod sequences;
pub mod signal_set;
