//! The six comparisons of a class, from one function.

/// Declares the struct `$natives`, whose `NATIVES` are the comparisons of `$payload`.
///
/// `$order` takes the object, the thread, the operator and the other operand. It answers `None` to decline.
macro_rules! comparisons {
    ($natives:ident for $payload:ident by $order:path) => {
        $crate::support::ordered::comparisons!(@define $natives $payload $order;
            __eq__ Eq __ne__ Ne __lt__ Lt __le__ Le __gt__ Gt __ge__ Ge);
    };
    (@define $natives:ident $payload:ident $order:path; $($method:ident $op:ident)*) => {
        pub struct $natives;

        impl $natives {
            /// For the class's option `comparison`.
            pub fn shortcut(thread: &mut Thread, op: CompareOp, this: &Value, other: &Value) -> PyResult {
                match this.downcast::<$payload>() {
                    Some(this) => protocol::or_decline($order(this, thread, op, other)),
                    None => Ok(Value::NOT_IMPLEMENTED),
                }
            }
        }

        #[natives]
        impl $natives {$(
            #[leaf(reads)]
            fn $method(thread: &mut Thread, this: &Obj<$payload>, other: &Value) -> PyResult {
                protocol::or_decline($order(this, thread, CompareOp::$op, other))
            }
        )*}
    };
}

pub(crate) use comparisons;
