//! `Decimal`: how it is made, compared and converted. Its arithmetic is in `operations`.

use minipy_vm::prelude::*;

use super::arithmetic::Rounding;
use super::convert::{self, Operand};
use super::current::{self, Chosen, or_current};
use super::number::{Kind, Number};
use super::signals::Status;
use super::text::{self, Notation, Spelling};
use super::{format, operations};
use crate::support::ordered::comparisons;

class!(Number, "decimal.Decimal", [], subclassable: true, weakly_referable: false,
    comparison: Some(Order::shortcut), arithmetic: Some(operations::arithmetic),
    natives: &[Decimal::NATIVES, Order::NATIVES, operations::OfDecimal::NATIVES, operations::DecimalExtras::NATIVES]);

#[inline]
fn order(
    this: &Number,
    thread: &mut Thread,
    op: CompareOp,
    other: &Value,
) -> PyResult<Option<bool>> {
    if let Some(other) = Operand::of(other) {
        return holds(thread, op, this, &other).map(Some);
    }
    if other.is_none() || other.is_exactly::<Str>() {
        return Ok(None);
    }
    thread.leave_leaf()?;
    let context = current::get(thread);
    let pair = convert::comparable(thread, this, op, other, &context)?;
    pair.map(|[a, b]| holds(thread, op, &a, &b)).transpose()
}

#[inline]
fn holds(thread: &mut Thread, op: CompareOp, a: &Number, b: &Number) -> PyResult<bool> {
    if !a.is_nan() && !b.is_nan() {
        return Ok(protocol::satisfies(op, Some(a.compare_values(b)?)));
    }
    if !protocol::is_equality(op) || [a.kind, b.kind].contains(&Kind::SignalingNan) {
        thread.leave_leaf()?;
        current::get(thread).signal(Status::INVALID_OPERATION)?;
    }
    Ok(protocol::satisfies(op, None))
}

comparisons!(Order for Number by order);

/// A subclass is called with the number, as its own `__new__` and `__init__` must run.
fn as_instance(thread: &mut Thread, class: &Obj<Class>, number: Number) -> PyResult {
    if class.is(Number::class()) {
        return Ok(number.into());
    }
    protocol::call(thread, &class.view(), &[number.into()])
}

struct Decimal;

#[natives]
impl Decimal {
    /// Make the decimal that is exactly this int, float, string, Decimal, or tuple like those of as_tuple().
    #[leaf]
    #[named]
    #[defaults = "value='0'"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Number>,
        value: Option<&Value>,
        context: Maybe<Chosen>,
    ) -> PyResult<Ref<Number>> {
        let Some(value) = value else {
            return Ok(class.make(0.into()));
        };
        if let Some(int) = value.small_int() {
            return Ok(class.make(int.into()));
        }
        match value.to_ref::<Number>() {
            Some(number) if class.is_exact() && value.class().is(Number::class()) => Ok(number),
            _ => {
                let context = or_current(thread, context);
                Ok(class.make(convert::exactly(thread, value, &context)?))
            }
        }
    }

    /// Return the decimal that is exactly this float or int. For 0.1, that has 55 digits.
    #[classmethod]
    fn from_float(thread: &mut Thread, class: &Obj<Class>, f: &Value) -> PyResult {
        as_instance(thread, class, convert::from_int_or_float(f)?)
    }

    /// Return the decimal that is exactly this float, int or Decimal.
    #[classmethod]
    fn from_number(thread: &mut Thread, class: &Obj<Class>, number: &Value) -> PyResult {
        if class.is(Number::class()) && number.class().is(class) {
            return Ok(number.clone());
        }
        let exact = Operand::of(number)
            .map(|operand| operand.clone())
            .or(number.as_float().map(Number::from));
        as_instance(
            thread,
            class,
            exact.ok_or_else(|| convert::unsupported(number))?,
        )
    }

    /// The number itself.
    #[getter]
    fn real(this: &Value) -> Value {
        this.clone()
    }

    /// Zero.
    #[getter]
    fn imag(_this: &Number) -> Number {
        0.into()
    }

    /// Return the number itself.
    fn conjugate(this: &Value) -> Value {
        this.clone()
    }

    /// Return the number itself, since it has only one encoding.
    fn canonical(this: &Value) -> Value {
        this.clone()
    }

    /// Return Decimal(10).
    fn radix(_this: &Number) -> Number {
        10.into()
    }

    /// Return the exponent of the first digit.
    #[leaf(pure)]
    fn adjusted(this: &Number) -> i64 {
        if this.is_finite() { this.adjusted() } else { 0 }
    }

    /// Return its sign, its digits and its exponent, as a named tuple.
    fn as_tuple(thread: &mut Thread, this: &Number) -> PyResult {
        convert::to_parts(thread, this)
    }

    /// Return the two ints in lowest terms whose ratio it is. The second is positive.
    #[leaf(pure)]
    fn as_integer_ratio(this: &Number) -> PyResult<(IBig, IBig)> {
        convert::to_ratio(this)
    }

    /// Return it as a string in which any exponent is a multiple of three.
    fn to_eng_string(
        thread: &mut Thread,
        this: &Number,
        #[named] context: Maybe<Chosen>,
    ) -> Spelling {
        text::spell(
            this,
            Notation::Engineering,
            or_current(thread, context).uses_capitals.get(),
        )
    }

    #[leaf]
    fn __str__(thread: &mut Thread, this: &Number) -> Spelling {
        text::spell(
            this,
            Notation::Scientific,
            current::get(thread).uses_capitals.get(),
        )
    }

    fn __repr__(thread: &mut Thread, this: &Number) -> String {
        format!("Decimal('{}')", Self::__str__(thread, this).as_str())
    }

    /// Return it as text in this format. For the type 'n', a dict may stand in for locale.localeconv().
    fn __format__(
        thread: &mut Thread,
        this: &Number,
        spec: &Value,
        conventions: Option<&Value>,
    ) -> PyResult<TextBuf> {
        let Some(spec) = spec.downcast::<Str>() else {
            raise!(TypeError, "format arg must be str")
        };
        let context = current::get(thread);
        format::format(thread, this, spec, conventions, &context)
    }

    #[leaf(pure)]
    fn __hash__(this: &Obj<Number>) -> PyResult<i64> {
        match this.kind {
            Kind::SignalingNan => raise!(TypeError, "Cannot hash a signaling NaN value"),
            Kind::QuietNan => Ok(protocol::identity_hash(&this.view()) as i64),
            _ => Ok(this.hash()),
        }
    }

    #[leaf(pure)]
    fn __bool__(this: &Number) -> bool {
        !this.is_zero()
    }

    #[leaf(pure)]
    fn __int__(this: &Number) -> PyResult<IBig> {
        convert::to_int(this, Rounding::Down)
    }

    /// Return the nearest int toward zero.
    #[leaf(pure)]
    fn __trunc__(this: &Number) -> PyResult<IBig> {
        convert::to_int(this, Rounding::Down)
    }

    /// Return the greatest int that is not above it.
    #[leaf(pure)]
    fn __floor__(this: &Number) -> PyResult<IBig> {
        convert::to_int(this, Rounding::Floor)
    }

    /// Return the least int that is not below it.
    #[leaf(pure)]
    fn __ceil__(this: &Number) -> PyResult<IBig> {
        convert::to_int(this, Rounding::Ceiling)
    }

    /// Return the nearest int, or else a Decimal with this many places, rounded as the context says.
    #[leaf]
    fn __round__(thread: &mut Thread, this: &Number, places: Option<&Value>) -> PyResult {
        let Some(places) = places else {
            return Ok(convert::to_int(this, Rounding::HalfEven)?.into());
        };
        if places.as_int().is_none() {
            raise!(TypeError, "optional arg must be an integer");
        }
        let model = Number::zero(
            false,
            -text::limit_exponent(protocol::index(thread, places)?),
        );
        Ok(current::get(thread)
            .run(|calculator| calculator.quantize(this, &model))?
            .into())
    }

    #[leaf(pure)]
    fn __float__(this: &Number) -> PyResult<f64> {
        convert::to_float(this)
    }

    /// Return it as a complex number.
    fn __complex__(this: &Number) -> PyResult<Complex> {
        Ok(Complex(convert::to_float(this)?, 0.0))
    }

    /// Return itself, since it cannot change.
    fn __copy__(this: &Value) -> Value {
        this.clone()
    }

    /// Return itself, since it cannot change.
    fn __deepcopy__(this: &Value, _memo: &Value) -> Value {
        this.clone()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Obj<Number>) -> Value {
        (this.own_class(), (Self::__str__(thread, this),)).into()
    }

    /// Return about how many bytes it takes.
    fn __sizeof__(this: &Number) -> usize {
        size_of::<Obj<Number>>() + size_of_val(this.coefficient.as_words())
    }
}
