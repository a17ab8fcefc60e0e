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
//! | `uses`, `places` | What needs each value next, and what each register and slot holds |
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
mod places;
mod stubs;
mod uses;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use arena::{Arena, Redirection};
use emit::{Entrance, SharedCode};
use iced_x86::{Decoder, DecoderOptions};
use minipy_tier2::ir::Trace;
use minipy_tier2::{Backend, Entry, ExitLink, MachineCode, Stop};
use stubs::Stubs;

pub struct X86Backend {
    arena: RefCell<Arena>,
    /// It is first in the arena, and is never freed.
    shared: SharedCode,
    /// The end of each trace's code, by its start.
    ends: RefCell<BTreeMap<usize, usize>>,
    /// The stubs of each exit, by the address of its link.
    stubs: RefCell<BTreeMap<usize, Stubs>>,
    /// For each exit that has a side trace, what would lead its jumps back to its stubs.
    ways_back: RefCell<BTreeMap<usize, Vec<Redirection>>>,
    /// Those of the traces that have no parent, by their entries.
    entrances: RefCell<BTreeMap<usize, Entrance>>,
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
        arena.publish()?;
        Some(Self {
            arena: RefCell::new(arena),
            shared,
            ends: RefCell::default(),
            stubs: RefCell::default(),
            ways_back: RefCell::default(),
            entrances: RefCell::default(),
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

        if !self.spares_addresses {
            arena.prefer_earlier_gap();
        }
        let mut entrances = self.entrances.borrow_mut();
        let assemble = |base| emit::assemble(trace, links, ways_in, &entrances, base, self.shared);
        let mut assembled = assemble(arena.next_address())?;
        // Code has the same size at any aligned address.
        if !arena.fits(assembled.code.len()) && arena.make_room(assembled.code.len()) {
            assembled = assemble(arena.next_address())?;
        }
        let Range {
            start: address,
            end,
        } = arena.add(&assembled.code)?;
        self.ends.borrow_mut().insert(address, end);

        for stub in assembled.stubs {
            stubs.entry(stub.link).or_default().push(stub);
        }
        if let Some(link) = parent {
            arena.redirect(&mut assembled.redirections);
            self.ways_back
                .borrow_mut()
                .insert(link, assembled.redirections);
        } else {
            entrances.insert(address, assembled.entrance);
        }
        self.last.replace(MachineCode {
            address,
            bytes: assembled.code,
            starts: assembled.starts,
        });
        Entry::new(address)
    }

    fn publish(&self) -> bool {
        self.arena.borrow_mut().publish().is_some()
    }

    unsafe fn run(&self, entry: Entry, thread: usize) -> Stop {
        type Enter = extern "C" fn(thread: usize, entry: Entry) -> usize;

        // SAFETY: the prologue has this signature, and the caller vouches for the trace.
        let enter = unsafe { std::mem::transmute::<usize, Enter>(self.shared.enter) };
        Stop(enter(thread, entry))
    }

    fn is_full(&self) -> bool {
        self.arena.borrow().is_full()
    }

    fn unlink(&self, exit: &ExitLink) {
        if let Some(mut way_back) = self.ways_back.borrow_mut().remove(&exit.as_ptr().addr()) {
            self.arena.borrow_mut().redirect(&mut way_back);
            assert!(self.publish(), "the system has let code be written before");
        }
    }

    unsafe fn free(&self, entry: Entry, links: &[*const ExitLink]) {
        for link in links {
            self.stubs.borrow_mut().remove(&link.addr());
            self.ways_back.borrow_mut().remove(&link.addr());
        }
        self.entrances.borrow_mut().remove(&entry.get());
        if let Some(end) = self.ends.borrow_mut().remove(&entry.get()) {
            self.arena.borrow_mut().add_gap(entry.get()..end);
        }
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
