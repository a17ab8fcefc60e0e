//! Finding the type variables among an alias's arguments, and filling them in.

use std::slice::from_ref;

use crate::prelude::*;

/// The type variables among some arguments, which are found when they are first asked for.
#[derive(Default)]
pub struct Parameters(Slot);

traverse!(Parameters, [0]);

impl Parameters {
    pub fn among(&self, thread: &mut Thread, arguments: &[Value]) -> PyResult<Ref<Tuple>> {
        if let Some(known) = self.0.to_ref() {
            return Ok(known);
        }
        let mut found = Vec::new();
        find(thread, arguments, &mut found)?;
        let found = Tuple::new(found);
        self.0.set(found.to_value());
        Ok(found)
    }

    /// The arguments of `alias[given]`, where the alias has these.
    pub fn substituted(
        &self,
        thread: &mut Thread,
        alias: &Value,
        arguments: &[Value],
        given: &Value,
    ) -> PyResult<Vec<Value>> {
        let parameters = self.among(thread, arguments)?;
        if parameters.is_empty() {
            raise!(
                TypeError,
                "{} is not a generic class",
                protocol::repr(thread, alias)?
            );
        }

        let mut values = spread(thread, given)?;
        for parameter in parameters.iter() {
            let hook = protocol::find_attr(thread, parameter, intern!("__typing_prepare_subst__"))?;
            if let Some(prepare) = hook.filter(|hook| !hook.is_none()) {
                values = as_tuple(&protocol::call(
                    thread,
                    &prepare,
                    &[alias.clone(), values.into()],
                )?);
            }
        }

        let (actual, expected) = (values.len(), parameters.len());
        if actual != expected {
            let excess = if actual > expected { "many" } else { "few" };
            let alias = protocol::repr(thread, alias)?;
            raise!(
                TypeError,
                "Too {excess} arguments for {alias}; actual {actual}, expected {expected}"
            );
        }
        Substitution { parameters, values }.in_all(thread, arguments)
    }
}

/// A subscript's items.
pub fn as_tuple(key: &Value) -> Ref<Tuple> {
    key.to_ref().unwrap_or_else(|| Tuple::new([key.clone()]))
}

fn tuple_attribute(thread: &mut Thread, value: &Value, name: Name) -> PyResult<Option<Ref<Tuple>>> {
    Ok(protocol::find_attr(thread, value, name)?.and_then(|found| found.to_ref()))
}

fn find(thread: &mut Thread, arguments: &[Value], found: &mut Vec<Value>) -> PyResult<()> {
    thread.check_stack()?;
    for argument in arguments
        .iter()
        .filter(|argument| !argument.is_a::<Class>())
    {
        if protocol::find_attr(thread, argument, intern!("__typing_subst__"))?.is_some() {
            add_new(from_ref(argument), found);
        } else if let Some(inner) = tuple_attribute(thread, argument, intern!("__parameters__"))? {
            add_new(&inner, found);
        } else if let Some(items) = protocol::items(thread, argument).map(<[Value]>::to_vec) {
            find(thread, &items, found)?;
        }
    }
    Ok(())
}

fn add_new(parameters: &[Value], found: &mut Vec<Value>) {
    for parameter in parameters {
        if !found.iter().any(|known| known.is(parameter)) {
            found.push(parameter.clone());
        }
    }
}

/// A subscript's items, with `int, str` for `*tuple[int, str]`.
fn spread(thread: &mut Thread, key: &Value) -> PyResult<Ref<Tuple>> {
    let mut items = Vec::new();
    for item in as_tuple(key).iter() {
        let inner = match item.is_a::<Class>() {
            true => None,
            false => tuple_attribute(thread, item, intern!("__typing_unpacked_tuple_args__"))?,
        };
        match inner.filter(|inner| !inner.last().is_some_and(|last| last.is(&Value::ELLIPSIS))) {
            Some(inner) => items.extend_from_slice(&inner),
            None => items.push(item.clone()),
        }
    }
    Ok(Tuple::new(items))
}

/// A value for each parameter.
struct Substitution {
    parameters: Ref<Tuple>,
    values: Ref<Tuple>,
}

impl Substitution {
    fn value_of<'a>(&'a self, parameter: &'a Value) -> &'a Value {
        let position = self.parameters.iter().position(|known| known.is(parameter));
        position.map_or(parameter, |position| &self.values.items()[position])
    }

    fn in_all(&self, thread: &mut Thread, arguments: &[Value]) -> PyResult<Vec<Value>> {
        thread.check_stack()?;
        let mut results = Vec::with_capacity(arguments.len());
        for argument in arguments {
            if argument.is_a::<Class>() {
                results.push(argument.clone());
            } else if let Some(items) = protocol::items(thread, argument).map(<[Value]>::to_vec) {
                let items = self.in_all(thread, &items)?;
                results.push(match argument.is_a::<Tuple>() {
                    true => Tuple::new(items).into(),
                    false => items.into(),
                });
            } else if has_star(thread, argument)? {
                results.extend_from_slice(&self.in_starred(thread, argument)?);
            } else {
                results.push(self.in_one(thread, argument)?);
            }
        }
        Ok(results)
    }

    fn in_starred(&self, thread: &mut Thread, argument: &Value) -> PyResult<Ref<Tuple>> {
        let result = self.in_one(thread, argument)?;
        let Some(items) = result.to_ref() else {
            let owner = protocol::qualified_type_name(thread, argument);
            let found = protocol::qualified_type_name(thread, &result);
            raise!(
                TypeError,
                "expected __typing_subst__ of {owner} objects to return a tuple, not {found}"
            )
        };
        Ok(items)
    }

    fn in_one(&self, thread: &mut Thread, argument: &Value) -> PyResult {
        if let Some(replace) = protocol::find_attr(thread, argument, intern!("__typing_subst__"))? {
            return protocol::call(thread, &replace, from_ref(self.value_of(argument)));
        }
        let inner = tuple_attribute(thread, argument, intern!("__parameters__"))?;
        let Some(inner) = inner.filter(|inner| !inner.is_empty()) else {
            return Ok(argument.clone());
        };

        let mut values = Vec::new();
        for parameter in inner.iter() {
            let value = self.value_of(parameter);
            let is_variadic = parameter.class().defines(thread, intern!("__iter__"));
            match value.downcast::<Tuple>() {
                Some(several) if is_variadic => values.extend_from_slice(several),
                _ => values.push(value.clone()),
            }
        }
        protocol::get_item(thread, argument, Tuple::new(values).as_value())
    }
}

/// Whether it is `*Ts`, for a `TypeVarTuple`.
fn has_star(thread: &mut Thread, argument: &Value) -> PyResult<bool> {
    match protocol::find_attr(
        thread,
        argument,
        intern!("__typing_is_unpacked_typevartuple__"),
    )? {
        Some(flag) => protocol::truth(thread, &flag),
        None => Ok(false),
    }
}
