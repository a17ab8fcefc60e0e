//! Multiplies square matrices that are vectors of rows.

use std::hint::black_box;

const SIZE: usize = 200;
const ROUNDS: usize = 8;

type Matrix = Vec<Vec<f64>>;

fn matrix(seed: usize) -> Matrix {
    let row = |i| (0..SIZE).map(move |j| ((i * seed + j) % 17) as f64 / 16.0);
    (0..SIZE).map(|i| row(i).collect()).collect()
}

/// The result is made first. With a call in the loop, LLVM would keep `total` in memory.
fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let mut result = vec![vec![0.0; SIZE]; SIZE];
    for (row, sums) in a.iter().zip(&mut result) {
        for (j, sum) in sums.iter_mut().enumerate() {
            let mut total = 0.0;
            for (item, other_row) in row.iter().zip(b) {
                total += item * other_row[j];
            }
            *sum = total;
        }
    }
    result
}

pub fn run() -> String {
    let mut trace = 0.0;
    for seed in 0..black_box(ROUNDS) {
        let c = product(&matrix(seed + 2), &matrix(seed + 3));
        for (i, row) in c.iter().enumerate() {
            trace += row[i];
        }
    }
    format!("{trace:.6}")
}
