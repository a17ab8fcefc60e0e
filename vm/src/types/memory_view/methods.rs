//! The methods and attributes of `memoryview`.

#![forbid(unsafe_code)]

use super::{Shape, Window};
use crate::prelude::*;

impl MemoryView {
    fn has_same_items(&self, thread: &mut Thread, other: &Self) -> PyResult<bool> {
        let formats = [self.window.format, other.window.format];
        if self.window.shape != other.window.shape {
            return Ok(false);
        }
        let own = self.contents(thread)?;
        let others = other.contents(thread)?;
        if formats[0] == formats[1] && b"bBhHiIlLqQ".contains(&formats[0].code) {
            return Ok(own == others);
        }
        let [own, others] = [own.into_owned(), others.into_owned()];
        for (a, b) in own
            .chunks(formats[0].size)
            .zip(others.chunks(formats[1].size))
        {
            if !protocol::holds(
                thread,
                CompareOp::Eq,
                &formats[0].unpack(a)?,
                &formats[1].unpack(b)?,
            )? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn nested_lists(bytes: &[u8], shape: &[usize], format: Packed) -> PyResult {
    match shape {
        [] => format.unpack(bytes),
        [_] | [0, ..] => Ok(format.unpack_all(bytes)?.into()),
        [count, inner @ ..] => {
            let rows = bytes.chunks(bytes.len() / count);
            let rows = rows.map(|row| nested_lists(row, inner, format));
            Ok(rows.collect::<PyResult<Vec<_>>>()?.into())
        }
    }
}

fn cast_format(text: &str) -> PyResult<Packed> {
    if let &[code] = text.strip_prefix('@').unwrap_or(text).as_bytes()
        && let Some(format) = Packed::native(code)
        && !format.is_character()
    {
        return Ok(format);
    }
    raise!(
        ValueError,
        "memoryview: destination format must be a native single character format prefixed with an optional '@'"
    )
}

fn cast_shape(thread: &mut Thread, shape: &Value) -> PyResult<Shape> {
    const MAX_DIMENSIONS: usize = 64;
    let Some(extents) = protocol::items(thread, shape) else {
        raise!(TypeError, "shape must be a list or a tuple");
    };
    if extents.len() > MAX_DIMENSIONS {
        raise!(
            ValueError,
            "memoryview: number of dimensions must not exceed {MAX_DIMENSIONS}"
        );
    }
    let checked = |extent: &Value| match extent.as_i64() {
        Some(extent @ 1..) => Ok(extent as usize),
        Some(_) => raise!(
            ValueError,
            "memoryview.cast(): elements of shape must be integers > 0"
        ),
        None => raise!(
            TypeError,
            "memoryview.cast(): elements of shape must be integers"
        ),
    };
    extents.iter().map(checked).collect()
}

#[natives]
impl MemoryView {
    /// A view of another object's memory, without a copy.
    #[leaf]
    fn __new__(
        thread: &mut Thread,
        _class: Subclass<Self>,
        #[named] object: &Value,
    ) -> PyResult<Ref<Self>> {
        Self::of(thread, object)
    }

    fn __buffer__(&self, _flags: i64) -> PyResult<Ref<Self>> {
        self.through(self.window.clone())
    }

    fn __eq__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        let other_is_released = other
            .downcast::<Self>()
            .is_some_and(|other| other.is_released());
        if this.is_released() || other_is_released {
            return Ok(other.is(&this.view()).into());
        }
        match Self::of(thread, other) {
            Ok(other) => Ok(this.has_same_items(thread, &other)?.into()),
            Err(_) => Ok(Value::NOT_IMPLEMENTED),
        }
    }

    fn __hash__(&self, thread: &mut Thread) -> PyResult<i64> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        if !self.open_window()?.is_read_only {
            raise!(ValueError, "cannot hash writable memoryview object");
        }
        if !b"Bbc".contains(&self.window.format.code) {
            raise!(
                ValueError,
                "memoryview: hashing is restricted to formats 'B', 'b' or 'c'"
            );
        }
        let source = self.open()?;
        self.pinned(|| protocol::hash(thread, &source))?;
        let hash = protocol::bytes_hash(&self.contents(thread)?) as i64;
        self.hash.set(Some(hash));
        Ok(hash)
    }

    fn __repr__(this: &Obj<Self>) -> String {
        let state = if this.is_released() { "released " } else { "" };
        format!("<{state}memory at {:#x}>", this.address())
    }

    fn __enter__(this: &Obj<Self>) -> PyResult {
        this.open()?;
        Ok(this.into())
    }

    fn __exit__(&self, thread: &mut Thread, _details: &[Value]) -> PyResult<()> {
        self.release_unless_pinned(thread)
    }

    /// Let go of the object that it shows.
    #[name = "release"]
    fn release_unless_pinned(&self, thread: &mut Thread) -> PyResult<()> {
        if self.pins.get() > 0 {
            raise!(BufferError, "memoryview has 1 exported buffer");
        }
        self.release(thread);
        Ok(())
    }

    /// Return a copy of its bytes.
    #[leaf]
    #[defaults = "order='C'"]
    fn tobytes(&self, thread: &Thread, #[named] _order: Maybe<&str>) -> PyResult<Vec<u8>> {
        match self.contents(thread)? {
            Data::Borrowed(bytes) => copy_bytes(bytes),
            Data::Owned(gathered) => Ok(gathered),
        }
    }

    /// Return its items, in a list for each dimension.
    #[leaf]
    fn tolist(&self, thread: &Thread) -> PyResult {
        nested_lists(
            &self.contents(thread)?,
            &self.window.shape,
            self.window.format,
        )
    }

    /// Return its bytes as hexadecimal digits.
    #[named]
    fn hex(
        thread: &mut Thread,
        this: &Obj<Self>,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<Ref<Str>> {
        this.pinned(|| to_hex(thread, &this.view(), sep, bytes_per_sep))
    }

    /// Return a view through which nothing can be changed.
    fn toreadonly(&self) -> PyResult<Ref<Self>> {
        self.through(Window {
            is_read_only: true,
            ..self.window.clone()
        })
    }

    /// Return a view of the same bytes with another format or shape.
    fn cast(
        &self,
        thread: &mut Thread,
        #[named] format: &str,
        #[named] shape: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let Some(span) = self.open_window()?.span() else {
            raise!(
                TypeError,
                "memoryview: casts are restricted to C-contiguous views"
            )
        };
        let format = cast_format(format)?;
        if format.size > 1 && self.window.format.size > 1 {
            raise!(
                TypeError,
                "memoryview: cannot cast between two non-byte formats"
            );
        }
        if span.len() % format.size != 0 {
            raise!(
                TypeError,
                "memoryview: length is not a multiple of itemsize"
            );
        }
        let shape = match shape {
            Some(shape) => cast_shape(thread, shape)?,
            None => Shape::from_buf([span.len() / format.size]),
        };
        let size = shape
            .iter()
            .try_fold(format.size, |size, &extent| size.checked_mul(extent));
        if size != Some(span.len()) {
            raise!(
                TypeError,
                "memoryview: product(shape) * itemsize != buffer size"
            );
        }

        let mut window = Window {
            start: span.start,
            shape,
            format,
            ..self.window.clone()
        };
        window.stride = window.row_size() as isize;
        self.through(window)
    }

    #[getter]
    fn obj(&self) -> PyResult {
        self.open()
    }

    #[getter]
    fn nbytes(&self) -> PyResult<usize> {
        Ok(self.open_window()?.rows().len() * self.window.row_size())
    }

    #[getter]
    fn readonly(&self) -> PyResult<bool> {
        Ok(self.open_window()?.is_read_only)
    }

    #[getter]
    fn itemsize(&self) -> PyResult<usize> {
        Ok(self.open_window()?.format.size)
    }

    #[getter]
    fn format(&self) -> PyResult<char> {
        Ok(self.open_window()?.format.code.into())
    }

    #[getter]
    fn ndim(&self) -> PyResult<usize> {
        Ok(self.open_window()?.shape.len())
    }

    #[getter]
    fn shape(&self) -> PyResult<Ref<Tuple>> {
        let extents = self.open_window()?.shape.iter();
        Ok(Tuple::new(extents.map(|&extent| extent.into())))
    }

    #[getter]
    fn strides(&self) -> PyResult<Ref<Tuple>> {
        let axes = 0..self.ndim()?;
        Ok(Tuple::new(
            axes.map(|axis| (self.window.stride_of(axis) as i64).into()),
        ))
    }

    #[getter]
    fn suboffsets(&self) -> PyResult<Ref<Tuple>> {
        self.open()?;
        Ok(Tuple::empty())
    }

    #[getter]
    fn contiguous(&self) -> PyResult<bool> {
        Ok(self.open_window()?.span().is_some())
    }

    #[getter]
    fn c_contiguous(&self) -> PyResult<bool> {
        self.contiguous()
    }

    #[getter]
    fn f_contiguous(&self) -> PyResult<bool> {
        let long_axes = self.window.shape.iter().filter(|&&extent| extent > 1);
        Ok(self.contiguous()? && long_axes.count() <= 1)
    }
}
