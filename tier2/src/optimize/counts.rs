//! Inserts reference counting, as little as is safe.
//!
//! A loaded value is *borrowed*: whatever it was loaded from keeps it alive. It is retained only if
//! it is still needed when that could stop being so: at a store that may overwrite a link in the
//! chain that leads to it, at the release of an object in that chain, or at a leaf call. An *owned*
//! value is released after its last use, unless that use is a store, which takes over the count.

use minipy_vm::heap::word;
use minipy_vm::interp::{Frame, State};

use super::Copier;
use crate::ir::{Effect, Ins, Op, Place, Trace, Type, Val};

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Needs no counting by the trace.
    Free,
    Owned,
    /// From a place in `parent`. A field that never changes has no place.
    Borrowed {
        place: Option<Place>,
        parent: Val,
    },
    /// By the parent trace, from who knows where.
    Inherited,
}

#[derive(Clone, Copy)]
enum Threat {
    Overwrite(Place),
    Release(Val),
    Leaf,
    /// A store to a register that is not known until it runs.
    Anything,
}

struct Counter<'a> {
    copy: Copier<'a>,
    last_uses: Vec<usize>,
    holds: Vec<Hold>,
    /// Whether each value has been proved to be a pointer, or not to be one.
    is_pointer: Vec<Option<bool>>,
    /// The objects that are still needed, or still owned.
    live: Vec<Val>,
    is_in_loop: bool,
    /// What the loop needs in every turn and may threaten, and so must own before it starts.
    endangered: Vec<Val>,
}

pub fn insert_counts(source: &Trace) -> Trace {
    match count_all(source, Vec::new()) {
        (counted, endangered) if endangered.is_empty() => counted,
        (_, endangered) => count_all(source, endangered).0,
    }
}

fn count_all(source: &Trace, endangered: Vec<Val>) -> (Trace, Vec<Val>) {
    let mut counter = Counter {
        copy: Copier::new(source),
        last_uses: source.last_uses(),
        holds: Vec::new(),
        is_pointer: vec![None; source.code.len()],
        live: Vec::new(),
        is_in_loop: false,
        endangered,
    };
    // Inputs are read first, before any call can reuse their memory, and before any exit.
    let inputs = source
        .code
        .iter()
        .rposition(|ins| ins.op.is_input())
        .map_or(0, |last| last + 1);
    for (index, ins) in source.code.iter().enumerate() {
        counter.copy.follow_origins();
        counter.instruction(index, ins);
        if index + 1 >= inputs {
            counter.release_dead(index);
        }
    }
    (counter.copy.out, counter.endangered)
}

impl Counter<'_> {
    fn count(&mut self, op: Op, val: Val) {
        if self.is_pointer[val.index()] != Some(false) {
            self.copy.out.emit(
                op,
                &[self.copy.renamed[val.index()]],
                usize::from(self.is_pointer[val.index()].is_some()),
            );
        }
    }

    fn is_threatened(&self, mut val: Val, threat: Threat) -> bool {
        loop {
            match (self.holds[val.index()], threat) {
                (Hold::Free, _) => return false,
                (Hold::Owned, threat) => {
                    return matches!(threat, Threat::Release(released) if released == val);
                }
                (Hold::Inherited, _)
                | (_, Threat::Anything)
                | (
                    Hold::Borrowed {
                        place: Some(Place::Heap(_) | Place::Item),
                        ..
                    },
                    Threat::Leaf,
                ) => return true,
                (Hold::Borrowed { place, .. }, Threat::Overwrite(written))
                    if place == Some(written) =>
                {
                    return true;
                }
                (Hold::Borrowed { parent, .. }, _) => val = parent,
            }
        }
    }

    /// Takes ownership of whatever is needed from instruction `from` on, and might not survive.
    fn protect(&mut self, threat: Threat, from: usize) {
        for position in 0..self.live.len() {
            let val = self.live[position];
            if self.last_uses[val.index()] >= from
                && self.holds[val.index()] != Hold::Owned
                && self.is_threatened(val, threat)
            {
                self.own(val);
            }
        }
    }

    fn own(&mut self, val: Val) {
        if self.is_in_loop && self.last_uses[val.index()] == self.last_uses.len() {
            self.endangered.push(val);
        }
        if std::mem::replace(&mut self.holds[val.index()], Hold::Owned) != Hold::Owned {
            self.count(Op::Retain, val);
        }
    }

    /// Provides the count that instruction `index` keeps of a value.
    fn give(&mut self, value: Val, index: usize, may_move: bool) {
        let is_spent = may_move
            && self.holds[value.index()] == Hold::Owned
            && self.last_uses[value.index()] == index;
        match self
            .live
            .iter()
            .position(|&live| live == value)
            .filter(|_| is_spent)
        {
            Some(position) => {
                self.live.remove(position);
                self.protect(Threat::Release(value), index + 1);
            }
            None => self.count(Op::Retain, value),
        }
    }

    fn release_dead(&mut self, index: usize) {
        while let Some(position) = self
            .live
            .iter()
            .rposition(|val| self.last_uses[val.index()] <= index)
        {
            let val = self.live.remove(position);
            if self.holds[val.index()] == Hold::Owned {
                self.protect(Threat::Release(val), index + 1);
                self.count(Op::Release, val);
            }
        }
    }

    fn instruction(&mut self, index: usize, ins: &Ins) {
        let (source, val) = (self.copy.source, Val(index as u32));
        if ins.op.effect() == Effect::Leaf {
            self.protect(Threat::Leaf, index);
        }
        match ins.op {
            // A suspended generator may die, and its frame with it.
            Op::Store8
                if source.place(ins) == Place::Frame(Frame::STATE_OFFSET as i64)
                    && source.known(ins.args[1]) == Some(State::Suspended as i64) =>
            {
                self.protect(Threat::Anything, index)
            }
            Op::Loop => {
                self.endangered
                    .clone()
                    .into_iter()
                    .for_each(|val| self.own(val));
                self.is_in_loop = true;
            }
            Op::CarryObj | Op::Repeat => {
                let objects = ins
                    .args
                    .iter()
                    .filter(|&&arg| source[arg].op.result() == Type::Obj);
                objects.for_each(|&arg| self.give(arg, index, true));
            }
            _ => {}
        }
        let emitted = match ins.op {
            Op::StoreObj | Op::InitObj | Op::StoreItem | Op::InitItem => self.store(index, ins),
            _ => self.emit(ins),
        };
        self.copy.renamed.push(emitted);
        self.holds.push(match ins.op {
            Op::LoadObj | Op::LoadItem => Hold::Borrowed {
                place: Some(source.place(ins)),
                parent: ins.args[ins.args.len() - 1],
            },
            Op::LoadFixed => Hold::Borrowed {
                place: None,
                parent: ins.args[0],
            },
            Op::Input => Hold::Inherited,
            Op::InputOwned
            | Op::CarryObj
            | Op::BoxInt
            | Op::BoxUnsigned
            | Op::BoxWide
            | Op::BoxFloat
            | Op::New
            | Op::CallQuery
            | Op::CallLeaf => Hold::Owned,
            _ => Hold::Free,
        });
        match ins.op {
            Op::Const => self.is_pointer[index] = Some(ins.imm as u64 & word::POINTER_MASK == 0),
            Op::New | Op::BoxBool => self.is_pointer[index] = Some(ins.op == Op::New),
            Op::GuardShape | Op::UnboxInt | Op::UnboxBool => {
                self.is_pointer[ins.args[0].index()] = Some(ins.op == Op::GuardShape)
            }
            _ => {}
        }
        if self.holds[index] != Hold::Free {
            self.live.push(val);
        }
    }

    /// Gives each exit the counts that are outstanding there.
    fn emit(&mut self, ins: &Ins) -> Val {
        let mut translated = self.copy.translate(ins);
        if let Some(index) = ins.exit {
            let mut exit = self.copy.exit(index);
            exit.owned = vec![false; exit.values.len()];
            for owned in self.live.iter().filter(|val| {
                self.holds[val.index()] == Hold::Owned
                    && self.is_pointer[val.index()] != Some(false)
            }) {
                let owned = self.copy.renamed[owned.index()];
                match exit.values.iter().position(|&val| val == owned) {
                    Some(position) => exit.owned[position] = true,
                    None => {
                        exit.values.push(owned);
                        exit.owned.push(true);
                    }
                }
            }
            let exits = &mut self.copy.out.exits;
            let is_same = exits
                .last()
                .is_some_and(|last| (&last.values, &last.owned) == (&exit.values, &exit.owned));
            if self.copy.last_exit.replace(index) != Some(index) || !is_same {
                exits.push(exit);
            }
            translated.exit = Some(exits.len() as u32 - 1);
        }
        self.copy.out.push(translated)
    }

    fn store(&mut self, index: usize, ins: &Ins) -> Val {
        let (place, value) = (self.copy.source.place(ins), ins.args[ins.args.len() - 1]);
        let overwrites = matches!(ins.op, Op::StoreObj | Op::StoreItem);
        if overwrites {
            let is_known = self.copy.source[ins.args[0]].op != Op::Offset;
            self.protect(
                if is_known {
                    Threat::Overwrite(place)
                } else {
                    Threat::Anything
                },
                index + 1,
            );
        }
        self.give(value, index, value != ins.args[0]);
        let store = Ins {
            op: if place == Place::Item {
                Op::InitItem
            } else {
                Op::Store
            },
            ..self.copy.translate(ins)
        };
        let load = Ins {
            op: if place == Place::Item {
                Op::LoadItem
            } else {
                Op::LoadObj
            },
            args: store.args[..if place == Place::Item { 3 } else { 1 }].into(),
            ..store
        };
        let old = overwrites.then(|| self.copy.out.push(load));
        let stored = self.copy.out.push(store);
        old.map_or(stored, |old| self.copy.out.emit(Op::Release, &[old], 0))
    }
}
