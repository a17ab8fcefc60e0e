//! One folder or file for each Python module, named for it without a leading underscore.
//!
//! A `.py` file here is the module of that name. One in a folder `_minipy` is part of that package,
//! which holds the helpers that native code loads on first use.

pub mod abc;
pub mod array;
pub mod atexit;
pub mod binascii;
pub mod bisect;
pub mod blake2;
pub mod bz2;
pub mod cmath;
pub mod codecs;
pub mod collections;
pub mod contextvars;
pub mod csv;
pub mod embedded;
pub mod errno;
pub mod faulthandler;
pub mod fcntl;
pub mod frozen_importlib;
pub mod functools;
pub mod gc;
pub mod grp;
pub mod heapq;
pub mod io;
pub mod itertools;
pub mod json;
pub mod marshal;
pub mod math;
pub mod md5;
pub mod operator;
pub mod posix;
pub mod posixsubprocess;
pub mod pwd;
pub mod queue;
pub mod random;
pub mod resource;
pub mod runtime;
pub mod select;
pub mod sha1;
pub mod sha2;
pub mod sha3;
pub mod signal;
pub mod socket;
pub mod sre;
pub mod string;
pub mod r#struct;
pub mod sys;
pub mod termios;
pub mod thread;
pub mod time;
pub mod tracing;
pub mod types;
pub mod unicodedata;
pub mod weakref;
pub mod zlib;
