//! The listing that `--dis` and `dis.dis` print.

use std::fmt::{self, Write};

use super::parts::Part;
use super::{Access, Body, CellRef, Code, Constant, Edge, Instr, Operand, Reg, Src};

pub fn disassemble(code: &Code) -> String {
    let mut listings = Vec::new();
    let mut pending = vec![code];
    while let Some(code) = pending.pop() {
        listings.push(list_code(code, None));
        for constant in code.body().constants.iter().rev() {
            if let Constant::Code(nested) = constant {
                pending.push(nested);
            }
        }
    }
    listings.join("\n")
}

/// Without the code that is nested in it, and with an arrow at the instruction `marked`.
pub fn list_code(code: &Code, marked: Option<usize>) -> String {
    let mut listing = String::new();
    write_code(&mut listing, code, marked).expect("writing to a string cannot fail");
    listing
}

fn write_code(out: &mut String, code: &Code, marked: Option<usize>) -> fmt::Result {
    let body = code.body();
    writeln!(
        out,
        "{} (line {}, {} registers)",
        code.qualname, code.first_line, body.register_count
    )?;
    let mut previous_line = 0;
    for (index, &instr) in body.instrs.iter().enumerate() {
        let line = body.position(index).line;
        let margin = if line == previous_line {
            String::new()
        } else {
            line.to_string()
        };
        let arrow = if marked == Some(index) { '>' } else { ' ' };
        let shown = format!("{:<18}{}", instr.name(), show_operands(body, instr));
        writeln!(out, "{margin:>5} {index:>5}{arrow} {}", shown.trim_end())?;
        previous_line = line;
    }
    for handler in &body.handlers {
        let exception = show_reg(body, handler.exception);
        writeln!(
            out,
            "      {}..{} raise to {} with {exception}",
            handler.start, handler.end, handler.target
        )?;
    }
    Ok(())
}

/// The results, the operands and the target.
pub fn show_operands(body: &Body, instr: Instr) -> String {
    let mut results = Vec::new();
    body.accesses(instr, Edge::Next, |access| {
        if let Access::Write(reg) = access {
            results.push(show_reg(body, reg));
        }
    });

    let mut shown = String::new();
    if !results.is_empty() {
        shown += &format!("{} = ", results.join(", "));
    }
    instr.with_parts(|parts| shown.extend(parts.iter().map(|&part| show_part(body, part))));
    if let Some(target) = instr.target() {
        shown += &format!(" -> {target}");
    }
    shown
}

fn show_part(body: &Body, part: Part) -> String {
    match part {
        Part::Value(src) => show_src(body, src),
        Part::Optional(Some(src)) => format!(", {}", show_src(body, src)),
        Part::Reads(reg)
        | Part::Takes(reg)
        | Part::Empties(reg)
        | Part::Cell(CellRef::Local(reg)) => show_reg(body, reg),
        Part::Cell(CellRef::Free(index)) => body.free_names[usize::from(index)].to_string(),
        Part::Window(base, count) => {
            let regs: Vec<_> = (base..base + count)
                .map(|reg| show_reg(body, reg))
                .collect();
            regs.join(", ")
        }
        Part::Name(index) => body.names[index as usize].to_string(),
        Part::Text(text) | Part::Flag(true, text) => text.into(),
        Part::Detail(detail) => format!("{detail:?}"),
        Part::Optional(None)
        | Part::Flag(false, _)
        | Part::TakesOnJump(_)
        | Part::Writes(_)
        | Part::WritesListed(..)
        | Part::Stops => String::new(),
    }
}

fn show_reg(body: &Body, reg: Reg) -> String {
    match body.locals.get(usize::from(reg)) {
        Some(local) => local.name.to_string(),
        None => format!("${}", usize::from(reg) - body.locals.len()),
    }
}

fn show_src(body: &Body, src: Src) -> String {
    match src.operand() {
        Operand::Read(reg) | Operand::Take(reg) => show_reg(body, reg),
        Operand::Const(index) => body.constants[index as usize].to_string(),
    }
}
