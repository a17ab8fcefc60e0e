//! Raised exceptions, and the hierarchy of built-in ones.

use std::cell::OnceCell;

use crate::Global;
use crate::prelude::*;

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
    pub fn class(self) -> &'static Obj<Class> {
        type Made = [OnceCell<&'static Obj<Class>>; Exc::ALL.len()];
        static MADE: Global<Made> = Global::new([const { OnceCell::new() }; Exc::ALL.len()]);
        let Some(base) = self.base() else {
            return Exception::class();
        };
        MADE[self as usize].get_or_init(|| {
            let bases = [base.class()]
                .into_iter()
                .chain((self == Self::ExceptionGroup).then(|| Self::Exception.class()));
            let (natives, members) = crate::builtins::exception_details(self);
            Class::built_in(self.name(), &bases.collect::<Vec<_>>(), natives, members)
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
        crate::import::call_in(
            thread,
            "_warnings",
            "warn",
            &[message.into(), self.class().into()],
        )
        .map(drop)
    }

    #[cold]
    pub fn error(self, message: impl Into<Value>) -> PyErr {
        self.with_args([message.into()])
    }

    #[cold]
    pub fn with_args<const N: usize>(self, args: [Value; N]) -> PyErr {
        PyErr(Ref::of_class(
            self.class(),
            Exception::new(Tuple::new(args)),
        ))
    }
}

impl PyErr {
    /// An error of a class that a module defines.
    #[cold]
    pub fn of(class: &Obj<Class>, message: impl Into<Value>) -> Self {
        Self(Ref::of_class(
            class,
            Exception::new(Tuple::new([message.into()])),
        ))
    }

    /// Sets one of the attributes that its built-in class declares.
    pub fn with(self, member: &str, value: impl Into<Value>) -> Self {
        let exception = self.0.as_value();
        let index = exception.class().mro().iter().find_map(|class| {
            Some(
                class.slot_count - class.members.len()
                    + class.members.iter().position(|name| *name == member)?,
            )
        });
        index
            .zip(Some(value))
            .into_iter()
            .for_each(|(index, value)| exception.attribute_slots()[index].set(value.into()));
        self
    }

    pub fn caused_by(self, cause: Self) -> Self {
        self.0.context.set(cause.0.to_value());
        self.0.cause.set(cause.0.into());
        self.0.suppress_context.set(true);
        self
    }

    /// Marks `earlier`, if it failed, as what was being handled when this was raised.
    pub fn after<T>(self, earlier: PyResult<T>) -> Self {
        earlier
            .err()
            .filter(|earlier| !earlier.0.is(&self.0))
            .into_iter()
            .for_each(|earlier| self.0.context.set(earlier.0.into()));
        self
    }
    pub fn is(&self, class: Exc) -> bool {
        self.0.as_value().is_instance(class.class())
    }
}

impl From<std::io::Error> for PyErr {
    fn from(error: std::io::Error) -> Self {
        let Some(number) = error.raw_os_error() else {
            return Exc::OSError.error(error.to_string());
        };
        let text = Value::from(crate::runtime::report::describe_errno(number));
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
        crate::heap::allocator::HAS_REFUSED.store(false, std::sync::atomic::Ordering::Relaxed);
        Exc::MemoryError.with_args([])
    }
}
