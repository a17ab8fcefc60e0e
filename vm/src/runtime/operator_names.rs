//! The names of the binary operators' special methods.

use minipy_compiler::bytecode::BinaryOp;

use crate::intern;
use crate::seams::representations::Name;

/// The special methods of one binary operator.
#[derive(Clone, Copy)]
pub struct OperatorNames {
    pub forward: Name<'static>,
    pub reflected: Name<'static>,
    pub in_place: Name<'static>,
}

pub fn operator_names(op: BinaryOp) -> OperatorNames {
    macro_rules! names {
        ($($op:ident $stem:literal)*) => {
            match op {$(
                BinaryOp::$op => OperatorNames {
                    forward: intern!(concat!("__", $stem, "__")),
                    reflected: intern!(concat!("__r", $stem, "__")),
                    in_place: intern!(concat!("__i", $stem, "__")),
                },
            )*}
        };
    }
    names! {
        Add "add" Sub "sub" Mul "mul" MatMul "matmul" TrueDiv "truediv" FloorDiv "floordiv"
        Mod "mod" Pow "pow" LShift "lshift" RShift "rshift" And "and" Or "or" Xor "xor"
    }
}
