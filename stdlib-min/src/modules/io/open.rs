//! `open`, which stacks a file, a buffer and a text wrapper.

use minipy_vm::prelude::*;

use super::any_stream::{both, invoke};
use super::buffered::{BufferedRandom, BufferedReader, BufferedWriter};
use super::default_encoding;
use super::file::FileIo;
use super::size::BUFFER_SIZE;
use super::text::TextFile;

/// A file system that asks for larger blocks than this does not get them.
const LARGEST_BLOCK: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Buffering {
    Off,
    ByLine,
    Sized(usize),
    Default,
}

struct TextOptions<'a> {
    encoding: Option<&'a str>,
    errors: Option<&'a str>,
    newline: Option<&'a str>,
}

fn check_mode(mode: &str, text: &TextOptions) -> PyResult<()> {
    if mode
        .chars()
        .any(|letter| !"rwxa+tb".contains(letter) || mode.matches(letter).count() > 1)
    {
        raise!(ValueError, "invalid mode: '{mode}'");
    }
    let is_binary = mode.contains('b');
    if is_binary && mode.contains('t') {
        raise!(ValueError, "can't have text and binary mode at once");
    }
    if mode.matches(['r', 'w', 'x', 'a']).count() > 1 {
        raise!(
            ValueError,
            "must have exactly one of create/read/write/append mode"
        );
    }

    let options = [
        ("an encoding", text.encoding),
        ("an errors", text.errors),
        ("a newline", text.newline),
    ];
    for (option, given) in options {
        if is_binary && given.is_some() {
            raise!(ValueError, "binary mode doesn't take {option} argument");
        }
    }
    Ok(())
}

/// Puts the layers that the mode asks for over `stream`, which is always the outermost so far.
fn add_layers(
    thread: &mut Thread,
    stream: &mut Value,
    mode: &str,
    buffering: Buffering,
    text: &TextOptions,
) -> PyResult<()> {
    let file = stream
        .to_ref::<FileIo>()
        .expect("the first layer is a file");
    let is_binary = mode.contains('b');
    let size = match buffering {
        Buffering::Off if is_binary => return Ok(()),
        Buffering::Off => raise!(ValueError, "can't have unbuffered text I/O"),
        Buffering::Sized(size) => size,
        Buffering::ByLine | Buffering::Default => file._blksize().clamp(BUFFER_SIZE, LARGEST_BLOCK),
    };
    let class = if mode.contains('+') {
        BufferedRandom::class()
    } else if mode.contains('r') {
        BufferedReader::class()
    } else {
        BufferedWriter::class()
    };
    *stream = protocol::call(thread, &class.view(), &[stream.clone(), size.into()])?;
    if is_binary {
        return Ok(());
    }

    let by_line = buffering == Buffering::ByLine
        || buffering == Buffering::Default && file.is_interactive()?;
    let args = [
        stream.clone(),
        text.encoding.into(),
        text.errors.into(),
        text.newline.into(),
        by_line.into(),
    ];
    *stream = protocol::call(thread, &TextFile::class().view(), &args)?;
    stream.set_own_attribute(thread, intern!("mode"), mode.into());
    Ok(())
}

pub struct Open;

#[natives]
impl Open {
    /// Open a file by its path or its descriptor, and return a stream of its text or bytes.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "this is Python's signature")]
    #[defaults = "mode='r', buffering=-1, closefd=True"]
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
        let file = if protocol::has_index(thread, file) {
            file.clone()
        } else {
            protocol::fspath(thread, file)?
        };
        let mode = mode.unwrap_or("r");
        let text = TextOptions {
            encoding,
            errors,
            newline,
        };
        check_mode(mode, &text)?;

        let buffering = match buffering {
            None | Some(..0) => Buffering::Default,
            Some(0) => Buffering::Off,
            Some(1) => Buffering::ByLine,
            Some(size) => Buffering::Sized(size as usize),
        };
        if buffering == Buffering::ByLine && mode.contains('b') {
            let message = "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            Exc::RuntimeWarning.warn(thread, message)?;
        }

        let args = [
            file,
            mode.replace(['t', 'b'], "").into(),
            closefd.unwrap_or(true).into(),
            opener.cloned().into(),
        ];
        let mut stream = protocol::call(thread, &FileIo::class().view(), &args)?;
        match add_layers(thread, &mut stream, mode, buffering, &text) {
            Ok(()) => Ok(stream),
            failure => both(failure, invoke(thread, &stream, intern!("close"))),
        }
    }
}

pub struct OpenHelpers;

#[natives]
impl OpenHelpers {
    /// Open a file of code for reading as bytes.
    fn open_code(thread: &mut Thread, #[named] path: &Obj<Str>) -> PyResult {
        Open::open(
            thread,
            &path.view(),
            Some("rb"),
            None,
            None,
            None,
            None,
            None,
            None,
        )
    }

    /// Return the encoding, or the default one if it is None.
    #[defaults = "stacklevel=2"]
    fn text_encoding(thread: &mut Thread, encoding: &Value, stacklevel: Option<i32>) -> PyResult {
        if !encoding.is_none() {
            return Ok(encoding.clone());
        }
        default_encoding::warn(thread, stacklevel.unwrap_or(2))?;
        Ok("utf-8".into())
    }
}
