//! Memory: cells from slabs, reference counts, and a collector for what counts cannot free.

pub(crate) mod allocator;
mod audit;
pub mod cells;
mod collector;
mod global;
mod mapped;
mod order;
mod payload;
pub mod pool;
pub(crate) mod release;
pub mod stress;
mod trace;
mod value;
mod weak;
pub mod word;

pub use allocator::{Allocator, ensure_room};
pub use audit::{audit, note_permanent};
pub use collector::{
    announcing, callbacks, collect, finalizable_objects, is_collector_enabled, objects, referents,
    set_collector_enabled,
};
pub use global::{Global, Guarded, Late};
pub use mapped::unmap_as_heap_grows;
pub use order::{Layer, order_for_finalizing};
pub use payload::{Header, Kind, NativeClass, Next, Obj, Payload, Ref};
pub use release::{awaits_finalizer, destroy, finalize_early, is_finalized};
pub use trace::{Trace, Visit};
pub use value::{Slot, Value, View};
pub use weak::WeakRef;
