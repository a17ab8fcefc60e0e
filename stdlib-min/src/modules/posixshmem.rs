//! `_posixshmem`: the named blocks of `multiprocessing.shared_memory`.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::fs::Mode;
use rustix::shm;

use crate::support::path::Path;
use crate::syscall::Fd;

pub fn module() -> Namespace {
    Namespace::new("_posixshmem").functions(SharedMemory::NATIVES)
}

struct SharedMemory;

#[natives]
impl SharedMemory {
    /// Open a block of shared memory, and return its file descriptor.
    #[named]
    #[defaults = "mode=511"]
    fn shm_open(
        thread: &mut Thread,
        path: &Obj<Str>,
        flags: i32,
        mode: Option<i32>,
    ) -> PyResult<Fd> {
        let path = Path::from_arg(thread, &path.view(), "shm_open")?;
        let flags = shm::OFlags::from_bits_retain(flags.cast_unsigned());
        let mode = Mode::from_raw_mode(mode.unwrap_or(0o777).cast_unsigned());
        let block = path.call(thread, |name| shm::open(name, flags, mode))?;
        Ok(block.into())
    }

    /// Remove the name of a block of shared memory.
    fn shm_unlink(thread: &mut Thread, path: &Obj<Str>) -> PyResult<()> {
        let path = Path::from_arg(thread, &path.view(), "shm_unlink")?;
        path.call(thread, |name| shm::unlink(name))
    }
}
