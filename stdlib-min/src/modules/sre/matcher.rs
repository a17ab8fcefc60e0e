//! A backtracking matcher. A choice that may have to be made again is a call.

use minipy_vm::prelude::*;
use minipy_vm::runtime::poll;
use smallvec::SmallVec;

use super::input::{Input, Run, Span};
use super::opcodes::*;

/// The starts and ends of groups, and then the last group to end.
pub type Marks = SmallVec<[Option<usize>; 7]>;

/// The span of a group, of which the first has index 0.
#[inline]
pub fn group_span(marks: &[Option<usize>], index: usize) -> Option<Span> {
    let &[start, end] = marks.as_chunks().0.get(index)?;
    start.zip(end).filter(|(start, end)| start <= end)
}

/// Where a match may start and end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Nowhere,
    Start,
    Both,
}

/// The thread, as the matcher holds it.
pub enum Access<'a> {
    /// Signal handlers and other threads can run during a long match.
    Exclusive(&'a mut Thread),
    /// The text could change, so nothing else may run. After keeping it waiting for `patience` steps,
    /// the matcher gives up.
    Shared { thread: &'a Thread, patience: usize },
}

impl Access<'_> {
    /// This comes before each step that may recurse.
    #[inline(always)]
    fn check(&mut self) -> PyResult<()> {
        match self {
            Self::Exclusive(thread) => thread.check_stack()?,
            Self::Shared { thread, .. } => thread.check_stack()?,
        }
        if poll::is_pending() {
            self.give_way()?;
        }
        Ok(())
    }

    #[cold]
    fn give_way(&mut self) -> PyResult<()> {
        match self {
            Self::Exclusive(thread) => return poll::service(thread),
            Self::Shared { patience, .. } => *patience -= 1,
        }
        if self.has_given_up() {
            raise!(InterruptedError, "the match was given up");
        }
        Ok(())
    }

    pub fn has_given_up(&self) -> bool {
        matches!(self, Self::Shared { patience: 0, .. })
    }
}

/// A repeat in progress, inside those that `outer` leads to.
#[derive(Clone, Copy)]
struct Repeat<'a> {
    /// Of its `REPEAT`.
    pc: usize,
    count: u32,
    /// Where its last iteration began, which stops an endless run of empty ones.
    last: Option<usize>,
    outer: Option<&'a Repeat<'a>>,
}

/// What the next `SUCCESS` is the end of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Pattern,
    /// An assertion, or a group that is never tried again.
    Enclosure,
}

/// Where a match ends, if there is one.
type End = PyResult<Option<usize>>;

pub struct Matcher<'a> {
    pub access: Access<'a>,
    pub input: Input<'a>,
    pub marks: &'a mut [Option<usize>],
    /// The marks that have been overwritten, so that backtracking can put them back.
    pub trail: SmallVec<[(usize, Option<usize>); 16]>,
    pub anchor: Anchor,
    /// A match that ends here is refused.
    pub forbidden_end: Option<usize>,
    /// It may be set for a program that has none.
    pub has_back_references: bool,
}

impl Matcher<'_> {
    /// The first match from `at` on that the anchor allows.
    #[inline(always)]
    pub fn find(&mut self, at: usize) -> PyResult<Option<Span>> {
        match self.anchor {
            Anchor::Nowhere => self.search(at),
            Anchor::Start | Anchor::Both => self.match_at(0, at),
        }
    }

    #[inline(always)]
    fn match_at(&mut self, pc: usize, at: usize) -> PyResult<Option<Span>> {
        let end = self.attempt(pc, at, None, Goal::Pattern)?;
        Ok(end.map(|end| (at, end)))
    }

    fn search(&mut self, mut at: usize) -> PyResult<Option<Span>> {
        let Input {
            program,
            tables,
            text,
            ..
        } = self.input;
        let first = program.first();
        if program.word(first) == AT
            && matches!(program.operand(first), AT_BEGINNING | AT_BEGINNING_STRING)
        {
            return self.match_at(first, at);
        }

        let leading_run = self.leading_run(first);
        let opening = tables.opening(program, 0);
        while at <= text.len()
            && let Some(start) = opening.find(text, at)
        {
            at = start + 1;
            if self.input.is_inside_character(start) {
                continue;
            }
            if let Some(span) = self.match_at(first, start)? {
                return Ok(Some(span));
            }
            if let Some(body) = leading_run {
                at = self.input.run(body, start, UNBOUNDED).end + 1;
            }
        }
        Ok(None)
    }

    /// What is repeated, if the pattern starts with an unbounded run. A match that starts inside such a
    /// run would also have been found from its beginning.
    #[inline(always)]
    fn leading_run(&self, first: usize) -> Option<usize> {
        let program = self.input.program;
        let mut pc = first;
        while program.word(pc) == MARK {
            pc += 2;
        }
        let is_run = program.word(pc) == REPEAT_ONE && program.most(pc) == UNBOUNDED;
        let start_may_matter =
            self.forbidden_end.is_some() || pc != first && self.has_back_references;
        (is_run && !start_may_matter).then(|| program.body(pc))
    }

    /// Leaves the marks as they were, unless it succeeds.
    #[inline(always)]
    fn attempt(&mut self, pc: usize, at: usize, repeat: Option<&Repeat>, goal: Goal) -> End {
        let height = self.trail.len();
        let end = self.advance(pc, at, repeat, goal)?;
        if end.is_none() {
            while self.trail.len() > height
                && let Some((index, before)) = self.trail.pop()
            {
                self.marks[index] = before;
            }
        }
        Ok(end)
    }

    fn advance(
        &mut self,
        mut pc: usize,
        mut at: usize,
        repeat: Option<&Repeat>,
        goal: Goal,
    ) -> End {
        self.access.check()?;
        let program = self.input.program;
        loop {
            let op = program.word(pc);
            let operand = program.operand(pc);
            // The next instruction, and the end of what this one has matched.
            let (next, end) = match op {
                SUCCESS => return Ok(self.may_end(at, goal).then_some(at)),
                FAILURE => return Ok(None),
                LITERAL if operand < 0x80 => {
                    let is_there = self.input.text.get(at) == Some(&(operand as u8));
                    (pc + 2, is_there.then_some(at + 1))
                }
                INFO | JUMP => (program.tail(pc), Some(at)),
                AT => (pc + 2, self.input.is_at(operand, at).then_some(at)),
                ANY | ANY_ALL => (pc + 1, self.input.single(pc, at)),
                IN | IN_IGNORE | IN_UNI_IGNORE | IN_LOC_IGNORE => {
                    (program.tail(pc), self.input.single(pc, at))
                }
                MARK => {
                    self.mark(operand as usize, at);
                    (pc + 2, Some(at))
                }
                BRANCH => {
                    // A choice is tried on its own only once there is known to be a later one.
                    let mut latest = None;
                    for alternative in program.alternatives(pc) {
                        if self.input.may_start(alternative, at)
                            && let Some(earlier) = latest.replace(alternative)
                            && let Some(end) = self.attempt(earlier, at, repeat, goal)?
                        {
                            return Ok(Some(end));
                        }
                    }
                    let Some(last) = latest else {
                        return Ok(None);
                    };
                    (last, Some(at))
                }
                REPEAT_ONE | POSSESSIVE_REPEAT_ONE => {
                    let least = program.least(pc) as usize;
                    let run = self.input.run(program.body(pc), at, program.most(pc));
                    let may_give_back = op == REPEAT_ONE && run.count > least;
                    if may_give_back && !self.input.tables.is_exclusive(program, pc) {
                        return self.vary_run(pc, run, repeat, goal);
                    }
                    (program.tail(pc), (run.count >= least).then_some(run.end))
                }
                MIN_REPEAT_ONE => {
                    let run = self.input.run(program.body(pc), at, program.least(pc));
                    return self.vary_run(pc, run, repeat, goal);
                }
                REPEAT => {
                    let inner = Repeat {
                        pc,
                        count: 0,
                        last: None,
                        outer: repeat,
                    };
                    return self.attempt(program.tail(pc), at, Some(&inner), goal);
                }
                MAX_UNTIL | MIN_UNTIL => {
                    let Some(repeat) = repeat else {
                        return Ok(None);
                    };
                    return self.until(pc, at, repeat, goal);
                }
                ATOMIC_GROUP => (program.tail(pc), self.enclosed(pc + 2, at)?),
                POSSESSIVE_REPEAT => (program.tail(pc) + 1, self.possessive(pc, at)?),
                ASSERT | ASSERT_NOT => {
                    let holds = self.looks_around(pc, at)? == (op == ASSERT);
                    (program.tail(pc), holds.then_some(at))
                }
                GROUPREF_EXISTS => match group_span(self.marks, operand as usize) {
                    Some(_) => (pc + 3, Some(at)),
                    None => (pc + 1 + program.word(pc + 2) as usize, Some(at)),
                },
                GROUPREF | GROUPREF_IGNORE | GROUPREF_UNI_IGNORE | GROUPREF_LOC_IGNORE => {
                    let span = group_span(self.marks, operand as usize);
                    (pc + 2, span.and_then(|span| self.input.again(op, span, at)))
                }
                _ => (pc + 2, self.input.single(pc, at)),
            };
            let Some(end) = end else {
                return Ok(None);
            };
            pc = next;
            at = end;
        }
    }

    #[inline(always)]
    fn may_end(&self, at: usize, goal: Goal) -> bool {
        let is_too_soon = self.anchor == Anchor::Both && at != self.input.text.len();
        goal == Goal::Enclosure || !is_too_soon && self.forbidden_end != Some(at)
    }

    #[inline(always)]
    fn mark(&mut self, index: usize, at: usize) {
        let last = self.marks.len() - 1;
        let index = index.min(last);
        self.trail.push((index, self.marks[index].replace(at)));

        let ends_group = index % 2 == 1;
        if ends_group {
            let number = index / 2 + 1;
            self.trail.push((last, self.marks[last].replace(number)));
        }
    }

    /// Tries what follows a run, after this length of it and then after the others.
    fn vary_run(&mut self, pc: usize, mut run: Run, repeat: Option<&Repeat>, goal: Goal) -> End {
        let Input {
            program,
            tables,
            text,
            ..
        } = self.input;
        let is_greedy = program.word(pc) == REPEAT_ONE;
        let least = program.least(pc) as usize;
        let most = program.most(pc) as usize;
        let tail = program.tail(pc);
        let opening = tables.opening(program, tail);

        while run.count >= least {
            if opening.allows(text, run.end)
                && let Some(end) = self.attempt(tail, run.end, repeat, goal)?
            {
                return Ok(Some(end));
            }
            let (end, count) = if is_greedy && run.count > least {
                (self.input.before(run.end), run.count - 1)
            } else if !is_greedy && run.count < most {
                (self.input.single(program.body(pc), run.end), run.count + 1)
            } else {
                break;
            };
            let Some(end) = end else {
                break;
            };
            run = Run { end, count };
        }
        Ok(None)
    }

    /// At the end of a repeat's body: goes round again or goes on, whichever the repeat prefers.
    fn until(&mut self, pc: usize, at: usize, repeat: &Repeat, goal: Goal) -> End {
        let is_greedy = self.input.program.word(pc) == MAX_UNTIL;
        if is_greedy && let Some(end) = self.go_round(at, repeat, goal)? {
            return Ok(Some(end));
        }
        if repeat.count >= self.input.program.least(repeat.pc)
            && self.input.may_start(pc + 1, at)
            && let Some(end) = self.attempt(pc + 1, at, repeat.outer, goal)?
        {
            return Ok(Some(end));
        }
        if is_greedy {
            return Ok(None);
        }
        self.go_round(at, repeat, goal)
    }

    #[inline(always)]
    fn go_round(&mut self, at: usize, repeat: &Repeat, goal: Goal) -> End {
        let program = self.input.program;
        let body = program.body(repeat.pc);
        let is_needed = repeat.count < program.least(repeat.pc);
        let is_allowed = repeat.count < program.most(repeat.pc) && repeat.last != Some(at);
        if !(is_needed || is_allowed) || !self.input.may_start(body, at) {
            return Ok(None);
        }

        let again = Repeat {
            count: repeat.count + 1,
            last: (!is_needed).then_some(at),
            ..*repeat
        };
        self.attempt(body, at, Some(&again), goal)
    }

    /// Matches a part on its own. It is never tried again.
    #[inline(never)]
    fn enclosed(&mut self, pc: usize, at: usize) -> End {
        self.attempt(pc, at, None, Goal::Enclosure)
    }

    #[inline(never)]
    fn possessive(&mut self, pc: usize, mut at: usize) -> End {
        let program = self.input.program;
        let mut count = 0;
        while count < program.most(pc)
            && let Some(end) = self.enclosed(program.body(pc), at)?
        {
            count += 1;
            if end == at && count >= program.least(pc) {
                break;
            }
            at = end;
        }
        Ok((count >= program.least(pc)).then_some(at))
    }

    /// Whether the body of an assertion matches.
    #[inline(never)]
    fn looks_around(&mut self, pc: usize, at: usize) -> PyResult<bool> {
        let behind = self.input.program.word(pc + 2) as usize;
        match self.input.back(at, behind) {
            Some(start) => Ok(self.enclosed(pc + 3, start)?.is_some()),
            None => Ok(false),
        }
    }
}
