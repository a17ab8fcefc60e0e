//! A backtracking matcher for the programs that `re._compiler` makes. Positions are byte offsets.

use minipy_vm::prelude::*;
use smallvec::SmallVec;

use super::program::*;
use super::tables::Tables;

/// The starts and ends of groups, and then the last group to end.
pub type Marks = SmallVec<[Option<usize>; 7]>;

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
    pub program: Program<'a>,
    pub tables: &'a Tables,
    pub text: &'a [u8],
    /// The text is UTF-8 and not ASCII. Otherwise each byte is a character.
    pub is_wide: bool,
    pub marks: Marks,
    /// The marks that have been overwritten, so that backtracking can put them back.
    pub trail: SmallVec<[(usize, Option<usize>); 16]>,
    /// A match that ends here is refused.
    pub forbidden_end: Option<usize>,
    pub must_reach_end: bool,
    /// It may be set for a program that has none.
    pub has_back_references: bool,
}

type End = PyResult<Option<usize>>;

impl Matcher<'_> {
    /// The character that starts here, and where it ends.
    #[inline(always)]
    fn after(&self, at: usize) -> Option<(u32, usize)> {
        match *self.text.get(at)? {
            first if first.is_ascii() || !self.is_wide => Some((first.into(), at + 1)),
            _ => {
                CodePoint::first_in(&self.text[at..]).map(|(point, size)| (point.into(), at + size))
            }
        }
    }

    /// Where the character that ends here starts.
    #[inline(always)]
    fn before(&self, at: usize) -> Option<usize> {
        self.text[..at]
            .iter()
            .rposition(|&byte| !self.is_wide || byte & 0xC0 != 0x80)
    }

    /// Matches one character, by the instruction at `pc`.
    #[inline(always)]
    fn single(&self, pc: usize, at: usize) -> Option<usize> {
        match *self.text.get(at)? {
            byte if byte.is_ascii() || !self.is_wide => {
                (self.tables.accepted(self.program, pc)[usize::from(byte)] != 0).then_some(at + 1)
            }
            _ => self
                .after(at)
                .filter(|&(point, _)| self.program.accepts(pc, point))
                .map(|(_, end)| end),
        }
    }

    /// Matches as many characters as it can, up to `most`. Gives their end and their number.
    #[inline(always)]
    fn run_of(&self, pc: usize, mut at: usize, most: usize) -> (usize, usize) {
        let (table, mut count) = (self.tables.accepted(self.program, pc), 0);
        loop {
            let rest = &self.text[at..self.text.len().min(at + (most - count))];
            let length = match self.program.word(pc) {
                _ if self.is_wide => rest
                    .iter()
                    .take_while(|&&byte| byte.is_ascii() && table[usize::from(byte)] != 0)
                    .count(),
                ANY => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                _ => rest
                    .iter()
                    .take_while(|&&byte| table[usize::from(byte)] != 0)
                    .count(),
            };
            (at, count) = (at + length, count + length);
            let Some(after) = (self.is_wide && count < most)
                .then(|| self.single(pc, at))
                .flatten()
            else {
                return (at, count);
            };
            (at, count) = (after, count + 1);
        }
    }

    fn is_at(&self, place: u32, at: usize) -> bool {
        let rest = &self.text[at..];
        let is_boundary = |is_unicode| {
            let [before, after] =
                [at.wrapping_sub(1), at].map(|at| self.text.get(at).copied().unwrap_or(0));
            if (before | after).is_ascii() {
                return is_word(before.into(), false) != is_word(after.into(), false);
            }
            let is_word_at = |at| {
                self.after(at)
                    .is_some_and(|(point, _)| is_word(point, is_unicode))
            };
            self.before(at).is_some_and(is_word_at) != is_word_at(at)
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
        let [start, end] =
            [0, 1].map(|side| self.marks.get(2 * index as usize + side).copied().flatten());
        start.zip(end).filter(|(start, end)| start <= end)
    }

    /// Matches again what a group has matched.
    fn again(&self, op: u32, (mut from, end): (usize, usize), mut at: usize) -> Option<usize> {
        while from < end {
            let ((wanted, after_wanted), (found, after_found)) =
                (self.after(from)?, self.after(at)?);
            (from, at) =
                (folded(op, wanted) == folded(op, found)).then_some((after_wanted, after_found))?;
        }
        Some(at)
    }

    pub fn run(&mut self, at: usize) -> End {
        self.attempt(0, at, None, true)
    }

    /// The first match that starts at or after `at`.
    pub fn search(&mut self, mut at: usize) -> PyResult<Option<(usize, usize)>> {
        let (program, tables) = (self.program, self.tables);
        let body = if program.word(0) == INFO {
            program.skip(1)
        } else {
            0
        };
        if program.word(body) == AT && matches!(program.word(body + 1), 0 | 2) {
            return Ok(self.run(at)?.map(|end| (at, end)));
        }
        // A match that starts with an unbounded run would also have been found from earlier in that run.
        let first = (body..)
            .step_by(2)
            .find(|&pc| program.word(pc) != MARK)
            .unwrap_or(body);
        let is_run = program.word(first) == REPEAT_ONE
            && program.word(first + 3) == u32::MAX
            && self.forbidden_end.is_none();
        let skips_runs = is_run && (first == body || !self.has_back_references);
        let opening = tables.opening(program, 0);
        while let Some(start) = opening.find(self.text, at) {
            let is_inside_character =
                self.is_wide && self.text.get(start).is_some_and(|byte| byte & 0xC0 == 0x80);
            if !is_inside_character && let Some(end) = self.attempt(body, start, None, true)? {
                return Ok(Some((start, end)));
            }
            at = if skips_runs && !is_inside_character {
                self.run_of(first + 4, start, u32::MAX as usize).0
            } else {
                start
            } + 1;
            if at > self.text.len() {
                break;
            }
        }
        Ok(None)
    }

    /// Leaves the marks as they were, unless it succeeds.
    #[inline(always)]
    fn attempt(&mut self, pc: usize, at: usize, repeat: Option<&Repeat>, is_whole: bool) -> End {
        let height = self.trail.len();
        let end = self.advance(pc, at, repeat, is_whole)?;
        if end.is_none() {
            self.undo(height);
        }
        Ok(end)
    }

    #[inline(always)]
    fn undo(&mut self, height: usize) {
        while self.trail.len() > height
            && let Some((index, before)) = self.trail.pop()
        {
            self.marks[index] = before;
        }
    }

    /// Whether what follows `pc` could match here, by its first character alone.
    #[inline(always)]
    fn may_start(&self, pc: usize, at: usize) -> bool {
        self.tables.opening(self.program, pc).allows(self.text, at)
    }

    fn advance(
        &mut self,
        mut pc: usize,
        mut at: usize,
        repeat: Option<&Repeat>,
        is_whole: bool,
    ) -> End {
        self.thread.check_stack()?;
        if minipy_vm::runtime::poll::is_pending() {
            minipy_vm::runtime::poll::service(self.thread)?;
        }
        loop {
            let (op, first) = (self.program.word(pc), self.program.word(pc + 1));
            let next = match op {
                SUCCESS => {
                    return Ok(Some(at).filter(|&end| {
                        !is_whole
                            || Some(end) != self.forbidden_end
                                && (!self.must_reach_end || end == self.text.len())
                    }));
                }
                LITERAL if first < 128 => {
                    (self.text.get(at) == Some(&(first as u8))).then_some((pc + 2, at + 1))
                }
                FAILURE => None,
                INFO | JUMP => Some((self.program.skip(pc + 1), at)),
                AT => self.is_at(first, at).then_some((pc + 2, at)),
                ANY | ANY_ALL => self.single(pc, at).map(|after| (pc + 1, after)),
                IN | IN_IGNORE | IN_UNI_IGNORE | IN_LOC_IGNORE => self
                    .single(pc, at)
                    .map(|after| (self.program.skip(pc + 1), after)),
                MARK => {
                    self.mark(first as usize, at);
                    Some((pc + 2, at))
                }
                // A choice is tried on its own only once there is known to be a later one.
                BRANCH => {
                    let (mut alternative, mut chosen) = (pc + 1, None);
                    while self.program.word(alternative) != 0 {
                        if self.may_start(alternative + 1, at)
                            && let Some((earlier, _)) = chosen.replace((alternative + 1, at))
                            && let Some(end) = self.attempt(earlier, at, repeat, is_whole)?
                        {
                            return Ok(Some(end));
                        }
                        alternative = self.program.skip(alternative);
                    }
                    chosen
                }
                REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                    let least = self.program.word(pc + 2) as usize;
                    let (end, count) = self.run_of(pc + 4, at, self.program.word(pc + 3) as usize);
                    if op == REPEAT_ONE
                        && count > least
                        && !self.tables.is_exclusive(self.program, pc)
                    {
                        return self.repeat_single(pc, (end, count), repeat, is_whole);
                    }
                    (count >= least).then(|| (self.program.skip(pc + 1), end))
                }
                MIN_REPEAT_ONE => {
                    let run = self.run_of(pc + 4, at, self.program.word(pc + 2) as usize);
                    return self.repeat_single(pc, run, repeat, is_whole);
                }
                REPEAT => {
                    return self.attempt(
                        self.program.skip(pc + 1),
                        at,
                        Some(&Repeat {
                            start: pc,
                            count: 0,
                            last: None,
                            outer: repeat,
                        }),
                        is_whole,
                    );
                }
                MAX_UNTIL | MIN_UNTIL => {
                    return repeat.map_or(Ok(None), |repeat| self.until(pc, at, repeat, is_whole));
                }
                ASSERT | ASSERT_NOT | ATOMIC_GROUP | POSSESSIVE_REPEAT => {
                    return self.enclosed(pc, at, repeat, is_whole);
                }
                GROUPREF_EXISTS => Some((
                    if self.group(first).is_some() {
                        pc + 3
                    } else {
                        pc + 1 + self.program.word(pc + 2) as usize
                    },
                    at,
                )),
                GROUPREF | GROUPREF_IGNORE | GROUPREF_UNI_IGNORE | GROUPREF_LOC_IGNORE => self
                    .group(first)
                    .and_then(|span| self.again(op, span, at))
                    .map(|after| (pc + 2, after)),
                _ => self.single(pc, at).map(|after| (pc + 2, after)),
            };
            let Some(next) = next else { return Ok(None) };
            (pc, at) = next;
        }
    }

    #[inline(always)]
    fn mark(&mut self, index: usize, at: usize) {
        let last = self.marks.len() - 1;
        let index = index.min(last);
        self.trail.push((index, self.marks[index].replace(at)));
        if index % 2 == 1 {
            self.trail
                .push((last, self.marks[last].replace(index / 2 + 1)));
        }
    }

    /// Tries what follows a run, after one length of it and then after the others.
    fn repeat_single(
        &mut self,
        pc: usize,
        (mut at, mut count): (usize, usize),
        repeat: Option<&Repeat>,
        is_whole: bool,
    ) -> End {
        let (program, tables) = (self.program, self.tables);
        let (op, least, most, tail) = (
            program.word(pc),
            program.word(pc + 2) as usize,
            program.word(pc + 3) as usize,
            program.skip(pc + 1),
        );
        let opening = tables.opening(program, tail);
        while count >= least {
            if opening.allows(self.text, at)
                && let Some(end) = self.attempt(tail, at, repeat, is_whole)?
            {
                return Ok(Some(end));
            }
            let retry = match op {
                REPEAT_ONE if count > least && !self.is_wide => Some((at - 1, count - 1)),
                REPEAT_ONE if count > least => self.before(at).map(|start| (start, count - 1)),
                MIN_REPEAT_ONE if count < most => {
                    self.single(pc + 4, at).map(|after| (after, count + 1))
                }
                _ => None,
            };
            let Some(retry) = retry else { break };
            (at, count) = retry;
        }
        Ok(None)
    }

    fn until(&mut self, pc: usize, at: usize, repeat: &Repeat, is_whole: bool) -> End {
        let (least, most, is_greedy) = (
            self.program.word(repeat.start + 2),
            self.program.word(repeat.start + 3),
            self.program.word(pc) == MAX_UNTIL,
        );
        for goes_again in [is_greedy, !is_greedy] {
            let end = match goes_again {
                true if (repeat.count < least
                    || repeat.count < most && repeat.last != Some(at))
                    && self.may_start(repeat.start + 4, at) =>
                {
                    let last = Some(at).filter(|_| repeat.count >= least);
                    self.attempt(
                        repeat.start + 4,
                        at,
                        Some(&Repeat {
                            count: repeat.count + 1,
                            last,
                            ..*repeat
                        }),
                        is_whole,
                    )?
                }
                false if repeat.count >= least && self.may_start(pc + 1, at) => {
                    self.attempt(pc + 1, at, repeat.outer, is_whole)?
                }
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
        let (op, tail) = (self.program.word(pc), self.program.skip(pc + 1));
        let resumption = match op {
            ATOMIC_GROUP => self
                .attempt(pc + 2, at, None, false)?
                .map(|after| (tail, after)),
            POSSESSIVE_REPEAT => {
                let (mut after, mut count) = (at, 0);
                while count < self.program.word(pc + 3)
                    && let Some(end) = self.attempt(pc + 4, after, None, false)?
                {
                    count += 1;
                    if std::mem::replace(&mut after, end) == end
                        && count >= self.program.word(pc + 2)
                    {
                        break;
                    }
                }
                (count >= self.program.word(pc + 2)).then_some((tail + 1, after))
            }
            _ => {
                let distance = self.program.word(pc + 2) as usize;
                let behind =
                    at.checked_sub(distance)
                        .and_then(|start| match self.is_wide {
                            true => std::iter::successors(Some(at), |&end| self.before(end))
                                .nth(distance),
                            false => Some(start),
                        });
                let holds = behind
                    .map(|start| self.attempt(pc + 3, start, None, false))
                    .transpose()?
                    .flatten()
                    .is_some();
                (holds == (op == ASSERT)).then_some((tail, at))
            }
        };
        resumption.map_or(Ok(None), |(pc, at)| self.advance(pc, at, repeat, is_whole))
    }
}
