//! The parts of a snapshot, as bytes. Each is a tag and then fields of fixed sizes, since an exit reads
//! them every time that it is taken.

use minipy_compiler::bytecode::Reg;

use super::field::Field;
use super::immediate::{Allocation, Immediate};
use super::op::{Op, Type};
use super::snapshot::{Call, Callee};

/// A field of a part.
trait Bytes {
    fn write(self, bytes: &mut Vec<u8>);
    /// Takes what `write` has written from the start of the bytes.
    fn read(bytes: &mut &[u8]) -> Self;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Bytes for $integer {
            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }

            #[inline(always)]
            fn read(bytes: &mut &[u8]) -> Self {
                let (first, rest) = bytes.split_first_chunk().expect("`write` wrote it");
                *bytes = rest;
                Self::from_ne_bytes(*first)
            }
        }
    )*};
}

integers!(u8, u16, u32, i64);

/// A row reads `Type as Integer: how to make that, and how to get the type back`.
macro_rules! as_integers {
    ($($field:ty as $integer:ty: $to:expr, $from:expr;)*) => {$(
        impl Bytes for $field {
            fn write(self, bytes: &mut Vec<u8>) {
                let convert: fn(Self) -> $integer = $to;
                convert(self).write(bytes);
            }

            #[inline(always)]
            fn read(bytes: &mut &[u8]) -> Self {
                let convert: fn($integer) -> Self = $from;
                convert(Bytes::read(bytes))
            }
        }
    )*};
}

as_integers! {
    usize as u32: |count| count as u32, |count| count as usize;
    Op as u8: |op| op as u8, |index| Op::ALL[usize::from(index)];
    Type as u8: |of| of as u8, |index| Type::ALL[usize::from(index)];
    Field as i64: Field::into_bits, Field::from_bits;
    Allocation as i64: Allocation::into_bits, Allocation::from_bits;
}

impl Bytes for Call {
    fn write(self, bytes: &mut Vec<u8>) {
        (self.position as i64).write(bytes);
        self.register_count.write(bytes);
        let (is_generator, detail) = match self.callee {
            Callee::Function(returns) => (false, returns.into()),
            Callee::Generator(source) => (true, source),
        };
        u8::from(is_generator).write(bytes);
        detail.write(bytes);
    }

    #[inline(always)]
    fn read(bytes: &mut &[u8]) -> Self {
        Self {
            position: i64::read(bytes) as usize,
            register_count: Reg::read(bytes),
            callee: match (u8::read(bytes) != 0, Reg::read(bytes)) {
                (false, returns) => Callee::Function(returns as u8),
                (true, source) => Callee::Generator(source),
            },
        }
    }
}

macro_rules! parts {
    ($($(#[$doc:meta])* $tag:literal $name:ident($($field:ident: $of:ty),*);)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Part {
            $($(#[$doc])* $name($($of),*),)*
        }

        impl Part {
            pub(super) fn write(self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$name($($field),*) => {
                        bytes.push($tag);
                        $(Bytes::write($field, bytes);)*
                    })*
                }
            }

            #[inline(always)]
            pub(super) fn read(bytes: &mut &[u8]) -> Self {
                match u8::read(bytes) {
                    $($tag => Self::$name($(<$of>::read(bytes)),*),)*
                    _ => unreachable!("`write` wrote a tag"),
                }
            }
        }
    };
}

parts! {
    /// A register of the innermost frame so far, which holds nothing that counts. Its value follows.
    0 Register(reg: Reg);
    /// A register whose old value must be released. Its new one follows.
    1 Overwritten(reg: Reg);
    /// A temporary whose old value must be released.
    2 Dead(reg: Reg);
    /// Its function follows.
    3 Frame(call: Call);

    4 Constant(of: Type, bits: i64);
    /// The next of the values that the exit passes.
    5 Input(of: Type);
    /// The words that this operation boxes follow.
    6 Boxed(boxing: Op);
    /// This many fields follow.
    7 Object(allocation: Allocation, field_count: usize);
    /// Its value follows.
    8 Field(field: Field);
    /// The same as an earlier value. All but the constants are numbered as they start.
    9 Again(number: usize);
}
