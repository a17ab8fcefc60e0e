//! What the environment adds to the command line.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use minipy_vm::builtins::MAX_DIGITS;
use minipy_vm::codec::{from_os, to_os};
use minipy_vm::{import, protocol};

use crate::cli::{Invocation, Program, TIER2_OPTIONS};

pub fn absolute(name: &str) -> PathBuf {
    to_os(minipy_vm::types::Text::new(name))
        .ok()
        .and_then(|name| std::path::absolute(name).ok())
        .unwrap_or_default()
}

impl Invocation {
    /// An empty variable counts as absent.
    pub fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name)
            .filter(|value| !value.is_empty() && !self.has("EI"))
            .map(|value| from_os(&value).to_string())
    }

    fn is_switched_on(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|value| value != "0")
    }

    /// The value of `-X name` or `-X name=value`.
    fn extra_option(&self, name: &str) -> Option<&str> {
        let options = self
            .settings
            .extra_options
            .iter()
            .map(|option| option.split_once('=').unwrap_or((option, "")));
        options
            .rev()
            .find_map(|(given, value)| (given == name).then_some(value))
    }
}

/// Completes the invocation, and sets what must be set before the runtime starts.
pub fn read(invocation: &mut Invocation) -> Result<(), String> {
    read_letters(invocation);
    read_tier2_options(invocation)?;
    invocation.settings.path = search_path(invocation);
    let mut filters: Vec<String> = invocation
        .extra_option("dev")
        .map(|_| "default".into())
        .into_iter()
        .collect();
    filters.extend(
        invocation
            .variable("PYTHONWARNINGS")
            .unwrap_or_default()
            .split_terminator(',')
            .map(String::from),
    );
    invocation.settings.warning_options.splice(..0, filters);
    if let Some(seed) = invocation
        .variable("PYTHONHASHSEED")
        .filter(|seed| seed != "random")
    {
        protocol::seed_hashes(seed.parse().or(Err(
            "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]",
        ))?);
    }
    if let Some(limit) = invocation.extra_option("int_max_str_digits") {
        let limit = limit
            .parse()
            .ok()
            .filter(|&limit| limit == 0 || limit >= 640);
        MAX_DIGITS.store(
            limit.ok_or(
                "-X int_max_str_digits: invalid limit; must be >= 640 or 0 for unlimited.",
            )?,
            Relaxed,
        );
    }
    import::OPTIMIZE.store(
        invocation.settings.letters.matches('O').count().min(2) as u8,
        Relaxed,
    );
    Ok(())
}

fn read_letters(invocation: &mut Invocation) {
    for (name, letter) in [
        ("PYTHONUNBUFFERED", 'u'),
        ("PYTHONDONTWRITEBYTECODE", 'B'),
        ("PYTHONSAFEPATH", 'P'),
    ] {
        if invocation.is_switched_on(name) {
            invocation.settings.letters.push(letter);
        }
    }
    if invocation.is_switched_on("PYTHONINSPECT")
        && !invocation.has("i")
        && std::io::stdin().is_terminal()
    {
        invocation.settings.letters.push('i');
    }
    let level = invocation
        .variable("PYTHONOPTIMIZE")
        .map_or(0, |level| level.parse::<u8>().unwrap_or(1));
    let letters = &mut invocation.settings.letters;
    letters.push_str(&"O".repeat(usize::from(level).saturating_sub(letters.matches('O').count())));
}

/// `--tier2-threshold` has `MINIPY_TIER2_THRESHOLD`, and so on. The option wins.
fn read_tier2_options(invocation: &mut Invocation) -> Result<(), String> {
    for option in TIER2_OPTIONS {
        let name = format!("MINIPY{}", option[1..].to_uppercase().replace('-', "_"));
        if let Some(value) = invocation
            .variable(&name)
            .filter(|_| !invocation.given.iter().any(|given| given == option))
        {
            invocation
                .long_option(&format!("{option}={value}"))
                .map_err(|_| format!("invalid value in {name}={value}"))?;
        }
    }
    invocation.perf_map |=
        invocation.extra_option("perf").is_some() || invocation.is_switched_on("PYTHONPERFSUPPORT");
    Ok(())
}

fn search_path(invocation: &Invocation) -> Vec<String> {
    let first = match &invocation.program {
        _ if invocation.has("PI") => None,
        Program::File(name) => absolute(name)
            .canonicalize()
            .ok()
            .and_then(|file| file.parent().map(PathBuf::from)),
        Program::Module(_) => Some(absolute(".")),
        Program::Command(_) | Program::Stdin => Some(PathBuf::new()),
    };
    let listed = invocation.variable("PYTHONPATH").unwrap_or_default();
    let listed = listed
        .split_terminator(':')
        .map(|folder| absolute(if folder.is_empty() { "." } else { folder }));
    first
        .into_iter()
        .chain(listed)
        .map(|folder| from_os(folder.as_os_str()).to_string())
        .collect()
}
