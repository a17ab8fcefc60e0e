//! What the three kinds of type parameter have in common.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::lazy::Lazy;
use super::variables::{ParamSpec, TypeVar, TypeVarTuple};
use super::{NoDefault, refuse_as_base};

#[derive(Clone, Copy, PartialEq)]
pub enum Variance {
    Invariant,
    Covariant,
    Contravariant,
    Inferred,
}

impl Variance {
    /// From the arguments `covariant`, `contravariant` and `infer_variance`.
    pub fn of(flags: [Option<bool>; 3]) -> PyResult<Self> {
        Ok(match flags.map(|flag| flag == Some(true)) {
            [false, false, false] => Self::Invariant,
            [true, false, false] => Self::Covariant,
            [false, true, false] => Self::Contravariant,
            [false, false, true] => Self::Inferred,
            [true, true, _] => raise!(ValueError, "Bivariant types are not supported."),
            _ => raise!(
                ValueError,
                "Variance cannot be specified with infer_variance."
            ),
        })
    }
}

pub struct Parameter {
    name: Ref<Str>,
    variance: Variance,
    pub default: Lazy,
    pub bound: Lazy,
}

traverse!(Parameter, [name, default, bound]);

impl Parameter {
    pub fn new(
        name: Ref<Str>,
        variance: Variance,
        default: Option<&Value>,
        bound: Option<Value>,
    ) -> Self {
        Self {
            name,
            variance,
            default: Lazy::of(Some(default.cloned().unwrap_or_else(NoDefault::get))),
            bound: Lazy::of(bound),
        }
    }

    pub fn of(value: &Value) -> Option<&Self> {
        let variable = || Some(&value.downcast::<TypeVar>()?.parameter);
        let specification = || Some(&value.downcast::<ParamSpec>()?.0);
        let tuple = || Some(&value.downcast::<TypeVarTuple>()?.0);
        variable().or_else(specification).or_else(tuple)
    }
}

/// An argument that is any kind of type parameter.
pub struct Any<'a>(pub &'a Parameter);

impl<'a> FromArg<'a> for Any<'a> {
    fn from_arg(thread: &mut Thread, value: &'a Value, _: &str) -> PyResult<Self> {
        match Parameter::of(value) {
            Some(parameter) => Ok(Self(parameter)),
            None => raise!(
                TypeError,
                "Expected a type param, got {}",
                protocol::repr(thread, value)?
            ),
        }
    }
}

/// The methods of all three.
pub struct Common;

#[natives]
impl Common {
    /// Its name.
    #[getter]
    fn __name__(this: Any) -> Ref<Str> {
        this.0.name.clone()
    }

    /// What it stands for if no type is given, or NoDefault.
    #[getter]
    pub fn __default__(thread: &mut Thread, this: Any) -> PyResult<Option<Value>> {
        this.0.default.get(thread)
    }

    /// A function that gives its default in any format.
    #[getter]
    fn evaluate_default(this: Any) -> Option<Value> {
        this.0.default.evaluator()
    }

    /// Return whether it has a default, without evaluating that.
    #[leaf(reads)]
    pub fn has_default(thread: &mut Thread, this: Any) -> PyResult<bool> {
        let default = &this.0.default;
        Ok(default.expression().is_some()
            || default
                .get(thread)?
                .is_some_and(|value| !value.is_a::<NoDefault>()))
    }

    #[leaf(reads)]
    fn __repr__(this: Any) -> TextBuf {
        let sign = match this.0.variance {
            Variance::Invariant => "~",
            Variance::Covariant => "+",
            Variance::Contravariant => "-",
            Variance::Inferred => "",
        };
        text!("{sign}{}", this.0.name)
    }

    /// Return the name that pickle finds it by.
    fn __reduce__(this: Any) -> Ref<Str> {
        Self::__name__(this)
    }

    /// Raise TypeError, since it cannot be a base.
    fn __mro_entries__(this: &Value, _bases: &Value) -> PyResult {
        refuse_as_base(this)
    }
}

/// The further methods of `TypeVar` and `ParamSpec`.
pub struct Variant;

#[natives]
impl Variant {
    /// The type that it must be a subtype of, or None.
    #[getter]
    fn __bound__(thread: &mut Thread, this: Any) -> PyResult<Option<Value>> {
        this.0.bound.get(thread)
    }

    /// Whether a subtype here makes a subtype of the generic class.
    #[getter]
    fn __covariant__(this: Any) -> bool {
        this.0.variance == Variance::Covariant
    }

    /// Whether a supertype here makes a subtype of the generic class.
    #[getter]
    fn __contravariant__(this: Any) -> bool {
        this.0.variance == Variance::Contravariant
    }

    /// Whether a type checker is to work its variance out.
    #[getter]
    fn __infer_variance__(this: Any) -> bool {
        this.0.variance == Variance::Inferred
    }

    fn __or__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Union::join(thread, &[this.clone(), other.clone()])
    }

    fn __ror__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
        Self::__or__(thread, other, this)
    }
}
