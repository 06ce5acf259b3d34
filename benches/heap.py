#!/usr/bin/env python3
"""Times the scan of a large heap during a capture by --pid, and the server's worst latency meanwhile.

Needs Go and the right to trace a process. Fails if the last dump does not prove the server's one leak, or proves more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from live import measure, serving

# The thread waits this long before it begins.
SETTLING_SECONDS = 1


def watch(command: list[str]) -> tuple[float, float, float, float]:
    """The command's seconds and peak megabytes, and the seconds and CPU seconds of its first thread called `scan`."""
    seen: dict[Path, list[tuple[float, int]]] = {}
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
        while not (ending := os.wait4(tool.pid, os.WNOHANG))[0]:
            with suppress(OSError):
                for thread in Path(f"/proc/{tool.pid}/task").iterdir():
                    if (thread / "comm").read_text() == "scan\n":
                        nanoseconds = int((thread / "schedstat").read_text().split()[0])
                        seen.setdefault(thread, []).append((time.perf_counter(), nanoseconds))
            time.sleep(0.05)
    (start, _), *_, (end, nanoseconds) = next(iter(seen.values()))
    return time.perf_counter() - began, ending[2].ru_maxrss / 1024, end - start - SETTLING_SECONDS, nanoseconds / 1e9


def row(name: str, capture: list[str], server: list[str]) -> bool:
    """Whether the leak was proved, and nothing else."""
    with serving(*server) as (pid, address), tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        *_, alone = measure(["sleep", "10"], address)
        requests = pool.submit(measure, ["sleep", "10"], address)
        seconds, megabytes, scan, cpu = watch([*capture, f"--pid={pid}", f"--save={folder}"])
        *_, worst = requests.result()
        lines = max(Path(folder).glob("goroutines-*")).read_text().splitlines()
    facts = [json.loads(line.removeprefix("gdiff fact ")) for line in lines if line.startswith("gdiff fact ")]
    proved = sum(len(fact["unwakeable"]["ids"]) for fact in facts if "unwakeable" in fact)
    print(f"| {name} | {scan:.1f} s | {cpu:.1f} s | {megabytes:.0f} MB | {seconds:.1f} s ", end="")
    print(f"| {1000 * worst:.0f} ms | {1000 * alone:.0f} ms | {proved} |", flush=True)
    return proved == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of gdiff")
    parser.add_argument("--megabytes", type=int, default=1024)
    parser.add_argument("--count", type=int, default=6, help="enough dumps to let the scan end")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        server = [f"{scratch}/heap", f"-megabytes={options.megabytes}"]
        build = ["go", "build", "-buildvcs=false", "-o", server[0]]
        subprocess.run(build, cwd=Path(__file__).parent / "heap", check=True)
        print("| Heap | Scan | Its CPU | Memory | Capture | Worst request | Without gdiff | Leaks proved |")
        print("|---|--:|--:|--:|--:|--:|--:|---|")
        name, gdiff = f"{options.megabytes:,} MB", [str(options.binary.resolve()), f"--count={options.count}"]
        proved = [
            row(name, gdiff, server),
            row(f"{name}, with a buried channel", gdiff, [*server, "-buried"]),
            row(f"{name}, with 1,000 moving channels", gdiff, [*server, "-moving=1000"]),
        ]
    sys.exit(not all(proved))


if __name__ == "__main__":
    main()
