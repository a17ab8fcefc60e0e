//! The built-in exceptions that have more than their arguments.

use super::group::Group;
use super::os_error::OsError;
use crate::NativeDef;
use crate::prelude::*;
use crate::seams::library::embedded;

/// What one built-in class adds to its base.
pub(crate) struct Details {
    pub natives: &'static [&'static [NativeDef]],
    /// The names of its attribute words. A word without a name is behind a getter.
    pub members: &'static [&'static str],
}

const UNICODE_MEMBERS: &[&str] = &["encoding", "object", "start", "end", "reason"];
const SYNTAX_MEMBERS: &[&str] = &[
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

pub(crate) fn exception_details(class: Exc) -> Details {
    let details = |natives, members| Details { natives, members };
    match class {
        Exc::AttributeError => details(&[AttributeError::NATIVES], &["name", "obj"]),
        Exc::BaseExceptionGroup => details(Group::METHODS, Group::MEMBERS),
        Exc::ImportError => details(&[ImportError::NATIVES], ImportError::MEMBERS),
        Exc::KeyError => details(&[KeyError::NATIVES], &[]),
        Exc::NameError => details(&[NameError::NATIVES], &["name"]),
        Exc::OSError => details(&[OsError::NATIVES], OsError::MEMBERS),
        Exc::StopIteration => details(&[StopIteration::NATIVES], &[""]),
        Exc::SyntaxError => details(&[embedded::SYNTAX_ERROR], SYNTAX_MEMBERS),
        Exc::SystemExit => details(&[SystemExit::NATIVES], &[""]),
        Exc::UnicodeDecodeError => details(&[embedded::DECODE_ERROR], UNICODE_MEMBERS),
        Exc::UnicodeEncodeError => details(&[embedded::ENCODE_ERROR], UNICODE_MEMBERS),
        Exc::UnicodeTranslateError => details(&[embedded::TRANSLATE_ERROR], UNICODE_MEMBERS),
        _ => details(&[], &[]),
    }
}

/// The attribute words that `class` declares, which a method of that class must have been given.
pub(super) fn words<const N: usize>(this: &Obj<Exception>, class: Exc) -> PyResult<&[Slot; N]> {
    match this.attribute_slots().first_chunk() {
        Some(words) if this.view().is_instance(class.class()) => Ok(words),
        _ => {
            let received = this.view().type_name();
            raise!(
                TypeError,
                "descriptor requires a '{class:?}' object but received a '{received}'"
            )
        }
    }
}

/// A copy of the exception's dict, with those of these members that are set.
fn state_with(thread: &mut Thread, this: &Obj<Exception>, members: &[&str]) -> Ref<Dict> {
    let state = this.view().attribute_dict(thread).duplicate(thread);
    for &name in members {
        if let Some(value) = this.member(name).and_then(Slot::filled) {
            state.set_str(thread, Str::intern(name), value);
        }
    }
    state
}

struct KeyError;

#[natives]
impl KeyError {
    fn __str__(thread: &mut Thread, this: &Exception) -> PyResult<Ref<Str>> {
        match this.args().items() {
            [key] => protocol::repr(thread, key),
            _ => this.__str__(thread),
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
        let [word] = words(this, Exc::StopIteration)?;
        word.set(value.clone());
        Ok(())
    }
}

struct SystemExit;

#[natives]
impl SystemExit {
    #[getter]
    fn code(this: &Obj<Exception>) -> PyResult {
        let [assigned] = words(this, Exc::SystemExit)?;
        Ok(match assigned.filled() {
            Some(code) => code,
            None if this.args().len() > 1 => this.args().into(),
            None => this.carried(),
        })
    }

    #[setter]
    fn set_code(this: &Obj<Exception>, code: &Value) -> PyResult<()> {
        let [word] = words(this, Exc::SystemExit)?;
        word.set(code.clone());
        Ok(())
    }
}

struct NameError;

#[natives]
impl NameError {
    /// A variable was not found.
    fn __init__(this: &Obj<Exception>, args: &[Value], keywords: Keywords) -> PyResult<()> {
        let [name] = words(this, Exc::NameError)?;
        this.store_args(args);
        set_from_keywords("NameError", keywords, ["name"], [name])
    }
}

struct AttributeError;

#[natives]
impl AttributeError {
    /// An attribute could not be read, set or deleted.
    fn __init__(this: &Obj<Exception>, args: &[Value], keywords: Keywords) -> PyResult<()> {
        let [name, object] = words(this, Exc::AttributeError)?;
        this.store_args(args);
        set_from_keywords("AttributeError", keywords, ["name", "obj"], [name, object])
    }

    /// The object is left out, since it often cannot be pickled.
    fn __getstate__(thread: &mut Thread, this: &Obj<Exception>) -> Ref<Dict> {
        let state = state_with(thread, this, &["name"]);
        state.set_str(thread, intern!("args"), this.args().into());
        state
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> Value {
        let state = Self::__getstate__(thread, this);
        this.reduction(thread, this.args(), state)
    }
}

struct ImportError;

impl ImportError {
    const MEMBERS: &[&str] = &["msg", "name", "path", "name_from"];
    const KEYWORDS: [&str; 3] = ["name", "path", "name_from"];
}

#[natives]
impl ImportError {
    /// A module, or a name in one, could not be imported.
    fn __init__(this: &Obj<Exception>, args: &[Value], keywords: Keywords) -> PyResult<()> {
        let [message, name, path, name_from] = words(this, Exc::ImportError)?;
        this.store_args(args);
        message.set_or_clear(args.first().filter(|_| args.len() == 1));
        set_from_keywords(
            "ImportError",
            keywords,
            Self::KEYWORDS,
            [name, path, name_from],
        )
    }

    fn __str__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<Ref<Str>> {
        let [message] = words(this, Exc::ImportError)?;
        match message.to_ref() {
            Some(message) => Ok(message),
            None => this.__str__(thread),
        }
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> Value {
        let state = state_with(thread, this, &Self::KEYWORDS);
        this.reduction(thread, this.args(), state)
    }
}

/// Sets each word to the keyword argument of its name, and clears those that are not given.
fn set_from_keywords<const N: usize>(
    class: &'static str,
    keywords: Keywords,
    names: [&'static str; N],
    words: [&Slot; N],
) -> PyResult<()> {
    keywords.after(&[], |args| {
        for (word, value) in words.into_iter().zip(args.optional(class, names)?) {
            word.set_or_clear(value);
        }
        Ok(())
    })
}
