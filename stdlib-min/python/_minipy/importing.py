"""Starts `importlib`, and keeps it in step with the native importer."""

import sys

import _imp
from _runtime import embedded_names, embedded_source, find_embedded, load_embedded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LIBRARY = "<minipy>"


def _start(name: str, source: str) -> Any:
    module = sys.modules[name] = type(sys)(name)
    load_embedded(source, vars(module))
    return module


class LibraryLoader:
    """Loads the standard library, which is inside the executable."""

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        load_embedded(module.__spec__.name, vars(module))

    def is_package(self, name: str) -> bool:
        return bool(find_embedded(name))

    def get_filename(self, name: str) -> str:
        return f"{_LIBRARY}/{name.replace('.', '/')}{'/__init__' if find_embedded(name) else ''}.py"

    def get_source(self, name: str) -> str:
        return str(embedded_source(name).decode())

    def get_code(self, name: str) -> Any:
        return compile(
            embedded_source(name), self.get_filename(name), "exec", dont_inherit=True
        )


class LibraryFolder:
    """The finder for the `__path__` of a package of the library."""

    def __init__(self, path: str) -> None:
        if not path.startswith(_LIBRARY):
            raise ImportError("not a folder of the embedded library", path=path)
        self._package = path.removeprefix(_LIBRARY).strip("/").replace("/", ".")

    @staticmethod
    def find_spec(name: str, target: Any = None) -> Any:
        if find_embedded(name) is None:
            return None
        spec = bootstrap.ModuleSpec(name, _LOADER, origin=_LOADER.get_filename(name))
        spec.has_location, spec.submodule_search_locations = (
            True,
            [spec.origin.rpartition("/")[0]] if find_embedded(name) else None,
        )
        return spec

    def iter_modules(self, prefix: str = "") -> Any:
        for name in embedded_names():
            package, _, leaf = name.rpartition(".")
            if package == self._package:
                yield prefix + leaf, find_embedded(name)


class LibraryFinder:
    """Puts the library after the modules on `sys.path`, and before its namespace packages."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if "." in name or find_embedded(name) is None:
            return None
        # Searching an archive would need `zipimport` itself.
        shadow = (
            None
            if name == "zipimport"
            else external.PathFinder.find_spec(name, path, target)
        )
        return shadow if shadow and shadow.origin else LibraryFolder.find_spec(name)


def _open_archive(path: str) -> Any:
    if external._path_isdir(path or "."):
        raise ImportError("not a Zip file", path=path)
    return __import__("zipimport").zipimporter(path)


def _is_archive(entry: str) -> bool:
    return entry.endswith((".zip", ".pyz", ".whl")) or hasattr(
        sys.path_importer_cache.get(entry), "archive"
    )


def is_customized() -> bool:
    return (sys.meta_path, sys.path_hooks) != _USUAL or any(
        _is_archive(str(entry)) for entry in sys.path
    )


def find_and_load(name: str) -> Any:
    try:
        return bootstrap._find_and_load(name, bootstrap._gcd_import)
    except ModuleNotFoundError as error:
        if error.name != name or error.msg != f"No module named {name!r}":
            raise
        return None


def add_spec(name: str) -> None:
    """Describes a module that the native importer found."""
    module = sys.modules[name]
    file, folders = vars(module).get("__file__"), vars(module).get("__path__")
    if name in sys.builtin_module_names:
        spec = bootstrap.BuiltinImporter.find_spec(name)
    elif file is None:
        spec = bootstrap.ModuleSpec(name, None, is_package=folders is not None)
    elif file.startswith(_LIBRARY):
        spec = LibraryFolder.find_spec(name)
    else:
        spec = external.spec_from_file_location(name, file)
    if spec is not None:
        spec.submodule_search_locations = folders
        bootstrap._init_module_attrs(spec, module)


def _has_no_statistics(self: Any, path: str) -> Any:
    """Keeps `importlib` from the files in `__pycache__`, which are not in CPython's format."""
    raise OSError


_LOADER = LibraryLoader()
bootstrap = _start("_frozen_importlib", "importlib._bootstrap")
external = _start("_frozen_importlib_external", "importlib._bootstrap_external")
# Nothing may be imported while `_setup` walks `sys.modules`.
for _name in (
    "_thread",
    "_warnings",
    "_weakref",
    "_minipy.system",
    "_minipy.namespace",
):
    __import__(_name)
bootstrap._setup(sys, _imp)
bootstrap._bootstrap_external = external
external._set_bootstrap_module(bootstrap)
external.SourceFileLoader.path_stats = _has_no_statistics
_USUAL = (
    [
        bootstrap.BuiltinImporter,
        bootstrap.FrozenImporter,
        LibraryFinder,
        external.PathFinder,
    ],
    [
        LibraryFolder,
        _open_archive,
        external.FileFinder.path_hook(*external._get_supported_file_loaders()),
    ],
)
vars(sys).update(
    meta_path=_USUAL[0].copy(), path_hooks=_USUAL[1].copy(), path_importer_cache={}
)
for _name, _module in list(sys.modules.items()):
    if (
        isinstance(_module, type(sys))
        and _name != "__main__"
        and vars(_module).get("__spec__") is None
    ):
        add_spec(_name)
