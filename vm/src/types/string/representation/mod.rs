//! How text is stored.
//!
//! A Python string may hold lone surrogates, which UTF-8 forbids. So text is *generalized* UTF-8:
//! U+D800 to U+DFFF get the three bytes that the pattern of UTF-8 gives them, `ED A0 80` to
//! `ED BF BF`, and two of them side by side stay two characters. The order of the bytes is then the
//! order of the code points, and joining or searching text is joining or searching bytes.
//!
//! | May hold surrogates | Rust's own |                      |
//! |---------------------|------------|----------------------|
//! | [`Text`]            | `str`      | borrowed             |
//! | [`TextBuf`]         | `String`   | owned, and growable  |
//! | [`Str`]             |            | the Python object    |

mod landmarks;
mod latin1;
mod names;
mod object;
mod text;

pub use names::{Interned, Name, OwnedName};
pub use object::Str;
pub use text::{Text, TextBuf};
