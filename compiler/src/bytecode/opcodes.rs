//! Our instructions in the terms of CPython's, for tools that look for globals, jumps or returns.

use super::{Body, CellRef, Instr, Intrinsic, Operand, Reg, UnaryOp};

/// What `dis` gives as the argument of an instruction that does not jump.
#[derive(Clone, Copy)]
pub enum Subject {
    Name(u32),
    Constant(u32),
    Local(Reg),
    Free(u16),
}

pub fn subject(body: &Body, instr: Instr) -> Option<Subject> {
    use Instr::*;
    let local = |reg| (!body.is_temporary(reg)).then_some(Subject::Local(reg));
    match instr {
        LoadGlobal { name, .. }
        | StoreGlobal { name, .. }
        | DeleteGlobal { name }
        | LoadName { name, .. }
        | StoreName { name, .. }
        | DeleteName { name }
        | LoadAttr { name, .. }
        | StoreAttr { name, .. }
        | DeleteAttr { name, .. }
        | LoadMethod { name, .. }
        | LoadSuper { name, .. } => Some(Subject::Name(name)),
        LoadCell { cell, .. }
        | StoreCell { cell, .. }
        | DeleteCell { cell }
        | LoadClosure { cell, .. } => match cell {
            CellRef::Local(reg) => local(reg),
            CellRef::Free(index) => Some(Subject::Free(index)),
        },
        Clear { reg } | CheckBound { reg } | MakeCell { reg } => local(reg),
        Move { dst, src } => local(dst).or(match src.operand() {
            Operand::Const(index) => Some(Subject::Constant(index)),
            Operand::Read(reg) | Operand::Take(reg) => local(reg),
        }),
        MakeFunction { code, .. } => Some(Subject::Constant(code)),
        _ => None,
    }
}

/// The number of the CPython instruction that is most like this one. It is never zero.
pub(super) fn nearest_opcode(body: &Body, instr: Instr) -> u8 {
    use Instr::*;
    match instr {
        Resume => RESUME,
        Move { dst, .. } if !body.is_temporary(dst) => STORE_FAST,
        Move { .. } => match subject(body, instr) {
            Some(Subject::Constant(_)) => LOAD_CONST,
            Some(_) => LOAD_FAST,
            None => COPY,
        },
        Clear { reg } if body.is_temporary(reg) => POP_TOP,
        Clear { .. } => DELETE_FAST,
        CheckBound { .. } => LOAD_FAST_CHECK,
        LoadGlobal { .. } => LOAD_GLOBAL,
        StoreGlobal { .. } => STORE_GLOBAL,
        DeleteGlobal { .. } => DELETE_GLOBAL,
        LoadName { .. } => LOAD_NAME,
        StoreName { .. } => STORE_NAME,
        DeleteName { .. } => DELETE_NAME,
        MakeCell { .. } => MAKE_CELL,
        LoadCell { .. } => LOAD_DEREF,
        StoreCell { .. } => STORE_DEREF,
        DeleteCell { .. } => DELETE_DEREF,
        LoadClosure { .. } => LOAD_FAST,
        Unary { op, .. } => match op {
            UnaryOp::Neg => UNARY_NEGATIVE,
            UnaryOp::Invert => UNARY_INVERT,
            UnaryOp::Not => UNARY_NOT,
            UnaryOp::Pos => CALL_INTRINSIC_1,
        },
        Binary { .. } | LoadItem { .. } => BINARY_OP,
        Compare { .. } => COMPARE_OP,
        Jump { .. } => JUMP_FORWARD,
        Loop { .. } => JUMP_BACKWARD,
        JumpIf { when: true, .. } | JumpIfCompare { when: true, .. } => POP_JUMP_IF_TRUE,
        JumpIf { .. } | JumpIfCompare { .. } | JumpUnlessMatches { .. } => POP_JUMP_IF_FALSE,
        LoadAttr { .. } | LoadMethod { .. } => LOAD_ATTR,
        StoreAttr { .. } => STORE_ATTR,
        DeleteAttr { .. } => DELETE_ATTR,
        LoadSpecial { .. } => LOAD_SPECIAL,
        LoadSuper { .. } => LOAD_SUPER_ATTR,
        StoreItem { .. } => STORE_SUBSCR,
        DeleteItem { .. } => DELETE_SUBSCR,
        Call { keywords: None, .. } => CALL,
        Call { .. } => CALL_KW,
        CallStar { .. } => CALL_FUNCTION_EX,
        MakeFunction { .. } => MAKE_FUNCTION,
        Return { .. } => RETURN_VALUE,
        BuildTuple { .. } => BUILD_TUPLE,
        BuildList { .. } => BUILD_LIST,
        BuildSet { .. } => BUILD_SET,
        BuildDict { .. } => BUILD_MAP,
        BuildSlice { .. } => BUILD_SLICE,
        BuildString { .. } => BUILD_STRING,
        Format { .. } => FORMAT_SIMPLE,
        ListAppend { .. } => LIST_APPEND,
        SetAdd { .. } => SET_ADD,
        DictInsert { .. } => MAP_ADD,
        Unpack { .. } => UNPACK_SEQUENCE,
        GetIter { .. } => GET_ITER,
        ForIter { .. } => FOR_ITER,
        Yield { .. } | YieldFrom { .. } => YIELD_VALUE,
        GetYieldFromIter { .. } => GET_YIELD_FROM_ITER,
        GetAwaitable { .. } => GET_AWAITABLE,
        Raise { .. } => RAISE_VARARGS,
        Reraise { .. } => RERAISE,
        EnterExcept { .. } => PUSH_EXC_INFO,
        LeaveExcept { .. } => POP_EXCEPT,
        Intrinsic { op, .. } => match op {
            self::Intrinsic::ImportName => IMPORT_NAME,
            self::Intrinsic::ImportFrom => IMPORT_FROM,
            self::Intrinsic::BuildClass => LOAD_BUILD_CLASS,
            _ => CALL_INTRINSIC_1,
        },
    }
}

// The numbers of `opcode.opmap`.
const BINARY_OP: u8 = 44;
const BUILD_LIST: u8 = 46;
const BUILD_MAP: u8 = 47;
const BUILD_SET: u8 = 48;
const BUILD_SLICE: u8 = 49;
const BUILD_STRING: u8 = 50;
const BUILD_TUPLE: u8 = 51;
const CALL: u8 = 52;
const CALL_FUNCTION_EX: u8 = 4;
const CALL_INTRINSIC_1: u8 = 53;
const CALL_KW: u8 = 55;
const COMPARE_OP: u8 = 56;
const COPY: u8 = 59;
const DELETE_ATTR: u8 = 61;
const DELETE_DEREF: u8 = 62;
const DELETE_FAST: u8 = 63;
const DELETE_GLOBAL: u8 = 64;
const DELETE_NAME: u8 = 65;
const DELETE_SUBSCR: u8 = 8;
pub(super) const EXTENDED_ARG: u8 = 69;
const FORMAT_SIMPLE: u8 = 12;
const FOR_ITER: u8 = 70;
const GET_AWAITABLE: u8 = 71;
const GET_ITER: u8 = 16;
const GET_YIELD_FROM_ITER: u8 = 19;
const IMPORT_FROM: u8 = 72;
const IMPORT_NAME: u8 = 73;
pub(super) const JUMP_BACKWARD: u8 = 75;
pub(super) const JUMP_FORWARD: u8 = 77;
const LIST_APPEND: u8 = 78;
const LOAD_ATTR: u8 = 80;
const LOAD_BUILD_CLASS: u8 = 21;
const LOAD_CONST: u8 = 82;
const LOAD_DEREF: u8 = 83;
const LOAD_FAST: u8 = 84;
const LOAD_FAST_CHECK: u8 = 88;
const LOAD_GLOBAL: u8 = 92;
const LOAD_NAME: u8 = 93;
const LOAD_SPECIAL: u8 = 95;
const LOAD_SUPER_ATTR: u8 = 96;
const MAKE_CELL: u8 = 97;
const MAKE_FUNCTION: u8 = 23;
const MAP_ADD: u8 = 98;
pub(super) const NOP: u8 = 27;
const POP_EXCEPT: u8 = 29;
const POP_JUMP_IF_FALSE: u8 = 100;
const POP_JUMP_IF_TRUE: u8 = 103;
const POP_TOP: u8 = 31;
const PUSH_EXC_INFO: u8 = 32;
const RAISE_VARARGS: u8 = 104;
const RERAISE: u8 = 105;
const RESUME: u8 = 128;
const RETURN_VALUE: u8 = 35;
const SET_ADD: u8 = 107;
const STORE_ATTR: u8 = 110;
const STORE_DEREF: u8 = 111;
const STORE_FAST: u8 = 112;
const STORE_GLOBAL: u8 = 115;
const STORE_NAME: u8 = 116;
const STORE_SUBSCR: u8 = 38;
const UNARY_INVERT: u8 = 40;
const UNARY_NEGATIVE: u8 = 41;
const UNARY_NOT: u8 = 42;
const UNPACK_SEQUENCE: u8 = 119;
const YIELD_VALUE: u8 = 120;
