//! C's numbers in memory, by their letters in `ctypes`.

use std::arch::asm;

use minipy_vm::prelude::*;

use super::{Address, low_bits};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Signed,
    Unsigned,
    Real,
    Complex,
}

pub struct Scalar {
    form: Form,
    /// The size of the whole, or of each half of a complex number.
    part: usize,
    is_swapped: bool,
}

class!(Scalar, "_ffi.Scalar", [], natives: &[Scalar::NATIVES]);

/// The size of `long double`, which uses ten of those bytes.
const EXTENDED: usize = 16;

fn from_extended(bits: u128) -> f64 {
    let mut double = 0.0;
    // SAFETY: it reads and writes only those two, and leaves the x87 stack empty.
    unsafe {
        asm!("fld tbyte ptr [{}]", "fstp qword ptr [{}]", in(reg) &bits, in(reg) &mut double, clobber_abi("C"));
    }
    double
}

fn to_extended(double: f64) -> u128 {
    let mut bits = 0;
    // SAFETY: it reads and writes only those two, and leaves the x87 stack empty.
    unsafe {
        asm!("fld qword ptr [{}]", "fstp tbyte ptr [{}]", in(reg) &double, in(reg) &mut bits, clobber_abi("C"));
    }
    bits
}

impl Scalar {
    /// # Safety
    /// One part can be read there.
    unsafe fn load(&self, place: *const u8) -> u128 {
        let mut bytes = [0; 16];
        // SAFETY: the caller's promise.
        unsafe { place.copy_to(bytes.as_mut_ptr(), self.part) };
        if self.is_swapped {
            bytes[..self.part].reverse();
        }
        u128::from_le_bytes(bytes)
    }

    /// # Safety
    /// One part can be written there.
    unsafe fn store(&self, place: *mut u8, bits: u128) {
        let mut bytes = bits.to_le_bytes();
        if self.is_swapped {
            bytes[..self.part].reverse();
        }
        // SAFETY: the caller's promise.
        unsafe { place.copy_from(bytes.as_ptr(), self.part) };
    }

    fn real_of(&self, bits: u128) -> f64 {
        match self.part {
            4 => f32::from_bits(bits as u32).into(),
            EXTENDED => from_extended(bits),
            _ => f64::from_bits(bits as u64),
        }
    }

    fn bits_of(&self, real: f64) -> u128 {
        match self.part {
            4 => (real as f32).to_bits().into(),
            EXTENDED => to_extended(real),
            _ => real.to_bits().into(),
        }
    }
}

#[natives]
impl Scalar {
    /// Describe the number that has this letter, with its bytes in the usual order or the other.
    fn __new__(
        class: Subclass<Self>,
        letter: &str,
        is_swapped: Option<bool>,
    ) -> PyResult<Ref<Self>> {
        let part = match letter {
            "b" | "B" => 1,
            "h" | "H" => 2,
            "i" | "I" | "f" | "F" => 4,
            "l" | "L" | "q" | "Q" | "d" | "D" => 8,
            "g" | "G" => EXTENDED,
            _ => raise!(ValueError, "no number has the letter '{letter}'"),
        };
        let form = match letter {
            "f" | "d" | "g" => Form::Real,
            "F" | "D" | "G" => Form::Complex,
            "b" | "h" | "i" | "l" | "q" => Form::Signed,
            _ => Form::Unsigned,
        };
        Ok(class.make(Self {
            form,
            part,
            is_swapped: is_swapped.unwrap_or(false),
        }))
    }

    /// Return the number at an address.
    #[leaf]
    fn get(&self, address: Address) -> Value {
        // SAFETY: the program vouches for the address.
        let part = |index| unsafe { self.load(address.0.add(index * self.part)) };
        match self.form {
            Form::Signed => {
                let unused = 64 - 8 * self.part;
                ((part(0) as i64) << unused >> unused).into()
            }
            Form::Unsigned => (part(0) as u64).into(),
            Form::Real => self.real_of(part(0)).into(),
            Form::Complex => Complex(self.real_of(part(0)), self.real_of(part(1))).into(),
        }
    }

    /// Put a number at an address. An integer that does not fit loses its high bits.
    #[leaf]
    fn set(&self, thread: &mut Thread, address: Address, value: &Value) -> PyResult<()> {
        let first = match self.form {
            Form::Signed | Form::Unsigned => low_bits(thread, value)?.into(),
            Form::Real => self.bits_of(protocol::real(thread, value)?),
            Form::Complex => {
                let number: Complex = minipy_vm::FromArg::from_arg(thread, value, "set")?;
                // SAFETY: the program vouches for the address.
                unsafe { self.store(address.0.add(self.part), self.bits_of(number.1)) };
                self.bits_of(number.0)
            }
        };
        // SAFETY: the program vouches for the address.
        unsafe { self.store(address.0, first) };
        Ok(())
    }

    /// How many bytes it has.
    #[getter]
    fn size(&self) -> usize {
        if self.form == Form::Complex {
            2 * self.part
        } else {
            self.part
        }
    }

    /// What its address is a multiple of.
    #[getter]
    fn alignment(&self) -> usize {
        self.part
    }
}
