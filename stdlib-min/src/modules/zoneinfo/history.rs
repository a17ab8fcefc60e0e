//! All that a zone's file says: the changes of its clocks so far, and the rule for those to come.

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, import};

use super::Period;
use super::rule::{Rule, USUAL_SUMMER_OFFSET};
use crate::modules::datetime::Moment;

/// A change of the clocks.
struct Transition {
    timestamp: i64,
    /// The local reading from which it counts, for a time without `fold` and for one with.
    readings: [i64; 2],
    /// Which of the periods it starts.
    period: usize,
}

pub struct History {
    periods: Vec<Period>,
    /// The period before any transition.
    earliest: usize,
    transitions: Vec<Transition>,
    rule: Rule,
}

traverse!(History, [periods, rule]);

/// The columns of a file, as the library gives them.
struct Table {
    /// For each transition.
    timestamps: Vec<i64>,
    starts: Vec<usize>,
    /// For each period.
    offsets: Vec<i64>,
    is_summer: Vec<bool>,
    names: Vec<Value>,
    rule: Value,
}

fn column<T: for<'a> FromArg<'a>>(thread: &mut Thread, values: &Value) -> PyResult<Vec<T>> {
    let values = protocol::collect(thread, values)?;
    values
        .iter()
        .map(|value| T::from_arg(thread, value, "ZoneInfo"))
        .collect()
}

impl Table {
    fn read(thread: &mut Thread, file: &Value) -> PyResult<Self> {
        let data = import::call_in(
            thread,
            "zoneinfo._common",
            "load_data",
            std::slice::from_ref(file),
        )?;
        let Some([starts, timestamps, offsets, is_summer, names, rule]) =
            data.downcast::<Tuple>().map(|data| data.items())
        else {
            raise!(
                ValueError,
                "Invalid data result type: {}",
                protocol::repr(thread, &data)?
            )
        };
        let table = Self {
            timestamps: column(thread, timestamps)?,
            starts: column::<i64>(thread, starts)?
                .into_iter()
                .map(|start| start as usize)
                .collect(),
            offsets: column::<i32>(thread, offsets)?
                .into_iter()
                .map(i64::from)
                .collect(),
            is_summer: column(thread, is_summer)?,
            names: protocol::collect(thread, names)?,
            rule: rule.clone(),
        };

        let periods = table.offsets.len();
        if let Some(start) = table.starts.iter().find(|&&start| start >= periods) {
            raise!(
                ValueError,
                "Invalid transition index found while reading TZif: {start}"
            );
        }
        if table.starts.len() != table.timestamps.len()
            || [table.is_summer.len(), table.names.len()] != [periods; 2]
        {
            raise!(ValueError, "Invalid TZif file: its tables differ in length");
        }
        Ok(table)
    }

    /// A file does not say how much of an offset is due to summer time. So that is taken to be
    /// the difference from the standard time before the period, or else from that after it.
    fn summer_offsets(&self) -> Vec<i64> {
        let mut found = vec![0; self.offsets.len()];
        for (index, &period) in self.starts.iter().enumerate().skip(1) {
            if !self.is_summer[period] || found[period] != 0 {
                continue;
            }
            let ahead_of = |&other: &usize| {
                let difference = self.offsets[period] - self.offsets[other];
                (!self.is_summer[other] && difference != 0).then_some(difference)
            };
            let after = self
                .starts
                .get(index + 1)
                .filter(|_| period + 1 < found.len());
            let difference = ahead_of(&self.starts[index - 1]).or_else(|| ahead_of(after?));
            found[period] = difference.unwrap_or(0);
        }

        for (offset, &is_summer) in found.iter_mut().zip(&self.is_summer) {
            if is_summer && *offset == 0 {
                *offset = USUAL_SUMMER_OFFSET;
            }
        }
        found
    }

    fn transitions(&self) -> Vec<Transition> {
        let before = std::iter::once(&0).chain(&self.starts);
        let changes = self.timestamps.iter().zip(before.zip(&self.starts));
        let transition = |(&timestamp, (&before, &period)): (&i64, (&usize, &usize))| {
            let (old, new) = (self.offsets[before], self.offsets[period]);
            Transition {
                timestamp,
                readings: [old.max(new), old.min(new)]
                    .map(|offset| timestamp.saturating_add(offset)),
                period,
            }
        };
        changes.map(transition).collect()
    }
}

impl History {
    pub fn read(thread: &mut Thread, file: &Value) -> PyResult<Box<Self>> {
        let table = Table::read(thread, file)?;
        let details = table
            .offsets
            .iter()
            .zip(table.summer_offsets())
            .zip(&table.names);
        let periods = Vec::from_iter(
            details.map(|((&offset, summer), name)| Period::new(offset, summer, name.clone())),
        );

        let last = table.starts.last().map(|&period| &periods[period]);
        let rule = if protocol::truth(thread, &table.rule)? {
            Rule::parse(thread, &table.rule)?
        } else if let Some(last) = last.or(periods.last()) {
            Rule::fixed(last.clone())
        } else {
            raise!(ValueError, "No time zone information found.")
        };

        let first_standard = table.is_summer.iter().position(|is_summer| !is_summer);
        Ok(Box::new(Self {
            earliest: first_standard.unwrap_or(0),
            transitions: table.transitions(),
            periods,
            rule,
        }))
    }

    /// Its period, if it never changes.
    pub fn only_period(&self) -> Option<&Period> {
        let period = self.rule.only_period()?;
        let is_same = |other: &Period| {
            other.offset == period.offset
                && **other.summer_offset == **period.summer_offset
                && protocol::plainly_equal(&other.name, &period.name) == Some(true)
        };
        (self.periods.len() <= 1 && self.periods.iter().all(is_same)).then_some(period)
    }

    /// The period once this many transitions have passed. There is at least one to come, or past.
    fn after(&self, passed: usize) -> &Period {
        match passed.checked_sub(1) {
            Some(last) => &self.periods[self.transitions[last].period],
            None => &self.periods[self.earliest],
        }
    }

    /// The period in which the zone's clocks show this.
    pub fn showing(&self, local: &Moment) -> &Period {
        let reading = local.reading();
        let start = |transition: &Transition| transition.readings[usize::from(local.fold())];
        if self
            .transitions
            .last()
            .is_none_or(|last| reading > start(last))
        {
            return self.rule.showing(local);
        }
        self.after(
            self.transitions
                .partition_point(|transition| start(transition) <= reading),
        )
    }

    /// The period at a time in UTC, and whether the clocks are then showing something for the second time.
    pub fn at(&self, universal: &Moment) -> (&Period, bool) {
        let now = universal.reading();
        let passed = self
            .transitions
            .partition_point(|transition| transition.timestamp <= now);
        let (period, is_repeat) = match self.transitions.last() {
            Some(last) if now <= last.timestamp => (self.after(passed), false),
            _ => self.rule.at(universal),
        };

        let follows_setback = passed.checked_sub(1).is_some_and(|last| {
            let setback = self.after(last).offset - period.offset;
            now.saturating_sub(self.transitions[last].timestamp) < setback
        });
        (period, is_repeat || follows_setback)
    }
}
