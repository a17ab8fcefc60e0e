//! The natives that the interpreter or the recorder has a rule for.

macro_rules! native_ids {
    ($($id:ident)*) => {
        /// Exactly one native declares each, as in `#[id(Len)]`. An address would not identify it,
        /// because linkers merge functions that have the same code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum NativeId {
            $($id,)*
        }

        impl NativeId {
            pub const ALL: &[Self] = &[$(Self::$id),*];
        }
    };
}

impl NativeId {
    /// Whether the interpreter may run a generator among its arguments in place of the call.
    #[inline(always)]
    pub fn takes_generators(self) -> bool {
        use NativeId::*;
        matches!(
            self,
            All | Any | GeneratorSend | Max | Min | Next | Sorted | StrJoin | Sum
        )
    }
}

native_ids! {
    // Built-in functions.
    Abs All Any Chr DivMod GetAttr HasAttr IsInstance IsSubclass Iter Len Max Min Next Ord Round Sorted Sum
    // Attributes of built-in types.
    BitLength DictGet ExceptionArgs ExceptionInit GeneratorSend ListAppend ListPop
    ObjectClass ObjectInit ObjectNew SetAdd StrJoin TupleNew
    // Functions of `math`.
    Acos Asin Atan Atan2 Ceil Cos Exp Fabs Floor Log Log2 Log10 Power Sin Sqrt Tan Tanh
    // Functions of `_json`.
    JsonQuote JsonQuoteAscii
}
