//! `ContextVar`, and the `Token` that undoes a change of one.

use std::cell::Cell;

use minipy_vm::Global;
use minipy_vm::prelude::*;

use super::Context;
use crate::support::library::Kept;

pub struct Variable {
    /// No other variable has had it.
    pub(super) number: u64,
    name: Value,
    default: Option<Value>,
}

class!(Variable, "_contextvars.ContextVar", [name, default], natives: &[Variable::NATIVES, Subscriptable::NATIVES], weakly_referable: false);

impl Variable {
    pub fn new(name: Value, default: Option<Value>) -> Self {
        static MADE: Global<Cell<u64>> = Global::new(Cell::new(0));
        let number = MADE.replace(MADE.get() + 1);
        Self {
            number,
            name,
            default,
        }
    }

    /// Its value in the current context, not counting its default.
    #[inline]
    pub fn value<'a>(thread: &'a Thread, this: &Obj<Self>) -> Option<&'a Value> {
        thread.context.downcast::<Context>()?.value_of(thread, this)
    }

    /// Sets it in the current context, for good.
    pub fn assign(thread: &mut Thread, this: &Obj<Self>, value: Value) {
        Context::current(thread).update(thread, this, Some(value));
    }
}

#[natives]
impl Variable {
    /// Make a variable with this name. The default is its value wherever it has not been set.
    fn __new__(
        thread: &mut Thread,
        class: Subclass<Self>,
        args: &[Value],
        #[keyword] default: Option<&Value>,
    ) -> PyResult<Ref<Self>> {
        let [name] = args else {
            let given = args.len();
            raise!(
                TypeError,
                "ContextVar() takes exactly 1 positional argument ({given} given)"
            )
        };
        if !name.is_a::<Str>() {
            raise!(TypeError, "context variable name must be a str");
        }
        // CPython's variables hash by name, and so refuse a name that cannot be hashed.
        protocol::hash(thread, name)?;
        Ok(class.make(Self::new(name.clone(), default.cloned())))
    }

    /// The name that it was made with.
    #[getter]
    fn name(&self) -> Value {
        self.name.clone()
    }

    /// Return its value in the current context, or else this default, or else its own.
    #[leaf]
    fn get(thread: &Thread, this: &Obj<Self>, default: Option<&Value>) -> PyResult {
        let value = Self::value(thread, this)
            .or(default)
            .or(this.default.as_ref());
        value.cloned().ok_or_else(|| Exc::LookupError.error(this))
    }

    /// Set its value in the current context, and return a token that can undo that.
    #[leaf]
    fn set(thread: &mut Thread, this: &Obj<Self>, value: &Value) -> Ref<Token> {
        let context = Context::current(thread);
        let old = context.update(thread, this, Some(value.clone()));
        Ref::new(Token {
            context,
            variable: this.to_ref(),
            old,
            is_used: Cell::new(false),
        })
    }

    /// Undo the call of set() that gave this token.
    #[leaf]
    fn reset(thread: &mut Thread, this: &Obj<Self>, token: &Value) -> PyResult<()> {
        let complaint = |thread: &mut Thread, class: Exc, problem: &str| {
            Err(class.error(text!(
                "{} {problem}",
                protocol::repr(thread, token)?.as_text()
            )))
        };
        let Some(token) = token.downcast::<Token>() else {
            raise!(
                TypeError,
                "expected an instance of Token, got {}",
                protocol::repr(thread, token)?.as_text()
            )
        };
        if token.is_used.get() {
            return complaint(thread, Exc::RuntimeError, "has already been used once");
        }
        if !token.variable.is(this) {
            return complaint(
                thread,
                Exc::ValueError,
                "was created by a different ContextVar",
            );
        }
        if !thread.context.is(token.context.as_value()) {
            return complaint(
                thread,
                Exc::ValueError,
                "was created in a different Context",
            );
        }
        if token.old.is_none() && Self::value(thread, this).is_none() {
            return Err(Exc::LookupError.error(this));
        }

        token.is_used.set(true);
        token.context.update(thread, this, token.old.clone());
        Ok(())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let mut text = TextBuf::from("<ContextVar name=");
        protocol::push_repr(thread, &mut text, &this.name)?;
        if let Some(default) = &this.default {
            text.push_text(" default=");
            protocol::push_repr(thread, &mut text, default)?;
        }
        Ok(text!("{text} at {:#x}>", this.address()))
    }
}

pub struct Token {
    context: Ref<Context>,
    variable: Ref<Variable>,
    old: Option<Value>,
    is_used: Cell<bool>,
}

class!(Token, "_contextvars.Token", [context, variable, old], natives: &[Token::NATIVES, Subscriptable::NATIVES],
    hashable: false, weakly_referable: false);

impl Token {
    pub fn add_missing(thread: &mut Thread, _globals: &Obj<Dict>) -> PyResult<()> {
        Self::class()
            .dict()
            .set_str(thread, intern!("MISSING"), Missing::get());
        Ok(())
    }
}

#[natives]
impl Token {
    fn __new__(_class: &Value, _args: &[Value], _keywords: Keywords) -> PyResult {
        raise!(RuntimeError, "Tokens can only be created by ContextVars")
    }

    /// The variable that was set.
    #[getter]
    fn var(&self) -> Ref<Variable> {
        self.variable.clone()
    }

    /// The value that it had before, or Token.MISSING.
    #[getter]
    fn old_value(&self) -> Value {
        self.old.clone().unwrap_or_else(Missing::get)
    }

    /// Return the token itself.
    #[leaf]
    fn __enter__(this: &Value) -> Value {
        this.clone()
    }

    /// Give the variable the value that it had before.
    #[leaf]
    fn __exit__(thread: &mut Thread, this: &Obj<Self>, _exception: &[Value]) -> PyResult<()> {
        Variable::reset(thread, &this.variable, &this.view())
    }

    fn __repr__(thread: &mut Thread, this: &Obj<Self>) -> PyResult<TextBuf> {
        let used = if this.is_used.get() { " used" } else { "" };
        let variable = Variable::__repr__(thread, &this.variable)?;
        Ok(text!(
            "<Token{used} var={variable} at {:#x}>",
            this.address()
        ))
    }
}

struct Missing;

class!(Missing, "Token.MISSING", [], natives: &[Missing::NATIVES]);

impl Missing {
    fn get() -> Value {
        static MISSING: Kept = Kept::new();
        MISSING.get_or_init(|| Ref::new(Self).into()).clone()
    }
}

#[natives]
impl Missing {
    fn __repr__(&self) -> &'static str {
        "<Token.MISSING>"
    }
}
