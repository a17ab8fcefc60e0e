//! Where the time of one instruction went.

use std::collections::BTreeMap;

use minipy_compiler::bytecode::Instr;

use super::work::class_made;
use super::{Cause, Diagnosis, Inquiry, Verdict};
use crate::evidence::Evidence;
use crate::output::short_name;
use crate::places::Place;
use crate::profile::{Tally, Time};
use crate::sampler::Activity;

/// Time in machine code needs no explaining.
const SLOW_ACTIVITIES: [Activity; 5] = [
    Activity::Interpreter,
    Activity::Native,
    Activity::Collector,
    Activity::Compiler,
    Activity::Parser,
];

/// These stand for no expression. A back edge is where compiled code releases a caught exception.
fn is_bookkeeping(instr: Instr) -> bool {
    matches!(
        instr,
        Instr::EnterExcept { .. }
            | Instr::JumpUnlessMatches { .. }
            | Instr::LeaveExcept { .. }
            | Instr::Loop { .. }
    )
}

impl Inquiry<'_> {
    pub(super) fn at_instruction(&self, place: Place, tally: &Tally) -> Option<Diagnosis> {
        if self.evidence.places.is_import(place) {
            let sentence = format!("the time goes to {}", self.sources.quote(place));
            return Some(Cause::Importing.because(sentence).at(place, tally.total()));
        }
        if let Some(site) = self.evidence.sites.get(&place) {
            if let Some(class) = &site.raises {
                let quote = self.sources.quote(place);
                let sentence = format!("{quote} keeps raising {class}, which is then caught");
                let time = tally.total() + self.time_catching(place);
                return Some(Cause::Exceptions.because(sentence).at(place, time));
            }
            if site.is_general
                && let Some(verdict) = self.variation(place, site)
            {
                return Some(verdict.at(place, tally.total()));
            }
        }

        let activity = SLOW_ACTIVITIES
            .into_iter()
            .max_by_key(|&activity| tally.direct.of(activity))?;
        let time = tally.direct.of(activity);
        if tally.library_total() > time {
            return Some(
                self.in_library(place, tally)?
                    .at(place, tally.library_total()),
            );
        }
        Some(self.in_activity(place, activity)?.at(place, time))
    }

    /// In the same loop as the instruction, or the same function outside its loops.
    fn time_catching(&self, raiser: Place) -> Time {
        let Evidence {
            places, profile, ..
        } = self.evidence;
        let mut time = 0;
        for (&place, tally) in &profile.by_place {
            let is_near = place.function == raiser.function
                && places.loop_of(place) == places.loop_of(raiser);
            if is_near && is_bookkeeping(places.instr(place)) {
                time += tally.total();
            }
        }
        time
    }

    fn in_library(&self, place: Place, tally: &Tally) -> Option<Verdict> {
        let (&callee, _) = tally.in_library.iter().max_by_key(|&(_, time)| time)?;
        let name = self.evidence.places.name(callee);
        let file = short_name(self.evidence.places.file(callee));
        let quote = self.sources.quote(place);

        let mut by_package = BTreeMap::<&str, Time>::new();
        for (&function, time) in &tally.in_library {
            let package = self.evidence.places.origin(function).package();
            *by_package.entry(package).or_default() += time;
        }
        let (package, _) = by_package.into_iter().max_by_key(|&(_, time)| time)?;
        Some(Cause::Library.because(format!(
            "{quote} runs the code of {package}, most of all `{name}` in {file}"
        )))
    }

    /// The collector runs at a poll, so what piles up is what the same loop makes.
    fn piling_up(&self, place: Place) -> String {
        let Evidence { places, sites, .. } = self.evidence;
        let indices = 0..places.body(place).instrs.len();
        let near = indices
            .map(|index| Place { index, ..place })
            .filter(|&other| places.loop_of(other) == places.loop_of(place));
        let makers = near.filter_map(|other| {
            let class = class_made(places.instr(other), sites.get(&other))?;
            Some((class, other))
        });
        let is_call = |maker| matches!(places.instr(maker), Instr::Call { .. });
        match makers.max_by_key(|&(_, maker)| is_call(maker)) {
            Some((class, maker)) => {
                let line = places.position(maker).line;
                format!("`{class}` objects from line {line} pile up")
            }
            None => "objects pile up here".into(),
        }
    }

    fn in_activity(&self, place: Place, activity: Activity) -> Option<Verdict> {
        let quote = self.sources.quote(place);
        Some(match activity {
            Activity::Collector => Cause::Collector.because(format!(
                "{}, and the cycle collector walks them again and again",
                self.piling_up(place)
            )),
            _ if is_bookkeeping(self.evidence.places.instr(place)) => return None,
            Activity::Compiler => {
                Cause::Compiler.because(format!("the time goes to compiling, at {quote}"))
            }
            Activity::Parser => {
                Cause::Parsing.because(format!("{quote} compiles its source each time"))
            }
            Activity::Interpreter if !self.evidence.has_tier2 => Cause::Interpreter.because(
                format!("{quote} is interpreted, because machine code is switched off"),
            ),
            Activity::Interpreter => {
                let reason = self.why_interpreted(place);
                Cause::Interpreter.because(format!("{quote} is interpreted, because {reason}"))
            }
            Activity::Native | Activity::MachineCode => self.in_native_code(place),
        })
    }

    fn why_interpreted(&self, place: Place) -> &'static str {
        let evidence = self.evidence;
        if evidence.traces.stepped.contains(&place) {
            "machine code has no form for it"
        } else if evidence.traces.covered.contains(&place) {
            "it is often reached from code that is not compiled"
        } else if evidence.sites.contains_key(&place) {
            "it returns to native code too soon to be worth compiling"
        } else {
            "it has not been compiled"
        }
    }
}
