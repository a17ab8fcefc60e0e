//! Starting calls. One from Python to Python makes its frame the running one, and does not recurse.

use minipy_compiler::bytecode::{FunctionParts, Reg};

use super::bind::bind;
use super::quick::{KeywordPlaces, OF_METHOD};
use super::{
    Flow, Frame, OwnedFrame, Quick, Return, eval_frame, fold, intrinsics, plan, run_frame,
};
use crate::prelude::*;
use crate::runtime::shapes;

/// Calls a Python function for native code.
#[inline(never)]
pub(crate) fn call_function(thread: &mut Thread, function: &Obj<Function>, args: Args) -> PyResult {
    if let Some(caller) = thread.frame
        && args.names.is_none()
        && !thread.in_leaf
        && caller.try_push(thread, function, args.values)
    {
        thread.reentries += 1;
        return run_frame(thread);
    }
    call_slowly(thread, function, args)
}

#[inline(never)]
fn call_slowly(thread: &mut Thread, function: &Obj<Function>, args: Args) -> PyResult {
    if !function.unit.suspends() {
        thread.leave_leaf()?;
    }
    match start(thread, function, args, Return::Entry)? {
        Some(generator) => Ok(generator),
        None => run_frame(thread),
    }
}

/// Runs the code of a module or a class, with its names in `namespace` if not in its globals.
pub(crate) fn run_body(
    thread: &mut Thread,
    function: &Obj<Function>,
    namespace: Option<Value>,
) -> PyResult {
    thread.leave_leaf()?;
    let generator = start(thread, function, Args::new(&[]), Return::Entry)?;
    let frame = match generator.as_ref().and_then(Value::downcast::<Generator>) {
        Some(generator) => generator.frame(),
        None => thread.running_frame(),
    };
    if let Some(namespace) = namespace.filter(|_| !function.unit.is_function()) {
        function.unit.note_namespace();
        frame.namespace.set(namespace);
    }
    match generator {
        Some(generator) => Ok(generator),
        None => eval_frame(thread),
    }
}

/// Starts a call. A generator function is done at once, and gives its generator; any other has
/// its frame made the running one.
#[inline(always)]
fn start(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: Args,
    returns: Return,
) -> PyResult<Option<Value>> {
    let matches = |arity: Option<u16>| {
        args.names.is_none() && arity.map(usize::from) == Some(args.values.len())
    };
    if matches(function.unit.plain_arity) {
        let frame = Frame::on_stack(thread, function.to_ref(), args.values)?;
        let linked = frame.link(thread, returns);
        return pop_if_failed(thread, frame, linked);
    }
    if matches(function.unit.generator_arity) {
        return Ok(Some(Generator::start(thread, function, args.values)));
    }
    start_binding(thread, function, args, KeywordPlaces::default(), returns)
}

pub(super) fn start_binding(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: Args,
    places: KeywordPlaces,
    returns: Return,
) -> PyResult<Option<Value>> {
    if function.unit.suspends() {
        let frame = OwnedFrame::new(thread, function.to_ref(), &[]);
        bind(thread, *frame, args, places)?;
        return Ok(Some(Generator::owning(thread, frame)));
    }
    let frame = Frame::on_stack(thread, function.to_ref(), &[])?;
    Quick::prefetch_after(frame.ip.get());
    let linked = bind(thread, frame, args, places).and_then(|()| frame.link(thread, returns));
    pop_if_failed(thread, frame, linked)
}

#[inline(always)]
fn pop_if_failed(
    thread: &mut Thread,
    frame: Frame,
    linked: PyResult<()>,
) -> PyResult<Option<Value>> {
    if linked.is_err() {
        frame.pop(thread, frame.unit().register_count().into());
    }
    linked.map(|()| None)
}

/// Runs a special method or a property, which is no generator function, in a frame of its own.
pub(super) fn call_inline(
    thread: &mut Thread,
    function: &Obj<Function>,
    args: &[Value],
    returns: Return,
) -> PyResult<Flow> {
    start(thread, function, Args::new(args), returns)?;
    Ok(Flow::Continue)
}

/// The temporaries of a `Call` instruction: the callee, then room for a receiver, then the arguments.
pub(super) struct CallSite {
    frame: Frame,
    pub dst: Reg,
    pub callee: Reg,
    /// The first argument, which may be a receiver.
    first: Reg,
    end: Reg,
}

impl CallSite {
    #[inline(always)]
    pub fn of(frame: Frame) -> Self {
        let quick = frame.quick();
        let callee = Frame::register_at_offset(quick.b);
        let lacks_receiver =
            quick.flags.get() == OF_METHOD && frame.register(callee + 1).is_empty();
        Self {
            frame,
            dst: Frame::register_at_offset(quick.a),
            callee,
            first: callee + 1 + u16::from(lacks_receiver),
            end: callee + 1 + quick.c as u16,
        }
    }

    #[inline(always)]
    pub fn args(&self) -> Args<'_> {
        Args {
            values: self.frame.window(self.first, self.end - self.first),
            names: self.frame.quick().keyword_names(),
        }
    }

    /// Puts an argument in the free temporary before the others.
    #[inline(always)]
    fn prepend(&mut self, receiver: Value) {
        self.first -= 1;
        self.frame.register(self.first).set(receiver);
    }

    #[inline(always)]
    fn clear(&self) {
        self.frame.clear_window(self.callee, self.end - self.callee);
    }

    /// Completes the call.
    #[inline]
    pub fn finish(self, result: Value) -> PyResult<Flow> {
        self.clear();
        self.frame.finish(self.dst, result)
    }
}

pub(super) fn call(thread: &mut Thread, frame: Frame) -> PyResult<Flow> {
    let mut site = CallSite::of(frame);
    let mut callee = frame.register(site.callee).get();
    let is_function = matches!(callee.shape_id(), shapes::FUNCTION | shapes::METHOD);
    if !is_function && enter_instead(thread, &site, &callee)? {
        return Ok(Flow::Continue);
    }

    let mut instance = None;
    if let Some(bound) = callee.to_ref::<Method>() {
        site.prepend(bound.receiver.clone());
        callee = bound.function.clone();
    } else if is_function {
        // Nothing comes before its arguments.
    } else if let Some((made, init)) = blank_instance(thread, &callee, site.args()) {
        site.prepend(made.clone());
        instance = Some(made);
        callee = init.into();
    } else if let Some(method) = plan::call_method(thread, &callee) {
        site.prepend(callee);
        callee = method.into();
    }

    let returns = if instance.is_some() {
        Return::Init
    } else {
        Return::Store
    };
    let args = site.args();
    let result = match callee.downcast::<Function>() {
        Some(function) if let Some(keywords) = args.names => {
            let places = frame.quick().keyword_places(keywords, &function.unit);
            start_binding(thread, function, args, places, returns)?
        }
        Some(function) => start(thread, function, args, returns)?,
        None => Some(protocol::call_with(thread, &callee, args)?),
    };
    if let Some(result) = result {
        return site.finish(result);
    }
    site.clear();
    if let Some(instance) = instance {
        frame.register(site.callee).set(instance);
    }
    Ok(Flow::Continue)
}

/// What a class's `__new__` would give, if all that is left then is to enter its `__init__`.
#[inline(always)]
fn blank_instance(thread: &Thread, callee: &Value, args: Args) -> Option<(Value, Ref<Function>)> {
    if let Some((class, init)) = plan::constructor(thread, callee) {
        return Some((Ref::of_class(class, Object).into(), init));
    }
    let (class, init) = plan::exception_constructor(thread, callee)?;
    let exception = Exception::new(Tuple::new(args.positional().iter().cloned()));
    Some((Ref::of_class(class, exception).into(), init))
}

/// Enters the generator, the `__len__` or the `__new__` that the call comes down to, if there is one.
#[inline(always)]
fn enter_instead(thread: &mut Thread, site: &CallSite, callee: &Value) -> PyResult<bool> {
    let args = site.args();
    if may_fold(args.values) && enter_generator(thread, callee, args, site.first)? {
        return Ok(true);
    }
    if args.names.is_none()
        && let Some(method) = plan::length_method(thread, callee, args.values)
    {
        let entered = call_inline(thread, &method, args.values, Return::Length);
        site.clear();
        return entered.map(|_| true);
    }
    let Some(new) = plan::allocator(thread, callee) else {
        return Ok(false);
    };
    args.with_first(callee, |args| start(thread, &new, args, Return::New))?;
    Ok(true)
}

/// Whether a call with these arguments might only run a generator.
#[inline(always)]
pub(super) fn may_fold(args: &[Value]) -> bool {
    args.iter().take(2).any(Value::is_exactly::<Generator>)
}

/// Runs a generator in place of the call, if that would do nothing else.
fn enter_generator(thread: &mut Thread, callee: &Value, args: Args, first: Reg) -> PyResult<bool> {
    if args.names.is_none()
        && let Some(sent) = plan::resumption(callee, args.values)
        && let Some(generator) = args.values[0].exact::<Generator>()
    {
        let sent = sent.map(|index| args.values[index].clone());
        generator.activate(thread, sent.into(), Return::Send)?;
        return Ok(true);
    }
    fold::start(thread, callee, args, first)
}

/// `callee(*positional, **keywords)`.
pub(super) fn call_star(
    thread: &mut Thread,
    frame: Frame,
    dst: Reg,
    base: Reg,
    has_keywords: bool,
) -> PyResult<Flow> {
    let callee = frame.register(base).take();
    let positional = frame.register(base + 1).take();
    let mut keywords = has_keywords.then(|| frame.register(base + 2).take());
    if let Some(mapping) = keywords.take_if(|mapping| !mapping.is_exactly::<Dict>()) {
        let dict = Dict::new();
        intrinsics::merge_keywords(thread, &dict, &mapping, &callee)?;
        keywords = Some(dict.into());
    }

    let start_or_call = |thread: &mut Thread, args: Args| {
        if let Some(function) = callee.downcast() {
            return start(thread, function, args, Return::Store);
        }
        if let Some(bound) = callee.downcast::<Method>()
            && let Some(function) = bound.function.downcast()
        {
            return args.with_first(&bound.receiver, |args| {
                start(thread, function, args, Return::Store)
            });
        }
        protocol::call_with(thread, &callee, args).map(Some)
    };
    match protocol::unpacking(
        thread,
        &callee,
        &positional,
        keywords.as_ref(),
        start_or_call,
    )? {
        Some(result) => frame.finish(dst, result),
        None => Ok(Flow::Continue),
    }
}

#[inline]
pub(super) fn make_function(frame: Frame, code: u32, base: Reg, parts: FunctionParts) -> Value {
    let mut given = frame.take_window(base, parts.bits().count_ones() as u16);
    let mut take = |part| Value::from(parts.contains(part).then(|| given.next()).flatten());
    let captures = Captures {
        defaults: take(FunctionParts::DEFAULTS),
        keyword_defaults: take(FunctionParts::KW_DEFAULTS),
        annotate: take(FunctionParts::ANNOTATE),
        closure: take(FunctionParts::CLOSURE),
    };
    let unit = frame.unit().constant(code).to_ref();
    frame
        .function
        .neighbour(unit.expect("the constant is code"), captures)
        .into()
}
