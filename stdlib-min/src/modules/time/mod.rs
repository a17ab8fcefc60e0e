//! `time`: clocks, sleeping, and dates.

mod clocks;
mod dates;

pub use dates::struct_time;
use minipy_vm::prelude::*;

use crate::support::constants::constants;

pub fn module() -> Namespace {
    let clock_ids = constants! {
        CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_BOOTTIME CLOCK_TAI
        CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID
    };
    Namespace::new("time")
        .functions(clocks::Clocks::NATIVES)
        .functions(dates::Dates::NATIVES)
        .classes([dates::struct_time()])
        .values(clock_ids)
        .values(dates::zone_attributes())
        .value("_STRUCT_TM_ITEMS", dates::FIELD_COUNT)
}
