//! Bytes to values. The bytes may be anything at all.

use std::borrow::Cow;

use dashu_int::UBig;
use minipy_vm::prelude::*;

use super::format::{self, tag};

pub enum Source<'a> {
    Bytes(&'a [u8]),
    /// No more is read from it than the value takes.
    File(&'a Value),
}

pub fn from_source(thread: &mut Thread, source: Source, allows_code: bool) -> PyResult {
    let mut reader = Reader {
        source,
        allows_code,
        depth: 0,
        shared: Vec::new(),
        gaps: Vec::new(),
    };
    let value = reader.value(thread, "object")?;
    for gap in reader.gaps {
        let tuple = reader.shared[gap.number].clone().unwrap_or_default();
        protocol::set_item(thread, &gap.container, &gap.key, Some(tuple))?;
    }
    Ok(value)
}

struct Reader<'a> {
    source: Source<'a>,
    allows_code: bool,
    depth: usize,
    /// An immutable one is `None` until its contents have been read.
    shared: Vec<Option<Value>>,
    gaps: Vec<Gap>,
}

/// A place in a list or a dict for a tuple that it is itself inside of, and so was not yet made.
struct Gap {
    container: Value,
    key: Value,
    number: usize,
}

enum Read {
    Value(Value),
    /// A reference to the shared value of this number, from inside it.
    Unfinished(usize),
    EndOfDict,
}

fn bad_data(what: &str) -> PyErr {
    Exc::ValueError.error(format!("bad marshal data ({what})"))
}

fn read_exactly(thread: &mut Thread, file: &Value, count: usize) -> PyResult<Option<Vec<u8>>> {
    let bytes = protocol::call_method(thread, file, intern!("read"), &[count.into()])?;
    let bytes = as_bytes(thread, &bytes)?.to_vec();
    if bytes.len() > count {
        raise!(ValueError, "read() returned too much data");
    }
    Ok((bytes.len() == count).then_some(bytes))
}

impl Read {
    fn finished(self, place: &str) -> PyResult {
        match self {
            Self::Value(value) => Ok(value),
            Self::Unfinished(_) => Err(bad_data("invalid reference")),
            Self::EndOfDict => raise!(TypeError, "NULL object in marshal data for {place}"),
        }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn try_bytes(&mut self, thread: &mut Thread, count: usize) -> PyResult<Option<Cow<'a, [u8]>>> {
        match &mut self.source {
            Source::Bytes(rest) => Ok(rest.split_off(..count).map(Cow::Borrowed)),
            Source::File(file) => Ok(read_exactly(thread, file, count)?.map(Cow::Owned)),
        }
    }

    #[inline(always)]
    fn bytes(&mut self, thread: &mut Thread, count: usize) -> PyResult<Cow<'a, [u8]>> {
        match (self.try_bytes(thread, count)?, &self.source) {
            (Some(bytes), _) => Ok(bytes),
            (None, Source::Bytes(_)) => raise!(EOFError, "marshal data too short"),
            (None, Source::File(_)) => raise!(EOFError, "EOF read where not expected"),
        }
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self, thread: &mut Thread) -> PyResult<[u8; N]> {
        let bytes = self.bytes(thread, N)?;
        Ok(std::array::from_fn(|index| bytes[index]))
    }

    #[inline(always)]
    fn int32(&mut self, thread: &mut Thread) -> PyResult<i32> {
        self.array(thread).map(i32::from_le_bytes)
    }

    /// The size that follows this tag.
    #[inline(always)]
    fn size(&mut self, thread: &mut Thread, tag: u8) -> PyResult<usize> {
        use tag::{SHORT_ASCII, SHORT_INTERNED_ASCII, SHORT_TUPLE, TEXT_COMPLEX, TEXT_FLOAT};
        if let SHORT_ASCII | SHORT_INTERNED_ASCII | SHORT_TUPLE | TEXT_FLOAT | TEXT_COMPLEX = tag {
            let [size] = self.array(thread)?;
            return Ok(size.into());
        }
        usize::try_from(self.int32(thread)?).map_err(|_| bad_data("size out of range"))
    }

    #[inline(always)]
    fn sized_bytes(&mut self, thread: &mut Thread, tag: u8) -> PyResult<Cow<'a, [u8]>> {
        let size = self.size(thread, tag)?;
        self.bytes(thread, size)
    }

    fn value(&mut self, thread: &mut Thread, place: &str) -> PyResult {
        self.read(thread)?.finished(place)
    }

    fn values(&mut self, thread: &mut Thread, count: usize, place: &str) -> PyResult<Vec<Value>> {
        (0..count).map(|_| self.value(thread, place)).collect()
    }

    fn read(&mut self, thread: &mut Thread) -> PyResult<Read> {
        let Some(&[first]) = self.try_bytes(thread, 1)?.as_deref() else {
            raise!(EOFError, "EOF read where object expected")
        };
        if self.depth == format::MAX_DEPTH {
            raise!(ValueError, "recursion limit exceeded");
        }
        thread.check_stack()?;

        let value = match first & !format::SHARED {
            tag::END_OF_DICT => return Ok(Read::EndOfDict),
            tag::REFERENCE => return self.reference(thread),
            tag::NONE => Value::NONE,
            tag::FALSE => Value::FALSE,
            tag::TRUE => Value::TRUE,
            tag::ELLIPSIS => Value::ELLIPSIS,
            tag::STOP_ITERATION => Exc::StopIteration.class().into(),
            tag => {
                let number = (first != tag).then_some(self.shared.len());
                self.share(number, None);
                self.depth += 1;
                let value = self.contents(thread, tag, number)?;
                self.depth -= 1;
                self.share(number, Some(value.clone()));
                value
            }
        };
        Ok(Read::Value(value))
    }

    /// Sets the shared value of this number, which may be the next. An unshared value has no number.
    #[inline(always)]
    fn share(&mut self, number: Option<usize>, value: Option<Value>) {
        match number {
            Some(number) if number == self.shared.len() => self.shared.push(value),
            Some(number) => self.shared[number] = value,
            None => {}
        }
    }

    fn reference(&mut self, thread: &mut Thread) -> PyResult<Read> {
        let number = self.int32(thread)? as usize;
        match self.shared.get(number) {
            Some(Some(value)) => Ok(Read::Value(value.clone())),
            Some(None) => Ok(Read::Unfinished(number)),
            None => Err(bad_data("invalid reference")),
        }
    }

    fn contents(&mut self, thread: &mut Thread, tag: u8, number: Option<usize>) -> PyResult {
        Ok(match tag {
            tag::INT32 => self.int32(thread)?.into(),
            tag::INT64 => i64::from_le_bytes(self.array(thread)?).into(),
            tag::LONG => self.long(thread)?.into(),
            tag::FLOAT | tag::TEXT_FLOAT => self.float(thread, tag)?.into(),
            tag::COMPLEX | tag::TEXT_COMPLEX => {
                Ref::new(Complex(self.float(thread, tag)?, self.float(thread, tag)?)).into()
            }
            tag::BYTES => self.sized_bytes(thread, tag)?.into_owned().into(),
            tag::STR | tag::ASCII | tag::SHORT_ASCII => self.text(thread, tag)?.into(),
            tag::INTERNED | tag::INTERNED_ASCII | tag::SHORT_INTERNED_ASCII => {
                let text = self.text(thread, tag)?;
                Str::intern_object(&text).into()
            }
            tag::TUPLE | tag::SHORT_TUPLE => {
                let size = self.size(thread, tag)?;
                Tuple::new(self.values(thread, size, "tuple")?).into()
            }
            tag::LIST => self.list(thread, number)?,
            tag::DICT => self.dict(thread, number)?,
            tag::SET | tag::FROZEN_SET => self.set(thread, tag)?,
            tag::SLICE => {
                let bounds = self.values(thread, 3, "slice")?;
                protocol::call(thread, &Slice::class().view(), &bounds)?
            }
            tag::CODE => self.code(thread)?,
            _ => return Err(bad_data("unknown type code")),
        })
    }

    fn long(&mut self, thread: &mut Thread) -> PyResult<IBig> {
        let signed_size = self.int32(thread)?;
        let bytes = self.bytes(
            thread,
            signed_size.unsigned_abs() as usize * size_of::<u16>(),
        )?;
        let (digits, _) = bytes.as_chunks();
        let digits: Vec<u16> = digits.iter().copied().map(u16::from_le_bytes).collect();
        if digits.iter().any(|digit| digit >> format::DIGIT_BITS != 0) {
            return Err(bad_data("digit out of range in long"));
        }
        match digits.last() {
            None => return Ok(IBig::ZERO),
            Some(0) => return Err(bad_data("unnormalized long data")),
            Some(_) => {}
        }

        let digits: Vec<UBig> = digits.into_iter().map(UBig::from).collect();
        let size = IBig::from(UBig::from_chunks(digits.iter(), format::DIGIT_BITS));
        Ok(if signed_size < 0 { -size } else { size })
    }

    fn float(&mut self, thread: &mut Thread, tag: u8) -> PyResult<f64> {
        if let tag::FLOAT | tag::COMPLEX = tag {
            return self.array(thread).map(f64::from_le_bytes);
        }
        let digits = self.sized_bytes(thread, tag)?;
        let float = String::from_utf8_lossy(&digits).parse();
        float.map_err(|_| bad_data("malformed float"))
    }

    fn text(&mut self, thread: &mut Thread, tag: u8) -> PyResult<Ref<Str>> {
        let bytes = self.sized_bytes(thread, tag)?;
        if let Ok(text) = str::from_utf8(&bytes) {
            return Ok(Str::new(text));
        }
        let bytes = Value::from(bytes.into_owned());
        let arguments = ["utf-8".into(), "surrogatepass".into()];
        let text = protocol::call_method(thread, &bytes, intern!("decode"), &arguments)?;
        protocol::str(thread, &text)
    }

    /// The next value, to go in a mutable container under this key. `None` holds a gap's place.
    #[inline(always)]
    fn member(&mut self, read: Read, container: &Value, key: Value, place: &str) -> PyResult {
        let Read::Unfinished(number) = read else {
            return read.finished(place);
        };
        self.gaps.push(Gap {
            container: container.clone(),
            key,
            number,
        });
        Ok(Value::NONE)
    }

    fn list(&mut self, thread: &mut Thread, number: Option<usize>) -> PyResult {
        let list = Ref::new(List::payload(Vec::new()));
        self.share(number, Some(list.to_value()));
        for index in 0..self.size(thread, tag::LIST)? {
            let read = self.read(thread)?;
            let item = self.member(read, list.as_value(), index.into(), "list")?;
            list.push(thread, item)?;
        }
        Ok(list.into())
    }

    fn dict(&mut self, thread: &mut Thread, number: Option<usize>) -> PyResult {
        let dict = Dict::new();
        self.share(number, Some(dict.to_value()));
        loop {
            let key = match self.read(thread)? {
                Read::EndOfDict => return Ok(dict.into()),
                read => read.finished("dict")?,
            };
            let read = self.read(thread)?;
            let value = self.member(read, dict.as_value(), key.clone(), "dict")?;
            dict.set(thread, &key, value)?;
        }
    }

    fn set(&mut self, thread: &mut Thread, tag: u8) -> PyResult {
        let size = self.size(thread, tag)?;
        let members = self.values(thread, size, "set")?;
        let class = match tag {
            tag::SET => Set::class(),
            _ => FrozenSet::class(),
        };
        protocol::call(thread, &class.view(), &[members.into()])
    }

    fn code(&mut self, thread: &mut Thread) -> PyResult {
        if !self.allows_code {
            raise!(ValueError, "unmarshalling code objects is disallowed");
        }
        let file_and_bytecode = self.values(thread, 2, "code")?;
        let class = Unit::class().to_value();
        protocol::call_method(thread, &class, intern!("_loaded"), &file_and_bytecode)
    }
}
