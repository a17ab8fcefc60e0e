//! Says where a program's time went, and why: `--explain`, and the map for `perf`. Nothing here runs
//! unless a [`Session`] is started. Time comes only from samples; the rest supplies the reasons.
//!
//! Each module uses only those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | `output` | Showing the user's text and file names safely |
//! | `sampler` | A timer that interrupts each thread |
//! | `origins` | Whose code a file is |
//! | `places` | From the address of an instruction to its function and line |
//! | `sites`, `traces`, `revocations` | What tier 2 saw, what it compiled, and what it had to drop |
//! | `profile` | The samples, added up |
//! | `evidence` | All of that together |
//! | `sources` | Quoting the program |
//! | `causes` | Why a line is slow |
//! | `report` | The report as data |
//! | `terminal`, `html`, `perf_map` | What is written |

#![deny(unsafe_code)]

mod causes;
mod evidence;
mod html;
mod origins;
mod output;
mod perf_map;
mod places;
mod profile;
mod report;
mod revocations;
#[expect(
    unsafe_code,
    reason = "it handles a signal, and walks the native stack"
)]
mod sampler;
mod sites;
mod sources;
mod terminal;
mod traces;

use std::cell::RefCell;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use evidence::Evidence;
use minipy_compiler::bytecode::Code;
use minipy_tier2::observer::{Compilation, OBSERVER, Observer};
use minipy_vm::Thread;
use minipy_vm::interp::Frame;
use minipy_vm::runtime::assumption::Change;
use minipy_vm::runtime::poll::{self, Request};
use minipy_vm::runtime::profiling::{PROFILER, Profiler};
use perf_map::PerfMap;
use places::Place;
use report::Report;
use traces::Listings;

/// Where the report goes.
#[derive(Clone)]
pub enum Destination {
    Terminal,
    Html(PathBuf),
    Json(PathBuf),
}

impl Destination {
    pub fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Html(path) | Self::Json(path) => Some(path),
            Self::Terminal => None,
        }
    }
}

pub struct Session {
    evidence: RefCell<Evidence>,
    /// The changes since the last poll, which will tell where they were.
    changes: RefCell<Vec<String>>,
    destination: Option<Destination>,
    perf_map: Option<PerfMap>,
    /// A forked child has no timers, and leaves the report to this process.
    process: u32,
    started: Instant,
}

impl Session {
    /// Call before the runtime starts. `machine_code` is where traces will be.
    pub fn start(
        destination: Option<Destination>,
        wants_perf_map: bool,
        machine_code: Range<usize>,
    ) -> io::Result<&'static Self> {
        // A report that cannot be written is better known before a long run.
        if let Some(path) = destination.as_ref().and_then(Destination::path) {
            write(path, "")?;
        }
        let perf_map = if wants_perf_map {
            Some(PerfMap::create()?)
        } else {
            None
        };
        let evidence = Evidence {
            has_tier2: !machine_code.is_empty(),
            ..Evidence::default()
        };
        let session: &Self = Box::leak(Box::new(Self {
            evidence: RefCell::new(evidence),
            changes: RefCell::default(),
            destination,
            perf_map,
            process: std::process::id(),
            started: Instant::now(),
        }));

        OBSERVER.get_or_init(|| session);
        if session.destination.is_some() {
            sampler::install(machine_code)?;
            PROFILER.get_or_init(|| session);
        }
        Ok(session)
    }

    /// Tells of the main program, whose source may be in no file.
    pub fn loaded(&self, filename: &str, source: &str, code: &Rc<Code>) {
        let places = &mut self.evidence.borrow_mut().places;
        places.set_main(filename, source, code);
    }

    /// Stops sampling, and writes the report.
    pub fn finish(&self, thread: &mut Thread) -> io::Result<()> {
        let Some(destination) = &self.destination else {
            return Ok(());
        };
        if self.process != std::process::id() {
            return Ok(());
        }
        self.collect_samples(thread);
        sampler::stop();

        // Decoding a source file may run Python code, which is observed too.
        let evidence = self.evidence.take();
        let report = Report::new(thread, &evidence, self.started.elapsed());
        match destination {
            Destination::Terminal => io::stderr().write_all(report.to_string().as_bytes()),
            Destination::Html(path) => write(path, &html::page(&report).into_string()),
            Destination::Json(path) => write(path, &(serde_json::to_string(&report)? + "\n")),
        }
    }
}

fn write(path: &Path, contents: &str) -> io::Result<()> {
    std::fs::write(path, contents).map_err(|error| output::cannot_write(path, &error))
}

impl Profiler for Session {
    fn thread_starts(&self, thread: &Thread) {
        if let Err(error) = sampler::start(thread) {
            eprintln!("minipy: --explain cannot sample a thread: {error}");
        }
    }

    fn thread_ends(&self) {
        sampler::stop();
    }

    fn collect_samples(&self, thread: &Thread) {
        let evidence = &mut *self.evidence.borrow_mut();
        let stack = evidence.places.stack(thread);
        for change in self.changes.take() {
            // The instruction that made the change has ended.
            let place = stack.first().map(|&next| Place {
                index: next.index.saturating_sub(1),
                ..next
            });
            *evidence.revocations.entry((change, place)).or_default() += 1;
        }
        for sample in sampler::drain() {
            evidence
                .profile
                .add(&sample, &stack, &evidence.places, &evidence.traces);
        }
    }
}

impl Observer for Session {
    fn recording(&self, frame: Frame, is_general: bool) {
        let Evidence { places, sites, .. } = &mut *self.evidence.borrow_mut();
        if let Some(place) = places.of_instruction(frame.unit(), frame.index()) {
            sites.entry(place).or_default().observe(frame, is_general);
        }
    }

    fn raised(&self, instruction: usize, running: Frame) {
        let Evidence { places, sites, .. } = &mut *self.evidence.borrow_mut();
        if let Some(place) = places.at(instruction)
            && let Some(site) = sites.get_mut(&place)
        {
            site.observe_catch(running);
        }
    }

    fn revoked(&self, change: Change) {
        if self.destination.is_some() {
            self.changes
                .borrow_mut()
                .push(revocations::describe(change));
            poll::request(Request::SAMPLE);
        }
    }

    fn compiled(&self, compilation: Compilation) {
        let Evidence { places, traces, .. } = &mut *self.evidence.borrow_mut();
        let trace = traces.add(&compilation, places);
        if let Some(perf_map) = &self.perf_map {
            perf_map.add(trace, places);
        }
        // A terminal has no room for listings.
        if let Some(Destination::Html(_) | Destination::Json(_)) = self.destination {
            trace.listings = Some(Listings {
                recorded: compilation.recorded,
                residual: compilation.residual,
                code: compilation.code,
            });
        }
    }
}
