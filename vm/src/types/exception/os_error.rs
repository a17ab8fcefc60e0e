//! `OSError`, whose constructor chooses a subclass by the error's number.

use super::details::words;
use crate::prelude::*;

pub(super) struct OsError;

impl OsError {
    pub const MEMBERS: &[&str] = &["errno", "strerror", "filename", "filename2"];

    /// A class that has its own `__init__`, but not its own `__new__`, decides what the arguments mean.
    fn waits_for_init(thread: &Thread, class: &Class) -> bool {
        let is_inherited = |name| class.inherits(thread, name, Exc::OSError.class());
        !is_inherited(intern!("__init__")) && is_inherited(intern!("__new__"))
    }

    fn fill(
        thread: &mut Thread,
        this: &Obj<Exception>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<()> {
        if !keywords.is_empty() {
            raise!(
                TypeError,
                "{}() takes no keyword arguments",
                this.view().type_name()
            );
        }
        let [number, text, first_file, second_file] = words(this, Exc::OSError)?;
        this.store_args(args);
        if !(2..=5).contains(&args.len()) {
            return Ok(());
        }
        number.set(args[0].clone());
        text.set(args[1].clone());

        let Some(third) = args.get(2).and_then(Value::given) else {
            return Ok(());
        };
        if this.own_class().is(Exc::BlockingIOError.class()) && third.as_int().is_some() {
            let name = intern!("characters_written");
            this.view().set_own_attribute(thread, name, third.clone());
            return Ok(());
        }
        // The fourth argument is the error's number on Windows.
        first_file.set(third.clone());
        second_file.set_or_clear(args.get(4).and_then(Value::given));
        this.store_args(&args[..2]);
        Ok(())
    }
}

#[natives]
impl OsError {
    /// An error that the operating system has reported.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Exception>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<Ref<Exception>> {
        let mut class = class.0;
        if class.is(Exc::OSError.class())
            && (2..=5).contains(&args.len())
            && let Some(number) = args[0].as_i64()
            && let Ok(number) = number.try_into()
        {
            class = Exc::of_errno(number).class();
        }
        let error = Ref::of_class(class, Exception::new(Tuple::empty()));
        if !Self::waits_for_init(thread, class) {
            Self::fill(thread, &error, args, keywords)?;
        }
        Ok(error)
    }

    fn __init__(
        thread: &mut Thread,
        this: &Obj<Exception>,
        args: &[Value],
        keywords: Keywords,
    ) -> PyResult<()> {
        if Self::waits_for_init(thread, this.own_class()) {
            Self::fill(thread, this, args, keywords)?;
        }
        Ok(())
    }

    fn __str__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult<Ref<Str>> {
        let [number, text, first_file, second_file] = words(this, Exc::OSError)?;
        if first_file.is_empty() && (number.is_empty() || text.is_empty()) {
            return this.__str__(thread);
        }
        let number = protocol::str(thread, &number.filled().into())?;
        let text = protocol::str(thread, &text.filled().into())?;
        let mut message = text!("[Errno {number}] {text}");
        for (separator, file) in [(": ", first_file), (" -> ", second_file)] {
            let Some(file) = file.filled() else { break };
            message.push_text(separator);
            protocol::push_repr(thread, &mut message, &file)?;
        }
        Ok(Str::new(message))
    }

    fn __reduce__(thread: &mut Thread, this: &Obj<Exception>) -> PyResult {
        let [_, _, first_file, second_file] = words(this, Exc::OSError)?;
        let mut args = this.args().to_vec();
        if args.len() == 2
            && let Some(first_file) = first_file.filled()
        {
            args.push(first_file);
            if let Some(second_file) = second_file.filled() {
                args.extend([Value::NONE, second_file]);
            }
        }
        let state = this.view().attribute_dict(thread);
        Ok(this.reduction(thread, Tuple::new(args), state))
    }
}
