//! Looking at tokens, taking them and going back, and the shapes that many rules share.

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use super::{Memo, Parser, Pass};
use crate::error::{CompileError, ErrorKind};
use crate::lexer::{Kind, Token};
use crate::options::{CompileFlags, Mode};
use crate::span::Span;
use crate::tree::{Context, Expr, ExprKind, Node, Remark};

pub(super) type Items<T> = SmallVec<[T; 4]>;

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn peek(&mut self) -> Kind {
        self.peek_at(0)
    }

    #[inline]
    pub(super) fn peek_at(&mut self, distance: usize) -> Kind {
        match self.tokens.get(self.next + distance) {
            Some(token) if self.error.is_none() => token.kind,
            _ => self.fetch(self.next + distance),
        }
    }

    fn fetch(&mut self, index: usize) -> Kind {
        while self.error.is_none() {
            if let Some(token) = self.tokens.get(index) {
                return token.kind;
            }
            match self.lexer.next_token() {
                Ok(token) if self.options.mode == Mode::Single => self.push_interactive(token),
                Ok(token) => self.tokens.push(token),
                Err(stop) => {
                    self.error = Some(self.lexer_error(stop));
                    self.has_lexer_stopped = true;
                }
            }
        }
        Kind::Error
    }

    fn push_interactive(&mut self, mut token: Token) {
        let is_end = token.kind == Kind::EndMarker;
        if is_end && self.may_imply_newline {
            token.kind = Kind::Newline;
            if !self.options.flags.contains(CompileFlags::DONT_IMPLY_DEDENT) {
                self.lexer.imply_dedents();
            }
        }
        self.may_imply_newline = !is_end;
        self.tokens.push(token);
    }

    /// Where the next token is.
    pub(super) fn here(&mut self) -> Span {
        self.peek();
        self.tokens
            .get(self.next)
            .map_or(Span::default(), |token| token.span)
    }

    pub(super) fn at(&mut self, kind: Kind) -> bool {
        self.peek() == kind
    }

    pub(super) fn at_any(&mut self, kinds: &[Kind]) -> bool {
        kinds.contains(&self.peek())
    }

    /// Whether the next token is this soft keyword.
    pub(super) fn at_word(&mut self, word: &str) -> bool {
        self.at(Kind::Name) && self.text_of(self.tokens[self.next]) == word
    }

    pub(super) fn at_name_before(&mut self, kind: Kind) -> bool {
        self.at(Kind::Name) && self.peek_at(1) == kind
    }

    /// Takes the token that has just been peeked at.
    pub(super) fn take(&mut self) -> Token {
        self.next += 1;
        self.previous()
    }

    pub(super) fn previous(&self) -> Token {
        self.tokens[self.next - 1]
    }

    pub(super) fn eat(&mut self, kind: Kind) -> Option<Token> {
        if self.at(kind) {
            Some(self.take())
        } else {
            None
        }
    }

    pub(super) fn skip(&mut self, kind: Kind) -> bool {
        self.eat(kind).is_some()
    }

    pub(super) fn text_of(&self, token: Token) -> &'a str {
        &self.text[token.start as usize..token.end as usize]
    }

    pub(super) fn name(&mut self) -> Option<&'a str> {
        let token = self.eat(Kind::Name)?;
        let written = self.text_of(token);
        if written.is_ascii() {
            return Some(written);
        }
        let name: String = written.nfkc().collect();
        if matches!(&*name, "None" | "True" | "False") {
            return self.raise(CompileError::unplaced(
                ErrorKind::Value,
                format!("identifier field can't represent '{name}' constant"),
            ));
        }
        Some(self.arena.text(&name))
    }

    pub(super) fn name_expression(&mut self, ctx: Context) -> Option<Expr<'a>> {
        let id = self.name()?;
        Some(self.arena.node(Node {
            kind: ExprKind::Name { id, ctx },
            span: self.previous().span,
        }))
    }

    pub(super) fn type_comment(&mut self) -> Option<Remark<'a>> {
        let token = self.eat(Kind::TypeComment)?;
        Some(Remark(self.text_of(token)))
    }

    /// From `start` to the last visible token that was taken.
    pub(super) fn span_from(&self, start: Span) -> Span {
        let is_visible =
            |token: &&Token| !matches!(token.kind, Kind::Newline | Kind::Indent | Kind::Dedent);
        let last = self.tokens[..self.next].iter().rfind(is_visible);
        start.to(last.map_or(start, |token| token.span))
    }

    /// A node that began at `start` and has just ended.
    pub(super) fn node<K: Copy>(&self, start: Span, kind: K) -> &'a Node<K> {
        self.arena.node(Node {
            kind,
            span: self.span_from(start),
        })
    }

    /// Tries a rule, and goes back if it does not match.
    #[inline]
    pub(super) fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.next;
        let result = rule(self);
        if result.is_none() {
            self.next = start;
        }
        result
    }

    /// Whether a rule matches here. It takes nothing.
    pub(super) fn sees<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        let start = self.next;
        let result = rule(self);
        self.next = start;
        result.is_some()
    }

    /// An optional part: `kind`, and then what `rule` matches.
    #[inline]
    pub(super) fn after<T>(
        &mut self,
        kind: Kind,
        rule: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.attempt(|parser| {
            parser.eat(kind)?;
            rule(parser)
        })
    }

    /// One or more items, with a separator between them.
    pub(super) fn separated<T>(
        &mut self,
        separator: Kind,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Items<T>> {
        let first = item(self)?;
        Some(self.continued(first, separator, item))
    }

    /// `first`, and the items that follow it after separators.
    pub(super) fn continued<T>(
        &mut self,
        first: T,
        separator: Kind,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Items<T> {
        let mut items = Items::new();
        items.push(first);
        while let Some(next) = self.after(separator, &item) {
            items.push(next);
        }
        items
    }

    /// One item, or a tuple without parentheses.
    pub(super) fn tuple_or_item(
        &mut self,
        item: fn(&mut Self) -> Option<Expr<'a>>,
    ) -> Option<Expr<'a>> {
        let start = self.here();
        let first = item(self)?;
        if !self.at(Kind::Comma) {
            return Some(first);
        }
        let elts = self.rest_of_items(first, item);
        Some(self.node(
            start,
            ExprKind::Tuple {
                elts,
                ctx: Context::Load,
            },
        ))
    }

    /// `first`, the items after it, and any trailing comma.
    pub(super) fn rest_of_items<T: Copy>(
        &mut self,
        first: T,
        item: fn(&mut Self) -> Option<T>,
    ) -> &'a [T] {
        let items = self.continued(first, Kind::Comma, item);
        self.skip(Kind::Comma);
        self.arena.list(&items)
    }

    #[inline]
    pub(super) fn remembered(
        &mut self,
        memo: Memo,
        rule: impl FnOnce(&mut Self) -> Option<Expr<'a>>,
    ) -> Option<Expr<'a>> {
        let key = (memo, self.next);
        let is_repeating = self.pass != Pass::First;
        if is_repeating && let Some(&(result, end)) = self.memos.get(&key) {
            self.next = end;
            return result;
        }
        let result = rule(self);
        if is_repeating {
            self.memos.insert(key, (result, self.next));
        }
        result
    }

    pub(super) fn check_stack(&mut self) -> Option<()> {
        match self.stack.check() {
            Ok(()) => Some(()),
            Err(error) => self.raise(error),
        }
    }
}
