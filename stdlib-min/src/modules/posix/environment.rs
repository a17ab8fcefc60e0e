//! The environment of the process, under `os.environ`.

use std::collections::HashSet;
use std::os::unix::ffi::OsStringExt;

use minipy_vm::prelude::*;

use crate::support::path::Encoded;
use crate::syscall::process;

/// Where a name is there twice, the first counts, as it does for the C library.
pub fn snapshot() -> Ref<Dict> {
    let mut seen = HashSet::new();
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if seen.insert(name.clone()) {
            variables.push((name.into_vec().into(), value.into_vec().into()));
        }
    }
    Dict::of_constants(variables)
}

pub struct Environment;

#[natives]
impl Environment {
    /// Return the environment as it is now, in a new dict of bytes.
    fn _create_environ() -> Ref<Dict> {
        snapshot()
    }

    /// Set an environment variable, without telling os.environ.
    fn putenv(thread: &mut Thread, name: Encoded, value: Encoded) -> PyResult<()> {
        audit!(thread, "os.putenv", name.0.as_bytes(), value.0.as_bytes());
        if name.0.as_bytes().contains(&b'=') {
            raise!(ValueError, "illegal environment variable name");
        }
        Ok(process::set_variable(thread, &name.0, Some(&value.0))?)
    }

    /// Remove an environment variable, without telling os.environ.
    fn unsetenv(thread: &mut Thread, name: Encoded) -> PyResult<()> {
        audit!(thread, "os.unsetenv", name.0.as_bytes());
        Ok(process::set_variable(thread, &name.0, None)?)
    }
}
