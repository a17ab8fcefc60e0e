//! The child of `subprocess`, from its start until it runs its program.
//!
//! The child borrows its parent's memory, so that starting it costs the same however large the
//! heap is. The thread that started it waits meanwhile, but the others go on. So everything is
//! worked out beforehand, in a [`Plan`], and the child allocates nothing and takes no lock.

use std::ffi::{CString, c_int, c_void};
use std::io::{Cursor, Write};
use std::mem::MaybeUninit;

use rustix::fs::Mode;
use rustix::io::{Errno, FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};
use rustix::process::{Gid, Uid, dumpable_behavior, set_dumpable_behavior};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use super::files::{close_quietly, close_range};
use super::process::{StringArray, execv, execve, exit};
use super::signal::{self, SignalSet};
use super::{Fd, checked, numeric};

const STACK_BYTES: usize = 128 << 10;
/// The first descriptor after standard input, output and error.
const FIRST_OTHER_FD: i32 = 3;
const FAILURE_STATUS: i32 = 255;

pub struct Plan {
    /// The files to try to run, in order.
    pub candidates: Vec<CString>,
    pub arguments: StringArray,
    /// Without one, the program gets the child's own, which only the child of a `fork` may read.
    pub environment: Option<StringArray>,
    pub folder: Option<CString>,

    /// What becomes standard input, output and error.
    pub streams: [Option<Fd>; 3],
    /// The ends of pipes that are the parent's.
    pub parents_ends: Vec<Fd>,
    /// Where a failure is described to the parent. It closes when the program starts.
    pub report: Fd,
    /// In ascending order.
    pub kept: Vec<Fd>,
    pub closes_others: bool,

    pub umask: Option<Mode>,
    pub restores_signals: bool,
    pub starts_session: bool,
    pub process_group: Option<i32>,
    pub extra_groups: Option<Vec<Gid>>,
    pub group: Option<Gid>,
    pub user: Option<Uid>,
}

/// Why the program did not start.
pub enum Failure {
    Setup(Errno),
    Folder(Errno),
    Preparation,
    Program(Errno),
}

impl From<Errno> for Failure {
    fn from(error: Errno) -> Self {
        Self::Setup(error)
    }
}

struct Start<'a> {
    plan: &'a Plan,
    signal_mask: SignalSet,
}

impl Plan {
    /// Starts the child, and gives its id once it has run its program or ended.
    pub fn start(&self) -> Result<i32, Errno> {
        let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
        let stack_top: *mut MaybeUninit<u128> = stack.as_mut_ptr_range().end;

        // The kernel forbids inspecting memory whose user has changed, and this memory is shared.
        let changes_ids = self.user.is_some() || self.group.is_some();
        let dumpable = if changes_ids {
            Some(dumpable_behavior()?)
        } else {
            None
        };

        // One of our handlers would note the child's signal as the parent's.
        let signal_mask = signal::change_mask(libc::SIG_SETMASK, &SignalSet::full())?;
        let start = Start {
            plan: self,
            signal_mask,
        };
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread is suspended for as long as the child uses the stack, `start` and this
        // thread's `errno`, and the child writes to nothing else.
        let pid = checked(unsafe {
            libc::clone(
                run_borrowing,
                stack_top.cast(),
                flags,
                (&raw const start).cast_mut().cast(),
            )
        });
        signal::change_mask(libc::SIG_SETMASK, &start.signal_mask)?;

        if let Some(before) = dumpable {
            // The one setting that is refused is the one that a change of user leads to anyway.
            set_dumpable_behavior(before).ok();
        }
        pid
    }

    /// Makes this process the program. In the child of a `fork`, `prepare` may run any code.
    pub fn run(&self, prepare: impl FnOnce() -> Result<(), Failure>) -> ! {
        let failure = match self.set_up().and_then(|()| prepare()) {
            Ok(()) => {
                if self.closes_others {
                    self.close_others();
                }
                Failure::Program(self.execute())
            }
            Err(failure) => failure,
        };
        self.describe(&failure);
        exit(FAILURE_STATUS)
    }

    fn set_up(&self) -> Result<(), Failure> {
        for &fd in self.kept.iter().filter(|&&fd| fd != self.report) {
            fcntl_setfd(fd, FdFlags::empty())?;
        }
        for fd in &self.parents_ends {
            close_quietly(fd.0);
        }
        self.redirect()?;

        if let Some(folder) = &self.folder {
            rustix::process::chdir(folder.as_c_str()).map_err(Failure::Folder)?;
        }
        if let Some(mask) = self.umask {
            rustix::process::umask(mask);
        }
        if self.restores_signals {
            signal::restore_default(libc::SIGPIPE);
            signal::restore_default(libc::SIGXFSZ);
        }
        if self.starts_session {
            rustix::process::setsid()?;
        }
        if let Some(group) = self.process_group {
            numeric::setpgid(0, group)?;
        }

        // The C library's forms of these would change the parent's threads too.
        if let Some(groups) = &self.extra_groups {
            set_thread_groups(groups)?;
        }
        if let Some(group) = self.group {
            set_thread_res_gid(group, group, group)?;
        }
        if let Some(user) = self.user {
            set_thread_res_uid(user, user, user)?;
        }
        Ok(())
    }

    fn redirect(&self) -> Result<(), Errno> {
        // A source that is an earlier stream's target would be replaced before its turn.
        let mut sources = self.streams;
        for (target, source) in (0..).zip(&mut sources) {
            if let Some(fd) = source
                && fd.0 < target
            {
                *fd = fcntl_dupfd_cloexec(*fd, FIRST_OTHER_FD)?.into();
            }
        }

        for (target, source) in (0..).zip(sources) {
            match source {
                Some(fd) if fd.0 == target => fcntl_setfd(fd, FdFlags::empty())?,
                Some(fd) => numeric::dup2(fd.0, target).map(drop)?,
                None => {}
            }
        }
        Ok(())
    }

    fn close_others(&self) {
        let mut first = FIRST_OTHER_FD;
        for fd in self.kept.iter().filter(|fd| fd.0 >= FIRST_OTHER_FD) {
            close_range(first..=fd.0 - 1);
            first = fd.0.saturating_add(1);
        }
        close_range(first..=i32::MAX);
    }

    /// Gives the first error that says more than that the file is not there.
    fn execute(&self) -> Errno {
        let mut reported = Errno::NOENT;
        for candidate in &self.candidates {
            let error = match &self.environment {
                Some(environment) => execve(candidate, &self.arguments, environment),
                None => execv(candidate, &self.arguments),
            };
            if matches!(reported, Errno::NOENT | Errno::NOTDIR) {
                reported = error;
            }
        }
        reported
    }

    /// Writes what `subprocess` expects: a class, an `errno` in hexadecimal, and a remark.
    fn describe(&self, failure: &Failure) {
        let (class, number, remark) = match failure {
            Failure::Setup(error) => ("OSError", error.raw_os_error(), "noexec"),
            Failure::Folder(error) => ("OSError", error.raw_os_error(), "noexec:chdir"),
            Failure::Preparation => ("SubprocessError", 0, "Exception occurred in preexec_fn."),
            Failure::Program(error) => ("OSError", error.raw_os_error(), ""),
        };
        let mut text = Cursor::new([0; 64]);
        write!(text, "{class}:{number:x}:{remark}").expect("the longest fits");
        // If the parent has gone, there is no one to tell.
        rustix::io::write(self.report, &text.get_ref()[..text.position() as usize]).ok();
    }
}

extern "C" fn run_borrowing(start: *mut c_void) -> c_int {
    // SAFETY: `Plan::start` passes this, and waits.
    let start = unsafe { &*start.cast::<Start>() };
    start.plan.run(|| {
        signal::drop_handlers();
        signal::change_mask(libc::SIG_SETMASK, &start.signal_mask)?;
        Ok(())
    })
}
