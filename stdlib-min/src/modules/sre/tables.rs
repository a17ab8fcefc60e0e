//! What is worked out about a program so that matching is mostly looking bytes up in tables.
//! Each table is made when it is first needed.

use std::cell::OnceCell;

use super::program::*;

/// For each byte: a bit for each of the positions that it may be at.
pub type ByteTable = [u8; 256];

/// The bytes that the first `length` characters of any match can be, from some instruction on.
pub struct Opening {
    pub table: ByteTable,
    pub length: usize,
    /// The first bytes, if there are few enough for `memchr`.
    pub firsts: Option<[u8; 3]>,
}

/// For one kind of text. In wide text, a byte beyond ASCII says only that a character may match.
pub struct Tables {
    is_wide: bool,
    accepted: Box<[OnceCell<Box<ByteTable>>]>,
    openings: Box<[OnceCell<Box<Opening>>]>,
    exclusive: Box<[OnceCell<bool>]>,
}

/// Where alternatives multiply, an opening is cut short after this many instructions.
const FUEL: usize = 400;

impl Tables {
    pub fn new(program: Program, is_wide: bool) -> Self {
        let count = program.0.len() + 1;
        Self {
            is_wide,
            accepted: (0..count).map(|_| OnceCell::new()).collect(),
            openings: (0..count).map(|_| OnceCell::new()).collect(),
            exclusive: (0..count).map(|_| OnceCell::new()).collect(),
        }
    }

    /// For an instruction that matches one character.
    #[inline(always)]
    pub fn accepted(&self, program: Program, pc: usize) -> &ByteTable {
        self.accepted[pc.min(program.0.len())].get_or_init(|| {
            let may_be_wide = !program.is_ascii(pc);
            let accepts = |byte: usize| {
                if self.is_wide && byte > 127 {
                    may_be_wide
                } else {
                    program.accepts(pc, byte as u32)
                }
            };
            Box::new(std::array::from_fn(|byte| accepts(byte).into()))
        })
    }

    /// That of the whole program has up to eight positions, and any other has up to one.
    #[inline(always)]
    pub fn opening(&self, program: Program, pc: usize) -> &Opening {
        self.openings[pc.min(program.0.len())].get_or_init(|| {
            let mut opening = Box::new(Opening {
                table: [0; 256],
                length: if pc == 0 { 8 } else { 1 },
                firsts: None,
            });
            self.walk(program, pc, 0, &mut opening, &mut { FUEL });
            let firsts: Vec<u8> = (0..=255)
                .filter(|&byte| opening.table[usize::from(byte)] & 1 != 0)
                .collect();
            opening.firsts = (1..=3)
                .contains(&firsts.len())
                .then(|| std::array::from_fn(|index| firsts[index % firsts.len()]));
            opening
        })
    }

    /// Whether what follows the run at `pc` cannot start with one of the run's own characters. Giving
    /// some back is then of no use.
    #[inline(always)]
    pub fn is_exclusive(&self, program: Program, pc: usize) -> bool {
        *self.exclusive[pc.min(program.0.len())].get_or_init(|| {
            let (own, next) = (
                self.accepted(program, pc + 4),
                self.opening(program, program.skip(pc + 1)),
            );
            next.length > 0
                && own
                    .iter()
                    .zip(&next.table)
                    .all(|(own, next)| own & next & 1 == 0)
        })
    }

    /// Adds what the instruction at `pc` accepts at one position.
    fn add(&self, program: Program, pc: usize, position: usize, opening: &mut Opening) {
        if program.word(pc) == LITERAL && program.is_ascii(pc) {
            opening.table[program.word(pc + 1) as usize] |= 1 << position;
            return;
        }
        opening
            .table
            .iter_mut()
            .zip(self.accepted(program, pc))
            .for_each(|(bits, accepts)| *bits |= accepts << position);
        if self.is_wide && !program.is_ascii(pc) {
            opening.length = opening.length.min(position + 1);
        }
    }

    fn walk(
        &self,
        program: Program,
        mut pc: usize,
        mut position: usize,
        opening: &mut Opening,
        fuel: &mut usize,
    ) {
        while position < opening.length {
            *fuel = fuel.saturating_sub(1);
            pc = match program.word(pc) {
                _ if *fuel == 0 => break,
                _ if let Some(next) = program.after_single(pc) => {
                    self.add(program, pc, position, opening);
                    position += 1;
                    next
                }
                FAILURE => return,
                MARK | AT => pc + 2,
                INFO | JUMP | ASSERT | ASSERT_NOT => program.skip(pc + 1),
                BRANCH => {
                    let mut alternative = pc + 1;
                    while program.word(alternative) != 0 {
                        self.walk(program, alternative + 1, position, opening, fuel);
                        alternative = program.skip(alternative);
                    }
                    return;
                }
                REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                    for count in 0..=program.word(pc + 3) {
                        if count >= program.word(pc + 2) {
                            self.walk(program, program.skip(pc + 1), position, opening, fuel);
                        }
                        if position >= opening.length || count == program.word(pc + 3) {
                            break;
                        }
                        self.add(program, pc + 4, position, opening);
                        position += 1;
                    }
                    return;
                }
                REPEAT => {
                    if program.word(pc + 2) == 0 {
                        self.walk(program, program.skip(pc + 1) + 1, position, opening, fuel);
                    }
                    pc + 4
                }
                _ => break,
            };
        }
        opening.length = opening.length.min(position);
    }
}

impl Opening {
    #[inline(always)]
    pub fn allows(&self, text: &[u8], at: usize) -> bool {
        self.length == 0
            || text
                .get(at)
                .is_some_and(|&byte| self.table[usize::from(byte)] & 1 != 0)
    }

    /// The first place from `at` on where all the positions fit, by Baeza-Yates and Gonnet's shift-and.
    #[inline]
    pub fn find(&self, text: &[u8], mut at: usize) -> Option<usize> {
        const STRETCH: usize = 64;
        let Some(last) = self.length.checked_sub(1) else {
            return Some(at);
        };
        let mut alive = 0u8;
        while at < text.len() {
            if let Some([a, b, c]) = self.firsts.filter(|_| alive == 0) {
                at += memchr::memchr3(a, b, c, &text[at..])?;
            }
            for &byte in text[at..].iter().take(STRETCH) {
                alive = (alive << 1 | 1) & self.table[usize::from(byte)];
                if alive & 1 << last != 0 {
                    return Some(at - last);
                }
                at += 1;
            }
        }
        None
    }
}
