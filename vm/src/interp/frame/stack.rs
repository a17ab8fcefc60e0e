//! Making frames, and the frame stack that those of plain functions are on.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Frame, FrameHeader, Return, State};
use crate::interp::Quick;
use crate::prelude::*;

impl Frame {
    /// # Safety
    /// `address` has room for a header.
    #[inline(always)]
    unsafe fn write(address: usize, function: Ref<Function>, ip: *const Quick) -> Self {
        let header = FrameHeader {
            previous: Cell::new(None),
            ip: Cell::new(ip),
            function,
            depth: Cell::new(0),
            returns: Cell::new(Return::Store),
            state: Cell::new(State::Running),
            is_advancing: Cell::new(false),
            is_delegating: Cell::new(false),
            namespace: Slot::default(),
            handled: Slot::default(),
            object: Slot::default(),
        };
        let place = address as *mut FrameHeader;
        // SAFETY: the caller's promise.
        unsafe {
            place.write(header);
            Self(NonNull::new_unchecked(place))
        }
    }

    /// Makes a frame, not yet linked, whose first registers are `args`.
    ///
    /// # Safety
    /// `address` has room for a frame of this function.
    #[inline(always)]
    pub(super) unsafe fn fill(
        thread: &Thread,
        address: usize,
        function: Ref<Function>,
        args: &[Value],
    ) -> Self {
        let ip = function.unit.first_instruction(thread);
        let count = function.unit.register_count().into();
        assert!(args.len() <= count);
        let registers = (address + Self::register_offset(0)) as *mut Value;
        // SAFETY: the caller's promise.
        unsafe {
            // Volatile, or these short loops become long vectorized ones.
            for (index, arg) in args.iter().enumerate() {
                registers.add(index).write_volatile(arg.clone());
            }
            for index in args.len()..count {
                registers.add(index).write_volatile(Value::EMPTY);
            }
            Self::write(address, function, ip)
        }
    }

    /// A frame on the frame stack, not yet linked, whose first registers are `args`.
    #[inline(always)]
    pub(in crate::interp) fn on_stack(
        thread: &mut Thread,
        function: Ref<Function>,
        args: &[Value],
    ) -> PyResult<Self> {
        let address = thread.top;
        let end = address + Self::register_offset(function.unit.register_count());
        if end > thread.limit {
            raise!(RecursionError, "maximum recursion depth exceeded");
        }
        thread.top = end;
        // SAFETY: that part of the frame stack was free.
        Ok(unsafe { Self::fill(thread, address, function, args) })
    }

    /// Whether this running frame can [`push`](Self::push) a call with this many arguments.
    #[inline(always)]
    pub(in crate::interp) fn can_push(
        self,
        thread: &Thread,
        function: &Function,
        count: usize,
    ) -> bool {
        let entrance = function.unit.entrance.get();
        entrance.arity as usize == count
            && thread.top + entrance.frame_size as usize <= thread.limit
            && (self.depth.get() as usize) < thread.recursion_limit
    }

    /// Starts a call for native code by the quickest way, and tells whether that was possible.
    #[inline(always)]
    pub(in crate::interp) fn try_push(
        self,
        thread: &mut Thread,
        function: &Obj<Function>,
        args: &[Value],
    ) -> bool {
        if !self.can_push(thread, function, args.len()) {
            return false;
        }
        let args = args.iter().cloned();
        // SAFETY: that was just checked.
        unsafe { self.push(thread, function.to_ref(), [], args, Return::Entry) };
        true
    }

    /// Makes a new frame on the frame stack the running one, in place of this.
    ///
    /// # Safety
    /// [`Self::can_push`] holds for no fewer than `leading` and `rest` together.
    #[inline(always)]
    pub(in crate::interp) unsafe fn push<const N: usize>(
        self,
        thread: &mut Thread,
        function: Ref<Function>,
        leading: [Value; N],
        rest: impl Iterator<Item = Value>,
        returns: Return,
    ) -> Self {
        let address = thread.top;
        let entrance = function.unit.entrance.get();
        let depth = self.depth.get() + 1;
        thread.top += entrance.frame_size as usize;
        let end = thread.top as *mut Value;

        // SAFETY: the caller's promise. The frame stack goes on for `OVERSHOOT` past its limit.
        unsafe {
            let frame = Self::write(address, function, entrance.ip);
            frame.previous.set(Some(self));
            frame.depth.set(depth);
            frame.returns.set(returns);
            thread.frame = Some(frame);

            frame.first_register().cast::<[Value; N]>().write(leading);
            let mut next = frame.first_register().add(N);
            // Volatile, or these short loops become long vectorized ones.
            for arg in rest {
                next.write_volatile(arg);
                next = next.add(1);
            }
            loop {
                for index in 0..Self::OVERSHOOT / size_of::<Value>() {
                    next.add(index).write_volatile(Value::EMPTY);
                }
                next = next.byte_add(Self::OVERSHOOT);
                if next >= end {
                    return frame;
                }
            }
        }
    }

    /// Ends the frame on top of the frame stack. Only its first `count` registers hold anything, and
    /// it has no namespace, no object and no exception being handled.
    #[inline(always)]
    pub(in crate::interp) fn pop(self, thread: &mut Thread, count: usize) {
        thread.top = self.address();
        // SAFETY: the frame is not used again.
        unsafe {
            for index in 0..count {
                self.first_register().add(index).drop_in_place();
            }
            (&raw mut (*self.0.as_ptr()).function).drop_in_place();
        }
    }
}
