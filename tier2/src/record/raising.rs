//! Raising an exception that one of the trace's frames catches. That is only a jump to the handler.
//!
//! A new exception can stay virtual, and so can the [`Sketch`] that stands for its traceback. If other
//! code may get hold of it, the sketch needs the object of the frame that catches it. Where that frame
//! has none, tier 1 raises it.

use minipy_compiler::bytecode::{Access, Edge, Handler, Instr, Reg};
use minipy_vm::interp::{Frame, HANDLERS, Return, plan};
use minipy_vm::prelude::*;
use minipy_vm::types::Sketch;

use super::values::{MAX_FIELDS, MAX_ITEMS, Traced, vals};
use super::{Recorder, Then, position_after};
use crate::ir::{Cond, Field, Op, Val};

/// The most values that the sketch of a traceback may have.
const MAX_SKETCH_LENGTH: usize = 40;

/// The exception that the instruction before the one at this address has made.
pub(super) struct FreshException(usize);

enum Catch {
    Handler(Handler),
    /// A loop that was asking for its next item. It keeps its iterator in `iter`.
    EndOfLoop {
        iter: Reg,
        target: u32,
    },
}

/// Who has an exception, besides the instruction that raises it.
#[derive(Clone, Copy, PartialEq)]
enum Holders {
    Nobody,
    Unknown,
}

/// Where an exception goes.
struct Unwinding {
    ended_frames: usize,
    catcher: Frame,
    catch: Catch,
}

impl Unwinding {
    fn names_exception(&self) -> bool {
        matches!(self.catch, Catch::Handler(handler) if names_exception(self.catcher.unit(), handler))
    }
}

/// Whether any code can get hold of the exception through the handler's temporary.
fn names_exception(unit: &Unit, handler: Handler) -> bool {
    let body = unit.code.body();
    let mut is_seen = vec![false; body.instrs.len()];
    let mut pending = vec![handler.target];
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_seen[index as usize], true) {
            continue;
        }
        let instr = body.instrs[index as usize];
        let mut is_touched = false;
        body.accesses(instr, Edge::Next, |access| {
            is_touched |=
                matches!(access, Access::Read(reg) | Access::Take(reg) if reg == handler.exception);
        });
        match instr {
            Instr::Clear { reg } if reg == handler.exception => continue,
            Instr::EnterExcept { .. } | Instr::JumpUnlessMatches { .. } | Instr::Reraise { .. } => {
            }
            _ if is_touched => return true,
            _ => {}
        }
        pending.extend(instr.target());
        pending.extend(instr.falls_through().then_some(index + 1));
    }
    false
}

/// Making exceptions.
impl Recorder<'_> {
    /// A call, without keywords, of a class of exceptions.
    pub(super) fn call_exception_class(&mut self, callee: &Traced, args: &[Traced]) -> Option<Val> {
        let class = callee.now.exact::<Class>()?;
        if args.len() > MAX_ITEMS || (self.is_cautious && !class.is_built_in) {
            return None;
        }
        self.may_specialize()?;
        let args = self.tuple(&vals(args));
        let exception = self.new_exception(class, args)?;
        self.guard_identity(callee);
        self.fresh_exception = Some(FreshException(position_after(self.position())));
        Some(exception)
    }

    /// `BaseException.__init__`.
    pub(super) fn initialize_exception(&mut self, this: &Traced, args: &[Traced]) -> Option<Val> {
        if !this.now.is_a::<Exception>() || args.len() > MAX_ITEMS {
            return None;
        }
        self.guard_shape(this)?;
        let args = self.tuple(&vals(args));
        self.trace
            .store(Op::StoreObj, this.val, Field::EXCEPTION_ARGS, args);
        Some(self.trace.constant(&Value::NONE))
    }

    /// `None` unless the class does nothing with its arguments but keep them.
    fn new_exception(&mut self, class: &Class, args: Val) -> Option<Val> {
        if !class.is_subclass(Exception::class()) {
            return None;
        }
        for name in [intern!("__new__"), intern!("__init__")] {
            let own = plan::constant(self.thread, class, name)??;
            if !own.is(&plan::constant(self.thread, Exception::class(), name)??) {
                return None;
            }
        }
        self.allocate_exception(class, args)
    }

    /// `BaseException.__new__`.
    pub(super) fn allocate_exception(&mut self, class: &Class, args: Val) -> Option<Val> {
        let shape = self.unfinalized_shape(class)?;
        let none = self.trace.constant(&Value::NONE);
        let mut fields = vec![
            (Field::EXCEPTION_ARGS, args),
            (Field::EXCEPTION_TRACEBACK, none),
            (Field::EXCEPTION_CONTEXT, none),
            (Field::EXCEPTION_CAUSE, none),
            (Field::EXCEPTION_SUPPRESSES_CONTEXT, self.trace.int(0)),
        ];
        const { assert!(size_of::<Exception>() == 5 * size_of::<Value>()) };
        let empty = self.empty();
        let attributes = fields.len()..fields.len() + shape.capacity;
        fields.extend(attributes.map(|index| (Field::payload_word(index), empty)));
        (fields.len() <= MAX_FIELDS && !shape.in_dict).then(|| self.allocate(shape.id, &fields))
    }
}

/// Raising them.
impl Recorder<'_> {
    /// `raise`, of the class or the exception in this temporary.
    pub(super) fn raise(&mut self, instr: Instr, base: Reg) -> Option<Then> {
        let raised = self.register(base);
        let fresh = self.fresh_exception.take();
        if let Some(class) = raised.now.exact::<Class>() {
            let exception = self.call_exception_class(&raised, &[])?;
            self.fresh_exception = None;
            return self.unwind(instr, class, exception, Holders::Nobody);
        }
        let holders = if fresh.is_some_and(|fresh| fresh.0 == self.position()) {
            Holders::Nobody
        } else {
            self.guard_never_raised(&raised)?;
            Holders::Unknown
        };
        self.unwind(instr, raised.now.class(), raised.val, holders)
    }

    fn guard_never_raised(&mut self, exception: &Traced) -> Option<()> {
        if !exception.now.downcast::<Exception>()?.traceback.is_none() {
            return None;
        }
        self.guard_shape(exception)?;
        let traceback = self
            .trace
            .load(Op::LoadObj, exception.val, Field::EXCEPTION_TRACEBACK);
        self.expect(traceback, &Value::NONE);
        Some(())
    }

    /// A key that a dict lacks, or an index past the end of a list or a tuple.
    pub(super) fn raise_for_subscript(
        &mut self,
        instr: Instr,
        object: &Traced,
        key: &Traced,
    ) -> Option<Then> {
        let (class, args) = if object.now.is_exactly::<Dict>() {
            if self
                .find_in_dict(object, intern!("__getitem__"), key)?
                .address()
                .is_some()
            {
                return None;
            }
            (Exc::KeyError.class(), self.tuple(&[key.val]))
        } else {
            (Exc::IndexError.class(), self.index_past_end(object, key)?)
        };
        let exception = self.new_exception(class, args)?;
        self.unwind(instr, class, exception, Holders::Nobody)
    }

    /// Guards that the key is one. Gives the arguments of the error.
    fn index_past_end(&mut self, object: &Traced, key: &Traced) -> Option<Val> {
        let length = protocol::plain_item_count(&object.now)?;
        let index = self
            .integer(key)
            .filter(|index| index.now >= length as i64)?;
        let sequence = self.sequence(object)?;
        self.guard(Cond::Le, sequence.length, index.val);
        // A larger one has another message.
        self.guard_below(index, i64::from(i32::MAX))?;

        let error = protocol::get_item(self.thread, &object.now, &key.now).err()?;
        let args = self.constant(error.0.args.get());
        self.kept.push(args.now);
        Some(args.val)
    }

    fn unwind(
        &mut self,
        instr: Instr,
        class: &Class,
        exception: Val,
        holders: Holders,
    ) -> Option<Then> {
        let unwinding = self.find_catcher(class)?;
        // Otherwise the exception would need a context.
        if HANDLERS.get() != 0 {
            return None;
        }
        let (_, handler_count) = self.handler_count();
        self.expect_int(handler_count, 0);

        let may_be_seen = holders == Holders::Unknown || unwinding.names_exception();
        let catcher_object = if may_be_seen {
            Some(self.guard_frame_object(&unwinding)?)
        } else {
            None
        };

        self.consume(instr);
        let mut sketch = self.trace.constant(&Value::NONE);
        for _ in 0..unwinding.ended_frames {
            sketch = self.sketch_ended_frame(sketch);
            self.pop_frame();
        }
        let target = match unwinding.catch {
            Catch::EndOfLoop { iter, target } => {
                self.kill(iter);
                target
            }
            Catch::Handler(handler) => {
                let mut sketch = self.sketch_index(sketch);
                if let Some(object) = catcher_object {
                    let index = self.frame.index() as i64;
                    self.trace
                        .store_int(Op::Store, object, Field::FRAME_OBJECT_INDEX, index);
                    sketch = self.sketch(object, sketch);
                }
                self.trace
                    .store(Op::StoreObj, exception, Field::EXCEPTION_TRACEBACK, sketch);
                for temporary in handler.exception..self.frame.unit().register_count() {
                    self.kill(temporary);
                }
                self.write(handler.exception, exception);
                handler.target
            }
        };
        Some(Then::Caught {
            catcher: unwinding.catcher,
            target: target as usize,
        })
    }

    /// `None` unless a handler of the real frame catches it, and that frame has an object.
    fn guard_frame_object(&mut self, unwinding: &Unwinding) -> Option<Val> {
        let is_real = unwinding.ended_frames == self.inlined;
        let is_handler = matches!(unwinding.catch, Catch::Handler(_));
        if !is_real || !is_handler || unwinding.catcher.object.is_empty() {
            return None;
        }
        self.may_specialize()?;
        let frame = self.trace.real_frame();
        let object = self.trace.load(Op::LoadObj, frame, Field::FRAME_OBJECT);
        self.guard_filled(object);
        Some(object)
    }

    fn find_catcher(&self, class: &Class) -> Option<Unwinding> {
        let is_end = class.is_subclass(Exc::StopIteration.class());
        let is_about_attribute = class.is_subclass(Exc::AttributeError.class());
        let frame_count = self.inlined + usize::from(!self.is_called);
        let mut sketch_length = 0;
        let mut has_returned_item = false;
        for (ended_frames, frame) in self.frame.and_callers().take(frame_count).enumerate() {
            let unit = frame.unit();
            let catch = match (
                frame.instr(),
                unit.code.body().handler(frame.index() as u32),
            ) {
                _ if unit.is_hidden || sketch_length > MAX_SKETCH_LENGTH => return None,
                // Tier 1 gives it the name and the object as it leaves a getter.
                (Instr::LoadAttr { .. }, _) if is_about_attribute => return None,
                (Instr::ForIter { iter, target, .. }, _) if is_end && has_returned_item => {
                    Catch::EndOfLoop { iter, target }
                }
                (_, Some(&handler)) => Catch::Handler(handler),
                _ if unit.code.flags.intersects(Unit::SUSPENDS) => return None,
                _ => {
                    sketch_length += 2 + unit.code.body().locals.len();
                    has_returned_item = frame.returns.get() == Return::Store;
                    continue;
                }
            };
            return Some(Unwinding {
                ended_frames,
                catcher: frame,
                catch,
            });
        }
        None
    }

    fn sketch_ended_frame(&mut self, mut rest: Val) -> Val {
        for local in (0..self.frame.unit().code.body().locals.len()).rev() {
            let local = self.register(local as Reg);
            rest = self.sketch(local.val, rest);
        }
        let rest = self.sketch_index(rest);
        let function = self.trace.emit(Op::Function, &[]);
        self.sketch(function, rest)
    }

    fn sketch_index(&mut self, rest: Val) -> Val {
        let index = self.trace.constant(&self.frame.index().into());
        self.sketch(index, rest)
    }

    fn sketch(&mut self, first: Val, rest: Val) -> Val {
        let shape = Sketch::class().instance_shape().id;
        self.allocate(
            shape,
            &[(Field::SKETCH_FIRST, first), (Field::SKETCH_REST, rest)],
        )
    }
}
