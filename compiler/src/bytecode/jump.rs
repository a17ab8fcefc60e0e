//! Moving a frame to another line, as a debugger's `jump` does.
//!
//! The verifier has proved each instruction safe, given what its temporaries hold. So a jump is safe if each
//! temporary that is live at its target is live, and of the same kind, where the frame is now, and if no
//! plain variable is left unbound.

use super::verify::kinds::{self, Kind, Kinds};
use super::{Body, Code, Instr, Liveness, Reg, RegSet};

pub struct Jump {
    /// The first line with code that is not before the one asked for.
    pub line: u32,
    pub target: u32,
    /// The temporaries to release, from the last to the first, each with whether it is from `EnterExcept`.
    pub dropped: Vec<(Reg, bool)>,
}

/// Each line, with an instruction that runs first in it, or next after it.
fn line_starts(body: &Body) -> Vec<(u32, u32)> {
    let lines = body.lines.get();
    let mut starts = Vec::new();
    let mut previous = None;
    for (index, &instr) in body.instrs.iter().enumerate() {
        let line = body.position(index).line;
        if instr != Instr::Resume && !lines.is_silent(index) && previous.replace(line) != Some(line)
        {
            starts.push((line, index as u32));
        }
        if !instr.falls_through() {
            previous = None;
        }

        for (_, passed) in lines.passed_after(index) {
            let next = Some(index as u32 + 1).filter(|_| instr.falls_through());
            let next = if passed.is_jumping {
                instr.target()
            } else {
                next
            };
            let next = next.filter(|&next| body.instrs[next as usize] != Instr::Resume);
            starts.extend(next.map(|next| (passed.line, next)));
        }
    }
    starts
}

/// The registers before one instruction.
struct State<'a> {
    filled: &'a RegSet,
    kinds: Kinds,
}

impl State<'_> {
    fn temporaries(&self, body: &Body) -> Vec<(Reg, Kind)> {
        let all = body.locals.len() as Reg..body.register_count;
        let live = all.filter(|&reg| self.filled.contains(reg));
        live.map(|reg| (reg, self.kinds.of(reg))).collect()
    }

    fn check_can_become(&self, target: &Self, body: &Body) -> Result<(), &'static str> {
        let wanted = target.temporaries(body);
        let is_there = |&(reg, kind)| self.filled.contains(reg) && self.kinds.of(reg).is(kind);
        let has_cells = (0..).zip(&body.locals).all(|(reg, local)| {
            !local.is_cell || self.filled.contains(reg) || !target.filled.contains(reg)
        });
        if wanted.iter().all(is_there) && has_cells {
            return Ok(());
        }
        Err(match wanted.last() {
            Some((_, Kind::Iterator)) => "can't jump into the body of a for loop",
            Some((_, Kind::Exception | Kind::Saved)) => {
                "can't jump into an 'except' block as there's no exception"
            }
            _ => "incompatible stacks",
        })
    }
}

/// How to get to a line from just before the instruction `from`. The error says why that cannot be done.
pub fn plan_jump(code: &Code, from: usize, wanted: i64) -> Result<Jump, String> {
    let body = code.body();
    if wanted < code.first_line.into() {
        return Err(format!("line {wanted} comes before the current code block"));
    }
    let mut starts = line_starts(body);
    let lines = starts.iter().map(|&(line, _)| line);
    let Some(line) = lines.filter(|&line| i64::from(line) >= wanted).min() else {
        return Err(format!("line {wanted} comes after the current code block"));
    };
    starts.retain(|start| start.0 == line);

    let liveness = Liveness::of(code);
    let mut present = None;
    let mut targets = Vec::new();
    let visit = |index: usize, kinds: &Kinds| {
        let state = || {
            let filled = liveness.before(index)?;
            let kinds = kinds.clone();
            Some(State { filled, kinds })
        };
        if index == from {
            present = state();
        }
        if starts.contains(&(line, index as u32)) {
            targets.extend(state().map(|state| (index as u32, state)));
        }
    };
    kinds::follow(body, visit).map_err(|fault| fault.to_string())?;
    let present = present.ok_or("can't jump from unreachable code")?;

    // A line such as that of `for` has several starts. The one that keeps the most is meant.
    targets.sort_by_key(|(_, state)| std::cmp::Reverse(state.temporaries(body).len()));
    let mut refusal = "code may be unreachable.";
    for (target, state) in targets {
        if let Err(reason) = present.check_can_become(&state, body) {
            refusal = reason;
            continue;
        }
        let mut dropped = Vec::new();
        for (reg, kind) in present.temporaries(body).into_iter().rev() {
            if !state.filled.contains(reg) {
                dropped.push((reg, kind == Kind::Saved));
            }
        }
        return Ok(Jump {
            line,
            target,
            dropped,
        });
    }
    Err(refusal.into())
}
