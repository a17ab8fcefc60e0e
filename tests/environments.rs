//! Virtual environments that minipy makes. `tests/project` installs real packages into some.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{minipy, text};

fn make_environment(name: &str) -> PathBuf {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut command = minipy();
    command.args(["-m", "venv", "--clear", "--without-pip"]);
    output_of(command.arg(&prefix));
    prefix
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

fn run_in(prefix: &Path, source: &str) -> String {
    let mut command = Command::new(prefix.join("bin/python"));
    let output = output_of(command.env_clear().args(["-c", source]));
    output.replace(prefix.to_str().unwrap(), "PREFIX")
}

#[test]
fn an_environment_needs_no_activating() {
    let prefix = make_environment("unactivated");
    let packages = prefix.join("lib/python3.14/site-packages");
    std::fs::write(packages.join("installed.py"), "value = 42").unwrap();

    let source = "import installed, sys, sysconfig
print(installed.value, sys.prefix, sys.executable, sys.prefix == sys.base_prefix)
print(sysconfig.get_path('purelib'))";
    assert_eq!(
        run_in(&prefix, source),
        "42 PREFIX PREFIX/bin/python False\nPREFIX/lib/python3.14/site-packages\n"
    );
}

#[test]
fn the_source_of_the_library_is_on_disk_and_is_renewed() {
    let prefix = make_environment("with_library");
    let library = prefix.join("lib/python3.14");
    std::fs::write(library.join(".minipy"), "another build").unwrap();
    std::fs::write(library.join("json/decoder.py"), "stale").unwrap();

    let source = "import json.decoder; print(json.decoder.__file__)";
    assert_eq!(
        run_in(&prefix, source),
        "PREFIX/lib/python3.14/json/decoder.py\n"
    );
    let on_disk = std::fs::read_to_string(library.join("json/decoder.py")).unwrap();
    assert!(on_disk.contains("class JSONDecoder"));
}

#[test]
fn pip_is_not_installed_outside_an_environment() {
    let output = minipy().args(["-m", "ensurepip"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("`minipy -m venv DIR`"));
}
