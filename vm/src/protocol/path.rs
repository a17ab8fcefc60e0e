//! The protocol of `os.PathLike`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::prelude::*;

fn is_name(value: &Value) -> bool {
    value.is_a::<Str>() || value.is_a::<Bytes>()
}

/// `os.fspath`.
pub fn fspath(thread: &mut Thread, path: &Value) -> PyResult {
    if is_name(path) {
        return Ok(path.clone());
    }
    let class = path.type_name();
    let method = path.class().lookup(thread, intern!("__fspath__"));
    let Some(method) = method.filter(|method| !method.is_none()) else {
        raise!(
            TypeError,
            "expected str, bytes or os.PathLike object, not {class}"
        )
    };
    let name = protocol::call_found(thread, intern!("__fspath__"), method, path, Args::new(&[]))?;
    if !is_name(&name) {
        raise!(
            TypeError,
            "expected {class}.__fspath__() to return str or bytes, not {}",
            name.type_name()
        );
    }
    Ok(name)
}

pub fn os_path(thread: &mut Thread, path: &Value) -> PyResult<OsString> {
    let name = fspath(thread, path)?;
    match name.downcast::<Str>() {
        Some(text) => codec::to_os(text),
        None => Ok(OsString::from_vec(as_bytes(thread, &name)?.into())),
    }
}
