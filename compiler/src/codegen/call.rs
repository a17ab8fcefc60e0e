//! Calls.

use ruff_python_ast::{self as ast, Arguments, Expr};

use super::{Generator, Result};
use crate::bytecode::{Constant, Instr, Intrinsic, Reg, Src};
use crate::scope::{Binding, CLASS_CELL, ScopeKind};

/// More arguments than this are passed as a sequence and a dict.
const MAX_ARGUMENTS: usize = 200;

fn needs_unpacking(arguments: &Arguments) -> bool {
    arguments.len() > MAX_ARGUMENTS
        || arguments.args.iter().any(Expr::is_starred_expr)
        || arguments
            .keywords
            .iter()
            .any(|keyword| keyword.arg.is_none())
}

impl<'a> Generator<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall, local: Option<Reg>) -> Result<Reg> {
        let base = self.code.top;
        let method = call
            .func
            .as_attribute_expr()
            .filter(|_| !needs_unpacking(&call.arguments));
        match method {
            Some(attribute) if self.load_super(attribute, true)? => {}
            Some(attribute) => {
                let (object, name) = (
                    self.operand(&attribute.value)?,
                    self.attribute_name(&attribute.attr),
                );
                self.at_attribute(attribute, attribute);
                self.produce(base, None, |dst| Instr::LoadMethod { dst, object, name });
                self.code.temporary();
                self.at_attribute(attribute, call);
            }
            None => _ = self.push(&call.func)?,
        }
        self.call_with(base, method.is_some(), Some(&call.arguments), None, local)
    }

    /// Calls temporary `base` with those above it, then `arguments`, then the variable `last`.
    pub(super) fn call_with(
        &mut self,
        base: Reg,
        method: bool,
        arguments: Option<&'a Arguments>,
        last: Option<Reg>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let (positional, named) =
            arguments.map_or((&[][..], &[][..]), |given| (&given.args, &given.keywords));
        self.check_keywords(named)?;
        if arguments.is_some_and(needs_unpacking) {
            return self.call_unpacking(base, positional, named, last, local);
        }
        self.push_all(positional)?;
        last.map(|last| self.code.push(Src::take(last)));
        self.push_all(named.iter().map(|keyword| &keyword.value))?;
        let names = named
            .iter()
            .flat_map(|keyword| &keyword.arg)
            .map(|name| Constant::Str(name.as_str().into()));
        let keywords =
            (!named.is_empty()).then(|| self.code.constant_index(Constant::Tuple(names.collect())));
        let argc = self.code.top - base - 1 - u16::from(method);
        Ok(self.produce(base, local, |dst| Instr::Call {
            dst,
            base,
            argc,
            method,
            keywords,
        }))
    }

    /// Calls temporary `base` with those above it.
    pub(super) fn call_window(&mut self, base: Reg, method: bool) -> Reg {
        let argc = self.code.top - base - 1 - u16::from(method);
        self.produce(base, None, |dst| Instr::Call {
            dst,
            base,
            argc,
            method,
            keywords: None,
        })
    }

    fn check_keywords(&self, keywords: &[ast::Keyword]) -> Result {
        let mut seen = hashbrown::HashSet::new();
        for keyword in keywords {
            match keyword.arg.as_deref() {
                Some("__debug__") => return self.fail(keyword, "cannot assign to __debug__"),
                Some(name) if !seen.insert(name) => {
                    return self.fail(keyword, format!("keyword argument repeated: {name}"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn call_unpacking(
        &mut self,
        base: Reg,
        positional: &'a [Expr],
        named: &'a [ast::Keyword],
        last: Option<Reg>,
        local: Option<Reg>,
    ) -> Result<Reg> {
        let count = self.code.top - base - 1;
        match positional {
            [Expr::Starred(only)] if count == 0 => _ = self.push(&only.value)?,
            _ => {
                let list = self.produce(base + 1, None, |dst| Instr::BuildList {
                    dst,
                    base: base + 1,
                    count,
                });
                self.extend_list(list, positional)?;
                last.into_iter().for_each(|last| {
                    self.emit(Instr::ListAppend {
                        list,
                        src: Src::take(last),
                    })
                });
            }
        }
        for (index, run) in named
            .chunk_by(|a, b| a.arg.is_some() && b.arg.is_some())
            .enumerate()
        {
            let entries = run
                .iter()
                .filter_map(|keyword| Some((keyword.arg.as_deref()?.into(), &keyword.value)));
            if run[0].arg.is_some() || index == 0 && named.len() > 1 {
                self.string_dict(entries, Self::operand)?;
            }
            if run[0].arg.is_none() {
                self.push(&run[0].value)?;
            }
            if self.code.top > base + 3 {
                self.code.push(Src::read(base));
                self.intrinsic(Intrinsic::MergeKeywords, base + 2);
            }
        }
        Ok(self.produce(base, local, |dst| Instr::CallStar {
            dst,
            base,
            keywords: !named.is_empty(),
        }))
    }

    /// Compiles `super().name` and `super(cls, self).name` so that they need no `super` object.
    pub(super) fn load_super(
        &mut self,
        attribute: &'a ast::ExprAttribute,
        method: bool,
    ) -> Result<bool> {
        let Some(call) = attribute.value.as_call_expr() else {
            return Ok(false);
        };
        let scope = &self.scopes[self.scope];
        let is_super = call
            .func
            .as_name_expr()
            .is_some_and(|name| name.id == "super")
            && self.symbol("super").binding == Binding::Global
            && attribute.attr.as_str() != "__class__"
            && call.arguments.keywords.is_empty()
            && !needs_unpacking(&call.arguments);
        let has_context = scope.kind == ScopeKind::Function
            && self.header.arg_count > 0
            && self.symbol(CLASS_CELL).binding == Binding::Free;
        let explicit = call.arguments.args.len() == 2;
        if !is_super || !(explicit || call.arguments.is_empty() && has_context) {
            return Ok(false);
        }
        let base = self.push(&call.func)?;
        if explicit {
            self.push_all(&call.arguments.args)?;
        } else {
            self.load_cell(CLASS_CELL);
            self.load_name(
                scope.symbols.get_index(0).expect("there is a parameter").0,
                None,
            );
        }
        let name = self.attribute_name(&attribute.attr);
        self.produce(base, None, |dst| Instr::LoadSuper {
            dst,
            base,
            name,
            method,
            explicit,
        });
        method.then(|| self.code.temporary());
        Ok(true)
    }
}
