//! `import` and `from … import`.

use super::Parser;
use crate::lexer::Kind;
use crate::options::CompileFlags;
use crate::tree::{Alias, StmtKind};

impl<'a> Parser<'a> {
    pub(super) fn import(&mut self) -> Option<StmtKind<'a>> {
        let keyword = self.take();
        self.suspect(|parser| {
            parser.separated(Kind::Comma, Self::dotted_name)?;
            parser.after(Kind::From, Self::dotted_name)?;
            parser.mistake_from(
                keyword.span,
                "Did you mean to use 'from ... import ...' instead?",
            )
        });
        self.suspect(Self::explain_missing_names);
        let names = self.separated(Kind::Comma, |parser| parser.alias(Self::dotted_name))?;
        Some(StmtKind::Import {
            names: self.arena.list(&names),
        })
    }

    pub(super) fn import_from(&mut self) -> Option<StmtKind<'a>> {
        self.take();
        let mut level = 0;
        while self.at_any(&[Kind::Dot, Kind::Ellipsis]) {
            let dots = self.take();
            level += self.text_of(dots).len() as i32;
        }
        let module = if level > 0 && self.at(Kind::Import) {
            None
        } else {
            Some(self.dotted_name()?)
        };
        let names = self.after(Kind::Import, Self::imported_names)?;
        if level == 0
            && module == Some("__future__")
            && names.iter().any(|alias| alias.name == "barry_as_FLUFL")
        {
            self.options.flags |= CompileFlags::FUTURE_BARRY_AS_BDFL;
        }
        Some(StmtKind::ImportFrom {
            module,
            names,
            level: Some(level),
        })
    }

    fn imported_names(&mut self) -> Option<&'a [Alias<'a>]> {
        if let Some(star) = self.eat(Kind::Star) {
            return Some(self.arena.list(&[Alias {
                name: "*",
                asname: None,
                span: star.span,
            }]));
        }
        self.suspect(Self::explain_missing_names);
        let is_parenthesized = self.skip(Kind::LeftParen);
        let names = self.separated(Kind::Comma, |parser| parser.alias(Self::name))?;
        let has_comma = self.skip(Kind::Comma);
        if is_parenthesized {
            self.eat(Kind::RightParen)?;
        } else if has_comma {
            self.eat(Kind::Newline)?;
            return self
                .mistake_at_furthest("trailing comma not allowed without surrounding parentheses");
        }
        Some(self.arena.list(&names))
    }

    fn explain_missing_names(&mut self) -> Option<()> {
        let newline = self.eat(Kind::Newline)?;
        self.mistake_from(newline.span, "Expected one or more names after 'import'")
    }

    fn alias(&mut self, name: fn(&mut Self) -> Option<&'a str>) -> Option<Alias<'a>> {
        let start = self.here();
        let name = name(self)?;
        self.suspect(|parser| {
            parser.eat(Kind::As)?;
            let is_name = [
                Kind::Comma,
                Kind::RightParen,
                Kind::Semicolon,
                Kind::Newline,
            ]
            .into_iter()
            .any(|end| parser.at_name_before(end));
            if is_name {
                return None;
            }
            let target = parser.expression()?;
            parser.mistake(
                target.span,
                format!("cannot use {} as import target", target.describe()),
            )
        });
        let asname = self.after(Kind::As, Self::name);
        Some(Alias {
            name,
            asname,
            span: self.span_from(start),
        })
    }

    fn dotted_name(&mut self) -> Option<&'a str> {
        let parts = self.separated(Kind::Dot, Self::name)?;
        Some(self.arena.text(&parts.join(".")))
    }
}
