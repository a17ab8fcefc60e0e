//! Frames: a header and then the registers. They are linked, and never move.
//!
//! A function's frame is on the thread's frame stack; a generator's is a block that it owns. A
//! [`Frame`] is a plain handle, used only while its frame is running or suspended.

use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;

use minipy_compiler::bytecode::{CellRef, Instr, Operand, Reg, Src};

use super::Quick;
use crate::heap::View;
use crate::heap::{Trace, Visit, pool};
use crate::prelude::*;
use crate::runtime::ClassRef;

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
    /// The same for a comparison.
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
    /// The same, for which native code is waiting.
    Drain,
}

impl Return {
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
pub struct Header {
    pub(crate) previous: Cell<Option<Frame>>,
    /// The instruction in progress. It is stale while a fast path runs.
    pub(crate) ip: Cell<*const Quick>,
    pub function: Ref<Function>,
    pub(crate) depth: Cell<u32>,
    pub returns: Cell<Return>,
    pub state: Cell<State>,
    /// An asynchronous generator is between the start and the end of an `asend` or `athrow`.
    pub(crate) is_advancing: Cell<bool>,
    /// The mapping that a class body or `exec` keeps its names in, if that is not the globals.
    pub(crate) namespace: Slot,
    /// The exception that an `except` block of this frame is handling.
    pub(crate) handled: Slot,
    /// The frame's [`FrameObject`], once something has asked for it. No fast path ends such a frame.
    pub object: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Frame(NonNull<Header>);

impl std::ops::Deref for Frame {
    type Target = Header;

    #[inline(always)]
    fn deref(&self) -> &Header {
        // SAFETY: handles are used only while their frames exist.
        unsafe { self.0.as_ref() }
    }
}

impl Frame {
    pub const PREVIOUS_OFFSET: usize = offset_of!(Header, previous);
    pub const IP_OFFSET: usize = offset_of!(Header, ip);
    pub const FUNCTION_OFFSET: usize = offset_of!(Header, function);
    pub const DEPTH_OFFSET: usize = offset_of!(Header, depth);
    pub const RETURNS_OFFSET: usize = offset_of!(Header, returns);
    pub const STATE_OFFSET: usize = offset_of!(Header, state);
    pub const NAMESPACE_OFFSET: usize = offset_of!(Header, namespace);
    pub const OBJECT_OFFSET: usize = offset_of!(Header, object);
    pub const HANDLED_OFFSET: usize = offset_of!(Header, handled);

    /// How far past the end of a frame making it may write.
    pub(crate) const OVERSHOOT: usize = 32;

    pub const fn register_offset(reg: Reg) -> usize {
        size_of::<Header>() + 8 * reg as usize
    }

    /// # Safety
    /// `address` has room for a header.
    #[inline(always)]
    unsafe fn write(address: usize, function: Ref<Function>, ip: *const Quick) -> Self {
        let (previous, depth, namespace, handled, object, is_advancing) = Default::default();
        let (ip, returns, state) = (
            Cell::new(ip),
            Cell::new(Return::Store),
            Cell::new(State::Running),
        );
        let header = Header {
            previous,
            ip,
            function,
            depth,
            returns,
            state,
            is_advancing,
            namespace,
            handled,
            object,
        };
        // SAFETY: the caller's promise.
        unsafe {
            (address as *mut Header).write(header);
            Self(NonNull::new_unchecked(address as *mut Header))
        }
    }

    /// Makes a frame on the frame stack the running one.
    ///
    /// # Safety
    /// The function's [`Entrance`](super::unit::Entrance) is for this many arguments, its frame fits
    /// under the thread's limit, and `caller` is the running frame.
    #[inline(always)]
    pub(super) unsafe fn push<const N: usize>(
        thread: &mut Thread,
        caller: Self,
        function: Ref<Function>,
        leading: [Value; N],
        rest: impl Iterator<Item = Value>,
        returns: Return,
    ) -> Self {
        let (address, entrance, depth) = (
            thread.top,
            function.unit.entrance.get(),
            caller.depth.get() + 1,
        );
        thread.top += entrance.frame_size as usize;
        // SAFETY: the caller's promise. The frame stack goes on for `OVERSHOOT` past its limit.
        unsafe {
            let frame = Self::write(address, function, entrance.ip);
            frame.previous.set(Some(caller));
            frame.depth.set(depth);
            frame.returns.set(returns);
            thread.frame = Some(frame);
            let (registers, end) = (
                frame.0.add(1).cast::<Value>().as_ptr(),
                thread.top as *mut Value,
            );
            registers.cast::<[Value; N]>().write(leading);
            // Volatile, or these short loops become long vectorized ones.
            let mut next = rest.fold(registers.add(N), |next, arg| {
                next.write_volatile(arg);
                next.add(1)
            });
            loop {
                (0..Self::OVERSHOOT / 8)
                    .for_each(|index| next.add(index).write_volatile(Value::EMPTY));
                next = next.byte_add(Self::OVERSHOOT);
                if next >= end {
                    return frame;
                }
            }
        }
    }

    /// A frame on the frame stack, not yet linked, whose first registers are `args`.
    #[inline(always)]
    pub(super) fn on_stack(
        thread: &mut Thread,
        function: Ref<Function>,
        args: &[Value],
    ) -> PyResult<Self> {
        let (ip, count) = (
            function.unit.first_instruction(thread),
            function.unit.register_count(),
        );
        let (address, end) = (thread.top, thread.top + Self::register_offset(count));
        if end > thread.limit {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        thread.top = end;
        // SAFETY: that part of the frame stack was free.
        Ok(unsafe { Self::fill(address, function, ip, args) })
    }

    /// # Safety
    /// `address` has room for a frame of this function.
    #[inline(always)]
    unsafe fn fill(
        address: usize,
        function: Ref<Function>,
        ip: *const Quick,
        args: &[Value],
    ) -> Self {
        let (registers, count) = (
            (address + Self::register_offset(0)) as *mut Value,
            function.unit.register_count().into(),
        );
        assert!(args.len() <= count);
        // SAFETY: the caller's promise.
        unsafe {
            args.iter()
                .enumerate()
                .for_each(|(index, arg)| registers.add(index).write_volatile(arg.clone()));
            (args.len()..count).for_each(|index| registers.add(index).write_volatile(Value::EMPTY));
            Self::write(address, function, ip)
        }
    }

    /// A generator's frame, whose first registers are `args`.
    #[inline(always)]
    pub(crate) fn on_heap(thread: &Thread, function: Ref<Function>, args: &[Value]) -> Self {
        let (ip, count) = (
            function.unit.first_instruction(thread),
            function.unit.register_count(),
        );

        let block = pool::take(Self::register_offset(count) / 8);
        // SAFETY: the block has the size of this function's frames.
        let frame = unsafe { Self::fill(block.as_ptr() as usize, function, ip, args) };
        frame.state.set(State::Created);
        frame
    }

    /// Makes this the running frame.
    #[inline(always)]
    pub(crate) fn link(self, thread: &mut Thread, returns: Return) -> PyResult<()> {
        let depth = thread.frame.map_or(0, |caller| caller.depth.get()) + 1;
        if depth as usize > thread.recursion_limit {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        self.previous.set(thread.frame.replace(self));
        self.depth.set(depth);
        self.returns.set(returns);
        self.state.set(State::Running);
        Ok(())
    }

    /// Ends the frame on top of the frame stack, which has `count` registers and no namespace.
    #[inline(always)]
    pub(super) fn pop(self, thread: &mut Thread, count: usize) {
        thread.top = self.address();
        // SAFETY: the frame is not used again.
        unsafe {
            (0..count).for_each(|reg| self.0.add(1).cast::<Value>().add(reg).drop_in_place());
            // No exception is being handled as a frame ends, and its object has been taken.
            (&raw mut (*self.0.as_ptr()).function).drop_in_place();
        }
    }

    /// # Safety
    /// The frame is from `on_heap`, and is not used again.
    #[inline]
    pub(crate) unsafe fn free(self) {
        let words = Self::register_offset(self.unit().register_count()) / 8;
        self.object
            .peek()
            .downcast::<FrameObject>()
            .into_iter()
            .for_each(|object| object.detach(self));
        if self.state.get() != State::Finished {
            self.clear_from(0);
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.0.drop_in_place();
            pool::give_back(self.0.cast(), words);
        }
    }

    /// Gives the frame a function of its own, which changes to the shared one do not reach.
    pub(crate) fn unshare_function(self, _thread: &mut Thread) {
        let copy = self.function.duplicate();
        // SAFETY: the copy keeps alive all that the original did, and no borrow of the field
        // itself outlasts a call that takes the thread.
        drop(unsafe { (&raw mut (*self.0.as_ptr()).function).replace(copy) });
    }

    /// Finishes a generator's frame that is not running.
    pub(crate) fn abandon(self) {
        FrameObject::outlive(self);
        self.state.set(State::Finished);
        self.clear_from(0);
    }

    pub(crate) fn clear_from(self, first: Reg) {
        self.registers()[first.into()..]
            .iter()
            .for_each(|slot| slot.set(Value::EMPTY));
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

    pub fn has_namespace(self) -> bool {
        !self.namespace.peek().is_empty()
    }

    #[inline(always)]
    pub fn quick(&self) -> &Quick {
        // SAFETY: `ip` points into the instructions of the unit that this frame keeps alive.
        unsafe { &*self.ip.get() }
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.ip.get() as usize - self.unit().instructions().as_ptr() as usize) / size_of::<Quick>()
    }

    pub fn instr(self) -> Instr {
        *self.instr_in_place()
    }

    /// Copying an instruction and then reading its small fields stalls the processor.
    #[inline(always)]
    pub(crate) fn instr_in_place(&self) -> &Instr {
        self.quick().instr()
    }

    /// The register for the result of the instruction in progress, if it has one.
    #[inline(always)]
    pub(super) fn result_register(&self) -> Option<&Slot> {
        let offset = self.quick().a as usize;
        // SAFETY: callers ask only of instructions whose `a` is their result's offset, or zero.
        (offset != 0).then(|| unsafe { &*((self.address() + offset) as *const Slot) })
    }

    /// The register of the iterator, if the frame is at a `YieldFrom`.
    #[inline(always)]
    pub(super) fn delegate_register(&self) -> Option<&Slot> {
        let quick = self.quick();
        // SAFETY: that instruction's `b` is a register's offset.
        (quick.op.get() == super::eval_frame::Op::YieldFrom)
            .then(|| unsafe { &*((self.address() + quick.b as usize) as *const Slot) })
    }

    /// For a frame that is suspended after a `Yield`: where that puts what it is sent, if anywhere.
    #[inline(always)]
    pub(crate) fn sent_register(&self) -> Option<&Slot> {
        // SAFETY: such a frame is not at its first instruction, and a `Yield`'s `a` is as above.
        unsafe {
            Some((*self.ip.get().sub(1)).a as usize)
                .filter(|&offset| offset != 0)
                .map(|offset| &*((self.address() + offset) as *const Slot))
        }
    }

    #[inline]
    pub(crate) fn jump(self, index: u32) {
        self.ip.set(&self.unit().instructions()[index as usize]);
    }

    #[inline(always)]
    pub(crate) fn advance(self) {
        self.ip.set(self.ip.get().wrapping_add(1));
    }

    #[inline(always)]
    pub fn registers(&self) -> &[Slot] {
        // SAFETY: that many registers follow the header.
        unsafe {
            std::slice::from_raw_parts(
                self.0.add(1).cast().as_ptr(),
                self.unit().register_count().into(),
            )
        }
    }

    #[inline(always)]
    pub fn register(&self, reg: Reg) -> &Slot {
        &self.registers()[usize::from(reg)]
    }

    /// Temporaries, which only their own instruction changes.
    #[inline(always)]
    pub(super) fn window(&self, base: Reg, count: u16) -> &[Value] {
        let slots = &self.registers()[base.into()..][..count.into()];
        // SAFETY: a slot is a value.
        unsafe { std::slice::from_raw_parts(slots.as_ptr().cast(), slots.len()) }
    }

    #[inline(always)]
    pub(super) fn take_window(
        &self,
        base: Reg,
        count: u16,
    ) -> impl ExactSizeIterator<Item = Value> {
        self.registers()[base.into()..][..count.into()]
            .iter()
            .map(Slot::take)
    }

    pub(super) fn consuming<R>(
        &self,
        base: Reg,
        count: u16,
        with: impl FnOnce(&[Value]) -> R,
    ) -> R {
        let result = with(self.window(base, count));
        self.take_window(base, count).for_each(drop);
        result
    }

    #[inline(always)]
    pub(super) fn peek(&self, src: Src) -> View {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.register(reg).peek(),
            // SAFETY: the unit keeps its constants.
            Operand::Const(index) => unsafe { Value::view(self.unit().constant(index).bits()) },
        }
    }

    #[inline(always)]
    pub fn read(&self, src: Src) -> Value {
        Value::clone(&self.peek(src))
    }

    /// Reads an operand, and consumes it if the instruction does.
    #[inline(always)]
    pub(super) fn fetch(&self, src: Src) -> Value {
        if let Operand::Take(reg) = src.operand() {
            self.register(reg).take()
        } else {
            self.read(src)
        }
    }

    pub fn cell(&self, cell: CellRef) -> Ref<CellObject> {
        let found = match cell {
            CellRef::Local(reg) => self.register(reg).peek().to_ref(),
            CellRef::Free(index) => self
                .function
                .closure
                .downcast::<Tuple>()
                .and_then(|cells| cells[usize::from(index)].to_ref()),
        };
        found.expect("the compiler put a cell there")
    }

    /// What `locals()` gives.
    pub fn locals(self, thread: &mut Thread) -> Value {
        let variables = |thread: &mut Thread| {
            self.function
                .named_variables(thread, |reg| self.registers()[reg].get())
        };
        if self.unit().is_function() {
            return variables(thread).into();
        }
        let namespace = self
            .namespace
            .get()
            .filled()
            .unwrap_or_else(|| self.unit().globals.clone().into());
        // The variables of an inlined comprehension are in registers even here.
        let is_bound = |(local, slot): (&minipy_compiler::bytecode::Local, &Slot)| {
            local.is_hidden && !slot.peek().is_empty()
        };
        match namespace.downcast::<Dict>().filter(|_| {
            self.unit()
                .code
                .body()
                .locals
                .iter()
                .zip(self.registers())
                .any(is_bound)
        }) {
            Some(dict) => {
                let (copy, own) = (dict.duplicate(thread), variables(thread));
                _ = copy.merge(thread, own.as_value());
                copy.into()
            }
            None => namespace,
        }
    }

    /// What `super()` means here.
    pub(crate) fn super_arguments(self) -> PyResult<(ClassRef, Value)> {
        let (body, fail) = (self.unit().code.body(), |problem: &str| {
            Exc::RuntimeError.error(format!("super(): {problem}"))
        });
        if self.unit().code.arg_count == 0 {
            return Err(fail("no arguments"));
        }
        let first = if body.locals[0].is_cell {
            self.cell(CellRef::Local(0)).0.get()
        } else {
            self.register(0).get()
        };
        let first = first.filled().ok_or_else(|| fail("arg[0] deleted"))?;
        let index = body
            .free_names
            .iter()
            .position(|name| &**name == "__class__")
            .ok_or_else(|| fail("__class__ cell not found"))?;
        let class = self
            .cell(CellRef::Free(index as u16))
            .0
            .get()
            .filled()
            .ok_or_else(|| fail("empty __class__ cell"))?;
        let not_a_class = || fail(&format!("__class__ is not a type ({})", class.type_name()));
        Ok((
            class.downcast::<Class>().ok_or_else(not_a_class)?.forever(),
            first,
        ))
    }
}

/// A running frame's references count as roots.
impl Trace for Frame {
    fn trace(&self, visit: Visit) {
        if self.state.get() != State::Running {
            self.function.trace(visit);
            self.registers()
                .iter()
                .chain([&self.handled, &self.object])
                .for_each(|slot| slot.trace(visit));
        }
    }
}

/// Assigns `__code__`. The frames that are running the old code keep it.
pub(crate) fn replace_code(thread: &mut Thread, function: &Obj<Function>, unit: Ref<Unit>) {
    if !function.unit.instructions().is_empty() {
        let stacks = crate::runtime::lock::innermost_frames(thread).into_iter();
        let running = stacks
            .flat_map(|(_, innermost)| std::iter::successors(innermost, |frame| frame.caller()));
        let suspends = function.unit.code.flags.intersects(Unit::SUSPENDS);
        let generators = if suspends {
            crate::heap::objects(|shape| std::ptr::eq(shape.kind, &Generator::native().kind))
        } else {
            Vec::new()
        };
        let frames = running.chain(
            generators
                .iter()
                .filter_map(|generator| Some(generator.downcast::<Generator>()?.0)),
        );
        frames
            .filter(|frame| frame.function.is(function))
            .for_each(|frame| frame.unshare_function(thread));
    }
    crate::runtime::watch::invalidate();
    // SAFETY: no frame uses the field any more, nor any cache or trace. Callers that are binding
    // arguments do not run Python code while they borrow it.
    drop(unsafe {
        (&raw mut (*(function.address() as *mut Function)
            .byte_add(size_of::<crate::heap::Header>()))
        .unit)
            .replace(unit)
    });
}
