//! Inserts reference counting, as little as is safe.
//!
//! A loaded value is *borrowed*: whatever it was loaded from keeps it alive. It is retained only if
//! it is still needed when that could stop being so: at a store that may overwrite a link in the
//! chain that leads to it, at the release of an object in that chain, or at a leaf call. An *owned*
//! value is released after its last use, unless that use is a store, which takes over the count.

use minipy_vm::heap::word;
use minipy_vm::interp::State;

use super::copier::{Copier, REMOVED};
use crate::ir::{AliasClass, Effect, Field, Form, Ins, MayBeTagged, Op, Trace, Type, Val, verify};

/// What keeps a value alive.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Needs no counting by the trace.
    Free,
    Owned,
    /// From `lender`, which has it in this memory. A field that never changes has no class.
    Borrowed {
        memory: Option<AliasClass>,
        lender: Val,
    },
    /// Borrowed by the parent trace, from who knows where.
    Inherited,
}

/// Something that may take away a count that a borrow relies on.
#[derive(Clone, Copy, PartialEq)]
enum Threat {
    Overwrite(AliasClass),
    Release(Val),
    Call(Effect),
    Anything,
}

/// What a value has been proved to be.
#[derive(Clone, Copy, PartialEq)]
enum Representation {
    Unknown,
    Pointer,
    Tagged,
    /// An integer or a float, of which few are objects.
    Number,
}

struct Counter<'a> {
    copy: Copier<'a>,
    last_uses: Vec<usize>,
    holds: Vec<Hold>,
    representations: Vec<Representation>,
    /// The objects that are still needed, or still owned.
    live: Vec<Val>,
    is_in_loop: bool,
    /// An object may have died since the last `Settle`.
    may_have_destroyed: bool,
    /// What the loop needs in every turn and may threaten, and so must own before it starts.
    endangered: Vec<Val>,
}

/// From the residual trace to the lowered one.
pub fn insert_counts(residual: &Trace) -> Trace {
    let mut counter = Counter::run(residual, Vec::new());
    // What a loop endangers is known only at its end, and must be retained before its start.
    if !counter.endangered.is_empty() {
        counter = Counter::run(residual, counter.endangered);
    }
    let lowered = counter.copy.out;
    debug_assert_eq!(verify(&lowered, Form::Lowered), Ok(()), "{lowered}");
    lowered
}

impl<'a> Counter<'a> {
    fn run(source: &'a Trace, endangered: Vec<Val>) -> Self {
        let mut counter = Self {
            copy: Copier::new(source),
            last_uses: source.last_uses(),
            holds: Vec::with_capacity(source.code.len()),
            representations: vec![Representation::Unknown; source.code.len()],
            live: Vec::new(),
            is_in_loop: false,
            may_have_destroyed: true,
            endangered,
        };
        // Inputs are read first, before any call can reuse their memory, and before any exit.
        let last_input = source.code.iter().rposition(|ins| ins.op.is_input());
        for (index, ins) in source.code.iter().enumerate() {
            counter.copy.follow_origins();
            counter.instruction(index, ins);
            if last_input.is_none_or(|last| index >= last) && !ins.op.ends_trace() {
                counter.release_dead(index);
            }
        }
        counter
    }

    fn instruction(&mut self, index: usize, ins: &Ins) {
        self.prepare_for(index, ins);
        let result = match ins.op {
            Op::InitObj | Op::InitItem => self.initialize(index, ins),
            Op::StoreObj | Op::StoreItem | Op::StoreEntry => self.overwrite(index, ins),
            Op::Settle => self.settle(ins),
            _ => self.emit(ins),
        };
        self.may_have_destroyed |= ins.op.may_release();
        self.copy.advance(result);

        let val = Val::at(index);
        let hold = self.hold_of(ins);
        self.holds.push(hold);
        if hold != Hold::Free {
            self.live.push(val);
        }
        self.learn_representation(val, ins);
    }

    /// Takes the counts that must be held before this instruction.
    fn prepare_for(&mut self, index: usize, ins: &Ins) {
        let source = self.copy.source;
        match ins.op {
            Op::CallLeaf | Op::CallUpdate => self.protect(Threat::Call(ins.op.effect()), index),
            // A suspended generator may die, and its frame with it.
            Op::Store8
                if ins.field() == Field::FRAME_STATE
                    && source.known(ins.args[1]) == Some(State::Suspended as i64) =>
            {
                self.protect(Threat::Anything, index);
            }
            Op::Loop => {
                for val in self.endangered.clone() {
                    self.own(val);
                }
                self.is_in_loop = true;
            }
            Op::Call => self.prepare_for_call(index, ins),
            Op::CarryObj | Op::Repeat | Op::Enter | Op::Return => {
                for &arg in &ins.args {
                    if source.type_of(arg) == Type::Obj {
                        self.give(arg, index);
                    }
                }
            }
            _ => {}
        }
    }

    /// What its exit passes must last until the callee returns, whatever that does with its arguments.
    fn prepare_for_call(&mut self, index: usize, call: &Ins) {
        let source = self.copy.source;
        self.protect(Threat::Call(Effect::Leaf), index);
        let waiting = source.exit_of(call).map_or(&[][..], |exit| &exit.values);
        for &arg in call
            .args
            .iter()
            .filter(|&&arg| source.type_of(arg) == Type::Obj)
        {
            if waiting.contains(&arg) {
                self.count(Op::Retain, arg);
            } else {
                self.give(arg, index);
            }
        }
    }

    fn hold_of(&self, ins: &Ins) -> Hold {
        match ins.op {
            Op::LoadObj | Op::LoadItem | Op::LoadEntry => Hold::Borrowed {
                memory: Some(self.copy.source.alias_class(ins)),
                lender: ins.last_arg(),
            },
            Op::LoadFixed => Hold::Borrowed {
                memory: None,
                lender: ins.args[0],
            },
            Op::Input => Hold::Inherited,
            op if op.gives_count() => Hold::Owned,
            _ => Hold::Free,
        }
    }

    fn learn_representation(&mut self, val: Val, ins: &Ins) {
        use Representation::{Number, Pointer, Tagged};

        let (subject, proved) = match ins.op {
            Op::Const if ins.imm as u64 & word::POINTER_MASK == 0 => (val, Pointer),
            Op::Const | Op::BoxBool => (val, Tagged),
            Op::New | Op::NewGenerator => (val, Pointer),
            Op::GuardShape | Op::GuardLastingShape => (ins.args[0], Pointer),
            Op::UnboxInt | Op::UnboxBool => (ins.args[0], Tagged),
            Op::BoxInt | Op::BoxFloat => (val, Number),
            Op::UnboxFloat => (ins.args[0], Number),
            _ => return,
        };
        self.representations[subject.index()] = proved;
    }

    /// Gives the instruction's exit the counts that are outstanding there.
    fn emit(&mut self, ins: &Ins) -> Val {
        let translated = self.copy.translate(ins);
        let Some(exit) = ins.exit else {
            return self.copy.out.push(translated);
        };

        let mut exit = self.copy.translate_exit(exit);
        exit.owned = vec![false; exit.values.len()];
        for &val in &self.live {
            let is_tagged = self.representations[val.index()] == Representation::Tagged;
            if is_tagged || !self.is_owned(val) {
                continue;
            }
            let val = self.copy.renamed(val);
            match exit.values.iter().position(|&passed| passed == val) {
                Some(position) => exit.owned[position] = true,
                None => {
                    exit.values.push(val);
                    exit.owned.push(true);
                }
            }
        }
        self.copy.emit_with_exit(translated, exit)
    }

    /// A poll, unless no finalizer can have come due.
    fn settle(&mut self, settle: &Ins) -> Val {
        if !std::mem::take(&mut self.may_have_destroyed) {
            return REMOVED;
        }
        self.emit(&Ins {
            op: Op::Poll,
            ..settle.clone()
        })
    }

    fn initialize(&mut self, index: usize, store: &Ins) -> Val {
        self.give_to_store(index, store);
        self.emit(store)
    }

    /// The old value is released last, when the memory no longer leads to it.
    fn overwrite(&mut self, index: usize, store: &Ins) -> Val {
        let source = self.copy.source;
        let is_any_register = source[store.args[0]].op == Op::Offset;
        let threat = if is_any_register {
            Threat::Anything
        } else {
            Threat::Overwrite(source.alias_class(store))
        };
        self.protect(threat, index + 1);
        self.give_to_store(index, store);

        let (take, init) = match store.op {
            Op::StoreItem => (Op::TakeItem, Op::InitItem),
            _ => (Op::TakeObj, Op::InitObj),
        };
        let Ins { mut args, imm, .. } = self.copy.translate(store);
        if store.op == Op::StoreEntry {
            // The dict was named only so that it lives until here.
            args.remove(1);
        }
        let address = &args[..args.len() - 1];
        // What a number replaces is mostly another.
        let may_be_tagged = match self.representations[store.last_arg().index()] {
            Representation::Number => MayBeTagged::Mostly,
            _ => MayBeTagged::Yes,
        };
        let out = &mut self.copy.out;
        let old = out.emit_with(take, address, imm);
        out.emit_with(init, &args, imm);
        out.emit_with(Op::Release, &[old], may_be_tagged)
    }

    fn give_to_store(&mut self, index: usize, store: &Ins) {
        let value = store.last_arg();
        if value == store.args[0] {
            // An object that is stored in itself must outlive the store.
            self.count(Op::Retain, value);
        } else {
            self.give(value, index);
        }
    }

    /// Provides the count that instruction `index` keeps of a value: the trace's own, if it is done with it.
    fn give(&mut self, value: Val, index: usize) {
        if self.is_owned(value)
            && self.last_uses[value.index()] == index
            && let Some(position) = self.live.iter().position(|&live| live == value)
        {
            self.live.remove(position);
            self.protect(Threat::Release(value), index + 1);
        } else {
            self.count(Op::Retain, value);
        }
    }

    /// The newest go first.
    fn release_dead(&mut self, index: usize) {
        while let Some(position) = self
            .live
            .iter()
            .rposition(|val| self.last_uses[val.index()] <= index)
        {
            let val = self.live.remove(position);
            if self.is_owned(val) {
                self.protect(Threat::Release(val), index + 1);
                self.count(Op::Release, val);
            }
        }
    }

    /// Takes ownership of whatever is needed from instruction `from` on, and might not survive.
    fn protect(&mut self, threat: Threat, from: usize) {
        for position in 0..self.live.len() {
            let val = self.live[position];
            if self.last_uses[val.index()] >= from
                && !self.is_owned(val)
                && self.is_threatened(val, threat)
            {
                self.own(val);
            }
        }
    }

    /// Follows the chain of lenders, as far as one that is owned.
    fn is_threatened(&self, mut val: Val, threat: Threat) -> bool {
        loop {
            match self.holds[val.index()] {
                Hold::Free => return false,
                Hold::Owned => return threat == Threat::Release(val),
                Hold::Inherited => return true,
                Hold::Borrowed { memory, .. } if threat.may_overwrite(memory) => return true,
                Hold::Borrowed { lender, .. } => val = lender,
            }
        }
    }

    fn is_owned(&self, val: Val) -> bool {
        self.holds[val.index()] == Hold::Owned
    }

    fn own(&mut self, val: Val) {
        let is_needed_by_every_turn = self.last_uses[val.index()] == self.last_uses.len();
        if self.is_in_loop && is_needed_by_every_turn {
            self.endangered.push(val);
        }
        if !self.is_owned(val) {
            self.holds[val.index()] = Hold::Owned;
            self.count(Op::Retain, val);
        }
    }

    /// Writes a `Retain` or a `Release`, unless the value has no count.
    fn count(&mut self, op: Op, val: Val) {
        let may_be_tagged = match self.representations[val.index()] {
            Representation::Tagged => return,
            Representation::Pointer => MayBeTagged::No,
            Representation::Number => MayBeTagged::Mostly,
            Representation::Unknown => MayBeTagged::Yes,
        };
        self.may_have_destroyed |= op == Op::Release && may_be_tagged != MayBeTagged::Mostly;
        let val = self.copy.renamed(val);
        self.copy.out.emit_with(op, &[val], may_be_tagged);
    }
}

impl Threat {
    fn may_overwrite(self, memory: Option<AliasClass>) -> bool {
        match self {
            Self::Overwrite(written) => memory == Some(written),
            Self::Call(effect) => memory.is_some_and(|memory| memory.is_changed_by(effect)),
            Self::Release(_) => false,
            Self::Anything => true,
        }
    }
}
