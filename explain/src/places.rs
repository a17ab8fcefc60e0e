//! From the address of a bytecode instruction to its function and line.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, RangeInclusive};
use std::rc::Rc;

use minipy_compiler::bytecode::{Body, Code, Constant, Instr, Position};
use minipy_vm::import::LIBRARY_FOLDER;
use minipy_vm::interp::{Frame, Quick, Unit};
use minipy_vm::{Ref, Thread};

/// Frames that are searched for the user's own code.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(usize);

/// One bytecode instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub function: FunctionId,
    pub index: usize,
}

pub struct Function {
    /// Keeping it keeps its addresses from being used again.
    pub unit: Ref<Unit>,
    /// It is the user's to change: neither the library's nor an installed package's.
    pub is_own: bool,
    /// The instructions of each loop, shortest first.
    loops: Vec<RangeInclusive<usize>>,
}

#[derive(Default)]
pub struct Places {
    functions: Vec<Function>,
    by_address: BTreeMap<usize, FunctionId>,
    /// The name and the source of the main program.
    pub main: Option<(String, String)>,
    /// Under `-c`, only this tells the program from what `exec` makes.
    main_code: HashSet<*const Code>,
}

impl Index<FunctionId> for Places {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl Places {
    pub fn set_main(&mut self, filename: &str, source: &str, code: &Rc<Code>) {
        self.main = Some((filename.into(), source.into()));
        let mut pending = vec![code];
        while let Some(code) = pending.pop() {
            // It is never freed, so that no other code comes to have its address.
            self.main_code.insert(Rc::into_raw(code.clone()));
            let constants = code.body().constants.iter();
            pending.extend(constants.filter_map(|it| {
                if let Constant::Code(inner) = it {
                    Some(inner)
                } else {
                    None
                }
            }));
        }
    }

    /// `None` for a function that has not been seen running.
    pub fn at(&self, address: usize) -> Option<Place> {
        let (start, &function) = self.by_address.range(..=address).next_back()?;
        let (offset, size) = (address - start, size_of::<Quick>());
        let is_instruction =
            offset % size == 0 && offset / size < self[function].unit.instructions().len();
        is_instruction.then_some(Place {
            function,
            index: offset / size,
        })
    }

    /// `None` for code that has no source to show. A program can make any amount of that.
    pub fn of_frame(&mut self, frame: Frame) -> Option<Place> {
        let (unit, address) = (frame.unit(), std::ptr::from_ref(frame.quick()).addr());
        self.at(address).or_else(|| {
            let (is_main, file) = (
                self.main_code.contains(&Rc::as_ptr(&unit.code)),
                unit.filename.to_str().unwrap_or("?"),
            );
            let is_library = file.starts_with(LIBRARY_FOLDER) || file.contains("/site-packages/");
            if is_main || is_library || !file.starts_with('<') {
                self.by_address.insert(
                    unit.instructions().as_ptr().addr(),
                    FunctionId(self.functions.len()),
                );
                let (is_own, loops) = (is_main || !is_library, find_loops(unit.code.body()));
                self.functions.push(Function {
                    unit: unit.to_ref(),
                    is_own,
                    loops,
                });
            }
            self.at(address)
        })
    }

    /// From the innermost frame outward.
    pub fn stack(&mut self, thread: &Thread) -> Vec<Place> {
        thread
            .visible_frames()
            .take(MAX_DEPTH)
            .filter_map(|frame| self.of_frame(frame))
            .collect()
    }

    pub fn is_own(&self, place: Place) -> bool {
        self[place.function].is_own
    }

    pub fn body(&self, place: Place) -> &Body {
        self[place.function].unit.code.body()
    }

    pub fn instr(&self, place: Place) -> Instr {
        self.body(place).instrs[place.index]
    }

    pub fn position(&self, place: Place) -> Position {
        self.body(place).position(place.index)
    }

    pub fn file(&self, place: Place) -> &str {
        self[place.function].unit.filename.to_str().unwrap_or("?")
    }

    pub fn name(&self, place: Place) -> &str {
        &self[place.function].unit.code.qualname
    }

    /// The head of the innermost loop around the instruction.
    pub fn loop_of(&self, place: Place) -> Option<Place> {
        let found = self[place.function]
            .loops
            .iter()
            .find(|range| range.contains(&place.index))?;
        Some(Place {
            index: *found.start(),
            ..place
        })
    }
}

fn find_loops(body: &Body) -> Vec<RangeInclusive<usize>> {
    let back_edges = body
        .instrs
        .iter()
        .enumerate()
        .filter_map(|(index, instr)| match instr {
            Instr::Loop { target } => Some((*target as usize, index)),
            _ => None,
        });
    // Of several edges to one head, the last stays.
    let mut loops: Vec<_> = back_edges
        .collect::<HashMap<_, _>>()
        .into_iter()
        .map(|(head, end)| head..=end)
        .collect();
    loops.sort_by_key(|range| (range.end() - range.start(), *range.start()));
    loops
}
