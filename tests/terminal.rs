//! The prompt and colour, through a pseudo-terminal.

mod common;

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use common::{scratch_file, text};

/// The editor asks for bracketed pastes once it is ready for keys.
const READY: &str = "\x1B[?2004h";
const UP: &str = "\x1B[A";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    unread: String,
}

impl Terminal {
    fn start(arguments: &[&str]) -> Self {
        let mut ours = 0;
        let mut theirs = 0;
        let size = libc::winsize {
            ws_row: 24,
            ws_col: 200,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        // SAFETY: the call fills in two new descriptors, which nothing else owns.
        let [keyboard, device] = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, null_mut(), null(), &size),
                0
            );
            [ours, theirs].map(|descriptor| File::from_raw_fd(descriptor))
        };
        let stream = || device.try_clone().unwrap();
        let mut command = Command::new("setsid");
        command
            .args([
                "--ctty",
                "env",
                "--ignore-environment",
                "--default-signal=INT",
                "TERM=xterm",
            ])
            .args(arguments);
        let child = command
            .stdin(stream())
            .stdout(stream())
            .stderr(stream())
            .spawn()
            .unwrap();
        let ((sender, screen), mut output) = (channel(), keyboard.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                _ = sender.send(buffer[..count].to_vec());
            }
        });
        Self {
            child,
            keyboard,
            screen,
            unread: String::new(),
        }
    }

    fn prompt(history: &std::path::Path) -> Self {
        let history = format!("PYTHON_HISTORY={}", history.display());
        let mut terminal = Self::start(&[&history, "NO_COLOR=1", &common::binary()]);
        assert!(terminal.until(READY).starts_with("Python 3.14"));
        terminal
    }

    /// What is shown before this.
    fn until(&mut self, expected: &str) -> String {
        while !self.unread.contains(expected) {
            let more = self
                .screen
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|_| panic!("no {expected:?} in {:?}", self.unread));
            self.unread += &text(&more).replace('\r', "");
        }
        let (before, after) = self
            .unread
            .split_once(expected)
            .map(|(a, b)| (a.into(), b.into()))
            .unwrap();
        self.unread = after;
        before
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// What is printed between the end of the editing and the next prompt.
    fn answer(&mut self, keys: &str) -> String {
        self.press(keys);
        self.until("\x1B[?2004l");
        self.until(READY).trim().into()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn statements_of_several_lines_are_indented_edited_and_remembered() {
    let history = scratch_file("history/blocks", "");
    let mut terminal = Terminal::prompt(&history);
    assert_eq!(
        terminal.answer("def f(x):\rif x:\rreturn 'yes'\r\x7Freturn 'no'\r\r"),
        ""
    );
    assert_eq!(terminal.answer("f(1), f(0)\r"), "('yes', 'no')");
    // Up to the line before, to its end, and on from there.
    assert_eq!(
        terminal.answer(&format!("[1,\r3]{UP}\x05 2,\x1B[B\x05\r")),
        "[1, 2, 3]"
    );
    assert_eq!(
        terminal.answer("\x1B[200~a = 6\nb = 7\na * b\x1B[201~\r"),
        "42"
    );
    assert_eq!(terminal.answer("_ + 1\r"), "43");
    assert_eq!(terminal.answer(&format!("{UP}\r")), "44");
    terminal.press("\x04");
    assert!(terminal.child.wait().unwrap().success());
    let saved = std::fs::read_to_string(&history).unwrap();
    assert!(
        saved.starts_with("def f(x):\r\n    if x:\r\n        return 'yes'\r\n    return 'no'\n"),
        "{saved:?}"
    );
    let mut terminal = Terminal::prompt(&history);
    assert_eq!(terminal.answer("\x12a * \r"), "42");
}

#[test]
fn names_and_attributes_are_completed() {
    let mut terminal = Terminal::prompt(&scratch_file("history/names", ""));
    assert_eq!(terminal.answer("greeting = 'hi'\r"), "");
    assert_eq!(terminal.answer("gree\t\r"), "'hi'");
    assert_eq!(terminal.answer("import math\r"), "");
    assert_eq!(
        terminal.answer("math.tau, math.facto\t4)\r"),
        "(6.283185307179586, 24)"
    );
}

#[test]
fn ctrl_c_and_errors_return_to_the_prompt() {
    let mut terminal = Terminal::prompt(&scratch_file("history/errors", ""));
    assert_eq!(terminal.answer("half typed\x03"), "KeyboardInterrupt");
    terminal.press("print(6 * 7, flush=True); sum(1 for _ in iter(int, 1))\r");
    terminal.until("42\n");
    terminal.press("\x03");
    assert!(terminal.until(READY).ends_with("KeyboardInterrupt\n"));
    let report = "Traceback (most recent call last):\n  File \"<python-input-1>\", line 1, in <module>\n    1 / 0\n    ~~^~~\n";
    assert_eq!(
        terminal.answer("1 / 0\r"),
        format!("{report}ZeroDivisionError: division by zero")
    );
    assert!(
        terminal
            .answer("1 +\r")
            .ends_with("SyntaxError: invalid syntax")
    );
    terminal.press("exit(4)\r");
    assert_eq!(terminal.child.wait().unwrap().code(), Some(4));
}

#[test]
fn tracebacks_have_colour_unless_it_is_refused() {
    for (variable, last_line) in [
        ("A=1", "\x1B[1;35mKeyError\x1B[0m: \x1B[35m1\x1B[0m\n"),
        ("NO_COLOR=1", "\nKeyError: 1\n"),
    ] {
        let shown = Terminal::start(&[variable, &common::binary(), "-c", "{}[1]"]).until(last_line);
        assert_eq!(shown.contains('\x1B'), variable != "NO_COLOR=1");
    }
}
