//! The attributes of an object that has them in a dict. Its shape is guarded, and says only that.

use minipy_vm::prelude::*;
use minipy_vm::runtime::ACCESSES_TO_RECLAIMING;

use super::Recorder;
use super::helper::{as_name, helper};
use super::tables::Entry;
use super::values::Traced;
use crate::ir::{Cond, Field, Op, Val};

impl Recorder<'_> {
    /// Guards that the object has no attribute of its own by this name, if its shape does not say so.
    pub(super) fn guard_unshadowed(&mut self, object: &Traced, name: Name) {
        if object.now.shape().in_dict {
            let own = self.look_in_dict(object, name);
            self.expect(own, &Value::EMPTY);
        }
    }

    /// Gives the empty value if there is none.
    pub(super) fn look_in_dict(&mut self, object: &Traced, name: Name) -> Val {
        let key = self.constant(name.into());
        if object.now.may_reclaim_attributes(self.thread) && self.count_access().is_none() {
            return self.mutate(helper!(own_attribute_reclaiming), &[object.val, key.val]);
        }
        match self.attempt(|this| this.find_in_attribute_dict(object, &key)) {
            Some((dict, Entry::At(entry))) => self.value_of_entry(&dict, entry),
            Some((_, Entry::Missing)) => self.empty(),
            None => self.query(helper!(own_attribute), &[object.val, key.val]),
        }
    }

    /// Counts an access that is not the one to move the attributes back. `None` if this is that one.
    /// Counting twice does no harm, so guards may follow.
    fn count_access(&mut self) -> Option<()> {
        if ACCESSES_TO_RECLAIMING.get() == 1 {
            return None;
        }
        let field = Field::ACCESSES_TO_RECLAIMING;
        let counter = self.trace.address(ACCESSES_TO_RECLAIMING.as_ptr().addr());
        let count = self.trace.load(Op::LoadInt, counter, field);
        let fewer = self.trace.emit_by(Op::Sub, count, 1);
        let zero = self.trace.int(0);
        self.guard(Cond::Lt, zero, fewer);
        self.trace.store(Op::Store, counter, field, fewer);
        Some(())
    }

    /// For a name that the dict has already.
    pub(super) fn store_in_dict(&mut self, object: &Traced, name: Name, value: Val) -> Option<()> {
        self.guard_shape(object)?;
        let key = self.constant(name.into());
        let (dict, entry) = self.find_in_attribute_dict(object, &key)?;
        let args = [entry.address()?, dict.val, value];
        self.trace
            .emit_with(Op::StoreEntry, &args, Field::ENTRY_VALUE);
        Some(())
    }

    fn find_in_attribute_dict(&mut self, object: &Traced, key: &Traced) -> Option<(Traced, Entry)> {
        let offset = object.now.attribute_offset(object.now.class().slot_count)?;
        let field = Field::attribute(b"__dict__", offset);
        let dict = Traced {
            val: self.trace.load(Op::LoadObj, object.val, field),
            now: Value::from(object.now.attribute_dict(self.thread)),
        };
        // Attributes go past any method that a subclass of `dict` has.
        dict.now.exact::<Dict>()?;
        let entry = self.find_in_dict(&dict, intern!("get"), key)?;
        Some((dict, entry))
    }
}

/// Gives the empty value if there is none.
fn own_attribute(thread: &mut Thread, [object, name]: &[Value; 2]) -> Value {
    let own = object.own_attribute(thread, as_name(name));
    own.unwrap_or(Value::EMPTY)
}

fn own_attribute_reclaiming(thread: &mut Thread, args: &[Value; 2]) -> Value {
    args[0].reclaim_attributes_sometimes(thread);
    own_attribute(thread, args)
}
