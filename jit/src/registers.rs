//! Register allocation: one scan along the trace, while its code is emitted.
//!
//! When no register is free, the value whose next use is farthest goes to the stack. Values never
//! change, so each is written there once at most. Constants take no register until one is needed.

use minipy_tier2::ir::{Op, Trace, Type, Val};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RBX: u8 = 3;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
/// The SSE registers are numbered after the general ones.
pub const XMM0: u8 = 16;
pub const SPILL_SLOTS: usize = 384;

/// Those that calls preserve come first.
const GENERAL: [u8; 11] = [5, 12, 13, 14, 15, RSI, RDI, 8, 9, 10, 11];
const PRESERVED: usize = 5;
const FLOATS: [u8; 15] = [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];
/// How many registers of each class a loop starts with free, for its own temporaries.
const HEADROOM: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(u8),
    Spilled(usize),
    Constant(i64),
}

pub struct Registers<'a> {
    trace: &'a Trace,
    /// For each value, the instructions that still take it as an argument, last first.
    pending_uses: Vec<Vec<usize>>,
    last_uses: Vec<usize>,
    holders: [Option<Val>; 32],
    slots: Vec<Option<Val>>,
    /// The registers that the current instruction is using.
    pinned: u32,
}

impl<'a> Registers<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let mut pending_uses = vec![Vec::new(); trace.code.len()];
        trace
            .code
            .iter()
            .enumerate()
            .rev()
            .for_each(|(index, ins)| {
                ins.args
                    .iter()
                    .for_each(|arg| pending_uses[arg.index()].push(index))
            });
        Self {
            trace,
            pending_uses,
            last_uses: trace.last_uses(),
            holders: [None; 32],
            slots: Vec::new(),
            pinned: 0,
        }
    }

    pub fn locate(&self, val: Val) -> Location {
        let register = self
            .holders
            .iter()
            .position(|holder| *holder == Some(val))
            .map(|register| register as u8);
        match register.or((self.trace[val].op == Op::Thread).then_some(RBX)) {
            Some(register) => Location::Register(register),
            None => self.trace.known(val).map_or_else(
                || Location::Spilled(self.slot_of(val).expect("a live value is somewhere")),
                Location::Constant,
            ),
        }
    }

    fn slot_of(&self, val: Val) -> Option<usize> {
        self.slots.iter().position(|slot| *slot == Some(val))
    }

    pub fn pin(&mut self, register: u8) {
        self.pinned |= 1 << register;
    }

    /// A register for `val`, and the slot that its present contents must first be written to.
    pub fn assign(&mut self, val: Val) -> (u8, Option<usize>) {
        let class = if self.trace[val].op.result() == Type::Float {
            &FLOATS[..]
        } else {
            &GENERAL
        };
        let distance = |register: &u8| match self.holders[usize::from(*register)] {
            None => usize::MAX,
            Some(held) if self.trace.known(held).is_some() => usize::MAX - 1,
            Some(held) => self.pending_uses[held.index()]
                .last()
                .copied()
                .unwrap_or(usize::MAX - 2),
        };
        let usable = class
            .iter()
            .copied()
            .filter(|register| self.pinned & 1 << register == 0);
        let register = usable
            .rev()
            .max_by_key(distance)
            .expect("no instruction pins a whole class");
        let spill = self.evict(register);
        self.holders[usize::from(register)] = Some(val);
        self.pin(register);
        (register, spill)
    }

    /// Frees a register, and gives the slot that its contents must be written to.
    fn evict(&mut self, register: u8) -> Option<usize> {
        let evicted = self.holders[usize::from(register)].take()?;
        (self.trace.known(evicted).is_none() && self.slot_of(evicted).is_none())
            .then(|| self.new_slot(evicted))
    }

    /// Finds an input where the parent trace left it, unless that place is taken.
    pub fn claim(&mut self, val: Val, location: Location) -> bool {
        let place = match location {
            Location::Register(RBX) | Location::Constant(_) => return false,
            Location::Register(register) => &mut self.holders[usize::from(register)],
            Location::Spilled(slot) => {
                self.slots.resize(self.slots.len().max(slot + 1), None);
                &mut self.slots[slot]
            }
        };
        *place.get_or_insert(val) == val
    }

    pub fn unpin_all(&mut self) {
        self.pinned = 0;
    }

    /// Before a loop, spills what it needs least. Gives the stores that this takes.
    pub fn make_headroom(&mut self) -> Vec<(u8, usize)> {
        let mut spills = Vec::new();
        for class in [&GENERAL[..], &FLOATS] {
            let worth = |val: Val| {
                2 * self.pending_uses[val.index()].len()
                    + usize::from(self.trace[val].op.is_carry())
            };
            let mut held: Vec<_> = class
                .iter()
                .filter_map(|&register| {
                    Some((worth(self.holders[usize::from(register)]?), register))
                })
                .collect();
            held.sort_unstable_by(|a, b| b.cmp(a));
            for (rank, (worth, register)) in held.into_iter().enumerate() {
                if worth == 0 || rank >= class.len() - HEADROOM {
                    spills.extend(self.evict(register).map(|slot| (register, slot)));
                }
            }
        }
        // A variable changes, so a second copy of it would go stale.
        for slot in &mut self.slots {
            slot.take_if(|val| {
                self.trace[*val].op.is_carry() && self.holders.contains(&Some(*val))
            });
        }
        spills
    }

    /// Where the head of a loop expects its variables, and whatever else is in a register.
    pub fn snapshot(&self) -> Vec<(Val, Location)> {
        let spilled = self
            .slots
            .iter()
            .flatten()
            .filter(|&&val| self.trace[val].op.is_carry());
        self.holders
            .iter()
            .flatten()
            .chain(spilled)
            .map(|&val| (val, self.locate(val)))
            .collect()
    }

    /// Gives `val` the register of an argument that instruction `index` is the last to need.
    pub fn inherit(&mut self, val: Val, arg: Val, index: usize) -> Option<u8> {
        let register = self
            .holders
            .iter()
            .position(|holder| *holder == Some(arg))
            .filter(|_| self.last_uses[arg.index()] == index)?;
        self.holders[register] = Some(val);
        Some(register as u8)
    }

    fn new_slot(&mut self, val: Val) -> usize {
        let slot = self
            .slots
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.slots.len());
        self.slots.resize(self.slots.len().max(slot + 1), None);
        self.slots[slot] = Some(val);
        slot
    }

    pub fn has_overflowed(&self) -> bool {
        self.slots.len() > SPILL_SLOTS
    }

    /// The registers that a call made by instruction `index` would destroy, and that still matter.
    pub fn at_risk(&self, index: usize, including_own: bool) -> Vec<u8> {
        let is_needed = |val: Val| {
            val.index() != index && self.last_uses[val.index()] + usize::from(including_own) > index
        };
        (0..32)
            .filter(|register| {
                !GENERAL[..PRESERVED].contains(register)
                    && self.holders[usize::from(*register)].is_some_and(is_needed)
            })
            .collect()
    }

    /// Frees what instruction `index` was the last to need.
    pub fn finish(&mut self, index: usize) {
        self.pinned = 0;
        self.trace.code[index]
            .args
            .iter()
            .for_each(|arg| _ = self.pending_uses[arg.index()].pop());
        self.holders
            .iter_mut()
            .chain(&mut self.slots)
            .for_each(|place| _ = place.take_if(|val| self.last_uses[val.index()] <= index));
    }
}
