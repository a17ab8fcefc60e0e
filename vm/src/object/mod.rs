//! The representation of values and objects.

mod attributes;
mod class;
mod payload;
mod shape;
mod traits;
mod value;

pub use class::{Class, ClassRef};
pub use payload::{Header, Kind, NativeClass, Next, Obj, Payload, Ref};
pub use shape::{Shape, ShapeId, shapes};
pub use traits::Traits;
pub use value::{Slot, Value, View};
