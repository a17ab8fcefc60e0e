//! The command line.

use minipy_stdlib::Settings;

pub const USAGE: &str = "usage: minipy [option] ... [-c command | -m module | file | -] [arg] ...";

pub const OPTIONS: &str = "\
-c command             run the command instead of a file
-m module              run the module instead of a file
-u                     do not buffer stdout and stderr (also PYTHONUNBUFFERED)
-B                     do not write bytecode caches (also PYTHONDONTWRITEBYTECODE)
-O, -OO                drop assertions, and then docstrings too
-W filter              add a warning filter (also PYTHONWARNINGS)
-X option              add an entry to sys._xoptions
-E, -P, -I             ignore PYTHON* variables, leave the script's folder out of sys.path, or both
--tier2=on|off|interp  compile hot code (the default), never do, or interpret the optimized traces
--tier2-threshold=N    how often a loop or function runs before it is traced
--tier2-dump=LIST      print traces to stderr: any of recorded, optimized, lowered, asm
--tier2-skip=LIST      switch off optimizer passes: any of peel, specialize, virtualize
--dis                  print the bytecode instead of running it
-V, --version          print the version
-h, --help             print this text";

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
}

pub enum Request {
    Run(Box<Invocation>),
    Help,
    Version,
}

impl Invocation {
    fn long_option(&mut self, argument: &str) -> Result<(), String> {
        let invalid = || format!("invalid value in {argument}");
        match argument.split_once('=').unwrap_or((argument, "")) {
            ("--dis", _) => self.disassemble = true,
            ("--tier2", "on") => self.tier2 = Tier2Mode::On,
            ("--tier2", "off") => self.tier2 = Tier2Mode::Off,
            ("--tier2", "interp") => self.tier2 = Tier2Mode::Interp,
            ("--tier2", _) => return Err(invalid()),
            ("--tier2-threshold", count) => self.params.threshold = count.parse().map_err(|_| invalid())?,
            ("--tier2-dump", list) => self.params.dump = minipy_tier2::parse_list(list).ok_or_else(invalid)?,
            ("--tier2-skip", list) => self.params.skip = minipy_tier2::parse_list(list).ok_or_else(invalid)?,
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
            let attached = Some(letters[at + letter.len_utf8()..].to_owned()).filter(|value| !value.is_empty());
            let value =
                || attached.or_else(|| rest.next()).ok_or(format!("Argument expected for the -{letter} option"));
            match letter {
                'c' => self.program = Program::Command(value()?),
                'm' => self.program = Program::Module(value()?),
                'W' => self.settings.warning_options.push(value()?),
                'X' => self.settings.extra_options.push(value()?),
                // minipy writes no bytecode, has no site folders and prints no banner, so these hold already.
                'B' | 's' | 'S' | 'q' | 'u' | 'O' | 'E' | 'P' | 'I' => {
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
        let Some(argument) = arguments.next() else { break String::new() };
        match &*argument {
            "-h" | "--help" => return Ok(Request::Help),
            "-V" | "--version" => return Ok(Request::Version),
            "-" => break argument,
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
    Ok(Request::Run(invocation))
}
