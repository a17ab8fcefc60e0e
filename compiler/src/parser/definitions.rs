//! Functions, lambdas and classes, with their parameters and type parameters.

use super::cursor::Items;
use super::{Parser, Pass};
use crate::lexer::{Kind, Token};
use crate::tree::{
    ClassDef, Expr, ExprKind, Exprs, FunctionDef, Parameter, Parameters, Remark, TypeParam,
    TypeParamKind,
};

/// The parameters that have been read so far.
#[derive(Default)]
struct Signature<'a> {
    positional: Items<Parameter<'a>>,
    positional_only_count: usize,
    defaults: Items<Expr<'a>>,
    has_star: bool,
    vararg: Option<&'a Parameter<'a>>,
    keyword_only: Items<Parameter<'a>>,
    keyword_defaults: Items<Option<Expr<'a>>>,
    kwarg: Option<&'a Parameter<'a>>,
}

impl<'a> Parser<'a> {
    pub(super) fn decorators(&mut self) -> Option<Exprs<'a>> {
        let mut decorators = Items::new();
        while self.skip(Kind::At) {
            decorators.push(self.named_expression()?);
            self.eat(Kind::Newline)?;
        }
        Some(self.arena.list(&decorators))
    }

    pub(super) fn class(&mut self, decorator_list: Exprs<'a>) -> Option<&'a ClassDef<'a>> {
        let keyword = self.take();
        let name = self.name()?;
        let type_params = self.type_params();
        let arguments = self.attempt(Self::class_arguments).unwrap_or_default();
        self.colon()?;
        let body = self.block(keyword)?;
        let bases = self.arena.list(&arguments.positional);
        let keywords = self.arena.list(&arguments.keywords);
        Some(self.arena.node(ClassDef {
            name,
            bases,
            keywords,
            body,
            decorator_list,
            type_params,
        }))
    }

    pub(super) fn function(&mut self, decorator_list: Exprs<'a>) -> Option<&'a FunctionDef<'a>> {
        let keyword = self.take();
        let name = self.name()?;
        let type_params = self.type_params();
        self.expect(Kind::LeftParen, '(')?;
        let args = self.parameters(Kind::RightParen)?;
        self.eat(Kind::RightParen)?;
        let returns = self.after(Kind::Arrow, Self::expression);
        self.expect(Kind::Colon, ':')?;
        let type_comment = self.function_type_comment();
        let body = self.block(keyword)?;
        Some(self.arena.node(FunctionDef {
            name,
            args,
            body,
            decorator_list,
            returns,
            type_comment,
            type_params,
        }))
    }

    fn expect(&mut self, kind: Kind, spelling: char) -> Option<Token> {
        if self.pass == Pass::Explaining {
            self.demand(kind, spelling)
        } else {
            self.eat(kind)
        }
    }

    /// It may follow the colon, or have the next line to itself.
    fn function_type_comment(&mut self) -> Option<Remark<'a>> {
        let inline = self.type_comment();
        let own_line = self.after(Kind::Newline, |parser| {
            let comment = parser.type_comment()?;
            (parser.at(Kind::Newline) && parser.peek_at(1) == Kind::Indent).then_some(comment)
        });
        if inline.is_some() && own_line.is_some() {
            return self.fail(self.furthest(), "Cannot have two type comments on def");
        }
        inline.or(own_line)
    }

    pub(super) fn lambda(&mut self) -> Option<Expr<'a>> {
        let start = self.take().span;
        let args = self.parameters(Kind::Colon)?;
        let body = self.after(Kind::Colon, Self::expression)?;
        Some(self.node(start, ExprKind::Lambda { args, body }))
    }

    /// Stops at `end`: a function's closing parenthesis, or a lambda's colon.
    pub(super) fn parameters(&mut self, end: Kind) -> Option<&'a Parameters<'a>> {
        let mut signature = Signature::default();
        while !self.at(end) {
            match self.peek() {
                Kind::Name | Kind::Star | Kind::DoubleStar | Kind::Slash
                    if signature.kwarg.is_some() =>
                {
                    self.suspect(|parser| parser.explain_parameter_after_kwarg(end));
                    return None;
                }
                Kind::Slash => self.slash(&mut signature, end)?,
                Kind::Star => self.star_parameter(&mut signature, end)?,
                Kind::DoubleStar => {
                    self.take();
                    signature.kwarg = Some(self.collector(end, Self::expression, "var-keyword")?);
                }
                Kind::LeftParen
                    if signature.positional_only_count == 0
                        && signature.defaults.is_empty()
                        && !signature.has_star =>
                {
                    self.suspect(|parser| parser.explain_parenthesized_parameters(end));
                    return None;
                }
                _ => self.named_parameter(&mut signature, end)?,
            }
        }
        let (posonlyargs, args) = self
            .arena
            .list(&signature.positional)
            .split_at(signature.positional_only_count);
        Some(self.arena.node(Parameters {
            posonlyargs,
            args,
            vararg: signature.vararg,
            kwonlyargs: self.arena.list(&signature.keyword_only),
            kw_defaults: self.arena.list(&signature.keyword_defaults),
            kwarg: signature.kwarg,
            defaults: self.arena.list(&signature.defaults),
        }))
    }

    fn parameter(
        &mut self,
        end: Kind,
        annotation: fn(&mut Self) -> Option<Expr<'a>>,
    ) -> Option<Parameter<'a>> {
        let start = self.here();
        let arg = self.name()?;
        let annotation = if end == Kind::Colon {
            None
        } else {
            self.after(Kind::Colon, annotation)
        };
        Some(Parameter {
            arg,
            annotation,
            type_comment: None,
            span: self.span_from(start),
        })
    }

    /// Takes the comma after a parameter, which the last may lack, and its type comment.
    fn finish_parameter(&mut self, parameter: Parameter<'a>, end: Kind) -> Option<Parameter<'a>> {
        let has_comma = self.skip(Kind::Comma);
        let type_comment = self.type_comment();
        (has_comma || self.at(end)).then_some(Parameter {
            type_comment,
            ..parameter
        })
    }

    fn named_parameter(&mut self, signature: &mut Signature<'a>, end: Kind) -> Option<()> {
        let parameter = self.parameter(end, Self::expression)?;
        let default = match self.eat(Kind::Equal) {
            Some(equal) if self.at_any(&[Kind::RightParen, Kind::Comma]) => {
                return self.mistake(equal.span, "expected default value expression");
            }
            Some(_) => Some(self.expression()?),
            None => None,
        };
        let parameter = self.finish_parameter(parameter, end)?;
        if signature.has_star {
            signature.keyword_only.push(parameter);
            signature.keyword_defaults.push(default);
        } else if default.is_some() || signature.defaults.is_empty() {
            signature.positional.push(parameter);
            signature.defaults.extend(default);
        } else {
            return self.mistake(
                parameter.span,
                "parameter without a default follows parameter with a default",
            );
        }
        Some(())
    }

    fn slash(&mut self, signature: &mut Signature<'a>, end: Kind) -> Option<()> {
        let slash = self.take();
        if signature.has_star {
            return self.mistake(slash.span, "/ must be ahead of *");
        }
        if signature.positional_only_count > 0 {
            return self.mistake(slash.span, "/ may appear only once");
        }
        if signature.positional.is_empty() {
            self.suspect(|parser| {
                parser.eat(Kind::Comma)?;
                parser.mistake(slash.span, "at least one argument must precede /")
            });
            return None;
        }
        if let Some(star) = self.eat(Kind::Star) {
            return self.mistake(star.span, "expected comma between / and *");
        }
        if !self.at(end) {
            self.eat(Kind::Comma)?;
        }
        signature.positional_only_count = signature.positional.len();
        self.require_version(8, "Positional-only parameters are")
    }

    fn star_parameter(&mut self, signature: &mut Signature<'a>, end: Kind) -> Option<()> {
        let star = self.take();
        if std::mem::replace(&mut signature.has_star, true) {
            self.suspect(|parser| {
                if !parser.skip(Kind::Comma) {
                    let parameter = parser.parameter(end, Self::expression)?;
                    parser.finish_parameter(parameter, end)?;
                }
                parser.mistake(star.span, "* argument may appear only once")
            });
            return None;
        }
        if self.at(Kind::Name) {
            signature.vararg =
                Some(self.collector(end, Self::star_expression, "var-positional")?);
            return Some(());
        }
        let has_comma = self.skip(Kind::Comma);
        if self.at(end) || has_comma && self.at(Kind::DoubleStar) {
            let span = if end == Kind::Colon {
                self.furthest()
            } else {
                star.span
            };
            return self.mistake(span, "named arguments must follow bare *");
        }
        if self.at(Kind::TypeComment) {
            return self.mistake_at_furthest("bare * has associated type comment");
        }
        has_comma.then_some(())
    }

    /// The name after `*` or `**`.
    fn collector(
        &mut self,
        end: Kind,
        annotation: fn(&mut Self) -> Option<Expr<'a>>,
        kind: &str,
    ) -> Option<&'a Parameter<'a>> {
        let parameter = self.parameter(end, annotation)?;
        if let Some(equal) = self.eat(Kind::Equal) {
            return self.mistake(
                equal.span,
                format!("{kind} argument cannot have default value"),
            );
        }
        let parameter = self.finish_parameter(parameter, end)?;
        Some(self.arena.node(parameter))
    }

    fn explain_parameter_after_kwarg(&mut self, end: Kind) -> Option<()> {
        let span = if self.at(Kind::Name) {
            self.parameter(end, Self::expression)?.span
        } else {
            self.here()
        };
        self.mistake(span, "arguments cannot follow var-keyword argument")
    }

    fn explain_parenthesized_parameters(&mut self, end: Kind) -> Option<()> {
        let opening = self.take();
        self.separated(Kind::Comma, |parser| {
            parser.parameter(end, Self::expression)
        })?;
        self.skip(Kind::Comma);
        let closing = self.eat(Kind::RightParen)?;
        let owner = if end == Kind::Colon {
            "Lambda expression"
        } else {
            "Function"
        };
        self.mistake(
            opening.span.to(closing.span),
            format!("{owner} parameters cannot be parenthesized"),
        )
    }

    /// They are empty if there are no brackets.
    pub(super) fn type_params(&mut self) -> &'a [TypeParam<'a>] {
        let params = self.after(Kind::LeftBracket, |parser| {
            if let Some(closing) = parser.eat(Kind::RightBracket) {
                return parser.mistake_from(closing.span, "Type parameter list cannot be empty");
            }
            let first = parser.type_param()?;
            let params = parser.rest_of_items(first, Self::type_param);
            parser.eat(Kind::RightBracket)?;
            parser.require_version(12, "Type parameter lists are")?;
            Some(params)
        });
        params.unwrap_or_default()
    }

    fn type_param(&mut self) -> Option<TypeParam<'a>> {
        let start = self.here();
        let kind = if self.skip(Kind::Star) {
            let name = self.unbounded_name("TypeVarTuple")?;
            TypeParamKind::TypeVarTuple {
                name,
                default_value: self.after(Kind::Equal, Self::star_expression),
            }
        } else if self.skip(Kind::DoubleStar) {
            let name = self.unbounded_name("ParamSpec")?;
            TypeParamKind::ParamSpec {
                name,
                default_value: self.after(Kind::Equal, Self::expression),
            }
        } else {
            let name = self.name()?;
            let bound = self.after(Kind::Colon, Self::expression);
            TypeParamKind::TypeVar {
                name,
                bound,
                default_value: self.after(Kind::Equal, Self::expression),
            }
        };
        let param = TypeParam {
            kind,
            span: self.span_from(start),
        };
        if param.default().is_some() {
            self.require_version(13, "Type parameter defaults are")?;
        }
        Some(param)
    }

    fn unbounded_name(&mut self, class: &str) -> Option<&'a str> {
        let name = self.name()?;
        self.suspect(|parser| {
            let colon = parser.eat(Kind::Colon)?;
            let limit = if parser.expression()?.is_tuple() {
                "constraints"
            } else {
                "bound"
            };
            parser.mistake_from(colon.span, format!("cannot use {limit} with {class}"))
        });
        Some(name)
    }
}
