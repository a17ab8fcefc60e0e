//! The figures of a profile. Functions are known here only by their numbers.

use std::collections::BTreeMap;

/// Of one function, or of its calls from one other. Times are in the timer's units.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub calls: u64,
    pub recursive_calls: u64,
    /// With the calls that it made. A recursive call is not counted twice.
    pub whole_time: f64,
    pub own_time: f64,
    /// How many of the calls are in progress.
    depth: u32,
}

impl Figures {
    fn end_call(&mut self, whole_time: f64, own_time: f64) {
        self.depth -= 1;
        self.calls += 1;
        self.own_time += own_time;
        if self.depth == 0 {
            self.whole_time += whole_time;
        } else {
            self.recursive_calls += 1;
        }
    }
}

#[derive(Clone, Default)]
pub struct Entry {
    pub figures: Figures,
    pub callees: BTreeMap<usize, Figures>,
}

struct Call {
    function: usize,
    start: f64,
    time_in_callees: f64,
}

#[derive(Default)]
pub struct Tally {
    pub entries: Vec<Entry>,
    stack: Vec<Call>,
}

impl Tally {
    pub fn enter(&mut self, function: usize, now: f64) {
        if function >= self.entries.len() {
            self.entries.resize_with(function + 1, Entry::default);
        }
        self.entries[function].figures.depth += 1;
        if let Some(caller) = self.stack.last() {
            let callees = &mut self.entries[caller.function].callees;
            callees.entry(function).or_default().depth += 1;
        }
        self.stack.push(Call {
            function,
            start: now,
            time_in_callees: 0.0,
        });
    }

    /// Tells whether a call was in progress. Those that began before the profile did are not.
    pub fn leave(&mut self, now: f64) -> bool {
        let Some(call) = self.stack.pop() else {
            return false;
        };
        let whole_time = now - call.start;
        let own_time = whole_time - call.time_in_callees;
        let figures = &mut self.entries[call.function].figures;
        figures.end_call(whole_time, own_time);

        if let Some(caller) = self.stack.last_mut() {
            caller.time_in_callees += whole_time;
            let callees = &mut self.entries[caller.function].callees;
            let figures = callees.entry(call.function).or_default();
            figures.end_call(whole_time, own_time);
        }
        true
    }
}
