//! Collects the instructions, registers and tables of one code object.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use crate::bytecode::{self, Access, Constant, Edge, Instr, LateRead, Local, Reg, Src};
use crate::scope::IndexSet;
use crate::span::Span;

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

/// A label that has no place yet.
pub(super) const UNPLACED: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Emitted {
    pub instr: Instr,
    pub span: Span,
    pub catch: Option<Catch>,
    pub is_silent: bool,
}

/// Temporaries are a stack: `top` is the first free one.
pub(super) struct Builder<'a> {
    pub top: Reg,
    pub span: Span,
    /// What is emitted now stands for nothing in the source: see [`bytecode::Lines`].
    pub is_silent: bool,
    pub catch: Option<Catch>,
    /// The locals that have been evaluated as operands, each with the index of the instruction after that.
    pub open_reads: Vec<(Reg, u32)>,
    pub late_reads: Vec<LateRead>,
    pub register_count: Reg,
    pub locals: Vec<Local>,
    pub emitted: Vec<Emitted>,
    pub labels: Vec<u32>,
    /// Keyed by their encoding, which tells `0`, `0.0`, `-0.0` and `False` apart.
    pub constants: IndexMap<Vec<u8>, Constant, DefaultHashBuilder>,
    pub names: IndexSet<&'a str>,
    pub unpack_targets: Vec<Reg>,
}

impl<'a> Builder<'a> {
    pub fn new(locals: Vec<Local>, span: Span) -> Self {
        let mut builder = Self {
            top: locals.len() as Reg,
            span,
            is_silent: true,
            catch: None,
            open_reads: Vec::new(),
            late_reads: Vec::new(),
            register_count: locals.len() as Reg,
            locals,
            emitted: Vec::new(),
            labels: Vec::new(),
            constants: Default::default(),
            names: Default::default(),
            unpack_targets: Vec::new(),
        };
        builder.emit(Instr::Resume);
        builder
    }

    pub fn emit(&mut self, instr: Instr) {
        if !self.open_reads.is_empty() {
            self.note_late_reads(instr);
        }
        let is_silent = self.is_silent || matches!(instr, Instr::Jump { .. } | Instr::Loop { .. });
        self.append(instr, is_silent);
    }

    fn append(&mut self, instr: Instr, is_silent: bool) {
        self.emitted.push(Emitted {
            instr,
            span: self.span,
            catch: self.catch,
            is_silent,
        });
    }

    /// Evaluates a local, which stays in its register for later instructions to read.
    pub fn read_local(&mut self, reg: Reg) -> Src {
        self.append(Instr::CheckBound { reg }, self.is_silent);
        self.open_reads.push((reg, self.emitted.len() as u32));
        Src::read(reg)
    }

    fn note_late_reads(&mut self, instr: Instr) {
        let used_by = self.emitted.len() as u32;
        instr.accesses(&self.unpack_targets, Edge::Next, |access| {
            if let Access::Read(reg) = access
                && usize::from(reg) < self.locals.len()
                && let Some(&(local, since)) =
                    self.open_reads.iter().rfind(|&&(local, _)| local == reg)
            {
                self.late_reads.push(LateRead {
                    local,
                    since,
                    used_by,
                });
            }
        });
    }

    /// Notes that control passes the present line. The note is a jump to what follows, which `finish` drops.
    pub fn pass(&mut self) {
        let target = self.label();
        self.append(Instr::Jump { target }, false);
        self.place(target);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(UNPLACED);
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
            // No two pieces of code are the same, and no constant's encoding starts like this.
            Constant::Code(_) => bytecode::encode(&(u8::MAX, self.constants.len())),
            _ => bytecode::encode(&constant),
        };
        let entry = self.constants.entry(key);
        let index = entry.index();
        entry.or_insert(constant);
        index as u32
    }

    pub fn name(&mut self, name: &'a str) -> u32 {
        self.names.insert_full(name).0 as u32
    }

    pub fn unpack_targets(&mut self, targets: &[Reg]) -> u32 {
        self.unpack_targets.extend(targets);
        (self.unpack_targets.len() - targets.len()) as u32
    }
}
