//! `time`.

use std::time::{Duration, Instant};

use minipy_vm::prelude::*;
use minipy_vm::{builtins, poll};
use rustix::time::{ClockId, clock_gettime};

/// How long a sleep may keep Ctrl-C waiting.
const NAP: Duration = Duration::from_millis(20);

pub fn module() -> DictTable {
    builtins::module_dict("time", Time::NATIVES)
}

fn nanoseconds(clock: ClockId) -> i64 {
    let now = clock_gettime(clock);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

struct Time;

#[natives]
impl Time {
    #[leaf]
    fn time_ns() -> i64 {
        nanoseconds(ClockId::Realtime)
    }
    #[leaf]
    fn monotonic_ns() -> i64 {
        nanoseconds(ClockId::Monotonic)
    }
    #[leaf]
    fn perf_counter_ns() -> i64 {
        nanoseconds(ClockId::Monotonic)
    }
    #[leaf]
    fn process_time_ns() -> i64 {
        nanoseconds(ClockId::ProcessCPUTime)
    }
    #[leaf]
    fn time() -> f64 {
        Self::time_ns() as f64 / 1e9
    }
    #[leaf]
    fn monotonic() -> f64 {
        Self::monotonic_ns() as f64 / 1e9
    }
    #[leaf]
    fn perf_counter() -> f64 {
        Self::perf_counter_ns() as f64 / 1e9
    }
    #[leaf]
    fn process_time() -> f64 {
        Self::process_time_ns() as f64 / 1e9
    }

    fn sleep(thread: &mut Thread, seconds: f64) -> PyResult<()> {
        let Ok(duration) = Duration::try_from_secs_f64(seconds) else {
            raise!(ValueError, "sleep length must be non-negative")
        };
        let start = Instant::now();
        while let Some(rest) = duration.checked_sub(start.elapsed()) {
            std::thread::sleep(rest.min(NAP));
            poll::service(thread)?;
        }
        Ok(())
    }
}
