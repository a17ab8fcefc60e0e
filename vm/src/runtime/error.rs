//! Raised exceptions, and the hierarchy of built-in ones.

use std::cell::OnceCell;

use super::{Class, ClassRef, Thread, report};
use crate::heap::{Global, HAS_REFUSED, Obj, Payload, Ref, Value};
use crate::seams::library::Embedded;
use crate::seams::representations::{Exception, Tuple, exception_details};

pub struct PyErr(pub Ref<Exception>);
pub type PyResult<T = Value> = Result<T, PyErr>;

/// Returns an error of a built-in class, with a formatted message.
#[macro_export]
macro_rules! raise {
    ($class:ident, $($message:tt)*) => {
        return Err($crate::Exc::$class.error($crate::text!($($message)*)))
    };
}

macro_rules! hierarchy {
    ($($base:ident: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Exc { BaseException, $($($name,)*)* }

        impl Exc {
            pub const ALL: &[Self] = &[Self::BaseException, $($(Self::$name,)*)*];

            fn name(self) -> &'static str {
                match self {
                    Self::BaseException => "BaseException",
                    $($(Self::$name => stringify!($name),)*)*
                }
            }

            fn base(self) -> Option<Self> {
                match self { Self::BaseException => None, $($(Self::$name)|* => Some(Self::$base),)* }
            }
        }
    };
}

hierarchy! {
    BaseException: BaseExceptionGroup Exception GeneratorExit KeyboardInterrupt SystemExit;
    BaseExceptionGroup: ExceptionGroup;
    Exception: ArithmeticError AssertionError AttributeError BufferError EOFError ImportError LookupError
        MemoryError NameError OSError ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError
        SystemError TypeError ValueError Warning;
    ArithmeticError: FloatingPointError OverflowError ZeroDivisionError;
    ImportError: ModuleNotFoundError;
    LookupError: IndexError KeyError;
    NameError: UnboundLocalError;
    OSError: BlockingIOError ChildProcessError ConnectionError FileExistsError FileNotFoundError InterruptedError
        IsADirectoryError NotADirectoryError PermissionError ProcessLookupError TimeoutError;
    ConnectionError: BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError;
    RuntimeError: NotImplementedError PythonFinalizationError RecursionError;
    SyntaxError: IndentationError _IncompleteInputError;
    IndentationError: TabError;
    ValueError: UnicodeError;
    UnicodeError: UnicodeDecodeError UnicodeEncodeError UnicodeTranslateError;
    Warning: BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning PendingDeprecationWarning
        ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning;
}

impl Exc {
    pub fn class(self) -> ClassRef {
        static MADE: Global<[OnceCell<ClassRef>; Exc::ALL.len()]> =
            Global::new([const { OnceCell::new() }; _]);
        let Some(base) = self.base() else {
            return Exception::class();
        };
        MADE[self as usize].get_or_init(|| {
            let mut bases = vec![base.class()];
            if self == Self::ExceptionGroup {
                bases.push(Self::Exception.class());
            }
            let details = exception_details(self);
            Class::built_in(self.name(), &bases, details.natives, details.members)
        })
    }

    pub(crate) fn of_errno(number: i32) -> Self {
        match number {
            libc::EAGAIN | libc::EALREADY | libc::EINPROGRESS => Self::BlockingIOError,
            libc::ECHILD => Self::ChildProcessError,
            libc::EPIPE | libc::ESHUTDOWN => Self::BrokenPipeError,
            libc::ECONNABORTED => Self::ConnectionAbortedError,
            libc::ECONNREFUSED => Self::ConnectionRefusedError,
            libc::ECONNRESET => Self::ConnectionResetError,
            libc::EEXIST => Self::FileExistsError,
            libc::ENOENT => Self::FileNotFoundError,
            libc::EINTR => Self::InterruptedError,
            libc::EISDIR => Self::IsADirectoryError,
            libc::ENOTDIR => Self::NotADirectoryError,
            libc::EACCES | libc::EPERM => Self::PermissionError,
            libc::ESRCH => Self::ProcessLookupError,
            libc::ETIMEDOUT => Self::TimeoutError,
            _ => Self::OSError,
        }
    }

    /// Issues a warning of this category from the running frame.
    #[cold]
    pub fn warn(self, thread: &mut Thread, message: impl Into<Value>) -> PyResult<()> {
        Embedded::Warn.call(thread, &[message.into(), self.class().into()])?;
        Ok(())
    }

    #[cold]
    pub fn error(self, message: impl Into<Value>) -> PyErr {
        self.with_args([message.into()])
    }

    #[cold]
    pub fn with_args<const N: usize>(self, args: [Value; N]) -> PyErr {
        let payload = Exception::new(Tuple::new(args));
        PyErr(Ref::of_class(self.class(), payload))
    }
}

impl PyErr {
    /// An error of a class that a module defines.
    #[cold]
    pub fn of(class: &Obj<Class>, message: impl Into<Value>) -> Self {
        let payload = Exception::new(Tuple::new([message.into()]));
        Self(Ref::of_class(class, payload))
    }

    /// Sets one of the attributes that its built-in class declares.
    pub fn with(self, member: &str, value: impl Into<Value>) -> Self {
        if let Some(slot) = self.0.member(member) {
            slot.set(value.into());
        }
        self
    }

    pub fn caused_by(self, cause: Self) -> Self {
        self.0.context.set(cause.0.to_value());
        self.0.cause.set(cause.0.into());
        self.0.suppress_context.set(true);
        self
    }

    /// Makes `handled` its context, and cuts any link that would then close a cycle.
    pub(crate) fn chain_to(&self, handled: Ref<Exception>) {
        if handled.is(&self.0) {
            return;
        }
        // Nothing links to an exception that only this error refers to.
        let may_be_linked = self.0.as_value().reference_count() > Some(1);
        let start = may_be_linked.then(|| handled.clone());
        let chain = std::iter::successors(start, |link| link.context.to_ref());
        // A program can make a cycle of its own, in which this follows at half the speed and is met.
        let mut follower = handled.clone();
        for (position, link) in chain.enumerate() {
            if link.context.holds(self.0.as_value()) {
                link.context.set(Value::NONE);
                break;
            }
            if link.context.holds(follower.as_value()) {
                break;
            }
            if position % 2 == 1
                && let Some(next) = follower.context.to_ref()
            {
                follower = next;
            }
        }
        self.0.context.set(handled.into());
    }

    /// Marks `earlier`, if it failed, as what was being handled when this was raised.
    pub fn after<T>(self, earlier: PyResult<T>) -> Self {
        if let Err(earlier) = earlier
            && !earlier.0.is(&self.0)
        {
            self.0.context.set(earlier.0.into());
        }
        self
    }

    pub fn is(&self, class: Exc) -> bool {
        self.0.as_value().is_instance(class.class())
    }

    /// Gives `replacement()` in place of an error of this class, and any other error as it is.
    pub fn replacing(self, class: Exc, replacement: impl FnOnce() -> Self) -> Self {
        if self.is(class) { replacement() } else { self }
    }
}

/// Turning one class of error into `None`, as `try: … except` does.
pub trait Catch<T> {
    fn catch(self, class: Exc) -> PyResult<Option<T>>;
}

impl<T> Catch<T> for PyResult<T> {
    #[inline]
    fn catch(self, class: Exc) -> PyResult<Option<T>> {
        match self {
            Ok(result) => Ok(Some(result)),
            Err(error) if error.is(class) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl From<std::io::Error> for PyErr {
    fn from(error: std::io::Error) -> Self {
        let Some(number) = error.raw_os_error() else {
            return Exc::OSError.error(error.to_string());
        };
        let text = Value::from(report::describe_errno(number));
        Exc::of_errno(number)
            .with_args([number.into(), text.clone()])
            .with("errno", number)
            .with("strerror", text)
    }
}

impl From<rustix::io::Errno> for PyErr {
    fn from(error: rustix::io::Errno) -> Self {
        std::io::Error::from(error).into()
    }
}

impl From<std::collections::TryReserveError> for PyErr {
    fn from(_: std::collections::TryReserveError) -> Self {
        HAS_REFUSED.store(false, std::sync::atomic::Ordering::Relaxed);
        Exc::MemoryError.with_args([])
    }
}
