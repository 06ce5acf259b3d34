// Dumps for the cases that the examples do not cover. Each function gives `{path: text}`.

import { gzipSync } from "node:zlib";

/** Without a creator, the last goroutine of a dump would look cut short. */
const CREATOR = "created by main.main in goroutine 1\n\tapp/main.go:5 +0x1d\n";

/** Frames are `[function, location]`, innermost first. */
function goroutine(id, header, ...frames) {
  const calls = frames.map(([name, location]) => `${name}()\n\t${location} +0x1d\n`).join("");
  return `goroutine ${id} [${header}]:\n${calls}${id === 1 ? "" : CREATOR}\n`;
}

/** A whole dump opens with the goroutine that wrote it. */
const WRITER = ["runtime/pprof.writeGoroutineStacks", "runtime/pprof/pprof.go:819"];
const MAIN = goroutine(1, "running", WRITER, ["main.main", "app/main.go:10"]);

function series(length, dump, folder = "") {
  return Object.fromEntries(
    Array.from({ length }, (_, index) => [`${folder}dump${index + 1}.txt`, MAIN + dump(index)]),
  );
}

function many(length, each) {
  return Array.from({ length }, (_, index) => each(index)).join("");
}

/** Twenty more goroutines in each dump, and none leaves. */
function leaked(dump, ...frames) {
  return many(20 * (dump + 1), (index) => goroutine(100 + index, "chan send", ...frames));
}

/** The same files, in a folder. */
export function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
}

export function distinctStacks(count) {
  const stack = (n) => [
    [`main.worker${n}`, `app/worker.go:${n + 1}`],
    [`main.pool${n % 7}`, "app/pool.go:5"],
  ];
  return series(3, () => many(count, (n) => goroutine(n + 2, "select", ...stack(n))));
}

/** Only `node7` leaks. */
export function fleet(size) {
  const node = (n) => {
    const workers = many(1 + (n % 5), (index) => goroutine(index + 2, "select", ["main.work", "app/work.go:8"]));
    return series(
      3,
      (dump) => workers + (n === 7 ? leaked(dump, ["main.notify", "app/notify.go:3"]) : ""),
      `node${n}/`,
    );
  };
  return Object.assign({}, ...Array.from({ length: size }, (_, n) => node(n)));
}

/** A busy server: 143 that wait for the network, a leak of under 1%, and many small stacks in `k8s.io`. */
export function server() {
  const crowd = (first, size, state, ...frames) => many(size, (n) => goroutine(first + n, state, ...frames));
  const wait = (n) => [`k8s.io/part${n}.wait`, `k8s.io/part${n}@v1.0.0/wait.go:4`];
  const steady =
    crowd(1000, 143, "IO wait", ["context.read", "context/read.go:4"]) +
    crowd(10000, 8000, "select", ["main.work", "app/work.go:8"]) +
    many(40, (n) => goroutine(2000 + n, "select", wait(n)));
  const passing = goroutine(3000, "sleep", ["main.start", "app/start.go:2"]);
  return series(
    3,
    (dump) => steady + (dump === 0 ? passing : "") + leaked(dump, ["tiny.notify", "app/tiny/notify.go:3"]),
  );
}

/** Requests that stay in a select, which may be a long poll. */
export function longPoll() {
  const frames = [
    ["main.(*Bus).Publish", "app/bus.go:44"],
    ["main.order", "app/order.go:60"],
    ["net/http.HandlerFunc.ServeHTTP", "net/http/server.go:2294"],
    ["net/http.serverHandler.ServeHTTP", "net/http/server.go:3301"],
    ["net/http.(*conn).serve", "net/http/server.go:2102"],
  ];
  const workers = many(2000, (n) => goroutine(100 + n, "select", ["main.work", "app/work.go:8"]));
  const requests = many(10, (n) => goroutine(n + 2, "select", ...frames));
  // Identical dumps could be copies of one.
  const passing = (dump) => goroutine(5000 + dump, "sleep", ["main.tick", "app/tick.go:2"]);
  return series(3, (dump) => requests + workers + passing(dump));
}

/** Import paths that end in a version or hold a dot, whose names the page shortens. */
export function versioned() {
  const frames = [
    [
      "github.com/emicklei/go-restful/v3.(*Container).dispatch",
      "github.com/emicklei/go-restful/v3@v3.11.0/container.go:9",
    ],
    ["gopkg.in/yaml%2ev3.(*parser).peek", "gopkg.in/yaml.v3@v3.0.1/decode.go:4"],
    ["github.com/acme/nats%2ego.(*Conn).wait", "github.com/acme/nats.go@v1.2.0/nats.go:7"],
    ["github.com/acme/pool/v2.(*Queue[...]).Pop", "github.com/acme/pool/v2@v2.0.1/queue.go:3"],
  ];
  return series(3, () => frames.map((frame, n) => goroutine(n + 2, "select", frame)).join(""));
}

export const LIBRARY_FILE = "github.com/acme/queue@v1.2.3/push.go";

/** A leak in a library, and a goroutine that moves after the first dump. */
export function leakAndMove(dumps) {
  const step = (dump) => (dump === 0 ? ["main.fetch", "app/job.go:20"] : ["main.store", "app/job.go:30"]);
  const library = ["github.com/acme/queue.Push", `${LIBRARY_FILE}:12`];
  return series(dumps, (dump) => {
    const mover = goroutine(2, "select", step(dump), ["main.job", "app/job.go:9"]);
    return mover + leaked(dump, library, ["main.publish", "app/publish.go:7"]);
  });
}

/** A later build of the program in `leakAndMove`, without the leak. */
export function mended() {
  const main = goroutine(1, "running", WRITER, ["main.main", "app/main.go:12"]);
  const job = (dump) => goroutine(7 + dump, "select", ["main.store", "app/job.go:33"], ["main.job", "app/job.go:11"]);
  return Object.fromEntries([0, 1, 2].map((dump) => [`dump${dump + 1}.txt`, main + job(dump)]));
}

/** The runtime's report of two goroutines that used one map. */
export function mapRace() {
  const user = (id, state, name) => goroutine(id, state, [`main.(*Cache).${name}`, `app/cache.go:${id}`]);
  return {
    "crash.txt": `fatal error: concurrent map writes\n\n${user(7, "running", "put")}${user(9, "runnable", "get")}`,
  };
}

/** Two goroutines that each hold the lock that the other wants. */
export function deadlock() {
  const waiter = (id, lock, inner, outer) =>
    `goroutine ${id} [sync.Mutex.Lock, 5 minutes]:
sync.(*Mutex).lockSlow(${lock})\n\tsync/mutex.go:171 +0x15d
sync.(*Mutex).Lock(...)\n\tsync/mutex.go:90
main.(*${inner}).read(${lock})\n\tapp/${inner}.go:10 +0x1d
main.(*${outer}).update(0xc000300000)\n\tapp/${outer}.go:20 +0x1d\n${CREATOR}\n`;
  return series(3, () => waiter(2, "0xc000100000", "Ledger", "Index") + waiter(3, "0xc000200000", "Index", "Ledger"));
}

/** Requests that wait for one lock at two places, and the goroutine that probably holds it. */
export function twoWaysToOneLock() {
  const waiter = (id, method) =>
    `goroutine ${id} [sync.Mutex.Lock, 5 minutes]:
sync.(*Mutex).lockSlow(0xc000100008)\n\tsync/mutex.go:171 +0x15d
sync.(*Mutex).Lock(...)\n\tsync/mutex.go:90
main.(*Rates).${method}(0xc000100000)\n\tapp/${method}.go:10 +0x1d\n${CREATOR}\n`;
  const holder = `goroutine 30 [chan send, 5 minutes]:
main.(*Rates).refresh(0xc000100000)\n\tapp/refresh.go:40 +0x1d\n${CREATOR}\n`;
  return series(3, () => many(6, (n) => waiter(n + 2, n < 4 ? "get" : "list")) + holder);
}

/** Requests at three places that wait for one pool. Those at the last have probably emptied it. */
export function onePool() {
  const pool = [
    ["database/sql.(*DB).conn", "database/sql/sql.go:1369"],
    ["database/sql.(*DB).QueryContext", "database/sql/sql.go:1731"],
  ];
  const crowd = (first, size, ...frames) =>
    many(size, (n) => goroutine(first + n, "select, 4 minutes", ...pool, ...frames));
  const holders = crowd(30, 2, ["main.expire", "app/save.go:33"], ["main.save", "app/save.go:24"]);
  return series(
    3,
    () => crowd(10, 8, ["main.save", "app/save.go:20"]) + crowd(20, 4, ["main.list", "app/list.go:60"]) + holders,
  );
}

/** One finding among 200 undecided stacks. */
export function manySuspects() {
  const request = [
    ["net/http.serverHandler.ServeHTTP", "net/http/server.go:3301"],
    ["net/http.(*conn).serve", "net/http/server.go:2102"],
  ];
  const route = (n) => [`main.route${n}`, `app/route.go:${n + 1}`];
  const polls = many(2000, (n) => goroutine(n + 10, "select", route(n % 200), ...request));
  const stuck = goroutine(2, "chan send (nil chan)", ["tiny.notify", "app/tiny/notify.go:3"]);
  return series(3, (dump) => polls + stuck + goroutine(5000 + dump, "sleep", ["main.tick", "app/tick.go:2"]));
}

/** Parked stacks whose counts, states and paths leave little room for their names. */
export function wideRows() {
  const file = "k8s.io/apiserver@v0.31.0/pkg/admissionregistration/validatingadmissionpolicy/reconciler_controller.go";
  const frame = ["k8s.io/apiserver/pkg/generic.(*controller).Run", `${file}:1234`];
  return series(5, (dump) => many(1000 + (dump % 2), (n) => goroutine(n + 2, "chan receive, 1200 minutes", frame)));
}

/** A protobuf profile of one goroutine. It is the one form in which a function can have any name. */
function profile(name) {
  // Every number and length here fits in one byte.
  const number = (field, value) => [field << 3, value];
  const nested = (field, ...parts) => [(field << 3) | 2, parts.flat().length, ...parts.flat()];
  const fields = [
    nested(1, number(1, 1), number(2, 2)), // The type of the samples.
    nested(2, number(1, 1), number(2, 1)), // A sample.
    nested(4, number(1, 1), nested(4, number(1, 1), number(2, 7))), // Its location.
    nested(5, number(1, 1), number(2, 3), number(4, 4)), // Its function.
    ...["", "goroutine", "count", name, "third/odd.go"].map((text) => nested(6, [...Buffer.from(text)])),
  ];
  return gzipSync(Buffer.from(fields.flat()));
}

export const HOSTILE = {
  name: `main.<img src=x onerror=alert(0)>&amp;"'<!--`,
  file: `<img src=x onerror=alert(1)>"'<!--<script>`,
  state: `</script><img src=x onerror=alert(2)>`,
  label: `</script><img src=x onerror=alert(3)>`,
  source: `<img src=x onerror=alert(4)>"'`,
  message: `</title></script><img src=x onerror=alert(5)><!--`,
};

export function hostile() {
  const frame = ["main.send", `app/${HOSTILE.file}.go:3`];
  const labelled = goroutine(2, `${HOSTILE.state} labels:{"user": "${HOSTILE.label}"}`, frame, [
    "main.odd",
    "app/odd.go:1",
  ]);
  return {
    ...series(3, (dump) => labelled + leaked(dump, frame), `${HOSTILE.source}/`),
    "profile/goroutine.pb.gz": profile(HOSTILE.name),
    "crash/crash.txt": `panic: ${HOSTILE.message}\n\n${goroutine(1, "running", ["main.fail", "other/fail.go:4"])}`,
  };
}
