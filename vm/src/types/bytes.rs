//! `bytes`, `bytearray`, and a `memoryview` that reads either.

use std::cell::Cell;
use std::hash::BuildHasher;

use crate::prelude::*;

pub struct Bytes(pub Vec<u8>);
pub struct ByteArray(Guarded<Vec<u8>>);

pub struct MemoryView {
    source: Value,
    item_size: usize,
}

class!(Bytes, "bytes", [], natives: &[AnyBytes::NATIVES, Bytes::NATIVES], subclassable: true);
class!(ByteArray, "bytearray", [], natives: &[AnyBytes::NATIVES, ByteArray::NATIVES], hashable: false);
class!(MemoryView, "memoryview", [source], natives: &[MemoryView::NATIVES]);

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Ref::new(Bytes(bytes)).into()
    }
}

pub fn as_bytes<'a>(thread: &'a Thread, value: &'a Value) -> PyResult<&'a [u8]> {
    let bytes = value
        .downcast::<Bytes>()
        .map(|bytes| &bytes.0[..])
        .or_else(|| Some(value.downcast::<ByteArray>()?.0.get(thread)));
    bytes.ok_or_else(|| Exc::TypeError.error(format!("a bytes-like object is required, not '{}'", value.type_name())))
}

fn to_byte(thread: &mut Thread, value: &Value) -> PyResult<u8> {
    ops::index(thread, value)?.try_into().map_err(|_| Exc::ValueError.error("byte must be in range(0, 256)"))
}

/// The greatest code point of a one-byte encoding, or `None` for UTF-8.
fn codec_limit(encoding: Option<&str>) -> PyResult<Option<u32>> {
    match encoding.unwrap_or("utf8").to_ascii_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" => Ok(None),
        "ascii" => Ok(Some(0x7F)),
        "latin1" | "iso88591" => Ok(Some(0xFF)),
        _ => raise!(LookupError, "unknown encoding: {}", encoding.unwrap_or_default()),
    }
}

pub(crate) fn encode(text: &str, encoding: Option<&str>) -> PyResult<Vec<u8>> {
    let Some(limit) = codec_limit(encoding)? else { return Ok(text.into()) };
    let narrow = |(position, c): (usize, char)| match u32::from(c) {
        point if point <= limit => Ok(point as u8),
        _ => raise!(
            UnicodeEncodeError,
            "'{}' codec can't encode character '{}' in position {position}: ordinal not in range({})",
            encoding.unwrap_or_default(),
            ops::escape(c),
            limit + 1
        ),
    };
    text.chars().enumerate().map(narrow).collect()
}

fn gather(thread: &mut Thread, source: Option<&Value>, encoding: Option<&str>) -> PyResult<Vec<u8>> {
    let Some(source) = source else { return Ok(Vec::new()) };
    match (source.downcast::<Str>(), source.as_i64()) {
        (Some(_), _) if encoding.is_none() => raise!(TypeError, "string argument without an encoding"),
        (Some(text), _) => encode(text, encoding),
        (_, Some(..=-1)) => raise!(ValueError, "negative count"),
        (_, Some(count)) => Ok(Vec::<u8>::new().try_reserve(count as usize).map(|()| vec![0; count as usize])?),
        _ => as_bytes(thread, source)
            .map(Vec::from)
            .or_else(|_| ops::collect(thread, source)?.iter().map(|item| to_byte(thread, item)).collect()),
    }
}

fn like(original: &Value, bytes: Vec<u8>) -> Value {
    if original.downcast::<ByteArray>().is_some() {
        Ref::new(ByteArray(Guarded::new(bytes))).into()
    } else {
        bytes.into()
    }
}

struct AnyBytes;

#[natives]
impl AnyBytes {
    #[leaf]
    fn __len__(thread: &Thread, this: &Value) -> PyResult<usize> {
        Ok(as_bytes(thread, this)?.len())
    }
    #[leaf]
    fn __iter__(this: &Value) -> Ref<ops::Indexer> {
        Ref::new(ops::Indexer { sequence: this.clone(), index: Cell::new(0), step: 1 })
    }
    #[leaf]
    fn __eq__(thread: &Thread, this: &Value, other: &Value) -> bool {
        as_bytes(thread, this).ok() == as_bytes(thread, other).ok()
    }
    #[leaf]
    fn __lt__(thread: &Thread, this: &Value, other: &Value) -> PyResult<bool> {
        Ok(as_bytes(thread, this)? < as_bytes(thread, other)?)
    }
    #[leaf]
    fn __le__(thread: &Thread, this: &Value, other: &Value) -> PyResult<bool> {
        Ok(as_bytes(thread, this)? <= as_bytes(thread, other)?)
    }
    #[leaf]
    fn __add__(thread: &Thread, this: &Value, other: &Value) -> PyResult {
        Ok(like(this, [as_bytes(thread, this)?, as_bytes(thread, other)?].concat()))
    }
    #[leaf]
    fn __contains__(thread: &mut Thread, this: &Value, part: &Value) -> PyResult<bool> {
        Ok(Self::find(thread, this, part, None)? >= 0)
    }
    fn hex(thread: &Thread, this: &Value) -> PyResult<String> {
        Ok(as_bytes(thread, this)?.iter().map(|byte| format!("{byte:02x}")).collect())
    }
    fn startswith(thread: &Thread, this: &Value, prefix: &Value) -> PyResult<bool> {
        Ok(as_bytes(thread, this)?.starts_with(as_bytes(thread, prefix)?))
    }

    fn __mul__(thread: &Thread, this: &Value, times: i64) -> PyResult {
        let (bytes, times) = (as_bytes(thread, this)?, times.max(0) as usize);
        Vec::<u8>::new().try_reserve(bytes.len().saturating_mul(times))?;
        Ok(like(this, bytes.repeat(times)))
    }

    #[leaf]
    fn __getitem__(thread: &mut Thread, this: &Value, key: &Value) -> PyResult {
        if let Some(slice) = key.exact::<Slice>() {
            let (bounds, bytes) = (slice.bounds(thread)?, as_bytes(thread, this)?);
            return Ok(like(this, bounds.within(bytes.len()).indices().map(|index| bytes[index]).collect()));
        }
        let (index, bytes) = (ops::index(thread, key)?, as_bytes(thread, this)?);
        ops::position(index, bytes.len())
            .map(|position| usize::from(bytes[position]).into())
            .ok_or_else(|| Exc::IndexError.error("index out of range"))
    }

    #[leaf]
    fn find(thread: &mut Thread, this: &Value, part: &Value, start: Option<i64>) -> PyResult<i64> {
        let part = if part.as_int().is_some() { vec![to_byte(thread, part)?] } else { as_bytes(thread, part)?.into() };
        let bytes = as_bytes(thread, this)?;
        let start = Bounds(start, None, 1).within(bytes.len()).start;
        Ok(memchr::memmem::find(&bytes[start as usize..], &part).map_or(-1, |at| start + at as i64))
    }

    fn count(thread: &mut Thread, this: &Value, part: &Value) -> PyResult<usize> {
        let part = if part.as_int().is_some() { vec![to_byte(thread, part)?] } else { as_bytes(thread, part)?.into() };
        Ok(memchr::memmem::find_iter(as_bytes(thread, this)?, &part).count())
    }

    fn translate(thread: &Thread, this: &Value, table: &Value) -> PyResult {
        let Ok(table) = <&[u8; 256]>::try_from(as_bytes(thread, table)?) else {
            raise!(ValueError, "translation table must be 256 characters long")
        };
        Ok(like(this, as_bytes(thread, this)?.iter().map(|&byte| table[usize::from(byte)]).collect()))
    }

    fn join(thread: &mut Thread, this: &Value, parts: &Value) -> PyResult {
        let parts = ops::collect(thread, parts)?;
        Ok(like(
            this,
            parts
                .iter()
                .map(|part| as_bytes(thread, part))
                .collect::<PyResult<Vec<_>>>()?
                .join(as_bytes(thread, this)?),
        ))
    }

    fn decode(thread: &Thread, this: &Value, #[named] encoding: Option<&str>) -> PyResult<String> {
        let bytes = as_bytes(thread, this)?;
        let decoded = match codec_limit(encoding)? {
            None => str::from_utf8(bytes).map(String::from).map_err(|error| error.valid_up_to()),
            Some(limit) => bytes
                .iter()
                .position(|&byte| u32::from(byte) > limit)
                .map_or_else(|| Ok(bytes.iter().copied().map(char::from).collect()), Err),
        };
        decoded.map_err(|at| {
            Exc::UnicodeDecodeError.error(format!(
                "'{}' codec can't decode byte {:#04x} in position {at}",
                encoding.unwrap_or("utf-8"),
                bytes[at]
            ))
        })
    }

    fn __repr__(thread: &Thread, this: &Value) -> PyResult<String> {
        let bytes = as_bytes(thread, this)?;
        let (quote, other) = if bytes.contains(&b'\'') && !bytes.contains(&b'"') { ('"', b'\'') } else { ('\'', b'"') };
        let escaped: String = bytes
            .iter()
            .map(|&byte| if byte == other { char::from(byte).into() } else { byte.escape_ascii().to_string() })
            .collect();
        Ok(if this.downcast::<ByteArray>().is_some() {
            format!("bytearray(b{quote}{escaped}{quote})")
        } else {
            format!("b{quote}{escaped}{quote}")
        })
    }
}

#[natives]
impl Bytes {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        source: Option<&Value>,
        #[named] encoding: Option<&str>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(gather(thread, source, encoding)?)))
    }
    #[leaf]
    fn __hash__(&self) -> i64 {
        (foldhash::fast::FixedState::default().hash_one(&self.0) >> 2) as i64
    }
}

#[natives]
impl ByteArray {
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        source: Option<&Value>,
        #[named] encoding: Option<&str>,
    ) -> PyResult<Ref<Self>> {
        Ok(class.make(Self(Guarded::new(gather(thread, source, encoding)?))))
    }
    #[leaf]
    fn append(&self, thread: &mut Thread, byte: &Value) -> PyResult<()> {
        to_byte(thread, byte).map(|byte| self.0.get_mut(thread).push(byte))
    }
    fn extend(&self, thread: &mut Thread, more: &Value) -> PyResult<()> {
        gather(thread, Some(more), None).map(|more| self.0.get_mut(thread).extend(more))
    }
    fn __iadd__(thread: &mut Thread, this: &Obj<Self>, more: &Value) -> PyResult {
        as_bytes(thread, more).map(drop).and_then(|()| this.extend(thread, more)).map(|()| this.into())
    }

    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let Some(slice) = key.exact::<Slice>() else {
            let (index, byte, bytes) = (ops::index(thread, key)?, to_byte(thread, value)?, self.0.get_mut(thread));
            return ops::position(index, bytes.len())
                .map(|position| bytes[position] = byte)
                .ok_or_else(|| Exc::IndexError.error("bytearray index out of range"));
        };
        let (bounds, new, bytes) = (slice.bounds(thread)?, gather(thread, Some(value), None)?, self.0.get_mut(thread));
        match bounds.within(bytes.len()) {
            range if range.length() == new.len() => {
                range.indices().zip(new).for_each(|(index, byte)| bytes[index] = byte)
            }
            Range { start, stop, step: 1 } => drop(bytes.splice(start as usize..stop.max(start) as usize, new)),
            range => raise!(
                ValueError,
                "attempt to assign bytes of size {} to extended slice of size {}",
                new.len(),
                range.length()
            ),
        }
        Ok(())
    }
}

#[natives]
impl MemoryView {
    fn __new__(thread: &Thread, class: Subclass<Self>, source: &Value) -> PyResult<Ref<Self>> {
        as_bytes(thread, source).map(|_| class.make(Self { source: source.clone(), item_size: 1 }))
    }
    fn __len__(&self, thread: &Thread) -> PyResult<usize> {
        Ok(as_bytes(thread, &self.source)?.len() / self.item_size)
    }
    fn tobytes(&self, thread: &Thread) -> PyResult<Vec<u8>> {
        as_bytes(thread, &self.source).map(Vec::from)
    }
    #[getter]
    fn itemsize(&self) -> usize {
        self.item_size
    }

    fn cast(&self, format: &str) -> PyResult<Ref<Self>> {
        let Some(power) = ["B", "H", "I"].iter().position(|known| *known == format) else {
            raise!(NotImplementedError, "memoryview: format {format} is not supported yet")
        };
        Ok(Ref::new(Self { source: self.source.clone(), item_size: 1 << power }))
    }

    fn tolist(&self, thread: &Thread) -> PyResult<Vec<Value>> {
        let little_endian = |item: &[u8]| item.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)).into();
        Ok(as_bytes(thread, &self.source)?.chunks_exact(self.item_size).map(little_endian).collect())
    }
}
