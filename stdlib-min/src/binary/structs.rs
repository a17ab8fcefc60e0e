//! `_struct`.

use std::rc::Rc;

use hashbrown::HashMap;
use minipy_vm::Late;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_struct")
        .functions(Functions::NATIVES)
        .classes([Struct::class(), error_class()])
        .value("__doc__", "Convert between Python values and C structs.")
}

derived_class!(error_class, "struct.error", Exc::Exception.class());

fn error(message: impl Into<Value>) -> PyErr {
    PyErr::of(error_class(), message)
}

#[derive(Default)]
struct Layout {
    format: String,
    /// Each run's offset, format and length. A string is one item whose size is its length.
    runs: Vec<(usize, Packed, usize)>,
    size: usize,
}

impl Layout {
    fn parse(format: &str) -> PyResult<Self> {
        let (order, mut rest) =
            format.split_at(usize::from(format.starts_with(['@', '=', '<', '>', '!'])));
        let (is_native, is_big_endian, too_long) = (
            matches!(order, "" | "@"),
            matches!(order, ">" | "!"),
            || error("total struct size too long"),
        );
        let (mut runs, mut size) = (Vec::new(), 0usize);
        while let entry @ [_, ..] = rest.trim_ascii_start().as_bytes() {
            let digits = entry
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            let &code = entry
                .get(digits)
                .ok_or_else(|| error("repeat count given without format specifier"))?;
            let count = if digits == 0 {
                1
            } else {
                rest.trim_ascii_start()[..digits]
                    .parse()
                    .map_err(|_| too_long())?
            };
            let (width, count) = match (code, Packed::native(code)) {
                (b's' | b'p' | b'x', _) => (count, 1),
                (b'l' | b'L', _) if !is_native => (4, count),
                (_, Some(known))
                    if !known.is_character() && (is_native || !b"nNP".contains(&code)) =>
                {
                    size = size.next_multiple_of(if is_native { known.size } else { 1 });
                    (known.size, count)
                }
                _ => {
                    return Err(error(if code == 0 {
                        "embedded null character"
                    } else {
                        "bad char in struct format"
                    }));
                }
            };
            runs.extend((code != b'x').then_some((
                size,
                Packed {
                    code,
                    size: width,
                    is_big_endian,
                },
                count,
            )));
            size = width
                .checked_mul(count)
                .and_then(|more| size.checked_add(more))
                .filter(|&size| size <= i64::MAX as usize)
                .ok_or_else(too_long)?;
            rest = &rest.trim_ascii_start()[digits + 1..];
        }
        Ok(Self {
            format: format.into(),
            runs,
            size,
        })
    }

    fn of(thread: &Thread, format: &Value) -> PyResult<Rc<Self>> {
        static KNOWN: Late<HashMap<String, Rc<Layout>>> = Late::new();
        let format = match (format.downcast::<Str>(), format.downcast::<Bytes>()) {
            (Some(text), _) => text.utf8()?.into(),
            (_, Some(_)) => {
                std::borrow::Cow::Owned(minipy_vm::codec::from_latin1(&as_bytes(thread, format)?))
            }
            _ => raise!(
                TypeError,
                "Struct() argument 1 must be a str or bytes object, not {}",
                format.type_name()
            ),
        };
        let mut known = KNOWN.borrow_mut();
        if known.len() >= 100 {
            known.clear();
        }
        known.get(&*format).cloned().map_or_else(
            || {
                Self::parse(&format)
                    .map(|layout| known.entry(format.into()).or_insert(layout.into()).clone())
            },
            Ok,
        )
    }

    fn items(&self) -> impl Iterator<Item = (usize, Packed)> {
        self.runs.iter().flat_map(|&(start, format, count)| {
            (0..count).map(move |index| (start + index * format.size, format))
        })
    }

    fn pack(&self, thread: &mut Thread, values: &[Value]) -> PyResult<Vec<u8>> {
        let wanted: usize = self.runs.iter().map(|run| run.2).sum();
        if wanted != values.len() {
            return Err(error(format!(
                "pack expected {wanted} items for packing (got {})",
                values.len()
            )));
        }
        let mut bytes = zeroed(self.size)?;
        self.items()
            .zip(values)
            .try_for_each(|((at, format), value)| {
                self.pack_item(thread, format, value, &mut bytes[at..at + format.size])
            })
            .map(|()| bytes)
    }

    fn pack_item(
        &self,
        thread: &mut Thread,
        format: Packed,
        value: &Value,
        place: &mut [u8],
    ) -> PyResult<()> {
        if matches!(format.code, b's' | b'p') {
            let text = as_bytes(thread, value).map_err(|_| {
                error(format!(
                    "argument for '{}' must be a bytes object",
                    char::from(format.code)
                ))
            })?;
            let (length, room) =
                place.split_at_mut(usize::from(format.code == b'p').min(format.size));
            length.fill(
                room.iter_mut()
                    .zip(text.iter())
                    .map(|(place, &byte)| *place = byte)
                    .count()
                    .min(255) as u8,
            );
            return Ok(());
        }
        let item = format
            .pack(thread, value)
            .map_err(|failure| match format.code {
                b'e' | b'f' | b'd' => error("required argument is not a float"),
                b'c' => error(failure.0.carried()),
                b'?' => failure,
                _ if !protocol::has_index(thread, value) => {
                    error("required argument is not an integer")
                }
                _ if failure.is(Exc::OverflowError) => error(failure.0.carried()),
                _ => failure,
            })?;
        if matches!(format.code, b'e' | b'f')
            && format
                .unpack(&item)?
                .as_float()
                .is_some_and(f64::is_infinite)
            && protocol::real(thread, value)?.is_finite()
        {
            raise!(
                OverflowError,
                "float too large to pack with {} format",
                char::from(format.code)
            );
        }
        place.copy_from_slice(&item[..format.size]);
        Ok(())
    }

    fn unpack(&self, bytes: &[u8]) -> PyResult {
        if bytes.len() != self.size {
            return Err(error(format!(
                "unpack requires a buffer of {} bytes",
                self.size
            )));
        }
        let read = |(at, format): (usize, Packed)| match (format.code, &bytes[at..at + format.size])
        {
            (b'p', [length, text @ ..]) => Ok(text[..text.len().min((*length).into())].into()),
            (b's' | b'p', text) => Ok(text.into()),
            (_, item) => format.unpack(item),
        };
        Ok(Tuple::new(self.items().map(read).collect::<PyResult<Vec<_>>>()?).into())
    }

    fn span(&self, verb: &str, length: usize, offset: i64) -> PyResult<std::ops::Range<usize>> {
        let (start, size) = (
            if offset < 0 {
                offset + length as i64
            } else {
                offset
            },
            self.size,
        );
        let preposition = if verb == "pack" { "into" } else { "from" };
        Err(error(
            match usize::try_from(start).map(|start| start..start + size) {
                Ok(span) if span.end <= length => return Ok(span),
                Ok(_) if offset < 0 && verb == "pack" => {
                    format!("no space to pack {size} bytes at offset {offset}")
                }
                Ok(_) if offset < 0 => {
                    format!("not enough data to unpack {size} bytes at offset {offset}")
                }
                Ok(span) => format!(
                    "{verb}_{preposition} requires a buffer of at least {} bytes for {verb}ing {size} bytes at offset {offset} (actual buffer size is {length})",
                    span.end
                ),
                Err(_) => format!("offset {offset} out of range for {length}-byte buffer"),
            },
        ))
    }

    fn unpack_from(&self, thread: &Thread, buffer: &Value, offset: Option<i64>) -> PyResult {
        as_bytes(thread, buffer).and_then(|bytes| {
            self.unpack(&bytes[self.span("unpack", bytes.len(), offset.unwrap_or(0))?])
        })
    }

    fn pack_into(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        offset: i64,
        values: &[Value],
    ) -> PyResult<()> {
        let packed = self.pack(thread, values)?;
        with_writable(thread, buffer, |room| {
            self.span("pack", room.len(), offset)
                .map(|span| room[span].copy_from_slice(&packed))
        })?
    }

    fn iter_unpack(&self, thread: &mut Thread, bytes: &[u8]) -> PyResult {
        if self.size == 0 || !bytes.len().is_multiple_of(self.size) {
            return Err(error(format!(
                "iterative unpacking requires a buffer of a multiple of {} bytes",
                self.size
            )));
        }
        protocol::iter(
            thread,
            &bytes
                .chunks(self.size)
                .map(|record| self.unpack(record))
                .collect::<PyResult<Vec<_>>>()?
                .into(),
        )
    }
}

#[derive(Default)]
struct Struct(std::cell::RefCell<Rc<Layout>>);

class!(Struct, "_struct.Struct", [], natives: &[Struct::NATIVES], subclassable: true);

impl Struct {
    fn layout(&self) -> Rc<Layout> {
        self.0.borrow().clone()
    }
}

#[natives]
impl Struct {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }
    fn __init__(&self, thread: &Thread, #[named] format: &Value) -> PyResult<()> {
        Layout::of(thread, format).map(|layout| *self.0.borrow_mut() = layout)
    }
    #[leaf]
    fn pack(&self, thread: &mut Thread, values: &[Value]) -> PyResult<Vec<u8>> {
        self.layout().pack(thread, values)
    }
    #[leaf]
    fn unpack(&self, buffer: Data) -> PyResult {
        self.layout().unpack(&buffer)
    }
    fn pack_into(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        offset: i64,
        values: &[Value],
    ) -> PyResult<()> {
        self.layout().pack_into(thread, buffer, offset, values)
    }
    #[leaf]
    fn unpack_from(
        &self,
        thread: &Thread,
        #[named] buffer: &Value,
        #[named] offset: Option<i64>,
    ) -> PyResult {
        self.layout().unpack_from(thread, buffer, offset)
    }
    fn iter_unpack(&self, thread: &mut Thread, buffer: Data) -> PyResult {
        self.layout().iter_unpack(thread, &buffer)
    }
    fn __repr__(this: &Obj<Self>) -> String {
        format!("{}('{}')", this.view().class().name(), this.format())
    }
    #[getter]
    fn format(&self) -> String {
        self.layout().format.clone()
    }
    #[getter]
    #[leaf]
    fn size(&self) -> usize {
        self.layout().size
    }
}

struct Functions;

#[natives]
impl Functions {
    #[leaf]
    fn calcsize(thread: &Thread, format: &Value) -> PyResult<usize> {
        Ok(Layout::of(thread, format)?.size)
    }
    #[leaf]
    fn pack(thread: &mut Thread, format: &Value, values: &[Value]) -> PyResult<Vec<u8>> {
        Layout::of(thread, format)?.pack(thread, values)
    }
    #[leaf]
    fn unpack(thread: &Thread, format: &Value, buffer: Data) -> PyResult {
        Layout::of(thread, format)?.unpack(&buffer)
    }
    fn pack_into(
        thread: &mut Thread,
        format: &Value,
        buffer: &Value,
        offset: i64,
        values: &[Value],
    ) -> PyResult<()> {
        Layout::of(thread, format)?.pack_into(thread, buffer, offset, values)
    }
    #[leaf]
    fn unpack_from(
        thread: &Thread,
        format: &Value,
        #[named] buffer: &Value,
        #[named] offset: Option<i64>,
    ) -> PyResult {
        Layout::of(thread, format)?.unpack_from(thread, buffer, offset)
    }
    fn iter_unpack(thread: &mut Thread, format: &Value, buffer: Data) -> PyResult {
        Layout::of(thread, format)?.iter_unpack(thread, &buffer)
    }
    /// The cache is small, and holds no objects.
    fn _clearcache() {}
}
