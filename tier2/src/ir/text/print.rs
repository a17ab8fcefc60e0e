//! From a trace to its listing.

use std::fmt;

use super::immediates;
use crate::ir::op::{Effect, Op, Type};
use crate::ir::trace::{Exit, Ins, Trace};

impl Trace {
    /// The listing's lines, each with the index of its instruction. A constant has no line.
    pub fn lines(&self) -> Vec<(usize, String)> {
        let names = self.value_names();
        let mut lines = Vec::new();
        for (index, ins) in self.code.iter().enumerate() {
            if ins.op.effect() == Effect::Constant {
                continue;
            }
            let operation = self.operation_text(ins, &names);
            let line = match ins.op.result() {
                Type::Void => operation,
                _ => format!("{} = {operation}", names[index]),
            };
            lines.push((index, line));
        }
        lines
    }

    /// Values are numbered without gaps, so that a listing changes little when its trace does.
    fn value_names(&self) -> Vec<String> {
        let mut names = Vec::with_capacity(self.code.len());
        let mut count = 0;
        for ins in &self.code {
            if ins.op.effect() == Effect::Constant {
                names.push(immediates::print(ins.op.meaning(), ins.imm).unwrap_or_default());
            } else if ins.op.result() == Type::Void {
                names.push("<void>".into());
            } else {
                names.push(format!("v{count}"));
                count += 1;
            }
        }
        names
    }

    fn operation_text(&self, ins: &Ins, names: &[String]) -> String {
        let mut words = vec![format!("{:?}", ins.op)];
        for arg in &ins.args {
            words.push(names[arg.index()].clone());
        }
        if let Some(immediate) = immediates::print(ins.op.meaning(), ins.imm) {
            words.push(format!("#{immediate}"));
        }
        if let Some(exit) = self.exit_of(ins) {
            words.push(exit_text(exit, names));
        }
        words.join(" ")
    }
}

fn exit_text(exit: &Exit, names: &[String]) -> String {
    let mut values = Vec::new();
    for (number, val) in exit.values.iter().enumerate() {
        let is_owned = exit.owned.get(number) == Some(&true);
        let mark = if is_owned { "+" } else { "" };
        values.push(format!("{mark}{}", names[val.index()]));
    }
    format!("exit[{}]", values.join(" "))
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, line) in self.lines() {
            writeln!(f, "{line}")?;
            if f.alternate()
                && let Some(exit) = self.exit_of(&self.code[index])
            {
                let mut code = exit.snapshot.code(|_| false);
                if exit.position() != 0 {
                    code.emit_with(Op::At, &[], exit.position());
                }
                for (_, line) in code.lines() {
                    writeln!(f, "  | {line}")?;
                }
            }
        }
        Ok(())
    }
}
