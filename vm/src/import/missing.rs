//! Explaining why a module lacks a name: a circular import, or a script's file that hides a library's.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::locks;
use super::registry::frozen;
use crate::codec::to_os;
use crate::prelude::*;

const CIRCULAR: &str = "(most likely due to a circular import)";

/// The first entry of `sys.path` as the program starts, where an empty one is the current folder.
static SCRIPT_FOLDER: OnceLock<PathBuf> = OnceLock::new();

pub fn set_script_folder(folder: PathBuf) {
    SCRIPT_FOLDER.get_or_init(|| folder);
}

fn is_beside_script(file: &Text) -> Option<bool> {
    let file = PathBuf::from(to_os(file).ok()?);
    let mut folder = file.parent()?;
    if file.ends_with("__init__.py") {
        folder = folder.parent()?;
    }
    match SCRIPT_FOLDER.get()? {
        current if current == Path::new("") => Some(folder == std::env::current_dir().ok()?),
        given => Some(folder == given),
    }
}

/// The advice to rename the module's file, if that may be hiding the module that was meant.
fn renaming_advice(module: &Text, file: Option<&Text>) -> Option<TextBuf> {
    let file = file.filter(|file| is_beside_script(file) == Some(true))?;
    let reason = if frozen(module).is_some() {
        text!(
            "since it has the same name as the standard library module named '{module}' \
             and prevents importing that standard library module"
        )
    } else if locks::is_held(module) {
        "if it has the same name as a library you intended to import".into()
    } else {
        return None;
    };
    Some(text!("(consider renaming '{file}' {reason})"))
}

/// The message of the `AttributeError` for `module.name`.
pub(crate) fn missing_attribute(thread: &Thread, module: &Module, name: &Text) -> TextBuf {
    let text_of = |attribute: Name| module.0.get_str(thread, attribute)?.to_ref::<Str>();
    let Some(module) = text_of(intern!("__name__")) else {
        return text!("module has no attribute '{name}'");
    };
    let module = module.as_text();
    let file = text_of(intern!("__file__"));
    let file = file.as_ref().map(|file| file.as_text());

    if let Some(advice) = renaming_advice(module, file) {
        return text!("module '{module}' has no attribute '{name}' {advice}");
    }
    if locks::is_held(module) {
        let origin = file.map(|file| text!(" from '{file}'")).unwrap_or_default();
        return text!(
            "partially initialized module '{module}'{origin} has no attribute '{name}' {CIRCULAR}"
        );
    }
    if locks::is_held(&text!("{module}.{name}")) {
        return text!("cannot access submodule '{name}' of module '{module}' {CIRCULAR}");
    }
    text!("module '{module}' has no attribute '{name}'")
}

/// The message of the `ImportError` for `from module import name`.
pub(super) fn missing_import(module: &Text, file: Option<&Text>, name: &Text) -> TextBuf {
    if let Some(advice) = renaming_advice(module, file) {
        return text!("cannot import name '{name}' from '{module}' {advice}");
    }
    if locks::is_held(module) {
        let origin = file.map(|file| text!(" ({file})")).unwrap_or_default();
        return text!(
            "cannot import name '{name}' from partially initialized module '{module}' {CIRCULAR}{origin}"
        );
    }
    let origin = file.unwrap_or(Text::new("unknown location"));
    text!("cannot import name '{name}' from '{module}' ({origin})")
}
