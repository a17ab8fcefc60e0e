//! `_typing`: type parameters and aliases. What they mean in a subscript is left to `typing`.

mod alias;
mod lazy;
mod parameter;
mod spec_parts;
mod syntax;
mod variables;

use minipy_vm::import;
use minipy_vm::prelude::*;

use crate::support::library::{self, Kept};
use alias::TypeAlias;
use variables::{ParamSpec, TypeVar, TypeVarTuple};

pub fn module() -> Namespace {
    Namespace::new("_typing")
        .functions(Typing::NATIVES)
        .functions(syntax::Syntax::NATIVES)
        .classes([TypeVar::class(), ParamSpec::class(), TypeVarTuple::class()])
        .classes([spec_parts::Positional::class(), spec_parts::Named::class()])
        .classes([TypeAlias::class(), Union::class()])
        .value("NoDefault", NoDefault::get())
        .finished_by(finish)
}

fn finish(thread: &mut Thread, globals: &Obj<Dict>) -> PyResult<()> {
    // An instance that the syntax made has no module of its own.
    for class in [TypeVar::class(), ParamSpec::class(), TypeVarTuple::class()] {
        class
            .dict()
            .set_str(thread, intern!("__module__"), intern!("typing").into());
    }
    let generic = Generic::class(thread)?;
    globals.set_str(thread, intern!("Generic"), generic);
    Ok(())
}

/// Calls a function of `typing`.
fn call_typing(thread: &mut Thread, function: &'static str, args: &[Value]) -> PyResult {
    import::call_in(thread, "typing", function, args)
}

/// `Unpack[value]`.
fn unpacked(thread: &mut Thread, value: &Value) -> PyResult {
    let unpack = library::attribute(thread, "typing", "Unpack")?;
    protocol::get_item(thread, &unpack, value)
}

/// What a star before a `TypeVarTuple` or an alias iterates over.
fn starred(thread: &mut Thread, value: &Value) -> PyResult {
    let only = (unpacked(thread, value)?,).into();
    protocol::iter(thread, &only)
}

/// The same type parameters, with a star before each `TypeVarTuple`.
fn with_stars(thread: &mut Thread, parameters: &Obj<Tuple>) -> PyResult<Ref<Tuple>> {
    let mut items = parameters.to_vec();
    for item in items.iter_mut().filter(|item| item.is_a::<TypeVarTuple>()) {
        *item = unpacked(thread, item)?;
    }
    Ok(Tuple::new(items))
}

fn checked_name(name: &Value, function: &str) -> PyResult<Ref<Str>> {
    match name.to_ref() {
        Some(name) => Ok(name),
        None => raise!(
            TypeError,
            "{function}() argument 'name' must be str, not {}",
            name.type_name()
        ),
    }
}

/// The name of the module whose code is running.
fn calling_module(thread: &Thread) -> Value {
    let frame = thread.stack().next();
    let name = frame.and_then(|frame| {
        frame
            .function()
            .globals
            .get_str(thread, intern!("__name__"))
    });
    name.into()
}

fn refuse_as_base(instance: &Value) -> PyResult {
    raise!(
        TypeError,
        "Cannot subclass an instance of {}",
        instance.class().name()
    )
}

struct Typing;

#[natives]
impl Typing {
    /// Return the argument.
    #[leaf(pure)]
    fn _idfunc(x: &Value) -> Value {
        x.clone()
    }
}

struct NoDefault;

class!(NoDefault, "NoDefaultType", [], natives: &[NoDefault::NATIVES], weakly_referable: false);

impl NoDefault {
    fn get() -> Value {
        static ONLY: Kept = Kept::new();
        ONLY.get_or_init(|| Ref::new(Self).into()).clone()
    }
}

#[natives]
impl NoDefault {
    /// Return NoDefault, which stands for the default of a type parameter that has none.
    fn __new__(_class: Subclass<Self>) -> Value {
        Self::get()
    }

    fn __repr__(&self) -> &'static str {
        "typing.NoDefault"
    }

    /// Return the name that pickle finds it by.
    fn __reduce__(&self) -> &'static str {
        "NoDefault"
    }
}

/// The class methods of `Generic`.
struct Generic;

impl Generic {
    /// It is an ordinary class, since `copy` and `pickle` treat the subclasses of a built-in one differently.
    fn class(thread: &mut Thread) -> PyResult {
        static CLASS: Kept = Kept::new();
        CLASS.get_or_make(thread, |thread| {
            let names = Dict::of_constants([
                ("__module__".into(), "typing".into()),
                (
                    "__doc__".into(),
                    "The base of a class that has type parameters.".into(),
                ),
                ("__slots__".into(), Tuple::empty().into()),
            ]);
            for def in Self::NATIVES {
                let method = ClassMethod(Slot::new(Native::function(def, "typing")));
                names.set_str(thread, Str::intern(def.name), Ref::new(method).into());
            }
            let arguments = ["Generic".into(), Tuple::empty().into(), names.into()];
            protocol::call(thread, &Class::class().view(), &arguments)
        })
    }
}

#[natives]
impl Generic {
    /// Return the class with these type arguments.
    fn __class_getitem__(thread: &mut Thread, class: &Value, params: &Value) -> PyResult {
        call_typing(
            thread,
            "_generic_class_getitem",
            &[class.clone(), params.clone()],
        )
    }

    /// Find a new subclass's type parameters among its bases.
    fn __init_subclass__(thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        let initialize = library::attribute(thread, "typing", "_generic_init_subclass")?;
        keywords.call(thread, &initialize, args)
    }
}
