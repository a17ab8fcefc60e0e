//! The command line.

pub const USAGE: &str = "usage: minipy [option] ... (-c command | file) [arg] ...";

pub const OPTIONS: &str = "\
  -c command           run the command instead of a file
  --tier2=on|off|interp  compile hot code (the default), never do, or interpret the optimized traces
  --tier2-threshold=N  how often a loop or function runs before it is traced
  --tier2-dump=LIST    print traces to stderr: any of recorded, optimized, lowered, asm
  --tier2-skip=LIST    switch off optimizer passes: any of specialize, virtualize
  --dis                print the bytecode instead of running it
  -V, --version        print the version
  -h, --help           print this text";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tier2Mode {
    #[default]
    On,
    Off,
    Interp,
}

#[derive(Default)]
pub struct Invocation {
    /// The text after `-c`. Without it, the first of `argv` names the script.
    pub command: Option<String>,
    pub argv: Vec<String>,
    pub disassemble: bool,
    pub tier2: Tier2Mode,
    pub params: minipy_tier2::Params,
}

pub enum Request {
    Run(Invocation),
    Help,
    Version,
}

pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Request, String> {
    let mut invocation = Invocation::default();
    let first = loop {
        let argument = arguments.next().ok_or("a script or a command is needed")?;
        let invalid = || format!("invalid value in {argument}");
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("-h" | "--help", _) => return Ok(Request::Help),
            ("-V" | "--version", _) => return Ok(Request::Version),
            ("--dis", _) => invocation.disassemble = true,
            ("--tier2", "on") => invocation.tier2 = Tier2Mode::On,
            ("--tier2", "off") => invocation.tier2 = Tier2Mode::Off,
            ("--tier2", "interp") => invocation.tier2 = Tier2Mode::Interp,
            ("--tier2", _) => return Err(invalid()),
            ("--tier2-threshold", count) => invocation.params.threshold = count.parse().map_err(|_| invalid())?,
            ("--tier2-dump", list) => invocation.params.dump = minipy_tier2::parse_list(list).ok_or_else(invalid)?,
            ("--tier2-skip", list) => invocation.params.skip = minipy_tier2::parse_list(list).ok_or_else(invalid)?,
            ("-c", _) => {
                invocation.command = Some(arguments.next().ok_or("Argument expected for the -c option")?);
                break argument;
            }
            (option, _) if option.starts_with('-') => return Err(format!("Unknown option: {argument}")),
            _ => break argument,
        }
    };
    invocation.argv = std::iter::once(first).chain(arguments).collect();
    Ok(Request::Run(invocation))
}
