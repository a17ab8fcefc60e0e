//! Cells and globals.

use minipy_compiler::bytecode::Instr;

use super::{Cursor, Fast, Leave, or_step};
use crate::prelude::*;

impl Cursor {
    #[inline(always)]
    pub(super) fn check_bound(&mut self) -> Fast {
        if self.register(self.quick().b).is_empty() {
            return Err(Leave::Step);
        }
        self.proceed()
    }

    #[inline(always)]
    pub(super) fn make_cell(&mut self, _: &mut Thread) -> Fast {
        self.finish(CellObject::holding(self.register(self.quick().a).take()))
    }

    #[inline(always)]
    pub(super) fn store_cell(&mut self) -> Fast {
        let cell = self.peek_register(self.quick().c);
        let cell = or_step(cell.exact::<CellObject>())?;
        cell.0.set(self.fetch(self.quick().b));
        self.proceed_releasing()
    }

    #[inline(always)]
    fn finish_with_contents(&mut self, cell: &Value) -> Fast {
        let cell = or_step(cell.exact::<CellObject>())?;
        self.finish(or_step(cell.0.filled())?)
    }

    #[inline(always)]
    pub(super) fn load_free(&mut self) -> Fast {
        let frame = self.frame;
        let cell = frame.function.cells().get(self.quick().b as usize);
        self.finish_with_contents(or_step(cell)?)
    }

    #[inline(always)]
    pub(super) fn load_cell(&mut self) -> Fast {
        self.finish_with_contents(&self.peek_register(self.quick().b))
    }

    #[inline(always)]
    pub(super) fn store_global(&mut self) -> Fast {
        self.cached_slot(0).set(self.fetch(self.quick().b));
        self.proceed_releasing()
    }

    /// For an instruction that has not cached its name's address.
    #[inline(always)]
    pub(super) fn find_global(&mut self, thread: &mut Thread) -> Fast {
        let frame = self.frame;
        let name = frame.unit().name(self.quick().c);
        let find_in = |names: &Value| Some(names.exact::<Dict>()?.get_str(thread, name));
        let mut found = None;
        if frame.has_namespace() && matches!(self.quick().instr(), Instr::LoadName { .. }) {
            found = or_step(find_in(&frame.namespace.get()))?;
        }
        if found.is_none() {
            found = or_step(find_in(frame.function.globals.as_value()))?;
        }
        if found.is_none() {
            found = or_step(find_in(&frame.function.builtins))?;
        }
        let value = or_step(found)?;
        self.quick().adapt_global(thread, frame, name);
        self.finish_releasing(value)
    }

    /// For an instruction that has not cached its name's address.
    #[inline(always)]
    pub(super) fn set_global(&mut self, thread: &mut Thread) -> Fast {
        let frame = self.frame;
        let name = frame.unit().name(self.quick().c);
        if frame.has_namespace() && matches!(self.quick().instr(), Instr::StoreName { .. }) {
            let namespace = frame.namespace.get();
            or_step(namespace.exact::<Dict>())?.set_str(thread, name, self.fetch(self.quick().b));
        } else {
            frame
                .function
                .globals
                .set_str(thread, name, self.fetch(self.quick().b));
            self.quick().adapt_global(thread, frame, name);
        }
        self.proceed_releasing()
    }
}
