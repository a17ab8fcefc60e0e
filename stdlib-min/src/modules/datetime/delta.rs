//! `timedelta`.

use std::fmt::Write;

use minipy_vm::prelude::*;
use minipy_vm::protocol::number::{float_to_int, int_divmod};

use super::calendar::SECONDS_PER_DAY;
use super::clock::{Clock, MICROSECONDS_PER_DAY, MICROSECONDS_PER_SECOND};
use crate::support::ordered::comparisons;

const MAX_DAYS: i32 = 999_999_999;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Delta {
    pub days: i32,
    /// Never negative, and less than a day has.
    pub rest: i64,
}

class!(Delta, "datetime.timedelta", [], natives: &[Delta::NATIVES, Order::NATIVES], subclassable: true, weakly_referable: false,
    comparison: Some(Order::shortcut), arithmetic: Some(arithmetic));

fn arithmetic(thread: &mut Thread, op: BinaryOp, this: &Value, other: &Value) -> PyResult {
    match (op, this.downcast::<Delta>()) {
        (BinaryOp::Add, Some(this)) => this.__add__(other),
        (BinaryOp::Sub, Some(this)) => this.__sub__(other),
        (BinaryOp::Mul, Some(this)) => this.__mul__(thread, other),
        _ => Ok(Value::NOT_IMPLEMENTED),
    }
}

impl From<Delta> for Value {
    #[inline]
    fn from(delta: Delta) -> Self {
        Ref::new(delta).into()
    }
}

impl Delta {
    pub const ZERO: Self = Self { days: 0, rest: 0 };
    pub const MICROSECOND: Self = Self { days: 0, rest: 1 };
    pub const DAY: Self = Self { days: 1, rest: 0 };
    pub const MIN: Self = Self {
        days: -MAX_DAYS,
        rest: 0,
    };
    pub const MAX: Self = Self {
        days: MAX_DAYS,
        rest: MICROSECONDS_PER_DAY - 1,
    };

    /// Any `i64` of them is in range.
    #[inline]
    pub fn of_microseconds(microseconds: i64) -> Self {
        Self {
            days: microseconds.div_euclid(MICROSECONDS_PER_DAY) as i32,
            rest: microseconds.rem_euclid(MICROSECONDS_PER_DAY),
        }
    }

    pub fn of_seconds(seconds: i64) -> Self {
        Self::of_microseconds(seconds * MICROSECONDS_PER_SECOND)
    }

    #[inline]
    fn new(days: i64, microseconds: i64) -> PyResult<Self> {
        let carried = Self::of_microseconds(microseconds);
        let days = days + i64::from(carried.days);
        if days.abs() > MAX_DAYS.into() {
            raise!(
                OverflowError,
                "days={days}; must have magnitude <= {MAX_DAYS}"
            );
        }
        Ok(Self {
            days: days as i32,
            ..carried
        })
    }

    #[inline]
    fn from_total(microseconds: IBig) -> PyResult<Self> {
        if let Ok(microseconds) = i64::try_from(&microseconds) {
            return Ok(Self::of_microseconds(microseconds));
        }
        let (days, rest) = int_divmod(&microseconds, &MICROSECONDS_PER_DAY.into());
        match (i32::try_from(days), i64::try_from(rest)) {
            (Ok(days), Ok(rest)) => Self::new(days.into(), rest),
            _ => raise!(OverflowError, "Python int too large to convert to C int"),
        }
    }

    #[inline]
    fn total(self) -> IBig {
        (i128::from(self.days) * i128::from(MICROSECONDS_PER_DAY) + i128::from(self.rest)).into()
    }

    /// All of it in microseconds, for one that is no longer than the calendar.
    #[inline]
    pub fn short_total(self) -> i64 {
        i64::from(self.days) * MICROSECONDS_PER_DAY + self.rest
    }

    fn nonzero_total(self) -> PyResult<IBig> {
        nonzero(self.total())
    }

    fn fields(self) -> [i64; 3] {
        [self.days.into(), self.seconds(), self.microseconds()]
    }

    pub fn hash(self) -> i64 {
        let hash = |field: &Value| protocol::scalar_hash(field).ok_or(());
        protocol::tuple_hash(&self.fields().map(Value::from), hash).unwrap_or_default() as i64
    }

    pub fn is_within_a_day(self) -> bool {
        self.days == 0 || (self.days == -1 && self.rest > 0)
    }

    /// Multiplies by a fraction, and rounds to the nearest microsecond, or to the even one of two.
    fn scaled(self, numerator: &IBig, denominator: &IBig) -> PyResult {
        let (quotient, remainder) = int_divmod(&(self.total() * numerator), denominator);
        let excess = (remainder * 2u8 - denominator) * denominator.signum();
        let rounds_up = excess > IBig::ZERO || (excess.is_zero() && &quotient % 2i8 != 0);
        Ok(Self::from_total(quotient + u8::from(rounds_up))?.into())
    }

    fn order(&self, _thread: &mut Thread, op: CompareOp, other: &Value) -> PyResult<Option<bool>> {
        Ok(other
            .downcast::<Self>()
            .map(|other| protocol::satisfies(op, Some(self.cmp(other)))))
    }
}

comparisons!(Order for Delta by Delta::order);

fn nonzero(divisor: IBig) -> PyResult<IBig> {
    if divisor.is_zero() {
        raise!(ZeroDivisionError, "division by zero");
    }
    Ok(divisor)
}

fn integer_ratio(thread: &mut Thread, float: &Value) -> PyResult<[IBig; 2]> {
    let ratio = protocol::call_method(thread, float, intern!("as_integer_ratio"), &[])?;
    let Some(ratio) = ratio.downcast::<Tuple>() else {
        raise!(
            TypeError,
            "unexpected return type from as_integer_ratio(): expected tuple, not '{}'",
            ratio.type_name()
        )
    };
    let [numerator, denominator] = ratio.items() else {
        raise!(ValueError, "as_integer_ratio() must return a 2-tuple")
    };
    Ok([
        protocol::number::to_integer(thread, numerator)?,
        protocol::number::to_integer(thread, denominator)?,
    ])
}

/// Adds up the constructor's arguments, in microseconds. Fractions of one are rounded only at the end.
#[derive(Default)]
struct Sum {
    small: i128,
    large: IBig,
    fraction: f64,
}

impl Sum {
    #[inline]
    fn add(&mut self, name: &str, amount: &Value, unit: i64) -> PyResult<()> {
        if let Some(int) = amount.small_int() {
            self.small += i128::from(int) * i128::from(unit);
        } else if let Some(int) = amount.as_int() {
            self.large += &*int * unit;
        } else if let Some(float) = amount.as_float() {
            self.add(name, &float_to_int(float)?, unit)?;
            let microseconds = float.fract() * unit as f64;
            self.small += i128::from(microseconds as i64);
            self.fraction += microseconds.fract();
        } else {
            raise!(
                TypeError,
                "unsupported type for timedelta {name} component: {}",
                amount.type_name()
            );
        }
        Ok(())
    }

    #[inline]
    fn finish(self) -> PyResult<Delta> {
        let mut total = self.large + self.small;
        if self.fraction != 0.0 {
            // A tie goes to an even total.
            let parity = f64::from(&total % 2i8 != 0);
            let is_tie = self.fraction.fract().abs() == 0.5;
            let rounded = match is_tie {
                true => (self.fraction + parity).round_ties_even() - parity,
                false => self.fraction.round(),
            };
            total += rounded as i64;
        }
        Delta::from_total(total)
    }
}

#[natives(leaf(reads))]
impl Delta {
    /// Make the duration that is the sum of the arguments, which may be negative or have fractions.
    #[leaf]
    #[named]
    #[expect(clippy::too_many_arguments, reason = "it is Python's signature")]
    fn __new__(
        class: Subclass<Self>,
        days: Option<&Value>,
        seconds: Option<&Value>,
        microseconds: Option<&Value>,
        milliseconds: Option<&Value>,
        minutes: Option<&Value>,
        hours: Option<&Value>,
        weeks: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let mut sum = Sum::default();
        for (name, amount, unit) in [
            ("microseconds", microseconds, 1),
            ("milliseconds", milliseconds, 1000),
            ("seconds", seconds, MICROSECONDS_PER_SECOND),
            ("minutes", minutes, 60 * MICROSECONDS_PER_SECOND),
            ("hours", hours, 3600 * MICROSECONDS_PER_SECOND),
            ("days", days, MICROSECONDS_PER_DAY),
            ("weeks", weeks, 7 * MICROSECONDS_PER_DAY),
        ] {
            if let Some(amount) = amount {
                sum.add(name, amount, unit)?;
            }
        }
        Ok(class.make(sum.finish()?))
    }

    /// The whole days, which carry the sign.
    #[getter]
    fn days(&self) -> i32 {
        self.days
    }

    /// The seconds beyond the days, from 0 to 86399.
    #[getter]
    fn seconds(&self) -> i64 {
        self.rest / MICROSECONDS_PER_SECOND
    }

    /// The microseconds beyond the seconds, from 0 to 999999.
    #[getter]
    fn microseconds(&self) -> i64 {
        self.rest % MICROSECONDS_PER_SECOND
    }

    /// Return the whole duration in seconds.
    #[leaf]
    pub fn total_seconds(&self, thread: &mut Thread) -> PyResult {
        const EXACT_DAYS: i64 =
            protocol::number::MAX_EXACT / MICROSECONDS_PER_SECOND / SECONDS_PER_DAY;
        if i64::from(self.days).abs() < EXACT_DAYS {
            return Ok((self.short_total() as f64 / MICROSECONDS_PER_SECOND as f64).into());
        }
        protocol::binary(
            thread,
            BinaryOp::TrueDiv,
            false,
            &self.total().into(),
            &MICROSECONDS_PER_SECOND.into(),
        )
    }

    #[leaf]
    fn __add__(&self, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Ok(Self::new(
            i64::from(self.days) + i64::from(other.days),
            self.rest + other.rest,
        )?
        .into())
    }

    #[leaf]
    fn __radd__(&self, other: &Value) -> PyResult {
        self.__add__(other)
    }

    #[leaf]
    fn __sub__(&self, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        Ok(Self::new(
            i64::from(self.days) - i64::from(other.days),
            self.rest - other.rest,
        )?
        .into())
    }

    #[leaf]
    fn __rsub__(this: &Obj<Self>, other: &Value) -> PyResult {
        reflected(other, |other| other.__sub__(&this.view()))
    }

    #[leaf]
    fn __neg__(&self) -> PyResult<Self> {
        Self::new((-self.days).into(), -self.rest)
    }

    #[leaf]
    fn __pos__(&self) -> Self {
        *self
    }

    #[leaf]
    fn __abs__(&self) -> PyResult<Self> {
        if self.days < 0 {
            self.__neg__()
        } else {
            Ok(*self)
        }
    }

    #[leaf]
    fn __mul__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        if let Some(int) = other.as_int() {
            return Ok(Self::from_total(self.total() * &*int)?.into());
        }
        if other.as_float().is_none() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let [numerator, denominator] = integer_ratio(thread, other)?;
        self.scaled(&numerator, &nonzero(denominator)?)
    }

    #[leaf]
    fn __rmul__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        self.__mul__(thread, other)
    }

    #[leaf]
    fn __truediv__(&self, thread: &mut Thread, other: &Value) -> PyResult {
        if let Some(other) = other.downcast::<Self>() {
            return protocol::binary(
                thread,
                BinaryOp::TrueDiv,
                false,
                &self.total().into(),
                &other.total().into(),
            );
        }
        if let Some(int) = other.as_int() {
            return self.scaled(&IBig::ONE, &nonzero(int.into_owned())?);
        }
        if other.as_float().is_none() {
            return Ok(Value::NOT_IMPLEMENTED);
        }
        let [numerator, denominator] = integer_ratio(thread, other)?;
        self.scaled(&denominator, &nonzero(numerator)?)
    }

    #[leaf]
    fn __rtruediv__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        reflected(other, |other| other.__truediv__(thread, &this.view()))
    }

    #[leaf]
    fn __floordiv__(&self, other: &Value) -> PyResult {
        if let Some(other) = other.downcast::<Self>() {
            let (quotient, _) = int_divmod(&self.total(), &other.nonzero_total()?);
            return Ok(quotient.into());
        }
        let Some(int) = other.as_int() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (quotient, _) = int_divmod(&self.total(), &nonzero(int.into_owned())?);
        Ok(Self::from_total(quotient)?.into())
    }

    #[leaf]
    fn __rfloordiv__(this: &Obj<Self>, other: &Value) -> PyResult {
        reflected(other, |other| other.__floordiv__(&this.view()))
    }

    #[leaf]
    fn __mod__(&self, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (_, remainder) = int_divmod(&self.total(), &other.nonzero_total()?);
        Ok(Self::from_total(remainder)?.into())
    }

    #[leaf]
    fn __rmod__(this: &Obj<Self>, other: &Value) -> PyResult {
        reflected(other, |other| other.__mod__(&this.view()))
    }

    #[leaf]
    fn __divmod__(&self, other: &Value) -> PyResult {
        let Some(other) = other.downcast::<Self>() else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (quotient, remainder) = int_divmod(&self.total(), &other.nonzero_total()?);
        Ok((quotient, Self::from_total(remainder)?).into())
    }

    #[leaf]
    fn __rdivmod__(this: &Obj<Self>, other: &Value) -> PyResult {
        reflected(other, |other| other.__divmod__(&this.view()))
    }

    #[leaf]
    fn __bool__(&self) -> bool {
        *self != Self::ZERO
    }

    #[leaf]
    fn __hash__(&self) -> i64 {
        self.hash()
    }

    #[leaf]
    fn __repr__(this: &Obj<Self>) -> String {
        let named = ["days", "seconds", "microseconds"]
            .into_iter()
            .zip(this.fields());
        let parts = named
            .filter(|&(_, amount)| amount != 0)
            .map(|(name, amount)| format!("{name}={amount}"));
        let arguments = Vec::from_iter(parts).join(", ");
        let arguments = if arguments.is_empty() {
            "0"
        } else {
            &arguments
        };
        format!("{}({arguments})", this.view().type_name())
    }

    #[leaf]
    fn __str__(&self) -> String {
        let mut text = match self.days {
            0 => String::new(),
            days @ (1 | -1) => format!("{days} day, "),
            days => format!("{days} days, "),
        };
        let Clock {
            hour,
            minute,
            second,
            microsecond,
            ..
        } = Clock::from_microseconds(self.rest);
        _ = write!(text, "{hour}:{minute:02}:{second:02}");
        if microsecond != 0 {
            _ = write!(text, ".{microsecond:06}");
        }
        text
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(this: &Obj<Self>) -> Value {
        (this.own_class(), Tuple::new(this.fields().map(Value::from))).into()
    }
}

/// A reflected operator is reached only when the other operand is a `timedelta` too, and this one's class is a subclass.
fn reflected(other: &Value, forward: impl FnOnce(&Delta) -> PyResult) -> PyResult {
    match other.downcast::<Delta>() {
        Some(other) => forward(other),
        None => Ok(Value::NOT_IMPLEMENTED),
    }
}
