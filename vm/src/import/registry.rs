//! The modules that are part of minipy, and those that have been loaded.

use std::cell::OnceCell;

use crate::Global;
use crate::prelude::*;

/// Makes the namespace of a module written in Rust.
pub type NativeModule = (&'static str, fn() -> Namespace);

/// A module that was compiled when minipy was built.
pub struct FrozenModule {
    pub name: &'static str,
    pub is_package: bool,
    /// It stands for a module that CPython has in C, so `sys.path` cannot shadow it.
    pub is_built_in: bool,
    pub code: &'static [u8],
    /// Compressed.
    pub source: &'static [u8],
}

struct Registry {
    sys: &'static Obj<Dict>,
    modules: &'static Obj<Dict>,
    natives: &'static [NativeModule],
    /// Sorted by name.
    frozen: &'static [FrozenModule],
}

static REGISTRY: Global<OnceCell<Registry>> = Global::new(OnceCell::new());

/// Sets up importing, around the namespace of `sys`.
pub fn start(
    thread: &mut Thread,
    sys: Ref<Dict>,
    natives: &'static [NativeModule],
    frozen: &'static [FrozenModule],
) {
    let modules = Dict::new();
    let builtins = crate::seams::library::builtins().to_ref();
    sys.set_str(thread, intern!("modules"), modules.clone().into());
    modules.set_str(thread, intern!("sys"), Ref::new(Module(sys.clone())).into());
    modules.set_str(
        thread,
        intern!("builtins"),
        Ref::new(Module(builtins)).into(),
    );
    REGISTRY.get_or_init(|| Registry {
        sys: sys.leak(),
        modules: modules.leak(),
        natives,
        frozen,
    });
}

fn registry() -> &'static Registry {
    REGISTRY.get().expect("importing has been set up")
}

pub fn sys_attribute(thread: &Thread, name: Name) -> Option<Value> {
    registry().sys.get_str(thread, name)
}

pub fn set_sys_attribute(thread: &mut Thread, name: Name, value: Value) {
    registry().sys.set_str(thread, name, value);
}

/// `sys.modules`.
pub(super) fn modules() -> &'static Obj<Dict> {
    registry().modules
}

pub fn loaded(thread: &Thread, name: &Obj<Str>) -> Option<Value> {
    modules().get_str(thread, name)
}

pub(super) fn native(name: &Text) -> Option<fn() -> Namespace> {
    let (_, make) = registry()
        .natives
        .iter()
        .find(|(known, _)| name == *known)?;
    Some(*make)
}

pub fn all_frozen() -> &'static [FrozenModule] {
    registry().frozen
}

pub fn frozen(name: &(impl AsRef<Text> + ?Sized)) -> Option<&'static FrozenModule> {
    let all = all_frozen();
    let index = all
        .binary_search_by_key(&name.as_ref(), |module| Text::new(module.name))
        .ok()?;
    Some(&all[index])
}

/// Makes an empty module and lists it in `sys.modules`.
pub fn add_module(thread: &mut Thread, name: &Obj<Str>) -> Ref<Dict> {
    let globals = Dict::from_table(Module::initial_names(name.into(), Value::NONE));
    modules().set_str(thread, name, Ref::new(Module(globals.clone())).into());
    globals
}
