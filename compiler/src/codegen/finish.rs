//! Makes a body of what was emitted: resolves labels, and drops unreachable code, needless jumps and
//! checks of bound locals.

use std::mem::take;
use std::rc::Rc;

use super::builder::{Builder, Catch, Emitted, Label, UNPLACED};
use crate::bytecode::{Body, Handler, Instr, Lazy, Lines, Liveness, Passed};

impl Builder<'_> {
    pub fn finish(mut self, parameter_count: u16, free_names: Vec<Rc<str>>) -> Body {
        let mut body = Body {
            instrs: Vec::new(),
            constants: take(&mut self.constants).into_values().collect(),
            names: self.names.iter().map(|&name| name.into()).collect(),
            locals: take(&mut self.locals),
            free_names,
            register_count: self.register_count,
            unpack_targets: take(&mut self.unpack_targets),
            handlers: Vec::new(),
            positions: Lazy::new(Vec::new()),
            lines: Lazy::new(Lines::default()),
            late_reads: Lazy::new(Vec::new()),
        };
        let mut passed = self.passed_lines();
        self.thread_jumps();
        self.write(&mut body);
        let kept = self.needed(&Liveness::compute(&body, parameter_count));
        self.keep_only(&kept, &mut passed);
        self.write(&mut body);

        let is_silent =
            |emitted: &Emitted| emitted.is_silent || matches!(emitted.instr, Instr::Jump { .. });
        let silent = (0..)
            .zip(&self.emitted)
            .filter(|(_, emitted)| is_silent(emitted))
            .map(|(index, _)| index)
            .collect();
        body.lines = Lazy::new(Lines { silent, passed });
        body.positions = Lazy::new(
            self.emitted
                .iter()
                .map(|emitted| emitted.span.into())
                .collect(),
        );
        body.late_reads = Lazy::new(self.late_reads);
        body
    }

    fn index_of(&self, label: Label) -> usize {
        self.labels[label as usize] as usize
    }

    /// The target of the instruction at `index`, if that is a plain jump.
    fn jump_at(&self, index: usize) -> Option<Label> {
        match self.emitted.get(index)?.instr {
            Instr::Jump { target } => Some(target),
            _ => None,
        }
    }

    /// Follows the jumps from each edge of every other instruction, for the notes that `pass` left.
    fn passed_lines(&self) -> Vec<Passed> {
        let mut passed = Vec::new();
        for (after, Emitted { instr, .. }) in (0..).zip(&self.emitted) {
            let mut follow = |is_jumping, mut index| {
                while let Some(target) = self.jump_at(index) {
                    let note = &self.emitted[index];
                    if !note.is_silent {
                        passed.push(Passed {
                            after,
                            is_jumping,
                            line: note.span.line.max(0) as u32,
                        });
                    }
                    index = self.index_of(target);
                }
            };
            if matches!(instr, Instr::Jump { .. }) {
                continue;
            }
            if instr.falls_through() {
                follow(false, after as usize + 1);
            }
            if let Some(target) = instr.target() {
                follow(true, self.index_of(target));
            }
        }
        passed
    }

    /// Going backward, a target has already been threaded, so one step is enough.
    fn thread_jumps(&mut self) {
        for index in (0..self.emitted.len()).rev() {
            let mut instr = self.emitted[index].instr;
            if !matches!(instr, Instr::Loop { .. })
                && let Some(target) = instr.target_mut()
                && let Some(further) = self.jump_at(self.index_of(*target))
            {
                *target = further;
                self.emitted[index].instr = instr;
            }
        }
    }

    /// For each instruction, whether it must stay.
    fn needed(&self, liveness: &Liveness) -> Vec<bool> {
        let mut kept = vec![false; self.emitted.len()];
        let mut next_kept = self.emitted.len();
        for (index, &Emitted { instr, .. }) in self.emitted.iter().enumerate().rev() {
            let Some(filled) = liveness.before(index) else {
                continue;
            };
            let is_next = |label| (index + 1..=next_kept).contains(&self.index_of(label));
            kept[index] = match instr {
                Instr::CheckBound { reg } => !filled.contains(reg),
                // After a branch to the same place, it is how a tracer tells which way control went.
                Instr::Jump { target } => {
                    let before = self.emitted[index - 1].instr;
                    let is_fork = before.falls_through() && before.target().is_some_and(is_next);
                    is_fork || !is_next(target)
                }
                _ => true,
            };
            if kept[index] {
                next_kept = index;
            }
        }
        kept
    }

    fn keep_only(&mut self, kept: &[bool], passed: &mut Vec<Passed>) {
        let mut new_indices = vec![0];
        for (index, &is_kept) in kept.iter().enumerate() {
            new_indices.push(new_indices[index] + u32::from(is_kept));
        }
        let renumber = |index: &mut u32| *index = new_indices[*index as usize];

        for label in &mut self.labels {
            if *label != UNPLACED {
                renumber(label);
            }
        }
        passed.retain(|passed| kept[passed.after as usize]);
        for passed in passed {
            renumber(&mut passed.after);
        }
        self.late_reads.retain_mut(|read| {
            let is_used = kept[read.used_by as usize];
            renumber(&mut read.since);
            renumber(&mut read.used_by);
            is_used && read.since < read.used_by
        });
        let mut kept = kept.iter();
        self.emitted.retain(|_| kept.next() == Some(&true));
    }

    fn write(&self, body: &mut Body) {
        body.instrs = Vec::with_capacity(self.emitted.len());
        body.handlers.clear();
        for (index, emitted) in (0..).zip(&self.emitted) {
            let mut instr = emitted.instr;
            if let Some(target) = instr.target_mut() {
                *target = self.labels[*target as usize];
            }
            body.instrs.push(instr);

            let Some(Catch { label, exception }) = emitted.catch else {
                continue;
            };
            let target = self.labels[label as usize];
            match body.handlers.last_mut() {
                Some(last) if last.end == index && last.target == target => last.end += 1,
                _ => body.handlers.push(Handler {
                    start: index,
                    end: index + 1,
                    target,
                    exception,
                }),
            }
        }
    }
}
