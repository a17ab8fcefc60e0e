//! What kind of work each moment was, in the user's words. Summing these gives a flat profile its story.

use std::collections::{BTreeMap, HashMap};

use minipy_compiler::bytecode::Instr;
use minipy_vm::heap;
use minipy_vm::prelude::*;

use super::Cause;
use crate::evidence::Evidence;
use crate::places::Place;
use crate::profile::{Moment, Time};
use crate::sampler::Activity;
use crate::sites::Site;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work {
    pub cause: Cause,
    /// It follows "the time goes to".
    pub what: String,
}

/// The time of one kind of work at each instruction.
pub type Spread = BTreeMap<Option<Place>, Time>;

pub type Works = BTreeMap<Work, Spread>;

fn work(cause: Cause, what: impl Into<String>) -> Work {
    Work {
        cause,
        what: what.into(),
    }
}

pub fn sum_by_kind(evidence: &Evidence) -> Works {
    let workers = known_workers();
    let mut works = Works::new();
    for (moment, time) in &evidence.profile.by_moment {
        let spread = works
            .entry(classify(moment, evidence, &workers))
            .or_default();
        *spread.entry(moment.place).or_default() += time;
    }
    works
}

/// The native functions that can be named, by their addresses.
fn known_workers() -> HashMap<usize, Work> {
    let freeing = work(Cause::Allocation, "freeing objects");
    let mut workers =
        HashMap::from(heap::DESTROYERS.map(|destroyer| (destroyer as usize, freeing.clone())));
    let mut first_names = HashMap::new();
    for object in heap::objects(|shape| shape.has_payload::<Native>()) {
        let Some(native) = object.downcast::<Native>() else {
            continue;
        };
        let address = native.def.call as usize;
        let name = native.def.name;
        let first_name = *first_names.entry(address).or_insert(name);
        let owned = work_of_native(native);
        let known = workers.entry(address).or_insert_with(|| owned.clone());
        // `bytes` and `bytearray` share their methods, and an address cannot tell whose ran.
        if *known != owned && name == first_name {
            *known = work(Cause::Native, format!("`{name}`"));
        }
    }
    workers
}

fn work_of_native(native: &Native) -> Work {
    let name = native.def.name;
    match native.owner.map(|owner| owner.display_name()) {
        Some(class) if matches!(name, "__new__" | "__init__") => making(&class),
        Some(class) => work(Cause::Native, format!("`{class}.{name}`")),
        None => work(Cause::Native, format!("`{name}`")),
    }
}

fn making(class: &str) -> Work {
    work(Cause::Allocation, format!("making `{class}` objects"))
}

fn classify(moment: &Moment, evidence: &Evidence, workers: &HashMap<usize, Work>) -> Work {
    match moment.activity {
        Activity::MachineCode => return work(Cause::MachineCode, "machine code"),
        Activity::Interpreter => return work(Cause::Interpreter, "the interpreter"),
        Activity::Collector => return work(Cause::Collector, "the cycle collector"),
        Activity::Compiler => return work(Cause::Compiler, "compiling to machine code"),
        Activity::Parser => return work(Cause::Parsing, "compiling source"),
        Activity::Native => {}
    }
    let mut known = moment
        .workers
        .iter()
        .filter_map(|worker| workers.get(worker));
    match (known.next(), moment.place) {
        (_, Some(place)) if evidence.places.is_import(place) => {
            work(Cause::Importing, "finding and loading modules")
        }
        (Some(work), _) => work.clone(),
        (None, Some(place)) => {
            of_instruction(evidence.places.instr(place), evidence.sites.get(&place))
        }
        (None, None) => work(Cause::Native, "starting and ending"),
    }
}

/// The class whose instance this makes, if it makes one.
pub fn class_made(instr: Instr, site: Option<&Site>) -> Option<&str> {
    Some(match instr {
        Instr::Call { .. } => site?.made_class.as_ref()?,
        Instr::BuildList { .. } | Instr::ListAppend { .. } => "list",
        Instr::BuildTuple { .. } => "tuple",
        Instr::BuildDict { .. } | Instr::DictInsert { .. } => "dict",
        Instr::BuildSet { .. } | Instr::SetAdd { .. } => "set",
        Instr::MakeFunction { .. } | Instr::MakeCell { .. } => "function",
        _ => return None,
    })
}

fn of_instruction(instr: Instr, site: Option<&Site>) -> Work {
    if let Some(class) = class_made(instr, site) {
        return making(class);
    }
    if site.is_some_and(|site| site.raises.is_some()) {
        return work(Cause::Exceptions, "raising and catching");
    }
    let operation = match instr {
        Instr::Binary { op, .. } => format!("`{}`", op.symbol()),
        Instr::Compare { op, .. } | Instr::JumpIfCompare { op, .. } => format!("`{}`", op.symbol()),
        Instr::LoadItem { .. } | Instr::StoreItem { .. } | Instr::DeleteItem { .. } => {
            "`[]`".into()
        }
        Instr::GetIter { .. } | Instr::ForIter { .. } | Instr::Unpack { .. } => "iteration".into(),
        Instr::Raise { .. } | Instr::Reraise { .. } | Instr::LeaveExcept { .. } => {
            return work(Cause::Exceptions, "raising and catching");
        }
        _ => return work(Cause::Native, family(instr)),
    };
    work(Cause::Native, operation + &on_operands(site))
}

fn family(instr: Instr) -> &'static str {
    match instr {
        Instr::LoadAttr { .. }
        | Instr::LoadMethod { .. }
        | Instr::LoadSuper { .. }
        | Instr::StoreAttr { .. }
        | Instr::DeleteAttr { .. } => "getting and setting attributes",
        Instr::Call { .. } | Instr::CallStar { .. } | Instr::Resume | Instr::Return { .. } => {
            "calls and returns"
        }
        Instr::Yield { .. } | Instr::YieldFrom { .. } => "switching between generators",
        Instr::Format { .. } | Instr::BuildString { .. } => "formatting strings",
        _ => "the runtime's other operations",
    }
}

/// As in " on dict and str", or nothing if the classes are not known.
fn on_operands(site: Option<&Site>) -> String {
    let operands = site.iter().flat_map(|site| &site.operands);
    let first_seen = operands.filter_map(|operand| operand.classes.first());
    let mut names: Vec<_> = first_seen.map(|class| class.name.as_str()).collect();
    names.dedup();
    if names.is_empty() {
        return String::new();
    }
    format!(" on {}", names.join(" and "))
}
