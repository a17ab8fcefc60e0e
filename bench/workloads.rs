//! Times each of `programs` and `everyday` as a whole process, with tier 2 off and on, and checks what it prints.

use std::process::Command;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn workloads(criterion: &mut Criterion) {
    let folders = ["bench/programs", "bench/everyday"].into_iter();
    let files = folders.flat_map(|folder| {
        std::fs::read_dir(folder).expect("cargo runs benches in the package's folder")
    });
    let mut programs: Vec<_> = files
        .flatten()
        .map(|file| file.path())
        .filter(|path| path.extension() == Some("py".as_ref()))
        .collect();
    programs.sort();
    for program in programs {
        let expected = std::fs::read(program.with_extension("out"))
            .expect("each program has its output beside it");
        let mut group =
            criterion.benchmark_group(program.file_stem().unwrap_or_default().to_string_lossy());
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        for mode in ["off", "on"] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_minipy"));
            command.arg(format!("--tier2={mode}")).arg(&program);
            group.bench_function(format!("tier2={mode}"), |bencher| {
                bencher
                    .iter(|| assert_eq!(command.output().expect("minipy starts").stdout, expected))
            });
        }
    }
}

criterion_group!(benches, workloads);
criterion_main!(benches);
