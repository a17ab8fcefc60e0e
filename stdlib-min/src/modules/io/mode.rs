//! The `mode` argument of `FileIO`.

use minipy_vm::prelude::*;
use rustix::fs::OFlags;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Read,
    Write,
    Create,
    Append,
}

#[derive(Clone, Copy, Default)]
pub struct RawMode {
    pub purpose: Purpose,
    /// It has a `+`, and so can both read and write.
    pub is_updating: bool,
}

impl RawMode {
    pub fn parse(mode: &str) -> PyResult<Self> {
        let ambiguous = || {
            Exc::ValueError.error(
                "Must have exactly one of create/read/write/append mode and at most one plus",
            )
        };
        let mut purpose = None;
        let mut is_updating = false;
        for letter in mode.chars() {
            let is_repeated = match letter {
                'r' => purpose.replace(Purpose::Read).is_some(),
                'w' => purpose.replace(Purpose::Write).is_some(),
                'x' => purpose.replace(Purpose::Create).is_some(),
                'a' => purpose.replace(Purpose::Append).is_some(),
                '+' => std::mem::replace(&mut is_updating, true),
                'b' => false,
                _ => raise!(ValueError, "invalid mode: {mode}"),
            };
            if is_repeated {
                return Err(ambiguous());
            }
        }
        let purpose = purpose.ok_or_else(ambiguous)?;
        Ok(Self {
            purpose,
            is_updating,
        })
    }

    pub fn can_read(self) -> bool {
        self.is_updating || self.purpose == Purpose::Read
    }

    pub fn can_write(self) -> bool {
        self.is_updating || self.purpose != Purpose::Read
    }

    pub fn flags(self) -> OFlags {
        let access = match self.purpose {
            _ if self.is_updating => OFlags::RDWR,
            Purpose::Read => OFlags::RDONLY,
            _ => OFlags::WRONLY,
        };
        let creation = match self.purpose {
            Purpose::Read => OFlags::empty(),
            Purpose::Write => OFlags::CREATE | OFlags::TRUNC,
            Purpose::Create => OFlags::CREATE | OFlags::EXCL,
            Purpose::Append => OFlags::CREATE | OFlags::APPEND,
        };
        access | creation | OFlags::CLOEXEC
    }

    /// As `FileIO.mode` gives it.
    pub fn name(self) -> &'static str {
        match (self.purpose, self.is_updating) {
            (Purpose::Read, false) => "rb",
            (Purpose::Write, false) => "wb",
            (Purpose::Create, false) => "xb",
            (Purpose::Append, false) => "ab",
            (Purpose::Read | Purpose::Write, true) => "rb+",
            (Purpose::Create, true) => "xb+",
            (Purpose::Append, true) => "ab+",
        }
    }
}
