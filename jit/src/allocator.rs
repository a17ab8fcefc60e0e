//! Register allocation: one scan along the trace, while its code is emitted.
//!
//! When no register is free, the value whose next use is farthest goes to the stack. Values never
//! change, so each is written there once at most. Constants take no register until one is needed.

use std::cmp::Reverse;

use minipy_tier2::ir::{Op, Trace, Type, Val};

use crate::machine::{
    Location, RBP, RBX, RDI, REGISTER_COUNT, RSI, Register, RegisterSet, SPILL_SLOTS,
    survives_calls,
};
use crate::places::Places;
use crate::uses::PendingUses;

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
    pending_uses: PendingUses,
    last_uses: Vec<usize>,
    registers: Places,
    slots: Places,
    /// Those that the current instruction is using.
    pinned: RegisterSet,
}

/// Where values are.
impl<'a> Allocator<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        Self {
            trace,
            pending_uses: PendingUses::new(trace),
            last_uses: trace.last_uses(),
            registers: Places::new(REGISTER_COUNT, trace.code.len()),
            slots: Places::new(0, trace.code.len()),
            pinned: RegisterSet::default(),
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
            Location::Spilled(self.slots.home(val).expect("a live value is somewhere"))
        }
    }

    fn holder(&self, register: Register) -> Option<Val> {
        self.registers.holder(register.into())
    }

    fn register_of(&self, val: Val) -> Option<Register> {
        Some(self.registers.home(val)? as Register)
    }

    pub fn has_overflowed(&self) -> bool {
        self.slots.count() > SPILL_SLOTS
    }

    /// The next instruction that needs the value in a register. `Enter` takes it from anywhere.
    fn next_use(&self, val: Val) -> Option<usize> {
        let user = *self.pending_uses.of(val).first()? as usize;
        (self.trace.code[user].op != Op::Enter).then_some(user)
    }

    fn forget(&mut self, val: Val) {
        self.registers.remove(val);
        self.slots.remove(val);
    }
}

/// One instruction.
impl Allocator<'_> {
    /// Keeps a register from being taken during the current instruction.
    pub fn pin(&mut self, register: Register) {
        self.pinned.insert(register);
    }

    pub fn unpin_all(&mut self) {
        self.pinned = RegisterSet::default();
    }

    /// A register for `val`, which is pinned, and the spill that freeing it takes.
    pub fn assign(&mut self, val: Val) -> (Register, Option<Spill>) {
        let class = match self.trace.type_of(val) {
            Type::Float => FLOATS,
            _ => GENERAL,
        };
        let unpinned = class
            .iter()
            .copied()
            .filter(|&it| !self.pinned.contains(it));
        let free = unpinned.clone().find(|&it| self.holder(it).is_none());
        let register = free
            .or_else(|| unpinned.min_by_key(|&it| self.cost_of_taking(it)))
            .expect("no instruction pins a whole class");

        let spill = self.evict(register);
        self.registers.put(val, register.into());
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
        match self.next_use(held) {
            Some(next_use) => Cost::NeededAt(Reverse(next_use)),
            None => Cost::NeededByExits,
        }
    }

    fn evict(&mut self, register: Register) -> Option<Spill> {
        let evicted = self.holder(register)?;
        self.registers.remove(evicted);
        if self.trace.known(evicted).is_some() || self.slots.home(evicted).is_some() {
            return None;
        }
        let slot = self.slots.first_free();
        self.slots.put(evicted, slot);
        Some(Spill { register, slot })
    }

    /// Gives `result` the register of an argument that its instruction is the last to need.
    pub fn take_over(&mut self, result: Val, arg: Val) -> Option<Register> {
        if self.last_uses[arg.index()] != result.index() {
            return None;
        }
        let register = self.register_of(arg)?;
        self.registers.remove(arg);
        self.registers.put(result, register.into());
        Some(register)
    }

    /// Frees what this instruction was the last to need.
    pub fn finish(&mut self, instruction: Val) {
        self.unpin_all();
        let trace = self.trace;
        let ins = &trace[instruction];
        for &arg in &ins.args {
            self.pending_uses.pass(arg);
        }
        // A variable that nothing reads lasts as far as the head of its loop.
        let variables = (ins.op == Op::Loop).then(|| trace.carries());
        for val in trace
            .uses(ins)
            .chain([instruction])
            .chain(variables.into_iter().flatten())
        {
            if self.last_uses[val.index()] <= instruction.index() {
                self.forget(val);
            }
        }
    }
}

/// Inputs.
impl Allocator<'_> {
    /// Keeps an input where the parent trace left it, and tells whether that place was free.
    pub fn claim(&mut self, input: Val, location: Location) -> bool {
        let (places, place) = match location {
            Location::Register(RBX) | Location::Constant(_) => return false,
            Location::Register(register) => (&mut self.registers, register.into()),
            Location::Spilled(slot) => (&mut self.slots, slot),
        };
        let is_free = places.holder(place).is_none();
        if is_free {
            places.put(input, place);
        }
        is_free
    }

    /// Chooses where a version finds its inputs, and gives those places by the inputs' numbers. Those
    /// that it needs soonest get registers. Any other has the slot of its number, where the trace
    /// that comes is likely to have it already.
    pub fn place_inputs(&mut self) -> Box<[Option<Location>]> {
        let mut inputs = Vec::new();
        for (input, ins) in self.trace.instructions() {
            if ins.op.is_input() {
                inputs.push((input, ins.imm as usize));
            }
        }
        let count = inputs.iter().map(|&(_, number)| number + 1).max();
        inputs.sort_by_key(|&(input, _)| self.next_use(input));

        let mut general = GENERAL[..GENERAL.len() - HEADROOM].iter();
        let mut floats = FLOATS[..FLOATS.len() - HEADROOM].iter();
        let mut places = vec![None; count.unwrap_or(0)];
        for (input, number) in inputs {
            let register = match self.trace.type_of(input) {
                _ if self.next_use(input).is_none() => None,
                Type::Float => floats.next(),
                _ => general.next(),
            };
            let place = register.map_or(Location::Spilled(number), |&it| Location::Register(it));
            self.claim(input, place);
            places[number] = Some(place);
        }
        places.into()
    }
}

/// Loops.
impl Allocator<'_> {
    /// Before a loop, frees the registers that it needs least.
    pub fn make_headroom(&mut self) -> Vec<Spill> {
        let mut spills = Vec::new();
        let is_crowded = self.registers.values().count() > GENERAL.len() / 2;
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

        for val in self.registers.values() {
            if self.trace[val].op.is_carry() {
                // A variable changes, so a second copy of it would go stale.
                self.slots.remove(val);
            } else if is_crowded
                && self.trace.known(val).is_none()
                && self.slots.home(val).is_none()
            {
                // Should the loop need its register for a while, that then takes no store.
                let slot = self.slots.first_free();
                self.slots.put(val, slot);
                let register = self.register_of(val).expect("it is in one");
                spills.push(Spill { register, slot });
            }
        }
        spills
    }

    /// A variable is written in each turn, which counts for half a use.
    fn worth_in_loop(&self, val: Val) -> usize {
        2 * self.pending_uses.of(val).len() + usize::from(self.trace[val].op.is_carry())
    }

    /// Where the head of a loop expects its variables, and whatever else is in a register.
    pub fn snapshot(&self) -> Vec<(Val, Location)> {
        let spilled_variables = self
            .slots
            .values()
            .filter(|&val| self.trace[val].op.is_carry());
        let expected = self.registers.values().chain(spilled_variables);
        expected.map(|val| (val, self.locate(val))).collect()
    }
}

/// Calls.
impl Allocator<'_> {
    /// The registers that a call made by instruction `caller` would destroy, and that still matter.
    pub fn at_risk(&self, caller: Val, after: AfterCall) -> RegisterSet {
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

    /// Frees every register that a call made by instruction `caller` would destroy.
    pub fn vacate(&mut self, caller: Val, after: AfterCall) -> Vec<Spill> {
        let at_risk = self.at_risk(caller, after).iter();
        let spills = at_risk.filter_map(|it| self.evict(it)).collect();
        for register in (0..REGISTER_COUNT as Register).filter(|&it| !survives_calls(it)) {
            if let Some(unneeded) = self.holder(register) {
                self.registers.remove(unneeded);
            }
        }
        spills
    }

    /// The values that are needed after this instruction, and that cannot be made again.
    pub fn survivors(&self, instruction: Val) -> Vec<Val> {
        let mut survivors: Vec<_> = self.registers.values().chain(self.slots.values()).collect();
        survivors.retain(|&val| {
            self.last_uses[val.index()] > instruction.index() && self.trace.known(val).is_none()
        });
        survivors.sort_unstable();
        survivors.dedup();
        survivors
    }

    /// Every register and slot has been overwritten. These values are to be put back, each in one place.
    pub fn keep_only(&mut self, survivors: &[Val]) {
        for val in self
            .registers
            .values()
            .chain(self.slots.values())
            .collect::<Vec<_>>()
        {
            if !survivors.contains(&val) {
                self.forget(val);
            } else if self.register_of(val).is_some() {
                self.slots.remove(val);
            }
        }
    }
}
