//! `_thread`: starting and joining threads, their locks, and their own storage.

mod handle;
mod local;
mod locks;

use std::cell::Cell;
use std::ffi::CString;

use minipy_vm::prelude::*;
use minipy_vm::runtime::{lock, signals, stream};
use minipy_vm::{Global, import};

use crate::support::path;
use crate::support::record_class::record_class;
use crate::support::signal_set::SignalNumber;
pub use handle::release_belongings;
use handle::{Role, Task, ThreadHandle};

/// What the kernel keeps of a thread's name.
const MOST_NAME_BYTES: usize = 15;
const LEAST_STACK_SIZE: usize = 32 << 10;

/// What the program has asked for, or zero.
static STACK_SIZE: Global<Cell<usize>> = Global::new(Cell::new(0));
static MAIN_ID: Global<Cell<Option<u64>>> = Global::new(Cell::new(None));

record_class! { fn except_hook_args = "_thread._ExceptHookArgs" [exc_type exc_value exc_traceback thread] }

pub fn module() -> Namespace {
    // There can be no other thread before this module has first been imported.
    MAIN_ID.set(MAIN_ID.get().or(Some(lock::current_id())));
    Namespace::new("_thread")
        .functions(Threads::NATIVES)
        .classes([
            except_hook_args(),
            local::Local::class(),
            locks::Lock::class(),
            locks::RLock::class(),
            ThreadHandle::class(),
        ])
        .value("LockType", locks::Lock::class())
        .value("error", Exc::RuntimeError.class())
        .value("TIMEOUT_MAX", locks::MOST_SECONDS)
        .value("_NAME_MAXLEN", MOST_NAME_BYTES)
}

/// In the child of a `fork`, the thread that made the call is the main one, and the only one.
pub fn forget_other_threads() {
    MAIN_ID.set(Some(lock::current_id()));
    handle::finish_others();
}

struct Threads;

#[natives]
impl Threads {
    /// Call a function in a new thread, and return the thread's id.
    #[defaults = "kwargs={}"]
    fn start_new_thread(
        thread: &mut Thread,
        function: &Value,
        args: &Value,
        kwargs: Option<&Value>,
    ) -> PyResult<u64> {
        if !protocol::is_callable(thread, function) {
            raise!(TypeError, "first arg must be callable");
        }
        if args.downcast::<Tuple>().is_none() {
            raise!(TypeError, "2nd arg must be a tuple");
        }
        if kwargs.is_some_and(|kwargs| kwargs.downcast::<Dict>().is_none()) {
            raise!(TypeError, "optional 3rd arg must be a dictionary");
        }

        let task = Task {
            function: function.clone(),
            args: args.clone(),
            keywords: kwargs.cloned(),
        };
        ThreadHandle::default().start(thread, task, Role::Daemon, STACK_SIZE.get())
    }

    /// Call a function in a new thread. This is an old name of start_new_thread.
    #[defaults = "kwargs={}"]
    fn start_new(
        thread: &mut Thread,
        function: &Value,
        args: &Value,
        kwargs: Option<&Value>,
    ) -> PyResult<u64> {
        Self::start_new_thread(thread, function, args, kwargs)
    }

    /// Call a function in a new thread, and return a handle that can join it.
    #[named]
    #[defaults = "daemon=True"]
    fn start_joinable_thread(
        thread: &mut Thread,
        function: &Value,
        handle: Maybe<&Value>,
        daemon: Option<bool>,
    ) -> PyResult<Ref<ThreadHandle>> {
        if !protocol::is_callable(thread, function) {
            raise!(TypeError, "thread function must be callable");
        }
        let handle = match handle.map(Value::to_ref) {
            Some(Some(handle)) => handle,
            Some(None) => raise!(TypeError, "'handle' must be a _ThreadHandle"),
            None => Ref::new(ThreadHandle::default()),
        };

        let task = Task {
            function: function.clone(),
            args: Tuple::new([]).into(),
            keywords: None,
        };
        let role = if daemon.unwrap_or(true) {
            Role::Daemon
        } else {
            Role::Awaited
        };
        handle.start(thread, task, role, STACK_SIZE.get())?;
        Ok(handle)
    }

    /// Return a handle for a running thread that this module did not start.
    fn _make_thread_handle(ident: &Value) -> PyResult<Ref<ThreadHandle>> {
        let Some(ident) = ident.as_int() else {
            raise!(TypeError, "ident must be an integer");
        };
        let Ok(id) = u64::try_from(&*ident) else {
            raise!(OverflowError, "int too big to convert");
        };
        Ok(Ref::new(ThreadHandle::of_running(id)))
    }

    /// Wait for every thread that is not a daemon.
    fn _shutdown(thread: &mut Thread) {
        handle::join_awaited(thread);
    }

    /// Return the number of threads that this module has started and that are still running.
    fn _count() -> usize {
        handle::running_count()
    }

    /// Return the id of this thread, which a later thread may have again.
    #[leaf]
    fn get_ident() -> u64 {
        lock::current_id()
    }

    /// Return the kernel's id of this thread.
    fn get_native_id() -> i32 {
        rustix::thread::gettid().as_raw_pid()
    }

    /// Return the id of the main thread.
    fn _get_main_thread_ident() -> Option<u64> {
        MAIN_ID.get()
    }

    /// Return True, since there is only one interpreter.
    fn _is_main_interpreter() -> bool {
        true
    }

    /// Return True, since daemon threads are always allowed.
    fn daemon_threads_allowed() -> bool {
        true
    }

    /// Return a new lock.
    fn allocate_lock() -> Ref<locks::Lock> {
        Ref::new(locks::Lock::default())
    }

    /// Return a new lock. This is an old name of allocate_lock.
    fn allocate() -> Ref<locks::Lock> {
        Self::allocate_lock()
    }

    /// Set the least size of the stacks of new threads, or 0 for the default, and return the last one set.
    #[defaults = "size=0"]
    fn stack_size(size: Option<i64>) -> PyResult<usize> {
        match usize::try_from(size.unwrap_or(0)) {
            Err(_) => raise!(ValueError, "size must be 0 or a positive value"),
            Ok(size @ 1..LEAST_STACK_SIZE) => raise!(ValueError, "size not valid: {size} bytes"),
            Ok(size) => Ok(STACK_SIZE.replace(size)),
        }
    }

    /// End this thread by raising SystemExit.
    fn exit() -> PyResult<()> {
        Err(Exc::SystemExit.with_args([]))
    }

    /// End this thread by raising SystemExit. This is an old name of exit.
    fn exit_thread() -> PyResult<()> {
        Self::exit()
    }

    /// Have the main thread run the handler of a signal, by default SIGINT, as if it had arrived.
    #[defaults = "signum=2"]
    fn interrupt_main(signum: Option<SignalNumber>) {
        let signal = signum.map_or(libc::SIGINT, |signum| signum.0);
        if !matches!(
            signals::handler(signal).as_i64(),
            Some(signals::DEFAULT | signals::IGNORE)
        ) {
            signals::note(signal);
        }
    }

    /// Return the name that the kernel has for this thread.
    fn _get_name() -> PyResult {
        Ok(path::decode(rustix::thread::name()?.as_bytes()))
    }

    /// Set the name that the kernel has for this thread.
    #[named]
    fn set_name(name: &Text) -> PyResult<()> {
        let characters = name
            .code_points()
            .map(|point| point.to_char().unwrap_or('?'));
        let name: String = characters
            .take_while(|&character| character != '\0')
            .collect();
        let kept = &name.as_bytes()[..name.len().min(MOST_NAME_BYTES)];
        Ok(rustix::thread::set_name(
            &CString::new(kept).expect("it ends before any zero"),
        )?)
    }

    /// Print the exception that ended a thread.
    fn _excepthook(thread: &mut Thread, args: &Value) -> PyResult<()> {
        let fields = args
            .downcast::<Tuple>()
            .filter(|_| args.is_instance(except_hook_args()));
        let Some([class, exception, traceback, failed]) = fields.map(|fields| fields.items())
        else {
            raise!(
                TypeError,
                "_thread.excepthook argument type must be ExceptHookArgs"
            );
        };
        if class
            .downcast::<Class>()
            .is_some_and(|class| class.is_subclass(Exc::SystemExit.class()))
        {
            return Ok(());
        }
        let Some(file) = error_stream(thread, failed)? else {
            return Ok(());
        };

        let name = protocol::find_attr(thread, failed, intern!("name"))?;
        let name = protocol::str(thread, &name.unwrap_or_else(|| lock::current_id().into()))?;
        stream::write(
            thread,
            &file,
            &text!("Exception in thread {name}:\n").into(),
        )?;
        protocol::call_method(thread, &file, intern!("flush"), &[])?;

        let no_limit = Value::NONE;
        let report = [
            class.clone(),
            exception.clone(),
            traceback.clone(),
            no_limit,
            file.clone(),
        ];
        import::call_in(thread, "traceback", "print_exception", &report)?;
        protocol::call_method(thread, &file, intern!("flush"), &[])?;
        Ok(())
    }
}

/// `sys.stderr`, or what it was when the `threading.Thread` was made.
fn error_stream(thread: &mut Thread, failed: &Value) -> PyResult<Option<Value>> {
    let file = match import::sys_attribute(thread, intern!("stderr")) {
        Some(file) if !file.is_none() => file,
        _ if failed.is_none() => Value::NONE,
        _ => protocol::get_attr(thread, failed, intern!("_stderr"))?,
    };
    Ok(file.given().cloned())
}
