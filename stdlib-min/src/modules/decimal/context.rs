//! `Context`: its attributes, and how it is made and copied. Its arithmetic is in `operations`.

use std::cell::Cell;
use std::ops::RangeInclusive;

use minipy_vm::FromArg;
use minipy_vm::prelude::*;

use super::arithmetic::{Calculator, MAX_EMAX, MAX_PRECISION, MIN_EMIN, Rounding, Settings};
use super::signal_dict::{self, Role, SignalDict};
use super::signals::Status;
use super::{current, operations};

#[derive(Clone)]
pub struct Context {
    pub settings: Cell<Settings>,
    pub flags: Cell<Status>,
    pub traps: Cell<Status>,
    /// Exponents are written with `E`, not `e`.
    pub uses_capitals: Cell<bool>,
    views: Views,
}

/// The objects that `flags` and `traps` give, once they have been asked for.
#[derive(Default)]
struct Views {
    flags: Slot,
    traps: Slot,
}

traverse!(Views, [flags, traps]);

impl Clone for Views {
    /// A copy of a context has its own.
    fn clone(&self) -> Self {
        Self::default()
    }
}

class!(Context, "decimal.Context", [views], natives: &[Context::NATIVES, operations::OfContext::NATIVES, operations::ContextExtras::NATIVES],
    subclassable: true, weakly_referable: false);

impl Rounding {
    pub fn to_value(self) -> Value {
        Str::intern(self.name()).into()
    }
}

impl FromArg<'_> for Rounding {
    #[inline]
    fn from_arg(_: &mut Thread, value: &Value, _: &str) -> PyResult<Self> {
        let name = value.downcast::<Str>().map(|name| name.as_bytes());
        match Self::ALL
            .into_iter()
            .find(|known| name == Some(known.name().as_bytes()))
        {
            Some(rounding) => Ok(rounding),
            None => raise!(
                TypeError,
                "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
                ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]"
            ),
        }
    }
}

fn assigned(value: Option<&Value>) -> PyResult<&Value> {
    value.ok_or_else(|| Exc::AttributeError.error("context attributes cannot be deleted"))
}

fn int_within(value: Option<&Value>, range: RangeInclusive<i64>, complaint: &str) -> PyResult<i64> {
    let Some(int) = assigned(value)?.as_int() else {
        raise!(TypeError, "an integer is required")
    };
    match i64::try_from(&*int) {
        Ok(int) if range.contains(&int) => Ok(int),
        Ok(_) => raise!(ValueError, "{complaint}"),
        Err(_) => raise!(
            OverflowError,
            "Python int too large to convert to C ssize_t"
        ),
    }
}

/// The constructor also takes a list of the signals that are set.
fn signals_argument(thread: &mut Thread, signals: &Value) -> PyResult<Status> {
    match signals.downcast::<List>() {
        Some(list) => list.items(thread).iter().map(Status::of_signal).collect(),
        None => signal_dict::of_mapping(thread, signals),
    }
}

impl Context {
    pub fn new(settings: Settings, traps: Status) -> Self {
        Self {
            settings: Cell::new(settings),
            flags: Cell::new(Status::empty()),
            traps: Cell::new(traps),
            uses_capitals: Cell::new(true),
            views: Views::default(),
        }
    }

    pub fn bits(&self, role: Role) -> &Cell<Status> {
        match role {
            Role::Flags => &self.flags,
            Role::Traps => &self.traps,
        }
    }

    fn mapping(thread: &mut Thread, this: &Obj<Self>, role: Role) -> PyResult {
        let view = match role {
            Role::Flags => &this.views.flags,
            Role::Traps => &this.views.traps,
        };
        if view.is_empty() {
            view.set(SignalDict::view(thread, this, role)?.into());
        }
        Ok(view.get())
    }

    /// Sets the flags of these conditions, and raises if any of them is trapped.
    #[inline]
    pub fn signal(&self, status: Status) -> PyResult<()> {
        self.flags.update(|flags| flags | status);
        let trapped = status & self.traps.get();
        if trapped.is_empty() {
            Ok(())
        } else {
            Err(trapped.to_error())
        }
    }

    /// Runs an operation with this context's settings, and signals what it met.
    #[inline]
    pub fn run<T>(&self, operation: impl FnOnce(&mut Calculator) -> PyResult<T>) -> PyResult<T> {
        let mut calculator = Calculator::new(self.settings.get());
        let result = operation(&mut calculator)?;
        self.signal(calculator.status)?;
        Ok(result)
    }

    /// Sets those of the constructor's arguments that are given and are not `None`.
    pub fn configure(&self, thread: &mut Thread, given: [Option<&Value>; 8]) -> PyResult<()> {
        let [
            precision,
            rounding,
            least,
            most,
            capitals,
            clamp,
            flags,
            traps,
        ] = given.map(|value| value?.given());
        if precision.is_some() {
            self.set_prec(precision)?;
        }
        if rounding.is_some() {
            self.set_rounding(thread, rounding)?;
        }
        if least.is_some() {
            self.set_Emin(least)?;
        }
        if most.is_some() {
            self.set_Emax(most)?;
        }
        if capitals.is_some() {
            self.set_capitals(capitals)?;
        }
        if clamp.is_some() {
            self.set_clamp(clamp)?;
        }
        if let Some(traps) = traps {
            self.traps.set(signals_argument(thread, traps)?);
        }
        if let Some(flags) = flags {
            self.flags.set(signals_argument(thread, flags)?);
        }
        Ok(())
    }
}

#[natives]
#[expect(non_snake_case, reason = "they are the specification's names")]
impl Context {
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(current::default_template().clone())
    }

    /// Set the attributes that are given. The others are those of DefaultContext.
    #[named]
    #[expect(clippy::too_many_arguments, reason = "it is Python's signature")]
    fn __init__(
        &self,
        thread: &mut Thread,
        prec: Option<&Value>,
        rounding: Option<&Value>,
        Emin: Option<&Value>,
        Emax: Option<&Value>,
        capitals: Option<&Value>,
        clamp: Option<&Value>,
        flags: Option<&Value>,
        traps: Option<&Value>,
    ) -> PyResult<()> {
        self.configure(
            thread,
            [prec, rounding, Emin, Emax, capitals, clamp, flags, traps],
        )
    }

    /// How many digits a result may have.
    #[getter]
    fn prec(&self) -> i64 {
        self.settings.get().precision
    }

    #[setter]
    fn set_prec(&self, value: Option<&Value>) -> PyResult<()> {
        let precision = int_within(
            value,
            1..=MAX_PRECISION,
            "valid range for prec is [1, MAX_PREC]",
        )?;
        self.settings.update(|settings| Settings {
            precision,
            ..settings
        });
        Ok(())
    }

    /// One of the ROUND_ constants.
    #[getter]
    fn rounding(&self) -> Value {
        self.settings.get().rounding.to_value()
    }

    #[setter]
    fn set_rounding(&self, thread: &mut Thread, value: Option<&Value>) -> PyResult<()> {
        let rounding = Rounding::from_arg(thread, assigned(value)?, "rounding")?;
        self.settings.update(|settings| Settings {
            rounding,
            ..settings
        });
        Ok(())
    }

    /// The least adjusted exponent of a normal number.
    #[getter]
    fn Emin(&self) -> i64 {
        self.settings.get().min_exponent
    }

    #[setter]
    fn set_Emin(&self, value: Option<&Value>) -> PyResult<()> {
        let min_exponent =
            int_within(value, MIN_EMIN..=0, "valid range for Emin is [MIN_EMIN, 0]")?;
        self.settings.update(|settings| Settings {
            min_exponent,
            ..settings
        });
        Ok(())
    }

    /// The greatest adjusted exponent.
    #[getter]
    fn Emax(&self) -> i64 {
        self.settings.get().max_exponent
    }

    #[setter]
    fn set_Emax(&self, value: Option<&Value>) -> PyResult<()> {
        let max_exponent =
            int_within(value, 0..=MAX_EMAX, "valid range for Emax is [0, MAX_EMAX]")?;
        self.settings.update(|settings| Settings {
            max_exponent,
            ..settings
        });
        Ok(())
    }

    /// 1 if exponents are written with E, and 0 if with e.
    #[getter]
    fn capitals(&self) -> i32 {
        self.uses_capitals.get().into()
    }

    #[setter]
    fn set_capitals(&self, value: Option<&Value>) -> PyResult<()> {
        self.uses_capitals
            .set(int_within(value, 0..=1, "valid values for capitals are 0 or 1")? == 1);
        Ok(())
    }

    /// 1 if no exponent may be above Etop(), and otherwise 0.
    #[getter]
    fn clamp(&self) -> i32 {
        self.settings.get().clamps.into()
    }

    #[setter]
    fn set_clamp(&self, value: Option<&Value>) -> PyResult<()> {
        let clamps = int_within(value, 0..=1, "valid values for clamp are 0 or 1")? == 1;
        self.settings
            .update(|settings| Settings { clamps, ..settings });
        Ok(())
    }

    /// For each signal, whether it has occurred.
    #[getter]
    fn flags(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        Self::mapping(thread, this, Role::Flags)
    }

    #[setter]
    fn set_flags(&self, thread: &mut Thread, value: Option<&Value>) -> PyResult<()> {
        self.flags
            .set(signal_dict::of_mapping(thread, assigned(value)?)?);
        Ok(())
    }

    /// For each signal, whether it raises an exception.
    #[getter]
    fn traps(thread: &mut Thread, this: &Obj<Self>) -> PyResult {
        Self::mapping(thread, this, Role::Traps)
    }

    #[setter]
    fn set_traps(&self, thread: &mut Thread, value: Option<&Value>) -> PyResult<()> {
        self.traps
            .set(signal_dict::of_mapping(thread, assigned(value)?)?);
        Ok(())
    }

    /// Return the exponent of the smallest number, which is Emin - prec + 1.
    fn Etiny(&self) -> i64 {
        self.settings.get().tiny_exponent()
    }

    /// Return the exponent of the largest number, which is Emax - prec + 1.
    fn Etop(&self) -> i64 {
        self.settings.get().top_exponent()
    }

    /// Forget which signals have occurred.
    pub fn clear_flags(&self) {
        self.flags.set(Status::empty());
    }

    /// Let no signal raise an exception.
    fn clear_traps(&self) {
        self.traps.set(Status::empty());
    }

    /// Return a context with the same attributes.
    pub fn copy(&self) -> Ref<Self> {
        Ref::new(self.clone())
    }

    /// Return a context with the same attributes.
    fn __copy__(&self) -> Ref<Self> {
        self.copy()
    }

    /// Return what pickle needs to rebuild it.
    fn __reduce__(this: &Obj<Self>) -> Value {
        let arguments = Tuple::new([
            this.prec().into(),
            this.rounding(),
            this.Emin().into(),
            this.Emax().into(),
            this.capitals().into(),
            this.clamp().into(),
            this.flags.get().signals().into(),
            this.traps.get().signals().into(),
        ]);
        (this.own_class(), arguments).into()
    }

    fn __repr__(&self) -> String {
        format!(
            "Context(prec={}, rounding={}, Emin={}, Emax={}, capitals={}, clamp={}, flags=[{}], traps=[{}])",
            self.prec(),
            self.settings.get().rounding.name(),
            self.Emin(),
            self.Emax(),
            self.capitals(),
            self.clamp(),
            self.flags.get().names(),
            self.traps.get().names(),
        )
    }
}
