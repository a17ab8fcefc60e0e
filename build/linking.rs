//! Links the executable so that it starts quickly and touches little of itself.

use std::path::Path;
use std::{env, fs, io};

/// The starts of symbols, from `bench/usual_functions.py`. One that matches nothing does no harm.
const USUAL_FUNCTIONS: &str = include_str!("../link/usual-functions.txt");

pub fn configure() -> io::Result<()> {
    // A fixed address spares each start some twenty thousand relocations.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // The optimized release leaves the order to BOLT.
    if env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("-Cprofile-")) {
        return Ok(());
    }
    // The system maps code in large pieces, and counts them all as the process's memory.
    let sections: String = USUAL_FUNCTIONS
        .lines()
        .map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n"))
        .collect();
    let script = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("order.ld");
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    // Plain `.text` is the C runtime's and assembly. The linker's own stubs come last, so these go beside them.
    fs::write(
        script,
        format!(
            "SECTIONS {{ .text.usual : {{\n{sections}*(.text .text.startup*) }} }} INSERT AFTER .text;"
        ),
    )
}
