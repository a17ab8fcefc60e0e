//! Sequences of statements, and the simple ones.

use super::Parser;
use crate::lexer::Kind;
use crate::tree::{Block, Context, Stmt, StmtKind, TypeAlias};

impl<'a> Parser<'a> {
    /// Takes `end` too.
    pub(super) fn statements_until(&mut self, end: Kind) -> Option<Block<'a>> {
        let mut body = Vec::new();
        while !self.skip(end) {
            match self.attempt(Self::compound_statement) {
                Some(statement) => body.push(statement),
                None => self.simple_statements(&mut body)?,
            }
        }
        Some(self.arena.list(&body))
    }

    /// One line of them.
    pub(super) fn simple_statements(&mut self, body: &mut Vec<Stmt<'a>>) -> Option<()> {
        loop {
            body.push(self.simple_statement()?);
            let has_semicolon = self.skip(Kind::Semicolon);
            if self.skip(Kind::Newline) {
                return Some(());
            }
            if !has_semicolon {
                return None;
            }
        }
    }

    pub(super) fn simple_statement(&mut self) -> Option<Stmt<'a>> {
        self.check_stack()?;
        let start = self.here();
        let kind = match self.peek() {
            Kind::Pass => self.keyword_statement(StmtKind::Pass),
            Kind::Break => self.keyword_statement(StmtKind::Break),
            Kind::Continue => self.keyword_statement(StmtKind::Continue),
            Kind::Return => {
                self.take();
                StmtKind::Return {
                    value: self.attempt(Self::star_expressions),
                }
            }
            Kind::Raise => {
                self.take();
                let exc = self.attempt(Self::expression);
                let cause = if exc.is_some() {
                    self.after(Kind::From, Self::expression)
                } else {
                    None
                };
                StmtKind::Raise { exc, cause }
            }
            Kind::Assert => {
                let test = self.after(Kind::Assert, Self::expression)?;
                StmtKind::Assert {
                    test,
                    msg: self.after(Kind::Comma, Self::expression),
                }
            }
            Kind::Global => StmtKind::Global {
                names: self.declared_names()?,
            },
            Kind::Nonlocal => StmtKind::Nonlocal {
                names: self.declared_names()?,
            },
            Kind::Del => self.deletion()?,
            Kind::Import => self.import()?,
            Kind::From => self.import_from()?,
            Kind::Name if self.at_word("type") && self.peek_at(1) == Kind::Name => {
                self.type_alias()?
            }
            _ => self.assignment_or_expression()?,
        };
        Some(Stmt {
            kind,
            span: self.span_from(start),
        })
    }

    fn keyword_statement(&mut self, kind: StmtKind<'a>) -> StmtKind<'a> {
        self.suspect(Self::explain_statement_before_if);
        self.take();
        kind
    }

    fn declared_names(&mut self) -> Option<&'a [&'a str]> {
        self.take();
        let names = self.separated(Kind::Comma, Self::name)?;
        Some(self.arena.list(&names))
    }

    fn type_alias(&mut self) -> Option<StmtKind<'a>> {
        self.take();
        let name = self.name_expression(Context::Store)?;
        let type_params = self.type_params();
        let value = self.after(Kind::Equal, Self::expression)?;
        self.require_version(12, "Type statement is")?;
        Some(StmtKind::TypeAlias(self.arena.node(TypeAlias {
            name,
            type_params,
            value,
        })))
    }
}
