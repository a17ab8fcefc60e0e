//! The table of operations. Each has one handler, and perhaps variants: copies of that handler
//! for the commonest kinds of operands `a`, `b` and `c`.

use super::operand::{Kind, Operand};
use super::{Cursor, Fast, Leave};
use crate::interp::Quick;
use crate::prelude::*;

macro_rules! operations {
    (|$at:ident, $thread:ident, $operands:ident, $may_go_on:ident|
        $($(#[$doc:meta])* $op:ident $([$($variant:ident: $a:ident $b:ident $c:ident),+])? => $handler:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub(in crate::interp) enum Op { $($(#[$doc])* $op, $($($variant,)+)?)* }

        impl Op {
            /// The first variant that admits these operands. `temporaries` is the offset of the first one.
            pub fn fitted(self, quick: &Quick, temporaries: u32) -> Self {
                match self {
                    $($($(Self::$op if Kind::$a.admits(quick.a, temporaries)
                        && Kind::$b.admits(quick.b, temporaries)
                        && Kind::$c.admits(quick.c, temporaries) => Self::$variant,)+)?)*
                    _ => self,
                }
            }
        }

        impl Cursor {
            /// Runs the next instruction, and with `may_go_on` perhaps the one after it.
            #[inline(always)]
            #[allow(unused_variables)]
            pub(super) fn run(&mut self, $thread: &mut Thread, $may_go_on: bool) -> Fast {
                let (quick, $at) = (self.quick(), self);
                let of_kinds = |a, b, c| {
                    [Operand { bits: quick.a, kind: a }, Operand { bits: quick.b, kind: b }, Operand { bits: quick.c, kind: c }]
                };
                match quick.op.get() {
                    $(Op::$op => {
                        let $operands = of_kinds(Kind::Any, Kind::Any, Kind::Any);
                        $handler
                    }
                    $($(Op::$variant => {
                        let $operands = of_kinds(Kind::$a, Kind::$b, Kind::$c);
                        $handler
                    })+)?)*
                }
            }
        }
    };
}

operations! { |at, thread, operands, may_go_on|
    /// Has no fast path.
    Generic => Err(Leave::Step);
    Resume => at.warm().map(|()| at.next());
    Loop => at.repeat();
    Jump => at.branch(true);
    Move [PassKept: Dead Kept Any, PassConstant: Dead Constant Any, MoveTaken: Any Taken Any, MoveKept: Any Kept Any]
        => at.finish_in(operands[0], at.fetch(operands[1]));
    Clear => at.finish_in(operands[0], Value::EMPTY);
    CheckBound => at.check_bound();

    JumpIf [JumpIfKept: Any Kept Any, JumpIfTaken: Any Taken Any] => at.jump_if(thread, operands);
    JumpIfIs [JumpIfKeptIs: Any Kept Constant, JumpIfTakenIs: Any Taken Constant] => at.jump_if_is(operands);
    JumpIfIn => at.aside(thread, Cursor::jump_if_in);
    JumpIfLt [JumpIfLtRegister: Any Register Register, JumpIfLtConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Lt, operands);
    JumpIfLe [JumpIfLeRegister: Any Register Register, JumpIfLeConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Le, operands);
    JumpIfEq [JumpIfEqRegister: Any Register Register, JumpIfEqConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Eq, operands);
    JumpIfNe [JumpIfNeRegister: Any Register Register, JumpIfNeConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Ne, operands);
    JumpIfGt [JumpIfGtRegister: Any Register Register, JumpIfGtConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Gt, operands);
    JumpIfGe [JumpIfGeRegister: Any Register Register, JumpIfGeConstant: Any Register Constant]
        => at.jump_if_ordered(thread, CompareOp::Ge, operands);
    Compare => at.aside(thread, Cursor::compare);
    Not => at.not(thread);
    Neg => at.negate();

    Add [AddToTemporary: Dead Register Register, AddRegisters: Any Register Register, AddConstant: Any Register Constant]
        => at.arithmetic(thread, BinaryOp::Add, operands);
    Sub [SubToTemporary: Dead Register Register, SubRegisters: Any Register Register, SubConstant: Any Register Constant]
        => at.arithmetic(thread, BinaryOp::Sub, operands);
    Mul [MulToTemporary: Dead Register Register, MulRegisters: Any Register Register, MulConstant: Any Register Constant]
        => at.arithmetic(thread, BinaryOp::Mul, operands);
    Pow => at.arithmetic(thread, BinaryOp::Pow, operands);
    TrueDiv => at.arithmetic(thread, BinaryOp::TrueDiv, operands);
    FloorDiv => at.arithmetic(thread, BinaryOp::FloorDiv, operands);
    Mod => at.arithmetic(thread, BinaryOp::Mod, operands);
    And [AndConstant: Any Register Constant] => at.arithmetic(thread, BinaryOp::And, operands);
    Or => at.arithmetic(thread, BinaryOp::Or, operands);
    Xor => at.arithmetic(thread, BinaryOp::Xor, operands);
    LShift => at.arithmetic(thread, BinaryOp::LShift, operands);
    RShift => at.arithmetic(thread, BinaryOp::RShift, operands);

    FindGlobal => at.aside(thread, Cursor::find_global);
    SetGlobal => at.aside(thread, Cursor::set_global);
    LoadGlobal [LoadGlobalToTemporary: Dead Any Any] => at.finish_in(operands[0], at.cached_slot(0).get());
    StoreGlobal => at.store_global();
    LoadFree => at.load_free();
    LoadCell => at.load_cell();
    MakeCell => at.aside(thread, Cursor::make_cell);
    StoreCell => at.store_cell();
    LoadFirst => at.aside(thread, Cursor::load_adapting);
    LoadField [LoadFieldOfKept: Dead Kept Zero, LoadFieldOfTaken: Dead Taken Zero, LoadFieldToLocal: Any Kept Zero]
        => at.load_field(thread, operands);
    LoadMethod [LoadMethodOfKept: Dead Kept Any, LoadMethodOfTaken: Dead Taken Any] => at.load_method(thread, operands);
    LoadOverflow => at.load_overflow(thread, operands);
    LoadProperty => at.aside(thread, Cursor::load_cached_property);
    LoadShared => at.load_shared(thread, operands);
    LoadFromModule => at.load_from_module(thread, operands);
    LoadAny [LoadAnyOfKept: Dead Kept Zero, LoadAnyMethodOfKept: Dead Kept Any] => at.load_any(thread, operands);
    LoadSuper => at.aside(thread, Cursor::load_super);
    LoadSpecial => at.aside(thread, Cursor::load_special);
    StoreFirst => at.aside(thread, Cursor::store_adapting);
    StoreField [StoreKeptField: Kept Kept Any, StoreTakenField: Taken Kept Any] => at.store_field(thread, operands);
    StoreAny => at.store_any(thread, operands);

    LoadItem [
        LoadItemOfKept: Dead Kept Register, LoadItemOfTaken: Dead Taken Register,
        LoadItemToLocal: Any Kept Register, LoadFixedItem: Any Register Constant
    ] => at.load_item(thread, operands);
    StoreItem [StoreItemOfKept: Register Kept Register] => at.store_item(thread, operands);
    BuildTuple => at.aside(thread, Cursor::build_tuple);
    BuildList => at.aside(thread, Cursor::build_list);
    BuildDict => at.aside(thread, Cursor::build_dict);
    BuildString => at.aside(thread, Cursor::build_string);
    Format => at.format();
    BuildSlice => at.aside(thread, Cursor::build_slice);
    Unpack => at.unpack(thread);
    DictInsert => at.aside(thread, Cursor::dict_insert);
    ListAppend => at.list_append(thread);
    GetIter => at.get_iter(thread);
    ForIter => at.for_iter(thread);

    Call => at.call(thread, false, may_go_on);
    CallMethod => at.call(thread, true, may_go_on);
    CallNamed => at.aside(thread, Cursor::call_named);
    CallStar => at.aside(thread, Cursor::call_star);
    MakeFunction => at.aside(thread, Cursor::make_function);
    Return [ReturnKept: Any Kept Any, ReturnTaken: Any Taken Any, ReturnConstant: Any Constant Any]
        => at.return_value(thread, operands);
    Yield => at.yield_value(thread);
    Await => at.await_coroutine();
    YieldFrom => at.delegate(thread);
    Finish => at.aside(thread, Cursor::finish_generator);
}
