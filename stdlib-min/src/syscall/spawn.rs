//! `posix_spawn`.

use std::ffi::{CStr, CString};

use rustix::io::Result;

use super::process::StringArray;
use super::signal::SignalSet;
use super::{Fd, status};

/// Something that the child does to its descriptors before it runs the program.
pub enum FileAction {
    Open {
        fd: Fd,
        path: CString,
        flags: i32,
        mode: u32,
    },
    Close(Fd),
    Duplicate {
        fd: Fd,
        target: Fd,
    },
}

#[derive(Default)]
pub struct Options {
    pub file_actions: Vec<FileAction>,
    pub process_group: Option<i32>,
    pub resets_ids: bool,
    pub starts_session: bool,
    pub blocked_signals: Option<SignalSet>,
    pub default_signals: Option<SignalSet>,
    pub scheduling_policy: Option<i32>,
    pub scheduling_priority: Option<i32>,
}

/// How the program's name is understood.
#[derive(Clone, Copy)]
pub enum Lookup {
    Exact,
    InPath,
}

// These are boxed because the C library does not promise that they can be moved.
struct Actions(Box<libc::posix_spawn_file_actions_t>);
struct Attributes(Box<libc::posix_spawnattr_t>);

impl Actions {
    fn new(list: &[FileAction]) -> Result<Self> {
        // SAFETY: all zeros is valid for the structure, which the call then initializes.
        let mut actions = unsafe {
            let mut blank = Box::new(std::mem::zeroed());
            status(libc::posix_spawn_file_actions_init(&mut *blank))?;
            Self(blank)
        };

        let raw = &mut *actions.0;
        for action in list {
            // SAFETY: the structure is initialized, and a path, which ends with a zero, is copied.
            status(unsafe {
                match action {
                    FileAction::Open {
                        fd,
                        path,
                        flags,
                        mode,
                    } => libc::posix_spawn_file_actions_addopen(
                        raw,
                        fd.0,
                        path.as_ptr(),
                        *flags,
                        *mode,
                    ),
                    FileAction::Close(fd) => libc::posix_spawn_file_actions_addclose(raw, fd.0),
                    FileAction::Duplicate { fd, target } => {
                        libc::posix_spawn_file_actions_adddup2(raw, fd.0, target.0)
                    }
                }
            })?;
        }
        Ok(actions)
    }
}

impl Drop for Actions {
    fn drop(&mut self) {
        // SAFETY: `new` initialized it.
        unsafe { libc::posix_spawn_file_actions_destroy(&mut *self.0) };
    }
}

impl Attributes {
    fn new(options: &Options) -> Result<Self> {
        // SAFETY: all zeros is valid for the structure, which the call then initializes.
        let mut attributes = unsafe {
            let mut blank = Box::new(std::mem::zeroed());
            status(libc::posix_spawnattr_init(&mut *blank))?;
            Self(blank)
        };

        let mut flags = 0;
        if options.resets_ids {
            flags |= libc::POSIX_SPAWN_RESETIDS as i16;
        }
        if options.starts_session {
            flags |= libc::POSIX_SPAWN_SETSID;
        }

        let raw = &mut *attributes.0;
        // SAFETY: the structure is initialized, and each call copies what it is given.
        unsafe {
            if let Some(group) = options.process_group {
                status(libc::posix_spawnattr_setpgroup(raw, group))?;
                flags |= libc::POSIX_SPAWN_SETPGROUP as i16;
            }
            if let Some(signals) = &options.blocked_signals {
                status(libc::posix_spawnattr_setsigmask(raw, &signals.0))?;
                flags |= libc::POSIX_SPAWN_SETSIGMASK as i16;
            }
            if let Some(signals) = &options.default_signals {
                status(libc::posix_spawnattr_setsigdefault(raw, &signals.0))?;
                flags |= libc::POSIX_SPAWN_SETSIGDEF as i16;
            }
            if let Some(policy) = options.scheduling_policy {
                status(libc::posix_spawnattr_setschedpolicy(raw, policy))?;
                flags |= libc::POSIX_SPAWN_SETSCHEDULER as i16;
            }
            if let Some(sched_priority) = options.scheduling_priority {
                let parameters = libc::sched_param { sched_priority };
                status(libc::posix_spawnattr_setschedparam(raw, &parameters))?;
                flags |= libc::POSIX_SPAWN_SETSCHEDPARAM as i16;
            }
            status(libc::posix_spawnattr_setflags(raw, flags))?;
        }
        Ok(attributes)
    }
}

impl Drop for Attributes {
    fn drop(&mut self) {
        // SAFETY: `new` initialized it.
        unsafe { libc::posix_spawnattr_destroy(&mut *self.0) };
    }
}

/// Options in the C library's form. Making them is what finds a bad descriptor or policy.
pub struct Spawner {
    actions: Actions,
    attributes: Attributes,
}

impl Spawner {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            actions: Actions::new(&options.file_actions)?,
            attributes: Attributes::new(options)?,
        })
    }

    /// Gives the child's id.
    pub fn spawn(
        &self,
        program: &CStr,
        lookup: Lookup,
        arguments: &StringArray,
        environment: &StringArray,
    ) -> Result<i32> {
        let spawn = match lookup {
            Lookup::Exact => libc::posix_spawn,
            Lookup::InPath => libc::posix_spawnp,
        };
        let mut pid = 0;
        // SAFETY: the structures are initialized, the strings end with zeros, and the arrays, which
        // are only read, end with null pointers.
        status(unsafe {
            spawn(
                &mut pid,
                program.as_ptr(),
                &*self.actions.0,
                &*self.attributes.0,
                arguments.as_ptr().cast(),
                environment.as_ptr().cast(),
            )
        })?;
        Ok(pid)
    }
}
