//! Straight code in a tenth of the room, for the exits that are seldom or never taken.

use smallvec::SmallVec;

use super::op::Op;
use super::trace::{Ins, Trace, Val};

/// What precedes an instruction's arguments: its operation, its immediate, and how many they are.
type Opening = (u8, i64, usize);

/// About what a short instruction takes. It only sizes buffers.
const TYPICAL_BYTES: usize = 4;

pub(crate) struct PackedTrace(Box<[u8]>);

impl PackedTrace {
    /// The trace has no exits.
    pub fn new(trace: &Trace) -> Self {
        let mut bytes = Vec::with_capacity(2 * TYPICAL_BYTES * trace.code.len());
        for ins in &trace.code {
            let opening: Opening = (ins.op as u8, ins.imm, ins.args.len());
            bytes = postcard::to_extend(&opening, bytes).expect("integers can be encoded");
            for arg in &ins.args {
                bytes = postcard::to_extend(&arg.0, bytes).expect("integers can be encoded");
            }
        }
        Self(bytes.as_slice().into())
    }

    pub fn unpack(&self) -> Trace {
        let mut code = Vec::with_capacity(self.0.len() / TYPICAL_BYTES);
        let mut rest = &*self.0;
        while let Ok(((op, imm, count), after)) = postcard::take_from_bytes::<Opening>(rest) {
            rest = after;
            let mut args = SmallVec::new();
            for _ in 0..count {
                let (arg, after) = postcard::take_from_bytes(rest).expect("`new` wrote it");
                args.push(Val(arg));
                rest = after;
            }
            code.push(Ins {
                op: Op::ALL[usize::from(op)],
                args,
                imm,
                exit: None,
            });
        }
        Trace {
            code,
            ..Trace::default()
        }
    }
}
