//! Functions and classes.

use std::rc::Rc;

use ruff_python_ast::{self as ast, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::{Generator, Header, Result};
use crate::bytecode::{CodeFlags, Constant, FunctionParts, Instr, Intrinsic, Reg, Src};
use crate::scope::{Binding, CLASS_CELL, NAMESPACE_CELL, ScopeKind};

impl<'a> Generator<'a> {
    pub(super) fn header_for(&self, name: &str, node: impl Ranged) -> Header {
        let outer = &self.header.qualname;
        let qualname = match self.scopes[self.scopes[self.scope].host].kind {
            _ if self.symbol(&self.mangle(name)).binding == Binding::Global => name.into(),
            ScopeKind::Module => name.into(),
            ScopeKind::Function | ScopeKind::Lambda => format!("{outer}.<locals>.{name}").into(),
            // A definition's type parameters are not part of its name.
            ScopeKind::TypeParams => {
                format!("{}{name}", &outer[..outer.len() - self.header.name.len()]).into()
            }
            _ => format!("{outer}.{name}").into(),
        };
        Header {
            name: name.into(),
            qualname,
            range: node.range(),
            ..Header::default()
        }
    }

    /// Pushes a function for the scope that `node` opens, with the code that `body` generates.
    pub(super) fn function(
        &mut self,
        node: impl Ranged,
        kind: ScopeKind,
        header: Header,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Reg> {
        self.function_with(
            self.code.top,
            FunctionParts::empty(),
            node,
            kind,
            header,
            body,
        )
    }

    /// `parts` are already in the temporaries from `base` up.
    fn function_with(
        &mut self,
        base: Reg,
        mut parts: FunctionParts,
        node: impl Ranged,
        kind: ScopeKind,
        header: Header,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Reg> {
        let scope = self
            .scopes
            .of(node.range(), kind)
            .expect("scope analysis saw the same tree");
        let mut inner = Self::new(self.source, self.scopes, self.options, scope, header)?;
        body(&mut inner)?;
        self.warnings.append(&mut inner.warnings);
        let code = self.code.constant_index(Constant::Code(inner.finish()));

        let (free, cells) = (&self.scopes[scope].free, self.code.top);
        self.reserve(node, free.len())?;
        for name in free {
            let dst = self.code.temporary();
            self.emit(Instr::LoadClosure {
                dst,
                cell: self.cell(name),
            });
        }
        if !free.is_empty() {
            self.pack_tuple(cells);
            parts |= FunctionParts::CLOSURE;
        }
        Ok(self.produce(base, None, |dst| Instr::MakeFunction {
            dst,
            code,
            base,
            parts,
        }))
    }

    fn defaults(&mut self, parameters: &'a ast::Parameters) -> Result<FunctionParts> {
        let (base, mut parts) = (self.code.top, FunctionParts::empty());
        if self.push_all(
            parameters
                .posonlyargs
                .iter()
                .chain(&parameters.args)
                .filter_map(|p| p.default()),
        )? > 0
        {
            self.pack_tuple(base);
            parts |= FunctionParts::DEFAULTS;
        }
        let named: Vec<_> = parameters
            .kwonlyargs
            .iter()
            .filter_map(|p| Some((self.mangle(p.name()), p.default()?)))
            .collect();
        if !named.is_empty() {
            self.string_dict(named, Self::operand)?;
            parts |= FunctionParts::KW_DEFAULTS;
        }
        Ok(parts)
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda) -> Result<Reg> {
        let (base, mut parts, mut header) = (
            self.code.top,
            FunctionParts::empty(),
            self.header_for("<lambda>", lambda),
        );
        if let Some(parameters) = &lambda.parameters {
            parts = self.defaults(parameters)?;
            header = header.with_parameters(parameters);
        }
        self.function_with(base, parts, lambda, ScopeKind::Lambda, header, |this| {
            this.at(&*lambda.body);
            this.return_value(&lambda.body)
        })
    }

    /// Defines `name` as the value that `define` pushes, passed through the decorators.
    fn decorated(
        &mut self,
        name: &ast::Identifier,
        decorators: &'a [ast::Decorator],
        whole: TextRange,
        define: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        self.push_all(decorators.iter().map(|decorator| &decorator.expression))?;
        let statement = match decorators.last() {
            Some(last) => {
                let between = &self.source.text[TextRange::new(last.end(), name.start())];
                let line = between.rfind('\n').map_or(0, |newline| newline + 1);
                let keyword = between.len() - between[line..].trim_start().len();
                TextRange::new(
                    last.end() + ruff_text_size::TextSize::new(keyword as u32),
                    whole.end(),
                )
            }
            None => whole,
        };
        self.at(statement);
        define(self)?;
        for decorator in decorators.iter().rev() {
            self.at(&decorator.expression);
            self.call_window(self.code.top - 2, false);
        }
        self.at(statement);
        self.pop_to_name(name);
        Ok(())
    }

    pub(super) fn function_definition(&mut self, def: &'a ast::StmtFunctionDef) -> Result {
        self.decorated(&def.name, &def.decorator_list, def.range(), |this| {
            let Some(params) = &def.type_params else {
                let base = this.code.top;
                let parts = this.defaults(&def.parameters)?;
                return this.plain_function(def, base, parts).map(drop);
            };
            // The defaults are evaluated outside the type parameters' scope, and passed into it.
            let callee = this.code.temporary();
            let parts = this.defaults(&def.parameters)?;
            let given = parts.bits().count_ones() as Reg;
            (given..2).for_each(|_| _ = this.code.push_constant(Constant::None));
            let src = Src::take(this.generic(&def.name, params, 2, |this| {
                let base = this.code.top;
                (0..given).for_each(|reg| _ = this.code.push(Src::read(reg)));
                this.plain_function(def, base, parts)?;
                this.load_name(".type_params", None);
                Ok(this.intrinsic(Intrinsic::SetTypeParams, base))
            })?);
            this.emit(Instr::Move { dst: callee, src });
            this.code.top -= 1;
            this.call_window(callee, false);
            Ok(())
        })
    }

    fn plain_function(
        &mut self,
        def: &'a ast::StmtFunctionDef,
        base: Reg,
        mut parts: FunctionParts,
    ) -> Result<Reg> {
        let header = Header {
            doc: self.docstring(&def.body),
            ..self.header_for(&def.name, def)
        };
        parts.set(FunctionParts::ANNOTATE, self.function_annotations(def)?);
        self.function_with(
            base,
            parts,
            def,
            ScopeKind::Function,
            header.with_parameters(&def.parameters),
            |this| {
                this.header.doc.clone().map(|doc| this.code.constant(doc));
                this.statements(&def.body[crate::parse::docstring(&def.body).iter().len()..])?;
                this.return_none();
                Ok(())
            },
        )
    }

    pub(super) fn class_definition(&mut self, def: &'a ast::StmtClassDef) -> Result {
        self.decorated(&def.name, &def.decorator_list, def.range(), |this| {
            match &def.type_params {
                None => this.build_class(def, None)?,
                Some(params) => {
                    let callee = this.generic(&def.name, params, 0, |this| {
                        let generic = this.load_name(".type_params", None);
                        this.intrinsic(Intrinsic::GenericBase, generic);
                        this.build_class(def, Some(generic))
                    })?;
                    this.call_window(callee, false)
                }
            };
            Ok(())
        })
    }

    fn build_class(
        &mut self,
        def: &'a ast::StmtClassDef,
        generic_base: Option<Reg>,
    ) -> Result<Reg> {
        let base = self.intrinsic(Intrinsic::BuildClass, self.code.top);
        self.function(
            def,
            ScopeKind::Class,
            self.header_for(&def.name, def),
            |this| this.class_body(def),
        )?;
        self.code
            .push_constant(Constant::Str(def.name.as_str().into()));
        self.call_with(base, false, def.arguments.as_deref(), generic_base, None)
    }

    fn class_body(&mut self, def: &'a ast::StmtClassDef) -> Result {
        let scope = &self.scopes[self.scope];
        // Unlike a function's, a class's first line is one that a tracer hears of.
        self.code.is_silent = false;
        let dst = self.code.temporary();
        let name = self.code.name("__name__".into());
        self.emit(Instr::LoadName { dst, name });
        self.pop_to_namespace("__module__");
        self.code
            .push_constant(Constant::Str(self.header.qualname.clone()));
        self.pop_to_namespace("__qualname__");
        self.code
            .push_constant(Constant::Int(self.source.line(def.start()).into()));
        self.pop_to_namespace("__firstlineno__");
        if def.type_params.is_some() {
            self.load_cell(".type_params");
            self.pop_to_namespace("__type_params__");
        }
        if scope.class_cells.contains(NAMESPACE_CELL) {
            let src = Src::take(self.intrinsic(Intrinsic::Namespace, dst));
            self.emit(Instr::StoreCell {
                cell: self.cell(&NAMESPACE_CELL.into()),
                src,
            });
            self.code.top = dst;
        }

        self.namespace_body(def.range(), &def.body)?;

        let mut attributes: Vec<Rc<str>> = scope.self_attributes.iter().cloned().collect();
        attributes.sort();
        self.code.push_constant(Constant::Tuple(
            attributes.into_iter().map(Constant::Str).collect(),
        ));
        self.pop_to_namespace("__static_attributes__");
        for (cell, name) in [
            (NAMESPACE_CELL, "__classdictcell__"),
            (CLASS_CELL, "__classcell__"),
        ] {
            if scope.class_cells.contains(cell) {
                self.produce(dst, None, {
                    let cell = self.cell(&cell.into());
                    move |dst| Instr::LoadClosure { dst, cell }
                });
                self.pop_to_namespace(name);
            }
        }
        // `__build_class__` checks that the metaclass filled the cell.
        match self.registers.get(&(self.scope, CLASS_CELL.into())) {
            Some(&cell) => self.emit(Instr::Return {
                src: Src::read(cell),
            }),
            None => self.return_none(),
        }
        Ok(())
    }

    /// The statements of a class or module, with its docstring and annotations.
    pub(super) fn namespace_body(&mut self, node: TextRange, body: &'a [Stmt]) -> Result {
        let doc = self.docstring(body).filter(|_| {
            self.options.mode != crate::Mode::Single
                || self.scopes[self.scope].kind == ScopeKind::Class
        });
        if let Some(doc) = doc {
            self.at(&body[0]);
            self.code.push_constant(doc);
            self.pop_to_namespace("__doc__");
        }
        self.annotated_body(node, body)
    }

    pub(super) fn pop_to_namespace(&mut self, name: &str) {
        self.code.top -= 1;
        let name = self.code.name(name.into());
        self.emit(Instr::StoreName {
            name,
            src: Src::take(self.code.top),
        });
    }
}

impl Header {
    fn with_parameters(mut self, parameters: &ast::Parameters) -> Self {
        self.positional_only_count = parameters.posonlyargs.len() as u16;
        self.arg_count = (parameters.posonlyargs.len() + parameters.args.len()) as u16;
        self.keyword_only_count = parameters.kwonlyargs.len() as u16;
        self.flags
            .set(CodeFlags::VAR_ARGS, parameters.vararg.is_some());
        self.flags
            .set(CodeFlags::VAR_KEYWORDS, parameters.kwarg.is_some());
        self
    }
}
