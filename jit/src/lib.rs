//! The x86-64 back end. It knows how words and headers are laid out, and nothing of Python's semantics.
//!
//! All traces run in one native frame, which [`X86Backend::run`] sets up, and jump to one another.
//! `rbx` holds the thread. `rax`, `rcx`, `rdx` and `xmm15` are scratch, and never hold an IR value.

#![allow(
    clippy::useless_conversion,
    reason = "`dynasm!` converts every register number"
)]

mod arena;
mod emit;
mod exits;
mod registers;

use std::cell::RefCell;
use std::collections::BTreeMap;

use arena::Arena;
use emit::Shared;
use exits::Stubs;
use iced_x86::{Decoder, DecoderOptions};
use minipy_tier2::ir::Trace;
use minipy_tier2::{Backend, Entry, ExitLink, MachineCode, Stop};

pub struct X86Backend {
    arena: RefCell<Arena>,
    /// It is first in the arena, and is never cleared.
    shared: Shared,
    /// The stubs of the exits that have no side trace yet, by link.
    stubs: RefCell<BTreeMap<usize, Stubs>>,
    last: RefCell<MachineCode>,
    /// A profiler names code by its address, so memory is used again only when it runs short.
    pub spares_addresses: bool,
}

impl X86Backend {
    /// `None` where the system refuses executable memory.
    pub fn new() -> Option<Self> {
        let mut arena = Arena::new()?;
        let (code, shared) = emit::shared(arena.next_address());
        arena.add(&code)?;
        Some(Self {
            arena: RefCell::new(arena),
            shared,
            stubs: RefCell::default(),
            last: RefCell::default(),
            spares_addresses: false,
        })
    }

    /// Where all code is, now and later.
    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.arena.borrow().addresses()
    }
}

/// Each instruction's address and text.
pub fn disassemble(code: &MachineCode) -> impl Iterator<Item = (usize, String)> {
    let decoder = Decoder::with_ip(64, &code.bytes, code.address as u64, DecoderOptions::NONE);
    decoder
        .into_iter()
        .map(|instruction| (instruction.ip() as usize, instruction.to_string()))
}

impl Backend for X86Backend {
    fn compile(
        &self,
        trace: &Trace,
        links: &[*const ExitLink],
        parent: Option<&ExitLink>,
    ) -> Option<Entry> {
        let (mut arena, mut stubs) = (self.arena.borrow_mut(), self.stubs.borrow_mut());
        let parent = parent.map(|link| link.as_ptr() as usize);
        let ways_in = parent.map_or(Some(&[][..]), |link| stubs.get(&link).map(Stubs::as_slice))?;
        let compiled = emit::trace(trace, links, ways_in, arena.next_address(), self.shared)?;
        let address = arena.add(&compiled.code)?;
        compiled
            .stubs
            .into_iter()
            .for_each(|stub| stubs.entry(stub.link).or_default().push(stub));
        if let Some(link) = parent {
            arena.redirect(&compiled.redirections)?;
            stubs.remove(&link);
        }
        self.last.replace(MachineCode {
            address,
            bytes: compiled.code,
            starts: compiled.starts,
        });
        Entry::new(address)
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        // SAFETY: the prologue has this signature, and the caller vouches for the trace.
        Stop(unsafe {
            std::mem::transmute::<usize, extern "C" fn(usize, Entry) -> usize>(self.shared.enter)(
                thread, entry,
            )
        })
    }

    unsafe fn clear(&self) {
        if !self.spares_addresses || self.arena.borrow().is_half_full() {
            self.arena.borrow_mut().truncate(self.shared.size);
        }
        self.stubs.take();
    }

    fn last_code(&self) -> MachineCode {
        self.last.borrow().clone()
    }

    fn disassemble_last(&self) -> String {
        disassemble(&self.last.borrow())
            .map(|(address, text)| format!("{address:x}  {text}\n"))
            .collect()
    }
}
