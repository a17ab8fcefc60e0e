//! Times each of our programs as a whole process, with tier 2 off and on, and checks what it prints.
//! It ends with a table of the one against the other.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

const FOLDERS: [&str; 3] = ["bench/programs", "bench/everyday", "bench/wide"];

/// A process takes long enough for one run to be a sample.
const LEAST_TIME: Duration = Duration::from_millis(1);

fn programs() -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for folder in FOLDERS {
        let files = std::fs::read_dir(folder).expect("cargo runs benches in the package's folder");
        for file in files.flatten() {
            if file.path().extension() == Some("py".as_ref()) {
                programs.push(file.path());
            }
        }
    }
    programs.sort();
    programs
}

fn name_of(program: &Path) -> String {
    let stem = program.file_stem().unwrap_or_default();
    stem.to_string_lossy().into()
}

/// Gives the median of the runs in seconds, or `None` if the command line's filter left them out.
fn measure(criterion: &mut Criterion, program: &Path, mode: &str) -> Option<f64> {
    let expected = std::fs::read(program.with_extension("out"))
        .expect("each program has its output beside it");
    let mut command = Command::new(env!("CARGO_BIN_EXE_minipy"));
    command.arg(format!("--tier2={mode}")).arg(program);

    let mut times = Vec::new();
    let mut run = || {
        let start = Instant::now();
        let output = command.output().expect("minipy starts");
        times.push(start.elapsed());
        assert_eq!(output.stdout, expected);
    };
    let mut group = criterion.benchmark_group(name_of(program));
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.warm_up_time(LEAST_TIME).measurement_time(LEAST_TIME);
    group.bench_function(format!("tier2={mode}"), |bencher| bencher.iter(&mut run));

    times.sort();
    times.get(times.len() / 2).map(Duration::as_secs_f64)
}

fn print_table(rows: &[(String, f64, f64)]) {
    println!(
        "\n{:20} {:>10} {:>10} {:>8}",
        "", "tier 2 off", "on", "speed"
    );
    let mut logarithms = 0.0;
    for (name, off, on) in rows {
        println!("{name:20} {off:8.3} s {on:8.3} s {:7.2}×", off / on);
        logarithms += (off / on).ln();
    }
    let mean = (logarithms / rows.len() as f64).exp();
    println!("{:42} {mean:7.2}×", "geometric mean");
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut rows = Vec::new();
    for program in programs() {
        let off = measure(&mut criterion, &program, "off");
        let on = measure(&mut criterion, &program, "on");
        if let Some((off, on)) = off.zip(on) {
            rows.push((name_of(&program), off, on));
        }
    }
    if !rows.is_empty() {
        print_table(&rows);
    }
}
