//! Sorting by integers that stand for the keys, which is much quicker than comparing the keys.
//!
//! A number's rank decides its place. A string is ranked by its first few bytes, and a tuple or a list by
//! its first item. The entries that tie are then ranked by the next few bytes, or by the next item.

use super::{Entry, merge};
use crate::prelude::*;
use crate::protocol::number::MAX_EXACT;

/// Fewer entries are sorted sooner by comparing them.
const MIN_WORTH_RANKING: usize = 5;
/// Keys that still tie after this many rounds are compared.
const MAX_ROUNDS: usize = 24;
/// A rank holds this many bytes of a string, and then says how many of them there were.
const BYTES_IN_RANK: usize = 7;

/// What of each key a round looks at.
#[derive(Clone, Copy)]
struct Round {
    number: usize,
    /// The item, if the keys are tuples or lists.
    column: Option<usize>,
    /// How many bytes of a string the earlier rounds have seen.
    offset: usize,
}

/// What a round has found its parts of the keys to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parts {
    Numbers,
    /// Their ranks are only rough, so those that tie are compared.
    LongIntegers,
    Strings,
}

#[derive(Clone, Copy)]
struct Ranking<'a> {
    thread: &'a Thread,
    keys: &'a [Value],
}

/// `None` if comparing the keys could fail or run Python code. The entries are then in no order.
pub(super) fn sort(thread: &Thread, keys: &[Value], entries: &mut [Entry]) -> Option<()> {
    let ranking = Ranking { thread, keys };
    let are_lists = keys.iter().all(Value::is_exactly::<List>);
    let are_tuples = || keys.iter().all(|key| protocol::tuple_items(key).is_some());
    let first = Round {
        number: 0,
        column: (are_lists || are_tuples()).then_some(0),
        offset: 0,
    };
    ranking.sort(entries, first)
}

impl Ranking<'_> {
    fn sort(self, entries: &mut [Entry], round: Round) -> Option<()> {
        let is_worthwhile = entries.len() >= MIN_WORTH_RANKING && round.number < MAX_ROUNDS;
        let Some(parts) = is_worthwhile.then(|| self.rank(entries, round)).flatten() else {
            return self.sort_by_comparing(entries);
        };
        entries.sort_by_key(|entry| entry.rank);
        if parts == Parts::Numbers && round.column.is_none() {
            return Some(());
        }

        let ties = entries.chunk_by_mut(|a, b| a.rank == b.rank);
        for tied in ties.filter(|tied| tied.len() > 1) {
            if parts == Parts::LongIntegers {
                self.sort_by_comparing(tied)?;
                continue;
            }
            let goes_on =
                parts == Parts::Strings && usize::from(tied[0].rank as u8) > BYTES_IN_RANK;
            let (column, offset) = match round.column {
                column if goes_on => (column, round.offset + BYTES_IN_RANK),
                Some(column) => (Some(column + 1), 0),
                None => continue,
            };
            let number = round.number + 1;
            self.sort(
                tied,
                Round {
                    number,
                    column,
                    offset,
                },
            )?;
        }
        Some(())
    }

    #[inline(never)]
    fn sort_by_comparing(self, entries: &mut [Entry]) -> Option<()> {
        let is_less = |a: Entry, b: Entry| {
            let order =
                protocol::unobserved_order(self.thread, &self.keys[a.index], &self.keys[b.index]);
            order.map(|order| order.is_lt()).ok_or(())
        };
        merge::sort(entries, is_less).ok()
    }

    /// `None` unless the parts are all of one kind.
    fn rank(self, entries: &mut [Entry], round: Round) -> Option<Parts> {
        let text = |part: &Value| Some(bytes_rank(part.exact::<Str>()?.as_bytes(), round.offset));
        let bytes = |part: &Value| Some(bytes_rank(&part.exact::<Bytes>()?.0, round.offset));
        if self.rank_by(entries, round, Value::small_int) || self.rank_by(entries, round, real_rank)
        {
            Some(Parts::Numbers)
        } else if self.rank_by(entries, round, long_rank) {
            Some(Parts::LongIntegers)
        } else if self.rank_by(entries, round, text) || self.rank_by(entries, round, bytes) {
            Some(Parts::Strings)
        } else {
            None
        }
    }

    /// Tells whether each entry's part has a rank.
    #[inline(always)]
    fn rank_by(
        self,
        entries: &mut [Entry],
        round: Round,
        rank_of: impl Fn(&Value) -> Option<i64>,
    ) -> bool {
        for entry in entries {
            let key = &self.keys[entry.index];
            let part = match round.column {
                Some(column) => protocol::items(self.thread, key).and_then(|it| it.get(column)),
                None => Some(key),
            };
            match part.and_then(&rank_of) {
                Some(rank) => entry.rank = rank,
                None => return false,
            }
        }
        true
    }
}

/// Integers in the order of the floats, among which the two zeros are one.
#[inline(always)]
fn real_rank(part: &Value) -> Option<i64> {
    let float = match part.small_int().or(part.as_bool().map(i64::from)) {
        Some(int) => (int.abs() <= MAX_EXACT).then_some(int as f64)?,
        None => part.exact_float().filter(|float| !float.is_nan())?,
    };
    let bits = (float + 0.0).to_bits() as i64;
    Some(if bits < 0 { bits ^ i64::MAX } else { bits })
}

/// An integer's length in bits and then its leading bits, as in a float.
fn long_rank(part: &Value) -> Option<i64> {
    /// The rest of the word is enough for any length.
    const LEADING_BITS: u32 = 28;

    let int = part.as_int().filter(|_| part.class().is_built_in)?;
    let (sign, words) = int.as_sign_words();
    let top = match *words {
        [] => return Some(0),
        [only] => u128::from(only) << u64::BITS,
        [.., low, high] => u128::from(high) << u64::BITS | u128::from(low),
    };
    let leading = (top << top.leading_zeros() >> (u128::BITS - LEADING_BITS)) as i64;
    let length = protocol::number::bit_length(&int) as i64;
    let rank = length << LEADING_BITS | leading;
    Some(if sign == dashu_int::Sign::Negative {
        -rank
    } else {
        rank
    })
}

/// The low byte is how many bytes are left, or one more than a rank holds if it is more than that.
#[inline(always)]
fn bytes_rank(bytes: &[u8], offset: usize) -> i64 {
    let rest = &bytes[offset..];
    let word = match rest.first_chunk() {
        Some(&word) => u64::from_be_bytes(word) & !0xFF,
        None => {
            let place = |(at, &byte): (usize, &u8)| u64::from(byte) << (8 * (BYTES_IN_RANK - at));
            rest.iter().enumerate().map(place).sum()
        }
    };
    (word | rest.len().min(BYTES_IN_RANK + 1) as u64) as i64 ^ i64::MIN
}
