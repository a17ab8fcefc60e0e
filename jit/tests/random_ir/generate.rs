//! Random loops in recorded IR. Like the recorder, this runs each instruction as it writes it, and
//! keeps only those whose guards hold in the first turn.

use fastrand::Rng;
use minipy_tier2::helpers::Leaf;
use minipy_tier2::ir::{Cond, Op, Region, Trace, Val};
use minipy_vm::heap::word::PAYLOAD_OFFSET;
use minipy_vm::prelude::*;
use minipy_vm::runtime::shapes;

use crate::model::{REGISTERS, TestFrame, angle, new_cell};

pub const TURNS: i64 = 12;
const LIST_LENGTH: usize = 4;
const FIELD: usize = PAYLOAD_OFFSET as usize;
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

/// Register 0 counts the turns. The others mostly keep to one kind of value.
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
    /// Each starts with an `At` of its index plus one. The first counts the turn, and fails after the last.
    pub instructions: Vec<Trace>,
}

fn some_int(random: &mut Rng) -> i64 {
    match random.u8(..4) {
        0 => (1i64 << random.choice([8, 31, 32, 53, 61, 62, 63]).unwrap())
            .wrapping_add(random.i64(-2..2)),
        1 => random.i64(..) >> random.u32(..64),
        _ => random.i64(-3..12),
    }
}

impl Program {
    pub fn new(thread: &mut Thread, seed: u64) -> Self {
        use Kind::*;
        let mut random = Rng::with_seed(seed);
        let mixes: [&[Kind]; 4] = [
            &[Int],
            &[Float],
            &[Cell, Cell, List, Any, Int],
            &[Int, Float, Cell, Any],
        ];
        let (mix, count) = (
            random.choice(mixes).unwrap(),
            random.choice([6, 6, 16, REGISTERS]).unwrap(),
        );
        let mut kinds = vec![Int, Int, Float, Cell, List, Any];
        kinds.resize_with(count, || *random.choice(mix).unwrap());
        let mut program = Self {
            kinds,
            seed,
            instructions: Vec::new(),
        };
        let (frame, length) = (program.first_frame(), random.usize(2..3 * count));
        while program.instructions.len() < length {
            let mut writer = Writer {
                random: &mut random,
                kinds: &program.kinds,
                out: Trace::default(),
            };
            writer.out.emit(Op::At, &[], program.instructions.len() + 1);
            if program.instructions.is_empty() {
                writer.count_turn()
            } else {
                writer.instruction()
            };
            if frame.run(thread, &writer.out).is_some() {
                program.instructions.push(writer.out);
            }
        }
        program
    }

    pub fn first_frame(&self) -> TestFrame {
        let mut random = Rng::with_seed(self.seed);
        let shared = new_cell(new_cell(1e300.into()));
        let registers = std::array::from_fn(|number| {
            Slot::new(match self.kinds.get(number).filter(|_| number > 0) {
                None => 0.into(),
                Some(Kind::Int) => (some_int(&mut random) >> 1).into(),
                Some(Kind::Float) => random.choice(FLOATS).unwrap().into(),
                Some(Kind::List) => Value::from(
                    (0..LIST_LENGTH)
                        .map(|at| new_cell(at.into()))
                        .collect::<Vec<_>>(),
                ),
                Some(_) if random.bool() => shared.clone(),
                Some(_) => new_cell(number.into()),
            })
        });
        TestFrame {
            header: Default::default(),
            registers,
        }
    }
}

struct Writer<'a> {
    random: &'a mut Rng,
    kinds: &'a [Kind],
    out: Trace,
}

impl Writer<'_> {
    fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.random.choice(options).unwrap()
    }

    fn with(&mut self, op: Op, a: Val, constant: i64) -> Val {
        let b = self.out.int(constant);
        self.out.emit(op, &[a, b], 0)
    }

    fn count_turn(&mut self) -> Val {
        let counter = self.out.emit(Op::LoadSlot, &[], 0);
        let (turn, turns) = (
            self.out.emit(Op::UnboxInt, &[counter], 0),
            self.out.int(TURNS),
        );
        self.out.emit(Op::Guard, &[turn, turns], Cond::Lt as usize);
        let next = self.with(Op::IntAdd, turn, 1);
        let next = self.out.emit(Op::BoxInt, &[next], 0);
        self.out.emit(Op::StoreLocal, &[next], 0)
    }

    /// Its one effect comes last.
    fn instruction(&mut self) -> Val {
        let (target, depth) = (self.random.usize(1..self.kinds.len()), self.random.u32(..4));
        let kind = if self.random.u8(..40) == 0 {
            Kind::Any
        } else {
            self.kinds[target]
        };
        match (self.random.u8(..10), kind) {
            (0, _) => {
                let (args, cond) = self.comparison(depth);
                let op = self.pick([Op::Guard, Op::GuardNot]);
                self.out.emit(op, &args, cond as usize)
            }
            (1, Kind::Any) => {
                let args = [
                    self.object(Kind::Any, depth),
                    self.out.constant(&Value::NONE),
                ];
                self.out.emit(Op::GuardNot, &args, Cond::Eq as usize)
            }
            (1..5, Kind::Cell) => {
                let args = [
                    self.guarded(Kind::Cell, depth),
                    self.object(Kind::Any, depth),
                ];
                self.out.emit(Op::StoreObj, &args, FIELD)
            }
            (5, Kind::Cell) => {
                let args = [
                    self.guarded(Kind::Cell, depth),
                    self.object(Kind::Any, depth),
                ];
                let old = self
                    .out
                    .emit(Op::CallLeaf, &args, exchange as Leaf as usize);
                self.out.emit(Op::StoreLocal, &[old], target)
            }
            (1..8, Kind::List) => {
                let ([items, index, list], value) = (self.item(), self.object(Kind::Any, depth));
                self.out
                    .emit(Op::StoreItem, &[items, index, list, value], 0)
            }
            _ => {
                let value = self.object(kind, depth);
                self.out.emit(Op::StoreLocal, &[value], target)
            }
        }
    }

    fn register(&mut self, kind: Kind) -> Val {
        let fitting =
            (0..self.kinds.len()).filter(|&number| kind == Kind::Any || self.kinds[number] == kind);
        let number = self.random.choice(fitting.collect::<Vec<_>>()).unwrap();
        self.out.emit(Op::LoadSlot, &[], number)
    }

    fn guarded(&mut self, kind: Kind, depth: u32) -> Val {
        let object = self.object(kind, depth);
        self.out.emit(
            Op::GuardShape,
            &[object],
            if kind == Kind::Cell {
                shapes::CELL
            } else {
                shapes::LIST
            } as usize,
        );
        object
    }

    fn item(&mut self) -> [Val; 3] {
        let (list, index) = (self.guarded(Kind::List, 0), self.int(0));
        let items = self
            .out
            .emit(Op::LoadInt, &[list], Region::List.at(List::ITEMS_OFFSET));
        [
            items,
            self.with(Op::And, index, LIST_LENGTH as i64 - 1),
            list,
        ]
    }

    fn object(&mut self, kind: Kind, depth: u32) -> Val {
        let Some(depth) = depth.checked_sub(1).filter(|_| kind != Kind::List) else {
            return self.register(kind);
        };
        let (op, args, imm) = match (kind, self.random.u8(..16)) {
            (Kind::Cell | Kind::Any, 0..4) | (_, 0) => {
                (Op::LoadObj, vec![self.guarded(Kind::Cell, depth)], FIELD)
            }
            (Kind::Cell | Kind::Any, 4 | 5) => (Op::LoadItem, self.item().into(), 0),
            (_, 6) => (
                Op::CallQuery,
                vec![self.object(kind, depth), self.register(Kind::Any)],
                first as Leaf as usize,
            ),
            (Kind::Cell, _) => {
                let contents = self.object(Kind::Any, depth);
                let cell = self.out.emit(
                    Op::New,
                    &[],
                    size_of::<Obj<CellObject>>() << 32 | shapes::CELL as usize,
                );
                self.out.emit(Op::InitObj, &[cell, contents], FIELD);
                return cell;
            }
            (Kind::Int, 1) => (Op::BoxUnsigned, vec![self.int(depth)], 0),
            (Kind::Int, _) => (Op::BoxInt, vec![self.int(depth + 1)], 0),
            (Kind::Float, _) => (Op::BoxFloat, vec![self.float(depth + 1)], 0),
            (_, 7) => (Op::BoxBool, vec![self.truth(depth)], 0),
            (_, 8) => (Op::BoxWide, vec![self.int(depth), self.int(0)], 0),
            (_, 9) => return self.out.constant(&Value::NONE),
            _ => {
                let kind = self.pick([Kind::Int, Kind::Float, Kind::Cell, Kind::Cell]);
                return self.object(kind, depth + 1);
            }
        };
        self.out.emit(op, &args, imm)
    }

    fn comparison(&mut self, depth: u32) -> ([Val; 2], Cond) {
        if self.random.u8(..3) == 0 {
            (
                [self.float(depth), self.float(0)],
                self.pick([Cond::FloatEq, Cond::FloatLt, Cond::FloatLe]),
            )
        } else {
            (
                [self.int(depth), self.int(0)],
                self.pick([Cond::Eq, Cond::Lt, Cond::Le, Cond::Below]),
            )
        }
    }

    fn truth(&mut self, depth: u32) -> Val {
        let (args, cond) = self.comparison(depth);
        self.out.emit(Op::Compare, &args, cond as usize)
    }

    fn unbox(&mut self, op: Op, kind: Kind, depth: u32) -> Val {
        let boxed = self.object(kind, depth);
        self.out.emit(op, &[boxed], 0)
    }

    fn positive(&mut self) -> Val {
        let (zero, divisor) = (self.out.int(0), self.int(0));
        self.out
            .emit(Op::Guard, &[zero, divisor], Cond::Lt as usize);
        divisor
    }

    fn int(&mut self, depth: u32) -> Val {
        use Op::*;
        let Some(depth) = depth.checked_sub(1) else {
            let constant = some_int(self.random);
            return if self.random.bool() {
                self.out.int(constant)
            } else {
                self.unbox(UnboxInt, Kind::Int, 0)
            };
        };
        let (op, args) = match self.random.u8(..24) {
            0..6 => (
                self.pick([IntAdd, IntSub, IntMul]),
                vec![self.int(depth), self.int(depth)],
            ),
            6..11 => (
                self.pick([Add, Sub, Mul, MulHigh, And, And, Or, Xor]),
                vec![self.int(depth), self.int(depth)],
            ),
            11..14 => (
                self.pick([FloorDiv, FloorMod, FloorMod]),
                vec![self.int(depth), self.positive()],
            ),
            14..17 => {
                let (op, word, count) = (
                    self.pick([ShiftLeft, ShiftRight, ShiftRight, ShiftRightUnsigned]),
                    self.int(depth),
                    self.int(0),
                );
                (op, vec![word, self.with(And, count, 63)])
            }
            17 => (
                WideMod,
                vec![self.int(depth), self.int(depth), self.positive()],
            ),
            18 => return self.truth(depth),
            19 => {
                let float = self.float(depth);
                let [low, high] = [-9e18f64, 9e18]
                    .map(|bound| self.out.emit(Float, &[], bound.to_bits() as usize));
                self.out.emit(Guard, &[low, float], Cond::FloatLt as usize);
                self.out.emit(Guard, &[float, high], Cond::FloatLt as usize);
                (Truncate, vec![float])
            }
            20 => {
                let wide = self.object(Kind::Any, depth);
                (
                    Xor,
                    [UnboxLow, UnboxHigh]
                        .map(|op| self.out.emit(op, &[wide], 0))
                        .into(),
                )
            }
            21 => return self.unbox(UnboxBool, Kind::Any, depth),
            22 => return self.unbox(UnboxUnsigned, Kind::Int, depth),
            _ => return self.unbox(UnboxInt, Kind::Int, depth),
        };
        self.out.emit(op, &args, 0)
    }

    fn float(&mut self, depth: u32) -> Val {
        use Op::*;
        let Some(depth) = depth.checked_sub(1) else {
            let constant = self.pick(FLOATS).to_bits() as usize;
            let is_constant = self.random.u8(..4) == 0;
            return if is_constant {
                self.out.emit(Float, &[], constant)
            } else {
                self.unbox(UnboxFloat, Kind::Float, 0)
            };
        };
        let (op, args) = match self.random.u8(..12) {
            0..7 => (
                self.pick([FloatAdd, FloatSub, FloatMul, FloatDiv]),
                vec![self.float(depth), self.float(depth)],
            ),
            7 => (CallFloat, vec![self.float(depth), self.float(0)]),
            8 => (Sqrt, vec![self.float(depth)]),
            9 => return self.unbox(UnboxFloat, Kind::Float, depth),
            _ => (ToFloat, vec![self.int(depth)]),
        };
        self.out.emit(
            op,
            &args,
            if op == CallFloat {
                angle as *const () as usize
            } else {
                0
            },
        )
    }
}

/// Puts a value in a cell, and gives what was there.
unsafe extern "C" fn exchange(_: *mut Thread, args: *const Value, count: usize) -> u64 {
    // SAFETY: a leaf is given that many live values.
    let args = unsafe { std::slice::from_raw_parts(args, count) };
    args[0]
        .exact::<CellObject>()
        .unwrap()
        .0
        .replace(args[1].clone())
        .into_bits()
}

/// Gives its first argument, and fails if that is `None`.
unsafe extern "C" fn first(_: *mut Thread, args: *const Value, _: usize) -> u64 {
    // SAFETY: as above.
    unsafe { &*args }
        .given()
        .map_or(0, |value| value.clone().into_bits())
}
