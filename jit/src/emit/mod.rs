//! Turns a lowered trace into machine code. Slow paths and exits go after the main line.

macro_rules! asm {
    ($emitter:expr; $($code:tt)*) => { dynasmrt::dynasm!($emitter.ops; .arch x64; $($code)*) };
}

mod arithmetic;
mod boxes;
mod calls;
mod conditions;
mod links;
mod memory;
mod moves;
mod powers;
mod shared;
mod tables;
mod versions;

use std::collections::BTreeMap;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use links::{LoopHead, WayOut};
use minipy_tier2::ExitLink;
use minipy_tier2::ir::{Ins, Op, Trace, Val};
pub use shared::SharedCode;
pub use versions::Entrance;

use crate::allocator::Allocator;
use crate::arena::Redirection;
use crate::stubs::Stub;

type Assembler = VecAssembler<X64Relocation>;

/// Code that is to come after the main line.
struct OutOfLine<'a> {
    label: DynamicLabel,
    /// The instruction that it is part of.
    owner: Val,
    emit: Box<dyn FnOnce(&mut Emitter<'a>) + 'a>,
}

struct Emitter<'a> {
    ops: Assembler,
    /// The address that the code will have.
    base: usize,
    shared: SharedCode,
    trace: &'a Trace,
    links: &'a [*const ExitLink],
    /// Those of the versions, by their entries, and this trace's own.
    entrances: &'a BTreeMap<usize, Entrance>,
    entrance: Entrance,
    allocator: Allocator<'a>,
    /// The instruction being emitted.
    current: Val,
    out_of_line: Vec<OutOfLine<'a>>,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    stubs: Vec<Box<Stub>>,
    last_way_out: Option<WayOut>,
    loop_head: Option<LoopHead>,
    starts: Vec<(usize, usize)>,
    /// A call has more values to keep than a record has room for.
    is_too_large: bool,
}

pub struct Assembled {
    pub code: Vec<u8>,
    #[expect(clippy::vec_box, reason = "code holds their addresses")]
    pub stubs: Vec<Box<Stub>>,
    /// The parent's jumps, which are to lead into this code.
    pub redirections: Vec<Redirection>,
    pub entrance: Entrance,
    /// As in [`minipy_tier2::MachineCode`].
    pub starts: Vec<(usize, usize)>,
}

/// The code for a trace, to be put at `base`. `ways_in` are the stubs of the exit that it continues.
/// `None` if it needs too many spill slots.
pub fn assemble(
    trace: &Trace,
    links: &[*const ExitLink],
    ways_in: &[Box<Stub>],
    entrances: &BTreeMap<usize, Entrance>,
    base: usize,
    shared: SharedCode,
) -> Option<Assembled> {
    let mut emitter = Emitter {
        ops: Assembler::new(0),
        base,
        shared,
        trace,
        links,
        entrances,
        entrance: Entrance::default(),
        allocator: Allocator::new(trace),
        current: Val(0),
        out_of_line: Vec::new(),
        stubs: Vec::new(),
        last_way_out: None,
        loop_head: None,
        starts: Vec::new(),
        is_too_large: false,
    };

    let redirections = emitter.enter_from(ways_in);
    for (val, ins) in trace.instructions() {
        emitter.start_code_for(val);
        emitter.instruction(ins);
        emitter.allocator.finish(val);
    }
    for piece in std::mem::take(&mut emitter.out_of_line) {
        emitter.start_code_for(piece.owner);
        asm!(emitter; =>piece.label);
        (piece.emit)(&mut emitter);
    }

    if emitter.is_too_large || emitter.allocator.has_overflowed() {
        return None;
    }
    Some(Assembled {
        code: emitter.ops.finalize().ok()?,
        stubs: emitter.stubs,
        redirections,
        entrance: emitter.entrance,
        starts: emitter.starts,
    })
}

impl<'a> Emitter<'a> {
    fn instruction(&mut self, ins: &Ins) {
        use Op::*;

        match ins.op {
            // These are where they are needed already, or are made there.
            Const | Int | Float | Thread | Input | InputOwned | InputInt | InputFloat => {}
            Bits | CarryObj | CarryInt | CarryFloat => {
                self.copy_of_first(ins);
            }
            Loop => self.start_loop(),
            Repeat => self.repeat(ins),
            Jump => self.jump(ins),
            Enter => self.enter(ins),
            Call => self.call_version(ins),
            Return => self.return_to_caller(ins),
            Leave | GiveUp => self.leave(ins),
            Poll => self.poll(ins),
            Countdown => self.countdown(ins),

            IntAdd | IntSub | IntMul | Add | Sub | Mul | Offset | And | Or | Xor => {
                self.word_operation(ins)
            }
            ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateLeft => self.shift(ins),
            Min | Max => self.extreme(ins),
            BitLength => self.bit_length(ins),
            MulHigh => self.mul_high(ins),
            WideMod => self.wide_mod(ins),
            FloorDiv | FloorMod => self.division(ins),
            FloatAdd | FloatSub | FloatMul | FloatDiv | FloatMin | FloatMax => {
                self.float_operation(ins)
            }
            FloatNeg | FloatAbs => self.change_sign(ins),
            MulAdd | MulSub => self.fused(ins),
            Power => self.power(ins),
            Sqrt => self.sqrt(ins),
            ToFloat => self.convert_to_float(ins),
            Truncate => self.truncate(ins),

            Compare => self.compare(ins),
            Guard | GuardNot => self.guard(ins),
            GuardShape | GuardLastingShape => self.guard_shape(ins),

            BoxInt => self.box_int(ins),
            BoxFloat => self.box_float(ins),
            BoxBool => self.box_bool(ins),
            BoxUnsigned | BoxWide => self.box_wide(ins),
            UnboxInt => self.unbox_int(ins),
            UnboxFloat => self.unbox_float(ins),
            UnboxBool => self.unbox_bool(ins),
            UnboxUnsigned | UnboxLow | UnboxHigh => self.unbox_word(ins),

            New => self.allocate(ins),
            NewItems => self.allocate_items(ins),
            NewGenerator => self.new_generator(ins),
            LoadObj | LoadInt | LoadFloat | LoadFrame | Load32 | Load8 => self.load(ins),
            LoadFixed | LoadFixedInt | LoadVolatile | LoadEntry | TakeObj => self.load(ins),
            Store | Store32 | Store8 | InitObj | InitRaw => self.store(ins),
            InitEmpty => self.store_empty(ins),
            LoadItem | TakeItem => self.load_item(ins),
            InitItem => self.store_item(ins),
            LoadPacked | LoadDouble => self.load_packed(ins),
            StorePacked => self.store_packed(ins),
            Retain | Release => self.count(ins),
            MakeRoom => self.make_room(ins),

            HashText => self.hash_text(ins),
            ProbeDict => self.probe_dict(ins),
            ProbeSet => self.probe_set(ins),

            Equal => self.equal(ins),
            CallFloat => self.call_float(ins),
            CallQuery | CallUpdate | CallLeaf => self.call_leaf(ins),
            Step => self.step(),

            At | LoadSlot | StoreLocal | StoreTemp | KillTemp | Function | PushFrame | PopFrame
            | PushGenerator | Sync | Discard | StoreObj | StoreItem | StoreEntry | Settle => {
                unreachable!("the trace is lowered")
            }
        }
    }

    /// That of the next byte to be emitted.
    fn address(&self) -> usize {
        self.base + self.ops.offset().0
    }

    fn start_code_for(&mut self, instruction: Val) {
        self.current = instruction;
        self.starts.push((self.address(), instruction.index()));
    }

    fn new_label(&mut self) -> DynamicLabel {
        self.ops.new_dynamic_label()
    }

    /// A label for code that is emitted after the main line. By then the allocator has moved on, so
    /// `emit` must not ask it anything.
    fn out_of_line(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let label = self.new_label();
        self.out_of_line.push(OutOfLine {
            label,
            owner: self.current,
            emit: Box::new(emit),
        });
        label
    }
}
