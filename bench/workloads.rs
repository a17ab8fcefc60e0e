//! Times each of `programs` and `everyday` as a whole process, with tier 2 off and on, and checks what it prints.

use std::path::PathBuf;
use std::process::Command;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn programs() -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for folder in ["bench/programs", "bench/everyday"] {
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

fn workloads(criterion: &mut Criterion) {
    for program in programs() {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        let expected = std::fs::read(program.with_extension("out"))
            .expect("each program has its output beside it");

        let mut group = criterion.benchmark_group(name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        for mode in ["off", "on"] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_minipy"));
            command.arg(format!("--tier2={mode}")).arg(&program);
            let mut run = || {
                let output = command.output().expect("minipy starts");
                assert_eq!(output.stdout, expected);
            };
            group.bench_function(format!("tier2={mode}"), |bencher| bencher.iter(&mut run));
        }
    }
}

criterion_group!(benches, workloads);
criterion_main!(benches);
