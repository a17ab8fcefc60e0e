//! What can be seen of the tables, and of each instruction alone.

use super::{Fault, Verdict, blame, require};
use crate::bytecode::parts::Part;
use crate::bytecode::{
    Body, CellRef, Code, CodeFlags, Constant, FunctionParts, Instr, Operand, Passed, Reg, Src,
};

const MAX_PAIRS: u16 = Reg::MAX / 2;
/// More than the compiler ever uses, with room to add a few without overflow.
const MAX_REGISTERS: Reg = 65_000;
/// The interpreter keeps the length of a jump, in bytes, in 32 bits.
const MAX_INSTRUCTIONS: usize = 1 << 24;
/// Liveness takes a bit for each register at each instruction.
const MAX_LIVENESS_BITS: usize = 1 << 33;
/// Dropping and storing code recurse through what is nested in it.
const MAX_HEIGHT: u16 = 10_000;

pub(super) fn check(code: &Code) -> Result<(), Fault> {
    let body = code.body();
    check_sizes(code)?;
    check_flags(code.flags)?;
    check_locals(code)?;
    check_handlers(body)?;
    check_source_tables(body)?;
    for index in 0..body.instrs.len() {
        check_instruction(code, index).map_err(blame(index))?;
    }
    Ok(())
}

fn check_sizes(code: &Code) -> Verdict {
    let body = code.body();
    let registers = usize::from(body.register_count);
    require(
        body.register_count <= MAX_REGISTERS
            && body.instrs.len() <= MAX_INSTRUCTIONS
            && body.instrs.len() * registers <= MAX_LIVENESS_BITS
            && body.free_names.len() <= MAX_REGISTERS.into(),
        "it is too large",
    )?;
    require(code.height <= MAX_HEIGHT, "it is nested too deeply")?;
    require(
        code.register_count == body.register_count && body.locals.len() <= registers,
        "it has too few registers",
    )?;

    let named = usize::from(code.arg_count) + usize::from(code.keyword_only_count);
    require(
        named <= body.locals.len()
            && usize::from(code.parameter_count()) <= body.locals.len()
            && code.positional_only_count <= code.arg_count,
        "it has too few variables for its parameters",
    )
}

fn check_flags(flags: CodeFlags) -> Verdict {
    let suspensions = (flags & CodeFlags::SUSPENDS).bits().count_ones();
    require(suspensions <= 1, "it is two kinds of generator")?;
    // A generator that is being folded keeps its total where a namespace would be.
    require(
        flags.contains(CodeFlags::OPTIMIZED) || !flags.contains(CodeFlags::GENERATOR),
        "it is a generator but no function",
    )
}

/// The cells that are made as a frame starts, straight after its `Resume`.
fn own_cells(body: &Body) -> impl Iterator<Item = Reg> {
    let locals = (0..).zip(&body.locals);
    locals.filter_map(|(reg, local)| (local.is_cell && !local.is_hidden).then_some(reg))
}

/// Nothing but `MakeCell` writes the register of a cell. So once this holds, one that is filled has a cell.
fn check_locals(code: &Code) -> Verdict {
    let body = code.body();
    let parameters = &body.locals[..code.parameter_count().into()];
    require(
        parameters.iter().all(|local| !local.is_hidden),
        "a parameter belongs to a comprehension",
    )?;

    let mut prologue = vec![Instr::Resume];
    prologue.extend(own_cells(body).map(|reg| Instr::MakeCell { reg }));
    let first_handled = body.handlers.first().map(|handler| handler.start as usize);
    require(
        body.instrs.starts_with(&prologue)
            && first_handled.is_none_or(|start| start >= prologue.len()),
        "it does not start by making its cells",
    )
}

fn check_handlers(body: &Body) -> Verdict {
    let mut covered = 0;
    for handler in &body.handlers {
        require(
            covered <= handler.start && handler.start < handler.end,
            "its handlers are out of order",
        )?;
        require(
            handler.target >= handler.end,
            "a handler comes before what it handles",
        )?;
        check_target(body, handler.target)?;
        check_temporary(body, handler.exception)?;
        covered = handler.end;
    }
    Ok(())
}

fn check_source_tables(body: &Body) -> Verdict {
    let is_instruction = |index: u32| (index as usize) < body.instrs.len();
    let is_on_an_edge = |passed: &Passed| match body.instrs.get(passed.after as usize) {
        Some(instr) if passed.is_jumping => instr.target().is_some(),
        Some(instr) => instr.falls_through(),
        None => false,
    };
    let lines = body.lines.get();
    require(
        body.positions.get().len() == body.instrs.len()
            && lines.silent.is_sorted()
            && lines.passed.is_sorted_by_key(|passed| passed.after)
            && lines.passed.iter().all(is_on_an_edge),
        "its table of lines is for other instructions",
    )?;
    for read in body.late_reads.get() {
        let local = body.locals.get(usize::from(read.local));
        require(
            local.is_some_and(|local| !local.is_cell) && is_instruction(read.used_by),
            "a late read is of no plain variable",
        )?;
    }
    Ok(())
}

fn check_instruction(code: &Code, index: usize) -> Verdict {
    let body = code.body();
    let instr = body.instrs[index];

    // The parts are worked out from these fields, which must not overflow there.
    if let Some(dst) = instr.dst() {
        check_register(body, dst)?;
    }
    match instr {
        Instr::Call { argc, .. } => require(argc <= MAX_REGISTERS, "has too many arguments")?,
        Instr::BuildDict { count, .. } => require(count <= MAX_PAIRS, "has too many items")?,
        _ => {}
    }

    instr.with_parts(|parts| parts.iter().try_for_each(|&part| check_part(body, part)))?;
    if let Some(dst) = instr.dst()
        && !matches!(instr, Instr::MakeCell { .. })
    {
        check_assignable(body, dst)?;
    }
    check_control(code, index)?;
    check_particulars(body, instr)
}

fn check_register(body: &Body, reg: Reg) -> Verdict {
    require(reg < body.register_count, "names no register")
}

fn check_temporary(body: &Body, reg: Reg) -> Verdict {
    check_register(body, reg)?;
    require(body.is_temporary(reg), "takes a variable for a temporary")
}

fn is_cell(body: &Body, reg: Reg) -> bool {
    let local = body.locals.get(usize::from(reg));
    local.is_some_and(|local| local.is_cell)
}

fn check_assignable(body: &Body, reg: Reg) -> Verdict {
    check_register(body, reg)?;
    require(!is_cell(body, reg), "overwrites a cell")
}

fn check_operand(body: &Body, src: Src) -> Verdict {
    match src.operand() {
        Operand::Read(reg) => check_register(body, reg),
        Operand::Take(reg) => check_temporary(body, reg),
        Operand::Const(index) => {
            require((index as usize) < body.constants.len(), "names no constant")
        }
    }
}

fn check_part(body: &Body, part: Part) -> Verdict {
    match part {
        Part::Value(src) | Part::Optional(Some(src)) => check_operand(body, src),
        Part::Reads(reg) => check_register(body, reg),
        Part::Takes(reg) | Part::TakesOnJump(reg) | Part::Writes(Some(reg)) => {
            check_temporary(body, reg)
        }
        Part::Window(base, count) => {
            let end = base.checked_add(count);
            require(
                body.is_temporary(base) && end.is_some_and(|end| end <= body.register_count),
                "has a window outside the temporaries",
            )
        }
        Part::Cell(CellRef::Local(reg)) => require(is_cell(body, reg), "names no cell"),
        Part::Cell(CellRef::Free(index)) => require(
            usize::from(index) < body.free_names.len(),
            "names no free variable",
        ),
        Part::Empties(reg) => {
            check_register(body, reg)?;
            let local = body.locals.get(usize::from(reg));
            require(
                local.is_none_or(|local| local.is_hidden || !local.is_cell),
                "drops a cell",
            )
        }
        Part::WritesListed(first, count) => {
            let listed = first as usize..first as usize + usize::from(count);
            let targets = body.unpack_targets.get(listed).ok_or("names no targets")?;
            let mut targets = targets.iter();
            targets.try_for_each(|&reg| check_assignable(body, reg))
        }
        Part::Name(index) => require((index as usize) < body.names.len(), "has no such name"),
        Part::Optional(None)
        | Part::Writes(None)
        | Part::Stops
        | Part::Text(_)
        | Part::Flag(..)
        | Part::Detail(_) => Ok(()),
    }
}

/// Tier 2 takes a frame at a `Resume` to have just started or continued.
fn check_target(body: &Body, target: u32) -> Verdict {
    let landing = body.instrs.get(target as usize);
    require(
        landing.is_some_and(|&instr| instr != Instr::Resume),
        "leads to no place that can be jumped to",
    )
}

fn check_control(code: &Code, index: usize) -> Verdict {
    let body = code.body();
    let instr = body.instrs[index];
    if let Some(target) = instr.target() {
        check_target(body, target)?;
        let is_backward = target as usize <= index;
        require(
            is_backward == matches!(instr, Instr::Loop { .. }),
            "jumps the wrong way",
        )?;
    }

    let next = body.instrs.get(index + 1);
    require(next.is_some() || !instr.falls_through(), "runs off the end")?;
    let yields = matches!(instr, Instr::Yield { .. });
    require(
        yields == (next == Some(&Instr::Resume)),
        "does not pair a yield with a resumption",
    )?;
    // An exception that is thrown in arrives at the `Resume`, with no result written.
    let index = index as u32;
    require(
        !yields || body.handler(index) == body.handler(index + 1),
        "yields at the edge of a handler",
    )?;
    let suspends = yields || matches!(instr, Instr::YieldFrom { .. });
    require(
        !suspends || code.flags.intersects(CodeFlags::SUSPENDS),
        "yields outside a generator",
    )
}

/// What only some instructions ask of their fields.
fn check_particulars(body: &Body, instr: Instr) -> Verdict {
    let constant = |index: u32| body.constants.get(index as usize);
    match instr {
        Instr::CheckBound { reg } => require(
            !body.is_temporary(reg) && !is_cell(body, reg),
            "checks what is no plain variable",
        ),
        Instr::MakeCell { reg } => require(is_cell(body, reg), "names no cell"),
        Instr::LoadMethod { dst, .. }
        | Instr::LoadSpecial { dst, .. }
        | Instr::EnterExcept { saved: dst, .. } => check_temporary(body, dst),
        Instr::LoadSuper {
            dst, base, method, ..
        } => require(!method || dst == base, "puts a method outside its window"),
        Instr::Call {
            argc,
            keywords: Some(names),
            ..
        } => require(
            constant(names).is_some_and(|names| are_keywords(names, argc)),
            "has keywords that do not name its arguments",
        ),
        Instr::MakeFunction { code, parts, .. } => require(
            matches!(constant(code), Some(Constant::Code(_)))
                && FunctionParts::all().contains(parts),
            "makes a function of no code",
        ),
        Instr::Unpack { count, star, .. } => require(
            star.is_none_or(|star| star < count),
            "has its star past its targets",
        ),
        Instr::Raise { count, .. } => require(count <= 2, "raises too many values"),
        _ => Ok(()),
    }
}

fn are_keywords(names: &Constant, argument_count: u16) -> bool {
    let Constant::Tuple(names) = names else {
        return false;
    };
    let mut distinct = hashbrown::HashSet::new();
    for name in names.iter() {
        if let Constant::Str(name) = name {
            distinct.insert(name);
        }
    }
    distinct.len() == names.len() && (1..=argument_count.into()).contains(&names.len())
}
