//! `_sre`: compiled patterns and their matches. The library's `re` does the compiling.
//!
//! From the bottom: [`program`] reads the compiled code, [`tables`] turns it into tables of bytes,
//! [`input`] and [`matcher`] run it, and [`scanner`] finds one match after another for [`pattern`].

mod characters;
mod compiled;
mod found;
mod input;
mod matcher;
mod opcodes;
mod pattern;
mod program;
mod scanner;
mod subject;
mod tables;
mod template;

use std::cell::OnceCell;

use characters::Alphabet;
use compiled::Pattern;
use minipy_vm::prelude::*;
use program::Program;

/// The version of the opcodes, which `re` checks.
const MAGIC: u32 = 20_230_612;
/// Each match has two marks for each group, so a hand-made pattern may not claim more than this.
const MOST_GROUPS: i64 = 1 << 24;

pub fn module() -> Namespace {
    Namespace::new("_sre")
        .functions(CompilerSupport::NATIVES)
        .values([
            ("MAGIC", MAGIC),
            ("CODESIZE", size_of::<u32>() as u32),
            ("MAXREPEAT", opcodes::UNBOUNDED),
            ("MAXGROUPS", u32::MAX / 4),
        ])
}

struct CompilerSupport;

#[natives]
impl CompilerSupport {
    /// Make a pattern from the code that re._compiler has made for its source.
    fn compile(
        thread: &mut Thread,
        pattern: &Value,
        flags: i64,
        code: &Obj<List>,
        groups: i64,
        groupindex: &Obj<Dict>,
        indexgroup: &Obj<Tuple>,
    ) -> PyResult<Ref<Pattern>> {
        let word = |item: &Value| u32::try_from(item.as_i64()?).ok();
        let Some(code) = code
            .items(thread)
            .iter()
            .map(word)
            .collect::<Option<Vec<_>>>()
        else {
            raise!(OverflowError, "regular expression code size limit exceeded");
        };
        Ok(Ref::new(Pattern {
            source: pattern.clone(),
            flags,
            has_back_references: Program(&code).may_refer_back(),
            code,
            groups: groups.clamp(0, MOST_GROUPS) as usize,
            numbers: groupindex.to_ref(),
            names: indexgroup.to_ref(),
            narrow_tables: OnceCell::new(),
            wide_tables: OnceCell::new(),
        }))
    }

    /// Make a template from a list of texts and the numbers of groups, in turn.
    // That list is already what `Template` holds.
    fn template(_pattern: &Value, items: &Value) -> Value {
        items.clone()
    }

    /// Return whether a code point is that of an ASCII letter.
    #[leaf]
    fn ascii_iscased(character: i32) -> bool {
        Alphabet::Ascii.is_cased(character as u32)
    }

    /// Return a code point in lower case, if it is that of an ASCII letter.
    #[leaf]
    fn ascii_tolower(character: i32) -> u32 {
        Alphabet::Ascii.lower(character as u32)
    }

    /// Return whether a code point has another case.
    #[leaf]
    fn unicode_iscased(character: i32) -> bool {
        Alphabet::Unicode.is_cased(character as u32)
    }

    /// Return a code point in lower case.
    #[leaf]
    fn unicode_tolower(character: i32) -> u32 {
        Alphabet::Unicode.lower(character as u32)
    }
}
