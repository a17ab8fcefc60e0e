//! Why a line is slow. Each rule needs both something that was seen there and time that was sampled for it.

mod instructions;
mod natives;
mod variation;

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use crate::evidence::Evidence;
use crate::places::Place;
use crate::profile::Time;
use crate::sources::Sources;

/// Less of the whole than this, or than a few of the kernel's ticks, is not worth a sentence.
const MIN_SHARE: f64 = 0.05;
const MIN_TIME: Time = 12;

#[derive(Clone, Copy, Serialize)]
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
    Library,
    Collector,
    Compiler,
    Interpreter,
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
}

/// The costliest first, and one for a line.
pub fn diagnose(evidence: &Evidence, sources: &Sources) -> Vec<Diagnosis> {
    let inquiry = Inquiry { evidence, sources };
    let Evidence {
        places, profile, ..
    } = evidence;
    let mut diagnoses = inquiry.in_side_traces();
    for (&place, tally) in &profile.by_place {
        diagnoses.extend(inquiry.at_instruction(place, tally));
    }

    diagnoses.retain(|&Diagnosis { place, time, .. }| {
        places.is_own(place) && time >= MIN_TIME && profile.share(time) >= MIN_SHARE
    });
    diagnoses.sort_by_key(|diagnosis| Reverse(diagnosis.time));

    let mut lines = HashSet::new();
    let mut first_for_each_line = Vec::new();
    for diagnosis in diagnoses {
        let line = (
            places.file(diagnosis.place),
            places.position(diagnosis.place).line,
        );
        if lines.insert(line) {
            first_for_each_line.push(diagnosis);
        }
    }
    first_for_each_line
}
