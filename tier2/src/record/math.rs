//! The functions of numbers: `abs`, `min`, `round` and their like, and those of `math`.

use minipy_vm::NativeId;
use minipy_vm::prelude::*;
use minipy_vm::protocol::number::float_divmod;

use super::Recorder;
use super::numbers::Number;
use super::values::Traced;
use crate::ir::{Cond, Op, Val};

/// `min` and `max` of more arguments than this are left to the natives.
const MAX_COMPARED: usize = 4;
/// Adding this to a float of less than a third of its size leaves no room for a fraction.
const ROUNDER: f64 = (3u64 << (f64::MANTISSA_DIGITS - 2)) as f64;

/// A function of doubles. Its errors all show as a result that is not finite.
#[derive(Clone, Copy)]
pub(super) struct FloatFunction {
    name: &'static str,
    /// A function of one argument ignores the second.
    call: extern "C" fn(f64, f64) -> f64,
}

macro_rules! float_functions {
    ($($constant:ident = $name:ident($x:ident, $y:pat) $body:block)*) => {
        impl FloatFunction {$(
            pub const $constant: Self = {
                extern "C" fn $name($x: f64, $y: f64) -> f64 $body
                Self { name: stringify!($name), call: $name }
            };
        )*}
    };
}

float_functions! {
    ACOS = acos(x, _) { x.acos() }
    ASIN = asin(x, _) { x.asin() }
    ATAN = atan(x, _) { x.atan() }
    ATAN2 = atan2(y, x) { y.atan2(x) }
    COS = cos(x, _) { x.cos() }
    EXP = exp(x, _) { x.exp() }
    FLOOR_DIV = floor_div(x, y) { float_divmod(x, y).0 }
    LOG = log(x, _) { x.ln() }
    LOG2 = log2(x, _) { x.log2() }
    LOG10 = log10(x, _) { x.log10() }
    MOD = floor_mod(x, y) { float_divmod(x, y).1 }
    POW = pow(x, y) { x.powf(y) }
    SIN = sin(x, _) { x.sin() }
    TAN = tan(x, _) { x.tan() }
    TANH = tanh(x, _) { x.tanh() }
}

impl FloatFunction {
    fn of_one_argument(id: NativeId) -> Option<Self> {
        Some(match id {
            NativeId::Acos => Self::ACOS,
            NativeId::Asin => Self::ASIN,
            NativeId::Atan => Self::ATAN,
            NativeId::Cos => Self::COS,
            NativeId::Exp => Self::EXP,
            NativeId::Log => Self::LOG,
            NativeId::Log2 => Self::LOG2,
            NativeId::Log10 => Self::LOG10,
            NativeId::Sin => Self::SIN,
            NativeId::Tan => Self::TAN,
            NativeId::Tanh => Self::TANH,
            _ => return None,
        })
    }
}

impl Recorder<'_> {
    pub(super) fn function_of_numbers(&mut self, id: NativeId, args: &[Traced]) -> Option<Val> {
        let is_few = (2..=MAX_COMPARED).contains(&args.len());
        let raw = match (id, args) {
            (NativeId::DivMod, [a, b]) => return self.divmod(a, b),
            (NativeId::Min, _) if is_few => return self.extreme(CompareOp::Lt, args),
            (NativeId::Max, _) if is_few => return self.extreme(CompareOp::Gt, args),
            (NativeId::Abs, [x]) => self.abs(x)?,
            (NativeId::BitLength, [x]) => {
                self.integer(x)?;
                let magnitude = self.abs(x)?;
                self.trace.emit(Op::BitLength, &[magnitude])
            }
            (NativeId::Floor | NativeId::Ceil | NativeId::Round, [x]) => self.whole(id, x)?,
            (NativeId::Sqrt, [x]) => self.sqrt(x)?,
            (NativeId::Power, [x, y]) => self.float_power(x, y)?,
            (NativeId::Fabs, [x]) => {
                let x = self.real(x)?;
                self.trace.emit(Op::FloatAbs, &[x.val])
            }
            (NativeId::Atan2, [y, x]) => {
                let y = self.real(y)?;
                let x = self.real(x)?;
                self.finite_call(FloatFunction::ATAN2, y, x)?
            }
            (_, [x]) => {
                let function = FloatFunction::of_one_argument(id)?;
                let x = self.real(x)?;
                self.finite_call(function, x, x)?
            }
            _ => return None,
        };
        Some(self.box_number(raw))
    }

    pub(super) fn finite_call(
        &mut self,
        function: FloatFunction,
        x: Traced<f64>,
        y: Traced<f64>,
    ) -> Option<Val> {
        let FloatFunction { name, call } = function;
        let result = Traced {
            val: self.call_function(Op::CallFloat, name, call as usize, &[x.val, y.val]),
            now: call(x.now, y.now),
        };
        self.guard_between(result, f64::NEG_INFINITY, f64::INFINITY)?;
        Some(result.val)
    }

    fn sqrt(&mut self, x: &Traced) -> Option<Val> {
        let x = self.real(x)?;
        if x.now < 0.0 || x.now.is_nan() {
            return None;
        }
        let zero = self.trace.float(0.0);
        self.guard(Cond::FloatLe, zero, x.val);
        Some(self.trace.emit(Op::Sqrt, &[x.val]))
    }

    fn abs(&mut self, x: &Traced) -> Option<Val> {
        Some(match self.number(x)? {
            Number::Int(int) => {
                let zero = self.trace.int(0);
                let negated = self.trace.emit(Op::IntSub, &[zero, int.val]);
                self.trace.emit(Op::Max, &[int.val, negated])
            }
            Number::Float(float) => self.trace.emit(Op::FloatAbs, &[float.val]),
        })
    }

    /// `floor`, `ceil` or `round`.
    fn whole(&mut self, id: NativeId, x: &Traced) -> Option<Val> {
        let float = match self.number(x)? {
            Number::Int(int) => return Some(int.val),
            Number::Float(float) => float,
        };
        self.guard_between(float, -ROUNDER / 3.0, ROUNDER / 3.0)?;

        // A sum is rounded to even, as `round` does.
        let rounder = self.trace.float(ROUNDER);
        let sum = self.trace.emit(Op::FloatAdd, &[float.val, rounder]);
        let nearest = self.trace.emit(Op::FloatSub, &[sum, rounder]);
        let int = self.trace.emit(Op::Truncate, &[nearest]);
        let (correction, lesser_and_greater) = match id {
            NativeId::Floor => (Op::Sub, [float.val, nearest]),
            NativeId::Ceil => (Op::Add, [nearest, float.val]),
            _ => return Some(int),
        };
        let is_wrong_way = self
            .trace
            .emit_with(Op::Compare, &lesser_and_greater, Cond::FloatLt);
        Some(self.trace.emit(correction, &[int, is_wrong_way]))
    }

    fn divmod(&mut self, a: &Traced, b: &Traced) -> Option<Val> {
        let a = self.integer(a)?;
        let b = self.integer(b)?;
        let quotient = self.integer_arithmetic(BinaryOp::FloorDiv, a, b)?;
        let remainder = self.integer_arithmetic(BinaryOp::Mod, a, b)?;
        let parts = [self.box_number(quotient), self.box_number(remainder)];
        Some(self.tuple(&parts))
    }

    /// `min` or `max` of a few numbers. `beats` is how a later one must compare to take over.
    pub(super) fn extreme(&mut self, beats: CompareOp, args: &[Traced]) -> Option<Val> {
        let mut best = args[0].clone();
        for other in &args[1..] {
            let order = protocol::number::order(&other.now, &best.now)?;
            let wins_now = protocol::satisfies(beats, order);
            let chosen = self.attempt(|this| this.choose(beats, other, &best));
            if chosen.is_none() {
                let wins = self.plain_comparison(beats, other, &best)?;
                self.guard_truth(wins, wins_now);
            }
            if wins_now {
                best = other.clone();
            }
            best.val = chosen.unwrap_or(best.val);
        }
        Some(best.val)
    }

    /// Between numbers of one type the choice takes no branch, since it is often unpredictable.
    fn choose(&mut self, beats: CompareOp, other: &Traced, best: &Traced) -> Option<Val> {
        let (of_ints, of_floats) = match beats {
            CompareOp::Lt => (Op::Min, Op::FloatMin),
            _ => (Op::Max, Op::FloatMax),
        };
        let chosen = if other.now.small_int().is_some() {
            let words = [self.integer(other)?.val, self.integer(best)?.val];
            self.trace.emit(of_ints, &words)
        } else {
            let doubles = [self.ordered_float(other)?, self.ordered_float(best)?];
            self.trace.emit(of_floats, &doubles)
        };
        Some(self.box_number(chosen))
    }

    /// Unboxes a float other than NaN, which would have to stay the same object.
    pub(super) fn ordered_float(&mut self, value: &Traced) -> Option<Val> {
        match self.number(value)? {
            Number::Float(float) if !float.now.is_nan() => {
                self.guard(Cond::FloatEq, float.val, float.val);
                Some(float.val)
            }
            _ => None,
        }
    }
}
