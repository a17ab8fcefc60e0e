//! `partial`, and the `Placeholder` that keeps a place among its arguments for one of the call's.

use minipy_vm::prelude::*;
use smallvec::SmallVec;

use crate::support::library::Kept;

pub struct Placeholder;

class!(Placeholder, "functools._PlaceholderType", [], natives: &[Placeholder::NATIVES]);

impl Placeholder {
    pub fn get() -> Value {
        static ONLY: Kept = Kept::new();
        ONLY.get_or_init(|| Ref::new(Self).into()).clone()
    }
}

#[natives]
impl Placeholder {
    /// Return Placeholder, which keeps a place among the arguments of a partial.
    fn __new__(_class: Subclass<Self>) -> Value {
        Self::get()
    }

    fn __repr__(&self) -> &'static str {
        "Placeholder"
    }

    /// Return the name that pickle finds it by.
    fn __reduce__(&self) -> &'static str {
        "Placeholder"
    }
}

type Values = SmallVec<[Value; 8]>;

/// Puts the given arguments in the places that are kept for them, and any more after the bound ones.
#[inline]
fn merged(bound: &[Value], given: &[Value]) -> Values {
    let mut given = given.iter();
    let mut values = Values::new();
    for value in bound {
        let filler = value.is_a::<Placeholder>().then(|| given.next());
        values.push(filler.flatten().unwrap_or(value).clone());
    }
    values.extend(given.cloned());
    values
}

fn refuse_trailing_placeholder(arguments: &[Value]) -> PyResult<()> {
    if arguments.last().is_some_and(Value::is_a::<Placeholder>) {
        raise!(TypeError, "trailing Placeholders are not allowed");
    }
    Ok(())
}

#[derive(Clone)]
struct Call {
    function: Value,
    arguments: Ref<Tuple>,
    /// A program may change it.
    keywords: Ref<Dict>,
    placeholders: usize,
}

traverse!(Call, [function, arguments, keywords]);

impl Call {
    fn new(function: Value, arguments: Ref<Tuple>, keywords: Ref<Dict>) -> Self {
        let kept = arguments.iter().filter(|value| value.is_a::<Placeholder>());
        Self {
            placeholders: kept.count(),
            function,
            arguments,
            keywords,
        }
    }

    /// The bound keywords come first, but those of the call have the last word.
    fn with_keywords(&self, thread: &mut Thread, mut values: Values, given: Keywords) -> PyResult {
        let mut keywords = self.keywords.clone();
        if !given.is_empty() {
            keywords = keywords.duplicate(thread);
            for (name, value) in given.iter() {
                keywords.set(thread, &name.view(), value.clone())?;
            }
        }

        let mut names = Values::new();
        let mut position = 0;
        while let Some((name, value)) = keywords.next_item(thread, &mut position) {
            if !name.is_a::<Str>() {
                raise!(TypeError, "keywords must be strings");
            }
            names.push(name);
            values.push(value);
        }
        let names = Tuple::new(names);
        let args = Args {
            values: &values,
            names: Some(&names),
        };
        protocol::call_with(thread, &self.function, args)
    }
}

/// Only `__setstate__` replaces its call.
pub struct Partial(Guarded<Call>);

class!(Partial, "functools.partial", [0], natives: &[Partial::NATIVES, Subscriptable::NATIVES], subclassable: true, has_dict: true);

impl Partial {
    /// The call that a function makes, if it is a `partial` without attributes. As in CPython, its class may be any.
    fn call_of(thread: &mut Thread, function: &Value) -> Option<Call> {
        let partial = function.downcast::<Self>()?;
        let is_plain = function.attribute_dict(thread).length(thread) == 0;
        is_plain.then(|| partial.0.get(thread).clone())
    }
}

#[natives]
impl Partial {
    /// Make a function that calls the first argument with the others, and then with its own.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        func: &Value,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        if !protocol::is_callable(thread, func) {
            raise!(TypeError, "the first argument must be callable");
        }
        refuse_trailing_placeholder(args)?;
        if keywords
            .iter()
            .any(|(_, value)| value.is_a::<Placeholder>())
        {
            raise!(
                TypeError,
                "Placeholder cannot be passed as a keyword argument"
            );
        }

        let keywords = keywords.to_dict(thread);
        let call = match Self::call_of(thread, func) {
            None => Call::new(func.clone(), Tuple::new(args.iter().cloned()), keywords),
            Some(inner) => {
                let all_keywords = inner.keywords.duplicate(thread);
                all_keywords.merge(thread, keywords.as_value())?;
                let arguments = Tuple::new(merged(&inner.arguments, args));
                Call::new(inner.function, arguments, all_keywords)
            }
        };
        Ok(class.make(Self(Guarded::new(call))))
    }

    /// Call the function.
    #[leaf]
    fn __call__(&self, thread: &mut Thread, args: &[Value], keywords: Keywords) -> PyResult {
        let call = self.0.get(thread).clone();
        if !call.function.is_a::<Native>() {
            thread.leave_leaf()?;
        }
        if args.len() < call.placeholders {
            let (least, given) = (call.placeholders, args.len());
            raise!(
                TypeError,
                "missing positional arguments in 'partial' call; expected at least {least}, got {given}"
            );
        }

        let values = merged(&call.arguments, args);
        match call.keywords.length(thread) {
            0 => keywords.call(thread, &call.function, &values),
            _ => call.with_keywords(thread, values, keywords),
        }
    }

    /// The function that it calls.
    #[getter]
    fn func(&self, thread: &Thread) -> Value {
        self.0.get(thread).function.clone()
    }

    /// The positional arguments that come first.
    #[getter]
    fn args(&self, thread: &Thread) -> Ref<Tuple> {
        self.0.get(thread).arguments.clone()
    }

    /// The keyword arguments that a call has unless it gives its own.
    #[getter]
    fn keywords(&self, thread: &Thread) -> Ref<Dict> {
        self.0.get(thread).keywords.clone()
    }

    /// Bind it to an object, as a function would be.
    #[leaf]
    fn __get__(this: &Value, instance: &Value, _owner: Option<&Value>) -> Value {
        super::bound_unless_none(this, instance)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let call = this.0.get(thread).clone();
        let text = protocol::unless_inside_itself(thread, &this.view(), |thread| {
            let class = this.own_class().to_value();
            let module = protocol::get_attr(thread, &class, intern!("__module__"))?;
            let mut text = text!(
                "{}.{}(",
                protocol::str(thread, &module)?,
                this.own_class().qualname()
            );
            protocol::push_repr(thread, &mut text, &call.function)?;
            for argument in call.arguments.iter() {
                text.push_text(", ");
                protocol::push_repr(thread, &mut text, argument)?;
            }
            for (name, value) in call.keywords.snapshot(thread) {
                text.push_text(text!(", {}=", protocol::str(thread, &name)?));
                protocol::push_repr(thread, &mut text, &value)?;
            }
            Ok(text!("{text})"))
        })?;
        Ok(text.unwrap_or_else(|| "...".into()))
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(thread: &mut Thread, this: &Obj<Self>) -> Value {
        let call = this.0.get(thread).clone();
        let attributes = this.view().attribute_dict(thread);
        let attributes = (attributes.length(thread) > 0).then_some(attributes);
        let state = [
            call.function.clone(),
            call.arguments.into(),
            call.keywords.into(),
            attributes.into(),
        ];
        (this.own_class(), (call.function,), Tuple::new(state)).into()
    }

    /// Take the function, the arguments, the keywords and the attributes that __reduce__ gave.
    fn __setstate__(thread: &mut Thread, this: &Obj<Self>, state: &Value) -> PyResult<()> {
        let invalid = || Exc::TypeError.error("invalid partial state");
        let Some([function, arguments, keywords, attributes]) =
            state.downcast::<Tuple>().map(|state| state.items())
        else {
            return Err(invalid());
        };
        let dict_of = |value: &Value| match value.given() {
            Some(given) => given.to_ref::<Dict>().ok_or_else(invalid),
            None => Ok(Dict::new()),
        };
        let arguments = arguments.downcast::<Tuple>().ok_or_else(invalid)?;
        let mut keywords = dict_of(keywords)?;
        let attributes = dict_of(attributes)?;
        if !protocol::is_callable(thread, function) {
            return Err(invalid());
        }
        refuse_trailing_placeholder(arguments)?;

        if !keywords.as_value().is_exactly::<Dict>() {
            keywords = keywords.duplicate(thread);
        }
        let arguments = match arguments.view().is_exactly::<Tuple>() {
            true => arguments.to_ref(),
            false => Tuple::new(arguments.iter().cloned()),
        };
        *this.0.get_mut(thread) = Call::new(function.clone(), arguments, keywords);
        this.view().set_attribute_dict(attributes);
        Ok(())
    }
}
