//! Random loops in recorded IR. Like the recorder, this runs each instruction as it writes it, and
//! keeps only those whose guards hold in the first turn.

use fastrand::Rng;
use minipy_tier2::helpers::Leaf;
use minipy_tier2::ir::{Allocation, Cond, Field, Op, Trace, Val};
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use crate::model::{REGISTERS, TURN_COUNTER, TURNS, TestFrame, angle, new_cell};

const LIST_LENGTH: usize = 4;
const FLOATS: [f64; 10] = [
    0.0,
    -0.0,
    1.0,
    -2.5,
    0.1,
    1e300,
    1e-300,
    9.2e18,
    f64::INFINITY,
    f64::NAN,
];
/// The powers of two near which integers change their representation.
const EDGES: [u32; 7] = [8, 31, 32, 53, 61, 62, 63];

/// What a register mostly holds.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Int,
    Float,
    Cell,
    List,
    Any,
}

pub struct Program {
    kinds: Vec<Kind>,
    seed: u64,
    /// Each starts with an `At` of its [`position`]. The first counts the turn, and fails after the last.
    pub instructions: Vec<Trace>,
}

/// What stands for the address of an instruction. Zero would mean none.
pub fn position(index: usize) -> usize {
    index + 1
}

pub fn index_at(position: usize) -> usize {
    position - 1
}

fn some_int(random: &mut Rng) -> i64 {
    match random.u8(..4) {
        0 => (1i64 << random.choice(EDGES).unwrap()).wrapping_add(random.i64(-2..2)),
        1 => random.i64(..) >> random.u32(..64),
        _ => random.i64(-3..12),
    }
}

/// One register of each kind, and then more of a few kinds, so that one class of machine register runs out.
fn some_kinds(random: &mut Rng) -> Vec<Kind> {
    use Kind::*;

    let mixes: [&[Kind]; 4] = [
        &[Int],
        &[Float],
        &[Cell, Cell, List, Any, Int],
        &[Int, Float, Cell, Any],
    ];
    let mix = random.choice(mixes).unwrap();
    let count = random.choice([6, 6, 16, REGISTERS]).unwrap();
    let mut kinds = vec![Int, Int, Float, Cell, List, Any];
    kinds.resize_with(count, || *random.choice(mix).unwrap());
    kinds
}

impl Program {
    pub fn new(thread: &mut Thread, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut program = Self {
            kinds: some_kinds(&mut random),
            seed,
            instructions: Vec::new(),
        };
        let frame = program.first_frame();
        let length = random.usize(2..3 * program.kinds.len());

        while program.instructions.len() < length {
            let index = program.instructions.len();
            let mut writer = Writer {
                random: &mut random,
                kinds: &program.kinds,
                out: Trace::default(),
            };
            writer.out.emit_with(Op::At, &[], position(index));
            if index == 0 {
                writer.count_turn();
            } else {
                writer.instruction();
            }
            if frame.run(thread, &writer.out).is_some() {
                program.instructions.push(writer.out);
            }
        }
        program
    }

    /// A new frame as the loop starts. It is the same each time.
    pub fn first_frame(&self) -> TestFrame {
        let mut random = Rng::with_seed(self.seed);
        let shared = new_cell(new_cell(1e300.into()));
        let mut first_value = |number: usize| match self.kinds.get(number) {
            _ if number == TURN_COUNTER => 0.into(),
            None => 0.into(),
            Some(Kind::Int) => (some_int(&mut random) >> 1).into(),
            Some(Kind::Float) => random.choice(FLOATS).unwrap().into(),
            Some(Kind::List) => {
                let cells = (0..LIST_LENGTH).map(|index| new_cell(index.into()));
                Value::from(cells.collect::<Vec<_>>())
            }
            Some(Kind::Cell | Kind::Any) if random.bool() => shared.clone(),
            Some(Kind::Cell | Kind::Any) => new_cell(number.into()),
        };
        TestFrame {
            header: Default::default(),
            registers: std::array::from_fn(|number| Slot::new(first_value(number))),
        }
    }
}

/// Writes one bytecode instruction. `depth` limits how deeply an expression nests, and the ranges that
/// a random number is matched against are the weights of the choices.
struct Writer<'a> {
    random: &'a mut Rng,
    kinds: &'a [Kind],
    out: Trace,
}

impl Writer<'_> {
    fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.random.choice(options).unwrap()
    }

    fn count_turn(&mut self) {
        let counter = self.out.emit_with(Op::LoadSlot, &[], TURN_COUNTER);
        let turn = self.out.emit(Op::UnboxInt, &[counter]);
        let turns = self.out.int(TURNS);
        self.out.emit_with(Op::Guard, &[turn, turns], Cond::Lt);
        let next = self.out.emit_by(Op::IntAdd, turn, 1);
        let next = self.out.emit(Op::BoxInt, &[next]);
        self.out.emit_with(Op::StoreLocal, &[next], TURN_COUNTER);
    }

    /// Its one effect comes last.
    fn instruction(&mut self) {
        let target = self.random.usize(TURN_COUNTER + 1..self.kinds.len());
        let depth = self.random.u32(..4);
        let changes_kind = self.random.u8(..40) == 0;
        let kind = if changes_kind {
            Kind::Any
        } else {
            self.kinds[target]
        };

        match (self.random.u8(..10), kind) {
            (0, _) => {
                let (args, cond) = self.comparison(depth);
                let op = self.pick([Op::Guard, Op::GuardNot]);
                self.out.emit_with(op, &args, cond);
            }
            (1, Kind::Any) => {
                let args = [
                    self.object(Kind::Any, depth),
                    self.out.constant(&Value::NONE),
                ];
                self.out.emit_with(Op::GuardNot, &args, Cond::Eq);
            }
            (1..5, Kind::Cell) => {
                let cell = self.guarded(Kind::Cell, depth);
                let value = self.object(Kind::Any, depth);
                self.out
                    .store(Op::StoreObj, cell, Field::CELL_CONTENTS, value);
            }
            (5, Kind::Cell) => {
                let args = [
                    self.guarded(Kind::Cell, depth),
                    self.object(Kind::Any, depth),
                ];
                let old = self
                    .out
                    .emit_with(Op::CallLeaf, &args, exchange as Leaf as usize);
                self.out.emit_with(Op::StoreLocal, &[old], target);
            }
            (1..8, Kind::List) => {
                let [items, index, list] = self.item_address();
                let value = self.object(Kind::Any, depth);
                self.out.emit(Op::StoreItem, &[items, index, list, value]);
            }
            _ => {
                let value = self.object(kind, depth);
                self.out.emit_with(Op::StoreLocal, &[value], target);
            }
        }
    }

    fn register(&mut self, kind: Kind) -> Val {
        let fitting: Vec<_> = (0..self.kinds.len())
            .filter(|&number| kind == Kind::Any || self.kinds[number] == kind)
            .collect();
        let number = self.random.choice(fitting).unwrap();
        self.out.emit_with(Op::LoadSlot, &[], number)
    }

    /// A cell or a list. Both kinds of guard are right for them.
    fn guarded(&mut self, kind: Kind, depth: u32) -> Val {
        let object = self.object(kind, depth);
        let shape = if kind == Kind::Cell {
            shapes::CELL
        } else {
            shapes::LIST
        };
        let op = self.pick([Op::GuardShape, Op::GuardLastingShape]);
        self.out.emit_with(op, &[object], shape);
        object
    }

    fn item_address(&mut self) -> [Val; 3] {
        let list = self.guarded(Kind::List, 0);
        let items = self.out.load(Op::LoadInt, list, Field::LIST_ITEMS);
        let any = self.int(0);
        let index = self.out.emit_by(Op::And, any, LIST_LENGTH as i64 - 1);
        [items, index, list]
    }

    fn object(&mut self, kind: Kind, depth: u32) -> Val {
        if depth == 0 || kind == Kind::List {
            return self.register(kind);
        }
        let inner = depth - 1;
        let (op, args) = match (kind, self.random.u8(..16)) {
            (Kind::Cell | Kind::Any, 0..4) | (_, 0) => {
                let cell = self.guarded(Kind::Cell, inner);
                return self.out.load(Op::LoadObj, cell, Field::CELL_CONTENTS);
            }
            (Kind::Cell | Kind::Any, 4 | 5) => (Op::LoadItem, self.item_address().into()),
            (_, 6) => {
                let args = [self.object(kind, inner), self.register(Kind::Any)];
                return self
                    .out
                    .emit_with(Op::CallQuery, &args, first as Leaf as usize);
            }
            (Kind::Cell, _) => return self.new_cell(inner),
            (Kind::Int, 1) => (Op::BoxUnsigned, vec![self.int(inner)]),
            (Kind::Int, _) => (Op::BoxInt, vec![self.int(depth)]),
            (Kind::Float, _) => (Op::BoxFloat, vec![self.float(depth)]),
            (_, 7) => (Op::BoxBool, vec![self.truth(inner)]),
            (_, 8) => (Op::BoxWide, vec![self.int(inner), self.int(0)]),
            (_, 9) => return self.out.constant(&Value::NONE),
            _ => {
                let kind = self.pick([Kind::Int, Kind::Float, Kind::Cell, Kind::Cell]);
                return self.object(kind, depth);
            }
        };
        self.out.emit(op, &args)
    }

    fn new_cell(&mut self, depth: u32) -> Val {
        let contents = self.object(Kind::Any, depth);
        let allocation = Allocation {
            shape: shapes::CELL,
            size: size_of::<Obj<CellObject>>() as u32,
        };
        let cell = self.out.emit_with(Op::New, &[], allocation);
        self.out.initialize(cell, Field::CELL_CONTENTS, contents);
        cell
    }

    fn comparison(&mut self, depth: u32) -> ([Val; 2], Cond) {
        if self.random.u8(..3) == 0 {
            let args = [self.float(depth), self.float(0)];
            (
                args,
                self.pick([Cond::FloatEq, Cond::FloatLt, Cond::FloatLe]),
            )
        } else {
            let args = [self.int(depth), self.int(0)];
            (args, self.pick([Cond::Eq, Cond::Lt, Cond::Le, Cond::Below]))
        }
    }

    fn truth(&mut self, depth: u32) -> Val {
        let (args, cond) = self.comparison(depth);
        self.out.emit_with(Op::Compare, &args, cond)
    }

    fn unbox(&mut self, op: Op, kind: Kind, depth: u32) -> Val {
        let boxed = self.object(kind, depth);
        self.out.emit(op, &[boxed])
    }

    fn positive(&mut self) -> Val {
        let zero = self.out.int(0);
        let int = self.int(0);
        self.out.emit_with(Op::Guard, &[zero, int], Cond::Lt);
        int
    }

    fn shift_count(&mut self) -> Val {
        let any = self.int(0);
        self.out.emit_by(Op::And, any, (u64::BITS - 1).into())
    }

    /// One that can be truncated to a word.
    fn modest_float(&mut self, depth: u32) -> Val {
        let float = self.float(depth);
        let low = self.out.float(-9e18);
        let high = self.out.float(9e18);
        self.out.emit_with(Op::Guard, &[low, float], Cond::FloatLt);
        self.out.emit_with(Op::Guard, &[float, high], Cond::FloatLt);
        float
    }

    fn int(&mut self, depth: u32) -> Val {
        use Op::*;

        if depth == 0 {
            return if self.random.bool() {
                self.out.int(some_int(self.random))
            } else {
                self.unbox(UnboxInt, Kind::Int, 0)
            };
        }
        let inner = depth - 1;
        let op = match self.random.u8(..24) {
            0..6 => self.pick([IntAdd, IntSub, IntMul]),
            6..11 => self.pick([Add, Sub, Mul, MulHigh, And, And, Or, Xor]),
            11..14 => self.pick([FloorDiv, FloorMod, FloorMod]),
            14..17 => self.pick([ShiftLeft, ShiftRight, ShiftRight, ShiftRightUnsigned]),
            17 => self.pick([WideMod, WideMod, BitLength]),
            18 => return self.truth(inner),
            19 => Truncate,
            20 => {
                let wide = self.object(Kind::Any, inner);
                let words = [
                    self.out.emit(UnboxLow, &[wide]),
                    self.out.emit(UnboxHigh, &[wide]),
                ];
                return self.out.emit(Xor, &words);
            }
            21 => return self.unbox(UnboxBool, Kind::Any, inner),
            22 => return self.unbox(UnboxUnsigned, Kind::Int, inner),
            _ => return self.unbox(UnboxInt, Kind::Int, inner),
        };
        let args = match op {
            FloorDiv | FloorMod => vec![self.int(inner), self.positive()],
            ShiftLeft | ShiftRight | ShiftRightUnsigned => {
                vec![self.int(inner), self.shift_count()]
            }
            WideMod => vec![self.int(inner), self.int(inner), self.positive()],
            BitLength => vec![self.int(inner)],
            Truncate => vec![self.modest_float(inner)],
            _ => vec![self.int(inner), self.int(inner)],
        };
        self.out.emit(op, &args)
    }

    fn float(&mut self, depth: u32) -> Val {
        use Op::*;

        if depth == 0 {
            if self.random.u8(..4) != 0 {
                return self.unbox(UnboxFloat, Kind::Float, 0);
            }
            let constant = self.pick(FLOATS);
            return self.out.float(constant);
        }
        let inner = depth - 1;
        let (op, args) = match self.random.u8(..13) {
            0..7 => {
                let op = self.pick([FloatAdd, FloatSub, FloatMul, FloatDiv]);
                (op, vec![self.float(inner), self.float(inner)])
            }
            7 => {
                let args = [self.float(inner), self.float(0)];
                return self
                    .out
                    .emit_with(CallFloat, &args, angle as *const () as usize);
            }
            8 => (Sqrt, vec![self.float(inner)]),
            9 => (FloatNeg, vec![self.float(inner)]),
            10 => return self.unbox(UnboxFloat, Kind::Float, inner),
            _ => (ToFloat, vec![self.int(inner)]),
        };
        self.out.emit(op, &args)
    }
}

/// Puts a value in a cell, and gives what was there.
unsafe extern "C" fn exchange(_: *mut Thread, args: *const Value, count: usize) -> u64 {
    // SAFETY: a leaf is given that many live values.
    let args = unsafe { std::slice::from_raw_parts(args, count) };
    let CellObject(contents) = &**args[0].exact::<CellObject>().unwrap();
    contents.replace(args[1].clone()).into_bits()
}

/// Gives its first argument, and fails if that is `None`.
unsafe extern "C" fn first(_: *mut Thread, args: *const Value, _: usize) -> u64 {
    // SAFETY: the generator passes it two live values.
    let first = unsafe { &*args };
    if first.is_none() {
        0
    } else {
        first.clone().into_bits()
    }
}
