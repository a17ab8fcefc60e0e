//! What the command line and the environment ask for.

use std::path::PathBuf;

use minipy_explain::Destination;
use minipy_stdlib::Settings;
use minipy_vm::codec::{from_os, to_os};
use minipy_vm::prelude::*;

use crate::venv::OwnEnvironment;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tier2Mode {
    #[default]
    On,
    Off,
    Interp,
}

#[derive(Default)]
pub enum Program {
    #[default]
    Stdin,
    File(TextBuf),
    Command(TextBuf),
    Module(TextBuf),
}

#[derive(Default)]
pub struct Invocation {
    pub program: Program,
    pub settings: Settings,
    /// The first entry of `settings.path` is the script's folder.
    pub has_script_folder: bool,
    pub environment: Option<OwnEnvironment>,
    pub disassemble: bool,
    pub tier2: Tier2Mode,
    pub params: minipy_tier2::Params,
    pub explain: Option<Destination>,
    pub perf_map: bool,
    /// The names of the long options that have been given.
    given: Vec<String>,
}

/// A path as it is now, before the program can change its folder.
pub fn absolute(name: impl AsRef<Text>) -> PathBuf {
    let name = to_os(name.as_ref()).unwrap_or_default();
    std::path::absolute(name).unwrap_or_default()
}

impl Invocation {
    /// How often a single-letter option has been given.
    pub fn count(&self, letter: char) -> usize {
        self.settings.letters.matches(letter).count()
    }

    pub fn has(&self, letter: char) -> bool {
        self.count(letter) > 0
    }

    pub fn has_long(&self, option: &str) -> bool {
        self.given.iter().any(|given| given == option)
    }

    /// Whether the script's folder is left out of `sys.path`.
    pub fn has_safe_path(&self) -> bool {
        self.has('P') || self.has('I')
    }

    /// The value of `-X name=value`, which is empty for `-X name`.
    pub fn extra_option(&self, name: &str) -> Option<&Text> {
        self.settings.extra_options.iter().rev().find_map(|option| {
            let (given, value) = option.split_once('=').unwrap_or((option, Text::EMPTY));
            (given == name).then_some(value)
        })
    }

    /// A variable of the environment, unless that is ignored. An empty one counts as absent.
    pub fn variable(&self, name: &str) -> Option<TextBuf> {
        if self.has('E') || self.has('I') {
            return None;
        }
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some(from_os(&value))
    }

    /// Takes `--name` or `--name=value`.
    pub fn add_long_option(&mut self, argument: &Text) -> Result<(), String> {
        let (name, whole_value) = argument.split_once('=').unwrap_or((argument, Text::EMPTY));
        let name = name.to_str_lossy();
        let value = &*whole_value.to_str_lossy();
        let invalid = || format!("invalid value in {argument}");

        match &*name {
            "--explain" => self.explain = Some(report_destination(whole_value)?),
            "--dis" => self.disassemble = true,
            "--tier2" => {
                self.tier2 = match value {
                    "on" => Tier2Mode::On,
                    "off" => Tier2Mode::Off,
                    "interp" => Tier2Mode::Interp,
                    _ => return Err(invalid()),
                }
            }
            "--tier2-perf-map" => {
                self.perf_map = match value {
                    "" | "1" => true,
                    "0" => false,
                    _ => return Err(invalid()),
                }
            }
            "--tier2-threshold" => self.params.threshold = value.parse().map_err(|_| invalid())?,
            "--tier2-dump" => {
                self.params.dump = minipy_tier2::parse_list(value).ok_or_else(invalid)?
            }
            "--tier2-skip" => {
                self.params.skip = minipy_tier2::parse_list(value).ok_or_else(invalid)?
            }
            _ => return Err(format!("Unknown option: {argument}")),
        }
        self.given.push(name.into());
        Ok(())
    }
}

fn report_destination(file: &Text) -> Result<Destination, String> {
    if file.is_empty() {
        Ok(Destination::Terminal)
    } else if file.ends_with(".html") {
        Ok(Destination::Html(absolute(file)))
    } else if file.ends_with(".json") {
        Ok(Destination::Json(absolute(file)))
    } else {
        Err(format!(
            "--explain={file}: the report's name must end in .html or .json"
        ))
    }
}
