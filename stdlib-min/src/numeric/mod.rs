//! Numbers.

mod exact;
mod gamma;
pub mod math;
pub mod random;
