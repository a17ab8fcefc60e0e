//! One folder or file for each Python module, named for it without a leading underscore.
//!
//! A `.py` file here is the module of that name. One in a folder `_minipy` is part of that package,
//! which holds the helpers that native code loads on first use.

pub mod abc;
pub mod array;
pub mod ast;
pub mod asyncio;
pub mod atexit;
pub mod binascii;
pub mod bisect;
pub mod bz2;
pub mod cjk;
pub mod cmath;
pub mod codecs;
pub mod collections;
pub mod contextvars;
pub mod csv;
pub mod ctypes;
pub mod datetime;
pub mod decimal;
pub mod embedded;
pub mod errno;
pub mod faulthandler;
pub mod fcntl;
pub mod frozen_importlib;
pub mod functools;
pub mod gc;
pub mod grp;
pub mod hashlib;
pub mod heapq;
pub mod io;
pub mod itertools;
pub mod json;
pub mod locale;
pub mod lsprof;
pub mod lzma;
pub mod marshal;
pub mod math;
pub mod mmap;
pub mod multiprocessing;
pub mod operator;
pub mod pickle;
pub mod posix;
pub mod posixshmem;
pub mod posixsubprocess;
pub mod pwd;
pub mod pyexpat;
pub mod queue;
pub mod random;
pub mod resource;
pub mod runtime;
pub mod select;
pub mod signal;
pub mod socket;
pub mod sqlite3;
pub mod sre;
pub mod ssl;
pub mod stat;
pub mod statistics;
pub mod string;
pub mod r#struct;
pub mod suggestions;
pub mod sys;
pub mod syslog;
pub mod termios;
pub mod thread;
pub mod time;
pub mod tokenize;
pub mod tracemalloc;
pub mod tracing;
pub mod types;
pub mod typing;
pub mod unicodedata;
pub mod weakref;
pub mod zlib;
pub mod zoneinfo;
pub mod zstd;

use minipy_vm::import::NativeModule;

/// The modules that are written in Rust.
pub const MODULES: &[NativeModule] = &[
    ("_abc", abc::module),
    ("_array", array::module),
    ("_asyncio", asyncio::module),
    ("_bisect", bisect::module),
    ("_blake2_states", hashlib::blake2_module),
    ("_bz2", bz2::module),
    ("_cjk", cjk::module),
    ("_collections", collections::module),
    ("_contextvars", contextvars::module),
    ("_csv", csv::module),
    ("_datetime", datetime::module),
    ("_decimal", decimal::module),
    ("_embedded", embedded::module),
    ("_encodings", codecs::module),
    ("_ffi", ctypes::module),
    ("_functools", functools::module),
    ("_hashlib", hashlib::module),
    ("_heapq", heapq::module),
    ("_hmac", hashlib::hmac_module),
    ("_importer", frozen_importlib::module),
    ("_io", io::module),
    ("_json", json::module),
    ("_locale", locale::module),
    ("_lsprof", lsprof::module),
    ("_md5", hashlib::md5_module),
    ("_multiprocessing", multiprocessing::module),
    ("_operator", operator::module),
    ("_pickle", pickle::module),
    ("_posixshmem", posixshmem::module),
    ("_posixsubprocess", posixsubprocess::module),
    ("_queue", queue::module),
    ("_random", random::module),
    ("_runtime", runtime::module),
    ("_sha1", hashlib::sha1_module),
    ("_sha2", hashlib::sha2_module),
    ("_sha3", hashlib::sha3_module),
    ("_signal", signal::module),
    ("_socket", socket::module),
    ("_sql", sqlite3::module),
    ("_sre", sre::module),
    ("_stat", stat::module),
    ("_statistics", statistics::module),
    ("_string", string::module),
    ("_struct", r#struct::module),
    ("_suggestions", suggestions::module),
    ("_syntax", ast::module),
    ("_thread", thread::module),
    ("_tls", ssl::module),
    ("_tokenize", tokenize::module),
    ("_tracemalloc", tracemalloc::module),
    ("_tracing", tracing::module),
    ("_typing", typing::module),
    ("_unnamed_types", types::module),
    ("_weak_references", weakref::module),
    ("_xml", pyexpat::module),
    ("_xz", lzma::module),
    ("_zoneinfo", zoneinfo::module),
    ("_zstandard", zstd::module),
    ("atexit", atexit::module),
    ("binascii", binascii::module),
    ("cmath", cmath::module),
    ("errno", errno::module),
    ("faulthandler", faulthandler::module),
    ("fcntl", fcntl::module),
    ("gc", gc::module),
    ("grp", grp::module),
    ("itertools", itertools::module),
    ("marshal", marshal::module),
    ("math", math::module),
    ("mmap", mmap::module),
    ("posix", posix::module),
    ("pwd", pwd::module),
    ("resource", resource::module),
    ("select", select::module),
    ("syslog", syslog::module),
    ("termios", termios::module),
    ("time", time::module),
    ("unicodedata", unicodedata::module),
    ("zlib", zlib::module),
];
