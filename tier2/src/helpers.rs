//! The functions that traces call.

use std::cell::Cell;
use std::ptr::NonNull;

use minipy_vm::Global;
use minipy_vm::heap::{self, cells, pool};
use minipy_vm::interp::{Flow, Frame};
use minipy_vm::prelude::*;
use minipy_vm::runtime::poll;

use crate::ir::{Allocation, Op};

/// Takes borrowed values and gives an owned one, or zero if it failed, before any effect.
pub type Leaf = unsafe extern "C" fn(thread: *mut Thread, args: *const Value, count: usize) -> u64;

/// How many values a back end must have room to pass to a [`Leaf`].
pub const MAX_LEAF_ARGUMENTS: usize = 34;

/// What the `Step` that stopped a run came to.
pub(crate) static STEP_OUTCOME: Global<Cell<Option<PyResult<Flow>>>> = Global::new(Cell::new(None));

/// How many traces have been revoked.
pub(crate) static REVOCATIONS: Global<Cell<u64>> = Global::new(Cell::new(0));
/// What that was when the run in progress began.
static REVOCATIONS_AT_START: Global<Cell<u64>> = Global::new(Cell::new(0));

#[inline(always)]
pub(crate) fn begin_run() {
    REVOCATIONS_AT_START.set(REVOCATIONS.get());
}

/// Tier 2 runs only in place of the interpreter, while some frame is running.
#[inline]
pub(crate) fn running_frame(thread: &Thread) -> Frame {
    // SAFETY: it follows every call and return, and drops a handle when that frame ends.
    unsafe { Frame::running(thread) }.expect("a frame is running")
}

/// How many frames there are, as far as this one.
pub(crate) fn depth_of(frame: Frame) -> usize {
    // SAFETY: a frame's header has that field.
    unsafe { ((frame.address() + Frame::DEPTH_OFFSET) as *const u32).read() as usize }
}

/// Runs one instruction in tier 1. Gives the address of the next, or zero if the run must stop. It
/// must once any trace has been revoked, and then without coming back to its own, which may be gone.
///
/// # Safety
/// `thread` is the running one, and its frames are written out.
pub unsafe extern "C" fn step(thread: *mut Thread) -> usize {
    // SAFETY: the caller's promise.
    let thread = unsafe { &mut *thread };
    let at_start = REVOCATIONS_AT_START.get();
    poll::catch_up(thread);
    let outcome = running_frame(thread).step_quickly(thread);

    if let Ok(Flow::Continue) = outcome
        && REVOCATIONS.get() == at_start
        && !thread.is_traced
    {
        return std::ptr::from_ref(running_frame(thread).quick()).addr();
    }
    STEP_OUTCOME.set(Some(outcome));
    0
}

pub extern "C" fn box_int(int: i64) -> u64 {
    Value::from(int).into_bits()
}

pub extern "C" fn box_float(bits: u64) -> u64 {
    Value::from(f64::from_bits(bits)).into_bits()
}

pub extern "C" fn box_wide(low: u64, high: u64) -> u64 {
    Value::from(u128::from(high) << 64 | u128::from(low)).into_bits()
}

/// What a boxing operation gives. Only `BoxWide` has a high word.
pub(crate) fn boxed(boxing: Op, low: u64, high: u64) -> u64 {
    match boxing {
        Op::BoxInt => box_int(low.cast_signed()),
        Op::BoxFloat => box_float(low),
        Op::BoxBool => Value::from(low != 0).into_bits(),
        _ => box_wide(low, high),
    }
}

/// A word of an integer, unless that does not fit. It is returned in two registers.
#[repr(C)]
pub struct Unboxed {
    pub word: u64,
    pub fits: u64,
}

/// Gives word `WORD` of an integer of at most `WORDS` words that is not negative.
///
/// # Safety
/// `bits` are those of a live value.
pub unsafe extern "C" fn unbox_word<const WORD: u32, const WORDS: u32>(bits: u64) -> Unboxed {
    // SAFETY: the caller's promise.
    let value = unsafe { Value::view(bits) };
    match protocol::number::double_word(&value) {
        Some(int) if int.leading_zeros() >= u128::BITS - u64::BITS * WORDS => Unboxed {
            word: (int >> (u64::BITS * WORD)) as u64,
            fits: 1,
        },
        _ => Unboxed { word: 0, fits: 0 },
    }
}

pub extern "C" fn pow(x: f64, y: f64) -> f64 {
    x.powf(y)
}

pub extern "C" fn hash_text(text: &Obj<Str>) -> u64 {
    text.hash()
}

/// Takes the bits of a list, a dict or a set, a hash if it needs one, and the running thread.
pub type ContainerHelper = unsafe extern "C" fn(u64, u64, *mut Thread) -> usize;

/// The whole of `MakeRoom`, which gives zero if it fails, or of a probe.
pub fn of_container(op: Op) -> ContainerHelper {
    match op {
        Op::MakeRoom => make_room,
        Op::ProbeDict => probe_dict,
        _ => probe_set,
    }
}

unsafe extern "C" fn make_room(list: u64, _: u64, thread: *mut Thread) -> usize {
    // SAFETY: the trace has guarded that it is a list, and passes its own thread.
    let (list, thread) = unsafe { (&*(list as *const Obj<List>), &mut *thread) };
    list.make_room(thread).is_ok().into()
}

fn address_of(key: Option<&Value>) -> usize {
    key.map_or(0, |key| std::ptr::from_ref(key).addr())
}

unsafe extern "C" fn probe_dict(dict: u64, hash: u64, thread: *mut Thread) -> usize {
    // SAFETY: the trace has guarded that it is a dict, and passes its own thread.
    let (dict, thread) = unsafe { (&*(dict as *const Obj<Dict>), &*thread) };
    address_of(dict.first_with_hash(thread, hash))
}

unsafe extern "C" fn probe_set(set: u64, hash: u64, thread: *mut Thread) -> usize {
    // SAFETY: the trace has guarded that it is a set, or a frozen one, which starts with a set.
    let (set, thread) = unsafe { (&*(set as *const Obj<Set>), &*thread) };
    address_of(set.first_with_hash(thread, hash))
}

/// An uninitialized cell.
pub extern "C" fn allocate(size: usize) -> usize {
    cells::allocate(size).as_ptr().addr()
}

/// Uninitialized room for a list's items, of this many bytes.
pub extern "C" fn allocate_items(size: usize) -> usize {
    let items = pool::vector::<Value>(size / size_of::<Value>());
    std::mem::ManuallyDrop::new(items).as_mut_ptr().addr()
}

/// What `New` or `NewItems` gives.
pub(crate) fn new_object(allocation: Allocation) -> u64 {
    if allocation.is_items() {
        return allocate_items(allocation.size as usize) as u64;
    }
    let cell = allocate(allocation.size as usize);
    // SAFETY: every cell has room for a header.
    unsafe { (cell as *mut i64).write(allocation.header()) };
    cell as u64
}

/// # Safety
/// These are the bits of a generator function, and the address of the running thread.
pub unsafe extern "C" fn new_generator(function: u64, thread: usize) -> u64 {
    // SAFETY: the caller's promise.
    let (function, thread) = unsafe {
        (
            &*(function as *const Obj<Function>),
            &*(thread as *const Thread),
        )
    };
    Generator::start(thread, function, &[]).into_bits()
}

/// # Safety
/// The object's count has just reached zero.
pub const DESTROY: unsafe extern "C" fn(NonNull<heap::Header>) = heap::destroy;
