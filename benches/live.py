#!/usr/bin/env python3
"""What --pid costs on a large Go server, beside debug=2 and Delve, and the server's worst latency meanwhile.

Needs Go, curl and the right to trace a process. Delve is timed if installed.
"""

import argparse
import http.client
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PAUSE_BETWEEN_REQUESTS = 0.002
SAMPLED_SECONDS = 8


def measure(command: list[str], address: str) -> tuple[float, float, float, float]:
    """The command's seconds, CPU seconds and peak megabytes, and the seconds of the slowest request while it runs."""
    connection, worst = http.client.HTTPConnection(address), 0.0
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
        while not (ending := os.wait4(tool.pid, os.WNOHANG))[0]:
            sent = time.perf_counter()
            connection.request("GET", "/ping")
            connection.getresponse().read()
            worst = max(worst, time.perf_counter() - sent)
            time.sleep(PAUSE_BETWEEN_REQUESTS)
    connection.close()
    _, status, usage = ending
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, worst


def row(name: str, command: list[str], address: str, runs: int) -> None:
    times, cpu_times, peaks, latencies = zip(*(measure(command, address) for _ in range(runs)), strict=True)
    seconds = f"{statistics.median(times):,.2f} s | {statistics.median(cpu_times):,.2f} s"
    print(f"| {name} | {seconds} | {max(peaks):,.0f} MB | {1000 * max(latencies):,.0f} ms |", flush=True)


def sampler_counter(pid: int) -> Path | None:
    """The file with the CPU time of gdiff's sampling thread. Other threads may end during the search."""
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            if (thread / "comm").read_text() == "sampler\n":
                return thread / "schedstat"
    return None


def sampling_share(gdiff: Path, pid: int) -> float:
    """The share of a core that gdiff's sampling thread takes between two dumps."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(gdiff), f"--pid={pid}", "--count=2", "--interval=10m", f"--save={folder}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
            try:
                while not (counter := sampler_counter(tool.pid)) and tool.poll() is None:
                    time.sleep(0.05)
                assert counter, "gdiff ended before it began to sample"
                before = int(counter.read_text().split()[0])
                time.sleep(SAMPLED_SECONDS)
                nanoseconds = int(counter.read_text().split()[0]) - before
            finally:
                tool.kill()
    return nanoseconds / 1e9 / SAMPLED_SECONDS


def compare(gdiff: Path, pid: int, address: str, scratch: Path, runs: int) -> None:
    print("| Way | Time | CPU | Memory | Worst request |\n|---|--:|--:|--:|--:|")
    row("No dump, for ten seconds", ["sleep", "10"], address, runs=1)
    read = [str(gdiff), f"--pid={pid}", f"--save={scratch / 'dumps'}"]
    row("`gdiff --pid`, one dump and its report", [*read, "--count=1"], address, runs)
    row("`gdiff --pid`, three dumps and their report", [*read, "--count=3"], address, runs=1)
    url = f"http://{address}/debug/pprof/goroutine?debug=2"
    row("`debug=2`, by curl", ["curl", "-fsS", "--noproxy", "*", "-o", str(scratch / "debug2"), url], address, runs)
    if shutil.which("dlv"):
        script = scratch / "delve"
        script.write_text("goroutines -t\nexit\n")
        # Delve asks whether to kill the process as it leaves.
        delve = 'echo n | dlv attach "$1" --allow-non-terminal-interactive --init "$2"'
        row("Delve, `goroutines -t`", ["sh", "-c", delve, "sh", str(pid), str(script)], address, runs=1)


@contextmanager
def serving(*command: str) -> Iterator[tuple[int, str]]:
    """The server's process id and address."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.pid, server.stdout.readline().strip()
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of gdiff")
    parser.add_argument("--goroutines", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        crowd = f"{scratch}/crowd"
        subprocess.run(["go", "build", "-buildvcs=false", "-o", crowd], cwd=Path(__file__).parent / "crowd", check=True)
        gdiff, parked = options.binary.resolve(), f"-goroutines={options.goroutines}"
        with serving(crowd, parked) as (pid, address):
            compare(gdiff, pid, address, Path(scratch), options.runs)
        with serving(crowd, "-goroutines=0") as (pid, address):
            default = [str(gdiff), f"--pid={pid}", f"--save={scratch}/default"]
            row("`gdiff --pid` with its defaults, on a small healthy server", default, address, runs=1)
        print("\n| Goroutines that wake ten times a second | Sampling, of one core |\n|--:|--:|")
        for waking in 0, 100, 10_000:
            with serving(crowd, parked, f"-waking={waking}") as (pid, _):
                print(f"| {waking:,} | {sampling_share(gdiff, pid):.1%} |", flush=True)


if __name__ == "__main__":
    main()
