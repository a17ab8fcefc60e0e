//! `posix_spawn` and `posix_spawnp`.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::exec::{argument_list, environment_list, is_mapping};
use super::scheduling::Priority;
use crate::support::c_types::Mask;
use crate::support::path::{Encoded, Path};
use crate::support::sequences::convert_each;
use crate::syscall::Fd;
use crate::syscall::process::StringArray;
use crate::syscall::signal::SignalSet;
use crate::syscall::spawn::{FileAction, Lookup, Options, Spawner};

// The values of `POSIX_SPAWN_OPEN`, `POSIX_SPAWN_CLOSE` and `POSIX_SPAWN_DUP2`.
const OPEN: i64 = 0;
const CLOSE: i64 = 1;
const DUP2: i64 = 2;

pub struct Spawn;

#[natives]
impl Spawn {
    /// Run a program in a new process, and return its id.
    fn posix_spawn(
        thread: &mut Thread,
        path: Path,
        argv: &Value,
        env: &Value,
        options: Keywords,
    ) -> PyResult<i32> {
        audit!(thread, "os.posix_spawn", &path, argv.clone(), env.clone());
        spawn(thread, &path, Lookup::Exact, argv, env, options)
    }

    /// Run a program, which is looked for in PATH, in a new process, and return its id.
    fn posix_spawnp(
        thread: &mut Thread,
        path: Path,
        argv: &Value,
        env: &Value,
        options: Keywords,
    ) -> PyResult<i32> {
        audit!(thread, "os.posix_spawn", &path, argv.clone(), env.clone());
        spawn(thread, &path, Lookup::InPath, argv, env, options)
    }
}

fn spawn(
    thread: &mut Thread,
    path: &Path,
    lookup: Lookup,
    argv: &Value,
    env: &Value,
    keywords: Keywords,
) -> PyResult<i32> {
    let function = match lookup {
        Lookup::Exact => "posix_spawn",
        Lookup::InPath => "posix_spawnp",
    };
    let arguments = argument_list(thread, argv, &format!("{function}: argv"))?;
    let environment = if env.is_none() {
        StringArray::of_environment(thread)
    } else if is_mapping(thread, env) {
        environment_list(thread, env)?
    } else {
        raise!(
            TypeError,
            "{function}: environment must be a mapping object or None"
        );
    };

    let spawner = Spawner::new(&options(thread, keywords, function)?)?;
    let started = spawner.spawn(&path.name, lookup, &arguments, &environment);
    started.map_err(|error| path.blame(error))
}

fn options(thread: &mut Thread, keywords: Keywords, function: &str) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in keywords.iter() {
        match name.as_bytes() {
            b"file_actions" | b"setpgroup" | b"scheduler" if value.is_none() => {}
            b"file_actions" => {
                let complaint = "file_actions must be a sequence or None";
                options.file_actions = convert_each(thread, value, complaint, file_action)?;
            }
            b"setpgroup" => options.process_group = Some(i32::from_arg(thread, value, function)?),
            b"resetids" => options.resets_ids = protocol::truth(thread, value)?,
            b"setsid" => options.starts_session = protocol::truth(thread, value)?,
            b"setsigmask" => {
                options.blocked_signals = Some(SignalSet::from_arg(thread, value, function)?)
            }
            b"setsigdef" => {
                options.default_signals = Some(SignalSet::from_arg(thread, value, function)?)
            }
            b"scheduler" => {
                let Some(pair) = value.downcast::<Tuple>() else {
                    raise!(TypeError, "{function}: scheduler must be a tuple or None");
                };
                let [policy, priority] = pair.items() else {
                    raise!(
                        TypeError,
                        "{function}: A scheduler tuple must have two elements"
                    );
                };
                options.scheduling_priority =
                    Some(Priority::from_arg(thread, priority, function)?.0);
                if !policy.is_none() {
                    options.scheduling_policy = Some(i32::from_arg(thread, policy, function)?);
                }
            }
            _ => raise!(
                TypeError,
                "{function}() got an unexpected keyword argument '{name}'"
            ),
        }
    }
    Ok(options)
}

fn file_action(thread: &mut Thread, action: &Value) -> PyResult<FileAction> {
    const FUNCTION: &str = "posix_spawn";

    let Some((tag, details)) = action
        .downcast::<Tuple>()
        .and_then(|action| action.split_first())
    else {
        raise!(
            TypeError,
            "Each file_actions element must be a non-empty tuple"
        );
    };
    match (protocol::index(thread, tag)?, details) {
        (OPEN, [fd, path, flags, mode]) => Ok(FileAction::Open {
            fd: Fd::from_arg(thread, fd, FUNCTION)?,
            path: Encoded::from_arg(thread, path, FUNCTION)?.0,
            flags: i32::from_arg(thread, flags, FUNCTION)?,
            mode: Mask::from_arg(thread, mode, FUNCTION)?.0 as u32,
        }),
        (CLOSE, [fd]) => Ok(FileAction::Close(Fd::from_arg(thread, fd, FUNCTION)?)),
        (DUP2, [fd, target]) => Ok(FileAction::Duplicate {
            fd: Fd::from_arg(thread, fd, FUNCTION)?,
            target: Fd::from_arg(thread, target, FUNCTION)?,
        }),
        (OPEN, _) => raise!(TypeError, "An open file_action tuple must have 5 elements"),
        (CLOSE, _) => raise!(TypeError, "A close file_action tuple must have 2 elements"),
        (DUP2, _) => raise!(TypeError, "A dup2 file_action tuple must have 3 elements"),
        _ => raise!(TypeError, "Unknown file_actions identifier"),
    }
}
