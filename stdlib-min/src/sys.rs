//! `sys`.

use minipy_vm::prelude::*;
use minipy_vm::stream::Stream;
use minipy_vm::{builtins, eval, import};

pub fn module(argv: &[String], path: &[String]) -> Ref<Dict> {
    let mut table = builtins::module_dict("sys", Sys::NATIVES);
    let list = |texts: &[String]| Value::from(texts.iter().cloned().map(Value::from).collect::<Vec<_>>());
    let version = Tuple::new([3i64.into(), 14i64.into(), 0i64.into(), "final".into(), 0i64.into()]);
    let data = [
        ("argv", list(argv)),
        ("path", list(path)),
        ("maxsize", i64::MAX.into()),
        ("platform", "linux".into()),
        ("byteorder", "little".into()),
        ("version_info", version.into()),
        ("builtin_module_names", Tuple::new(["posix".into()]).into()),
    ];
    data.into_iter().chain(Stream::standard()).for_each(|(name, value)| table.set_str(Str::intern(name), value));
    Dict::from_table(table)
}

struct Sys;

#[natives]
impl Sys {
    fn exit(status: Option<&Value>) -> PyResult<()> {
        Err(Exc::SystemExit.with_args([status.cloned().into()]))
    }
    fn exception(thread: &Thread) -> Option<Ref<Exception>> {
        eval::handled_exception(thread)
    }
    fn intern(text: &str) -> Name {
        Str::intern(text)
    }
    fn getrecursionlimit(thread: &Thread) -> usize {
        thread.recursion_limit
    }

    fn _getframe(thread: &Thread, depth: Option<i64>) -> PyResult<Ref<FrameObject>> {
        let frame =
            std::iter::successors(thread.frame(), |frame| frame.caller()).nth(depth.unwrap_or(0).max(0) as usize);
        frame.map(FrameObject::of).ok_or_else(|| Exc::ValueError.error("call stack is not deep enough"))
    }

    fn _getframemodulename(thread: &Thread, depth: Option<i64>) -> Option<Value> {
        std::iter::successors(thread.frame(), |frame| frame.caller())
            .nth(depth.unwrap_or(0).max(0) as usize)?
            .unit()
            .globals
            .get_str(thread, intern!("__name__"))
    }

    fn getfilesystemencoding() -> &'static str {
        "utf-8"
    }
    fn getfilesystemencodeerrors() -> &'static str {
        "strict"
    }

    /// The attributes that are made on first use, so that starting up imports nothing.
    fn __getattr__(thread: &mut Thread, name: &Obj<Str>) -> PyResult {
        if !["implementation", "hash_info", "float_info"].contains(&name.as_str()) {
            raise!(AttributeError, "module 'sys' has no attribute '{name}'");
        }
        import::call_in(thread, "_aliases", "sys_attribute", &[name.into()])
    }

    fn exc_info(thread: &Thread) -> Ref<Tuple> {
        let parts = |error: Ref<Exception>| [error.as_value().class().into(), error.to_value(), error.traceback.get()];
        Tuple::new(eval::handled_exception(thread).map_or([Value::NONE; 3], parts))
    }

    fn setrecursionlimit(thread: &mut Thread, limit: i64) -> PyResult<()> {
        if limit < 1 {
            raise!(ValueError, "recursion limit must be greater or equal than 1");
        }
        thread.recursion_limit = limit as usize;
        Ok(())
    }
}
