//! Modes that make a hidden fault show itself, at the price of speed.
//!
//! A variable of the environment chooses them, because the allocator must know before there is a
//! command line to read, and so that child processes get them too.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bitflags::Flags;

const VARIABLE: &CStr = c"MINIPY_STRESS";

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Stress: u8 {
        /// Each guard of compiled code fails now and then, although it holds.
        const GUARDS = 1;
        /// Cycles are collected at every poll that follows the making of an object.
        const COLLECT = 2;
        /// Starts as `COLLECT`, and collects ever more rarely, so that a long program ends.
        const COLLECT_OFTEN = 4;
        /// Every count is checked at exit.
        const COUNTS = 8;
        /// Each object and buffer is a block of the C library's, which memory checkers can watch.
        const MALLOC = 16;
    }
}

static CHOSEN: AtomicU8 = AtomicU8::new(0);

// SAFETY: the loader calls what is in this section before `main`, and this needs only the C library.
#[unsafe(link_section = ".init_array")]
#[used]
static CHOOSE_AT_LOAD: extern "C" fn() = choose;

extern "C" fn choose() {
    CHOSEN.store(
        Stress::from_environment().map_or(0, |modes| modes.bits()),
        Relaxed,
    );
}

impl Stress {
    /// The [ledger](super::ledger) is open. No variable chooses this, but the allocators test it with the modes, for nothing.
    pub(super) const LEDGER: Self = Self::from_bits_retain(1 << 7);

    pub(super) fn switch_on(self) {
        CHOSEN.fetch_or(self.bits(), Relaxed);
    }

    pub(super) fn switch_off(self) {
        CHOSEN.fetch_and(!self.bits(), Relaxed);
    }

    /// Whether any of these modes is on.
    #[inline(always)]
    pub fn is_on(self) -> bool {
        let is_on = CHOSEN.load(Relaxed) & self.bits() != 0;
        if is_on {
            std::hint::cold_path();
        }
        is_on
    }

    /// `None` if a name is unknown. It must not allocate.
    fn from_environment() -> Option<Self> {
        // SAFETY: `getenv` gives null or a C string, and both callers run before a second thread exists.
        let list = unsafe {
            libc::getenv(VARIABLE.as_ptr())
                .as_ref()
                .map_or(c"", |first| CStr::from_ptr(first))
        };
        let named = |name: &str| {
            Self::FLAGS
                .iter()
                .find(|mode| mode.name().eq_ignore_ascii_case(name))
        };
        list.to_str()
            .ok()?
            .split_terminator(',')
            .map(|name| Some(*named(name)?.value()))
            .collect()
    }

    /// Call at start-up. The error says what the variable may hold.
    pub fn validate() -> Result<(), String> {
        Self::from_environment().map(drop).ok_or_else(|| {
            let names: Vec<_> = Self::FLAGS
                .iter()
                .map(|mode| mode.name().to_lowercase())
                .collect();
            format!(
                "{} must list some of: {}",
                VARIABLE.to_string_lossy(),
                names.join(", ")
            )
        })
    }
}
