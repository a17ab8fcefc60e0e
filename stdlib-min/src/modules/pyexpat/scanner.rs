//! Turning a stretch of a document into tuples, one for each token.

use std::borrow::Cow;

use expat_rs::{Attr, Edition, Lexer, Token, XmlError};
use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::attributes;

const BYTE_ORDER_MARK: char = '\u{FEFF}';
/// The tokenizer refuses a keyword that has been cut short. None has this many bytes.
const LONGER_THAN_KEYWORDS: usize = 16;

/// Each says what its two details are.
#[derive(Clone, Copy)]
pub enum Kind {
    /// The text.
    Text,
    /// The name, and a list of the attributes' names and values.
    Start,
    /// As `Start`, but an attribute may be about namespaces, or have a list of parts for its value.
    InvolvedStart,
    /// The name. It has no length if it ends an empty element.
    End,
    /// The character that a reference stands for.
    Character,
    /// The name of an entity.
    Reference,
    /// The text.
    Cdata,
    /// The text.
    Comment,
    /// The target and the text.
    Instruction,
    Doctype,
    /// What is left of the text, which needs more to be a token.
    Partial,
    /// A token that is malformed where it ends.
    Malformed,
    /// A start tag, which ends at an attribute that it already has.
    Repetitive,
}

impl Kind {
    pub const NAMES: [(&str, Self); 13] = [
        ("TEXT", Self::Text),
        ("START", Self::Start),
        ("INVOLVED_START", Self::InvolvedStart),
        ("END", Self::End),
        ("CHARACTER", Self::Character),
        ("REFERENCE", Self::Reference),
        ("CDATA", Self::Cdata),
        ("COMMENT", Self::Comment),
        ("INSTRUCTION", Self::Instruction),
        ("DOCTYPE", Self::Doctype),
        ("PARTIAL", Self::Partial),
        ("MALFORMED", Self::Malformed),
        ("REPETITIVE", Self::Repetitive),
    ];
}

/// What follows the stretch, which decides how much of any text at its end is a token.
#[derive(Clone, Copy)]
pub enum Sequel {
    AtHand,
    Awaited,
    Nothing,
}

impl Sequel {
    pub const NAMES: [(&str, Self); 3] = [
        ("MORE_AT_HAND", Self::AtHand),
        ("MORE_AWAITED", Self::Awaited),
        ("NO_MORE", Self::Nothing),
    ];

    /// The part of the last text that what follows cannot change.
    fn settled(self, text: &str) -> &str {
        match self {
            Self::AtHand => "",
            Self::Awaited => {
                let unsettled = ["\r", "]]", "]"];
                let before = unsettled.iter().find_map(|end| text.strip_suffix(end));
                before.unwrap_or(text)
            }
            Self::Nothing => text,
        }
    }
}

impl FromArg<'_> for Sequel {
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        match Self::NAMES.get(protocol::index(thread, value)? as usize) {
            Some(&(_, sequel)) => Ok(sequel),
            None => raise!(ValueError, "there is no such sequel"),
        }
    }
}

/// Expat has the names of the fourth edition of XML.
pub fn lexer_of(text: &str) -> Lexer<'_> {
    Lexer::new(text).with_edition(Edition::Fourth)
}

pub fn predefined(entity: &str) -> Option<char> {
    match entity {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => None,
    }
}

pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        return text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text.into()
}

fn text_value(text: &str) -> Value {
    Value::from(&*with_line_feeds(text))
}

pub struct Scanner<'a> {
    text: &'a str,
    is_ascii: bool,
    names: &'a Dict,
    /// Where the last token ended, in bytes of `text`.
    offset: usize,
    /// The same place, as an index of the caller's string.
    index: usize,
    tokens: Vec<Value>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, base: usize, names: &'a Dict) -> Self {
        Self {
            text,
            is_ascii: text.is_ascii(),
            names,
            offset: 0,
            index: base,
            tokens: Vec::new(),
        }
    }

    pub fn scan(mut self, thread: &mut Thread, sequel: Sequel) -> PyResult<Vec<Value>> {
        // The tokenizer would skip one, but here it is not at the start of a document.
        let rest = self.text.trim_start_matches(BYTE_ORDER_MARK);
        let skipped = self.text.len() - rest.len();
        if skipped > 0 {
            self.add(
                Kind::Text,
                skipped,
                self.text[..skipped].into(),
                Value::NONE,
            );
        }

        let mut lexer = lexer_of(rest);
        loop {
            self.tokens.try_reserve(2)?;
            let outcome = lexer.next_token();
            let end = skipped + lexer.position().byte_offset;
            match outcome {
                Ok(None) => break,
                Ok(Some(Token::Text(text))) if end == self.text.len() => {
                    self.add_last_text(sequel.settled(text));
                }
                Ok(Some(token)) => {
                    if let Some(attribute) = repeated_attribute(&token) {
                        self.mark(Kind::Repetitive, skipped + attribute.pos.byte_offset);
                        break;
                    }
                    self.add_token(thread, token, end)?;
                }
                Err(error) => {
                    self.add_failure(&error, skipped + error.position().byte_offset);
                    break;
                }
            }
        }
        Ok(self.tokens)
    }

    fn add(&mut self, kind: Kind, end: usize, first: Value, second: Value) {
        let start = self.index;
        let written = &self.text[self.offset..end];
        self.index += match self.is_ascii {
            true => written.len(),
            false => written.chars().count(),
        };
        self.offset = end;
        let fields = [
            (kind as i32).into(),
            start.into(),
            self.index.into(),
            first,
            second,
        ];
        self.tokens.push(Tuple::new(fields).into());
    }

    fn mark(&mut self, kind: Kind, end: usize) {
        self.add(kind, end, Value::NONE, Value::NONE);
    }

    fn add_last_text(&mut self, settled: &str) {
        if !settled.is_empty() {
            self.add(
                Kind::Text,
                self.offset + settled.len(),
                text_value(settled),
                Value::NONE,
            );
        }
        if self.offset < self.text.len() {
            self.mark(Kind::Partial, self.text.len());
        }
    }

    fn add_failure(&mut self, error: &XmlError, place: usize) {
        let unread = &self.text[place..];
        let token = &self.text[self.offset..];
        let has_keywords = token.starts_with("<!") || token.starts_with("<?");
        let may_be_keyword =
            has_keywords && unread.len() < LONGER_THAN_KEYWORDS && !unread.contains('>');
        if unread.is_empty() || may_be_keyword || matches!(error, XmlError::UnexpectedEof { .. }) {
            self.mark(Kind::Partial, self.text.len());
        } else {
            self.mark(Kind::Malformed, place);
        }
    }

    fn add_token(&mut self, thread: &mut Thread, token: Token, end: usize) -> PyResult<()> {
        let character = |character: char| (Kind::Character, String::from(character).into());
        let mut second = Value::NONE;
        let (kind, first) = match token {
            Token::StartTag { name, attributes } => {
                return self.add_start(thread, name, &attributes, end).map(drop);
            }
            Token::EmptyTag { name, attributes } => {
                (Kind::End, self.add_start(thread, name, &attributes, end)?)
            }
            Token::EndTag(name) => (Kind::End, self.shared(thread, name)?),
            Token::Text(text) => (Kind::Text, text_value(text)),
            Token::CData(text) => (Kind::Cdata, text_value(text)),
            Token::Comment(text) => (Kind::Comment, text_value(text)),
            Token::ProcessingInstruction { target, body } => {
                second = text_value(body);
                (Kind::Instruction, self.shared(thread, target)?)
            }
            Token::CharRef(meant) => character(meant),
            Token::EntityRef(name) => match predefined(name) {
                Some(meant) => character(meant),
                None => (Kind::Reference, name.into()),
            },
            Token::Doctype { .. } => (Kind::Doctype, Value::NONE),
            // An XML declaration in its right place has been taken off already.
            _ => (Kind::Malformed, Value::NONE),
        };
        self.add(kind, end, first, second);
        Ok(())
    }

    /// Gives the element's name.
    fn add_start(
        &mut self,
        thread: &mut Thread,
        name: &str,
        attributes: &[Attr],
        end: usize,
    ) -> PyResult {
        let mut kind = Kind::Start;
        let mut listed = Vec::with_capacity(2 * attributes.len());
        for attribute in attributes {
            if attribute.name == "xmlns" || attribute.name.contains(':') {
                kind = Kind::InvolvedStart;
            }
            listed.push(self.shared(thread, attribute.name)?);
            if attributes::is_literal(attribute.value) {
                listed.push(attribute.value.into());
                continue;
            }
            let mut parts = attributes::parts(attribute.value).expect("it has been tokenized");
            if parts.len() == 1 {
                listed.append(&mut parts);
            } else {
                kind = Kind::InvolvedStart;
                listed.push(parts.into());
            }
        }
        let name = self.shared(thread, name)?;
        self.add(kind, end, name.clone(), listed.into());
        Ok(name)
    }

    fn shared(&self, thread: &mut Thread, name: &str) -> PyResult {
        let name = Value::from(name);
        self.names.get_or_insert(thread, &name, name.clone())
    }
}

fn repeated_attribute<'a>(token: &'a Token) -> Option<&'a Attr<'a>> {
    match token {
        Token::StartTag { attributes, .. } | Token::EmptyTag { attributes, .. } => {
            attributes::repeated(attributes)
        }
        _ => None,
    }
}
