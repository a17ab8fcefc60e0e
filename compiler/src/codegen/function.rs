//! Function definitions and lambdas, and making a function for any scope.

use super::{Generator, Header};
use crate::bytecode::{CodeFlags, Constant, FunctionParts, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::scope::{Binding, ScopeId, ScopeKind, TYPE_PARAMS};
use crate::span::Span;
use crate::tree::{Expr, Exprs, FunctionDef, Parameters};

/// The function that makes a generic function takes its two kinds of default.
const DEFAULT_KINDS: u16 = 2;

/// What is already in the temporaries from `base` up.
#[derive(Clone, Copy)]
struct Pushed {
    base: Reg,
    parts: FunctionParts,
}

impl Header {
    fn with_parameters(mut self, parameters: &Parameters) -> Self {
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

impl<'a> Generator<'a, '_> {
    /// The header of something that is defined here.
    pub(super) fn header_for(&self, name: &str, kind: ScopeKind, start: Span) -> Header {
        self.header_under(&self.header.inner_prefix, name, kind, start)
    }

    pub(super) fn header_under(
        &self,
        prefix: &str,
        name: &str,
        kind: ScopeKind,
        start: Span,
    ) -> Header {
        let qualname = format!("{prefix}{name}");
        let inner_prefix = match kind {
            ScopeKind::Function | ScopeKind::Lambda => format!("{qualname}.<locals>.").into(),
            // The scopes of annotations and type parameters are no part of a name.
            _ if kind.is_annotation() => self.header.inner_prefix.clone(),
            _ => format!("{qualname}.").into(),
        };
        Header {
            name: name.into(),
            qualname: qualname.into(),
            inner_prefix,
            start,
            ..Header::default()
        }
    }

    /// The header of a `def` or a `class`, whose first line is that of its first decorator.
    pub(super) fn definition_header(
        &self,
        name: &'a str,
        kind: ScopeKind,
        span: Span,
        decorators: Exprs,
    ) -> Header {
        let start = decorators.first().map_or(span, |decorator| decorator.span);
        match self.symbol(self.mangle(name)).binding {
            Binding::Global => self.header_under("", name, kind, start),
            _ => self.header_for(name, kind, start),
        }
    }

    /// Pushes a function for the scope, with the code that `body` generates.
    pub(super) fn function(
        &mut self,
        scope: ScopeId,
        header: Header,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Reg> {
        let pushed = Pushed {
            base: self.code.top,
            parts: FunctionParts::empty(),
        };
        self.function_with(pushed, scope, header, body)
    }

    fn function_with(
        &mut self,
        pushed: Pushed,
        scope: ScopeId,
        header: Header,
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result<Reg> {
        let Pushed { base, mut parts } = pushed;
        let free = &self.scopes[scope].free;
        self.reserve(header.start, free.len())?;
        let mut inner = Self::new(self.scopes, self.settings, scope, header)?;
        body(&mut inner)?;
        let code = self.code.constant_index(Constant::Code(inner.finish()));

        if !free.is_empty() {
            let cells = self.code.top;
            for name in free {
                self.push_closure(self.cell(name));
            }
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

    fn defaults(&mut self, parameters: &Parameters<'a>) -> Result<Pushed> {
        let base = self.code.top;
        let mut parts = FunctionParts::empty();
        if self.push_all(parameters.defaults.iter().copied())? > 0 {
            self.pack_tuple(base);
            parts |= FunctionParts::DEFAULTS;
        }
        let keyword_only = parameters.kwonlyargs.iter().zip(parameters.kw_defaults);
        let named: Vec<_> = keyword_only
            .filter_map(|(parameter, &default)| Some((self.mangle(parameter.arg), default?)))
            .collect();
        if !named.is_empty() {
            self.string_dict(named.into_iter(), Self::operand)?;
            parts |= FunctionParts::KW_DEFAULTS;
        }
        Ok(Pushed { base, parts })
    }

    pub(super) fn lambda(
        &mut self,
        lambda: Expr<'a>,
        parameters: &Parameters<'a>,
        body: Expr<'a>,
    ) -> Result<Reg> {
        let defaults = self.defaults(parameters)?;
        let header = self
            .header_for("<lambda>", ScopeKind::Lambda, lambda.span)
            .with_parameters(parameters);
        self.function_with(
            defaults,
            self.scopes.of(lambda, ScopeKind::Lambda),
            header,
            |this| {
                this.at(body.span);
                this.return_value(body)
            },
        )
    }

    /// Defines `name` as the value that `define` pushes, passed through the decorators.
    pub(super) fn decorated(
        &mut self,
        name: &'a str,
        decorators: Exprs<'a>,
        span: Span,
        define: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result {
        self.push_all(decorators.iter().copied())?;
        self.at(span);
        let mut value = define(self)?;
        for decorator in decorators.iter().rev() {
            self.at(decorator.span);
            value = self.call_window(value - 1);
        }
        self.at(span);
        self.pop_to_name(name);
        Ok(())
    }

    pub(super) fn function_definition(&mut self, span: Span, def: &'a FunctionDef<'a>) -> Result {
        let header = self
            .definition_header(def.name, ScopeKind::Function, span, def.decorator_list)
            .with_parameters(def.args);
        self.decorated(def.name, def.decorator_list, span, |this| {
            if !def.type_params.is_empty() {
                return this.generic_function(span, def, header);
            }
            let defaults = this.defaults(def.args)?;
            this.plain_function(span, def, header, defaults)
        })
    }

    /// The defaults are evaluated outside the type parameters' scope, and passed into it.
    fn generic_function(
        &mut self,
        span: Span,
        def: &'a FunctionDef<'a>,
        header: Header,
    ) -> Result<Reg> {
        let callee = self.code.temporary();
        let Pushed { base, parts } = self.defaults(def.args)?;
        let given = self.code.top - base;
        for _ in given..DEFAULT_KINDS {
            self.code.push_constant(Constant::None);
        }

        let outer = Header {
            arg_count: DEFAULT_KINDS,
            ..self.generic_header(def.name, header.start)
        };
        self.generic(def, def.type_params, outer, |this| {
            let base = this.code.top;
            for (parameter, part) in (0..).zip(parts) {
                this.copy_defaults(parameter, part);
            }
            this.plain_function(span, def, header, Pushed { base, parts })?;
            this.load_name(TYPE_PARAMS, None);
            Ok(this.intrinsic(Intrinsic::SetTypeParams, base))
        })?;
        let src = self.pop();
        self.emit(Instr::Move { dst: callee, src });
        Ok(self.call_window(callee))
    }

    /// Pushes a tuple or a dict. `MakeFunction` trusts them, and anyone could have passed the parameter.
    fn copy_defaults(&mut self, parameter: Reg, part: FunctionParts) {
        let copy = self.code.top;
        if part == FunctionParts::DEFAULTS {
            self.pack_list(copy);
            self.code.push(Src::read(parameter));
            self.intrinsic(Intrinsic::ListExtend, copy);
            self.intrinsic(Intrinsic::ListToTuple, copy);
        } else {
            self.pack_dict(copy);
            self.code.push(Src::read(parameter));
            self.intrinsic(Intrinsic::DictUpdate, copy);
        }
    }

    fn plain_function(
        &mut self,
        span: Span,
        def: &'a FunctionDef<'a>,
        header: Header,
        mut pushed: Pushed,
    ) -> Result<Reg> {
        if def.annotations().next().is_some() && !self.settings.drops_annotations {
            self.function_annotations(span, def, &header.qualname)?;
            pushed.parts |= FunctionParts::ANNOTATE;
        }
        let (doc, body) = self.split_docstring(def.body);
        let header = Header {
            doc: doc.clone(),
            ..header
        };
        self.function_with(
            pushed,
            self.scopes.of(def, ScopeKind::Function),
            header,
            |this| {
                // Programs look for it at the start of `co_consts`.
                if let Some(doc) = doc {
                    this.code.constant(doc);
                }
                this.statements(body)?;
                this.return_none();
                Ok(())
            },
        )
    }
}
