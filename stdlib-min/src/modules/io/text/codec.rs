//! Choosing a text file's encoder and decoder.

use minipy_vm::codec::Encoding;
use minipy_vm::import;
use minipy_vm::prelude::*;

use super::decoder::Decoder;
use super::state::TextFile;
use crate::modules::io::any_stream::{ask, invoke};

/// What the encoding "locale" stands for.
const LOCALE_ENCODING: &str = "UTF-8";

fn look_up(thread: &mut Thread, encoding: &str) -> PyResult {
    if encoding.contains('\0') {
        raise!(LookupError, "unknown encoding: {encoding}");
    }
    let codec = import::call_in(thread, "_codecs", "lookup", &[encoding.into()])?;
    if let Some(is_text) = protocol::find_attr(thread, &codec, intern!("_is_text_encoding"))?
        && !protocol::truth(thread, &is_text)?
    {
        raise!(LookupError, "'{encoding}' is not a text encoding");
    }
    Ok(codec)
}

/// Whether the codec is UTF-16 or UTF-32 in no fixed order, which get no mark on a pipe or a terminal.
fn marks_only_files(thread: &mut Thread, codec: &Value) -> PyResult<bool> {
    let name = protocol::find_attr(thread, codec, intern!("name"))?;
    let name = name.and_then(|name| name.to_ref::<Str>());
    Ok(name.is_some_and(|name| matches!(name.as_bytes(), b"utf-16" | b"utf-32")))
}

impl TextFile {
    /// Changes nothing if the encoding is unknown.
    pub(super) fn set_codec(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        encoding: &str,
        errors: &str,
    ) -> PyResult<()> {
        let encoding = if encoding == "locale" {
            LOCALE_ENCODING
        } else {
            encoding
        };
        let errors = Value::from(errors);

        match Encoding::named(Some(encoding)) {
            Some(native) => self.use_native(thread, buffer, native, &errors)?,
            None => {
                let codec = look_up(thread, encoding)?;
                self.use_registered(thread, buffer, &codec, &errors)?;
            }
        }
        self.encoding.set(encoding.into());
        self.errors.set(errors);
        Ok(())
    }

    fn use_native(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        encoding: Encoding,
        errors: &Value,
    ) -> PyResult<()> {
        if ask(thread, buffer, intern!("readable"))? {
            let decoder = Decoder::native(encoding, errors.clone(), self.newline.get());
            self.decoder.set(decoder.into());
        }
        if ask(thread, buffer, intern!("writable"))? {
            self.native_encoder.set(Some(encoding));
            self.encoder.take();
        }
        Ok(())
    }

    fn use_registered(
        &self,
        thread: &mut Thread,
        buffer: &Value,
        codec: &Value,
        errors: &Value,
    ) -> PyResult<()> {
        let errors = std::slice::from_ref(errors);
        if ask(thread, buffer, intern!("readable"))? {
            let inner =
                protocol::call_method(thread, codec, intern!("incrementaldecoder"), errors)?;
            self.decoder
                .set(Decoder::wrapping(inner, self.newline.get()).into());
        }
        if !ask(thread, buffer, intern!("writable"))? {
            return Ok(());
        }

        let encoder = protocol::call_method(thread, codec, intern!("incrementalencoder"), errors)?;
        self.encoder.set(encoder);
        self.native_encoder.set(None);
        let needs_no_mark = if self.is_seekable.get() {
            invoke(thread, buffer, intern!("tell"))?.as_i64() != Some(0)
        } else {
            marks_only_files(thread, codec)?
        };
        if needs_no_mark {
            self.restart_encoder(thread, false)?;
        }
        Ok(())
    }

    /// Only the start of a file gets a byte order mark.
    pub(super) fn restart_encoder(&self, thread: &mut Thread, is_at_start: bool) -> PyResult<()> {
        let Some(encoder) = self.encoder.get().filled() else {
            return Ok(());
        };
        if is_at_start {
            invoke(thread, &encoder, intern!("reset"))?;
        } else {
            protocol::call_method(thread, &encoder, intern!("setstate"), &[0.into()])?;
        }
        Ok(())
    }
}
