//! The methods of `int`, but for the binary operators.

#![forbid(unsafe_code)]

use std::borrow::Cow;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::numeral::{self, numeral};
use crate::FromArg;
use crate::prelude::*;
use crate::protocol::number::{self, interruptible, to_integer};
use crate::types::string::format::apply_spec;

/// An `int` of any class, without a copy of its digits.
struct AnyInt<'a> {
    value: &'a Value,
    number: Cow<'a, IBig>,
}

impl<'a> FromArg<'a> for AnyInt<'a> {
    #[inline(always)]
    fn from_arg(_thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let Some(number) = value.as_int() else {
            let class = value.type_name();
            raise!(
                TypeError,
                "descriptor '{function}' for 'int' objects doesn't apply to a '{class}' object"
            )
        };
        Ok(Self { value, number })
    }
}

impl AnyInt<'_> {
    /// The same number, not of a subclass.
    fn exact(self) -> Value {
        if self.value.small_int().is_some() || self.value.is_exactly::<Int>() {
            return self.value.clone();
        }
        self.number.into_owned().into()
    }

    fn is_negative(&self) -> bool {
        *self.number < IBig::ZERO
    }
}

/// `int(value)`.
fn convert(thread: &mut Thread, value: &Value) -> PyResult {
    if value.small_int().is_some() || value.is_exactly::<Int>() {
        return Ok(value.clone());
    }
    if let Some(int) = Int::of_short_numeral(value) {
        return Ok(int.into());
    }
    if let Some(result) = protocol::call_special(thread, value, intern!("__int__"), &[])? {
        if result.small_int().is_some() {
            return Ok(result);
        }
        return Ok(number::checked_integer(thread, &result, "__int__")?.into());
    }
    if protocol::has_index(thread, value) {
        return Ok(to_integer(thread, value)?.into());
    }
    let Some(text) = numeral(thread, value) else {
        raise!(
            TypeError,
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            value.type_name()
        )
    };
    parse(thread, value, &text, 10)
}

/// `int(value, base)`.
fn convert_in_base(thread: &mut Thread, value: &Value, base: &Value) -> PyResult {
    let base @ (0 | 2..=36) = number::saturated_index(thread, base)? else {
        raise!(ValueError, "int() base must be >= 2 and <= 36, or 0")
    };
    let is_text = value.is_a::<Str>() || value.is_a::<Bytes>() || value.is_a::<ByteArray>();
    match numeral(thread, value).filter(|_| is_text) {
        Some(text) => parse(thread, value, &text, base as u32),
        None => raise!(
            TypeError,
            "int() can't convert non-string with explicit base"
        ),
    }
}

fn parse(thread: &mut Thread, value: &Value, text: &str, base: u32) -> PyResult {
    const MOST_SHOWN: usize = 200;
    if let Some(int) = numeral::parse(thread, text, base)? {
        return Ok(int.into());
    }
    let shown = match as_bytes(thread, value) {
        Ok(bytes) => Value::from(&bytes[..bytes.len().min(MOST_SHOWN)]),
        Err(_) => value.clone(),
    };
    let shown = protocol::repr(thread, &shown)?;
    let shown = TextBuf::from_iter(shown.code_points().take(MOST_SHOWN));
    raise!(
        ValueError,
        "invalid literal for int() with base {base}: {shown}"
    )
}

#[derive(PartialEq)]
enum ByteOrder {
    Big,
    Little,
}

impl ByteOrder {
    fn named(name: Option<&str>) -> PyResult<Self> {
        match name {
            None | Some("big") => Ok(Self::Big),
            Some("little") => Ok(Self::Little),
            Some(_) => raise!(ValueError, "byteorder must be either 'little' or 'big'"),
        }
    }
}

/// The nearest multiple of a power of ten. A tie goes to the even multiple.
pub(in crate::types) fn round_to_places(
    thread: &mut Thread,
    int: &IBig,
    places: usize,
) -> PyResult<IBig> {
    // With more places than it has bits, it is zero all the same.
    let unit = IBig::from(10).pow(places.min(int.bit_len() + 2));
    let (mut quotient, remainder) = interruptible::floor_divmod(thread, int, &unit)?;
    let past_half = (remainder * 2i32).cmp(&unit);
    if past_half.is_gt() || past_half.is_eq() && quotient.bit(0) {
        quotient += 1;
    }
    interruptible::multiply(thread, &quotient, &unit)
}

#[natives(leaf(pure))]
impl Int {
    /// An integer of any size, made from a number, or from text in a base.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        value: Option<&Value>,
        #[named] base: Option<&Value>,
    ) -> PyResult {
        let int = match (value, base) {
            (None, None) => 0.into(),
            (None, Some(_)) => raise!(TypeError, "int() missing string argument"),
            (Some(value), None) => convert(thread, value)?,
            (Some(value), Some(base)) => convert_in_base(thread, value, base)?,
        };
        if class.is_exact() {
            return Ok(int);
        }
        Ok(class.make(Self(to_integer(thread, &int)?)).into())
    }

    #[leaf]
    fn __index__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __int__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __pos__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __trunc__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __floor__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __ceil__(this: AnyInt) -> Value {
        this.exact()
    }

    #[leaf]
    fn __neg__(this: AnyInt) -> IBig {
        -this.number.into_owned()
    }

    #[leaf]
    fn __invert__(this: AnyInt) -> IBig {
        !this.number.into_owned()
    }

    #[leaf]
    fn __abs__(this: AnyInt) -> Value {
        if this.is_negative() {
            Self::__neg__(this).into()
        } else {
            this.exact()
        }
    }

    #[leaf]
    fn __bool__(this: AnyInt) -> bool {
        !this.number.is_zero()
    }

    #[leaf]
    fn __float__(this: AnyInt) -> PyResult<f64> {
        number::int_to_float(&this.number)
    }

    #[leaf]
    fn __round__(thread: &mut Thread, this: AnyInt, digits: Maybe<&Value>) -> PyResult {
        match digits.map_or(Ok(0), |digits| number::saturated_index(thread, digits))? {
            0.. => Ok(this.exact()),
            digits => {
                Ok(round_to_places(thread, &this.number, digits.unsigned_abs() as usize)?.into())
            }
        }
    }

    #[leaf]
    fn __repr__(thread: &mut Thread, this: AnyInt) -> PyResult<String> {
        numeral::repr(thread, &this.number)
    }

    #[leaf]
    fn __format__(thread: &mut Thread, this: AnyInt, spec: &Text) -> PyResult<Ref<Str>> {
        if spec.is_empty() {
            return protocol::str(thread, this.value);
        }
        Ok(Str::new(apply_spec(this.value, spec)?))
    }

    fn __getnewargs__(this: AnyInt) -> (Value,) {
        (this.exact(),)
    }

    /// Return how many binary digits the number has, apart from its sign.
    #[leaf(reads)]
    #[id(BitLength)]
    fn bit_length(this: AnyInt) -> usize {
        number::bit_length(&this.number)
    }

    /// Return how many of the number's binary digits are ones, apart from its sign.
    #[leaf]
    fn bit_count(this: AnyInt) -> usize {
        if let Some(small) = this.value.small_int() {
            return small.unsigned_abs().count_ones() as usize;
        }
        let (_, words) = this.number.as_sign_words();
        words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Return the number and 1, which is the number as a fraction.
    fn as_integer_ratio(this: AnyInt) -> (Value, i64) {
        (this.exact(), 1)
    }

    /// Return the number, which is its own complex conjugate.
    fn conjugate(this: AnyInt) -> Value {
        this.exact()
    }

    /// Return True, as a float does if it is whole.
    fn is_integer(_this: AnyInt) -> bool {
        true
    }

    /// Return the number as this many bytes, or raise OverflowError.
    #[leaf]
    #[named]
    #[defaults = "length=1, byteorder='big', signed=False"]
    fn to_bytes(
        this: AnyInt,
        length: Option<i64>,
        byteorder: Option<&str>,
        #[keyword] signed: Option<bool>,
    ) -> PyResult<Vec<u8>> {
        let order = ByteOrder::named(byteorder)?;
        let Ok(length) = usize::try_from(length.unwrap_or(1)) else {
            raise!(ValueError, "length argument must be non-negative")
        };
        let is_signed = signed.unwrap_or(false);
        let is_negative = this.is_negative();
        if is_negative && !is_signed {
            raise!(OverflowError, "can't convert negative int to unsigned");
        }

        if let Some(small @ 0..) = this.value.small_int()
            && length <= size_of::<i64>()
            && small.leading_zeros() as usize >= 64 - 8 * length + usize::from(is_signed)
        {
            return Ok(match order {
                ByteOrder::Little => small.to_le_bytes()[..length].to_vec(),
                ByteOrder::Big => small.to_be_bytes()[size_of::<i64>() - length..].to_vec(),
            });
        }

        // A negative number's bytes are the complements of its complement's.
        let sign_bits = usize::from(is_signed && !this.number.is_zero());
        let magnitude = if is_negative {
            Cow::Owned(!&*this.number)
        } else {
            this.number
        };
        if (number::bit_length(&magnitude) + sign_bits).div_ceil(8) > length {
            raise!(OverflowError, "int too big to convert");
        }
        let flip = if is_negative { u64::MAX } else { 0 };
        let (_, words) = magnitude.as_sign_words();
        let word = |index| (words.get(index).unwrap_or(&0) ^ flip).to_le_bytes();
        crate::heap::ensure_room(length)?;
        let whole_words: Vec<_> = (0..length.div_ceil(8)).map(word).collect();
        let mut bytes = whole_words.into_flattened();
        bytes.truncate(length);
        if order == ByteOrder::Big {
            reverse_items(&mut bytes, 1);
        }
        Ok(bytes)
    }

    /// Return the number that these bytes stand for.
    #[classmethod]
    #[leaf(reads)]
    #[named]
    #[defaults = "byteorder='big', signed=False"]
    fn from_bytes(
        thread: &mut Thread,
        class: &Value,
        bytes: &Value,
        byteorder: Option<&str>,
        #[keyword] signed: Option<bool>,
    ) -> PyResult {
        let order = ByteOrder::named(byteorder)?;
        let bytes = if bytes.class().is_built_in && is_bytes_like(bytes) {
            as_bytes(thread, bytes)?
        } else {
            let converted = own_conversion_to_bytes(thread, bytes)?;
            bytes_from_object(thread, converted.as_ref().unwrap_or(bytes))?.into()
        };

        let mut int = IBig::from(match order {
            ByteOrder::Big => UBig::from_be_bytes(&bytes),
            ByteOrder::Little => UBig::from_le_bytes(&bytes),
        });
        let bits = 8 * bytes.len();
        if signed == Some(true) && bits > 0 && int.bit(bits - 1) {
            int -= IBig::ONE << bits;
        }
        if class.is(&Self::class().view()) {
            return Ok(int.into());
        }
        protocol::call(thread, class, &[int.into()])
    }

    /// The real part, which is the number itself.
    #[getter]
    fn real(this: AnyInt) -> Value {
        this.exact()
    }

    /// The imaginary part, which is 0.
    #[getter]
    fn imag(_this: AnyInt) -> i64 {
        0
    }

    /// The number itself, as a fraction has it.
    #[getter]
    fn numerator(this: AnyInt) -> Value {
        this.exact()
    }

    /// 1, as a fraction has it.
    #[getter]
    fn denominator(_this: AnyInt) -> i64 {
        1
    }
}
