//! What the interpreter calls to carry out `def f[T]`, `class C[T]` and `type A = …`.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::alias::TypeAlias;
use super::lazy::Lazy;
use super::parameter::{Any, Parameter, Variance};
use super::variables::{ParamSpec, TypeVar, TypeVarTuple};
use super::{Generic, call_typing, with_stars};

fn parameter(name: &Obj<Str>) -> Parameter {
    Parameter::new(name.to_ref(), Variance::Inferred, None, None)
}

pub struct Syntax;

#[natives]
impl Syntax {
    /// Return a TypeVar, whose bound or constraints a function may give.
    fn _declare_type_var(
        name: &Obj<Str>,
        evaluate: &Value,
        gives_constraints: bool,
    ) -> Ref<TypeVar> {
        let variable = Ref::new(TypeVar {
            parameter: parameter(name),
            constraints: Lazy::default(),
        });
        match evaluate.given() {
            Some(evaluate) if gives_constraints => variable.constraints.defer(evaluate),
            Some(evaluate) => variable.parameter.bound.defer(evaluate),
            None => {}
        }
        variable
    }

    /// Return a ParamSpec.
    fn _declare_param_spec(name: &Obj<Str>) -> Ref<ParamSpec> {
        Ref::new(ParamSpec(parameter(name)))
    }

    /// Return a TypeVarTuple.
    fn _declare_type_var_tuple(name: &Obj<Str>) -> Ref<TypeVarTuple> {
        Ref::new(TypeVarTuple(parameter(name)))
    }

    /// Give a type parameter the default that a function evaluates, and return it.
    fn _declare_default(thread: &mut Thread, parameter: &Value, evaluate: &Value) -> PyResult {
        let Any(declared) = Any::from_arg(thread, parameter, "_declare_default")?;
        declared.default.defer(evaluate);
        Ok(parameter.clone())
    }

    /// Give a function its type parameters, and return it.
    fn _declare_parameters(thread: &mut Thread, function: &Value, parameters: &Value) -> PyResult {
        let attribute = intern!("__type_params__");
        protocol::set_attr(thread, function, attribute, Some(parameters.clone()))?;
        Ok(function.clone())
    }

    /// Return the base of a class that has these type parameters.
    fn _declare_generic_base(thread: &mut Thread, parameters: &Obj<Tuple>) -> PyResult {
        let arguments = [
            Generic::class(thread)?,
            with_stars(thread, parameters)?.into(),
        ];
        call_typing(thread, "_GenericAlias", &arguments)
    }

    /// Return an alias for the type that a function evaluates.
    fn _declare_alias(
        thread: &mut Thread,
        name: &Obj<Str>,
        parameters: &Value,
        evaluate: &Value,
    ) -> PyResult<Ref<TypeAlias>> {
        let value = Lazy::default();
        value.defer(evaluate);
        Ok(Ref::new(TypeAlias {
            name: name.to_ref(),
            parameters: parameters.to_ref().unwrap_or_else(Tuple::empty),
            value,
            module: protocol::get_attr(thread, evaluate, intern!("__module__"))?,
        }))
    }
}
