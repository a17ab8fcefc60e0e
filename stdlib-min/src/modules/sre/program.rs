//! The programs that `re._compiler` makes, and which characters their instructions accept.

use minipy_vm::types::CodePoint;
use minipy_vm::unicode::{self, Case};

macro_rules! opcodes {
    ($number:expr, $name:ident $($rest:ident)*) => {
        #[allow(dead_code)]
        pub const $name: u32 = $number;
        opcodes!($number + 1, $($rest)*);
    };
    ($number:expr,) => {};
}

opcodes!(0, FAILURE SUCCESS ANY ANY_ALL ASSERT ASSERT_NOT AT BRANCH CATEGORY CHARSET BIGCHARSET GROUPREF GROUPREF_EXISTS IN INFO
    JUMP LITERAL MARK MAX_UNTIL MIN_UNTIL NOT_LITERAL NEGATE RANGE REPEAT REPEAT_ONE SUBPATTERN MIN_REPEAT_ONE ATOMIC_GROUP
    POSSESSIVE_REPEAT POSSESSIVE_REPEAT_ONE GROUPREF_IGNORE IN_IGNORE LITERAL_IGNORE NOT_LITERAL_IGNORE GROUPREF_LOC_IGNORE
    IN_LOC_IGNORE LITERAL_LOC_IGNORE NOT_LITERAL_LOC_IGNORE GROUPREF_UNI_IGNORE IN_UNI_IGNORE LITERAL_UNI_IGNORE
    NOT_LITERAL_UNI_IGNORE RANGE_UNI_IGNORE);

pub fn lower(point: u32) -> u32 {
    CodePoint::new(point).map_or(point, |it| Case::Lower.first_of(it).into())
}

pub fn upper(point: u32) -> u32 {
    CodePoint::new(point).map_or(point, |it| Case::Upper.first_of(it).into())
}

pub fn ascii_lower(point: u32) -> u32 {
    u8::try_from(point).map_or(point, |byte| byte.to_ascii_lowercase().into())
}

#[inline]
pub fn is_word(point: u32, is_unicode: bool) -> bool {
    char::from_u32(point).is_some_and(|c| {
        c == '_'
            || if is_unicode {
                unicode::is_alphanumeric(c.into())
            } else {
                c.is_ascii_alphanumeric()
            }
    })
}

/// The first word of the instructions that compare characters tells how case is ignored.
#[inline]
pub fn folded(op: u32, point: u32) -> u32 {
    if op < GROUPREF_IGNORE {
        point
    } else if op < GROUPREF_UNI_IGNORE || point < 128 {
        ascii_lower(point)
    } else {
        lower(point)
    }
}

/// Categories come in pairs, of which the odd one is the negation.
fn in_category(category: u32, point: u32) -> bool {
    let c = char::from_u32(point).unwrap_or_default();
    let is_member = match category / 2 {
        0 => c.is_ascii_digit(),
        1 => matches!(c, ' ' | '\t'..='\r'),
        2 | 4 => is_word(point, false),
        5 => unicode::is_decimal(c.into()),
        6 => unicode::is_space(c.into()),
        7 => is_word(point, true),
        _ => c == '\n',
    };
    is_member != (category % 2 == 1)
}

#[derive(Clone, Copy)]
pub struct Program<'a>(pub &'a [u32]);

impl Program<'_> {
    /// A program that is cut short fails, since `FAILURE` is zero.
    #[inline]
    pub fn word(self, at: usize) -> u32 {
        self.0.get(at).copied().unwrap_or(FAILURE)
    }

    #[inline]
    pub fn skip(self, at: usize) -> usize {
        at + self.word(at).max(1) as usize
    }

    #[inline]
    fn in_set(self, mut pc: usize, point: u32) -> bool {
        let mut outcome = true;
        let has_bit = |bitmap: usize| {
            self.word(bitmap + (point as usize & 255) / 32) >> (point % 32) & 1 != 0
        };
        loop {
            let (first, range) = (self.word(pc + 1), self.word(pc + 1)..=self.word(pc + 2));
            let (is_found, size) = match self.word(pc) {
                LITERAL => (point == first, 2),
                CATEGORY => (in_category(first, point), 2),
                RANGE => (range.contains(&point), 3),
                RANGE_UNI_IGNORE => (range.contains(&point) || range.contains(&upper(point)), 3),
                CHARSET => (point < 256 && has_bit(pc + 1), 9),
                BIGCHARSET => {
                    let block = self.word(pc + 2 + (point as usize >> 10)).to_le_bytes()
                        [point as usize >> 8 & 3];
                    (
                        point < 65536 && has_bit(pc + 66 + 8 * usize::from(block)),
                        66 + 8 * first as usize,
                    )
                }
                NEGATE => {
                    outcome = !outcome;
                    (false, 1)
                }
                _ => return !outcome,
            };
            if is_found {
                return outcome;
            }
            pc += size;
        }
    }

    /// What follows the instruction at `pc`, if that matches exactly one character.
    #[inline]
    pub fn after_single(self, pc: usize) -> Option<usize> {
        match self.word(pc) {
            ANY | ANY_ALL => Some(pc + 1),
            IN | IN_IGNORE | IN_UNI_IGNORE | IN_LOC_IGNORE => Some(self.skip(pc + 1)),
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

    /// Whether such an instruction matches this character.
    #[inline(never)]
    pub fn accepts(self, pc: usize, point: u32) -> bool {
        let op = self.word(pc);
        match op {
            LITERAL => point == self.word(pc + 1),
            IN => self.in_set(pc + 2, point),
            ANY => point != u32::from(b'\n'),
            ANY_ALL => true,
            CATEGORY => in_category(self.word(pc + 1), point),
            LITERAL_IGNORE | LITERAL_UNI_IGNORE | LITERAL_LOC_IGNORE => {
                folded(op, point) == folded(op, self.word(pc + 1))
            }
            NOT_LITERAL | NOT_LITERAL_IGNORE | NOT_LITERAL_UNI_IGNORE | NOT_LITERAL_LOC_IGNORE => {
                folded(op, point) != folded(op, self.word(pc + 1))
            }
            IN_IGNORE | IN_UNI_IGNORE => self.in_set(pc + 2, folded(op, point)),
            IN_LOC_IGNORE => {
                self.in_set(pc + 2, ascii_lower(point))
                    || point < 128 && self.in_set(pc + 2, upper(point))
            }
            _ => false,
        }
    }

    /// This does not tell instructions from operands, so it errs toward yes.
    pub fn may_refer_back(self) -> bool {
        self.0.iter().any(|&word| {
            matches!(
                word,
                GROUPREF | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE | GROUPREF_UNI_IGNORE
            )
        })
    }

    /// Whether such an instruction surely matches nothing beyond ASCII.
    pub fn is_ascii(self, pc: usize) -> bool {
        let mut item = pc + 2;
        while self.word(pc) == IN {
            item += match self.word(item) {
                LITERAL if self.word(item + 1) < 128 => 2,
                RANGE if self.word(item + 2) < 128 => 3,
                CHARSET if (5..9).all(|half| self.word(item + half) == 0) => 9,
                other => return other == FAILURE,
            };
        }
        self.word(pc) == LITERAL && self.word(pc + 1) < 128
    }
}
