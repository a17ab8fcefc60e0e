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
        return Err($crate::Exc::$class.error(format!($($message)*)))
    };
}

macro_rules! hierarchy {
    ($($base:ident: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Exc { BaseException, $($($name,)*)* }

        impl Exc {
            pub const ALL: &[Self] = &[Self::BaseException, $($(Self::$name,)*)*];

            fn base(self) -> Option<Self> {
                match self { Self::BaseException => None, $($(Self::$name)|* => Some(Self::$base),)* }
            }
        }
    };
}

hierarchy! {
    BaseException: Exception GeneratorExit KeyboardInterrupt SystemExit;
    Exception: ArithmeticError AssertionError AttributeError BufferError EOFError ImportError LookupError MemoryError
        NameError OSError ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError TypeError
        ValueError Warning;
    ArithmeticError: FloatingPointError OverflowError ZeroDivisionError;
    ImportError: ModuleNotFoundError;
    LookupError: IndexError KeyError;
    NameError: UnboundLocalError;
    OSError: ConnectionError FileExistsError FileNotFoundError IsADirectoryError NotADirectoryError PermissionError TimeoutError;
    ConnectionError: BrokenPipeError;
    RuntimeError: NotImplementedError RecursionError;
    SyntaxError: IndentationError;
    IndentationError: TabError;
    ValueError: UnicodeError;
    UnicodeError: UnicodeDecodeError UnicodeEncodeError;
    Warning: DeprecationWarning FutureWarning PendingDeprecationWarning RuntimeWarning SyntaxWarning UserWarning;
}

impl Exc {
    pub fn class(self) -> &'static Obj<Class> {
        type Made = [OnceCell<&'static Obj<Class>>; Exc::ALL.len()];
        static MADE: Global<Made> = Global::new([const { OnceCell::new() }; Exc::ALL.len()]);
        let Some(base) = self.base() else { return Exception::class() };
        MADE[self as usize]
            .get_or_init(|| Class::built_in(&format!("{self:?}"), base.class(), Exception::natives_of(self)))
    }

    #[cold]
    pub fn error(self, message: impl Into<Value>) -> PyErr {
        self.with_args([message.into()])
    }

    #[cold]
    pub fn with_args<const N: usize>(self, args: [Value; N]) -> PyErr {
        PyErr(Ref::of_class(self.class(), Exception::new(Tuple::new(args))))
    }
}

impl PyErr {
    pub fn is(&self, class: Exc) -> bool {
        self.0.as_value().is_instance(class.class())
    }
}

impl From<std::io::Error> for PyErr {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind;
        let class = match error.kind() {
            ErrorKind::BrokenPipe => Exc::BrokenPipeError,
            ErrorKind::NotFound => Exc::FileNotFoundError,
            ErrorKind::AlreadyExists => Exc::FileExistsError,
            ErrorKind::PermissionDenied => Exc::PermissionError,
            ErrorKind::IsADirectory => Exc::IsADirectoryError,
            ErrorKind::NotADirectory => Exc::NotADirectoryError,
            _ => Exc::OSError,
        };
        class.error(crate::report::describe_os_error(&error))
    }
}

impl From<std::collections::TryReserveError> for PyErr {
    fn from(_: std::collections::TryReserveError) -> Self {
        Exc::MemoryError.with_args([])
    }
}
