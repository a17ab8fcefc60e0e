//! The binary operators of `int`, and those of them that `float` shares.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::protocol::number;

/// An `int` leaves mixed arithmetic to the `float`.
fn is_for(this: &Value, other: &Value) -> bool {
    this.as_float().is_some() || other.as_float().is_none()
}

fn forward(thread: &mut Thread, op: BinaryOp, this: &Value, other: &Value) -> PyResult {
    if !is_for(this, other) {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    protocol::or_decline(number::binary(thread, op, this, other))
}

fn reflected(thread: &mut Thread, op: BinaryOp, this: &Value, other: &Value) -> PyResult {
    if !is_for(this, other) {
        return Ok(Value::NOT_IMPLEMENTED);
    }
    protocol::or_decline(number::binary(thread, op, other, this))
}

fn modular_power(
    thread: &mut Thread,
    this: &Value,
    [base, exponent, modulus]: [&Value; 3],
) -> PyResult {
    match (base.as_int(), exponent.as_int(), modulus.as_int()) {
        (Some(base), Some(exponent), Some(modulus)) => {
            Ok(number::modular_power(thread, &base, &exponent, &modulus)?.into())
        }
        _ if this.as_float().is_some() => raise!(
            TypeError,
            "pow() 3rd argument not allowed unless all arguments are integers"
        ),
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

/// Defines a group of natives: both methods of each operator listed, and then any others.
macro_rules! operators {
    ($group:ident: $($forward:ident $reflected:ident $op:ident,)* { $($other:item)* }) => {
        pub(crate) struct $group;

        #[natives(leaf(pure))]
        impl $group {
            $(
                #[leaf]
                fn $forward(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
                    forward(thread, BinaryOp::$op, this, other)
                }

                #[leaf]
                fn $reflected(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
                    reflected(thread, BinaryOp::$op, this, other)
                }
            )*
            $($other)*
        }
    };
}

operators! { Bitwise:
    __and__ __rand__ And,
    __or__ __ror__ Or,
    __xor__ __rxor__ Xor,
    __lshift__ __rlshift__ LShift,
    __rshift__ __rrshift__ RShift,
    {}
}

operators! { Arithmetic:
    __add__ __radd__ Add,
    __sub__ __rsub__ Sub,
    __mul__ __rmul__ Mul,
    __truediv__ __rtruediv__ TrueDiv,
    __floordiv__ __rfloordiv__ FloorDiv,
    __mod__ __rmod__ Mod,
    {
        #[leaf]
        fn __pow__(thread: &mut Thread, this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult {
            match modulus {
                Some(modulus) => modular_power(thread, this, [this, other, modulus]),
                None => forward(thread, BinaryOp::Pow, this, other),
            }
        }

        #[leaf]
        fn __rpow__(thread: &mut Thread, this: &Value, other: &Value, modulus: Maybe<&Value>) -> PyResult {
            match modulus {
                Some(modulus) => modular_power(thread, this, [other, this, modulus]),
                None => reflected(thread, BinaryOp::Pow, this, other),
            }
        }

        #[leaf]
        fn __divmod__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
            if !is_for(this, other) {
                return Ok(Value::NOT_IMPLEMENTED);
            }
            protocol::or_decline(number::divmod(thread, this, other))
        }

        #[leaf]
        fn __rdivmod__(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
            if !is_for(this, other) {
                return Ok(Value::NOT_IMPLEMENTED);
            }
            protocol::or_decline(number::divmod(thread, other, this))
        }
    }
}
