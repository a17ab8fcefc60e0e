//! What is known of the value in each temporary.
//!
//! Only `Loop` jumps backward, so one pass in order meets every other way into an instruction before the
//! instruction itself. A `Loop` must then bring back all that was known at its head.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::{Fault, Verdict, blame, require};
use crate::bytecode::{
    Access, Body, Constant, Edge, FunctionParts, Instr, Intrinsic, Operand, Reg, Src,
};

/// How many facts may be copied to the targets of jumps, for each instruction of the code.
const FACTS_PER_INSTRUCTION: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Any value.
    Object,
    Str,
    /// A small integer that is not negative.
    Count,
    Tuple,
    List,
    Set,
    Dict,
    Cell,
    /// A tuple of so many cells.
    Cells(u16),
    Exception,
    /// What a `for` runs over.
    Iterator,
    /// The second result of `LoadMethod`, which may be no value at all.
    Receiver,
    /// The result of `EnterExcept`, which may be no value at all.
    Saved,
}

impl Kind {
    /// Whether it will do where `wanted` is.
    pub fn is(self, wanted: Self) -> bool {
        match (self, wanted) {
            _ if self == wanted => true,
            (Self::Receiver | Self::Saved, _) => false,
            (_, Self::Object | Self::Receiver) | (Self::Cells(_), Self::Tuple) => true,
            _ => false,
        }
    }

    fn join(self, other: Self) -> Result<Self, &'static str> {
        let candidates = [self, other, Self::Tuple, Self::Object];
        let mut candidates = candidates.into_iter();
        let both = candidates.find(|&wide| self.is(wide) && other.is(wide));
        both.ok_or("disagrees with another path on the handled exception")
    }

    fn of_constant(constant: &Constant) -> Self {
        match constant {
            Constant::Tuple(_) => Self::Tuple,
            Constant::Int(int) if u16::try_from(int).is_ok() => Self::Count,
            _ if constant.is_string() => Self::Str,
            _ => Self::Object,
        }
    }
}

/// The live temporaries of which more is known than [`Kind::Object`].
#[derive(Clone, Default)]
pub(crate) struct Kinds(BTreeMap<Reg, Kind>);

impl Kinds {
    pub fn of(&self, reg: Reg) -> Kind {
        self.0.get(&reg).copied().unwrap_or(Kind::Object)
    }

    fn of_operand(&self, body: &Body, src: Src) -> Kind {
        match src.operand() {
            Operand::Read(reg) | Operand::Take(reg) => self.of(reg),
            Operand::Const(index) => Kind::of_constant(&body.constants[index as usize]),
        }
    }

    fn set(&mut self, reg: Reg, kind: Kind) {
        match kind {
            Kind::Object => self.0.remove(&reg),
            _ => self.0.insert(reg, kind),
        };
    }

    fn join(&self, other: &Self) -> Result<Self, &'static str> {
        let mut joined = Self::default();
        for &reg in self.0.keys().chain(other.0.keys()) {
            joined.set(reg, self.of(reg).join(other.of(reg))?);
        }
        Ok(joined)
    }

    fn for_handler(&self, exception: Reg) -> Self {
        let below = self.0.range(..exception);
        let mut kept = Self(below.map(|(&reg, &kind)| (reg, kind)).collect());
        kept.set(exception, Kind::Exception);
        kept
    }

    fn advance(&mut self, body: &Body, instr: Instr, edge: Edge) {
        let result = result_of(body, instr, self);
        let has_receiver = !matches!(instr, Instr::Unpack { .. });
        body.accesses(instr, edge, |access| match access {
            Access::Take(reg) | Access::Clear(reg) => self.set(reg, Kind::Object),
            Access::Write(reg) if !body.is_temporary(reg) => {}
            Access::Write(reg) if instr.dst() == Some(reg) => self.set(reg, result),
            Access::Write(reg) if has_receiver => self.set(reg, Kind::Receiver),
            Access::Write(_) | Access::Read(_) => {}
        });
    }
}

/// What the jumps so far have brought to instructions that are still to come.
struct Arrivals {
    waiting: HashMap<u32, Kinds>,
    budget: usize,
}

impl Arrivals {
    fn charge(&mut self, kinds: &Kinds) -> Verdict {
        let left = self.budget.checked_sub(kinds.0.len());
        self.budget = left.ok_or("is in code that is too complex")?;
        Ok(())
    }

    fn add(&mut self, target: u32, mut kinds: Kinds) -> Verdict {
        self.charge(&kinds)?;
        if let Some(earlier) = self.waiting.get(&target) {
            kinds = kinds.join(earlier)?;
        }
        self.waiting.insert(target, kinds);
        Ok(())
    }
}

/// Checks the operands of each instruction that can be reached, and shows what is known before it.
pub(crate) fn follow(body: &Body, mut visit: impl FnMut(usize, &Kinds)) -> Result<(), Fault> {
    let back_edges = body.instrs.iter().filter_map(|instr| match instr {
        Instr::Loop { target } => Some(*target),
        _ => None,
    });
    let mut walk = Walk {
        body,
        loop_heads: back_edges.collect(),
        at_heads: HashMap::new(),
        arrivals: Arrivals {
            waiting: HashMap::new(),
            budget: body.instrs.len() * FACTS_PER_INSTRUCTION,
        },
    };

    let mut current = Some(Kinds::default());
    for index in 0..body.instrs.len() {
        let arrived = walk.arrivals.waiting.remove(&(index as u32));
        let kinds = match (current.take(), arrived) {
            (Some(kinds), Some(arrived)) => kinds.join(&arrived).map_err(blame(index))?,
            (Some(kinds), None) | (None, Some(kinds)) => kinds,
            (None, None) => continue,
        };
        visit(index, &kinds);
        current = walk.step(index as u32, kinds).map_err(blame(index))?;
    }
    Ok(())
}

struct Walk<'a> {
    body: &'a Body,
    loop_heads: HashSet<u32>,
    at_heads: HashMap<u32, Kinds>,
    arrivals: Arrivals,
}

impl Walk<'_> {
    /// Gives what is known at the next instruction, if this one leads there.
    fn step(&mut self, index: u32, mut kinds: Kinds) -> Result<Option<Kinds>, &'static str> {
        let body = self.body;
        let instr = body.instrs[index as usize];
        check_operands(body, instr, &kinds)?;

        if self.loop_heads.contains(&index) {
            self.arrivals.charge(&kinds)?;
            self.at_heads.insert(index, kinds.clone());
        }
        if let Some(handler) = body.handler(index) {
            let caught = kinds.for_handler(handler.exception);
            self.arrivals.add(handler.target, caught)?;
        }
        if let Instr::Loop { target } = instr {
            let head = self.at_heads.get(&target).ok_or("loops to dead code")?;
            require(
                head.join(&kinds)?.0 == head.0,
                "changes a temporary that its loop keeps",
            )?;
        } else if let Some(target) = instr.target() {
            let mut jumped = kinds.clone();
            jumped.advance(body, instr, Edge::Jump);
            self.arrivals.add(target, jumped)?;
        }

        kinds.advance(body, instr, Edge::Next);
        Ok(instr.falls_through().then_some(kinds))
    }
}

fn result_of(body: &Body, instr: Instr, kinds: &Kinds) -> Kind {
    match instr {
        Instr::Move { src, .. } => kinds.of_operand(body, src),
        Instr::LoadClosure { .. } => Kind::Cell,
        Instr::BuildTuple { base, count, .. } => {
            let are_cells = (base..base + count).all(|reg| kinds.of(reg) == Kind::Cell);
            if are_cells {
                Kind::Cells(count)
            } else {
                Kind::Tuple
            }
        }
        Instr::BuildList { .. } => Kind::List,
        Instr::BuildSet { .. } => Kind::Set,
        Instr::BuildDict { .. } => Kind::Dict,
        Instr::BuildString { .. } | Instr::Format { .. } => Kind::Str,
        Instr::GetIter { .. } => Kind::Iterator,
        Instr::EnterExcept { .. } => Kind::Saved,
        Instr::Intrinsic { op, .. } => signature(op).1,
        _ => Kind::Object,
    }
}

fn check_operands(body: &Body, instr: Instr, kinds: &Kinds) -> Verdict {
    match instr {
        Instr::Intrinsic { op, count, .. } => require(
            signature(op).0.len() == count.into(),
            "has the wrong number of operands",
        )?,
        Instr::MakeFunction { code, parts, .. } => require(
            parts.contains(FunctionParts::CLOSURE) == (free_count(body, code) > 0),
            "makes a function with the wrong closure",
        )?,
        _ => {}
    }

    let mut verdict = Ok(());
    body.accesses(instr, Edge::Next, |access| {
        if let Access::Read(reg) | Access::Take(reg) | Access::Clear(reg) = access
            && !kinds.of(reg).is(wanted(body, instr, reg))
        {
            verdict = Err("has an operand of the wrong kind");
        }
    });
    verdict
}

/// What the instruction takes this one of its operands to be.
fn wanted(body: &Body, instr: Instr, reg: Reg) -> Kind {
    match instr {
        Instr::Clear { .. } => Kind::Receiver,
        Instr::Move { dst, .. } if body.is_temporary(dst) => Kind::Receiver,
        Instr::Call { base, method, .. } if method && reg == base + 1 => Kind::Receiver,
        Instr::LeaveExcept { .. } => Kind::Saved,
        Instr::ListAppend { list, .. } if reg == list => Kind::List,
        Instr::SetAdd { set, .. } if reg == set => Kind::Set,
        Instr::DictInsert { dict, .. } if reg == dict => Kind::Dict,
        Instr::BuildString { .. } => Kind::Str,
        Instr::Intrinsic { op, base, .. } => signature(op).0[usize::from(reg - base)],
        Instr::MakeFunction {
            code, base, parts, ..
        } => match parts.iter().nth(usize::from(reg - base)) {
            Some(FunctionParts::DEFAULTS) => Kind::Tuple,
            Some(FunctionParts::KW_DEFAULTS) => Kind::Dict,
            Some(FunctionParts::CLOSURE) => Kind::Cells(free_count(body, code)),
            _ => Kind::Object,
        },
        _ => Kind::Object,
    }
}

fn free_count(body: &Body, code: u32) -> u16 {
    match &body.constants[code as usize] {
        Constant::Code(code) => code.body().free_names.len() as u16,
        _ => 0,
    }
}

/// The kinds of an intrinsic's operands, and of its result.
fn signature(op: Intrinsic) -> (&'static [Kind], Kind) {
    use Intrinsic::*;
    use Kind::{Cell, Count, Dict, Exception, List, Object, Set, Str, Tuple};
    match op {
        ListExtend => (&[List, Object], List),
        ListToTuple => (&[List], Tuple),
        SetUpdate => (&[Set, Object], Set),
        DictUpdate => (&[Dict, Object], Dict),
        MergeKeywords => (&[Dict, Object, Object], Dict),
        ImportFrom | NamespaceOrGlobal => (&[Object, Str], Object),
        NamespaceOrCell => (&[Object, Str, Cell], Object),
        TracebackOf => (&[Exception], Object),
        AsyncIter => (&[Object], Kind::Iterator),
        MatchKeys | RemainingItems => (&[Object, Tuple], Object),
        MatchClass => (&[Object, Object, Count, Tuple], Object),

        BuildClass | Namespace | SetUpAnnotations | AssertionError | NotImplementedError
        | StopAsyncIteration => (&[], Object),
        ImportStar | Display | TypeOf | AsyncNext | IsSequence | SequenceLength | ParamSpec
        | TypeVarTuple | GenericBase => (&[Object], Object),
        SplitGroup | MergeRaised | SetTypeParamDefault | SetTypeParams | Template => {
            (&[Object; 2], Object)
        }
        ImportName | TypeVar | TypeAlias => (&[Object; 3], Object),
        Interpolation => (&[Object; 4], Object),
    }
}
