//! `Context`, and the one that is current in each thread.

use std::cell::Cell;

use minipy_vm::prelude::*;

use super::Variable;
use super::map::Node;

pub struct Context {
    /// Copies share it until one of them changes.
    root: Guarded<Ref<Node>>,
    length: Cell<usize>,
    is_entered: Cell<bool>,
}

class!(Context, "_contextvars.Context", [root], natives: &[Context::NATIVES], hashable: false);

impl Default for Context {
    fn default() -> Self {
        Self {
            root: Guarded::new(Ref::new(Node::default())),
            length: Cell::new(0),
            is_entered: Cell::new(false),
        }
    }
}

fn as_key<'a>(thread: &mut Thread, key: &'a Value) -> PyResult<&'a Obj<Variable>> {
    match key.downcast() {
        Some(variable) => Ok(variable),
        None => raise!(
            TypeError,
            "a ContextVar key was expected, got {}",
            protocol::repr(thread, key)?.as_text()
        ),
    }
}

impl Context {
    /// A thread has none until it needs one.
    #[inline]
    pub fn current(thread: &mut Thread) -> Ref<Self> {
        thread.context.to_ref().unwrap_or_else(|| {
            let context = Ref::new(Self::default());
            thread.context = context.to_value();
            context
        })
    }

    pub fn copy_of_current(thread: &mut Thread) -> Ref<Self> {
        Self::current(thread).copy(thread)
    }

    /// Does something while this is the current context.
    #[inline]
    pub fn within<T>(
        thread: &mut Thread,
        this: &Obj<Self>,
        action: impl FnOnce(&mut Thread) -> PyResult<T>,
    ) -> PyResult<T> {
        if this.is_entered.replace(true) {
            let context = protocol::repr(thread, &this.view())?;
            raise!(
                RuntimeError,
                "cannot enter context: {context} is already entered"
            );
        }
        let outer = std::mem::replace(&mut thread.context, this.into());
        let result = action(thread);
        thread.context = outer;
        this.is_entered.set(false);
        result
    }

    #[inline]
    pub(super) fn value_of<'a>(
        &'a self,
        thread: &'a Thread,
        variable: &Obj<Variable>,
    ) -> Option<&'a Value> {
        self.root.get(thread).get(thread, variable)
    }

    /// Sets the variable, or removes it if there is no value, and gives the value that it had.
    pub(super) fn update(
        &self,
        thread: &mut Thread,
        variable: &Obj<Variable>,
        value: Option<Value>,
    ) -> Option<Value> {
        let added = usize::from(value.is_some());
        if self.root.get(thread).as_value().reference_count() != Some(1) {
            let own = Ref::new(self.root.get(thread).copy(thread));
            *self.root.get_mut(thread) = own;
        }
        let root = self.root.get(thread).clone();
        let old = root.update(thread, variable, value);
        self.length
            .update(|length| length + added - usize::from(old.is_some()));
        old
    }

    fn entries(&self, thread: &Thread) -> Vec<(Ref<Variable>, Value)> {
        let mut entries = Vec::with_capacity(self.length.get());
        self.root.get(thread).collect_items(thread, &mut entries);
        entries
    }

    fn walk(&self, thread: &Thread, item: fn((Ref<Variable>, Value)) -> Value) -> Ref<Walk> {
        let items = self.entries(thread).into_iter().rev().map(item).collect();
        Ref::new(Walk {
            length: self.length.get(),
            rest: Guarded::new(items),
        })
    }
}

#[natives]
impl Context {
    /// Make a context in which no variable has a value.
    fn __new__(class: Subclass<Self>, args: &[Value], keywords: Keywords) -> PyResult<Ref<Self>> {
        if !args.is_empty() || !keywords.is_empty() {
            raise!(TypeError, "Context() does not accept any arguments");
        }
        Ok(class.make(Self::default()))
    }

    /// Call the first argument with the others, while this is the current context.
    fn run(thread: &mut Thread, this: &Obj<Self>, args: &[Value], keywords: Keywords) -> PyResult {
        let [callable, args @ ..] = args else {
            raise!(TypeError, "run() missing 1 required positional argument")
        };
        Self::within(thread, this, |thread| keywords.call(thread, callable, args))
    }

    /// Return a context that starts with the same values.
    #[leaf]
    fn copy(&self, thread: &Thread) -> Ref<Self> {
        Ref::new(Self {
            root: Guarded::new(self.root.get(thread).clone()),
            length: self.length.clone(),
            is_entered: Cell::new(false),
        })
    }

    /// Return a variable's value in this context, or the default.
    fn get(
        &self,
        thread: &mut Thread,
        key: &Value,
        default: Option<&Value>,
    ) -> PyResult<Option<Value>> {
        let variable = as_key(thread, key)?;
        Ok(self.value_of(thread, variable).or(default).cloned())
    }

    /// Return an iterator over the variables that have values.
    fn keys(&self, thread: &Thread) -> Ref<Walk> {
        self.walk(thread, |(variable, _)| variable.into())
    }

    /// Return an iterator over the variables' values.
    fn values(&self, thread: &Thread) -> Ref<Walk> {
        self.walk(thread, |(_, value)| value)
    }

    /// Return an iterator over the variables, each with its value.
    fn items(&self, thread: &Thread) -> Ref<Walk> {
        self.walk(thread, Value::from)
    }

    fn __iter__(&self, thread: &Thread) -> Ref<Walk> {
        self.keys(thread)
    }

    fn __len__(&self) -> usize {
        self.length.get()
    }

    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.get(thread, key, None)?
            .ok_or_else(|| protocol::key_error(key))
    }

    fn __contains__(&self, thread: &mut Thread, key: &Value) -> PyResult<bool> {
        Ok(self.get(thread, key, None)?.is_some())
    }

    fn __eq__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        if self.length != other.length {
            return Ok(Value::FALSE);
        }
        // Comparing values may change either context.
        let other = other.copy(thread);
        for (variable, value) in self.entries(thread) {
            match other.value_of(thread, &variable).cloned() {
                Some(others) if protocol::equal(thread, &value, &others)? => {}
                _ => return Ok(Value::FALSE),
            }
        }
        Ok(Value::TRUE)
    }
}

/// An iterator over what a context held when it was asked.
struct Walk {
    length: usize,
    /// The next item is last.
    rest: Guarded<Vec<Value>>,
}

iterator!(Walk, "context_iterator", [rest], natives: &[Walk::NATIVES]);

impl Walk {
    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        Ok(self.rest.get_mut(thread).pop())
    }
}

#[natives]
impl Walk {
    fn __len__(&self) -> usize {
        self.length
    }
}
