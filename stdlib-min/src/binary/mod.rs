//! Binary data.

pub mod compression;
pub mod digests;
