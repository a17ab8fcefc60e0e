//! `_encodings`: the loops under `_codecs`.

use minipy_vm::codec::{Encoding, Fault, Job};
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_codecs").functions(Encodings::NATIVES)
}

const UNMAPPED: &str = "character maps to <undefined>";

fn known(name: &str) -> PyResult<Encoding> {
    Encoding::named(Some(name))
        .ok_or_else(|| Exc::LookupError.error(format!("unknown encoding: {name}")))
}

fn mapped(thread: &mut Thread, mapping: &Value, point: u32) -> PyResult {
    protocol::get_item(thread, mapping, &point.into()).or_else(|error| {
        if error.is(Exc::LookupError) {
            Ok(Value::NONE)
        } else {
            Err(error)
        }
    })
}

struct Encodings;

#[natives]
impl Encodings {
    fn _encode(
        thread: &mut Thread,
        name: &str,
        text: &Obj<Str>,
        errors: Maybe<&str>,
    ) -> PyResult<(Vec<u8>, usize)> {
        Ok((known(name)?.encode(thread, text, errors)?, text.length()))
    }

    fn _decode(
        thread: &mut Thread,
        name: &str,
        data: Data,
        errors: Maybe<&str>,
        is_final: Option<bool>,
    ) -> PyResult<(String, usize)> {
        known(name)?.decode(
            thread,
            &data,
            errors,
            is_final.unwrap_or(matches!(name, "ascii")),
        )
    }

    fn charmap_build(table: &str) -> Ref<Dict> {
        Dict::of_constants(
            table
                .chars()
                .zip(0u32..)
                .filter(|(c, _)| *c != '\u{FFFE}')
                .map(|(c, byte)| (code_point(c).into(), byte.into())),
        )
    }

    fn charmap_decode(
        thread: &mut Thread,
        data: Data,
        errors: Maybe<&str>,
        mapping: Maybe<&Value>,
    ) -> PyResult<(String, usize)> {
        let Some(mapping) = mapping else {
            return Self::_decode(thread, "latin-1", data, errors, None);
        };
        Job {
            encoding: "charmap",
            errors,
        }
        .decode(thread, &data, true, |thread, rest, text| {
            let found = mapped(thread, mapping, rest[0].into())?;
            match (
                found.downcast::<Str>().map(|text| text.as_str()),
                found
                    .as_i64()
                    .and_then(|point| to_char(point.try_into().ok()?)),
            ) {
                _ if found.is_none() => {
                    return Ok(Err(Fault {
                        length: 1,
                        reason: UNMAPPED,
                        is_cut_short: false,
                    }));
                }
                (Some("\u{FFFE}"), _) | (_, Some('\u{FFFE}')) => {
                    return Ok(Err(Fault {
                        length: 1,
                        reason: UNMAPPED,
                        is_cut_short: false,
                    }));
                }
                (Some(more), _) => text.push_str(more),
                (_, Some(c)) => text.push(c),
                _ => raise!(TypeError, "character mapping must be in range(0x110000)"),
            }
            Ok(Ok(1))
        })
    }

    fn charmap_encode(
        thread: &mut Thread,
        text: &Obj<Str>,
        errors: Maybe<&str>,
        mapping: Maybe<&Value>,
    ) -> PyResult<(Vec<u8>, usize)> {
        let Some(mapping) = mapping else {
            return Self::_encode(thread, "latin-1", text, errors);
        };
        let bytes = Job {
            encoding: "charmap",
            errors,
        }
        .encode(thread, text, UNMAPPED, true, |thread, c, bytes| {
            let found = mapped(thread, mapping, code_point(c))?;
            match found.as_i64().map(u8::try_from) {
                Some(byte) => bytes.push(byte.map_err(|_| {
                    Exc::TypeError.error("character mapping must be in range(256)")
                })?),
                None if found.is_none() => return Ok(false),
                None => bytes.extend_from_slice(&as_bytes(thread, &found)?),
            }
            Ok(true)
        })?;
        Ok((bytes, text.length()))
    }
}
