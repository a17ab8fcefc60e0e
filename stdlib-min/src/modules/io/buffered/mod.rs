//! Buffered streams.
//!
//! A call that the [`window`] can serve alone only copies bytes. Any other takes the [`lock`], and
//! becomes a [`transfer`] to or from the [`raw`] stream.

mod classes;
mod lock;
mod pair;
mod raw;
mod stream;
mod transfer;
mod window;

pub use classes::{BufferedRandom, BufferedReader, BufferedWriter};
pub use pair::BufferedPair;
pub use stream::Buffered;
