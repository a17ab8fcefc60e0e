//! `-X importtime`: how long each import takes, on stderr.

use std::cell::Cell;
use std::io::Write;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::prelude::*;

pub static REPORTS_TIMES: AtomicBool = AtomicBool::new(false);

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// What the imports within the present one have taken so far.
    static INNER: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub(super) fn timed<R>(name: &Text, import: impl FnOnce() -> R) -> R {
    if !REPORTS_TIMES.load(Relaxed) {
        return import();
    }
    static HEADING: Once = Once::new();
    HEADING.call_once(|| write_line("self [us] | cumulative | imported package"));

    let earlier = INNER.take();
    let depth = DEPTH.replace(DEPTH.get() + 1);
    let start = Instant::now();
    let outcome = import();
    let whole = start.elapsed();
    DEPTH.set(depth);

    let own = whole.saturating_sub(INNER.replace(earlier + whole));
    let (own, whole) = (own.as_micros(), whole.as_micros());
    let indent = "  ".repeat(depth);
    write_line(&format!("{own:9} | {whole:10} | {indent}{name}"));
    outcome
}

fn write_line(line: &str) {
    let line = format!("import time: {line}\n");
    std::io::stderr().write_all(line.as_bytes()).ok();
}
