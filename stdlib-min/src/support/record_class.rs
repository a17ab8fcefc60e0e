//! Declaring the classes of tuples whose items have names, such as `os.stat_result`.

/// Defines a function that gives such a class. After the names of the items come those of any
/// further attributes. An item named `_` has no name.
macro_rules! record_class {
    (@name _) => { "" };
    (@name $name:tt) => { stringify!($name) };
    ($visibility:vis fn $function:ident = $name:literal [$($item:tt)*] $([$($attribute:tt)*])?) => {
        $visibility fn $function() -> minipy_vm::runtime::ClassRef {
            use std::cell::OnceCell;

            use minipy_vm::{Class, Global, runtime::ClassRef};

            const LENGTH: usize = [$(stringify!($item)),*].len();
            const NAMES: &[&str] = &[
                $($crate::support::record_class::record_class!(@name $item),)*
                $($(stringify!($attribute),)*)?
            ];
            static MADE: Global<OnceCell<ClassRef>> = Global::new(OnceCell::new());
            MADE.get_or_init(|| Class::record($name, NAMES, LENGTH))
        }
    };
}

pub(crate) use record_class;
