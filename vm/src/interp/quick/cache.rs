//! The inline caches: fitting an instruction to the objects that it has seen.

use std::cell::Cell;

use minipy_compiler::bytecode::Instr;

use super::Quick;
use crate::interp::Frame;
use crate::interp::eval_frame::Op;
use crate::interp::plan::{self, Load};
use crate::prelude::*;
use crate::runtime::ShapeId;
use crate::runtime::watch::{self, Binding};
use crate::{Global, Late};

/// An instruction that keeps missing stops trying.
const MAX_MISSES: u8 = 200;

/// The instructions that rely on something that an invalidation may change.
static SPECIALIZED: Late<Vec<(Ref<Unit>, usize)>> = Late::new();

/// The modules that caches know by their address, which no other object may get meanwhile.
static OWNERS: Late<Vec<Value>> = Late::new();

/// The entries that have been pushed out of the caches of polymorphic instructions, with their words.
static OVERFLOW: Global<[Cell<(Key, u64)>; 2048]> =
    Global::new([const { Cell::new((Key::UNUSED, 0)) }; _]);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    instruction: usize,
    shape_and_op: u64,
    epoch: u64,
}

impl Key {
    const UNUSED: Self = Self {
        instruction: 0,
        shape_and_op: 0,
        epoch: 0,
    };
}

pub(crate) fn reset_instructions() {
    for (unit, index) in SPECIALIZED.take() {
        let quick = &unit.instructions()[index];
        let is_call = matches!(quick.instr(), Instr::Call { .. });
        quick.op.set(if is_call { Op::Call } else { Op::Adaptive });
        quick.flags.set(0);
    }
    OWNERS.take();
}

impl Quick {
    pub(in crate::interp) fn may_specialize(&self) -> bool {
        self.flags.get() != MAX_MISSES
    }

    /// Fits the frame's next instruction to its operands. The first execution does not count.
    #[cold]
    #[inline(never)]
    pub(in crate::interp) fn specialize(thread: &Thread, frame: Frame) {
        let quick = frame.quick();
        if !quick.may_specialize() {
            return;
        }
        let misses = quick.flags.get();
        quick.flags.set(misses + 1);
        if misses == 0 {
            return;
        }
        let was_general = matches!(quick.op.get(), Op::Adaptive | Op::Call);
        let Some(op) = quick.fill_cache(thread, frame) else {
            return;
        };
        quick.become_variant(op, frame.unit());
        if was_general {
            let place = (frame.unit().to_ref(), frame.index());
            SPECIALIZED.borrow_mut().push(place);
        }
    }

    #[inline(always)]
    fn overflow_entry(&self, shape: ShapeId) -> (&'static Cell<(Key, u64)>, Key) {
        let key = Key {
            instruction: std::ptr::from_ref(self) as usize,
            shape_and_op: u64::from(shape) << 8 | self.op.get() as u64,
            epoch: watch::epoch(),
        };
        let hash = key.instruction / 8 + shape as usize * 97;
        (&OVERFLOW[hash % OVERFLOW.len()], key)
    }

    /// The cache's word for objects of this shape.
    #[inline(never)]
    pub(in crate::interp) fn recall(&self, shape: ShapeId) -> Option<u64> {
        if self.shape.get() == shape {
            return Some(self.words[0].get());
        }
        let (entry, key) = self.overflow_entry(shape);
        let (found, word) = entry.get();
        (found == key).then_some(word)
    }

    /// Caches a word for objects of one shape, beside those for other shapes.
    fn remember(&self, op: Op, object: &Value, word: u64) -> Op {
        let evicted = self.words[0].replace(word);
        let (entry, key) = self.overflow_entry(self.shape.replace(object.shape_id()));
        entry.set((key, evicted));
        op
    }

    /// Caches a word for one object.
    fn remember_for(&self, op: Op, owner: &Value, word: usize) -> Op {
        self.words[0].set(word as u64);
        self.words[1].set(owner.bits());
        op
    }

    fn fill_cache(&self, thread: &Thread, frame: Frame) -> Option<Op> {
        let unit = frame.unit();
        // A module's unit is made for one run, so it never sees another namespace.
        let names_are_global = unit.is_function() || !frame.has_namespace();
        let has_plain_globals = names_are_global && unit.globals.as_value().is_exactly::<Dict>();
        match frame.instr() {
            Instr::LoadGlobal { name, .. } | Instr::LoadName { name, .. } if has_plain_globals => {
                let slot = plan::global(thread, unit, unit.name(name)).slot()?;
                self.words[0].set(slot.address() as u64);
                Some(Op::LoadGlobal)
            }
            Instr::StoreGlobal { name, .. } | Instr::StoreName { name, .. }
                if has_plain_globals =>
            {
                let Binding::Variable(slot) = unit.globals.watch(thread, unit.name(name)) else {
                    return None;
                };
                self.words[0].set(slot.address() as u64);
                Some(Op::StoreGlobal)
            }
            Instr::LoadAttr { object, name, .. } => {
                self.cache_load(thread, &frame.read(object), unit.name(name), false)
            }
            Instr::LoadMethod { object, name, .. } => {
                self.cache_load(thread, &frame.read(object), unit.name(name), true)
            }
            Instr::StoreAttr { object, name, .. } => {
                let object = frame.read(object);
                let store = plan::store(thread, &object, unit.name(name))?;
                let word = u64::from(store.shape) << 32 | store.offset as u64;
                Some(self.remember(Op::StoreField, &object, word))
            }
            Instr::Call {
                base, argc, method, ..
            } if !method => {
                let (class, init) = plan::constructor(thread, &frame.register(base).get())?;
                let takes_them = init.unit.plain_arity == Some(argc + 1);
                takes_them.then(|| self.remember_for(Op::Construct, &class.view(), init.address()))
            }
            Instr::LoadSuper { base, name, .. } => {
                self.cache_super(thread, frame.window(base, 3), unit.name(name))
            }
            _ => None,
        }
    }

    fn cache_load(
        &self,
        thread: &Thread,
        object: &Value,
        name: Name,
        is_for_call: bool,
    ) -> Option<Op> {
        if object.shape().in_dict {
            return None;
        }
        Some(match plan::load(thread, object, name)? {
            Load::Field { offset, .. } => self.remember(Op::LoadField, object, offset as u64),
            Load::Shared(slot) => self.remember(Op::LoadShared, object, slot.address() as u64),
            Load::Method(slot) if is_for_call => {
                self.remember(Op::LoadMethod, object, slot.get().bits())
            }
            Load::Property(_) if !is_for_call => {
                plan::constant(thread, object.class(), intern!("__getattr__"))?;
                let getter = protocol::property_getter(thread, object, name)?;
                self.remember(Op::LoadProperty, object, getter.address() as u64)
            }
            Load::ClassMethod(function) if is_for_call => {
                self.remember_for(Op::LoadClassMethod, object, function.address())
            }
            Load::StaticMethod(function) => {
                self.remember_for(Op::LoadStaticMethod, object, function.address())
            }
            Load::Own(binding) => {
                let slot = binding.slot()?;
                if object.is_a::<Module>() {
                    OWNERS.borrow_mut().push(object.clone());
                }
                self.remember_for(Op::LoadOwn, object, slot.address())
            }
            _ => return None,
        })
    }

    /// The cache serves the first class that the instruction starts from. Code may be shared by several.
    fn cache_super(&self, thread: &Thread, operands: &[Value], name: Name) -> Option<Op> {
        let [callee, class, object] = operands else {
            return None;
        };
        let method = plan::super_method(thread, callee, class, object, name)?;
        let signature = class.bits() ^ callee.bits();
        if self.op.get() == Op::Adaptive {
            self.words[1].set(signature);
        }
        let is_same_class = self.words[1].get() == signature;
        is_same_class.then(|| self.remember(Op::LoadSuper, object, method.bits()))
    }
}
