//! UTF-16 and UTF-32 whose byte order is told by a mark at the start.

use super::standard::{ByteOrder, Encoding, is_spelling_of};
use crate::prelude::*;

/// That of this machine, in which text is written, and read if it has no mark.
const USUAL_ORDER: ByteOrder = ByteOrder::Little;

#[derive(Clone, Copy)]
pub enum Marked {
    Utf16,
    Utf32,
}

impl Marked {
    pub(super) fn named(name: &str) -> Option<Self> {
        let is_named = |it: &Self| is_spelling_of(name, it.name());
        [Self::Utf16, Self::Utf32].into_iter().find(is_named)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    pub fn in_order(self, order: ByteOrder) -> Encoding {
        match self {
            Self::Utf16 => Encoding::Utf16(order),
            Self::Utf32 => Encoding::Utf32(order),
        }
    }

    pub fn encode(
        self,
        thread: &mut Thread,
        text: &Obj<Str>,
        errors: Option<&str>,
    ) -> PyResult<Vec<u8>> {
        let encoding = self.in_order(USUAL_ORDER);
        encoding.encode_as(
            thread,
            self.name(),
            encoding.byte_order_mark(),
            text,
            errors,
        )
    }

    /// The order that the mark tells, if there is one.
    pub fn order_of(self, bytes: &[u8]) -> Option<ByteOrder> {
        let has_mark =
            |&order: &ByteOrder| bytes.starts_with(self.in_order(order).byte_order_mark());
        [ByteOrder::Little, ByteOrder::Big]
            .into_iter()
            .find(has_mark)
    }

    /// As [`Encoding::decode`].
    pub fn decode(
        self,
        thread: &mut Thread,
        bytes: &[u8],
        errors: Option<&str>,
        is_final: bool,
    ) -> PyResult<(TextBuf, usize)> {
        let order = self.order_of(bytes);
        let encoding = self.in_order(order.unwrap_or(USUAL_ORDER));
        let start = order.map_or(0, |_| encoding.unit_size());
        encoding.decode_from(thread, bytes, start, errors, is_final)
    }
}
