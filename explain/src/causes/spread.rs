//! The costs that no one line has: a kind of work that is spread thinly, and compiled code that is lost.

use super::work::{Spread, Work};
use super::{Cause, Diagnosis, Inquiry};
use crate::profile::Time;
use crate::sampler::Activity;

/// A change that costs fewer traces than this is part of warming up.
const MIN_TRACES_LOST: u32 = 8;

impl Inquiry<'_> {
    pub(super) fn across_lines(&self) -> Vec<Diagnosis> {
        let works = self.works.iter();
        let spread = works.filter_map(|(work, spread)| self.if_spread(work, spread));
        spread.chain(self.invalidation()).collect()
    }

    /// It is shown at its hottest line.
    fn if_spread(&self, work: &Work, spread: &Spread) -> Option<Diagnosis> {
        let places = &self.evidence.places;
        let total: Time = spread.values().sum();
        let (&hottest, &most) = spread.iter().max_by_key(|&(_, time)| time)?;
        let hottest = hottest?;
        let is_one_own_line = places.is_own(hottest) && most > total / 2;
        let is_expected = match work.cause {
            // The user's own `import` is charged with all that it loads.
            Cause::MachineCode | Cause::Importing => true,
            Cause::Interpreter => !self.evidence.has_tier2,
            _ => false,
        };
        if is_one_own_line || is_expected {
            return None;
        }
        let elsewhere = match spread.len() - 1 {
            0 => String::new(),
            1 => ", here and in one more place".into(),
            others => format!(", here and in {others} more places"),
        };
        let sentence = format!("the time goes to {}{elsewhere}", work.what);
        Some(work.cause.because(sentence).at(hottest, total))
    }

    /// The change that cost the most traces is charged with their share of the compiling.
    fn invalidation(&self) -> Option<Diagnosis> {
        let revocations = self.evidence.revocations.iter();
        let ((change, place), &lost) = revocations.max_by_key(|&(_, lost)| lost)?;
        if lost < MIN_TRACES_LOST {
            return None;
        }
        let compiled = self.evidence.traces.iter().count() as u64;
        let compiling = self.evidence.profile.whole.of(Activity::Compiler);
        let time = u64::from(compiling) * u64::from(lost) / compiled;
        let sentence = format!("{change}, which has thrown compiled code away {lost} times");
        Some(
            Cause::Invalidation
                .because(sentence)
                .at((*place)?, time as Time),
        )
    }
}
