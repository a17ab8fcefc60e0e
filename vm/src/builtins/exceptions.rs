//! The built-in exceptions that have more than their arguments.

use crate::NativeDef;
use crate::prelude::*;

type Details = (&'static [&'static [NativeDef]], &'static [&'static str]);

/// A class's own methods, and its attribute words. A word without a name is behind a getter.
pub(crate) fn exception_details(class: Exc) -> Details {
    const UNICODE: &[&str] = &["encoding", "object", "start", "end", "reason"];
    const SYNTAX: &[&str] = &[
        "msg",
        "filename",
        "lineno",
        "offset",
        "text",
        "end_lineno",
        "end_offset",
        "print_file_and_line",
        "_metadata",
    ];
    match class {
        Exc::KeyError => (&[KeyError::NATIVES], &[]),
        Exc::StopIteration => (&[StopIteration::NATIVES], &[""]),
        Exc::SystemExit => (&[SystemExit::NATIVES], &[""]),
        Exc::NameError => (&[NameError::NATIVES], &["name"]),
        Exc::AttributeError => (&[AttributeError::NATIVES], &["name", "obj"]),
        Exc::OSError => (
            &[OsError::NATIVES],
            &["errno", "strerror", "filename", "filename2"],
        ),
        Exc::ImportError => (
            &[ImportError::NATIVES],
            &["msg", "name", "path", "name_from"],
        ),
        Exc::SyntaxError => (
            const { &[in_python!("exceptions", "Syntax", Plain: __init__ __str__)] },
            SYNTAX,
        ),
        Exc::UnicodeEncodeError => (
            const { &[in_python!("exceptions", "Encode", Plain: __init__ __str__)] },
            UNICODE,
        ),
        Exc::UnicodeDecodeError => (
            const { &[in_python!("exceptions", "Decode", Plain: __init__ __str__)] },
            UNICODE,
        ),
        Exc::UnicodeTranslateError => (
            const { &[in_python!("exceptions", "Translate", Plain: __init__ __str__)] },
            UNICODE,
        ),
        Exc::BaseExceptionGroup => {
            const METHODS: &[NativeDef] = in_python!("exceptions", "Group", Static: __new__, Plain: __str__ derive split subgroup);
            (&[METHODS, Group::NATIVES, Generic::NATIVES], &["", ""])
        }
        _ => (&[], &[]),
    }
}

/// An attribute word of an instance of `class`.
fn word(this: &Obj<Exception>, class: Exc, index: usize) -> PyResult<&Slot> {
    if !this.view().is_instance(class.class()) {
        raise!(
            TypeError,
            "descriptor requires a '{class:?}' object but received a '{}'",
            this.view().type_name()
        );
    }
    Ok(&this.attribute_slots()[index])
}

fn fill(this: &Obj<Exception>, class: Exc, values: &[Option<&Value>]) -> PyResult<()> {
    (0..).zip(values).try_for_each(|(index, value)| {
        word(this, class, index).map(|word| word.set(value.cloned().unwrap_or(Value::EMPTY)))
    })
}

/// `__reduce__`, with these words added to the state.
fn reduce_with(thread: &mut Thread, this: &Obj<Exception>, names: &[&str]) -> PyResult {
    let state = this.view().attribute_dict(thread).duplicate(thread);
    for name in names.iter().map(|name| Str::intern(name)) {
        let value = protocol::get_attr(thread, &this.view(), name)?;
        value
            .given()
            .into_iter()
            .for_each(|value| state.set_str(thread, name, value.clone()));
    }
    let parts = [
        this.view().class().into(),
        this.args().into(),
        state.to_value(),
    ];
    Ok(Tuple::new(
        parts
            .into_iter()
            .take(2 + usize::from(state.length(thread) > 0)),
    )
    .into())
}

struct KeyError;

#[natives]
impl KeyError {
    fn __str__(thread: &mut Thread, this: &Exception) -> PyResult<Ref<Str>> {
        if let [key] = this.args().items() {
            protocol::repr(thread, key)
        } else {
            this.__str__(thread)
        }
    }
}

struct StopIteration;

#[natives]
impl StopIteration {
    #[getter]
    fn value(this: &Obj<Exception>) -> Value {
        this.carried()
    }

    #[setter]
    fn set_value(this: &Obj<Exception>, value: &Value) -> PyResult<()> {
        fill(this, Exc::StopIteration, &[Some(value)])
    }
}

struct SystemExit;

#[natives]
impl SystemExit {
    #[getter]
    fn code(this: &Obj<Exception>) -> PyResult {
        let several = Some(this.args())
            .filter(|args| args.len() > 1)
            .map(Value::from);
        Ok(word(this, Exc::SystemExit, 0)?
            .get()
            .filled()
            .or(several)
            .unwrap_or_else(|| this.carried()))
    }

    #[setter]
    fn set_code(this: &Obj<Exception>, code: &Value) -> PyResult<()> {
        fill(this, Exc::SystemExit, &[Some(code)])
    }
}

struct NameError;

#[natives]
impl NameError {
    fn __init__(
        this: &Obj<Exception>,
        args: &[Value],
        #[keyword] name: Option<&Value>,
    ) -> PyResult<()> {
        this.__init__(args);
        fill(this, Exc::NameError, &[name])
    }
}

struct AttributeError;

#[natives]
impl AttributeError {
    fn __init__(
        this: &Obj<Exception>,
        args: &[Value],
        #[keyword] name: Option<&Value>,
        #[keyword] obj: Option<&Value>,
    ) -> PyResult<()> {
        this.__init__(args);
        fill(this, Exc::AttributeError, &[name, obj])
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult {
        reduce_with(thread, this, &["name"])
    }
}

struct ImportError;

#[natives]
impl ImportError {
    fn __init__(
        this: &Obj<Exception>,
        args: &[Value],
        #[keyword] name: Option<&Value>,
        #[keyword] path: Option<&Value>,
        #[keyword] name_from: Option<&Value>,
    ) -> PyResult<()> {
        this.__init__(args);
        fill(
            this,
            Exc::ImportError,
            &[
                args.first().filter(|_| args.len() == 1),
                name,
                path,
                name_from,
            ],
        )
    }

    fn __str__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<Ref<Str>> {
        word(this, Exc::ImportError, 0)?
            .get()
            .to_ref()
            .map_or_else(|| this.__str__(thread), Ok)
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult {
        reduce_with(thread, this, &["name", "path", "name_from"])
    }
}

struct OsError;

#[natives]
impl OsError {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Exception>,
        args: &[Value],
        _keywords: Keywords,
    ) -> PyResult<Ref<Exception>> {
        let number = args
            .first()
            .and_then(Value::as_i64)
            .filter(|_| args.len() >= 2 && class.0.is(Exc::OSError.class()));
        let class = number.map_or(class.0, |number| Exc::of_errno(number as i32).class());
        let error = Ref::of_class(class, Exception::new(Tuple::new([])));
        if class
            .lookup(thread, intern!("__init__"))
            .is_some_and(|init| init.exact::<Native>().is_some())
        {
            Self::__init__(thread, &error, args)?;
        }
        Ok(error)
    }

    fn __init__(thread: &mut Thread, this: &Obj<Exception>, args: &[Value]) -> PyResult<()> {
        let details = if (2..=5).contains(&args.len()) {
            args
        } else {
            &[]
        };
        let mut filename = details.get(2).and_then(Value::given);
        if let Some(count) = filename.take_if(|count| {
            count.as_int().is_some() && this.view().class().is(Exc::BlockingIOError.class())
        }) {
            this.view()
                .set_own_attribute(thread, intern!("characters_written"), count.clone());
        }
        this.__init__(if filename.is_some() { &args[..2] } else { args });
        fill(
            this,
            Exc::OSError,
            &[
                details.first(),
                details.get(1),
                filename,
                filename.and(details.get(4)).and_then(Value::given),
            ],
        )
    }

    fn __str__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<Ref<Str>> {
        word(this, Exc::OSError, 0)?;
        let [number, text, first, second] =
            [0, 1, 2, 3].map(|index| this.attribute_slots()[index].get().filled());
        if first.is_none() && (number.is_none() || text.is_none()) {
            return this.__str__(thread);
        }
        let mut message = text!(
            "[Errno {}] {}",
            protocol::str(thread, &number.into())?,
            protocol::str(thread, &text.into())?
        );
        for (separator, name) in [": ", " -> "]
            .into_iter()
            .zip([first, second].into_iter().map_while(|name| name))
        {
            message.push_text(text!("{separator}{}", protocol::repr(thread, &name)?));
        }
        Ok(Str::new(message))
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult {
        let mut args = this.args().to_vec();
        if let Some(filename) = word(this, Exc::OSError, 2)?
            .get()
            .filled()
            .filter(|_| args.len() == 2)
        {
            args.push(filename);
            args.extend(
                word(this, Exc::OSError, 3)?
                    .get()
                    .filled()
                    .into_iter()
                    .flat_map(|second| [Value::NONE, second]),
            );
        }
        Ok(Tuple::new([
            this.view().class().into(),
            Tuple::new(args).into(),
            this.view().attribute_dict(thread).into(),
        ])
        .into())
    }
}

struct Group;

#[natives]
impl Group {
    #[staticmethod]
    fn _make(
        class: Subclass<Exception>,
        args: &Obj<Tuple>,
        message: &Value,
        exceptions: &Value,
    ) -> PyResult<Ref<Exception>> {
        let group = class.make(Exception::new(args.to_ref()));
        fill(
            &group,
            Exc::BaseExceptionGroup,
            &[Some(message), Some(exceptions)],
        )
        .map(|()| group)
    }

    #[getter]
    fn message(this: &Obj<Exception>) -> PyResult<Option<Value>> {
        Ok(word(this, Exc::BaseExceptionGroup, 0)?.get().filled())
    }

    #[getter]
    fn exceptions(this: &Obj<Exception>) -> PyResult<Option<Value>> {
        Ok(word(this, Exc::BaseExceptionGroup, 1)?.get().filled())
    }
}
