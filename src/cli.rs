//! The command line.

use minipy_explain::Destination;
use minipy_stdlib::Settings;

use crate::environment::absolute;

pub const USAGE: &str = "usage: minipy [option] ... [-c command | -m module | file | -] [arg] ...";

pub const OPTIONS: &str = "\
-c command             run the command instead of a file
-m module              run the module instead of a file
-i                     give a prompt after the program has run (also PYTHONINSPECT)
-q                     do not print the version before the prompt
-u                     do not buffer stdout and stderr (also PYTHONUNBUFFERED)
-B                     do not write bytecode caches (also PYTHONDONTWRITEBYTECODE)
-O, -OO                drop assertions, and then docstrings too (also PYTHONOPTIMIZE)
-W filter              add a warning filter (also PYTHONWARNINGS)
-X option              add an entry to sys._xoptions; dev, int_max_str_digits=N and perf take effect
-S                     leave out the active virtual environment
-E, -P, -I             ignore the environment, leave the script's folder out of sys.path, or both
--explain[=FILE]       afterwards, report where the time went and why: to stderr, FILE.html or FILE.json
--tier2=on|off|interp  compile hot code (the default), never do, or interpret the optimized traces
--tier2-threshold=N    how often a loop or function runs before it is traced
--tier2-dump=LIST      print traces to stderr: any of recorded, optimized, lowered, asm
--tier2-skip=LIST      switch off optimizer passes: any of peel, specialize, virtualize
--tier2-perf-map       name compiled code for perf, in /tmp/perf-PID.map (also PYTHONPERFSUPPORT)
--dis                  print the bytecode instead of running it
-V, --version          print the version
-h, --help             print this text

Each --tier2 option has a variable: MINIPY_TIER2, MINIPY_TIER2_THRESHOLD and so on.";

/// The options that a variable can give.
pub const TIER2_OPTIONS: [&str; 5] = [
    "--tier2",
    "--tier2-threshold",
    "--tier2-dump",
    "--tier2-skip",
    "--tier2-perf-map",
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tier2Mode {
    #[default]
    On,
    Off,
    Interp,
}

#[derive(Default)]
pub enum Program {
    #[default]
    Stdin,
    File(String),
    Command(String),
    Module(String),
}

#[derive(Default)]
pub struct Invocation {
    pub program: Program,
    pub settings: Settings,
    pub disassemble: bool,
    pub tier2: Tier2Mode,
    pub params: minipy_tier2::Params,
    pub explain: Option<Destination>,
    pub perf_map: bool,
    /// The names of the long options that have been given.
    pub given: Vec<String>,
}

pub enum Request {
    Run(Box<Invocation>),
    Help,
    Version,
}

impl Invocation {
    /// Whether any of these single-letter options is on.
    pub fn has(&self, letters: &str) -> bool {
        self.settings
            .letters
            .contains(|letter| letters.contains(letter))
    }

    pub fn long_option(&mut self, argument: &str) -> Result<(), String> {
        let invalid = || format!("invalid value in {argument}");
        let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
        self.given.push(name.into());
        match (name, value) {
            ("--explain", "") => self.explain = Some(Destination::Terminal),
            ("--explain", file) if file.ends_with(".html") => {
                self.explain = Some(Destination::Html(absolute(file)))
            }
            ("--explain", file) if file.ends_with(".json") => {
                self.explain = Some(Destination::Json(absolute(file)))
            }
            ("--explain", _) => {
                return Err(format!(
                    "{argument}: the report's name must end in .html or .json"
                ));
            }
            ("--tier2-perf-map", "" | "1" | "0") => self.perf_map = value != "0",
            ("--tier2-perf-map", _) => return Err(invalid()),
            ("--dis", _) => self.disassemble = true,
            ("--tier2", "on") => self.tier2 = Tier2Mode::On,
            ("--tier2", "off") => self.tier2 = Tier2Mode::Off,
            ("--tier2", "interp") => self.tier2 = Tier2Mode::Interp,
            ("--tier2", _) => return Err(invalid()),
            ("--tier2-threshold", count) => {
                self.params.threshold = count.parse().map_err(|_| invalid())?
            }
            ("--tier2-dump", list) => {
                self.params.dump = minipy_tier2::parse_list(list).ok_or_else(invalid)?
            }
            ("--tier2-skip", list) => {
                self.params.skip = minipy_tier2::parse_list(list).ok_or_else(invalid)?
            }
            _ => return Err(format!("Unknown option: {argument}")),
        }
        Ok(())
    }

    /// A run of letters, of which the last may take a value. Gives `argv[0]` if it names the program.
    fn short_options(
        &mut self,
        letters: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<Option<String>, String> {
        for (at, letter) in letters.char_indices() {
            let attached = Some(letters[at + letter.len_utf8()..].to_owned())
                .filter(|value| !value.is_empty());
            let value = || {
                attached
                    .or_else(|| rest.next())
                    .ok_or(format!("Argument expected for the -{letter} option"))
            };
            match letter {
                'c' => self.program = Program::Command(value()?),
                'm' => self.program = Program::Module(value()?),
                'W' => self.settings.warning_options.push(value()?),
                'X' => self.settings.extra_options.push(value()?),
                'B' | 'i' | 'h' | '?' | 'V' | 's' | 'S' | 'q' | 'u' | 'O' | 'E' | 'P' | 'I' => {
                    self.settings.letters.push(letter);
                    continue;
                }
                _ => return Err(format!("Unknown option: -{letter}")),
            }
            return Ok(matches!(letter, 'c' | 'm').then(|| format!("-{letter}")));
        }
        Ok(None)
    }
}

pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Request, String> {
    let mut invocation = Box::<Invocation>::default();
    let first = loop {
        let Some(argument) = arguments.next() else {
            break String::new();
        };
        match &*argument {
            "--help" => return Ok(Request::Help),
            "--version" => return Ok(Request::Version),
            "-" => break argument,
            "--" => {
                break arguments
                    .next()
                    .inspect(|file| invocation.program = Program::File(file.clone()))
                    .unwrap_or_default();
            }
            option if option.starts_with("--") => invocation.long_option(option)?,
            option if let Some(letters) = option.strip_prefix('-') => {
                if let Some(first) = invocation.short_options(letters, &mut arguments)? {
                    break first;
                }
            }
            file => {
                invocation.program = Program::File(file.into());
                break argument;
            }
        }
    };
    invocation.settings.argv = std::iter::once(first).chain(arguments).collect();
    Ok(match invocation {
        _ if invocation.has("h?") => Request::Help,
        _ if invocation.has("V") => Request::Version,
        _ => Request::Run(invocation),
    })
}
