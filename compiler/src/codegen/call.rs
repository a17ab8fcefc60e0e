//! Calls.

use hashbrown::HashSet;

use super::emit::text_tuple;
use super::{Generator, fail};
use crate::bytecode::{Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::scope::{Binding, CLASS_CELL, ScopeKind};
use crate::tree::{Call, Expr, ExprKind, Exprs, Keyword};

/// More arguments than this are passed as a sequence and a dict.
const MAX_ARGUMENTS: usize = 200;

#[derive(Clone, Copy, Default)]
pub(super) struct Arguments<'a> {
    pub positional: Exprs<'a>,
    /// A temporary that is passed after those.
    pub extra: Option<Reg>,
    pub keywords: &'a [Keyword<'a>],
}

impl<'a> Arguments<'a> {
    fn of(call: &Call<'a>) -> Self {
        Self {
            positional: call.args,
            extra: None,
            keywords: call.keywords,
        }
    }

    fn need_unpacking(self) -> bool {
        self.positional.len() + self.keywords.len() > MAX_ARGUMENTS
            || self.positional.iter().any(|argument| argument.is_starred())
            || self.keywords.iter().any(|keyword| keyword.arg.is_none())
    }

    fn refuse_repeats(self) -> Result {
        let mut seen = HashSet::new();
        for keyword in self.keywords {
            if let Some(name) = keyword.arg
                && !seen.insert(name)
            {
                return fail(keyword.span, format!("keyword argument repeated: {name}"));
            }
        }
        Ok(())
    }
}

/// What the first temporaries of a call hold.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Function(Reg),
    /// The next temporary has the receiver.
    Method(Reg),
}

impl<'a> Generator<'a, '_> {
    pub(super) fn call(&mut self, call: &Call<'a>, local: Option<Reg>) -> Result<Reg> {
        let arguments = Arguments::of(call);
        let callee = match call.func.kind {
            ExprKind::Attribute { value, attr, .. } if !arguments.need_unpacking() => {
                Callee::Method(self.method(call.func, value, attr)?)
            }
            _ => Callee::Function(self.push(call.func)?),
        };
        self.call_with(callee, arguments, local)
    }

    fn method(&mut self, attribute: Expr, value: Expr<'a>, attr: &'a str) -> Result<Reg> {
        let base = self.code.top;
        let whole = self.code.span;
        if let Some(call) = self.as_super_call(value, attr) {
            let (name, explicit) = self.push_super(call, attr)?;
            self.produce(base, None, |dst| Instr::LoadSuper {
                dst,
                base,
                name,
                method: true,
                explicit,
            });
        } else {
            let object = self.operand(value)?;
            let name = self.attribute_name(attr);
            self.at_attribute(attribute.span, attr, attribute.span);
            self.produce(base, None, |dst| Instr::LoadMethod { dst, object, name });
        }
        self.code.temporary();
        self.at_attribute(attribute.span, attr, whole);
        Ok(base)
    }

    /// Passes the temporaries above the callee, and then `arguments`.
    pub(super) fn call_with(
        &mut self,
        callee: Callee,
        arguments: Arguments<'a>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        arguments.refuse_repeats()?;
        if let Callee::Function(base) = callee
            && arguments.need_unpacking()
        {
            return self.call_unpacking(base, arguments, local);
        }
        self.push_all(arguments.positional.iter().copied())?;
        if let Some(extra) = arguments.extra {
            self.code.push(Src::take(extra));
        }
        self.push_all(arguments.keywords.iter().map(|keyword| keyword.value))?;
        let keywords = match arguments.keywords {
            [] => None,
            named => Some(
                self.code
                    .constant_index(text_tuple(named.iter().filter_map(|keyword| keyword.arg))),
            ),
        };
        Ok(self.finish_call(callee, keywords, local))
    }

    /// Calls temporary `base` with those above it.
    pub(super) fn call_window(&mut self, base: Reg) -> Reg {
        self.finish_call(Callee::Function(base), None, None)
    }

    pub(super) fn finish_call(
        &mut self,
        callee: Callee,
        keywords: Option<u32>,
        local: Option<Reg>,
    ) -> Reg {
        let (Callee::Function(base) | Callee::Method(base)) = callee;
        let method = matches!(callee, Callee::Method(_));
        let argc = self.code.top - base - 1 - u16::from(method);
        self.produce(base, local, |dst| Instr::Call {
            dst,
            base,
            argc,
            method,
            keywords,
        })
    }

    fn call_unpacking(
        &mut self,
        base: Reg,
        arguments: Arguments<'a>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let sequence = base + 1;
        if let [only] = arguments.positional
            && let Some(iterable) = only.as_starred()
            && self.code.top == sequence
        {
            self.push(iterable)?;
        } else {
            let list = self.pack_list(sequence);
            self.extend_list(list, arguments.positional)?;
            if let Some(extra) = arguments.extra {
                self.emit(Instr::ListAppend {
                    list,
                    src: Src::take(extra),
                });
            }
        }

        let mapping = sequence + 1;
        for run in arguments
            .keywords
            .chunk_by(|a, b| a.arg.is_some() && b.arg.is_some())
        {
            if run[0].arg.is_some() {
                let entries = run
                    .iter()
                    .filter_map(|keyword| Some((keyword.arg?, keyword.value)));
                self.string_dict(entries, Self::operand)?;
            } else {
                // A lone mapping is passed as it is, but one that others are merged into must be new.
                if self.code.top == mapping && arguments.keywords.len() > 1 {
                    self.pack_dict(mapping);
                }
                self.push(run[0].value)?;
            }
            if self.code.top > mapping + 1 {
                self.code.push(Src::read(base));
                self.intrinsic(Intrinsic::MergeKeywords, mapping);
            }
        }
        let keywords = !arguments.keywords.is_empty();
        Ok(self.produce(base, local, |dst| Instr::CallStar {
            dst,
            base,
            keywords,
        }))
    }

    /// `super().attr` and `super(cls, self).attr` need no `super` object.
    pub(super) fn as_super_call(&self, value: Expr<'a>, attr: &str) -> Option<&'a Call<'a>> {
        let ExprKind::Call(call) = value.kind else {
            return None;
        };
        let is_super = call.func.as_name() == Some("super")
            && self.symbol("super").binding == Binding::Global
            && attr != "__class__"
            && call.keywords.is_empty()
            && !Arguments::of(call).need_unpacking();
        let has_context = || {
            self.scope().kind == ScopeKind::Function
                && self.header.arg_count > 0
                && self.symbol(CLASS_CELL).binding == Binding::Free
        };
        (is_super && (call.args.len() == 2 || call.args.is_empty() && has_context()))
            .then_some(call)
    }

    /// Pushes the window of a `LoadSuper`, and returns its `name` and `explicit`.
    pub(super) fn push_super(&mut self, call: &Call<'a>, attr: &'a str) -> Result<(u32, bool)> {
        self.push(call.func)?;
        let is_explicit = self.push_all(call.args.iter().copied())? > 0;
        if !is_explicit {
            self.load_cell(CLASS_CELL);
            let receiver = self
                .scope()
                .symbols
                .keys()
                .next()
                .expect("there is a parameter");
            self.load_name(receiver, None);
        }
        Ok((self.attribute_name(attr), is_explicit))
    }
}
