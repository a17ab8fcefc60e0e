//! Counts primes with the sieve of Eratosthenes.

use std::hint::black_box;

const LIMIT: usize = 1_000_000;
const ROUNDS: usize = 20;

fn count_primes(limit: usize) -> usize {
    let mut is_composite = vec![false; limit];
    let mut count = 0;
    for n in 2..limit {
        if !is_composite[n] {
            count += 1;
            for multiple in (n * n..limit).step_by(n) {
                is_composite[multiple] = true;
            }
        }
    }
    count
}

pub fn run() -> String {
    let counts = (0..ROUNDS).map(|extra| count_primes(black_box(LIMIT + extra)));
    counts.sum::<usize>().to_string()
}
