//! What each instruction does to registers and to control, declared once for every analysis.

use super::{Body, CellRef, Instr, Operand, Reg, Src};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read(Reg),
    /// Reads a temporary, which is dead afterwards.
    Take(Reg),
    Write(Reg),
    /// Empties a register without reading it.
    Clear(Reg),
}

impl Instr {
    /// Visits the accesses in the order they happen, on the way to the jump target if `jumping`,
    /// and otherwise to the next instruction.
    pub fn accesses(self, body: &Body, jumping: bool, mut visit: impl FnMut(Access)) {
        let (sources, window, dst) = self.operands();
        for source in sources.into_iter().flatten() {
            match source.operand() {
                Operand::Read(reg) => visit(Access::Read(reg)),
                Operand::Take(reg) => visit(Access::Take(reg)),
                Operand::Const(_) => {}
            }
        }
        window.for_each(|reg| visit(Access::Take(reg)));
        match self {
            Self::Clear { reg } => visit(Access::Clear(reg)),
            Self::ForIter { iter, .. } if jumping => return visit(Access::Take(iter)),
            Self::LoadMethod { dst, .. }
            | Self::LoadSpecial { dst, .. }
            | Self::LoadSuper {
                dst, method: true, ..
            } => visit(Access::Write(dst + 1)),
            Self::Unpack { targets, count, .. } => {
                let targets = &body.unpack_targets[targets as usize..][..count.into()];
                targets.iter().for_each(|&reg| visit(Access::Write(reg)));
            }
            _ => {}
        }
        if let Some(dst) = dst {
            visit(Access::Write(dst));
        }
    }

    /// The single operands, the window and the result.
    fn operands(self) -> ([Option<Src>; 3], std::ops::Range<Reg>, Option<Reg>) {
        let cell = |cell| match cell {
            CellRef::Local(reg) => Some(Src::read(reg)),
            CellRef::Free(_) => None,
        };
        let none = |dst| ([None; 3], 0..0, dst);
        let one = |a, dst| ([Some(a), None, None], 0..0, dst);
        let two = |a, b, dst| ([Some(a), Some(b), None], 0..0, dst);
        let three = |a, b, c, dst| ([Some(a), Some(b), Some(c)], 0..0, dst);
        let window = |base: Reg, count: u16, dst| ([None; 3], base..base + count, dst);
        match self {
            Self::Resume | Self::Clear { .. } | Self::Jump { .. } | Self::Loop { .. } => none(None),
            Self::DeleteGlobal { .. } | Self::DeleteName { .. } => none(None),
            Self::LoadGlobal { dst, .. } | Self::LoadName { dst, .. } => none(Some(dst)),
            Self::CheckBound { reg } => one(Src::read(reg), None),
            Self::MakeCell { reg } => one(Src::read(reg), Some(reg)),
            Self::LoadCell { dst, cell: from } | Self::LoadClosure { dst, cell: from } => {
                ([cell(from), None, None], 0..0, Some(dst))
            }
            Self::StoreCell { cell: to, src } => ([cell(to), Some(src), None], 0..0, None),
            Self::DeleteCell { cell: of } => ([cell(of), None, None], 0..0, None),
            Self::StoreGlobal { src, .. }
            | Self::StoreName { src, .. }
            | Self::JumpIf { src, .. }
            | Self::DeleteAttr { object: src, .. }
            | Self::Return { src }
            | Self::Unpack { src, .. }
            | Self::Reraise { src } => one(src, None),
            Self::Move { dst, src }
            | Self::Unary { dst, src, .. }
            | Self::LoadAttr {
                dst, object: src, ..
            }
            | Self::LoadMethod {
                dst, object: src, ..
            }
            | Self::LoadSpecial {
                dst, object: src, ..
            }
            | Self::GetIter { dst, src }
            | Self::GetYieldFromIter { dst, src }
            | Self::GetAwaitable { dst, src, .. } => one(src, Some(dst)),
            Self::Binary { dst, lhs, rhs, .. }
            | Self::Compare { dst, lhs, rhs, .. }
            | Self::LoadItem {
                dst,
                object: lhs,
                key: rhs,
            } => two(lhs, rhs, Some(dst)),
            Self::JumpIfCompare { lhs, rhs, .. }
            | Self::StoreAttr {
                object: lhs,
                src: rhs,
                ..
            }
            | Self::DeleteItem {
                object: lhs,
                key: rhs,
            } => two(lhs, rhs, None),
            Self::StoreItem { object, key, src } => three(object, key, src, None),
            Self::BuildSlice {
                dst,
                start,
                stop,
                step,
            } => three(start, stop, step, Some(dst)),
            Self::Format { dst, src, spec, .. } => ([Some(src), spec, None], 0..0, Some(dst)),
            Self::ListAppend { list: into, src } | Self::SetAdd { set: into, src } => {
                two(Src::read(into), src, None)
            }
            Self::DictInsert { dict, key, src } => three(Src::read(dict), key, src, None),
            Self::ForIter { dst, iter, .. } => one(Src::read(iter), Some(dst)),
            Self::Yield { dst, src } => one(src, dst),
            Self::YieldFrom { dst, iter } => one(Src::take(iter), Some(dst)),
            Self::EnterExcept { saved, exception } => one(Src::read(exception), Some(saved)),
            Self::LeaveExcept { saved } => one(Src::take(saved), None),
            Self::JumpUnlessMatches {
                exception, class, ..
            } => two(Src::read(exception), class, None),
            Self::LoadSuper { dst, base, .. } => window(base, 3, Some(dst)),
            Self::Call {
                dst,
                base,
                argc,
                method,
                ..
            } => window(base, 1 + u16::from(method) + argc, Some(dst)),
            Self::CallStar {
                dst,
                base,
                keywords,
            } => window(base, 2 + u16::from(keywords), Some(dst)),
            Self::MakeFunction {
                dst, base, parts, ..
            } => window(base, parts.bits().count_ones() as u16, Some(dst)),
            Self::BuildTuple { dst, base, count }
            | Self::BuildList { dst, base, count }
            | Self::BuildSet { dst, base, count }
            | Self::BuildString { dst, base, count } => window(base, count, Some(dst)),
            Self::BuildDict { dst, base, count } => window(base, 2 * count, Some(dst)),
            Self::Raise { base, count } => window(base, count.into(), None),
            Self::Intrinsic {
                dst, base, count, ..
            } => window(base, count, dst),
        }
    }

    /// Where the instruction's result goes, if it has one.
    pub fn dst(self) -> Option<Reg> {
        self.operands().2
    }

    pub fn target(mut self) -> Option<u32> {
        self.target_mut().copied()
    }

    pub(crate) fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Jump { target }
            | Self::Loop { target }
            | Self::JumpIf { target, .. }
            | Self::JumpIfCompare { target, .. }
            | Self::ForIter { target, .. }
            | Self::JumpUnlessMatches { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn falls_through(self) -> bool {
        !matches!(
            self,
            Self::Jump { .. }
                | Self::Loop { .. }
                | Self::Return { .. }
                | Self::Raise { .. }
                | Self::Reraise { .. }
        )
    }
}
