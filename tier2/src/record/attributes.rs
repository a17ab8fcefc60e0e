//! Loading and storing attributes, by the plans that tier 1's caches use too.

use minipy_compiler::bytecode::{Instr, Reg, Special, Src};
use minipy_vm::NativeId;
use minipy_vm::interp::plan::{self, Assignment, Load, Store, Word};
use minipy_vm::interp::{Return, find_method_quickly, get_attr_quickly, set_attr_quickly};
use minipy_vm::prelude::*;
use minipy_vm::runtime::watch::{Binding, WatchedSlot};

use super::helper::{as_name, decline, helper, instance_of};
use super::values::Traced;
use super::{Recorder, Then};
use crate::ir::{Cond, Field, Op, Val};

/// What an object's shape says of a name.
pub(super) enum Probe {
    Has(Val),
    Lacks,
}

fn field_of(object: &Value, name: Name, offset: usize) -> Field {
    // The words that `__slots__` declares can have several names.
    if object.class().slot_count > 0 {
        Field::word(offset)
    } else {
        Field::attribute(name.as_bytes(), offset)
    }
}

/// The specializer takes the shape of a constant function as fixed, though its attributes change it.
fn has_trusted_layout(object: &Value) -> bool {
    object.downcast::<Function>().is_none()
}

/// The function of a class or static method.
fn unwrapped(wrapper: &WatchedSlot) -> Option<Value> {
    DESCRIPTORS_KEEP_FUNCTIONS.rely();
    wrapped_function(&wrapper.get())
}

/// A property's getter or setter, if it can be entered.
fn accessor(slot: &Slot) -> Option<Ref<Function>> {
    DESCRIPTORS_KEEP_FUNCTIONS.rely();
    slot.to_ref::<Function>()
        .filter(|function| function.unit.is_plain())
}

impl Recorder<'_> {
    /// `LoadAttr` or `LoadMethod`.
    pub(super) fn load_attribute(&mut self, instr: Instr, object: Src, name: Name) -> Option<Then> {
        let object = self.read(object);
        let method_dst = match instr {
            Instr::LoadMethod { dst, .. } => Some(dst),
            _ => None,
        };
        if method_dst.is_none()
            && !self.shuns_class_of(&object)
            && let Some((descriptor, get)) = plan::descriptor(self.thread, &object.now, name)
        {
            return self.inline_descriptor(instr, &object, descriptor, get);
        }

        let value = match (self.guard_plan(&object, name), method_dst) {
            (Some(Load::Property(slot)), None) => {
                return self.inline_property(instr, &object, &slot);
            }
            (Some(Load::Method(slot)), Some(dst)) => {
                self.guard_unshadowed(&object, name);
                let method = self.trace.constant(&slot.get());
                return self.finish_method(instr, dst, method, Some(object.val));
            }
            (Some(plan), _) => self.load_by_plan(&object, name, plan)?,
            (None, Some(dst))
                if let Some(found) = find_method_quickly(self.thread, &object.now, name) =>
            {
                if self.is_general {
                    self.unpredictable.push(found.bits());
                }
                let name = self.trace.constant(&name.view());
                let method = self.query(helper!(find_method), &[object.val, name]);
                return self.finish_method(instr, dst, method, Some(object.val));
            }
            // Tier 1 may leave a receiver where this would not, and the call that follows
            // is recorded from that.
            (None, Some(_)) if self.is_method(&object, name) => return None,
            (None, _) => {
                let name = self.trace.constant(&name.view());
                self.query(helper!(get_attr), &[object.val, name])
            }
        };
        match method_dst {
            Some(dst) => self.finish_method(instr, dst, value, None),
            None => self.finish(instr, value),
        }
    }

    fn is_method(&self, object: &Traced, name: Name) -> bool {
        let found = object.now.class().lookup(self.thread, name);
        found.is_some_and(|found| protocol::binds_receiver(&found))
    }

    /// A plan for the load, with the guard that it holds under.
    fn guard_plan(&mut self, object: &Traced, name: Name) -> Option<Load> {
        if self.shuns_class_of(object) {
            return None;
        }
        let plan = plan::load(self.thread, &object.now, name)?;
        let is_only_read = matches!(
            plan,
            Load::Field(_) | Load::Member(_) | Load::Shared(_) | Load::InDict | Load::Getter(_)
        );
        let is_trusted = self.trust_shape(object).is_some();
        if self.is_general || (is_only_read && !is_trusted) || !has_trusted_layout(&object.now) {
            return None;
        }
        match plan {
            // The trace would keep a module alive that is only passing through.
            Load::InModule(_) if !self.is_constant(object) => return None,
            Load::InModule(_) => self.guard_identity(object),
            Load::Own(_) | Load::OwnClassMethod(_) | Load::OwnStaticMethod(_) => {
                if self.is_cautious && !self.is_constant(object) {
                    return None;
                }
                self.guard_identity(object)
            }
            _ => self.guard_shape(object)?,
        }
        Some(plan)
    }

    fn load_by_plan(&mut self, object: &Traced, name: Name, plan: Load) -> Option<Val> {
        Some(match plan {
            Load::Field(word) => self.load_word(object, name, word),
            Load::Member(word) => {
                let value = self.load_word(object, name, word);
                self.guard_filled(value);
                value
            }
            Load::InDict => {
                let value = self.look_in_dict(object, name);
                self.guard_filled(value);
                value
            }
            Load::Shared(binding) => {
                self.guard_unshadowed(object, name);
                self.load_class_attribute(name, &binding)?
            }
            Load::Method(slot) => {
                self.guard_unshadowed(object, name);
                self.bound_method(&slot.get(), object.val)
            }
            Load::Item(index) => {
                self.guard_unshadowed(object, name);
                let position = self.trace.int(index as i64);
                let length = self
                    .trace
                    .load(Op::LoadFixedInt, object.val, Field::TUPLE_LENGTH);
                self.guard(Cond::Below, position, length);
                self.trace
                    .load(Op::LoadFixed, object.val, Field::tuple_item(index))
            }
            Load::Getter(slot) => self.read_getter(object, &slot.get())?,
            Load::InModule(binding) => self.load_binding(name, &binding)?,
            Load::Own(binding) => self.load_class_attribute(name, &binding)?,
            Load::OwnStaticMethod(slot) => self.trace.constant(&unwrapped(&slot)?),
            Load::StaticMethod(slot) => {
                self.guard_unshadowed(object, name);
                self.trace.constant(&unwrapped(&slot)?)
            }
            // Tier 1 makes a bound method even for `LoadMethod`, and the call that follows is
            // recorded from that.
            Load::OwnClassMethod(slot) => self.bound_method(&unwrapped(&slot)?, object.val),
            Load::ClassMethod(slot) => {
                self.guard_unshadowed(object, name);
                let class = self.trace.constant(&object.now.class().view());
                self.bound_method(&unwrapped(&slot)?, class)
            }
            Load::Property(_) => return None,
        })
    }

    fn read_getter(&mut self, object: &Traced, getter: &Value) -> Option<Val> {
        Some(match getter.downcast::<GetSet>()?.id() {
            Some(NativeId::ObjectClass) => self.trace.constant(&object.now.class().view()),
            Some(NativeId::ExceptionArgs) => {
                self.trace
                    .load(Op::LoadObj, object.val, Field::EXCEPTION_ARGS)
            }
            _ => {
                let getter = self.trace.constant(getter);
                self.query(helper!(call_getter), &[getter, object.val])
            }
        })
    }

    /// One that is a variable must still be no descriptor.
    fn load_class_attribute(&mut self, name: Name, binding: &Binding) -> Option<Val> {
        let value = Traced {
            val: self.load_binding(name, binding)?,
            now: binding.slot()?.get(),
        };
        if let Binding::Variable(_) = binding {
            self.guard_shape(&value)?;
        }
        Some(value.val)
    }

    /// The object that has an attribute's word, and the field that this is of it.
    fn locate(&mut self, object: &Traced, name: Name, word: Word) -> (Val, Field) {
        let Some(offset) = word.overflow else {
            return (object.val, field_of(&object.now, name, word.offset));
        };
        let overflow = self.trace.load(
            Op::LoadObj,
            object.val,
            Field::attribute(b"__overflow__", offset),
        );
        (overflow, Field::attribute(name.as_bytes(), word.offset))
    }

    fn load_word(&mut self, object: &Traced, name: Name, word: Word) -> Val {
        let (holder, field) = self.locate(object, name, word);
        self.trace.load(Op::LoadObj, holder, field)
    }

    fn bound_method(&mut self, function: &Value, receiver: Val) -> Val {
        let fields = [
            (Field::METHOD_FUNCTION, self.trace.constant(function)),
            (Field::METHOD_RECEIVER, receiver),
        ];
        self.allocate(Method::shape_for(function), &fields)
    }

    fn inline_descriptor(
        &mut self,
        instr: Instr,
        object: &Traced,
        descriptor: Value,
        get: Ref<Function>,
    ) -> Option<Then> {
        let descriptor = self.constant(descriptor);
        self.guard_shape(object)?;
        self.guard_shape(&descriptor)?;
        let class = self.trace.constant(&object.now.class().view());
        let args = [descriptor.val, object.val, class];
        self.inline_method(Some(instr), &get, &args, Return::Store)
    }

    fn inline_property(
        &mut self,
        instr: Instr,
        object: &Traced,
        property: &WatchedSlot,
    ) -> Option<Then> {
        let getter = accessor(&property.get().downcast::<Property>()?.getter)?;
        self.inline_method(Some(instr), &getter, &[object.val], Return::Store)
    }

    /// Leaves a callable in `dst`, and after it its receiver or the empty value.
    fn finish_method(
        &mut self,
        instr: Instr,
        dst: Reg,
        callable: Val,
        receiver: Option<Val>,
    ) -> Option<Then> {
        let receiver = receiver.unwrap_or_else(|| self.empty());
        self.consume(instr);
        self.write(dst, callable);
        self.write(dst + 1, receiver);
        Some(Then::Continue)
    }

    /// `super(class, object).name`, about to be called. The window at `base` holds `super` and its arguments.
    pub(super) fn load_super_method(
        &mut self,
        instr: Instr,
        dst: Reg,
        base: Reg,
        name: Name,
    ) -> Option<Then> {
        let callee = self.register(base);
        let class = self.register(base + 1);
        let object = self.register(base + 2);

        let unbound = plan::super_static(self.thread, &callee.now, &class.now, &object.now, name);
        let (method, receiver) = match unbound {
            Some(native) => {
                self.may_specialize()?;
                self.guard_identity(&object);
                (native, None)
            }
            None => {
                let method =
                    plan::super_method(self.thread, &callee.now, &class.now, &object.now, name)?;
                self.guard_shape(&object)?;
                (method, Some(object.val))
            }
        };
        self.guard_identity(&callee);
        self.guard_identity(&class);
        let method = self.trace.constant(&method);
        self.finish_method(instr, dst, method, receiver)
    }

    /// A method of a context manager.
    pub(super) fn load_special(
        &mut self,
        instr: Instr,
        dst: Reg,
        object: Src,
        which: Special,
    ) -> Option<Then> {
        let name = match which {
            Special::Enter => intern!("__enter__"),
            Special::Exit => intern!("__exit__"),
            _ => return None,
        };
        let object = self.read(object);
        let method = plan::constant(self.thread, object.now.class(), name)??;
        if !protocol::binds_receiver(&method) {
            return None;
        }
        self.guard_shape(&object)?;
        let method = self.trace.constant(&method);
        self.finish_method(instr, dst, method, Some(object.val))
    }

    /// For `getattr` and `hasattr` with a constant name, if the object's shape settles it.
    pub(super) fn probe_attribute(&mut self, object: &Traced, name: &Traced) -> Option<Probe> {
        let text = name.now.exact::<Str>()?;
        self.trust_shape(object)?;
        if !self.is_constant(name) || !has_trusted_layout(&object.now) {
            return None;
        }
        let interned = &*Str::intern_object(text);
        let word = match plan::load(self.thread, &object.now, interned) {
            Some(Load::Field(word)) => Some(word),
            _ if plan::lacks(self.thread, &object.now, interned) => None,
            _ => return None,
        };

        self.guard_shape(object)?;
        self.guard_identity(name);
        Some(match word {
            Some(word) => Probe::Has(self.load_word(object, interned, word)),
            None => Probe::Lacks,
        })
    }

    pub(super) fn store_attribute(&mut self, object: Src, name: Name, value: Src) {
        let object = self.read(object);
        let value = self.read(value);
        if self.store_by_plan(&object, name, value.val).is_none() {
            let name = self.trace.constant(&name.view());
            self.mutate(helper!(set_attr), &[object.val, name, value.val]);
        }
    }

    fn store_by_plan(&mut self, object: &Traced, name: Name, value: Val) -> Option<()> {
        if self.shuns_class_of(object) {
            return None;
        }
        if !has_trusted_layout(&object.now) {
            return None;
        }
        match plan::store(self.thread, &object.now, name)? {
            Assignment::Word(store) => self.store_word(object, name, store, value),
            Assignment::InDict => self.attempt(|this| this.store_in_dict(object, name, value)),
            Assignment::Property(_) | Assignment::Hook(_) => None,
        }
    }

    fn store_word(&mut self, object: &Traced, name: Name, store: Store, value: Val) -> Option<()> {
        self.guard_shape(object)?;
        let (holder, field) = self.locate(object, name, store.word);
        if store.shape == object.now.shape_id() {
            self.trace.store(Op::StoreObj, holder, field, value);
        } else {
            self.trace.store(Op::InitObj, holder, field, value);
            self.trace
                .store_int(Op::Store32, object.val, Field::SHAPE, store.shape.into());
        }
        Some(())
    }
}

fn get_attr(thread: &mut Thread, [object, name]: &[Value; 2]) -> PyResult {
    get_attr_quickly(thread, object, as_name(name))
}

fn find_method(thread: &mut Thread, [object, name]: &[Value; 2]) -> PyResult {
    match find_method_quickly(thread, object, as_name(name)) {
        Some(method) => Ok(method),
        None => decline(thread),
    }
}

fn set_attr(thread: &mut Thread, [object, name, value]: &[Value; 3]) -> PyResult<()> {
    set_attr_quickly(thread, object, as_name(name), value.clone())
}

fn call_getter(thread: &mut Thread, [getter, object]: &[Value; 2]) -> PyResult {
    instance_of::<GetSet>(getter).read(thread, object)
}
