//! Reading, writing and deleting variables.

use super::Generator;
use crate::bytecode::{CellRef, Instr, Intrinsic, Reg, Src};
use crate::scope::{Binding, NAMESPACE_CELL, ScopeId, ScopeKind, Symbol, Usage};

enum Place {
    Register(Reg),
    Cell(CellRef),
    Global(u32),
    Namespace(u32),
}

impl<'a> Generator<'a, '_> {
    pub(super) fn mangle(&self, name: &'a str) -> &'a str {
        self.scopes.mangle(self.scope, name)
    }

    pub(super) fn attribute_name(&mut self, name: &'a str) -> u32 {
        self.code.name(self.mangle(name))
    }

    pub(super) fn symbol(&self, mangled: &str) -> Symbol {
        self.scope()
            .symbols
            .get(mangled)
            .copied()
            .unwrap_or_default()
    }

    /// The cell of a captured variable, in this frame or in the closure.
    pub(super) fn cell(&self, mangled: &'a str) -> CellRef {
        let host = self.scope().host;
        let mut owner = self.scope;
        loop {
            if let Some(&reg) = self.registers.get(&(owner, mangled)) {
                return CellRef::Local(reg);
            }
            if owner == host {
                return self.free_cell(mangled);
            }
            owner = self.scopes[owner]
                .parent
                .expect("a guest is inside its host");
        }
    }

    fn free_cell(&self, mangled: &str) -> CellRef {
        let free = &self.scopes[self.scope().host].free;
        CellRef::Free(
            free.get_index_of(mangled)
                .expect("scope analysis captured it") as u16,
        )
    }

    /// The register of a variable, and how its owner uses it.
    fn variable(&self, owner: ScopeId, mangled: &'a str) -> (Reg, Usage) {
        (
            self.registers[&(owner, mangled)],
            self.scopes[owner].symbols[mangled].usage,
        )
    }

    fn place(&mut self, name: &'a str) -> Place {
        let name = self.mangle(name);
        match self.symbol(name).binding {
            Binding::Variable(owner) => match self.variable(owner, name) {
                (reg, usage) if usage.contains(Usage::CAPTURED) => Place::Cell(CellRef::Local(reg)),
                (reg, _) => Place::Register(reg),
            },
            Binding::Free | Binding::ClassOrFree => Place::Cell(self.free_cell(name)),
            Binding::Global | Binding::ClassOrGlobal => Place::Global(self.code.name(name)),
            Binding::Namespace => Place::Namespace(self.code.name(name)),
        }
    }

    /// The register of a plain local variable.
    pub(super) fn local(&self, name: &'a str) -> Option<Reg> {
        self.local_without(name, Usage::CAPTURED)
    }

    /// A local that no code can assign to while the rest of the expression is evaluated.
    pub(super) fn stable_local(&self, name: &'a str) -> Option<Reg> {
        self.local_without(name, Usage::CAPTURED | Usage::WALRUS)
    }

    fn local_without(&self, name: &'a str, excluded: Usage) -> Option<Reg> {
        let name = self.mangle(name);
        let Binding::Variable(owner) = self.symbol(name).binding else {
            return None;
        };
        let (reg, usage) = self.variable(owner, name);
        (!usage.intersects(excluded)).then_some(reg)
    }

    pub(super) fn load_name(&mut self, name: &'a str, local: Option<Reg>) -> Reg {
        let mark = self.code.top;
        if let Binding::ClassOrFree | Binding::ClassOrGlobal =
            self.symbol(self.mangle(name)).binding
        {
            return self.load_through_class(name);
        }
        let dst = self.code.result(mark, local);
        let instr = match self.place(name) {
            Place::Register(reg) => Instr::Move {
                dst,
                src: self.code.read_local(reg),
            },
            Place::Cell(cell) => Instr::LoadCell { dst, cell },
            Place::Global(name) => Instr::LoadGlobal { dst, name },
            Place::Namespace(name) => Instr::LoadName { dst, name },
        };
        self.emit(instr);
        dst
    }

    fn load_through_class(&mut self, name: &'a str) -> Reg {
        let base = self.code.top;
        if self.scope().kind == ScopeKind::Class {
            self.intrinsic(Intrinsic::Namespace, base);
        } else {
            self.load_cell(NAMESPACE_CELL);
        }
        self.push_text(self.mangle(name));
        let Place::Cell(cell) = self.place(name) else {
            return self.intrinsic(Intrinsic::NamespaceOrGlobal, base);
        };
        self.push_closure(cell);
        self.intrinsic(Intrinsic::NamespaceOrCell, base)
    }

    pub(super) fn push_closure(&mut self, cell: CellRef) {
        let dst = self.code.temporary();
        self.emit(Instr::LoadClosure { dst, cell });
    }

    pub(super) fn load_cell(&mut self, name: &'a str) -> Reg {
        let dst = self.code.temporary();
        self.emit(Instr::LoadCell {
            dst,
            cell: self.cell(name),
        });
        dst
    }

    pub(super) fn store_name(&mut self, name: &'a str, src: Src) {
        let instr = match self.place(name) {
            Place::Register(dst) => Instr::Move { dst, src },
            Place::Cell(cell) => Instr::StoreCell { cell, src },
            Place::Global(name) => Instr::StoreGlobal { name, src },
            Place::Namespace(name) => Instr::StoreName { name, src },
        };
        self.emit(instr);
    }

    /// Moves the top temporary to a variable.
    pub(super) fn pop_to_name(&mut self, name: &'a str) {
        let src = self.pop();
        self.store_name(name, src);
    }

    pub(super) fn pop_to_cell(&mut self, name: &'a str) {
        let src = self.pop();
        self.emit(Instr::StoreCell {
            cell: self.cell(name),
            src,
        });
    }

    /// Moves the top temporary to the namespace of a class or a module, whatever the name means in it.
    pub(super) fn pop_to_namespace(&mut self, name: &'a str) {
        let src = self.pop();
        let name = self.code.name(name);
        self.emit(Instr::StoreName { name, src });
    }

    pub(super) fn load_from_namespace(&mut self, name: &'a str) -> Reg {
        let name = self.code.name(name);
        self.produce(self.code.top, None, |dst| Instr::LoadName { dst, name })
    }

    pub(super) fn delete_name(&mut self, name: &'a str) {
        let instr = match self.place(name) {
            Place::Register(reg) => {
                self.emit(Instr::CheckBound { reg });
                Instr::Clear { reg }
            }
            Place::Cell(cell) => Instr::DeleteCell { cell },
            Place::Global(name) => Instr::DeleteGlobal { name },
            Place::Namespace(name) => Instr::DeleteName { name },
        };
        self.emit(instr);
    }
}
