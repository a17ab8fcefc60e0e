//! `frame.f_locals` of a function: a mapping that reads and writes its variables.

use crate::prelude::*;
use crate::seams::interpreter::keep_operands;

pub(super) struct FrameLocals(pub Ref<FrameObject>);

class!(FrameLocals, "FrameLocalsProxy", [0], natives: &[FrameLocals::NATIVES], hashable: false, matches_as: MatchesAs::Mapping);

impl FrameLocals {
    /// The name of the variable that equals the key, if there is one.
    fn variable_name(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Ref<Str>>> {
        let hash = protocol::hash(thread, key)?;
        if let Some(name) = key.exact::<Str>() {
            let is_known = self
                .0
                .with_variables(|variables| variables.find(name).is_some());
            return Ok(is_known.then(|| name.to_ref()));
        }
        for name in self.0.with_variables(|variables| variables.names()) {
            if protocol::hash(thread, &name.view())? == hash
                && protocol::equal(thread, &name.view(), key)?
            {
                return Ok(Some(name.to_ref()));
            }
        }
        Ok(None)
    }

    fn find(&self, thread: &mut Thread, key: &Value) -> PyResult<Option<Value>> {
        if let Some(name) = self.variable_name(thread, key)? {
            return Ok(self
                .0
                .with_variables(|variables| variables.find(&name)?.get()));
        }
        match self.0.added_names() {
            Some(added) => added.get(thread, key),
            None => Ok(None),
        }
    }

    /// A dict of the entries of a dict or of another proxy.
    fn entries_of(thread: &mut Thread, other: &Value) -> PyResult<Option<Ref<Dict>>> {
        match other.downcast::<Self>() {
            Some(proxy) => proxy.copy(thread).map(Some),
            None => Ok(other.to_ref()),
        }
    }

    fn union(thread: &mut Thread, first: &Value, second: &Value) -> PyResult {
        let (Some(first), Some(second)) = (
            Self::entries_of(thread, first)?,
            Self::entries_of(thread, second)?,
        ) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let union = first.duplicate(thread);
        union.merge(thread, second.as_value())?;
        Ok(union.into())
    }
}

#[natives]
impl FrameLocals {
    /// The variables of a function's frame, as a mapping that writes through.
    fn __new__(class: Subclass<Self>, frame: &Value) -> PyResult<Ref<Self>> {
        let Some(frame) = frame.to_ref() else {
            raise!(TypeError, "expect frame, not {}", frame.type_name());
        };
        Ok(class.make(Self(frame)))
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        match self.find(thread, key)? {
            Some(value) => Ok(value),
            None => raise!(
                KeyError,
                "local variable '{}' is not defined",
                protocol::repr(thread, key)?
            ),
        }
    }

    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        if let Some(name) = self.variable_name(thread, key)? {
            keep_operands(thread, &self.0, &name);
            self.0.with_variables(|variables| {
                if let Some(variable) = variables.find(&name) {
                    variable.set(value.clone());
                }
            });
            return Ok(());
        }
        if self.0.namespace.is_empty() && self.0.function.unit.is_function() {
            self.0.namespace.set(Dict::new().into());
        }
        let namespace = self
            .0
            .namespace
            .filled()
            .unwrap_or_else(|| self.0.f_globals().into());
        protocol::set_item(thread, &namespace, key, Some(value.clone()))
    }

    fn __delitem__(&self, thread: &mut Thread, key: &Value) -> PyResult<()> {
        self.pop(thread, key, None).map(drop)
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(thread, key)?.is_some())
    }

    fn __len__(&self, thread: &mut Thread) -> PyResult<usize> {
        Ok(self.copy(thread)?.length(thread))
    }

    fn __iter__(&self, thread: &mut Thread) -> PyResult {
        let keys = self.keys(thread)?;
        protocol::iter(thread, &keys.into())
    }

    fn __reversed__(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        Ok(self.keys(thread)?.into_iter().rev().collect())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        if let Some(other) = other.downcast::<Self>() {
            return Ok(self.0.is(&other.0).into());
        }
        if !other.is_a::<Dict>() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let entries = self.copy(thread)?;
        protocol::compare(thread, CompareOp::Eq, entries.as_value(), other)
    }

    fn __or__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        Self::union(thread, &this.view(), other)
    }

    fn __ror__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        Self::union(thread, other, &this.view())
    }

    fn __ior__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        if !other.is_a::<Dict>() && !other.is_a::<Self>() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        this.update(thread, other)?;
        Ok(this.into())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<Ref<Str>> {
        let shown = protocol::unless_inside_itself(thread, &this.view(), |thread| {
            let entries = this.copy(thread)?;
            protocol::repr(thread, entries.as_value())
        });
        Ok(shown?.unwrap_or_else(|| Str::new("{...}")))
    }

    fn copy(&self, thread: &mut Thread) -> PyResult<Ref<Dict>> {
        let dict = Dict::new();
        self.0
            .with_variables(|variables| variables.add_to(thread, &dict));
        if let Some(added) = self.0.added_names() {
            dict.merge(thread, added.as_value())?;
        }
        Ok(dict)
    }

    fn get(
        &self,
        thread: &mut Thread,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult<Option<Value>> {
        Ok(self.find(thread, key)?.or(default.cloned()))
    }

    fn keys(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let entries = self.copy(thread)?.snapshot(thread);
        Ok(entries.into_iter().map(|(key, _)| key).collect())
    }

    fn values(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let entries = self.copy(thread)?.snapshot(thread);
        Ok(entries.into_iter().map(|(_, value)| value).collect())
    }

    fn items(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let entries = self.copy(thread)?.snapshot(thread);
        Ok(entries.into_iter().map(Value::from).collect())
    }

    fn update(&self, thread: &mut Thread, other: &Value) -> PyResult<()> {
        let Some(entries) = Self::entries_of(thread, other)? else {
            raise!(
                TypeError,
                "update() argument must be dict or another FrameLocalsProxy"
            );
        };
        for (key, value) in entries.snapshot(thread) {
            self.__setitem__(thread, &key, &value)?;
        }
        Ok(())
    }

    fn setdefault(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        if let Some(value) = self.find(thread, key)? {
            return Ok(value);
        }
        let default = default.cloned().into();
        self.__setitem__(thread, key, &default)?;
        Ok(default)
    }

    fn pop(&self, thread: &mut Thread, key: &Value, default: Option<&Value>) -> PyResult {
        if self.variable_name(thread, key)?.is_some() {
            raise!(
                ValueError,
                "cannot remove local variables from FrameLocalsProxy"
            );
        }
        let removed = match self.0.added_names() {
            Some(added) => added.remove(thread, key)?,
            None => None,
        };
        removed
            .or(default.cloned())
            .ok_or_else(|| protocol::key_error(key))
    }
}
