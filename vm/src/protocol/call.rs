//! Calling anything.

use crate::NativeId;
use crate::interp::call_function;
use crate::prelude::*;
use crate::runtime::shapes;

#[inline]
pub fn call(thread: &mut Thread, callee: &Value, args: &[Value]) -> PyResult {
    call_with(thread, callee, Args::new(args))
}

#[inline]
pub fn call_with(thread: &mut Thread, callee: &Value, args: Args) -> PyResult {
    if let Some(native) = callee.exact::<Native>() {
        return native.def.invoke(thread, args);
    }
    call_object(thread, callee, args)
}

fn call_object(thread: &mut Thread, callee: &Value, args: Args) -> PyResult {
    if let Some(function) = callee.downcast::<Function>() {
        return call_function(thread, function, args);
    }
    thread.check_stack()?;
    if let Some(method) = callee.downcast::<Method>() {
        call_on(thread, &method.function, &method.receiver, args)
    } else if let Some(class) = callee.exact::<Class>() {
        construct(thread, class, args)
    } else {
        let Some(method) = callee.class().lookup(thread, intern!("__call__")) else {
            raise!(TypeError, "'{}' object is not callable", callee.type_name())
        };
        call_found(thread, method, callee, args)
    }
}

/// Whether calling this starts in Rust, so that there is no frame for the interpreter to enter.
#[inline]
pub(crate) fn runs_natively(callee: &Value) -> bool {
    callee
        .exact::<Class>()
        .is_some_and(|class| class.is_built_in)
        || callee.shape_id() == shapes::BUILTIN_METHOD
}

#[inline(always)]
fn call_on(thread: &mut Thread, callee: &Value, receiver: &Value, args: Args) -> PyResult {
    args.with_first(receiver, |args| call_with(thread, callee, args))
}

/// Calls an attribute that was found on the receiver's class.
pub fn call_found(thread: &mut Thread, method: Value, receiver: &Value, args: Args) -> PyResult {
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
    let class = receiver.class();
    let Some(method) = class.lookup(thread, name) else {
        return Ok(None);
    };
    // Compiled code takes most operators to change no list, which `__lshift__ = list.append` does.
    if !class.is_built_in
        && let Some(native) = method.exact::<Native>()
        && native.def.effects == Effects::Leaf
        && !native.def.is_named(name)
    {
        thread.leave_leaf()?;
    }
    call_found(thread, method, receiver, Args::new(args)).map(Some)
}

pub fn call_method(thread: &mut Thread, receiver: &Value, name: Name, args: &[Value]) -> PyResult {
    match protocol::get_method(thread, receiver.clone(), name)? {
        (callee, receiver) if receiver.is_empty() => call(thread, &callee, args),
        (callee, receiver) => call_on(thread, &callee, &receiver, Args::new(args)),
    }
}

/// `type.__call__`.
pub fn construct(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult {
    if let ([only], None) = (args.values, args.names) {
        match class.instance_shape().id {
            shapes::TYPE => return Ok(only.class().into()),
            shapes::STR => return protocol::str(thread, only).map(Value::from),
            shapes::INT if let Some(int) = crate::builtins::short_numeral(only) => {
                return Ok(int.into());
            }
            shapes::TUPLE if let Some(list) = only.exact::<List>() => {
                return Ok(Tuple::new(list.items(thread).iter().cloned()).into());
            }
            _ => {}
        }
    }
    if class.is_built_in && !class.is(Class::class()) {
        return construct_built_in(thread, class, args);
    }
    let new = class
        .lookup(thread, intern!("__new__"))
        .expect("`object` has one");
    let new = if new.exact::<Native>().is_some() {
        new
    } else {
        protocol::bind(thread, new, None, class.forever())?
    };
    let instance = call_on(thread, &new, &class.view(), args)?;
    initialize(thread, class, &instance, args).map(|()| instance)
}

/// What `type.__call__` does with the result of `__new__`.
pub(crate) fn initialize(
    thread: &mut Thread,
    class: &Obj<Class>,
    instance: &Value,
    args: Args,
) -> PyResult<()> {
    let init = instance
        .class()
        .lookup(thread, intern!("__init__"))
        .filter(|init| !protocol::is_native_of(init, Object::class()));
    match init.filter(|_| instance.is_instance(class)) {
        Some(init) => check_init_result(&call_found(thread, init, instance, args)?),
        None => Ok(()),
    }
}

fn construct_built_in(thread: &mut Thread, class: &Obj<Class>, args: Args) -> PyResult {
    let native = |name| {
        class
            .lookup(thread, name)
            .and_then(|method| Some(method.exact::<Native>()?.def))
    };
    let &(new, init) = class.constructors.get_or_init(|| {
        (
            native(intern!("__new__")).expect("`object` has one"),
            native(intern!("__init__")).filter(|init| init.id != Some(NativeId::ObjectInit)),
        )
    });
    let instance = args.with_first(&class.view(), |args| new.invoke(thread, args))?;
    let init = init.filter(|_| instance.is_instance(class));
    init.map_or(Ok(Value::NONE), |init| {
        args.with_first(&instance, |args| init.invoke(thread, args))
    })
    .map(|_| instance)
}

pub(crate) fn check_init_result(result: &Value) -> PyResult<()> {
    if !result.is_none() {
        raise!(
            TypeError,
            "__init__() should return None, not '{}'",
            result.type_name()
        );
    }
    Ok(())
}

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
    let keywords = keywords.filter(|keywords| protocol::plain_length(thread, keywords) != Some(0));
    if let Some(values) = positional.exact::<Tuple>().filter(|_| keywords.is_none()) {
        return with(thread, Args::new(values));
    } else if protocol::plain_items(thread, positional).is_none()
        && !protocol::is_iterable(thread, positional)
    {
        raise!(
            TypeError,
            "{} argument after * must be an iterable, not {}",
            describe_callee(thread, callee)?,
            positional.type_name()
        );
    }
    let named = keywords
        .and_then(Value::downcast::<Dict>)
        .map(|dict| dict.snapshot(thread))
        .unwrap_or_default();
    let mut values = protocol::collect(thread, positional)?;
    if named
        .iter()
        .any(|(name, _)| name.downcast::<Str>().is_none())
    {
        raise!(TypeError, "keywords must be strings");
    }
    let names = (!named.is_empty()).then(|| Tuple::new(named.iter().map(|(name, _)| name.clone())));
    values.extend(named.into_iter().map(|(_, value)| value));
    with(
        thread,
        Args {
            values: &values,
            names: names.as_deref(),
        },
    )
}

pub(crate) fn describe_callee(thread: &mut Thread, callee: &Value) -> PyResult<TextBuf> {
    let Some(name) = protocol::find_attr(thread, callee, intern!("__qualname__"))? else {
        return Ok(protocol::str(thread, callee)?.as_text().into());
    };
    let module = protocol::find_attr(thread, callee, intern!("__module__"))?
        .map(|module| protocol::plain_str(&module))
        .filter(|module| module != "builtins");
    Ok(text!(
        "{}{}()",
        module.map(|module| text!("{module}.")).unwrap_or_default(),
        protocol::plain_str(&name)
    ))
}
