//! The methods of `memoryview`.

use crate::prelude::*;

impl MemoryView {
    pub fn of(thread: &mut Thread, object: &Value) -> PyResult<Ref<Self>> {
        if let Some(view) = object.downcast::<Self>() {
            return view.with(view.window.clone());
        } else if !is_bytes_like(object) {
            let lent =
                protocol::call_special(thread, object, intern!("__buffer__"), &[0x11C.into()])?
                    .and_then(|view| view.to_ref());
            return lent.ok_or_else(|| {
                Exc::TypeError.error(format!(
                    "memoryview: a bytes-like object is required, not '{}'",
                    object.type_name()
                ))
            });
        }
        let format = object
            .downcast::<Array>()
            .map_or(Packed::BYTE, |array| array.format);
        let (shape, is_read_only) = (
            vec![as_bytes(thread, object)?.len() / format.size],
            Storage::of(object).is_none(),
        );
        Ok(Self::over(
            object.clone(),
            Window {
                start: 0,
                stride: format.size as isize,
                shape,
                format,
                is_read_only,
            },
        ))
    }

    fn with(&self, window: Window) -> PyResult<Ref<Self>> {
        Ok(Self::over(self.open()?, window))
    }

    fn live(&self) -> PyResult<&Window> {
        self.open().map(|_| &self.window)
    }

    fn sliced(&self, thread: &mut Thread, slice: &Slice) -> PyResult<Window> {
        let Some(&length) = self.window.shape.first() else {
            raise!(TypeError, "invalid indexing of 0-dim memory")
        };
        let (range, mut window) = (slice.bounds(thread)?.within(length), self.window.clone());
        window.start = window
            .start
            .wrapping_add_signed(window.stride * range.start as isize);
        (window.shape[0], window.stride) = (
            range.length(),
            window.stride.wrapping_mul(range.step as isize),
        );
        Ok(window)
    }

    fn steps(&self) -> impl Iterator<Item = isize> {
        let Window {
            shape,
            stride,
            format,
            ..
        } = &self.window;
        (0..shape.len()).map(move |axis| {
            if axis == 0 {
                *stride
            } else {
                (shape[axis + 1..].iter().product::<usize>() * format.size) as isize
            }
        })
    }

    fn offset(&self, thread: &mut Thread, key: &Value) -> PyResult<usize> {
        let (indices, shape) = (
            key.downcast::<Tuple>()
                .map_or(std::slice::from_ref(key), |indices| indices.items()),
            &self.window.shape,
        );
        if !indices.is_empty() && indices.iter().all(|index| index.exact::<Slice>().is_some()) {
            raise!(
                NotImplementedError,
                "multi-dimensional slicing is not implemented"
            );
        } else if !indices
            .iter()
            .all(|index| protocol::has_index(thread, index))
        {
            raise!(TypeError, "memoryview: invalid slice key");
        } else if indices.len() < shape.len() {
            raise!(
                NotImplementedError,
                "multi-dimensional sub-views are not implemented"
            );
        } else if indices.len() > shape.len() {
            raise!(
                TypeError,
                "cannot index {}-dimension view with {}-element tuple",
                shape.len(),
                indices.len()
            );
        }
        indices.iter().zip(self.steps()).enumerate().try_fold(
            self.window.start,
            |at, (axis, (index, step))| {
                let position =
                    protocol::position(protocol::clamped_index(thread, index)?, shape[axis]);
                let position = position.ok_or_else(|| {
                    Exc::IndexError.error(format!("index out of bounds on dimension {}", axis + 1))
                })?;
                Ok(at.wrapping_add_signed(step * position as isize))
            },
        )
    }

    fn write(
        &self,
        thread: &mut Thread,
        rows: impl Iterator<Item = std::ops::Range<usize>>,
        mut new: &[u8],
    ) -> PyResult<()> {
        with_writable(thread, &self.open()?, |bytes| {
            rows.for_each(|row| {
                bytes[row.clone()].copy_from_slice(new.split_off(..row.len()).unwrap_or_default())
            });
        })
    }

    fn items(thread: &Thread, this: &Obj<Self>) -> PyResult<Vec<Value>> {
        as_bytes(thread, &this.view())?
            .chunks(this.window.format.size)
            .map(|item| this.window.format.unpack(item))
            .collect()
    }
}

#[natives]
impl MemoryView {
    fn __new__(
        thread: &mut Thread,
        _class: Subclass<Self>,
        #[named] object: &Value,
    ) -> PyResult<Ref<Self>> {
        Self::of(thread, object)
    }

    fn __buffer__(&self, _flags: i64) -> PyResult<Ref<Self>> {
        self.with(self.window.clone())
    }

    #[leaf]
    fn __len__(&self) -> PyResult<usize> {
        self.live()?
            .shape
            .first()
            .copied()
            .ok_or_else(|| Exc::TypeError.error("0-dim memory has no length"))
    }

    #[leaf]
    fn __getitem__(&self, thread: &mut Thread, key: &Value) -> PyResult {
        self.open()?;
        match key.exact::<Slice>() {
            Some(slice) => self.with(self.sliced(thread, slice)?).map(Value::from),
            None => self
                .offset(thread, key)
                .and_then(|at| self.window.format.unpack(&self.backing(thread)?[at..])),
        }
    }

    #[leaf]
    fn __setitem__(&self, thread: &mut Thread, key: &Value, value: &Value) -> PyResult<()> {
        let format = self.window.format;
        if self.live()?.is_read_only {
            raise!(TypeError, "cannot modify read-only memory");
        }
        let Some(slice) = key.exact::<Slice>() else {
            let at = self.offset(thread, key)?;
            let item = format.pack(thread, value).map_err(|error| {
                match (error.is(Exc::TypeError), error.is(Exc::OverflowError)) {
                    (true, _) => Exc::TypeError.error(format!(
                        "memoryview: invalid type for format '{}'",
                        char::from(format.code)
                    )),
                    (_, true) => Exc::ValueError.error(format!(
                        "memoryview: invalid value for format '{}'",
                        char::from(format.code)
                    )),
                    _ => error,
                }
            })?;
            return self.write(thread, std::iter::once(at..at + format.size), &item);
        };
        let (target, source) = (self.sliced(thread, slice)?, Self::of(thread, value)?);
        if (&target.shape, format) != (&source.window.shape, source.window.format) {
            raise!(
                ValueError,
                "memoryview assignment: lvalue and rvalue have different structures"
            );
        }
        let new = as_bytes(thread, source.as_value())?.into_owned();
        self.write(thread, target.rows(), &new)
    }

    fn __delitem__(&self, _key: &Value) -> PyResult<()> {
        raise!(
            TypeError,
            "{}",
            if self.live()?.is_read_only {
                "cannot modify read-only memory"
            } else {
                "cannot delete memory"
            }
        )
    }

    fn __iter__(this: &Obj<Self>) -> PyResult<Ref<protocol::Indexer>> {
        this.__len__()
            .map(|_| Ref::new(protocol::Indexer::forward(this.into())))
    }

    fn __eq__(thread: &mut Thread, this: &Obj<Self>, other: &Value) -> PyResult {
        if this.open().is_err()
            || other
                .downcast::<Self>()
                .is_some_and(|other| other.open().is_err())
        {
            return Ok(other.is(&this.view()).into());
        }
        let Ok(other) = Self::of(thread, other) else {
            return Ok(Value::NOT_IMPLEMENTED);
        };
        let (own, others) = (Self::items(thread, this)?, Self::items(thread, &other)?);
        Ok((this.window.shape == other.window.shape
            && protocol::equal(thread, &own.into(), &others.into())?)
        .into())
    }

    fn __hash__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<i64> {
        if !this.live()?.is_read_only {
            raise!(ValueError, "cannot hash writable memoryview object");
        } else if !b"Bbc".contains(&this.window.format.code) {
            raise!(
                ValueError,
                "memoryview: hashing is restricted to formats 'B', 'b' or 'c'"
            );
        }
        protocol::hash(thread, &this.open()?)
            .and_then(|_| Ok(Bytes(as_bytes(thread, &this.view())?.into()).__hash__()))
    }

    fn __repr__(this: &Obj<Self>) -> String {
        format!(
            "<{}memory at {:#x}>",
            if this.open().is_ok() { "" } else { "released " },
            this.address()
        )
    }

    fn __enter__(this: &Obj<Self>) -> PyResult {
        this.open().map(|_| this.into())
    }

    fn __exit__(&self, thread: &mut Thread, _details: &[Value]) {
        self.release(thread);
    }

    pub fn release(&self, _thread: &mut Thread) {
        self.lease.set(None);
        self.source.set(Value::EMPTY);
    }

    #[leaf]
    fn tobytes(
        thread: &Thread,
        this: &Obj<Self>,
        #[named] _order: Maybe<&str>,
    ) -> PyResult<Vec<u8>> {
        Ok(as_bytes(thread, &this.view())?.into())
    }

    #[named]
    fn hex(
        thread: &mut Thread,
        this: &Value,
        sep: Option<&Value>,
        bytes_per_sep: Option<i32>,
    ) -> PyResult<String> {
        to_hex(thread, this, sep, bytes_per_sep)
    }

    fn toreadonly(&self) -> PyResult<Ref<Self>> {
        self.with(Window {
            is_read_only: true,
            ..self.window.clone()
        })
    }

    fn cast(
        &self,
        thread: &mut Thread,
        #[named] format: &str,
        #[named] shape: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let Some(span) = self.live()?.span() else {
            raise!(
                TypeError,
                "memoryview: casts are restricted to C-contiguous views"
            )
        };
        let code = format
            .strip_prefix('@')
            .unwrap_or(format)
            .parse::<char>()
            .ok()
            .and_then(|code| u8::try_from(code).ok());
        let Some(format) = code
            .and_then(Packed::native)
            .filter(|format| !format.is_character())
        else {
            raise!(
                ValueError,
                "memoryview: destination format must be a native single character format prefixed with an optional '@'"
            )
        };
        let extents = shape.map_or(Ok(vec![(span.len() / format.size).into()]), |shape| {
            protocol::collect(thread, shape)
        })?;
        let shape = extents
            .iter()
            .map(|extent| Ok(protocol::index(thread, extent)? as usize))
            .collect::<PyResult<Vec<_>>>()?;
        if format.size > 1 && self.window.format.size > 1 {
            raise!(
                TypeError,
                "memoryview: cannot cast between two non-byte formats"
            );
        } else if span.len() % format.size != 0 {
            raise!(
                TypeError,
                "memoryview: length is not a multiple of itemsize"
            );
        } else if shape
            .iter()
            .try_fold(format.size, |size, &extent| size.checked_mul(extent))
            != Some(span.len())
        {
            raise!(
                TypeError,
                "memoryview: product(shape) * itemsize != buffer size"
            );
        }
        let window = Window {
            start: span.start,
            shape,
            format,
            ..self.window.clone()
        };
        self.with(Window {
            stride: window.row_size() as isize,
            ..window
        })
    }

    #[getter]
    fn obj(&self) -> PyResult {
        self.open()
    }
    #[getter]
    fn nbytes(&self) -> PyResult<usize> {
        Ok(self.live()?.rows().len() * self.window.row_size())
    }
    #[getter]
    fn readonly(&self) -> PyResult<bool> {
        Ok(self.live()?.is_read_only)
    }
    #[getter]
    fn itemsize(&self) -> PyResult<usize> {
        Ok(self.live()?.format.size)
    }
    #[getter]
    fn format(&self) -> PyResult<char> {
        Ok(self.live()?.format.code.into())
    }
    #[getter]
    fn ndim(&self) -> PyResult<usize> {
        Ok(self.live()?.shape.len())
    }
    #[getter]
    fn shape(&self) -> PyResult<Ref<Tuple>> {
        Ok(Tuple::new(
            self.live()?.shape.iter().map(|&extent| extent.into()),
        ))
    }
    #[getter]
    fn strides(&self) -> PyResult<Ref<Tuple>> {
        self.open().map(|_| {
            Tuple::new(
                self.steps()
                    .map(|step| (step as i64).into())
                    .collect::<Vec<_>>(),
            )
        })
    }
    #[getter]
    fn suboffsets(&self) -> PyResult<Ref<Tuple>> {
        self.open().map(|_| Tuple::new([]))
    }
    #[getter]
    fn contiguous(&self) -> PyResult<bool> {
        Ok(self.live()?.span().is_some())
    }
    #[getter]
    fn c_contiguous(&self) -> PyResult<bool> {
        self.contiguous()
    }
    #[getter]
    fn f_contiguous(&self) -> PyResult<bool> {
        Ok(self.contiguous()?
            && self
                .window
                .shape
                .iter()
                .filter(|&&extent| extent > 1)
                .count()
                <= 1)
    }
}
