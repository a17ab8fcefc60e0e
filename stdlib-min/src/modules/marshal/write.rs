//! Values to bytes.

use dashu_int::ops::{BitTest, UnsignedAbs};
use hashbrown::HashMap;
use minipy_vm::prelude::*;

use super::format::{self, tag};

#[derive(Clone, Copy)]
pub struct Options {
    pub version: i32,
    pub allows_code: bool,
}

pub fn to_bytes(thread: &mut Thread, value: &Value, options: Options) -> PyResult<Vec<u8>> {
    Writer::new(options, 0).finish(thread, value)
}

struct Writer {
    options: Options,
    bytes: Vec<u8>,
    depth: usize,
    /// The number of each shared value, by its bits, and the value so that those are not reused.
    shared: HashMap<u64, (u32, Value)>,
    /// The slices that are being written. A reader could not rebuild a cycle through one.
    open_slices: Vec<u64>,
}

fn singleton_tag(value: &Value) -> Option<u8> {
    match value.as_bool() {
        Some(true) => Some(tag::TRUE),
        Some(false) => Some(tag::FALSE),
        None if value.is_none() => Some(tag::NONE),
        None if value.is(&Value::ELLIPSIS) => Some(tag::ELLIPSIS),
        None => {
            let class = value.exact::<Class>()?;
            class
                .is(Exc::StopIteration.class())
                .then_some(tag::STOP_ITERATION)
        }
    }
}

/// Whether the value may come up again. Its container and the writer hold a count each.
fn may_recur(value: &Value) -> bool {
    match value.reference_count() {
        Some(count) => count > 2,
        // CPython has one object for each of these.
        None => matches!(value.small_int(), Some(-5..=256)),
    }
}

impl Writer {
    fn new(options: Options, depth: usize) -> Self {
        Self {
            options,
            bytes: Vec::new(),
            depth,
            shared: HashMap::new(),
            open_slices: Vec::new(),
        }
    }

    fn finish(mut self, thread: &mut Thread, value: &Value) -> PyResult<Vec<u8>> {
        self.value(thread, value.clone())?;
        Ok(self.bytes)
    }

    fn has(&self, feature: i32) -> bool {
        self.options.version >= feature
    }

    #[inline(always)]
    fn raw(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.bytes.try_reserve(bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    #[inline(always)]
    fn sized(&mut self, tag: u8, size: impl TryInto<i32>) -> PyResult<()> {
        let Ok(size) = size.try_into() else {
            raise!(ValueError, "unmarshallable object")
        };
        self.raw(&[tag])?;
        self.raw(&size.to_le_bytes())
    }

    /// Writes a tag and a size, in the short form if there is one.
    #[inline(always)]
    fn briefly_sized(&mut self, short_tag: u8, tag: u8, size: usize) -> PyResult<()> {
        match u8::try_from(size) {
            Ok(size) if self.has(format::SHORT_FORMS) => self.raw(&[short_tag, size]),
            _ => self.sized(tag, size),
        }
    }

    fn value(&mut self, thread: &mut Thread, value: Value) -> PyResult<()> {
        if self.depth == format::MAX_DEPTH {
            raise!(ValueError, "object too deeply nested to marshal");
        }
        thread.check_stack()?;
        if let Some(tag) = singleton_tag(&value) {
            return self.raw(&[tag]);
        }
        if self.open_slices.contains(&value.bits()) {
            raise!(ValueError, "cannot marshal recursion slice objects");
        }
        let is_shared = self.has(format::REFERENCES) && may_recur(&value);
        if is_shared {
            if let Some(&(number, _)) = self.shared.get(&value.bits()) {
                return self.sized(tag::REFERENCE, number);
            }
            let number = self.shared.len() as u32;
            self.shared.insert(value.bits(), (number, value.clone()));
        }

        let start = self.bytes.len();
        self.depth += 1;
        self.contents(thread, &value)?;
        self.depth -= 1;
        if is_shared {
            self.bytes[start] |= format::SHARED;
        }
        Ok(())
    }

    fn contents(&mut self, thread: &mut Thread, value: &Value) -> PyResult<()> {
        let is = |class| value.class().is(class);
        if let Some(Ok(small)) = value.small_int().map(i32::try_from) {
            self.sized(tag::INT32, small)
        } else if let Some(text) = value.exact::<Str>() {
            self.text(text)
        } else if is(Int::class())
            && let Some(int) = value.as_int()
        {
            self.long(&int)
        } else if let Some(float) = value.exact_float() {
            self.floats(thread, tag::FLOAT, tag::TEXT_FLOAT, &[float])
        } else if is(Complex::class())
            && let Some(number) = value.downcast::<Complex>()
        {
            self.floats(
                thread,
                tag::COMPLEX,
                tag::TEXT_COMPLEX,
                &[number.0, number.1],
            )
        } else if let Some(tuple) = value.exact::<Tuple>() {
            self.briefly_sized(tag::SHORT_TUPLE, tag::TUPLE, tuple.len())?;
            self.values(thread, tuple.iter().cloned())
        } else if let Some(list) = value.exact::<List>() {
            let items = list.items(thread).to_vec();
            self.sized(tag::LIST, items.len())?;
            self.values(thread, items)
        } else if let Some(dict) = value.exact::<Dict>() {
            self.raw(&[tag::DICT])?;
            let mut position = 0;
            while let Some((key, value)) = dict.next_item(thread, &mut position) {
                self.values(thread, [key, value])?;
            }
            self.raw(&[tag::END_OF_DICT])
        } else if is(Set::class()) {
            self.set(thread, tag::SET, value)
        } else if is(FrozenSet::class()) {
            self.set(thread, tag::FROZEN_SET, value)
        } else if is(Slice::class()) && self.has(format::SLICES) {
            self.slice(thread, value)
        } else if is(Unit::class()) {
            self.code(thread, value)
        } else if let Ok(bytes) = as_bytes(thread, value) {
            self.sized(tag::BYTES, bytes.len())?;
            self.raw(&bytes)
        } else {
            raise!(ValueError, "unmarshallable object")
        }
    }

    fn values(
        &mut self,
        thread: &mut Thread,
        values: impl IntoIterator<Item = Value>,
    ) -> PyResult<()> {
        for value in values {
            self.value(thread, value)?;
        }
        Ok(())
    }

    fn long(&mut self, int: &IBig) -> PyResult<()> {
        let size = int.unsigned_abs();
        let digits = size.bit_len().div_ceil(format::DIGIT_BITS);
        let sign = if *int < IBig::ZERO { -1 } else { 1 };
        self.sized(tag::LONG, sign * digits as i64)?;
        for digit in size.to_chunks(format::DIGIT_BITS) {
            self.raw(&u16::try_from(digit).unwrap_or_default().to_le_bytes())?;
        }
        Ok(())
    }

    fn floats(
        &mut self,
        thread: &mut Thread,
        tag: u8,
        text_tag: u8,
        parts: &[f64],
    ) -> PyResult<()> {
        let is_binary = self.has(format::BINARY_FLOATS);
        self.raw(&[if is_binary { tag } else { text_tag }])?;
        for &part in parts {
            if is_binary {
                self.raw(&part.to_le_bytes())?;
            } else {
                let digits = protocol::format(thread, &part.into(), intern!(".17g"))?;
                self.raw(&[digits.len() as u8])?;
                self.raw(digits.as_bytes())?;
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &Obj<Str>) -> PyResult<()> {
        let size = text.as_bytes().len();
        let is_ascii = text.is_ascii() && self.has(format::SHORT_FORMS);
        let is_interned = text.is_interned() && self.has(format::REFERENCES);
        if is_ascii && is_interned {
            self.briefly_sized(tag::SHORT_INTERNED_ASCII, tag::INTERNED_ASCII, size)?;
        } else if is_ascii {
            self.briefly_sized(tag::SHORT_ASCII, tag::ASCII, size)?;
        } else {
            self.sized(if is_interned { tag::INTERNED } else { tag::STR }, size)?;
        }
        self.raw(text.as_bytes())
    }

    /// The members are sorted by their own bytes, so that the result does not depend on their hashes.
    fn set(&mut self, thread: &mut Thread, tag: u8, set: &Value) -> PyResult<()> {
        let mut members = Vec::new();
        for member in protocol::collect(thread, set)? {
            let bytes = Self::new(self.options, self.depth).finish(thread, &member)?;
            members.push((bytes, member));
        }
        members.sort_by(|(a, _), (b, _)| a.cmp(b));

        self.sized(tag, members.len())?;
        self.values(thread, members.into_iter().map(|(_, member)| member))
    }

    fn slice(&mut self, thread: &mut Thread, slice: &Value) -> PyResult<()> {
        self.raw(&[tag::SLICE])?;
        self.open_slices.push(slice.bits());
        for name in [intern!("start"), intern!("stop"), intern!("step")] {
            let bound = protocol::get_attr(thread, slice, name)?;
            self.value(thread, bound)?;
        }
        self.open_slices.pop();
        Ok(())
    }

    fn code(&mut self, thread: &mut Thread, code: &Value) -> PyResult<()> {
        if !self.options.allows_code {
            raise!(ValueError, "marshalling code objects is disallowed");
        }
        let file = protocol::get_attr(thread, code, intern!("co_filename"))?;
        let bytecode = protocol::call_method(thread, code, intern!("_stored"), &[])?;
        self.raw(&[tag::CODE])?;
        self.values(thread, [file, bytecode])
    }
}
