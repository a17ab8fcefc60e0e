//! A backtracking matcher for the programs that `re._compiler` makes. Positions are byte offsets.

use minipy_vm::builtins::unicode;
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

pub fn lower(point: u32) -> u32 {
    char::from_u32(point).and_then(|c| c.to_lowercase().next()).map_or(point, u32::from)
}

pub fn upper(point: u32) -> u32 {
    char::from_u32(point).and_then(|c| c.to_uppercase().next()).map_or(point, u32::from)
}

pub fn ascii_lower(point: u32) -> u32 {
    u8::try_from(point).map_or(point, |byte| byte.to_ascii_lowercase().into())
}

#[inline]
fn is_word(point: u32, is_unicode: bool) -> bool {
    char::from_u32(point)
        .is_some_and(|c| c == '_' || if is_unicode { unicode::is_alphanumeric(c) } else { c.is_ascii_alphanumeric() })
}

/// The first word of the instructions that compare characters tells how case is ignored.
#[inline]
fn folded(op: u32, point: u32) -> u32 {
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
        5 => unicode::is_decimal(c),
        6 => unicode::is_space(c),
        7 => is_word(point, true),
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
    pub text: &'a [u8],
    /// The text is UTF-8 and not ASCII. Otherwise each byte is a character.
    pub is_wide: bool,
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

    /// The character that starts here, and where it ends.
    #[inline(always)]
    fn after(&self, at: usize) -> Option<(u32, usize)> {
        match *self.text.get(at)? {
            first if first.is_ascii() || !self.is_wide => Some((first.into(), at + 1)),
            first => {
                let end = at + first.leading_ones() as usize;
                Some((code_point(str::from_utf8(self.text.get(at..end)?).ok()?.chars().next()?), end))
            }
        }
    }

    /// Where the character that ends here starts.
    #[inline(always)]
    fn before(&self, at: usize) -> Option<usize> {
        self.text[..at].iter().rposition(|&byte| !self.is_wide || byte & 0xC0 != 0x80)
    }

    #[inline]
    fn in_set(&self, mut pc: usize, point: u32) -> bool {
        let mut outcome = true;
        let has_bit = |bitmap: usize| self.word(bitmap + (point as usize & 255) / 32) >> (point % 32) & 1 != 0;
        loop {
            let (first, range) = (self.word(pc + 1), self.word(pc + 1)..=self.word(pc + 2));
            let (is_found, size) = match self.word(pc) {
                LITERAL => (point == first, 2),
                CATEGORY => (in_category(first, point), 2),
                RANGE => (range.contains(&point), 3),
                RANGE_UNI_IGNORE => (range.contains(&point) || range.contains(&upper(point)), 3),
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
    #[inline(always)]
    fn single(&self, pc: usize, at: usize) -> Option<usize> {
        let ((point, end), op) = (self.after(at)?, self.word(pc));
        let fits = match op {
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
                self.in_set(pc + 2, ascii_lower(point)) || point < 128 && self.in_set(pc + 2, upper(point))
            }
            _ => false,
        };
        fits.then_some(end)
    }

    /// Whether what follows `pc` could match here, by its first instruction alone.
    #[inline(always)]
    fn may_start(&self, pc: usize, at: usize) -> bool {
        !matches!(self.word(pc), LITERAL | IN) || self.single(pc, at).is_some()
    }

    fn is_at(&self, place: u32, at: usize) -> bool {
        let (before, rest) = (self.before(at).and_then(|start| self.after(start)), &self.text[at..]);
        let is_boundary = |is_unicode| {
            before.is_some_and(|(point, _)| is_word(point, is_unicode))
                != self.after(at).is_some_and(|(point, _)| is_word(point, is_unicode))
        };
        match place {
            0 | 2 => at == 0,
            1 => at == 0 || self.text[at - 1] == b'\n',
            3 | 8 | 10 => is_boundary(place == 10),
            4 | 9 | 11 => !is_boundary(place == 11),
            5 => rest.is_empty() || rest == b"\n",
            6 => rest.is_empty() || rest.starts_with(b"\n"),
            _ => rest.is_empty(),
        }
    }

    fn group(&self, index: u32) -> Option<(usize, usize)> {
        let [start, end] = [0, 1].map(|side| self.marks.get(2 * index as usize + side).copied().flatten());
        start.zip(end).filter(|(start, end)| start <= end)
    }

    /// Matches again what a group has matched.
    fn again(&self, op: u32, (mut from, end): (usize, usize), mut at: usize) -> Option<usize> {
        while from < end {
            let ((wanted, after_wanted), (found, after_found)) = (self.after(from)?, self.after(at)?);
            (from, at) = (folded(op, wanted) == folded(op, found)).then_some((after_wanted, after_found))?;
        }
        Some(at)
    }

    pub fn run(&mut self, at: usize) -> End {
        self.attempt(0, at, None, true)
    }

    /// The first match that starts at or after `at`. The header tells how any match starts.
    pub fn search(&mut self, mut at: usize) -> PyResult<Option<(usize, usize)>> {
        const PREFIX: u32 = 1;
        const FIRST_SET: u32 = 4;
        let (flags, body) = if self.word(0) == INFO { (self.word(2), self.skip(1)) } else { (0, 0) };
        let first =
            u8::try_from(self.word(7)).ok().filter(|byte| flags & PREFIX != 0 && (byte.is_ascii() || !self.is_wide));
        let is_anchored = self.word(body) == AT && matches!(self.word(body + 1), 0 | 2);
        loop {
            if let Some(first) = first {
                let Some(distance) = memchr::memchr(first, &self.text[at..]) else { return Ok(None) };
                at += distance;
            }
            let next = self.after(at);
            if (flags & FIRST_SET == 0 || next.is_some_and(|(point, _)| self.in_set(5, point)))
                && let Some(end) = self.attempt(body, at, None, true)?
            {
                return Ok(Some((at, end)));
            }
            let Some((_, end)) = next.filter(|_| !is_anchored) else { return Ok(None) };
            at = end;
        }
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
                IN | IN_IGNORE | IN_UNI_IGNORE | IN_LOC_IGNORE => {
                    self.single(pc, at).map(|after| (self.skip(pc + 1), after))
                }
                MARK => return self.mark(pc, at, repeat, is_whole),
                BRANCH => {
                    let mut alternative = pc + 1;
                    while self.word(alternative) != 0 {
                        if self.may_start(alternative + 1, at)
                            && let Some(end) = self.attempt(alternative + 1, at, repeat, is_whole)?
                        {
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
                GROUPREF | GROUPREF_IGNORE | GROUPREF_UNI_IGNORE | GROUPREF_LOC_IGNORE => {
                    self.group(first).and_then(|span| self.again(op, span, at)).map(|after| (pc + 2, after))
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
            if self.may_start(tail, at)
                && let Some(end) = self.attempt(tail, at, repeat, is_whole)?
            {
                return Ok(Some(end));
            }
            let retry = match op {
                REPEAT_ONE if count > least => self.before(at).map(|start| (start, count - 1)),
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
                let distance = self.word(pc + 2) as usize;
                let behind = at.checked_sub(distance).and_then(|start| match self.is_wide {
                    true => std::iter::successors(Some(at), |&end| self.before(end)).nth(distance),
                    false => Some(start),
                });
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
