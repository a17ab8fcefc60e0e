//! Writing any other object, as the call that `__reduce__` says will make it again.

use minipy_vm::prelude::*;

use super::containers::Items;
use super::{Writer, noted};
use crate::modules::pickle::cannot_pickle;
use crate::modules::pickle::format::op;
use crate::support::library;

/// The tuple that `__reduce__` returns.
struct Reduction<'a> {
    callable: &'a Value,
    arguments: &'a Obj<Tuple>,
    state: Option<&'a Value>,
    items: Option<&'a Value>,
    entries: Option<&'a Value>,
    state_setter: Option<&'a Value>,
}

fn wrong_type<T>(thread: &Thread, subject: &str, expected: &str, found: &Value) -> PyResult<T> {
    let found = protocol::qualified_type_name(thread, found);
    cannot_pickle!("{subject} must be {expected}, not {found}")
}

impl<'a> Reduction<'a> {
    fn parse(thread: &Thread, reduced: &'a Value) -> PyResult<Self> {
        let Some(parts) = reduced.downcast::<Tuple>() else {
            let found = protocol::qualified_type_name(thread, reduced);
            cannot_pickle!("__reduce__ must return a string or tuple, not {found}")
        };
        let ([callable, arguments, rest @ ..], ..=6) = (parts.items(), parts.len()) else {
            cannot_pickle!("tuple returned by __reduce__ must contain 2 through 6 elements")
        };
        let [state, items, entries, state_setter] =
            std::array::from_fn(|index| rest.get(index).and_then(Value::given));

        let refuse = |place: &str, expected: &str, found: &Value| {
            let subject = format!("{place} item of the tuple returned by __reduce__");
            wrong_type(thread, &subject, expected, found)
        };
        if !protocol::is_callable(thread, callable) {
            return refuse("first", "callable", callable);
        }
        let Some(arguments) = arguments.downcast() else {
            return refuse("second", "a tuple", arguments);
        };
        for (place, iterator) in [("fourth", items), ("fifth", entries)] {
            if let Some(iterator) = iterator
                && !protocol::is_iterator(thread, iterator)
            {
                return refuse(place, "an iterator", iterator);
            }
        }
        if let Some(setter) = state_setter
            && !protocol::is_callable(thread, setter)
        {
            return refuse("sixth", "callable", setter);
        }
        Ok(Self {
            callable,
            arguments,
            state,
            items,
            entries,
            state_setter,
        })
    }
}

impl Writer<'_> {
    pub(super) fn save_object(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let alone = std::slice::from_ref(object);
        if let Some(hook) = &self.hooks.reducer_override {
            let reduced = protocol::call(thread, hook, alone)?;
            if !reduced.is_not_implemented() {
                return self.save_reduced(thread, object, &reduced);
            }
        }
        if object.class().is(Class::class()) {
            return self.save_class(thread, object);
        }
        if object.is_a::<Function>() {
            return self.save_by_own_name(thread, object);
        }

        let reduced = if let Some(reducer) = self.registered_reducer(thread, object)? {
            protocol::call(thread, &reducer, alone)?
        } else if object.is_a::<Class>() {
            return self.save_by_own_name(thread, object);
        } else if let Some(reduce) = protocol::find_attr(thread, object, intern!("__reduce_ex__"))?
        {
            protocol::call(thread, &reduce, &[i64::from(self.protocol).into()])?
        } else if let Some(reduce) = protocol::find_attr(thread, object, intern!("__reduce__"))? {
            protocol::call(thread, &reduce, &[])?
        } else {
            cannot_pickle!(
                "Can't pickle {} object",
                protocol::qualified_type_name(thread, object)
            )
        };
        self.save_reduced(thread, object, &reduced)
    }

    fn registered_reducer(
        &mut self,
        thread: &mut Thread,
        object: &Value,
    ) -> PyResult<Option<Value>> {
        let table = match &self.hooks.dispatch_table {
            Some(table) => table,
            None => self.hooks.dispatch_table.insert(library::attribute(
                thread,
                "copyreg",
                "dispatch_table",
            )?),
        };
        protocol::find_item(thread, table, &object.class().to_value())
    }

    fn save_reduced(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        reduced: &Value,
    ) -> PyResult<()> {
        if reduced.is_a::<Str>() {
            return self.save_global(thread, object, reduced.clone());
        }
        let saved = match Reduction::parse(thread, reduced) {
            Ok(reduction) => self.save_reduction(thread, object, &reduction),
            Err(error) => Err(error),
        };
        saved.map_err(|error| noted(thread, error, object, "object"))
    }

    /// Writes the object as the result of a call.
    pub(super) fn save_call<const N: usize>(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        callable: Value,
        arguments: [Value; N],
    ) -> PyResult<()> {
        self.write_call(thread, object, &callable, &Tuple::new(arguments))?;
        self.memoize_made(thread, object)
    }

    fn save_reduction(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        reduction: &Reduction,
    ) -> PyResult<()> {
        let name = match self.protocol {
            2.. => protocol::find_attr(thread, reduction.callable, intern!("__name__"))?,
            _ => None,
        };
        match name
            .as_ref()
            .and_then(|name| name.downcast::<Str>()?.to_str())
        {
            Some("__newobj__") => self.write_new(thread, object, reduction.arguments)?,
            Some("__newobj_ex__") => {
                self.write_new_with_keywords(thread, object, reduction.arguments)?
            }
            _ => self.write_call(thread, object, reduction.callable, reduction.arguments)?,
        }
        self.memoize_made(thread, object)?;

        if let Some(iterator) = reduction.items {
            self.save_items(thread, iterator, Items::Appended, object)?;
        }
        if let Some(iterator) = reduction.entries {
            self.save_items(thread, iterator, Items::KeysAndValues, object)?;
        }
        match (reduction.state, reduction.state_setter) {
            (None, _) => {}
            (Some(state), None) => {
                self.save_part(thread, state, object, "state")?;
                self.output.op(op::BUILD);
            }
            (Some(state), Some(setter)) => {
                self.save_part(thread, setter, object, "state setter")?;
                self.save(thread, object)?;
                self.save_part(thread, state, object, "state")?;
                self.output.op_with(op::TUPLE2, [op::REDUCE, op::POP]);
            }
        }
        Ok(())
    }

    /// If the object is inside its own arguments it has been made already, and that one is kept.
    fn memoize_made(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        if !self.is_memoized(thread, object) {
            return self.memoize(thread, object);
        }
        self.output.op(op::POP);
        self.recall(thread, object)?;
        Ok(())
    }

    fn write_call(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        callable: &Value,
        arguments: &Obj<Tuple>,
    ) -> PyResult<()> {
        self.save_part(thread, callable, object, "reconstructor")?;
        self.save_part(thread, &arguments.view(), object, "reconstructor arguments")?;
        self.output.op(op::REDUCE);
        Ok(())
    }

    fn write_new(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        arguments: &[Value],
    ) -> PyResult<()> {
        let [class, rest @ ..] = arguments else {
            cannot_pickle!("__newobj__ expected at least 1 argument, got 0")
        };
        if !class.is_a::<Class>() {
            return wrong_type(thread, "first argument to __newobj__()", "a class", class);
        }
        let own_class = protocol::find_attr(thread, object, intern!("__class__"))?;
        let own_class = own_class.unwrap_or_else(|| object.class().into());
        if !own_class.is(class) {
            let expected = protocol::repr(thread, &own_class)?;
            let found = protocol::repr(thread, class)?;
            cannot_pickle!(
                "first argument to __newobj__() must be {}, not {}",
                expected.as_text(),
                found.as_text()
            );
        }

        self.save_part(thread, class, object, "class")?;
        self.save_part(
            thread,
            Tuple::new(rest.iter().cloned()).as_value(),
            object,
            "__new__ arguments",
        )?;
        self.output.op(op::NEWOBJ);
        Ok(())
    }

    fn write_new_with_keywords(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        arguments: &[Value],
    ) -> PyResult<()> {
        let [class, positional, keywords] = arguments else {
            cannot_pickle!(
                "__newobj_ex__ expected 3 arguments, got {}",
                arguments.len()
            )
        };
        if !class.is_a::<Class>() {
            return wrong_type(
                thread,
                "first argument to __newobj_ex__()",
                "a class",
                class,
            );
        }
        let Some(items) = positional.downcast::<Tuple>() else {
            return wrong_type(
                thread,
                "second argument to __newobj_ex__()",
                "a tuple",
                positional,
            );
        };
        if !keywords.is_a::<Dict>() {
            return wrong_type(
                thread,
                "third argument to __newobj_ex__()",
                "a dict",
                keywords,
            );
        }

        if self.protocol >= 4 {
            self.save_part(thread, class, object, "class")?;
            self.save_part(thread, positional, object, "__new__ arguments")?;
            self.save_part(thread, keywords, object, "__new__ arguments")?;
            self.output.op(op::NEWOBJ_EX);
            return Ok(());
        }

        // Earlier protocols cannot pass keywords, but can call something that does.
        let new = protocol::get_attr(thread, class, intern!("__new__"))?;
        let bound = Tuple::new([&[new, class.clone()], items.items()].concat());
        let partial = library::attribute(thread, "functools", "partial")?;
        let callable =
            protocol::call_unpacking(thread, &partial, bound.as_value(), Some(keywords))?;
        self.write_call(thread, object, &callable, &Tuple::empty())
    }
}
