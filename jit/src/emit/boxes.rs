//! Between raw numbers and values. The vm's `heap::word` draws the tags. What cannot be tagged is an
//! object, which is made and read out of line.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::helpers;
use minipy_tier2::ir::{Ins, MayBeNan, Op};
use minipy_tier2::layout::{self, PAYLOAD_OFFSET};

use super::Emitter;
use super::calls::SlowCall;
use crate::allocator::AfterCall;
use crate::machine::{BIAS_OFFSET, Condition, Location, RDI, Register, sse};

const FALSE: i32 = layout::FALSE as i32;
const DOUBLE_TAG: i32 = layout::DOUBLE_TAG as i32;
const DOUBLE_TAG_MASK: i8 = layout::DOUBLE_TAG_MASK as i8;
const DOUBLE_ROTATION: i8 = layout::DOUBLE_ROTATION as i8;
/// A tagged integer has this many bits besides its sign.
const MAGNITUDE_BITS: i8 = 62;

/// Boxing.
impl Emitter<'_> {
    pub(super) fn box_bool(&mut self, ins: &Ins) {
        const { assert!(1 << layout::TRUTH_BIT == 8) };

        let truth = self.fetch(ins.args[0]);
        let dst = self.define();
        asm!(self; lea Rq(dst), [Rq(truth) * 8 + FALSE]);
    }

    pub(super) fn box_int(&mut self, ins: &Ins) {
        let int = self.fetch(ins.args[0]);
        let dst = self.define();
        let done = self.new_label();
        let make_object = self.box_slowly(helpers::box_int as *const (), int, dst, done);
        asm!(self
            ; mov Rq(dst), Rq(int)
            ; add Rq(dst), Rq(dst)
            ; jo =>make_object
            ; inc Rq(dst)
            ; =>done
        );
    }

    pub(super) fn box_float(&mut self, ins: &Ins) {
        let float = self.fetch(ins.args[0]);
        let dst = self.define();
        let done = self.new_label();
        let make_object = self.box_slowly(helpers::box_float as *const (), float, dst, done);
        asm!(self
            ; ucomisd Rx(sse(float)), Rx(sse(float))
            ; jp =>make_object
            ; movq Rq(dst), Rx(sse(float))
            ; add Rq(dst), [rsp + BIAS_OFFSET]
            ; rol Rq(dst), DOUBLE_ROTATION
        );
        self.jump_unless_tagged_double(dst, make_object);
        asm!(self; =>done);
    }

    fn box_slowly(
        &mut self,
        function: *const (),
        number: Register,
        dst: Register,
        done: DynamicLabel,
    ) -> DynamicLabel {
        self.slow_call(SlowCall {
            function,
            first: Location::Register(number),
            second: None,
            result: Some(dst),
            done,
        })
    }

    fn jump_unless_tagged_double(&mut self, word: Register, label: DynamicLabel) {
        asm!(self
            ; lea eax, [Rq(word) - DOUBLE_TAG]
            ; test al, DOUBLE_TAG_MASK
            ; jnz =>label
        );
    }

    /// `BoxUnsigned` is `BoxWide` without a high word.
    pub(super) fn box_wide(&mut self, ins: &Ins) {
        let low = self.fetch(ins.args[0]);
        let high = ins.args.get(1).map(|&high| self.fetch(high));
        let dst = self.define();
        let done = self.new_label();
        let make_object = self.slow_call(SlowCall {
            function: helpers::box_wide as *const (),
            first: Location::Register(low),
            second: Some(high.map_or(Location::Constant(0), Location::Register)),
            result: Some(dst),
            done,
        });

        asm!(self
            ; mov rax, Rq(low)
            ; shr rax, MAGNITUDE_BITS
        );
        if let Some(high) = high {
            asm!(self; or rax, Rq(high));
        }
        asm!(self
            ; jnz =>make_object
            ; lea Rq(dst), [Rq(low) + Rq(low) + 1]
            ; =>done
        );
    }
}

/// Unboxing.
impl Emitter<'_> {
    pub(super) fn unbox_int(&mut self, ins: &Ins) {
        let word = self.fetch(ins.args[0]);
        let dst = self.define();
        let way_out = self.way_out(ins);
        // The tag is shifted into the carry flag.
        asm!(self
            ; mov Rq(dst), Rq(word)
            ; sar Rq(dst), 1
        );
        self.exit_if(Condition::NOT_BELOW, way_out);
    }

    pub(super) fn unbox_bool(&mut self, ins: &Ins) {
        let word = self.fetch(ins.args[0]);
        let dst = self.define();
        let way_out = self.way_out(ins);
        // Rotating puts anything but the bit that tells `True` from `False` above it.
        asm!(self
            ; lea Rq(dst), [Rq(word) - FALSE]
            ; ror Rq(dst), layout::TRUTH_BIT as i8
            ; cmp Rq(dst), 1
        );
        self.exit_if(Condition::ABOVE, way_out);
    }

    pub(super) fn unbox_float(&mut self, ins: &Ins) {
        let word = self.fetch(ins.args[0]);
        let dst = sse(self.define());
        let way_out = self.way_out(ins);
        let done = self.new_label();
        let refuses_nan = ins.has_immediate(MayBeNan::No);
        let read_object = self.out_of_line(move |this| {
            this.exit_unless_shape(word, layout::BOXED_FLOAT, way_out);
            asm!(this; movsd Rx(dst), QWORD [Rq(word) + PAYLOAD_OFFSET]);
            if refuses_nan {
                asm!(this; ucomisd Rx(dst), Rx(dst));
                this.exit_if(Condition::UNORDERED, way_out);
            }
            asm!(this; jmp =>done);
        });

        self.jump_unless_tagged_double(word, read_object);
        asm!(self
            ; mov rcx, Rq(word)
            ; ror rcx, DOUBLE_ROTATION
            ; sub rcx, [rsp + BIAS_OFFSET]
            ; movq Rx(dst), rcx
            ; =>done
        );
    }

    /// One word of an integer that is not negative.
    pub(super) fn unbox_word(&mut self, ins: &Ins) {
        let word = self.fetch(ins.args[0]);
        let dst = self.define();
        let way_out = self.way_out(ins);
        let done = self.new_label();

        let function = match ins.op {
            Op::UnboxUnsigned => helpers::unbox_word::<0, 1>,
            Op::UnboxLow => helpers::unbox_word::<0, 2>,
            _ => helpers::unbox_word::<1, 2>,
        };
        let at_risk = self.at_risk(AfterCall::MayExit);
        let ask_helper = self.out_of_line(move |this| {
            this.call(function as *const () as usize, at_risk, |this| {
                this.copy_register(RDI, word);
            });
            // The word is in `rax`, and whether it fits is in `rdx`.
            asm!(this; test rdx, rdx);
            this.exit_if(Condition::EQUAL, way_out);
            asm!(this
                ; mov Rq(dst), rax
                ; jmp =>done
            );
        });

        asm!(self
            ; mov Rq(dst), Rq(word)
            ; sar Rq(dst), 1
            ; jnc =>ask_helper
            ; js =>ask_helper
        );
        if ins.op == Op::UnboxHigh {
            asm!(self; xor Rd(dst), Rd(dst));
        }
        asm!(self; =>done);
    }
}
