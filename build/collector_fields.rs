//! Finds the fields that can own a value, and that a native object does not list for the collector.
//! The compiler cannot tell, since leaving one out is safe: it only leaks cycles.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use quote::ToTokens;
use syn::{Fields, Item};

/// The types that own a reference.
const OWNERS: [&str; 4] = ["Value", "Slot", "Ref", "PyErr"];

/// These hold no references themselves, or hold them for an owner that is elsewhere.
const INDIRECT: [&str; 8] = [
    "Rc", "Arc", "Weak", "NonNull", "Link", "Anchor", "fn", "static",
];

/// What can own nothing, and so is part of no cycle.
const LEAVES: [&str; 4] = [
    "std :: thread :: Thread",
    "Ref < Str >",
    "Ref < Bytes >",
    "Ref < Interned >",
];

/// A field's name or position, and the words of its type.
type Field = (String, Vec<String>);

#[derive(Default)]
pub struct Source {
    /// The fields of each struct and enum, by its file and its name.
    types: BTreeMap<(PathBuf, String), Vec<Field>>,
    /// The fields that a `class!`, an `iterator!` or a `traverse!` lists.
    listed: BTreeMap<(PathBuf, String), Vec<String>>,
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn fields_of(fields: &Fields) -> Vec<Field> {
    let mut described = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let name = match &field.ident {
            Some(name) => name.to_string(),
            None => position.to_string(),
        };
        let mut kind = field.ty.to_token_stream().to_string();
        for leaf in LEAVES {
            kind = kind.replace(leaf, "");
        }
        described.push((name, words(&kind)));
    }
    described
}

/// The Python module that a file of the library belongs to.
fn module_of(path: &Path) -> Option<&OsStr> {
    let within = path.strip_prefix("stdlib-min/src/modules").ok()?;
    Path::new(within.iter().next()?).file_stem()
}

impl Source {
    pub fn read_all(&mut self, path: &Path) {
        if path.is_dir() {
            for entry in path.read_dir().unwrap() {
                self.read_all(&entry.unwrap().path());
            }
        } else if path.extension() == Some("rs".as_ref()) {
            self.read(path, &std::fs::read_to_string(path).unwrap());
        }
    }

    pub fn read(&mut self, path: &Path, text: &str) {
        // The compiler has better words for a file that does not parse.
        let items = syn::parse_file(text).map_or(Vec::new(), |file| file.items);
        for item in items {
            match item {
                Item::Struct(item) => {
                    let key = (path.into(), item.ident.to_string());
                    self.types.insert(key, fields_of(&item.fields));
                }
                Item::Enum(item) => {
                    let variants = item.variants.iter();
                    let fields = variants.flat_map(|variant| fields_of(&variant.fields));
                    let key = (path.into(), item.ident.to_string());
                    self.types.insert(key, fields.collect());
                }
                Item::Type(item) => {
                    let key = (path.into(), item.ident.to_string());
                    let kind = words(&item.ty.to_token_stream().to_string());
                    self.types.insert(key, vec![("0".into(), kind)]);
                }
                Item::Macro(item) => self.read_declaration(path, &item.mac),
                _ => {}
            }
        }
    }

    fn read_declaration(&mut self, path: &Path, call: &syn::Macro) {
        let name = call.path.segments.last().unwrap().ident.to_string();
        if matches!(&*name, "class" | "iterator" | "traverse") {
            let arguments = call.tokens.to_string();
            let owner = words(&arguments).remove(0);
            let (_, list) = arguments.split_once('[').unwrap();
            let (list, _) = list.split_once(']').unwrap();
            self.listed.insert((path.into(), owner), words(list));
        }
    }

    /// The nearest type of that name. One module of the library does not use another's.
    fn find(&self, from: &Path, name: &str) -> Option<(&Path, &[Field])> {
        let is_visible =
            |path| module_of(path).is_none_or(|module| Some(module) == module_of(from));
        let named = self
            .types
            .iter()
            .filter(|((path, other), _)| other == name && is_visible(path));
        let nearness = |path: &Path| path.iter().zip(from).take_while(|(a, b)| a == b).count();
        let ((path, _), fields) = named.max_by_key(|((path, _), _)| nearness(path))?;
        Some((path, fields))
    }

    fn can_own(&self, from: &Path, kind: &[String], seen: &mut BTreeSet<String>) -> bool {
        for word in kind.iter().take_while(|word| !INDIRECT.contains(&&***word)) {
            if OWNERS.contains(&&**word) {
                return true;
            }
            if seen.insert(word.clone())
                && !INDIRECT.contains(&&**word)
                && let Some((path, fields)) = self.find(from, word)
                && fields
                    .iter()
                    .any(|(_, kind)| self.can_own(path, kind, seen))
            {
                return true;
            }
        }
        false
    }

    pub fn forgotten(&self) -> Vec<String> {
        let mut forgotten = Vec::new();
        for ((path, owner), listed) in &self.listed {
            let Some((path, fields)) = self.find(path, owner) else {
                continue;
            };
            for (field, kind) in fields {
                if !listed.contains(field) && self.can_own(path, kind, &mut BTreeSet::new()) {
                    forgotten.push(format!("{}: {owner}.{field}", path.display()));
                }
            }
        }
        forgotten
    }
}
