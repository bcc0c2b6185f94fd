"""The worker's first code, run with `python -c`. The rest arrives on standard input, so no project file is read."""

import importlib
import json
import sys
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader


class ShippedModules(SourceLoader):
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources
        self.paths = {path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path for path in sources}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.paths else None

    def get_filename(self, name: str) -> str:
        return self.paths[name]

    def get_data(self, path: str) -> bytes:
        return self.sources[path].encode()


if __name__ == "__main__":
    bundle = json.loads(sys.stdin.buffer.readline())
    sys.meta_path.insert(0, ShippedModules(bundle["sources"]))
    importlib.import_module("twin.sandbox.worker.supervisor").main(**bundle["settings"])
