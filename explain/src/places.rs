//! From the address of a bytecode instruction to its function and line.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use minipy_compiler::bytecode::{Body, Code, Constant, Instr, Intrinsic, Position};
use minipy_vm::interp::{Quick, Unit};
use minipy_vm::{Obj, Ref, Thread};

use crate::origins::{Origin, Origins, Owner};

/// Frames that are searched for the user's own code.
const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(usize);

/// One bytecode instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub function: FunctionId,
    pub index: usize,
}

impl Place {
    /// The first instruction of its function, which stands for the whole.
    pub fn function_start(self) -> Self {
        Self { index: 0, ..self }
    }
}

/// A function that has been seen running.
struct SeenFunction {
    /// Keeping it keeps its addresses from being used again.
    unit: Ref<Unit>,
    origin: Origin,
    /// The instructions of each loop, shortest first.
    loops: Vec<RangeInclusive<usize>>,
}

pub struct MainProgram {
    pub filename: String,
    pub source: String,
}

#[derive(Default)]
pub struct Places {
    functions: Vec<SeenFunction>,
    /// By the address of the first instruction.
    by_address: BTreeMap<usize, FunctionId>,
    origins: Origins,
    pub main: Option<MainProgram>,
    /// Under `-c`, only this tells the program from what `exec` makes.
    main_code: HashSet<*const Code>,
}

impl Places {
    pub fn set_main(&mut self, filename: &str, source: &str, code: &Rc<Code>) {
        self.main = Some(MainProgram {
            filename: filename.into(),
            source: source.into(),
        });
        let mut pending = vec![code];
        while let Some(code) = pending.pop() {
            // It is never freed, so that no other code comes to have its address.
            self.main_code.insert(Rc::into_raw(code.clone()));
            for constant in &code.body().constants {
                if let Constant::Code(inner) = constant {
                    pending.push(inner);
                }
            }
        }
    }

    /// `None` if it is no instruction of a function that has been seen running.
    pub fn at(&self, address: usize) -> Option<Place> {
        let (start, &function) = self.by_address.range(..=address).next_back()?;
        let offset = address - start;
        let place = Place {
            function,
            index: offset / size_of::<Quick>(),
        };
        let is_instruction = offset.is_multiple_of(size_of::<Quick>())
            && place.index < self.function(place).unit.instructions().len();
        is_instruction.then_some(place)
    }

    /// `None` for code that has no source to show. A program can make any amount of that.
    pub fn of_instruction(&mut self, unit: &Obj<Unit>, index: usize) -> Option<Place> {
        let address = std::ptr::from_ref(&unit.instructions()[index]).addr();
        if self.at(address).is_none() {
            self.add_function(unit);
        }
        self.at(address)
    }

    fn add_function(&mut self, unit: &Obj<Unit>) {
        let file = file_of(unit);
        let is_main = self.main_code.contains(&Rc::as_ptr(&unit.code));
        let is_library = minipy_vm::import::within_library(file).is_some();
        let is_generated = file.starts_with('<') && !is_main && !is_library;
        if is_generated {
            return;
        }
        let mut origin = self.origins.of(file);
        if is_main {
            origin.owner = Owner::User;
        }

        let start = unit.instructions().as_ptr().addr();
        self.by_address
            .insert(start, FunctionId(self.functions.len()));
        self.functions.push(SeenFunction {
            unit: unit.to_ref(),
            origin,
            loops: find_loops(unit.code.body()),
        });
    }

    /// From the innermost frame outward.
    pub fn stack(&mut self, thread: &Thread) -> Vec<Place> {
        let frames = thread.stack().take(MAX_DEPTH);
        let places = frames.filter_map(|frame| self.of_instruction(frame.unit(), frame.index()));
        places.collect()
    }

    fn function(&self, place: Place) -> &SeenFunction {
        &self.functions[place.function.0]
    }

    pub fn is_own(&self, place: Place) -> bool {
        self.origin(place).owner == Owner::User
    }

    pub fn origin(&self, place: Place) -> &Origin {
        &self.function(place).origin
    }

    /// Whether it is at the top level of a module other than the program.
    pub fn is_being_imported(&self, place: Place) -> bool {
        let code = &self.function(place).unit.code;
        &*code.name == "<module>" && !self.main_code.contains(&Rc::as_ptr(code))
    }

    pub fn is_import(&self, place: Place) -> bool {
        matches!(
            self.instr(place),
            Instr::Intrinsic {
                op: Intrinsic::ImportName,
                ..
            }
        )
    }

    pub fn body(&self, place: Place) -> &Body {
        self.function(place).unit.code.body()
    }

    pub fn instr(&self, place: Place) -> Instr {
        self.body(place).instrs[place.index]
    }

    pub fn position(&self, place: Place) -> Position {
        self.body(place).position(place.index)
    }

    pub fn file(&self, place: Place) -> &str {
        file_of(&self.function(place).unit)
    }

    pub fn name(&self, place: Place) -> &str {
        &self.function(place).unit.code.qualname
    }

    /// The head of the innermost loop around the instruction.
    pub fn loop_of(&self, place: Place) -> Option<Place> {
        let mut loops = self.function(place).loops.iter();
        let innermost = loops.find(|range| range.contains(&place.index))?;
        Some(Place {
            index: *innermost.start(),
            ..place
        })
    }
}

fn file_of(unit: &Unit) -> &str {
    unit.filename.to_str().unwrap_or("?")
}

fn find_loops(body: &Body) -> Vec<RangeInclusive<usize>> {
    // Of several edges to one head, the last stays.
    let mut ends = BTreeMap::new();
    for (index, instr) in body.instrs.iter().enumerate() {
        if let Instr::Loop { target } = *instr {
            ends.insert(target as usize, index);
        }
    }
    let mut loops: Vec<_> = ends.into_iter().map(|(head, end)| head..=end).collect();
    loops.sort_by_key(|range| range.end() - range.start());
    loops
}
