//! Times each single operation of `operations.txt` inside one process, with tier 2 off and on.

use std::process::Command;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

/// How long `turns` runs of the statement take, without starting the process or setting up.
fn time(mode: &str, setup: &str, statement: &str, turns: u64) -> Duration {
    let program = format!(
        "from time import perf_counter_ns
def main():
    {setup}
    start = perf_counter_ns()
    for i in range({turns}):
        {statement}
    print(perf_counter_ns() - start)
main()"
    );
    let output = Command::new(env!("CARGO_BIN_EXE_minipy"))
        .args([&format!("--tier2={mode}"), "-c", &program])
        .output()
        .expect("minipy starts");
    assert!(output.status.success(), "`{statement}` failed");
    let printed = String::from_utf8_lossy(&output.stdout);
    Duration::from_nanos(printed.trim().parse().expect("it prints nanoseconds"))
}

fn operations(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("operations");
    group
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(300));

    let mut setup = "";
    for line in include_str!("operations.txt").lines() {
        if let Some(next) = line.strip_prefix("> ") {
            setup = next;
        } else if !line.is_empty() && !line.starts_with('#') {
            for mode in ["off", "on"] {
                group.bench_function(format!("{line}/tier2={mode}"), |bencher| {
                    bencher.iter_custom(|turns| time(mode, setup, line, turns));
                });
            }
        }
    }
}

criterion_group!(benches, operations);
criterion_main!(benches);
