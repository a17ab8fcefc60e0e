//! The file in which `perf` looks up the names of code that is in no executable.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use crate::places::Places;
use crate::text::printable;
use crate::traces::{Compiled, Step};

pub struct PerfMap(PathBuf);

impl PerfMap {
    pub fn create() -> io::Result<Self> {
        let map = Self(format!("/tmp/perf-{}.map", std::process::id()).into());
        map.open()
            .and_then(|file| file.set_len(0))
            .map_err(|error| crate::cannot_write(&map.0, &error))?;
        Ok(map)
    }

    /// It is not kept open, since the program may close any descriptor. Others can put a link in `/tmp`.
    fn open(&self) -> io::Result<File> {
        OpenOptions::new()
            .create(true)
            .append(true)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW)
            .open(&self.0)
    }

    /// Names each stretch of the trace that stands for one line.
    pub fn add(&self, trace: &Compiled, places: &Places) {
        let name = |step: Step| match step.place.or(step.own) {
            Some(place) => format!(
                "py::{}:{}:{}",
                places.name(place),
                places.file(place),
                places.position(place).line
            ),
            None => "py::<generated>".into(),
        };
        let mut stretches: Vec<_> = trace
            .pieces
            .iter()
            .map(|&(start, step)| (start, name(step)))
            .collect();
        stretches.dedup_by(|later, earlier| later.1 == earlier.1);
        let ends = stretches
            .iter()
            .skip(1)
            .map(|stretch| stretch.0)
            .chain([trace.addresses.end]);
        let filled = stretches
            .iter()
            .zip(ends)
            .filter(|((start, _), end)| end > start);
        let text: String = filled
            .map(|((start, name), end)| {
                format!("{start:x} {:x} {}\n", end - start, printable(name))
            })
            .collect();
        // A program that runs is worth more than its profile.
        _ = self
            .open()
            .and_then(|mut file| file.write_all(text.as_bytes()));
    }
}
