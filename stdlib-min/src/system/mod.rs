//! The operating system. All of this crate's `unsafe` is in this folder.

pub mod files;
pub mod posix;
pub mod socket;
pub mod threads;
pub mod time;

use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use minipy_vm::prelude::*;
use minipy_vm::{FromArg, codec, runtime::poll};

/// The constants of `libc` with these names.
macro_rules! constants {
    ($($name:ident)*) => { [$((stringify!($name), libc::$name as i64)),*] };
}
use constants;

/// Makes a call that gives -1 on failure, while other threads run. One that a signal interrupts is
/// made again, unless the handler raises.
fn call<T: Into<i64>>(thread: &mut Thread, mut make: impl FnMut() -> T + Send) -> PyResult<i64> {
    loop {
        match thread.blocking(|| {
            Some(make().into())
                .filter(|&result| result != -1)
                .ok_or_else(io::Error::last_os_error)
        }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => poll::service(thread)?,
            outcome => return Ok(outcome?),
        }
    }
}

pub struct Path {
    name: CString,
    given: Value,
}

impl<'a> FromArg<'a> for Path {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        let given = protocol::fspath(thread, value)?;
        let name = CString::new(protocol::os_path(thread, &given)?.into_vec());
        Ok(Self {
            name: name.map_err(|_| {
                Exc::ValueError.error(format!("{function}: embedded null character in path"))
            })?,
            given,
        })
    }
}

impl Path {
    fn blame(&self, error: impl Into<PyErr>) -> PyErr {
        let error = error.into();
        if error.is(Exc::OSError) {
            error.with("filename", self.given.clone())
        } else {
            error
        }
    }

    fn call<T: Into<i64>>(
        &self,
        thread: &mut Thread,
        mut make: impl FnMut(&CStr) -> T + Send,
    ) -> PyResult<i64> {
        let name = &*self.name;
        call(thread, || make(name)).map_err(|error| self.blame(error))
    }

    fn as_os(&self) -> &OsStr {
        OsStr::from_bytes(self.name.as_bytes())
    }

    /// A name as the same type as this path.
    fn like(&self, name: &OsStr) -> Value {
        if self.given.downcast::<Str>().is_some() {
            codec::from_os(name).into()
        } else {
            name.as_bytes().into()
        }
    }
}

pub fn errno_module() -> Namespace {
    let numbers = constants!(EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EWOULDBLOCK EAGAIN ENOMEM EACCES EFAULT ENOTBLK EBUSY
        EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK
        EDEADLOCK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP ENOMSG EIDRM ENOSTR ENODATA ETIME ENOSR EREMOTE ENOLINK EPROTO EMULTIHOP EBADMSG
        EOVERFLOW EILSEQ EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP ENOTSUP
        EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN
        ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EDQUOT ECANCELED EOWNERDEAD ENOTRECOVERABLE);
    let names = Dict::of_constants(numbers.map(|(name, number)| (number.into(), name.into())));
    Namespace::new("errno")
        .values(numbers)
        .value("errorcode", names)
}
