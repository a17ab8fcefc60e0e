//! `_operator`.

mod getters;

use minipy_vm::prelude::*;
use minipy_vm::protocol::UnaryOp;

pub fn module() -> Namespace {
    Namespace::new("_operator")
        .functions(Symbols::NATIVES)
        .functions(Operations::NATIVES)
        .classes([
            getters::AttributeGetter::class(),
            getters::ItemGetter::class(),
            getters::MethodCaller::class(),
        ])
}

/// The functions that stand for an operator's symbol.
struct Symbols;

macro_rules! symbols {
    (
        binary { $($(#[$binary_doc:meta])* $binary:ident = $binary_op:ident,)* }
        in_place { $($(#[$in_place_doc:meta])* $in_place:ident = $in_place_op:ident,)* }
        comparisons { $($(#[$comparison_doc:meta])* $comparison:ident = $comparison_op:ident,)* }
        unary { $($(#[$unary_doc:meta])* $unary:ident = $unary_op:ident,)* }
    ) => {
        #[natives]
        impl Symbols {
            $(
                $(#[$binary_doc])*
                #[leaf]
                fn $binary(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    protocol::binary(thread, BinaryOp::$binary_op, false, a, b)
                }
            )*
            $(
                $(#[$in_place_doc])*
                fn $in_place(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    protocol::binary(thread, BinaryOp::$in_place_op, true, a, b)
                }
            )*
            $(
                $(#[$comparison_doc])*
                #[leaf]
                fn $comparison(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
                    protocol::compare(thread, CompareOp::$comparison_op, a, b)
                }
            )*
            $(
                $(#[$unary_doc])*
                #[leaf]
                fn $unary(thread: &mut Thread, a: &Value) -> PyResult {
                    protocol::unary(thread, UnaryOp::$unary_op, a)
                }
            )*
        }
    };
}

symbols! {
    binary {
        /// Return a + b.
        add = Add,
        /// Return a - b.
        sub = Sub,
        /// Return a * b.
        mul = Mul,
        /// Return a @ b.
        matmul = MatMul,
        /// Return a / b.
        truediv = TrueDiv,
        /// Return a // b.
        floordiv = FloorDiv,
        /// Return a % b.
        r#mod = Mod,
        /// Return a ** b.
        pow = Pow,
        /// Return a << b.
        lshift = LShift,
        /// Return a >> b.
        rshift = RShift,
        /// Return a & b.
        and_ = And,
        /// Return a | b.
        or_ = Or,
        /// Return a ^ b.
        xor = Xor,
    }
    in_place {
        /// Return the result of a += b.
        iadd = Add,
        /// Return the result of a -= b.
        isub = Sub,
        /// Return the result of a *= b.
        imul = Mul,
        /// Return the result of a @= b.
        imatmul = MatMul,
        /// Return the result of a /= b.
        itruediv = TrueDiv,
        /// Return the result of a //= b.
        ifloordiv = FloorDiv,
        /// Return the result of a %= b.
        imod = Mod,
        /// Return the result of a **= b.
        ipow = Pow,
        /// Return the result of a <<= b.
        ilshift = LShift,
        /// Return the result of a >>= b.
        irshift = RShift,
        /// Return the result of a &= b.
        iand = And,
        /// Return the result of a |= b.
        ior = Or,
        /// Return the result of a ^= b.
        ixor = Xor,
    }
    comparisons {
        /// Return a < b.
        lt = Lt,
        /// Return a <= b.
        le = Le,
        /// Return a == b.
        eq = Eq,
        /// Return a != b.
        ne = Ne,
        /// Return a > b.
        gt = Gt,
        /// Return a >= b.
        ge = Ge,
        /// Return a is b.
        is_ = Is,
        /// Return a is not b.
        is_not = IsNot,
    }
    unary {
        /// Return -a.
        neg = Neg,
        /// Return +a.
        pos = Pos,
        /// Return ~a.
        invert = Invert,
        /// Return ~a.
        inv = Invert,
        /// Return not a.
        not_ = Not,
    }
}

/// Concatenation, which is `+` for sequences only.
fn concatenate(thread: &mut Thread, in_place: bool, a: &Value, b: &Value) -> PyResult {
    let is_sequence = a.class().lookup(thread, intern!("__getitem__")).is_some();
    if !is_sequence || a.downcast::<Dict>().is_some() {
        let found = a.type_name();
        raise!(TypeError, "'{found}' object can't be concatenated");
    }
    protocol::binary(thread, BinaryOp::Add, in_place, a, b)
}

/// Takes as long whichever bytes differ.
fn are_equal_in_constant_time(a: &[u8], b: &[u8]) -> bool {
    let mut differences = u8::from(a.len() != b.len());
    for (a, b) in a.iter().zip(b) {
        differences = std::hint::black_box(differences | (a ^ b));
    }
    differences == 0
}

struct Operations;

#[natives]
impl Operations {
    /// Return bool(a).
    #[leaf]
    fn truth(a: bool) -> bool {
        a
    }

    /// Return a is None.
    #[leaf(pure)]
    fn is_none(a: &Value) -> bool {
        a.is_none()
    }

    /// Return a is not None.
    #[leaf(pure)]
    fn is_not_none(a: &Value) -> bool {
        !a.is_none()
    }

    /// Return abs(a).
    #[leaf]
    fn abs(thread: &mut Thread, a: &Value) -> PyResult {
        let Some(size) = protocol::call_special(thread, a, intern!("__abs__"), &[])? else {
            raise!(TypeError, "bad operand type for abs(): '{}'", a.type_name())
        };
        Ok(size)
    }

    /// Return a as an exact int, if it stands for one.
    #[leaf]
    fn index(thread: &mut Thread, a: &Value) -> PyResult {
        if a.small_int().is_some() {
            return Ok(a.clone());
        }
        Ok(protocol::number::to_integer(thread, a)?.into())
    }

    /// Return b in a.
    #[leaf]
    fn contains(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<bool> {
        protocol::contains(thread, a, b)
    }

    /// Return a[b].
    #[leaf]
    fn getitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        protocol::get_item(thread, a, b)
    }

    /// Do a[b] = c.
    fn setitem(thread: &mut Thread, a: &Value, b: &Value, c: &Value) -> PyResult<()> {
        protocol::set_item(thread, a, b, Some(c.clone()))
    }

    /// Do del a[b].
    fn delitem(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<()> {
        protocol::set_item(thread, a, b, None)
    }

    /// Return a + b, for sequences.
    fn concat(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        concatenate(thread, false, a, b)
    }

    /// Return the result of a += b, for sequences.
    fn iconcat(thread: &mut Thread, a: &Value, b: &Value) -> PyResult {
        concatenate(thread, true, a, b)
    }

    /// Return how many items of a are b, or equal it.
    #[name = "countOf"]
    fn count_of(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<usize> {
        let mut count = 0;
        protocol::for_each(thread, a, |thread, item| {
            count += usize::from(protocol::equal(thread, &item, b)?);
            Ok(())
        })?;
        Ok(count)
    }

    /// Return the index of the first item of a that is b, or equals it.
    #[name = "indexOf"]
    fn index_of(thread: &mut Thread, a: &Value, b: &Value) -> PyResult<usize> {
        let mut seen = 0;
        let is_found = protocol::find(thread, a, |thread, item| {
            seen += 1;
            protocol::equal(thread, &item, b)
        })?;
        if !is_found {
            raise!(ValueError, "sequence.index(x): x not in sequence");
        }
        Ok(seen - 1)
    }

    /// Return the object's length, or its estimate of that, or else the default.
    #[defaults = "default=0"]
    fn length_hint(thread: &mut Thread, obj: &Value, default: Option<i64>) -> PyResult<i64> {
        /// No object gives this, and the default may be negative.
        const UNKNOWN: usize = usize::MAX;
        Ok(match protocol::length_hint(thread, obj, UNKNOWN)? {
            UNKNOWN => default.unwrap_or(0),
            hint => hint as i64,
        })
    }

    /// Return obj(*args, **kwargs).
    fn call(thread: &mut Thread, obj: &Value, args: &[Value], keywords: Keywords) -> PyResult {
        keywords.call(thread, obj, args)
    }

    /// Return a == b, in a time that does not tell where they differ.
    fn _compare_digest(thread: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
        if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
            if !a.is_ascii() || !b.is_ascii() {
                raise!(
                    TypeError,
                    "comparing strings with non-ASCII characters is not supported"
                );
            }
            return Ok(are_equal_in_constant_time(a.as_bytes(), b.as_bytes()));
        }
        let a = as_bytes(thread, a)?;
        let b = as_bytes(thread, b)?;
        Ok(are_equal_in_constant_time(&a, &b))
    }
}
