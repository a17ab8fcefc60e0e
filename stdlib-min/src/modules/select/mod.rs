//! `select`: waiting until descriptors are ready.

mod epoll;
mod poll;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::c_types::FileLike;
use crate::support::constants::constants;
use crate::support::seconds::{Seconds, reworded};
use crate::support::sequences::convert_each;
use crate::syscall::files::{self, FdSet};
use crate::syscall::{self, Deadline, Fd};

pub fn module() -> Namespace {
    let numbers = constants! {
        PIPE_BUF
        POLLERR POLLHUP POLLIN POLLMSG = 0x400 POLLNVAL POLLOUT POLLPRI POLLRDBAND POLLRDHUP POLLRDNORM
        POLLWRBAND POLLWRNORM
        EPOLLERR EPOLLET = 0x8000_0000 EPOLLEXCLUSIVE EPOLLHUP EPOLLIN EPOLLMSG EPOLLONESHOT EPOLLOUT
        EPOLLPRI EPOLLRDBAND EPOLLRDHUP EPOLLRDNORM EPOLLWAKEUP EPOLLWRBAND EPOLLWRNORM EPOLL_CLOEXEC
    };
    Namespace::new("select")
        .functions(Select::NATIVES)
        .classes([epoll::Epoll::class()])
        .values(numbers)
        .value("error", Exc::OSError.class())
}

struct Select;

#[natives]
impl Select {
    /// Wait until some files can be read, can be written or have trouble, and return those three lists.
    fn select(
        thread: &mut Thread,
        rlist: &Value,
        wlist: &Value,
        xlist: &Value,
        timeout: Maybe<&Value>,
    ) -> PyResult<(Value, Value, Value)> {
        let timeout = match timeout {
            Some(timeout) => {
                let seconds = Seconds::from_arg(thread, timeout, "select")
                    .map_err(|error| reworded(error, "timeout must be a float or None"))?;
                Some(seconds.non_negative("timeout must be non-negative")?)
            }
            None => None,
        };
        let readers = Watched::new(thread, rlist)?;
        let writers = Watched::new(thread, wlist)?;
        let troubled = Watched::new(thread, xlist)?;

        let sets = [readers.set(), writers.set(), troubled.set()];
        let [readable, writable, in_trouble] =
            syscall::call_until(thread, Deadline::after(timeout), |left| {
                files::select(sets, left)
            })?;
        Ok((
            readers.among(&readable),
            writers.among(&writable),
            troubled.among(&in_trouble),
        ))
    }

    /// Return an object that descriptors can be registered with, and then waited for.
    fn poll() -> Ref<poll::Poll> {
        poll::Poll::new()
    }
}

/// One of the arguments of `select`: files, with their descriptors.
struct Watched(Vec<(Value, Fd)>);

impl Watched {
    fn new(thread: &mut Thread, files: &Value) -> PyResult<Self> {
        let mut count = 0;
        let files = convert_each(
            thread,
            files,
            "arguments 1-3 must be sequences",
            |thread, file| {
                let FileLike(fd) = FileLike::from_arg(thread, file, "select")?;
                if fd.0 as usize >= FdSet::CAPACITY {
                    raise!(ValueError, "filedescriptor out of range in select()");
                }
                count += 1;
                if count > FdSet::CAPACITY {
                    raise!(ValueError, "too many file descriptors in select()");
                }
                Ok((file.clone(), fd))
            },
        )?;
        Ok(Self(files))
    }

    fn set(&self) -> FdSet {
        let mut set = FdSet::default();
        for &(_, fd) in &self.0 {
            set.insert(fd);
        }
        set
    }

    fn among(self, ready: &FdSet) -> Value {
        let ready: Vec<_> = ready.members().collect();
        let files = self
            .0
            .into_iter()
            .filter(|(_, fd)| ready.binary_search(fd).is_ok());
        files.map(|(file, _)| file).collect::<Vec<_>>().into()
    }
}
