"""Count and time the calls of a program. `pstats` shows what is found."""

import _lsprof
import importlib.machinery
import importlib.util
import marshal
import os
import profile
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

__all__ = ["run", "runctx", "Profile"]


def label(code: Any) -> tuple[str, int, str]:
    """Return the file, line and name by which `pstats` knows a function."""
    if isinstance(code, str):
        return "~", 0, code
    return code.co_filename, code.co_firstlineno, code.co_name


class Profile(_lsprof.Profiler):
    """A profiler that measures while it is enabled, as it is in a `with` block."""

    def __enter__(self) -> Self:
        self.enable()
        return self

    def __exit__(self, *details: object) -> None:
        self.disable()

    def run(self, cmd: Any) -> Self:
        """Profile a statement, in the namespace of `__main__`."""
        names = vars(sys.modules["__main__"])
        return self.runctx(cmd, names, names)

    def runctx(self, cmd: Any, globals: Any, locals: Any) -> Self:
        """Profile a statement, in these namespaces."""
        self.enable()
        try:
            exec(cmd, globals, locals)
        finally:
            self.disable()
        return self

    def runcall(self, func: Any, /, *args: Any, **kw: Any) -> Any:
        """Profile one call, and return its result."""
        self.enable()
        try:
            return func(*args, **kw)
        finally:
            self.disable()

    def create_stats(self) -> None:
        """Stop measuring, and fill in `stats`."""
        self.disable()
        self.snapshot_stats()

    def snapshot_stats(self) -> None:
        """Fill in `stats` with what has been measured so far."""
        totals: dict[Any, tuple[Any, ...]] = {}
        callers: dict[Any, dict[Any, tuple[Any, ...]]] = {}
        for entry in self.getstats():
            function = label(entry.code)
            calls, outermost, own, whole = _figures(entry)
            _accumulate(totals, function, (outermost, calls, own, whole))
            for call in entry.calls or ():
                of_callee = callers.setdefault(label(call.code), {})
                _accumulate(of_callee, function, _figures(call))
        self.stats = {
            function: (*figures, callers.get(function, {}))
            for function, figures in totals.items()
        }

    def print_stats(self, sort: Any = -1) -> None:
        """Print a table, sorted by one key or a tuple of them."""
        import pstats

        keys = sort if isinstance(sort, tuple) else (sort,)
        source: Any = self
        pstats.Stats(source).strip_dirs().sort_stats(*keys).print_stats()

    def dump_stats(self, file: Any) -> None:
        """Write the figures to a file that `pstats.Stats` can read."""
        self.create_stats()
        with open(file, "wb") as output:
            marshal.dump(self.stats, output)


def _figures(entry: Any) -> tuple[int, int, float, float]:
    outermost = entry.callcount - entry.reccallcount
    return entry.callcount, outermost, entry.inlinetime, entry.totaltime


def _accumulate(table: dict[Any, Any], key: Any, figures: tuple[Any, ...]) -> None:
    """Several code objects can have one label."""
    earlier = table.get(key, (0, 0, 0, 0))
    table[key] = tuple(a + b for a, b in zip(earlier, figures, strict=True))


_runner: Any = vars(profile)["_Utils"](Profile)


def run(statement: Any, filename: Any = None, sort: Any = -1) -> None:
    """Profile a statement in `__main__`, and print the figures or write them to a file."""
    _runner.run(statement, filename, sort)


def runctx(
    statement: Any, globals: Any, locals: Any, filename: Any = None, sort: Any = -1
) -> None:
    """Do as `run` does, in these namespaces."""
    _runner.runctx(statement, globals, locals, filename, sort)


def _parser() -> Any:
    import optparse
    import pstats

    parser = optparse.OptionParser(
        usage="cProfile.py [-o FILE] [-s KEY] (-m module | script) [arg] ..."
    )
    parser.disable_interspersed_args()
    parser.add_option("-o", "--outfile", help="write the figures to this file")
    keys = sorted(pstats.Stats.sort_arg_dict_default)
    parser.add_option("-s", "--sort", choices=keys, default=2, help="sort by this key")
    parser.add_option("-m", dest="module", action="store_true", help="run a module")
    return parser


def _load_script(path: str) -> tuple[Any, dict[str, Any]]:
    """Its code, and the namespace of a new `__main__`."""
    sys.path.insert(0, os.path.dirname(path))
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    spec = importlib.machinery.ModuleSpec("__main__", None, origin=path)
    module = sys.modules["__main__"] = importlib.util.module_from_spec(spec)
    vars(module).update(__file__=path, __package__=None, __cached__=None)
    return code, vars(module)


def main() -> None:
    parser = _parser()
    options, sys.argv[:] = parser.parse_args()
    if not sys.argv:
        parser.print_usage()
        sys.exit(2)

    # The program may change its folder.
    output = options.outfile and os.path.abspath(options.outfile)
    if options.module:
        import runpy

        code = "run_module(name, run_name='__main__')"
        names = {"run_module": runpy.run_module, "name": sys.argv[0]}
    else:
        code, names = _load_script(sys.argv[0])

    try:
        runctx(code, names, None, output, options.sort)
    except BrokenPipeError as error:
        # A reader such as `head` has gone, and the last flush must not complain again.
        sys.stdout = None
        sys.exit(error.errno)


if __name__ == "__main__":
    main()
