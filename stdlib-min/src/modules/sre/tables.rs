//! What is worked out about a program so that matching is mostly looking bytes up in tables.
//! Each table is made when it is first needed.

use std::cell::OnceCell;

use super::opcodes::*;
use super::program::Program;

/// For each byte: a bit for each of the positions that it may be at.
pub type ByteTable = [u8; 256];

/// The bytes that the first `length` characters of any match can be, from some instruction on.
pub struct Opening {
    table: ByteTable,
    length: usize,
    /// The first bytes, if there are few enough for `memchr`.
    firsts: Option<[u8; 3]>,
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
        // One more entry serves for all places past the end.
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
            let accepts = |byte: u8| {
                if self.is_wide && !byte.is_ascii() {
                    may_be_wide
                } else {
                    program.accepts(pc, byte.into())
                }
            };
            Box::new(std::array::from_fn(|byte| accepts(byte as u8).into()))
        })
    }

    /// That of the whole program has up to eight positions, and any other has up to one.
    #[inline(always)]
    pub fn opening(&self, program: Program, pc: usize) -> &Opening {
        self.openings[pc.min(program.0.len())].get_or_init(|| {
            let mut survey = Survey {
                tables: self,
                program,
                table: [0; 256],
                length: if pc == 0 { u8::BITS as usize } else { 1 },
                fuel: FUEL,
            };
            survey.walk(pc, 0);
            Box::new(Opening::new(survey.table, survey.length))
        })
    }

    /// Whether what follows the run at `pc` cannot start with one of the run's own characters. Giving
    /// some back is then of no use.
    #[inline(always)]
    pub fn is_exclusive(&self, program: Program, pc: usize) -> bool {
        *self.exclusive[pc.min(program.0.len())].get_or_init(|| {
            let own = self.accepted(program, program.body(pc));
            let next = self.opening(program, program.tail(pc));
            let is_shared = |byte: u8| own[usize::from(byte)] != 0 && next.may_start_with(byte);
            next.length > 0 && !(0..=u8::MAX).any(is_shared)
        })
    }
}

/// An opening in the making.
struct Survey<'a> {
    tables: &'a Tables,
    program: Program<'a>,
    table: ByteTable,
    length: usize,
    fuel: usize,
}

impl Survey<'_> {
    /// Adds what the instruction at `pc` accepts at one position.
    fn add(&mut self, pc: usize, position: usize) {
        let program = self.program;
        if program.word(pc) == LITERAL && program.is_ascii(pc) {
            self.table[program.operand(pc) as usize] |= 1 << position;
            return;
        }
        for (bits, accepts) in self.table.iter_mut().zip(self.tables.accepted(program, pc)) {
            *bits |= accepts << position;
        }
        // After a character of several bytes, nobody knows which position a byte is at.
        if self.tables.is_wide && !program.is_ascii(pc) {
            self.length = self.length.min(position + 1);
        }
    }

    /// Follows every way that a match can go from `pc`.
    fn walk(&mut self, mut pc: usize, mut position: usize) {
        let program = self.program;
        while position < self.length {
            self.fuel = self.fuel.saturating_sub(1);
            pc = match program.word(pc) {
                _ if self.fuel == 0 => break,
                _ if let Some(next) = program.after_single(pc) => {
                    self.add(pc, position);
                    position += 1;
                    next
                }
                FAILURE => return,
                MARK | AT => pc + 2,
                INFO | JUMP | ASSERT | ASSERT_NOT => program.tail(pc),
                BRANCH => {
                    for alternative in program.alternatives(pc) {
                        self.walk(alternative, position);
                    }
                    return;
                }
                REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                    return self.walk_run(pc, position);
                }
                REPEAT => {
                    if program.least(pc) == 0 {
                        let until = program.tail(pc);
                        self.walk(until + 1, position);
                    }
                    program.body(pc)
                }
                _ => break,
            };
        }
        self.length = self.length.min(position);
    }

    fn walk_run(&mut self, pc: usize, start: usize) {
        let program = self.program;
        for count in 0..=program.most(pc) {
            let position = start + count as usize;
            if count >= program.least(pc) {
                self.walk(program.tail(pc), position);
            }
            if position >= self.length || count == program.most(pc) {
                break;
            }
            self.add(program.body(pc), position);
        }
    }
}

impl Opening {
    fn new(table: ByteTable, length: usize) -> Self {
        let mut opening = Self {
            table,
            length,
            firsts: None,
        };
        let firsts: Vec<u8> = (0..=u8::MAX)
            .filter(|&byte| opening.may_start_with(byte))
            .collect();
        opening.firsts = match firsts[..] {
            [a] => Some([a, a, a]),
            [a, b] => Some([a, b, b]),
            [a, b, c] => Some([a, b, c]),
            _ => None,
        };
        opening
    }

    #[inline(always)]
    fn may_start_with(&self, byte: u8) -> bool {
        self.table[usize::from(byte)] & 1 != 0
    }

    #[inline(always)]
    pub fn allows(&self, text: &[u8], at: usize) -> bool {
        self.length == 0 || text.get(at).is_some_and(|&byte| self.may_start_with(byte))
    }

    /// The first place from `at` on where all the positions fit, by Baeza-Yates and Gonnet's shift-and.
    #[inline]
    pub fn find(&self, text: &[u8], mut at: usize) -> Option<usize> {
        /// How many bytes are stepped through before `memchr` may skip ahead again.
        const STRETCH: usize = 64;

        let Some(last) = self.length.checked_sub(1) else {
            return Some(at);
        };
        // A bit for each position that the latest byte may be at.
        let mut alive = 0u8;
        while at < text.len() {
            if alive == 0
                && let Some([a, b, c]) = self.firsts
            {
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
