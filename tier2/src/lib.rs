//! Tier 2: records what hot code does, optimizes the recording, and has a [`Backend`] run it.
//!
//! ```text
//! hot loop, function or exit → record → peel → partially evaluate and specialize → insert counts → back end
//! ```
//!
//! A trace is straight-line code. It leaves by a failed guard, which may lead to a side trace, or
//! by going on with a trace of another instruction: its root, which expects everything in memory, or
//! a version, which is passed what is virtual. This crate never sees a machine register.
//!
//! Each module uses only those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | `params`, [`layout`] | Thresholds and switches; the bits of values |
//! | [`ir`] | Instructions, their text, and the verifier |
//! | [`helpers`], `backend` | What traces call, and what runs them |
//! | [`pending`] | The callers that are waiting for compiled code to return |
//! | `interpreter` | A back end that needs no machine code |
//! | `restore` | From an exit back to tier 1's frames |
//! | [`optimize`] | The passes |
//! | [`observer`] | What a profiler is told |
//! | `record` | From running bytecode to IR |
//! | `runtime` | When to compile, and the way in and out of traces |

mod backend;
pub mod helpers;
mod interpreter;
pub mod ir;
pub mod layout;
pub mod observer;
pub mod optimize;
mod params;
pub mod pending;
mod record;
mod restore;
mod runtime;

pub use backend::{Backend, Entry, ExitLink, MachineCode, NOWHERE, Stop, TRANSFER};
pub use interpreter::Interpreter;
pub use params::{Params, Passes, Stages, parse_list};
pub use restore::Continuation;
pub use runtime::install;
