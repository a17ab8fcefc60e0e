//! What is left of a loop once it is optimized. A lost optimization fails here, with no stopwatch.

mod common;

use std::collections::HashMap;

use common::{minipy, text};
use minipy_tier2::ir::{Effect, Form, Op, Trace, verify};
use minipy_tier2::optimize::insert_counts;

/// The title and the listing of each optimized trace of a program, in the order of compiling.
fn listings(program: &str) -> Vec<(String, String)> {
    let flags = ["--tier2-threshold=30", "--tier2-dump=optimized"];
    let output = minipy().args(flags).args(["-c", program]).output().unwrap();
    let dump = text(&output.stderr);
    assert!(output.status.success(), "{dump}");

    let sections = dump.split("-- optimized: ").skip(1);
    let sections = sections.map(|section| section.split_once('\n').unwrap());
    sections
        .map(|(title, listing)| (title.into(), listing.into()))
        .collect()
}

/// `for i in range(turns): body`, in a function where `x` is a float and `n` an integer.
fn hot_loop(definitions: &str, body: &str, turns: usize) -> String {
    format!(
        "{definitions}\ndef hot(x, n):\n    for i in range({turns}):\n        {body}\nhot(0.5, 3)"
    )
}

/// The optimized trace of that loop, once it is hot.
fn listing(definitions: &str, body: &str) -> String {
    let all = listings(&hot_loop(definitions, body, 1000));
    let is_wanted = |title: &str| title.contains("hot line") && !title.contains("side exit");
    let (_, listing) = all.iter().rfind(|(title, _)| is_wanted(title)).unwrap();
    listing.clone()
}

/// What a program does once it has settled: the last version of each line, with all its side traces. What
/// follows a countdown is left out, since a side trace has taken its place.
fn steady_state(program: &str) -> Vec<Op> {
    let all = listings(program);
    let mut last_versions = HashMap::new();
    for (title, _) in all.iter().filter(|(title, _)| title.starts_with("version")) {
        last_versions.insert(title.split_once(" of ").unwrap().1, title);
    }
    assert!(!last_versions.is_empty(), "{program}");

    let mut ops = Vec::new();
    for (title, listing) in &all {
        if last_versions
            .values()
            .any(|version| title.ends_with(*version))
        {
            let trace: Trace = listing.parse().unwrap();
            let code = trace.code.iter().map(|ins| ins.op);
            ops.extend(code.take_while(|&op| op != Op::Countdown));
        }
    }
    ops
}

/// Nothing is made, no frame is written out, and no float is boxed.
#[track_caller]
fn stays_virtual(definitions: &str, body: &str) {
    let ops = steady_state(&hot_loop(definitions, body, 10_000));
    assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}: {ops:?}");
    assert_eq!(count(&ops, &[Op::BoxFloat, Op::Jump]), 0, "{body}: {ops:?}");
}

/// What each turn of that loop does.
fn residual(definitions: &str, body: &str) -> Vec<Op> {
    let listing = listing(definitions, body);
    let trace: Trace = listing.parse().unwrap();
    verify(&trace, Form::Residual).unwrap();

    let turn = &trace.code[trace.loop_head().unwrap_or(0)..];
    turn.iter()
        .map(|ins| ins.op)
        .filter(|op| op.effect() != Effect::Constant)
        .collect()
}

fn count(ops: &[Op], wanted: &[Op]) -> usize {
    ops.iter().filter(|op| wanted.contains(op)).count()
}

/// A frame that is built has its depth stored.
const ALLOCATIONS_AND_CALLS: &[Op] = &[
    Op::New,
    Op::NewGenerator,
    Op::Store32,
    Op::CallLeaf,
    Op::CallQuery,
    Op::CallUpdate,
    Op::Step,
];

#[test]
fn a_listing_names_fields_shapes_and_helpers() {
    let definitions = "class P:\n def __init__(self): self.rows = [{0: 1}]\np = P()";
    let listing = listing(definitions, "n = p.rows[0][0] * p.rows");
    for name in ["#P@", "#.rows@", "#list ", "#list.length", "#binary:Mul"] {
        assert!(listing.contains(name), "no {name} in {listing}");
    }
}

#[test]
fn the_attributes_and_methods_of_a_class_are_constants() {
    let definitions = "class C:\n STEP = 2\n @classmethod\n def twice(cls, n): return n * cls.STEP";
    let ops = residual(definitions, "n = C.twice(i) + C.STEP");
    assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{ops:?}");
}

#[test]
fn changing_a_dict_a_set_or_a_deque_leaves_attributes_hoisted() {
    let definitions = "import collections, math\n\
        class P:\n def __init__(self): self.scale = 2.0\np = P()\n\
        table, members, queue = {}, set(), collections.deque()";
    for call in [
        "table.pop(i, None)",
        "members.discard(i)",
        "queue.append(i)",
        "math.erf(x)",
        "'a b'.split()",
    ] {
        let ops = residual(definitions, &format!("{call}; x += p.scale"));
        assert_eq!(count(&ops, &[Op::CallQuery, Op::CallUpdate]), 1, "{call}");
        assert_eq!(count(&ops, &[Op::CallLeaf, Op::LoadObj]), 0, "{call}");
    }
}

#[test]
fn assigning_a_variable_to_itself_leaves_nothing() {
    assert_eq!(residual("", "x = x"), residual("", "pass"));
}

#[test]
fn calling_a_small_function_on_floats_allocates_nothing_and_builds_no_frame() {
    let ops = residual(
        "def mix(a, b):\n    c = a * b\n    return c + 0.25",
        "x = mix(x, 0.5) - mix(0.1, x)",
    );
    assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0);
    assert_eq!(count(&ops, &[Op::FloatMul]), 2);
    assert_eq!(
        count(&ops, &[Op::BoxFloat, Op::UnboxFloat, Op::StoreObj]),
        0
    );
}

#[test]
fn temporary_objects_and_tuples_are_never_made() {
    let class = "class V:\n def __init__(self, x): self.x = x\n \
        def __add__(self, other): return V(self.x + other.x)";
    let function = "def pair(a): return a, a + 1";
    for (definitions, body) in [
        (class, "x = (V(x) + V(1.0)).x"),
        (function, "x, y = pair(x)"),
    ] {
        let ops = residual(definitions, body);
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}");
    }
}

#[test]
fn special_methods_and_forwarded_arguments_are_inlined() {
    let definitions = "class Bag:\n def __len__(self): return 2\n def __contains__(self, n): return n > 2\nbag = Bag()\n\
        def add(a, b): return a + b\ndef forward(*args, **keywords): return add(*args, **keywords)";
    for body in [
        "n = len(bag) + (i in bag) + (not bag)",
        "n = forward(i, 1)",
        "n = bag.__class__ is Bag",
        "n = min(n, i, 7)",
    ] {
        let ops = residual(definitions, body);
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}");
    }
}

#[test]
fn text_output_and_heaps_need_no_interpreter() {
    let definitions = "import heapq\nheap, source = [], (k for k in range(5000))";
    for body in [
        "s = 'a'; s += str(i)",
        "print(i)",
        "heapq.heappush(heap, i)",
        "a, *b = i, n",
        "n = next(source)",
    ] {
        let ops = residual(definitions, body);
        assert_eq!(count(&ops, &[Op::Step]), 0, "{body}");
    }
}

#[test]
fn a_store_that_is_overwritten_is_gone() {
    assert_eq!(residual("", "y = x; y = i"), residual("", "y = i"));
}

#[test]
fn what_a_loop_does_not_change_is_loaded_and_checked_once() {
    let definitions =
        "class P:\n def __init__(self):\n  self.scale, self.rows = 2.0, [[1.0] * 1000]\np = P()";
    let ops = residual(definitions, "x += p.scale * p.rows[0][i]");
    assert_eq!(
        count(&ops, &[Op::LoadObj, Op::GuardShape, Op::GuardLastingShape]),
        0
    );
    assert_eq!(count(&ops, &[Op::LoadItem]), 0);
    // These two are the range's, and none is a list's.
    assert_eq!(count(&ops, &[Op::LoadInt]), 2);
    assert_eq!(count(&ops, &[Op::LoadDouble]), 1);
}

#[test]
fn a_masked_integer_needs_no_check_for_overflow() {
    let ops = residual("", "n = (n & 0xFFFF) * 31 + (i & 255)");
    assert_eq!(count(&ops, &[Op::IntMul, Op::IntAdd]), 0);
}

#[test]
fn wide_products_make_no_big_integer() {
    for body in [
        "n = (n * 0x9E3779B97F4A7C15 + i) & 0xFFFFFFFFFFFFFFFF",
        "n = (n * n + i) % (2**61 - 1)",
    ] {
        let ops = residual("", body);
        assert_eq!(
            count(&ops, ALLOCATIONS_AND_CALLS) + count(&ops, &[Op::BoxWide, Op::BoxUnsigned]),
            0,
            "{body}"
        );
    }
}

#[test]
fn these_idioms_call_nothing_and_allocate_nothing() {
    for (definitions, body) in [
        (
            "from array import array\na = array('d', [1]) * 1000",
            "a[i] += a[i - 1] * x",
        ),
        (
            "data = bytearray(1000)",
            "data[i] = data[i - 1] ^ len(data) & 255",
        ),
        (
            "text = 'ab' * 500",
            "n += text[i].isdigit() + (text[i] in 'xy') + (text[i] == 'c')",
        ),
        (
            "def f(a, *rest, b=1): return a + rest[0]",
            "x = f(x, 1.0, b=2)",
        ),
        (
            "from collections import namedtuple\nP = namedtuple('P', 'a b')",
            "x = P(x, 1.0).a + P(b=x, a=i).b * 0.0",
        ),
        (
            "class C:\n def __enter__(s): pass\n def __exit__(s, *e): pass\nc = C()",
            "with c: x += 1",
        ),
        (
            "class K:\n def __init__(s, k): s.k = k\n def __lt__(s, o): return s.k < o.k",
            "n += K(i) < K(5000)",
        ),
        ("", "x = (lambda y: y * 0.5)(x) + divmod(i, 7)[1]"),
    ] {
        let ops = residual(definitions, body);
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}");
    }
}

#[test]
fn the_common_functions_of_numbers_call_nothing() {
    for body in [
        "x = (x ** 2 + 1.0) ** 0.5 + x ** -1.5 * 0.0",
        "n = (i in range(8)) + (i in (2, 3)) + ((i, n) == (1, 2))",
        "x = min(abs(x - i), 3.0) + max(x, 0.5) * 0.0",
        "n = round(x) + math.floor(x) + abs(i - 500) + i ** 3",
    ] {
        let ops = residual("import math", body);
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}");
        assert_eq!(count(&ops, &[Op::CallFloat]), 0, "{body}");
    }
}

#[test]
fn dicts_and_sets_are_probed_inline_and_a_key_makes_no_tuple() {
    let definitions = "import collections\n\
        grid = {(a, b): 1 for a in range(8) for b in range(4)}\n\
        counts, names = collections.defaultdict(int), dict.fromkeys('ab', 1)\n\
        members = set(grid)";
    for body in [
        "n = grid[i & 7, n]",
        "counts[i & 7, 'a'] += 1",
        "n = names['ab'[i & 1]] + grid.get(i, 0)",
        "if (i & 7, n) in members: x += 1.0",
    ] {
        let ops = residual(definitions, body);
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{body}");
    }
    let ops = residual(definitions, "counts[i & 7] += 1");
    assert_eq!(count(&ops, &[Op::ProbeDict]), 1);
}

#[test]
fn recursion_calls_and_returns_and_writes_no_frame_out() {
    let fib = "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(22)";
    let walk = "def walk(tree):\n if tree is None: return 0\n left, item, right = tree\n \
        return walk(left) + item + walk(right)\n\
        tree = None\nfor n in range(14): tree = tree, n, tree\nwalk(tree)";
    for program in [fib, walk] {
        let ops = steady_state(program);
        assert!(
            ops.contains(&Op::Call) && ops.contains(&Op::Return),
            "{ops:?}"
        );
        assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{ops:?}");
        assert_eq!(count(&ops, &[Op::Jump, Op::GiveUp]), 0, "{ops:?}");
    }
}

#[test]
fn an_exception_that_is_caught_is_never_made() {
    let definitions = "class Odd(Exception): pass\ntable, row = {0: 1}, [1]\n\
        def half(n):\n if n & 1: raise Odd(n)\n return n // 2\n\
        def look(key): return table[key]";
    for statement in ["half(i)", "look(i & 1)", "row[i & 1]"] {
        let body = format!("try: n = {statement}\n        except Exception: x += 1.0");
        stays_virtual(definitions, &body);
    }
}

#[test]
fn nor_is_one_that_is_named_or_has_its_own_initializer() {
    let definitions = "class Odd(Exception):\n \
        def __init__(self, code):\n  super().__init__('odd')\n  self.code = code\n\
        def half(n):\n if n & 1: raise Odd(n)\n return n // 2";
    for handler in [
        "except Odd: x += 1.0",
        "except Odd as error: x += error.code + len(error.args)",
    ] {
        stays_virtual(definitions, &format!("try: n = half(i)\n        {handler}"));
    }
}

#[test]
fn the_inner_loop_of_a_matrix_product_neither_tags_nor_counts() {
    let program = "def product(a, b, c, size):\n for i in range(size):\n  for j in range(size):\n   \
        for k in range(size): c[i][j] += a[i][k] * b[k][j]\n\
        product(*([[0.5] * 40 for _ in range(40)] for _ in 'abc'), 40)";
    let all = listings(program);
    let is_inner = |(title, listing): &&(String, String)| {
        title.contains("product line 4") && listing.contains("Repeat")
    };
    let (_, listing) = all.iter().rfind(is_inner).unwrap();
    let lowered = insert_counts(&listing.parse().unwrap());
    let turn = &lowered.code[lowered.loop_head().unwrap()..];
    let ops: Vec<_> = turn.iter().map(|ins| ins.op).collect();

    assert!(count(&ops, &[Op::LoadDouble]) >= 2, "{lowered}");
    assert_eq!(count(&ops, &[Op::StorePacked]), 1, "{lowered}");
    let unwanted = [Op::BoxFloat, Op::UnboxFloat, Op::Retain, Op::Release];
    assert_eq!(count(&ops, &unwanted), 0, "{lowered}");
    assert_eq!(count(&ops, ALLOCATIONS_AND_CALLS), 0, "{lowered}");
}

#[test]
fn short_lists_and_folded_generators_are_never_made() {
    for body in [
        "x += sum(o * o for o in v)",
        "n += any(o > i % 4 for o in v)",
        "for dx, dy in [(0, 1), (1, 0)]: n += dx * i + dy",
        "for o in [i, n, 1]: x += o",
        "a, b = [x, i]",
    ] {
        stays_virtual("v = [1.5, 2.5, 0.5]", body);
    }
}

#[test]
fn objects_and_floats_stay_virtual_round_loops_and_through_side_traces() {
    let definitions = "class V:\n def __init__(self, x, y): self.x, self.y = x, y\n \
        def __add__(self, other): return V(self.x + other.x, self.y + other.y)\n\
        v = V(0.5, 1.5)\n\
        def triangle(n):\n total = 0.5\n for k in range(n): total += k\n return total";
    for body in [
        "p = (p if i else v) + v",
        "p = (p if i else v) + v\n        if i * i % 7 > 2: p = p + v",
        "x *= 0.5\n        for k in range(5): n += k",
        "x += triangle(i % 5 + 2)",
    ] {
        stays_virtual(definitions, body);
    }
}

#[test]
fn machine_code_grows_in_proportion_to_branches_and_receivers() {
    for (program, count) in [("many_branches", 20), ("many_receivers", 50)] {
        let size = |count: usize| {
            let arguments = [
                "--tier2-dump=asm".into(),
                format!("bench/programs/{program}.py"),
                count.to_string(),
            ];
            text(&minipy().args(arguments).output().unwrap().stderr)
                .lines()
                .count()
        };
        assert!(size(2 * count) * 10 < size(count) * 23, "{program}");
    }
}
