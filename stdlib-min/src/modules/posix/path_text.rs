//! The hot functions of `os.path` that look only at a path's text.

use minipy_vm::prelude::*;

pub struct PathText;

#[natives]
impl PathText {
    /// Remove the doubled slashes and the `.` and `..` parts from a path, without following links.
    #[named]
    fn _path_normpath(thread: &mut Thread, path: &Value) -> PyResult {
        let path = protocol::fspath(thread, path)?;
        Ok(like(&path, &normalized(bytes_of(&path))))
    }

    /// Split a path into its drive, which is empty, its leading slashes and the rest.
    #[named]
    fn _path_splitroot_ex(thread: &mut Thread, p: &Value) -> PyResult<(Value, Value, Value)> {
        let path = protocol::fspath(thread, p)?;
        let (root, rest) = split_root(bytes_of(&path));
        Ok((like(&path, b""), like(&path, root), like(&path, rest)))
    }
}

fn bytes_of(path: &Value) -> &[u8] {
    match (path.downcast::<Str>(), path.downcast::<Bytes>()) {
        (Some(text), _) => text.as_bytes(),
        (_, Some(bytes)) => &bytes.0,
        _ => unreachable!("`fspath` gives one of the two"),
    }
}

/// Parts of the path, as a value of its type.
fn like(path: &Value, parts: &[u8]) -> Value {
    if path.is_a::<Bytes>() {
        return parts.into();
    }
    let text = Text::from_bytes(parts).expect("a slash is a whole character");
    text.into()
}

/// POSIX lets exactly two leading slashes mean something other than one does.
fn split_root(path: &[u8]) -> (&[u8], &[u8]) {
    let slashes = path.iter().take_while(|&&byte| byte == b'/').count();
    path.split_at(if slashes > 2 { 1 } else { slashes })
}

fn normalized(path: &[u8]) -> Vec<u8> {
    let (root, rest) = split_root(path);
    let mut result = Vec::with_capacity(path.len());
    result.extend(root);

    // The root and any leading `..` are not undone by another `..`.
    let mut fixed = root.len();
    for part in rest.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if result.len() > fixed => {
                let slash = result[fixed..].iter().rposition(|&byte| byte == b'/');
                result.truncate(fixed + slash.unwrap_or(0));
            }
            b".." if !root.is_empty() => {}
            _ => {
                if result.len() > root.len() {
                    result.push(b'/');
                }
                result.extend(part);
                if part == b".." {
                    fixed = result.len();
                }
            }
        }
    }

    if result.is_empty() {
        result.push(b'.');
    }
    result
}
