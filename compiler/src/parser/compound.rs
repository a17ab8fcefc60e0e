//! Blocks, and the statements that have them, apart from definitions.

use super::cursor::Items;
use super::targets::Role;
use super::{Parser, Pass};
use crate::error::ErrorKind;
use crate::lexer::{Kind, Token};
use crate::tree::{
    Block, ExceptHandler, Expr, For, MatchCase, Stmt, StmtKind, Try, With, WithItem,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Except {
    Plain,
    Star,
}

impl<'a> Parser<'a> {
    pub(super) fn compound_statement(&mut self) -> Option<Stmt<'a>> {
        self.check_stack()?;
        let decorators = self.decorators()?;
        let start = self.here();
        let is_async = self.skip(Kind::Async);
        let kind = match self.peek() {
            Kind::Def if is_async => StmtKind::AsyncFunctionDef(self.function(decorators)?),
            Kind::Def => StmtKind::FunctionDef(self.function(decorators)?),
            Kind::Class if !is_async => StmtKind::ClassDef(self.class(decorators)?),
            _ if !decorators.is_empty() => return None,
            Kind::For if is_async => StmtKind::AsyncFor(self.for_statement()?),
            Kind::With if is_async => StmtKind::AsyncWith(self.with_statement()?),
            _ if is_async => return None,
            Kind::For => StmtKind::For(self.for_statement()?),
            Kind::With => StmtKind::With(self.with_statement()?),
            Kind::If => self.if_statement()?,
            Kind::While => self.while_statement()?,
            Kind::Try => self.try_statement()?,
            Kind::Name if self.at_word("match") => self.match_statement()?,
            _ => return None,
        };
        match kind {
            StmtKind::AsyncFunctionDef(_) => self.require_version(5, "Async functions are")?,
            StmtKind::AsyncFor(_) => self.require_version(5, "Async for loops are")?,
            StmtKind::AsyncWith(_) => self.require_version(5, "Async with statements are")?,
            _ => {}
        }
        Some(Stmt {
            kind,
            span: self.span_from(start),
        })
    }

    /// The colon that ends a clause's header.
    pub(super) fn colon(&mut self) -> Option<Token> {
        if self.at(Kind::Newline) {
            return self.mistake_at_furthest("expected ':'");
        }
        self.eat(Kind::Colon)
    }

    fn colon_and_block(&mut self, keyword: Token) -> Option<Block<'a>> {
        self.colon()?;
        self.block(keyword)
    }

    /// The body of the clause that `keyword` begins.
    pub(super) fn block(&mut self, keyword: Token) -> Option<Block<'a>> {
        if self.at(Kind::Newline) {
            self.indent(keyword)?;
            return self.statements_until(Kind::Dedent);
        }
        let mut body = Vec::new();
        self.simple_statements(&mut body)?;
        Some(self.arena.list(&body))
    }

    fn indent(&mut self, keyword: Token) -> Option<()> {
        self.eat(Kind::Newline)?;
        if self.skip(Kind::Indent) {
            return Some(());
        }
        if self.pass != Pass::Explaining {
            return None;
        }
        let clause = match keyword.kind {
            Kind::Def => "function definition".into(),
            Kind::Class => "class definition".into(),
            Kind::Star => "'except*' statement".into(),
            _ => format!("'{}' statement", self.text_of(keyword)),
        };
        let message = format!(
            "expected an indented block after {clause} on line {}",
            keyword.span.line
        );
        self.raise(self.error_at(ErrorKind::Indentation, self.furthest(), message))
    }

    /// The block of an `else` or a `finally`, which is empty if there is no such clause.
    fn optional_clause(&mut self, kind: Kind) -> Option<Block<'a>> {
        let Some(keyword) = self.eat(kind) else {
            return Some(&[]);
        };
        self.demand(Kind::Colon, ':')?;
        let body = self.block(keyword)?;
        if kind == Kind::Else && self.at(Kind::Elif) {
            return self.mistake_at_furthest("'elif' block follows an 'else' block");
        }
        Some(body)
    }

    fn if_statement(&mut self) -> Option<StmtKind<'a>> {
        self.check_stack()?;
        let keyword = self.take();
        let test = self.named_expression()?;
        let body = self.colon_and_block(keyword)?;
        let orelse = if self.at(Kind::Elif) {
            let start = self.here();
            let rest = self.if_statement()?;
            std::slice::from_ref(self.node(start, rest))
        } else {
            self.optional_clause(Kind::Else)?
        };
        Some(StmtKind::If { test, body, orelse })
    }

    fn while_statement(&mut self) -> Option<StmtKind<'a>> {
        let keyword = self.take();
        let test = self.named_expression()?;
        let body = self.colon_and_block(keyword)?;
        Some(StmtKind::While {
            test,
            body,
            orelse: self.optional_clause(Kind::Else)?,
        })
    }

    fn for_statement(&mut self) -> Option<&'a For<'a>> {
        let keyword = self.take();
        let target = self.loop_target()?;
        let iter = self.star_expressions()?;
        self.colon()?;
        let type_comment = self.type_comment();
        let body = self.block(keyword)?;
        let orelse = self.optional_clause(Kind::Else)?;
        Some(self.arena.node(For {
            target,
            iter,
            body,
            orelse,
            type_comment,
        }))
    }

    fn with_statement(&mut self) -> Option<&'a With<'a>> {
        let keyword = self.take();
        let parenthesized = self.after(Kind::LeftParen, |parser| {
            let first = parser.with_item()?;
            let items = parser.rest_of_items(first, Self::with_item);
            parser.eat(Kind::RightParen)?;
            parser
                .at_any(&[Kind::Colon, Kind::Newline])
                .then_some(items)
        });
        let items = match parenthesized {
            Some(items) => items,
            None => {
                let items = self.separated(Kind::Comma, Self::with_item)?;
                self.arena.list(&items)
            }
        };
        self.colon()?;
        let type_comment = self.type_comment();
        let body = self.block(keyword)?;
        Some(self.arena.node(With {
            items,
            body,
            type_comment,
        }))
    }

    fn with_item(&mut self) -> Option<WithItem<'a>> {
        let context_expr = self.expression()?;
        self.suspect(|parser| {
            let target = parser.after(Kind::As, Self::expression)?;
            if !parser.at_any(&[Kind::Comma, Kind::RightParen, Kind::Colon]) {
                return None;
            }
            parser.refuse_target(target, Role::Assigned)
        });
        Some(WithItem {
            context_expr,
            optional_vars: self.after(Kind::As, Self::target),
        })
    }

    fn try_statement(&mut self) -> Option<StmtKind<'a>> {
        let keyword = self.take();
        self.demand(Kind::Colon, ':')?;
        let body = self.block(keyword)?;
        if !self.at_any(&[Kind::Except, Kind::Finally]) {
            return self.mistake_at_furthest("expected 'except' or 'finally' block");
        }

        let style = if self.at(Kind::Except) && self.peek_at(1) == Kind::Star {
            Except::Star
        } else {
            Except::Plain
        };
        let mut handlers = Items::new();
        while self.at(Kind::Except) {
            handlers.push(self.except_clause(style)?);
        }
        let orelse = if handlers.is_empty() {
            &[]
        } else {
            self.optional_clause(Kind::Else)?
        };
        let finalbody = self.optional_clause(Kind::Finally)?;

        let attempt = self.arena.node(Try {
            body,
            handlers: self.arena.list(&handlers),
            orelse,
            finalbody,
        });
        if style == Except::Plain {
            return Some(StmtKind::Try(attempt));
        }
        self.require_version(11, "Exception groups are")?;
        Some(StmtKind::TryStar(attempt))
    }

    fn except_clause(&mut self, style: Except) -> Option<ExceptHandler<'a>> {
        let start = self.take().span;
        let has_star = self.skip(Kind::Star);
        let keyword = self.previous();
        if has_star && self.at_any(&[Kind::Newline, Kind::Colon]) {
            return self.mistake_at_furthest("expected one or more exception types");
        }
        if has_star != (style == Except::Star) {
            self.suspect(|parser| {
                parser.exception_header(keyword)?;
                parser.eat(Kind::Colon)?;
                parser.mistake(
                    start.to(keyword.span),
                    "cannot have both 'except' and 'except*' on the same 'try'",
                )
            });
            return None;
        }
        let (r#type, name) = self.exception_header(keyword)?;
        let body = self.colon_and_block(keyword)?;
        Some(ExceptHandler {
            r#type,
            name,
            body,
            span: self.span_from(start),
        })
    }

    /// The class and the name of an `except` clause.
    fn exception_header(&mut self, keyword: Token) -> Option<(Option<Expr<'a>>, Option<&'a str>)> {
        let start = self.next;
        let Some(class) = self.attempt(Self::expression) else {
            return Some((None, None));
        };
        if !self.at(Kind::Comma) {
            self.suspect(|parser| parser.explain_exception_name(keyword));
            return Some((Some(class), self.after(Kind::As, Self::name)));
        }
        self.next = start;
        let classes = self.tuple_or_item(Self::expression)?;
        self.suspect(|parser| {
            parser.after(Kind::As, Self::name)?;
            parser.eat(Kind::Colon)?;
            parser.mistake_from(
                class.span,
                "multiple exception types must be parenthesized when using 'as'",
            )
        });
        if !self.at(Kind::Colon) {
            return None;
        }
        self.require_version(14, "except expressions without parentheses are")?;
        Some((Some(classes), None))
    }

    fn explain_exception_name(&mut self, keyword: Token) -> Option<()> {
        let star = if keyword.kind == Kind::Star { "*" } else { "" };
        self.eat(Kind::As)?;
        if self.at_name_before(Kind::Colon) {
            return None;
        }
        let target = self.expression()?;
        self.after(Kind::Colon, |parser| parser.block(keyword))?;
        self.mistake(
            target.span,
            format!(
                "cannot use except{star} statement with {}",
                target.describe()
            ),
        )
    }

    fn match_statement(&mut self) -> Option<StmtKind<'a>> {
        let keyword = self.take();
        let subject = self
            .tuple_or_item(Self::display_item)
            .filter(|subject| !subject.is_starred())?;
        self.colon()?;
        self.indent(keyword)?;
        let mut cases = vec![self.case()?];
        while !self.skip(Kind::Dedent) {
            cases.push(self.case()?);
        }
        self.require_version(10, "Pattern matching is")?;
        Some(StmtKind::Match {
            subject,
            cases: self.arena.list(&cases),
        })
    }

    fn case(&mut self) -> Option<MatchCase<'a>> {
        if !self.at_word("case") {
            return None;
        }
        let keyword = self.take();
        let pattern = self.case_pattern()?;
        let guard = self.after(Kind::If, Self::named_expression);
        Some(MatchCase {
            pattern,
            guard,
            body: self.colon_and_block(keyword)?,
        })
    }
}
