//! Tier 2: records hot paths as traces and optimizes them. This crate never sees a machine register.

pub mod lir;
