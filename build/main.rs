//! The build script.

mod collector_fields;
mod linking;

use collector_fields::Source;

/// The folders that declare native objects.
const WITH_OBJECTS: [&str; 3] = ["vm/src", "stdlib-min/src", "tier2/src"];

fn main() -> std::io::Result<()> {
    let mut source = Source::default();
    for folder in WITH_OBJECTS {
        println!("cargo::rerun-if-changed={folder}");
        source.read_all(folder.as_ref());
    }
    for field in source.forgotten() {
        println!("cargo::error={field} can own a value, so the collector must be told of it");
    }
    linking::configure()
}
