//! Functions written in Rust: how they are described, and how arguments reach them. See [`natives`].

mod effects;
mod id;

use std::marker::PhantomData;

pub use effects::Effects;
pub use id::NativeId;

use crate::prelude::*;

/// Borrowed arguments. The last of `values` are the keyword arguments that `names` names.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub values: &'a [Value],
    pub names: Option<&'a Obj<Tuple>>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self {
            values,
            names: None,
        }
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.map_or(0, |names| names.len())]
    }

    /// The same arguments after one more.
    #[inline(always)]
    pub fn with_first<R>(self, first: &Value, call: impl FnOnce(Args) -> R) -> R {
        let mut few = [first.bits(); 5];
        let many: Vec<u64>;
        let words = if self.values.len() < few.len() {
            (1..few.len())
                .for_each(|index| few[index] = self.values.get(index - 1).map_or(0, Value::bits));
            &few[..=self.values.len()]
        } else {
            many = std::iter::once(first)
                .chain(self.values)
                .map(Value::bits)
                .collect();
            &many
        };
        // SAFETY: the words are those of values that are borrowed for as long as the call lasts.
        let values = unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) };
        call(Args { values, ..self })
    }

    #[inline(always)]
    pub fn keywords(self) -> Keywords<'a> {
        Keywords(Self {
            values: &self.values[self.positional().len()..],
            ..self
        })
    }
}

#[derive(Clone, Copy)]
pub struct Keywords<'a>(Args<'a>);

impl<'a> Keywords<'a> {
    pub fn iter(self) -> impl Iterator<Item = (&'a Obj<Str>, &'a Value)> {
        self.0
            .names
            .map_or(&[][..], |names| names.items())
            .iter()
            .filter_map(Value::downcast)
            .zip(self.0.values)
    }

    pub fn is_empty(self) -> bool {
        self.0.values.is_empty()
    }

    /// Calls `callee` with these keywords after the positional arguments.
    pub fn call(self, thread: &mut Thread, callee: &Value, positional: &[Value]) -> PyResult {
        Args::rejoin(positional, self, |args| {
            protocol::call_with(thread, callee, args)
        })
    }

    pub fn after<R>(self, positional: &[Value], with: impl FnOnce(Args) -> R) -> R {
        with(Args {
            values: &[positional, self.0.values].concat(),
            ..self.0
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Static,
    ClassMethod,
    Getter,
    Setter,
}

pub struct NativeDef {
    pub name: &'static str,
    pub id: Option<NativeId>,
    pub role: Role,
    pub effects: Effects,
    /// As Python would write them.
    pub parameters: &'static str,
    /// Empty if it has none.
    pub doc: &'static str,
    pub call: fn(&mut Thread, Args) -> PyResult,
}

/// Natives whose bodies are the like-named functions of a class in `stdlib-min/python/_minipy`,
/// which is loaded on the first call. This is for what is long to say in Rust and never hot.
#[macro_export]
macro_rules! in_python {
    ($module:literal, $class:literal $(, $role:ident: $($name:ident)+)+) => {
        &[$($($crate::NativeDef {
            name: stringify!($name),
            id: None,
            role: $crate::Role::$role,
            effects: $crate::Effects::Anything,
            parameters: "*args, **kwargs",
            doc: "",
            call: |thread, args| $crate::import::call_internal(thread, $module, &[$class, stringify!($name)], args),
        },)+)+]
    };
}

/// An optional argument for which `None` means the same as leaving it out.
pub type Maybe<T> = Option<T>;

impl NativeDef {
    pub fn is_named(&self, name: Name) -> bool {
        self.name.as_bytes() == name.as_bytes()
    }

    /// The value of `__doc__`.
    pub fn docstring(&self) -> Option<&'static str> {
        Some(self.doc).filter(|doc| !doc.is_empty())
    }

    #[inline(always)]
    pub fn invoke(&self, thread: &mut Thread, args: Args) -> PyResult {
        if !self.effects.is_leaf() {
            thread.leave_leaf()?;
        }
        (self.call)(thread, args)
    }
}

pub struct Signature<const N: usize> {
    pub function: &'static str,
    pub names: [&'static str; N],
    pub positional_only: usize,
    pub positional: usize,
    /// How many of the first parameters must be given.
    pub required: usize,
    pub var_args: bool,
    pub var_keywords: bool,
}

pub struct Bound<'a, const N: usize> {
    function: &'static str,
    given: [Option<&'a Value>; N],
    pub rest: &'a [Value],
    pub keywords: Keywords<'a>,
}

impl<const N: usize> Signature<N> {
    #[inline(always)]
    pub fn bind<'a>(&self, args: Args<'a>) -> PyResult<Bound<'a, N>> {
        let (plain, rest) = args
            .positional()
            .split_at(args.positional().len().min(self.positional));
        let mut given = std::array::from_fn(|index| plain.get(index));
        if args.names.is_some() && !self.var_keywords {
            bind_keywords(
                self.function,
                &self.names[self.positional_only..],
                &mut given[self.positional_only..],
                args,
            )?;
        }
        if !rest.is_empty() && !self.var_args || given[..self.required].iter().any(Option::is_none)
        {
            if let Some(index) =
                (self.positional_only..self.required).find(|&index| given[index].is_none())
            {
                return Err(missing_argument(self.function, &self.names, index));
            }
            let most = if self.var_args {
                usize::MAX
            } else {
                self.positional
            };
            return Err(wrong_count(
                self.function,
                &self.names,
                self.required..=most,
                args.positional().len(),
            ));
        }
        Ok(Bound {
            function: self.function,
            given,
            rest,
            keywords: args.keywords(),
        })
    }
}

fn bind_keywords<'a>(
    function: &str,
    names: &[&str],
    given: &mut [Option<&'a Value>],
    args: Args<'a>,
) -> PyResult<()> {
    for (name, value) in args.keywords().iter() {
        match names.iter().position(|known| **known == *name.as_text()) {
            Some(index) if given[index].replace(value).is_none() => {}
            Some(_) => raise!(
                TypeError,
                "argument for {function}() given by name ('{name}') and position"
            ),
            None if names.is_empty() => {
                raise!(TypeError, "{function}() takes no keyword arguments")
            }
            None => {
                let hint = crate::runtime::suggestion::did_you_mean(
                    &name.to_str_lossy(),
                    names.iter().copied().filter(|name| !name.is_empty()),
                );
                raise!(
                    TypeError,
                    "{function}() got an unexpected keyword argument '{name}'{hint}"
                )
            }
        }
    }
    Ok(())
}

#[cold]
fn missing_argument(function: &str, names: &[&str], index: usize) -> PyErr {
    let position = index + usize::from(!matches!(names[0], "self" | "this" | "class"));
    Exc::TypeError.error(format!(
        "{function}() missing required argument '{}' (pos {position})",
        names[index]
    ))
}

#[cold]
fn wrong_count(
    function: &str,
    names: &[&str],
    allowed: std::ops::RangeInclusive<usize>,
    given: usize,
) -> PyErr {
    let receiver =
        usize::from(matches!(names.first(), Some(&("self" | "this" | "class"))) && given > 0);
    let [least, most, given] =
        [*allowed.start(), *allowed.end(), given].map(|count| count - receiver);
    let (bound, count) = if least == most {
        ("", least)
    } else if given < least {
        ("at least ", least)
    } else {
        ("at most ", most)
    };
    Exc::TypeError.error(match (least, most) {
        (0, 0) => format!("{function}() takes no arguments ({given} given)"),
        (1, 1) => format!("{function}() takes exactly one argument ({given} given)"),
        _ => format!(
            "{function} expected {bound}{count} argument{}, got {given}",
            if count == 1 { "" } else { "s" }
        ),
    })
}

impl<'a, const N: usize> Bound<'a, N> {
    #[inline(always)]
    pub fn convert_unless_none<T: FromArg<'a>>(
        &self,
        thread: &mut Thread,
        index: usize,
    ) -> PyResult<Maybe<T>> {
        self.given[index]
            .and_then(Value::given)
            .map(|value| T::from_arg(thread, value, self.function))
            .transpose()
    }
    #[inline(always)]
    pub fn convert<T: FromArg<'a>>(&self, thread: &mut Thread, index: usize) -> PyResult<T> {
        match self.given[index] {
            Some(value) => T::from_arg(thread, value, self.function),
            None => Ok(T::absent().expect("required parameters come first")),
        }
    }
}

pub trait FromArg<'a>: Sized {
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self>;

    fn absent() -> Option<Self> {
        None
    }
}

impl<'a, T: FromArg<'a>> FromArg<'a> for Option<T> {
    #[inline(always)]
    fn from_arg(thread: &mut Thread, value: &'a Value, function: &str) -> PyResult<Self> {
        T::from_arg(thread, value, function).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

macro_rules! from_arg {
    ($([$($generic:tt)*] $target:ty => |$thread:pat_param, $value:ident, $function:pat_param| $convert:expr;)*) => {$(
        impl<'a, $($generic)*> FromArg<'a> for $target {
            #[inline(always)]
            fn from_arg($thread: &mut Thread, $value: &'a Value, $function: &str) -> PyResult<Self> {
                $convert
            }
        }
    )*};
}

from_arg! {
    [] &'a Value => |_, value, _| Ok(value);
    [] bool => |thread, value, _| protocol::truth(thread, value);
    [] i64 => |thread, value, _| protocol::index(thread, value);
    [] i32 => |thread, value, _| {
        protocol::index(thread, value)?.try_into().map_err(|_| Exc::OverflowError.error("Python int too large to convert to C int"))
    };
    [] Data<'a> => |thread, value, _| match value.downcast::<Bytes>() {
        Some(bytes) => Ok(Data::Borrowed(&bytes.0)),
        None => as_bytes(thread, value).map(|bytes| Data::Owned(bytes.into())),
    };
    [] f64 => |thread, value, _| protocol::real(thread, value);
    [] &'a str => |_, value, function| expect::<Str>(value, function)?.utf8();
    [] &'a Text => |_, value, function| Ok(expect::<Str>(value, function)?.as_text());
    [T: Payload] &'a Obj<T> => |_, value, function| expect(value, function);
    [T: Payload] &'a T => |_, value, function| expect(value, function).map(|object| &**object);
    [T: Payload] Subclass<T> => |_, value, function| Subclass::check(expect(value, function)?);
}

#[inline(always)]
fn expect<'a, T: Payload>(value: &'a Value, function: &str) -> PyResult<&'a Obj<T>> {
    #[cold]
    fn wrong_type(function: &str, expected: &str, value: &Value) -> PyErr {
        Exc::TypeError.error(format!(
            "{function}() argument must be {expected}, not {}",
            value.type_name()
        ))
    }
    value
        .downcast()
        .ok_or_else(|| wrong_type(function, T::native().name, value))
}

/// The first argument of `__new__`: a class whose instances have payload `T`.
pub struct Subclass<T>(pub &'static Obj<Class>, PhantomData<T>);

impl<T: Payload> Subclass<T> {
    fn check(class: &Obj<Class>) -> PyResult<Self> {
        if !std::ptr::eq(class.layout, T::native()) && !class.is_subclass(T::class()) {
            let (base, name) = (T::native().name, class.name());
            raise!(
                TypeError,
                "{base}.__new__({name}): {name} is not a subtype of {base}"
            );
        } else if !std::ptr::eq(class.layout, T::native()) {
            let (base, name) = (T::native().name, class.name());
            raise!(
                TypeError,
                "{base}.__new__({name}) is not safe, use {}.__new__()",
                class.layout.name
            );
        }
        Ok(Self(class.forever(), PhantomData))
    }

    pub fn is_exact(&self) -> bool {
        self.0.is(T::class())
    }

    pub fn make(&self, payload: T) -> Ref<T> {
        Ref::of_class(self.0, payload)
    }
}

pub trait IntoResult {
    fn into_result(self) -> PyResult;
}

impl<T: Into<Value>> IntoResult for T {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        Ok(self.into())
    }
}

impl<T: Into<Value>> IntoResult for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult {
        self.map(Into::into)
    }
}

impl<'a> Args<'a> {
    /// Joins what a signature has taken apart.
    pub fn rejoin<R>(
        positional: &[Value],
        keywords: Keywords<'a>,
        with: impl FnOnce(Args) -> R,
    ) -> R {
        if keywords.is_empty() {
            with(Args::new(positional))
        } else {
            keywords.after(positional, with)
        }
    }
}

impl Keywords<'_> {
    pub fn to_dict(self, thread: &mut Thread) -> Ref<Dict> {
        let dict = Dict::new();
        self.iter()
            .for_each(|(name, value)| dict.set_str(thread, name, value.clone()));
        dict
    }

    /// For a `__new__` that takes no keywords itself, but whose subclasses' `__init__` may.
    pub fn refuse_unless_initialized(self, thread: &Thread, class: &Class) -> PyResult<()> {
        self.refuse_unless_overridden(thread, class, intern!("__init__"))
    }

    pub fn refuse_unless_overridden(
        self,
        thread: &Thread,
        class: &Class,
        method: Name,
    ) -> PyResult<()> {
        if !self.is_empty()
            && class
                .lookup(thread, method)
                .is_some_and(|init| init.exact::<Native>().is_some())
        {
            raise!(TypeError, "{}() takes no keyword arguments", class.name());
        }
        Ok(())
    }
}
