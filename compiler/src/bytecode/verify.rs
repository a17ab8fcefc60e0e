//! Checks that bytecode keeps the rules that are stated with the instruction set.

use super::liveness::successors;
use super::{Access, Body, Code, Constant, Edge, Instr, Liveness, Reg, RegSet};

/// Checks this code and all that is nested in it.
pub fn verify(code: &Code) -> Result<(), String> {
    let mut pending = vec![code];
    while let Some(code) = pending.pop() {
        let body = code.body();
        let liveness = Liveness::of(code);
        for (index, instr) in body.instrs.iter().enumerate() {
            if let Some(before) = liveness.before(index)
                && let Some(problem) = find_problem(body, &liveness, index, before)
            {
                return Err(format!(
                    "{}: instruction {index}, {instr:?}, {problem}",
                    code.qualname
                ));
            }
        }
        for constant in &body.constants {
            if let Constant::Code(nested) = constant {
                pending.push(nested);
            }
        }
    }
    Ok(())
}

fn find_problem(
    body: &Body,
    liveness: &Liveness,
    index: usize,
    before: &RegSet,
) -> Option<&'static str> {
    let instr = body.instrs[index];
    let temporaries = || body.locals.len() as Reg..body.register_count;
    let may_be_unbound = matches!(instr, Instr::CheckBound { .. } | Instr::MakeCell { .. });

    let mut problem = None;
    let mut filled = before.clone();
    body.accesses(instr, Edge::Next, |access| match access {
        Access::Read(reg) | Access::Take(reg) if !before.contains(reg) && !may_be_unbound => {
            problem = Some("reads an empty register");
        }
        Access::Write(reg) if temporaries().contains(&reg) && filled.contains(reg) => {
            problem = Some("overwrites a live temporary");
        }
        Access::Take(reg) => filled.set(reg, false),
        _ => {}
    });

    if matches!(instr, Instr::Return { .. }) && temporaries().any(|reg| filled.contains(reg)) {
        return Some("returns with a live temporary");
    }
    let jumps_back = instr
        .target()
        .is_some_and(|target| target as usize <= index);
    if jumps_back != matches!(instr, Instr::Loop { .. }) {
        return Some("jumps the wrong way");
    }
    for (next, after) in successors(body, index as u32, before) {
        let joined = liveness
            .before(next as usize)
            .expect("a successor is reached");
        if temporaries().any(|reg| joined.contains(reg) != after.contains(reg)) {
            return Some("disagrees with another path on the live temporaries");
        }
    }
    problem
}
