//! Frames: a header and then the registers. They are linked, and never move.
//!
//! A function's frame is on the thread's frame stack; a generator's is a block that it owns. A
//! [`Frame`] is a plain handle, used only while its frame is running or suspended.

#![expect(unsafe_code, reason = "this module owns the representation of frames")]

mod active;
mod owned;
mod scope;
mod stack;

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;

pub use active::ActiveFrame;
use minipy_compiler::bytecode::{CellRef, Handler, Instr, Operand, Reg, Src};
pub(crate) use owned::{OwnedFrame, replace_code};

use super::Quick;
use crate::prelude::*;
use crate::protocol::Turn;

/// What the caller's instruction does with a frame's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Return {
    /// Writes it to `dst`.
    Store,
    Discard,
    /// The frame is an `__init__`, and the call's first temporary holds the instance.
    Init,
    /// The frame is a `__new__`, and the call's temporaries are not yet consumed.
    New,
    /// The frame is an operator's method, which may decline; the operands are not yet consumed.
    Operator,
    /// As `Operator`, for a method such as `__iadd__`.
    InPlaceOperator,
    /// As `Operator`, for a method such as `__radd__`.
    ReflectedOperator,
    /// The frame is a comparison's method, which may decline; the operands are not yet consumed.
    Comparison,
    /// The frame is a `__bool__` or a `__contains__`, and the instruction wants its truth.
    Truth,
    /// The frame is a `__len__`, for `len` or for its truth.
    Length,
    /// A generator under a call of `next` or `send`, whose temporaries are not yet consumed.
    Send,
    /// A generator under `ForIter`.
    Iterate,
    /// A generator under `YieldFrom`.
    Delegate,
    /// Native code is waiting for `eval_frame` to return it.
    Entry,
    /// A generator under a call that folds it. The [`Fold`](super::Fold) is in `namespace`.
    Fold,
    /// A generator that native code is folding, and waiting for.
    Drain,
}

impl From<Turn> for Return {
    #[inline(always)]
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::InPlace => Self::InPlaceOperator,
            Turn::Forward => Self::Operator,
            Turn::Reflected => Self::ReflectedOperator,
        }
    }
}

impl Return {
    /// Which of a binary operator's methods the frame is, if it is one.
    #[inline(always)]
    pub fn turn(self) -> Option<Turn> {
        match self {
            Self::InPlaceOperator => Some(Turn::InPlace),
            Self::Operator => Some(Turn::Forward),
            Self::ReflectedOperator => Some(Turn::Reflected),
            _ => None,
        }
    }

    pub(super) fn is_native(self) -> bool {
        matches!(self, Self::Entry | Self::Drain)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    Running,
    Created,
    /// At the `Resume` after a `Yield`, or at a `YieldFrom`.
    Suspended,
    Finished,
}

#[repr(C)]
pub struct FrameHeader {
    /// The caller, unless `is_delegating`.
    pub(crate) previous: Cell<Option<Frame>>,
    /// The instruction in progress. It is stale while a fast path runs.
    pub(crate) ip: Cell<*const Quick>,
    pub function: Ref<Function>,
    pub(crate) depth: Cell<u32>,
    pub returns: Cell<Return>,
    pub state: Cell<State>,
    /// An asynchronous generator is between the start and the end of an `asend` or `athrow`.
    pub(crate) is_advancing: Cell<bool>,
    /// It is suspended at a `YieldFrom` of a generator, whose frame is in `previous`.
    is_delegating: Cell<bool>,
    /// The mapping that a class body or `exec` keeps its names in, if that is not the globals.
    pub(crate) namespace: Slot,
    /// The exception that an `except` block of this frame is handling.
    pub(crate) handled: Slot,
    /// The frame's [`FrameObject`], once something has asked for it.
    pub object: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Frame(NonNull<FrameHeader>);

impl std::ops::Deref for Frame {
    type Target = FrameHeader;

    #[inline(always)]
    fn deref(&self) -> &FrameHeader {
        // SAFETY: handles are used only while their frames exist.
        unsafe { self.0.as_ref() }
    }
}

impl Frame {
    pub const PREVIOUS_OFFSET: usize = offset_of!(FrameHeader, previous);
    pub const IP_OFFSET: usize = offset_of!(FrameHeader, ip);
    pub const FUNCTION_OFFSET: usize = offset_of!(FrameHeader, function);
    pub const DEPTH_OFFSET: usize = offset_of!(FrameHeader, depth);
    pub const RETURNS_OFFSET: usize = offset_of!(FrameHeader, returns);
    pub const STATE_OFFSET: usize = offset_of!(FrameHeader, state);
    pub const NAMESPACE_OFFSET: usize = offset_of!(FrameHeader, namespace);
    pub const OBJECT_OFFSET: usize = offset_of!(FrameHeader, object);
    pub const HANDLED_OFFSET: usize = offset_of!(FrameHeader, handled);

    /// How far past the end of a frame making it may write.
    pub(crate) const OVERSHOOT: usize = 32;

    pub const fn register_offset(reg: Reg) -> usize {
        size_of::<FrameHeader>() + 8 * reg as usize
    }

    pub(super) const fn register_at_offset(offset: u32) -> Reg {
        ((offset as usize - size_of::<FrameHeader>()) / 8) as Reg
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn unit(&self) -> &Obj<Unit> {
        &self.function.unit
    }

    pub fn caller(self) -> Option<Self> {
        self.previous.get()
    }

    /// This running frame, and then each caller in turn.
    pub fn and_callers(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |frame| frame.caller())
    }

    pub fn has_namespace(self) -> bool {
        !self.namespace.is_empty()
    }

    /// Makes this the running frame.
    #[inline(always)]
    pub(crate) fn link(self, thread: &mut Thread, returns: Return) -> PyResult<()> {
        let depth = thread.frame.map_or(0, |caller| caller.depth.get()) + 1;
        if depth as usize > thread.recursion_limit {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        self.previous.set(thread.frame.replace(self));
        self.run_at(depth, returns);
        Ok(())
    }

    #[inline(always)]
    fn run_at(self, depth: u32, returns: Return) {
        self.depth.set(depth);
        self.returns.set(returns);
        self.state.set(State::Running);
        self.is_delegating.set(false);
    }

    /// Links the chain of generators that this one, which has just been linked, was waiting for.
    /// `delegate` is what [`Self::suspended_delegate`] gave before that. Gives the innermost.
    #[inline(always)]
    pub(crate) fn link_delegates(self, thread: &mut Thread, mut delegate: Option<Self>) -> Self {
        let mut frame = self;
        let mut depth = self.depth.get();
        while let Some(inner) = delegate
            && inner.state.get() == State::Suspended
            && (depth as usize) < thread.recursion_limit
        {
            delegate = inner.suspended_delegate();
            depth += 1;
            inner.previous.set(Some(frame));
            inner.run_at(depth, Return::Delegate);
            frame = inner;
        }
        thread.frame = Some(frame);
        frame
    }

    /// Suspends this generator's frame, and each that is delegating to it. Gives the outermost.
    #[inline(always)]
    pub(crate) fn suspend_chain(self, thread: &mut Thread) -> Self {
        let mut frame = self;
        let mut caller = self.caller();
        frame.state.set(State::Suspended);
        while let Some(outer) = caller
            && frame.returns.get() == Return::Delegate
        {
            caller = outer.previous.replace(Some(frame));
            outer.is_delegating.set(true);
            outer.state.set(State::Suspended);
            frame = outer;
        }
        thread.frame = caller;
        frame
    }

    /// Makes the caller of this generator's frame the running one.
    #[inline(always)]
    pub(crate) fn suspend(self, thread: &mut Thread) {
        self.state.set(State::Suspended);
        thread.frame = self.caller();
    }
}

/// The instruction in progress.
impl Frame {
    #[inline(always)]
    pub fn quick(&self) -> &Quick {
        // SAFETY: `ip` points into the instructions of the unit that this frame keeps alive.
        unsafe { &*self.ip.get() }
    }

    #[inline]
    pub fn index(self) -> usize {
        let first = self.unit().instructions().as_ptr();
        (self.ip.get().addr() - first.addr()) / size_of::<Quick>()
    }

    pub fn instr(self) -> Instr {
        *self.instr_in_place()
    }

    /// Copying an instruction and then reading its small fields stalls the processor.
    #[inline(always)]
    pub(crate) fn instr_in_place(&self) -> &Instr {
        self.quick().instr()
    }

    /// Where an exception raised here would go.
    pub(crate) fn handler(self) -> Option<Handler> {
        self.unit()
            .code
            .body()
            .handler(self.index() as u32)
            .copied()
    }

    #[inline]
    pub(crate) fn jump(self, index: u32) {
        self.ip.set(&self.unit().instructions()[index as usize]);
    }

    /// Moves on from an instruction that falls through, and so is not the last.
    #[inline(always)]
    pub(crate) fn advance(self) {
        self.ip.set(self.ip.get().wrapping_add(1));
    }

    /// Whether this generator's frame can continue with nothing written to it first.
    #[inline(always)]
    pub(crate) fn is_ready(self) -> bool {
        match self.state.get() {
            State::Created => true,
            State::Suspended => {
                matches!(self.instr_in_place(), Instr::Resume) && self.sent_register().is_none()
            }
            State::Running | State::Finished => false,
        }
    }

    /// The generator that this suspended one was delegating to when it stopped. A register holds it still.
    #[inline(always)]
    pub(crate) fn suspended_delegate(self) -> Option<Self> {
        self.previous.get().filter(|_| self.is_delegating.get())
    }
}

/// Registers.
impl Frame {
    #[inline(always)]
    fn first_register(self) -> *mut Value {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    #[inline(always)]
    pub fn registers(&self) -> &[Slot] {
        let count = self.unit().register_count().into();
        // SAFETY: that many registers follow the header.
        unsafe { std::slice::from_raw_parts(self.first_register().cast(), count) }
    }

    /// Those of the variables, which come before the temporaries.
    pub(crate) fn locals_registers(&self) -> &[Slot] {
        &self.registers()[..self.unit().local_count().into()]
    }

    #[inline(always)]
    pub fn register(&self, reg: Reg) -> &Slot {
        &self.registers()[usize::from(reg)]
    }

    /// # Safety
    /// The offset is that of one of this frame's registers, or zero.
    #[inline(always)]
    unsafe fn register_at(&self, offset: u32) -> Option<&Slot> {
        let address = self.address() + offset as usize;
        // SAFETY: the caller's promise.
        (offset != 0).then(|| unsafe { &*(address as *const Slot) })
    }

    /// The register for the result of the instruction in progress, if it has one.
    #[inline(always)]
    pub(super) fn result_register(&self) -> Option<&Slot> {
        // SAFETY: callers ask only of instructions whose `a` is their result's offset, or zero.
        unsafe { self.register_at(self.quick().a) }
    }

    /// For a frame that is suspended after a `Yield`: where that puts what it is sent, if anywhere.
    #[inline(always)]
    pub(crate) fn sent_register(&self) -> Option<&Slot> {
        // SAFETY: such a frame is not at its first instruction, and a `Yield`'s `a` is as above.
        unsafe { self.register_at((*self.ip.get().sub(1)).a) }
    }

    pub(crate) fn clear_from(self, first: Reg) {
        for register in &self.registers()[first.into()..] {
            register.clear();
        }
    }

    /// Temporaries, which only their own instruction changes.
    #[inline(always)]
    pub(super) fn window(&self, base: Reg, count: u16) -> &[Value] {
        let slots = &self.registers()[base.into()..][..count.into()];
        // SAFETY: a slot is a value, and Python code cannot reach a temporary.
        unsafe { std::slice::from_raw_parts(slots.as_ptr().cast(), slots.len()) }
    }

    #[inline(always)]
    pub(super) fn take_window(
        &self,
        base: Reg,
        count: u16,
    ) -> impl ExactSizeIterator<Item = Value> {
        let slots = &self.registers()[base.into()..][..count.into()];
        slots.iter().map(Slot::take)
    }

    #[inline(always)]
    pub(super) fn clear_window(&self, base: Reg, count: u16) {
        self.take_window(base, count).for_each(drop);
    }

    /// Lends the temporaries, and then clears them.
    pub(super) fn consuming<R>(
        &self,
        base: Reg,
        count: u16,
        with: impl FnOnce(&[Value]) -> R,
    ) -> R {
        let result = with(self.window(base, count));
        self.clear_window(base, count);
        result
    }

    /// Reads an operand, and leaves it where it is.
    #[inline(always)]
    pub fn read(&self, src: Src) -> Value {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.register(reg).get(),
            Operand::Const(index) => self.unit().constant(index).clone(),
        }
    }

    /// Reads an operand, and consumes it if the instruction does.
    #[inline(always)]
    pub(super) fn fetch(&self, src: Src) -> Value {
        match src.operand() {
            Operand::Take(reg) => self.register(reg).take(),
            _ => self.read(src),
        }
    }

    pub fn cell(&self, cell: CellRef) -> Ref<CellObject> {
        let found = match cell {
            CellRef::Local(reg) => self.register(reg).to_ref(),
            CellRef::Free(index) => self.function.cells()[usize::from(index)].to_ref(),
        };
        found.expect("the compiler put a cell there")
    }
}
