//! Why a line is slow. Each rule needs both something that was seen there and time that was sampled for it.

mod advice;
mod instructions;
mod natives;
mod spread;
mod variation;
mod work;

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;
pub use work::{Works, sum_by_kind};

use crate::evidence::Evidence;
use crate::places::Place;
use crate::profile::Time;
use crate::sources::Sources;

/// Less of the whole than this, or than a few of the kernel's ticks, is not worth a sentence.
const MIN_SHARE: f64 = 0.05;
const MIN_TIME: Time = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    ChangingTypes,
    ManyClasses,
    ManyFunctions,
    ManyPaths,
    Exceptions,
    LinearSearch,
    Copying,
    BigIntegers,
    Native,
    Allocation,
    Library,
    Importing,
    Collector,
    Parsing,
    Invalidation,
    Compiler,
    Interpreter,
    /// It is in the sums, and is never a finding.
    MachineCode,
}

pub struct Verdict {
    pub cause: Cause,
    /// For the user. What is in backticks is code.
    pub sentence: String,
}

/// A verdict on one instruction, and the time that it accounts for.
pub struct Diagnosis {
    pub place: Place,
    pub time: Time,
    pub verdict: Verdict,
}

impl Cause {
    fn because(self, sentence: impl Into<String>) -> Verdict {
        Verdict {
            cause: self,
            sentence: sentence.into(),
        }
    }
}

impl Verdict {
    fn at(self, place: Place, time: Time) -> Diagnosis {
        Diagnosis {
            place,
            time,
            verdict: self,
        }
    }
}

struct Inquiry<'a> {
    evidence: &'a Evidence,
    sources: &'a Sources<'a>,
    works: &'a Works,
}

/// The costliest first, and one for a line and a cause.
pub fn diagnose(evidence: &Evidence, sources: &Sources, works: &Works) -> Vec<Diagnosis> {
    let inquiry = Inquiry {
        evidence,
        sources,
        works,
    };
    let Evidence {
        places, profile, ..
    } = evidence;
    let mut diagnoses = inquiry.in_side_traces();
    for (&place, tally) in &profile.by_place {
        diagnoses.extend(inquiry.at_instruction(place, tally));
    }

    diagnoses.retain(|diagnosis| places.is_own(diagnosis.place));
    diagnoses.extend(inquiry.across_lines());
    diagnoses
        .retain(|&Diagnosis { time, .. }| time >= MIN_TIME && profile.share(time) >= MIN_SHARE);
    diagnoses.sort_by_key(|diagnosis| Reverse(diagnosis.time));

    let mut lines = HashSet::new();
    let mut first_for_each_line = Vec::new();
    for diagnosis in diagnoses {
        let line = (
            places.file(diagnosis.place),
            places.position(diagnosis.place).line,
            diagnosis.verdict.cause,
        );
        if lines.insert(line) {
            first_for_each_line.push(diagnosis);
        }
    }
    first_for_each_line
}
