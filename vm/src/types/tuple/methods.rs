//! The methods of `tuple`.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::types::sequence;

#[natives]
impl Tuple {
    /// A sequence that cannot change.
    #[leaf]
    #[id(TupleNew)]
    #[defaults = "iterable=()"]
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        iterable: Option<&Value>,
        #[unlisted] keywords: Keywords,
    ) -> PyResult<Ref<Self>> {
        keywords.refuse_unless_initialized(thread, class.0)?;
        let Some(iterable) = iterable else {
            return Ok(Self::of_class(class.0, Vec::new()));
        };
        if let Some(same) = iterable.exact::<Self>()
            && class.is_exact()
        {
            return Ok(same.to_ref());
        }
        let items = protocol::collect(thread, iterable)?;
        Ok(Self::of_class(class.0, items))
    }

    fn __getnewargs__(&self) -> (Ref<Self>,) {
        (Self::new(self.iter().cloned()),)
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        protocol::container_repr(thread, &this.view(), ["(", ")"], |thread| {
            let mut text = protocol::join_reprs(thread, this)?;
            if this.len() == 1 {
                text.push(',');
            }
            Ok(text)
        })
    }

    /// Return the position of the first item that equals the value, or raise ValueError.
    #[leaf]
    #[defaults = "start=0, stop=9223372036854775807"]
    fn index(
        thread: &mut Thread,
        this: &Obj<Self>,
        value: &Value,
        start: Option<&Value>,
        stop: Option<&Value>,
    ) -> PyResult<usize> {
        sequence::index(thread, &this.view(), value, start, stop)
    }

    /// Return how many items equal the value.
    #[leaf]
    fn count(thread: &mut Thread, this: &Obj<Self>, value: &Value) -> PyResult<usize> {
        sequence::count(thread, &this.view(), value)
    }
}
