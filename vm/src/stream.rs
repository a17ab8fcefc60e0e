//! The standard streams.

use std::io::{self, BufRead, BufWriter, IsTerminal, Read, Write};

use crate::prelude::*;
use crate::{Late, import};

pub enum Stream {
    Input,
    Output { is_terminal: bool },
    Errors,
}

iterator!(Stream, "TextIOWrapper", [], natives: &[Stream::NATIVES]);

static OUTPUT: Late<Option<BufWriter<io::Stdout>>> = Late::new();

pub fn flush_output() -> io::Result<()> {
    OUTPUT.borrow_mut().as_mut().map_or(Ok(()), Write::flush)
}

/// One of the streams in `sys`, which programs may replace.
pub(crate) fn current(thread: &mut Thread, name: Name) -> PyResult {
    import::sys_attribute(thread, name).ok_or_else(|| Exc::RuntimeError.error(format!("lost sys.{name}")))
}

pub(crate) fn write(thread: &mut Thread, file: &Value, text: &Value) -> PyResult<()> {
    match file.downcast::<Stream>().zip(text.downcast()) {
        Some((stream, text)) => stream.write(text).map(drop),
        None => ops::call_method(thread, file, intern!("write"), std::slice::from_ref(text)).map(drop),
    }
}

impl Stream {
    pub fn standard() -> [(&'static str, Value); 3] {
        let output = Self::Output { is_terminal: io::stdout().is_terminal() };
        [("stdin", Self::Input), ("stdout", output), ("stderr", Self::Errors)]
            .map(|(name, stream)| (name, Ref::new(stream).into()))
    }

    fn step(&self, thread: &mut Thread) -> PyResult<Option<Value>> {
        thread.leave_leaf()?;
        Ok(Some(self.readline()?).filter(|line| !line.is_empty()).map(Value::from))
    }

    fn reading(&self, read: impl FnOnce(&mut io::StdinLock, &mut String) -> io::Result<usize>) -> PyResult<String> {
        if !matches!(self, Self::Input) {
            raise!(OSError, "not readable");
        }
        let mut text = String::new();
        read(&mut io::stdin().lock(), &mut text)?;
        Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
    }
}

#[natives]
impl Stream {
    fn write(&self, text: &Obj<Str>) -> PyResult<usize> {
        match self {
            Self::Input => raise!(OSError, "not writable"),
            Self::Errors => io::stderr().write_all(text.as_bytes())?,
            Self::Output { is_terminal } => {
                OUTPUT.borrow_mut().get_or_insert_with(|| BufWriter::new(io::stdout())).write_all(text.as_bytes())?;
                (*is_terminal && text.contains('\n')).then(flush_output).transpose()?;
            }
        }
        Ok(text.length())
    }

    fn flush(&self) -> PyResult<()> {
        Ok(flush_output()?)
    }
    fn read(&self) -> PyResult<String> {
        self.reading(|input, text| input.read_to_string(text))
    }
    fn readline(&self) -> PyResult<String> {
        self.reading(|input, text| input.read_line(text))
    }
    fn readlines(thread: &mut Thread, this: &Value) -> PyResult<Vec<Value>> {
        ops::collect(thread, this)
    }
}
