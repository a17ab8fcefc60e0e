//! Annotations, type parameters and type aliases: expressions that are evaluated on demand.

use super::{Generator, Header, fail};
use crate::bytecode::{BinaryOp, CompareOp, Constant, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::scope::{NodeId, REACHED_ANNOTATIONS, ScopeId, ScopeKind, TYPE_PARAMS};
use crate::span::Span;
use crate::tree::{
    AnnAssign, Expr, ExprKind, FunctionDef, TypeAlias, TypeParam, TypeParamKind, unparse,
};

/// The last of `annotationlib.Format` that compiled code computes itself.
const VALUE_WITH_FAKE_GLOBALS: usize = 2;
/// The register of a deferred function's one parameter.
const FORMAT: Reg = 0;

impl<'a> Generator<'a, '_> {
    /// Pushes a function of one `format` argument that returns what `value` pushes.
    fn deferred(
        &mut self,
        scope: ScopeId,
        header: Header,
        value: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<Reg> {
        let header = Header {
            arg_count: 1,
            positional_only_count: 1,
            ..header
        };
        self.function(scope, header, |this| {
            let supported = this.code.label();
            let limit = this.integer(VALUE_WITH_FAKE_GLOBALS);
            this.jump_unless(Src::read(FORMAT), CompareOp::Gt, limit, supported);
            let base = this.intrinsic(Intrinsic::NotImplementedError, this.code.top);
            this.emit(Instr::Raise { base, count: 1 });
            this.code.top = base;

            this.code.place(supported);
            value(this)?;
            this.return_top();
            Ok(())
        })
    }

    fn annotation(&mut self, annotation: Expr<'a>) -> Result<Src> {
        if self.scopes.annotations_are_text() {
            return Ok(self.text(&unparse(annotation)?));
        }
        Ok(Src::take(self.type_expression(annotation)?))
    }

    /// In a type, `*Ts` means the one item that iterating `Ts` gives.
    fn type_expression(&mut self, expr: Expr<'a>) -> Result<Reg> {
        let Some(iterable) = expr.as_starred() else {
            return self.push(expr);
        };
        let reg = self.push(iterable)?;
        self.unpack_into(Src::take(reg), &[reg], None);
        Ok(reg)
    }

    /// Pushes the function's `__annotate__`.
    pub(super) fn function_annotations(
        &mut self,
        span: Span,
        def: &FunctionDef<'a>,
        qualname: &str,
    ) -> Result<Reg> {
        let header = self.header_under(
            &format!("{qualname}."),
            "__annotate__",
            ScopeKind::Annotations,
            span,
        );
        let entries: Vec<_> = def
            .annotations()
            .map(|(name, annotation)| (self.mangle(name), annotation))
            .collect();
        self.deferred(
            self.scopes.of(def, ScopeKind::Annotations),
            header,
            |this| this.string_dict(entries.into_iter(), Self::annotation),
        )
    }

    pub(super) fn annotated_assignment(&mut self, assignment: &AnnAssign<'a>) -> Result {
        let mark = self.code.top;
        match assignment.value {
            Some(value) => self.single_assignment(assignment.target, value)?,
            None => self.evaluate_parts(assignment.target)?,
        }
        self.code.top = mark;

        let Some((index, _, annotated)) = self.scope().annotated.get_full(&NodeId::of(assignment))
        else {
            if assignment.value.is_none() && !self.scope().kind.is_function() {
                self.code.pass();
            }
            return Ok(());
        };
        if self.scopes.annotations_are_text() {
            let object = Src::take(self.load_from_namespace("__annotations__"));
            let key = self.text(annotated.name);
            let src = self.annotation(annotated.annotation)?;
            self.emit(Instr::StoreItem { object, key, src });
        } else if annotated.is_conditional {
            // A program can rebind the name, so `SetAdd`, which trusts its set, will not do.
            let set = self.reached_annotations();
            let addition = Constant::FrozenSet([Constant::Int(index.into())].into());
            let rhs = self.code.constant(addition);
            self.emit(Instr::Binary {
                op: BinaryOp::Or,
                in_place: true,
                dst: set,
                lhs: Src::take(set),
                rhs,
            });
            self.clear(set);
        }
        Ok(())
    }

    /// A target that is only annotated is not assigned, but what it is made of is evaluated.
    fn evaluate_parts(&mut self, target: Expr<'a>) -> Result {
        target.for_each_operand(|part| self.discard(part))
    }

    fn reached_annotations(&mut self) -> Reg {
        match self.scope().kind {
            ScopeKind::Class => self.load_cell(REACHED_ANNOTATIONS),
            _ => self.load_name(REACHED_ANNOTATIONS, None),
        }
    }

    /// Makes what the annotated assignments of a class or a module write to.
    pub(super) fn prepare_annotations(&mut self) {
        let scope = self.scope();
        if self.scopes.annotations_are_text() {
            if !scope.annotated.is_empty() {
                self.intrinsic_effect(Intrinsic::SetUpAnnotations, self.code.top);
            }
        } else if scope
            .annotated
            .values()
            .any(|annotated| annotated.is_conditional)
        {
            self.pack_set(self.code.top);
            match scope.kind {
                ScopeKind::Class => self.pop_to_cell(REACHED_ANNOTATIONS),
                _ => self.pop_to_namespace(REACHED_ANNOTATIONS),
            }
        }
    }

    /// Stores the function that gives the annotations of a class or a module, if it has any.
    pub(super) fn define_annotate(&mut self, name: &'a str) -> Result {
        let owner = self.scope();
        let Some(scope) = owner.annotations else {
            return Ok(());
        };
        let header = self.header_for("__annotate__", ScopeKind::Annotations, self.header.start);
        self.deferred(scope, header, |this| {
            let dict = this.pack_dict(this.code.top);
            for (index, annotated) in owner.annotated.values().enumerate() {
                let skipped = this.code.label();
                if annotated.is_conditional {
                    let index = this.integer(index);
                    this.reached_annotations();
                    let reached = this.pop();
                    this.jump_unless(index, CompareOp::In, reached, skipped);
                }
                let key = this.text(annotated.name);
                let src = this.annotation(annotated.annotation)?;
                this.insert(dict, key, src);
                this.code.place(skipped);
            }
            Ok(dict)
        })?;
        self.pop_to_namespace(name);
        Ok(())
    }

    pub(super) fn generic_header(&self, name: &str, start: Span) -> Header {
        self.header_for(
            &format!("<generic parameters of {name}>"),
            ScopeKind::TypeParams,
            start,
        )
    }

    /// Pushes a function that makes the type parameters of `node` and returns what `define` pushes.
    pub(super) fn generic<T>(
        &mut self,
        node: &T,
        params: &[TypeParam<'a>],
        header: Header,
        define: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<Reg> {
        for pair in params.windows(2) {
            if let [earlier, later] = pair
                && earlier.default().is_some()
                && later.default().is_none()
            {
                return fail(
                    later.span,
                    format!(
                        "non-default type parameter '{}' follows default type parameter",
                        later.name()
                    ),
                );
            }
        }
        let span = self.code.span;
        self.function(
            self.scopes.of(node, ScopeKind::TypeParams),
            header,
            |this| {
                let base = this.code.top;
                this.reserve(span, params.len())?;
                this.at(span);
                for param in params {
                    this.type_parameter(param)?;
                }
                this.pack_tuple(base);
                this.pop_to_name(TYPE_PARAMS);
                define(this)?;
                this.return_top();
                Ok(())
            },
        )
    }

    fn lazy_value(
        &mut self,
        name: &str,
        value: Expr<'a>,
        evaluate: fn(&mut Self, Expr<'a>) -> Result<Reg>,
    ) -> Result<Reg> {
        let header = self.header_for(name, ScopeKind::LazyValue, value.span);
        self.deferred(
            self.scopes.of(value, ScopeKind::LazyValue),
            header,
            |this| evaluate(this, value),
        )
    }

    fn type_parameter(&mut self, param: &TypeParam<'a>) -> Result {
        let name = param.name();
        let base = self.push_text(name);
        let op = match param.kind {
            TypeParamKind::TypeVar { bound, .. } => {
                match bound {
                    Some(bound) => self.lazy_value(name, bound, Self::push)?,
                    None => self.code.push_constant(Constant::None),
                };
                let has_constraints =
                    bound.is_some_and(|bound| matches!(bound.kind, ExprKind::Tuple { .. }));
                self.code.push_constant(Constant::Bool(has_constraints));
                Intrinsic::TypeVar
            }
            TypeParamKind::TypeVarTuple { .. } => Intrinsic::TypeVarTuple,
            TypeParamKind::ParamSpec { .. } => Intrinsic::ParamSpec,
        };
        self.intrinsic(op, base);
        if let Some(default) = param.default() {
            self.lazy_value(name, default, Self::type_expression)?;
            self.intrinsic(Intrinsic::SetTypeParamDefault, base);
        }
        self.store_name(name, Src::read(base));
        Ok(())
    }

    pub(super) fn type_alias(&mut self, span: Span, alias: &TypeAlias<'a>) -> Result {
        let name = alias.name.as_name().expect("an alias has a plain name");
        let is_generic = !alias.type_params.is_empty();
        let define = |this: &mut Self| {
            let base = this.push_text(name);
            if is_generic {
                this.load_name(TYPE_PARAMS, None);
            } else {
                this.code.push_constant(Constant::None);
            }
            this.lazy_value(name, alias.value, Self::push)?;
            Ok(this.intrinsic(Intrinsic::TypeAlias, base))
        };
        if is_generic {
            let callee = self.generic(
                alias,
                alias.type_params,
                self.generic_header(name, span),
                define,
            )?;
            self.call_window(callee);
        } else {
            define(self)?;
        }
        self.pop_to_name(name);
        Ok(())
    }
}
