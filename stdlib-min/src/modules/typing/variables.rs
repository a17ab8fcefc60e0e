//! `TypeVar`, `ParamSpec` and `TypeVarTuple`.

use minipy_vm::prelude::*;

use super::lazy::Lazy;
use super::parameter::{Any, Common, Parameter, Variance, Variant};
use super::spec_parts::{Named, Positional};
use super::{call_typing, calling_module, checked_name, starred};

/// Records the caller's module, in which `pickle` will look for it.
fn declared(thread: &mut Thread, parameter: impl Into<Value>) -> Value {
    let parameter = parameter.into();
    let module = calling_module(thread);
    parameter.set_own_attribute(thread, intern!("__module__"), module);
    parameter
}

pub struct TypeVar {
    pub parameter: Parameter,
    pub constraints: Lazy,
}

class!(TypeVar, "typing.TypeVar", [parameter, constraints], natives: &[TypeVar::NATIVES, Common::NATIVES, Variant::NATIVES], has_dict: true);

#[natives]
impl TypeVar {
    /// Make a type variable. Any further positional arguments are the only types that it may stand for.
    #[expect(clippy::too_many_arguments, reason = "it is Python's signature")]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] name: &Value,
        constraints: &[Value],
        #[keyword] bound: Maybe<&Value>,
        #[keyword] default: Option<&Value>,
        #[keyword] covariant: Option<bool>,
        #[keyword] contravariant: Option<bool>,
        #[keyword] infer_variance: Option<bool>,
    ) -> PyResult {
        let name = checked_name(name, "typevar")?;
        let variance = Variance::of([covariant, contravariant, infer_variance])?;
        let check = |bound: &Value| {
            call_typing(
                thread,
                "_type_check",
                &[bound.clone(), "Bound must be a type.".into()],
            )
        };
        let bound = bound.map(check).transpose()?;
        let constraints = match constraints {
            [] => None,
            [_] => raise!(TypeError, "A single constraint is not allowed"),
            _ if bound.is_some() => {
                raise!(TypeError, "Constraints cannot be combined with bound=...")
            }
            _ => Some(Tuple::new(constraints.iter().cloned()).into()),
        };
        let variable = class.make(Self {
            parameter: Parameter::new(name, variance, default, bound),
            constraints: Lazy::of(constraints),
        });
        Ok(declared(thread, variable))
    }

    /// The only types that it may stand for, or an empty tuple.
    #[getter]
    fn __constraints__(&self, thread: &mut Thread) -> PyResult {
        let constraints = self.constraints.get(thread)?;
        Ok(constraints.unwrap_or_else(|| Tuple::empty().into()))
    }

    /// A function that gives its constraints in any format, or None.
    #[getter]
    fn evaluate_constraints(&self) -> Option<Value> {
        self.constraints.evaluator()
    }

    /// A function that gives its bound in any format, or None.
    #[getter]
    fn evaluate_bound(&self) -> Option<Value> {
        self.parameter.bound.evaluator()
    }

    /// Return a type argument as it takes this variable's place.
    fn __typing_subst__(thread: &mut Thread, this: &Value, arg: &Value) -> PyResult {
        call_typing(thread, "_typevar_subst", &[this.clone(), arg.clone()])
    }

    /// Return an alias's type arguments, with this variable's default if they end just before it.
    fn __typing_prepare_subst__(
        thread: &mut Thread,
        this: &Obj<Self>,
        alias: &Value,
        args: &Value,
    ) -> PyResult {
        let parameters = protocol::get_attr(thread, alias, intern!("__parameters__"))?;
        let position =
            protocol::call_method(thread, &parameters, intern!("index"), &[this.into()])?;
        let position = protocol::index(thread, &position)?;
        let given = protocol::length(thread, args)? as i64;
        if position < given {
            return Ok(args.clone());
        }
        if position == given && Common::has_default(thread, Any(&this.parameter))? {
            let default = (Common::__default__(thread, Any(&this.parameter))?,).into();
            return protocol::binary(thread, BinaryOp::Add, false, args, &default);
        }
        let alias = protocol::str(thread, alias)?;
        let least = position.saturating_add(1);
        raise!(
            TypeError,
            "Too few arguments for {alias}; actual {given}, expected at least {least}"
        )
    }
}

pub struct ParamSpec(pub Parameter);

class!(ParamSpec, "typing.ParamSpec", [0], natives: &[ParamSpec::NATIVES, Common::NATIVES, Variant::NATIVES], has_dict: true);

#[natives]
impl ParamSpec {
    /// Make a variable that stands for all the parameters of a callable.
    #[expect(clippy::too_many_arguments, reason = "it is Python's signature")]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] name: &Value,
        #[keyword] bound: Option<&Value>,
        #[keyword] default: Option<&Value>,
        #[keyword] covariant: Option<bool>,
        #[keyword] contravariant: Option<bool>,
        #[keyword] infer_variance: Option<bool>,
    ) -> PyResult {
        let name = checked_name(name, "paramspec")?;
        let variance = Variance::of([covariant, contravariant, infer_variance])?;
        let parameter = Parameter::new(name, variance, default, bound.cloned());
        Ok(declared(thread, class.make(Self(parameter))))
    }

    /// The annotation for *args.
    #[getter]
    fn args(this: &Value) -> Ref<Positional> {
        Ref::new(Positional(this.clone()))
    }

    /// The annotation for **kwargs.
    #[getter]
    fn kwargs(this: &Value) -> Ref<Named> {
        Ref::new(Named(this.clone()))
    }

    /// Return a type argument as it takes this variable's place.
    fn __typing_subst__(thread: &mut Thread, this: &Value, arg: &Value) -> PyResult {
        call_typing(thread, "_paramspec_subst", &[this.clone(), arg.clone()])
    }

    /// Return an alias's type arguments, with those for this variable as one tuple.
    fn __typing_prepare_subst__(
        thread: &mut Thread,
        this: &Value,
        alias: &Value,
        args: &Value,
    ) -> PyResult {
        call_typing(
            thread,
            "_paramspec_prepare_subst",
            &[this, alias, args].map(Value::clone),
        )
    }
}

pub struct TypeVarTuple(pub Parameter);

class!(TypeVarTuple, "typing.TypeVarTuple", [0], natives: &[TypeVarTuple::NATIVES, Common::NATIVES], has_dict: true);

#[natives]
impl TypeVarTuple {
    /// Make a variable that stands for any number of types.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        #[named] name: &Value,
        #[keyword] default: Option<&Value>,
    ) -> PyResult {
        let name = checked_name(name, "typevartuple")?;
        let parameter = Parameter::new(name, Variance::Inferred, default, None);
        Ok(declared(thread, class.make(Self(parameter))))
    }

    fn __iter__(thread: &mut Thread, this: &Value) -> PyResult {
        starred(thread, this)
    }

    /// Raise TypeError, since it is only ever replaced with its star.
    fn __typing_subst__(&self, _arg: &Value) -> PyResult {
        raise!(
            TypeError,
            "Substitution of bare TypeVarTuple is not supported"
        )
    }

    /// Return an alias's type arguments, with those for this variable as one tuple.
    fn __typing_prepare_subst__(
        thread: &mut Thread,
        this: &Value,
        alias: &Value,
        args: &Value,
    ) -> PyResult {
        call_typing(
            thread,
            "_typevartuple_prepare_subst",
            &[this, alias, args].map(Value::clone),
        )
    }
}
