//! The file in which `perf` looks up the names of code that is in no executable.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use crate::output::{cannot_write, printable};
use crate::places::Places;
use crate::traces::{CompiledTrace, Whereabouts};

/// Only its owner may read or write it.
const PRIVATE: u32 = 0o600;

pub struct PerfMap {
    path: PathBuf,
}

impl PerfMap {
    pub fn create() -> io::Result<Self> {
        let map = Self {
            path: format!("/tmp/perf-{}.map", std::process::id()).into(),
        };
        match map.open().and_then(|file| file.set_len(0)) {
            Ok(()) => Ok(map),
            Err(error) => Err(cannot_write(&map.path, &error)),
        }
    }

    /// It is not kept open, since the program may close any descriptor. Others can put a link in `/tmp`.
    fn open(&self) -> io::Result<File> {
        OpenOptions::new()
            .create(true)
            .append(true)
            .mode(PRIVATE)
            .custom_flags(libc::O_NOFOLLOW)
            .open(&self.path)
    }

    /// Errors are ignored, because a program that runs is worth more than its profile.
    pub fn add(&self, trace: &CompiledTrace, places: &Places) {
        if let Ok(mut file) = self.open() {
            file.write_all(entries(trace, places).as_bytes()).ok();
        }
    }
}

/// Names each stretch of the trace that stands for one line.
fn entries(trace: &CompiledTrace, places: &Places) -> String {
    let mut stretches: Vec<_> = trace
        .pieces
        .iter()
        .map(|piece| (piece.start, symbol(piece.whereabouts, places)))
        .collect();
    stretches.dedup_by(|(_, later), (_, earlier)| later == earlier);

    let mut text = String::new();
    for (index, (start, name)) in stretches.iter().enumerate() {
        let end = match stretches.get(index + 1) {
            Some(&(next_start, _)) => next_start,
            None => trace.addresses.end,
        };
        if end > *start {
            text += &format!("{start:x} {:x} {}\n", end - start, printable(name));
        }
    }
    text
}

fn symbol(whereabouts: Whereabouts, places: &Places) -> String {
    let Some(place) = whereabouts.place.or(whereabouts.own) else {
        return "py::<generated>".into();
    };
    let line = places.position(place).line;
    format!("py::{}:{}:{line}", places.name(place), places.file(place))
}
