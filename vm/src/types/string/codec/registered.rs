//! `str.encode` and `bytes.decode`, for the encodings that are found through the registry in `_codecs`.

use crate::prelude::*;
use crate::seams::library::Embedded;

#[derive(Clone, Copy)]
enum Direction {
    Encode,
    Decode,
}

impl Direction {
    fn verb(self) -> &'static str {
        match self {
            Self::Encode => "encode",
            Self::Decode => "decode",
        }
    }

    /// The first of the two things that the codec's function gives.
    fn apply(
        self,
        thread: &mut Thread,
        input: Value,
        encoding: &str,
        errors: Option<&str>,
    ) -> PyResult {
        let function = self.function(thread, encoding)?;
        let result = match errors {
            Some(errors) => protocol::call(thread, &function, &[input, errors.into()]),
            None => protocol::call(thread, &function, &[input]),
        };
        let result = result.map_err(|error| {
            let stem = self.verb().trim_end_matches('e');
            error.with_note(thread, text!("{stem}ing with '{encoding}' codec failed"))
        })?;
        match (result.downcast::<Tuple>().map(|pair| pair.items()), self) {
            (Some([output, _]), _) => Ok(output.clone()),
            (_, Self::Encode) => raise!(TypeError, "encoder must return a tuple (object, integer)"),
            (_, Self::Decode) => raise!(TypeError, "decoder must return a tuple (object,integer)"),
        }
    }

    fn function(self, thread: &mut Thread, encoding: &str) -> PyResult {
        let name = Value::from(encoding);
        let mut codec = Embedded::KnownTextCodec.call(thread, std::slice::from_ref(&name))?;
        if codec.is_none() {
            codec = Embedded::LookUpTextCodec.call(thread, &[name, self.verb().into()])?;
        }
        let functions = codec.downcast::<Tuple>().map(|codec| codec.items());
        Ok(functions
            .and_then(|it| it.get(self as usize))
            .cloned()
            .into())
    }

    #[cold]
    fn wrong_result(self, encoding: &str, result: &Value, wanted: &str) -> PyErr {
        let verb = self.verb();
        let found = result.type_name();
        Exc::TypeError.error(format!(
            "'{encoding}' {verb}r returned '{found}' instead of '{wanted}'; \
             use codecs.{verb}() to {verb} to arbitrary types"
        ))
    }
}

pub fn encode(
    thread: &mut Thread,
    text: &Obj<Str>,
    encoding: &str,
    errors: Option<&str>,
) -> PyResult<Vec<u8>> {
    let mut encoded = Direction::Encode.apply(thread, text.into(), encoding, errors)?;
    if encoded.is_a::<Bytes>() {
        return Bytes::take_vector(&mut encoded);
    }
    if !encoded.is_a::<ByteArray>() {
        return Err(Direction::Encode.wrong_result(encoding, &encoded, "bytes"));
    }
    let message = format!(
        "encoder {encoding} returned bytearray instead of bytes; \
         use codecs.encode() to encode to arbitrary types"
    );
    Exc::RuntimeWarning.warn(thread, message)?;
    copy_bytes(&as_bytes(thread, &encoded)?)
}

pub fn decode(thread: &mut Thread, bytes: &[u8], encoding: &str, errors: Option<&str>) -> PyResult {
    let view = MemoryView::of(thread, &bytes.into())?;
    let text = Direction::Decode.apply(thread, view.into(), encoding, errors)?;
    if !text.is_a::<Str>() {
        return Err(Direction::Decode.wrong_result(encoding, &text, "str"));
    }
    Ok(text)
}
