"""The worker's first code, run with `python -c`. The rest arrives on standard input, so no project file is read."""

import binascii
import importlib
import json
import marshal
import sys
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from types import CodeType


class ShippedModules(SourceLoader):
    def __init__(self, modules: dict[str, str], compiled: bool) -> None:
        self.modules, self.compiled = modules, compiled
        self.paths = {path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path in modules}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.paths else None

    def get_filename(self, name: str) -> str:
        return self.paths[name]

    def get_data(self, path: str) -> bytes:
        return b"" if self.compiled else self.modules[path].encode()

    def get_code(self, name: str) -> CodeType | None:
        if not self.compiled:
            return super().get_code(name)
        code: CodeType = marshal.loads(binascii.a2b_base64(self.modules[self.paths[name]]))
        return code


if __name__ == "__main__":
    bundle = json.loads(sys.stdin.buffer.readline())
    sys.meta_path.insert(0, ShippedModules(bundle["modules"], bundle["compiled"]))
    importlib.import_module("twin.sandbox.worker.supervisor").main(**bundle["settings"])
