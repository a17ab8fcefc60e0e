//! What a compiled pattern holds.

use std::cell::OnceCell;

use minipy_vm::prelude::*;

use super::input::Input;
use super::program::Program;
use super::tables::Tables;

pub struct Pattern {
    pub source: Value,
    pub flags: i64,
    pub code: Vec<u32>,
    pub groups: usize,
    /// The number of each group that has a name.
    pub numbers: Ref<Dict>,
    /// The name of each group, or `None`.
    pub names: Ref<Tuple>,
    pub has_back_references: bool,
    pub narrow_tables: OnceCell<Tables>,
    pub wide_tables: OnceCell<Tables>,
}

impl Pattern {
    #[inline(always)]
    pub fn input<'a>(&'a self, text: &'a [u8], is_wide: bool) -> Input<'a> {
        let program = Program(&self.code);
        let tables = if is_wide {
            &self.wide_tables
        } else {
            &self.narrow_tables
        };
        Input {
            program,
            tables: tables.get_or_init(|| Tables::new(program, is_wide)),
            text,
            is_wide,
        }
    }

    /// Whether the character at this index rules a match out. It does for most that a lexer tries.
    #[inline(always)]
    pub fn cannot_start(&self, subject: &Value, index: i64) -> bool {
        let Some(text) = subject
            .exact::<Str>()
            .filter(|_| self.source.is_exactly::<Str>())
        else {
            return false;
        };
        let input = self.input(text.as_bytes(), !text.is_narrow());
        let at = text.offset((index.max(0) as usize).min(text.length()));
        !input.may_start(input.program.first(), at)
    }
}
