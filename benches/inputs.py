"""Seeded dumps of any size, for the benchmark."""

import gzip
import itertools
import json
import random
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

WORDS = [
    "cache",
    "watch",
    "store",
    "queue",
    "lease",
    "peer",
    "index",
    "route",
    "batch",
    "shard",
    "stream",
    "event",
    "token",
    "probe",
    "sync",
]
STATES = ["select", "chan receive", "IO wait", "select, 3 minutes", "sync.Cond.Wait", "chan receive, 3 minutes"]
DUMPER = (
    "goroutine {id} [running]:\nruntime/pprof.writeGoroutineStacks({{0xa80d40, 0xc000080000}})\n"
    "\truntime/pprof/pprof.go:819 +0x6b\ncreated by main.main in goroutine 1\n\texample.com/app/main.go:30 +0x1d\n\n"
    "goroutine 1 [select (no cases)]:\nmain.main()\n\texample.com/app/main.go:40 +0x3fb\n\n"
)
LONE_TRACE = (
    "goroutine 1 [running]:\nruntime/debug.Stack()\n\truntime/debug/stack.go:26 +0x5e\n"
    "main.main()\n\texample.com/app/main.go:20 +0x13\n"
)
FIRST_ID = 10
# What ordinary log lines say that also occurs in dumps.
LOOK_ALIKES = ["goroutines=412", "starting goroutine for peer", "got SIGHUP", "alg=ECDSA_SIGN", "goroutine 17 is done"]


def made_up_stacks(rng: random.Random, count: int) -> list[str]:
    """Records shaped like a large server's, with ID and PTR to fill in."""

    def frame() -> str:
        package, kind, verb = rng.sample(WORDS, 3)
        arguments = rng.choice(["...", "PTR", "PTR, {0x1acc7c8, PTR}", "PTR?, {0xa85050?, PTR?}, 0x1?"])
        offset = "" if arguments == "..." else f" +0x{rng.randrange(16, 2000):x}"
        path = f"example.com/platform/server/pkg/{package}"
        location = f"{path}/{kind}_{verb}.go:{rng.randrange(20, 2000)}{offset}"
        return f"{path}.(*{kind.title()}Manager).{verb}Next({arguments})\n\t{location}\n"

    # Real stacks share their outer frames, and so make the next line harder to guess.
    outer = [[frame() for _ in range(rng.randrange(2, 12))] for _ in range(30)]
    creator = "created by example.com/platform/server.Start in goroutine 1\n\texample.com/platform/start.go:9 +0x4f\n"
    inner = ([frame() for _ in range(rng.randrange(1, 7))] for _ in range(count))
    return [f"goroutine ID [{rng.choice(STATES)}]:\n{''.join(top + rng.choice(outer))}{creator}" for top in inner]


def real_stacks(paths: Iterable[Path]) -> list[str]:
    """The parked goroutines of real debug=2 dumps, with ID and PTR to fill in."""
    texts = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
    records = (record.strip("\n") + "\n" for text in texts for record in text.decode().split("\n\n"))
    parked = (record for record in records if re.match(r"goroutine \d+ \[(?!running)", record))
    return [re.sub(r"0x[0-9a-f]{10,12}", "PTR", re.sub(r"\d+", "ID", record, count=1)) for record in parked]


def fill(rng: random.Random, stacks: Iterable[str]) -> Iterator[str]:
    for number, stack in enumerate(stacks, FIRST_ID):
        first, *parts = stack.replace("ID", str(number), 1).split("PTR")
        yield first + "".join(f"0xc0{rng.getrandbits(28) << 3:08x}{part}" for part in parts) + "\n"


def write_series(folder: Path, records: list[str], dumps: int = 3) -> Path:
    """A series in which one goroutine in a hundred is new in each dump."""
    folder.mkdir(parents=True)
    step = len(records) // 100 if dumps == 3 else 0
    for dump in range(dumps):
        with (folder / f"dump{dump + 1}.txt").open("w") as file:
            file.write(DUMPER.format(id=len(records) + FIRST_ID + dump))
            file.writelines(records[: len(records) - (dumps - 1 - dump) * step])
    return folder


def server(folder: Path, rng: random.Random, stacks: list[str], goroutines: int, dumps: int = 3) -> Path:
    return write_series(folder, list(fill(rng, rng.choices(stacks, k=goroutines))), dumps)


def lock_waiters(folder: Path, rng: random.Random, locks: int) -> Path:
    """Ten waiters on each lock, with a type and a call site for every ten locks."""

    def waiter(lock: int) -> str:
        address = f"0xc1{lock * 4096:08x}"
        return (
            f"goroutine ID [sync.Mutex.Lock]:\nsync.(*Mutex).lockSlow({address})\n\tsync/mutex.go:171 +0x15d\n"
            f"main.(*Table{lock // 10}).get({address})\n\texample.com/app/table.go:{lock // 10 + 1} +0x32\n"
            "created by main.serve in goroutine 1\n\texample.com/app/main.go:50 +0x56\n"
        )

    return write_series(folder, list(fill(rng, (waiter(index // 10) for index in range(10 * locks)))))


def prefixed(line: str, time: str) -> str:
    return f"{time} stderr F {line}"


def json_record(line: str, time: str) -> str:
    return f'{{"log":{json.dumps(line)},"stream":"stderr","time":"{time}"}}\n'


def logged(folder: Path, clean: Path, record: Callable[[str, str], str]) -> Path:
    folder.mkdir()
    for second, dump in enumerate(sorted(clean.iterdir())):
        with dump.open() as lines, (folder / dump.name).open("w") as log:
            times = (f"2026-11-03T10:15:{5 * second:02}.{number * 997 % 10**9:09}Z" for number in range(10**9))
            log.writelines(map(record, lines, times))
    return folder


def interleaved(path: Path, clean: Path, rng: random.Random) -> Path:
    """The dumps as those of replicas that write to one log at once, a few lines at a time."""
    dumps = (dump.read_text().splitlines(keepends=True) for dump in sorted(clean.iterdir()))
    pods = {f"[pod/web-{pod}/app] ": iter(dump) for pod, dump in enumerate(dumps)}
    with path.open("w") as log:
        while pods:
            prefix = rng.choice(list(pods))
            lines = [prefix + line for line in itertools.islice(pods[prefix], rng.randrange(1, 40))]
            log.writelines(lines)
            if not lines:
                del pods[prefix]
    return path


def logfmt(message: str, time: str, caller: str) -> str:
    return f"time={time} level=info caller={caller} msg={json.dumps(message)}\n"


def klog(message: str, time: str, caller: str) -> str:
    return f"I1103 {time[11:26]}       1 {caller}] {message}\n"


def docker(message: str, time: str, caller: str) -> str:
    return json_record(logfmt(message, time, caller), time)


def chatter(rng: random.Random, record: Callable[[str, str, str], str], remarks: Sequence[str]) -> str:
    """About a megabyte of a server's log, in which one line in twenty has one of the remarks."""

    def line() -> str:
        words = rng.choices(WORDS, k=rng.randrange(3, 12))
        remark = rng.choice(remarks) if remarks and rng.randrange(20) == 0 else "done"
        message = f"{' '.join(words)} {remark} path=/api/v1/{words[0]}/{rng.getrandbits(48):x} took={rng.random():.3}s"
        time = f"2026-11-03T10:15:07.{rng.randrange(10**9):09}Z"
        return record(message, time, f"{words[1]}.go:{rng.randrange(20, 900)}")

    return "".join(line() for _ in range(7_000))


def busy_log(path: Path, filler: str, dumps: Iterable[str]) -> Path:
    """Each of the dumps, which may be empty, amid 60 times the filler."""
    with path.open("w") as log:
        for dump in dumps:
            log.writelines([filler] * 30 + [dump] + [filler] * 30)
    return path


def gzipped(folder: Path, clean: Path) -> Path:
    folder.mkdir()
    for dump in clean.iterdir():
        (folder / f"{dump.name}.gz").write_bytes(gzip.compress(dump.read_bytes(), compresslevel=6))
    return folder


def bundled(path: Path, clean: Path) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as bundle:
        bundle.add(clean, "bundle")
    return path


def joined(path: Path, clean: Path) -> Path:
    path.write_bytes(b"".join(dump.read_bytes() for dump in sorted(clean.iterdir())))
    return path
