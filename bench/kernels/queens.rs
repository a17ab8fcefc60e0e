//! Counts the ways to place queens on a board, by backtracking.

use std::hint::black_box;

const SIZE: usize = 12;

fn count(row: usize, columns: &mut [bool], rising: &mut [bool], falling: &mut [bool]) -> u64 {
    if row == SIZE {
        return 1;
    }
    let mut ways = 0;
    for column in 0..SIZE {
        let up = row + column;
        let down = row + SIZE - column;
        if columns[column] || rising[up] || falling[down] {
            continue;
        }
        (columns[column], rising[up], falling[down]) = (true, true, true);
        ways += count(row + 1, columns, rising, falling);
        (columns[column], rising[up], falling[down]) = (false, false, false);
    }
    ways
}

pub fn run() -> String {
    let mut columns = [false; SIZE];
    let mut rising = [false; 2 * SIZE];
    let mut falling = [false; 2 * SIZE];
    count(black_box(0), &mut columns, &mut rising, &mut falling).to_string()
}
