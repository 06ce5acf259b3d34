#!/usr/bin/env python3
"""Times gdiff through its command line, beside other tools, and prints a Markdown table.

Needs hyperfine, GNU time, and about 3 GB in the temporary folder. panicparse is timed if installed.
"""

import argparse
import json
import random
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs

LARGE = 38_000


@dataclass
class Timing:
    milliseconds: float
    megabytes: float


class Bench:
    def __init__(self, binary: Path, scratch: Path, seed: int) -> None:
        self.binary, self.scratch, self.rng = binary, scratch, random.Random(seed)

    def time(self, *command: object, runs: int = 15, may_fail: bool = False) -> Timing:
        words, results = [str(word) for word in command], self.scratch / "hyperfine.json"
        options = ["-N", "--warmup=1", f"--runs={runs}", f"--export-json={results}"]
        if may_fail:
            options.append("--ignore-failure")
        subprocess.run(["hyperfine", *options, shlex.join(words)], check=True, capture_output=True)
        peak = subprocess.run(
            ["time", "-f%M", *words], check=not may_fail, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        median = json.loads(results.read_text())["results"][0]["median"]
        return Timing(1000 * median, int(peak.stderr.split()[-1]) / 1024)

    def gdiff(self, *arguments: object, runs: int = 15) -> Timing:
        return self.time(self.binary, *arguments, runs=runs)

    def large(self, clean: Path) -> None:
        count = self.time("wc", "-l", *files(clean))
        row(f"`wc -l` on three debug=2 dumps, {size(clean) / 1e6:.0f} MB in all", count)
        whole = self.gdiff(clean)
        row("gdiff on the same", whole, ratio(whole, count, "`wc -l`"))
        if shutil.which("panicparse"):
            other = self.time("sh", "-c", 'for dump; do panicparse "$dump"; done', "sh", *files(clean), runs=1)
            row("panicparse on the same", other, ratio(other, count, "`wc -l`"))
        one = self.gdiff(inputs.joined(self.scratch / "one.txt", clean))
        row("All three in one file", one, ratio(one, count, "`wc -l`"))

    def wrapped(self, clean: Path) -> None:
        whole, one = self.gdiff(clean), self.gdiff(inputs.joined(self.scratch / "one.txt", clean))
        for name, record in ("Behind a log prefix", inputs.prefixed), ("In JSON records", inputs.json_record):
            log = inputs.logged(self.scratch / record.__name__, clean, record)
            timing = self.gdiff(log)
            per_byte = timing.milliseconds / whole.milliseconds * size(clean) / size(log)
            row(name, timing, f"{per_byte:.1f} × clean, per byte")
            shutil.rmtree(log)
        crowded = inputs.interleaved(self.scratch / "crowded.log", clean, self.rng)
        timing = self.gdiff(crowded)
        per_byte = timing.milliseconds / one.milliseconds * size(clean) / size(crowded)
        row("Three programs dumping to one log at once", timing, f"{per_byte:.1f} × one clean file, per byte")
        crowded.unlink()
        packed = inputs.gzipped(self.scratch / "gzipped", clean), inputs.bundled(self.scratch / "bundle.tgz", clean)
        for name, path in zip(("Gzipped", "In a tar.gz"), packed, strict=True):
            timing = self.gdiff(path, runs=5)
            row(name, timing, ratio(timing, self.time("gzip", "-dc", *files(path), runs=3), "`gzip -dc`"))

    def tenfold(self, stacks: list[str], clean: Path) -> None:
        whole = self.gdiff(clean)
        tenfold = inputs.server(self.scratch / "tenfold", self.rng, stacks, 10 * LARGE)
        timing = self.gdiff(tenfold, runs=5)
        row("Ten times the goroutines", timing, ratio(timing, whole, "the time"))
        shutil.rmtree(tenfold)

    def logs(self, stacks: list[str]) -> None:
        folder = inputs.server(self.scratch / "in-logs", self.rng, self.rng.sample(stacks, 45), 115)
        plain = [dump.read_text() for dump in files(folder)]
        in_json = [dump.read_text() for dump in files(inputs.logged(self.scratch / "json", folder, inputs.json_record))]
        for name, record, remarks, dumps in [
            ("A logfmt log with three small dumps", inputs.logfmt, [], plain),
            ("A klog log with three small dumps", inputs.klog, [], plain),
            ("Docker's JSON with three small dumps", inputs.docker, [], in_json),
            ("A logfmt log with no dump", inputs.logfmt, [], [""] * 3),
            ("A log that talks of goroutines and signals", inputs.logfmt, inputs.LOOK_ALIKES, plain),
            ("A log that starts with a lone stack trace", inputs.logfmt, [], [inputs.LONE_TRACE, "", plain[0]]),
        ]:
            log = inputs.busy_log(self.scratch / "busy.log", inputs.chatter(self.rng, record, remarks), dumps)
            timing = self.time(self.binary, log, may_fail=not any(dumps))
            row(f"{name}, {size(log) / 1e6:.0f} MB", timing, ratio(timing, self.time("wc", "-l", log), "`wc -l`"))
            log.unlink()

    def small(self, stacks: list[str], series: list[Path]) -> None:
        dumps = inputs.server(self.scratch / "small", self.rng, self.rng.sample(stacks, 45), 115)
        for form in "terminal", "markdown", "json", "html":
            row(f"Three dumps of 115 goroutines, to {form}", self.gdiff("--format", form, dumps, runs=50))
        for path in series:
            row(f"`{'/'.join(path.parts[-2:])}`", self.gdiff(path, runs=30))

    def scaling(self, stacks: list[str]) -> None:
        rng, few = self.rng, self.rng.sample(stacks, 60)

        def distinct(folder: Path, count: int) -> Path:
            return inputs.write_series(folder, list(inputs.fill(rng, inputs.made_up_stacks(rng, count))))

        for name, count, make in [
            ("50,000 distinct stacks", 50_000, distinct),
            ("100,000 waiters on 10,000 locks", 10_000, lambda folder, locks: inputs.lock_waiters(folder, rng, locks)),
            ("1,000 dumps of one process", 1_000, lambda folder, dumps: inputs.server(folder, rng, few, 200, dumps)),
        ]:
            tenth, full = (self.gdiff(make(self.scratch / f"{name}-{n}", n), runs=5) for n in (count // 10, count))
            row(name, full, ratio(full, tenth, "a tenth of it"))
            if make is distinct:
                print(
                    f"| Each further stack | | | {(full.megabytes - tenth.megabytes) * 1024 / (0.9 * count):.1f} KB |"
                )
        for node in range(1_000):
            inputs.server(self.scratch / "fleet" / f"node{node}", rng, few, 200)
        row("1,000 processes, 3 dumps of 200 goroutines each", self.gdiff(self.scratch / "fleet", runs=5))

    def source(self, tree: Path, dumps: Path) -> None:
        plain = self.gdiff(dumps)
        row(f"`{'/'.join(dumps.parts[-2:])}`", plain)
        tenfold = Path(shutil.copytree(tree, self.scratch / "tree", symlinks=True))
        for copy in range(9):
            shutil.copytree(tree, tenfold / f"copy{copy}", symlinks=True)
        for name, folder in ("With `--source`", tree), ("In a tree ten times as large", tenfold):
            timing = self.gdiff(dumps, "--source", folder)
            row(name, timing, f"adds {timing.milliseconds - plain.milliseconds:.0f} ms")
        shutil.rmtree(tenfold)


def files(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in files(path))


def ratio(timing: Timing, other: Timing, name: str) -> str:
    return f"{timing.milliseconds / other.milliseconds:.1f} × {name}"


def row(work: str, timing: Timing, comparison: str = "") -> None:
    print(f"| {work} | {timing.milliseconds:,.1f} ms | {comparison} | {timing.megabytes:,.0f} MB |", flush=True)


def main() -> None:
    parts = ["large", "wrapped", "tenfold", "logs", "small", "scaling", "source"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of gdiff")
    parser.add_argument("--stacks", type=Path, nargs="+", help="debug=2 dumps to draw stacks from, not made-up ones")
    parser.add_argument("--series", type=Path, nargs="+", default=[], help="folders of dumps to time as they are")
    parser.add_argument("--source", type=Path, nargs=2, action="append", default=[], metavar=("TREE", "DUMPS"))
    parser.add_argument("--seed", type=int, default=1, help="another seed gives inputs that nothing was tuned to")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    print("| Work | Median time | Ratio | Peak memory |\n|---|--:|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.binary.resolve(), Path(scratch), options.seed)
        stacks = inputs.real_stacks(options.stacks) if options.stacks else inputs.made_up_stacks(bench.rng, 260)
        clean = inputs.server(bench.scratch / "clean", bench.rng, stacks, LARGE)
        if "large" in options.only:
            bench.large(clean)
        if "wrapped" in options.only:
            bench.wrapped(clean)
        if "tenfold" in options.only:
            bench.tenfold(stacks, clean)
        if "logs" in options.only:
            bench.logs(stacks)
        if "small" in options.only:
            bench.small(stacks, options.series)
        if "scaling" in options.only:
            bench.scaling(stacks)
        if "source" in options.only:
            for tree, dumps in options.source:
                bench.source(tree, dumps)


if __name__ == "__main__":
    main()
