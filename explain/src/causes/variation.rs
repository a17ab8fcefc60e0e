//! What differs from one time to the next, and so makes traces fork.

use std::collections::{BTreeMap, BTreeSet};

use minipy_compiler::bytecode::{CompareOp, Instr};

use super::{Cause, Diagnosis, Inquiry, Verdict};
use crate::places::Place;
use crate::profile::Time;
use crate::sites::Site;

/// Fewer receivers or callees than this are told apart in a moment.
const MANY_TARGETS: usize = 4;
const MANY_PATHS: usize = 24;
/// From narrow to wide, which is how they read best whichever was seen first.
const NUMBER_CLASSES: [&str; 4] = ["bool", "int", "float", "complex"];

impl Inquiry<'_> {
    /// What made traces fork is charged with the time in the extra ones.
    pub(super) fn in_side_traces(&self) -> Vec<Diagnosis> {
        let mut by_fork = BTreeMap::<Place, Time>::new();
        let mut by_loop = BTreeMap::<Place, Time>::new();
        for (&id, time) in &self.evidence.profile.by_trace {
            let mut heads = BTreeSet::new();
            for fork in self.evidence.traces.forks(id) {
                *by_fork.entry(fork).or_default() += time;
                heads.extend(self.loop_of_branch(fork));
            }
            for head in heads {
                *by_loop.entry(head).or_default() += time;
            }
        }

        let mut diagnoses = Vec::new();
        for (place, time) in by_fork {
            if let Some(site) = self.evidence.sites.get(&place)
                && let Some(verdict) = self.variation(place, site)
            {
                diagnoses.push(verdict.at(place, time));
            }
        }
        for (head, time) in by_loop {
            if let Some(verdict) = self.many_paths(head) {
                diagnoses.push(verdict.at(head, time));
            }
        }
        diagnoses
    }

    /// The head of the loop that the instruction is in, if it is a branch.
    fn loop_of_branch(&self, place: Place) -> Option<Place> {
        let places = &self.evidence.places;
        places.instr(place).target()?;
        places.loop_of(place)
    }

    fn many_paths(&self, head: Place) -> Option<Verdict> {
        let forks = self.evidence.traces.iter().filter_map(|trace| trace.fork());
        let count = forks
            .filter(|&fork| self.loop_of_branch(fork) == Some(head))
            .count();
        if count < MANY_PATHS {
            return None;
        }
        Some(Cause::ManyPaths.because(format!(
            "this loop's branches go many ways, so it is compiled in over {count} pieces"
        )))
    }

    pub(super) fn variation(&self, place: Place, site: &Site) -> Option<Verdict> {
        let receivers = || how_many(site, site.operands.first()?.classes.len());
        match self.evidence.places.instr(place) {
            Instr::LoadMethod { .. } => Some(
                Cause::ManyClasses.because(format!("{} classes reach this call", receivers()?)),
            ),
            Instr::LoadAttr { .. } | Instr::StoreAttr { .. } => {
                let quote = self.sources.quote(place);
                Some(Cause::ManyClasses.because(format!("{} classes reach {quote}", receivers()?)))
            }
            Instr::Call { .. } => {
                let callees = how_many(site, site.callees.len())?;
                Some(Cause::ManyFunctions.because(format!("{callees} functions reach this call")))
            }
            // `is` costs the same for any class.
            Instr::Compare { op, .. } | Instr::JumpIfCompare { op, .. }
                if matches!(op, CompareOp::Is | CompareOp::IsNot) =>
            {
                None
            }
            Instr::Unary { .. }
            | Instr::Binary { .. }
            | Instr::Compare { .. }
            | Instr::JumpIfCompare { .. } => self.changing_types(place, site),
            _ => None,
        }
    }

    fn changing_types(&self, place: Place, site: &Site) -> Option<Verdict> {
        let operand = site
            .operands
            .iter()
            .find(|operand| operand.classes.len() > 1)?;
        let mut names: Vec<_> = operand
            .classes
            .iter()
            .map(|class| class.name.clone())
            .collect();
        names.sort();
        names.sort_by_key(|name| NUMBER_CLASSES.iter().position(|number| number == name));

        let (last, others) = names.split_last()?;
        let subject = self.sources.quote_operand(place, operand.register);
        let sentence = format!("{subject} changes between {} and {last}", others.join(", "));
        Some(Cause::ChangingTypes.because(sentence))
    }
}

/// `None` if they are too few to matter.
fn how_many(site: &Site, seen: usize) -> Option<String> {
    if seen < MANY_TARGETS {
        None
    } else if site.is_general {
        Some(format!("{seen} or more"))
    } else {
        Some(seen.to_string())
    }
}
