//! The user's words for things: lines, expressions and variables.

use std::collections::HashMap;
use std::path::Path;

use minipy_compiler::bytecode::Reg;
use minipy_vm::types::Text;
use minipy_vm::{Thread, codec, import};

use crate::evidence::Evidence;
use crate::places::{Place, Places};

/// Characters of an expression that a sentence quotes.
const MAX_QUOTED: usize = 40;

pub struct Sources<'a> {
    places: &'a Places,
    /// The lines of each file, by its name.
    files: HashMap<&'a str, Vec<String>>,
}

fn split_lines(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

fn splits_word(line: &str, at: usize) -> bool {
    line.split_at_checked(at).is_some_and(|(before, after)| {
        before.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphabetic)
    })
}

fn read_lines(thread: &mut Thread, name: &str) -> Option<Vec<String>> {
    let name = Text::new(name);
    let path = codec::to_os(name).ok()?;
    // Reading a pipe or a terminal could wait for ever.
    if !Path::new(&path).is_file() {
        return None;
    }
    let bytes = std::fs::read(path).ok()?;
    Some(split_lines(
        &import::decode_source(thread, &bytes, name).ok()?,
    ))
}

impl<'a> Sources<'a> {
    /// Reads the files that have samples or were recorded. One that cannot be read has no lines.
    pub fn read(thread: &mut Thread, evidence: &'a Evidence) -> Self {
        let places = &evidence.places;
        let mut files = HashMap::new();
        if let Some(main) = &places.main {
            files.insert(main.filename.as_str(), split_lines(&main.source));
        }
        let charged = evidence.profile.by_place.keys().copied();
        let interrupted = evidence
            .profile
            .by_moment
            .keys()
            .filter_map(|moment| moment.place);
        let recorded = evidence
            .sites
            .keys()
            .copied()
            .filter(|&place| places.is_own(place));
        for place in charged.chain(interrupted).chain(recorded) {
            let name = places.file(place);
            files
                .entry(name)
                .or_insert_with(|| read_lines(thread, name).unwrap_or_default());
        }
        Self { places, files }
    }

    pub fn lines(&self, file: &str) -> &[String] {
        self.files.get(file).map_or(&[], Vec::as_slice)
    }

    /// Empty if it is not known.
    pub fn line(&self, place: Place) -> &str {
        let lines = self.lines(self.places.file(place));
        let index = (self.places.position(place).line as usize).checked_sub(1);
        index
            .and_then(|index| lines.get(index))
            .map_or("", String::as_str)
    }

    /// The instruction's expression, in backticks.
    pub fn quote(&self, place: Place) -> String {
        let text = self.expression(place);
        if text.is_empty() {
            "this line".into()
        } else if text.chars().count() <= MAX_QUOTED {
            format!("`{text}`")
        } else {
            format!("`{text:.MAX_QUOTED$}…`")
        }
    }

    /// As much of it as is on its first line, or else that whole line.
    fn expression(&self, place: Place) -> &str {
        let at = self.places.position(place);
        let line = self.line(place);
        let end = if at.end_line == at.line {
            at.end_column as usize
        } else {
            line.len()
        };
        let start = at.column as usize;
        // Generated code may claim a line of this file, and then its columns are another text's.
        let is_foreign = splits_word(line, start) || splits_word(line, end);
        match line.get(start..end) {
            Some(text) if !text.is_empty() && !is_foreign => text,
            _ => line.trim(),
        }
    }

    /// A local by its name, and a temporary by the expression that it holds.
    pub fn quote_operand(&self, place: Place, register: Reg) -> String {
        let body = self.places.body(place);
        if let Some(local) = body.locals.get(usize::from(register)) {
            return format!("`{}`", local.name);
        }
        let earlier = &body.instrs[..place.index];
        let writer = earlier
            .iter()
            .rposition(|instr| instr.dst() == Some(register));
        self.quote(Place {
            index: writer.unwrap_or(place.index),
            ..place
        })
    }
}
