//! The bytecode of every test program keeps the format's rules, and survives being stored.

use minipy_compiler::bytecode::{disassemble, load, store, verify};
use minipy_compiler::{Options, compile};

#[test]
fn test_programs_verify_and_round_trip() {
    let areas = std::fs::read_dir("../tests/programs").unwrap();
    let files = areas
        .flat_map(|area| area.unwrap().path().read_dir().unwrap())
        .map(|file| file.unwrap().path());
    let programs: Vec<_> = files
        .filter(|path| path.extension() == Some("py".as_ref()))
        .collect();
    assert!(!programs.is_empty());
    for path in programs {
        let code = compile(
            &std::fs::read_to_string(&path).unwrap(),
            &Options::default(),
        )
        .unwrap()
        .code;
        assert_eq!(verify(&code), Ok(()), "{}", path.display());
        assert_eq!(
            disassemble(&load(store(&code).leak()).unwrap()),
            disassemble(&code)
        );
    }
}
