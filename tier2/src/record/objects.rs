//! Variables outside the frame, and attributes.

use minipy_compiler::bytecode::{CellRef, CodeFlags, Instr, Reg};
use minipy_vm::eval::{Return, plan};
use minipy_vm::object::shapes;
use minipy_vm::prelude::*;
use minipy_vm::watch::Binding;
use minipy_vm::word::SHAPE_OFFSET;

use super::{Recorder, Then, Traced};
use crate::helpers::leaf;
use crate::ir::{Op, Val};

/// Where a payload's first field is.
pub(super) const FIRST_FIELD: usize = 8;

fn name_of(name: &Value) -> Name {
    // SAFETY: the recorder passes only interned names, which are never freed.
    unsafe { &*(name.bits() as *const Obj<Str>) }
}

impl Recorder<'_> {
    pub(super) fn object_instruction(&mut self, instr: Instr) -> Option<Then> {
        let unit = self.frame.unit().to_ref();
        let has_globals = unit.code.flags.contains(CodeFlags::OPTIMIZED) || !self.frame.has_namespace();
        let has_globals = has_globals && unit.globals.as_value().class().is_built_in;
        let result = match instr {
            Instr::LoadGlobal { name, .. } | Instr::LoadName { name, .. } if has_globals => {
                Some(self.load_binding(plan::global(self.thread, &unit, unit.name(name)))?)
            }
            Instr::StoreGlobal { name, src } | Instr::StoreName { name, src } if has_globals => {
                let Binding::Variable(slot) = unit.globals.watch(self.thread, unit.name(name)) else { return None };
                let args = [self.trace.emit(Op::Int, &[], std::ptr::from_ref(slot) as usize), self.read(src).val];
                self.trace.emit(Op::StoreObj, &args, 0);
                None
            }
            Instr::MakeCell { reg } => {
                let contents = self.slot(reg).val;
                Some(self.allocate(shapes::CELL, &[contents]))
            }
            Instr::LoadClosure { cell, .. } => Some(self.cell(cell)),
            Instr::LoadCell { cell, .. } => {
                let cell = self.cell(cell);
                Some(self.trace.emit(Op::LoadObj, &[cell], FIRST_FIELD))
                    .inspect(|&contents| self.guard_filled(contents))
            }
            Instr::StoreCell { cell, src } => {
                let args = [self.cell(cell), self.read(src).val];
                self.trace.emit(Op::StoreObj, &args, FIRST_FIELD);
                None
            }
            Instr::LoadAttr { object, name, .. } | Instr::LoadMethod { object, name, .. } => {
                let object = self.read(object);
                return self.load_attribute(instr, &object, unit.name(name));
            }
            Instr::StoreAttr { object, name, src } => {
                let (object, value) = (self.read(object), self.read(src));
                self.store_attribute(&object, unit.name(name), &value);
                None
            }
            Instr::LoadSuper { dst, base, name, method: true, .. } => {
                let [callee, class, object] = &self.window(base, 3)[..] else { return None };
                let method = plan::super_method(self.thread, &callee.now, &class.now, &object.now, unit.name(name))?;
                self.guard_shape(object)?;
                [callee, class].into_iter().for_each(|value| self.guard_identity(value));
                let method = self.trace.constant(&method);
                return self.finish_method(instr, dst, method, Some(object.val));
            }
            Instr::MakeFunction { code, base, parts, .. } => {
                let mut given = self.window(base, parts.bits().count_ones() as u16).into_iter();
                let mut args = vec![self.trace.constant(unit.constant(code))];
                args.extend([1, 2, 4, 8].map(|part| {
                    (parts.bits() & part != 0)
                        .then(|| given.next())
                        .flatten()
                        .map_or_else(|| self.trace.constant(&Value::NONE), |part| part.val)
                }));
                let helper = leaf!(|_, [unit, parts @ ..]| Ok(unit
                    .to_ref()
                    .map(|unit| Function::new(unit, std::array::from_fn(|index| parts[index].clone())))
                    .into()));
                Some(self.trace.emit(Op::CallQuery, &args, helper))
            }
            _ => return None,
        };
        self.finish(instr, result)
    }

    fn load_binding(&mut self, binding: Binding) -> Option<Val> {
        if let Binding::Constant(slot) = binding {
            return Some(self.trace.constant(&slot.get()));
        }
        let slot = self.trace.emit(Op::Int, &[], std::ptr::from_ref(binding.slot()?) as usize);
        Some(self.trace.emit(Op::LoadObj, &[slot], 0))
    }

    fn cell(&mut self, cell: CellRef) -> Val {
        match cell {
            CellRef::Local(reg) => self.slot(reg).val,
            CellRef::Free(index) => {
                let function = self.trace.emit(Op::Function, &[], 0);
                let closure =
                    self.trace.emit(Op::LoadFixed, &[function], FIRST_FIELD + std::mem::offset_of!(Function, closure));
                self.trace.emit(Op::LoadFixed, &[closure], Tuple::ITEMS_OFFSET + 8 * usize::from(index))
            }
        }
    }

    fn finish_method(&mut self, instr: Instr, dst: Reg, callable: Val, receiver: Option<Val>) -> Option<Then> {
        let receiver = receiver.unwrap_or_else(|| self.trace.constant(&Value::EMPTY));
        self.finish(instr, Some(callable)).inspect(|_| self.write(dst + 1, receiver))
    }

    fn load_attribute(&mut self, instr: Instr, object: &Traced, name: Name) -> Option<Then> {
        // The specializer takes the shape of a constant built-in object as fixed, and with a dict it is not.
        let has_fixed_layout = !(object.now.class().is_built_in && object.now.class().has_dict);
        let plan = plan::load(self.thread, &object.now, name).filter(|_| has_fixed_layout && !self.is_general);
        let value = match plan.filter(|plan| {
            matches!(plan, plan::Load::Own(_) | plan::Load::ClassMethod(_) | plan::Load::StaticMethod(_))
                || self.guard_shape(object).is_some()
        }) {
            Some(plan::Load::Own(binding)) => {
                self.guard_identity(object);
                self.load_binding(binding)?
            }
            Some(plan::Load::StaticMethod(function)) => {
                self.guard_identity(object);
                self.trace.constant(&function.to_value())
            }
            Some(plan::Load::ClassMethod(function)) => {
                self.guard_identity(object);
                // Tier 1 makes a bound method here, and the call that follows is recorded from that.
                let function = self.trace.constant(&function.to_value());
                self.allocate(shapes::METHOD, &[function, object.val])
            }
            Some(plan::Load::Field { offset, checked }) => {
                let value = self.trace.emit(Op::LoadObj, &[object.val], offset);
                checked.then(|| self.guard_filled(value));
                value
            }
            Some(plan::Load::Item(index)) => {
                let position = self.trace.int(index as i64);
                let length = self.trace.emit(Op::LoadFixedInt, &[object.val], Tuple::LENGTH_OFFSET);
                self.guard(crate::ir::Cond::Below, position, length, true);
                self.trace.emit(Op::LoadFixed, &[object.val], Tuple::ITEMS_OFFSET + 8 * index)
            }
            Some(plan::Load::Shared(slot)) => self.trace.constant(&slot.get()),
            Some(plan::Load::Method(slot)) => {
                let method = self.trace.constant(&slot.get());
                if let Instr::LoadMethod { dst, .. } = instr {
                    return self.finish_method(instr, dst, method, Some(object.val));
                }
                self.allocate(Method::shape_for(&slot.get()), &[method, object.val])
            }
            Some(plan::Load::Property(_)) => {
                plan::constant(self.thread, object.now.class(), intern!("__getattr__"))?;
                let getter = ops::property_getter(self.thread, &object.now, name)
                    .filter(|_| matches!(instr, Instr::LoadAttr { .. }))?;
                return self.inline_method(Some(instr), getter, vec![object.val], Return::Store);
            }
            // Tier 1 may leave a receiver where this would not, and the call that follows is recorded from that.
            None if matches!(instr, Instr::LoadMethod { .. }) => return None,
            None => {
                let name = self.constant(name.into());
                self.call_helper(
                    Op::CallQuery,
                    leaf!(|thread, [object, name]| ops::get_attr(thread, object, name_of(name))),
                    &[object, &name],
                )
            }
        };
        if let Instr::LoadMethod { dst, .. } = instr {
            self.finish_method(instr, dst, value, None)
        } else {
            self.finish(instr, Some(value))
        }
    }

    fn store_attribute(&mut self, object: &Traced, name: Name, value: &Traced) {
        match plan::store(self.thread, &object.now, name).filter(|_| self.guard_shape(object).is_some()) {
            Some(store) if store.shape == object.now.shape_id() => {
                _ = self.trace.emit(Op::StoreObj, &[object.val, value.val], store.offset)
            }
            Some(store) => {
                let shape = self.trace.int(store.shape.into());
                self.trace.emit(Op::InitObj, &[object.val, value.val], store.offset);
                self.trace.emit(Op::Store32, &[object.val, shape], SHAPE_OFFSET as usize);
            }
            None => {
                let helper = leaf!(|thread, [object, name, value]| ops::set_attr(
                    thread,
                    object,
                    name_of(name),
                    Some(value.clone())
                )
                .map(Value::from));
                let name = self.constant(name.into());
                self.call_helper(Op::CallLeaf, helper, &[object, &name, value]);
            }
        }
    }
}
