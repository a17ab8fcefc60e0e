//! The time summed across lines: by cause, by package and module, and by import.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::author::Author;
use super::{Cost, Invalidation, Part};
use crate::origins::{Origin, Owner};
use crate::places::Place;
use crate::profile::Time;

const MAX_INVALIDATIONS: usize = 10;

impl Author<'_> {
    pub(super) fn causes(&self) -> Vec<Cost> {
        let works = self.works.iter();
        let totals = works.map(|(work, spread)| (work, spread.values().sum()));
        let mut costs = Vec::new();
        for (work, share) in self.ranked_above(0.0, totals) {
            costs.push(Cost {
                cause: work.cause,
                what: work.what.clone(),
                share,
            });
        }
        costs
    }

    pub(super) fn packages(&self) -> Vec<Part> {
        self.parts(self.interrupted(), Origin::package)
    }

    pub(super) fn modules(&self) -> Vec<Part> {
        self.parts(self.interrupted(), |origin| &origin.module)
    }

    pub(super) fn imports(&self) -> Vec<Part> {
        let times = self.evidence.profile.by_import.iter();
        self.parts(times.map(|(&place, &time)| (place, time)), |origin| {
            &origin.module
        })
    }

    fn interrupted(&self) -> impl Iterator<Item = (Place, Time)> {
        let moments = self.evidence.profile.by_moment.iter();
        moments.filter_map(|(moment, &time)| Some((moment.place?, time)))
    }

    fn parts(
        &self,
        times: impl Iterator<Item = (Place, Time)>,
        name_of: fn(&Origin) -> &str,
    ) -> Vec<Part> {
        let mut sums = BTreeMap::<(&str, Owner), Time>::new();
        for (place, time) in times {
            let origin = self.evidence.places.origin(place);
            *sums.entry((name_of(origin), origin.owner)).or_default() += time;
        }
        let mut parts = Vec::new();
        for ((name, owner), share) in self.ranked_above(0.0, sums) {
            parts.push(Part {
                name: name.into(),
                owner,
                share,
            });
        }
        parts
    }

    pub(super) fn invalidations(&self) -> Vec<Invalidation> {
        let mut invalidations = Vec::new();
        for ((change, place), &traces) in &self.evidence.revocations {
            invalidations.push(Invalidation {
                change: change.clone(),
                at: place.map(|place| self.locate(place)),
                traces,
            });
        }
        invalidations.sort_by_key(|invalidation| Reverse(invalidation.traces));
        invalidations.truncate(MAX_INVALIDATIONS);
        invalidations
    }
}
