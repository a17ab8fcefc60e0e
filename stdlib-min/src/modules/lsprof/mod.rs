//! `_lsprof`: the profiler beneath `cProfile`. It follows the thread that enables it.

mod tally;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use minipy_vm::interp::tracing::{self, Hook};
use minipy_vm::prelude::*;
use minipy_vm::runtime::report;
use minipy_vm::{FromArg, import};
use tally::{Figures, Tally};

use crate::support::record_class::record_class;

record_class!(fn entry_class = "_lsprof.profiler_entry" [code callcount reccallcount totaltime inlinetime calls]);
record_class!(fn subentry_class = "_lsprof.profiler_subentry" [code callcount reccallcount totaltime inlinetime]);

/// `sys.monitoring.PROFILER_ID`. Holding it keeps a second profiler out.
const TOOL: i64 = 2;

pub fn module() -> Namespace {
    Namespace::new("_lsprof").classes([Profiler::class(), entry_class(), subentry_class()])
}

pub struct Profiler {
    timer: Slot,
    /// The seconds in one of the timer's units.
    unit: Cell<f64>,
    created: Instant,
    counts_callees: Cell<bool>,
    counts_natives: Cell<bool>,
    is_enabled: Cell<bool>,
    /// By its number, each function's code, or the description of a native one.
    functions: Guarded<Vec<Value>>,
    /// The numbers, by the address of the code or of the native's definition.
    numbers: RefCell<HashMap<usize, usize>>,
    tally: RefCell<Tally>,
}

class!(Profiler, "_lsprof.Profiler", [timer, functions], natives: &[Profiler::NATIVES], subclassable: true);

fn call_monitoring(thread: &mut Thread, function: Name, args: &[Value]) -> PyResult {
    let module = import::internal(thread, "monitoring", &["MODULE"])?;
    protocol::call_method(thread, &module, function, args)
}

fn describe_native(thread: &mut Thread, callee: &Value) -> PyResult<TextBuf> {
    let function = callee.downcast::<Method>();
    let function = function.map_or(callee, |method| &method.function);
    let mut text_of = |name| protocol::find_attr(thread, function, name);
    let name = protocol::plain_str(&text_of(intern!("__name__"))?.into());
    if let Some(class) = text_of(intern!("__objclass__"))?.and_then(|it| it.to_ref::<Class>()) {
        return Ok(text!(
            "<method '{name}' of '{}' objects>",
            class.display_name()
        ));
    }
    Ok(
        match text_of(intern!("__module__"))?.filter(|it| !it.is_none()) {
            Some(module) => text!("<built-in method {}.{name}>", protocol::plain_str(&module)),
            None => text!("<built-in method {name}>"),
        },
    )
}

impl Profiler {
    /// A timer that fails must not change what the program does.
    fn now(&self, thread: &mut Thread) -> f64 {
        let Some(timer) = self.timer.filled() else {
            return self.created.elapsed().as_secs_f64();
        };
        let time = protocol::call(thread, &timer, &[]);
        let time = time.and_then(|time| f64::from_arg(thread, &time, "timer"));
        time.unwrap_or_else(|error| {
            let message = "Exception ignored while calling _lsprof timer";
            report::unraisable_about(thread, message, &timer, error);
            0.0
        })
    }

    fn enter(
        &self,
        thread: &mut Thread,
        address: usize,
        describe: impl FnOnce(&mut Thread) -> PyResult,
    ) -> PyResult<()> {
        let now = self.now(thread);
        let known = self.numbers.borrow().get(&address).copied();
        let number = match known {
            Some(number) => number,
            None => {
                let description = describe(thread)?;
                let functions = self.functions.get_mut(thread);
                functions.push(description);
                self.numbers
                    .borrow_mut()
                    .insert(address, functions.len() - 1);
                functions.len() - 1
            }
        };
        self.tally.borrow_mut().enter(number, now);
        Ok(())
    }

    fn row(&self, thread: &Thread, function: usize, figures: Figures) -> Vec<Value> {
        vec![
            self.functions.get(thread)[function].clone(),
            figures.calls.into(),
            figures.recursive_calls.into(),
            (figures.whole_time * self.unit.get()).into(),
            (figures.own_time * self.unit.get()).into(),
        ]
    }
}

#[natives]
impl Profiler {
    /// Counts and times calls. A timer's results are in seconds, or else in units of timeunit seconds.
    fn __new__(class: Subclass<Self>, _args: &[Value], _keywords: Keywords) -> Ref<Self> {
        class.make(Self {
            timer: Slot::default(),
            unit: Cell::new(1.0),
            created: Instant::now(),
            counts_callees: Cell::new(true),
            counts_natives: Cell::new(true),
            is_enabled: Cell::new(false),
            functions: Guarded::default(),
            numbers: RefCell::default(),
            tally: RefCell::default(),
        })
    }

    #[named]
    #[defaults = "timeunit=0.0, subcalls=True, builtins=True"]
    fn __init__(
        &self,
        timer: Maybe<&Value>,
        timeunit: Option<f64>,
        subcalls: Option<bool>,
        builtins: Option<bool>,
    ) {
        self.timer.set_or_clear(timer);
        let unit = timeunit.filter(|&unit| unit > 0.0 && timer.is_some());
        self.unit.set(unit.unwrap_or(1.0));
        self.counts_callees.set(subcalls.unwrap_or(true));
        self.counts_natives.set(builtins.unwrap_or(true));
    }

    /// Start to measure, with or without each function's callees and the native functions.
    #[named]
    #[defaults = "subcalls=True, builtins=True"]
    fn enable(
        thread: &mut Thread,
        this: &Obj<Self>,
        subcalls: Option<bool>,
        builtins: Option<bool>,
    ) -> PyResult<()> {
        let claim = [TOOL.into(), "cProfile".into()];
        call_monitoring(thread, intern!("use_tool_id"), &claim)?;
        this.counts_callees.update(|was| subcalls.unwrap_or(was));
        this.counts_natives.update(|was| builtins.unwrap_or(was));
        this.is_enabled.set(true);

        let hook = protocol::get_attr(thread, &this.view(), intern!("_take_event"))?;
        tracing::set_hook(thread, Hook::Profiler, Some(&hook));
        Ok(())
    }

    /// Stop measuring, and end the calls that are in progress.
    fn disable(&self, thread: &mut Thread) -> PyResult<()> {
        if !self.is_enabled.take() {
            return Ok(());
        }
        tracing::set_hook(thread, Hook::Profiler, None);
        let now = self.now(thread);
        while self.tally.borrow_mut().leave(now) {}
        call_monitoring(thread, intern!("free_tool_id"), &[TOOL.into()]).map(drop)
    }

    /// Forget all that has been measured.
    fn clear(&self, thread: &mut Thread) {
        self.tally.take();
        self.numbers.take();
        self.functions.get_mut(thread).clear();
    }

    /// Return the figures of each function, with those of its calls to each other.
    fn getstats(&self, thread: &mut Thread) -> PyResult<Vec<Value>> {
        let entries = self.tally.borrow().entries.clone();
        let record = |thread: &mut Thread, class: &Obj<Class>, row: Vec<Value>| {
            protocol::call(thread, &class.view(), &[row.into()])
        };

        let mut rows = Vec::new();
        for (function, entry) in entries.into_iter().enumerate() {
            let mut callees = Vec::new();
            for (callee, figures) in entry.callees {
                if self.counts_callees.get() && figures.calls > 0 {
                    callees.push(self.row(thread, callee, figures));
                }
            }
            if entry.figures.calls > 0 {
                rows.push((self.row(thread, function, entry.figures), callees));
            }
        }

        let mut stats = Vec::new();
        for (mut row, callees) in rows {
            let callees = callees.into_iter();
            let callees = callees.map(|row| record(thread, subentry_class(), row));
            let callees = callees.collect::<PyResult<Vec<_>>>()?;
            row.push(Some(callees).filter(|it| !it.is_empty()).into());
            stats.push(record(thread, entry_class(), row)?);
        }
        Ok(stats)
    }

    /// Take one of the events that sys.setprofile describes.
    fn _take_event(
        &self,
        thread: &mut Thread,
        frame: &FrameObject,
        event: &str,
        argument: &Value,
    ) -> PyResult<()> {
        let is_native = event.starts_with("c_");
        if !self.is_enabled.get() || is_native && !self.counts_natives.get() {
            return Ok(());
        }
        match event {
            "call" => {
                let unit = &frame.function.unit;
                let address = std::rc::Rc::as_ptr(&unit.code).addr();
                self.enter(thread, address, |_| Ok(unit.to_value()))
            }
            "c_call" => {
                let method = argument.downcast::<Method>();
                let native = method.map_or(argument, |method| &method.function);
                let native = native.downcast::<Native>();
                let address = native.map_or(0, |native| std::ptr::from_ref(native.def).addr());
                self.enter(thread, address, |thread| {
                    describe_native(thread, argument).map(Value::from)
                })
            }
            _ => {
                let now = self.now(thread);
                self.tally.borrow_mut().leave(now);
                Ok(())
            }
        }
    }
}
