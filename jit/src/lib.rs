//! The x86-64 back end. It knows how words and headers are laid out, and nothing of Python's semantics.
//!
//! All traces run in one native frame, which [`X86Backend::run`] sets up, and jump to one another.
//! `rbx` holds the thread. `rax`, `rcx`, `rdx` and `xmm15` are scratch, and never hold an IR value.

#![allow(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]

mod arena;
mod emit;
mod registers;

use std::cell::{Cell, RefCell};

use arena::Arena;
use iced_x86::{Decoder, DecoderOptions};
use minipy_tier2::ir::Trace;
use minipy_tier2::{Backend, Entry, ExitLink, Stop};

pub struct X86Backend {
    arena: RefCell<Arena>,
    /// The code that starts a run. It is first in the arena, and is never cleared.
    enter: usize,
    enter_size: usize,
    /// The address and size of the last trace.
    last: Cell<(usize, usize)>,
}

impl X86Backend {
    /// `None` where the system refuses executable memory.
    pub fn new() -> Option<Self> {
        let (mut arena, code) = (Arena::new()?, emit::prologue());
        let enter = arena.add(&code)?;
        Some(Self { arena: RefCell::new(arena), enter, enter_size: code.len(), last: Cell::new((enter, 0)) })
    }
}

impl Backend for X86Backend {
    fn compile(&self, trace: &Trace, links: &[*const ExitLink]) -> Option<Entry> {
        let code = emit::trace(trace, links)?;
        let address = self.arena.borrow_mut().add(&code)?;
        self.last.set((address, code.len()));
        Entry::new(address)
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        // SAFETY: the prologue has this signature, and the caller vouches for the trace.
        Stop(unsafe { std::mem::transmute::<usize, extern "C" fn(usize, Entry) -> usize>(self.enter)(thread, entry) })
    }

    unsafe fn clear(&self) {
        self.arena.borrow_mut().truncate(self.enter_size);
    }

    fn disassemble_last(&self) -> String {
        let (arena, (address, size)) = (self.arena.borrow(), self.last.get());
        let decoder = Decoder::with_ip(64, arena.read(address, size), address as u64, DecoderOptions::NONE);
        decoder.into_iter().map(|instruction| format!("{:x}  {instruction}\n", instruction.ip())).collect()
    }
}
