//! The conditions that arithmetic meets, and the exceptions that stand for them.
//!
//! A *signal* is what a context has a flag and a trap for. It is one condition, except that `InvalidOperation` covers several.

use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub struct Status: u16 {
        const CLAMPED = 1 << 0;
        const CONVERSION_SYNTAX = 1 << 1;
        const DIVISION_BY_ZERO = 1 << 2;
        const DIVISION_IMPOSSIBLE = 1 << 3;
        const DIVISION_UNDEFINED = 1 << 4;
        const INEXACT = 1 << 5;
        const INVALID_CONTEXT = 1 << 6;
        const INVALID_OPERATION = 1 << 7;
        const FLOAT_OPERATION = 1 << 8;
        const OVERFLOW = 1 << 9;
        const ROUNDED = 1 << 10;
        const SUBNORMAL = 1 << 11;
        const UNDERFLOW = 1 << 12;

        const ANY_INVALID = Self::INVALID_OPERATION.bits()
            | Self::CONVERSION_SYNTAX.bits()
            | Self::DIVISION_IMPOSSIBLE.bits()
            | Self::DIVISION_UNDEFINED.bits()
            | Self::INVALID_CONTEXT.bits();
    }
}

macro_rules! exceptions {
    ($($function:ident = $name:literal: $($base:expr),+;)*) => {
        $(fn $function() -> ClassRef {
            static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
            MADE.get_or_init(|| Class::built_in($name, &[$($base),+], &[], &[]))
        })*

        pub fn exception_classes() -> Vec<ClassRef> {
            vec![$($function()),*]
        }
    };
}

exceptions! {
    decimal_exception = "decimal.DecimalException": Exc::ArithmeticError.class();
    clamped = "decimal.Clamped": decimal_exception();
    inexact = "decimal.Inexact": decimal_exception();
    rounded = "decimal.Rounded": decimal_exception();
    subnormal = "decimal.Subnormal": decimal_exception();
    overflow = "decimal.Overflow": inexact(), rounded();
    underflow = "decimal.Underflow": inexact(), rounded(), subnormal();
    division_by_zero = "decimal.DivisionByZero": decimal_exception(), Exc::ZeroDivisionError.class();
    float_operation = "decimal.FloatOperation": decimal_exception(), Exc::TypeError.class();
    invalid_operation = "decimal.InvalidOperation": decimal_exception();
    conversion_syntax = "decimal.ConversionSyntax": invalid_operation();
    division_impossible = "decimal.DivisionImpossible": invalid_operation();
    division_undefined = "decimal.DivisionUndefined": invalid_operation(), Exc::ZeroDivisionError.class();
    invalid_context = "decimal.InvalidContext": invalid_operation();
}

type Entry = (Status, fn() -> ClassRef);

/// The gravest come first.
pub const SIGNALS: [Entry; 9] = [
    (Status::ANY_INVALID, invalid_operation),
    (Status::FLOAT_OPERATION, float_operation),
    (Status::DIVISION_BY_ZERO, division_by_zero),
    (Status::OVERFLOW, overflow),
    (Status::UNDERFLOW, underflow),
    (Status::SUBNORMAL, subnormal),
    (Status::INEXACT, inexact),
    (Status::ROUNDED, rounded),
    (Status::CLAMPED, clamped),
];

const INVALID_CONDITIONS: [Entry; 5] = [
    (Status::INVALID_OPERATION, invalid_operation),
    (Status::CONVERSION_SYNTAX, conversion_syntax),
    (Status::DIVISION_IMPOSSIBLE, division_impossible),
    (Status::DIVISION_UNDEFINED, division_undefined),
    (Status::INVALID_CONTEXT, invalid_context),
];

impl Status {
    #[inline]
    pub fn set_if(&mut self, condition: Self, holds: bool) {
        if holds {
            *self |= condition;
        }
    }

    /// The conditions that a signal's class stands for.
    pub fn of_signal(class: &Value) -> PyResult<Self> {
        match SIGNALS.iter().find(|(_, known)| class.is(&known().view())) {
            Some(&(conditions, _)) => Ok(conditions),
            None => raise!(
                KeyError,
                "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
                Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]"
            ),
        }
    }

    fn classes_among(self, entries: &[Entry]) -> impl Iterator<Item = ClassRef> {
        let met = entries
            .iter()
            .filter(move |(conditions, _)| self.intersects(*conditions));
        met.map(|(_, class)| class())
    }

    pub fn signals(self) -> Vec<Value> {
        self.classes_among(&SIGNALS).map(Value::from).collect()
    }

    /// The signals' names, as a context's `repr` lists them.
    pub fn names(self) -> String {
        let mut in_order = SIGNALS;
        in_order.sort_by_key(|(conditions, _)| conditions.bits().trailing_zeros());
        Vec::from_iter(self.classes_among(&in_order).map(|class| class.name())).join(", ")
    }

    /// The exception of the gravest of these trapped conditions. Its argument lists them all.
    #[cold]
    pub fn to_error(self) -> PyErr {
        let gravest = self
            .classes_among(&SIGNALS)
            .next()
            .unwrap_or_else(decimal_exception);
        let all = self
            .classes_among(&INVALID_CONDITIONS)
            .chain(self.classes_among(&SIGNALS[1..]));
        PyErr::of(gravest, Vec::from_iter(all.map(Value::from)))
    }
}
