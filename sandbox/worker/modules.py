"""Imports for a child that can open no file: it asks by name, and the supervisor sends the compiled module.

A C extension cannot be sent. A child can import one only if its library was loaded before the fork.
"""

import ctypes
import importlib
import marshal
import os
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader, SourcelessFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

ASK = b"import "
LENGTH_BYTES = 4
# Loading every extension would slow each start and each fork, so the rest wait until a child asks for one.
COMMON_EXTENSIONS = ("_bisect", "_heapq", "_queue", "_random", "_sha2", "array", "binascii", "math", "unicodedata")

_libraries: dict[str, ctypes.PyDLL] = {}  # by path; filled in the supervisor, and inherited by its children


class ExtensionNotLoadedError(Exception):
    """The child needs a C extension that only a child forked after `Library.load_extensions` can have."""


class Library:
    """The supervisor's end. It supplies the standard library and numpy, and nothing else."""

    def __init__(self) -> None:
        self.numpy_path = list(sys.modules["numpy"].__path__)
        self.extensions_loaded = False
        self.answer = lru_cache(maxsize=1024)(self._answer)
        for name in COMMON_EXTENSIONS:
            with suppress(ImportError):
                importlib.import_module(name)

    def load_extensions(self) -> None:
        """Maps the libraries without importing them, so that no module's own set-up runs in the supervisor."""
        standard = (path for folder in sys.path for path in Path(folder).glob("*.so"))
        of_numpy = (path for folder in self.numpy_path for path in Path(folder).rglob("*.so"))
        for path in (*standard, *of_numpy):
            with suppress(OSError):  # a child that imports this one gets an ImportError
                _libraries[str(path)] = ctypes.PyDLL(str(path))
        self.extensions_loaded = True

    def _answer(self, name: str) -> bytes:
        found = None
        with suppress(ImportError, KeyError, OSError, SyntaxError, ValueError):
            found = self._describe(name)
        body = marshal.dumps(found)
        return len(body).to_bytes(LENGTH_BYTES) + body

    def _describe(self, name: str) -> tuple[str | None, list[str] | None, CodeType | None] | None:
        """The module's file, its folders if it is a package, and its code unless it is an extension."""
        spec = self._find(name)
        if spec and isinstance(spec.loader, SourceFileLoader | SourcelessFileLoader):
            return spec.origin, spec.submodule_search_locations, spec.loader.get_code(name)
        if spec and isinstance(spec.loader, ExtensionFileLoader):
            if not self.extensions_loaded and name not in sys.modules:
                raise ExtensionNotLoadedError
            return spec.origin, None, None
        return None

    def _find(self, name: str) -> ModuleSpec | None:
        """Only the name comes from the child, and it cannot spell a path or `site-packages`."""
        package, _, last = name.rpartition(".")
        if not last.isidentifier() and not last.startswith("_sysconfigdata_"):
            return None
        if not package:
            return PathFinder.find_spec(name, sys.path)
        if package == "numpy":
            return PathFinder.find_spec(name, self.numpy_path)
        parent = self._find(package)
        if parent and parent.origin and parent.submodule_search_locations:
            return PathFinder.find_spec(name, parent.submodule_search_locations)
        return None


class SuppliedModules:
    """The child's end, which takes the place of the finder that searches folders."""

    def __init__(self, asks: int, answers: int) -> None:
        self.asks, self.answers = asks, answers

    def install(self) -> None:
        sys.meta_path[sys.meta_path.index(PathFinder)] = self

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not (name.isascii() and name.isprintable() and len(name) < 200) or not (found := self._ask(name)):
            return None
        file, folders, code = found
        loader = CompiledLoader(name, file, code) if code else LoadedExtension(name, file)
        return spec_from_file_location(name, file, loader=loader, submodule_search_locations=folders)

    def _ask(self, name: str) -> tuple[str, list[str] | None, CodeType | None] | None:
        # If the time limit interrupted this, the rest of the answer would be taken for the next request.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
            os.write(self.asks, ASK + name.encode() + b"\n")
            body = self._read(int.from_bytes(self._read(LENGTH_BYTES)))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        return marshal.loads(body)  # type: ignore[no-any-return]

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (piece := os.read(self.answers, size - len(data))):
                raise ImportError("the supervisor is gone")
            data += piece
        return data


class LoadedExtension(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        try:
            return super().create_module(spec)
        except ImportError:
            if self.path not in _libraries:
                raise
        # glibc finds a loaded library by its path, but musl opens the file again. So do what Python would do next.
        initialise = _libraries[self.path][f"PyInit_{spec.name.rpartition('.')[2]}"]
        initialise.restype = ctypes.c_void_p
        made = ctypes.cast(initialise(), ctypes.py_object).value
        if isinstance(made, ModuleType):
            return made
        from_definition = ctypes.pythonapi["PyModule_FromDefAndSpec2"]
        from_definition.restype = ctypes.py_object
        module: ModuleType = from_definition(ctypes.py_object(made), ctypes.py_object(spec), sys.api_version)
        return module


class CompiledLoader(SourcelessFileLoader):
    def __init__(self, name: str, file: str, code: CodeType) -> None:
        super().__init__(name, file)
        self.code = code

    def exec_module(self, module: ModuleType) -> None:
        exec(self.code, vars(module))
