//! `str.translate`, and the making of its tables.

use super::search::translate_bytes;
use crate::prelude::*;

/// What a table says of one character.
enum Translation {
    Deleted,
    Character(CodePoint),
    Text(Ref<Str>),
}

fn look_up(thread: &mut Thread, table: &Value, character: CodePoint) -> PyResult<Translation> {
    let found = match protocol::find_item(thread, table, &u32::from(character).into()) {
        Ok(Some(found)) => found,
        Err(error) if !error.is(Exc::LookupError) => return Err(error),
        _ => return Ok(Translation::Character(character)),
    };

    if found.is_none() {
        return Ok(Translation::Deleted);
    }
    if let Some(text) = found.to_ref::<Str>() {
        return Ok(match text.single() {
            Some(only) => Translation::Character(only),
            None => Translation::Text(text),
        });
    }
    if found.as_int().is_none() {
        raise!(
            TypeError,
            "character mapping must return integer, None or str"
        );
    }
    let number = found.as_i64().and_then(|number| number.try_into().ok());
    match number.and_then(CodePoint::new) {
        Some(replacement) => Ok(Translation::Character(replacement)),
        None => raise!(ValueError, "character mapping must be in range(0x110000)"),
    }
}

/// What an ASCII character was found to become.
#[derive(Clone, Copy)]
enum Known {
    Nothing,
    Deleted,
    Ascii(u8),
}

/// For long ASCII text, if a dict turns all of it into ASCII or nothing.
fn translate_ascii(thread: &mut Thread, text: &Str, table: &Value) -> PyResult<Option<TextBuf>> {
    const WORTH_A_TABLE: usize = 100;

    if !text.is_narrow() || text.len() < WORTH_A_TABLE || !table.is_exactly::<Dict>() {
        return Ok(None);
    }
    let mut is_kept = [false; 256];
    for byte in text.bytes() {
        is_kept[usize::from(byte)] = true;
    }
    let mut bytes = [0; 256];
    let mut deletes = false;
    for (byte, (new, is_kept)) in (0..0x80u8).zip(bytes.iter_mut().zip(&mut is_kept)) {
        if !*is_kept {
            continue;
        }
        match look_up(thread, table, byte.into())? {
            Translation::Deleted => {
                *is_kept = false;
                deletes = true;
            }
            Translation::Character(it) if let Some(ascii) = it.to_ascii() => *new = ascii,
            _ => return Ok(None),
        }
    }
    let translated = if deletes {
        translate_bytes(text.as_bytes(), &bytes, &is_kept)
    } else {
        text.bytes().map(|byte| bytes[usize::from(byte)]).collect()
    };
    Ok(TextBuf::from_bytes(translated))
}

pub fn translate(thread: &mut Thread, text: &Str, table: &Value) -> PyResult<TextBuf> {
    crate::heap::ensure_room(text.len())?;
    if let Some(translated) = translate_ascii(thread, text, table)? {
        return Ok(translated);
    }
    let mut output = TextBuf::with_capacity(text.len());
    let mut known = [Known::Nothing; 128];
    // A table that can watch is asked as CPython asks it: once for each distinct character while
    // ASCII becomes ASCII, and then for every character, starting again with the one that did not.
    let is_watching = table.exact::<Dict>().is_none();
    let mut remembers = !is_watching || text.is_narrow();

    for character in text.code_points() {
        let memory = character.to_ascii().filter(|_| remembers).map(usize::from);
        match memory.map(|code| known[code]) {
            Some(Known::Deleted) => continue,
            Some(Known::Ascii(byte)) => {
                output.push(byte);
                continue;
            }
            _ => {}
        }

        let mut translation = look_up(thread, table, character)?;
        if let Some(code) = memory {
            match translation {
                Translation::Deleted => known[code] = Known::Deleted,
                Translation::Character(new) if let Some(byte) = new.to_ascii() => {
                    known[code] = Known::Ascii(byte);
                }
                _ if is_watching => {
                    remembers = false;
                    translation = look_up(thread, table, character)?;
                }
                _ => {}
            }
        }
        match translation {
            Translation::Deleted => {}
            Translation::Character(new) => output.push(new),
            Translation::Text(new) => {
                crate::heap::ensure_room(new.len())?;
                output.push_text(&new);
            }
        }
    }
    Ok(output)
}

fn key(character: CodePoint) -> Value {
    u32::from(character).into()
}

pub fn table_of_strings(
    thread: &mut Thread,
    from: &Value,
    to: &Str,
    deleted: &Text,
) -> PyResult<Ref<Dict>> {
    let Some(from) = from.downcast::<Str>() else {
        raise!(
            TypeError,
            "first maketrans argument must be a string if there is a second argument"
        );
    };
    if from.length() != to.length() {
        raise!(
            ValueError,
            "the first two maketrans arguments must have equal length"
        );
    }

    let table = Dict::new();
    for (old, new) in from.code_points().zip(to.code_points()) {
        table.set(thread, &key(old), key(new))?;
    }
    for character in deleted.code_points() {
        table.set(thread, &key(character), Value::NONE)?;
    }
    Ok(table)
}

pub fn table_of_dict(thread: &mut Thread, given: &Value) -> PyResult<Ref<Dict>> {
    let Some(given) = given.exact::<Dict>() else {
        raise!(
            TypeError,
            "if you give only one argument to maketrans it must be a dict"
        );
    };

    let table = Dict::new();
    let mut position = 0;
    while let Some((old, new)) = given.next_item(thread, &mut position) {
        let old = match old.downcast::<Str>().map(|text| text.single()) {
            Some(Some(character)) => key(character),
            Some(None) => raise!(
                ValueError,
                "string keys in translate table must be of length 1"
            ),
            None if old.as_int().is_some() => old,
            None => raise!(
                TypeError,
                "keys in translate table must be strings or integers"
            ),
        };
        table.set(thread, &old, new)?;
    }
    Ok(table)
}
