//! The current context, which a context variable holds, and the ready-made ones.

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::arithmetic::{Rounding, Settings};
use super::context::Context;
use super::signals::Status;
use crate::modules::contextvars::Variable;
use crate::support::library::Kept;

pub const MAX_IEEE_BITS: i64 = 512;

const USUAL: Settings = Settings {
    precision: 28,
    min_exponent: -999_999,
    max_exponent: 999_999,
    rounding: Rounding::HalfEven,
    clamps: false,
};
const USUAL_TRAPS: Status = Status::ANY_INVALID
    .union(Status::DIVISION_BY_ZERO)
    .union(Status::OVERFLOW);

static DEFAULT: Kept = Kept::new();

fn template(kept: &'static Kept, settings: Settings, traps: Status) -> &'static Obj<Context> {
    let context = kept.get_or_init(|| Ref::new(Context::new(settings, traps)).into());
    context.downcast().expect("it was made as a context")
}

/// `DefaultContext`, which each new context starts as a copy of.
pub fn default_template() -> &'static Context {
    template(&DEFAULT, USUAL, USUAL_TRAPS)
}

pub fn templates() -> [(&'static str, &'static Obj<Context>); 3] {
    static BASIC: Kept = Kept::new();
    static EXTENDED: Kept = Kept::new();

    let extended = Settings {
        precision: 9,
        ..USUAL
    };
    let basic = Settings {
        rounding: Rounding::HalfUp,
        ..extended
    };
    [
        ("DefaultContext", template(&DEFAULT, USUAL, USUAL_TRAPS)),
        (
            "BasicContext",
            template(
                &BASIC,
                basic,
                USUAL_TRAPS | Status::UNDERFLOW | Status::CLAMPED,
            ),
        ),
        (
            "ExtendedContext",
            template(&EXTENDED, extended, Status::empty()),
        ),
    ]
}

#[inline]
fn variable() -> &'static Obj<Variable> {
    static VARIABLE: Kept = Kept::new();
    let variable =
        VARIABLE.get_or_init(|| Ref::new(Variable::new("current_context".into(), None)).into());
    variable.downcast().expect("it was made as a variable")
}

#[inline]
pub fn get(thread: &mut Thread) -> Ref<Context> {
    match Variable::value(thread, variable()).and_then(Value::to_ref) {
        Some(context) => context,
        None => set_to_copy(thread, default_template()),
    }
}

#[cold]
fn set_to_copy(thread: &mut Thread, template: &Context) -> Ref<Context> {
    let context = template.copy();
    context.clear_flags();
    Variable::assign(thread, variable(), context.to_value());
    context
}

/// A `context` argument. If it is left out or is `None`, the current one stands in.
pub struct Chosen(Ref<Context>);

impl FromArg<'_> for Chosen {
    fn from_arg(_: &mut Thread, value: &Value, _: &str) -> PyResult<Self> {
        match value.to_ref() {
            Some(context) => Ok(Self(context)),
            None => raise!(TypeError, "optional argument must be a context"),
        }
    }
}

#[inline]
pub fn or_current(thread: &mut Thread, chosen: Option<Chosen>) -> Ref<Context> {
    chosen.map_or_else(|| get(thread), |chosen| chosen.0)
}

/// What `localcontext` gives.
struct Manager {
    local: Ref<Context>,
    outer: Ref<Context>,
}

class!(Manager, "decimal.ContextManager", [local, outer], natives: &[Manager::NATIVES]);

#[natives]
impl Manager {
    /// Make the local context the current one, and return it.
    fn __enter__(&self, thread: &mut Thread) -> PyResult<Ref<Context>> {
        Contexts::setcontext(thread, self.local.as_value())?;
        Ok(self.local.clone())
    }

    /// Bring back the context that was current when this was made.
    fn __exit__(&self, thread: &mut Thread, _exception: &[Value]) -> PyResult<()> {
        Contexts::setcontext(thread, self.outer.as_value())
    }
}

pub struct Contexts;

#[natives]
#[expect(non_snake_case, reason = "they are Python's names")]
impl Contexts {
    /// Return the current context.
    #[leaf]
    fn getcontext(thread: &mut Thread) -> Ref<Context> {
        get(thread)
    }

    /// Make this the current context. Of one of the module's own three, a copy is used.
    fn setcontext(thread: &mut Thread, c: &Value) -> PyResult<()> {
        let Some(context) = c.downcast::<Context>() else {
            raise!(TypeError, "argument must be a context")
        };
        if templates().iter().any(|(_, template)| template.is(context)) {
            set_to_copy(thread, context);
        } else {
            Variable::assign(thread, variable(), c.clone());
        }
        Ok(())
    }

    /// Return a manager in whose `with` block a copy of a context is current, with these attributes changed.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "it is Python's signature")]
    fn localcontext(
        thread: &mut Thread,
        ctx: Maybe<Chosen>,
        prec: Option<&Value>,
        rounding: Option<&Value>,
        Emin: Option<&Value>,
        Emax: Option<&Value>,
        capitals: Option<&Value>,
        clamp: Option<&Value>,
        flags: Option<&Value>,
        traps: Option<&Value>,
    ) -> PyResult<Ref<Manager>> {
        let local = or_current(thread, ctx).copy();
        local.configure(
            thread,
            [prec, rounding, Emin, Emax, capitals, clamp, flags, traps],
        )?;
        Ok(Ref::new(Manager {
            local,
            outer: get(thread),
        }))
    }

    /// Return a context for IEEE 754's decimal format of this many bits.
    fn IEEEContext(bits: i64) -> PyResult<Ref<Context>> {
        if !(1..=MAX_IEEE_BITS).contains(&bits) || bits % 32 != 0 {
            raise!(
                ValueError,
                "argument must be a multiple of 32, with a maximum of {MAX_IEEE_BITS}"
            );
        }
        let max_exponent = 3 << (bits / 16 + 3);
        let settings = Settings {
            precision: 9 * bits / 32 - 2,
            min_exponent: 1 - max_exponent,
            max_exponent,
            clamps: true,
            ..USUAL
        };
        Ok(Ref::new(Context::new(settings, Status::empty())))
    }
}
