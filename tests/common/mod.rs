//! Running the binary under test.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The one that cargo built, unless `MINIPY_UNDER_TEST` names another, as it does for a release.
pub fn binary() -> String {
    std::env::var("MINIPY_UNDER_TEST").unwrap_or_else(|_| env!("CARGO_BIN_EXE_minipy").into())
}

#[allow(dead_code, reason = "a test of the terminal starts it another way")]
pub fn minipy() -> Command {
    let mut command = Command::new(binary());
    command
        .env_remove("PYTHONPATH")
        .env_remove("PYTHONUNBUFFERED")
        .env_remove("VIRTUAL_ENV");
    command
}

/// It has about 190 MiB beyond what it reserves as it starts.
#[allow(dead_code, reason = "not every test crate runs out of memory")]
pub fn minipy_with_little_memory() -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 786432 && exec "$@""#, "sh", &binary()]);
    command.env_remove("PYTHONUNBUFFERED");
    command
}

#[allow(dead_code, reason = "not every test crate reads output")]
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Writes a file into a folder that belongs to the tests.
#[allow(dead_code, reason = "not every test crate makes files")]
pub fn scratch_file(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}
