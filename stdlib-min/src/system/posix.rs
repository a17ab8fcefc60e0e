//! `_posix`: processes, descriptors and signals, under `posix`, `_signal`, `select`, `fcntl` and `resource`.

use std::ffi::CString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, codec, runtime::lock, runtime::poll, runtime::report, runtime::signals};

use super::files::{Files, stat_class};
use super::{Path, call, constants};

pub fn module() -> Namespace {
    let table = |numbers: &[(&str, i64)]| {
        Dict::of_constants(
            numbers
                .iter()
                .map(|&(name, number)| (name.into(), number.into())),
        )
    };
    let signals = constants!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGCHLD
        SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF);
    let limits = constants!(RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_RSS RLIMIT_STACK
        RLIM_INFINITY RUSAGE_SELF RUSAGE_CHILDREN RUSAGE_THREAD);
    Namespace::new("posix").functions(Files::NATIVES).functions(Process::NATIVES).functions(Plain::NATIVES).classes([stat_class()])
        .values(constants!(O_RDONLY O_WRONLY O_RDWR O_APPEND O_CREAT O_EXCL O_TRUNC O_CLOEXEC O_NONBLOCK O_NOFOLLOW O_DIRECTORY O_NOCTTY O_SYNC O_TMPFILE
            O_PATH O_ACCMODE F_OK R_OK W_OK X_OK WNOHANG WUNTRACED WCONTINUED))
        .value("_SIGNALS", table(&signals)).value("_LIMITS", table(&limits))
        .value("_CONTROLS", table(&constants!(F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETPIPE_SZ F_SETPIPE_SZ FD_CLOEXEC LOCK_SH LOCK_EX LOCK_NB LOCK_UN)))
        .value("_EVENTS", table(&constants!(POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL PIPE_BUF)))
}

pub struct Plain;

/// The calls that take and give only numbers.
macro_rules! plain_calls {
    ($($name:ident $(= $real:ident)? ($($parameter:ident: $kind:ty),*) -> $result:ty;)*) => {
        #[natives]
        impl Plain {
            $(pub fn $name(thread: &mut Thread $(, $parameter: $kind)*) -> PyResult<$result> {
                // SAFETY: the call touches no memory of ours.
                call(thread, || unsafe { plain_calls!(@ $($real)? $name)($($parameter as _),*) }).map(Outcome::of)
            })*
        }
    };
    (@ $name:ident $($other:ident)?) => { libc::$name };
}

trait Outcome {
    fn of(result: i64) -> Self;
}
impl Outcome for i64 {
    fn of(result: i64) -> Self {
        result
    }
}
impl Outcome for () {
    fn of(_: i64) {}
}

plain_calls! {
    close(fd: i32) -> ();
    lseek(fd: i32, position: i64, whence: i32) -> i64;
    ftruncate(fd: i32, length: i64) -> ();
    fsync(fd: i32) -> ();
    fchmod(fd: i32, mode: i32) -> ();
    _dup2 = dup2(fd: i32, target: i32) -> i64;
    _flock = flock(fd: i32, operation: i32) -> ();
    umask(mask: i32) -> i64;
    getpid() -> i64;
    getppid() -> i64;
    getuid() -> i64;
    geteuid() -> i64;
    getgid() -> i64;
    getegid() -> i64;
    getpgrp() -> i64;
    getpgid(pid: i32) -> i64;
    setpgid(pid: i32, group: i32) -> ();
    setsid() -> ();
    setreuid(real: i64, effective: i64) -> ();
    setregid(real: i64, effective: i64) -> ();
    kill(pid: i32, signal: i32) -> ();
    killpg(group: i32, signal: i32) -> ();
    sched_yield() -> ();
    _alarm = alarm(seconds: i32) -> i64;
    _raise_signal = raise(signal: i32) -> ();
    _sysconf = sysconf(name: i32) -> i64;
}

fn c_strings(thread: &mut Thread, items: &Value) -> PyResult<Vec<CString>> {
    protocol::collect(thread, items)?
        .iter()
        .map(|item| Ok(Path::from_arg(thread, item, "execve")?.name))
        .collect()
}

fn signal_number(signal: i32) -> PyResult<i32> {
    if (1..=64).contains(&signal) {
        Ok(signal)
    } else {
        Err(Exc::ValueError.error("signal number out of range"))
    }
}

fn seconds(time: libc::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}

pub struct Process;

#[natives]
impl Process {
    fn fspath(thread: &mut Thread, #[named] path: &Value) -> PyResult {
        protocol::fspath(thread, path)
    }
    fn getcwd() -> PyResult<TextBuf> {
        Ok(codec::from_os(std::env::current_dir()?.as_os_str()))
    }
    fn getcwdb() -> PyResult<Vec<u8>> {
        Ok(std::env::current_dir()?.into_os_string().into_vec())
    }
    fn strerror(number: i32) -> String {
        report::describe_errno(number)
    }
    fn cpu_count() -> Option<usize> {
        std::thread::available_parallelism().ok().map(usize::from)
    }
    fn _create_environ() -> Ref<Dict> {
        Dict::of_constants(
            std::env::vars_os()
                .map(|(name, value)| (name.into_vec().into(), value.into_vec().into())),
        )
    }

    fn _exit(#[named] status: i32) {
        // SAFETY: the call has no preconditions.
        unsafe { libc::_exit(status) }
    }

    pub fn isatty(fd: i32) -> bool {
        // SAFETY: the call touches no memory of ours.
        unsafe { libc::isatty(fd) == 1 }
    }

    fn putenv(name: Path, value: Option<Path>) -> PyResult<()> {
        if name.name.is_empty() || name.as_os().as_bytes().contains(&b'=') {
            raise!(ValueError, "illegal environment variable name");
        }
        // SAFETY: the environment is read only by holders of the lock.
        unsafe {
            value.map_or_else(
                || std::env::remove_var(name.as_os()),
                |value| std::env::set_var(name.as_os(), value.as_os()),
            )
        };
        Ok(())
    }

    pub fn urandom(thread: &mut Thread, size: i64) -> PyResult<Vec<u8>> {
        let mut bytes = zeroed(
            size.try_into()
                .map_err(|_| Exc::ValueError.error("negative argument not allowed"))?,
        )?;
        for chunk in bytes.chunks_mut(256) {
            // SAFETY: the buffer has this length. A request this small is never cut short.
            call(thread, || unsafe {
                libc::getrandom(chunk.as_mut_ptr().cast(), chunk.len(), 0) as i64
            })?;
        }
        Ok(bytes)
    }

    fn pipe(thread: &mut Thread) -> PyResult<(i32, i32)> {
        let mut ends = [0; 2];
        // SAFETY: there is room for two descriptors.
        call(thread, || unsafe {
            libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC)
        })
        .map(|_| ends.into())
    }

    /// Only for the commands whose argument is a number.
    pub fn _fcntl(
        thread: &mut Thread,
        fd: i32,
        command: i32,
        argument: Option<i32>,
    ) -> PyResult<i64> {
        if !matches!(
            command,
            libc::F_DUPFD
                ..=libc::F_SETFL | libc::F_DUPFD_CLOEXEC | libc::F_SETPIPE_SZ | libc::F_GETPIPE_SZ
        ) {
            raise!(
                NotImplementedError,
                "minipy does not provide fcntl command {command}"
            );
        }
        // SAFETY: these commands touch no memory of ours.
        call(thread, || unsafe {
            libc::fcntl(fd, command, argument.unwrap_or(0))
        })
    }

    fn _terminal_size(thread: &mut Thread, fd: i32) -> PyResult<(u16, u16)> {
        let mut size = libc::winsize {
            ws_row: 0,
            ws_col: 0,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: this request fills in a `winsize`.
        call(thread, || unsafe {
            libc::ioctl(fd, libc::TIOCGWINSZ, &mut size)
        })
        .map(|_| (size.ws_col, size.ws_row))
    }

    /// Takes descriptors with their events, and gives the events that happened. A signal ends the wait.
    fn _poll(thread: &mut Thread, wanted: &Dict, milliseconds: i32) -> PyResult<Vec<Value>> {
        let entry = |(fd, events): (Value, Value)| {
            Some(libc::pollfd {
                fd: fd.as_i64()? as i32,
                events: events.as_i64()? as i16,
                revents: 0,
            })
        };
        let mut entries: Vec<_> = wanted
            .snapshot(thread)
            .into_iter()
            .filter_map(entry)
            .collect();
        // SAFETY: there are this many entries.
        thread.blocking(|| unsafe {
            libc::poll(entries.as_mut_ptr(), entries.len() as u64, milliseconds)
        });
        poll::service(thread)?;
        Ok(entries
            .iter()
            .filter(|entry| entry.revents != 0)
            .map(|entry| (entry.fd, entry.revents).into())
            .collect())
    }

    fn _fork(thread: &mut Thread) -> PyResult<i32> {
        lock::prepare_fork(thread);
        // SAFETY: this thread holds the lock, so no other is changing anything that the child uses.
        match unsafe { libc::fork() } {
            -1 => Err(std::io::Error::last_os_error().into()),
            0 => Ok(0).inspect(|_| lock::forget_others(thread)),
            child => Ok(child),
        }
    }

    fn _execve(
        thread: &mut Thread,
        path: Path,
        arguments: &Value,
        environment: &Value,
    ) -> PyResult<()> {
        let lists = [
            c_strings(thread, arguments)?,
            c_strings(thread, environment)?,
        ];
        let [arguments, environment] = lists.each_ref().map(|list| {
            list.iter()
                .map(|text| text.as_ptr())
                .chain([std::ptr::null()])
                .collect::<Vec<_>>()
        });
        // SAFETY: the strings end with zeros, and the lists with null pointers.
        unsafe { libc::execve(path.name.as_ptr(), arguments.as_ptr(), environment.as_ptr()) };
        Err(path.blame(std::io::Error::last_os_error()))
    }

    fn waitpid(thread: &mut Thread, pid: i32, options: i32) -> PyResult<(i64, i32)> {
        let mut status = 0;
        // SAFETY: the call only fills in the status.
        call(thread, || unsafe {
            libc::waitpid(pid, &mut status, options)
        })
        .map(|pid| (pid, status))
    }

    fn _uname() -> Vec<Value> {
        // SAFETY: all zeros is a valid `utsname`, and the call fills it with strings that end with zeros.
        unsafe {
            let mut names: libc::utsname = std::mem::zeroed();
            libc::uname(&mut names);
            let text = |name: [i8; 65]| {
                (*std::ffi::CStr::from_ptr(name.as_ptr()).to_string_lossy()).into()
            };
            [
                names.sysname,
                names.nodename,
                names.release,
                names.version,
                names.machine,
            ]
            .map(text)
            .into()
        }
    }

    fn _getrusage(thread: &mut Thread, who: i32) -> PyResult<Vec<Value>> {
        // SAFETY: all zeros is a valid `rusage`, and the call only fills it in.
        let used = unsafe {
            let mut used: libc::rusage = std::mem::zeroed();
            call(thread, || libc::getrusage(who, &mut used)).map(|_| used)?
        };
        let counts = [
            used.ru_maxrss,
            used.ru_ixrss,
            used.ru_idrss,
            used.ru_isrss,
            used.ru_minflt,
            used.ru_majflt,
            used.ru_nswap,
            used.ru_inblock,
            used.ru_oublock,
            used.ru_msgsnd,
            used.ru_msgrcv,
            used.ru_nsignals,
            used.ru_nvcsw,
            used.ru_nivcsw,
        ];
        Ok([used.ru_utime, used.ru_stime]
            .map(|time| seconds(time).into())
            .into_iter()
            .chain(counts.map(Value::from))
            .collect())
    }

    /// Gives the limits as they were.
    fn _prlimit(
        thread: &mut Thread,
        resource: i32,
        soft: Option<i64>,
        hard: Option<i64>,
    ) -> PyResult<(i64, i64)> {
        let new = soft.zip(hard).map(|(soft, hard)| libc::rlimit {
            rlim_cur: soft as u64,
            rlim_max: hard as u64,
        });
        let mut old = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the new limits are valid or null, and the call only fills in the old.
        call(thread, || unsafe {
            libc::prlimit(
                0,
                resource as u32,
                new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref),
                &mut old,
            )
        })?;
        Ok((old.rlim_cur as i64, old.rlim_max as i64))
    }

    fn _setitimer(
        thread: &mut Thread,
        which: i32,
        delay: f64,
        interval: Option<f64>,
    ) -> PyResult<(f64, f64)> {
        let time = |seconds: f64| libc::timeval {
            tv_sec: seconds as i64,
            tv_usec: ((seconds.fract() * 1e6).ceil() as i64).min(999_999),
        };
        let new = libc::itimerval {
            it_value: time(delay),
            it_interval: time(interval.unwrap_or(0.0)),
        };
        let mut old = new;
        // SAFETY: the call reads one timer and fills in the other.
        call(thread, || unsafe { libc::setitimer(which, &new, &mut old) })
            .map(|_| (seconds(old.it_value), seconds(old.it_interval)))
    }

    fn _getsignal(signal: i32) -> PyResult {
        signal_number(signal).map(signals::handler)
    }
    fn _set_wakeup_fd(fd: i32) -> i32 {
        signals::set_wakeup_fd(fd, signals::WhenFull::Warn)
    }
    fn _note_signal(signal: i32) -> PyResult<()> {
        signal_number(signal).map(|signal| signals::note(signal))
    }

    fn _signal(thread: &mut Thread, signal: i32, handler: &Value) -> PyResult {
        let before = Self::_getsignal(signal)?;
        if !thread.is_main {
            raise!(
                ValueError,
                "signal only works in main thread of the main interpreter"
            );
        } else if !protocol::is_callable(thread, handler)
            && !matches!(handler.as_i64(), Some(0 | 1))
        {
            raise!(
                TypeError,
                "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"
            );
        }
        Ok(signals::set_handler(signal, handler.clone()).map(|()| before)?)
    }
}
