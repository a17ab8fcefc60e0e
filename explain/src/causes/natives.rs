//! What native code was doing for an instruction, and above all the work that grows with its operands.

use minipy_compiler::bytecode::{BinaryOp, CompareOp, Instr, Operand, Reg, Src};

use super::{Cause, Inquiry, Verdict};
use crate::places::Place;
use crate::sites::Site;

fn register_of(src: Src) -> Option<Reg> {
    match src.operand() {
        Operand::Read(register) | Operand::Take(register) => Some(register),
        Operand::Const(_) => None,
    }
}

fn class_of(site: &Site, src: Src) -> Option<String> {
    site.class_in(register_of(src)?)
}

/// The item and the container of `in` or `not in`.
fn membership_test(instr: Instr) -> Option<(Src, Src)> {
    let (Instr::Compare { op, lhs, rhs, .. } | Instr::JumpIfCompare { op, lhs, rhs, .. }) = instr
    else {
        return None;
    };
    matches!(op, CompareOp::In | CompareOp::NotIn).then_some((lhs, rhs))
}

impl Inquiry<'_> {
    pub(super) fn in_native_code(&self, place: Place) -> Verdict {
        let site = self.evidence.sites.get(&place);
        if let Some(site) = site
            && let Some(verdict) = self.growing_cost(place, site)
        {
            return verdict;
        }

        let instr = self.evidence.places.instr(place);
        let quote = self.sources.quote(place);
        let work = match instr {
            Instr::ForIter { .. } => format!("taking items from {quote}"),
            Instr::Unpack { .. } => format!("unpacking into {quote}"),
            _ if let Some(lookup) = site.and_then(|site| lookup(instr, site)) => {
                format!("{lookup}, at {quote}")
            }
            _ => return self.by_kind_of_work(place, site),
        };
        Cause::Native.because(format!("the time goes to {work}"))
    }

    fn by_kind_of_work(&self, place: Place, site: Option<&Site>) -> Verdict {
        let quote = self.sources.quote(place);
        let works = self.works.iter();
        let in_native_code =
            works.filter(|(work, _)| matches!(work.cause, Cause::Native | Cause::Allocation));
        let timed =
            in_native_code.filter_map(|(work, spread)| Some((work, spread.get(&Some(place))?)));
        let Some((work, _)) = timed.max_by_key(|&(_, time)| time) else {
            return Cause::Native.because(format!("the time goes to native code, in {quote}"));
        };
        let operands = match (self.evidence.places.instr(place), site) {
            (
                Instr::Call {
                    base,
                    method: false,
                    ..
                },
                Some(site),
            ) => site.class_in(base + 1),
            _ => None,
        };
        let on = operands.map_or(String::new(), |class| format!(" on {class}"));
        let on = if work.cause == Cause::Native { &on } else { "" };
        work.cause
            .because(format!("the time goes to {}{on}, in {quote}", work.what))
    }

    fn growing_cost(&self, place: Place, site: &Site) -> Option<Verdict> {
        match self.evidence.places.instr(place) {
            Instr::Binary { .. } if let Some(verdict) = self.big_integers(place, site) => {
                Some(verdict)
            }
            Instr::Binary {
                op: BinaryOp::Add,
                in_place,
                lhs,
                ..
            } => {
                let class = class_of(site, lhs)?;
                // These grow where they are, unless something else holds the string.
                let is_variable = matches!(lhs.operand(), Operand::Read(_));
                let can_grow = class == "list" || (class == "str" && is_variable);
                if in_place && can_grow {
                    return None;
                }
                self.concatenation(place, &class)
            }
            Instr::Call {
                base,
                argc,
                method: true,
                ..
            } if site.class_in(base + 1)? == "list" => {
                self.list_method(place, site.native_callee?, argc)
            }
            instr => {
                let (_, container) = membership_test(instr)?;
                self.linear_search(place, site, register_of(container)?)
            }
        }
    }

    fn big_integers(&self, place: Place, site: &Site) -> Option<Verdict> {
        let big = site.operands.iter().find(|operand| operand.is_big)?;
        let subject = self.sources.quote_operand(place, big.register);
        Some(Cause::BigIntegers.because(format!(
            "{subject} has outgrown a machine word, so this is big-integer arithmetic"
        )))
    }

    fn concatenation(&self, place: Place, class: &str) -> Option<Verdict> {
        if !matches!(class, "list" | "tuple" | "str" | "bytes") {
            return None;
        }
        let quote = self.sources.quote(place);
        Some(Cause::Copying.because(format!(
            "{quote} copies a {class} each time; append the parts to one list"
        )))
    }

    fn list_method(&self, place: Place, name: &str, argument_count: u16) -> Option<Verdict> {
        let quote = self.sources.quote(place);
        match name {
            "index" | "count" | "remove" => {
                Some(Cause::LinearSearch.because(format!("{quote} searches a list item by item")))
            }
            "insert" | "pop" if argument_count > 0 => Some(Cause::Copying.because(format!(
                "{quote} moves all the list's later items; a deque is quick at both ends"
            ))),
            _ => None,
        }
    }

    fn linear_search(&self, place: Place, site: &Site, container: Reg) -> Option<Verdict> {
        let class = site.class_in(container)?;
        if !matches!(class.as_str(), "list" | "tuple" | "deque") {
            return None;
        }
        let subject = self.sources.quote_operand(place, container);
        Some(Cause::LinearSearch.because(format!(
            "{subject} is a {class}, which `in` searches item by item; a set would not"
        )))
    }
}

/// As in "looking up str keys in a dict", if that is what the instruction does.
fn lookup(instr: Instr, site: &Site) -> Option<String> {
    let (key, table) = match instr {
        Instr::LoadItem { object, key, .. } | Instr::StoreItem { object, key, .. } => (key, object),
        _ => membership_test(instr)?,
    };
    let table = class_of(site, table)?;
    if !matches!(
        table.as_str(),
        "dict" | "defaultdict" | "Counter" | "set" | "frozenset"
    ) {
        return None;
    }
    Some(format!(
        "looking up {} keys in a {table}",
        class_of(site, key)?
    ))
}
