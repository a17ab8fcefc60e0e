//! Making a map.

use std::cell::Cell;

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE};
use minipy_vm::prelude::*;
use rustix::fs::{FileType, fstat};

use super::mapping::Mapping;
use super::{Access, Map};
use crate::syscall::Fd;

const ANONYMOUS: i32 = -1;
const READ_WRITE: i32 = PROT_READ | PROT_WRITE;

/// The same thing said in both ways.
struct Mode {
    access: Access,
    flags: i32,
    protection: i32,
}

impl Mode {
    fn new(access: i32, flags: i32, protection: i32) -> PyResult<Self> {
        if access != Access::Default as i32 && (flags != MAP_SHARED || protection != READ_WRITE) {
            raise!(
                ValueError,
                "mmap can't specify both access and flags, prot."
            );
        }
        let (access, flags, protection) = match Access::ALL.get(access as usize) {
            Some(Access::Read) => (Access::Read, MAP_SHARED, PROT_READ),
            Some(Access::Write) => (Access::Write, MAP_SHARED, READ_WRITE),
            Some(Access::Copy) => (Access::Copy, MAP_PRIVATE, READ_WRITE),
            Some(Access::Default) => match protection & READ_WRITE {
                READ_WRITE => (Access::Default, flags, protection),
                PROT_WRITE => (Access::Write, flags, protection),
                _ => (Access::Read, flags, protection),
            },
            None => raise!(ValueError, "mmap invalid access parameter."),
        };
        Ok(Self {
            access,
            flags,
            protection,
        })
    }
}

/// A length of zero is the rest of the file.
fn length_within(file: Fd, length: i64, offset: i64) -> PyResult<i64> {
    let status = fstat(file.borrowed())?;
    if !FileType::from_raw_mode(status.st_mode).is_file() {
        return Ok(length);
    }

    let rest = status.st_size - offset;
    match length {
        0 if status.st_size == 0 => raise!(ValueError, "cannot mmap an empty file"),
        0 if rest <= 0 => raise!(ValueError, "mmap offset is greater than file size"),
        0 => Ok(rest),
        _ if rest < length => raise!(ValueError, "mmap length is greater than file size"),
        _ => Ok(length),
    }
}

pub struct Open;

#[natives]
impl Open {
    /// Map part of a file, or anonymous memory if `fileno` is -1. A length of 0 is the whole file.
    #[expect(clippy::too_many_arguments, reason = "they are Python's")]
    fn __new__(
        class: Subclass<Map>,
        #[named] fileno: i32,
        #[named] length: i64,
        #[named] flags: Option<i32>,
        #[named] prot: Option<i32>,
        #[named] access: Option<i32>,
        #[named] offset: Option<i64>,
        #[keyword] trackfd: Option<bool>,
    ) -> PyResult<Ref<Map>> {
        let offset = offset.unwrap_or(0);
        if length < 0 {
            raise!(OverflowError, "memory mapped length must be positive");
        }
        if offset < 0 {
            raise!(OverflowError, "memory mapped offset must be positive");
        }
        let Mode {
            access,
            mut flags,
            protection,
        } = Mode::new(
            access.unwrap_or(Access::Default as i32),
            flags.unwrap_or(MAP_SHARED),
            prot.unwrap_or(READ_WRITE),
        )?;

        let tracks_file = trackfd.unwrap_or(true);
        let mut length = length;
        let mut file = None;
        if fileno == ANONYMOUS {
            flags |= MAP_ANONYMOUS;
        } else {
            length = length_within(Fd(fileno), length, offset)?;
            if tracks_file {
                file = Some(Fd(fileno).borrowed().try_clone_to_owned()?);
            }
        }

        let mapping = Mapping::new(length as usize, protection, flags, fileno, offset)?;
        Ok(class.make(Map {
            mapping: Guarded::new(Some(Ref::new(mapping))),
            file: Guarded::new(file),
            position: Cell::new(0),
            offset,
            access,
            is_private: flags & MAP_PRIVATE != 0,
            tracks_file,
        }))
    }
}
