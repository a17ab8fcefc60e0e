//! Finding classes and functions, calling them, and giving the results their state.

use minipy_vm::codec;
use minipy_vm::prelude::*;

use super::Machine;
use crate::modules::pickle::cannot_unpickle;
use crate::modules::pickle::format::op;
use crate::modules::pickle::names::{Dialect, GlobalName};
use crate::support::library;

/// What `find_class` does unless it is overridden.
pub fn find_global(
    thread: &mut Thread,
    mut global: GlobalName,
    protocol: u8,
    fixes_imports: bool,
) -> PyResult {
    minipy_vm::audit!(
        thread,
        "pickle.find_class",
        global.module.clone(),
        global.name.clone()
    );
    if protocol < 3 && fixes_imports {
        global = global.translated(thread, Dialect::Python3)?;
    }
    global.resolve(thread, protocol)
}

pub fn no_persistent_load() -> PyResult {
    cannot_unpickle!(
        "A load persistent id instruction was encountered, but no persistent_load function was specified."
    )
}

/// Whether `object.__dict__[name] = value` can be done without making that dict, which would slow the object down.
fn has_plain_attributes(thread: &Thread, object: &Value) -> bool {
    let class = object.class();
    object.is_a::<Object>()
        && class.has_dict
        && class.inherits(thread, intern!("__getattribute__"), Object::class())
        && class
            .lookup(thread, intern!("__dict__"))
            .is_some_and(|descriptor| descriptor.is_a::<GetSet>())
}

fn restore_attributes(thread: &mut Thread, object: &Value, state: &Obj<Dict>) -> PyResult<()> {
    let is_plain = has_plain_attributes(thread, object);
    let mut attributes = None;
    let mut position = 0;
    while let Some((mut key, value)) = state.next_item(thread, &mut position) {
        if let Some(text) = key.exact::<Str>() {
            let name = Str::intern_object(text);
            if is_plain {
                object.set_own_attribute(thread, &name, value);
                continue;
            }
            key = name.into();
        }
        let dict = match &attributes {
            Some(dict) => dict,
            None => attributes.insert(protocol::get_attr(thread, object, intern!("__dict__"))?),
        };
        protocol::set_item(thread, dict, &key, Some(value))?;
    }
    Ok(())
}

impl Machine<'_> {
    fn find_class(&mut self, thread: &mut Thread, global: GlobalName) -> PyResult {
        match self.unpickler {
            Some(unpickler) => protocol::call_method(
                thread,
                &unpickler.view(),
                intern!("find_class"),
                &[global.module, global.name],
            ),
            None => find_global(thread, global, self.protocol, self.options.fixes_imports),
        }
    }

    fn named_by_lines(&mut self, thread: &mut Thread, encoding: &str) -> PyResult {
        let line = self.word(thread)?;
        let module = codec::decode(thread, line, Some(encoding), None)?;
        let line = self.word(thread)?;
        let name = codec::decode(thread, line, Some(encoding), None)?;
        self.find_class(thread, GlobalName { module, name })
    }

    pub(super) fn global(&mut self, thread: &mut Thread) -> PyResult {
        self.named_by_lines(thread, "utf-8")
    }

    pub(super) fn stack_global(&mut self, thread: &mut Thread) -> PyResult {
        let name = self.stack.pop()?;
        let module = self.stack.pop()?;
        if !name.is_exactly::<Str>() || !module.is_exactly::<Str>() {
            cannot_unpickle!("STACK_GLOBAL requires str");
        }
        self.find_class(thread, GlobalName { module, name })
    }

    /// The object that `copyreg.add_extension` has given a number.
    pub(super) fn extension(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let code = match opcode {
            op::EXT1 => self.size::<1>(thread, "EXT")? as i32,
            op::EXT2 => self.size::<2>(thread, "EXT")? as i32,
            _ => i32::from_le_bytes(self.input.array(thread)?),
        };
        if code <= 0 {
            cannot_unpickle!("EXT specifies code <= 0");
        }
        let cache = library::attribute(thread, "copyreg", "_extension_cache")?;
        if let Some(known) = protocol::find_item(thread, &cache, &code.into())? {
            return Ok(known);
        }

        let registry = library::attribute(thread, "copyreg", "_inverted_registry")?;
        let Some(pair) = protocol::find_item(thread, &registry, &code.into())? else {
            raise!(ValueError, "unregistered extension code {code}")
        };
        let Some(global) = GlobalName::from_pair(&pair) else {
            raise!(
                ValueError,
                "_inverted_registry[{code}] isn't a 2-tuple of strings"
            )
        };
        let found = self.find_class(thread, global)?;
        protocol::set_item(thread, &cache, &code.into(), Some(found.clone()))?;
        Ok(found)
    }

    pub(super) fn persistent_object(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let id = if opcode == op::BINPERSID {
            self.stack.pop()?
        } else {
            let line = self.input.line(thread)?;
            if !line.is_ascii() {
                cannot_unpickle!("persistent IDs in protocol 0 must be ASCII strings");
            }
            codec::from_latin1(line).into()
        };
        match self.unpickler {
            Some(unpickler) => {
                protocol::call_method(thread, &unpickler.view(), intern!("persistent_load"), &[id])
            }
            None => no_persistent_load(),
        }
    }

    pub(super) fn reduce(&mut self, thread: &mut Thread) -> PyResult {
        let arguments = self.stack.pop()?;
        let callable = self.stack.pop()?;
        let Some(arguments) = arguments.downcast::<Tuple>() else {
            raise!(TypeError, "argument list must be a tuple")
        };
        protocol::call(thread, &callable, arguments.items())
    }

    pub(super) fn new_object(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let (subject, keywords) = match opcode {
            op::NEWOBJ => ("NEWOBJ", None),
            _ => ("NEWOBJ_EX", Some(self.stack.pop()?)),
        };
        let arguments = self.stack.pop()?;
        let class = self.stack.pop()?;
        if !class.is_a::<Class>() {
            cannot_unpickle!(
                "{subject} class argument must be a type, not {}",
                class.type_name()
            );
        }
        let Some(arguments) = arguments.downcast::<Tuple>() else {
            cannot_unpickle!(
                "{subject} args argument must be a tuple, not {}",
                arguments.type_name()
            )
        };

        let new = protocol::get_attr(thread, &class, intern!("__new__"))?;
        let Some(keywords) = keywords else {
            return Args::new(arguments.items())
                .with_first(&class, |args| protocol::call_with(thread, &new, args));
        };
        if !keywords.is_a::<Dict>() {
            cannot_unpickle!(
                "{subject} kwargs argument must be a dict, not {}",
                keywords.type_name()
            );
        }
        let positional = Tuple::new([&[class], arguments.items()].concat());
        protocol::call_unpacking(thread, &new, positional.as_value(), Some(&keywords))
    }

    pub(super) fn python2_instance(&mut self, thread: &mut Thread, opcode: u8) -> PyResult {
        let mut arguments = Vec::from_iter(self.stack.take_marked()?);
        let class = match opcode {
            op::INST => self.named_by_lines(thread, "ascii")?,
            _ if arguments.is_empty() => cannot_unpickle!("unpickling stack underflow"),
            _ => arguments.remove(0),
        };
        if arguments.is_empty()
            && class.is_a::<Class>()
            && protocol::find_attr(thread, &class, intern!("__getinitargs__"))?.is_none()
        {
            return protocol::call_method(
                thread,
                &class,
                intern!("__new__"),
                std::slice::from_ref(&class),
            );
        }
        protocol::call(thread, &class, &arguments)
    }

    pub(super) fn build(&mut self, thread: &mut Thread) -> PyResult<()> {
        self.stack.start_of(2)?;
        let state = self.stack.pop()?;
        let object = self.stack.top()?;
        if let Some(set_state) = protocol::find_attr(thread, object, intern!("__setstate__"))? {
            protocol::call(thread, &set_state, &[state])?;
            return Ok(());
        }

        let (attributes, slots) = match state.downcast::<Tuple>().map(|pair| pair.items()) {
            Some([attributes, slots]) => (attributes, Some(slots)),
            _ => (&state, None),
        };
        if let Some(attributes) = attributes.given() {
            let Some(attributes) = attributes.downcast::<Dict>() else {
                cannot_unpickle!("state is not a dictionary")
            };
            restore_attributes(thread, object, attributes)?;
        }
        if let Some(slots) = slots {
            let Some(slots) = slots.downcast::<Dict>() else {
                cannot_unpickle!("slot state is not a dictionary")
            };
            for (name, value) in slots.snapshot(thread) {
                protocol::set_attr(
                    thread,
                    object,
                    &*protocol::attribute_name(&name)?,
                    Some(value),
                )?;
            }
        }
        Ok(())
    }
}
