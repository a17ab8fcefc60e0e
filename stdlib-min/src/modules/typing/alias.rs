//! `TypeAliasType`, which the `type` statement makes.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::lazy::Lazy;
use super::parameter::{Any, Common};
use super::{calling_module, checked_name, starred, with_stars};

pub struct TypeAlias {
    pub name: Ref<Str>,
    pub parameters: Ref<Tuple>,
    pub value: Lazy,
    pub module: Value,
}

class!(TypeAlias, "typing.TypeAliasType", [name, parameters, value, module], natives: &[TypeAlias::NATIVES], weakly_referable: false);

fn checked_parameters(thread: &mut Thread, given: &Value) -> PyResult<Ref<Tuple>> {
    let Some(parameters) = given.to_ref::<Tuple>() else {
        raise!(TypeError, "type_params must be a tuple")
    };
    let mut follows_default = false;
    for parameter in parameters.iter() {
        let checked = Any::from_arg(thread, parameter, "typealias")?;
        let has_default = Common::has_default(thread, checked)?;
        if follows_default && !has_default {
            let parameter = protocol::repr(thread, parameter)?;
            raise!(
                TypeError,
                "non-default type parameter '{parameter}' follows default type parameter"
            );
        }
        follows_default = has_default;
    }
    Ok(parameters)
}

#[natives]
impl TypeAlias {
    /// Make another name for a type, as the type statement does.
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        name: &Value,
        value: &Value,
        #[keyword] type_params: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self {
            name: checked_name(name, "typealias")?,
            parameters: match type_params {
                Some(given) => checked_parameters(thread, given)?,
                None => Tuple::empty(),
            },
            value: Lazy::of(Some(value.clone())),
            module: calling_module(thread),
        }))
    }

    /// Its name.
    #[getter]
    fn __name__(&self) -> Ref<Str> {
        self.name.clone()
    }

    /// The name of the module that made it.
    #[getter]
    fn __module__(&self) -> Value {
        self.module.clone()
    }

    /// The type that it stands for.
    #[getter]
    fn __value__(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        self.value.get(thread)
    }

    /// A function that gives that type in any format.
    #[getter]
    fn evaluate_value(&self) -> Option<Value> {
        self.value.evaluator()
    }

    /// Its type parameters.
    #[getter]
    fn __type_params__(&self) -> Ref<Tuple> {
        self.parameters.clone()
    }

    /// Its type parameters, with a star before each TypeVarTuple.
    #[getter]
    fn __parameters__(&self, thread: &mut Thread) -> PyResult<Ref<Tuple>> {
        with_stars(thread, &self.parameters)
    }

    fn __getitem__(this: &Obj<Self>, key: &Value) -> PyResult {
        if this.parameters.is_empty() {
            raise!(TypeError, "Only generic type aliases are subscriptable");
        }
        Ok(GenericAlias::of(&this.view(), key))
    }

    fn __iter__(thread: &mut Thread, this: &Value) -> PyResult {
        starred(thread, this)
    }

    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::either(thread, this, other)
    }

    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::either(thread, other, this)
    }

    fn __repr__(&self) -> Ref<Str> {
        self.__name__()
    }

    /// Return the name that pickle finds it by.
    fn __reduce__(&self) -> Ref<Str> {
        self.__name__()
    }
}
