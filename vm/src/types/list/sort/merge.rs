//! Tim Peters's adaptive merge sort, with Munro and Wild's order of merges ("powersort").
//!
//! A program can see each comparison, and what is left when one fails or when its order is not
//! total. So this asks what CPython 3.14 asks, in the same order. It never loses an item.

/// Shorter runs are first lengthened by insertion.
const MAX_MIN_RUN: usize = 64;
/// Galloping goes on while it moves this many items at a time.
const MIN_GALLOP: usize = 7;

/// A sorted stretch that has not been merged yet.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    length: usize,
    /// The depth of its boundary with the next run, in a balanced tree over all the items.
    power: u32,
}

struct Sorter<T, F> {
    is_less: F,
    /// How many times in a row one run must win before a merge starts to gallop.
    min_gallop: usize,
    /// A copy of the shorter run of a merge.
    saved: Vec<T>,
}

pub(super) fn sort<T: Copy, E>(
    items: &mut [T],
    is_less: impl FnMut(T, T) -> Result<bool, E>,
) -> Result<(), E> {
    if items.len() < 2 {
        return Ok(());
    }
    let mut sorter = Sorter {
        is_less,
        min_gallop: MIN_GALLOP,
        saved: Vec::new(),
    };
    let min_run = min_run(items.len());
    if min_run == items.len() {
        sorter.make_run(items, min_run)?;
        return Ok(());
    }

    let mut runs: Vec<Run> = Vec::new();
    let mut start = 0;
    while start < items.len() {
        let length = sorter.make_run(&mut items[start..], min_run)?;
        if let Some(&last) = runs.last() {
            let power = boundary_power(last, length, items.len());
            while let [.., before, _] = runs[..]
                && before.power > power
            {
                let at = runs.len() - 2;
                sorter.merge_runs(items, &mut runs, at)?;
            }
            runs.last_mut().expect("merging leaves one").power = power;
        }
        runs.push(Run {
            start,
            length,
            power: 0,
        });
        start += length;
    }

    while runs.len() > 1 {
        let at = match runs[..] {
            [.., first, _, third] if first.length < third.length => runs.len() - 3,
            _ => runs.len() - 2,
        };
        sorter.merge_runs(items, &mut runs, at)?;
    }
    Ok(())
}

/// A length that divides the items into a power of two of runs, or a few less.
fn min_run(mut count: usize) -> usize {
    let mut has_remainder = false;
    while count >= MAX_MIN_RUN {
        has_remainder |= count % 2 == 1;
        count /= 2;
    }
    count + usize::from(has_remainder)
}

/// The first bit in which the two runs' midpoints differ, as fractions of the total.
fn boundary_power(left: Run, right_length: usize, total: usize) -> u32 {
    // Doubled, the midpoints are whole.
    let mut first = 2 * left.start + left.length;
    let mut second = first + left.length + right_length;
    let mut power = 1;
    while first >= total || second < total {
        if first >= total {
            first -= total;
            second -= total;
        }
        first *= 2;
        second *= 2;
        power += 1;
    }
    power
}

/// How many items pass a test that only those at the start pass. The search spreads out from `hint`
/// in steps that double, and then bisects.
fn gallop<T: Copy, E>(
    items: &[T],
    hint: usize,
    mut is_before: impl FnMut(T) -> Result<bool, E>,
) -> Result<usize, E> {
    let mut passed = 0;
    let mut offset = 1;
    let (mut low, mut high) = if is_before(items[hint])? {
        let reach = items.len() - hint;
        while offset < reach && is_before(items[hint + offset])? {
            (passed, offset) = (offset, 2 * offset + 1);
        }
        (hint + passed + 1, hint + offset.min(reach))
    } else {
        let reach = hint + 1;
        while offset < reach && !is_before(items[hint - offset])? {
            (passed, offset) = (offset, 2 * offset + 1);
        }
        (reach - offset.min(reach), hint - passed)
    };
    while low < high {
        let middle = low.midpoint(high);
        if is_before(items[middle])? {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Ok(low)
}

/// How many items each run of a merge has left.
struct Left {
    first: usize,
    second: usize,
}

impl<T: Copy, E, F: FnMut(T, T) -> Result<bool, E>> Sorter<T, F> {
    /// Sorts at least the first `min_run` items, or all there are, and gives how many it did.
    fn make_run(&mut self, items: &mut [T], min_run: usize) -> Result<usize, E> {
        let sorted = self.natural_run(items)?;
        let length = sorted.max(min_run.min(items.len()));
        for next in sorted..length {
            let mut low = 0;
            let mut high = next;
            while low < high {
                let middle = low.midpoint(high);
                if (self.is_less)(items[next], items[middle])? {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            let item = items[next];
            items.copy_within(low..next, low + 1);
            items[low] = item;
        }
        Ok(length)
    }

    /// Finds the run that the items start with, makes it ascend, and gives its length.
    fn natural_run(&mut self, items: &mut [T]) -> Result<usize, E> {
        let mut end = self.ascend_from(items, 1)?;
        if end >= items.len() || end > 1 && (self.is_less)(items[0], items[end - 1])? {
            return Ok(end);
        }

        // It descends. Each stretch of equal items is reversed twice, to keep its order.
        items[..end].reverse();
        let mut stretch = end;
        end += 1;
        while end < items.len() {
            if (self.is_less)(items[end], items[end - 1])? {
                items[stretch..end].reverse();
                stretch = end;
            } else if (self.is_less)(items[end - 1], items[end])? {
                break;
            }
            end += 1;
        }
        items[stretch..end].reverse();
        items[..end].reverse();
        self.ascend_from(items, end)
    }

    fn ascend_from(&mut self, items: &[T], mut end: usize) -> Result<usize, E> {
        while end < items.len() && !(self.is_less)(items[end], items[end - 1])? {
            end += 1;
        }
        Ok(end)
    }

    /// Merges the run at this place on the stack with the next.
    fn merge_runs(&mut self, items: &mut [T], runs: &mut Vec<Run>, at: usize) -> Result<(), E> {
        let first = runs[at];
        let second = runs.remove(at + 1);
        runs[at].length += second.length;
        let middle = second.start;

        // What is in place already, at either end, takes no part.
        let least = items[middle];
        let is_less = &mut self.is_less;
        let settled = gallop(&items[first.start..middle], 0, |item| {
            Ok(!is_less(least, item)?)
        })?;
        if settled == first.length {
            return Ok(());
        }
        let greatest = items[middle - 1];
        let later = &items[middle..middle + second.length];
        let mut left = Left {
            first: first.length - settled,
            second: gallop(later, second.length - 1, |item| is_less(item, greatest))?,
        };
        if left.second == 0 {
            return Ok(());
        }

        // Whether or not a comparison fails, what is left of the saved run fills the gap.
        let items = &mut items[middle - left.first..middle + left.second];
        if left.first <= left.second {
            items[..left.first].clone_into(&mut self.saved);
            let outcome = self.merge_upward(items, &mut left);
            let gap_end = items.len() - left.second;
            let rest = &self.saved[self.saved.len() - left.first..];
            items[gap_end - left.first..gap_end].copy_from_slice(rest);
            outcome
        } else {
            items[left.first..].clone_into(&mut self.saved);
            let outcome = self.merge_downward(items, &mut left);
            items[left.first..][..left.second].copy_from_slice(&self.saved[..left.second]);
            outcome
        }
    }

    /// Fills `items` from the start. The first run has been saved, and its last item goes last.
    fn merge_upward(&mut self, items: &mut [T], left: &mut Left) -> Result<(), E> {
        let saved = &self.saved;
        let is_less = &mut self.is_less;
        let end = items.len();
        let take_first = |items: &mut [T], left: &mut Left, count: usize| {
            let taken = &saved[saved.len() - left.first..][..count];
            items[end - left.first - left.second..][..count].copy_from_slice(taken);
            left.first -= count;
        };
        let take_second = |items: &mut [T], left: &mut Left, count: usize| {
            let from = end - left.second;
            items.copy_within(from..from + count, from - left.first);
            left.second -= count;
        };
        let is_open = |left: &Left| left.first > 1 && left.second > 0;

        take_second(items, left, 1);
        'merging: while is_open(left) {
            let mut first_wins = 0;
            let mut second_wins = 0;
            while first_wins.max(second_wins) < self.min_gallop {
                if is_less(items[end - left.second], saved[saved.len() - left.first])? {
                    take_second(items, left, 1);
                    (first_wins, second_wins) = (0, second_wins + 1);
                } else {
                    take_first(items, left, 1);
                    (first_wins, second_wins) = (first_wins + 1, 0);
                }
                if !is_open(left) {
                    break 'merging;
                }
            }

            self.min_gallop += 1;
            loop {
                self.min_gallop = (self.min_gallop - 1).max(1);
                let next = items[end - left.second];
                let rest = &saved[saved.len() - left.first..];
                first_wins = gallop(rest, 0, |item| Ok(!is_less(next, item)?))?;
                take_first(items, left, first_wins);
                if !is_open(left) {
                    break 'merging;
                }
                take_second(items, left, 1);
                if !is_open(left) {
                    break 'merging;
                }

                let next = saved[saved.len() - left.first];
                second_wins = gallop(&items[end - left.second..], 0, |item| is_less(item, next))?;
                take_second(items, left, second_wins);
                if !is_open(left) {
                    break 'merging;
                }
                take_first(items, left, 1);
                if !is_open(left) {
                    break 'merging;
                }
                if first_wins.max(second_wins) < MIN_GALLOP {
                    break;
                }
            }
            self.min_gallop += 1;
        }
        take_second(items, left, left.second);
        Ok(())
    }

    /// Fills `items` from the end. The second run has been saved, and its first item goes first.
    fn merge_downward(&mut self, items: &mut [T], left: &mut Left) -> Result<(), E> {
        let saved = &self.saved;
        let is_less = &mut self.is_less;
        let take_first = |items: &mut [T], left: &mut Left, count: usize| {
            left.first -= count;
            items.copy_within(left.first..left.first + count, left.first + left.second);
        };
        let take_second = |items: &mut [T], left: &mut Left, count: usize| {
            left.second -= count;
            let taken = &saved[left.second..][..count];
            items[left.first + left.second..][..count].copy_from_slice(taken);
        };
        let is_open = |left: &Left| left.first > 0 && left.second > 1;

        take_first(items, left, 1);
        'merging: while is_open(left) {
            let mut first_wins = 0;
            let mut second_wins = 0;
            while first_wins.max(second_wins) < self.min_gallop {
                if is_less(saved[left.second - 1], items[left.first - 1])? {
                    take_first(items, left, 1);
                    (first_wins, second_wins) = (first_wins + 1, 0);
                } else {
                    take_second(items, left, 1);
                    (first_wins, second_wins) = (0, second_wins + 1);
                }
                if !is_open(left) {
                    break 'merging;
                }
            }

            self.min_gallop += 1;
            loop {
                self.min_gallop = (self.min_gallop - 1).max(1);
                let next = saved[left.second - 1];
                let rest = &items[..left.first];
                let kept = gallop(rest, left.first - 1, |item| Ok(!is_less(next, item)?))?;
                first_wins = left.first - kept;
                take_first(items, left, first_wins);
                if !is_open(left) {
                    break 'merging;
                }
                take_second(items, left, 1);
                if !is_open(left) {
                    break 'merging;
                }

                let next = items[left.first - 1];
                let rest = &saved[..left.second];
                let kept = gallop(rest, left.second - 1, |item| is_less(item, next))?;
                second_wins = left.second - kept;
                take_second(items, left, second_wins);
                if !is_open(left) {
                    break 'merging;
                }
                take_first(items, left, 1);
                if !is_open(left) {
                    break 'merging;
                }
                if first_wins.max(second_wins) < MIN_GALLOP {
                    break;
                }
            }
            self.min_gallop += 1;
        }
        take_first(items, left, left.first);
        Ok(())
    }
}
