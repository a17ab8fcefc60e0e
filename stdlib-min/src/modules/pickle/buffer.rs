//! `pickle.PickleBuffer`: bytes that may travel beside a pickle instead of in it.

use minipy_vm::prelude::*;

pub struct PickleBuffer {
    /// Empty once it has been released.
    view: Slot,
}

class!(PickleBuffer, "pickle.PickleBuffer", [view], natives: &[PickleBuffer::NATIVES]);

/// Reads one of a `memoryview`'s flags.
pub fn view_is(thread: &mut Thread, view: &Value, flag: Name) -> PyResult<bool> {
    let flag = protocol::get_attr(thread, view, flag)?;
    protocol::truth(thread, &flag)
}

impl PickleBuffer {
    pub fn open(&self) -> PyResult {
        match self.view.filled() {
            Some(view) => Ok(view),
            None => raise!(
                ValueError,
                "operation forbidden on released PickleBuffer object"
            ),
        }
    }
}

#[natives]
impl PickleBuffer {
    /// Wrap an object that has a buffer.
    fn __new__(thread: &mut Thread, class: Subclass<Self>, buffer: &Value) -> PyResult<Ref<Self>> {
        let lender = buffer_of(thread, buffer)?;
        let view = Slot::new(MemoryView::of(thread, &lender)?);
        Ok(class.make(Self { view }))
    }

    /// Return a view of the wrapped object's buffer.
    fn __buffer__(&self, thread: &mut Thread, _flags: i64) -> PyResult<Ref<MemoryView>> {
        MemoryView::of(thread, &self.open()?)
    }

    /// Return a flat view of the bytes, which must be contiguous.
    pub fn raw(&self, thread: &mut Thread) -> PyResult {
        let view = self.open()?;
        if !view_is(thread, &view, intern!("contiguous"))? {
            raise!(
                BufferError,
                "cannot extract raw buffer from non-contiguous buffer"
            );
        }
        protocol::call_method(thread, &view, intern!("cast"), &["B".into()])
    }

    /// Let go of the wrapped object.
    fn release(&self) {
        self.view.clear();
    }
}
