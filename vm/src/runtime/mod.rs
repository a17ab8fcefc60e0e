//! Classes, shapes, assumptions, errors, thread state, the global lock, signals and polling.

pub mod assumption;
mod attributes;
mod class;
pub mod collections;
pub mod crash;
mod error;
pub mod lock;
pub(crate) mod memo;
mod mould;
mod operator_names;
pub mod poll;
pub mod profiling;
pub mod report;
pub mod retreat;
mod shape;
pub mod signals;
pub mod stream;
pub mod suggestion;
mod thread;
mod turns;
pub mod watch;

pub use attributes::ACCESSES_TO_RECLAIMING;
pub(crate) use class::forget_lookups;
pub use class::{Class, ClassRef, Traits};
pub use error::{Catch, Exc, PyErr, PyResult};
pub(crate) use mould::Mould;
pub use operator_names::{OperatorNames, operator_names};
pub use shape::{Place, Shape, ShapeId, shapes};
pub use thread::Thread;
