//! Attributes, by an instruction's own cache or by the one that all share.

use minipy_compiler::bytecode::Instr;

use super::operand::{Operand, Operands};
use super::{Cursor, Fast, Leave, or_step, rarely};
use crate::heap::{View, word};
use crate::interp::Return;
use crate::interp::execute::special_name;
use crate::interp::plan::{self, Nature};
use crate::interp::quick::access::{Access, Way, inherited_method};
use crate::prelude::*;
use crate::runtime::Shape;

/// An object that a cache points at.
#[inline(always)]
fn cached(word: u64) -> View<'static> {
    // SAFETY: a class keeps it for as long as the cache's tag is good, and a handler takes a count
    // before it runs Python code.
    unsafe {
        std::hint::assert_unchecked(word & word::POINTER_MASK == 0);
        Value::view(word)
    }
}

/// A word of the object, by the offset in a cache's word.
#[inline(always)]
fn field(object: &Value, word: u64) -> &'static Slot {
    Cursor::slot_at(object.bits() as usize + word as u32 as usize)
}

#[inline(always)]
fn overflow_field(object: &Value, access: Access) -> &'static Slot {
    field(
        &Cursor::view(field(object, access.overflow.into())),
        access.word,
    )
}

/// What the shared cache knows of an attribute. `Some(None)` is that there is none.
#[inline(always)]
fn read_plainly(thread: &Thread, object: &Value, name: Name) -> Option<Option<Value>> {
    let access = Access::load(thread, object, name);
    if access.is_behind_dict
        && let Some(own) = object.own_attribute(thread, name)
    {
        return Some(Some(own));
    }
    let found = match access.way {
        Way::Absent => return Some(None),
        Way::Field => field(object, access.word).filled(),
        Way::Overflow => overflow_field(object, access).filled(),
        Way::Shared => Cursor::slot_at(access.word as usize).filled(),
        Way::Method => Some(Method::bind(cached(access.word).clone(), object.clone())),
        Way::InModule => object.downcast::<Module>()?.0.get_str(thread, name),
        _ => None,
    };
    found.map(Some)
}

/// As `protocol::get_attr`, by the shared cache.
#[inline]
pub fn get_attr_quickly(thread: &mut Thread, object: &Value, name: Name) -> PyResult {
    match read_plainly(thread, object, name).flatten() {
        Some(found) => Ok(found),
        None => protocol::get_attr(thread, object, name),
    }
}

/// As `protocol::find_attr`, by the shared cache.
pub fn find_attr_quickly(
    thread: &mut Thread,
    object: &Value,
    name: Name,
) -> PyResult<Option<Value>> {
    match read_plainly(thread, object, name) {
        Some(found) => Ok(found),
        None => protocol::find_attr(thread, object, name),
    }
}

/// As `protocol::set_attr` with a value, by the shared cache.
pub fn set_attr_quickly(
    thread: &mut Thread,
    object: &Value,
    name: Name,
    value: Value,
) -> PyResult<()> {
    let access = Access::store(thread, object, name);
    let slot = match access.way {
        Way::Field => field(object, access.word),
        Way::Overflow => overflow_field(object, access),
        Way::InDict => {
            object.set_own_attribute(thread, name, value);
            return Ok(());
        }
        _ => return protocol::set_attr(thread, object, name, Some(value)),
    };
    take_shape(object, access.word);
    slot.set(value);
    Ok(())
}

/// `word` is that of a store's cache, for this object's shape.
#[inline(always)]
fn take_shape(object: &Value, word: u64) {
    if let Some(header) = object.header() {
        // SAFETY: the plan for this object's shape gave one that has at most one more name.
        unsafe { header.set_shape_id((word >> u32::BITS) as u32) };
    }
}

/// The function to call with the object, if that is all there is to calling this attribute.
#[inline]
pub fn find_method_quickly(thread: &Thread, object: &Value, name: Name) -> Option<Value> {
    let access = Access::load(thread, object, name);
    let is_shadowed = access.is_behind_dict && object.own_attribute(thread, name).is_some();
    (access.way == Way::Method && !is_shadowed).then(|| cached(access.word).clone())
}

/// What every load ends with.
impl Cursor {
    #[inline(always)]
    fn any_operands(&self) -> Operands {
        let quick = self.quick();
        [quick.a.into(), quick.b.into(), quick.c.into()]
    }

    /// `LoadMethod` of an attribute that is not a method leaves no receiver.
    #[inline(always)]
    fn finish_attribute(&mut self, [dst, object, is_call]: Operands, value: Value) -> Fast {
        let has_destroyed = self.consume_noting_death(object);
        if !is_call.is_zero() {
            self.register(dst.bits + 8).fill(Value::EMPTY);
        }
        self.finish_in(dst, value)?;
        Self::poll_if(has_destroyed)
    }

    #[inline(always)]
    fn finish_method(&mut self, [dst, object, _]: Operands, function: Value) -> Fast {
        self.register(dst.bits + 8).fill(self.fetch(object));
        self.register(dst.bits).fill(function);
        self.proceed()
    }

    /// Makes a bound method only if it is not about to be called.
    #[inline(always)]
    fn finish_bound(&mut self, function: Value, receiver: Value) -> Fast {
        let [dst, object, is_call] = self.any_operands();
        self.consume(object);
        if is_call.is_zero() {
            return self.finish(Method::bind(function, receiver));
        }
        self.register(dst.bits + 8).fill(receiver);
        self.finish(function)
    }
}

/// Loads by an instruction's own cache.
impl Cursor {
    /// The object, if it has the shape that is cached.
    #[inline(always)]
    fn probe(&self, object: Operand) -> Option<View<'static>> {
        let object = self.peek(object);
        if Shape::present_tag(&object) != self.quick().tag.get() {
            std::hint::cold_path();
            return None;
        }
        Some(object)
    }

    #[inline(always)]
    fn cached_word(&self) -> u64 {
        self.quick().words[0].get()
    }

    #[inline(always)]
    fn cached_name(&self, word: usize) -> Name<'static> {
        // SAFETY: the operations that ask have a name there, which their code keeps.
        unsafe { Interned::at(self.quick().words[word].get()) }
    }

    #[inline(always)]
    pub(super) fn load_field(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        let Some(object) = self.probe(operands[1]) else {
            return self.aside(thread, Self::load_adapting);
        };
        let value = field(&object, self.cached_word()).filled();
        self.finish_attribute(operands, or_step(value)?)
    }

    /// The offset of the overflow is in the top half of the word.
    #[inline(always)]
    pub(super) fn load_overflow(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        let Some(object) = self.probe(operands[1]) else {
            return self.aside(thread, Self::load_adapting);
        };
        let overflow = Self::view(field(&object, self.cached_word() >> u32::BITS));
        let value = field(&overflow, self.cached_word()).filled();
        self.finish_attribute(operands, or_step(value)?)
    }

    #[inline(always)]
    pub(super) fn load_cached_property(&mut self, thread: &mut Thread) -> Fast {
        if self.probe(self.quick().b.into()).is_none() {
            return self.aside(thread, Self::load_adapting);
        }
        self.load_property(thread, &cached(self.cached_word()))
    }

    #[inline(always)]
    pub(super) fn load_method(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        if self.probe(operands[1]).is_none() {
            return self.aside(thread, Self::load_adapting);
        }
        self.finish_method(operands, cached(self.cached_word()).clone())
    }

    #[inline(always)]
    pub(super) fn load_shared(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        if self.probe(operands[1]).is_none() {
            return self.aside(thread, Self::load_adapting);
        }
        self.finish_attribute(operands, self.cached_slot(0).get())
    }

    #[inline(always)]
    pub(super) fn load_from_module(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        if let Some(object) = self.probe(operands[1])
            && let Some(module) = object.downcast::<Module>()
            && let Some(value) =
                module
                    .0
                    .get_at(thread, self.cached_word() as usize, self.cached_name(1))
        {
            return self.finish_attribute(operands, value);
        }
        self.aside(thread, Self::load_adapting)
    }

    /// The instruction's first run, or one with another shape.
    #[inline(always)]
    pub(super) fn load_adapting(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let (&Instr::LoadAttr { name, .. } | &Instr::LoadMethod { name, .. }) = quick.instr()
        else {
            return Err(Leave::Step);
        };
        let frame = self.frame;
        let name = frame.unit().name(name);
        let object = self.peek(quick.b);
        let access = Access::load(thread, &object, name);
        // A module is never a constant, so the instruction's second word is free for the name.
        if access.way == Way::InModule
            && !Operand::from(quick.b).is_constant()
            && let Some(module) = object.downcast::<Module>()
            && let Some(position) = module.0.position_of(thread, name)
        {
            quick.adapt_to_module(access, position, name, frame.unit());
        } else {
            quick.adapt_load(access, name, frame.unit());
        }
        self.load_by(thread, access, name)
    }
}

/// Loads by the shared cache.
impl Cursor {
    #[inline(always)]
    pub(super) fn load_any(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        let object = self.peek(operands[1]);
        self.quick().note_shape(&object);
        match Access::cached_load(&object, self.cached_name(0)) {
            Some(access) if access.way == Way::Field => {
                let value = field(&object, access.word).filled();
                self.finish_attribute(operands, or_step(value)?)
            }
            Some(access)
                if access.way == Way::Method
                    && !access.is_behind_dict
                    && !operands[2].is_zero() =>
            {
                self.finish_method(operands, cached(access.word).clone())
            }
            _ => self.aside(thread, Self::load_otherwise),
        }
    }

    #[inline(always)]
    fn load_otherwise(&mut self, thread: &mut Thread) -> Fast {
        let name = self.cached_name(0);
        let access = Access::load(thread, &self.peek(self.quick().b), name);
        self.load_by(thread, access, name)
    }

    #[inline(always)]
    fn load_by(&mut self, thread: &mut Thread, access: Access, name: Name) -> Fast {
        let object = self.peek(self.quick().b);
        if access.is_behind_dict {
            object.reclaim_attributes_sometimes(thread);
            if let Some(own) = object.own_attribute(thread, name) {
                return self.finish_attribute(self.any_operands(), own);
            }
        }
        let value = match access.way {
            Way::Field => field(&object, access.word).filled(),
            Way::Overflow => overflow_field(&object, access).filled(),
            Way::Item => object
                .downcast::<Tuple>()
                .and_then(|tuple| tuple.get(access.word as usize).cloned()),
            Way::Shared => Self::slot_at(access.word as usize).filled(),
            Way::InModule => object
                .downcast::<Module>()
                .and_then(|module| module.0.get_str(thread, name)),
            Way::StaticMethod => wrapped_function(&cached(access.word)),
            Way::Method => return self.finish_bound(cached(access.word).clone(), object.clone()),
            Way::ClassMethod => {
                let function = or_step(wrapped_function(&cached(access.word)))?;
                return self.finish_bound(function, object.class().into());
            }
            Way::Property => return self.load_property(thread, &cached(access.word)),
            Way::Getter => Some(self.read_getter(thread, cached(access.word).clone())?),
            Way::Descriptor => return self.load_by_descriptor(thread, &cached(access.word)),
            Way::OfClass => return self.load_from_class(thread, name),
            Way::Slow | Way::Absent | Way::InDict | Way::Hook => None,
        };
        self.finish_attribute(self.any_operands(), or_step(value)?)
    }

    #[inline(always)]
    fn read_getter(&mut self, thread: &mut Thread, getter: Value) -> Result<Value, Leave> {
        let getter = or_step(getter.downcast::<GetSet>())?;
        let object = self.slot(self.quick().b.into()).get();
        self.calling(|thread, object| getter.read(thread, object), thread, object)
    }

    #[inline(always)]
    fn load_property(&mut self, thread: &mut Thread, property: &Value) -> Fast {
        let [dst, object, is_call] = self.any_operands();
        let getter = or_step(
            or_step(property.downcast::<Property>())?
                .getter
                .to_ref::<Function>(),
        )?;
        self.check_room(thread, &getter, 1)?;
        self.frame.ip.set(self.ip);
        let receiver = self.fetch(object);
        if !is_call.is_zero() {
            self.register(dst.bits + 8).fill(Value::EMPTY);
        }
        self.enter_with(thread, getter, [receiver], Return::Store)
    }

    #[inline(always)]
    fn load_by_descriptor(&mut self, thread: &mut Thread, descriptor: &Value) -> Fast {
        let [_, object, is_call] = self.any_operands();
        let get = protocol::python_method(thread, descriptor, intern!("__get__"));
        let get = or_step(get.filter(|_| is_call.is_zero()))?;
        self.check_room(thread, &get, 3)?;
        self.frame.ip.set(self.ip);
        let object = self.fetch(object);
        let class = object.class().into();
        self.enter_with(
            thread,
            get,
            [descriptor.clone(), object, class],
            Return::Store,
        )
    }

    #[inline(always)]
    fn load_from_class(&mut self, thread: &mut Thread, name: Name) -> Fast {
        let class = self.peek(self.quick().b);
        let found = or_step(or_step(class.downcast::<Class>())?.lookup(thread, name))?;
        let value = match plan::nature(thread, &found) {
            Nature::Inert | Nature::Method => found,
            Nature::StaticMethod => or_step(wrapped_function(&found))?,
            Nature::ClassMethod => {
                return self.finish_bound(or_step(wrapped_function(&found))?, class.clone());
            }
            Nature::Descriptor => return rarely(Leave::Step),
        };
        self.finish_attribute(self.any_operands(), value)
    }

    #[inline(always)]
    pub(super) fn load_super(&mut self, thread: &mut Thread) -> Fast {
        let quick = self.quick();
        let callee = self.register(quick.b);
        let class = self.register(quick.b + 8);
        let object = self.register(quick.b + 16);
        if !callee.holds(&Super::class().view()) {
            return rarely(Leave::Step);
        }
        let frame = self.frame;
        let name = frame.unit().name(quick.c);
        let method = or_step(inherited_method(
            thread,
            &Self::view(class),
            &Self::view(object),
            name,
        ))?;
        class.set(object.take());
        self.finish(cached(method).clone())
    }

    #[inline(always)]
    pub(super) fn load_special(&mut self, thread: &mut Thread) -> Fast {
        let &Instr::LoadSpecial { which, .. } = self.quick().instr() else {
            return Err(Leave::Step);
        };
        let method = self
            .peek(self.quick().b)
            .class()
            .lookup(thread, special_name(which));
        self.finish_method(
            self.any_operands(),
            or_step(method.filter(protocol::binds_receiver))?,
        )
    }
}

/// Stores.
impl Cursor {
    /// `word` is a cache's, for this object's shape.
    #[inline(always)]
    fn finish_store(&mut self, [value, owner, _]: Operands, slot: &Slot, word: u64) -> Fast {
        take_shape(&self.peek(owner), word);
        slot.set(self.fetch(value));
        self.consume(owner);
        self.proceed_releasing()
    }

    #[inline(always)]
    pub(super) fn store_field(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        let Some(object) = self.probe(operands[1]) else {
            return self.aside(thread, Self::store_adapting);
        };
        self.finish_store(
            operands,
            field(&object, self.cached_word()),
            self.cached_word(),
        )
    }

    #[inline(always)]
    pub(super) fn store_any(&mut self, thread: &mut Thread, operands: Operands) -> Fast {
        let object = self.peek(operands[1]);
        match Access::cached_store(&object, self.cached_name(0)) {
            Some(access) if access.way == Way::Field => {
                self.finish_store(operands, field(&object, access.word), access.word)
            }
            _ => self.aside(thread, Self::store_otherwise),
        }
    }

    /// The instruction's first run, or one with another shape.
    #[inline(always)]
    pub(super) fn store_adapting(&mut self, thread: &mut Thread) -> Fast {
        let frame = self.frame;
        let name = frame.unit().name(self.quick().c);
        let access = Access::store(thread, &self.peek(self.quick().b), name);
        self.quick().adapt_store(access, name, frame.unit());
        self.store_by(thread, access, name)
    }

    #[inline(always)]
    fn store_otherwise(&mut self, thread: &mut Thread) -> Fast {
        let name = self.cached_name(0);
        let access = Access::store(thread, &self.peek(self.quick().b), name);
        self.store_by(thread, access, name)
    }

    #[inline(always)]
    fn store_by(&mut self, thread: &mut Thread, access: Access, name: Name) -> Fast {
        let operands @ [value, owner, _] = self.any_operands();
        let object = self.peek(owner);
        self.frame.ip.set(self.ip);
        match access.way {
            Way::Field => self.finish_store(operands, field(&object, access.word), access.word),
            Way::Overflow => {
                self.finish_store(operands, overflow_field(&object, access), access.word)
            }
            Way::InDict => {
                object.reclaim_attributes_sometimes(thread);
                object.set_own_attribute(thread, name, self.fetch(value));
                self.consume(owner);
                self.proceed_releasing()
            }
            Way::Property => {
                let property = cached(access.word);
                let setter = or_step(
                    or_step(property.downcast::<Property>())?
                        .setter
                        .to_ref::<Function>(),
                )?;
                self.check_room(thread, &setter, 2)?;
                let args = [self.fetch(owner), self.fetch(value)];
                self.enter_with(thread, setter, args, Return::Discard)
            }
            Way::Hook => {
                let hook = or_step(cached(access.word).to_ref::<Function>())?;
                self.check_room(thread, &hook, 3)?;
                let args = [self.fetch(owner), name.into(), self.fetch(value)];
                self.enter_with(thread, hook, args, Return::Discard)
            }
            _ => rarely(Leave::Step),
        }
    }
}
