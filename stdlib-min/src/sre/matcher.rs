//! A backtracking matcher for the programs that `re._compiler` makes. Positions are byte offsets.

use minipy_vm::prelude::*;

macro_rules! opcodes {
    ($number:expr, $name:ident $($rest:ident)*) => {
        #[allow(dead_code)]
        const $name: u32 = $number;
        opcodes!($number + 1, $($rest)*);
    };
    ($number:expr,) => {};
}

opcodes!(0, FAILURE SUCCESS ANY ANY_ALL ASSERT ASSERT_NOT AT BRANCH CATEGORY CHARSET BIGCHARSET GROUPREF GROUPREF_EXISTS IN INFO
    JUMP LITERAL MARK MAX_UNTIL MIN_UNTIL NOT_LITERAL NEGATE RANGE REPEAT REPEAT_ONE SUBPATTERN MIN_REPEAT_ONE ATOMIC_GROUP
    POSSESSIVE_REPEAT POSSESSIVE_REPEAT_ONE GROUPREF_IGNORE IN_IGNORE LITERAL_IGNORE NOT_LITERAL_IGNORE GROUPREF_LOC_IGNORE
    IN_LOC_IGNORE LITERAL_LOC_IGNORE NOT_LITERAL_LOC_IGNORE GROUPREF_UNI_IGNORE IN_UNI_IGNORE LITERAL_UNI_IGNORE
    NOT_LITERAL_UNI_IGNORE RANGE_UNI_IGNORE);

pub fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

pub fn upper(c: char) -> char {
    c.to_uppercase().next().unwrap_or(c)
}

fn is_word(c: char, unicode: bool) -> bool {
    c == '_' || if unicode { c.is_alphanumeric() } else { c.is_ascii_alphanumeric() }
}

/// Categories come in pairs, of which the odd one is the negation.
fn in_category(category: u32, c: char) -> bool {
    let is_member = match category / 2 {
        0 => c.is_ascii_digit(),
        1 => matches!(c, ' ' | '\t'..='\r'),
        2 | 4 => is_word(c, false),
        5 => minipy_vm::builtins::is_decimal(c),
        6 => c.is_whitespace() || matches!(c, '\x1c'..='\x1f'),
        7 => is_word(c, true),
        _ => c == '\n',
    };
    is_member != (category % 2 == 1)
}

/// A repeat in progress, inside those that `outer` leads to.
#[derive(Clone, Copy)]
struct Repeat<'a> {
    start: usize,
    count: u32,
    /// Where its last iteration began, which stops an endless run of empty ones.
    last: Option<usize>,
    outer: Option<&'a Repeat<'a>>,
}

pub struct Matcher<'a> {
    pub thread: &'a mut Thread,
    pub code: &'a [u32],
    pub text: &'a str,
    /// The starts and ends of groups, and then the last group to end.
    pub marks: Vec<Option<usize>>,
    /// A match that ends here is refused.
    pub forbidden_end: Option<usize>,
    pub must_reach_end: bool,
}

type End = PyResult<Option<usize>>;

impl Matcher<'_> {
    /// A program that is cut short fails, since `FAILURE` is zero.
    #[inline]
    fn word(&self, at: usize) -> u32 {
        self.code.get(at).copied().unwrap_or(FAILURE)
    }

    fn skip(&self, at: usize) -> usize {
        at + self.word(at).max(1) as usize
    }

    fn in_set(&self, mut pc: usize, c: char) -> bool {
        let (point, mut outcome) = (u32::from(c), true);
        let has_bit = |bitmap: usize| self.word(bitmap + (point as usize & 255) / 32) >> (point % 32) & 1 != 0;
        loop {
            let (first, range) = (self.word(pc + 1), self.word(pc + 1)..=self.word(pc + 2));
            let (is_found, size) = match self.word(pc) {
                LITERAL => (point == first, 2),
                CATEGORY => (in_category(first, c), 2),
                RANGE => (range.contains(&point), 3),
                RANGE_UNI_IGNORE => (range.contains(&point) || range.contains(&upper(c).into()), 3),
                CHARSET => (point < 256 && has_bit(pc + 1), 9),
                BIGCHARSET => {
                    let block = self.word(pc + 2 + (point as usize >> 10)).to_le_bytes()[point as usize >> 8 & 3];
                    (point < 65536 && has_bit(pc + 66 + 8 * usize::from(block)), 66 + 8 * first as usize)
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

    /// Matches one character, by the instruction at `pc`.
    #[inline]
    fn single(&self, pc: usize, at: usize) -> Option<usize> {
        let (c, op) = (self.text[at..].chars().next()?, self.word(pc));
        let folded = if op >= GROUPREF_UNI_IGNORE {
            lower(c)
        } else if op >= GROUPREF_IGNORE {
            c.to_ascii_lowercase()
        } else {
            c
        };
        let fits = match op {
            ANY => c != '\n',
            ANY_ALL => true,
            CATEGORY => in_category(self.word(pc + 1), c),
            LITERAL | LITERAL_IGNORE | LITERAL_UNI_IGNORE => u32::from(folded) == self.word(pc + 1),
            NOT_LITERAL | NOT_LITERAL_IGNORE | NOT_LITERAL_UNI_IGNORE => u32::from(folded) != self.word(pc + 1),
            IN | IN_IGNORE | IN_UNI_IGNORE => self.in_set(pc + 2, folded),
            _ => false,
        };
        fits.then_some(at + c.len_utf8())
    }

    fn is_at(&self, place: u32, at: usize) -> bool {
        let (before, rest) = (self.text[..at].chars().next_back(), &self.text[at..]);
        let is_boundary =
            |unicode| before.is_some_and(|c| is_word(c, unicode)) != rest.starts_with(|c| is_word(c, unicode));
        match place {
            0 | 2 => at == 0,
            1 => before.is_none_or(|c| c == '\n'),
            3 | 10 => is_boundary(place == 10),
            4 | 11 => !is_boundary(place == 11),
            5 => rest.is_empty() || rest == "\n",
            6 => rest.is_empty() || rest.starts_with('\n'),
            _ => rest.is_empty(),
        }
    }

    fn group(&self, index: u32) -> Option<&str> {
        let [start, end] = [0, 1].map(|side| self.marks.get(2 * index as usize + side).copied().flatten());
        self.text.get(start?..end?)
    }

    pub fn run(&mut self, at: usize) -> End {
        self.attempt(0, at, None, true)
    }

    /// Leaves the marks as they were, unless it succeeds.
    fn attempt(&mut self, mut pc: usize, mut at: usize, repeat: Option<&Repeat>, is_whole: bool) -> End {
        self.thread.check_stack()?;
        if minipy_vm::poll::is_pending() {
            minipy_vm::poll::service(self.thread)?;
        }
        loop {
            let (op, first) = (self.word(pc), self.word(pc + 1));
            let next = match op {
                SUCCESS => {
                    return Ok(Some(at).filter(|&end| {
                        !is_whole || Some(end) != self.forbidden_end && (!self.must_reach_end || end == self.text.len())
                    }));
                }
                INFO | JUMP => Some((self.skip(pc + 1), at)),
                AT => self.is_at(first, at).then_some((pc + 2, at)),
                ANY | ANY_ALL => self.single(pc, at).map(|after| (pc + 1, after)),
                IN | IN_IGNORE | IN_UNI_IGNORE => self.single(pc, at).map(|after| (self.skip(pc + 1), after)),
                MARK => return self.mark(pc, at, repeat, is_whole),
                BRANCH => {
                    let mut alternative = pc + 1;
                    while self.word(alternative) != 0 {
                        if let Some(end) = self.attempt(alternative + 1, at, repeat, is_whole)? {
                            return Ok(Some(end));
                        }
                        alternative = self.skip(alternative);
                    }
                    None
                }
                REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                    return self.repeat_single(pc, at, repeat, is_whole);
                }
                REPEAT => {
                    return self.attempt(
                        self.skip(pc + 1),
                        at,
                        Some(&Repeat { start: pc, count: 0, last: None, outer: repeat }),
                        is_whole,
                    );
                }
                MAX_UNTIL | MIN_UNTIL => return repeat.map_or(Ok(None), |repeat| self.until(pc, at, repeat, is_whole)),
                ASSERT | ASSERT_NOT | ATOMIC_GROUP | POSSESSIVE_REPEAT => {
                    return self.enclosed(pc, at, repeat, is_whole);
                }
                GROUPREF_EXISTS => {
                    Some((if self.group(first).is_some() { pc + 3 } else { pc + 1 + self.word(pc + 2) as usize }, at))
                }
                GROUPREF | GROUPREF_IGNORE | GROUPREF_UNI_IGNORE => {
                    let repeats = |group: &&str| {
                        self.text.get(at..at + group.len()).is_some_and(|here| {
                            here == *group || op != GROUPREF && here.to_lowercase() == group.to_lowercase()
                        })
                    };
                    self.group(first).filter(repeats).map(|group| (pc + 2, at + group.len()))
                }
                _ => self.single(pc, at).map(|after| (pc + 2, after)),
            };
            let Some(next) = next else { return Ok(None) };
            (pc, at) = next;
        }
    }

    fn mark(&mut self, pc: usize, at: usize, repeat: Option<&Repeat>, is_whole: bool) -> End {
        let last = self.marks.len() - 1;
        let index = (self.word(pc + 1) as usize).min(last);
        let before = (self.marks[index].replace(at), self.marks[last]);
        if index % 2 == 1 {
            self.marks[last] = Some(index / 2 + 1);
        }
        let end = self.attempt(pc + 2, at, repeat, is_whole)?;
        if end.is_none() {
            (self.marks[index], self.marks[last]) = before;
        }
        Ok(end)
    }

    fn repeat_single(&mut self, pc: usize, mut at: usize, repeat: Option<&Repeat>, is_whole: bool) -> End {
        let (op, least, most, tail, mut count) =
            (self.word(pc), self.word(pc + 2), self.word(pc + 3), self.skip(pc + 1), 0);
        while count < if op == MIN_REPEAT_ONE { least } else { most }
            && let Some(after) = self.single(pc + 4, at)
        {
            (at, count) = (after, count + 1);
        }
        while count >= least {
            if let Some(end) = self.attempt(tail, at, repeat, is_whole)? {
                return Ok(Some(end));
            }
            let retry = match op {
                REPEAT_ONE if count > least => {
                    self.text[..at].chars().next_back().map(|c| (at - c.len_utf8(), count - 1))
                }
                MIN_REPEAT_ONE if count < most => self.single(pc + 4, at).map(|after| (after, count + 1)),
                _ => None,
            };
            let Some(retry) = retry else { break };
            (at, count) = retry;
        }
        Ok(None)
    }

    fn until(&mut self, pc: usize, at: usize, repeat: &Repeat, is_whole: bool) -> End {
        let (least, most, is_greedy) =
            (self.word(repeat.start + 2), self.word(repeat.start + 3), self.word(pc) == MAX_UNTIL);
        for goes_again in [is_greedy, !is_greedy] {
            let end = match goes_again {
                true if repeat.count < least || repeat.count < most && repeat.last != Some(at) => {
                    let last = Some(at).filter(|_| repeat.count >= least);
                    self.attempt(
                        repeat.start + 4,
                        at,
                        Some(&Repeat { count: repeat.count + 1, last, ..*repeat }),
                        is_whole,
                    )?
                }
                false if repeat.count >= least => self.attempt(pc + 1, at, repeat.outer, is_whole)?,
                _ => None,
            };
            if end.is_some() {
                return Ok(end);
            }
        }
        Ok(None)
    }

    /// The constructs whose inside is matched on its own, and never tried again.
    fn enclosed(&mut self, pc: usize, at: usize, repeat: Option<&Repeat>, is_whole: bool) -> End {
        let (op, tail, saved) = (self.word(pc), self.skip(pc + 1), self.marks.clone());
        let resumption = match op {
            ATOMIC_GROUP => self.attempt(pc + 2, at, None, false)?.map(|after| (tail, after)),
            POSSESSIVE_REPEAT => {
                let (mut after, mut count) = (at, 0);
                while count < self.word(pc + 3)
                    && let Some(end) = self.attempt(pc + 4, after, None, false)?
                {
                    count += 1;
                    if std::mem::replace(&mut after, end) == end && count >= self.word(pc + 2) {
                        break;
                    }
                }
                (count >= self.word(pc + 2)).then_some((tail + 1, after))
            }
            _ => {
                let behind = std::iter::once(at)
                    .chain(self.text[..at].char_indices().rev().map(|(start, _)| start))
                    .nth(self.word(pc + 2) as usize);
                let holds =
                    behind.map(|start| self.attempt(pc + 3, start, None, false)).transpose()?.flatten().is_some();
                (holds == (op == ASSERT)).then_some((tail, at))
            }
        };
        let end = resumption.map(|(pc, at)| self.attempt(pc, at, repeat, is_whole)).transpose()?.flatten();
        if end.is_none() {
            self.marks = saved;
        }
        Ok(end)
    }
}
