//! Why a line is slow. Each rule needs both something that was seen there and time that was sampled for it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use minipy_compiler::bytecode::{BinaryOp, CompareOp, Instr, Operand, Reg, Src};
use serde::Serialize;

use crate::Evidence;
use crate::places::Place;
use crate::profile::{Tally, Time};
use crate::sampler::Activity;
use crate::sites::Site;
use crate::sources::Sources;

/// Less of the whole than this, or than a few of the kernel's ticks, is not worth a sentence.
const MIN_SHARE: f64 = 0.05;
const MIN_TIME: Time = 12;
/// Fewer receivers or callees than this are told apart in a moment.
const MANY_TARGETS: usize = 4;
const MANY_PATHS: usize = 24;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    ChangingTypes,
    ManyClasses,
    ManyFunctions,
    ManyPaths,
    Exceptions,
    LinearSearch,
    Copying,
    BigIntegers,
    Native,
    Library,
    Collector,
    Compiler,
    Interpreter,
}

pub struct Finding {
    pub place: Place,
    pub cause: Cause,
    pub time: Time,
    pub sentence: String,
}

type Verdict = Option<(Cause, String)>;

struct Inquiry<'a> {
    evidence: &'a Evidence,
    sources: &'a Sources<'a>,
}

/// The costliest first, and one for a line.
pub fn find(evidence: &Evidence, sources: &Sources) -> Vec<Finding> {
    let (
        inquiry,
        Evidence {
            places, profile, ..
        },
    ) = (Inquiry { evidence, sources }, evidence);
    let mut findings = inquiry.in_side_traces();
    findings.extend(
        profile
            .by_place
            .iter()
            .filter_map(|(&place, tally)| inquiry.at_instruction(place, tally)),
    );
    findings.retain(|it| {
        places.is_own(it.place) && it.time >= MIN_TIME && profile.share(it.time) >= MIN_SHARE
    });
    findings.sort_by_key(|finding| Reverse(finding.time));
    let mut lines = HashSet::new();
    findings.retain(|finding| {
        lines.insert((
            places.file(finding.place),
            places.position(finding.place).line,
        ))
    });
    findings
}

fn register(src: Src) -> Option<Reg> {
    if let Operand::Read(register) | Operand::Take(register) = src.operand() {
        Some(register)
    } else {
        None
    }
}

fn is_membership(op: CompareOp) -> bool {
    matches!(op, CompareOp::In | CompareOp::NotIn)
}

/// These stand for no expression. A back edge is where compiled code releases a caught exception.
fn is_bookkeeping(instr: Instr) -> bool {
    use Instr::{EnterExcept, JumpUnlessMatches, LeaveExcept, Loop};
    matches!(
        instr,
        EnterExcept { .. } | JumpUnlessMatches { .. } | LeaveExcept { .. } | Loop { .. }
    )
}

/// As in "a, b and c".
fn listed(names: &[String]) -> String {
    match names {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

impl Inquiry<'_> {
    /// What made traces fork is charged with the time in the extra ones.
    fn in_side_traces(&self) -> Vec<Finding> {
        let Evidence {
            places,
            traces,
            profile,
            sites,
            ..
        } = self.evidence;
        let branch_loop = |place| {
            places
                .loop_of(place)
                .filter(|_| places.instr(place).target().is_some())
        };
        let (mut by_fork, mut by_loop) = (
            BTreeMap::<Place, Time>::new(),
            BTreeMap::<Place, Time>::new(),
        );
        for (&id, time) in &profile.by_trace {
            let forks = traces.forks(id);
            forks
                .iter()
                .for_each(|&fork| *by_fork.entry(fork).or_default() += time);
            let heads: BTreeSet<_> = forks.into_iter().filter_map(branch_loop).collect();
            heads
                .into_iter()
                .for_each(|head| *by_loop.entry(head).or_default() += time);
        }
        let variations = by_fork.into_iter().filter_map(|(place, time)| {
            let (cause, sentence) = self.variation(place, sites.get(&place)?)?;
            Some(Finding {
                place,
                cause,
                time,
                sentence,
            })
        });
        let paths = by_loop.into_iter().filter_map(|(place, time)| {
            let forks = traces
                .iter()
                .filter(|trace| trace.parent.is_some())
                .filter_map(|trace| trace.step(0).place);
            let count = forks
                .filter(|&fork| branch_loop(fork) == Some(place))
                .count();
            let sentence = format!(
                "this loop's branches go many ways, so it is compiled in over {count} pieces"
            );
            (count >= MANY_PATHS).then_some(Finding {
                place,
                cause: Cause::ManyPaths,
                time,
                sentence,
            })
        });
        variations.chain(paths).collect()
    }

    /// What differs from one time to the next.
    fn variation(&self, place: Place, site: &Site) -> Verdict {
        let many = |count: usize| {
            (count >= MANY_TARGETS)
                .then(|| format!("{count}{}", if site.is_general { " or more" } else { "" }))
        };
        let receivers = || many(site.operands.first()?.classes.len());
        match self.evidence.places.instr(place) {
            Instr::LoadMethod { .. } => Some((
                Cause::ManyClasses,
                format!("{} classes reach this call", receivers()?),
            )),
            Instr::LoadAttr { .. } | Instr::StoreAttr { .. } => Some((
                Cause::ManyClasses,
                format!(
                    "{} classes reach {}",
                    receivers()?,
                    self.sources.quote(place)
                ),
            )),
            Instr::Call { .. } => Some((
                Cause::ManyFunctions,
                format!("{} functions reach this call", many(site.callees.len())?),
            )),
            Instr::Compare { op, .. } | Instr::JumpIfCompare { op, .. }
                if matches!(op, CompareOp::Is | CompareOp::IsNot) =>
            {
                None
            }
            Instr::Unary { .. }
            | Instr::Binary { .. }
            | Instr::Compare { .. }
            | Instr::JumpIfCompare { .. } => {
                let operand = site
                    .operands
                    .iter()
                    .find(|operand| operand.classes.len() > 1)?;
                let mut names: Vec<_> = operand.classes.iter().map(|class| class.name()).collect();
                // Whichever was seen first, the numbers read best from narrow to wide.
                names.sort();
                names.sort_by_key(|name| {
                    ["bool", "int", "float", "complex"]
                        .iter()
                        .position(|it| it == name)
                });
                let subject = self.sources.quote_operand(place, operand.register);
                Some((
                    Cause::ChangingTypes,
                    format!("{subject} changes between {}", listed(&names)),
                ))
            }
            _ => None,
        }
    }

    fn at_instruction(&self, place: Place, tally: &Tally) -> Option<Finding> {
        let (site, quote) = (self.evidence.sites.get(&place), self.sources.quote(place));
        let finding = |time, (cause, sentence)| {
            Some(Finding {
                place,
                cause,
                time,
                sentence,
            })
        };
        if let Some(class) = site.and_then(|site| site.raises.as_ref()) {
            return finding(
                tally.total() + self.time_catching(place),
                (
                    Cause::Exceptions,
                    format!("{quote} keeps raising {class}, which is then caught"),
                ),
            );
        }
        if let Some(verdict) = site
            .filter(|site| site.is_general)
            .and_then(|site| self.variation(place, site))
        {
            return finding(tally.total(), verdict);
        }
        let in_library = tally.total() - tally.direct.total();
        let activities = [
            Activity::Interpreter,
            Activity::Native,
            Activity::Collector,
            Activity::Compiler,
        ];
        let activity = activities
            .into_iter()
            .max_by_key(|&activity| tally.direct.of(activity))?;
        if in_library > tally.direct.of(activity) {
            let (&callee, _) = tally.in_library.iter().max_by_key(|(_, time)| **time)?;
            let (name, file) = (
                self.evidence.places.name(callee),
                crate::report::short(self.evidence.places.file(callee)),
            );
            return finding(
                in_library,
                (
                    Cause::Library,
                    format!("{quote} runs library code, most of all `{name}` in {file}"),
                ),
            );
        }
        let verdict = match activity {
            Activity::Collector => (
                Cause::Collector,
                "objects pile up here, and the cycle collector walks them again and again".into(),
            ),
            _ if is_bookkeeping(self.evidence.places.instr(place)) => return None,
            Activity::Compiler => (
                Cause::Compiler,
                format!("the time goes to compiling, at {quote}"),
            ),
            Activity::Interpreter => (Cause::Interpreter, self.why_interpreted(place, &quote)),
            _ => site
                .and_then(|site| self.known_cost(place, site, &quote))
                .unwrap_or_else(|| (Cause::Native, self.native_work(place, site, &quote))),
        };
        finding(tally.direct.of(activity), verdict)
    }

    /// In the same loop as the instruction, or the same function outside its loops.
    fn time_catching(&self, raiser: Place) -> Time {
        let Evidence {
            places, profile, ..
        } = self.evidence;
        let is_near = |place: Place| {
            (place.function, places.loop_of(place)) == (raiser.function, places.loop_of(raiser))
        };
        let tallies = profile
            .by_place
            .iter()
            .filter(|&(&place, _)| is_near(place) && is_bookkeeping(places.instr(place)));
        tallies.map(|(_, tally)| tally.total()).sum()
    }

    fn why_interpreted(&self, place: Place, quote: &str) -> String {
        let Evidence {
            traces,
            sites,
            has_tier2,
            ..
        } = self.evidence;
        let reason = match () {
            () if !has_tier2 => "machine code is switched off",
            () if traces.stepped.contains(&place) => "machine code has no form for it",
            () if traces.covered.contains(&place) => {
                "it is often reached from code that is not compiled"
            }
            () if sites.contains_key(&place) => {
                "it returns to native code too soon to be worth compiling"
            }
            () => "it has not been compiled",
        };
        format!("{quote} is interpreted, because {reason}")
    }

    fn native_work(&self, place: Place, site: Option<&Site>, quote: &str) -> String {
        let class = |src: Src| site?.class_in(register(src)?);
        let lookup = |table, key| {
            let table = class(table).filter(|it| {
                matches!(
                    &**it,
                    "dict" | "defaultdict" | "Counter" | "set" | "frozenset"
                )
            })?;
            Some(format!("looking up {} keys in a {table}, at", class(key)?))
        };
        let work = match self.evidence.places.instr(place) {
            Instr::LoadItem { object, key, .. } | Instr::StoreItem { object, key, .. } => {
                lookup(object, key)
            }
            Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. }
                if is_membership(op) =>
            {
                lookup(rhs, lhs)
            }
            Instr::ForIter { .. } => Some("taking items from".into()),
            Instr::Unpack { .. } => Some("unpacking into".into()),
            _ => None,
        };
        format!(
            "the time goes to {} {quote}",
            work.as_deref().unwrap_or("native code, in")
        )
    }

    /// The operations whose cost grows with their operands.
    fn known_cost(&self, place: Place, site: &Site, quote: &str) -> Verdict {
        let held = |src| {
            register(src)
                .and_then(|it| Some((site.class_in(it)?, self.sources.quote_operand(place, it))))
        };
        match self.evidence.places.instr(place) {
            Instr::Binary { .. }
                if let Some(big) = site.operands.iter().find(|operand| operand.is_big) =>
            {
                let subject = self.sources.quote_operand(place, big.register);
                Some((
                    Cause::BigIntegers,
                    format!(
                        "{subject} has outgrown a machine word, so this is big-integer arithmetic"
                    ),
                ))
            }
            Instr::Compare { op, rhs, .. } | Instr::JumpIfCompare { op, rhs, .. }
                if is_membership(op) =>
            {
                let (class, subject) = held(rhs)
                    .filter(|(class, _)| matches!(&**class, "list" | "tuple" | "deque"))?;
                Some((
                    Cause::LinearSearch,
                    format!(
                        "{subject} is a {class}, which `in` searches item by item; a set would not"
                    ),
                ))
            }
            Instr::Binary {
                op: BinaryOp::Add,
                in_place,
                lhs,
                ..
            } => match &*held(lhs)?.0 {
                // These grow where they are, unless something else holds the string.
                "list" if in_place => None,
                "str" if in_place && matches!(lhs.operand(), Operand::Read(_)) => None,
                class @ ("list" | "tuple" | "str" | "bytes") => Some((
                    Cause::Copying,
                    format!("{quote} copies a {class} each time; append the parts to one list"),
                )),
                _ => None,
            },
            Instr::Call {
                base,
                argc,
                method: true,
                ..
            } if site.class_in(base + 1)? == "list" => match site.native_callee? {
                "index" | "count" | "remove" => Some((
                    Cause::LinearSearch,
                    format!("{quote} searches a list item by item"),
                )),
                "insert" | "pop" if argc > 0 => Some((
                    Cause::Copying,
                    format!(
                        "{quote} moves all the list's later items; a deque is quick at both ends"
                    ),
                )),
                _ => None,
            },
            _ => None,
        }
    }
}
