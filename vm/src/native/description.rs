//! What a native tells `inspect` and `help` of itself.

use super::{NativeDef, Role};

impl NativeDef {
    /// The value of `__doc__`.
    pub fn docstring(&self) -> Option<&'static str> {
        match self.doc {
            "" => operation_of(self.name),
            doc => Some(doc),
        }
    }

    /// Whether it is a method that syntax or a built-in function calls, which CPython keeps in a slot.
    pub fn is_operation(&self) -> bool {
        self.role == Role::Plain && operation_of(self.name).is_some()
    }

    /// The parameters of a method, but for its receiver.
    pub fn later_parameters(&self) -> &'static str {
        if self.parameters.starts_with('*') {
            return self.parameters;
        }
        let (_, later) = self.parameters.split_once(", ").unwrap_or_default();
        match later {
            "/" => "",
            _ => later.strip_prefix("/, ").unwrap_or(later),
        }
    }

    /// The `__text_signature__` of a method, in which `$` marks what binding supplies.
    pub fn signature_with(&self, receiver: &str) -> String {
        match self.later_parameters() {
            "" => format!("(${receiver}, /)"),
            later if later.contains(", /") => format!("(${receiver}, {later})"),
            later => format!("(${receiver}, /, {later})"),
        }
    }

    /// Whether it sorts out its arguments itself, so that its parameters say nothing.
    pub fn takes_anything(&self) -> bool {
        let mut parameters = self.later_parameters().split(", ");
        parameters.all(|parameter| parameter.starts_with('*'))
    }
}

/// What a special method does, in any class.
fn operation_of(name: &str) -> Option<&'static str> {
    macro_rules! table {
        ($($name:literal $symbol:literal)*; $($other:literal => $doc:literal,)*) => {
            match name.strip_prefix("__")?.strip_suffix("__")? {
                $(
                    $name => concat!("Compute self ", $symbol, " other."),
                    concat!("r", $name) => concat!("Compute other ", $symbol, " self."),
                    concat!("i", $name) => concat!("Carry out self ", $symbol, "= other."),
                )*
                $($other => $doc,)*
                _ => return None,
            }
        };
    }
    Some(table! {
        "add" "+" "sub" "-" "mul" "*" "matmul" "@" "truediv" "/" "floordiv" "//" "mod" "%" "pow" "**"
        "lshift" "<<" "rshift" ">>" "and" "&" "or" "|" "xor" "^";
        "abs" => "Compute abs(self).",
        "aiter" => "Give the iterator for async for.",
        "anext" => "Give an awaitable of the next item.",
        "await" => "Give the iterator that await drives.",
        "bool" => "Tell whether it counts as true.",
        "buffer" => "Give a view of its memory.",
        "call" => "Call it.",
        "contains" => "Tell whether it has this item.",
        "del" => "Tidy up as it dies.",
        "delattr" => "Remove an attribute.",
        "delete" => "Remove this attribute from an instance.",
        "delitem" => "Carry out del self[key].",
        "divmod" => "Compute divmod(self, other).",
        "eq" => "Compute self == other.",
        "float" => "Convert it to a float.",
        "ge" => "Compute self >= other.",
        "get" => "Read this attribute of an instance or a class.",
        "getattr" => "Read an attribute that was not found otherwise.",
        "getattribute" => "Read an attribute.",
        "getitem" => "Compute self[key].",
        "gt" => "Compute self > other.",
        "hash" => "Compute hash(self).",
        "index" => "Convert it to an int, for use as an index.",
        "init" => "Set up a new instance.",
        "int" => "Convert it to an int.",
        "invert" => "Compute ~self.",
        "iter" => "Give an iterator of its items.",
        "le" => "Compute self <= other.",
        "len" => "Count its items.",
        "lt" => "Compute self < other.",
        "ne" => "Compute self != other.",
        "neg" => "Compute -self.",
        "new" => "Make an instance.",
        "next" => "Give the next item.",
        "pos" => "Compute +self.",
        "rdivmod" => "Compute divmod(other, self).",
        "release_buffer" => "Take back a view of its memory.",
        "repr" => "Describe it for a programmer.",
        "set" => "Set this attribute of an instance.",
        "setattr" => "Set an attribute.",
        "setitem" => "Carry out self[key] = value.",
        "str" => "Describe it for a user.",
    })
}
