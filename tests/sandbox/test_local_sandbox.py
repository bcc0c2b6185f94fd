import os
import shutil
import sys
from pathlib import Path

import numpy
import pytest

from tests.sandbox.harness import LANDLOCK_CALLS, linux_only, start_host, without_system_calls
from twin.errors import StopRunError
from twin.sandbox import bundle, open_sandbox
from twin.sandbox.worker import linux, macos, readable


def test_opening_starts_and_imports_nothing():
    code = "import sys; open_sandbox('local').close(); print('e2b' in sys.modules)"
    assert start_host(code).communicate() == ("False\n", "")


@linux_only
def test_a_kernel_without_landlock_confines_twins():
    code = f"print(run(open_sandbox('local').worker(), {f'import numpy.fft; open({__file__!r})'!r}))"
    assert start_host(code, without_system_calls(*LANDLOCK_CALLS)).communicate()[0].startswith("PermissionError")


@linux_only
def test_a_kernel_without_seccomp_is_refused():
    host = start_host("open_sandbox('local').worker()", without_system_calls(linux.PRCTL[linux.Kernel().machine]))
    last_line = host.communicate()[1].splitlines()[-1]
    assert "StopRunError" in last_line and "is not available" in last_line and "E2B" in last_line


@linux_only
@pytest.mark.parametrize(
    ("file", "old", "new", "leak"),
    [
        ("linux", "self.kernel.install_filter(self.filter)", "pass", "use sockets"),
        ("seccomp", '"getcwd": (79, 17)', '"openat": (257, 56)', "read files"),
        ("seccomp", '"getcwd": (79, 17)', '"newfstatat": (262, 79), "stat": (4, None)', "see which files exist"),
    ],
)
def test_the_self_test_notices_confinement_that_does_not_hold(monkeypatch, file, old, new, leak):
    path = f"twin/sandbox/worker/{file}.py"
    monkeypatch.setitem(bundle.sources(), path, bundle.sources()[path].replace(old, new))
    with pytest.raises(StopRunError, match=f"{leak}.*E2B") as refusal:
        open_sandbox("local").worker()
    assert refusal.value.status == "error"


def test_another_system_is_refused(monkeypatch):
    sandbox = open_sandbox("local")
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(StopRunError, match=r"Linux or macOS.*E2B"):
        sandbox.worker()


def test_games_installed_beside_twin_and_numpy_are_out_of_reach(tmp_path):
    packages = tmp_path / ".venv" / "site-packages"
    shutil.copytree(bundle.ROOT, packages / "twin", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in Path(numpy.__file__).parent.parent.glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    code = """
        from twin import games
        print(games.__file__)
        print(run(open_sandbox("local").worker(), f"import numpy.fft; print(numpy.__file__); open({games.__file__!r})"))
    """
    host = start_host(
        code, cwd=tmp_path, env={**os.environ, "PYTHONPATH": f"{packages}{os.pathsep}{bundle.ROOT.parent}"}
    )
    games, numpy_file, fault, *_ = host.communicate()[0].splitlines()
    assert Path(games).is_relative_to(packages) and Path(numpy_file).is_relative_to(packages)
    assert fault.startswith("PermissionError")


def test_the_macos_profile_denies_by_default_and_names_no_other_package():
    _, *parameters, _, profile = macos.sandbox_exec(Path(sys.executable))
    paths = dict(parameter.removeprefix("-D").split("=", 1) for parameter in parameters)
    assert "(deny default)" in profile and "network" not in profile and "file-write" not in profile
    assert all(f'(param "{name}")' in profile for name in paths)
    in_packages = {path for path in paths.values() if "site-packages" in path}
    assert in_packages == {str(readable.numpy_folder().resolve())}
