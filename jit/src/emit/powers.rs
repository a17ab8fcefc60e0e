//! `Power`: takes the cheap result where the C library's `pow` would surely give the same.
//!
//! The `pow` of glibc and of musl is off by less than 0.516 of a unit in the last place, for results
//! between 2⁻¹²⁸ and 2¹²⁸. So it rounds correctly unless the exact power is within 0.016 of a tie.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::helpers;
use minipy_tier2::ir::Ins;

use super::Emitter;
use crate::allocator::AfterCall;
use crate::machine::{Condition, Location, Register, XMM15, sse};

/// How near a tie is too near, in units in the last place.
const MARGIN: f64 = 0.0165;
/// A residual that is this much larger reaches the tie only if it was too near.
const STRETCH: f64 = 0.5 / (0.5 - MARGIN);
/// The fourth power of a base within this many doublings of 1 is in the range above.
const MAX_DOUBLINGS: i32 = 32;
const EXPONENT_BIAS: i32 = f64::MAX_EXP - 1;

impl Emitter<'_> {
    pub(super) fn power(&mut self, ins: &Ins) {
        let base = self.fetch(ins.args[0]);
        let rounded = self.fetch(ins.args[2]);
        let residual = self.fetch(ins.args[3]);
        let dst = self.define();
        let exponent = self.allocator.locate(ins.args[1]);
        let way_out = self.way_out(ins);
        let accept = self.new_label();
        let done = self.new_label();

        let at_risk = self.at_risk(AfterCall::MayExit);
        let is_square = self.trace.known(ins.args[1]) == Some(2f64.to_bits().cast_signed());
        let ask_library = self.out_of_line(move |this| {
            // Zero is common, and its square is exact. Other powers of it might get the wrong sign.
            if is_square {
                asm!(this
                    ; movq rax, Rx(sse(base))
                    ; add rax, rax
                    ; jz =>accept
                );
            }
            this.call(helpers::pow as *const () as usize, at_risk, |this| {
                this.pass_doubles(Location::Register(base), exponent);
            });
            this.copy_register(dst, XMM15);
            // Only a finite number less itself is a number.
            asm!(this
                ; subsd xmm15, xmm15
                ; ucomisd xmm15, xmm15
            );
            this.exit_if(Condition::UNORDERED, way_out);
            asm!(this; jmp =>done);
        });

        self.jump_unless_moderate(base, ask_library);
        self.copy(XMM15, Location::Constant(STRETCH.to_bits().cast_signed()));
        asm!(self
            ; vfmadd213sd xmm15, Rx(sse(residual)), Rx(sse(rounded))
            ; ucomisd xmm15, Rx(sse(rounded))
            ; jne =>ask_library
        );
        // A root of a negative base is no number.
        if !is_square {
            asm!(self; jp =>ask_library);
        }
        asm!(self
            ; =>accept
            ; movaps Rx(sse(dst)), Rx(sse(rounded))
            ; =>done
        );
    }

    fn jump_unless_moderate(&mut self, base: Register, label: DynamicLabel) {
        /// Those of an exponent's field that are above the moderate range. The sign is above them.
        const EXCESS_BITS: i32 = 2 * f64::MAX_EXP - 2 * MAX_DOUBLINGS;
        asm!(self
            ; movq rax, Rx(sse(base))
            ; shr rax, f64::MANTISSA_DIGITS as i8 - 1
            ; sub eax, EXPONENT_BIAS - MAX_DOUBLINGS
            ; test eax, EXCESS_BITS
            ; jnz =>label
        );
    }
}
