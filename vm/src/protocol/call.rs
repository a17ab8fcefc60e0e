//! Calling anything.

use super::prelude::*;
use crate::native::Effects;
use crate::native::NativeId;
use crate::seams::interpreter::call_function;

pub fn is_callable(thread: &Thread, value: &Value) -> bool {
    match value.shape_id() {
        shapes::METHOD | shapes::FUNCTION | shapes::TYPE => true,
        shape if shapes::is_core(shape) => false,
        _ => value.class().defines(thread, intern!("__call__")),
    }
}

#[inline]
pub fn call(thread: &mut Thread, callee: &Value, args: &[Value]) -> PyResult {
    call_with(thread, callee, Args::new(args))
}

#[inline]
pub fn call_with(thread: &mut Thread, callee: &Value, args: Args) -> PyResult {
    match callee.exact::<Native>() {
        Some(native) => native.def.invoke(thread, args),
        None => call_object(thread, callee, args),
    }
}

fn call_object(thread: &mut Thread, callee: &Value, args: Args) -> PyResult {
    if let Some(function) = callee.downcast::<Function>() {
        return call_function(thread, function, args);
    }
    thread.check_stack()?;
    if let Some(class) = callee.exact::<Class>() {
        return construct(thread, class, args);
    }
    if let Some(method) = callee.downcast::<Method>() {
        return call_on(thread, &method.function, &method.receiver, args);
    }
    let Some(method) = callee.class().lookup(thread, intern!("__call__")) else {
        raise!(TypeError, "'{}' object is not callable", callee.type_name())
    };
    call_found(thread, intern!("__call__"), method, callee, args)
}

/// Whether it is of a built-in class, and is no function, method or class. Only a native `__call__` can answer for it.
#[inline(always)]
pub fn is_native_object(callee: &Value) -> bool {
    callee.shape_id() >= shapes::FIRST_UNFIXED
        && callee.class().is_built_in
        && !callee.is_a::<Function>()
}

#[inline(always)]
fn call_on(thread: &mut Thread, callee: &Value, receiver: &Value, args: Args) -> PyResult {
    args.with_first(receiver, |args| call_with(thread, callee, args))
}

/// Calls an attribute that was found on the receiver's class under this name.
#[inline]
pub fn call_found(
    thread: &mut Thread,
    name: Name,
    method: Value,
    receiver: &Value,
    args: Args,
) -> PyResult {
    if let Some(function) = method.exact::<Function>() {
        return args.with_first(receiver, |args| call_function(thread, function, args));
    }
    if let Some(native) = method.exact::<Native>()
        && native.is_method()
        && receiver.class().is_built_in
    {
        return args.with_first(receiver, |args| native.def.invoke(thread, args));
    }
    bind_and_call(thread, name, method, receiver, args)
}

fn bind_and_call(
    thread: &mut Thread,
    name: Name,
    method: Value,
    receiver: &Value,
    args: Args,
) -> PyResult {
    // Compiled code takes most operators to change no list, which `__lshift__ = list.append` does.
    if let Some(native) = method.exact::<Native>()
        && native.def.effects == Effects::Leaf
        && !receiver.class().is_built_in
        && !native.def.is_named(name)
    {
        thread.leave_leaf()?;
    }
    if protocol::binds_receiver(&method) {
        return call_on(thread, &method, receiver, args);
    }
    let bound = protocol::bind(thread, method, Some(receiver), receiver.class())?;
    call_with(thread, &bound, args)
}

/// Calls a special method, if the receiver's class has it.
pub fn call_special(
    thread: &mut Thread,
    receiver: &Value,
    name: Name,
    args: &[Value],
) -> PyResult<Option<Value>> {
    match receiver.class().lookup(thread, name) {
        Some(method) => call_found(thread, name, method, receiver, Args::new(args)).map(Some),
        None => Ok(None),
    }
}

pub fn call_method(thread: &mut Thread, receiver: &Value, name: Name, args: &[Value]) -> PyResult {
    let (callee, receiver) = protocol::get_method(thread, receiver.clone(), name)?;
    match receiver.filled() {
        Some(receiver) => call_on(thread, &callee, &receiver, Args::new(args)),
        None => call(thread, &callee, args),
    }
}

/// `type.__call__`.
pub fn construct(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult {
    if let ([only], None) = (args.values, args.names) {
        match class.instance_shape().id {
            shapes::TYPE => return Ok(only.class().into()),
            shapes::STR => return protocol::str(thread, only).map(Value::from),
            shapes::INT if let Some(int) = Int::of_short_numeral(only) => return Ok(int.into()),
            shapes::TUPLE if let Some(list) = only.exact::<List>() => {
                crate::heap::ensure_room(size_of_val(list.items(thread)))?;
                return Ok(list.to_tuple(thread).into());
            }
            shapes::INT if let Some(float) = only.exact_float() => {
                return protocol::number::float_to_int(float);
            }
            shapes::FLOAT if let Some(int) = only.small_int() => return Ok((int as f64).into()),
            shapes::FLOAT
                if let Some(text) = only.exact::<Str>()
                    && let Some(float) = text.to_str().and_then(Float::parse) =>
            {
                return Ok(float.into());
            }
            shapes::INT if only.small_int().is_some() => return Ok(only.clone()),
            shapes::FLOAT if only.exact_float().is_some() => return Ok(only.clone()),
            shapes::BOOL => return Ok(protocol::truth(thread, only)?.into()),
            shapes::SET => {
                let set = Ref::new(Set::empty());
                set.extend(thread, only)?;
                return Ok(set.into());
            }
            shapes::LIST if only.class().is_built_in => {
                return Ok(protocol::collect(thread, only)?.into());
            }
            _ => {}
        }
    }
    construct_generally(thread, class, args)
}

#[inline(never)]
fn construct_generally(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult {
    if class.is(Class::class()) {
        if args.positional().len() != 3 {
            raise!(TypeError, "type() takes 1 or 3 arguments");
        }
    } else if class.is_built_in {
        return construct_built_in(thread, class, args);
    }

    let new = class.lookup(thread, intern!("__new__"));
    let mut new = new.expect("`object` has one");
    if !new.is_exactly::<Native>() {
        new = protocol::bind(thread, new, None, class)?;
    }
    let instance = call_on(thread, &new, &class.view(), args)?;
    initialize(thread, class, &instance, args)?;
    Ok(instance)
}

/// What `type.__call__` does with the result of `__new__`.
pub(crate) fn initialize(
    thread: &mut Thread,
    class: &Obj<Class>,
    instance: &Value,
    args: Args,
) -> PyResult<()> {
    if let Some(init) = instance.class().lookup(thread, intern!("__init__"))
        && !init.is_native_of(Object::class(), intern!("__init__"))
        && instance.is_instance(class)
    {
        check_init_result(&call_found(
            thread,
            intern!("__init__"),
            init,
            instance,
            args,
        )?)?;
    }
    Ok(())
}

fn construct_built_in(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult {
    let &(new, init) = class.constructors.get_or_init(|| {
        let native = |name| Some(class.lookup(thread, name)?.exact::<Native>()?.def);
        let new = native(intern!("__new__")).expect("`object` has one");
        let init = native(intern!("__init__"));
        (
            new,
            init.filter(|init| init.id != Some(NativeId::ObjectInit)),
        )
    });
    let instance = args.with_first(&class.view(), |args| new.invoke(thread, args))?;
    if let Some(init) = init
        && instance.is_instance(class)
    {
        args.with_first(&instance, |args| init.invoke(thread, args))?;
    }
    Ok(instance)
}

pub(crate) fn check_init_result(result: &Value) -> PyResult<()> {
    if !result.is_none() {
        let class = result.type_name();
        raise!(TypeError, "__init__() should return None, not '{class}'");
    }
    Ok(())
}

/// `callee(*positional, **keywords)`, where `keywords` is a dict.
pub fn call_unpacking(
    thread: &mut Thread,
    callee: &Value,
    positional: &Value,
    keywords: Option<&Value>,
) -> PyResult {
    unpacking(thread, callee, positional, keywords, |thread, args| {
        call_with(thread, callee, args)
    })
}

/// Lends the arguments of `callee(*positional, **keywords)`, where `keywords` is a dict.
pub(crate) fn unpacking<R>(
    thread: &mut Thread,
    callee: &Value,
    positional: &Value,
    keywords: Option<&Value>,
    with: impl FnOnce(&mut Thread, Args) -> PyResult<R>,
) -> PyResult<R> {
    let keywords = keywords.and_then(Value::downcast::<Dict>);
    let keywords = keywords.filter(|keywords| keywords.length(thread) > 0);
    if let Some(values) = positional.exact::<Tuple>()
        && keywords.is_none()
    {
        return with(thread, Args::new(values));
    }
    let named = keywords.map_or_else(Vec::new, |keywords| keywords.snapshot(thread));
    if !protocol::is_iterable(thread, positional) {
        let callee = describe_callee(thread, callee)?;
        let class = positional.type_name();
        raise!(
            TypeError,
            "{callee} argument after * must be an iterable, not {class}"
        );
    }

    let mut values = protocol::collect(thread, positional)?;
    if named.is_empty() {
        return with(thread, Args::new(&values));
    }
    if !named.iter().all(|(name, _)| name.is_a::<Str>()) {
        raise!(TypeError, "keywords must be strings");
    }
    let names = Tuple::new(named.iter().map(|(name, _)| name.clone()));
    crate::heap::pool::reserve(&mut values, named.len())?;
    values.extend(named.into_iter().map(|(_, value)| value));
    let args = Args {
        values: &values,
        names: Some(&names),
    };
    with(thread, args)
}

/// How messages name something that is being called.
pub(crate) fn describe_callee(thread: &mut Thread, callee: &Value) -> PyResult<TextBuf> {
    let Some(name) = protocol::find_attr(thread, callee, intern!("__qualname__"))? else {
        return Ok(text!("{}", protocol::str(thread, callee)?));
    };
    let name = protocol::str(thread, &name)?;
    let module = protocol::find_attr(thread, callee, intern!("__module__"))?;
    match module.and_then(|module| module.to_ref::<Str>()) {
        Some(module) if !module.equals(intern!("builtins")) => Ok(text!("{module}.{name}()")),
        _ => Ok(text!("{name}()")),
    }
}

/// A special method, if it is a Python function that can run on the frame stack. To rely on the
/// answer later, check that it is [constant](Class::constant).
#[inline(always)]
pub fn python_method(thread: &Thread, object: &Value, name: Name) -> Option<Ref<Function>> {
    let class = object.class();
    if class.is_built_in {
        return None;
    }
    let function = class.lookup(thread, name)?.to_ref::<Function>()?;
    function.unit.is_plain().then_some(function)
}
