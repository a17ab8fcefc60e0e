//! Exit statuses.

pub const SUCCESS: i32 = 0;
pub const FAILURE: i32 = 1;
pub const USAGE_ERROR: i32 = 2;
/// `EX_SOFTWARE`.
pub const INTERNAL_ERROR: i32 = 70;
/// CPython's status when standard output cannot be flushed at the end.
pub const OUTPUT_LOST: i32 = 120;

/// Ends the process with a complaint, before any of the program has run.
pub fn fail(status: i32, message: impl std::fmt::Display) -> ! {
    eprintln!("{message}");
    std::process::exit(status)
}
