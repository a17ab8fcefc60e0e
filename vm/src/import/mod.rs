//! Importing.
//!
//! Modules are found and run natively, so that a script which imports a few does not pay for
//! `importlib`. That is loaded when a program asks for it, names `__spec__`, or meets a zip file or a
//! namespace package, and from then on each module gets a spec. Once a program has changed
//! `sys.meta_path` or `sys.path_hooks`, `importlib` does all of the finding.

pub(crate) mod cache;
mod diagnostics;
pub mod embedded;
mod encoding;
mod find;
mod library;
mod load;
pub mod locks;
mod missing;
mod registry;
mod source;
mod statement;
mod timing;

pub use cache::{cache_ending, compile_file, replace_file};
pub use diagnostics::{placed_error, syntax_error};
pub(crate) use diagnostics::{report, report_parsing};
pub use encoding::decode_source;
pub use find::can_be_shadowed;
pub use library::{IMAGINARY_FOLDER, library_folder, set_library_folder, within_library};
pub(crate) use load::is_loading_library;
pub use load::{call_in, call_internal, import_module, internal, load_embedded, provide_specs_for};
pub use minipy_compiler::bytecode::FINGERPRINT;
pub(crate) use missing::missing_attribute;
pub use missing::set_script_folder;
pub use registry::{
    FrozenModule, NativeModule, add_module, all_frozen, frozen, loaded, set_sys_attribute, start,
    sys_attribute,
};
pub use source::{OPTIMIZE, compile, default_options, run_code};
pub(crate) use statement::{import, import_from, import_star, import_statement};
pub use timing::REPORTS_TIMES;
