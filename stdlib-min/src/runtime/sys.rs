//! `sys`. What most programs never ask for is made on first use, by `_minipy.system`.

use std::sync::atomic::Ordering::Relaxed;

use minipy_vm::builtins::MAX_DIGITS;
use minipy_vm::interp::Frame;
use minipy_vm::prelude::*;
use minipy_vm::{NativeDef, codec, import, interp, runtime::lock};

use crate::io::standard_stream;

/// What the command line and the environment have chosen.
#[derive(Default)]
pub struct Settings {
    pub argv: Vec<String>,
    pub path: Vec<String>,
    pub warning_options: Vec<String>,
    pub extra_options: Vec<String>,
    /// The single-letter options that were given.
    pub letters: String,
}

pub fn module(thread: &mut Thread, settings: &Settings) -> PyResult<Ref<Dict>> {
    const REST: &[NativeDef] = in_python!("system", "Hooks", Plain: excepthook displayhook unraisablehook breakpointhook getsizeof get_asyncgen_hooks);
    let list = |texts: &[String]| {
        texts
            .iter()
            .map(|text| Value::from(&**text))
            .collect::<Vec<_>>()
    };
    let mut sys = Namespace::new("sys")
        .functions(Sys::NATIVES)
        .functions(super::tracing::Tracing::NATIVES)
        .functions(REST)
        .values(
            [
                ("argv", &settings.argv),
                ("path", &settings.path),
                ("warnoptions", &settings.warning_options),
                ("_extra_options", &settings.extra_options),
            ]
            .map(|(name, texts)| (name, list(texts))),
        )
        .values([
            ("platform", "linux"),
            ("byteorder", "little"),
            ("float_repr_style", "short"),
            ("platlibdir", "lib"),
            ("abiflags", ""),
            ("_framework", ""),
            ("_letters", &settings.letters),
        ])
        .values([
            ("maxsize", i64::MAX),
            ("maxunicode", 0x10_FFFF),
            ("hexversion", 0x030E_00F0),
        ])
        .value(
            "version",
            concat!("3.14.0 (minipy ", env!("CARGO_PKG_VERSION"), ") [Rust]"),
        )
        .value("dont_write_bytecode", settings.letters.contains('B'))
        .value("pycache_prefix", ());
    for (fd, name) in (0..).zip(["stdin", "stdout", "stderr"]) {
        let stream = standard_stream(thread, fd, name, settings.letters.contains('u'))?;
        sys = sys
            .value(name, stream.clone())
            .value(&format!("__{name}__"), stream);
    }
    let sys = Dict::from_table(sys.table);
    for hook in REST.iter().filter(|def| def.name.ends_with("hook")) {
        sys.set_str(
            thread,
            Str::intern(&format!("__{}__", hook.name)),
            sys.get_str(thread, Str::intern(hook.name)).into(),
        );
    }
    Ok(sys)
}

fn frame_at(thread: &Thread, depth: Option<i64>) -> Option<Frame> {
    thread
        .visible_frames()
        .nth(depth.unwrap_or(0).max(0) as usize)
}

struct Sys;

#[natives]
impl Sys {
    fn __getattr__(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        match name.to_str().unwrap_or_default() {
            "executable" | "_base_executable" => {
                Ok(codec::from_os(std::env::current_exe()?.as_os_str()).into())
            }
            "orig_argv" => Ok(std::env::args_os()
                .map(|argument| codec::from_os(&argument).into())
                .collect::<Vec<Value>>()
                .into()),
            "builtin_module_names" => {
                let written = crate::LIBRARY
                    .iter()
                    .filter(|module| module.is_built_in && !module.name.starts_with("_minipy"))
                    .map(|module| module.name);
                let mut names: Vec<_> = crate::MODULES
                    .iter()
                    .map(|(name, _)| *name)
                    .chain(written)
                    .chain(["builtins", "sys"])
                    .collect();
                names.sort_unstable();
                Ok(Tuple::new(names.into_iter().map(Value::from)).into())
            }
            "__path__" | "__file__" | "__all__" => {
                raise!(AttributeError, "module 'sys' has no attribute '{name}'")
            }
            _ => import::call_internal(thread, "system", &["make"], Args::new(&[name.into()])),
        }
    }

    fn exit(status: Maybe<&Value>) -> PyResult<()> {
        Err(status.map_or(Exc::SystemExit.with_args([]), |status| {
            Exc::SystemExit.error(status.clone())
        }))
    }
    fn exception(thread: &Thread) -> Option<Ref<Exception>> {
        interp::handled_exception(thread)
    }
    #[leaf]
    fn intern(text: &Text) -> Name {
        Str::intern(text)
    }
    /// Values that are not on the heap have the count of CPython's immortal objects.
    fn getrefcount(object: &Value) -> u32 {
        object.reference_count().unwrap_or(3 << 30)
    }
    fn getrecursionlimit(thread: &Thread) -> usize {
        thread.recursion_limit
    }
    fn getdefaultencoding() -> &'static str {
        "utf-8"
    }
    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }
    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }
    fn get_int_max_str_digits() -> usize {
        MAX_DIGITS.load(Relaxed)
    }
    fn getswitchinterval() -> f64 {
        lock::SWITCH_INTERVAL.load(Relaxed) as f64 / 1e6
    }
    fn is_finalizing(thread: &Thread) -> bool {
        thread.is_ending
    }
    fn _is_gil_enabled() -> bool {
        true
    }
    /// No audit hook can be set, so there is none to call.
    #[leaf]
    fn audit(_event: &str, _args: &[Value]) {}
    fn get_coroutine_origin_tracking_depth() -> i64 {
        0
    }
    fn _async_hooks(thread: &Thread) -> Ref<Tuple> {
        Tuple::new(thread.async_hooks.clone())
    }

    #[named]
    fn set_asyncgen_hooks(
        thread: &mut Thread,
        firstiter: Option<&Value>,
        finalizer: Option<&Value>,
    ) {
        thread
            .async_hooks
            .iter_mut()
            .zip([firstiter, finalizer])
            .for_each(|(hook, given)| *hook = given.unwrap_or(hook).clone());
    }

    fn _getframe(thread: &Thread, depth: Option<i64>) -> PyResult<Ref<FrameObject>> {
        frame_at(thread, depth)
            .map(FrameObject::of)
            .ok_or_else(|| Exc::ValueError.error("call stack is not deep enough"))
    }

    fn _getframemodulename(thread: &Thread, #[named] depth: Option<i64>) -> Option<Value> {
        frame_at(thread, depth)?
            .unit()
            .globals
            .get_str(thread, intern!("__name__"))
    }

    fn _current_frames(thread: &Thread) -> Ref<Dict> {
        Dict::of_constants(
            lock::innermost_frames(thread)
                .into_iter()
                .filter_map(|(id, frame)| Some((id.into(), FrameObject::of(frame?).into()))),
        )
    }

    /// Makes way for the class that `dataclass(slots=True)` builds in this one's place.
    fn _clear_type_descriptors(thread: &mut Thread, class: &Class) {
        [intern!("__dict__"), intern!("__weakref__")]
            .into_iter()
            .for_each(|name| drop(class.dict().remove_str(thread, name)));
    }

    fn exc_info(thread: &Thread) -> Ref<Tuple> {
        let parts = |error: Ref<Exception>| {
            [
                error.as_value().class().into(),
                error.to_value(),
                error.traceback.get(),
            ]
        };
        Tuple::new(interp::handled_exception(thread).map_or([Value::NONE; 3], parts))
    }

    fn setrecursionlimit(thread: &mut Thread, limit: i32) -> PyResult<()> {
        let depth = thread.visible_frames().count();
        if limit < 1 {
            raise!(
                ValueError,
                "recursion limit must be greater or equal than 1"
            );
        } else if depth >= limit as usize {
            raise!(
                RecursionError,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            );
        }
        lock::set_recursion_limit(thread, limit as usize);
        Ok(())
    }

    fn set_int_max_str_digits(#[named] maxdigits: i32) -> PyResult<()> {
        if maxdigits != 0 && maxdigits < 640 {
            raise!(ValueError, "maxdigits must be >= 640 or 0");
        }
        MAX_DIGITS.store(maxdigits as usize, Relaxed);
        Ok(())
    }

    fn setswitchinterval(seconds: f64) -> PyResult<()> {
        if seconds <= 0.0 {
            raise!(ValueError, "switch interval must be strictly positive");
        }
        lock::SWITCH_INTERVAL.store((seconds * 1e6).max(1.0) as u64, Relaxed);
        Ok(())
    }
}
