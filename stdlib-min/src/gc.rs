//! `gc`.

use minipy_vm::prelude::*;
use minipy_vm::{builtins, memory, poll};

pub fn module() -> DictTable {
    builtins::module_dict("gc", Gc::NATIVES)
}

struct Gc;

#[natives]
impl Gc {
    fn collect(thread: &mut Thread, #[named] _generation: Option<i64>) -> usize {
        let unreachable = memory::collect(thread);
        poll::run_finalizers(thread);
        unreachable
    }

    fn enable() {
        memory::set_collector_enabled(true)
    }
    fn disable() {
        memory::set_collector_enabled(false)
    }
    fn isenabled() -> bool {
        memory::is_collector_enabled()
    }
}
