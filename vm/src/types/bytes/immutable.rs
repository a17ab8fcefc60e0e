//! The methods that only `bytes` has.

use super::compare::warn_of_mixing;
use super::convert::{Source, bytes_from_object, copy_buffer, own_conversion_to_bytes};
use super::layout;
use crate::prelude::*;

#[natives]
impl Bytes {
    /// Make bytes from a buffer, an iterable of integers, a string and its encoding, or a size.
    #[leaf]
    #[named]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        source: Option<&Value>,
        encoding: Option<&str>,
        errors: Option<&str>,
    ) -> PyResult {
        if let Some(source) = source
            && encoding.or(errors).is_none()
            && source.class().is_built_in
            && !source.is_exactly::<Self>()
            && is_bytes_like(source)
        {
            let bytes = copy_buffer(thread, source)?;
            return Ok(class.make(Self::new(bytes)).into());
        }
        if let Some(source) = source
            && encoding.or(errors).is_none()
            && let Some(converted) = own_conversion_to_bytes(thread, source)?
        {
            if class.is_exact() {
                return Ok(converted);
            }
            let bytes = as_bytes(thread, &converted)?.into_owned();
            return Ok(class.make(Self::new(bytes)).into());
        }

        let arguments = Source {
            object: source,
            encoding,
            errors,
        };
        let bytes = match (arguments.described_bytes(thread)?, source) {
            (None, Some(source)) => bytes_from_object(thread, source)?,
            (described, _) => described.unwrap_or_default(),
        };
        Ok(class.make(Self::new(bytes)).into())
    }

    /// Return a literal that would make these bytes.
    fn __repr__(&self) -> String {
        layout::literal(&self.0, false)
    }

    /// Return the repr. To get the text that bytes stand for, decode them.
    fn __str__(&self, thread: &mut Thread) -> PyResult<String> {
        warn_of_mixing(thread, "str() on a bytes instance")?;
        Ok(self.__repr__())
    }

    /// Return a hash of the bytes.
    #[leaf]
    pub(crate) fn __hash__(&self) -> i64 {
        self.hash() as i64
    }

    /// Return the same bytes, as exact bytes.
    #[leaf]
    fn __bytes__(this: &Obj<Self>) -> Value {
        if this.own_class().is_built_in {
            this.into()
        } else {
            this.0.clone().into()
        }
    }

    /// Return the arguments with which pickle makes the bytes again.
    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.clone(),)
    }
}
