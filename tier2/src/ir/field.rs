//! The words of frames and objects that traces load and store.
//!
//! A field is an offset and a *region*, which tells apart fields that have the same offset. Loads
//! and stores of different fields never alias. So all that touch one word must name the same field,
//! but for the stores that first fill an object in.

use std::fmt;
use std::mem::offset_of;

use minipy_compiler::bytecode::Reg;
use minipy_vm::heap::word::{PAYLOAD_OFFSET, SHAPE_OFFSET};
use minipy_vm::interp::{Fold, Frame, Quick};
use minipy_vm::prelude::*;
use minipy_vm::types::Sketch;

use super::immediate::Immediate;
use super::names::{self, Meaning};

const WORD: usize = size_of::<Value>();

/// Traces take the place where a generator's frame keeps its [`Fold`] for one more register.
pub const FOLD_REGISTER: Reg = Reg::MAX;
/// The exception that a frame is handling, which traces take for one more register.
pub const HANDLED_REGISTER: Reg = Reg::MAX - 1;
/// Has no place in a real frame. It tells a frame that compiled code has called how deep it may go.
/// Every real register has a lower number.
pub const ALLOWANCE_REGISTER: Reg = Reg::MAX - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    region: u32,
    offset: i32,
}

/// The regions that have many fields each.
mod region {
    pub const WORD: u32 = 0;
    pub const REGISTER: u32 = 1;
    pub const TUPLE_ITEM: u32 = 2;
    pub const BUFFER: u32 = 3;
    pub const LIST_ITEM: u32 = 4;
    /// Each field of the table has a region to itself, from this one on.
    pub const FIRST_NAMED: u32 = 5;
    /// A variable has this bit, and below it the hash of its name.
    pub const VARIABLE: u32 = 1 << 30;
}

/// The offset of a field of a payload, from the start of its object.
macro_rules! payload {
    ($payload:ty, $field:tt) => {
        PAYLOAD_OFFSET as usize + offset_of!($payload, $field)
    };
}

macro_rules! named_fields {
    ($($(#[$doc:meta])* $constant:ident $name:literal = $offset:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($constant,)* }

        impl Field {
            $($(#[$doc])* pub const $constant: Self =
                Self::new(region::FIRST_NAMED + Row::$constant as u32, $offset);)*

            const NAMED: &[(Self, &str)] = &[$((Self::$constant, $name)),*];
        }
    };
}

named_fields! {
    THREAD_FRAME "thread.frame" = Thread::FRAME_OFFSET;
    THREAD_TOP "thread.top" = Thread::TOP_OFFSET;
    THREAD_LIMIT "thread.limit" = Thread::LIMIT_OFFSET;
    THREAD_RECURSION_LIMIT "thread.recursion_limit" = Thread::RECURSION_LIMIT_OFFSET;
    THREAD_SENT "thread.sent" = Thread::SENT_OFFSET;
    THREAD_RETURNED "thread.returned" = Thread::RETURNED_OFFSET;

    FRAME_PREVIOUS "frame.previous" = Frame::PREVIOUS_OFFSET;
    FRAME_IP "frame.ip" = Frame::IP_OFFSET;
    FRAME_FUNCTION "frame.function" = Frame::FUNCTION_OFFSET;
    FRAME_DEPTH "frame.depth" = Frame::DEPTH_OFFSET;
    FRAME_RETURNS "frame.returns" = Frame::RETURNS_OFFSET;
    FRAME_STATE "frame.state" = Frame::STATE_OFFSET;
    FRAME_NAMESPACE "frame.namespace" = Frame::NAMESPACE_OFFSET;
    FRAME_HANDLED "frame.handled" = Frame::HANDLED_OFFSET;
    FRAME_OBJECT "frame.object" = Frame::OBJECT_OFFSET;
    /// The register that an `Offset` points at. It may be any, so no register is loaded afterwards.
    SOME_REGISTER "some_register" = 0;

    /// Where in its frame a bytecode instruction wants its result.
    INSTRUCTION_RESULT "instruction.result" = Quick::RESULT_OFFSET;
    /// Where in its frame a bytecode instruction keeps its iterator.
    INSTRUCTION_ITERATOR "instruction.iterator" = Quick::ITERATOR_OFFSET;
    /// How many `except` blocks are running. The base is the counter's own address.
    HANDLER_COUNT "handler_count" = 0;
    /// The base is this counter's own address too.
    ACCESSES_TO_RECLAIMING "accesses_to_reclaiming" = 0;

    SHAPE "shape" = SHAPE_OFFSET as usize;
    CELL_CONTENTS "cell.contents" = payload!(CellObject, 0);
    LIST_ITEMS "list.items" = List::ITEMS_OFFSET;
    LIST_LENGTH "list.length" = List::LENGTH_OFFSET;
    LIST_CAPACITY "list.capacity" = List::CAPACITY_OFFSET;
    /// The capacity again, for a guard that it is not negative. Only a leaf call makes it so.
    LIST_OF_VALUES "list.of_values" = List::CAPACITY_OFFSET;
    /// The capacity again, for a guard that it is negative. Any call may end that.
    LIST_OF_DOUBLES "list.of_doubles" = List::CAPACITY_OFFSET;
    TUPLE_LENGTH "tuple.length" = Tuple::LENGTH_OFFSET;
    TUPLE_HASH "tuple.hash" = Tuple::LENGTH_OFFSET + WORD;
    STR_SUMMARY "str.summary" = PAYLOAD_OFFSET as usize;
    STR_BYTES "str.bytes" = Str::START_OFFSET;
    DICT_LENGTH "dict.length" = Dict::LENGTH_OFFSET;
    DICT_WATCH "dict.watch" = Dict::WATCH_OFFSET;
    /// The base is what a probe gave.
    ENTRY_KEY "entry.key" = 0;
    ENTRY_VALUE "entry.value" = Dict::VALUE_OFFSET.wrapping_sub(Dict::KEY_OFFSET);
    SET_LENGTH "set.length" = Set::LENGTH_OFFSET;
    RANGE_START "range.start" = payload!(Range, start);
    RANGE_STOP "range.stop" = payload!(Range, stop);
    RANGE_STEP "range.step" = payload!(Range, step);
    SLICE_START "slice.start" = payload!(Slice, start);
    SLICE_STOP "slice.stop" = payload!(Slice, stop);
    SLICE_STEP "slice.step" = payload!(Slice, step);

    METHOD_FUNCTION "method.function" = payload!(Method, function);
    METHOD_RECEIVER "method.receiver" = payload!(Method, receiver);
    FUNCTION_UNIT "function.unit" = payload!(Function, unit);
    FUNCTION_CLOSURE "function.closure" = payload!(Function, closure);
    FUNCTION_DEFAULTS "function.defaults" = payload!(Function, defaults);
    FUNCTION_KEYWORD_DEFAULTS "function.keyword_defaults" = payload!(Function, keyword_defaults);
    FUNCTION_ANNOTATE "function.annotate" = payload!(Function, annotate);
    FUNCTION_GLOBALS "function.globals" = payload!(Function, globals);
    FUNCTION_BUILTINS "function.builtins" = payload!(Function, builtins);
    GENERATOR_FRAME "generator.frame" = PAYLOAD_OFFSET as usize + Generator::FRAME_OFFSET;
    EXCEPTION_ARGS "exception.args" = payload!(Exception, args);
    EXCEPTION_TRACEBACK "exception.traceback" = payload!(Exception, traceback);
    EXCEPTION_CONTEXT "exception.context" = payload!(Exception, context);
    EXCEPTION_CAUSE "exception.cause" = payload!(Exception, cause);
    EXCEPTION_SUPPRESSES_CONTEXT "exception.suppresses_context" = payload!(Exception, suppress_context);
    FRAME_OBJECT_INDEX "frame_object.index" = PAYLOAD_OFFSET as usize + FrameObject::INDEX_OFFSET;
    SKETCH_FIRST "sketch.first" = payload!(Sketch, first);
    SKETCH_REST "sketch.rest" = payload!(Sketch, rest);
    FOLD_TOTAL "fold.total" = payload!(Fold, total);
    FOLD_KIND "fold.kind" = payload!(Fold, kind);
    FOLD_LOST "fold.lost" = payload!(Fold, lost);
    FOLD_LOST_IMAGINARY "fold.lost_imaginary" = payload!(Fold, lost_imaginary);

    LIST_ITERATOR_LIST "list_iterator.list" = payload!(ListIterator, list);
    LIST_ITERATOR_INDEX "list_iterator.index" = payload!(ListIterator, index);
    TUPLE_ITERATOR_TUPLE "tuple_iterator.tuple" = payload!(TupleIterator, tuple);
    TUPLE_ITERATOR_INDEX "tuple_iterator.index" = payload!(TupleIterator, index);
    STR_ITERATOR_TEXT "str_iterator.text" = payload!(Characters, text);
    STR_ITERATOR_OFFSET "str_iterator.offset" = payload!(Characters, offset);
    RANGE_ITERATOR_NEXT "range_iterator.next" = payload!(RangeIterator, next);
    RANGE_ITERATOR_REMAINING "range_iterator.remaining" = payload!(RangeIterator, remaining);
    RANGE_ITERATOR_STEP "range_iterator.step" = payload!(RangeIterator, step);
    INDEXER_SEQUENCE "indexer.sequence" = payload!(Indexer, sequence);
    INDEXER_INDEX "indexer.index" = payload!(Indexer, index);
    INDEXER_STEP "indexer.step" = payload!(Indexer, step);
    ENUMERATE_SOURCE "enumerate.source" = payload!(Enumerate, iterator);
    ENUMERATE_COUNT "enumerate.count" = payload!(Enumerate, count);
    ENUMERATE_LONG_COUNT "enumerate.long_count" = payload!(Enumerate, long_count);
    ZIP_SOURCES "zip.sources" = payload!(Zip, iterators);
    ZIP_IS_STRICT "zip.is_strict" = payload!(Zip, is_strict);
}

impl Field {
    /// The values in a frame's header that are empty as it starts.
    pub const FRAME_SLOTS: [Self; 3] = [
        Self::FRAME_NAMESPACE,
        Self::FRAME_HANDLED,
        Self::FRAME_OBJECT,
    ];

    const fn new(region: u32, offset: usize) -> Self {
        Self {
            region,
            offset: offset as i32,
        }
    }

    pub fn from_bits(bits: i64) -> Self {
        Self {
            region: (bits >> 32) as u32,
            offset: bits as i32,
        }
    }

    pub fn offset(self) -> i32 {
        self.offset
    }

    /// A word that has no one name, such as one that `__slots__` declares.
    pub const fn word(offset: usize) -> Self {
        Self::new(region::WORD, offset)
    }

    /// The word that is this many after an object's header.
    pub const fn payload_word(index: usize) -> Self {
        Self::word(PAYLOAD_OFFSET as usize + WORD * index)
    }

    pub const fn register(reg: Reg) -> Self {
        match reg {
            FOLD_REGISTER => Self::FRAME_NAMESPACE,
            HANDLED_REGISTER => Self::FRAME_HANDLED,
            _ => Self::new(region::REGISTER, Frame::register_offset(reg)),
        }
    }

    pub const fn tuple_item(index: usize) -> Self {
        Self::new(region::TUPLE_ITEM, Tuple::ITEMS_OFFSET + WORD * index)
    }

    /// Only for filling in a `NewItems`, which is the base.
    pub const fn list_item(index: usize) -> Self {
        Self::new(region::LIST_ITEM, WORD * index)
    }

    /// A part of the vector or the format of a `bytes`, a `bytearray` or an `array`.
    pub const fn buffer(offset: usize) -> Self {
        Self::new(region::BUFFER, offset)
    }

    /// An attribute that lies in its object.
    pub fn attribute(name: &[u8], offset: usize) -> Self {
        let region = region::VARIABLE | (names::hash(name) % region::VARIABLE);
        names::remember(Meaning::Field, region.into(), || {
            String::from_utf8_lossy(name).into_owned()
        });
        Self::new(region, offset)
    }

    /// A global variable. The base is the variable's own address.
    pub fn global(name: &[u8]) -> Self {
        Self::attribute(name, 0)
    }

    /// The inverse of `to_string`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if let Some(&(field, _)) = Self::NAMED.iter().find(|(_, name)| *name == text) {
            return Some(field);
        }
        if let Some(name) = text.strip_prefix("global.") {
            return Some(Self::global(name.as_bytes()));
        }
        if let Some(index) = text.strip_prefix("tuple.") {
            return Some(Self::tuple_item(index.parse::<u16>().ok()?.into()));
        }
        if let Some(index) = text.strip_prefix("items.") {
            return Some(Self::list_item(index.parse::<u16>().ok()?.into()));
        }
        let Some((owner, offset)) = text.split_once('@') else {
            return Some(Self::register(text.strip_prefix('r')?.parse().ok()?));
        };
        let offset = offset.parse().ok()?;
        match owner {
            "word" => Some(Self::word(offset)),
            "buffer" => Some(Self::buffer(offset)),
            _ => Some(Self::attribute(owner.strip_prefix('.')?.as_bytes(), offset)),
        }
    }
}

impl Immediate for Field {
    fn into_bits(self) -> i64 {
        i64::from(self.region) << 32 | i64::from(self.offset.cast_unsigned())
    }
}

/// As in `list.length`, `r3`, `tuple.0`, `.x@16`, `global.total` and `word@8`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let offset = self.offset as usize;
        match self.region {
            region::WORD => write!(f, "word@{offset}"),
            region::BUFFER => write!(f, "buffer@{offset}"),
            region::LIST_ITEM => write!(f, "items.{}", offset / WORD),
            region::REGISTER => write!(f, "r{}", (offset - Frame::register_offset(0)) / WORD),
            region::TUPLE_ITEM => write!(f, "tuple.{}", (offset - Tuple::ITEMS_OFFSET) / WORD),
            row @ region::FIRST_NAMED..region::VARIABLE => {
                let (_, name) = Self::NAMED[(row - region::FIRST_NAMED) as usize];
                f.write_str(name)
            }
            variable => {
                let name = names::recall(Meaning::Field, variable.into())
                    .unwrap_or_else(|| format!("_{variable:x}"));
                if offset == 0 {
                    write!(f, "global.{name}")
                } else {
                    write!(f, ".{name}@{offset}")
                }
            }
        }
    }
}
