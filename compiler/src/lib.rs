//! Python source to register bytecode. This crate never sees a heap object.

#![forbid(unsafe_code)]

pub mod bytecode;
