//! Writes dumps from a short notation: `main.inner(0xc0001000):12 < main.outer:30`, innermost first.

use std::fmt::Write;

pub const REQUEST: &str = "net/http.serverHandler.ServeHTTP:3311 < net/http.(*conn).serve:2073";
pub const READ: &str = "internal/poll.runtime_pollWait:351 < internal/poll.(*FD).Read:165 < net.(*conn).Read:196";
pub const WRITE: &str =
    "internal/poll.runtime_pollWait:351 < internal/poll.(*pollDesc).waitWrite:93 < internal/poll.(*FD).Write:388";
pub const ROUND_TRIP: &str = "net/http.(*persistConn).roundTrip:2911 < net/http.(*Client).Do:587";
pub const CHILD: &str = "os.(*Process).wait:60 < os.(*Process).Wait:346 < os/exec.(*Cmd).Output:1030";
pub const READ_LOCK: &str = "sync.runtime_SemacquireRWMutexR:100 < sync.(*RWMutex).RLock:74";
pub const WRITE_LOCK: &str = "sync.runtime_SemacquireRWMutex:105 < sync.(*RWMutex).Lock:155";
pub const WAIT_GROUP: &str = "sync.runtime_SemacquireWaitGroup:114 < sync.(*WaitGroup).Wait:206";
/// `net/http` has one of these for each request whose client is still there.
pub const WATCH: &str = "internal/poll.runtime_pollWait:351 < net/http.(*connReader).backgroundRead:702";
pub const SLEEP: &str = "time.Sleep:363";

pub fn mutex(address: u64) -> String {
    format!("sync.runtime_SemacquireMutex:95 < sync.(*Mutex).lockSlow({address:#x}):149 < sync.(*Mutex).Lock(...):46")
}

/// Goroutines with consecutive ids that are all in one place.
#[derive(Clone, Debug)]
pub struct Crowd {
    pub first_id: u64,
    pub count: u64,
    state: String,
    frames: String,
    creator: String,
    parent: u64,
}

pub fn crowd(first_id: u64, count: u64, state: &str, frames: &[&str]) -> Crowd {
    Crowd {
        first_id,
        count,
        state: state.to_owned(),
        frames: frames.join(" < "),
        creator: "main.main".to_owned(),
        parent: 1,
    }
}

pub fn one(id: u64, state: &str, frames: &[&str]) -> Crowd {
    crowd(id, 1, state, frames)
}

impl Crowd {
    pub fn started_by(self, creator: &str, parent: u64) -> Crowd {
        Crowd { creator: creator.to_owned(), parent, ..self }
    }

    /// Each frame's function, arguments and location.
    fn frames(&self) -> impl Iterator<Item = (&str, &str, String)> {
        self.frames.split(" < ").map(|frame| {
            let (call, line) = frame.rsplit_once(':').unwrap();
            let (function, arguments) =
                call.strip_suffix(')').and_then(|call| call.rsplit_once('(')).unwrap_or((call, ""));
            (function, arguments, format!("{}:{line}", file_of(function)))
        })
    }

    pub fn records(&self) -> String {
        let mut text = String::new();
        for id in self.first_id..self.first_id + self.count {
            writeln!(text, "goroutine {id} [{}]:", self.state).unwrap();
            for (function, arguments, location) in self.frames() {
                writeln!(
                    text,
                    "{function}({arguments})\n\t{location}{}",
                    if arguments == "..." { "" } else { " +0x2a" }
                )
                .unwrap();
            }
            if id != 1 {
                writeln!(
                    text,
                    "created by {} in goroutine {}\n\t{}:9 +0x1d",
                    self.creator,
                    self.parent,
                    file_of(&self.creator)
                )
                .unwrap();
            }
            text.push('\n');
        }
        text
    }

    fn counted_record(&self) -> String {
        let hidden = match self.state.split(',').next().unwrap() {
            "running" | "runnable" | "syscall" => "",
            "chan send" | "chan send (nil chan)" => " 0x488bae 0x41797c 0x417577",
            "chan receive" => " 0x488bae 0x41896e 0x418492",
            _ => " 0x488bae 0x4659a5",
        };
        let pc = |depth: usize| 0x600000 + 0x100 * depth;
        let pcs: String = (0..self.frames().count()).map(|depth| format!(" {:#x}", pc(depth) + 1)).collect();
        let line = |(depth, (function, _, location))| format!("#\t{:#x}\t{function}+0x29\t{location}\n", pc(depth));
        format!("{} @{hidden}{pcs} 0x4907a1\n{}\n", self.count, self.frames().enumerate().map(line).collect::<String>())
    }
}

fn file_of(function: &str) -> String {
    let last_element = function.rfind('/').unwrap_or(0);
    match &function[..last_element + function[last_element..].find('.').unwrap()] {
        "main" => "example.com/shop/main.go".to_owned(),
        package => format!("{package}/{}.go", package.rsplit('/').next().unwrap()),
    }
}

/// The crowds, with the goroutine that takes the dump and, unless it is among them, `main`.
fn whole(moment: u64, crowds: &[Crowd]) -> Vec<Crowd> {
    let dumper = one(900_000 + moment, "running", &["runtime/pprof.writeGoroutineStacks:819"])
        .started_by("net/http.(*Server).Serve", 2);
    let main = (!crowds.iter().any(|crowd| crowd.first_id == 1)).then(|| one(1, "chan receive", &["main.main:50"]));
    [dumper].into_iter().chain(main).chain(crowds.iter().filter(|crowd| crowd.count > 0).cloned()).collect()
}

pub fn debug2(moment: u64, crowds: &[Crowd]) -> String {
    whole(moment, crowds).iter().map(Crowd::records).collect()
}

pub fn debug1(moment: u64, crowds: &[Crowd]) -> String {
    let crowds = whole(moment, crowds);
    let total: u64 = crowds.iter().map(|crowd| crowd.count).sum();
    format!("goroutine profile: total {total}\n{}", crowds.iter().map(Crowd::counted_record).collect::<String>())
}

/// Three debug=2 dumps, for the moments 0, 1 and 2.
pub fn three(at: impl Fn(u64) -> Vec<Crowd>) -> Vec<String> {
    (0..3).map(|moment| debug2(moment, &at(moment))).collect()
}

pub fn three_counted(at: impl Fn(u64) -> Vec<Crowd>) -> Vec<String> {
    (0..3).map(|moment| debug1(moment, &at(moment))).collect()
}

/// A request and a compaction that take two locks of one ledger in opposite orders.
pub fn lock_cycle() -> Vec<Crowd> {
    vec![
        one(10, "sync.Mutex.Lock", &[&mutex(0xc0001008), "main.(*Ledger).append(0xc0001000):20", REQUEST]),
        one(11, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.(*Ledger).compact(0xc0001000):31"]),
    ]
}

pub fn map_crash() -> String {
    let crowds = [
        one(7, "running", &["main.(*Cache).put(0xc0002000):14", "main.refresh:60"]),
        one(1, "chan receive", &["main.main:50"]),
        one(8, "runnable", &["main.(*Cache).get(0xc0009000):22", "main.warm:70"]),
        one(9, "runnable", &["main.(*Cache).get(0xc0002000):22", "main.serve:80"]),
    ];
    format!("fatal error: concurrent map writes\n\n{}", crowds.iter().map(Crowd::records).collect::<String>())
}
