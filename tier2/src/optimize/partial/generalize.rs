//! Choosing a context that the present state fits, and that the states to come are likely to.

use std::collections::{BTreeMap, BTreeSet};

use minipy_compiler::bytecode::Reg;
use minipy_vm::heap::word::POINTER_MASK;
use minipy_vm::runtime::{ShapeId, shapes};

use super::conform::Plan;
use super::context::{Context, Form, FrameForm, ObjectForm, Sightings};
use super::{Evaluator, Held, Knowledge, VirtualFrame, VirtualObject};
use crate::ir::{Field, Op, Type, Val};
use crate::layout::EMPTY;
use crate::params::{MAX_CONTEXT_OBJECTS, MAX_UNROLLED_ITEMS};

const UNBOUND: Form = Form::Constant(Type::Obj, EMPTY.cast_signed());

/// These change in every turn of a loop, although the first may have left constants in them.
const PROGRESS: [Field; 8] = [
    Field::LIST_ITERATOR_INDEX,
    Field::TUPLE_ITERATOR_INDEX,
    Field::STR_ITERATOR_OFFSET,
    Field::RANGE_ITERATOR_NEXT,
    Field::RANGE_ITERATOR_REMAINING,
    Field::INDEXER_INDEX,
    Field::ENUMERATE_COUNT,
    Field::FOLD_LOST,
];

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// The next turn runs the same code as the one that has ended.
    Loop,
    /// Any trace may come. What differs from the `earlier` version is likely to differ again.
    Version {
        earlier: Option<&'a Context>,
        sightings: &'a Sightings,
    },
}

impl Purpose<'_> {
    pub fn sighting(self, frame: usize, reg: Reg) -> Option<Op> {
        match self {
            Self::Loop => None,
            Self::Version { sightings, .. } => sightings.of(frame, reg),
        }
    }
}

impl Evaluator<'_> {
    /// Gives the context, and how to conform to it. Without one, the state is written out.
    pub(super) fn generalize(&self, purpose: Purpose) -> Option<(Context, Plan)> {
        // An object cannot stay virtual if one that is made leads to it.
        let mut escaping = Vec::new();
        loop {
            let context = Generalizer::new(self, purpose, &escaping).context();
            let plan = self.plan(&context, purpose)?;
            if plan.is_consistent() {
                return Some((context, plan));
            }
            escaping.extend(plan.made);
        }
    }
}

/// What else there is to go by, in choosing the form of a place for a version.
#[derive(Clone, Copy, Default)]
struct Evidence {
    earlier: Option<Form>,
    sighting: Option<Op>,
    may_be_constant: bool,
}

struct Generalizer<'a> {
    evaluator: &'a Evaluator<'a>,
    purpose: Purpose<'a>,
    earlier: Option<&'a Context>,
    escaping: &'a [Val],
    /// The objects that stay virtual, and their forms.
    kept: Vec<Val>,
    objects: Vec<ObjectForm>,
    /// Those of the objects whose fields are being looked at.
    enclosing: Vec<ShapeId>,
}

impl<'a> Generalizer<'a> {
    fn new(evaluator: &'a Evaluator<'a>, purpose: Purpose<'a>, escaping: &'a [Val]) -> Self {
        Self {
            evaluator,
            purpose,
            earlier: match purpose {
                Purpose::Loop => None,
                Purpose::Version { earlier, .. } => earlier,
            },
            escaping,
            kept: Vec::new(),
            objects: Vec::new(),
            enclosing: Vec::new(),
        }
    }

    fn context(mut self) -> Context {
        let registers = self.real_frame();
        let frames = self.evaluator.frames.iter().enumerate();
        let frames = frames.map(|(index, frame)| self.virtual_frame(index, frame));
        Context {
            registers,
            frames: frames.collect(),
            objects: self.objects,
        }
    }

    fn real_frame(&mut self) -> BTreeMap<Reg, Form> {
        let earlier = self.earlier.map(|earlier| &earlier.registers);
        let mut forms = BTreeMap::new();
        for (&reg, register) in &self.evaluator.registers {
            let Some(value) = register.value else {
                continue;
            };
            let held = Held {
                value,
                is_written: register.is_written,
            };
            let form = match (self.purpose, &self.evaluator.knowledge[value.index()]) {
                (Purpose::Loop, _) => Some(self.form(held, Evidence::default())),
                (_, &Knowledge::Boxed(boxing, _)) => Some(Form::Number(boxing)),
                // The frame is as good a place as any for what is not virtual.
                _ => self.keep(value, earlier.and_then(|forms| forms.get(&reg).copied())),
            };
            forms.extend(form.map(|form| (reg, form)));
        }

        // Another path has changed these numbers, and will want this version too.
        for (&reg, &form) in earlier.into_iter().flatten() {
            if self.purpose.sighting(0, reg).map(Form::Number) == Some(form)
                && self.evaluator.is_plain_register(reg)
            {
                forms.entry(reg).or_insert(form);
            }
        }
        forms
    }

    fn virtual_frame(&mut self, index: usize, frame: &VirtualFrame) -> FrameForm {
        let earlier = self.earlier.map(|earlier| &earlier.frames[index]);
        let evidence = Evidence {
            earlier: earlier.map(|earlier| earlier.function),
            sighting: None,
            may_be_constant: true,
        };
        let function = self.form(frame.function, evidence);

        let mut regs: BTreeSet<Reg> = frame.registers.keys().copied().collect();
        regs.extend(earlier.iter().flat_map(|earlier| earlier.registers.keys()));
        let mut registers = BTreeMap::new();
        for reg in regs {
            let earlier = earlier.map(|earlier| *earlier.registers.get(&reg).unwrap_or(&UNBOUND));
            let form = match (frame.registers.get(&reg), earlier) {
                (Some(&held), _) => {
                    self.register(held, earlier, self.purpose.sighting(index + 1, reg))
                }
                (None, Some(Form::Object(_))) => continue,
                (None, _) => Form::Any(Type::Obj),
            };
            registers.insert(reg, form);
        }
        FrameForm {
            call: frame.call,
            function,
            registers,
        }
    }

    /// A variable that is `None` or a number now is likely to change. One that names a constant is not.
    fn register(&mut self, held: Held, earlier: Option<Form>, sighting: Option<Op>) -> Form {
        let constant = self.evaluator.known(held.value);
        let is_object = constant.is_some_and(|bits| bits as u64 & POINTER_MASK == 0);
        let evidence = Evidence {
            earlier,
            sighting,
            may_be_constant: is_object && sighting.is_none(),
        };
        self.form(held, evidence)
    }

    fn form(&mut self, held: Held, evidence: Evidence) -> Form {
        let value = held.value;
        if let Some(object) = self.keep(value, evidence.earlier) {
            return object;
        }
        let evaluator = self.evaluator;
        let any = Form::Any(evaluator.type_of(value));
        if matches!(self.purpose, Purpose::Loop)
            && (!held.is_written || evaluator.is_invariant(value))
        {
            return Form::Same(value);
        }
        if !evaluator.virtualizes && evaluator.is_real(value) {
            return any;
        }

        let sighting = evidence.sighting.filter(|_| evaluator.is_plain(value));
        let form = match (
            evaluator.boxing_of(value).or(sighting),
            evaluator.known(value),
        ) {
            (Some(boxing), _) => Form::Number(boxing),
            (None, Some(bits)) if evidence.may_be_constant => {
                Form::Constant(evaluator.type_of(value), bits)
            }
            _ => any,
        };
        match (evidence.earlier, form) {
            (None | Some(Form::Object(_)), _) | (Some(Form::Number(_)), Form::Number(_)) => form,
            (Some(earlier), _) if earlier == form => form,
            _ => any,
        }
    }

    /// `None` unless the value is an object that is to stay virtual.
    fn keep(&mut self, value: Val, earlier: Option<Form>) -> Option<Form> {
        let object = self.evaluator.virtual_object(value)?;
        if let Some(index) = self.kept.iter().position(|&kept| kept == value) {
            return Some(Form::Object(index));
        }
        if !object.allocation.is_items() && !self.is_worth_keeping(value, object) {
            return None;
        }

        let index = self.objects.len();
        self.kept.push(value);
        self.objects.push(ObjectForm {
            allocation: object.allocation,
            fields: Vec::new(),
        });
        self.enclosing.push(object.allocation.shape);
        self.objects[index].fields = self.fields(object, earlier);
        self.enclosing.pop();
        Some(Form::Object(index))
    }

    fn is_worth_keeping(&self, value: Val, object: &VirtualObject) -> bool {
        let shape = object.allocation.shape;
        let is_wanted = match (self.enclosing.last(), shape) {
            (Some(&(shapes::LIST_ITERATOR | shapes::TUPLE_ITERATOR)), _) => self.unrolls(object),
            // The loop is there to fill it.
            (_, shapes::LIST | shapes::DICT) => false,
            // Such a chain grows longer in each turn.
            _ => !self.enclosing.contains(&shape),
        };
        is_wanted && self.kept.len() < MAX_CONTEXT_OBJECTS && !self.escaping.contains(&value)
    }

    /// A loop over a short virtual sequence has a version for each index.
    fn unrolls(&self, sequence: &VirtualObject) -> bool {
        let length = match sequence.allocation.shape {
            shapes::LIST => sequence.get(Field::LIST_LENGTH),
            _ => sequence.get(Field::TUPLE_LENGTH),
        };
        let length = length.and_then(|length| self.evaluator.known(length));
        length.is_some_and(|length| length <= MAX_UNROLLED_ITEMS)
    }

    fn fields(&mut self, object: &VirtualObject, earlier: Option<Form>) -> Vec<(Field, Form)> {
        let earlier = match (self.earlier, earlier) {
            (Some(context), Some(Form::Object(index))) => Some(&context.objects[index]),
            _ => None,
        };
        let earlier = earlier.filter(|earlier| earlier.allocation == object.allocation);

        let mut fields: Vec<(Field, Form)> = Vec::new();
        for (position, &(field, held)) in object.fields.values().enumerate() {
            let is_index = matches!(
                field,
                Field::LIST_ITERATOR_INDEX | Field::TUPLE_ITERATOR_INDEX
            );
            let evidence = if is_index && matches!(fields[..], [(_, Form::Object(_))]) {
                Evidence {
                    may_be_constant: true,
                    ..Evidence::default()
                }
            } else {
                Evidence {
                    earlier: earlier.and_then(|earlier| Some(earlier.fields.get(position)?.1)),
                    sighting: None,
                    may_be_constant: !PROGRESS.contains(&field),
                }
            };
            fields.push((field, self.form(held, evidence)));
        }
        fields
    }
}

impl Evaluator<'_> {
    /// Whether a place that each turn stores this in will hold the same after every turn.
    fn is_invariant(&self, value: Val) -> bool {
        let mut real = self.registers.values();
        let mut inlined = self
            .frames
            .iter()
            .flat_map(|frame| frame.registers.values());
        self.known(value).is_some()
            || real.any(|register| !register.is_written && register.value == Some(value))
            || inlined.any(|held| !held.is_written && held.value == value)
    }

    /// Whether the value is not virtual, nor known to be a number.
    pub(super) fn is_plain(&self, value: Val) -> bool {
        self.is_real(value) && self.boxing_of(value).is_none()
    }

    pub(super) fn is_real(&self, value: Val) -> bool {
        matches!(
            self.knowledge[value.index()],
            Knowledge::Dynamic(_) | Knowledge::Static
        )
    }

    /// Whether a register of the real frame is live, and holds nothing virtual.
    fn is_plain_register(&self, reg: Reg) -> bool {
        let Some(register) = self.registers.get(&reg) else {
            return true;
        };
        register.value.is_some_and(|value| self.is_real(value))
    }
}
