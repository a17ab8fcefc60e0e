//! Register allocation, as lowered IR and the main line of its machine code.

use expect_test::{Expect, expect};
use minipy_jit::{X86Backend, disassemble};
use minipy_tier2::ir::{Form, Op, Trace, verify};
use minipy_tier2::{Backend, ExitLink};

/// A hexadecimal number with more digits than this is an address, which differs from run to run.
const MAX_DIGITS: usize = 8;

struct Machine {
    backend: X86Backend,
    /// For the exits of the trace that was compiled last.
    links: &'static [ExitLink],
}

impl Machine {
    fn new() -> Self {
        Self {
            backend: X86Backend::new().unwrap(),
            links: &[],
        }
    }

    /// Each instruction of the trace, with its code indented below it. A trace that does not end in
    /// `Repeat` is given a jump, which is not shown.
    fn compile(&mut self, text: &str, parent: Option<&ExitLink>) -> String {
        let ending = if text.contains("Repeat") {
            ""
        } else {
            "Jump 0"
        };
        let trace: Trace = format!("{text}\n{ending}").parse().unwrap();
        verify(&trace, Form::Lowered).unwrap();
        self.links = vec![ExitLink::default(); trace.exits.len()].leak();
        let links: Vec<_> = self.links.iter().map(std::ptr::from_ref).collect();
        self.backend.compile(&trace, &links, parent).unwrap();

        let code = self.backend.last_code();
        let end = code.address + code.bytes.len();
        let start_of = |index: usize| code.starts.get(index).map_or(end, |&(start, _)| start);
        let between = |addresses: std::ops::Range<usize>| -> String {
            disassemble(&code)
                .filter(|(address, text)| addresses.contains(address) && !text.starts_with("nop"))
                .map(|(_, text)| format!("    {}\n", without_address(&text)))
                .collect()
        };

        let mut listing = between(code.address..start_of(0));
        for (index, line) in trace.lines() {
            if trace.code[index].op != Op::Jump {
                listing += &format!("{line}\n{}", between(start_of(index)..start_of(index + 1)));
            }
        }
        listing
    }
}

fn without_address(instruction: &str) -> String {
    let (start, last_operand) =
        instruction.split_at(instruction.rfind([' ', ',']).map_or(0, |at| at + 1));
    if last_operand.ends_with('h') && last_operand.len() > MAX_DIGITS + 1 {
        format!("{start}…")
    } else {
        instruction.into()
    }
}

fn check(lowered: &str, code: Expect) {
    code.assert_eq(&Machine::new().compile(lowered, None));
}

/// Loads the words `x0`, `x1` and so on from the thread.
fn loads(count: usize) -> String {
    let lines = (0..count).map(|index| format!("x{index} = LoadInt t #word@{}\n", 8 * index));
    format!("t = Thread\n{}", lines.collect::<String>())
}

fn stores(order: impl IntoIterator<Item = usize>) -> String {
    let lines = order
        .into_iter()
        .map(|index| format!("Store t x{index} #word@0\n"));
    lines.collect()
}

/// Only the instructions that touch the stack, each with that part of its code.
fn stack_traffic(lowered: &str) -> String {
    let listing = Machine::new().compile(lowered, None);
    let mut traffic = String::new();
    let mut heading = None;
    for line in listing.lines() {
        if !line.starts_with(' ') {
            heading = Some(line);
        } else if line.contains("[rsp") {
            if let Some(heading) = heading.take() {
                traffic += &format!("{heading}\n");
            }
            traffic += &format!("{line}\n");
        }
    }
    traffic
}

#[test]
fn a_result_takes_the_register_of_an_argument_that_dies() {
    check(
        "t = Thread
         x = LoadInt t #word@0
         y = Add x 1
         Store t y #word@0",
        expect![[r#"
            v0 = Thread
            v1 = LoadInt v0 #word@0
                mov rbp,[rbx]
            v2 = Add v1 1
                add rbp,1
            Store v0 v2 #word@0
                mov [rbx],rbp
        "#]],
    );
}

#[test]
fn an_argument_that_is_needed_later_is_copied() {
    check(
        "t = Thread
         x = LoadInt t #word@0
         y = Add x 1
         Store t y #word@0
         Store t x #word@8",
        expect![[r#"
            v0 = Thread
            v1 = LoadInt v0 #word@0
                mov rbp,[rbx]
            v2 = Add v1 1
                mov r12,rbp
                add r12,1
            Store v0 v2 #word@0
                mov [rbx],r12
            Store v0 v1 #word@8
                mov [rbx+8],rbp
        "#]],
    );
}

#[test]
fn an_argument_that_an_exit_needs_is_copied() {
    check(
        "t = Thread
         x = LoadInt t #word@0
         y = IntAdd x 1 exit[x]
         Store t y #word@0",
        expect![[r#"
            v0 = Thread
            v1 = LoadInt v0 #word@0
                mov rbp,[rbx]
            v2 = IntAdd v1 1 exit[v1]
                mov r12,rbp
                add r12,1
                jo …
            Store v0 v2 #word@0
                mov [rbx],r12
        "#]],
    );
}

#[test]
fn a_register_is_used_again_once_its_value_is_dead() {
    check(
        "t = Thread
         x = LoadInt t #word@0
         Store t x #word@8
         y = LoadInt t #word@16
         Store t y #word@24",
        expect![[r#"
            v0 = Thread
            v1 = LoadInt v0 #word@0
                mov rbp,[rbx]
            Store v0 v1 #word@8
                mov [rbx+8],rbp
            v2 = LoadInt v0 #word@16
                mov rbp,[rbx+10h]
            Store v0 v2 #word@24
                mov [rbx+18h],rbp
        "#]],
    );
}

#[test]
fn a_large_constant_is_made_once_when_it_is_first_needed() {
    check(
        "mask = Int #0xffffffffff
         t = Thread
         x = LoadInt t #word@0
         y = And x mask
         z = Xor y mask
         Store t z #word@0",
        expect![[r#"
            v0 = Thread
            v1 = LoadInt v0 #word@0
                mov rbp,[rbx]
            v2 = And v1 0xffffffffff
                mov r12,…
                and rbp,r12
            v3 = Xor v2 0xffffffffff
                xor rbp,r12
            Store v0 v3 #word@0
                mov [rbx],rbp
        "#]],
    );
}

#[test]
fn eleven_words_fit_in_registers() {
    assert_eq!(stack_traffic(&(loads(11) + &stores(0..11))), "");
}

#[test]
fn the_word_whose_next_use_is_farthest_is_spilled() {
    let x3_last = [0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 3];
    expect![[r#"
        v12 = LoadInt v0 #word@88
            mov [rsp+210h],r14
        Store v0 v4 #word@0
            mov rax,[rsp+210h]
    "#]]
    .assert_eq(&stack_traffic(&(loads(12) + &stores(x3_last))));
}

#[test]
fn a_word_that_only_an_exit_needs_is_spilled_first_and_never_reloaded() {
    let all_but_x1 = [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
    let lowered = loads(12) + &stores(all_but_x1) + "Poll exit[x1]";
    expect![[r#"
        v12 = LoadInt v0 #word@88
            mov [rsp+210h],r12
    "#]]
    .assert_eq(&stack_traffic(&lowered));
}

#[test]
fn five_words_survive_a_call_unsaved() {
    let call = "r = CallQuery #f exit[]\nRelease r\n";
    assert_eq!(stack_traffic(&(loads(5) + call + &stores(0..5))), "");
}

#[test]
fn a_sixth_word_is_saved_around_a_call() {
    let call = "r = CallQuery #f exit[]\nRelease r\n";
    expect![[r#"
        v7 = CallQuery #f exit[]
            mov [rsp+210h],rsi
        Store v0 v6 #word@0
            mov rax,[rsp+210h]
    "#]]
    .assert_eq(&stack_traffic(&(loads(6) + call + &stores(0..6))));
}

#[test]
fn a_loop_variable_that_is_updated_in_place_needs_no_move() {
    check(
        "i = CarryInt 0
         x = CarryFloat 1.5
         Loop
         j = Add i 1
         y = FloatMul x x
         Repeat j y",
        expect![[r#"
            v0 = CarryInt 0
                mov ebp,0
            v1 = CarryFloat 1.5
                mov rax,…
                movq xmm0,rax
            Loop
            v2 = Add v0 1
                add rbp,1
            v3 = FloatMul v1 v1
                mulsd xmm0,xmm0
            Repeat v2 v3
                jmp …
        "#]],
    );
}

#[test]
fn loop_variables_that_swap_go_through_a_scratch_register() {
    check(
        "a = CarryInt 0
         b = CarryInt 1
         Loop
         Repeat b a",
        expect![[r#"
            v0 = CarryInt 0
                mov ebp,0
            v1 = CarryInt 1
                mov r12d,1
            Loop
            Repeat v1 v0
                mov rcx,rbp
                mov rbp,r12
                mov r12,rcx
                jmp …
        "#]],
    );
}

#[test]
fn a_side_trace_finds_its_inputs_where_its_parent_left_them() {
    let mut machine = Machine::new();
    let parent = machine.compile(
        "t = Thread
         x = LoadInt t #word@0
         y = LoadInt t #word@8
         Guard x y #Lt exit[y 7]",
        None,
    );
    let side = machine.compile(
        "y = InputInt #0
         seven = InputInt #1
         t = Thread
         Store t y #word@0
         Store t seven #word@8",
        Some(&machine.links[0]),
    );
    expect![[r#"
        v0 = Thread
        v1 = LoadInt v0 #word@0
            mov rbp,[rbx]
        v2 = LoadInt v0 #word@8
            mov r12,[rbx+8]
        Guard v1 v2 #Lt exit[v2 7]
            cmp rbp,r12
            jge …

            mov ebp,7
        v0 = InputInt #0
        v1 = InputInt #1
        v2 = Thread
        Store v2 v0 #word@0
            mov [rbx],r12
        Store v2 v1 #word@8
            mov [rbx+8],rbp
    "#]]
    .assert_eq(&format!("{parent}\n{side}"));
}
