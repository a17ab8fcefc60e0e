//! Locals, globals and cells.

use minipy_compiler::bytecode::{CellRef, Reg, Src};
use minipy_vm::interp::{self, plan};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;
use minipy_vm::runtime::watch::Binding;

use super::Recorder;
use super::helper::{as_name, helper, instance_of};
use crate::ir::{Field, Op, Val};

impl Recorder<'_> {
    pub(super) fn clear(&mut self, reg: Reg) {
        if self.is_local(reg) {
            let empty = self.empty();
            self.write(reg, empty);
        } else {
            self.kill(reg);
        }
    }

    /// Whether some run of this code looks for its names in a mapping other than its globals.
    pub(super) fn may_have_namespace(&self) -> bool {
        self.frame.unit().has_had_namespace()
    }

    pub(super) fn load_global(&mut self, name: Name) -> Val {
        let binding = plan::global(self.thread, &self.frame.function, name);
        self.load_binding(name, &binding).unwrap_or_else(|| {
            let function = self.trace.emit(Op::Function, &[]);
            let name = self.trace.constant(&name.view());
            self.query(helper!(load_global), &[function, name])
        })
    }

    /// A name in a module, the builtins or a class.
    pub(super) fn load_binding(&mut self, name: Name, binding: &Binding) -> Option<Val> {
        match binding {
            Binding::Constant(slot) => Some(self.trace.constant(&slot.get())),
            Binding::Variable(slot) => {
                let address = self.trace.address(slot.address());
                Some(
                    self.trace
                        .load(Op::LoadObj, address, Field::global(name.as_bytes())),
                )
            }
            Binding::Absent | Binding::Unstable => None,
        }
    }

    pub(super) fn store_global(&mut self, name: Name, src: Src) -> Option<()> {
        let address = plan::global_variable(self.thread, &self.frame.function, name)?;
        let address = self.trace.address(address);
        let value = self.read(src);
        let field = Field::global(name.as_bytes());
        self.trace.store(Op::StoreObj, address, field, value.val);
        Some(())
    }

    pub(super) fn make_cell(&mut self, reg: Reg) -> Val {
        let contents = self.register(reg);
        self.allocate(shapes::CELL, &[(Field::CELL_CONTENTS, contents.val)])
    }

    pub(super) fn cell(&mut self, cell: CellRef) -> Val {
        match cell {
            CellRef::Local(reg) => self.register(reg).val,
            CellRef::Free(index) => {
                let function = self.trace.emit(Op::Function, &[]);
                let closure = self
                    .trace
                    .load(Op::LoadFixed, function, Field::FUNCTION_CLOSURE);
                self.trace
                    .load(Op::LoadFixed, closure, Field::tuple_item(index.into()))
            }
        }
    }

    pub(super) fn load_cell(&mut self, cell: CellRef) -> Val {
        let cell = self.cell(cell);
        let contents = self.trace.load(Op::LoadObj, cell, Field::CELL_CONTENTS);
        self.guard_filled(contents);
        contents
    }

    pub(super) fn store_cell(&mut self, cell: CellRef, src: Src) {
        let cell = self.cell(cell);
        let value = self.read(src);
        self.trace
            .store(Op::StoreObj, cell, Field::CELL_CONTENTS, value.val);
    }
}

fn load_global(thread: &mut Thread, [function, name]: &[Value; 2]) -> PyResult {
    interp::load_global(thread, instance_of::<Function>(function), as_name(name))
}
