//! The objects that hold bytes, and the views of them.

use std::borrow::Cow;
use std::cell::Cell;

use crate::heap::ensure_room;
use crate::prelude::*;

pub struct Bytes(pub Vec<u8>);

/// Bytes that can change. While a view of them exists, their number cannot.
#[derive(Default)]
pub struct Storage {
    bytes: Guarded<Vec<u8>>,
    views: Cell<usize>,
}

#[derive(Default)]
pub struct ByteArray(pub Storage);

pub struct Array {
    pub format: Packed,
    pub storage: Storage,
}

pub struct MemoryView {
    /// Empty once it has been released.
    pub source: Slot,
    /// Keeps the source's length from changing.
    pub(crate) lease: Cell<Option<Lease>>,
    pub(crate) window: Window,
}

/// Where a view's items are. Only the first dimension can have gaps.
#[derive(Clone)]
pub(crate) struct Window {
    pub start: usize,
    pub stride: isize,
    pub shape: Vec<usize>,
    pub format: Packed,
    pub is_read_only: bool,
}

/// It is hidden from the collector, so the storage outlives it even in a dead cycle.
pub(crate) struct Lease(Value);

/// An argument that is any bytes-like object. Those that could change are copied.
pub type Data<'a> = Cow<'a, [u8]>;

class!(Bytes = BYTES, "bytes", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, Bytes::NATIVES], subclassable: true, weakly_referable: false);
class!(ByteArray, "bytearray", [], natives: &[AnyBytes::NATIVES, BytesOrder::NATIVES, ByteArray::NATIVES], subclassable: true, hashable: false, weakly_referable: false);
class!(MemoryView, "memoryview", [], natives: &[MemoryView::NATIVES, Generic::NATIVES, in_python!("views", "View", Plain: tolist count index)]);
class!(Array, "array.array", [], subclassable: true, hashable: false, natives: &[Array::NATIVES, Generic::NATIVES, in_python!(
    "views", "Array", Plain: __repr__ __reduce_ex__ __deepcopy__ fromfile tofile fromunicode tounicode count index remove
)]);

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Ref::new(Bytes(bytes)).into()
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

/// `count` zeros, or a `MemoryError`.
pub fn zeroed(count: usize) -> PyResult<Vec<u8>> {
    ensure_room(count)?;
    Ok(vec![0; count])
}

impl Storage {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            bytes: Guarded::new(bytes),
            views: Cell::new(0),
        }
    }

    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        value
            .downcast::<ByteArray>()
            .map(|array| &array.0)
            .or_else(|| Some(&value.downcast::<Array>()?.storage))
    }

    #[inline]
    pub fn get<'a>(&'a self, thread: &'a Thread) -> &'a [u8] {
        self.bytes.get(thread)
    }

    #[inline]
    pub fn get_mut<'a>(&'a self, thread: &'a mut Thread) -> &'a mut [u8] {
        self.bytes.get_mut(thread)
    }

    #[inline]
    pub fn resizable<'a>(&'a self, thread: &'a mut Thread) -> PyResult<&'a mut Vec<u8>> {
        if self.views.get() > 0 {
            raise!(
                BufferError,
                "Existing exports of data: object cannot be re-sized"
            );
        }
        Ok(self.bytes.get_mut(thread))
    }

    #[inline]
    pub(crate) fn append(&self, thread: &mut Thread, more: &[u8]) -> PyResult<()> {
        let bytes = self.resizable(thread)?;
        Ok(bytes
            .try_reserve(more.len())
            .map(|()| bytes.extend_from_slice(more))?)
    }

    /// Replaces the items that `bounds` selects, each `size` bytes long. No items deletes them.
    pub(crate) fn splice(
        &self,
        thread: &mut Thread,
        bounds: Bounds,
        size: usize,
        new: &[u8],
        kind: &str,
    ) -> PyResult<()> {
        let range = bounds.within(self.get(thread).len() / size);
        if range.length() * size == new.len() {
            let bytes = self.get_mut(thread);
            range
                .indices()
                .zip(new.chunks(size))
                .for_each(|(index, item)| bytes[index * size..][..size].copy_from_slice(item));
        } else if range.step == 1 {
            let bytes = self.resizable(thread)?;
            bytes.try_reserve(new.len())?;
            bytes.splice(
                range.start as usize * size..range.stop.max(range.start) as usize * size,
                new.iter().copied(),
            );
        } else if new.is_empty() {
            let bytes = self.resizable(thread)?;
            let mut is_kept = vec![true; bytes.len() / size];
            range.indices().for_each(|index| is_kept[index] = false);
            *bytes = bytes
                .chunks(size)
                .zip(is_kept)
                .filter(|(_, is_kept)| *is_kept)
                .flat_map(|(item, _)| item)
                .copied()
                .collect();
        } else {
            raise!(
                ValueError,
                "attempt to assign {kind} of size {} to extended slice of size {}",
                new.len() / size,
                range.length()
            );
        }
        Ok(())
    }
}

/// The items that `bounds` selects, each `size` bytes long.
pub(crate) fn select_items(bytes: &[u8], bounds: Bounds, size: usize) -> Vec<u8> {
    match bounds.within(bytes.len() / size) {
        Range {
            start,
            stop,
            step: 1,
        } => bytes[start as usize * size..stop.max(start) as usize * size].into(),
        range => range
            .indices()
            .flat_map(|index| &bytes[index * size..][..size])
            .copied()
            .collect(),
    }
}

pub(crate) fn repeat_bytes(bytes: &[u8], times: i64) -> PyResult<Vec<u8>> {
    ensure_room(bytes.len().saturating_mul(times.max(0) as usize))?;
    Ok(bytes.repeat(times.max(0) as usize))
}

impl Lease {
    pub fn new(source: &Value) -> Option<Self> {
        Storage::of(source)?.views.update(|count| count + 1);
        Some(Self(source.clone()))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        Storage::of(&self.0)
            .into_iter()
            .for_each(|storage| storage.views.update(|count| count - 1));
    }
}

impl Window {
    /// The bytes of one step along the first dimension.
    pub fn row_size(&self) -> usize {
        self.shape.iter().skip(1).product::<usize>() * self.format.size
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + use<> {
        let (start, stride, size) = (self.start, self.stride, self.row_size());
        (0..self.shape.first().map_or(1, |count| *count))
            .map(move |row| start.wrapping_add_signed(stride * row as isize))
            .map(move |at| at..at + size)
    }

    /// All of its bytes, if they are together and in order.
    pub fn span(&self) -> Option<std::ops::Range<usize>> {
        let (rows, size) = (self.rows().len(), self.row_size());
        (rows <= 1 || self.stride == size as isize).then(|| {
            if rows == 0 {
                0..0
            } else {
                self.start..self.start + rows * size
            }
        })
    }
}

impl MemoryView {
    pub(crate) fn over(source: Value, window: Window) -> Ref<Self> {
        Ref::new(Self {
            lease: Cell::new(Lease::new(&source)),
            source: Slot::new(source),
            window,
        })
    }

    pub(crate) fn open(&self) -> PyResult {
        self.source.get().filled().ok_or_else(|| {
            Exc::ValueError.error("operation forbidden on released memoryview object")
        })
    }

    /// All of the source's bytes.
    pub(crate) fn backing<'a>(&'a self, thread: &'a Thread) -> PyResult<&'a [u8]> {
        let source = self.open()?;
        let bytes = own_bytes(thread, &source).unwrap_or_default();
        // SAFETY: the view keeps its source until it is released, which needs the thread exclusively.
        Ok(unsafe { &*std::ptr::from_ref(bytes) })
    }
}

#[inline]
fn own_bytes<'a>(thread: &'a Thread, value: &'a Value) -> Option<&'a [u8]> {
    value
        .downcast::<Bytes>()
        .map(|bytes| &bytes.0[..])
        .or_else(|| Some(Storage::of(value)?.get(thread)))
}

/// Where compiled code finds the items of a `bytes`, a `bytearray` or an `array`, as offsets in the object.
pub struct ItemsLayout {
    pub pointer: usize,
    /// Of the length in bytes.
    pub size: usize,
    /// Of the format's code, if objects of the class differ in it.
    pub code: Option<usize>,
    pub format: Packed,
    pub length: usize,
}

impl ItemsLayout {
    pub fn of(thread: &Thread, value: &Value) -> Option<Self> {
        // The order of a vector's fields is not specified, so it is read off a sample.
        let mut sample = Vec::<u8>::with_capacity(2);
        sample.push(0);
        // SAFETY: a vector is three initialized words, as the sizes that `transmute` checks confirm.
        let words = unsafe { std::mem::transmute::<Vec<u8>, [usize; 3]>(std::ptr::read(&sample)) };
        let bytes = value
            .downcast::<Bytes>()
            .map(|own| &own.0)
            .or_else(|| Some(Storage::of(value)?.bytes.get(thread)))?;
        let offset = |address: usize| address - value.bits() as usize;
        let field = |word| {
            Some(
                offset(std::ptr::from_ref(bytes).addr())
                    + 8 * words.iter().position(|&it| it == word)?,
            )
        };
        let format = value.downcast::<Array>().map(|array| &array.format);
        let (code, format) = (
            format.map(|it| offset((&raw const it.code).addr())),
            *format.unwrap_or(&Packed::BYTE),
        );
        Some(Self {
            pointer: field(sample.as_ptr().addr())?,
            size: field(1)?,
            code,
            format,
            length: bytes.len() / format.size,
        })
    }
}

pub fn is_bytes_like(value: &Value) -> bool {
    value.downcast::<Bytes>().is_some()
        || Storage::of(value).is_some()
        || value.downcast::<MemoryView>().is_some()
}

#[inline]
pub fn as_bytes<'a>(thread: &'a Thread, value: &'a Value) -> PyResult<Data<'a>> {
    if let Some(bytes) = own_bytes(thread, value) {
        return Ok(bytes.into());
    }
    let Some(view) = value.downcast::<MemoryView>() else {
        raise!(
            TypeError,
            "a bytes-like object is required, not '{}'",
            value.type_name()
        )
    };
    let bytes = view.backing(thread)?;
    Ok(view.window.span().map_or_else(
        || {
            view.window
                .rows()
                .flat_map(|row| &bytes[row])
                .copied()
                .collect()
        },
        |span| bytes[span].into(),
    ))
}

/// Lends the bytes of an object that can be written to.
pub fn with_writable<R>(
    thread: &mut Thread,
    value: &Value,
    change: impl FnOnce(&mut [u8]) -> R,
) -> PyResult<R> {
    let (source, span) = match value
        .downcast::<MemoryView>()
        .filter(|view| !view.window.is_read_only && view.window.span().is_some())
    {
        Some(view) => (view.open()?, view.window.span()),
        None => (value.clone(), None),
    };
    let Some(storage) = Storage::of(&source) else {
        raise!(
            TypeError,
            "argument must be read-write bytes-like object, not {}",
            value.type_name()
        )
    };
    let bytes = storage.get_mut(thread);
    let span = span.unwrap_or(0..bytes.len());
    Ok(change(&mut bytes[span]))
}
