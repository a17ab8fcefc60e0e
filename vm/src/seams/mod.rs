//! The only ways in which a layer may use one above it.
//!
//! A dynamic language has true cycles: a class holds a dict, and an operation calls Python code.
//! Each seam names all that crosses for one of them. `tests/layers.rs` refuses any other way up.

/// The heap finds an object's layout through its shape, and asks for work to be done at a poll.
pub(crate) mod layout {
    pub(crate) use crate::native::NativeClass;
    pub(crate) use crate::runtime::poll::{Request, request};
    pub(crate) use crate::runtime::profiling::Chore;
    pub(crate) use crate::runtime::{Class, PyResult, Shape, ShapeId, Thread, shapes};
}

/// The built-in types that the runtime is made of, or for which an operation has a direct path.
pub(crate) mod representations {
    pub(crate) use crate::native::{Args, MatchesAs, NativeClass, NativeDef, Next};
    pub(crate) use crate::types::string::{codec, format};
    pub(crate) use crate::types::{
        AnyBytes, Array, ByteArray, Bytes, CellObject, Complex, Dict, DictTable, Exception, Float,
        FrameObject, FrozenSet, Function, Generator, GenericAlias, GetSet, IBig, Indexer, Int,
        Interned, List, ListIterator, Method, Module, Name, Native, Object, Overflow, OwnedName,
        Property, Range, RangeIterator, Record, Set, Slice, Str, Text, TextBuf, Tuple, TupleField,
        TupleIterator, Union,
    };
    pub(crate) use crate::types::{as_bytes, built_in_dict, exception_details, sequence};
}

/// The runtime calls finalizers, hooks and streams.
pub(crate) mod operations {
    pub(crate) use crate::protocol::{call, call_method, call_special, get_attr, repr, str};
}

/// Functions, generators and frame objects are handles on the interpreter's frames and code.
pub(crate) mod interpreter {
    pub use crate::interp::Unit;
    pub(crate) use crate::interp::tracing::{
        Hooks, Progress, jump_to_line, keep_operands, refresh as refresh_hooks,
    };
    pub(crate) use crate::interp::{
        Fold, FoldKind, Frame, OwnedFrame, Return, State, Tier2, call_function, callback_loop,
        forget_accesses, replace_code, run_body, run_frame, unwind,
    };
}

/// What is never hot is written in Python, and is imported on first use.
pub(crate) mod library {
    pub(crate) use crate::builtins::namespace as builtins;
    pub(crate) use crate::import;
    pub(crate) use crate::import::embedded::{self, Embedded};
}
