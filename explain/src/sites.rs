//! What the recorder saw at each instruction, over all the times that it came there.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use minipy_compiler::bytecode::{Access, Edge, Instr, Reg};
use minipy_vm::heap::Link;
use minipy_vm::interp::Frame;
use minipy_vm::prelude::*;

use crate::places::Place;

pub type Sites = HashMap<Place, Site>;

#[derive(Default)]
pub struct Site {
    /// Those in registers, in order. A constant has nothing to tell.
    pub operands: Vec<SeenOperand>,
    /// What tells apart the functions and classes that it called.
    pub callees: HashSet<usize>,
    /// The name of the last one, if that was a native.
    pub native_callee: Option<&'static str>,
    /// The name of the last one, if that was a class.
    pub made_class: Option<String>,
    /// It has a version that takes anything, so more may come here than was seen.
    pub is_general: bool,
    /// The class of an exception that it raised, and that was caught.
    pub raises: Option<String>,
}

pub struct SeenOperand {
    pub register: Reg,
    pub classes: Vec<SeenClass>,
    /// It was an integer that needs more than a machine word.
    pub is_big: bool,
}

/// It does not keep the class alive, so that the program runs as it would unwatched.
pub struct SeenClass {
    link: Rc<Link<Class>>,
    pub name: String,
}

impl Site {
    pub fn observe(&mut self, frame: Frame, is_general: bool) {
        self.is_general |= is_general;
        let instr = frame.instr();
        frame
            .unit()
            .code
            .body()
            .accesses(instr, Edge::Next, |access| {
                if let Access::Read(register) | Access::Take(register) = access
                    && let Some(value) = frame.register(register).get().filled()
                {
                    self.observe_operand(register, &value);
                }
            });
        if let Instr::Call { base, .. } = instr {
            self.observe_callee(&frame.register(base).get());
        }
    }

    fn observe_operand(&mut self, register: Reg, value: &Value) {
        let index = self.index_of(register).unwrap_or(self.operands.len());
        if index == self.operands.len() {
            self.operands.push(SeenOperand {
                register,
                classes: Vec::new(),
                is_big: false,
            });
        }

        let operand = &mut self.operands[index];
        operand.is_big |= value.exact::<Int>().is_some() && value.as_i64().is_none();
        let link = value.class().link();
        if !operand
            .classes
            .iter()
            .any(|seen| Rc::ptr_eq(&seen.link, link))
        {
            operand.classes.push(SeenClass {
                link: link.clone(),
                name: value.class().name(),
            });
        }
    }

    fn index_of(&self, register: Reg) -> Option<usize> {
        self.operands
            .iter()
            .position(|operand| operand.register == register)
    }

    fn observe_callee(&mut self, callee: &Value) {
        let callee = match callee.downcast::<Method>() {
            Some(method) => &method.function,
            None => callee,
        };
        self.native_callee = callee.exact::<Native>().map(|native| native.def.name);
        self.made_class = callee.downcast::<Class>().map(|class| class.name());

        // Closures of one function, and callable instances of one class, share their code.
        let identity = if let Some(function) = callee.downcast::<Function>() {
            Rc::as_ptr(&function.unit.code).addr()
        } else if self.native_callee.is_some() || callee.downcast::<Class>().is_some() {
            callee.bits() as usize
        } else {
            callee.shape_id() as usize
        };
        self.callees.insert(identity);
    }

    /// Unless the frame is at a handler, what was raised was also caught inside the instruction.
    pub fn observe_catch(&mut self, frame: Frame) {
        let mut handlers = frame.unit().code.body().handlers.iter();
        if let Some(handler) = handlers.find(|handler| handler.target as usize == frame.index()) {
            let exception = frame.register(handler.exception).get().filled();
            self.raises = exception.map(|exception| exception.type_name());
        }
    }

    /// The name of the class of the operand in this register, if it always had the same one.
    pub fn class_in(&self, register: Reg) -> Option<String> {
        match self.operands[self.index_of(register)?].classes.as_slice() {
            [class] => Some(class.name.clone()),
            _ => None,
        }
    }
}
