//! Register allocation: one scan along the trace, while its code is emitted.
//!
//! When no register is free, the value whose next use is farthest goes to the stack. Values never
//! change, so each is written there once at most. Constants take no register until one is needed.

use std::cmp::Reverse;

use minipy_tier2::ir::{Op, Trace, Type, Val};

use crate::machine::{
    Location, RBP, RBX, RDI, REGISTER_COUNT, RSI, Register, SPILL_SLOTS, survives_calls,
};

/// In order of preference. Those that survive calls come first.
const GENERAL: &[Register] = &[RBP, 12, 13, 14, 15, RSI, RDI, 8, 9, 10, 11];
/// `xmm0` to `xmm14`.
const FLOATS: &[Register] = &[16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];
/// How many registers of each class a loop starts with free, for its own temporaries.
const HEADROOM: usize = 3;

/// A register whose contents must be written to a slot, before anything overwrites them.
pub struct Spill {
    pub register: Register,
    pub slot: usize,
}

/// What taking a register would cost, from the least to the most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Free,
    /// Its constant can be made again.
    Constant,
    /// Only exits need its value, and they can take that from the stack.
    NeededByExits,
    /// The sooner the worse.
    NeededAt(Reverse<usize>),
}

/// Which values must come through a call that an instruction makes.
#[derive(Clone, Copy, PartialEq)]
pub enum AfterCall {
    /// Those that later instructions need.
    GoesOn,
    /// Also those that this instruction needs, because it may still exit.
    MayExit,
}

pub struct Allocator<'a> {
    trace: &'a Trace,
    /// For each value, the instructions that still take it as an argument, last first.
    pending_uses: Vec<Vec<usize>>,
    last_uses: Vec<usize>,
    holders: [Option<Val>; REGISTER_COUNT],
    slots: Vec<Option<Val>>,
    /// A bit for each register that the current instruction is using.
    pinned: u32,
}

impl<'a> Allocator<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let mut pending_uses = vec![Vec::new(); trace.code.len()];
        for (user, ins) in trace.instructions().rev() {
            for arg in &ins.args {
                pending_uses[arg.index()].push(user.index());
            }
        }
        Self {
            trace,
            pending_uses,
            last_uses: trace.last_uses(),
            holders: [None; REGISTER_COUNT],
            slots: Vec::new(),
            pinned: 0,
        }
    }

    pub fn locate(&self, val: Val) -> Location {
        if let Some(register) = self.register_of(val) {
            Location::Register(register)
        } else if self.trace[val].op == Op::Thread {
            Location::Register(RBX)
        } else if let Some(bits) = self.trace.known(val) {
            Location::Constant(bits)
        } else {
            Location::Spilled(self.slot_of(val).expect("a live value is somewhere"))
        }
    }

    fn holder(&self, register: Register) -> Option<Val> {
        self.holders[usize::from(register)]
    }

    fn register_of(&self, val: Val) -> Option<Register> {
        let register = self
            .holders
            .iter()
            .position(|&holder| holder == Some(val))?;
        Some(register as Register)
    }

    fn slot_of(&self, val: Val) -> Option<usize> {
        self.slots.iter().position(|&slot| slot == Some(val))
    }

    /// Keeps a register from being taken during the current instruction.
    pub fn pin(&mut self, register: Register) {
        self.pinned |= 1 << register;
    }

    pub fn unpin_all(&mut self) {
        self.pinned = 0;
    }

    fn is_pinned(&self, register: Register) -> bool {
        self.pinned & (1 << register) != 0
    }

    /// A register for `val`, which is pinned, and the spill that freeing it takes.
    pub fn assign(&mut self, val: Val) -> (Register, Option<Spill>) {
        let class = match self.trace.type_of(val) {
            Type::Float => FLOATS,
            _ => GENERAL,
        };
        let register = class
            .iter()
            .copied()
            .filter(|&register| !self.is_pinned(register))
            .min_by_key(|&register| self.cost_of_taking(register))
            .expect("no instruction pins a whole class");

        let spill = self.evict(register);
        self.holders[usize::from(register)] = Some(val);
        self.pin(register);
        (register, spill)
    }

    fn cost_of_taking(&self, register: Register) -> Cost {
        let Some(held) = self.holder(register) else {
            return Cost::Free;
        };
        if self.trace.known(held).is_some() {
            return Cost::Constant;
        }
        match self.pending_uses[held.index()].last() {
            Some(&next_use) => Cost::NeededAt(Reverse(next_use)),
            None => Cost::NeededByExits,
        }
    }

    fn evict(&mut self, register: Register) -> Option<Spill> {
        let evicted = self.holders[usize::from(register)].take()?;
        if self.trace.known(evicted).is_some() || self.slot_of(evicted).is_some() {
            return None;
        }
        let free = self.slots.iter().position(Option::is_none);
        let slot = free.unwrap_or(self.slots.len());
        *self.slot_mut(slot) = Some(evicted);
        Some(Spill { register, slot })
    }

    fn slot_mut(&mut self, slot: usize) -> &mut Option<Val> {
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, None);
        }
        &mut self.slots[slot]
    }

    pub fn has_overflowed(&self) -> bool {
        self.slots.len() > SPILL_SLOTS
    }

    /// Keeps an input where the parent trace left it, and tells whether that place was free.
    pub fn claim(&mut self, input: Val, location: Location) -> bool {
        let place = match location {
            Location::Register(RBX) | Location::Constant(_) => return false,
            Location::Register(register) => &mut self.holders[usize::from(register)],
            Location::Spilled(slot) => self.slot_mut(slot),
        };
        *place.get_or_insert(input) == input
    }

    /// Gives `result` the register of an argument that its instruction is the last to need.
    pub fn take_over(&mut self, result: Val, arg: Val) -> Option<Register> {
        if self.last_uses[arg.index()] != result.index() {
            return None;
        }
        let register = self.register_of(arg)?;
        self.holders[usize::from(register)] = Some(result);
        Some(register)
    }

    /// Before a loop, frees the registers that it needs least.
    pub fn make_headroom(&mut self) -> Vec<Spill> {
        let mut spills = Vec::new();
        for class in [GENERAL, FLOATS] {
            let mut held = Vec::new();
            for &register in class {
                if let Some(val) = self.holder(register) {
                    held.push((self.worth_in_loop(val), register));
                }
            }
            held.sort_unstable_by_key(|&worth_and_register| Reverse(worth_and_register));

            for (rank, (worth, register)) in held.into_iter().enumerate() {
                if worth == 0 || rank >= class.len() - HEADROOM {
                    spills.extend(self.evict(register));
                }
            }
        }

        // A variable changes, so a second copy of it would go stale.
        for carry in self.trace.carries() {
            if self.register_of(carry).is_some()
                && let Some(slot) = self.slot_of(carry)
            {
                self.slots[slot] = None;
            }
        }
        spills
    }

    /// A variable is written in each turn, which counts for half a use.
    fn worth_in_loop(&self, val: Val) -> usize {
        2 * self.pending_uses[val.index()].len() + usize::from(self.trace[val].op.is_carry())
    }

    /// Where the head of a loop expects its variables, and whatever else is in a register.
    pub fn snapshot(&self) -> Vec<(Val, Location)> {
        let in_registers = self.holders.iter().flatten();
        let spilled = self.slots.iter().flatten();
        let spilled_variables = spilled.filter(|&&val| self.trace[val].op.is_carry());
        in_registers
            .chain(spilled_variables)
            .map(|&val| (val, self.locate(val)))
            .collect()
    }

    /// The registers that a call made by instruction `caller` would destroy, and that still matter.
    pub fn at_risk(&self, caller: Val, after: AfterCall) -> Vec<Register> {
        let needed_from = match after {
            AfterCall::GoesOn => caller.index() + 1,
            AfterCall::MayExit => caller.index(),
        };
        let is_needed = |val: Val| val != caller && self.last_uses[val.index()] >= needed_from;
        (0..REGISTER_COUNT as Register)
            .filter(|&register| {
                !survives_calls(register) && self.holder(register).is_some_and(is_needed)
            })
            .collect()
    }

    /// Frees what this instruction was the last to need.
    pub fn finish(&mut self, instruction: Val) {
        self.unpin_all();
        for arg in &self.trace[instruction].args {
            self.pending_uses[arg.index()].pop();
        }
        for place in self.holders.iter_mut().chain(&mut self.slots) {
            if place.is_some_and(|val| self.last_uses[val.index()] <= instruction.index()) {
                *place = None;
            }
        }
    }
}
