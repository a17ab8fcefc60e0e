//! Format strings, and where they put each item.

use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::Late;
use minipy_vm::prelude::*;

use super::error::error;
use super::item::Item;

/// Items of one kind, side by side.
pub struct Run {
    offset: usize,
    pub item: Item,
    count: usize,
}

impl Run {
    #[inline]
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        let size = self.item.size();
        (0..self.count).map(move |index| self.offset + index * size)
    }
}

pub struct Layout {
    /// It is ASCII.
    pub format: Vec<u8>,
    pub size: usize,
    pub item_count: usize,
    pub runs: Vec<Run>,
}

/// What a format's first character chooses.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// With this machine's sizes and alignment.
    Native,
    LittleEndian,
    BigEndian,
}

impl Order {
    /// Also gives the rest of the format.
    fn of(format: &[u8]) -> (Self, &[u8]) {
        match format {
            [b'<' | b'=', rest @ ..] => (Self::LittleEndian, rest),
            [b'>' | b'!', rest @ ..] => (Self::BigEndian, rest),
            [b'@', rest @ ..] | rest => (Self::Native, rest),
        }
    }

    fn scalar(self, code: u8) -> PyResult<Packed> {
        let is_standard = self != Self::Native;
        let size = match (code, Packed::native(code)) {
            (b'l' | b'L', _) if is_standard => Some(size_of::<u32>()),
            (b'n' | b'N' | b'P', _) if is_standard => None,
            (_, Some(native)) if !native.is_character() => Some(native.size),
            _ => None,
        };
        Ok(Packed {
            code,
            size: size.ok_or_else(|| error("bad char in struct format"))?,
            is_big_endian: self == Self::BigEndian,
        })
    }

    fn alignment(self, item: Item) -> usize {
        match item {
            Item::Scalar(format) | Item::Complex(format) if self == Self::Native => format.size,
            _ => 1,
        }
    }
}

fn too_long() -> PyErr {
    error("total struct size too long")
}

/// Takes a code, and the count before it, off the front of a format.
fn take_entry(rest: &mut &[u8]) -> PyResult<(usize, u8)> {
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (number, [code, after @ ..]) = rest.split_at(digits) else {
        return Err(error("repeat count given without format specifier"));
    };
    let count = match number {
        [] => Ok(1),
        _ => String::from_utf8_lossy(number).parse(),
    };
    *rest = after;
    Ok((count.map_err(|_| too_long())?, *code))
}

static KNOWN: Late<HashMap<Vec<u8>, Rc<Layout>>> = Late::new();

impl Layout {
    pub fn of(thread: &mut Thread, format: &Value) -> PyResult<Rc<Self>> {
        const MOST_KNOWN: usize = 100;

        let format = if let Some(text) = format.downcast::<Str>() {
            if !text.is_ascii() {
                // This raises the codec's error.
                protocol::call_method(thread, format, intern!("encode"), &["ascii".into()])?;
            }
            text.as_bytes()
        } else if let Some(bytes) = format.downcast::<Bytes>() {
            &bytes.0[..]
        } else {
            let found = format.type_name();
            raise!(
                TypeError,
                "Struct() argument 1 must be a str or bytes object, not {found}"
            )
        };

        let mut known = KNOWN.borrow_mut();
        if let Some(layout) = known.get(format) {
            return Ok(layout.clone());
        }
        if known.len() == MOST_KNOWN {
            known.clear();
        }
        let layout = Rc::new(Self::parse(format)?);
        known.insert(format.into(), layout.clone());
        Ok(layout)
    }

    pub fn forget_all() {
        KNOWN.borrow_mut().clear();
    }

    fn parse(format: &[u8]) -> PyResult<Self> {
        if format.contains(&0) {
            return Err(error("embedded null character"));
        }
        let mut layout = Self {
            format: format.into(),
            size: 0,
            item_count: 0,
            runs: Vec::new(),
        };

        let (order, mut rest) = Order::of(format);
        while let [first, after @ ..] = rest {
            if matches!(first, b' ' | b'\t'..=b'\r') {
                rest = after;
                continue;
            }
            match take_entry(&mut rest)? {
                (count, b'x') => layout.grow(Some(count))?,
                (size, b's') => layout.add(order, Item::Bytes(size), 1)?,
                (size, b'p') => layout.add(order, Item::Pascal(size), 1)?,
                (count, b'F') => layout.add(order, Item::Complex(order.scalar(b'f')?), count)?,
                (count, b'D') => layout.add(order, Item::Complex(order.scalar(b'd')?), count)?,
                (count, code) => layout.add(order, Item::Scalar(order.scalar(code)?), count)?,
            }
        }
        Ok(layout)
    }

    fn add(&mut self, order: Order, item: Item, count: usize) -> PyResult<()> {
        let offset = self.size.next_multiple_of(order.alignment(item));
        self.size = offset;
        self.grow(item.size().checked_mul(count))?;
        self.item_count += count;
        self.runs.push(Run {
            offset,
            item,
            count,
        });
        Ok(())
    }

    /// `None` is more bytes than can be counted.
    fn grow(&mut self, bytes: Option<usize>) -> PyResult<()> {
        match bytes.and_then(|bytes| self.size.checked_add(bytes)) {
            Some(size) if isize::try_from(size).is_ok() => self.size = size,
            _ => return Err(too_long()),
        }
        Ok(())
    }

    /// Each item, after its offset.
    pub fn items(&self) -> impl Iterator<Item = (usize, Item)> {
        self.runs
            .iter()
            .flat_map(|run| run.offsets().map(|offset| (offset, run.item)))
    }
}
