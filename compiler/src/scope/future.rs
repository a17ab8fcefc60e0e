//! `from __future__` imports.

use crate::error::{CompileError, Result, Stage};
use crate::options::CompileFlags;
use crate::tree::{Alias, Block, Root, Stmt, StmtKind, docstring};

/// These have long been the rule.
const SETTLED_FEATURES: [&str; 8] = [
    "nested_scopes",
    "generators",
    "division",
    "absolute_import",
    "with_statement",
    "print_function",
    "unicode_literals",
    "generator_stop",
];

#[derive(Default)]
pub(super) struct Futures<'a> {
    pub flags: CompileFlags,
    /// The imports at the start of the module, which is the only place for them.
    pub preamble: Block<'a>,
}

/// What the statement imports from `__future__`, if it is such an import.
pub(super) fn features<'a>(statement: &Stmt<'a>) -> Option<&'a [Alias<'a>]> {
    match statement.kind {
        StmtKind::ImportFrom {
            module: Some("__future__"),
            names,
            level: None | Some(0),
        } => Some(names),
        _ => None,
    }
}

pub(super) fn find<'a>(root: &Root<'a>) -> Result<Futures<'a>> {
    let (Root::Module { body, .. } | Root::Interactive { body }) = *root else {
        return Ok(Futures::default());
    };
    let body = &body[usize::from(docstring(body).is_some())..];
    let preamble = &body[..body.iter().map_while(features).count()];
    let mut flags = CompileFlags::empty();
    for alias in preamble.iter().filter_map(features).flatten() {
        let refusal =
            |message: &str| Err(CompileError::syntax(Stage::Analysis, alias.span, message));
        match alias.name {
            "annotations" => flags |= CompileFlags::FUTURE_ANNOTATIONS,
            "barry_as_FLUFL" => flags |= CompileFlags::FUTURE_BARRY_AS_BDFL,
            "braces" => return refusal("not a chance"),
            name if SETTLED_FEATURES.contains(&name) => {}
            name => return refusal(&format!("future feature {name} is not defined")),
        }
    }
    Ok(Futures { flags, preamble })
}
