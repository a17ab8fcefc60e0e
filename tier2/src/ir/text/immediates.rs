//! The text of immediates and of constants, in both directions.

use minipy_vm::Value;
use minipy_vm::heap::word;
use minipy_vm::runtime::{ShapeId, shapes};

use crate::ir::field::Field;
use crate::ir::immediate::{Allocation, Cond, Immediate, MayBeNan, MayBeTagged, Width};
use crate::ir::names::{self, Meaning};

const NOT_NAN: &str = "not_nan";
const POINTER: &str = "pointer";
const NUMBER: &str = "number";

const SINGLETONS: [(u64, &str); 5] = [
    (Value::NONE.into_bits(), "None"),
    (Value::TRUE.into_bits(), "True"),
    (Value::FALSE.into_bits(), "False"),
    (Value::NOT_IMPLEMENTED.into_bits(), "NotImplemented"),
    (Value::EMPTY.into_bits(), "Empty"),
];

/// These have the same id in every run, so their names alone tell them.
const CORE_SHAPES: &[(ShapeId, &str)] = &[
    (shapes::FLOAT, "float"),
    (shapes::STR, "str"),
    (shapes::TUPLE, "tuple"),
    (shapes::LIST, "list"),
    (shapes::DICT, "dict"),
    (shapes::SET, "set"),
    (shapes::FROZEN_SET, "frozenset"),
    (shapes::BYTES, "bytes"),
    (shapes::RANGE, "range"),
    (shapes::SLICE, "slice"),
    (shapes::CELL, "cell"),
    (shapes::METHOD, "method"),
    (shapes::BUILTIN_METHOD, "builtin_method"),
    (shapes::METHOD_WRAPPER, "method_wrapper"),
    (shapes::FUNCTION, "function"),
    (shapes::LIST_ITERATOR, "list_iterator"),
    (shapes::TUPLE_ITERATOR, "tuple_iterator"),
    (shapes::RANGE_ITERATOR, "range_iterator"),
    (shapes::GENERATOR, "generator"),
    (shapes::COROUTINE, "coroutine"),
    (Allocation::ITEMS, "items"),
];

/// `None` if there is nothing to show.
pub(super) fn print(meaning: Meaning, imm: i64) -> Option<String> {
    Some(match meaning {
        Meaning::Nothing => return None,
        Meaning::Displacement | Meaning::MayBeNan | Meaning::MayBeTagged if imm == 0 => {
            return None;
        }
        Meaning::Number | Meaning::Position | Meaning::Displacement => print_number(imm),
        Meaning::Double => format!("{:?}", f64::from_bits(imm.cast_unsigned())),
        Meaning::Value => print_value(imm.cast_unsigned()),
        Meaning::Register => format!("r{imm}"),
        Meaning::Function => names::recall(meaning, imm).unwrap_or_else(|| print_number(imm)),
        Meaning::Shape => print_shape(imm as ShapeId),
        Meaning::Allocation => {
            let Allocation { shape, size } = Allocation::from_bits(imm);
            format!("{}/{size}", print_shape(shape))
        }
        Meaning::Cond => format!("{:?}", Cond::ALL[imm as usize]),
        Meaning::Field => Field::from_bits(imm).to_string(),
        Meaning::MayBeNan => NOT_NAN.into(),
        Meaning::MayBeTagged if imm == MayBeTagged::No.into_bits() => POINTER.into(),
        Meaning::MayBeTagged => NUMBER.into(),
        Meaning::Width => {
            let width = Width::from_bits(imm);
            let sign = if width.is_signed { 'i' } else { 'u' };
            format!("{sign}{}", width.bits_per_item())
        }
    })
}

pub(super) fn parse(meaning: Meaning, text: &str) -> Option<i64> {
    Some(match meaning {
        Meaning::Number | Meaning::Position | Meaning::Displacement => parse_number(text)?,
        Meaning::Double => text.parse::<f64>().ok()?.to_bits().cast_signed(),
        Meaning::Value => parse_value(text)?.cast_signed(),
        Meaning::Register => text.strip_prefix('r')?.parse::<u16>().ok()?.into(),
        Meaning::Function => parse_number(text).unwrap_or_else(|| stand_in_for_function(text)),
        Meaning::Shape => parse_shape(text)?.into(),
        Meaning::Allocation => {
            let (shape, size) = text.split_once('/')?;
            let allocation = Allocation {
                shape: parse_shape(shape)?,
                size: size.parse().ok()?,
            };
            allocation.into_bits()
        }
        Meaning::Cond => {
            let mut conds = Cond::ALL.into_iter();
            conds.find(|cond| format!("{cond:?}") == text)?.into_bits()
        }
        Meaning::Field => Field::parse(text)?.into_bits(),
        Meaning::MayBeNan if text == NOT_NAN => MayBeNan::No.into_bits(),
        Meaning::MayBeTagged if text == POINTER => MayBeTagged::No.into_bits(),
        Meaning::MayBeTagged if text == NUMBER => MayBeTagged::Mostly.into_bits(),
        Meaning::Width => {
            let bits: usize = text.strip_prefix(['i', 'u'])?.parse().ok()?;
            let width = Width {
                bytes: bits / u8::BITS as usize,
                is_signed: text.starts_with('i'),
            };
            width.into_bits()
        }
        Meaning::Nothing | Meaning::MayBeNan | Meaning::MayBeTagged => return None,
    })
}

/// What is too large for 32 bits is most likely an address or a mask.
fn print_number(number: i64) -> String {
    if number > u32::MAX.into() {
        format!("{number:#x}")
    } else {
        number.to_string()
    }
}

fn parse_number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn print_value(bits: u64) -> String {
    if let Some((_, name)) = SINGLETONS.iter().find(|(known, _)| *known == bits) {
        name.to_string()
    } else if let Some(int) = word::untag_int(bits) {
        format!("py:{int}")
    } else if let Some(float) = word::untag_double(bits) {
        format!("py:{float:?}")
    } else {
        format!("py:{bits:#x}")
    }
}

fn parse_value(text: &str) -> Option<u64> {
    if let Some(&(bits, _)) = SINGLETONS.iter().find(|(_, name)| *name == text) {
        return Some(bits);
    }
    let text = text.strip_prefix("py:")?;
    if let Some(digits) = text.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).ok()
    } else if let Ok(int) = text.parse() {
        word::tag_int(int)
    } else {
        word::tag_double(text.parse().ok()?)
    }
}

/// A class can have many shapes, so any but a core one has its id too, as in `Point@97`.
fn print_shape(shape: ShapeId) -> String {
    if let Some((_, name)) = CORE_SHAPES.iter().find(|(id, _)| *id == shape) {
        return name.to_string();
    }
    let class = names::recall(Meaning::Shape, shape.into());
    format!("{}@{shape}", class.as_deref().unwrap_or("shape"))
}

fn parse_shape(text: &str) -> Option<ShapeId> {
    if let Some(&(id, _)) = CORE_SHAPES.iter().find(|(_, name)| *name == text) {
        return Some(id);
    }
    let (class, id) = text.split_once('@')?;
    let id: ShapeId = id.parse().ok()?;
    names::remember(Meaning::Shape, id.into(), || class.into());
    Some(id)
}

/// A number that prints as this name. A trace with one can be optimized and compiled, but not run.
fn stand_in_for_function(name: &str) -> i64 {
    let number = names::hash(name.as_bytes()).into();
    names::remember(Meaning::Function, number, || name.into());
    number
}
