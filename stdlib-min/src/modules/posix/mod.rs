//! `posix`: the system calls of `os`.

mod configuration;
mod descriptors;
mod environment;
mod exec;
mod extended_attributes;
pub mod fork;
mod identity;
mod listing;
mod metadata;
mod names;
mod notifiers;
mod path_text;
mod processes;
mod scheduling;
mod spawn;
mod status;
mod terminals;
mod transfers;
mod waiting;

use minipy_vm::prelude::*;

use crate::support::constants::constants;

pub fn module() -> Namespace {
    Namespace::new("posix")
        .functions(configuration::Configuration::NATIVES)
        .functions(descriptors::Descriptors::NATIVES)
        .functions(environment::Environment::NATIVES)
        .functions(exec::Exec::NATIVES)
        .functions(extended_attributes::ExtendedAttributes::NATIVES)
        .functions(fork::Fork::NATIVES)
        .functions(identity::Identity::NATIVES)
        .functions(listing::Listing::NATIVES)
        .functions(metadata::Metadata::NATIVES)
        .functions(names::Names::NATIVES)
        .functions(notifiers::Notifiers::NATIVES)
        .functions(path_text::PathText::NATIVES)
        .functions(processes::Processes::NATIVES)
        .functions(scheduling::Scheduling::NATIVES)
        .functions(spawn::Spawn::NATIVES)
        .functions(status::Status::NATIVES)
        .functions(terminals::Terminals::NATIVES)
        .functions(transfers::Transfers::NATIVES)
        .functions(waiting::Waiting::NATIVES)
        .classes([
            configuration::uname_result(),
            listing::DirEntry::class(),
            processes::times_result(),
            scheduling::sched_param(),
            status::stat_result(),
            status::statvfs_result(),
            terminals::terminal_size(),
            waiting::waitid_result(),
        ])
        .values(numbers())
        .value("error", Exc::OSError.class())
        .value("environ", environment::snapshot())
        .value(
            "confstr_names",
            configuration::table(configuration::confstr_names()),
        )
        .value(
            "pathconf_names",
            configuration::table(configuration::pathconf_names()),
        )
        .value(
            "sysconf_names",
            configuration::table(configuration::sysconf_names()),
        )
        .value("_have_functions", available_forms())
}

/// `os` works out from these which functions take a descriptor, a `dir_fd` or `follow_symlinks`.
fn available_forms() -> Vec<Value> {
    const NAMES: &str = "HAVE_EVENTFD HAVE_TIMERFD_CREATE HAVE_FACCESSAT HAVE_FCHDIR HAVE_FCHMOD \
        HAVE_FCHMODAT HAVE_FCHOWN HAVE_FCHOWNAT HAVE_FEXECVE HAVE_FDOPENDIR HAVE_FPATHCONF \
        HAVE_FSTATAT HAVE_FSTATVFS HAVE_FTRUNCATE HAVE_FUTIMENS HAVE_FUTIMES HAVE_FUTIMESAT \
        HAVE_LINKAT HAVE_LCHOWN HAVE_LSTAT HAVE_LUTIMES HAVE_MKDIRAT HAVE_MKFIFOAT HAVE_MKNODAT \
        HAVE_OPENAT HAVE_READLINKAT HAVE_RENAMEAT HAVE_SYMLINKAT HAVE_UNLINKAT HAVE_UTIMENSAT \
        HAVE_PTSNAME_R";
    NAMES.split_ascii_whitespace().map(Value::from).collect()
}

fn numbers() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        F_OK R_OK W_OK X_OK
        O_RDONLY O_WRONLY O_RDWR O_ACCMODE O_APPEND O_ASYNC O_CLOEXEC O_CREAT O_DIRECT O_DIRECTORY
        O_DSYNC O_EXCL O_FSYNC O_LARGEFILE O_NDELAY O_NOATIME O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH
        O_RSYNC O_SYNC O_TMPFILE O_TRUNC
        SEEK_DATA SEEK_HOLE F_LOCK F_TEST F_TLOCK F_ULOCK
        POSIX_FADV_DONTNEED POSIX_FADV_NOREUSE POSIX_FADV_NORMAL POSIX_FADV_RANDOM
        POSIX_FADV_SEQUENTIAL POSIX_FADV_WILLNEED
        RWF_APPEND RWF_DSYNC RWF_HIPRI RWF_NOWAIT RWF_SYNC
        SPLICE_F_MORE SPLICE_F_MOVE SPLICE_F_NONBLOCK
        ST_APPEND ST_MANDLOCK ST_NOATIME ST_NODEV ST_NODIRATIME ST_NOEXEC ST_NOSUID ST_RDONLY
        ST_RELATIME ST_SYNCHRONOUS ST_WRITE
        XATTR_CREATE XATTR_REPLACE XATTR_SIZE_MAX = 65536
        EFD_CLOEXEC EFD_NONBLOCK EFD_SEMAPHORE
        TFD_CLOEXEC TFD_NONBLOCK TFD_TIMER_ABSTIME TFD_TIMER_CANCEL_ON_SET
        MFD_ALLOW_SEALING MFD_CLOEXEC MFD_HUGETLB
        GRND_NONBLOCK GRND_RANDOM NGROUPS_MAX = 65536 TMP_MAX

        WCONTINUED WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED P_ALL P_PGID P_PID P_PIDFD
        PIDFD_NONBLOCK
        CLD_CONTINUED CLD_DUMPED CLD_EXITED CLD_KILLED CLD_STOPPED CLD_TRAPPED
        POSIX_SPAWN_OPEN = 0 POSIX_SPAWN_CLOSE = 1 POSIX_SPAWN_DUP2 = 2
        CLONE_FILES CLONE_FS CLONE_NEWCGROUP CLONE_NEWIPC CLONE_NEWNET CLONE_NEWNS CLONE_NEWPID
        CLONE_NEWUSER CLONE_NEWUTS CLONE_SIGHAND CLONE_SYSVSEM CLONE_THREAD CLONE_VM
        PRIO_PGRP PRIO_PROCESS PRIO_USER
        SCHED_BATCH SCHED_DEADLINE SCHED_FIFO SCHED_IDLE SCHED_NORMAL SCHED_OTHER
        SCHED_RESET_ON_FORK SCHED_RR
        RTLD_DEEPBIND RTLD_GLOBAL RTLD_LAZY RTLD_LOCAL RTLD_NODELETE RTLD_NOLOAD RTLD_NOW

        EX_OK = 0 EX_USAGE = 64 EX_DATAERR = 65 EX_NOINPUT = 66 EX_NOUSER = 67 EX_NOHOST = 68
        EX_UNAVAILABLE = 69 EX_SOFTWARE = 70 EX_OSERR = 71 EX_OSFILE = 72 EX_CANTCREAT = 73
        EX_IOERR = 74 EX_TEMPFAIL = 75 EX_PROTOCOL = 76 EX_NOPERM = 77 EX_CONFIG = 78
    }
}
