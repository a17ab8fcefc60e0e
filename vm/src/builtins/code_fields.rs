//! Taking a code object apart, and putting one together: `code(...)`, `replace` and `marshal`.

use std::rc::Rc;

use minipy_compiler::bytecode::{CodeFlags, Constant, Fields};

use super::trees::to_constant;
use crate::FromArg;
use crate::prelude::*;

const FUNCTION: &str = "code";

/// The attributes, in the order of the constructor's arguments. The last two may be left out there.
const NAMES: [&str; 18] = [
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
    "co_nlocals",
    "co_stacksize",
    "co_flags",
    "co_code",
    "co_consts",
    "co_names",
    "co_varnames",
    "co_filename",
    "co_name",
    "co_qualname",
    "co_firstlineno",
    "co_linetable",
    "co_exceptiontable",
    "co_freevars",
    "co_cellvars",
];

/// A tuple that is shared is copied for each use, so a few can stand for a great many.
const MAX_CONSTANT_PARTS: usize = 1 << 24;
const MAX_CONSTANT_DEPTH: usize = 200;

pub(super) fn take_apart(thread: &mut Thread, unit: &Obj<Unit>) -> PyResult<Vec<Value>> {
    let get = |name: &&str| protocol::get_attr(thread, &unit.view(), Str::intern(name));
    NAMES.iter().map(get).collect()
}

pub(super) fn replace(
    thread: &mut Thread,
    unit: &Obj<Unit>,
    changes: Keywords,
) -> PyResult<Ref<Unit>> {
    let mut values = take_apart(thread, unit)?;
    for (name, value) in changes.iter() {
        let Some(index) = NAMES.iter().position(|&known| name.as_text() == known) else {
            raise!(
                TypeError,
                "replace() got an unexpected keyword argument '{name}'"
            )
        };
        values[index] = value.clone();
    }
    put_together(thread, &values)
}

pub(super) fn put_together(thread: &mut Thread, values: &[Value]) -> PyResult<Ref<Unit>> {
    let least = NAMES.len() - 2;
    if !(least..=NAMES.len()).contains(&values.len()) {
        let (most, given) = (NAMES.len(), values.len());
        raise!(
            TypeError,
            "code expected {least} to {most} arguments, got {given}"
        );
    }

    let mut given = Given { thread, values };
    let fields = Fields {
        arg_count: given.count("co_argcount")?,
        positional_only_count: given.count("co_posonlyargcount")?,
        keyword_only_count: given.count("co_kwonlyargcount")?,
        stack_size: given.count("co_stacksize")?,
        flags: CodeFlags::from_bits_retain(given.count("co_flags")?),
        code: given.bytes("co_code")?,
        constants: given.constants()?,
        names: given.names("co_names")?,
        variable_names: given.names("co_varnames")?,
        name: given.get::<&str>("co_name")?.into(),
        qualname: given.get::<&str>("co_qualname")?.into(),
        first_line: given.count("co_firstlineno")?,
        line_table: given.bytes("co_linetable")?,
        exception_table: given.bytes("co_exceptiontable")?,
        free_names: given.names("co_freevars")?,
        cell_names: given.names("co_cellvars")?,
    };
    let filename = Str::new(given.get::<&Text>("co_filename")?);
    if given.count::<usize>("co_nlocals")? != fields.variable_names.len() {
        raise!(ValueError, "code: co_nlocals != len(co_varnames)");
    }

    audit!(
        thread,
        "code.__new__",
        &fields.code[..],
        filename.clone(),
        &*fields.name,
        fields.arg_count,
        fields.positional_only_count,
        fields.keyword_only_count,
        fields.variable_names.len(),
        fields.stack_size,
        fields.flags.bits()
    );

    let name = fields.name.clone();
    match fields.assemble() {
        Ok(code) => Ok(Unit::new(code.into(), filename)),
        Err(fault) => raise!(ValueError, "the bytecode of '{name}' is invalid: {fault}"),
    }
}

/// The constructor's arguments, by the names of their attributes.
struct Given<'a> {
    thread: &'a mut Thread,
    values: &'a [Value],
}

impl<'a> Given<'a> {
    fn get<T: FromArg<'a>>(&mut self, name: &str) -> PyResult<T> {
        let index = NAMES.iter().position(|&known| known == name);
        match self.values.get(index.expect("it is one of the names")) {
            Some(value) => T::from_arg(self.thread, value, FUNCTION),
            None => Ok(T::absent().expect("only the last two are optional")),
        }
    }

    fn count<T: TryFrom<i32>>(&mut self, name: &str) -> PyResult<T> {
        match i32::try_from(self.get::<IBig>(name)?) {
            Ok(..0) => raise!(ValueError, "{name} must be a positive integer"),
            Ok(count) if let Ok(count) = count.try_into() => Ok(count),
            _ => raise!(ValueError, "{name} is too large"),
        }
    }

    fn bytes(&mut self, name: &str) -> PyResult<Vec<u8>> {
        Ok(self.get::<&Bytes>(name)?.0.to_vec())
    }

    fn names(&mut self, name: &str) -> PyResult<Vec<Rc<str>>> {
        let mut names = Vec::new();
        let given = self.get::<Option<&Obj<Tuple>>>(name)?;
        for item in given.map_or(&[][..], |names| names.items()) {
            let Some(text) = item.downcast::<Str>() else {
                let class = item.type_name();
                raise!(
                    TypeError,
                    "name tuples must contain only strings, not '{class}'"
                )
            };
            names.push(text.utf8()?.into());
        }
        Ok(names)
    }

    fn constants(&mut self) -> PyResult<Vec<Constant>> {
        let mut budget = MAX_CONSTANT_PARTS;
        let mut constants = Vec::new();
        for value in self.get::<&Obj<Tuple>>("co_consts")?.items() {
            constants.push(match value.exact::<Unit>() {
                Some(nested) => Constant::Code(nested.code.clone()),
                None => to_data(self.thread, value, 0, &mut budget)?,
            });
        }
        Ok(constants)
    }
}

fn to_data(
    thread: &mut Thread,
    value: &Value,
    depth: usize,
    budget: &mut usize,
) -> PyResult<Constant> {
    if depth > MAX_CONSTANT_DEPTH || *budget == 0 {
        raise!(ValueError, "co_consts is too large, or nested too deeply");
    }
    *budget -= 1;

    let is_set = value.is_exactly::<FrozenSet>();
    if is_set || value.is_exactly::<Tuple>() {
        let mut items = Vec::new();
        for item in protocol::collect(thread, value)? {
            items.push(to_data(thread, &item, depth + 1, budget)?);
        }
        let container = if is_set {
            Constant::FrozenSet
        } else {
            Constant::Tuple
        };
        return Ok(container(items.into()));
    }
    if let Some(slice) = value.exact::<Slice>() {
        let mut part = |part| to_data(thread, part, depth + 1, budget);
        let parts = [part(&slice.start)?, part(&slice.stop)?, part(&slice.step)?];
        return Ok(Constant::Slice(parts.into()));
    }
    to_constant(thread, value, depth).map_err(|_| {
        let class = value.type_name();
        Exc::TypeError.error(format!("co_consts can hold only literals, not '{class}'"))
    })
}
