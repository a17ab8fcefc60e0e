//! What the environment adds to the command line.

use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use minipy_stdlib::StreamSettings;
use minipy_vm::codec::{CHECKS_NAMES, from_os};
use minipy_vm::import;
use minipy_vm::prelude::*;

use crate::invocation::{Invocation, Program, absolute};
use crate::venv::OwnEnvironment;

/// The options that a variable can give.
const TIER2_OPTIONS: [&str; 5] = [
    "--tier2",
    "--tier2-threshold",
    "--tier2-dump",
    "--tier2-skip",
    "--tier2-perf-map",
];

const HIGHEST_OPTIMIZATION: usize = 2;
const LOWEST_DIGIT_LIMIT: usize = 640;

/// Completes the invocation, and sets what must be set before the runtime starts.
pub fn read(invocation: &mut Invocation) -> Result<(), String> {
    read_letters(invocation);
    read_tier2_options(invocation)?;
    invocation.settings.path = search_path(invocation);
    invocation.settings.warning_options = warning_filters(invocation);
    invocation.settings.pycache_prefix = pycache_prefix(invocation);
    invocation.settings.streams = stream_settings(invocation);
    invocation.settings.cpu_count = cpu_count(invocation)?;

    invocation.environment = OwnEnvironment::find();
    if let Some(environment) = &invocation.environment {
        environment.provide_library();
    }

    seed_hashes(invocation)?;
    limit_digits(invocation)?;
    CHECKS_NAMES.store(invocation.extra_option("dev").is_some(), Relaxed);
    let reports_times = invocation.extra_option("importtime").is_some()
        || is_switched_on(invocation, "PYTHONPROFILEIMPORTTIME");
    import::REPORTS_TIMES.store(reports_times, Relaxed);
    BYTES_WARNING.store(invocation.has('b'), Relaxed);
    import::OPTIMIZE.store(
        invocation.count('O').min(HIGHEST_OPTIMIZATION) as u8,
        Relaxed,
    );
    Ok(())
}

fn is_switched_on(invocation: &Invocation, variable: &str) -> bool {
    invocation
        .variable(variable)
        .is_some_and(|value| value != "0")
}

fn read_letters(invocation: &mut Invocation) {
    for (variable, letter) in [
        ("PYTHONUNBUFFERED", 'u'),
        ("PYTHONDONTWRITEBYTECODE", 'B'),
        ("PYTHONSAFEPATH", 'P'),
    ] {
        if is_switched_on(invocation, variable) {
            invocation.settings.letters.push(letter);
        }
    }
    if is_switched_on(invocation, "PYTHONINSPECT")
        && !invocation.has('i')
        && std::io::stdin().is_terminal()
    {
        invocation.settings.letters.push('i');
    }
    if let Some(level) = invocation.variable("PYTHONOPTIMIZE") {
        let level: u8 = level.to_str_lossy().parse().unwrap_or(1);
        while invocation.count('O') < level.into() {
            invocation.settings.letters.push('O');
        }
    }
}

/// `--tier2-threshold` has `MINIPY_TIER2_THRESHOLD`, and so on. The option wins.
fn read_tier2_options(invocation: &mut Invocation) -> Result<(), String> {
    for option in TIER2_OPTIONS {
        let name = option
            .replace("--", "MINIPY_")
            .replace('-', "_")
            .to_uppercase();
        if !invocation.has_long(option)
            && let Some(value) = invocation.variable(&name)
        {
            let added = invocation.add_long_option(&text!("{option}={value}"));
            added.map_err(|_| format!("invalid value in {name}={value}"))?;
        }
    }
    if invocation.extra_option("perf").is_some() || is_switched_on(invocation, "PYTHONPERFSUPPORT")
    {
        invocation.perf_map = true;
    }
    Ok(())
}

fn search_path(invocation: &mut Invocation) -> Vec<TextBuf> {
    let mut folders = Vec::new();
    if !invocation.has_safe_path()
        && let Some(folder) = program_folder(&invocation.program)
    {
        import::set_script_folder(folder.clone());
        folders.push(folder);
        invocation.has_script_folder = true;
    }
    if let Some(listed) = invocation.variable("PYTHONPATH") {
        for folder in listed.split(':') {
            folders.push(if folder.is_empty() {
                absolute(".")
            } else {
                absolute(folder)
            });
        }
    }
    folders
        .iter()
        .map(|folder| from_os(folder.as_os_str()))
        .collect()
}

fn program_folder(program: &Program) -> Option<PathBuf> {
    match program {
        Program::File(name) => Some(absolute(name).canonicalize().ok()?.parent()?.into()),
        Program::Module(_) => Some(absolute(".")),
        Program::Command(_) | Program::Stdin => Some(PathBuf::new()),
    }
}

/// `sys.warnoptions`, in which a later filter wins.
fn warning_filters(invocation: &Invocation) -> Vec<TextBuf> {
    let mut filters: Vec<TextBuf> = Vec::new();
    let mut add = |filter: &Text| {
        if !filter.is_empty() && !filters.iter().any(|known| **known == *filter) {
            filters.push(filter.into());
        }
    };

    if invocation.extra_option("dev").is_some() {
        add(Text::new("default"));
    }
    for filter in invocation
        .variable("PYTHONWARNINGS")
        .unwrap_or_default()
        .split(',')
    {
        add(filter);
    }
    for filter in &invocation.settings.warning_options {
        add(filter);
    }
    match invocation.count('b') {
        0 => {}
        1 => add(Text::new("default::BytesWarning")),
        _ => add(Text::new("error::BytesWarning")),
    }
    filters
}

/// The option wins even if it is empty, which switches the prefix off.
fn pycache_prefix(invocation: &Invocation) -> Option<TextBuf> {
    match invocation.extra_option("pycache_prefix") {
        Some(prefix) if prefix.is_empty() => None,
        Some(prefix) => Some(prefix.into()),
        None => invocation.variable("PYTHONPYCACHEPREFIX"),
    }
}

fn stream_settings(invocation: &Invocation) -> StreamSettings {
    StreamSettings {
        is_unbuffered: invocation.has('u'),
        encoding: invocation
            .variable("PYTHONIOENCODING")
            .unwrap_or_default()
            .to_string(),
        warns_of_default_encoding: invocation.extra_option("warn_default_encoding").is_some()
            || invocation.variable("PYTHONWARNDEFAULTENCODING").is_some(),
    }
}

fn cpu_count(invocation: &Invocation) -> Result<Option<NonZeroU32>, String> {
    let variable = invocation.variable("PYTHON_CPU_COUNT");
    let given = invocation.extra_option("cpu_count").or(variable.as_deref());
    let Some(count) = given.filter(|&count| count != "default") else {
        return Ok(None);
    };
    match count.to_str_lossy().parse() {
        Ok(count) => Ok(Some(count)),
        Err(_) => Err(
            "-X cpu_count=n option: n is missing or an invalid number, n must be greater than 0"
                .into(),
        ),
    }
}

fn seed_hashes(invocation: &Invocation) -> Result<(), String> {
    let Some(seed) = invocation
        .variable("PYTHONHASHSEED")
        .filter(|seed| seed != "random")
    else {
        return Ok(());
    };
    let Ok(seed) = seed.to_str_lossy().parse() else {
        return Err(
            "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]".into(),
        );
    };
    protocol::seed_hashes(seed);
    Ok(())
}

fn limit_digits(invocation: &Invocation) -> Result<(), String> {
    let variable = invocation.variable("PYTHONINTMAXSTRDIGITS");
    let sources = [
        ("PYTHONINTMAXSTRDIGITS", variable.as_deref()),
        (
            "-X int_max_str_digits",
            invocation.extra_option("int_max_str_digits"),
        ),
    ];
    for (source, limit) in sources {
        match limit.map(|limit| limit.to_str_lossy().parse()) {
            None => {}
            Some(Ok(limit @ (0 | LOWEST_DIGIT_LIMIT..))) => MAX_DIGITS.store(limit, Relaxed),
            Some(_) => {
                return Err(format!(
                    "{source}: invalid limit; must be >= {LOWEST_DIGIT_LIMIT} or 0 for unlimited."
                ));
            }
        }
    }
    Ok(())
}
