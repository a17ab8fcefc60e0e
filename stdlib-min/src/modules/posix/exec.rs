//! Replacing this process with another program, and the arguments and environment that one is given.

use std::ffi::CString;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::path::{Encoded, Path, Place, Target};
use crate::syscall::process::{self, StringArray};

pub struct Exec;

#[natives]
impl Exec {
    /// Replace this process with a program, which gets these arguments.
    fn execv(thread: &mut Thread, path: Path, argv: &Value) -> PyResult<()> {
        audit!(thread, "os.exec", &path, argv.clone(), ());
        let arguments = argument_list(thread, argv, "execv() arg 2")?;
        Err(process::execv(&path.name, &arguments).into())
    }

    /// Replace this process with a program, which gets these arguments and this environment.
    #[named]
    fn execve(thread: &mut Thread, path: Target, argv: &Value, env: &Value) -> PyResult<()> {
        audit!(thread, "os.exec", &path, argv.clone(), env.clone());
        let arguments = argument_list(thread, argv, "execve: argv")?;
        if !is_mapping(thread, env) {
            raise!(TypeError, "execve: environment must be a mapping object");
        }
        let environment = environment_list(thread, env)?;

        let error = match path.place() {
            Place::Named(name) => process::execve(name, &arguments, &environment),
            Place::Open(fd) => process::fexecve(fd, &arguments, &environment),
        };
        Err(path.blame(error))
    }
}

/// `subject` starts each message.
pub fn argument_list(thread: &mut Thread, argv: &Value, subject: &str) -> PyResult<StringArray> {
    if argv.downcast::<List>().is_none() && argv.downcast::<Tuple>().is_none() {
        raise!(TypeError, "{subject} must be a tuple or list");
    }

    let mut arguments = Vec::new();
    for index in 0..protocol::length(thread, argv)? {
        let item = protocol::get_item(thread, argv, &index.into())?;
        arguments.push(Encoded::from_arg(thread, &item, subject)?.0);
    }
    match arguments.first() {
        None => raise!(ValueError, "{subject} must not be empty"),
        Some(first) if first.is_empty() => {
            raise!(ValueError, "{subject} first element cannot be empty")
        }
        Some(_) => Ok(StringArray::new(arguments)),
    }
}

pub fn is_mapping(thread: &Thread, value: &Value) -> bool {
    value
        .class()
        .lookup(thread, intern!("__getitem__"))
        .is_some()
}

pub fn environment_list(thread: &mut Thread, mapping: &Value) -> PyResult<StringArray> {
    let count = protocol::length(thread, mapping)?;
    let names = protocol::call_method(thread, mapping, intern!("keys"), &[])?;
    let names = Value::from(protocol::collect(thread, &names)?);
    let values = protocol::call_method(thread, mapping, intern!("values"), &[])?;
    let values = Value::from(protocol::collect(thread, &values)?);

    let mut entries = Vec::new();
    for index in 0..count {
        let name = protocol::get_item(thread, &names, &index.into())?;
        let value = protocol::get_item(thread, &values, &index.into())?;
        let name = Encoded::from_arg(thread, &name, "execve")?.0.into_bytes();
        let value = Encoded::from_arg(thread, &value, "execve")?.0.into_bytes();
        // A name may start with `=`, as some do that come from Windows.
        if name.is_empty() || name[1..].contains(&b'=') {
            raise!(ValueError, "illegal environment variable name");
        }
        entries.push(CString::new([name, value].join(&b'=')).expect("neither part has a zero"));
    }
    Ok(StringArray::new(entries))
}
