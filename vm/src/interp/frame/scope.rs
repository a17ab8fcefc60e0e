//! What `locals()` and `super()` find in a frame.

#![forbid(unsafe_code)]

use minipy_compiler::bytecode::CellRef;

use super::Frame;
use crate::prelude::*;
use crate::types::Variables;

impl Frame {
    /// The mapping that a module, a class body or `exec` keeps its names in.
    pub(crate) fn names(self) -> Value {
        let own = self.namespace.filled();
        own.unwrap_or_else(|| self.function.globals.to_value())
    }

    /// What `locals()` gives.
    pub fn locals(self, thread: &mut Thread) -> Value {
        let variables = Variables::new(self.unit(), self.locals_registers(), self.function.cells());
        let mut snapshot = Dict::new();
        if !self.unit().is_function() {
            // The variables of an inlined comprehension are in registers even here.
            let names = self.names();
            match names.downcast::<Dict>() {
                Some(names) if variables.is_in_comprehension() => {
                    snapshot = names.duplicate(thread)
                }
                _ => return names,
            }
        } else if let Some(object) = self.object.to_ref::<FrameObject>()
            && let Some(added) = object.added_names()
        {
            snapshot = added.duplicate(thread);
        }
        variables.add_to(thread, &snapshot);
        snapshot.into()
    }

    /// What one of the parameters is bound to now.
    pub(in crate::interp) fn parameter(self, index: u16) -> Option<Value> {
        if self.unit().code.body().locals[usize::from(index)].is_cell {
            self.cell(CellRef::Local(index)).0.filled()
        } else {
            self.register(index).filled()
        }
    }

    /// The class and the object that `super()` means here.
    pub(crate) fn super_arguments(self) -> PyResult<(Ref<Class>, Value)> {
        let code = &self.unit().code;
        if code.arg_count == 0 {
            raise!(RuntimeError, "super(): no arguments");
        }
        let Some(first) = self.parameter(0) else {
            raise!(RuntimeError, "super(): arg[0] deleted");
        };

        let mut free_names = code.body().free_names.iter();
        let Some(index) = free_names.position(|name| &**name == "__class__") else {
            raise!(RuntimeError, "super(): __class__ cell not found");
        };
        let Some(class) = self.cell(CellRef::Free(index as u16)).0.filled() else {
            raise!(RuntimeError, "super(): empty __class__ cell");
        };
        match class.downcast::<Class>() {
            Some(class) => Ok((class.to_ref(), first)),
            None => raise!(
                RuntimeError,
                "super(): __class__ is not a type ({})",
                class.type_name()
            ),
        }
    }
}
