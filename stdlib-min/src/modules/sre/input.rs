//! The text that is being matched, and the steps through it that leave no choice to come back to.
//! Positions are byte offsets.

use minipy_vm::types::CodePoint;

use super::characters::Alphabet;
use super::opcodes::*;
use super::program::{Program, folded};
use super::tables::Tables;

/// Byte offsets.
pub type Span = (usize, usize);

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub program: Program<'a>,
    pub tables: &'a Tables,
    pub text: &'a [u8],
    /// The text is a string that is not ASCII. Otherwise each byte is a character.
    pub is_wide: bool,
}

/// Characters in a row that one instruction matches.
#[derive(Clone, Copy)]
pub struct Run {
    pub end: usize,
    pub count: usize,
}

impl Input<'_> {
    /// The character that starts here, and where it ends.
    #[inline(always)]
    fn after(&self, at: usize) -> Option<(u32, usize)> {
        let first = *self.text.get(at)?;
        if first.is_ascii() || !self.is_wide {
            return Some((first.into(), at + 1));
        }
        let (character, size) = CodePoint::first_in(&self.text[at..])?;
        Some((character.into(), at + size))
    }

    /// Where the character that ends here starts.
    #[inline(always)]
    pub fn before(&self, at: usize) -> Option<usize> {
        if !self.is_wide {
            return at.checked_sub(1);
        }
        self.text[..at]
            .iter()
            .rposition(|&byte| CodePoint::starts_at(byte))
    }

    /// Where this many characters before here start.
    pub fn back(&self, at: usize, count: usize) -> Option<usize> {
        if !self.is_wide {
            return at.checked_sub(count);
        }
        (0..count).try_fold(at, |end, _| self.before(end))
    }

    #[inline(always)]
    pub fn is_inside_character(&self, at: usize) -> bool {
        self.is_wide
            && self
                .text
                .get(at)
                .is_some_and(|&byte| !CodePoint::starts_at(byte))
    }

    /// Whether what is at `pc` could match here, by its first character alone.
    #[inline(always)]
    pub fn may_start(&self, pc: usize, at: usize) -> bool {
        self.tables.opening(self.program, pc).allows(self.text, at)
    }

    /// Matches one character, by the instruction at `pc`.
    #[inline(always)]
    pub fn single(&self, pc: usize, at: usize) -> Option<usize> {
        let first = *self.text.get(at)?;
        if first.is_ascii() || !self.is_wide {
            let table = self.tables.accepted(self.program, pc);
            return (table[usize::from(first)] != 0).then_some(at + 1);
        }
        let (point, end) = self.after(at)?;
        self.program.accepts(pc, point).then_some(end)
    }

    /// Matches as many characters as it can, up to `most`, by the instruction at `pc`.
    #[inline(always)]
    pub fn run(&self, pc: usize, at: usize, most: u32) -> Run {
        let table = self.tables.accepted(self.program, pc);
        let accepts = |byte: u8| table[usize::from(byte)] != 0;
        let most = most as usize;

        let mut run = Run { end: at, count: 0 };
        loop {
            let limit = self.text.len().min(run.end + (most - run.count));
            let rest = &self.text[run.end..limit];
            let bytes = rest.iter().copied();
            let length = if self.is_wide {
                bytes.take_while(|&it| it.is_ascii() && accepts(it)).count()
            } else {
                match self.program.word(pc) {
                    ANY => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                    ANY_ALL => rest.len(),
                    NOT_LITERAL if let Ok(stop) = u8::try_from(self.program.operand(pc)) => {
                        memchr::memchr(stop, rest).unwrap_or(rest.len())
                    }
                    _ => bytes.take_while(|&it| accepts(it)).count(),
                }
            };
            run.end += length;
            run.count += length;

            if !self.is_wide || run.count == most {
                return run;
            }
            let Some(end) = self.single(pc, run.end) else {
                return run;
            };
            run.end = end;
            run.count += 1;
        }
    }

    pub fn is_at(&self, place: u32, at: usize) -> bool {
        let rest = &self.text[at..];
        match place {
            AT_BEGINNING | AT_BEGINNING_STRING => at == 0,
            AT_BEGINNING_LINE => at == 0 || self.text[at - 1] == b'\n',
            AT_BOUNDARY | AT_LOC_BOUNDARY => self.is_boundary(at, Alphabet::Ascii),
            AT_NON_BOUNDARY | AT_LOC_NON_BOUNDARY => !self.is_boundary(at, Alphabet::Ascii),
            AT_UNI_BOUNDARY => self.is_boundary(at, Alphabet::Unicode),
            AT_UNI_NON_BOUNDARY => !self.is_boundary(at, Alphabet::Unicode),
            AT_END => rest.is_empty() || rest == b"\n",
            AT_END_LINE => rest.is_empty() || rest.starts_with(b"\n"),
            _ => rest.is_empty(),
        }
    }

    /// Whether a word starts or ends here.
    #[inline]
    fn is_boundary(&self, at: usize, alphabet: Alphabet) -> bool {
        let byte_at = |at: usize| self.text.get(at).copied().unwrap_or(0);
        let before = byte_at(at.wrapping_sub(1));
        let after = byte_at(at);
        if (before | after).is_ascii() {
            return Alphabet::Ascii.is_word(before.into()) != Alphabet::Ascii.is_word(after.into());
        }

        let is_word_at = |at| {
            self.after(at)
                .is_some_and(|(point, _)| alphabet.is_word(point))
        };
        self.before(at).is_some_and(is_word_at) != is_word_at(at)
    }

    /// Matches again what a group has matched. The opcode tells how case is ignored.
    pub fn again(&self, op: u32, (mut from, end): Span, mut at: usize) -> Option<usize> {
        while from < end {
            let (wanted, after_wanted) = self.after(from)?;
            let (found, after_found) = self.after(at)?;
            if folded(op, wanted) != folded(op, found) {
                return None;
            }
            from = after_wanted;
            at = after_found;
        }
        Some(at)
    }
}
