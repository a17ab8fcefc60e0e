//! Facts about the machine and its C library.

use minipy_vm::prelude::*;
use minipy_vm::runtime::report;
use minipy_vm::{FromArg, import};
use rustix::io::Errno;
use rustix::rand::GetRandomFlags;

use crate::support::c_types::FileLike;
use crate::support::constants::constants;
use crate::support::path::{self, Place, Target};
use crate::support::record_class::record_class;
use crate::syscall::{self, configuration};

record_class! { pub fn uname_result = "posix.uname_result" [sysname nodename release version machine] }

pub struct Configuration;

#[natives]
impl Configuration {
    /// Return the names of the system, the host, the kernel's release and version, and the hardware.
    fn uname() -> Value {
        let names = rustix::system::uname();
        let fields = [
            names.sysname(),
            names.nodename(),
            names.release(),
            names.version(),
            names.machine(),
        ];
        Record::of(
            uname_result(),
            fields.map(|name| path::decode(name.to_bytes())),
        )
    }

    /// Return the number of processors in the machine, or None if it is not known.
    fn cpu_count(thread: &mut Thread) -> PyResult<Option<i64>> {
        let configured = import::call_in(thread, "sys", "_get_cpu_count_config", &[])?;
        if let Some(count @ 1..) = configured.as_i64() {
            return Ok(Some(count));
        }
        let online = configuration::sysconf(libc::_SC_NPROCESSORS_ONLN)?;
        Ok((online >= 1).then_some(online))
    }

    /// Return the average length of the run queue over the last 1, 5 and 15 minutes.
    fn getloadavg() -> PyResult<(f64, f64, f64)> {
        match configuration::load_averages() {
            Some(loads) => Ok(loads.into()),
            None => raise!(OSError, "Load averages are unobtainable"),
        }
    }

    /// Return the message for an error number.
    fn strerror(code: i32) -> String {
        report::describe_errno(code)
    }

    /// Return random bytes that are fit for cryptography.
    fn urandom(thread: &mut Thread, size: i64) -> PyResult<Vec<u8>> {
        let Ok(size) = size.try_into() else {
            raise!(ValueError, "negative argument not allowed");
        };
        syscall::random_bytes(thread, size)
    }

    /// Return up to size random bytes from the kernel.
    #[named]
    #[defaults = "flags=0"]
    fn getrandom(thread: &mut Thread, size: i64, flags: Option<i32>) -> PyResult<Vec<u8>> {
        let mut bytes = zeroed(size.try_into().map_err(|_| Errno::INVAL)?)?;
        let flags = GetRandomFlags::from_bits_retain(flags.unwrap_or(0) as u32);
        let count = syscall::call(thread, || rustix::rand::getrandom(&mut bytes[..], flags))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Return a number of the system's configuration, or -1 if it has none.
    fn sysconf(thread: &mut Thread, name: &Value) -> PyResult<i64> {
        Ok(configuration::sysconf(number_of(
            thread,
            name,
            "sysconf_names",
        )?)?)
    }

    /// Return a string of the system's configuration.
    fn confstr(thread: &mut Thread, name: &Value) -> PyResult {
        let text = configuration::confstr(number_of(thread, name, "confstr_names")?)?;
        Ok(path::decode(&text))
    }

    /// Return a limit of the file system that has this file, or -1 if there is none.
    #[named]
    fn pathconf(thread: &mut Thread, path: Target, name: &Value) -> PyResult<i64> {
        let name = number_of(thread, name, "pathconf_names")?;
        path.call(thread, |place| match place {
            Place::Named(path) => configuration::pathconf(path, name),
            Place::Open(fd) => configuration::fpathconf(fd, name),
        })
    }

    /// Return a limit of the file system that has this open file, or -1 if there is none.
    fn fpathconf(thread: &mut Thread, fd: FileLike, name: &Value) -> PyResult<i64> {
        let name = number_of(thread, name, "pathconf_names")?;
        syscall::call(thread, || configuration::fpathconf(fd.0, name))
    }
}

/// A name is looked up in the module's own table, to which a program may add.
fn number_of(thread: &mut Thread, name: &Value, table: &str) -> PyResult<i32> {
    if name.downcast::<Str>().is_none() {
        if !protocol::has_index(thread, name) {
            raise!(TypeError, "configuration names must be strings or integers");
        }
        return i32::from_arg(thread, name, table);
    }

    let module = import::import_module(thread, "posix")?;
    let names = protocol::get_attr(thread, &module, Str::intern(table))?;
    match protocol::find_item(thread, &names, name)? {
        Some(number) => i32::from_arg(thread, &number, table),
        None => raise!(ValueError, "unrecognized configuration name"),
    }
}

/// Python's names lack the first underscore of C's.
pub fn table(names: impl Iterator<Item = (&'static str, i64)>) -> Ref<Dict> {
    Dict::of_constants(
        names.map(|(name, number)| (name.trim_start_matches('_').into(), number.into())),
    )
}

pub fn pathconf_names() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        _PC_ASYNC_IO _PC_CHOWN_RESTRICTED _PC_FILESIZEBITS _PC_LINK_MAX _PC_MAX_CANON _PC_MAX_INPUT
        _PC_NAME_MAX _PC_NO_TRUNC _PC_PATH_MAX _PC_PIPE_BUF _PC_PRIO_IO _PC_SOCK_MAXBUF _PC_SYNC_IO
        _PC_VDISABLE _PC_ALLOC_SIZE_MIN _PC_REC_INCR_XFER_SIZE _PC_REC_MAX_XFER_SIZE
        _PC_REC_MIN_XFER_SIZE _PC_REC_XFER_ALIGN _PC_SYMLINK_MAX
    }
}

pub fn confstr_names() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        _CS_GNU_LIBC_VERSION _CS_GNU_LIBPTHREAD_VERSION _CS_PATH
        _CS_LFS64_CFLAGS = 1004 _CS_LFS64_LDFLAGS = 1005 _CS_LFS64_LIBS = 1006
        _CS_LFS64_LINTFLAGS = 1007 _CS_LFS_CFLAGS = 1000 _CS_LFS_LDFLAGS = 1001 _CS_LFS_LIBS = 1002
        _CS_LFS_LINTFLAGS = 1003 _CS_XBS5_ILP32_OFF32_CFLAGS = 1100
        _CS_XBS5_ILP32_OFF32_LDFLAGS = 1101 _CS_XBS5_ILP32_OFF32_LIBS = 1102
        _CS_XBS5_ILP32_OFF32_LINTFLAGS = 1103 _CS_XBS5_ILP32_OFFBIG_CFLAGS = 1104
        _CS_XBS5_ILP32_OFFBIG_LDFLAGS = 1105 _CS_XBS5_ILP32_OFFBIG_LIBS = 1106
        _CS_XBS5_ILP32_OFFBIG_LINTFLAGS = 1107 _CS_XBS5_LP64_OFF64_CFLAGS = 1108
        _CS_XBS5_LP64_OFF64_LDFLAGS = 1109 _CS_XBS5_LP64_OFF64_LIBS = 1110
        _CS_XBS5_LP64_OFF64_LINTFLAGS = 1111 _CS_XBS5_LPBIG_OFFBIG_CFLAGS = 1112
        _CS_XBS5_LPBIG_OFFBIG_LDFLAGS = 1113 _CS_XBS5_LPBIG_OFFBIG_LIBS = 1114
        _CS_XBS5_LPBIG_OFFBIG_LINTFLAGS = 1115
    }
}

pub fn sysconf_names() -> impl Iterator<Item = (&'static str, i64)> {
    constants! {
        _SC_2_CHAR_TERM _SC_2_C_BIND _SC_2_C_DEV _SC_2_C_VERSION _SC_2_FORT_DEV _SC_2_FORT_RUN
        _SC_2_LOCALEDEF _SC_2_SW_DEV _SC_2_UPE _SC_2_VERSION _SC_AIO_LISTIO_MAX _SC_AIO_MAX
        _SC_AIO_PRIO_DELTA_MAX _SC_ARG_MAX _SC_ASYNCHRONOUS_IO _SC_ATEXIT_MAX _SC_AVPHYS_PAGES
        _SC_BC_BASE_MAX _SC_BC_DIM_MAX _SC_BC_SCALE_MAX _SC_BC_STRING_MAX _SC_CHARCLASS_NAME_MAX
        _SC_CHAR_BIT _SC_CHAR_MAX _SC_CHAR_MIN _SC_CHILD_MAX _SC_CLK_TCK _SC_COLL_WEIGHTS_MAX
        _SC_DELAYTIMER_MAX _SC_EQUIV_CLASS_MAX _SC_EXPR_NEST_MAX _SC_FSYNC _SC_GETGR_R_SIZE_MAX
        _SC_GETPW_R_SIZE_MAX _SC_INT_MAX _SC_INT_MIN _SC_IOV_MAX _SC_JOB_CONTROL _SC_LINE_MAX
        _SC_LOGIN_NAME_MAX _SC_LONG_BIT _SC_MAPPED_FILES _SC_MB_LEN_MAX _SC_MEMLOCK
        _SC_MEMLOCK_RANGE _SC_MEMORY_PROTECTION _SC_MESSAGE_PASSING _SC_MQ_OPEN_MAX _SC_MQ_PRIO_MAX
        _SC_NGROUPS_MAX _SC_NL_ARGMAX _SC_NL_LANGMAX _SC_NL_MSGMAX _SC_NL_NMAX _SC_NL_SETMAX
        _SC_NL_TEXTMAX _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_NZERO _SC_OPEN_MAX _SC_PAGESIZE
        _SC_PAGE_SIZE _SC_PASS_MAX _SC_PHYS_PAGES _SC_PII _SC_PII_INTERNET _SC_PII_INTERNET_DGRAM
        _SC_PII_INTERNET_STREAM _SC_PII_OSI _SC_PII_OSI_CLTS _SC_PII_OSI_COTS _SC_PII_OSI_M
        _SC_PII_SOCKET _SC_PII_XTI _SC_POLL _SC_PRIORITIZED_IO _SC_PRIORITY_SCHEDULING
        _SC_REALTIME_SIGNALS _SC_RE_DUP_MAX _SC_RTSIG_MAX _SC_SAVED_IDS _SC_SCHAR_MAX _SC_SCHAR_MIN
        _SC_SELECT _SC_SEMAPHORES _SC_SEM_NSEMS_MAX _SC_SEM_VALUE_MAX _SC_SHARED_MEMORY_OBJECTS
        _SC_SHRT_MAX _SC_SHRT_MIN _SC_SIGQUEUE_MAX _SC_SSIZE_MAX _SC_STREAM_MAX _SC_SYNCHRONIZED_IO
        _SC_THREADS _SC_THREAD_ATTR_STACKADDR _SC_THREAD_ATTR_STACKSIZE
        _SC_THREAD_DESTRUCTOR_ITERATIONS _SC_THREAD_KEYS_MAX _SC_THREAD_PRIORITY_SCHEDULING
        _SC_THREAD_PRIO_INHERIT _SC_THREAD_PRIO_PROTECT _SC_THREAD_PROCESS_SHARED
        _SC_THREAD_SAFE_FUNCTIONS _SC_THREAD_STACK_MIN _SC_THREAD_THREADS_MAX _SC_TIMERS
        _SC_TIMER_MAX _SC_TTY_NAME_MAX _SC_TZNAME_MAX _SC_T_IOV_MAX _SC_UCHAR_MAX _SC_UINT_MAX
        _SC_UIO_MAXIOV _SC_ULONG_MAX _SC_USHRT_MAX _SC_VERSION _SC_WORD_BIT _SC_XBS5_ILP32_OFF32
        _SC_XBS5_ILP32_OFFBIG _SC_XBS5_LP64_OFF64 _SC_XBS5_LPBIG_OFFBIG _SC_XOPEN_CRYPT
        _SC_XOPEN_ENH_I18N _SC_XOPEN_LEGACY _SC_XOPEN_REALTIME _SC_XOPEN_REALTIME_THREADS
        _SC_XOPEN_SHM _SC_XOPEN_UNIX _SC_XOPEN_VERSION _SC_XOPEN_XCU_VERSION _SC_XOPEN_XPG2
        _SC_XOPEN_XPG3 _SC_XOPEN_XPG4
    }
}
