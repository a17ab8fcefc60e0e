//! Annotations, type parameters and type aliases: expressions that are evaluated on demand.

use std::rc::Rc;

use ruff_python_ast::{self as ast, Expr, Stmt, TypeParam};
use ruff_text_size::{Ranged, TextRange};

use super::{Generator, Header, Result};
use crate::CompileFlags;
use crate::bytecode::{CompareOp, Constant, Instr, Intrinsic, Reg, Src};
use crate::scope::{REACHED_ANNOTATIONS, ScopeKind, Scopes};

/// The last of `annotationlib.Format` that compiled code computes itself.
const VALUE_WITH_FAKE_GLOBALS: u8 = 2;

impl<'a> Generator<'a> {
    fn annotations_are_text(&self) -> bool {
        self.options
            .flags
            .contains(CompileFlags::FUTURE_ANNOTATIONS)
    }

    /// Pushes a function of one `format` argument that returns what `value` pushes.
    fn deferred(
        &mut self,
        name: &str,
        node: TextRange,
        kind: ScopeKind,
        value: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<Reg> {
        let header = Header {
            arg_count: 1,
            positional_only_count: 1,
            ..self.header_for(name, node)
        };
        self.function(node, kind, header, |this| {
            let (target, rhs) = (
                this.code.label(),
                this.code
                    .constant(Constant::Int(VALUE_WITH_FAKE_GLOBALS.into())),
            );
            this.emit(Instr::JumpIfCompare {
                op: CompareOp::Gt,
                when: false,
                lhs: Src::read(0),
                rhs,
                target,
            });
            let base = this.intrinsic(Intrinsic::NotImplementedError, this.code.top);
            this.emit(Instr::Raise { base, count: 1 });
            this.code.top = base;
            this.code.place(target);
            let src = Src::take(value(this)?);
            this.emit(Instr::Return { src });
            Ok(())
        })
    }

    fn annotation(&mut self, annotation: &'a Expr) -> Result<Src> {
        if self.annotations_are_text() {
            return Ok(self
                .code
                .constant(Constant::Str(crate::parse::unparse(annotation).into())));
        }
        self.type_expression(annotation).map(Src::take)
    }

    /// In a type, `*Ts` means the one item that iterating `Ts` gives.
    fn type_expression(&mut self, expr: &'a Expr) -> Result<Reg> {
        let Expr::Starred(starred) = expr else {
            return self.push(expr);
        };
        let reg = self.push(&starred.value)?;
        let targets = self.code.unpack_targets(&[reg]);
        self.emit(Instr::Unpack {
            src: Src::take(reg),
            targets,
            count: 1,
            star: None,
        });
        Ok(reg)
    }

    /// Pushes the function's `__annotate__`, if it has annotations.
    pub(super) fn function_annotations(&mut self, def: &'a ast::StmtFunctionDef) -> Result<bool> {
        let parameters = &def.parameters;
        let plain = |parameters: &'a [ast::ParameterWithDefault]| {
            parameters.iter().map(|named| &named.parameter)
        };
        let ordered = plain(&parameters.args)
            .chain(plain(&parameters.posonlyargs))
            .chain(parameters.vararg.as_deref());
        let ordered = ordered
            .chain(plain(&parameters.kwonlyargs))
            .chain(parameters.kwarg.as_deref());
        let mut entries: Vec<(Rc<str>, _)> = ordered
            .filter_map(|p| Some((self.mangle(&p.name), p.annotation()?)))
            .collect();
        entries.extend(
            def.returns
                .as_deref()
                .map(|returns| ("return".into(), returns)),
        );
        if entries.is_empty() {
            return Ok(false);
        }
        self.deferred(
            "__annotate__",
            parameters.range(),
            ScopeKind::Annotations,
            |this| this.string_dict(entries, Self::annotation),
        )?;
        Ok(true)
    }

    pub(super) fn annotated_assignment(&mut self, statement: &'a ast::StmtAnnAssign) -> Result {
        let mark = self.code.top;
        match (&statement.value, &*statement.target) {
            (Some(value), target) => self.single_assignment(target, value)?,
            (
                None,
                Expr::Attribute(ast::ExprAttribute { value, .. })
                | Expr::Subscript(ast::ExprSubscript { value, .. }),
            ) => {
                let reg = self.push(value)?;
                self.emit(Instr::Clear { reg });
            }
            (None, _) => {}
        }
        self.code.top = mark;
        let recorded = statement.simple && !self.scopes[self.scope].kind.is_function();
        let Some(name) = statement.target.as_name_expr().filter(|_| recorded) else {
            return Ok(());
        };
        let name = self.mangle(&name.id);
        if self.annotations_are_text() {
            self.intrinsic_effect(Intrinsic::SetUpAnnotations, mark);
            let object = Src::take(self.load_name("__annotations__", None));
            let (key, src) = (
                self.code.constant(Constant::Str(name)),
                self.annotation(&statement.annotation)?,
            );
            self.emit(Instr::StoreItem { object, key, src });
        } else {
            let set = self.reached_annotations();
            let src = self
                .code
                .constant(Constant::Int(self.annotations.len().into()));
            self.emit(Instr::SetAdd { set, src });
            self.emit(Instr::Clear { reg: set });
            self.annotations.push((name, &statement.annotation));
        }
        Ok(())
    }

    fn reached_annotations(&mut self) -> Reg {
        match self.scopes[self.scope].kind {
            ScopeKind::Class => self.load_cell(REACHED_ANNOTATIONS),
            _ => self.load_name(REACHED_ANNOTATIONS, None),
        }
    }

    /// The statements of a class or module, and the `__annotate__` for those of them that ran.
    pub(super) fn annotated_body(&mut self, node: TextRange, body: &'a [Stmt]) -> Result {
        let is_class = self.scopes[self.scope].kind == ScopeKind::Class;
        let node = if is_class { node } else { Scopes::MODULE_BODY };
        if self.scopes.of(node, ScopeKind::Annotations).is_none() {
            return self.statements(body);
        }
        let set = self.produce(self.code.top, None, |dst| Instr::BuildSet {
            dst,
            base: dst,
            count: 0,
        });
        if is_class {
            self.emit(Instr::StoreCell {
                cell: self.cell(&REACHED_ANNOTATIONS.into()),
                src: Src::take(set),
            });
            self.code.top = set;
        } else {
            self.pop_to_namespace(REACHED_ANNOTATIONS);
        }
        self.statements(body)?;

        let annotations = std::mem::take(&mut self.annotations);
        self.deferred("__annotate__", node, ScopeKind::Annotations, |this| {
            let dict = this.produce(this.code.top, None, |dst| Instr::BuildDict {
                dst,
                base: dst,
                count: 0,
            });
            for (index, (name, annotation)) in annotations.into_iter().enumerate() {
                let (lhs, target) = (
                    this.code.constant(Constant::Int(index.into())),
                    this.code.label(),
                );
                let rhs = Src::take(this.reached_annotations());
                this.emit(Instr::JumpIfCompare {
                    op: CompareOp::In,
                    when: false,
                    lhs,
                    rhs,
                    target,
                });
                this.code.top = dict + 1;
                let (key, src) = (
                    this.code.constant(Constant::Str(name)),
                    this.annotation(annotation)?,
                );
                this.emit(Instr::DictInsert { dict, key, src });
                this.code.top = dict + 1;
                this.code.place(target);
            }
            Ok(dict)
        })?;
        self.pop_to_namespace(if is_class {
            "__annotate_func__"
        } else {
            "__annotate__"
        });
        Ok(())
    }

    /// Pushes a function that makes the type parameters and returns what `define` pushes.
    pub(super) fn generic(
        &mut self,
        name: &str,
        params: &'a ast::TypeParams,
        arg_count: u16,
        define: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<Reg> {
        let header = Header {
            arg_count,
            ..self.header_for(&format!("<generic parameters of {name}>"), params)
        };
        self.function(params, ScopeKind::TypeParams, header, |this| {
            let base = this.code.top;
            let mut has_default = false;
            for param in params.iter() {
                if has_default && param.default().is_none() {
                    let message = format!(
                        "non-default type parameter '{}' follows default type parameter",
                        param.name()
                    );
                    return this.fail(param, message);
                }
                has_default = param.default().is_some();
                this.type_parameter(param)?;
            }
            this.pack_tuple(base);
            this.pop_to_name(".type_params");
            let src = Src::take(define(this)?);
            this.emit(Instr::Return { src });
            Ok(())
        })
    }

    fn lazy_value(&mut self, name: &str, value: &'a Expr) -> Result<Reg> {
        self.deferred(name, value.range(), ScopeKind::LazyValue, |this| {
            this.type_expression(value)
        })
    }

    fn type_parameter(&mut self, param: &'a TypeParam) -> Result {
        let name = param.name().as_str();
        let base = self.code.push_constant(Constant::Str(name.into()));
        let op = match param {
            TypeParam::TypeVar(variable) => {
                match &variable.bound {
                    Some(bound) => self.lazy_value(name, bound)?,
                    None => self.code.push_constant(Constant::None),
                };
                self.code.push_constant(Constant::Bool(
                    variable.bound.as_deref().is_some_and(Expr::is_tuple_expr),
                ));
                Intrinsic::TypeVar
            }
            TypeParam::TypeVarTuple(_) => Intrinsic::TypeVarTuple,
            TypeParam::ParamSpec(_) => Intrinsic::ParamSpec,
        };
        self.intrinsic(op, base);
        if let Some(default) = param.default() {
            self.lazy_value(name, default)?;
            self.intrinsic(Intrinsic::SetTypeParamDefault, base);
        }
        self.store_name(name, Src::read(base));
        Ok(())
    }

    pub(super) fn type_alias(&mut self, alias: &'a ast::StmtTypeAlias) -> Result {
        let Some(name) = alias.name.as_name_expr() else {
            return self.fail(&*alias.name, "invalid syntax");
        };
        let define = |this: &mut Self| {
            let base = this
                .code
                .push_constant(Constant::Str(name.id.as_str().into()));
            match alias.type_params {
                Some(_) => this.load_name(".type_params", None),
                None => this.code.push_constant(Constant::None),
            };
            this.lazy_value(&name.id, &alias.value)?;
            Ok(this.intrinsic(Intrinsic::TypeAlias, base))
        };
        match &alias.type_params {
            Some(params) => self
                .generic(&name.id, params, 0, define)
                .map(|callee| self.call_window(callee, false))?,
            None => define(self)?,
        };
        self.pop_to_name(&name.id);
        Ok(())
    }
}
