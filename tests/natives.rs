//! What natives declare about themselves.

mod common;

use std::path::Path;

use common::{minipy, text};
use minipy_vm::NativeId;

fn read_sources(folder: &Path, sources: &mut String) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            read_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push_str(&std::fs::read_to_string(path).unwrap());
        }
    }
}

/// A native that loses its id still gives right answers, so nothing else would notice.
#[test]
fn every_id_is_declared_by_exactly_one_native() {
    let mut sources = String::new();
    read_sources(Path::new("vm/src"), &mut sources);
    read_sources(Path::new("stdlib-min/src"), &mut sources);

    let mut wrong = Vec::new();
    for id in NativeId::ALL {
        let marker = format!("#[id({id:?})]");
        let declarations = sources.lines().filter(|line| line.trim() == marker).count();
        if declarations != 1 {
            wrong.push(format!("{marker} is on {declarations} natives"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_doc_comment_is_the_docstring() {
    let program =
        "print(len.__doc__); print([].append.__doc__); print(vars(object)['__class__'].__doc__)";
    let output = minipy().args(["-c", program]).output().unwrap();
    let printed = text(&output.stdout);

    assert_eq!(printed.lines().count(), 3, "{}", text(&output.stderr));
    for docstring in printed.lines() {
        assert!(docstring.starts_with(char::is_uppercase), "{docstring:?}");
        assert!(docstring.ends_with('.'), "{docstring:?}");
    }
}
