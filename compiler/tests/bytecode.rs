//! The bytecode of every test program keeps the format's rules, and survives being stored.

use std::path::PathBuf;

use minipy_compiler::bytecode::{Constant, FINGERPRINT, disassemble, load, store, verify};
use minipy_compiler::{ErrorKind, Options, compile};

fn test_programs() -> Vec<PathBuf> {
    let mut programs = Vec::new();
    for area in std::fs::read_dir("../tests/programs").unwrap() {
        for file in area.unwrap().path().read_dir().unwrap() {
            programs.push(file.unwrap().path());
        }
    }
    programs.retain(|path| path.extension() == Some("py".as_ref()));
    programs
}

#[test]
fn test_programs_verify_and_round_trip() {
    let programs = test_programs();
    assert!(!programs.is_empty());
    for path in programs {
        let source = std::fs::read_to_string(&path).unwrap();
        let code = compile(&source, &Options::default()).unwrap().code;
        let mut pending = vec![&*code];
        while let Some(code) = pending.pop() {
            assert_eq!(verify(code), Ok(()), "{}: {}", path.display(), code.name);
            for constant in &code.body().constants {
                if let Constant::Code(nested) = constant {
                    pending.push(nested);
                }
            }
        }
        let loaded = load(store(&code).leak()).unwrap();
        assert_eq!(disassemble(&loaded), disassemble(&code));
    }
}

#[test]
fn bytecode_of_another_build_is_refused() {
    let code = compile("x = 1", &Options::default()).unwrap().code;
    let mut stored = store(&code);
    assert!(stored.starts_with(&FINGERPRINT.to_le_bytes()));
    stored[0] ^= 1;
    assert!(load(stored.leak()).is_none());
}

#[test]
fn deep_source_is_refused_on_a_small_stack() {
    const DEPTH: usize = 100_000;
    let links = [
        "-",
        "not ",
        "x ** ",
        "x + ",
        "x.",
        "lambda: ",
        "x if x else ",
    ];
    let mut sources = Vec::from(links.map(|link| link.repeat(DEPTH) + "x"));
    sources.push(format!("if x: pass\n{}", "elif x: pass\n".repeat(DEPTH)));
    let check = move || {
        for source in sources {
            let error = compile(&source, &Options::default()).unwrap_err();
            assert_eq!(error.kind, ErrorKind::Recursion, "{}", &source[..20]);
        }
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(check);
    thread.unwrap().join().unwrap();
}
