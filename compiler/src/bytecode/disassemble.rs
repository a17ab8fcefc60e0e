//! The listing that `--dis` prints.

use std::fmt::{self, Write};

use super::{Access, Body, Code, Constant, Instr, Operand, Reg, Src};

pub fn disassemble(code: &Code) -> String {
    let mut listing = String::new();
    write_code(&mut listing, code).expect("writing to a string cannot fail");
    listing
}

fn write_code(out: &mut String, code: &Code) -> fmt::Result {
    let body = code.body();
    writeln!(
        out,
        "{} (line {}, {} registers)",
        code.qualname, code.first_line, body.register_count
    )?;
    let mut previous_line = 0;
    for (index, &instr) in body.instrs.iter().enumerate() {
        let line = body.position(index).line;
        let shown = if line == previous_line {
            String::new()
        } else {
            line.to_string()
        };
        writeln!(out, "{shown:>5} {index:>5}  {}", Names(body).instr(instr))?;
        previous_line = line;
    }
    for handler in &body.handlers {
        let exception = Names(body).reg(handler.exception);
        writeln!(
            out,
            "      {}..{} raise to {} with {exception}",
            handler.start, handler.end, handler.target
        )?;
    }
    for constant in &body.constants {
        if let Constant::Code(nested) = constant {
            writeln!(out)?;
            write_code(out, nested)?;
        }
    }
    Ok(())
}

struct Names<'a>(&'a Body);

impl Names<'_> {
    fn reg(&self, reg: Reg) -> String {
        match self.0.locals.get(usize::from(reg)) {
            Some(local) => local.name.to_string(),
            None => format!("${}", usize::from(reg) - self.0.locals.len()),
        }
    }

    fn src(&self, src: Src) -> String {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.reg(reg),
            Operand::Const(index) => self.0.constants[index as usize].to_string(),
        }
    }

    fn instr(&self, instr: Instr) -> String {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        instr.accesses(self.0, false, |access| match access {
            Access::Write(reg) => writes.push(self.reg(reg)),
            Access::Read(reg) | Access::Take(reg) | Access::Clear(reg) => reads.push(self.reg(reg)),
        });
        let (src, name) = (
            |src| self.src(src),
            |name: u32| &self.0.names[name as usize],
        );
        let negation = |when| if when { "" } else { "not " };
        let operands = match instr {
            Instr::LoadGlobal { name: n, .. }
            | Instr::LoadName { name: n, .. }
            | Instr::DeleteGlobal { name: n }
            | Instr::DeleteName { name: n } => name(n).to_string(),
            Instr::StoreGlobal { name: n, src: s } | Instr::StoreName { name: n, src: s } => {
                format!("{} = {}", name(n), src(s))
            }
            Instr::Move { src: s, .. }
            | Instr::Return { src: s }
            | Instr::Yield { src: s, .. }
            | Instr::GetIter { src: s, .. }
            | Instr::Unpack { src: s, .. } => src(s),
            Instr::Unary { op, src: s, .. } => format!("{op:?} {}", src(s)),
            Instr::Binary {
                op,
                in_place,
                lhs,
                rhs,
                ..
            } => {
                format!(
                    "{} {}{} {}",
                    src(lhs),
                    op.symbol(),
                    if in_place { "=" } else { "" },
                    src(rhs)
                )
            }
            Instr::Compare { op, lhs, rhs, .. } => {
                format!("{} {} {}", src(lhs), op.symbol(), src(rhs))
            }
            Instr::JumpIf { when, src: s, .. } => format!("{}{}", negation(when), src(s)),
            Instr::JumpIfCompare {
                op, when, lhs, rhs, ..
            } => {
                format!(
                    "{}{} {} {}",
                    negation(when),
                    src(lhs),
                    op.symbol(),
                    src(rhs)
                )
            }
            Instr::LoadAttr {
                object, name: n, ..
            }
            | Instr::LoadMethod {
                object, name: n, ..
            }
            | Instr::DeleteAttr { object, name: n } => format!("{}.{}", src(object), name(n)),
            Instr::StoreAttr {
                object,
                name: n,
                src: s,
            } => format!("{}.{} = {}", src(object), name(n), src(s)),
            Instr::LoadSuper { name: n, .. } => format!("({}).{}", reads.join(", "), name(n)),
            Instr::LoadItem { object, key, .. } | Instr::DeleteItem { object, key } => {
                format!("{}[{}]", src(object), src(key))
            }
            Instr::StoreItem {
                object,
                key,
                src: s,
            } => format!("{}[{}] = {}", src(object), src(key), src(s)),
            Instr::BuildSlice {
                start, stop, step, ..
            } => format!("{}:{}:{}", src(start), src(stop), src(step)),
            Instr::LoadCell { cell, .. } | Instr::LoadClosure { cell, .. } => format!("{cell:?}"),
            Instr::StoreCell { cell, src: s } => format!("{cell:?} = {}", src(s)),
            Instr::MakeFunction { code, .. } => {
                format!("{} {}", src(Src::constant(code)), reads.join(", "))
            }
            Instr::Intrinsic { op, .. } => format!("{op:?}({})", reads.join(", ")),
            _ => reads.join(", "),
        };
        let described = format!("{instr:?}");
        let opcode = described.split(' ').next().unwrap_or_default();
        let results = if writes.is_empty() {
            String::new()
        } else {
            format!("{} = ", writes.join(", "))
        };
        let target = instr
            .target()
            .map(|target| format!(" -> {target}"))
            .unwrap_or_default();
        format!("{opcode:<18}{results}{operands}{target}")
            .trim_end()
            .to_owned()
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |items: &[Self], separator| {
            items
                .iter()
                .map(Self::to_string)
                .collect::<Vec<_>>()
                .join(separator)
        };
        match self {
            Self::None => f.write_str("None"),
            Self::Ellipsis => f.write_str("..."),
            Self::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex(real, imaginary) => write!(f, "({real}{imaginary:+}j)"),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::CodePoints(points) => write!(f, "str{points:x?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Tuple(items) => write!(f, "({})", joined(items, ", ")),
            Self::FrozenSet(items) => write!(f, "frozenset({})", joined(items, ", ")),
            Self::Slice(parts) => f.write_str(&joined(&parts[..], ":")),
            Self::Code(code) => write!(f, "<code {}>", code.qualname),
        }
    }
}
