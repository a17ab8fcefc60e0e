//! Tables of the C library's constants.

/// The names and values of constants of `libc`. One that it lacks is written `NAME = number`.
///
/// The names are kept as one string, which needs no pointer for each.
macro_rules! constants {
    (@value $name:ident) => { libc::$name as i64 };
    (@value $name:ident $value:literal) => { $value };
    ($($name:ident $(= $value:literal)?)*) => {{
        const VALUES: &[i64] = &[$($crate::support::constants::constants!(@value $name $($value)?)),*];
        stringify!($($name)*).split_ascii_whitespace().zip(VALUES.iter().copied())
    }};
}

pub(crate) use constants;
