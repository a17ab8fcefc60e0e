//! `_stat`: taking a file's mode apart. The constants are those of `stat` itself.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

pub fn module() -> Namespace {
    Namespace::new("_stat").functions(Stat::NATIVES)
}

#[derive(Clone, Copy)]
struct Mode(libc::mode_t);

impl FromArg<'_> for Mode {
    #[inline]
    fn from_arg(thread: &mut Thread, value: &Value, _function: &str) -> PyResult<Self> {
        match protocol::index(thread, value)? {
            ..0 => raise!(
                OverflowError,
                "can't convert negative value to unsigned int"
            ),
            mode if let Ok(mode) = mode.try_into() => Ok(Self(mode)),
            _ => raise!(OverflowError, "mode out of range"),
        }
    }
}

struct Stat;

macro_rules! stat_natives {
    ($($name:literal $function:ident $kind:ident $what:literal,)*) => {
        #[natives(leaf(pure))]
        impl Stat {
            /// Return the bits of a mode that give the kind of file.
            #[leaf]
            #[name = "S_IFMT"]
            fn kind(mode: Mode) -> u32 {
                mode.0 & libc::S_IFMT
            }

            /// Return the bits of a mode that os.chmod can set.
            #[leaf]
            #[name = "S_IMODE"]
            fn permissions(mode: Mode) -> u32 {
                mode.0 & 0o7777
            }

            $(
                #[doc = concat!("Return whether the mode is that of ", $what, ".")]
                #[leaf]
                #[name = $name]
                fn $function(mode: Mode) -> bool {
                    Self::kind(mode) == libc::$kind
                }
            )*
        }
    };
}

stat_natives! {
    "S_ISBLK" is_block_device S_IFBLK "a block device",
    "S_ISCHR" is_character_device S_IFCHR "a character device",
    "S_ISDIR" is_folder S_IFDIR "a directory",
    "S_ISFIFO" is_pipe S_IFIFO "a named pipe",
    "S_ISLNK" is_link S_IFLNK "a symbolic link",
    "S_ISREG" is_regular S_IFREG "a regular file",
    "S_ISSOCK" is_socket S_IFSOCK "a socket",
}
