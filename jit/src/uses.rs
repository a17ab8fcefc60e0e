//! For each value, the instructions that have yet to take it as an argument.

use minipy_tier2::ir::{Trace, Val};

/// All the lists lie in one vector, so that making them takes no allocation for each value.
pub struct PendingUses {
    users: Vec<u32>,
    /// Where each value's remaining users start and end.
    spans: Vec<(u32, u32)>,
}

impl PendingUses {
    pub fn new(trace: &Trace) -> Self {
        let mut spans = vec![(0, 0); trace.code.len()];
        for arg in trace.code.iter().flat_map(|ins| &ins.args) {
            spans[arg.index()].1 += 1;
        }
        let mut total = 0;
        for span in &mut spans {
            total += span.1;
            *span = (total, total);
        }

        let mut users = vec![0; total as usize];
        for (user, ins) in trace.instructions().rev() {
            for arg in &ins.args {
                let (start, _) = &mut spans[arg.index()];
                *start -= 1;
                users[*start as usize] = user.0;
            }
        }
        Self { users, spans }
    }

    /// The indices of the instructions, soonest first.
    pub fn of(&self, val: Val) -> &[u32] {
        let (start, end) = self.spans[val.index()];
        &self.users[start as usize..end as usize]
    }

    /// The soonest has been emitted.
    pub fn pass(&mut self, val: Val) {
        self.spans[val.index()].0 += 1;
    }
}
