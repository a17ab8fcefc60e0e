//! The machine's stack. A mark hides what is below it from every opcode but those that take the mark.

use minipy_vm::prelude::*;

use crate::modules::pickle::cannot_unpickle;

#[derive(Default)]
pub struct Stack {
    values: Vec<Value>,
    /// How many values there were as each mark was set.
    marks: Vec<usize>,
}

impl Stack {
    #[inline]
    pub fn push(&mut self, value: impl Into<Value>) -> PyResult<()> {
        self.values.try_reserve(1)?;
        self.values.push(value.into());
        Ok(())
    }

    #[inline]
    pub fn mark(&mut self) -> PyResult<()> {
        self.marks.try_reserve(1)?;
        self.marks.push(self.values.len());
        Ok(())
    }

    /// Where the top `count` values start.
    #[inline]
    pub fn start_of(&self, count: usize) -> PyResult<usize> {
        let floor = self.marks.last().copied().unwrap_or(0);
        if self.values.len() - floor < count {
            return Err(self.underflow());
        }
        Ok(self.values.len() - count)
    }

    #[cold]
    fn underflow(&self) -> PyErr {
        let message = match self.marks.last() {
            Some(_) => "unexpected MARK found",
            None => "unpickling stack underflow",
        };
        PyErr::of(crate::modules::pickle::unpickling_error(), message)
    }

    /// Removes the last mark, and gives where the values above it start.
    #[inline]
    pub fn take_mark(&mut self) -> PyResult<usize> {
        match self.marks.pop() {
            Some(start) => Ok(start),
            None => cannot_unpickle!("could not find MARK"),
        }
    }

    #[inline]
    pub fn top(&self) -> PyResult<&Value> {
        Ok(&self.values[self.start_of(1)?])
    }

    /// The value just below this place.
    #[inline]
    pub fn below(&self, start: usize) -> PyResult {
        self.start_of(self.values.len() - start + 1)?;
        Ok(self.values[start - 1].clone())
    }

    #[inline]
    pub fn pop(&mut self) -> PyResult {
        let top = self.start_of(1)?;
        Ok(self.values.swap_remove(top))
    }

    /// Drops a value or a mark, whichever is on top.
    pub fn discard(&mut self) -> PyResult<()> {
        if self.marks.last() == Some(&self.values.len()) {
            self.marks.pop();
        } else {
            self.pop()?;
        }
        Ok(())
    }

    /// Removes the values from this place on.
    #[inline]
    pub fn take_from(&mut self, start: usize) -> std::vec::Drain<'_, Value> {
        self.values.drain(start..)
    }

    /// Removes the last mark and the values above it.
    #[inline]
    pub fn take_marked(&mut self) -> PyResult<std::vec::Drain<'_, Value>> {
        let start = self.take_mark()?;
        Ok(self.take_from(start))
    }
}
