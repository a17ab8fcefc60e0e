//! The arithmetic of `Decimal` and of `Context`. Most operations are methods of both, and are declared once here.

use minipy_vm::prelude::*;

use super::arithmetic::{Calculator, Rounding};
use super::context::Context;
use super::convert::{self, Operand};
use super::current::{self, Chosen, or_current};
use super::number::{Kind, Number};
use super::text::{self, Notation, Spelling};

/// An operator with two operands, which declines any but a `Decimal` or an `int`.
#[inline]
fn operator<T: Into<Value>>(
    thread: &mut Thread,
    a: &Value,
    b: &Value,
    operation: impl FnOnce(&mut Calculator, &Number, &Number) -> PyResult<T>,
) -> PyResult {
    let (Some(a), Some(b)) = (Operand::of(a), Operand::of(b)) else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    Ok(current::get(thread)
        .run(|calculator| operation(calculator, &a, &b))?
        .into())
}

/// The usual operators, for the class's option `arithmetic`.
pub fn arithmetic(thread: &mut Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
    match op {
        BinaryOp::Add => OfDecimal::__add__(thread, a, b),
        BinaryOp::Sub => OfDecimal::__sub__(thread, a, b),
        BinaryOp::Mul => OfDecimal::__mul__(thread, a, b),
        BinaryOp::TrueDiv => OfDecimal::__truediv__(thread, a, b),
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

macro_rules! operations {
    (
        unary { $($unary:ident $unary_doc:literal)* }
        binary { $($binary:ident $binary_doc:literal)* }
        signs { $($sign:ident $sign_method:ident $sign_doc:literal)* }
        operators { $($named:ident = $operation:ident $forward:ident $reflected:ident $operator_doc:literal)* }
        queries { $($query:ident $query_doc:literal = $answer:expr;)* }
        queries_in_context { $($judgment:ident $judgment_doc:literal = $verdict:expr;)* }
    ) => {
        pub struct OfDecimal;

        #[natives]
        impl OfDecimal {
            $(
                #[doc = $unary_doc]
                #[leaf]
                fn $unary(thread: &mut Thread, this: &Number, #[named] context: Maybe<Chosen>) -> PyResult<Number> {
                    or_current(thread, context).run(|calculator| calculator.$unary(this))
                }
            )*
            $(
                #[doc = $binary_doc]
                #[leaf]
                #[named]
                fn $binary(thread: &mut Thread, this: &Number, other: Operand, context: Maybe<Chosen>) -> PyResult<Number> {
                    or_current(thread, context).run(|calculator| calculator.$binary(this, &other))
                }
            )*
            $(
                #[leaf]
                fn $sign_method(thread: &mut Thread, this: &Number) -> PyResult<Number> {
                    current::get(thread).run(|calculator| calculator.$sign(this))
                }
            )*
            $(
                #[leaf]
                fn $forward(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
                    operator(thread, this, other, Calculator::$operation)
                }

                #[leaf]
                fn $reflected(thread: &mut Thread, this: &Value, other: &Value) -> PyResult {
                    operator(thread, other, this, Calculator::$operation)
                }
            )*
            $(
                #[doc = $query_doc]
                #[leaf(pure)]
                fn $query(this: &Number) -> Value {
                    let answer: fn(&Number) -> _ = $answer;
                    answer(this).into()
                }
            )*
            $(
                #[doc = $judgment_doc]
                fn $judgment(thread: &mut Thread, this: &Number, #[named] context: Maybe<Chosen>) -> Value {
                    OfContext::$judgment(&or_current(thread, context), this.into())
                }
            )*
        }

        pub struct OfContext;

        #[natives]
        impl OfContext {
            $(
                #[doc = $unary_doc]
                #[leaf]
                fn $unary(this: &Context, x: Operand) -> PyResult<Number> {
                    this.run(|calculator| calculator.$unary(&x))
                }
            )*
            $(
                #[doc = $binary_doc]
                #[leaf]
                fn $binary(this: &Context, x: Operand, y: Operand) -> PyResult<Number> {
                    this.run(|calculator| calculator.$binary(&x, &y))
                }
            )*
            $(
                #[doc = $sign_doc]
                #[leaf]
                fn $sign(this: &Context, x: Operand) -> PyResult<Number> {
                    this.run(|calculator| calculator.$sign(&x))
                }
            )*
            $(
                #[doc = $operator_doc]
                #[leaf]
                fn $named(this: &Context, x: Operand, y: Operand) -> PyResult {
                    Ok(this.run(|calculator| calculator.$operation(&x, &y))?.into())
                }
            )*
            $(
                #[doc = $query_doc]
                fn $query(_this: &Context, x: Operand) -> Value {
                    OfDecimal::$query(&x)
                }
            )*
            $(
                #[doc = $judgment_doc]
                fn $judgment(this: &Context, x: Operand) -> Value {
                    let verdict: fn(&Number, &Context) -> _ = $verdict;
                    verdict(&x, this).into()
                }
            )*
        }
    };
}

operations! {
    unary {
        exp "Return e to the power of the number, rounded half to even."
        ln "Return the natural logarithm, rounded half to even."
        log10 "Return the logarithm to base 10, rounded half to even."
        sqrt "Return the square root, rounded half to even."
        logb "Return the exponent of the first digit, as a Decimal."
        logical_invert "Swap the ones and zeros of a number that has only those, out to the precision."
        next_minus "Return the greatest number below it that the context can hold."
        next_plus "Return the least number above it that the context can hold."
        normalize "Round the number, and drop the zeros at the end of its digits."
    }
    binary {
        compare "Return -1, 0 or 1 as a Decimal, for less, equal or greater. A NaN gives a NaN."
        compare_signal "Do as compare(), but signal InvalidOperation for a quiet NaN too."
        compare_total "Do as compare(), in an order that has a place for NaNs and tells 1.0 from 1.00."
        compare_total_mag "Do as compare_total(), without the signs."
        copy_sign "Return the first number with the sign of the second, unrounded."
        logical_and "Return the digit-wise and of two numbers that have only ones and zeros."
        logical_or "Return the digit-wise or of two numbers that have only ones and zeros."
        logical_xor "Return the digit-wise exclusive or of two numbers that have only ones and zeros."
        max "Return the greater number. A quiet NaN loses to any number."
        max_mag "Return the number that is further from zero. A quiet NaN loses to any number."
        min "Return the lesser number. A quiet NaN loses to any number."
        min_mag "Return the number that is nearer to zero. A quiet NaN loses to any number."
        next_toward "Return the first number's nearest neighbour on the side of the second."
        remainder_near "Return the first number less the multiple of the second that is nearest to it."
        rotate "Move the digits so many places to the left. Those that pass the precision come back at the right."
        scaleb "Add the second number to the exponent of the first."
        shift "Move the digits so many places to the left. Those that pass the precision are lost."
    }
    signs {
        abs __abs__ "Return abs(x)."
        minus __neg__ "Return -x."
        plus __pos__ "Return +x, which rounds it."
    }
    operators {
        add = add __add__ __radd__ "Return x + y."
        subtract = subtract __sub__ __rsub__ "Return x - y."
        multiply = multiply __mul__ __rmul__ "Return x * y."
        divide = divide __truediv__ __rtruediv__ "Return x / y."
        divide_int = divide_integer __floordiv__ __rfloordiv__ "Return x // y, which rounds toward zero."
        remainder = remainder __mod__ __rmod__ "Return x % y, which has the sign of x."
        divmod = divmod __divmod__ __rdivmod__ "Return x // y and x % y."
    }
    queries {
        copy_abs "Return the number without its sign, unrounded." = |x| x.with_sign(false);
        copy_negate "Return the number with the other sign, unrounded." = |x| x.with_sign(!x.is_negative);
        is_finite "Return whether it is neither an infinity nor a NaN." = Number::is_finite;
        is_infinite "Return whether it is an infinity." = Number::is_infinite;
        is_nan "Return whether it is a NaN of either kind." = Number::is_nan;
        is_qnan "Return whether it is a quiet NaN." = |x| x.kind == Kind::QuietNan;
        is_snan "Return whether it is a signaling NaN." = |x| x.kind == Kind::SignalingNan;
        is_signed "Return whether it has a minus sign, as a zero or a NaN may too." = |x| x.is_negative;
        is_zero "Return whether it is a zero." = Number::is_zero;
    }
    queries_in_context {
        is_normal "Return whether it is finite, not zero, and not subnormal." = |x, context| context.settings.get().is_normal(x);
        is_subnormal "Return whether its first digit lies below Emin." = |x, context| context.settings.get().is_subnormal(x);
        number_class "Return its kind, as a string such as '-Normal', '+Zero' or 'NaN'." = class_name;
    }
}

fn class_name(number: &Number, context: &Context) -> String {
    let name = match number.kind {
        Kind::QuietNan => return "NaN".into(),
        Kind::SignalingNan => return "sNaN".into(),
        Kind::Infinite => "Infinity",
        Kind::Finite if number.is_zero() => "Zero",
        Kind::Finite if context.settings.get().is_subnormal(number) => "Subnormal",
        Kind::Finite => "Normal",
    };
    format!("{}{name}", if number.is_negative { '-' } else { '+' })
}

/// Runs an operation with a rounding that may differ from the context's.
#[inline]
fn rounding_by(
    thread: &mut Thread,
    rounding: Option<Rounding>,
    context: Option<Chosen>,
    operation: impl FnOnce(&mut Calculator) -> PyResult<Number>,
) -> PyResult<Number> {
    or_current(thread, context).run(|calculator| {
        calculator.settings.rounding = rounding.unwrap_or(calculator.settings.rounding);
        operation(calculator)
    })
}

fn power_operator(
    thread: &mut Thread,
    base: &Value,
    exponent: &Value,
    modulus: Option<&Value>,
) -> PyResult {
    let (Some(base), Some(exponent), None | Some(Some(_))) = (
        Operand::of(base),
        Operand::of(exponent),
        modulus.map(Operand::of),
    ) else {
        return Ok(Value::NOT_IMPLEMENTED);
    };
    let context = current::get(thread);
    Ok(ContextExtras::power(
        thread,
        &context,
        base,
        exponent,
        modulus.and_then(Operand::of),
    )?
    .into())
}

/// The methods of `Decimal` whose parameters follow no pattern.
pub struct DecimalExtras;

#[natives]
impl DecimalExtras {
    /// Return the number rounded to the exponent of another, such as Decimal('0.01').
    #[leaf]
    #[named]
    fn quantize(
        thread: &mut Thread,
        this: &Number,
        exp: Operand,
        rounding: Maybe<Rounding>,
        context: Maybe<Chosen>,
    ) -> PyResult<Number> {
        rounding_by(thread, rounding, context, |calculator| {
            calculator.quantize(this, &exp)
        })
    }

    /// Round to an integer, and signal Inexact and Rounded as any other rounding does.
    #[leaf]
    #[named]
    fn to_integral_exact(
        thread: &mut Thread,
        this: &Number,
        rounding: Maybe<Rounding>,
        context: Maybe<Chosen>,
    ) -> PyResult<Number> {
        rounding_by(thread, rounding, context, |calculator| {
            calculator.round_to_integral_exact(this)
        })
    }

    /// Round to an integer, without signaling Inexact or Rounded.
    #[leaf]
    #[named]
    fn to_integral_value(
        thread: &mut Thread,
        this: &Number,
        rounding: Maybe<Rounding>,
        context: Maybe<Chosen>,
    ) -> PyResult<Number> {
        rounding_by(thread, rounding, context, |calculator| {
            calculator.round_to_integral_value(this)
        })
    }

    /// Round to an integer. This is an old name of to_integral_value.
    #[named]
    fn to_integral(
        thread: &mut Thread,
        this: &Number,
        rounding: Maybe<Rounding>,
        context: Maybe<Chosen>,
    ) -> PyResult<Number> {
        Self::to_integral_value(thread, this, rounding, context)
    }

    /// Return self * other + third, rounded only once.
    #[leaf]
    #[named]
    fn fma(
        thread: &mut Thread,
        this: &Number,
        other: Operand,
        third: Operand,
        context: Maybe<Chosen>,
    ) -> PyResult<Number> {
        ContextExtras::fma(&or_current(thread, context), this.into(), other, third)
    }

    /// Return whether the two have the same exponent.
    #[named]
    fn same_quantum(this: &Number, other: Operand, _context: Maybe<Chosen>) -> bool {
        this.has_same_quantum(&other)
    }

    /// Return True, since a number has only one encoding.
    fn is_canonical(_this: &Number) -> bool {
        true
    }

    #[leaf]
    fn __pow__(
        thread: &mut Thread,
        this: &Value,
        other: &Value,
        modulus: Maybe<&Value>,
    ) -> PyResult {
        power_operator(thread, this, other, modulus)
    }

    #[leaf]
    fn __rpow__(
        thread: &mut Thread,
        this: &Value,
        other: &Value,
        modulus: Maybe<&Value>,
    ) -> PyResult {
        power_operator(thread, other, this, modulus)
    }
}

/// The methods of `Context` whose parameters follow no pattern.
pub struct ContextExtras;

fn expect_decimal(value: &Value) -> PyResult {
    if !value.is_a::<Number>() {
        raise!(TypeError, "argument must be a Decimal");
    }
    Ok(value.clone())
}

#[natives]
impl ContextExtras {
    /// Return a ** b, or else a ** b % modulo, for which they must be integers.
    #[leaf]
    #[named]
    fn power(
        thread: &mut Thread,
        this: &Context,
        a: Operand,
        b: Operand,
        modulo: Maybe<Operand>,
    ) -> PyResult<Number> {
        this.run(|calculator| match modulo {
            Some(modulus) => calculator.modular_power(thread, [&a, &b, &modulus]),
            None => calculator.power(&a, &b),
        })
    }

    /// Return x * y + z, rounded only once.
    #[leaf]
    fn fma(this: &Context, x: Operand, y: Operand, z: Operand) -> PyResult<Number> {
        this.run(|calculator| calculator.fused_multiply_add(&x, &y, &z))
    }

    /// Return x rounded to the exponent of y.
    #[leaf]
    fn quantize(this: &Context, x: Operand, y: Operand) -> PyResult<Number> {
        this.run(|calculator| calculator.quantize(&x, &y))
    }

    /// Round to an integer, and signal Inexact and Rounded as any other rounding does.
    fn to_integral_exact(this: &Context, x: Operand) -> PyResult<Number> {
        this.run(|calculator| calculator.round_to_integral_exact(&x))
    }

    /// Round to an integer, without signaling Inexact or Rounded.
    fn to_integral_value(this: &Context, x: Operand) -> PyResult<Number> {
        this.run(|calculator| calculator.round_to_integral_value(&x))
    }

    /// Round to an integer. This is an old name of to_integral_value.
    fn to_integral(this: &Context, x: Operand) -> PyResult<Number> {
        Self::to_integral_value(this, x)
    }

    /// Return whether the two have the same exponent.
    fn same_quantum(_this: &Context, x: Operand, y: Operand) -> bool {
        x.has_same_quantum(&y)
    }

    /// Return the number as a string, with an exponent if it needs one.
    fn to_sci_string(this: &Context, x: Operand) -> Spelling {
        text::spell(&x, Notation::Scientific, this.uses_capitals.get())
    }

    /// Return the number as a string in which any exponent is a multiple of three.
    fn to_eng_string(this: &Context, x: Operand) -> Spelling {
        text::spell(&x, Notation::Engineering, this.uses_capitals.get())
    }

    /// Do as Decimal(), and round the result. A string may have no spaces or underscores.
    #[defaults = "num='0'"]
    fn create_decimal(
        thread: &mut Thread,
        this: &Context,
        num: Option<&Value>,
    ) -> PyResult<Number> {
        convert::rounded(thread, num.unwrap_or(&0.into()), this)
    }

    /// Do as Decimal.from_float(), and round the result.
    fn create_decimal_from_float(this: &Context, f: &Value) -> PyResult<Number> {
        this.run(|calculator| calculator.fit(convert::from_int_or_float(f)?))
    }

    /// Round the number, and leave its sign and any NaN's kind as they are.
    fn _apply(this: &Context, x: Operand) -> PyResult<Number> {
        this.run(|calculator| calculator.fit(x.clone()))
    }

    /// Return the number as a Decimal, unrounded.
    fn copy_decimal(_this: &Context, x: Operand) -> Number {
        x.clone()
    }

    /// Return the Decimal itself, since it has only one encoding.
    fn canonical(_this: &Context, x: &Value) -> PyResult {
        expect_decimal(x)
    }

    /// Return True for any Decimal, since it has only one encoding.
    fn is_canonical(_this: &Context, x: &Value) -> PyResult<bool> {
        expect_decimal(x).map(|_| true)
    }

    /// Return Decimal(10).
    fn radix(_this: &Context) -> Number {
        10.into()
    }
}
