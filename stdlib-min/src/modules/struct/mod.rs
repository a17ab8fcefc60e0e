//! `_struct`.

mod error;
mod item;
mod layout;
mod packing;

use std::cell::RefCell;
use std::rc::Rc;

use minipy_vm::prelude::*;

use layout::Layout;
use packing::Unpacker;

pub fn module() -> Namespace {
    Namespace::new("_struct")
        .functions(ByFormat::NATIVES)
        .classes([Struct::class(), error::class()])
        .value("__doc__", "Convert between Python values and C structs.")
}

/// It has no layout before `__init__`.
#[derive(Default)]
struct Struct(RefCell<Option<Rc<Layout>>>);

class!(Struct, "_struct.Struct", [], natives: &[Struct::NATIVES], subclassable: true);

impl Struct {
    fn layout(&self) -> PyResult<Rc<Layout>> {
        let Some(layout) = self.0.borrow().clone() else {
            raise!(RuntimeError, "Struct object is not initialized")
        };
        Ok(layout)
    }
}

#[natives]
impl Struct {
    /// Make a compiled format.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self::default())
    }

    /// Compile the format.
    fn __init__(&self, thread: &mut Thread, #[named] format: &Value) -> PyResult<()> {
        self.0.replace(Some(Layout::of(thread, format)?));
        Ok(())
    }

    /// The format string.
    #[getter]
    fn format(&self) -> PyResult<String> {
        Ok(String::from_utf8_lossy(&self.layout()?.format).into())
    }

    /// The number of bytes in the struct.
    #[getter]
    fn size(&self) -> i64 {
        let layout = self.0.borrow();
        layout.as_ref().map_or(-1, |layout| layout.size as i64)
    }

    /// Return the values as bytes.
    #[leaf]
    fn pack(&self, thread: &mut Thread, values: &[Value]) -> PyResult<Vec<u8>> {
        packing::pack(thread, &*self.layout()?, values)
    }

    /// pack_into(buffer, offset, *values): write the values into a buffer.
    fn pack_into(&self, thread: &mut Thread, arguments: &[Value]) -> PyResult<()> {
        packing::pack_into(thread, &*self.layout()?, arguments)
    }

    /// Return the values in a buffer of the struct's size.
    #[leaf]
    fn unpack(&self, buffer: Data) -> PyResult {
        packing::unpack(&*self.layout()?, &buffer)
    }

    /// Return the values at an offset in a buffer.
    #[leaf]
    #[named]
    #[defaults = "offset=0"]
    fn unpack_from(&self, thread: &Thread, buffer: &Value, offset: Option<i64>) -> PyResult {
        packing::unpack_from(thread, &*self.layout()?, buffer, offset.unwrap_or(0))
    }

    /// Return an iterator over the structs in a buffer.
    fn iter_unpack(&self, thread: &mut Thread, buffer: &Value) -> PyResult<Ref<Unpacker>> {
        Unpacker::new(thread, self.layout()?, buffer)
    }

    /// Return the number of bytes that the object takes.
    fn __sizeof__(&self) -> PyResult<usize> {
        Ok(size_of::<Obj<Self>>() + size_of_val(&*self.layout()?))
    }

    /// Return repr(self).
    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let format = protocol::join_reprs(thread, &[this.format()?.into()])?;
        Ok(text!("{}({format})", this.own_class().name()))
    }
}

/// The functions that take a format each time.
struct ByFormat;

#[natives]
impl ByFormat {
    /// Return the number of bytes in a struct of this format.
    #[leaf]
    fn calcsize(thread: &mut Thread, format: &Value) -> PyResult<usize> {
        Ok(Layout::of(thread, format)?.size)
    }

    /// Return the values as bytes, in this format.
    #[leaf]
    fn pack(thread: &mut Thread, format: &Value, values: &[Value]) -> PyResult<Vec<u8>> {
        let layout = Layout::of(thread, format)?;
        packing::pack(thread, &layout, values)
    }

    /// pack_into(format, buffer, offset, *values): write the values into a buffer.
    fn pack_into(thread: &mut Thread, format: &Value, arguments: &[Value]) -> PyResult<()> {
        let layout = Layout::of(thread, format)?;
        packing::pack_into(thread, &layout, arguments)
    }

    /// Return the values in a buffer that holds one struct of this format.
    #[leaf]
    fn unpack(thread: &mut Thread, format: &Value, buffer: Data) -> PyResult {
        packing::unpack(&*Layout::of(thread, format)?, &buffer)
    }

    /// Return the values of a struct of this format, at an offset in a buffer.
    #[leaf]
    #[defaults = "offset=0"]
    fn unpack_from(
        thread: &mut Thread,
        format: &Value,
        #[named] buffer: &Value,
        #[named] offset: Option<i64>,
    ) -> PyResult {
        let layout = Layout::of(thread, format)?;
        packing::unpack_from(thread, &layout, buffer, offset.unwrap_or(0))
    }

    /// Return an iterator over the structs of this format in a buffer.
    fn iter_unpack(thread: &mut Thread, format: &Value, buffer: &Value) -> PyResult<Ref<Unpacker>> {
        let layout = Layout::of(thread, format)?;
        Unpacker::new(thread, layout, buffer)
    }

    /// Forget the formats that have been compiled.
    fn _clearcache() {
        Layout::forget_all();
    }
}
