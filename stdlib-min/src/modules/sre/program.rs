//! The programs that `re._compiler` makes, and which characters their instructions accept.
//!
//! A program is an array of words. An instruction of no fixed size has, after its opcode, the distance
//! from there to what follows it:
//!
//! ```text
//! LITERAL character            MARK index                  AT place
//! IN distance items… FAILURE   BRANCH (distance body…)… 0  ASSERT distance behind body… SUCCESS
//! REPEAT_ONE distance least most body… SUCCESS             REPEAT distance least most body… MAX_UNTIL
//! ```

use super::characters::{Alphabet, is_in_category};
use super::opcodes::*;

const FIRST_NON_ASCII: u32 = 128;
/// A bitmap has a bit for each of 256 characters.
const BITMAP_WORDS: usize = 256 / u32::BITS as usize;
/// `BIGCHARSET` has a byte for each 256 characters up to U+FFFF, which says which bitmap is theirs.
const BITMAP_INDEX_WORDS: usize = 256 / size_of::<u32>();

/// A character as an instruction compares it. The opcodes are in order of how they ignore case.
#[inline]
pub fn folded(op: u32, point: u32) -> u32 {
    match op {
        ..GROUPREF_IGNORE => point,
        GROUPREF_IGNORE..GROUPREF_UNI_IGNORE => Alphabet::Ascii.lower(point),
        _ => Alphabet::Unicode.lower(point),
    }
}

#[derive(Clone, Copy)]
pub struct Program<'a>(pub &'a [u32]);

/// The parts of the instruction at `pc`.
impl Program<'_> {
    /// A program that is cut short fails, since `FAILURE` is zero.
    #[inline]
    pub fn word(self, pc: usize) -> u32 {
        self.0.get(pc).copied().unwrap_or(FAILURE)
    }

    #[inline]
    pub fn operand(self, pc: usize) -> u32 {
        self.word(pc + 1)
    }

    /// Where the distance at `pc` leads.
    #[inline]
    pub fn skip(self, pc: usize) -> usize {
        pc + self.word(pc).max(1) as usize
    }

    /// The first instruction that matches anything.
    #[inline]
    pub fn first(self) -> usize {
        if self.word(0) == INFO {
            self.tail(0)
        } else {
            0
        }
    }

    /// What follows an instruction of no fixed size.
    #[inline]
    pub fn tail(self, pc: usize) -> usize {
        self.skip(pc + 1)
    }

    /// How often a repeat must match.
    #[inline]
    pub fn least(self, pc: usize) -> u32 {
        self.word(pc + 2)
    }

    /// How often a repeat may match.
    #[inline]
    pub fn most(self, pc: usize) -> u32 {
        self.word(pc + 3)
    }

    /// What a repeat repeats.
    #[inline]
    pub fn body(self, pc: usize) -> usize {
        pc + 4
    }

    /// The starts of the choices of a `BRANCH`.
    #[inline]
    pub fn alternatives(self, pc: usize) -> impl Iterator<Item = usize> {
        let mut next = pc + 1;
        std::iter::from_fn(move || {
            if self.word(next) == 0 {
                return None;
            }
            let start = next + 1;
            next = self.skip(next);
            Some(start)
        })
    }

    /// What follows the instruction, if that matches exactly one character.
    #[inline]
    pub fn after_single(self, pc: usize) -> Option<usize> {
        match self.word(pc) {
            ANY | ANY_ALL => Some(pc + 1),
            IN | IN_IGNORE | IN_UNI_IGNORE | IN_LOC_IGNORE => Some(self.tail(pc)),
            LITERAL
            | LITERAL_IGNORE
            | LITERAL_UNI_IGNORE
            | LITERAL_LOC_IGNORE
            | CATEGORY
            | NOT_LITERAL
            | NOT_LITERAL_IGNORE
            | NOT_LITERAL_UNI_IGNORE
            | NOT_LITERAL_LOC_IGNORE => Some(pc + 2),
            _ => None,
        }
    }
}

/// The instructions that match one character.
impl Program<'_> {
    #[inline(never)]
    pub fn accepts(self, pc: usize, point: u32) -> bool {
        let op = self.word(pc);
        let set = pc + 2;
        match op {
            LITERAL => point == self.operand(pc),
            IN => self.is_in_set(set, point),
            ANY => point != u32::from(b'\n'),
            ANY_ALL => true,
            CATEGORY => is_in_category(self.operand(pc), point),
            LITERAL_IGNORE | LITERAL_UNI_IGNORE | LITERAL_LOC_IGNORE => {
                folded(op, point) == folded(op, self.operand(pc))
            }
            NOT_LITERAL | NOT_LITERAL_IGNORE | NOT_LITERAL_UNI_IGNORE | NOT_LITERAL_LOC_IGNORE => {
                folded(op, point) != folded(op, self.operand(pc))
            }
            IN_IGNORE | IN_UNI_IGNORE => self.is_in_set(set, folded(op, point)),
            IN_LOC_IGNORE => {
                self.is_in_set(set, Alphabet::Ascii.lower(point))
                    || self.is_in_set(set, Alphabet::Ascii.upper(point))
            }
            _ => false,
        }
    }

    #[inline]
    fn is_in_set(self, mut item: usize, point: u32) -> bool {
        let [low_byte, high_byte, ..] = point.to_le_bytes().map(usize::from);
        let has_bit = |bitmap: usize| {
            let word = self.word(bitmap + low_byte / u32::BITS as usize);
            word >> (point % u32::BITS) & 1 != 0
        };

        let mut is_negated = false;
        loop {
            let operand = self.operand(item);
            let range = operand..=self.word(item + 2);
            let (is_found, size) = match self.word(item) {
                LITERAL => (point == operand, 2),
                CATEGORY => (is_in_category(operand, point), 2),
                RANGE => (range.contains(&point), 3),
                RANGE_UNI_IGNORE => {
                    let upper = Alphabet::Unicode.upper(point);
                    (range.contains(&point) || range.contains(&upper), 3)
                }
                CHARSET => (point <= 0xFF && has_bit(item + 1), 1 + BITMAP_WORDS),
                BIGCHARSET => {
                    let index = item + 2;
                    let number = self.word(index + high_byte / 4).to_le_bytes()[high_byte % 4];
                    let bitmap = |number| index + BITMAP_INDEX_WORDS + number * BITMAP_WORDS;
                    let is_found = point <= 0xFFFF && has_bit(bitmap(usize::from(number)));
                    (is_found, bitmap(operand as usize) - item)
                }
                NEGATE => {
                    is_negated = !is_negated;
                    (false, 1)
                }
                _ => return is_negated,
            };
            if is_found {
                return !is_negated;
            }
            item += size;
        }
    }

    /// Whether it surely matches nothing beyond ASCII.
    pub fn is_ascii(self, pc: usize) -> bool {
        match self.word(pc) {
            LITERAL => self.operand(pc) < FIRST_NON_ASCII,
            IN => self.is_ascii_set(pc + 2),
            _ => false,
        }
    }

    fn is_ascii_set(self, mut item: usize) -> bool {
        loop {
            let mut upper_half =
                (BITMAP_WORDS / 2..BITMAP_WORDS).map(|at| self.word(item + 1 + at));
            item += match self.word(item) {
                LITERAL if self.operand(item) < FIRST_NON_ASCII => 2,
                RANGE if self.word(item + 2) < FIRST_NON_ASCII => 3,
                CHARSET if upper_half.all(|word| word == 0) => 1 + BITMAP_WORDS,
                other => return other == FAILURE,
            };
        }
    }
}

impl Program<'_> {
    /// This does not tell instructions from operands, so it errs toward yes.
    pub fn may_refer_back(self) -> bool {
        self.0.iter().any(|&word| {
            matches!(
                word,
                GROUPREF | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE | GROUPREF_UNI_IGNORE
            )
        })
    }
}
