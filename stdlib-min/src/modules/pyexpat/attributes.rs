//! The values of attributes, in which references are replaced and all white space becomes spaces.

use std::collections::HashSet;

use expat_rs::{Attr, Token};
use minipy_vm::prelude::*;

use super::scanner::{lexer_of, predefined, with_line_feeds};

/// Up to this many attributes are compared each with each.
const FEW: usize = 8;

pub fn is_literal(written: &str) -> bool {
    !written.contains(['&', '\t', '\n', '\r'])
}

/// Texts, with the name of a declared entity between each two.
pub fn parts(written: &str) -> Option<Vec<Value>> {
    let written = with_line_feeds(written);
    let mut rest = &*written;
    let mut parts = Vec::new();
    let mut text = String::new();
    while let Some(special) = rest.find(['&', '<', '\t', '\n']) {
        text.push_str(&rest[..special]);
        rest = &rest[special..];
        if let Some(after) = rest.strip_prefix(['\t', '\n']) {
            text.push(' ');
            rest = after;
            continue;
        }

        let reference;
        (reference, rest) = rest.split_at(rest.find(';')? + 1);
        match lexer_of(reference).next_token().ok()?? {
            Token::CharRef(character) => text.push(character),
            Token::EntityRef(name) => match predefined(name) {
                Some(character) => text.push(character),
                None => parts.extend([std::mem::take(&mut text).into(), name.into()]),
            },
            _ => return None,
        }
    }
    text.push_str(rest);
    parts.push(text.into());
    Some(parts)
}

/// The first attribute that has the name of an earlier one.
pub fn repeated<'a>(attributes: &'a [Attr<'a>]) -> Option<&'a Attr<'a>> {
    if attributes.len() <= FEW {
        let is_repeat = |&(place, it): &(usize, &Attr)| {
            attributes[..place]
                .iter()
                .any(|other| other.name == it.name)
        };
        return attributes
            .iter()
            .enumerate()
            .find(is_repeat)
            .map(|(_, it)| it);
    }
    let mut seen = HashSet::new();
    attributes.iter().find(|it| !seen.insert(it.name))
}
