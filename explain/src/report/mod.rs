//! The report as data. The terminal's text and the page show it, and the JSON is it.

mod author;
mod sums;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::causes::Cause;
use crate::origins::Owner;
use crate::output::short_name;
use crate::traces::TraceId;

/// A share is a fraction of `cpu_seconds`. Every list but `files` starts with the largest.
#[derive(Serialize)]
pub struct Report {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub samples: u32,
    pub shares: Shares,
    pub findings: Vec<Finding>,
    pub causes: Vec<Cost>,
    pub packages: Vec<Part>,
    pub modules: Vec<Part>,
    pub imports: Vec<Part>,
    pub invalidations: Vec<Invalidation>,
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
    pub owner: Owner,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub at: Location,
    pub share: f64,
    pub cause: Cause,
    pub sentence: String,
    pub advice: &'static str,
    pub is_minipys_fault: bool,
}

/// One kind of work, over all lines.
#[derive(Serialize)]
pub struct Cost {
    pub cause: Cause,
    pub what: String,
    pub share: f64,
}

/// A package or a module.
#[derive(Serialize)]
pub struct Part {
    pub name: String,
    pub owner: Owner,
    pub share: f64,
}

#[derive(Serialize)]
pub struct Invalidation {
    pub change: String,
    pub at: Option<Location>,
    /// How many were thrown away.
    pub traces: u32,
}

/// A loop or a function.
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

impl Report {
    pub fn headline(&self) -> String {
        format!(
            "{:.2} s of processor time in {:.2} s, from {} samples",
            self.cpu_seconds, self.wall_seconds, self.samples
        )
    }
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

impl Part {
    pub fn label(&self) -> String {
        let whose = match self.owner {
            Owner::User => "yours",
            Owner::Package => "installed",
            Owner::Library => "library",
        };
        format!("{} ({whose})", self.name)
    }
}

impl Invalidation {
    pub fn sentence(&self) -> String {
        match &self.at {
            Some(at) => format!("{}, at {}", self.change, at.label()),
            None => self.change.clone(),
        }
    }
}

impl Location {
    /// As in `script.py:14`.
    pub fn label(&self) -> String {
        format!("{}:{}", short_name(&self.file), self.line)
    }
}
