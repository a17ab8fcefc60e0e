//! The modules that are about the runtime itself.

pub mod abc;
pub mod syntax;
pub mod sys;
pub mod tracing;

use minipy_vm::heap::{self, WeakRef};
use minipy_vm::prelude::*;
use minipy_vm::runtime::{Shape, shapes};
use minipy_vm::{import, runtime::poll};

/// `_runtime`: what the modules in `python` need to see of the inside.
pub fn module() -> Namespace {
    let classes = [
        WeakRef::class(),
        FrameLocals::class(),
        Member::class(),
        GetSet::class(),
    ];
    Namespace::new("_runtime")
        .functions(Runtime::NATIVES)
        .functions(Interrupt::NATIVES)
        .classes(classes)
}

pub struct Interrupt;

#[natives]
impl Interrupt {
    fn default_int_handler(_signal: i32, _frame: &Value) -> PyResult<()> {
        Err(Exc::KeyboardInterrupt.with_args([]))
    }
}

struct Runtime;

#[natives]
impl Runtime {
    fn collect(thread: &mut Thread, generation: i64) -> usize {
        heap::announcing(thread, generation, |thread| {
            let unreachable = heap::collect(thread);
            // What a finalizer kept alive is garbage again once it has run.
            unreachable
                + if poll::run_finalizers(thread) {
                    heap::collect(thread)
                } else {
                    0
                }
        })
    }

    fn collection_callbacks() -> Value {
        heap::callbacks().to_value()
    }

    fn unnamed_classes() -> Ref<Dict> {
        let by_shape = |shape| Shape::by_id(shape).class();
        let classes = [
            ("AsyncGeneratorType", by_shape(shapes::ASYNC_GENERATOR)),
            ("CellType", CellObject::class()),
            ("CodeType", Unit::class()),
            ("CoroutineType", by_shape(shapes::COROUTINE)),
            ("FrameType", FrameObject::class()),
            ("FunctionType", Function::class()),
            ("GeneratorType", Generator::class()),
            ("GetSetDescriptorType", GetSet::class()),
            ("LambdaType", Function::class()),
            ("MappingProxyType", MappingProxy::class()),
            ("MemberDescriptorType", Member::class()),
            ("MethodType", Method::class()),
            ("TracebackType", Traceback::class()),
        ];
        Dict::of_constants(classes.map(|(name, class)| (name.into(), class.into())))
    }

    fn set_collecting(enabled: bool) {
        heap::set_collector_enabled(enabled)
    }
    fn compiled_runs(thread: &Thread) -> usize {
        thread.tier2.map_or(0, |tier2| tier2.runs())
    }
    fn are_hashes_seeded() -> bool {
        protocol::are_hashes_seeded()
    }
    fn is_collecting() -> bool {
        heap::is_collector_enabled()
    }
    fn containers() -> Vec<Value> {
        heap::objects(|shape| shape.is_container())
    }
    fn is_container(object: &Value) -> bool {
        object.shape().is_container()
    }
    fn is_finalized(object: &Value) -> bool {
        heap::is_finalized(object)
    }
    fn referents(thread: &mut Thread, object: &Value) -> Vec<Value> {
        heap::referents(thread, object)
    }
    #[leaf]
    fn current_context(thread: &Thread) -> Value {
        thread.context.clone()
    }
    fn swap_context(thread: &mut Thread, context: &Value) -> Value {
        std::mem::replace(&mut thread.context, context.clone())
    }
    fn report_unraisable(
        thread: &mut Thread,
        error: &Obj<Exception>,
        message: &str,
        object: &Value,
    ) {
        minipy_vm::runtime::report::unraisable(
            thread,
            message,
            object.clone(),
            PyErr(error.to_ref()),
        )
    }

    /// Makes a class of tuples with named items. Its names are kept for good, as the class is.
    fn record(name: &str, length: i64, names: &str) -> Value {
        let names: Vec<&'static str> = Str::intern(names)
            .to_str()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        let length = names.len().min(length as usize);
        Class::record(
            Str::intern(name).to_str().unwrap_or_default(),
            names.leak(),
            length,
        )
        .into()
    }

    /// Makes a class that stands for a native one refuse changes, and perhaps subclasses.
    fn seal(class: &Obj<Class>, is_final: bool) {
        class.seal(is_final);
    }

    /// Whether the library has the module, and if so whether it is a package.
    fn find_embedded(name: &str) -> Option<bool> {
        import::frozen(name).map(|module| module.is_package)
    }
    fn load_embedded(thread: &mut Thread, name: &str, namespace: &Obj<Dict>) -> PyResult<()> {
        import::load_embedded(thread, name, namespace)
    }
    fn embedded_source(name: &str) -> Option<Vec<u8>> {
        miniz_oxide::inflate::decompress_to_vec(import::frozen(name)?.source).ok()
    }
    fn embedded_names() -> Vec<Value> {
        crate::LIBRARY
            .iter()
            .map(|module| module.name.into())
            .collect()
    }
}
