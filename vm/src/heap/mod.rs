//! The word, cells, counts, release, weak references and the collector.
//!
//! This layer owns the representation of every object, and so has most of the crate's `unsafe`.

#![expect(unsafe_code, reason = "this layer owns the representation of objects")]

mod allocator;
mod audit;
pub mod cells;
mod collector;
mod global;
pub mod ledger;
mod link;
mod mapped;
mod object;
mod order;
pub mod pacing;
mod payload;
pub mod pool;
mod quarry;
pub(crate) mod release;
mod revisable;
mod slab;
mod slot;
pub(crate) mod spares;
pub mod stress;
mod traverse;
mod value;
mod weak;
pub mod word;

pub(crate) use allocator::HAS_REFUSED;
pub use allocator::{Allocator, ensure_room, heap_size};
pub use audit::note_permanent;
pub(crate) use audit::{Miscount, find_miscounts};
pub use collector::{
    Generation, Harvest, collect, collect_generation, finalizable_objects, objects, objects_of,
    referents,
};
pub use global::{Global, Guarded, Late};
pub use link::{Anchor, Link};
pub use mapped::share_of_address_space;
pub use object::{Header, MAX_REFERENCES, Obj, Ref};
pub use order::{Layer, order_for_finalizing};
pub use payload::{Kind, Payload};
pub use release::{DESTROYERS, awaits_finalizer, destroy, finalize_early, is_finalized};
pub use revisable::Revisable;
pub use slot::Slot;
pub use traverse::{Traverse, Visit};
pub(crate) use value::prefetch;
pub use value::{Value, View};
pub use weak::WeakRef;
