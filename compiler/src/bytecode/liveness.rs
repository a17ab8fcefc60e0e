//! Which registers surely hold a value before each instruction.
//!
//! For a temporary that is exactly its liveness, because all paths agree. For a local it says that
//! no check for `UnboundLocalError` is needed.

use smallvec::SmallVec;

use super::{Access, Body, Code, CodeFlags, Constant, Instr, Reg};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegSet(SmallVec<[u64; 2]>);

impl RegSet {
    pub fn contains(&self, reg: Reg) -> bool {
        self.0
            .get(usize::from(reg / 64))
            .is_some_and(|word| word >> (reg % 64) & 1 != 0)
    }

    fn set(&mut self, reg: Reg, present: bool) {
        let word = &mut self.0[usize::from(reg / 64)];
        *word = *word & !(1 << (reg % 64)) | u64::from(present) << (reg % 64);
    }

    /// Returns whether anything was removed.
    fn intersect(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (word, other) in self.0.iter_mut().zip(&other.0) {
            changed |= *word & !other != 0;
            *word &= other;
        }
        changed
    }
}

/// For each instruction, the filled registers, or `None` if it cannot be reached.
pub struct Liveness(Vec<Option<RegSet>>);

impl Liveness {
    pub fn of(code: &Code) -> Self {
        Self::compute(code.body(), code.parameter_count())
    }

    pub(crate) fn compute(body: &Body, parameter_count: u16) -> Self {
        let mut entry = RegSet(SmallVec::from_elem(
            0,
            usize::from(body.register_count).div_ceil(64),
        ));
        (0..parameter_count).for_each(|reg| entry.set(reg, true));
        let mut states = vec![None; body.instrs.len()];
        states[0] = Some(entry);
        // Taking the lowest index first visits a join after all the paths that lead forward to it.
        let mut pending = std::collections::BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            let before = states[index as usize]
                .clone()
                .expect("only reached instructions are queued");
            for (next, after) in successors(body, index, &before) {
                let changed = match &mut states[next as usize] {
                    Some(state) => state.intersect(&after),
                    unreached => unreached.replace(after).is_none(),
                };
                if changed {
                    pending.insert(next);
                }
            }
        }
        Self(states)
    }

    pub fn before(&self, index: usize) -> Option<&RegSet> {
        self.0[index].as_ref()
    }
}

fn successors(body: &Body, index: u32, before: &RegSet) -> SmallVec<[(u32, RegSet); 3]> {
    let instr = body.instrs[index as usize];
    let after = |jumping| {
        let mut state = before.clone();
        instr.accesses(body, jumping, |access| match access {
            Access::Read(_) => {}
            Access::Write(reg) => state.set(reg, true),
            Access::Take(reg) | Access::Clear(reg) => state.set(reg, false),
        });
        if let Instr::CheckBound { reg } = instr {
            state.set(reg, true);
        }
        state
    };
    let mut found = SmallVec::new();
    if instr.falls_through() {
        found.push((index + 1, after(false)));
    }
    if let Some(target) = instr.target() {
        found.push((target, after(true)));
    }
    if let Some(handler) = body.handler(index) {
        let mut state = before.clone();
        (handler.exception..body.register_count)
            .for_each(|reg| state.set(reg, reg == handler.exception));
        found.push((handler.target, state));
    }
    found
}

impl Code {
    /// How many of the first registers a call fills.
    pub fn parameter_count(&self) -> u16 {
        let collectors = self.flags & (CodeFlags::VAR_ARGS | CodeFlags::VAR_KEYWORDS);
        self.arg_count + self.keyword_only_count + collectors.bits().count_ones() as u16
    }
}

/// Checks the rules stated with [`Instr`], here and in nested code.
pub fn verify(code: &Code) -> Result<(), String> {
    let body = code.body();
    let liveness = Liveness::of(code);
    let temporaries = body.locals.len() as Reg..body.register_count;
    for (index, &instr) in body.instrs.iter().enumerate() {
        let Some(before) = liveness.before(index) else {
            continue;
        };
        let mut problem = None;
        let mut state = before.clone();
        let may_be_unbound = matches!(instr, Instr::CheckBound { .. } | Instr::MakeCell { .. });
        instr.accesses(body, false, |access| match access {
            Access::Read(reg) | Access::Take(reg) if !before.contains(reg) && !may_be_unbound => {
                problem = Some("reads an empty register");
            }
            Access::Write(reg) if temporaries.contains(&reg) && state.contains(reg) => {
                problem = Some("overwrites a live temporary");
            }
            Access::Take(reg) => state.set(reg, false),
            _ => {}
        });
        if matches!(instr, Instr::Return { .. })
            && temporaries.clone().any(|reg| state.contains(reg))
        {
            problem = Some("returns with a live temporary");
        }
        if instr
            .target()
            .is_some_and(|target| target as usize <= index)
            != matches!(instr, Instr::Loop { .. })
        {
            problem = Some("jumps the wrong way");
        }
        for (next, after) in successors(body, index as u32, before) {
            let joined = liveness
                .before(next as usize)
                .expect("a successor is reached");
            if temporaries
                .clone()
                .any(|reg| joined.contains(reg) != after.contains(reg))
            {
                problem = Some("disagrees with another path on the live temporaries");
            }
        }
        if let Some(problem) = problem {
            return Err(format!(
                "{}: instruction {index}, {instr:?}, {problem}",
                code.qualname
            ));
        }
    }
    body.constants
        .iter()
        .try_for_each(|constant| match constant {
            Constant::Code(nested) => verify(nested),
            _ => Ok(()),
        })
}
