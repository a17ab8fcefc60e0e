//! The IR as text, which can be read back.
//!
//! ```text
//! v0 = Input #0
//! GuardLastingShape v0 #list exit[v0]
//! v1 = LoadInt v0 #list.length
//! v2 = IntAdd v1 1 exit[+v0 v1]
//! ```
//!
//! The immediate follows `#`, and in an exit `+` marks a value that comes with a count. A constant
//! is written where it is used: `1` is a raw word and `1.0` a raw double, while `None`, `py:1` and
//! `py:0x7f…` are Python values. The text that is read may give its values any names, and have
//! comments after `//`.
//!
//! `{:#}` also shows the code that each exit resumes with, on lines that start with `|`.

mod immediates;
mod parse;
mod print;
