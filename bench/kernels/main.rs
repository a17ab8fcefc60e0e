//! The distance to the limit: how many times as long minipy takes as plain Rust, on the same algorithm.
//!
//! minipy's time is that of its whole process, with start-up and compiling. Both must print the same.

mod bodies;
mod matrix_product;
mod queens;
mod sieve;

use std::process::Command;
use std::time::Instant;

/// Gives what its twin in Python prints.
type Kernel = fn() -> String;

const KERNELS: [(&str, Kernel); 4] = [
    ("matrix_product", matrix_product::run),
    ("queens", queens::run),
    ("sieve", sieve::run),
    ("bodies", bodies::run),
];
const RUNS: usize = 7;

fn in_minipy(name: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_minipy"))
        .arg(format!("bench/kernels/{name}.py"))
        .output()
        .expect("minipy starts");
    String::from_utf8_lossy(&output.stdout).trim().into()
}

/// The least of some runs, in milliseconds.
fn time(run: impl Fn() -> String, expected: &str) -> f64 {
    let once = |_| {
        let start = Instant::now();
        assert_eq!(run(), expected);
        1000.0 * start.elapsed().as_secs_f64()
    };
    (0..RUNS).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    println!("{:16}{:>10}{:>10}{:>8}", "", "Rust", "minipy", "ratio");
    let mut product = 1.0;
    for (name, in_rust) in KERNELS {
        let expected = in_rust();
        let rust = time(in_rust, &expected);
        let python = time(|| in_minipy(name), &expected);
        let ratio = python / rust;
        println!("{name:16}{rust:7.1} ms{python:7.1} ms{ratio:8.2}");
        product *= ratio;
    }
    let mean = product.powf(1.0 / KERNELS.len() as f64);
    println!("{:36}{mean:8.2}", "geometric mean");
}
