//! Compiles the libffi that the crate `libffi-sys` carries, which would itself need `make` to do so.

use std::fs;
use std::path::{Path, PathBuf};

use super::Result;

/// The crate's folder, as Cargo's cache and `cargo vendor` name it. Its version is pinned.
const FOLDER_NAMES: [&str; 2] = ["libffi-sys-4.2.5", "libffi-sys"];

const SOURCES: &str = "closures.c prep_cif.c tramp.c types.c \
    x86/ffi64.c x86/ffiw64.c x86/unix64.S x86/win64.S";

/// What `configure` finds on x86-64 Linux, for `ffi.h`.
const SUBSTITUTIONS: [(&str, &str); 5] = [
    ("@TARGET@", "X86_64"),
    ("@HAVE_LONG_DOUBLE@", "1"),
    ("@FFI_EXEC_TRAMPOLINE_TABLE@", "0"),
    ("@FFI_VERSION_STRING@", "3.5.2"),
    ("@FFI_VERSION_NUMBER@", "30502"),
];

/// What it finds for `fficonfig.h`. With static trampolines, callbacks need no writable code.
const FEATURES: &str = "FFI_EXEC_STATIC_TRAMP HAVE_ALLOCA_H HAVE_AS_CFI_PSEUDO_OP \
    HAVE_AS_X86_64_UNWIND_SECTION_TYPE HAVE_AS_X86_PCREL HAVE_HIDDEN_VISIBILITY_ATTRIBUTE \
    HAVE_INT128 HAVE_LONG_DOUBLE HAVE_MEMCPY HAVE_MEMFD_CREATE HAVE_RO_EH_FRAME STDC_HEADERS";

pub fn build(out: &Path) -> Result<()> {
    let out = out.join(FOLDER_NAMES[0]);
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static=ffi");
    if out.join("libffi.a").exists() {
        return Ok(());
    }

    let root = find_sources()?;
    fs::create_dir_all(&out)?;
    write_headers(&root, &out)?;

    let sources = SOURCES.split_whitespace();
    cc::Build::new()
        .files(sources.map(|name| root.join("src").join(name)))
        .includes([&out, &root.join("include"), &root.join("src/x86")])
        .out_dir(&out)
        .cargo_metadata(false)
        .warnings(false)
        .try_compile("ffi")?;
    Ok(())
}

/// The crate does not say where it is, but Cargo keeps it beside one that does.
fn find_sources() -> Result<PathBuf> {
    let crates = Path::new(rustpython_pylib::LIB_PATH).join("../..");
    let places = FOLDER_NAMES.map(|name| crates.join(name).join("libffi"));
    let found = places.into_iter().find(|place| place.is_dir());
    found.ok_or(format!("{} is not in {}", FOLDER_NAMES[0], crates.display()).into())
}

fn write_headers(root: &Path, out: &Path) -> Result<()> {
    let mut interface = fs::read_to_string(root.join("include/ffi.h.in"))?;
    for (name, value) in SUBSTITUTIONS {
        interface = interface.replace(name, value);
    }
    fs::write(out.join("ffi.h"), interface)?;

    let mut config = fs::read_to_string(root.join("fficonfig.h.in"))?;
    for name in FEATURES.split_whitespace() {
        config = config.replace(&format!("#undef {name}\n"), &format!("#define {name} 1\n"));
    }
    Ok(fs::write(out.join("fficonfig.h"), config)?)
}
