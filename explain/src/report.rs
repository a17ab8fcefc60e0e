//! The report as data. The text and the page show it, and the JSON is it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use minipy_tier2::ir::Op;
use minipy_vm::Thread;
use minipy_vm::import::LIBRARY_FOLDER;
use serde::Serialize;

use crate::Evidence;
use crate::causes::{self, Cause};
use crate::places::Place;
use crate::profile::Time;
use crate::sampler::{Activity, PERIOD};
use crate::sources::Sources;
use crate::traces::{Step, TraceId};

/// Loops, functions and traces with less of the time are left out.
const MIN_SHARE: f64 = 0.01;
const TRACES_PER_LOOP: usize = 3;
const TRACES_OUTSIDE_LOOPS: usize = 5;

/// A share is a fraction of `cpu_seconds`. Every list but `files` starts with the largest.
#[derive(Serialize)]
pub struct Report {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub samples: u32,
    pub shares: Shares,
    pub findings: Vec<Finding>,
    pub loops: Vec<Spot>,
    pub functions: Vec<Spot>,
    pub traces: Vec<TraceListings>,
    pub files: Vec<File>,
}

#[derive(Serialize)]
pub struct Shares {
    machine_code: f64,
    interpreter: f64,
    native: f64,
    collector: f64,
    compiler: f64,
}

#[derive(Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub source: String,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub at: Location,
    pub share: f64,
    pub cause: Cause,
    pub sentence: String,
}

#[derive(Serialize)]
pub struct Spot {
    #[serde(flatten)]
    pub at: Location,
    pub share: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<TraceId>,
}

#[derive(Serialize)]
pub struct TraceListings {
    pub id: TraceId,
    pub parent: Option<TraceId>,
    pub start: Option<Location>,
    pub share: f64,
    pub recorded: Vec<Block>,
    pub residual: Vec<Block>,
    pub machine_code: Vec<Block>,
}

/// Consecutive instructions that stand for one line.
#[derive(Serialize)]
pub struct Block {
    pub at: Option<Location>,
    pub instructions: Vec<String>,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub lines: Vec<String>,
    /// By line number, where there are samples.
    pub shares: BTreeMap<u32, f64>,
}

impl Shares {
    pub fn named(&self) -> [(&'static str, f64); 5] {
        [
            ("machine code", self.machine_code),
            ("interpreter", self.interpreter),
            ("native functions", self.native),
            ("collector", self.collector),
            ("compiler", self.compiler),
        ]
    }
}

impl Location {
    /// As in `script.py:14`.
    pub fn label(&self) -> String {
        format!("{}:{}", short(&self.file), self.line)
    }
}

/// A file's name without the folders, but for those that name its package.
pub fn short(file: &str) -> &str {
    if let Some(module) = file
        .strip_prefix(LIBRARY_FOLDER)
        .or(file.rsplit_once("/site-packages/").map(|it| it.1))
    {
        return module;
    }
    let parts = if file.ends_with("/__init__.py") { 2 } else { 1 };
    file.rmatch_indices('/')
        .nth(parts - 1)
        .map_or(file, |(slash, _)| &file[slash + 1..])
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

struct Author<'a> {
    evidence: &'a Evidence,
    sources: Sources<'a>,
}

impl Report {
    pub(crate) fn new(thread: &mut Thread, evidence: &Evidence, wall_time: Duration) -> Self {
        let (author, profile) = (
            Author {
                evidence,
                sources: Sources::read(thread, evidence),
            },
            &evidence.profile,
        );
        let share_of = |activity| profile.share(profile.split.of(activity));
        let findings = causes::find(evidence, &author.sources)
            .into_iter()
            .map(|found| Finding {
                at: author.locate(found.place),
                share: profile.share(found.time),
                cause: found.cause,
                sentence: found.sentence,
            });
        let loops = author.loops();
        Self {
            cpu_seconds: (PERIOD * profile.split.total()).as_secs_f64(),
            wall_seconds: wall_time.as_secs_f64(),
            samples: profile.samples,
            shares: Shares {
                machine_code: share_of(Activity::MachineCode),
                interpreter: share_of(Activity::Interpreter),
                native: share_of(Activity::Native),
                collector: share_of(Activity::Collector),
                compiler: share_of(Activity::Compiler),
            },
            findings: findings.collect(),
            functions: author.functions(),
            traces: author.traces(&loops),
            loops,
            files: author.files(),
        }
    }

    pub fn headline(&self) -> String {
        format!(
            "{:.2} s of processor time in {:.2} s, from {} samples",
            self.cpu_seconds, self.wall_seconds, self.samples
        )
    }
}

impl Author<'_> {
    fn locate(&self, place: Place) -> Location {
        let places = &self.evidence.places;
        let (file, function) = (places.file(place).into(), places.name(place).into());
        Location {
            file,
            line: places.position(place).line,
            function,
            source: self.sources.line(place).trim().into(),
        }
    }

    /// Those that have a share to speak of, the largest first.
    fn ranked<K>(
        &self,
        times: impl IntoIterator<Item = (K, Time)>,
    ) -> impl Iterator<Item = (K, f64)> {
        let mut times: Vec<_> = times.into_iter().collect();
        times.sort_by_key(|(_, time)| Reverse(*time));
        times
            .into_iter()
            .map(|(key, time)| (key, self.evidence.profile.share(time)))
            .filter(|it| it.1 >= MIN_SHARE)
    }

    fn loops(&self) -> Vec<Spot> {
        let profile = &self.evidence.profile;
        let spot = |(head, share)| {
            let times = profile
                .by_loop_and_trace
                .range((head, 0)..(head, TraceId::MAX));
            let traces = self
                .ranked(times.map(|(&(_, id), &time)| (id, time)))
                .take(TRACES_PER_LOOP);
            Spot {
                at: self.locate(head),
                share,
                traces: traces.map(|(id, _)| id).collect(),
            }
        };
        self.ranked(profile.by_loop.clone()).map(spot).collect()
    }

    fn functions(&self) -> Vec<Spot> {
        let mut times = BTreeMap::<Place, Time>::new();
        for (&place, tally) in &self.evidence.profile.by_place {
            *times.entry(Place { index: 0, ..place }).or_default() += tally.total();
        }
        self.ranked(times)
            .map(|(start, share)| Spot {
                at: self.locate(start),
                share,
                traces: Vec::new(),
            })
            .collect()
    }

    fn files(&self) -> Vec<File> {
        let Evidence {
            places, profile, ..
        } = self.evidence;
        let mut files = BTreeMap::<&str, BTreeMap<u32, f64>>::new();
        for (&place, tally) in &profile.by_place {
            let shares = files.entry(places.file(place)).or_default();
            *shares.entry(places.position(place).line).or_default() += profile.share(tally.total());
        }
        let file = |(name, shares): (&str, _)| File {
            name: name.into(),
            lines: self.sources.lines(name).into(),
            shares,
        };
        files
            .into_iter()
            .map(file)
            .filter(|file| !file.lines.is_empty())
            .collect()
    }

    /// Those of the loops, and the hottest of the rest.
    fn traces(&self, loops: &[Spot]) -> Vec<TraceListings> {
        let in_loops: BTreeSet<_> = loops.iter().flat_map(|spot| &spot.traces).collect();
        let ranked = self
            .ranked(self.evidence.profile.by_trace.clone())
            .enumerate();
        let shown =
            ranked.filter(|(rank, (id, _))| in_loops.contains(id) || *rank < TRACES_OUTSIDE_LOOPS);
        shown
            .filter_map(|(_, (id, share))| self.listings(id, share))
            .collect()
    }

    fn listings(&self, id: TraceId, share: f64) -> Option<TraceListings> {
        let trace = &self.evidence.traces[id];
        let listings = trace.listings.as_ref()?;
        let mut ats = 0usize;
        let recorded = listings
            .recorded
            .lines()
            .into_iter()
            .filter_map(|(index, text)| {
                let is_at = listings.recorded.code[index].op == Op::At;
                ats += usize::from(is_at);
                (!is_at).then(|| (trace.step(ats.saturating_sub(1)), text))
            });
        let residual = (listings.residual.lines().into_iter())
            .map(|(index, text)| (trace.step_of(&listings.residual, index), text));
        let machine_code = minipy_jit::disassemble(&listings.code).map(|(address, text)| {
            (
                trace.step_at(address),
                format!("{:04x}  {text}", address & 0xFFFF),
            )
        });
        Some(TraceListings {
            id,
            parent: trace.parent,
            start: trace.step(0).place.map(|place| self.locate(place)),
            share,
            recorded: self.blocks(recorded),
            residual: self.blocks(residual),
            machine_code: self.blocks(machine_code),
        })
    }

    fn blocks(&self, instructions: impl Iterator<Item = (Step, String)>) -> Vec<Block> {
        let line = |step: &Step| {
            step.place
                .map(|place| (place.function, self.evidence.places.position(place).line))
        };
        let instructions: Vec<_> = instructions.collect();
        let block = |run: &[(Step, String)]| Block {
            at: run[0].0.place.map(|place| self.locate(place)),
            instructions: run.iter().map(|(_, text)| text.clone()).collect(),
        };
        instructions
            .chunk_by(|a, b| line(&a.0) == line(&b.0))
            .map(block)
            .collect()
    }
}
