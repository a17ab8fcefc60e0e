//! The extended attributes of files.

use minipy_vm::prelude::*;
use rustix::buffer::spare_capacity;
use rustix::fs::{self, XattrFlags};

use crate::support::path::{self, Path, Place, Target};

/// The kernel allows no longer value, nor list of names.
const MOST_BYTES: usize = 65536;

pub struct ExtendedAttributes;

#[natives]
impl ExtendedAttributes {
    /// Return the value of an extended attribute of a file.
    #[named]
    #[defaults = "follow_symlinks=True"]
    fn getxattr(
        thread: &mut Thread,
        path: Target,
        attribute: &Value,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult {
        audit!(thread, "os.getxattr", &path, attribute.clone());
        let attribute = Path::from_parameter(thread, attribute, "getxattr", "attribute")?.name;
        path.check_options("getxattr", None, follow_symlinks)?;
        let follows = follow_symlinks.unwrap_or(true);

        let mut value = Vec::with_capacity(MOST_BYTES);
        path.call(thread, |place| {
            let room = spare_capacity(&mut value);
            match place {
                Place::Named(name) if follows => fs::getxattr(name, &attribute, room),
                Place::Named(name) => fs::lgetxattr(name, &attribute, room),
                Place::Open(fd) => fs::fgetxattr(fd, &attribute, room),
            }
        })?;
        Ok(value.as_slice().into())
    }

    /// Set an extended attribute of a file.
    #[named]
    #[defaults = "flags=0, follow_symlinks=True"]
    fn setxattr(
        thread: &mut Thread,
        path: Target,
        attribute: &Value,
        value: Data,
        flags: Option<i32>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(
            thread,
            "os.setxattr",
            &path,
            attribute.clone(),
            &value[..],
            flags.unwrap_or(0)
        );
        let attribute = Path::from_parameter(thread, attribute, "setxattr", "attribute")?.name;
        path.check_options("setxattr", None, follow_symlinks)?;
        let follows = follow_symlinks.unwrap_or(true);
        let flags = XattrFlags::from_bits_retain(flags.unwrap_or(0) as u32);

        path.call(thread, |place| match place {
            Place::Named(name) if follows => fs::setxattr(name, &attribute, &value, flags),
            Place::Named(name) => fs::lsetxattr(name, &attribute, &value, flags),
            Place::Open(fd) => fs::fsetxattr(fd, &attribute, &value, flags),
        })
    }

    /// Remove an extended attribute of a file.
    #[named]
    #[defaults = "follow_symlinks=True"]
    fn removexattr(
        thread: &mut Thread,
        path: Target,
        attribute: &Value,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<()> {
        audit!(thread, "os.removexattr", &path, attribute.clone());
        let attribute = Path::from_parameter(thread, attribute, "removexattr", "attribute")?.name;
        path.check_options("removexattr", None, follow_symlinks)?;
        let follows = follow_symlinks.unwrap_or(true);

        path.call(thread, |place| match place {
            Place::Named(name) if follows => fs::removexattr(name, &attribute),
            Place::Named(name) => fs::lremovexattr(name, &attribute),
            Place::Open(fd) => fs::fremovexattr(fd, &attribute),
        })
    }

    /// Return the names of a file's extended attributes.
    #[named]
    #[defaults = "follow_symlinks=True"]
    fn listxattr(
        thread: &mut Thread,
        path: Maybe<&Value>,
        #[keyword] follow_symlinks: Option<bool>,
    ) -> PyResult<Vec<Value>> {
        audit!(thread, "os.listxattr", path.cloned());
        let path = Target::or_current_folder(thread, path, "listxattr")?;
        path.check_options("listxattr", None, follow_symlinks)?;
        let follows = follow_symlinks.unwrap_or(true);

        let mut names = Vec::with_capacity(MOST_BYTES);
        path.call(thread, |place| {
            let room = spare_capacity(&mut names);
            match place {
                Place::Named(name) if follows => fs::listxattr(name, room),
                Place::Named(name) => fs::llistxattr(name, room),
                Place::Open(fd) => fs::flistxattr(fd, room),
            }
        })?;
        let names = names
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty());
        Ok(names.map(path::decode).collect())
    }
}
