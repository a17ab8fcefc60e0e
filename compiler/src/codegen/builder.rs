//! Collects the instructions, registers and tables of one code object.

use std::rc::Rc;

use indexmap::map::Entry;

use crate::bytecode::{self, Body, Constant, Handler, Instr, Lazy, Liveness, Local, Position, Reg, Src};
use crate::scope::IndexSet;

/// Leaves room for the few registers that one construct takes after this is checked.
pub(super) const MAX_REGISTERS: usize = 60_000;

/// Stands for a jump target until [`Builder::finish`].
pub(super) type Label = u32;

/// Where exceptions go, and the temporary that receives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Catch {
    pub label: Label,
    pub exception: Reg,
}

/// Temporaries are a stack: `top` is the first free one.
pub(super) struct Builder {
    pub top: Reg,
    pub position: Position,
    pub catch: Option<Catch>,
    register_count: Reg,
    locals: Vec<Local>,
    emitted: Vec<(Instr, Position, Option<Catch>)>,
    labels: Vec<u32>,
    /// Keyed by their encoding, which tells `0`, `0.0`, `-0.0` and `False` apart.
    constants: indexmap::IndexMap<Vec<u8>, Constant, hashbrown::DefaultHashBuilder>,
    names: IndexSet<Rc<str>>,
    unpack_targets: Vec<Reg>,
}

impl Builder {
    pub fn new(locals: Vec<Local>, position: Position) -> Self {
        Self {
            top: locals.len() as Reg,
            position,
            catch: None,
            register_count: locals.len() as Reg,
            locals,
            emitted: vec![(Instr::Resume, position, None)],
            labels: Vec::new(),
            constants: Default::default(),
            names: Default::default(),
            unpack_targets: Vec::new(),
        }
    }

    pub fn emit(&mut self, instr: Instr) {
        self.emitted.push((instr, self.position, self.catch));
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(u32::MAX);
        self.labels.len() as Label - 1
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label as usize] = self.emitted.len() as u32;
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Instr::Jump { target });
    }

    pub fn temporary(&mut self) -> Reg {
        self.top += 1;
        self.register_count = self.register_count.max(self.top);
        self.top - 1
    }

    /// Frees the operands from `mark` up, and gives the register for their result.
    pub fn result(&mut self, mark: Reg, local: Option<Reg>) -> Reg {
        self.top = mark;
        local.unwrap_or_else(|| self.temporary())
    }

    pub fn push(&mut self, src: Src) -> Reg {
        let dst = self.temporary();
        self.emit(Instr::Move { dst, src });
        dst
    }

    pub fn push_constant(&mut self, constant: Constant) -> Reg {
        let src = self.constant(constant);
        self.push(src)
    }

    pub fn constant(&mut self, constant: Constant) -> Src {
        Src::constant(self.constant_index(constant))
    }

    pub fn constant_index(&mut self, constant: Constant) -> u32 {
        let key = match constant {
            Constant::Code(_) => bytecode::encode(&(u8::MAX, self.constants.len())),
            _ => bytecode::encode(&constant),
        };
        let entry = self.constants.entry(key);
        let index = entry.index();
        if let Entry::Vacant(vacant) = entry {
            vacant.insert(constant);
        }
        index as u32
    }

    pub fn name(&mut self, name: Rc<str>) -> u32 {
        self.names.insert_full(name).0 as u32
    }

    pub fn unpack_targets(&mut self, targets: &[Reg]) -> u32 {
        self.unpack_targets.extend(targets);
        (self.unpack_targets.len() - targets.len()) as u32
    }

    /// Resolves labels, and drops unreachable code, needless jumps and checks of bound locals.
    pub fn finish(mut self, parameter_count: u16, free_names: Vec<Rc<str>>) -> Body {
        let mut body = Body {
            instrs: Vec::new(),
            constants: std::mem::take(&mut self.constants).into_values().collect(),
            names: std::mem::take(&mut self.names).into_iter().collect(),
            locals: std::mem::take(&mut self.locals),
            free_names,
            register_count: self.register_count,
            unpack_targets: std::mem::take(&mut self.unpack_targets),
            handlers: Vec::new(),
            positions: Lazy::new(Vec::new()),
        };
        self.thread_jumps();
        self.write(&mut body);
        self.prune(&Liveness::compute(&body, parameter_count));
        self.write(&mut body);
        body.positions = Lazy::new(self.emitted.iter().map(|&(_, position, _)| position).collect());
        body
    }

    /// Going backward, a target has already been threaded, so one step is enough.
    fn thread_jumps(&mut self) {
        for index in (0..self.emitted.len()).rev() {
            let instr = self.emitted[index].0;
            let Some(label) = instr.target().filter(|_| !matches!(instr, Instr::Loop { .. })) else { continue };
            if let Some((Instr::Jump { target }, ..)) = self.emitted.get(self.labels[label as usize] as usize).copied()
            {
                *self.emitted[index].0.target_mut().expect("it has a target") = target;
            }
        }
    }

    fn prune(&mut self, liveness: &Liveness) {
        let mut kept = vec![false; self.emitted.len()];
        let mut next_kept = self.emitted.len();
        for (index, &(instr, ..)) in self.emitted.iter().enumerate().rev() {
            kept[index] = liveness.before(index).is_some_and(|filled| match instr {
                Instr::CheckBound { reg } => !filled.contains(reg),
                Instr::Jump { target } => self.labels[target as usize] as usize > next_kept,
                _ => true,
            });
            next_kept = if kept[index] { index } else { next_kept };
        }
        let mut kept_before = vec![0];
        kept.iter().for_each(|&is_kept| kept_before.push(kept_before[kept_before.len() - 1] + u32::from(is_kept)));
        for label in self.labels.iter_mut().filter(|label| **label != u32::MAX) {
            *label = kept_before[*label as usize];
        }
        let mut kept = kept.into_iter();
        self.emitted.retain(|_| kept.next().unwrap_or_default());
    }

    fn write(&self, body: &mut Body) {
        body.instrs = Vec::with_capacity(self.emitted.len());
        body.handlers.clear();
        for (index, &(mut instr, _, catch)) in (0..).zip(&self.emitted) {
            if let Some(target) = instr.target_mut() {
                *target = self.labels[*target as usize];
            }
            body.instrs.push(instr);
            let Some(Catch { label, exception }) = catch else { continue };
            let target = self.labels[label as usize];
            match body.handlers.last_mut() {
                Some(last) if last.end == index && last.target == target => last.end += 1,
                _ => body.handlers.push(Handler { start: index, end: index + 1, target, exception }),
            }
        }
    }
}
