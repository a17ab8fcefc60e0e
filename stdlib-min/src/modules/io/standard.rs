//! Opening `sys.stdin`, `sys.stdout` and `sys.stderr`.

use minipy_vm::prelude::*;

use super::buffered::{BufferedReader, BufferedWriter};
use super::default_encoding;
use super::file::FileIo;
use super::text::TextFile;

/// What the command line and the environment say of streams.
#[derive(Default)]
pub struct StreamSettings {
    pub is_unbuffered: bool,
    /// `PYTHONIOENCODING`, which is `encoding:errors` with either part left out.
    pub encoding: String,
    pub warns_of_default_encoding: bool,
}

const STREAMS: [(&str, i32); 3] = [
    ("stdin", libc::STDIN_FILENO),
    ("stdout", libc::STDOUT_FILENO),
    ("stderr", libc::STDERR_FILENO),
];

/// Puts the three streams in `sys`. Importing must have been set up, since an encoding may need it.
pub fn open_standard_streams(
    thread: &mut Thread,
    sys: &Dict,
    settings: &StreamSettings,
) -> PyResult<()> {
    default_encoding::set_warning(settings.warns_of_default_encoding);

    let (name, errors) = settings
        .encoding
        .split_once(':')
        .unwrap_or((&settings.encoding, ""));
    let errors = match (name, errors) {
        ("", "") => "surrogateescape",
        (_, "") => "strict",
        _ => errors,
    };
    let mut encoding = Value::from("utf-8");
    if !matches!(name, "" | "utf-8") {
        let codec = minipy_vm::import::call_in(thread, "_codecs", "lookup", &[name.into()])?;
        encoding = protocol::get_attr(thread, &codec, intern!("name"))?;
    }

    for (name, descriptor) in STREAMS {
        let errors = if descriptor == libc::STDERR_FILENO {
            "backslashreplace"
        } else {
            errors
        };
        let codec = [encoding.clone(), errors.into()];
        let stream = open_stream(thread, name, descriptor, codec, settings)?;
        sys.set_str(thread, Str::intern(name), stream.clone());
        sys.set_str(thread, Str::intern(&format!("__{name}__")), stream);
    }
    Ok(())
}

/// Gives `None` if the descriptor is closed.
fn open_stream(
    thread: &mut Thread,
    name: &str,
    descriptor: i32,
    [encoding, errors]: [Value; 2],
    settings: &StreamSettings,
) -> PyResult {
    let is_input = descriptor == libc::STDIN_FILENO;
    let mode = if is_input { "r" } else { "w" };
    let closes_descriptor = false;
    let args = [descriptor.into(), mode.into(), closes_descriptor.into()];
    let Ok(file) = protocol::call(thread, &FileIo::class().view(), &args) else {
        return Ok(Value::NONE);
    };
    file.set_own_attribute(thread, intern!("name"), format!("<{name}>").into());

    let is_interactive = file
        .downcast::<FileIo>()
        .expect("it is a file")
        .is_interactive()?;
    let by_line = !settings.is_unbuffered && (is_interactive || descriptor == libc::STDERR_FILENO);
    let buffer = if is_input {
        protocol::call(thread, &BufferedReader::class().view(), &[file])?
    } else if settings.is_unbuffered {
        file
    } else {
        protocol::call(thread, &BufferedWriter::class().view(), &[file])?
    };

    let args = [
        buffer,
        encoding,
        errors,
        "\n".into(),
        by_line.into(),
        settings.is_unbuffered.into(),
    ];
    let stream = protocol::call(thread, &TextFile::class().view(), &args)?;
    stream.set_own_attribute(thread, intern!("mode"), mode.into());
    Ok(stream)
}
