#!/usr/bin/env python3
"""Times passing Go tests with and without `gdiff --check --run`, and fails if gdiff reports anything.

Needs Go and, for --race, a C compiler. The tests are compiled first, so that only their own time counts.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

STANDARD = ["net/http", "database/sql", "sync", "context", "os/exec", "runtime/pprof"]
LIBRARIES = {
    "github.com/fsnotify/fsnotify": "v1.10.1",
    "golang.org/x/net/http2": "v0.65.0",
    "golang.org/x/sync/semaphore": "v0.25.0",
}
# Its long tests reach out to the internet.
SHORT_ONLY = "net/http"
# Where utime and stime are in /proc/PID/stat, counted from the field after the name.
OWN_TIMES = slice(11, 13)


class Timing(NamedTuple):
    wall: float
    # Of the process itself, without its children.
    cpu: float
    has_passed: bool


def measure(command: list[str], folder: str) -> Timing:
    start = time.perf_counter()
    # As go test does, since some tests rely on PWD.
    environment, quiet = os.environ | {"PWD": folder}, subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()[OWN_TIMES]
    return Timing(wall, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), process.returncode == 0)


def go(module: Path, *arguments: str) -> str:
    return subprocess.run(["go", *arguments], cwd=module, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def row(gdiff: Path, package: str, options: argparse.Namespace, module: Path) -> bool:
    """Returns whether gdiff kept quiet."""
    if package in LIBRARIES:
        go(module, "get", "-t", f"{package}@{LIBRARIES[package]}")
    binary = module / f"{Path(package).name}.test"
    go(module, "test", "-c", "-vet=off", f"-race={options.race}", "-o", str(binary), package)
    folder = go(module, "list", "-f", "{{.Dir}}", package)
    plain = [str(binary), "-test.timeout=10m", f"-test.short={package == SHORT_ONLY}"]
    kept = options.save.resolve() / package.replace("/", "-")
    watched = [str(gdiff), "--check", f"--save={kept}", "--run", shlex.join(plain)]
    pairs = [(measure(plain, folder), measure(watched, folder)) for _ in range(options.runs)]
    alone, under = (statistics.median(timing.wall for timing in side) for side in zip(*pairs, strict=True))
    share = statistics.median(timing.cpu / timing.wall for _, timing in pairs)
    failed = [sum(not timing.has_passed for timing in side) for side in zip(*pairs, strict=True)]
    outcome = f"see {kept}" if kept.exists() else f"none; failed runs: {failed}" if any(failed) else "none"
    print(f"| `{package}` | {alone:.1f} s | {under / alone:.2f} | {share:.1%} | {outcome} |", flush=True)
    return not kept.exists()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of gdiff")
    parser.add_argument("packages", nargs="*", default=[*STANDARD, *LIBRARIES])
    parser.add_argument("--race", action="store_true")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--save", type=Path, default=Path("target/run-findings"), help="where findings are kept")
    options = parser.parse_args()
    print("| Tests | Alone | Ratio under gdiff | gdiff's CPU, of one core | Findings |\n|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        go(Path(scratch), "mod", "init", "example.com/bench")
        are_quiet = [row(options.binary.resolve(), package, options, Path(scratch)) for package in options.packages]
    sys.exit(not all(are_quiet))


if __name__ == "__main__":
    main()
