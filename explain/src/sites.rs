//! What the recorder saw at each instruction, over all the times that it came there.

use std::collections::HashMap;
use std::rc::Rc;

use minipy_compiler::bytecode::{Access, Instr, Reg};
use minipy_vm::interp::Frame;
use minipy_vm::prelude::*;

use crate::places::Place;

pub type Sites = HashMap<Place, Site>;

#[derive(Default)]
pub struct Site {
    /// Those in registers, in order. A constant has nothing to tell.
    pub operands: Vec<Operand>,
    /// What tells apart the functions and classes that it called.
    pub callees: Vec<usize>,
    pub native_callee: Option<&'static str>,
    /// It has a version that takes anything, so more may come here than was seen.
    pub is_general: bool,
    pub raises: Option<String>,
}

pub struct Operand {
    pub register: Reg,
    pub classes: Vec<&'static Obj<Class>>,
    /// It was an integer that needs more than a machine word.
    pub is_big: bool,
}

impl Site {
    pub fn observe(&mut self, frame: Frame, is_general: bool) {
        self.is_general |= is_general;
        frame
            .instr()
            .accesses(frame.unit().code.body(), false, |access| {
                if let Access::Read(register) | Access::Take(register) = access
                    && let Some(value) = frame.register(register).get().filled()
                {
                    self.observe_operand(register, &value);
                }
            });
        if let Instr::Call { base, .. } = frame.instr() {
            self.observe_callee(&frame.register(base).get());
        }
    }

    fn observe_operand(&mut self, register: Reg, value: &Value) {
        let index = self
            .operands
            .iter()
            .position(|operand| operand.register == register)
            .unwrap_or_else(|| {
                self.operands.push(Operand {
                    register,
                    classes: Vec::new(),
                    is_big: false,
                });
                self.operands.len() - 1
            });
        let operand = &mut self.operands[index];
        operand.is_big |= value.exact::<Int>().is_some() && value.as_i64().is_none();
        if !operand.classes.iter().any(|class| class.is(value.class())) {
            operand.classes.push(value.class());
        }
    }

    fn observe_callee(&mut self, callee: &Value) {
        let callee = callee
            .downcast::<Method>()
            .map_or(callee, |method| &method.function);
        self.native_callee = callee.exact::<Native>().map(|native| native.def.name);
        // Closures of one function, and callable instances of one class, share their code.
        let identity = match callee.downcast::<Function>() {
            Some(function) => Rc::as_ptr(&function.unit.code).addr(),
            None if self.native_callee.is_some() || callee.downcast::<Class>().is_some() => {
                callee.bits() as usize
            }
            None => callee.shape_id() as usize,
        };
        if !self.callees.contains(&identity) {
            self.callees.push(identity);
        }
    }

    /// Unless the frame is at a handler, what was raised was also caught inside the instruction.
    pub fn observe_catch(&mut self, frame: Frame) {
        let mut handlers = frame.unit().code.body().handlers.iter();
        if let Some(handler) = handlers.find(|handler| handler.target as usize == frame.index()) {
            self.raises = frame
                .register(handler.exception)
                .get()
                .filled()
                .map(|exception| exception.type_name());
        }
    }

    /// The operand in this register, if it always had one class, with that one's name.
    pub fn class_in(&self, register: Reg) -> Option<String> {
        let operand = self
            .operands
            .iter()
            .find(|operand| operand.register == register)?;
        if let [class] = operand.classes[..] {
            Some(class.name())
        } else {
            None
        }
    }
}
