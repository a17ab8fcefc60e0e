//! `typing.Union`.

use super::GenericAlias;
use super::parameters::Parameters;
use super::text::push_type;
use crate::prelude::*;
use crate::seams::library::{Embedded, import};

pub struct Union {
    /// In order, and without repeats.
    pub(crate) members: Ref<Tuple>,
    /// The same ones, as they are compared.
    hashable: Ref<FrozenSet>,
    unhashable: Vec<Value>,
    parameters: Parameters,
}

class!(Union, "typing.Union", [members, hashable, unhashable, parameters], natives: &[Union::NATIVES]);

/// Whether `|` takes it.
fn can_be_joined(thread: &Thread, value: &Value) -> bool {
    let is_type_alias = || {
        let typing = import::loaded(thread, intern!("_typing"))?;
        let names = &typing.downcast::<Module>()?.0;
        Some(
            names
                .get_str(thread, intern!("TypeAliasType"))?
                .is(&value.class().view()),
        )
    };
    value.is_a::<Class>()
        || value.is_none()
        || value.is_a::<GenericAlias>()
        || value.is_a::<Union>()
        || is_type_alias() == Some(true)
}

fn is_among(thread: &mut Thread, member: &Value, others: &[Value]) -> PyResult<bool> {
    for other in others {
        if protocol::equal(thread, other, member)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A union that is being made.
struct Joining {
    members: Vec<Value>,
    hashable: Set,
    unhashable: Vec<Value>,
}

impl Joining {
    fn add(&mut self, thread: &mut Thread, member: &Value) -> PyResult<()> {
        if let Some(union) = member.downcast::<Union>() {
            for inner in union.members.iter() {
                self.add(thread, inner)?;
            }
        } else if member.is_none() {
            self.add(thread, &member.class().view())?;
        } else if self.note(thread, member)? {
            self.members.push(member.clone());
        }
        Ok(())
    }

    /// Tells whether it is new.
    fn note(&mut self, thread: &mut Thread, member: &Value) -> PyResult<bool> {
        if protocol::hash(thread, member).is_ok() {
            let known = self.hashable.length(thread);
            self.hashable.insert(thread, member)?;
            return Ok(self.hashable.length(thread) > known);
        }
        // The hash may have failed only because it is written in Python.
        thread.leave_leaf()?;
        let is_new = !is_among(thread, member, &self.unhashable)?;
        if is_new {
            self.unhashable.push(member.clone());
        }
        Ok(is_new)
    }
}

impl Union {
    /// `left | right`, for classes and aliases.
    pub fn either(thread: &mut Thread, left: &Value, right: &Value) -> PyResult {
        if !can_be_joined(thread, left) || !can_be_joined(thread, right) {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        Self::join(thread, &[left.clone(), right.clone()])
    }

    /// `Union[given]`.
    pub fn join(thread: &mut Thread, given: &[Value]) -> PyResult {
        let mut joining = Joining {
            members: Vec::with_capacity(given.len()),
            hashable: Set::empty(),
            unhashable: Vec::new(),
        };
        for member in given {
            if can_be_joined(thread, member) {
                joining.add(thread, member)?;
            } else {
                let complaint = "Union[arg, ...]: each arg must be a type.".into();
                let checked = Embedded::CheckType.call(thread, &[member.clone(), complaint])?;
                joining.add(thread, &checked)?;
            }
        }

        match &joining.members[..] {
            [] => raise!(TypeError, "Cannot take a Union of no types."),
            [only] => Ok(only.clone()),
            _ => Ok(Ref::new(Self {
                members: Tuple::new(joining.members),
                hashable: Ref::new(FrozenSet::new(joining.hashable)),
                unhashable: joining.unhashable,
                parameters: Parameters::default(),
            })
            .into()),
        }
    }
}

#[natives]
impl Union {
    /// Return the union of these types.
    #[classmethod]
    #[leaf]
    fn __class_getitem__(thread: &mut Thread, _class: &Value, members: &Value) -> PyResult {
        match members.exact::<Tuple>() {
            Some(several) => Self::join(thread, several),
            None => Self::join(thread, std::slice::from_ref(members)),
        }
    }

    /// Its members.
    #[getter]
    fn __args__(&self) -> Ref<Tuple> {
        self.members.clone()
    }

    /// Union itself.
    #[getter]
    fn __origin__(&self) -> Value {
        Self::class().into()
    }

    /// 'Union'.
    #[getter]
    fn __name__(&self) -> &'static str {
        "Union"
    }

    /// 'Union'.
    #[getter]
    fn __qualname__(&self) -> &'static str {
        "Union"
    }

    /// The type variables among its members.
    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        self.parameters.among(thread, &self.members)
    }

    /// 'typing'.
    #[getter]
    fn __module__(&self) -> &'static str {
        "typing"
    }

    fn __getitem__(thread: &mut Thread, this: &Obj<Self>, given: &Value) -> PyResult {
        let members = this
            .parameters
            .substituted(thread, &this.view(), &this.members, given)?;
        Self::join(thread, &members)
    }

    fn __repr__(&self, thread: &mut Thread) -> PyResult<TextBuf> {
        let mut text = TextBuf::new();
        for (index, member) in self.members.iter().enumerate() {
            text.push_text(if index > 0 { " | " } else { "" });
            push_type(thread, &mut text, member)?;
        }
        Ok(text)
    }

    #[leaf]
    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        // This raises a member's own error, unless that has become hashable since.
        for member in &self.unhashable {
            protocol::hash(thread, member)?;
        }
        if !self.unhashable.is_empty() {
            let count = self.unhashable.len();
            raise!(TypeError, "union contains {count} unhashable elements");
        }
        Ok(protocol::hash(thread, self.hashable.as_value())? as i64)
    }

    #[leaf]
    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let mut is_equal = self.unhashable.len() == other.unhashable.len()
            && protocol::equal(thread, self.hashable.as_value(), other.hashable.as_value())?;
        for member in &self.unhashable {
            is_equal = is_equal && is_among(thread, member, &other.unhashable)?;
        }
        Ok(is_equal.into())
    }

    /// Return whether an object is an instance of any member.
    #[leaf]
    fn __instancecheck__(&self, thread: &mut Thread, instance: &Value) -> PyResult<bool> {
        protocol::is_instance(thread, instance, self.members.as_value())
    }

    /// Return whether a class is a subclass of any member.
    #[leaf]
    fn __subclasscheck__(&self, thread: &mut Thread, subclass: &Value) -> PyResult<bool> {
        protocol::is_subclass(thread, subclass, self.members.as_value())
    }

    /// Raise TypeError, since it cannot be a base.
    fn __mro_entries__(thread: &mut Thread, this: &Value, _bases: &Value) -> PyResult {
        raise!(
            TypeError,
            "Cannot subclass {}",
            protocol::repr(thread, this)?
        )
    }

    #[leaf]
    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::join(thread, &[this.clone(), other.clone()])
    }

    #[leaf]
    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::join(thread, &[other.clone(), this.clone()])
    }
}
