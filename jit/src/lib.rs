//! The x86-64 back end. It knows how words and headers are laid out, and nothing of Python's semantics.
//!
//! All traces run in one native frame, which [`X86Backend::run`] sets up, and jump to one another.
//! `rbx` holds the thread. `rax`, `rcx`, `rdx` and `xmm15` are scratch, and never hold an IR value.
//!
//! Each module uses only those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | `machine` | The registers, the flags, and the layout of the native frame |
//! | `arena` | Executable memory |
//! | `allocator` | Which value is in which register |
//! | `stubs` | How an exit stops a run |
//! | `emit` | The code for each operation |

#![allow(
    clippy::useless_conversion,
    reason = "`dynasm!` converts every register number"
)]

mod allocator;
mod arena;
mod emit;
mod machine;
mod stubs;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use arena::Arena;
use emit::SharedCode;
use iced_x86::{Decoder, DecoderOptions};
use minipy_tier2::ir::Trace;
use minipy_tier2::{Backend, Entry, ExitLink, MachineCode, Stop};
use stubs::Stubs;

pub struct X86Backend {
    arena: RefCell<Arena>,
    /// It is first in the arena, and is never cleared.
    shared: SharedCode,
    /// The stubs of the exits that have no side trace yet, by the address of their link.
    stubs: RefCell<BTreeMap<usize, Stubs>>,
    last: RefCell<MachineCode>,
    /// A profiler names code by its address, so memory is used again only when it runs short.
    pub spares_addresses: bool,
}

impl X86Backend {
    /// `None` where the system refuses executable memory.
    pub fn new() -> Option<Self> {
        let mut arena = Arena::new()?;
        let (code, shared) = SharedCode::assemble(arena.next_address());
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
    pub fn addresses(&self) -> Range<usize> {
        self.arena.borrow().addresses()
    }
}

/// Each instruction's address and text.
pub fn disassemble(code: &MachineCode) -> impl Iterator<Item = (usize, String)> {
    let decoder = Decoder::with_ip(
        u64::BITS,
        &code.bytes,
        code.address as u64,
        DecoderOptions::NONE,
    );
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
        let mut arena = self.arena.borrow_mut();
        let mut stubs = self.stubs.borrow_mut();
        let parent = parent.map(|link| link.as_ptr().addr());
        let ways_in = match parent {
            Some(link) => stubs.get(&link)?.as_slice(),
            None => &[],
        };

        let assembled = emit::assemble(trace, links, ways_in, arena.next_address(), self.shared)?;
        let address = arena.add(&assembled.code)?;
        for stub in assembled.stubs {
            stubs.entry(stub.link).or_default().push(stub);
        }
        if let Some(link) = parent {
            arena.redirect(&assembled.redirections)?;
            stubs.remove(&link);
        }

        self.last.replace(MachineCode {
            address,
            bytes: assembled.code,
            starts: assembled.starts,
        });
        Entry::new(address)
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        type Enter = extern "C" fn(thread: usize, entry: Entry) -> usize;

        // SAFETY: the prologue has this signature, and the caller vouches for the trace.
        let enter = unsafe { std::mem::transmute::<usize, Enter>(self.shared.enter) };
        Stop(enter(thread, entry))
    }

    unsafe fn clear(&self) {
        let mut arena = self.arena.borrow_mut();
        if !self.spares_addresses || arena.is_half_full() {
            arena.truncate(self.shared.size);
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
