//! Code as the fields of Python's code object, and back.
//!
//! Libraries such as cloudpickle take code apart and rebuild it, so the three fields that are bytes
//! hold all that the others do not:
//!
//! ```text
//! co_code            the rows of the `Outline`, a zero, the compiler's fingerprint, a `Program`
//! co_linetable       the positions and the `Lines`, counted from the first line
//! co_exceptiontable  the handlers
//! ```
//!
//! The rows are only for tools to read, as tracers do with `co_code[frame.f_lasti]`.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::encoding::encode;
use super::{
    Body, Code, CodeFlags, Constant, FINGERPRINT, Fault, Instr, LateRead, Lazy, Lines, Local,
    Outline, Position, Reg, verify,
};

const DAMAGED: &str = "it is damaged, or is not this build of minipy's";

/// The arguments of `types.CodeType`, but for the file's name.
pub struct Fields {
    pub arg_count: u16,
    pub positional_only_count: u16,
    pub keyword_only_count: u16,
    pub stack_size: u16,
    pub flags: CodeFlags,
    pub code: Vec<u8>,
    pub constants: Vec<Constant>,
    pub names: Vec<Rc<str>>,
    pub variable_names: Vec<Rc<str>>,
    pub name: Rc<str>,
    pub qualname: Rc<str>,
    pub first_line: u32,
    pub line_table: Vec<u8>,
    pub exception_table: Vec<u8>,
    pub free_names: Vec<Rc<str>>,
    pub cell_names: Vec<Rc<str>>,
}

#[derive(Serialize, Deserialize)]
struct Program {
    /// It tells whether the rows have been edited.
    checksum: u32,
    instrs: Vec<Instr>,
    unpack_targets: Vec<Reg>,
    late_reads: Vec<LateRead>,
    locals: Vec<Role>,
    temporaries: u16,
    self_attributes: Rc<[Rc<str>]>,
}

/// A [`Local`] without its name.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Role {
    /// It is among `co_varnames`.
    is_listed: bool,
    is_cell: bool,
    is_hidden: bool,
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(DAMAGED.into()),
    }
}

fn checksum(rows: &[u8]) -> u32 {
    let add = |sum: u32, &byte: &u8| sum.wrapping_mul(31).wrapping_add(byte.into());
    rows.iter().fold(0, add)
}

fn change_lines(positions: &mut [Position], lines: &mut Lines, change: impl Fn(u32) -> u32) {
    for position in positions {
        position.line = change(position.line);
        position.end_line = change(position.end_line);
    }
    for passed in &mut lines.passed {
        passed.line = change(passed.line);
    }
}

impl Code {
    fn roles(&self) -> impl Iterator<Item = (Role, &Rc<str>)> {
        let parameters = self.parameter_count();
        (0..).zip(&self.body().locals).map(move |(reg, local)| {
            let role = Role {
                is_listed: reg < parameters || !local.is_cell,
                is_cell: local.is_cell,
                is_hidden: local.is_hidden,
            };
            (role, &local.name)
        })
    }

    /// `co_varnames`.
    pub fn variable_names(&self) -> impl Iterator<Item = &Rc<str>> {
        let listed = self.roles().filter(|(role, _)| role.is_listed);
        listed.map(|(_, name)| name)
    }

    /// `co_cellvars`.
    pub fn cell_names(&self) -> impl Iterator<Item = &Rc<str>> {
        let cells = self.roles().filter(|(role, _)| role.is_cell);
        cells.map(|(_, name)| name)
    }

    /// `co_stacksize`.
    pub fn stack_size(&self) -> u16 {
        self.register_count - self.body().locals.len() as u16
    }

    /// `co_code`.
    pub fn encoded_program(&self) -> Vec<u8> {
        let body = self.body();
        let rows = Outline::of(self).rows.into_iter();
        let mut bytes = Vec::from_iter(rows.flat_map(|row| [row.opcode, row.argument]));
        let program = Program {
            checksum: checksum(&bytes),
            instrs: body.instrs.clone(),
            unpack_targets: body.unpack_targets.clone(),
            late_reads: body.late_reads.get().clone(),
            locals: self.roles().map(|(role, _)| role).collect(),
            temporaries: self.stack_size(),
            self_attributes: self.self_attributes.clone(),
        };
        bytes.push(0);
        bytes.extend(FINGERPRINT.to_le_bytes());
        bytes.extend(encode(&program));
        bytes
    }

    /// `co_linetable`.
    pub fn line_table(&self) -> Vec<u8> {
        let mut positions = self.body().positions.get().clone();
        let mut lines = self.body().lines.get().clone();
        let relative = |line: u32| line.wrapping_sub(self.first_line);
        change_lines(&mut positions, &mut lines, relative);
        encode(&(positions, lines))
    }

    /// `co_exceptiontable`.
    pub fn exception_table(&self) -> Vec<u8> {
        match &self.body().handlers[..] {
            [] => Vec::new(),
            handlers => encode(&handlers),
        }
    }
}

impl Fields {
    /// The code, if it passes the verifier. Any code among the constants has passed already.
    pub fn assemble(self) -> Result<Code, Fault> {
        let program = self.program()?;
        let locals = self.locals(&program.locals)?;
        let temporaries = program.temporaries.max(self.stack_size);
        let registers = Reg::try_from(locals.len() + usize::from(temporaries));
        let register_count = registers.map_err(|_| "it is too large")?;
        let (positions, lines) = self.source_tables(program.instrs.len())?;

        let has_docstring = self.flags.contains(CodeFlags::HAS_DOCSTRING);
        let first_constant = self.constants.first();
        let doc = first_constant.filter(|first| has_docstring && first.is_string());
        let doc = doc.cloned().map(Lazy::new);

        let body = Body {
            instrs: program.instrs,
            constants: self.constants,
            names: self.names,
            locals,
            free_names: self.free_names,
            register_count,
            unpack_targets: program.unpack_targets,
            handlers: match &self.exception_table[..] {
                [] => Vec::new(),
                table => decode(table)?,
            },
            positions: Lazy::new(positions),
            lines: Lazy::new(lines),
            late_reads: Lazy::new(program.late_reads),
        };
        let code = Code {
            name: self.name,
            qualname: self.qualname,
            first_line: self.first_line,
            flags: self.flags,
            arg_count: self.arg_count,
            positional_only_count: self.positional_only_count,
            keyword_only_count: self.keyword_only_count,
            register_count,
            height: body.height(),
            doc,
            self_attributes: program.self_attributes,
            body: Rc::new(Lazy::new(body)),
        };

        verify(&code)?;
        Ok(code)
    }

    fn program(&self) -> Result<Program, Fault> {
        let mut opcodes = self.code.iter().step_by(Outline::ROW_SIZE);
        let count = opcodes.position(|&opcode| opcode == 0).ok_or(DAMAGED)?;
        let (rows, rest) = self.code.split_at(Outline::ROW_SIZE * count);
        let encoded = rest[1..].strip_prefix(&FINGERPRINT.to_le_bytes());
        let program: Program = decode(encoded.ok_or(DAMAGED)?)?;
        if program.checksum != checksum(rows) {
            return Err("its opcodes were edited as if they were CPython's".into());
        }
        Ok(program)
    }

    fn locals(&self, roles: &[Role]) -> Result<Vec<Local>, Fault> {
        const MISMATCH: &str = "its instructions are for another number of variables";

        let mut variables = self.variable_names.iter();
        let mut cells = self.cell_names.iter();
        let mut locals = Vec::new();
        for role in roles {
            let mut name = None;
            if role.is_cell {
                name = Some(cells.next().ok_or(MISMATCH)?);
            }
            if role.is_listed {
                name = Some(variables.next().ok_or(MISMATCH)?);
            }
            locals.push(Local {
                name: name.ok_or(DAMAGED)?.clone(),
                is_cell: role.is_cell,
                is_hidden: role.is_hidden,
            });
        }
        match variables.chain(cells).next() {
            Some(_) => Err(MISMATCH.into()),
            None => Ok(locals),
        }
    }

    /// With an empty table, everything is on the first line.
    fn source_tables(&self, count: usize) -> Result<(Vec<Position>, Lines), Fault> {
        let (mut positions, mut lines) = match &self.line_table[..] {
            [] => (vec![Position::default(); count], Lines::default()),
            table => decode::<(Vec<Position>, Lines)>(table)?,
        };
        let absolute = |line: u32| self.first_line.saturating_add_signed(line.cast_signed());
        change_lines(&mut positions, &mut lines, absolute);
        Ok((positions, lines))
    }
}
