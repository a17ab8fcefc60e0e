//! Says where a program's time went, and why: `--explain`, and the map for `perf`.
//!
//! A timer samples each thread ([`sampler`]). Tier 2 tells what its recorder saw ([`sites`]) and what it
//! compiled ([`traces`]). Time comes only from the samples ([`profile`]); the rest supplies the
//! reasons ([`causes`]). Nothing here runs unless a [`Session`] is started.

#![deny(unsafe_code)]

mod causes;
mod html;
mod perf_map;
mod places;
mod profile;
mod report;
#[expect(
    unsafe_code,
    reason = "it handles a signal, and walks the native stack"
)]
mod sampler;
mod sites;
mod sources;
mod text;
mod traces;

use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use minipy_compiler::bytecode::Code;
use minipy_tier2::observer::{Compilation, OBSERVER, Observer};
use minipy_vm::Thread;
use minipy_vm::interp::Frame;
use minipy_vm::runtime::profiling::{PROFILER, Profiler};
use perf_map::PerfMap;

/// Where the report goes.
#[derive(Clone)]
pub enum Destination {
    Terminal,
    Html(PathBuf),
    Json(PathBuf),
}

impl Destination {
    pub fn path(&self) -> Option<&PathBuf> {
        if let Self::Html(path) | Self::Json(path) = self {
            Some(path)
        } else {
            None
        }
    }
}

/// All that is gathered while the program runs.
#[derive(Default)]
struct Evidence {
    places: places::Places,
    sites: sites::Sites,
    traces: traces::Traces,
    profile: profile::Profile,
    has_tier2: bool,
}

pub struct Session {
    evidence: RefCell<Evidence>,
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
        destination
            .as_ref()
            .and_then(Destination::path)
            .map(|path| write(path, ""))
            .transpose()?;
        let perf_map = wants_perf_map.then(PerfMap::create).transpose()?;
        let evidence = RefCell::new(Evidence {
            has_tier2: !machine_code.is_empty(),
            ..Evidence::default()
        });
        let (process, started) = (std::process::id(), Instant::now());
        let session: &Self = Box::leak(Box::new(Self {
            evidence,
            destination,
            perf_map,
            process,
            started,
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
        self.evidence
            .borrow_mut()
            .places
            .set_main(filename, source, code);
    }

    /// Stops sampling, and writes the report.
    pub fn finish(&self, thread: &mut Thread) -> io::Result<()> {
        let Some(destination) = self
            .destination
            .as_ref()
            .filter(|_| self.process == std::process::id())
        else {
            return Ok(());
        };
        self.collect_samples(thread);
        sampler::stop();
        // Decoding a source file may run Python code, which is observed too.
        let evidence = self.evidence.take();
        let report = report::Report::new(thread, &evidence, self.started.elapsed());
        match destination {
            Destination::Terminal => {
                io::Write::write_all(&mut io::stderr(), report.to_string().as_bytes())
            }
            Destination::Html(path) => write(path, &html::page(&report).into_string()),
            Destination::Json(path) => write(path, &(serde_json::to_string(&report)? + "\n")),
        }
    }
}

fn write(path: &PathBuf, contents: &str) -> io::Result<()> {
    std::fs::write(path, contents).map_err(|error| cannot_write(path, &error))
}

fn cannot_write(path: &std::path::Path, error: &io::Error) -> io::Error {
    io::Error::new(
        error.kind(),
        format!("can't write '{}': {error}", path.display()),
    )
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
        let Evidence {
            places,
            traces,
            profile,
            ..
        } = &mut *self.evidence.borrow_mut();
        let stack = places.stack(thread);
        sampler::drain()
            .iter()
            .for_each(|sample| profile.add(sample, &stack, places, traces));
    }
}

impl Observer for Session {
    fn recording(&self, frame: Frame, is_general: bool) {
        let Evidence { places, sites, .. } = &mut *self.evidence.borrow_mut();
        if let Some(place) = places
            .of_frame(frame)
            .filter(|&place| places[place.function].is_own)
        {
            sites.entry(place).or_default().observe(frame, is_general);
        }
    }

    fn raised(&self, instruction: usize, running: Frame) {
        let Evidence { places, sites, .. } = &mut *self.evidence.borrow_mut();
        if let Some(site) = places
            .at(instruction)
            .and_then(|place| sites.get_mut(&place))
        {
            site.observe_catch(running);
        }
    }

    fn compiled(&self, compilation: Compilation) {
        let Evidence { places, traces, .. } = &mut *self.evidence.borrow_mut();
        let keeps_listings = self
            .destination
            .as_ref()
            .is_some_and(|destination| destination.path().is_some());
        let trace = traces.add(compilation, places, keeps_listings);
        self.perf_map.as_ref().inspect(|map| map.add(trace, places));
    }
}
