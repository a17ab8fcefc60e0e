//! The user's words for things: lines, expressions and variables.

use std::collections::HashMap;

use minipy_compiler::bytecode::Reg;
use minipy_vm::types::Text;
use minipy_vm::{Thread, codec, import};

use crate::Evidence;
use crate::places::{Place, Places};

/// Characters of an expression that a sentence quotes.
const MAX_QUOTED: usize = 40;

pub struct Sources<'a> {
    places: &'a Places,
    files: HashMap<&'a str, Vec<String>>,
}

impl<'a> Sources<'a> {
    /// Reads the files that have samples or were recorded. One that cannot be read has no lines.
    pub fn read(
        thread: &mut Thread,
        Evidence {
            places,
            profile,
            sites,
            ..
        }: &'a Evidence,
    ) -> Self {
        let lines = |text: &str| text.lines().map(String::from).collect();
        let mut files: HashMap<_, _> = places
            .main
            .iter()
            .map(|(name, text)| (name.as_str(), lines(text)))
            .collect();
        for name in profile
            .by_place
            .keys()
            .chain(sites.keys())
            .map(|&place| places.file(place))
        {
            files.entry(name).or_insert_with(|| {
                let path = codec::to_os(Text::new(name))
                    .ok()
                    .filter(|path| std::path::Path::new(path).is_file());
                let bytes = path
                    .and_then(|path| std::fs::read(path).ok())
                    .unwrap_or_default();
                lines(&import::decode_source(thread, &bytes, Text::new(name)).unwrap_or_default())
            });
        }
        Self { places, files }
    }

    pub fn lines(&self, file: &str) -> &[String] {
        self.files.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn line(&self, place: Place) -> &str {
        let number = self.places.position(place).line as usize;
        self.lines(self.places.file(place))
            .get(number.wrapping_sub(1))
            .map_or("", String::as_str)
    }

    /// The instruction's expression, in backticks.
    pub fn quote(&self, place: Place) -> String {
        let (at, line) = (self.places.position(place), self.line(place));
        let end = if at.end_line == at.line {
            at.end_column as usize
        } else {
            line.len()
        };
        match line
            .get(at.column as usize..end)
            .filter(|text| !text.is_empty())
            .unwrap_or(line.trim())
        {
            "" => "this line".into(),
            text if text.chars().count() <= MAX_QUOTED => format!("`{text}`"),
            text => format!("`{}…`", text.chars().take(MAX_QUOTED).collect::<String>()),
        }
    }

    /// A local by its name, and a temporary by the expression that it holds.
    pub fn quote_operand(&self, place: Place, register: Reg) -> String {
        let body = self.places.body(place);
        if let Some(local) = body.locals.get(usize::from(register)) {
            return format!("`{}`", local.name);
        }
        let writer = body.instrs[..place.index]
            .iter()
            .rposition(|instr| instr.dst() == Some(register));
        self.quote(Place {
            index: writer.unwrap_or(place.index),
            ..place
        })
    }
}
