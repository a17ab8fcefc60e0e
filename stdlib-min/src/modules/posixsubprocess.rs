//! `_posixsubprocess`: starts the child of `subprocess.Popen`. See `syscall::child` for how.

use std::ffi::CString;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;
use minipy_vm::runtime::lock;
use rustix::fs::{Gid, Mode, Uid};

use crate::modules::posix::fork::fork_with_hooks;
use crate::support::c_types::{GroupId, NO_ID, UserId};
use crate::support::path::Encoded;
use crate::support::sequences::convert_each;
use crate::syscall::Fd;
use crate::syscall::accounts::MOST_GROUPS;
use crate::syscall::child::{Failure, Plan};
use crate::syscall::process::{Forked, StringArray};

const FUNCTION: &str = "fork_exec";

pub fn module() -> Namespace {
    Namespace::new("_posixsubprocess").functions(Subprocess::NATIVES)
}

struct Subprocess;

#[natives]
impl Subprocess {
    /// Start a child that runs a program, and return its id. It writes any failure to errpipe_write.
    #[expect(clippy::too_many_arguments, reason = "`subprocess` calls it so")]
    fn fork_exec(
        thread: &mut Thread,
        args: &Value,
        executable_list: &Value,
        close_fds: bool,
        pass_fds: &Tuple,
        cwd: &Value,
        env: &Value,
        p2cread: Fd,
        p2cwrite: Fd,
        c2pread: Fd,
        c2pwrite: Fd,
        errread: Fd,
        errwrite: Fd,
        errpipe_read: Fd,
        errpipe_write: Fd,
        restore_signals: bool,
        call_setsid: bool,
        pgid_to_set: i32,
        gid: &Value,
        extra_groups: &Value,
        uid: &Value,
        child_umask: i32,
        preexec_fn: &Value,
    ) -> PyResult<i32> {
        if !preexec_fn.is_none() && lock::have_others_stopped() {
            raise!(
                PythonFinalizationError,
                "preexec_fn not supported at interpreter shutdown"
            );
        }
        if close_fds && errpipe_write.0 <= libc::STDERR_FILENO {
            raise!(ValueError, "errpipe_write must be >= 3");
        }

        let plan = Plan {
            kept: ascending_descriptors(pass_fds)?,
            candidates: byte_strings(thread, executable_list)?,
            arguments: arguments(thread, args)?,
            environment: match env.given() {
                Some(entries) => Some(StringArray::new(byte_strings(thread, entries)?)),
                None if preexec_fn.is_none() => Some(StringArray::of_environment(thread)),
                // That function may change the environment.
                None => None,
            },
            folder: unless_none::<Encoded>(thread, cwd)?.map(|folder| folder.0),
            streams: [p2cread, c2pwrite, errwrite].map(if_given),
            parents_ends: [p2cwrite, c2pread, errread, errpipe_read]
                .into_iter()
                .filter_map(if_given)
                .collect(),
            report: errpipe_write,
            closes_others: close_fds,
            umask: child_umask.try_into().ok().map(Mode::from_bits_retain),
            restores_signals: restore_signals,
            starts_session: call_setsid,
            process_group: (pgid_to_set >= 0).then_some(pgid_to_set),
            extra_groups: extra_groups
                .given()
                .map(|list| groups(thread, list))
                .transpose()?,
            group: unless_none::<GroupId>(thread, gid)?
                .filter(|id| id.0 != NO_ID)
                .map(|id| Gid::from_raw(id.0)),
            user: unless_none::<UserId>(thread, uid)?
                .filter(|id| id.0 != NO_ID)
                .map(|id| Uid::from_raw(id.0)),
        };

        if preexec_fn.is_none() {
            return Ok(thread.blocking(|| plan.start())?);
        }
        match fork_with_hooks(thread)? {
            Forked::Parent { child } => Ok(child),
            Forked::Child => plan.run(|| match protocol::call(thread, preexec_fn, &[]) {
                Ok(_) => Ok(()),
                Err(_) => Err(Failure::Preparation),
            }),
        }
    }
}

fn unless_none<'a, T: FromArg<'a>>(thread: &mut Thread, value: &'a Value) -> PyResult<Option<T>> {
    value
        .given()
        .map(|value| T::from_arg(thread, value, FUNCTION))
        .transpose()
}

/// `subprocess` passes -1 for a pipe that it has not made.
fn if_given(fd: Fd) -> Option<Fd> {
    (fd.0 != -1).then_some(fd)
}

fn ascending_descriptors(numbers: &Tuple) -> PyResult<Vec<Fd>> {
    let mut descriptors: Vec<Fd> = Vec::new();
    for number in numbers.items() {
        let fd = number
            .as_i64()
            .and_then(|number| number.try_into().ok())
            .map(Fd);
        match fd {
            Some(fd) if fd.0 >= 0 && descriptors.last().is_none_or(|&last| last < fd) => {
                descriptors.push(fd)
            }
            _ => raise!(ValueError, "bad value(s) in fds_to_keep"),
        }
    }
    Ok(descriptors)
}

fn byte_strings(thread: &mut Thread, sequence: &Value) -> PyResult<Vec<CString>> {
    let mut strings = Vec::new();
    for index in 0..protocol::length(thread, sequence)? {
        let item = protocol::get_item(thread, sequence, &index.into())?;
        if item.downcast::<Bytes>().is_none() {
            raise!(TypeError, "expected bytes, {} found", item.type_name());
        }
        strings.push(Encoded::from_arg(thread, &item, FUNCTION)?.0);
    }
    Ok(strings)
}

fn arguments(thread: &mut Thread, args: &Value) -> PyResult<StringArray> {
    if args.is_none() {
        return Ok(StringArray::new(Vec::new()));
    }
    let length = |thread: &Thread| args.exact::<List>().map(|list| list.items(thread).len());
    let first_length = length(thread);
    let strings = convert_each(thread, args, "argv must be a tuple", |thread, argument| {
        let encoded = Encoded::from_arg(thread, argument, FUNCTION)?;
        if length(thread) != first_length {
            raise!(RuntimeError, "args changed during iteration");
        }
        Ok(encoded.0)
    })?;
    Ok(StringArray::new(strings))
}

fn groups(thread: &mut Thread, list: &Value) -> PyResult<Vec<Gid>> {
    let Some(list) = list.downcast::<List>() else {
        raise!(TypeError, "setgroups argument must be a list");
    };
    let items = list.items(thread).to_vec();
    if items.len() > MOST_GROUPS {
        raise!(ValueError, "too many extra_groups");
    }

    let mut groups = Vec::new();
    for item in &items {
        if item.as_int().is_none() {
            raise!(TypeError, "extra_groups must be integers");
        }
        let Ok(id) = GroupId::from_arg(thread, item, FUNCTION) else {
            raise!(ValueError, "invalid group id");
        };
        groups.push(Gid::from_raw_unchecked(id.0));
    }
    Ok(groups)
}
