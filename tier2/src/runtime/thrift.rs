//! The budget for compiling: the more has been compiled, the hotter code must be to join it.
//!
//! A trace repays its compiling after a thousand runs or so. A kernel has a few traces, all of which
//! will, so it gets them early. A large program has thousands of places that are only warm, and soon
//! each must prove itself. Work is counted, and not time, so that runs repeat exactly.

use std::cell::Cell;

use crate::params::Params;

/// Work is in recorded bytecode instructions, and each trace costs this many besides.
const WORK_PER_TRACE: usize = 24;
/// Each time that this much has been done, the thresholds rise by their first value.
const WORK_PER_RISE: usize = 1500;
const MAX_RISES: usize = 39;

#[derive(Default)]
pub(super) struct Thrift {
    work: Cell<usize>,
}

impl Thrift {
    pub fn spend(&self, instructions: usize) {
        self.work
            .update(|work| work + WORK_PER_TRACE + instructions);
    }

    /// How many more runs a place must have after `threshold`. One that the user has chosen does not rise.
    pub fn surcharge(&self, params: &Params, threshold: u16) -> u16 {
        if params.threshold != Params::default().threshold {
            return 0;
        }
        let rises = (self.work.get() / WORK_PER_RISE).min(MAX_RISES);
        threshold * rises as u16
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_rise_with_the_work_done_and_then_stay() {
        let params = Params::default();
        let thrift = Thrift::default();
        thrift.spend(100);
        assert_eq!(thrift.surcharge(&params, 10), 0);
        thrift.spend(2 * WORK_PER_RISE);
        assert_eq!(thrift.surcharge(&params, 10), 20);
        thrift.spend(1000 * WORK_PER_RISE);
        assert_eq!(thrift.surcharge(&params, 10), 390);

        let chosen = Params {
            threshold: 2,
            ..params
        };
        assert_eq!(thrift.surcharge(&chosen, 10), 0);
    }
}
