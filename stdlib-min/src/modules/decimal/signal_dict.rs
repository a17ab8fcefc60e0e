//! A context's `flags` and `traps`: mappings from each signal's class to a bool, which are views of its bits.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::context::Context;
use super::signals::{SIGNALS, Status};
use crate::support::library::{self, Kept};

#[derive(Clone, Copy)]
pub enum Role {
    Flags,
    Traps,
}

pub struct SignalDict {
    /// One that a program has made itself has none.
    context: Option<Ref<Context>>,
    role: Role,
}

class!(SignalDict, "decimal.SignalDictMixin", [context], natives: &[SignalDict::NATIVES], subclassable: true, hashable: false);

/// The class that adds the rest of `MutableMapping`.
fn full_class(thread: &mut Thread) -> PyResult {
    static CLASS: Kept = Kept::new();
    CLASS.get_or_make(thread, |thread| {
        let bases = (
            SignalDict::class(),
            library::attribute(thread, "_collections_abc", "MutableMapping")?,
        );
        let names = Dict::of_constants([
            ("__module__".into(), "abc".into()),
            ("__slots__".into(), Tuple::empty().into()),
        ]);
        protocol::call(
            thread,
            &Class::class().view(),
            &["SignalDict".into(), bases.into(), names.into()],
        )
    })
}

/// The conditions of a dict that has every signal as a key.
fn of_dict(thread: &mut Thread, dict: &Obj<Dict>) -> PyResult<Status> {
    let invalid = || Exc::KeyError.error("invalid signal dict");
    if dict.length(thread) != SIGNALS.len() {
        return Err(invalid());
    }
    let mut status = Status::empty();
    for (conditions, class) in SIGNALS {
        let setting = dict.get(thread, &class().view())?.ok_or_else(invalid)?;
        status.set_if(conditions, protocol::truth(thread, &setting)?);
    }
    Ok(status)
}

/// The conditions of what is assigned to `flags` or `traps`.
pub fn of_mapping(thread: &mut Thread, mapping: &Value) -> PyResult<Status> {
    if let Some(signals) = mapping.downcast::<SignalDict>() {
        return Ok(signals.bits()?.get());
    }
    match mapping.downcast() {
        Some(dict) => of_dict(thread, dict),
        None => raise!(TypeError, "argument must be a signal dict"),
    }
}

impl SignalDict {
    pub fn view(thread: &mut Thread, context: &Obj<Context>, role: Role) -> PyResult<Ref<Self>> {
        let class = full_class(thread)?;
        let class = class.downcast().expect("`type` made it");
        Ok(Ref::of_class(
            class,
            Self {
                context: Some(context.to_ref()),
                role,
            },
        ))
    }

    fn bits(&self) -> PyResult<&Cell<Status>> {
        match &self.context {
            Some(context) => Ok(context.bits(self.role)),
            None => raise!(ValueError, "invalid signal dict"),
        }
    }
}

#[natives]
impl SignalDict {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            context: None,
            role: Role::Flags,
        })
    }

    fn __len__(&self) -> PyResult<usize> {
        self.bits()?;
        Ok(SIGNALS.len())
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        self.bits()?;
        protocol::iter(thread, Tuple::new(Status::all().signals()).as_value())
    }

    fn __getitem__(&self, signal: &Value) -> PyResult<bool> {
        Ok(self.bits()?.get().intersects(Status::of_signal(signal)?))
    }

    fn __setitem__(&self, thread: &mut Thread, signal: &Value, setting: &Value) -> PyResult<()> {
        let bits = self.bits()?;
        let conditions = Status::of_signal(signal)?;
        let is_set = protocol::truth(thread, setting)?;
        bits.update(|status| {
            if is_set {
                status | conditions
            } else {
                status - conditions
            }
        });
        Ok(())
    }

    fn __delitem__(&self, _signal: &Value) -> PyResult<()> {
        self.bits()?;
        raise!(ValueError, "signal keys cannot be deleted")
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let own = self.bits()?.get();
        if !other.is_a::<Self>() && !other.is_a::<Dict>() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let others = of_mapping(thread, other).catch(Exc::KeyError)?;
        let agree = |others: Status| {
            SIGNALS
                .iter()
                .all(|&(signal, _)| own.intersects(signal) == others.intersects(signal))
        };
        protocol::or_decline(Ok(others.map(agree)))
    }

    fn __repr__(&self) -> PyResult<String> {
        let status = self.bits()?.get();
        let entries = SIGNALS.map(|(conditions, class)| {
            let setting = if status.intersects(conditions) {
                "True"
            } else {
                "False"
            };
            format!("<class 'decimal.{}'>:{setting}", class().name())
        });
        Ok(format!("{{{}}}", entries.join(", ")))
    }

    /// Return a dict with the same items.
    fn copy(&self, thread: &mut Thread) -> PyResult {
        let status = self.bits()?.get();
        let items = SIGNALS
            .map(|(conditions, class)| [class().into(), status.intersects(conditions).into()]);
        Dict::of_pairs(thread, items.as_flattened())
    }
}
