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
        let done = self.new_label();

        let at_risk = self.at_risk(AfterCall::MayExit);
        let ask_library = self.out_of_line(move |this| {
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

        let is_square = self.trace.known(ins.args[1]) == Some(2f64.to_bits().cast_signed());
        self.jump_unless_moderate(base, is_square, ask_library);
        self.copy(XMM15, Location::Constant(STRETCH.to_bits().cast_signed()));
        asm!(self
            ; mulsd xmm15, Rx(sse(residual))
            ; addsd xmm15, Rx(sse(rounded))
            ; ucomisd xmm15, Rx(sse(rounded))
            ; jne =>ask_library
            ; jp =>ask_library
            ; movaps Rx(sse(dst)), Rx(sse(rounded))
            ; =>done
        );
    }

    /// Zero is common, and its square is exact. Other powers of it might get the wrong sign.
    fn jump_unless_moderate(&mut self, base: Register, admits_zero: bool, label: DynamicLabel) {
        // Doubling drops the sign.
        asm!(self
            ; movq rax, Rx(sse(base))
            ; add rax, rax
        );
        if admits_zero {
            asm!(self
                ; mov rcx, QWORD (1f64.to_bits() << 1).cast_signed()
                ; cmovz rax, rcx
            );
        }
        asm!(self
            ; shr rax, f64::MANTISSA_DIGITS as i8
            ; sub eax, EXPONENT_BIAS - MAX_DOUBLINGS
            ; cmp eax, 2 * MAX_DOUBLINGS
            ; jae =>label
        );
    }
}
