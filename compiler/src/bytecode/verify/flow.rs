//! The rules about which registers are filled, which are stated with the instruction set.

use super::{Fault, Verdict, blame, require};
use crate::bytecode::liveness::successors;
use crate::bytecode::{Access, Body, Code, Edge, Instr, Liveness, Reg, RegSet};

pub(super) fn check(code: &Code) -> Result<(), Fault> {
    let body = code.body();
    let liveness = Liveness::of(code);
    for index in 0..body.instrs.len() {
        if let Some(before) = liveness.before(index) {
            check_accesses(body, index, before).map_err(blame(index))?;
            check_joins(body, &liveness, index, before).map_err(blame(index))?;
        }
    }

    for read in body.late_reads.get() {
        let before = liveness.before(read.used_by as usize);
        require(
            before.is_none_or(|filled| filled.contains(read.local)),
            "a late read is of an unbound variable",
        )?;
    }
    Ok(())
}

fn check_accesses(body: &Body, index: usize, before: &RegSet) -> Verdict {
    let instr = body.instrs[index];
    let may_be_unbound = matches!(instr, Instr::CheckBound { .. } | Instr::MakeCell { .. });
    // The handler counts on the temporaries below its exception, however far the instruction got.
    let handler = body.handler(index as u32);
    let is_kept_for_handler =
        |reg: Reg| body.is_temporary(reg) && handler.is_some_and(|it| reg < it.exception);

    let mut accesses = Vec::new();
    body.accesses(instr, Edge::Next, |access| accesses.push(access));
    let mut filled = before.clone();
    for &access in &accesses {
        match access {
            Access::Read(_) => {}
            Access::Take(reg) => {
                require(filled.contains(reg), "consumes an empty register")?;
                require(!is_kept_for_handler(reg), "consumes what its handler needs")?;
                filled.set(reg, false);
            }
            Access::Clear(reg) => filled.set(reg, false),
            Access::Write(_) => break,
        }
    }

    // The tiers differ in the order of their reads, so none may be of what is also consumed.
    for &access in &accesses {
        match access {
            Access::Read(reg) => require(
                filled.contains(reg) || may_be_unbound,
                "reads an empty register",
            )?,
            Access::Write(reg) if body.is_temporary(reg) => {
                require(!filled.contains(reg), "overwrites a live temporary")?;
                filled.set(reg, true);
            }
            _ => {}
        }
    }

    let returns = matches!(instr, Instr::Return { .. });
    require(
        !returns || filled.agrees_from(first_temporary(body), &RegSet::none(body)),
        "returns with a live temporary",
    )
}

fn first_temporary(body: &Body) -> Reg {
    body.locals.len() as Reg
}

fn check_joins(body: &Body, liveness: &Liveness, index: usize, before: &RegSet) -> Verdict {
    for (next, after) in successors(body, index as u32, before) {
        let joined = liveness.before(next as usize);
        require(
            joined.is_some_and(|joined| joined.agrees_from(first_temporary(body), &after)),
            "disagrees with another path on the live temporaries",
        )?;
    }
    Ok(())
}
