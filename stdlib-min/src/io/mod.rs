//! `_streams`: the classes of `_io`, and `open`.

mod buffered;
mod bytes_io;
pub mod console;
mod file;
mod newline;
mod string_io;
mod text;

use std::cell::OnceCell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::ClassRef;
use minipy_vm::{Global, NativeDef};

pub const BUFFER_SIZE: i64 = 128 << 10;

pub fn module() -> Namespace {
    Namespace::new("_io")
        .functions(Open::NATIVES)
        .value("DEFAULT_BUFFER_SIZE", BUFFER_SIZE)
        .classes([
            io_base(),
            raw_base(),
            buffered_base(),
            text_base(),
            unsupported_class(),
            buffered::reader(),
            buffered::writer(),
            buffered::random(),
        ])
        .classes([
            file::FileIo::class(),
            bytes_io::BytesIo::class(),
            string_io::StringIo::class(),
            text::TextFile::class(),
        ])
}

fn io_base() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    const REST: &[NativeDef] = in_python!("streams", "Base", Plain: seek tell truncate fileno flush isatty readable writable seekable
        readline _checkClosed _checkReadable _checkWritable _checkSeekable);
    MADE.get_or_init(|| {
        Class::extensible("_io._IOBase", Object::class(), &[Base::NATIVES, REST], &[])
    })
}

derived_class!(
    raw_base,
    "_io._RawIOBase",
    io_base(),
    in_python!("streams", "Raw", Plain: read readall readinto write)
);
derived_class!(
    buffered_base,
    "_io._BufferedIOBase",
    io_base(),
    in_python!("streams", "Buffered", Plain: read read1 readinto readinto1 write detach)
);
derived_class!(
    text_base,
    "_io._TextIOBase",
    io_base(),
    TextBase::NATIVES,
    in_python!("streams", "Text", Plain: read readline write detach)
);

fn unsupported_class() -> ClassRef {
    static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
    MADE.get_or_init(|| {
        Class::built_in(
            "io.UnsupportedOperation",
            &[Exc::OSError.class(), Exc::ValueError.class()],
            &[],
            &[],
        )
    })
}

fn unsupported(message: &str) -> PyErr {
    PyErr::of(unsupported_class(), message)
}

fn check_open(is_closed: bool) -> PyResult<()> {
    if is_closed {
        Err(Exc::ValueError.error("I/O operation on closed file."))
    } else {
        Ok(())
    }
}

fn invoke(thread: &mut Thread, stream: &Value, method: &str) -> PyResult {
    protocol::call_method(thread, stream, Str::intern(method), &[])
}

fn is_able(thread: &mut Thread, stream: &Value, method: &str) -> PyResult<bool> {
    invoke(thread, stream, method).and_then(|answer| protocol::truth(thread, &answer))
}

fn is_closed(thread: &mut Thread, stream: &Value) -> PyResult<bool> {
    match (
        stream.downcast::<file::FileIo>(),
        stream.downcast::<buffered::Buffered>(),
    ) {
        (Some(file), _) => Ok(file.closed()),
        (_, Some(buffered)) => buffered.closed(thread),
        _ => protocol::get_attr(thread, stream, intern!("closed"))
            .and_then(|closed| protocol::truth(thread, &closed)),
    }
}

/// Whether the stream is a file of ours, perhaps buffered, and is open.
#[inline]
fn is_open_file(stream: &Value) -> bool {
    let raw = stream
        .downcast::<buffered::Buffered>()
        .map_or_else(|| stream.clone(), |buffered| buffered.raw.get());
    raw.downcast::<file::FileIo>()
        .is_some_and(|file| !file.closed())
}

/// Flushes `stream`, and closes what it wraps even if that fails.
fn close_wrapper(thread: &mut Thread, stream: &Value, inner: &Value) -> PyResult<()> {
    if is_closed(thread, inner)? {
        return Ok(());
    }
    let flushed = invoke(thread, stream, "flush");
    match invoke(thread, inner, "close") {
        Ok(_) => flushed.map(drop),
        Err(error) => Err(error.after(flushed)),
    }
}

/// A negative size is no limit.
fn limit(size: Option<i64>) -> usize {
    size.and_then(|size| size.try_into().ok())
        .unwrap_or(usize::MAX)
}

struct Base;

#[natives]
impl Base {
    #[getter]
    fn closed(thread: &Thread, this: &Value) -> bool {
        this.own_attribute(thread, intern!("__IOBase_closed"))
            .is_some()
    }
    fn __enter__(thread: &mut Thread, this: &Value) -> PyResult {
        check_open(is_closed(thread, this)?).map(|()| this.clone())
    }
    fn __exit__(thread: &mut Thread, this: &Value, _details: &[Value]) -> PyResult {
        invoke(thread, this, "close")
    }
    fn __iter__(thread: &mut Thread, this: &Value) -> PyResult {
        Self::__enter__(thread, this)
    }

    fn __next__(thread: &mut Thread, this: &Value) -> PyResult {
        let line = protocol::call_method(thread, this, intern!("readline"), &[])?;
        if protocol::length(thread, &line)? == 0 {
            Err(Exc::StopIteration.with_args([]))
        } else {
            Ok(line)
        }
    }

    fn __del__(thread: &mut Thread, this: &Value) -> PyResult<()> {
        if is_closed(thread, this).unwrap_or(true) {
            Ok(())
        } else {
            invoke(thread, this, "close").map(drop)
        }
    }

    fn close(thread: &mut Thread, this: &Value) -> PyResult<()> {
        let flushed = if Self::closed(thread, this) {
            return Ok(());
        } else {
            invoke(thread, this, "flush")
        };
        protocol::default_set_attr(thread, this, intern!("__IOBase_closed"), Some(Value::TRUE))
            .and(flushed.map(drop))
    }

    fn readlines(thread: &mut Thread, this: &Value, hint: Maybe<i64>) -> PyResult<Vec<Value>> {
        let (mut lines, mut room) = (Vec::new(), limit(hint.filter(|&hint| hint > 0)));
        protocol::find(thread, this, |thread, line| {
            room = room.saturating_sub(protocol::length(thread, &line)?);
            lines.push(line);
            Ok(room == 0)
        })?;
        Ok(lines)
    }

    fn writelines(thread: &mut Thread, this: &Value, lines: &Value) -> PyResult<()> {
        check_open(is_closed(thread, this)?)?;
        protocol::for_each(thread, lines, |thread, line| {
            minipy_vm::runtime::stream::write(thread, this, &line)
        })
    }
}

struct TextBase;

#[natives]
impl TextBase {
    #[getter]
    fn encoding(_this: &Value) {}
    #[getter]
    fn errors(_this: &Value) {}
    #[getter]
    fn newlines(_this: &Value) {}
}

pub struct Open;

#[natives]
impl Open {
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    pub fn open(
        thread: &mut Thread,
        file: &Value,
        mode: Option<&str>,
        buffering: Option<i32>,
        encoding: Maybe<&str>,
        errors: Maybe<&str>,
        newline: Maybe<&str>,
        closefd: Option<bool>,
        opener: Maybe<&Value>,
    ) -> PyResult {
        let (mode, buffering) = (mode.unwrap_or("r"), buffering.unwrap_or(-1));
        let is_binary = mode.contains('b');
        let text_options = [
            ("an encoding", encoding),
            ("an errors", errors),
            ("a newline", newline),
        ];
        if mode
            .chars()
            .any(|c| !"rwxa+tb".contains(c) || mode.matches(c).count() > 1)
        {
            raise!(ValueError, "invalid mode: '{mode}'");
        } else if is_binary && mode.contains('t') {
            raise!(ValueError, "can't have text and binary mode at once");
        } else if mode.matches(['r', 'w', 'x', 'a']).count() > 1 {
            raise!(
                ValueError,
                "must have exactly one of create/read/write/append mode"
            );
        } else if let Some((option, _)) = text_options
            .into_iter()
            .find(|(_, given)| is_binary && given.is_some())
        {
            raise!(ValueError, "binary mode doesn't take {option} argument");
        } else if buffering == 0 && !is_binary {
            raise!(ValueError, "can't have unbuffered text I/O");
        }
        let file = if file.as_int().is_some() {
            file.clone()
        } else {
            protocol::fspath(thread, file)?
        };
        let mut stream = protocol::call(
            thread,
            &file::FileIo::class().view(),
            &[
                file,
                mode.replace('t', "").into(),
                closefd.unwrap_or(true).into(),
                opener.cloned().into(),
            ],
        )?;
        if buffering == 0 {
            return Ok(stream);
        }
        let by_line =
            !is_binary && (buffering == 1 || buffering < 0 && is_able(thread, &stream, "isatty")?);
        let class = if mode.contains('+') {
            buffered::random()
        } else if mode.contains('r') {
            buffered::reader()
        } else {
            buffered::writer()
        };
        stream = protocol::call(
            thread,
            &class.view(),
            &[
                stream,
                if buffering > 1 {
                    buffering.into()
                } else {
                    BUFFER_SIZE
                }
                .into(),
            ],
        )?;
        if !is_binary {
            stream = protocol::call(
                thread,
                &text::TextFile::class().view(),
                &[
                    stream,
                    encoding.into(),
                    errors.into(),
                    newline.into(),
                    by_line.into(),
                ],
            )?;
            stream.set_own_attribute(thread, intern!("mode"), mode.into());
        }
        Ok(stream)
    }
}

/// One of the three standard streams, or `None` if its descriptor is closed.
pub fn standard_stream(thread: &mut Thread, fd: i32, name: &str, is_unbuffered: bool) -> PyResult {
    let (mode, writes_through) = (if fd == 0 { "r" } else { "w" }, is_unbuffered && fd != 0);
    let Ok(buffer) = Open::open(
        thread,
        &fd.into(),
        Some(&format!("{mode}b")),
        writes_through.then_some(0),
        None,
        None,
        None,
        Some(false),
        None,
    ) else {
        return Ok(Value::NONE);
    };
    let raw = if writes_through {
        buffer.clone()
    } else {
        protocol::get_attr(thread, &buffer, intern!("raw"))?
    };
    raw.set_own_attribute(thread, intern!("name"), format!("<{name}>").into());
    let by_line = !is_unbuffered && (fd == 2 || crate::system::posix::Process::isatty(fd));
    let errors = if fd == 2 {
        "backslashreplace"
    } else {
        "surrogateescape"
    };
    let stream = protocol::call(
        thread,
        &text::TextFile::class().view(),
        &[
            buffer,
            "utf-8".into(),
            errors.into(),
            if fd == 0 { Value::NONE } else { "\n".into() },
            by_line.into(),
            is_unbuffered.into(),
        ],
    )?;
    stream.set_own_attribute(thread, intern!("mode"), mode.into());
    Ok(stream)
}
