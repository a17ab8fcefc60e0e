//! Variables outside the frame, and attributes.

use minipy_compiler::bytecode::{CellRef, CodeFlags, Instr, Intrinsic, Reg, Special};
use minipy_vm::heap::word::SHAPE_OFFSET;
use minipy_vm::interp::{Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;
use minipy_vm::runtime::watch::Binding;

use super::{Recorder, Then, Traced};
use crate::helpers::leaf;
use crate::ir::{Op, Region, Val};

/// Where a payload's first field is.
pub(super) const FIRST_FIELD: usize = 8;
pub(super) const SECOND_FIELD: usize = 16;
pub(super) const THIRD_FIELD: usize = 24;

/// A global variable is the one word in a region of its own.
fn variable(slot: &Slot) -> (usize, usize) {
    let address = std::ptr::from_ref(slot) as usize;
    (address, Region::Named(address).at(0))
}

/// The words that `__slots__` declares can have several names.
fn attribute(object: &Value, name: Name, offset: usize) -> usize {
    let is_declared = object.class().slot_count > 0;
    if is_declared {
        offset
    } else {
        Region::Named(name.address()).at(offset)
    }
}

fn name_of(name: &Value) -> Name {
    // SAFETY: the recorder passes only interned names, which are never freed.
    unsafe { &*(name.bits() as *const Obj<Str>) }
}

impl Recorder<'_> {
    pub(super) fn object_instruction(&mut self, instr: Instr) -> Option<Then> {
        let unit = self.frame.unit().to_ref();
        let has_globals =
            unit.code.flags.contains(CodeFlags::OPTIMIZED) || !self.frame.has_namespace();
        let has_globals = has_globals && unit.globals.as_value().class().is_built_in;
        let result = match instr {
            Instr::LoadGlobal { name, .. } | Instr::LoadName { name, .. } if has_globals => {
                Some(self.load_binding(plan::global(self.thread, &unit, unit.name(name)))?)
            }
            Instr::StoreGlobal { name, src } | Instr::StoreName { name, src } if has_globals => {
                let Binding::Variable(slot) = unit.globals.watch(self.thread, unit.name(name))
                else {
                    return None;
                };
                let (address, place) = variable(slot);
                let args = [self.trace.emit(Op::Int, &[], address), self.read(src).val];
                self.trace.emit(Op::StoreObj, &args, place);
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
            Instr::LoadSuper {
                dst,
                base,
                name,
                method: true,
                ..
            } => {
                let [callee, class, object] = &self.window(base, 3)[..] else {
                    return None;
                };
                if let Some(native) = plan::super_static(
                    self.thread,
                    &callee.now,
                    &class.now,
                    &object.now,
                    unit.name(name),
                ) {
                    (!self.is_general).then(|| {
                        [callee, class, object]
                            .into_iter()
                            .for_each(|it| self.guard_identity(it))
                    })?;
                    let native = self.trace.constant(&native);
                    return self.finish_method(instr, dst, native, None);
                }
                let method = plan::super_method(
                    self.thread,
                    &callee.now,
                    &class.now,
                    &object.now,
                    unit.name(name),
                )?;
                self.guard_shape(object)?;
                [callee, class]
                    .into_iter()
                    .for_each(|value| self.guard_identity(value));
                let method = self.trace.constant(&method);
                return self.finish_method(instr, dst, method, Some(object.val));
            }
            Instr::MakeFunction {
                code, base, parts, ..
            } => {
                let mut given = self
                    .window(base, parts.bits().count_ones() as u16)
                    .into_iter();
                let [defaults, keyword_defaults, annotate, closure] = [1, 2, 4, 8].map(|part| {
                    let given = (parts.bits() & part != 0).then(|| given.next()).flatten();
                    given.map_or_else(|| self.trace.constant(&Value::NONE), |part| part.val)
                });
                let mut fields = vec![
                    self.trace.constant(unit.constant(code)),
                    closure,
                    defaults,
                    keyword_defaults,
                    annotate,
                ];
                fields.resize(
                    size_of::<Function>() / 8 + 1,
                    self.trace.constant(&Value::EMPTY),
                );
                Some(self.allocate(shapes::FUNCTION, &fields))
            }
            Instr::LoadSpecial {
                dst,
                object,
                which: which @ (Special::Enter | Special::Exit),
            } => {
                let (object, name) = (
                    self.read(object),
                    if which == Special::Enter {
                        intern!("__enter__")
                    } else {
                        intern!("__exit__")
                    },
                );
                let method = plan::constant(self.thread, object.now.class(), name)?
                    .filter(protocol::binds_receiver)?;
                let method = self
                    .guard_shape(&object)
                    .map(|()| self.trace.constant(&method))?;
                return self.finish_method(instr, dst, method, Some(object.val));
            }
            Instr::Intrinsic {
                op, base, count, ..
            } => Some(self.intrinsic(op, base, count)?),
            _ => return None,
        };
        self.finish(instr, result)
    }

    /// Those that do not look at the frame, and that fail before any effect.
    fn intrinsic(&mut self, op: Intrinsic, base: Reg, count: u16) -> Option<Val> {
        macro_rules! helpers {
            ($($name:ident)*) => {
                match op {
                    $(Intrinsic::$name => leaf!(|thread, args| {
                        let frame = thread.frame().expect("a frame is running");
                        minipy_vm::interp::intrinsics::run(thread, frame, Intrinsic::$name, args)
                    }),)*
                    _ => return None,
                }
            };
        }
        let helper = helpers!(ListExtend ListToTuple TracebackOf DictUpdate MergeKeywords IsSequence SequenceLength MatchKeys MatchClass TypeOf);
        let args = self.window(base, count);
        if op == Intrinsic::MergeKeywords {
            let length = (protocol::plain_length(self.thread, &args[0].now) == Some(0))
                .then(|| self.length(&args[0]))??;
            self.expect_int(length, 0);
        }
        let call = if matches!(op, Intrinsic::ListExtend | Intrinsic::ListToTuple) {
            Op::CallLeaf
        } else {
            Op::CallQuery
        };
        Some(self.call_helper(call, helper, &args.iter().collect::<Vec<_>>()))
    }

    fn load_binding(&mut self, binding: Binding) -> Option<Val> {
        if let Binding::Constant(slot) = binding {
            return Some(self.trace.constant(&slot.get()));
        }
        let (address, place) = variable(binding.slot()?);
        let slot = self.trace.emit(Op::Int, &[], address);
        Some(self.trace.emit(Op::LoadObj, &[slot], place))
    }

    fn cell(&mut self, cell: CellRef) -> Val {
        match cell {
            CellRef::Local(reg) => self.slot(reg).val,
            CellRef::Free(index) => {
                let function = self.trace.emit(Op::Function, &[], 0);
                let closure = self.trace.emit(
                    Op::LoadFixed,
                    &[function],
                    FIRST_FIELD + std::mem::offset_of!(Function, closure),
                );
                self.trace.emit(
                    Op::LoadFixed,
                    &[closure],
                    Tuple::ITEMS_OFFSET + 8 * usize::from(index),
                )
            }
        }
    }

    fn finish_method(
        &mut self,
        instr: Instr,
        dst: Reg,
        callable: Val,
        receiver: Option<Val>,
    ) -> Option<Then> {
        let receiver = receiver.unwrap_or_else(|| self.trace.constant(&Value::EMPTY));
        self.finish(instr, Some(callable))
            .inspect(|_| self.write(dst + 1, receiver))
    }

    fn load_attribute(&mut self, instr: Instr, object: &Traced, name: Name) -> Option<Then> {
        if let Instr::LoadAttr { .. } = instr
            && let Some((descriptor, get)) = plan::descriptor(self.thread, &object.now, name)
        {
            let descriptor = self.constant(descriptor);
            self.guard_shape(object)
                .and(self.guard_shape(&descriptor))?;
            let args = vec![
                descriptor.val,
                object.val,
                self.trace.constant(&object.now.class().view()),
            ];
            return self.inline_method(Some(instr), get, args, Return::Store);
        }
        // The specializer takes the shape of a constant function as fixed, and its attributes change it.
        let has_fixed_layout = object.now.downcast::<Function>().is_none();
        let plan = plan::load(self.thread, &object.now, name)
            .filter(|_| has_fixed_layout && !self.is_general);
        let plan = plan.filter(|plan| {
            matches!(
                plan,
                plan::Load::Own(_) | plan::Load::ClassMethod(_) | plan::Load::StaticMethod(_)
            ) || self.guard_shape(object).is_some()
        });
        let mut own_attribute = || {
            let helper = leaf!(|thread, [object, name]| Ok(object
                .own_attribute(thread, name_of(name))
                .unwrap_or(Value::EMPTY)));
            let name = self.constant(name.into());
            self.call_helper(Op::CallQuery, helper, &[object, &name])
        };
        let looks_in_dict = matches!(
            plan,
            Some(
                plan::Load::InDict
                    | plan::Load::Shared(_)
                    | plan::Load::Method(_)
                    | plan::Load::Item(_)
            )
        );
        let own = (looks_in_dict && object.now.shape().in_dict).then(&mut own_attribute);
        if let Some(own) = own {
            let empty = self.trace.constant(&Value::EMPTY);
            self.guard(
                crate::ir::Cond::Eq,
                own,
                empty,
                !matches!(plan, Some(plan::Load::InDict)),
            );
        }
        let value = match plan {
            Some(plan::Load::InDict) => own?,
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
                let value = self.trace.emit(
                    Op::LoadObj,
                    &[object.val],
                    attribute(&object.now, name, offset),
                );
                checked.then(|| self.guard_filled(value));
                value
            }
            Some(plan::Load::Item(index)) => {
                let position = self.trace.int(index as i64);
                let length = self
                    .trace
                    .emit(Op::LoadFixedInt, &[object.val], Tuple::LENGTH_OFFSET);
                self.guard(crate::ir::Cond::Below, position, length, true);
                self.trace.emit(
                    Op::LoadFixed,
                    &[object.val],
                    Tuple::ITEMS_OFFSET + 8 * index,
                )
            }
            Some(plan::Load::Getter(slot)) if slot.get().downcast::<GetSet>()?.gives_class() => {
                self.trace.constant(&object.now.class().view())
            }
            Some(plan::Load::Getter(slot)) => {
                let helper = leaf!(|thread, [field, object]| field
                    .downcast::<GetSet>()
                    .map_or(Ok(Value::NONE), |field| field.read(thread, object)));
                let field = self.constant(slot.get());
                self.call_helper(Op::CallQuery, helper, &[&field, object])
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
                let getter = protocol::property_getter(self.thread, &object.now, name)
                    .filter(|_| matches!(instr, Instr::LoadAttr { .. }))?;
                return self.inline_method(Some(instr), getter, vec![object.val], Return::Store);
            }
            // Tier 1 may leave a receiver where this would not, and the call that follows is recorded from that.
            None if matches!(instr, Instr::LoadMethod { .. })
                && object
                    .now
                    .class()
                    .lookup(self.thread, name)
                    .is_some_and(|found| protocol::binds_receiver(&found)) =>
            {
                return None;
            }
            None => {
                let name = self.constant(name.into());
                self.call_helper(
                    Op::CallQuery,
                    leaf!(|thread, [object, name]| protocol::get_attr(
                        thread,
                        object,
                        name_of(name)
                    )),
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

    /// For `getattr` and `hasattr` with a constant name: the attribute if the shape has it, and the
    /// inner `None` if the shape rules it out.
    pub(super) fn probe_attribute(
        &mut self,
        object: &Traced,
        name: &Traced,
    ) -> Option<Option<Val>> {
        let interned = Str::intern(name.now.exact::<Str>().filter(|_| self.is_constant(name))?);
        let offset = match plan::load(self.thread, &object.now, interned) {
            _ if object.now.downcast::<Function>().is_some() => return None,
            Some(plan::Load::Field {
                offset,
                checked: false,
            }) => Some(offset),
            _ => plan::lacks(self.thread, &object.now, interned).then_some(None)?,
        };
        self.guard_shape(object)
            .map(|()| self.guard_identity(name))?;
        Some(offset.map(|offset| {
            self.trace.emit(
                Op::LoadObj,
                &[object.val],
                attribute(&object.now, interned, offset),
            )
        }))
    }

    fn store_attribute(&mut self, object: &Traced, name: Name, value: &Traced) {
        match plan::store(self.thread, &object.now, name)
            .filter(|_| self.guard_shape(object).is_some())
        {
            Some(store) if store.shape == object.now.shape_id() => {
                _ = self.trace.emit(
                    Op::StoreObj,
                    &[object.val, value.val],
                    attribute(&object.now, name, store.offset),
                )
            }
            Some(store) => {
                let shape = self.trace.int(store.shape.into());
                self.trace.emit(
                    Op::InitObj,
                    &[object.val, value.val],
                    attribute(&object.now, name, store.offset),
                );
                self.trace
                    .emit(Op::Store32, &[object.val, shape], SHAPE_OFFSET as usize);
            }
            None => {
                let helper = leaf!(|thread, [object, name, value]| protocol::set_attr(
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
