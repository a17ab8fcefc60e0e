//! `sys`. What most programs never ask for is made on first use, by `_minipy.system`.

mod limits;
mod stack;

use std::num::NonZeroU32;

use minipy_vm::interp::tracing::{self, Hook};
use std::cell::OnceCell;

use minipy_vm::Global;
use minipy_vm::prelude::*;
use minipy_vm::{NativeDef, codec, import};

use crate::modules::io::StreamSettings;

/// What the command line and the environment have chosen.
#[derive(Default)]
pub struct Settings {
    pub argv: Vec<TextBuf>,
    pub path: Vec<TextBuf>,
    pub warning_options: Vec<TextBuf>,
    pub extra_options: Vec<TextBuf>,
    /// The single-letter options that were given.
    pub letters: String,
    pub pycache_prefix: Option<TextBuf>,
    /// What `os.cpu_count` is to say, in place of the truth.
    pub cpu_count: Option<NonZeroU32>,
    pub streams: StreamSettings,
}

const IN_PYTHON: &[NativeDef] = in_python!("hooks", "Hooks", Plain: excepthook displayhook unraisablehook breakpointhook getsizeof get_asyncgen_hooks);

fn list_of(texts: &[TextBuf]) -> Vec<Value> {
    texts.iter().map(|text| Value::from(&**text)).collect()
}

pub fn module(thread: &mut Thread, settings: &Settings) -> Ref<Dict> {
    const VERSION: &str = concat!("3.14.0 (minipy ", env!("CARGO_PKG_VERSION"), ") [Rust]");

    limits::CPU_COUNT.set(settings.cpu_count);
    let sys = Namespace::new("sys")
        .functions(Sys::NATIVES)
        .functions(limits::Limits::NATIVES)
        .functions(stack::Stack::NATIVES)
        .functions(IN_PYTHON)
        .value("abiflags", "")
        .value("byteorder", "little")
        .value("float_repr_style", "short")
        .value("hexversion", 0x030E_00F0)
        .value("maxsize", i64::MAX)
        .value("maxunicode", u32::from(char::MAX))
        .value("platform", "linux")
        .value("platlibdir", "lib")
        .value("version", VERSION)
        .value("_framework", "")
        .value("argv", list_of(&settings.argv))
        .value("path", list_of(&settings.path))
        .value("warnoptions", list_of(&settings.warning_options))
        .value("_extra_options", list_of(&settings.extra_options))
        .value("_letters", &*settings.letters)
        .value("dont_write_bytecode", settings.letters.contains('B'))
        .value("pycache_prefix", settings.pycache_prefix.as_deref());

    let sys = Dict::from_table(sys.table);
    for name in [
        "breakpointhook",
        "displayhook",
        "excepthook",
        "unraisablehook",
    ] {
        let original = sys.get_str(thread, Str::intern(name));
        sys.set_str(thread, Str::intern(&format!("__{name}__")), original.into());
    }
    sys
}

fn builtin_module_names() -> Ref<Tuple> {
    let mut names = vec!["builtins", "sys"];
    names.extend(super::MODULES.iter().map(|&(name, _)| name));
    for module in crate::library::LIBRARY {
        if module.is_built_in && !module.name.starts_with("_minipy") {
            names.push(module.name);
        }
    }
    names.sort_unstable();
    Tuple::new(names.into_iter().map(Value::from))
}

fn original_arguments() -> Vec<Value> {
    let decoded = std::env::args_os().map(|argument| codec::from_os(&argument));
    decoded.map(Value::from).collect()
}

struct Sys;

#[natives]
impl Sys {
    /// Return an attribute that is made on first use.
    fn __getattr__(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        Ok(match name.as_bytes() {
            b"executable" | b"_base_executable" => {
                codec::from_os(std::env::current_exe()?.as_os_str()).into()
            }
            b"orig_argv" => original_arguments().into(),
            b"builtin_module_names" => {
                static NAMES: Global<OnceCell<&Obj<Tuple>>> = Global::new(OnceCell::new());
                NAMES
                    .get_or_init(|| builtin_module_names().leak())
                    .to_value()
            }
            // Importing asks for these, and should not have to load anything.
            b"__path__" | b"__file__" => {
                raise!(AttributeError, "module 'sys' has no attribute '{name}'")
            }
            _ => import::call_internal(thread, "system", &["make"], Args::new(&[name.into()]))?,
        })
    }

    /// Return the names of the attributes, those that are not yet made too.
    fn __dir__(thread: &mut Thread) -> PyResult {
        import::call_internal(thread, "system", &["names"], Args::new(&[]))
    }

    /// End the program by raising SystemExit.
    fn exit(thread: &mut Thread, status: Maybe<&Value>) -> PyResult<()> {
        let class = Exc::SystemExit.class().to_value();
        let error = match status {
            None => protocol::call(thread, &class, &[])?,
            Some(error) if error.is_instance(Exc::SystemExit.class()) => error.clone(),
            Some(status) if let Some(arguments) = status.downcast::<Tuple>() => {
                protocol::call(thread, &class, arguments)?
            }
            Some(status) => protocol::call(thread, &class, std::slice::from_ref(status))?,
        };
        Err(PyErr(error.to_ref().expect("it is a SystemExit")))
    }

    /// Return the one shared string that equals this one.
    #[leaf]
    fn intern(string: &Obj<Str>) -> PyResult<OwnedName> {
        if !string.view().class().is(Str::class()) {
            raise!(TypeError, "can't intern {}", string.view().type_name());
        }
        Ok(Str::intern_itself(string))
    }

    /// Return whether this very string is the shared one.
    fn _is_interned(string: &Obj<Str>) -> bool {
        string.is_interned()
    }

    /// Return the number of references to the object.
    fn getrefcount(object: &Value) -> u32 {
        /// What CPython gives for its immortal objects. It stands for values that are not on the heap.
        const IMMORTAL: u32 = 3 << 30;
        object.reference_count().unwrap_or(IMMORTAL)
    }

    /// Return the encoding that str.encode() uses by default.
    fn getdefaultencoding() -> &'static str {
        "utf-8"
    }

    /// Return the encoding of file names.
    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }

    /// Return the error handler for file names.
    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }

    /// Return whether the program has ended, and is running its finalizers.
    fn is_finalizing(thread: &Thread) -> bool {
        thread.is_ending
    }

    /// Return whether threads take turns, which they do.
    fn _is_gil_enabled() -> bool {
        true
    }

    /// Pass an event to the audit hooks.
    #[leaf]
    fn audit(thread: &mut Thread, event: &str, args: &[Value]) -> PyResult<()> {
        if event.contains('\0') {
            raise!(ValueError, "embedded null character");
        }
        if protocol::is_audited() {
            protocol::tell_audit_hooks(thread, event.into(), args)?;
        }
        Ok(())
    }

    /// Have a function called with each audit event and its arguments, unless an earlier hook objects.
    #[named]
    fn addaudithook(thread: &mut Thread, hook: &Value) -> PyResult<()> {
        let consent = Self::audit(thread, "sys.addaudithook", &[]);
        if consent.catch(Exc::Exception)?.is_some() {
            protocol::add_audit_hook(hook);
        }
        Ok(())
    }

    /// Return the thread's tracer, or None.
    fn gettrace(thread: &Thread) -> Option<Value> {
        tracing::hook(thread, Hook::Tracer)
    }

    /// Set the function that is told of each call, line, return and exception in this thread.
    fn settrace(thread: &mut Thread, function: &Value) -> PyResult<()> {
        audit!(thread, "sys.settrace");
        tracing::set_hook(thread, Hook::Tracer, function.given());
        Ok(())
    }

    /// Return the thread's profiler, or None.
    fn getprofile(thread: &Thread) -> Option<Value> {
        tracing::hook(thread, Hook::Profiler)
    }

    /// Set the function that is told of each call and return in this thread.
    fn setprofile(thread: &mut Thread, function: &Value) -> PyResult<()> {
        audit!(thread, "sys.setprofile");
        tracing::set_hook(thread, Hook::Profiler, function.given());
        Ok(())
    }

    /// Return how many frames a coroutine remembers of where it was made.
    fn get_coroutine_origin_tracking_depth() -> usize {
        ORIGIN_DEPTH.get()
    }

    /// Set how many frames a coroutine remembers of where it was made, in its cr_origin.
    fn set_coroutine_origin_tracking_depth(#[named] depth: i32) -> PyResult<()> {
        let Ok(depth) = usize::try_from(depth) else {
            raise!(ValueError, "depth must be >= 0")
        };
        ORIGIN_DEPTH.set(depth);
        Ok(())
    }

    /// Return the thread's hooks for asynchronous generators, as a plain tuple.
    fn _async_hooks(thread: &Thread) -> Ref<Tuple> {
        Tuple::new(thread.async_hooks.clone())
    }

    /// Set the functions that are called when an asynchronous generator starts, and when it is dropped.
    #[named]
    fn set_asyncgen_hooks(
        thread: &mut Thread,
        firstiter: Option<&Value>,
        finalizer: Option<&Value>,
    ) -> PyResult<()> {
        for (name, hook) in [("finalizer", finalizer), ("firstiter", firstiter)] {
            if let Some(hook) = hook.and_then(Value::given)
                && !protocol::is_callable(thread, hook)
            {
                let found = hook.type_name();
                raise!(TypeError, "callable {name} expected, got {found}");
            }
        }

        for (hook, given) in thread.async_hooks.iter_mut().zip([firstiter, finalizer]) {
            if let Some(given) = given {
                *hook = given.clone();
            }
        }
        Ok(())
    }

    /// Make way for the class that dataclass(slots=True) builds in this one's place.
    fn _clear_type_descriptors(thread: &mut Thread, class: &Class) -> PyResult<()> {
        if class.is_built_in {
            raise!(TypeError, "argument is immutable");
        }
        class.dict().remove_str(thread, intern!("__dict__"));
        class.dict().remove_str(thread, intern!("__weakref__"));
        Ok(())
    }
}
