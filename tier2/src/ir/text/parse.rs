//! From a listing to its trace.

use std::str::FromStr;

use hashbrown::HashMap;

use super::immediates;
use crate::ir::names;
use crate::ir::op::Op;
use crate::ir::trace::{Exit, Ins, Trace, Val};

impl FromStr for Trace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        names::keep_from_now_on();
        let mut parser = Parser::default();
        for line in text.lines() {
            let code = line.split_once("//").map_or(line, |(code, _)| code).trim();
            if code.is_empty() || code.starts_with('|') {
                continue;
            }
            if parser.line(code).is_none() {
                return Err(format!("cannot read `{code}`"));
            }
        }
        Ok(parser.trace)
    }
}

#[derive(Default)]
struct Parser<'a> {
    trace: Trace,
    values: HashMap<&'a str, Val>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Option<()> {
        let (name, operation) = match line.split_once(" = ") {
            Some((name, operation)) => (Some(name), operation),
            None => (None, line),
        };
        let (operation, exit) = match operation.split_once(" exit[") {
            Some((operation, exit)) => (operation, Some(exit.strip_suffix(']')?)),
            None => (operation, None),
        };

        let mut ins = self.operation(operation)?;
        if let Some(exit) = exit {
            ins.exit = Some(self.exit(exit)?);
        }
        let val = self.trace.push(ins);
        if let Some(name) = name {
            self.values.insert(name, val);
        }
        Some(())
    }

    fn operation(&mut self, text: &str) -> Option<Ins> {
        let mut words = text.split_whitespace();
        let name = words.next()?;
        let op = *Op::ALL.iter().find(|op| format!("{op:?}") == name)?;

        let mut ins = Ins::new(op, &[]);
        for word in words {
            match word.strip_prefix('#') {
                Some(immediate) => ins.imm = immediates::parse(op.meaning(), immediate)?,
                None => ins.args.push(self.operand(word)?),
            }
        }
        Some(ins)
    }

    /// A value by its name, or a constant.
    fn operand(&mut self, word: &str) -> Option<Val> {
        if let Some(&val) = self.values.get(word) {
            return Some(val);
        }
        for op in [Op::Const, Op::Int, Op::Float] {
            if let Some(bits) = immediates::parse(op.meaning(), word) {
                return Some(self.trace.emit_with(op, &[], bits));
            }
        }
        None
    }

    fn exit(&mut self, text: &str) -> Option<u32> {
        let mut exit = Exit::default();
        for word in text.split_whitespace() {
            let owned = word.strip_prefix('+');
            exit.values.push(self.operand(owned.unwrap_or(word))?);
            exit.owned.push(owned.is_some());
        }
        self.trace.exits.push(exit);
        Some(self.trace.exits.len() as u32 - 1)
    }
}
