"""Starts `importlib`, and keeps it in step with the native importer."""

import _imp
import sys

import _importer
from _embedded import (
    LIBRARY_FOLDER,
    embedded_names,
    embedded_source,
    find_embedded,
    load_embedded,
    within_library,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LOADING_STEPS = ("get_data", "source_to_code")
_NEEDED_BY_SETUP = (
    "_thread",
    "_warnings",
    "_weakref",
    "_minipy.system",
    "_unnamed_types",
)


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
        stem = f"{LIBRARY_FOLDER}/{name.replace('.', '/')}"
        return f"{stem}/__init__.py" if self.is_package(name) else f"{stem}.py"

    def get_source(self, name: str) -> str:
        return str(embedded_source(name).decode())

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def get_resource_reader(self, name: str) -> Any:
        return external.FileLoader(name, self.get_filename(name)).get_resource_reader()

    def get_code(self, name: str) -> Any:
        source = embedded_source(name)
        return compile(source, self.get_filename(name), "exec", dont_inherit=True)


class LibraryFolder:
    """The finder for the `__path__` of a package of the library."""

    def __init__(self, path: str) -> None:
        if (rest := within_library(path)) is None:
            raise ImportError("not a folder of the embedded library", path=path)
        self._package = rest.strip("/").replace("/", ".")

    @staticmethod
    def find_spec(name: str, target: Any = None) -> Any:
        if find_embedded(name) is None:
            return None
        spec = bootstrap.ModuleSpec(name, _LOADER, origin=_LOADER.get_filename(name))
        spec.has_location = True
        if _LOADER.is_package(name):
            spec.submodule_search_locations = [spec.origin.removesuffix("/__init__.py")]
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
        if _importer.can_be_shadowed(name):
            shadow = external.PathFinder.find_spec(name, path, target)
            if shadow and shadow.origin:
                return shadow
        return LibraryFolder.find_spec(name)


class ModuleLock:
    """Takes the native importer's lock of a module, in place of `importlib`'s own."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        self._is_held = _importer.acquire_lock(self._name)

    def __exit__(self, *details: object) -> None:
        if self._is_held:
            _importer.release_lock(self._name)


def _open_archive(path: str) -> Any:
    if external._path_isdir(path or "."):
        raise ImportError("not a Zip file", path=path)
    return __import__("zipimport").zipimporter(path)


def is_customized() -> bool:
    return sys.meta_path != _FINDERS or sys.path_hooks != _PATH_HOOKS


def find_and_load(name: str) -> Any:
    """Gives `None` if there is no such module, for the native importer to say why."""
    try:
        return bootstrap._find_and_load(name, bootstrap._gcd_import)
    except ModuleNotFoundError as error:
        if error.name != name or error.msg != f"No module named {name!r}":
            raise
        return None


def add_spec(name: str) -> None:
    """Describes a module that the native importer found."""
    module = sys.modules[name]
    file = vars(module).get("__file__")
    folders = vars(module).get("__path__")
    if name in sys.builtin_module_names:
        spec = bootstrap.BuiltinImporter.find_spec(name)
    elif file is None:
        spec = bootstrap.ModuleSpec(name, None, is_package=folders is not None)
    elif within_library(file):
        spec = LibraryFolder.find_spec(name)
    else:
        spec = external.spec_from_file_location(name, file)
    if spec is not None:
        spec.submodule_search_locations = folders
        spec._initializing = _importer.is_being_imported(name)
        bootstrap._init_module_attrs(spec, module)


def _get_code(loader: Any, name: str) -> Any:
    """Uses minipy's bytecode cache, unless the loader has its own way to read or compile."""
    path = loader.get_filename(name)
    steps = [
        getattr(getattr(loader, step), "__func__", None) for step in _LOADING_STEPS
    ]
    if steps == _USUAL_STEPS and isinstance(path, str):
        return _importer.compile_file(path)
    return loader.source_to_code(loader.get_data(path), path)


def run_compiled(path: str) -> None:
    """Runs a `.pyc` file as the main program."""
    names = vars(sys.modules["__main__"])
    loader = external.SourcelessFileLoader("__main__", path)
    names.update(__file__=path, __cached__=None, __loader__=loader)
    try:
        code = loader.get_code("__main__")
    except ImportError:
        raise RuntimeError("Bad magic number in .pyc file") from None
    exec(code, names)


def _connect() -> None:
    # Nothing may be imported while `_setup` walks `sys.modules`.
    for name in _NEEDED_BY_SETUP:
        __import__(name)
    bootstrap._setup(sys, _imp)
    bootstrap._bootstrap_external = external
    bootstrap._ModuleLockManager = ModuleLock
    external._set_bootstrap_module(bootstrap)
    external.SourceFileLoader.get_code = _get_code


def _is_alias(name: str, module: Any) -> bool:
    """As `os.path` is of `posixpath`, and `__mp_main__` of `__main__`."""
    own_name = vars(module).get("__name__")
    return own_name != name and sys.modules.get(own_name or name) is module


def _describe_loaded_modules() -> None:
    for name, module in list(sys.modules.items()):
        if not isinstance(module, type(sys)) or vars(module).get("__spec__"):
            continue
        if name == "__main__":
            module.__loader__ = _main_loader(vars(module).get("__file__", "<stdin>"))
        elif not _is_alias(name, module):
            add_spec(name)


def _main_loader(file: str) -> Any:
    if file == "<stdin>":
        return bootstrap.BuiltinImporter
    return external.SourceFileLoader("__main__", file)


_LOADER = LibraryLoader()
bootstrap = _start("_frozen_importlib", "importlib._bootstrap")
external = _start("_frozen_importlib_external", "importlib._bootstrap_external")
_connect()

_USUAL_STEPS = [getattr(external.SourceFileLoader, step) for step in _LOADING_STEPS]
_FINDERS = [
    bootstrap.BuiltinImporter,
    bootstrap.FrozenImporter,
    LibraryFinder,
    external.PathFinder,
]
_PATH_HOOKS = [
    LibraryFolder,
    _open_archive,
    external.FileFinder.path_hook(*external._get_supported_file_loaders()),
]
sys.meta_path = _FINDERS.copy()
sys.path_hooks = _PATH_HOOKS.copy()
sys.path_importer_cache = {}
_describe_loaded_modules()
