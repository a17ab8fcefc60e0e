//! Tells the runtime where in a stack of streams an object belongs, so that it closes the top first.

use minipy_vm::heap::Layer;
use minipy_vm::prelude::*;

use super::base::{io_base, raw_base};
use super::buffered::Buffered;
use super::file::FileIo;
use super::text::TextFile;

pub fn layer_of(object: &Value) -> Layer {
    let unless_closed = |file: Option<Ref<FileIo>>, layer| match file {
        Some(file) if file.closed() => Layer::Other,
        _ => layer,
    };

    if let Some(text) = object.downcast::<TextFile>() {
        unless_closed(text.plain_file(), Layer::Text)
    } else if let Some(buffered) = Buffered::of(object) {
        unless_closed(buffered.plain_file(), Layer::Buffer)
    } else if object.is_instance(raw_base()) {
        unless_closed(object.to_ref(), Layer::Raw)
    } else if object.is_instance(io_base()) && !object.class().is_built_in {
        Layer::Custom
    } else {
        Layer::Other
    }
}
