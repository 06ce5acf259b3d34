#!/usr/bin/env python3
"""Times one dump of a large Go server by --pid, debug=2 and Delve, and the server's worst latency meanwhile.

Needs Go, curl and the right to trace a process. Delve is timed if installed.
"""

import argparse
import http.client
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PAUSE_BETWEEN_REQUESTS = 0.002


def measure(command: list[str], address: str) -> tuple[float, float]:
    """The seconds that the command takes, and those of the slowest request while it runs."""
    connection, worst = http.client.HTTPConnection(address), 0.0
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
        while tool.poll() is None:
            sent = time.perf_counter()
            connection.request("GET", "/ping")
            connection.getresponse().read()
            worst = max(worst, time.perf_counter() - sent)
            time.sleep(PAUSE_BETWEEN_REQUESTS)
    connection.close()
    if tool.returncode:
        raise subprocess.CalledProcessError(tool.returncode, command)
    return time.perf_counter() - start, worst


def row(name: str, command: list[str], address: str, runs: int) -> None:
    times, latencies = zip(*(measure(command, address) for _ in range(runs)), strict=True)
    print(f"| {name} | {statistics.median(times):,.2f} s | {1000 * max(latencies):,.0f} ms |", flush=True)


def compare(gdiff: Path, pid: int, address: str, scratch: Path, runs: int) -> None:
    print("| Way | Median time | Worst request |\n|---|--:|--:|")
    row("No dump, for a second", ["sleep", "1"], address, runs)
    read = [str(gdiff), f"--pid={pid}", "--count=1", f"--save={scratch / 'dumps'}"]
    row("`gdiff --pid`, with its report", read, address, runs)
    url = f"http://{address}/debug/pprof/goroutine?debug=2"
    row("`debug=2`, by curl", ["curl", "-fsS", "--noproxy", "*", "-o", str(scratch / "debug2"), url], address, runs)
    if shutil.which("dlv"):
        script = scratch / "delve"
        script.write_text("goroutines -t\nexit\n")
        # Delve asks whether to kill the process as it leaves.
        delve = 'echo n | dlv attach "$1" --allow-non-terminal-interactive --init "$2"'
        row("Delve, `goroutines -t`", ["sh", "-c", delve, "sh", str(pid), str(script)], address, runs=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of gdiff")
    parser.add_argument("--goroutines", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        crowd = f"{scratch}/crowd"
        subprocess.run(["go", "build", "-buildvcs=false", "-o", crowd], cwd=Path(__file__).parent / "crowd", check=True)
        with subprocess.Popen(
            [crowd, f"-goroutines={options.goroutines}"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                compare(options.binary.resolve(), server.pid, address, Path(scratch), options.runs)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
