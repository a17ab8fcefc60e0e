//! The few places where CPython's library leans on what only CPython has.

/// A module, text that it has exactly once, and what replaces that. No line moves.
const AMENDMENTS: &[(&str, &str, &str)] = &[
    // `dis` cannot read minipy's bytecode.
    (
        "pdb",
        "    prev = None\n    for instr in dis.get_instructions(code):",
        "    return [line for *_, line in code.co_lines()][:2][-1]\n    for instr in ():",
    ),
    // `sys.path` is ready before anything imports `site`.
    (
        "site",
        "if not sys.flags.no_site:\n    main()",
        "if not sys.flags.no_site:\n    setcopyright()",
    ),
    // The crate's copy of the library names its own folders.
    (
        "site",
        "return 'RustPython' # XXX: RUSTPYTHON; for site-packages",
        "return 'Python'",
    ),
    (
        "sysconfig",
        "return 'RustPython'  # XXX: RUSTPYTHON; For site-packages",
        "return 'Python'",
    ),
    // CPython imports `linecache` before it runs a `-c` command, to register the source.
    (
        "linecache",
        "        _interactive_cache[key] = entry\n",
        "        _interactive_cache[key] = entry\n\n\n\
         if _command := vars(__import__('sys')).get('_command'):\n    _register_code(*_command, '<string>')\n",
    ),
];

pub fn amend(module: &str, source: String) -> String {
    AMENDMENTS
        .iter()
        .filter(|(name, ..)| *name == module)
        .fold(source, |source, (_, old, new)| {
            assert_eq!(
                source.matches(old).count(),
                1,
                "`{module}` has changed under its amendment"
            );
            source.replace(old, new)
        })
}
