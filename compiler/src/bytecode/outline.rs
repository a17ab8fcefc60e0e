//! Code as tools see it, through `co_code`, `co_lines`, `f_lasti` and `dis`.
//!
//! Coverage tools and debuggers expect each line to have an instruction, and follow jumps by their
//! arguments. So the outline is a list of rows, each like one of CPython's instructions:
//!
//! ```text
//! if x:       POP_JUMP_IF_FALSE  ─┐   an instruction of ours, under CPython's nearest opcode
//!     pass    NOP                 │   a line that is passed on the way to the next one
//!             …                   │
//! else:       NOP  ←──────────────┘   the lines on a jump's way are out of line, at the end,
//!     pass    JUMP_BACKWARD           and lead back to its target
//! ```

use super::opcodes::{EXTENDED_ARG, JUMP_BACKWARD, JUMP_FORWARD, NOP, nearest_opcode};
use super::{Code, Instr, Position};

#[derive(Clone, Copy)]
pub struct Row {
    pub opcode: u8,
    /// Exact for a jump that is always taken, and zero for the first `RESUME`. Any other is 1.
    pub argument: u8,
    /// The instruction that it is, or that it follows or leads to.
    pub index: usize,
    pub is_instruction: bool,
    pub position: Position,
    /// It stands for nothing in the source.
    pub is_silent: bool,
    /// The row that it jumps to.
    pub target: Option<usize>,
}

impl Row {
    pub fn line(&self) -> Option<u32> {
        (!self.is_silent).then_some(self.position.line)
    }

    fn always_jumps(&self) -> bool {
        matches!(self.opcode, JUMP_FORWARD | JUMP_BACKWARD)
    }
}

/// Somewhere that a frame can be.
#[derive(Clone, Copy)]
pub enum Place {
    Instruction(usize),
    /// An index into [`Lines::passed`](super::Lines::passed).
    Passed(usize),
}

pub struct Outline {
    pub rows: Vec<Row>,
    instruction_rows: Vec<usize>,
    passed_rows: Vec<usize>,
    /// How many `EXTENDED_ARG`s come before each jump that is always taken.
    prefixes: usize,
}

impl Outline {
    /// The bytes that a row stands for, in an offset such as `f_lasti`.
    pub const ROW_SIZE: usize = 2;

    pub fn of(code: &Code) -> Self {
        let body = code.body();
        let passed = &body.lines.get().passed;
        // With their prefixes, an instruction takes 4 rows at most, and a passed line 5.
        let most_rows = 5 * (body.instrs.len() + passed.len());
        let mut outline = Self {
            rows: Vec::new(),
            instruction_rows: Vec::new(),
            passed_rows: vec![0; passed.len()],
            prefixes: (most_rows.ilog2() / 8) as usize,
        };

        outline.add_instructions(code);
        for number in 0..outline.rows.len() {
            let target = outline.rows[number].target;
            outline.rows[number].target = target.map(|index| outline.first_row_of(index));
        }
        outline.add_detours(code);
        outline.encode_jumps();
        outline
    }

    /// That of the instruction's first prefix, if it has any.
    fn first_row_of(&self, index: usize) -> usize {
        let row = self.instruction_rows[index];
        row - self.prefixes * usize::from(self.rows[row].always_jumps())
    }

    pub fn row_of(&self, place: Place) -> usize {
        match place {
            Place::Instruction(index) => self.instruction_rows[index],
            Place::Passed(number) => self.passed_rows[number],
        }
    }

    pub fn offset_of(&self, place: Place) -> usize {
        self.row_of(place) * Self::ROW_SIZE
    }

    pub fn at_offset(&self, offset: i64) -> Option<&Row> {
        self.rows
            .get(usize::try_from(offset).ok()? / Self::ROW_SIZE)
    }

    /// The offset at which an instruction's outcome starts, if it jumps or if it does not.
    pub fn outcome(&self, index: usize, is_jumping: bool) -> usize {
        let row = self.instruction_rows[index];
        let target = self.rows[row].target.filter(|_| is_jumping);
        target.unwrap_or(row + 1) * Self::ROW_SIZE
    }

    /// Gives the row's number.
    fn add(&mut self, row: Row) -> usize {
        if row.always_jumps() {
            let prefix = Row {
                opcode: EXTENDED_ARG,
                is_instruction: false,
                target: None,
                ..row
            };
            self.rows.extend(std::iter::repeat_n(prefix, self.prefixes));
        }
        self.rows.push(row);
        self.rows.len() - 1
    }

    fn add_passed(&mut self, number: usize, line: u32, index: usize) {
        self.passed_rows[number] = self.add(Row {
            opcode: NOP,
            argument: 1,
            index,
            is_instruction: false,
            position: Position {
                line,
                end_line: line,
                ..Position::default()
            },
            is_silent: false,
            target: None,
        });
    }

    /// Their targets are left as indices of instructions.
    fn add_instructions(&mut self, code: &Code) {
        let body = code.body();
        let lines = body.lines.get();
        for (index, &instr) in body.instrs.iter().enumerate() {
            let mut position = body.position(index);
            if index == 0 && &*code.name == "<module>" {
                position.line = 0;
            }
            let row = self.add(Row {
                opcode: nearest_opcode(body, instr),
                argument: u8::from(index > 0),
                index,
                is_instruction: true,
                position,
                is_silent: lines.is_silent(index) && instr != Instr::Resume,
                target: instr.target().map(|target| target as usize),
            });
            self.instruction_rows.push(row);

            for (number, passed) in lines.passed_after(index) {
                if !passed.is_jumping {
                    self.add_passed(number, passed.line, index);
                }
            }
        }
    }

    /// Has each jump that passes lines go by way of rows for them.
    fn add_detours(&mut self, code: &Code) {
        let lines = code.body().lines.get();
        for index in 0..self.instruction_rows.len() {
            let jump = self.instruction_rows[index];
            let detour = self.rows.len();
            for (number, passed) in lines.passed_after(index) {
                if passed.is_jumping {
                    self.add_passed(number, passed.line, index);
                }
            }
            if self.rows.len() > detour {
                self.add(Row {
                    opcode: JUMP_BACKWARD,
                    is_instruction: false,
                    is_silent: true,
                    ..self.rows[jump]
                });
                self.rows[jump].target = Some(detour);
            }
        }
    }

    /// The distance is from the next row, and its low byte comes last.
    fn encode_jumps(&mut self) {
        for number in 0..self.rows.len() {
            let row = &mut self.rows[number];
            let Some(target) = row.target.filter(|_| row.always_jumps()) else {
                continue;
            };
            let is_forward = target > number;
            row.opcode = if is_forward {
                JUMP_FORWARD
            } else {
                JUMP_BACKWARD
            };

            let distance = target.abs_diff(number + 1).to_le_bytes();
            let rows = self.rows[number - self.prefixes..=number].iter_mut();
            for (row, byte) in rows.rev().zip(distance) {
                row.argument = byte;
            }
        }
    }
}
