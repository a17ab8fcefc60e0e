//! The built-in functions of numbers and characters.

use super::call_required;
use crate::format::with_base_prefix;
use crate::prelude::*;
use crate::protocol::number;
use crate::runtime::shapes;

pub(super) struct Numbers;

#[natives]
impl Numbers {
    /// Return the absolute value of a number.
    #[leaf(pure)]
    #[id(Abs)]
    fn abs(thread: &mut Thread, x: &Value) -> PyResult {
        if let Some(int) = x.small_int() {
            return Ok(int.abs().into());
        }
        if let Some(float) = x.exact_float() {
            return Ok(float.abs().into());
        }
        let complaint = |class| format!("bad operand type for abs(): '{class}'");
        call_required(thread, x, intern!("__abs__"), &[], complaint)
    }

    /// Return the quotient and the remainder.
    #[leaf]
    #[id(DivMod)]
    fn divmod(thread: &mut Thread, #[name = "x"] a: &Value, #[name = "y"] b: &Value) -> PyResult {
        if shapes::is_number(a.shape_id().max(b.shape_id()))
            && let Some(pair) = number::divmod(thread, a, b)?
        {
            return Ok(pair);
        }
        let names = [intern!("__divmod__"), intern!("__rdivmod__")];
        if let Some(pair) = protocol::either_way(thread, names, a, b, None)? {
            return Ok(pair);
        }
        let [a, b] = [a, b].map(Value::type_name);
        raise!(
            TypeError,
            "unsupported operand type(s) for divmod(): '{a}' and '{b}'"
        )
    }

    /// Return base ** exp, or that modulo mod.
    #[leaf(pure)]
    #[named]
    fn pow(thread: &mut Thread, base: &Value, exp: &Value, r#mod: Maybe<&Value>) -> PyResult {
        let Some(modulus) = r#mod else {
            return protocol::binary(thread, BinaryOp::Pow, false, base, exp);
        };
        if let [Some(base), Some(exp), Some(modulus)] = [base, exp, modulus].map(Value::small_int)
            && let Some(power) = protocol::number::small_modular_power(base, exp, modulus)
        {
            return Ok(power.into());
        }
        let names = [intern!("__pow__"), intern!("__rpow__")];
        if let Some(power) = protocol::either_way(thread, names, base, exp, Some(modulus))? {
            return Ok(power);
        }
        let [a, b, c] = [base, exp, modulus].map(Value::type_name);
        raise!(
            TypeError,
            "unsupported operand type(s) for ** or pow(): '{a}', '{b}', '{c}'"
        )
    }

    /// Round a number to an integer, or to this many decimal places.
    #[leaf(pure)]
    #[id(Round)]
    fn round(
        thread: &mut Thread,
        #[named] number: &Value,
        #[named] ndigits: Option<&Value>,
    ) -> PyResult {
        let args = ndigits
            .and_then(Value::given)
            .map_or(&[][..], std::slice::from_ref);
        let complaint = |class| format!("type {class} doesn't define __round__ method");
        call_required(thread, number, intern!("__round__"), args, complaint)
    }

    /// Return an integer in binary, as in '0b101'.
    #[leaf]
    fn bin(int: IBig) -> PyResult {
        with_base_prefix(&int, b'b')
    }

    /// Return an integer in octal, as in '0o17'.
    #[leaf]
    fn oct(int: IBig) -> PyResult {
        with_base_prefix(&int, b'o')
    }

    /// Return an integer in hexadecimal, as in '0xff'.
    #[leaf]
    fn hex(int: IBig) -> PyResult {
        with_base_prefix(&int, b'x')
    }

    /// Return the character with this code point.
    #[leaf(pure)]
    #[id(Chr)]
    fn chr(thread: &mut Thread, point: &Value) -> PyResult<CodePoint> {
        let point = number::saturated_index(thread, point)?;
        let character = u32::try_from(point).ok().and_then(CodePoint::new);
        character.ok_or_else(|| Exc::ValueError.error("chr() arg not in range(0x110000)"))
    }

    /// Return the code point of a character, or the value of a single byte.
    #[leaf(pure)]
    #[id(Ord)]
    fn ord(thread: &Thread, value: &Value) -> PyResult<u32> {
        let length = if let Some(text) = value.downcast::<Str>() {
            if let Some(character) = text.single() {
                return Ok(character.into());
            }
            text.length()
        } else if value.is_a::<Bytes>() || value.is_a::<ByteArray>() {
            match *as_bytes(thread, value)? {
                [byte] => return Ok(byte.into()),
                ref bytes => bytes.len(),
            }
        } else {
            raise!(
                TypeError,
                "ord() expected string of length 1, but {} found",
                value.type_name()
            )
        };
        raise!(
            TypeError,
            "ord() expected a character, but string of length {length} found"
        )
    }
}
