//! `fork`, and what must happen on each side of it.

use std::cell::OnceCell;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{lock, report};
use minipy_vm::{Global, import};

use super::terminals::open_pair;
use crate::modules::thread::forget_other_threads;
use crate::syscall::process::{self, Forked};
use crate::syscall::{Fd, numeric};

#[derive(Clone, Copy)]
enum Moment {
    Before,
    AfterInChild,
    AfterInParent,
}

impl Moment {
    fn hooks(self) -> &'static Obj<List> {
        type Lists = [OnceCell<&'static Obj<List>>; 3];
        static HOOKS: Global<Lists> = Global::new([const { OnceCell::new() }; 3]);
        HOOKS[self as usize].get_or_init(|| Ref::new(List::payload(Vec::new())).leak())
    }

    fn run_hooks(self, thread: &mut Thread) {
        let mut hooks = self.hooks().items(thread).to_vec();
        if let Self::Before = self {
            hooks.reverse();
        }
        for hook in hooks {
            if let Err(error) = protocol::call(thread, &hook, &[]) {
                report::unraisable(thread, "Exception ignored in atfork callback", hook, error);
            }
        }
    }
}

/// Forks, with the hooks that have been registered.
pub fn fork_with_hooks(thread: &mut Thread) -> PyResult<Forked> {
    Moment::Before.run_hooks(thread);
    // The child must not inherit this lock from a thread that it does not have.
    let import_lock = import::loaded(thread, intern!("_imp"));
    if let Some(module) = &import_lock {
        protocol::call_method(thread, module, intern!("acquire_lock"), &[])?;
    }

    let outcome = process::fork(thread);
    let moment = match outcome {
        Ok(Forked::Child) => {
            forget_other_threads();
            Moment::AfterInChild
        }
        _ => Moment::AfterInParent,
    };

    if let Some(module) = &import_lock {
        protocol::call_method(thread, module, intern!("release_lock"), &[])?;
    }
    moment.run_hooks(thread);
    Ok(outcome?)
}

fn fork_for(thread: &mut Thread, function: &str) -> PyResult<Forked> {
    if lock::have_others_stopped() {
        raise!(
            PythonFinalizationError,
            "can't fork at interpreter shutdown"
        );
    }
    let forked = fork_with_hooks(thread)?;
    if matches!(forked, Forked::Parent { .. }) && !lock::is_alone() {
        let pid = std::process::id();
        let message = format!(
            "This process (pid={pid}) is multi-threaded, use of {function}() may lead to deadlocks in the child."
        );
        // The caller must learn the child's id, even if warnings are errors.
        Exc::DeprecationWarning.warn(thread, message).ok();
    }
    Ok(forked)
}

pub struct Fork;

#[natives]
impl Fork {
    /// Copy this process. Return 0 in the child, and the child's id in the parent.
    fn fork(thread: &mut Thread) -> PyResult<i32> {
        audit!(thread, "os.fork");
        match fork_for(thread, "fork")? {
            Forked::Parent { child } => Ok(child),
            Forked::Child => Ok(0),
        }
    }

    /// Fork a child that has a new terminal. Return its id, and the terminal's other end.
    fn forkpty(thread: &mut Thread) -> PyResult<(i32, Fd)> {
        audit!(thread, "os.forkpty");
        let (master, slave) = open_pair()?;
        match fork_for(thread, "forkpty")? {
            Forked::Parent { child } => Ok((child, master.into())),
            Forked::Child => {
                drop(master);
                if numeric::login_tty(Fd::from(slave).0).is_err() {
                    process::exit(1);
                }
                Ok((0, Fd(-1)))
            }
        }
    }

    /// Register functions to call before each fork, and after it in the child or the parent.
    fn register_at_fork(
        thread: &mut Thread,
        #[keyword] before: Option<&Value>,
        #[keyword] after_in_child: Option<&Value>,
        #[keyword] after_in_parent: Option<&Value>,
    ) -> PyResult<()> {
        let given = [
            (Moment::Before, "before", before),
            (Moment::AfterInChild, "after_in_child", after_in_child),
            (Moment::AfterInParent, "after_in_parent", after_in_parent),
        ];
        if given.iter().all(|(_, _, hook)| hook.is_none()) {
            raise!(TypeError, "At least one argument is required.");
        }
        for (_, name, hook) in given {
            if let Some(hook) = hook
                && !protocol::is_callable(thread, hook)
            {
                raise!(
                    TypeError,
                    "'{name}' must be callable, not {}",
                    hook.type_name()
                );
            }
        }

        for (moment, _, hook) in given {
            if let Some(hook) = hook {
                moment.hooks().push(thread, hook.clone())?;
            }
        }
        Ok(())
    }
}
