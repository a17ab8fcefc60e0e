//! Runs every `programs/<area>/<name>.py`, and every benchmark, in each tier mode. Its output must
//! be the `.out` beside it, which CPython 3.14 printed.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{minipy, text};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn check(folders: impl IntoIterator<Item = PathBuf>, flags: &[&str]) {
    check_with(minipy, folders, flags);
}

fn check_with(
    command: impl Fn() -> Command,
    folders: impl IntoIterator<Item = PathBuf>,
    flags: &[&str],
) {
    let files = folders.into_iter().flat_map(|folder| entries(&folder));
    let programs: Vec<_> = files
        .filter(|path| path.extension() == Some("py".as_ref()))
        .collect();
    assert!(!programs.is_empty());
    let failure = |program: &PathBuf| {
        let output = command().args(flags).arg(program).output().unwrap();
        let printed = text(&output.stdout);
        let expected = std::fs::read_to_string(program.with_extension("out")).unwrap();
        let difference = printed
            .lines()
            .zip(expected.lines())
            .find(|(printed, expected)| printed != expected);
        let report = format!(
            "{}: {}\n{difference:#?}\n{}",
            program.display(),
            output.status,
            text(&output.stderr)
        );
        (printed != expected || !output.status.success()).then_some(report)
    };
    let failures: Vec<_> = programs.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check_programs(flags: &[&str]) {
    check(entries(Path::new("tests/programs")), flags);
}

fn check_programs_under_stress(modes: &str, flags: &[&str]) {
    let stressed = || {
        let mut command = minipy();
        command.env("MINIPY_STRESS", modes);
        command
    };
    check_with(stressed, entries(Path::new("tests/programs")), flags);
}

#[test]
fn tier_1() {
    check_programs(&["--tier2=off"]);
}

#[test]
fn tier_2() {
    check_programs(&[]);
}

#[test]
fn forced_hot() {
    check_programs(&["--tier2-threshold=0"]);
}

#[test]
fn forced_hot_without_machine_code() {
    check_programs(&["--tier2=interp", "--tier2-threshold=2"]);
}

#[test]
fn forced_hot_without_optional_passes() {
    check_programs(&["--tier2-threshold=1", "--tier2-skip=specialize,virtualize"]);
}

#[test]
fn every_guard_fails_in_turn() {
    check_programs_under_stress("guards,counts", &["--tier2-threshold=5"]);
}

#[test]
fn collecting_often() {
    check_programs_under_stress("collect_often,counts", &["--tier2-threshold=3"]);
}

#[test]
fn limits() {
    for flag in ["--tier2=off", "--tier2=on"] {
        check_with(
            common::minipy_with_little_memory,
            [PathBuf::from("tests/limits")],
            &[flag],
        );
    }
}

#[test]
fn fuzzers() {
    check([PathBuf::from("tests/fuzz")], &[]);
}

#[test]
fn benchmarks() {
    for flag in ["--tier2=off", "--tier2=on", "--tier2-threshold=0"] {
        check(
            ["bench/programs", "bench/everyday", "bench/wide"].map(PathBuf::from),
            &[flag],
        );
    }
}
