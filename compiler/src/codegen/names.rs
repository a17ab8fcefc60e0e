//! Reading, writing and deleting variables.

use std::rc::Rc;

use super::Generator;
use crate::bytecode::{CellRef, Constant, Instr, Intrinsic, Reg, Src};
use crate::scope::{Binding, NAMESPACE_CELL, ScopeKind, Symbol, Usage};

enum Place {
    Register(Reg),
    Cell(CellRef),
    Global(u32),
    Namespace(u32),
}

impl Generator<'_> {
    pub(super) fn mangle(&self, name: &str) -> Rc<str> {
        self.scopes[self.scope].mangle(name)
    }

    pub(super) fn attribute_name(&mut self, name: &str) -> u32 {
        self.code.name(self.mangle(name))
    }

    pub(super) fn symbol(&self, mangled: &str) -> Symbol {
        self.scopes[self.scope]
            .symbols
            .get(mangled)
            .copied()
            .unwrap_or_default()
    }

    /// The cell of a captured variable, in this frame or in the closure.
    pub(super) fn cell(&self, name: &Rc<str>) -> CellRef {
        let host = self.scopes[self.scope].host;
        let mut owner = self.scope;
        loop {
            if let Some(&reg) = self.registers.get(&(owner, name.clone())) {
                return CellRef::Local(reg);
            } else if owner == host {
                let index = self.scopes[host]
                    .free
                    .get_index_of(name)
                    .expect("scope analysis captured it");
                return CellRef::Free(index as u16);
            }
            owner = self.scopes[owner]
                .parent
                .expect("a guest is inside its host");
        }
    }

    fn place(&mut self, name: &str) -> Place {
        let name = self.mangle(name);
        match self.symbol(&name).binding {
            Binding::Variable(owner) => {
                let reg = self.registers[&(owner, name.clone())];
                let captured = self.scopes[owner].symbols[&name]
                    .usage
                    .contains(Usage::CAPTURED);
                if captured {
                    Place::Cell(CellRef::Local(reg))
                } else {
                    Place::Register(reg)
                }
            }
            Binding::Free | Binding::ClassOrFree => Place::Cell(self.cell(&name)),
            Binding::Global | Binding::ClassOrGlobal => Place::Global(self.code.name(name)),
            Binding::Namespace => Place::Namespace(self.code.name(name)),
        }
    }

    /// The register of a plain local variable.
    pub(super) fn local(&self, name: &str) -> Option<Reg> {
        self.local_without(name, Usage::CAPTURED)
    }

    /// A local that keeps its value while the rest of the expression is evaluated.
    pub(super) fn stable_local(&self, name: &str) -> Option<Reg> {
        self.local_without(name, Usage::CAPTURED | Usage::WALRUS)
    }

    fn local_without(&self, name: &str, excluded: Usage) -> Option<Reg> {
        let name = self.mangle(name);
        let Binding::Variable(owner) = self.symbol(&name).binding else {
            return None;
        };
        (!self.scopes[owner].symbols[&name].usage.intersects(excluded))
            .then(|| self.registers[&(owner, name)])
    }

    pub(super) fn load_name(&mut self, name: &str, local: Option<Reg>) -> Reg {
        let mark = self.code.top;
        if matches!(
            self.symbol(&self.mangle(name)).binding,
            Binding::ClassOrFree | Binding::ClassOrGlobal
        ) {
            self.load_through_class(name);
            return self.deliver(mark, local);
        }
        let dst = self.code.result(mark, local);
        let instr = match self.place(name) {
            Place::Register(reg) => {
                self.emit(Instr::CheckBound { reg });
                Instr::Move {
                    dst,
                    src: Src::read(reg),
                }
            }
            Place::Cell(cell) => Instr::LoadCell { dst, cell },
            Place::Global(name) => Instr::LoadGlobal { dst, name },
            Place::Namespace(name) => Instr::LoadName { dst, name },
        };
        self.emit(instr);
        dst
    }

    fn load_through_class(&mut self, name: &str) {
        let base = self.code.top;
        if self.scopes[self.scope].kind == ScopeKind::Class {
            self.intrinsic(Intrinsic::Namespace, base);
        } else {
            self.load_cell(NAMESPACE_CELL);
        }
        self.code.push_constant(Constant::Str(self.mangle(name)));
        if let Place::Cell(cell) = self.place(name) {
            let dst = self.code.temporary();
            self.emit(Instr::LoadClosure { dst, cell });
            self.intrinsic(Intrinsic::NamespaceOrCell, base);
        } else {
            self.intrinsic(Intrinsic::NamespaceOrGlobal, base);
        }
    }

    pub(super) fn load_cell(&mut self, name: &str) -> Reg {
        let dst = self.code.temporary();
        self.emit(Instr::LoadCell {
            dst,
            cell: self.cell(&name.into()),
        });
        dst
    }

    pub(super) fn store_name(&mut self, name: &str, src: Src) {
        let instr = match self.place(name) {
            Place::Register(dst) => Instr::Move { dst, src },
            Place::Cell(cell) => Instr::StoreCell { cell, src },
            Place::Global(name) => Instr::StoreGlobal { name, src },
            Place::Namespace(name) => Instr::StoreName { name, src },
        };
        self.emit(instr);
    }

    /// Moves the top temporary to a variable.
    pub(super) fn pop_to_name(&mut self, name: &str) {
        self.code.top -= 1;
        self.store_name(name, Src::take(self.code.top));
    }

    pub(super) fn delete_name(&mut self, name: &str) {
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
