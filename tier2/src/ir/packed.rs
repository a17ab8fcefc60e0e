//! Straight code in a tenth of the room, for the exits that are seldom or never taken.

use smallvec::SmallVec;

use super::{Ins, Op, Trace, Val};

pub struct PackedTrace(Box<[u8]>);

impl PackedTrace {
    /// The trace has no exits.
    pub fn new(trace: &Trace) -> Self {
        let bytes =
            trace
                .code
                .iter()
                .try_fold(Vec::with_capacity(8 * trace.code.len()), |bytes, ins| {
                    let bytes =
                        postcard::to_extend(&(ins.op as u8, ins.imm, ins.args.len()), bytes)?;
                    ins.args
                        .iter()
                        .try_fold(bytes, |bytes, arg| postcard::to_extend(&arg.0, bytes))
                });
        Self(bytes.expect("integers can be encoded")[..].into())
    }

    pub fn unpack(&self) -> Trace {
        let (mut code, mut rest) = (Vec::with_capacity(self.0.len() / 4), &*self.0);
        while let Ok(((op, imm, count), after)) =
            postcard::take_from_bytes::<(u8, i64, usize)>(rest)
        {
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
