//! `TextIOWrapper`: text in a binary stream.

mod codec;
mod decoder;
mod methods;
mod position;
mod reading;
mod state;
mod writing;

pub use decoder::Decoder;
pub use reading::Ending;
pub use state::TextFile;
