//! What the verifier refuses. Each case makes one edit to code that passes.

use std::rc::Rc;

use minipy_compiler::bytecode::{Body, Code, Constant, Instr, Lazy, Src, verify};
use minipy_compiler::{Options, compile};

/// The problem with the first function in the source, after the edit.
fn problem(source: &str, edit: impl FnOnce(&mut Body)) -> &'static str {
    let module = compile(source, &Options::default()).unwrap().code;
    let mut constants = module.body().constants.iter();
    let function = constants.find_map(|constant| match constant {
        Constant::Code(code) => Some(code),
        _ => None,
    });
    let mut code = Code::clone(function.unwrap());
    assert_eq!(verify(&code), Ok(()));

    let mut body = code.body().clone();
    edit(&mut body);
    code.body = Rc::new(Lazy::new(body));
    verify(&code).unwrap_err().problem
}

/// Replaces the first instruction of this name.
fn replace(name: &'static str, new: Instr) -> impl FnOnce(&mut Body) {
    move |body| {
        let mut instrs = body.instrs.iter_mut();
        *instrs.find(|instr| instr.name() == name).unwrap() = new;
    }
}

fn returning(src: Src) -> impl FnOnce(&mut Body) {
    replace("Return", Instr::Return { src })
}

#[test]
fn indices_out_of_range() {
    let source = "def f(a): return a.b";
    assert_eq!(
        problem(source, returning(Src::read(9))),
        "names no register"
    );
    assert_eq!(
        problem(source, returning(Src::constant(9))),
        "names no constant"
    );
    assert_eq!(
        problem(source, |body| body.names.clear()),
        "has no such name"
    );
}

#[test]
fn control_that_leaves_the_code() {
    let source = "def f(a): return a";
    let jump = replace("Return", Instr::Jump { target: 9 });
    assert_eq!(
        problem(source, jump),
        "leads to no place that can be jumped to"
    );
    let no_return = replace("Return", Instr::Clear { reg: 0 });
    assert_eq!(problem(source, no_return), "runs off the end");
}

#[test]
fn empty_registers() {
    let source = "def f(a):\n if a: b = 1\n return a";
    assert_eq!(
        problem(source, returning(Src::read(1))),
        "reads an empty register"
    );
}

#[test]
fn leaked_temporaries() {
    let source = "def f(a): return -a";
    assert_eq!(
        problem(source, returning(Src::read(0))),
        "returns with a live temporary"
    );
}

#[test]
fn a_variable_for_a_cell() {
    let source = "def f(a): return lambda: a";
    assert_eq!(
        problem(source, replace("MakeCell", Instr::Clear { reg: 0 })),
        "it does not start by making its cells"
    );
}

#[test]
fn an_operand_of_the_wrong_kind() {
    let as_set = |body: &mut Body| {
        for instr in &mut body.instrs {
            if let Instr::BuildList { dst, base, count } = *instr {
                *instr = Instr::BuildSet { dst, base, count };
            }
        }
    };
    let source = "def f(a): return [b for b in a]";
    assert_eq!(problem(source, as_set), "has an operand of the wrong kind");
}
