//! What the operations that change nothing come to. The IR interpreter and constant folding share this.

use minipy_vm::Value;
use minipy_vm::protocol::number::double_word;
use minipy_vm::types::Str;

use super::immediate::MayBeNan;
use super::op::Op;
use super::trace::Ins;

#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    /// The bits of the result. An operation without one gives zero.
    Gives(i64),
    Exits,
}

impl Outcome {
    pub fn or_exit(result: Option<i64>) -> Self {
        result.map_or(Self::Exits, Self::Gives)
    }

    pub fn exit_unless(passes: bool) -> Self {
        if passes { Self::Gives(0) } else { Self::Exits }
    }

    pub fn of_float(result: f64) -> Self {
        Self::Gives(result.to_bits().cast_signed())
    }
}

/// An operation on the raw numbers `a` and `b`. `None` if `ins` is not one.
pub(crate) fn compute(ins: &Ins, a: i64, b: i64) -> Option<Outcome> {
    use Outcome::Gives;

    let x = f64::from_bits(a.cast_unsigned());
    let y = f64::from_bits(b.cast_unsigned());
    Some(match ins.op {
        Op::IntAdd => Outcome::or_exit(a.checked_add(b)),
        Op::IntSub => Outcome::or_exit(a.checked_sub(b)),
        Op::IntMul => Outcome::or_exit(a.checked_mul(b)),
        Op::Add | Op::Offset => Gives(a.wrapping_add(b)),
        Op::Sub => Gives(a.wrapping_sub(b)),
        Op::Mul => Gives(a.wrapping_mul(b)),
        Op::Bits => Gives(a),
        Op::And => Gives(a & b),
        Op::Or => Gives(a | b),
        Op::Xor => Gives(a ^ b),
        Op::ShiftRight => Gives(a.wrapping_shr(b as u32)),
        Op::ShiftLeft => Gives(a.wrapping_shl(b as u32)),
        Op::ShiftRightUnsigned => Gives(a.cast_unsigned().wrapping_shr(b as u32).cast_signed()),
        Op::RotateLeft => Gives(a.rotate_left(b as u32)),
        Op::Min => Gives(a.min(b)),
        Op::Max => Gives(a.max(b)),
        Op::BitLength => Gives((i64::BITS - a.leading_zeros()).into()),
        Op::MulHigh => {
            let product = u128::from(a.cast_unsigned()) * u128::from(b.cast_unsigned());
            Gives((product >> u64::BITS) as i64)
        }
        // For a positive divisor, Euclid's rounding is Python's.
        Op::FloorDiv => Gives(a.checked_div_euclid(b)?),
        Op::FloorMod => Gives(a.checked_rem_euclid(b)?),
        Op::FloatAdd => Outcome::of_float(x + y),
        Op::FloatSub => Outcome::of_float(x - y),
        Op::FloatMul => Outcome::of_float(x * y),
        Op::FloatDiv => Outcome::of_float(x / y),
        Op::FloatNeg => Outcome::of_float(-x),
        Op::FloatAbs => Outcome::of_float(x.abs()),
        Op::FloatMin => Outcome::of_float(if x < y { x } else { y }),
        Op::FloatMax => Outcome::of_float(if x > y { x } else { y }),
        Op::Power => match x.powf(y) {
            power if power.is_finite() => Outcome::of_float(power),
            _ => Outcome::Exits,
        },
        Op::Sqrt => Outcome::of_float(x.sqrt()),
        Op::ToFloat => Outcome::of_float(a as f64),
        Op::Truncate => Gives(x as i64),
        Op::Compare => Gives(ins.cond().holds(a, b).into()),
        Op::Guard => Outcome::exit_unless(ins.cond().holds(a, b)),
        Op::GuardNot => Outcome::exit_unless(!ins.cond().holds(a, b)),
        _ => return None,
    })
}

/// An operation that looks at the value whose word is `bits`. `None` if `ins` is not one.
///
/// # Safety
/// For those operations, the value is alive, and has passed the guards that come before `ins`.
pub(crate) unsafe fn inspect(ins: &Ins, bits: i64) -> Option<Outcome> {
    // SAFETY: the caller's promise.
    let value = || unsafe { Value::view(bits.cast_unsigned()) };
    Some(match ins.op {
        Op::UnboxInt => Outcome::or_exit(value().small_int()),
        Op::UnboxBool => Outcome::or_exit(value().as_bool().map(i64::from)),
        Op::UnboxUnsigned => {
            let word = double_word(&value()).and_then(|int| u64::try_from(int).ok());
            Outcome::or_exit(word.map(u64::cast_signed))
        }
        Op::UnboxLow => Outcome::or_exit(double_word(&value()).map(|int| int as i64)),
        Op::UnboxHigh => {
            Outcome::or_exit(double_word(&value()).map(|int| (int >> u64::BITS) as i64))
        }
        Op::UnboxFloat => match value().exact_float() {
            Some(float) if !float.is_nan() || ins.has_immediate(MayBeNan::Yes) => {
                Outcome::of_float(float)
            }
            _ => Outcome::Exits,
        },
        Op::GuardShape | Op::GuardLastingShape => {
            let is_object = value().header().is_some();
            Outcome::exit_unless(is_object && ins.has_immediate(value().shape_id()))
        }
        Op::HashText => Outcome::Gives(value().exact::<Str>()?.hash().cast_signed()),
        Op::LoadFixed | Op::LoadFixedInt => {
            let field = (bits + i64::from(ins.field().offset())) as *const i64;
            // SAFETY: the recorder guards that an object has a field before it loads it.
            Outcome::Gives(unsafe { field.read() })
        }
        _ => return None,
    })
}
