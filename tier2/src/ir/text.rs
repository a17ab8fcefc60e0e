//! The IR as text, as in `v4 = IntAdd v1 v3 exit[v1]`. An immediate other than zero follows `#`.

use std::fmt;
use std::str::FromStr;

use super::{Cond, Exit, Ins, Op, Trace, Type, Val};

fn has_condition(op: Op) -> bool {
    matches!(op, Op::Compare | Op::Guard | Op::GuardNot)
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |vals: &[Val]| {
            vals.iter()
                .map(|val| format!(" v{}", val.0))
                .collect::<String>()
        };
        for (index, ins) in self.code.iter().enumerate() {
            if ins.op.result() != Type::Void {
                write!(f, "v{index} = ")?;
            }
            write!(f, "{:?}{}", ins.op, listed(&ins.args))?;
            match ins.imm {
                imm if has_condition(ins.op) => write!(f, " #{:?}", Cond::of(imm))?,
                imm if ins.op == Op::Float => write!(f, " #{:?}", f64::from_bits(imm as u64))?,
                0 => {}
                imm => write!(f, " #{imm}")?,
            }
            match ins.exit {
                Some(exit) => writeln!(
                    f,
                    " exit[{}]",
                    listed(&self.exits[exit as usize].values).trim_start()
                )?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}

impl FromStr for Trace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut trace = Self::default();
        let mut names = hashbrown::HashMap::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (name, rest) = line.split_once(" = ").unwrap_or(("", line));
            let ins = parse_ins(rest, &names, &mut trace.exits)
                .ok_or_else(|| format!("cannot read `{line}`"))?;
            names.insert(name, trace.push(ins));
        }
        Ok(trace)
    }
}

fn parse_ins(
    text: &str,
    names: &hashbrown::HashMap<&str, Val>,
    exits: &mut Vec<Exit>,
) -> Option<Ins> {
    let vals = |text: &str| {
        text.split_whitespace()
            .map(|name| names.get(name).copied())
            .collect::<Option<Vec<_>>>()
    };
    let (text, exit) = text
        .split_once(" exit[")
        .map_or((text, None), |(text, exit)| (text, exit.strip_suffix(']')));
    let (text, imm) = text.split_once(" #").unwrap_or((text, "0"));
    let (name, args) = text.split_once(' ').unwrap_or((text, ""));
    let op = *Op::ALL.iter().find(|op| format!("{op:?}") == name)?;
    let imm = match op {
        Op::Float => imm.parse::<f64>().ok()?.to_bits() as i64,
        _ if has_condition(op) => Cond::ALL
            .iter()
            .position(|cond| format!("{cond:?}") == imm)? as i64,
        _ => imm.parse().ok()?,
    };
    if let Some(exit) = exit {
        exits.push(Exit {
            values: vals(exit)?,
            ..Exit::default()
        });
    }
    Some(Ins {
        exit: exit.map(|_| exits.len() as u32 - 1),
        ..Ins::new(op, &vals(args)?, imm)
    })
}
