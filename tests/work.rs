//! Operations whose work must not grow with the size of their operands.
//!
//! Work is the number of machine instructions, counted by stepping the process. Unlike time, that
//! does not depend on what else the machine is doing.

mod common;

use std::os::unix::process::CommandExt;
use std::process::Stdio;

const SMALL: usize = 1_000;
const LARGE: usize = 100_000;

/// The counted round comes after enough others to fill the caches and, in tier 2, to compile the loop.
const WARMING_ROUNDS: usize = 60;

/// It stops for us after each round.
const PROGRAM: &str = "
import collections, contextvars, io, os, re, signal, weakref
def main(N):
    SETUP
    while True:
        for i in range(3):
            STATEMENT
        os.kill(os.getpid(), signal.SIGUSR1)
";

/// A process that stops for us at each signal.
struct Traced(libc::pid_t);

impl Traced {
    /// Resumes it, dropping the signal that stopped it, and gives the next one.
    fn resume(&self, request: libc::c_uint) -> libc::c_int {
        // SAFETY: these requests take no pointers.
        unsafe { libc::ptrace(request, self.0, 0usize, 0usize) };
        self.wait()
    }

    fn wait(&self) -> libc::c_int {
        let mut status = 0;
        // SAFETY: the status is ours to write.
        unsafe { libc::waitpid(self.0, &mut status, 0) };
        assert!(libc::WIFSTOPPED(status), "the program ended early");
        libc::WSTOPSIG(status)
    }
}

/// The instructions that one round takes, or `most` if it takes more.
fn work(flags: &[&str], setup: &str, statement: &str, size: usize, most: usize) -> usize {
    let program = PROGRAM
        .replace("SETUP", setup)
        .replace("STATEMENT", statement);
    let mut command = common::minipy();
    command.args(flags).stdin(Stdio::null());
    command.args(["-c", &format!("{program}main({size})")]);
    // SAFETY: the child only makes a system call.
    unsafe {
        command.pre_exec(
            || match libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) {
                -1 => Err(std::io::Error::last_os_error()),
                _ => Ok(()),
            },
        );
    }
    let mut child = command.spawn().unwrap();

    let traced = Traced(child.id() as libc::pid_t);
    assert_eq!(traced.wait(), libc::SIGTRAP);
    // The program never ends by itself, so it must end with us.
    // SAFETY: this request takes no pointers.
    unsafe {
        libc::ptrace(
            libc::PTRACE_SETOPTIONS,
            traced.0,
            0usize,
            libc::PTRACE_O_EXITKILL as usize,
        )
    };
    for _ in 0..WARMING_ROUNDS {
        assert_eq!(traced.resume(libc::PTRACE_CONT), libc::SIGUSR1);
    }
    let mut steps = 0;
    while steps < most && traced.resume(libc::PTRACE_SINGLESTEP) == libc::SIGTRAP {
        steps += 1;
    }
    child.kill().unwrap();
    child.wait().unwrap();
    steps
}

/// With a hundred times the size, each statement may take twice the work, which allows for a logarithm.
fn check_with(flags: &[&str], setup: &str, statements: &[&str]) {
    /// More than any of them should need at any size.
    const CEILING: usize = 60_000;

    for statement in statements {
        let small = work(flags, setup, statement, SMALL, CEILING);
        assert!(small < CEILING, "`{statement}` takes too much work");
        let large = work(flags, setup, statement, LARGE, 2 * small);
        assert!(large < 2 * small, "the work of `{statement}` grows");
    }
}

fn check(setup: &str, statements: &[&str]) {
    check_with(&["--tier2=off"], setup, statements);
}

#[test]
#[should_panic(expected = "grows")]
fn linear_work_is_noticed() {
    check("data = bytearray(N)", &["data.find(1)"]);
}

#[test]
fn sets_walk_the_smaller_side() {
    check(
        "big = set(range(N)); small = {1, -1}; frozen = frozenset(big); items = list(big)",
        &[
            "small & big; big & small",
            "small - big",
            "other = {1, -1}; other -= big",
            "other = {1, -1}; other &= big",
            "small.isdisjoint(big); big.isdisjoint(small)",
            "small.issuperset(items)",
            "big == small; small <= big",
            "big.add(big.pop())",
            "hash(frozen)",
        ],
    );
}

#[test]
fn dicts_walk_the_smaller_side() {
    check(
        "big = dict.fromkeys(range(N)); small = {1, -1}; ordered = collections.OrderedDict(big)",
        &[
            "big.keys() & small; small & big.keys()",
            "small.difference(big)",
            "big.keys().isdisjoint(small); small <= big.keys()",
            "big == {}",
            "big.popitem()",
            "del big[next(iter(big))]",
            "big[-1] = 0; del big[-1]",
            "ordered.popitem(last=False)",
        ],
    );
}

#[test]
fn buffers_are_not_copied() {
    check(
        "fixed = bytes(N); data = bytearray(N); word = re.compile(b'.')",
        &[
            "del data[:2]",
            "memoryview(data)[1:]",
            "word.match(data, 500)",
            "io.BytesIO(fixed).read(4)",
            "hash(fixed); fixed.strip(); fixed[:]",
        ],
    );
}

#[test]
fn what_is_unchanged_is_not_copied() {
    check(
        "text = 'a' * N; number = 1 << 8 * N",
        &[
            "text[:]; text + ''; ''.join([text]); text.ljust(1); text.removeprefix('b')",
            "bool(number); abs(number); number.bit_length(); number & 1",
        ],
    );
}

#[test]
fn appending_to_a_string_is_constant_in_every_tier() {
    let statements = ["text = text + 'a'", "text += 'a'; text[-1]; text[N // 2]"];
    for flag in ["--tier2=off", "--tier2-threshold=2"] {
        check_with(&[flag], "text = 'é' * N", &statements);
    }
}

#[test]
fn one_of_many_weak_references_is_dropped_at_once() {
    check(
        "references = collections.deque(weakref.ref(main, id) for _ in range(N))",
        &["references.pop(); references.popleft()"],
    );
}

#[test]
fn setting_a_context_variable_leaves_the_others() {
    check(
        "variables = [contextvars.ContextVar('') for _ in range(N)]; [it.set(0) for it in variables]",
        &["variables[i].set(i)"],
    );
}
