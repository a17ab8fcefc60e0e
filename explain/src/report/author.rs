//! From the evidence to the report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use minipy_tier2::MachineCode;
use minipy_tier2::ir::{Op, Trace};
use minipy_vm::Thread;

use super::{Block, File, Finding, Location, Report, Shares, Spot, TraceListings};
use crate::causes::{self, Cause, Works};
use crate::evidence::Evidence;
use crate::places::Place;
use crate::profile::Time;
use crate::sampler::{Activity, PERIOD};
use crate::sources::Sources;
use crate::traces::{CompiledTrace, TraceId, Whereabouts};

/// Loops, functions and traces with less of the time are left out.
const MIN_SHARE: f64 = 0.01;
const TRACES_PER_LOOP: usize = 3;
const TRACES_OUTSIDE_LOOPS: usize = 5;

/// A line of a listing, and the code that it stands for.
type ListingLine = (Whereabouts, String);

pub(super) struct Author<'a> {
    pub evidence: &'a Evidence,
    pub works: Works,
    sources: Sources<'a>,
}

impl Report {
    pub fn new(thread: &mut Thread, evidence: &Evidence, wall_time: Duration) -> Self {
        let author = Author {
            evidence,
            works: causes::sum_by_kind(evidence),
            sources: Sources::read(thread, evidence),
        };
        let loops = author.loops();
        Self {
            cpu_seconds: (PERIOD * evidence.profile.whole.total()).as_secs_f64(),
            wall_seconds: wall_time.as_secs_f64(),
            samples: evidence.profile.samples,
            shares: author.shares(),
            findings: author.findings(),
            causes: author.causes(),
            packages: author.packages(),
            modules: author.modules(),
            imports: author.imports(),
            invalidations: author.invalidations(),
            functions: author.functions(),
            traces: author.traces(&loops),
            loops,
            files: author.files(),
        }
    }
}

impl Author<'_> {
    pub(super) fn locate(&self, place: Place) -> Location {
        let places = &self.evidence.places;
        Location {
            file: places.file(place).into(),
            line: places.position(place).line,
            function: places.name(place).into(),
            source: self.sources.line(place).trim().into(),
            owner: places.origin(place).owner,
        }
    }

    /// Those that have a share to speak of, the largest first.
    fn ranked<K>(&self, times: impl IntoIterator<Item = (K, Time)>) -> Vec<(K, f64)> {
        self.ranked_above(MIN_SHARE, times)
    }

    pub(super) fn ranked_above<K>(
        &self,
        least: f64,
        times: impl IntoIterator<Item = (K, Time)>,
    ) -> Vec<(K, f64)> {
        let mut times: Vec<_> = times.into_iter().collect();
        times.sort_by_key(|&(_, time)| Reverse(time));
        times
            .into_iter()
            .map(|(key, time)| (key, self.evidence.profile.share(time)))
            .filter(|&(_, share)| share >= least)
            .collect()
    }

    fn shares(&self) -> Shares {
        let profile = &self.evidence.profile;
        let share_of = |activity| profile.share(profile.whole.of(activity));
        Shares {
            machine_code: share_of(Activity::MachineCode),
            interpreter: share_of(Activity::Interpreter),
            native: share_of(Activity::Native),
            collector: share_of(Activity::Collector),
            compiler: share_of(Activity::Compiler) + share_of(Activity::Parser),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for diagnosis in causes::diagnose(self.evidence, &self.sources, &self.works) {
            let cause = diagnosis.verdict.cause;
            let is_switched_off = cause == Cause::Interpreter && !self.evidence.has_tier2;
            findings.push(Finding {
                at: self.locate(diagnosis.place),
                share: self.evidence.profile.share(diagnosis.time),
                cause,
                sentence: diagnosis.verdict.sentence,
                advice: if is_switched_off {
                    "Run without `--tier2=off`."
                } else {
                    cause.advice()
                },
                is_minipys_fault: cause.is_minipys_fault() && !is_switched_off,
            });
        }
        findings
    }

    fn loops(&self) -> Vec<Spot> {
        let profile = &self.evidence.profile;
        let mut spots = Vec::new();
        for (head, share) in self.ranked(profile.by_loop.clone()) {
            let of_this_loop = profile
                .by_loop_and_trace
                .range((head, 0)..(head, TraceId::MAX));
            let traces = self.ranked(of_this_loop.map(|(&(_, id), &time)| (id, time)));
            spots.push(Spot {
                at: self.locate(head),
                share,
                traces: traces
                    .iter()
                    .take(TRACES_PER_LOOP)
                    .map(|&(id, _)| id)
                    .collect(),
            });
        }
        spots
    }

    fn functions(&self) -> Vec<Spot> {
        let mut times = BTreeMap::<Place, Time>::new();
        for (place, tally) in &self.evidence.profile.by_place {
            *times.entry(place.function_start()).or_default() += tally.total();
        }

        let mut spots = Vec::new();
        for (start, share) in self.ranked(times) {
            spots.push(Spot {
                at: self.locate(start),
                share,
                traces: Vec::new(),
            });
        }
        spots
    }

    /// Those that have samples and could be read.
    fn files(&self) -> Vec<File> {
        let Evidence {
            places, profile, ..
        } = self.evidence;
        let mut shares_by_file = BTreeMap::<&str, BTreeMap<u32, f64>>::new();
        for (&place, tally) in &profile.by_place {
            let shares = shares_by_file.entry(places.file(place)).or_default();
            *shares.entry(places.position(place).line).or_default() += profile.share(tally.total());
        }

        let mut files = Vec::new();
        for (name, shares) in shares_by_file {
            let lines = self.sources.lines(name);
            if !lines.is_empty() {
                files.push(File {
                    name: name.into(),
                    lines: lines.into(),
                    shares,
                });
            }
        }
        files
    }

    /// Those of the loops, and the hottest of the rest.
    fn traces(&self, loops: &[Spot]) -> Vec<TraceListings> {
        let in_loops: BTreeSet<_> = loops.iter().flat_map(|spot| &spot.traces).collect();
        let ranked = self.ranked(self.evidence.profile.by_trace.clone());
        let mut shown = Vec::new();
        for (rank, (id, share)) in ranked.into_iter().enumerate() {
            if in_loops.contains(&id) || rank < TRACES_OUTSIDE_LOOPS {
                shown.extend(self.listings(id, share));
            }
        }
        shown
    }

    fn listings(&self, id: TraceId, share: f64) -> Option<TraceListings> {
        let trace = &self.evidence.traces[id];
        let listings = trace.listings.as_ref()?;
        Some(TraceListings {
            id,
            parent: trace.parent,
            start: trace.start().map(|place| self.locate(place)),
            share,
            recorded: self.blocks(recorded_lines(trace, &listings.recorded)),
            residual: self.blocks(residual_lines(trace, &listings.residual)),
            machine_code: self.blocks(assembly_lines(trace, &listings.code)),
        })
    }

    /// Groups a listing by the lines of the source.
    fn blocks(&self, lines: Vec<ListingLine>) -> Vec<Block> {
        let source_line = |(whereabouts, _): &ListingLine| {
            let place = whereabouts.place?;
            Some((place.function, self.evidence.places.position(place).line))
        };
        let mut blocks = Vec::new();
        for run in lines.chunk_by(|a, b| source_line(a) == source_line(b)) {
            let (first, _) = run[0];
            blocks.push(Block {
                at: first.place.map(|place| self.locate(place)),
                instructions: run.iter().map(|(_, text)| text.clone()).collect(),
            });
        }
        blocks
    }
}

/// The `At`s are left out, since the blocks show what they say.
fn recorded_lines(trace: &CompiledTrace, recorded: &Trace) -> Vec<ListingLine> {
    let mut lines = Vec::new();
    let mut ats_passed = 0;
    let mut here = trace.along_path(0);
    for (index, text) in recorded.lines() {
        if recorded.code[index].op == Op::At {
            here = trace.along_path(ats_passed);
            ats_passed += 1;
        } else {
            lines.push((here, text));
        }
    }
    lines
}

fn residual_lines(trace: &CompiledTrace, residual: &Trace) -> Vec<ListingLine> {
    let lines = residual.lines().into_iter();
    lines
        .map(|(index, text)| (trace.of_instruction(residual, index), text))
        .collect()
}

/// The end of each address is enough to follow a jump.
fn assembly_lines(trace: &CompiledTrace, code: &MachineCode) -> Vec<ListingLine> {
    minipy_jit::disassemble(code)
        .map(|(address, text)| {
            (
                trace.of_address(address),
                format!("{:04x}  {text}", address as u16),
            )
        })
        .collect()
}
