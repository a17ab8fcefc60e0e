//! The layers of `docs/architecture.md`: no module of the vm uses one above it, and `unsafe` stays put.

use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 9] = [
    "heap", "runtime", "native", "protocol", "types", "interp", "import", "builtins", "process",
];

/// The layer of each name that the vm's root passes on, if that is not a layer's own.
fn layer_of_export(name: &str) -> Option<&'static str> {
    Some(match name {
        "Global" | "Guarded" | "Late" | "Obj" | "Payload" | "Ref" | "Slot" | "Value" => "heap",
        "Catch" | "Class" | "Exc" | "PyErr" | "PyResult" | "Thread" => "runtime",
        "Args" | "Effects" | "FromArg" | "IntoResult" | "Keywords" | "MatchesAs" | "Maybe" => {
            "native"
        }
        "NativeClass" | "NativeDef" | "NativeId" | "Role" | "Signature" | "Subclass" => "native",
        "prelude" | "codec" | "format" | "unicode" => "types",
        "run" => "process",
        _ => return None,
    })
}

/// Any layer may use these: the seams, and the macros for messages and declarations.
const UNLAYERED: [&str; 9] = [
    "seams",
    "class",
    "in_python",
    "intern",
    "iterator",
    "natives",
    "raise",
    "text",
    "traverse",
];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        let is_rust = path.extension() == Some("rs".as_ref());
        return Vec::from_iter(is_rust.then(|| path.to_owned()));
    }
    let entries = path.read_dir().unwrap();
    entries
        .flat_map(|entry| rust_files(&entry.unwrap().path()))
        .collect()
}

/// A file's code, without comments or the paths in macros, which are expanded elsewhere.
fn code_of(path: &Path) -> String {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    lines.collect::<Vec<_>>().join("\n").replace("$crate::", "")
}

fn first_word(text: &str) -> &str {
    let mut words = text
        .trim_start()
        .split(|c: char| !c.is_alphanumeric() && c != '_');
    words.next().unwrap_or_default()
}

/// The first segment of each path in a tree such as `{a::{b, c}, d}`, or of a plain path.
fn first_segments(tree: &str) -> Vec<&str> {
    if !tree.starts_with('{') {
        return vec![first_word(tree)];
    }
    let mut segments = Vec::new();
    let mut depth = 0;
    for (at, character) in tree.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => segments.push(first_word(&tree[at + 1..])),
            _ => {}
        }
    }
    segments.retain(|segment| !segment.is_empty());
    segments
}

/// The names that code in `layer` takes from the crate's root and may not. `depth` is how many
/// `super`s lead there.
fn upward_uses(code: &str, layer: usize, depth: usize) -> Vec<&str> {
    let roots = [
        "crate::".into(),
        "minipy_vm::".into(),
        "super::".repeat(depth),
    ];
    let trees = roots
        .iter()
        .flat_map(|root| code.split(root.as_str()).skip(1));
    let is_allowed = |name: &&str| {
        let owner = layer_of_export(name).unwrap_or(name);
        UNLAYERED.contains(name) || LAYERS[..=layer].contains(&owner)
    };
    trees
        .flat_map(first_segments)
        .filter(|name| !is_allowed(name))
        .collect()
}

#[test]
fn no_layer_of_the_vm_uses_one_above_it() {
    let mut faults = Vec::new();
    for file in rust_files(Path::new("vm/src")) {
        let module = file.strip_prefix("vm/src").unwrap().with_extension("");
        let segments: Vec<_> = module.iter().filter(|&segment| segment != "mod").collect();
        if segments[0] == "lib" || segments[0] == "seams" {
            continue;
        }
        let layer = LAYERS.iter().position(|&layer| segments[0] == layer);
        let layer = layer.unwrap_or_else(|| panic!("{} is in no layer", file.display()));
        for name in upward_uses(&code_of(&file), layer, segments.len()) {
            faults.push(format!("{} uses {name}", file.display()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_upward_use_is_found_in_any_form() {
    let runtime = 1;
    let found = |code| upward_uses(code, runtime, 2);
    assert_eq!(found("use crate::interp::Frame;"), ["interp"]);
    assert_eq!(
        found("use crate::{heap::{a, b}, types::List, Value};"),
        ["types"]
    );
    assert_eq!(
        found("let list = super::super::types::List::new();"),
        ["types"]
    );
    assert_eq!(found("use crate::prelude::*;"), ["prelude"]);
    assert!(found("use crate::{seams::layout, Thread}; use super::poll;").is_empty());
}

#[test]
fn the_manual_lists_the_layers_in_order() {
    let manual = std::fs::read_to_string("docs/architecture.md").unwrap();
    let row_of = |layer| manual.find(&format!("\n| `{layer}` |")).expect(layer);
    assert!(LAYERS.map(row_of).is_sorted());
}
