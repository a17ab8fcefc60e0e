//! Class definitions, and the bodies of classes and modules.

use super::call::{Arguments, Callee};
use super::emit::text_tuple;
use super::{Generator, Header};
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::scope::{CLASS_CELL, NAMESPACE_CELL, ScopeKind, Scopes, TYPE_PARAMS};
use crate::span::Span;
use crate::tree::{Block, ClassDef};

impl<'a> Generator<'a, '_> {
    pub(super) fn class_definition(&mut self, span: Span, def: &'a ClassDef<'a>) -> Result {
        let header = self.definition_header(def.name, ScopeKind::Class, span, def.decorator_list);
        self.decorated(def.name, def.decorator_list, span, |this| {
            if def.type_params.is_empty() {
                return this.build_class(def, header, None);
            }
            let outer = this.generic_header(def.name, header.start);
            let callee = this.generic(def, def.type_params, outer, |this| {
                let generic = this.load_name(TYPE_PARAMS, None);
                this.intrinsic(Intrinsic::GenericBase, generic);
                this.build_class(def, header, Some(generic))
            })?;
            Ok(this.call_window(callee))
        })
    }

    fn build_class(
        &mut self,
        def: &'a ClassDef<'a>,
        header: Header,
        generic_base: Option<Reg>,
    ) -> Result<Reg> {
        let base = self.intrinsic(Intrinsic::BuildClass, self.code.top);
        self.function(self.scopes.of(def, ScopeKind::Class), header, |this| {
            this.class_body(def)
        })?;
        self.push_text(def.name);
        let arguments = Arguments {
            positional: def.bases,
            extra: generic_base,
            keywords: def.keywords,
        };
        self.call_with(Callee::Function(base), arguments, None)
    }

    fn class_body(&mut self, def: &ClassDef<'a>) -> Result {
        let scope = self.scope();
        // Unlike a function's, a class's first line is one that a tracer hears of.
        self.code.is_silent = false;
        self.load_from_namespace("__name__");
        self.pop_to_namespace("__module__");
        self.code
            .push_constant(Constant::Str(self.header.qualname.clone()));
        self.pop_to_namespace("__qualname__");
        self.code
            .push_constant(Constant::Int(self.header.start.line.into()));
        self.pop_to_namespace("__firstlineno__");
        if !def.type_params.is_empty() {
            self.load_name(TYPE_PARAMS, None);
            self.pop_to_namespace("__type_params__");
        }
        if scope.class_cells.contains(NAMESPACE_CELL) {
            self.intrinsic(Intrinsic::Namespace, self.code.top);
            self.pop_to_cell(NAMESPACE_CELL);
        }

        self.namespace_body(def.body)?;

        let mut attributes: Vec<_> = scope.self_attributes.iter().copied().collect();
        attributes.sort_unstable();
        self.code.push_constant(text_tuple(attributes));
        self.pop_to_namespace("__static_attributes__");
        for (cell, name) in [
            (NAMESPACE_CELL, "__classdictcell__"),
            (CLASS_CELL, "__classcell__"),
        ] {
            if scope.class_cells.contains(cell) {
                self.push_closure(self.cell(cell));
                self.pop_to_namespace(name);
            }
        }
        // `__build_class__` checks that the metaclass filled the cell.
        match self.registers.get(&(self.scope, CLASS_CELL)) {
            Some(&cell) => self.emit(Instr::Return {
                src: Src::read(cell),
            }),
            None => self.return_none(),
        }
        Ok(())
    }

    /// The statements of a class or module, with its docstring and annotations.
    pub(super) fn namespace_body(&mut self, whole: Block<'a>) -> Result {
        let is_module = self.scope == Scopes::MODULE;
        self.prepare_annotations();
        if is_module {
            self.define_annotate("__annotate__")?;
        }
        let (doc, body) = if is_module && self.settings.is_interactive {
            (None, whole)
        } else {
            self.split_docstring(whole)
        };
        if let Some(doc) = doc {
            self.at(whole[0].span);
            self.code.push_constant(doc);
            self.pop_to_name("__doc__");
            self.code.is_silent = true;
        }
        self.statements(body)?;
        if !is_module {
            self.define_annotate("__annotate_func__")?;
        }
        Ok(())
    }
}
