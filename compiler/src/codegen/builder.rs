//! Collects the instructions, registers and tables of one code object.

use std::rc::Rc;

use indexmap::map::Entry;

use crate::bytecode::{
    self, Body, Constant, Handler, Instr, Lazy, Lines, Liveness, Local, Passed, Position, Reg, Src,
};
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

#[derive(Clone, Copy)]
struct Emitted {
    instr: Instr,
    position: Position,
    catch: Option<Catch>,
    is_silent: bool,
}

/// Temporaries are a stack: `top` is the first free one.
pub(super) struct Builder {
    pub top: Reg,
    pub position: Position,
    /// What is emitted now stands for nothing in the source: see [`Lines`].
    pub is_silent: bool,
    pub catch: Option<Catch>,
    register_count: Reg,
    locals: Vec<Local>,
    emitted: Vec<Emitted>,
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
            is_silent: true,
            catch: None,
            register_count: locals.len() as Reg,
            locals,
            emitted: vec![Emitted {
                instr: Instr::Resume,
                position,
                catch: None,
                is_silent: true,
            }],
            labels: Vec::new(),
            constants: Default::default(),
            names: Default::default(),
            unpack_targets: Vec::new(),
        }
    }

    pub fn emit(&mut self, instr: Instr) {
        let is_silent = self.is_silent || matches!(instr, Instr::Jump { .. } | Instr::Loop { .. });
        self.emitted.push(Emitted {
            instr,
            position: self.position,
            catch: self.catch,
            is_silent,
        });
    }

    /// Notes that control passes the present line. The note is a jump to what follows, which `finish` drops.
    pub fn pass(&mut self) {
        let target = self.label();
        let instr = Instr::Jump { target };
        self.emitted.push(Emitted {
            instr,
            position: self.position,
            catch: self.catch,
            is_silent: false,
        });
        self.place(target);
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
            lines: Lazy::new(Lines::default()),
        };
        let mut passed = self.passed_lines();
        self.thread_jumps();
        self.write(&mut body);
        self.prune(&Liveness::compute(&body, parameter_count), &mut passed);
        self.write(&mut body);
        body.positions = Lazy::new(
            self.emitted
                .iter()
                .map(|emitted| emitted.position)
                .collect(),
        );
        let is_silent =
            |emitted: &Emitted| emitted.is_silent || matches!(emitted.instr, Instr::Jump { .. });
        let silent = (0..)
            .zip(&self.emitted)
            .filter(|(_, emitted)| is_silent(emitted))
            .map(|(index, _)| index);
        body.lines = Lazy::new(Lines {
            silent: silent.collect(),
            passed,
        });
        body
    }

    /// Follows the jumps from each edge of every other instruction, for the notes that `pass` left.
    fn passed_lines(&self) -> Vec<Passed> {
        let mut passed = Vec::new();
        for (after, Emitted { instr, .. }) in (0..).zip(&self.emitted) {
            let next = instr.falls_through().then_some((false, after + 1));
            let target = instr
                .target()
                .map(|label| (true, self.labels[label as usize]));
            for (is_jumping, mut index) in next.into_iter().chain(target) {
                while let Some(&Emitted {
                    instr: Instr::Jump { target },
                    position,
                    is_silent,
                    ..
                }) = self
                    .emitted
                    .get(index as usize)
                    .filter(|_| !matches!(instr, Instr::Jump { .. }))
                {
                    passed.extend((!is_silent).then_some(Passed {
                        after,
                        is_jumping,
                        line: position.line,
                    }));
                    index = self.labels[target as usize];
                }
            }
        }
        passed
    }

    /// Going backward, a target has already been threaded, so one step is enough.
    fn thread_jumps(&mut self) {
        for index in (0..self.emitted.len()).rev() {
            let instr = self.emitted[index].instr;
            let Some(label) = instr
                .target()
                .filter(|_| !matches!(instr, Instr::Loop { .. }))
            else {
                continue;
            };
            if let Some(&Emitted {
                instr: Instr::Jump { target },
                ..
            }) = self.emitted.get(self.labels[label as usize] as usize)
            {
                *self.emitted[index]
                    .instr
                    .target_mut()
                    .expect("it has a target") = target;
            }
        }
    }

    fn prune(&mut self, liveness: &Liveness, passed: &mut Vec<Passed>) {
        let mut kept = vec![false; self.emitted.len()];
        let mut next_kept = self.emitted.len();
        for (index, &Emitted { instr, .. }) in self.emitted.iter().enumerate().rev() {
            let is_next = |label: Label| {
                (index + 1..=next_kept).contains(&(self.labels[label as usize] as usize))
            };
            kept[index] = liveness.before(index).is_some_and(|filled| match instr {
                Instr::CheckBound { reg } => !filled.contains(reg),
                // After a branch to the same place, it is how a tracer tells which way control went.
                Instr::Jump { target } => {
                    let before = self.emitted[index - 1].instr;
                    let is_fork = before.falls_through() && before.target().is_some_and(is_next);
                    is_fork || !is_next(target)
                }
                _ => true,
            });
            next_kept = if kept[index] { index } else { next_kept };
        }
        let mut kept_before = vec![0];
        kept.iter().for_each(|&is_kept| {
            kept_before.push(kept_before[kept_before.len() - 1] + u32::from(is_kept))
        });
        for label in self.labels.iter_mut().filter(|label| **label != u32::MAX) {
            *label = kept_before[*label as usize];
        }
        passed.retain(|passed| kept[passed.after as usize]);
        passed
            .iter_mut()
            .for_each(|passed| passed.after = kept_before[passed.after as usize]);
        let mut kept = kept.into_iter();
        self.emitted.retain(|_| kept.next().unwrap_or_default());
    }

    fn write(&self, body: &mut Body) {
        body.instrs = Vec::with_capacity(self.emitted.len());
        body.handlers.clear();
        for (
            index,
            &Emitted {
                mut instr, catch, ..
            },
        ) in (0..).zip(&self.emitted)
        {
            if let Some(target) = instr.target_mut() {
                *target = self.labels[*target as usize];
            }
            body.instrs.push(instr);
            let Some(Catch { label, exception }) = catch else {
                continue;
            };
            let target = self.labels[label as usize];
            match body.handlers.last_mut() {
                Some(last) if last.end == index && last.target == target => last.end += 1,
                _ => body.handlers.push(Handler {
                    start: index,
                    end: index + 1,
                    target,
                    exception,
                }),
            }
        }
    }
}
