//! Writing classes, functions and other objects that the reader is to import.

use minipy_vm::prelude::*;

use super::Writer;
use crate::modules::pickle::format::op;
use crate::modules::pickle::names::{Dialect, GlobalName, split_path};
use crate::modules::pickle::{cannot_pickle, pickling_error};
use crate::support::library;

impl Writer<'_> {
    pub(super) fn save_class(&mut self, thread: &mut Thread, class: &Value) -> PyResult<()> {
        // No module has these classes under their names.
        for singleton in [Value::NONE, Value::ELLIPSIS, Value::NOT_IMPLEMENTED] {
            if class.is(&singleton.class().view()) {
                return self.save_call(thread, class, Class::class().into(), [singleton]);
            }
        }
        self.save_by_own_name(thread, class)
    }

    pub(super) fn save_by_own_name(&mut self, thread: &mut Thread, object: &Value) -> PyResult<()> {
        let name = match protocol::find_attr(thread, object, intern!("__qualname__"))? {
            Some(name) => name,
            None => protocol::get_attr(thread, object, intern!("__name__"))?,
        };
        self.save_global(thread, object, name)
    }

    pub(super) fn save_global(
        &mut self,
        thread: &mut Thread,
        object: &Value,
        name: Value,
    ) -> PyResult<()> {
        let global = GlobalName::of(thread, object, name)?;
        if self.protocol >= 2 && self.save_extension_code(thread, &global)? {
            return Ok(());
        }

        if self.protocol >= 4 {
            self.save(thread, &global.module)?;
            self.save(thread, &global.name)?;
            self.output.op(op::STACK_GLOBAL);
        } else {
            self.save_path(thread, global)?;
        }
        self.memoize(thread, object)
    }

    /// Tells whether `copyreg.add_extension` has given the name a number.
    fn save_extension_code(&mut self, thread: &mut Thread, global: &GlobalName) -> PyResult<bool> {
        let registry = library::attribute(thread, "copyreg", "_extension_registry")?;
        let Some(code) = protocol::find_item(thread, &registry, &global.to_pair())? else {
            return Ok(false);
        };
        match protocol::index(thread, &code)? {
            code @ 1..=0xff => self.output.op_with(op::EXT1, [code as u8]),
            code @ 0x100..=0xffff => self.output.op_with(op::EXT2, (code as u16).to_le_bytes()),
            code @ 0x1_0000..=0x7fff_ffff => {
                self.output.op_with(op::EXT4, (code as u32).to_le_bytes())
            }
            code => raise!(RuntimeError, "extension code {code} is out of range"),
        }
        Ok(true)
    }

    /// Before protocol 4, `a.b.c` is written as `getattr(getattr(a, "b"), "c")`.
    fn save_path(&mut self, thread: &mut Thread, global: GlobalName) -> PyResult<()> {
        let mut path = split_path(&global.name)?;
        let name = path.remove(0);
        let getattr = builtin(thread, "getattr");
        for _ in &path {
            self.save(thread, &getattr)?;
            if self.protocol < 2 {
                self.output.op(op::MARK);
            }
        }

        let mut start = GlobalName { name, ..global };
        if self.options.fixes_imports {
            start = start.translated(thread, Dialect::Python2)?;
        }
        self.output.op(op::GLOBAL);
        self.save_identifier(thread, &start.module, "module")?;
        self.save_identifier(thread, &start.name, "global")?;

        for name in &path {
            self.save(thread, name)?;
            self.output.op(if self.protocol < 2 {
                op::TUPLE
            } else {
                op::TUPLE2
            });
            self.output.op(op::REDUCE);
        }
        Ok(())
    }

    fn save_identifier(
        &mut self,
        thread: &mut Thread,
        identifier: &Value,
        role: &str,
    ) -> PyResult<()> {
        let protocol = self.protocol;
        let encoding = if protocol == 3 { "utf-8" } else { "ascii" };
        let encoded =
            protocol::call_method(thread, identifier, intern!("encode"), &[encoding.into()]);
        let shown = protocol::repr(thread, identifier)?;
        let message = || {
            text!(
                "can't pickle {role} identifier {} using pickle protocol {protocol}",
                shown.as_text()
            )
        };
        let encoded = match encoded {
            Err(error) if error.is(Exc::UnicodeEncodeError) => {
                return Err(PyErr::of(pickling_error(), message()).after::<()>(Err(error)));
            }
            encoded => encoded?,
        };

        let encoded = as_bytes(thread, &encoded)?;
        if encoded.contains(&b'\n') {
            cannot_pickle!("{}", message());
        }
        self.output.raw(&encoded)?;
        self.output.raw(b"\n")
    }
}
