//! The command line.

use minipy_vm::prelude::*;

use crate::invocation::{Invocation, Program};

pub const USAGE: &str = "usage: minipy [option] ... [-c command | -m module | file | -] [arg] ...";

pub const OPTIONS: &str = "\
-c command             run the command instead of a file
-m module              run the module instead of a file
-i                     give a prompt after the program has run (also PYTHONINSPECT)
-q                     do not print the version before the prompt
-u                     do not buffer stdout and stderr (also PYTHONUNBUFFERED)
-b, -bb                warn when bytes are taken for text, or make that an error
-B                     do not write bytecode caches (also PYTHONDONTWRITEBYTECODE)
-O, -OO                drop assertions, and then docstrings too (also PYTHONOPTIMIZE)
-W filter              add a warning filter (also PYTHONWARNINGS)
-X option              add an entry to sys._xoptions; these take effect: dev, faulthandler, perf,
                       importtime, int_max_str_digits=N, pycache_prefix=FOLDER, tracemalloc=N,
                       warn_default_encoding
-S                     leave out the active virtual environment
-E, -P, -I             ignore the environment, leave the script's folder out of sys.path, or both
--explain[=FILE]       afterwards, report where the time went and why: to stderr, FILE.html or FILE.json
--tier2=on|off|interp  compile hot code (the default), never do, or interpret the optimized traces
--tier2-threshold=N    how often a loop or function runs before it is traced
--tier2-dump=LIST      print traces to stderr: any of recorded, optimized, lowered, asm
--tier2-skip=LIST      switch off any of the passes peel, specialize, versions, virtualize
--tier2-perf-map       name compiled code for perf, in /tmp/perf-PID.map (also PYTHONPERFSUPPORT)
--dis                  print the bytecode instead of running it
-V, --version          print the version
-h, --help             print this text

Each --tier2 option has a variable: MINIPY_TIER2, MINIPY_TIER2_THRESHOLD and so on.";

/// The single-letter options that take no value.
const SWITCHES: &[u8] = b"bBEhiIOPqsSuV?";

pub enum Request {
    Run(Box<Invocation>),
    Help,
    Version,
}

pub fn parse(mut arguments: impl Iterator<Item = TextBuf>) -> Result<Request, String> {
    let mut invocation = Box::<Invocation>::default();

    // The options end with the one argument that names the program.
    let mut first = TextBuf::new();
    while let Some(argument) = arguments.next() {
        let program_name = match argument.as_bytes() {
            b"--help" => return Ok(Request::Help),
            b"--version" => return Ok(Request::Version),
            b"-" => Some(argument),
            b"--" => arguments
                .next()
                .map(|file| name_file(&mut invocation, file)),
            [b'-', b'-', ..] => {
                invocation.add_long_option(&argument)?;
                None
            }
            [b'-', ..] => add_letters(&mut invocation, &argument[1..], &mut arguments)?,
            _ => Some(name_file(&mut invocation, argument)),
        };
        if let Some(name) = program_name {
            first = name;
            break;
        }
    }
    invocation.settings.argv = std::iter::once(first).chain(arguments).collect();

    if invocation.has('h') || invocation.has('?') {
        Ok(Request::Help)
    } else if invocation.has('V') {
        Ok(Request::Version)
    } else {
        Ok(Request::Run(invocation))
    }
}

/// Gives `argv[0]`.
fn name_file(invocation: &mut Invocation, file: TextBuf) -> TextBuf {
    invocation.program = Program::File(file.clone());
    file
}

/// Takes a run of letters, of which the last may have a value. Gives `argv[0]` if that names the program.
fn add_letters(
    invocation: &mut Invocation,
    letters: &Text,
    arguments: &mut impl Iterator<Item = TextBuf>,
) -> Result<Option<TextBuf>, String> {
    let count = letters
        .bytes()
        .take_while(|letter| SWITCHES.contains(letter))
        .count();
    let (switches, rest) = letters.split_at(count);
    invocation
        .settings
        .letters
        .push_str(&switches.to_str_lossy());
    let Some(letter) = rest.first() else {
        return Ok(None);
    };

    let attached = &rest[letter.size()..];
    let mut value = || {
        if attached.is_empty() {
            arguments
                .next()
                .ok_or(format!("Argument expected for the -{letter} option"))
        } else {
            Ok(attached.to_owned())
        }
    };
    match letter.to_char() {
        Some('c') => invocation.program = Program::Command(value()?),
        Some('m') => invocation.program = Program::Module(value()?),
        Some('W') => invocation.settings.warning_options.push(value()?),
        Some('X') => invocation.settings.extra_options.push(value()?),
        _ => return Err(format!("Unknown option: -{letter}")),
    }
    Ok((letter == 'c' || letter == 'm').then(|| text!("-{letter}")))
}
