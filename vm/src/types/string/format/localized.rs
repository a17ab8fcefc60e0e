//! The format code `n`, once a program has chosen a locale.

use crate::Late;
use crate::prelude::*;

/// How the locale writes numbers. `locale.setlocale` keeps it up to date.
pub static NUMERIC_LOCALE: Late<Option<NumericLocale>> = Late::new();

#[derive(Default)]
pub struct NumericLocale {
    pub point: TextBuf,
    pub separator: TextBuf,
    /// From the right. The last one repeats, and one of 127 or more ends the grouping.
    pub group_sizes: Vec<u8>,
}

impl NumericLocale {
    /// The digits with separators, after as many zeros as it takes to reach the width.
    pub(super) fn grouped(&self, digits: &str, width: usize) -> TextBuf {
        let repeated = self.group_sizes.last().into_iter().cycle();
        let sizes = self.group_sizes.iter().chain(repeated);
        let mut sizes = sizes.take_while(|&&size| size < i8::MAX as u8).copied();

        let mut backward: Vec<CodePoint> = Vec::new();
        let mut room = sizes.next();
        for (index, digit) in digits
            .chars()
            .rev()
            .chain(std::iter::repeat('0'))
            .enumerate()
        {
            if index >= digits.len() && backward.len() >= width {
                break;
            }
            if room == Some(0) {
                backward.extend(Vec::from_iter(self.separator.code_points()).iter().rev());
                room = sizes.next();
            }
            backward.push(digit.into());
            room = room.map(|room| room.saturating_sub(1));
        }
        backward.into_iter().rev().collect()
    }

    /// What follows a number's whole part, with the locale's decimal point.
    pub(super) fn fraction(&self, rest: &str) -> TextBuf {
        match rest.strip_prefix('.') {
            Some(digits) => text!("{}{digits}", self.point),
            None => rest.into(),
        }
    }
}
