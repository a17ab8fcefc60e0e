//! Forwarding: what memory is known to hold, because it has been loaded or stored.
//!
//! Any two bases may be one object. So a store takes away what is known of its whole [`AliasClass`],
//! but for the items at other constant indices.

use crate::ir::{AliasClass, Effect, Field, Ins, Op, Trace, Val};

#[derive(Clone, Copy, PartialEq)]
struct Address {
    class: AliasClass,
    base: Val,
    /// For an item of an array, or the hash of a probe.
    index: Option<Val>,
}

impl Address {
    /// `access` is a load or a store.
    fn of(trace: &Trace, access: &Ins) -> Self {
        let class = trace.alias_class(access);
        let index = match class {
            AliasClass::Item | AliasClass::Packed => Some(access.args[1]),
            _ if matches!(access.op, Op::ProbeDict | Op::ProbeSet) => Some(access.args[1]),
            _ => None,
        };
        Self {
            class,
            base: access.args[0],
            index,
        }
    }

    fn of_shape(object: Val) -> Self {
        Self {
            class: AliasClass::Heap(Field::SHAPE),
            base: object,
            index: None,
        }
    }

    fn may_alias(self, other: Self, trace: &Trace) -> bool {
        if self.class != other.class {
            return false;
        }
        let constant_index = |address: Self| trace.known(address.index?);
        match (constant_index(self), constant_index(other)) {
            (Some(a), Some(b)) => a == b,
            _ => true,
        }
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// Newest last.
    contents: Vec<(Address, Val)>,
}

impl Memory {
    /// What the load would give.
    pub fn recall(&self, trace: &Trace, load: &Ins) -> Option<Val> {
        let known = self.contents(trace, load)?;
        (trace.type_of(known) == load.op.result()).then_some(known)
    }

    /// What is in the place that a load or a store names.
    pub fn contents(&self, trace: &Trace, access: &Ins) -> Option<Val> {
        self.at(Address::of(trace, access))
    }

    /// The constant that is the id of the object's shape.
    pub fn shape_of(&self, object: Val) -> Option<Val> {
        self.at(Address::of_shape(object))
    }

    fn at(&self, address: Address) -> Option<Val> {
        let (_, value) = self.contents.iter().rfind(|(known, _)| *known == address)?;
        Some(*value)
    }

    pub fn note_shape(&mut self, object: Val, shape: Val) {
        self.contents.push((Address::of_shape(object), shape));
    }

    pub fn note_load(&mut self, trace: &Trace, loaded: Val) {
        let address = Address::of(trace, &trace[loaded]);
        self.contents.push((address, loaded));
    }

    pub fn note_store(&mut self, trace: &Trace, store: &Ins) {
        let written = Address::of(trace, store);
        let fills_new_object =
            matches!(store.op, Op::InitObj | Op::InitRaw) && trace[written.base].op.allocates();
        if fills_new_object {
            // Nothing that is known by another base can be in a field that is only now being filled in.
            self.contents.retain(|(known, _)| *known != written);
        } else {
            self.contents
                .retain(|(known, _)| !known.may_alias(written, trace));
        }
        self.contents.push((written, store.last_arg()));
    }

    pub fn note_call(&mut self, effect: Effect) {
        self.contents
            .retain(|(known, _)| !known.class.is_changed_by(effect));
    }

    pub fn forget_all(&mut self) {
        self.contents.clear();
    }

    /// What is known at the head of a loop must hold after its body too.
    pub fn forget_what_loop_writes(&mut self, source: &Trace, head: Val) {
        let is_made_in_loop = |base: Val| base > head && source[base].op.allocates();
        for ins in &source.code[head.index()..] {
            match ins.op.effect() {
                effect if ins.op.may_call_runtime() => self.note_call(effect),
                Effect::Write if !is_made_in_loop(ins.args[0]) => {
                    let written = source.alias_class(ins);
                    self.contents.retain(|(known, _)| known.class != written);
                }
                _ => {}
            }
        }
    }
}
