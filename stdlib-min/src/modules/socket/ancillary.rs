//! Ancillary data: the items that travel beside a message, such as descriptors.
//!
//! For the kernel, each is a header and then its data, padded to a whole word.
//!
//! ```text
//! [length: usize][level: i32][type: i32][data…][padding]
//! ```

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use crate::support::sequences::{convert_each, is_sequence};
use crate::syscall::network::Fields;

const HEADER_BYTES: usize = size_of::<libc::cmsghdr>();
/// What a `socklen_t` can count.
const MOST_BYTES: usize = i32::MAX as usize;

fn padded(length: usize) -> usize {
    length.next_multiple_of(size_of::<usize>())
}

/// From an iterable of `(level, type, data)`.
pub fn pack(thread: &mut Thread, items: &Value) -> PyResult<Vec<u8>> {
    let complaint = "sendmsg() argument 2 must be an iterable";
    let control = convert_each(thread, items, complaint, pack_item)?.concat();
    if control.len() > MOST_BYTES {
        raise!(OSError, "too much ancillary data");
    }
    Ok(control)
}

fn pack_item(thread: &mut Thread, item: &Value) -> PyResult<Vec<u8>> {
    let parts = if is_sequence(thread, item) {
        protocol::collect(thread, item)?
    } else {
        Vec::new()
    };
    let [level, kind, data] = &parts[..] else {
        raise!(
            TypeError,
            "[sendmsg ancillary data items]() argument must be 3-item tuple, not {}",
            item.type_name()
        );
    };
    let level = i32::from_arg(thread, level, "sendmsg")?;
    let kind = i32::from_arg(thread, kind, "sendmsg")?;
    let data = Data::from_arg(thread, data, "sendmsg")?;

    let length = HEADER_BYTES + data.len();
    let mut packed = [
        &length.to_ne_bytes()[..],
        &level.to_ne_bytes(),
        &kind.to_ne_bytes(),
        &data,
    ]
    .concat();
    packed.resize(padded(length), 0);
    Ok(packed)
}

/// The last item may have been cut short for want of room.
pub fn unpack(mut control: &[u8]) -> Vec<Value> {
    let mut items = Vec::new();
    while control.len() >= HEADER_BYTES {
        let mut header = Fields(control);
        let length = usize::from_ne_bytes(header.take()).clamp(HEADER_BYTES, control.len());
        let level = i32::from_ne_bytes(header.take());
        let kind = i32::from_ne_bytes(header.take());
        items.push((level, kind, &control[HEADER_BYTES..length]).into());
        control = control.get(padded(length)..).unwrap_or_default();
    }
    items
}

pub struct Ancillary;

#[natives]
impl Ancillary {
    /// Return the length of an ancillary item that has this much data, without its padding.
    #[name = "CMSG_LEN"]
    fn item_length(length: i64) -> PyResult<usize> {
        match usize::try_from(length) {
            Ok(length) if HEADER_BYTES + length <= MOST_BYTES => Ok(HEADER_BYTES + length),
            _ => raise!(OverflowError, "CMSG_LEN() argument out of range"),
        }
    }

    /// Return the room that an ancillary item with this much data takes, with its padding.
    #[name = "CMSG_SPACE"]
    fn item_space(length: i64) -> PyResult<usize> {
        match usize::try_from(length) {
            Ok(length) if length <= MOST_BYTES - padded(HEADER_BYTES + 1) => {
                Ok(padded(HEADER_BYTES + length))
            }
            _ => raise!(OverflowError, "CMSG_SPACE() argument out of range"),
        }
    }
}
