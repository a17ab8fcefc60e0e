//! `BaseExceptionGroup`. Splitting one is in `_minipy.groups`.

use super::details::words;
use crate::NativeDef;
use crate::prelude::*;
use crate::seams::library::embedded;

pub(super) struct Group;

impl Group {
    pub const METHODS: &[&[NativeDef]] = &[Self::NATIVES, Subscriptable::NATIVES, embedded::GROUP];
    /// The message, the exceptions, and the `repr` of an unusual sequence that they came in.
    pub const MEMBERS: &[&str] = &["", "", ""];

    fn word(this: &Obj<Exception>, index: usize) -> PyResult {
        let all: &[Slot; 3] = words(this, Exc::BaseExceptionGroup)?;
        Ok(all[index].filled().into())
    }

    /// The class of a group of these exceptions, when `asked` is called to make it.
    fn class_for<'a>(asked: &'a Obj<Class>, exceptions: &[Value]) -> PyResult<&'a Obj<Class>> {
        if exceptions.is_empty() {
            raise!(
                ValueError,
                "second argument (exceptions) must be a non-empty sequence"
            );
        }
        if let Some(position) = exceptions.iter().position(|item| !item.is_a::<Exception>()) {
            raise!(
                ValueError,
                "Item {position} of second argument (exceptions) is not an exception"
            );
        }
        let ordinary = Exc::Exception.class();
        if exceptions.iter().all(|item| item.is_instance(ordinary)) {
            let is_base = asked.is(Exc::BaseExceptionGroup.class());
            return Ok(if is_base {
                Exc::ExceptionGroup.class()
            } else {
                asked
            });
        }
        if asked.is(Exc::ExceptionGroup.class()) {
            raise!(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup");
        }
        if asked.is_subclass(ordinary) {
            raise!(
                TypeError,
                "Cannot nest BaseExceptions in '{}'",
                asked.name()
            );
        }
        Ok(asked)
    }
}

#[natives]
impl Group {
    /// An exception that holds several others.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Exception>,
        args: &[Value],
        _keywords: Keywords,
    ) -> PyResult<Ref<Exception>> {
        let [message, sequence] = args else {
            let count = args.len();
            raise!(
                TypeError,
                "BaseExceptionGroup.__new__() takes exactly 2 arguments ({count} given)"
            );
        };
        if !message.is_a::<Str>() {
            let class = message.type_name();
            raise!(
                TypeError,
                "BaseExceptionGroup.__new__() argument 1 must be str, not {class}"
            );
        }
        if sequence.is_a::<Dict>() || !sequence.class().defines(thread, intern!("__getitem__")) {
            raise!(TypeError, "second argument (exceptions) must be a sequence");
        }
        let is_usual = sequence.is_a::<List>() || sequence.is_a::<Tuple>();
        let shown = if is_usual {
            Value::NONE
        } else {
            protocol::repr(thread, sequence)?.into()
        };
        let exceptions = protocol::collect(thread, sequence)?;

        let class = Self::class_for(class.0, &exceptions)?;
        let group = Ref::of_class(class, Exception::new(Tuple::new(args.iter().cloned())));
        let [first, second, third] = words(&group, Exc::BaseExceptionGroup)?;
        first.set(message.clone());
        second.set(Tuple::new(exceptions).into());
        third.set(shown);
        Ok(group)
    }

    #[getter]
    fn message(this: &Obj<Exception>) -> PyResult {
        Self::word(this, 0)
    }

    #[getter]
    fn exceptions(this: &Obj<Exception>) -> PyResult {
        Self::word(this, 1)
    }

    fn __str__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<TextBuf> {
        let message = protocol::str(thread, &Self::message(this)?)?;
        let count = protocol::length(thread, &Self::exceptions(this)?)?;
        let plural = if count > 1 { "s" } else { "" };
        Ok(text!("{message} ({count} sub-exception{plural})"))
    }

    /// Shows the exceptions as they were given, whatever has become of that sequence since.
    fn __repr__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<TextBuf> {
        let shown = match Self::word(this, 2)?.to_ref::<Str>() {
            Some(shown) => shown,
            None => {
                let mut exceptions = Self::exceptions(this)?;
                if this.args().get(1).is_some_and(Value::is_a::<List>) {
                    exceptions = protocol::collect(thread, &exceptions)?.into();
                }
                protocol::repr(thread, &exceptions)?
            }
        };
        let message = protocol::repr(thread, &Self::message(this)?)?;
        Ok(text!("{}({message}, {shown})", this.own_class().name()))
    }

    /// Make a group with the same message, of these exceptions.
    fn derive(thread: &mut Thread, this: &Obj<Exception>, exceptions: &Value) -> PyResult {
        let class = Exc::BaseExceptionGroup.class();
        protocol::call(
            thread,
            &class.view(),
            &[Self::message(this)?, exceptions.clone()],
        )
    }
}
