//! `resource`: what a process may use, and what it has used.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use rustix::io::Errno;

use crate::support::constants::constants;
use crate::support::record_class::record_class;
use crate::support::seconds;
use crate::syscall::limits;

const THIS_PROCESS: i32 = 0;
/// The kernel's `RLIM_NLIMITS`.
const RESOURCE_COUNT: u32 = 16;

record_class! {
    fn struct_rusage = "resource.struct_rusage" [
        ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap
        ru_inblock ru_oublock ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
    ]
}

pub fn module() -> Namespace {
    let numbers = constants! {
        RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_MSGQUEUE
        RLIMIT_NICE RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_OFILE = 7 RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME
        RLIMIT_SIGPENDING RLIMIT_STACK RLIM_INFINITY RUSAGE_CHILDREN RUSAGE_SELF RUSAGE_THREAD
    };
    Namespace::new("resource")
        .functions(Resources::NATIVES)
        .classes([struct_rusage()])
        .values(numbers)
        .value("error", Exc::OSError.class())
}

pub fn usage_value(used: &libc::rusage) -> Value {
    let times = [used.ru_utime, used.ru_stime].map(|time| seconds::of_timeval(time).into());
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
    Record::of(
        struct_rusage(),
        times.into_iter().chain(counts.map(Value::from)),
    )
}

struct Resource(u32);

impl FromArg<'_> for Resource {
    fn from_arg(thread: &mut Thread, value: &Value, function: &str) -> PyResult<Self> {
        match i32::from_arg(thread, value, function)?.try_into() {
            Ok(number @ ..RESOURCE_COUNT) => Ok(Self(number)),
            _ => raise!(ValueError, "invalid resource specified"),
        }
    }
}

/// An argument that is a soft and a hard limit.
struct Limits(libc::rlimit);

impl FromArg<'_> for Limits {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        let [soft, hard] = &protocol::collect(thread, value)?[..] else {
            raise!(ValueError, "expected a tuple of 2 integers");
        };
        Ok(Self(libc::rlimit {
            rlim_cur: limit_from(thread, soft)?,
            rlim_max: limit_from(thread, hard)?,
        }))
    }
}

fn limit_from(thread: &mut Thread, value: &Value) -> PyResult<u64> {
    let number = protocol::number::to_integer(thread, value)?;
    if number == IBig::NEG_ONE {
        return Ok(libc::RLIM_INFINITY);
    }
    if number < IBig::ZERO {
        raise!(ValueError, "Cannot convert negative int");
    }
    number
        .try_into()
        .map_err(|_| Exc::OverflowError.error("Python int too large to convert to C rlim_t"))
}

fn limits_value(limits: libc::rlimit) -> (Value, Value) {
    let convert = |limit: u64| match limit {
        libc::RLIM_INFINITY => Value::from(-1),
        _ => limit.into(),
    };
    (convert(limits.rlim_cur), convert(limits.rlim_max))
}

struct Resources;

#[natives]
impl Resources {
    /// Return the struct_rusage of this process, this thread or the children that have been waited for.
    fn getrusage(who: i32) -> PyResult {
        match limits::usage(who) {
            Err(Errno::INVAL) => raise!(ValueError, "invalid who parameter"),
            used => Ok(usage_value(&used?)),
        }
    }

    /// Return the soft and hard limits of a resource.
    fn getrlimit(resource: Resource) -> PyResult<(Value, Value)> {
        Self::prlimit(THIS_PROCESS, resource, None)
    }

    /// Set the soft and hard limits of a resource.
    fn setrlimit(resource: Resource, limits: Limits) -> PyResult<()> {
        match Self::prlimit(THIS_PROCESS, resource, Some(limits)) {
            Err(error) if error.is(Exc::PermissionError) => {
                raise!(ValueError, "not allowed to raise maximum limit")
            }
            outcome => outcome.map(drop),
        }
    }

    /// Return a process's soft and hard limits of a resource, and set new ones if they are given.
    fn prlimit(pid: i32, resource: Resource, limits: Maybe<Limits>) -> PyResult<(Value, Value)> {
        let new = limits.map(|limits| limits.0);
        match limits::prlimit(pid, resource.0, new.as_ref()) {
            Err(Errno::INVAL) => raise!(ValueError, "current limit exceeds maximum limit"),
            old => Ok(limits_value(old?)),
        }
    }

    /// Return the number of bytes in a page of memory.
    fn getpagesize() -> usize {
        rustix::param::page_size()
    }
}
