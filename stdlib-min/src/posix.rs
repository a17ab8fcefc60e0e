//! `_posix`: the system calls under `python/posix.py`.

use std::os::unix::fs::MetadataExt;

use minipy_vm::builtins;
use minipy_vm::prelude::*;
use rustix::rand::{GetRandomFlags, getrandom};

pub fn module() -> DictTable {
    builtins::module_dict("_posix", Posix::NATIVES)
}

pub struct Posix;

#[natives]
impl Posix {
    fn getcwd() -> PyResult {
        Ok((*std::env::current_dir()?.to_string_lossy()).into())
    }
    fn getpid() -> i64 {
        std::process::id().into()
    }
    fn environment() -> Vec<Value> {
        std::env::vars_os()
            .map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()).into())
            .collect()
    }

    fn listdir(path: &str) -> PyResult<Vec<Value>> {
        std::fs::read_dir(path)?.map(|entry| Ok((*entry?.file_name().to_string_lossy()).into())).collect()
    }

    fn stat(path: &str, follow_symlinks: bool) -> PyResult<Ref<Tuple>> {
        let file = if follow_symlinks { std::fs::metadata(path) } else { std::fs::symlink_metadata(path) }?;
        Ok(Tuple::new([file.mode().into(), file.ino(), file.dev(), file.size()].map(|field| IBig::from(field).into())))
    }

    pub fn urandom(size: i64) -> PyResult<Vec<u8>> {
        let Ok(size) = usize::try_from(size) else { raise!(ValueError, "negative argument not allowed") };
        Vec::<u8>::new().try_reserve(size)?;
        let mut bytes = vec![0; size];
        // Requests of up to 256 bytes are never cut short.
        bytes
            .chunks_mut(256)
            .try_for_each(|chunk| getrandom(chunk, GetRandomFlags::empty()).map(drop))
            .map_err(std::io::Error::from)?;
        Ok(bytes)
    }
}
