//! What a report shows, and what it spares its reader.

use crate::common::dump::{
    Crowd, READ, READ_LOCK, REQUEST, WAIT_GROUP, crowd, debug1, debug2, lock_cycle, mutex, one, three,
};
use crate::common::{Folder, Outcome, array, series};

const NIL_SEND: &str = "chan send (nil chan)";

/// On one line, so that a test does not depend on where the report wraps.
fn text(folder: &Folder, arguments: &[&str]) -> String {
    folder.run(&[arguments, &["."]].concat()).stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn steady(crowds: &[Crowd]) -> Folder {
    series(&three(|_| crowds.to_vec()))
}

#[track_caller]
fn assert_both_forms(folder: &Folder, present: &[&str], absent: &[&str]) {
    for form in ["terminal", "md"] {
        let report = text(folder, &["--format", form]).replace('`', "");
        present.iter().for_each(|part| assert!(report.contains(part), "no {part:?} in {report}"));
        absent.iter().for_each(|part| assert!(!report.contains(part), "{part:?} in {report}"));
    }
}

#[test]
fn a_holder_is_shown_where_it_departs_from_its_waiters() {
    let callers = "os.(*File).write:46 < os.(*File).Write:215 < fmt.Fprint:263 < main.audit:87";
    let lock = "internal/poll.runtime_Semacquire(0xc0001028):76 < internal/poll.(*fdMutex).rwlock(0xc0001000):154 \
        < internal/poll.(*FD).writeLock(...):239 < internal/poll.(*FD).Write(0xc0001000):361";
    let write =
        "syscall.Syscall:74 < syscall.write:964 < syscall.Write:211 < internal/poll.(*FD).Write(0xc0001000):374";
    let folder = steady(&[
        crowd(10, 8, "semacquire, 3 minutes", &[lock, callers, REQUEST]),
        one(30, "syscall, 3 minutes", &[write, callers, REQUEST]),
    ]);
    let words = [
        "9 HTTP requests are held up, the longest for 3 minutes by Go's estimate",
        "wait for lock L1",
        "probably holds L1",
    ];
    assert_both_forms(&folder, &words, &["Locks are numbered", "mermaid"]);
    assert_both_forms(
        &folder,
        &["poll.(*FD).Write poll.go:361", "syscall.Write syscall.go:211 poll.(*FD).Write poll.go:374"],
        &[],
    );
}

#[test]
fn the_handler_is_shown_however_deep_it_lies() {
    let helpers = (0..20).map(|depth| format!("main.step{depth}:5")).collect::<Vec<_>>().join(" < ");
    let wrappers = ["main.wrap.func1:7 < net/http.HandlerFunc.ServeHTTP:2322"; 25].join(" < ");
    let folder = steady(&[one(10, NIL_SEND, &[&helpers, "main.(*API).upload:60", &wrappers, REQUEST])]);
    assert_both_forms(&folder, &["… 17 frames of main main.(*API).upload example.com/shop/main.go:60"], &[]);
}

#[test]
fn a_panic_under_a_stuck_deferred_call_is_shown() {
    let frames =
        "main.a:1 < main.b:2 < main.c:3 < main.d:4 < main.e:5 < main.run.func1:6 < runtime.gopanic:783 < main.parse:40";
    let dumps = three(|_| vec![one(10, NIL_SEND, &[frames])]);
    for name in ["panic", "runtime.gopanic"] {
        let folder = series(&dumps.iter().map(|dump| dump.replace("runtime.gopanic", name)).collect::<Vec<_>>());
        assert_both_forms(&folder, &["main.go:6 panic, raised in: main.parse"], &[]);
        let explained = text(&folder, &["--explain", "main.parse"]);
        assert!(explained.split_once("About main.parse").unwrap().1.contains("panic, raised in:"), "{explained}");
        let page = text(&folder, &["--format", "html"]);
        assert!(page.split_once("<summary>Whole stack").unwrap().1.contains("panic, raised in:"), "{page}");
    }
}

#[test]
fn a_short_name_has_no_major_version() {
    for (package, shown) in [
        ("github.com/gocolly/colly/v2", "colly"),
        ("gopkg.in/yaml%2ev3", "yaml"),
        ("a.io/nats%2ego", "nats.go"),
        ("a.io/api/core/v1", "v1"),
    ] {
        let folder = steady(&[one(10, NIL_SEND, &[&format!("{package}.(*T).Put:12")])]);
        assert_both_forms(&folder, &[&format!("> {shown}.(*T).Put")], &[]);
        let ignored = text(&folder, &["--ignore", &format!("{shown}.(*T).Put")]);
        assert!(ignored.contains("--ignore hid 1 goroutine"), "{ignored}");
    }
}

#[test]
fn paths_give_the_versions_of_go_and_of_the_program() {
    for (goroot, version) in [
        ("/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.26.3.linux-amd64", Some("go1.26.3")),
        ("/home/ana/sdk/go1.25rc2", Some("go1.25rc2")),
        ("/opt/hostedtoolcache/go/1.22.1/x64", Some("go1.22.1")),
        ("/usr/lib/go-1.21", Some("go1.21")),
        ("/build/shop-1.4.2/go", None),
    ] {
        let dump = debug2(0, &[])
            .replace("\truntime/", &format!("\t{goroot}/src/runtime/"))
            .replace("\texample.com/shop/", "\t/go/pkg/mod/example.com/shop@v1.4.2/");
        let folder = series(&[dump]);
        assert_eq!(folder.json(&["."])["processes"][0]["versions"]["go"].as_str(), version, "{goroot}");
        let with = version.map_or(String::new(), |version| format!(" with {version}"));
        assert_both_forms(&folder, &[&format!("Built{with} from example.com/shop@v1.4.2")], &["ana"]);
    }
}

#[test]
fn modules_are_named_only_for_the_frames_shown() {
    let frames = "a.io/queue.Put:12 < main.a:1 < main.b:2 < main.c:3 < main.d:4 < a.io/far.Run:5 < a.io/far.Go:6";
    let dump = debug2(0, &[one(10, NIL_SEND, &[frames])]);
    let folder =
        series(&[dump.replace("\ta.io/queue/", "\ta.io/queue@v1.0.0/").replace("\ta.io/far/", "\ta.io/far@v1.1.0/")]);
    let report = text(&folder, &[]);
    assert!(report.contains("Modules: a.io/queue@v1.0.0 ") && !report.contains("far@"), "{report}");
    assert_eq!(array(&folder.json(&["."])["processes"][0]["findings"][0]["modules"]).len(), 2);
}

#[test]
fn a_parked_row_has_its_age_and_a_flat_count_once() {
    let folder = steady(&[crowd(10, 4, "chan receive, 12 minutes", &["main.work:40"])]);
    assert_both_forms(&folder, &["chan receive, longest 12 min", "6 goroutines in 3 stacks"], &["→", "▁"]);
}

#[test]
fn a_long_series_shows_its_peak() {
    let at = |moment| debug1(moment, &[crowd(10, if moment == 13 { 90 } else { 4 }, "select", &["main.work:40"])]);
    let folder = series(&(0..30).map(at).collect::<Vec<_>>());
    assert_both_forms(&folder, &["6 → peak 92 → 6 goroutines", "4 → peak 90 → 4 ▁▁▁▁▁▁█▁▁▁▁▁▁▁▁"], &[]);
}

#[test]
fn a_narrow_terminal_keeps_the_names_of_files_whole() {
    let folder = steady(&[
        one(10, NIL_SEND, &["a.io/registration_controller.(*RegistrationController).Run:120"]),
        one(11, "chan receive", &["a.io/discovery_controller.(*DiscoveryController).Run:331"]),
    ]);
    for width in [40, 60, 80] {
        let report = Outcome::of(folder.command(&["."]).env("COLUMNS", width.to_string())).stdout;
        assert!(
            report.contains("registration_controller.go:120") && report.contains("discovery_controller.go:331"),
            "{report}"
        );
        assert!(report.lines().all(|line| line.chars().count() <= width), "{report}");
    }
}

#[test]
fn a_summary_counts_all_who_wait() {
    let get = "main.(*Rates).get(0xc0001000):20";
    let folder = steady(&[
        crowd(10, 12, "sync.Mutex.Lock, 4 minutes", &[&mutex(0xc0001008), get, REQUEST]),
        crowd(40, 3, "sync.Mutex.Lock, 4 minutes", &[&mutex(0xc0001008), get, "main.batch.func1:70"])
            .started_by("main.batch", 50),
        one(50, "sync.WaitGroup.Wait, 4 minutes", &[WAIT_GROUP, "main.batch:75", REQUEST]),
        one(30, "IO wait, 4 minutes", &[READ, "main.(*Rates).refresh(0xc0001000):40"]),
    ]);
    assert_both_forms(
        &folder,
        &["13 HTTP requests are held up, the longest for 4 minutes by Go's estimate", "3 goroutines"],
        &["15 HTTP requests"],
    );
}

#[test]
fn all_gives_the_whole_of_every_listed_stack() {
    let idle = crowd(20, 3, "select", &["net/http.(*persistConn).writeLoop:2600", "net/http.outermost:77"]);
    let folder = steady(&[idle, one(10, "chan receive", &["main.work:40", "main.supervise:66"])]);
    for form in ["terminal", "markdown"] {
        let report = text(&folder, &["--all", "--format", form]);
        assert!(
            ["writeLoop", "http.outermost", "main.supervise", "started by"].iter().all(|part| report.contains(part)),
            "{report}"
        );
    }
}

#[test]
fn one_move_and_advice_on_start_up_are_left_out() {
    let folder = series(&three(|moment| {
        vec![one(10, "chan receive", &[if moment == 0 { "main.work:40" } else { "main.work:44" }])]
    }));
    assert_both_forms(&folder, &["No hang or leak"], &["Changed between", "SIGQUIT"]);
    assert!(text(&folder, &["--all"]).contains("1 move from one stack to another"));
}

#[test]
fn its_own_reports_beside_the_dumps_change_nothing() {
    let folder = steady(&[one(10, NIL_SEND, &["main.work:404"])]);
    let before = text(&folder, &[]);
    for name in ["report.md", "report.html", "report.json", "report.txt"] {
        assert_eq!(folder.run(&["-o", name, "."]).code, 0);
        assert_eq!(text(&folder, &[]), before, "{name}");
    }
    assert!(folder.run(&["report.md"]).stderr.contains("is a report by gdiff"));
}

#[test]
fn requests_that_stay_for_minutes_are_read_as_a_stream() {
    let streams = |first, count, state| crowd(first, count, state, &["main.handle:34", REQUEST]);
    let folder =
        series(&three(|moment| vec![streams(100, 80, "select, 3 minutes"), streams(200 + 10 * moment, 4, "select")]));
    assert_both_forms(&folder, &["80 of 84 HTTP requests", "a long poll or a stream"], &["slow step"]);
}

#[test]
fn a_main_goroutine_that_is_stuck_in_a_callback_is_not_said_to_be_starting_up() {
    let stack = "github.com/nats-io/nats%2ego.(*Conn).Ask:40 < main.onEvent:20 \
        < github.com/nats-io/nats%2ego.(*Conn).Dispatch:90 < main.main:50";
    let folder = steady(&[one(1, "chan receive", &[stack])]);
    assert_both_forms(&folder, &["HANG", "1 goroutine is held up"], &["starting up"]);
}

#[test]
fn a_spin_that_began_late_is_not_said_to_be_in_every_dump() {
    let spinning = |moment| vec![crowd(10, u64::from(moment >= 3), "runnable", &["main.pickName:20", REQUEST])];
    let dumps: Vec<_> = (0..6).map(|moment| debug2(moment, &spinning(moment))).collect();
    let words = "same goroutine is running in";
    assert_both_forms(&series(&dumps), &[words, "in each of the last 3 dumps"], &["in every dump"]);
}

#[test]
fn the_greatest_age_still_gives_a_holder() {
    let state = |wait| format!("{wait}, {} minutes", u32::MAX);
    let folder = steady(&[
        one(10, &state("sync.Mutex.Lock"), &[&mutex(0xc0001000), "main.(*Cart).Add(0xc0001000):10"]),
        one(11, &state("chan send"), &["main.(*Cart).Add(0xc0001000):12"]),
    ]);
    assert_both_forms(&folder, &["probably holds L1"], &[]);
}

#[test]
fn a_holder_deep_in_a_call_shows_its_frame_in_the_package_of_the_lock() {
    let call = ["open:51", "do:63", "post:41"].map(|step| format!("example.com/shop/mesh.{step}")).join(" < ");
    let export = "example.com/shop/ledger.(*Book).export:31 < example.com/shop/ledger.(*Book).run:18";
    let folder = steady(&[
        crowd(10, 8, "sync.Mutex.Lock", &[&mutex(0xc0001008), "example.com/shop/ledger.(*Book).Charge:24", REQUEST]),
        one(30, "IO wait", &[READ, &call, export]),
    ]);
    let report = text(&folder, &[]);
    assert!(report.contains("mesh.go:41 ledger.(*Book).export shop/ledger/ledger.go:31"), "{report}");
}

#[test]
fn the_first_screen_says_where_a_lock_is_awaited_and_where_it_was_taken() {
    let [members, dead] = ["Members:587", "deadNode:1277"].map(|it| format!("github.com/acme/ring.(*Ring).{it}"));
    let folder = steady(&[
        crowd(10, 6, "sync.RWMutex.RLock", &[READ_LOCK, &members, "main.owner:25", REQUEST]),
        one(30, "sync.RWMutex.RLock", &[READ_LOCK, &members, "main.rebuild:21", &dead]),
    ]);
    let steps = array(&folder.json(&["."])["processes"][0]["findings"][0]["steps"]).to_vec();
    assert_eq!(steps[0]["what"], "wait to read-lock L1 in ring.(*Ring).Members");
    assert!(
        steps[1]["what"].as_str().unwrap().starts_with("probably holds L1, as ring.(*Ring).deadNode has not returned")
    );
}

#[test]
fn the_marked_frame_is_neither_an_interceptor_nor_middleware() {
    let place = |frames: &[&str]| {
        let report = steady(&[crowd(10, 6, "select", frames)]).json(&["."]);
        report["processes"][0]["findings"][0]["summary"].as_str().unwrap().rsplit(' ').next().unwrap().to_owned()
    };
    let (inner, outer) = ("google.golang.org/grpc.invoke:73", "google.golang.org/grpc.(*ClientConn).Invoke:35");
    assert_eq!(place(&[inner, "main.countErrors:12", outer, "main.fetchUser:31"]), "main.fetchUser");
    let transport = "net/http.(*persistConn).roundTrip:2911 < net/http.(*Transport).RoundTrip:33";
    let proxy = "net/http/httputil.(*ReverseProxy).ServeHTTP:480 < main.retry.func2:82";
    assert_eq!(place(&[transport, "main.(*smart).RoundTrip:77", proxy, REQUEST]), "httputil.(*ReverseProxy).ServeHTTP");
}

#[test]
fn a_request_that_stays_in_a_librarys_idle_wait_is_not_called_idle() {
    let accept = "net.(*TCPListener).Accept:380";
    let folder = steady(&[
        crowd(10, 3, "IO wait", &[READ, accept, "main.serveOnce:30", REQUEST]),
        one(20, "IO wait", &[READ, accept, "main.listen:12"]),
    ]);
    assert_both_forms(&folder, &["3 parked"], &[]);
}

#[test]
fn a_loss_is_a_lower_bound_while_other_requests_stay_unexplained() {
    let stuck = one(10, NIL_SEND, &["main.publish:30", REQUEST]);
    let parked = crowd(20, 2, "select", &["main.await:40", REQUEST]);
    assert_both_forms(&steady(&[stuck.clone(), parked]), &["At least 1 HTTP request is held up"], &[]);
    let accepting = one(20, "IO wait", &[READ, "net.(*TCPListener).Accept:380", "main.serveOnce:30", REQUEST]);
    assert_both_forms(&steady(&[stuck.clone(), accepting]), &["At least 1 HTTP request is held up"], &[]);
    assert_both_forms(&steady(&[stuck]), &["1 HTTP request is held up"], &["At least"]);
}

#[test]
fn a_lock_deep_in_the_standard_library_is_shown_with_the_function_that_asks_for_it() {
    let inner = "log.(*Logger).output:243 < log/slog.(*defaultHandler).Handle:126 < log/slog.(*Logger).log:256";
    let frames = [&*mutex(0xc0001000), inner, "log/slog.Warn:301", "main.cancel:32", REQUEST];
    let shown = "sync.(*Mutex).Lock sync.go:46 log.(*Logger).output log.go:243 … 2 frames of log/slog slog.Warn";
    assert_both_forms(&steady(&[crowd(10, 3, "sync.Mutex.Lock", &frames)]), &[shown], &[]);
}

#[test]
fn a_spin_that_has_moved_to_another_line_is_not_said_to_be_over() {
    let dump = |(moment, line)| debug2(moment, &[one(10, "runnable", &[&format!("main.scan:{line} < main.index:40")])]);
    let dumps: Vec<_> = (0..).zip([10, 10, 10, 10, 11, 12, 10]).map(dump).collect();
    assert_both_forms(&series(&dumps), &["1 goroutine is running"], &["was running"]);
}

#[test]
fn a_first_stack_that_holds_others_up_says_so_and_shows_where_it_took_the_lock() {
    let [first, second] = [0xc0001000, 0xc0002000].map(mutex);
    let helpers = (0..6).map(|depth| format!("main.step{depth}:5")).collect::<Vec<_>>().join(" < ");
    let folder = steady(&[
        crowd(10, 3, "sync.Mutex.Lock", &[&first, "example.org/lru.(*Cache).Add:40", "main.put:30", REQUEST]),
        one(
            20,
            "sync.Mutex.Lock",
            &[&second, "main.(*Use).drop(0xc0002000):24", &helpers, "example.org/lru.(*Cache).Add:43", REQUEST],
        ),
        one(
            21,
            "sync.Mutex.Lock",
            &[&first, "example.org/lru.(*Cache).Len:146", "main.(*Use).save(0xc0002000):46", REQUEST],
        ),
    ]);
    assert_both_forms(&folder, &["Waiting, with others behind it", "lru.go:43"], &[]);
}

#[test]
fn a_growing_queue_that_nobody_jumps_is_counted_whole() {
    let lock = mutex(0xc0001000);
    let queue = |moment: u64| crowd(10 + moment, 10 + 20 * moment, "sync.Mutex.Lock", &[&lock, "main.send:118"]);
    let dumps: Vec<_> = (0..5).map(|moment| debug2(moment, &[queue(moment)])).collect();
    assert_both_forms(&series(&dumps), &["90 goroutines are piling up"], &["of 90"]);
}

#[test]
fn a_running_goroutine_is_not_described_as_waiting() {
    let folder = steady(&[one(10, "runnable", &["net.(*TCPListener).Accept:389", "net/http.(*Server).Serve:3434"])]);
    let report = text(&folder, &["--all"]);
    assert!(report.contains("caught running") && !report.contains("waits for a connection"), "{report}");
}

#[test]
fn a_count_of_changes_says_what_it_leaves_out() {
    let reader = one(50, "runnable", &["net/http.(*connReader).backgroundRead:702"]);
    let with_last = |last: Vec<Crowd>| series(&three(|moment| if moment == 2 { last.clone() } else { Vec::new() }));
    let requests = crowd(10, 2, "select", &["main.quote:30", REQUEST]);
    assert_both_forms(&with_last(vec![requests.clone(), reader]), &["1 stack came, not counting lone"], &[]);
    assert_both_forms(&with_last(vec![requests]), &["1 stack came"], &["not counting"]);
}

#[test]
fn a_hang_whose_guesses_go_round_is_said_to_be_a_possible_cycle() {
    let [first, second] = [0xc0001000, 0xc0002000].map(mutex);
    let folder = steady(&[
        crowd(10, 3, "sync.Mutex.Lock", &[&first, "example.org/lru.(*Cache).Add:40", "main.put:30", REQUEST]),
        one(20, "sync.Mutex.Lock", &[&second, "main.(*Use).drop:24", "example.org/lru.(*Cache).Add:43", REQUEST]),
        one(21, "sync.Mutex.Lock", &[&first, "example.org/lru.(*Cache).Len:146", "main.(*Use).save:46", REQUEST]),
    ]);
    assert_both_forms(&folder, &["HANG", "these waits may form a cycle"], &[]);
    assert_both_forms(&steady(&lock_cycle()), &["DEADLOCK"], &["may form a cycle"]);
}

#[test]
fn a_stack_that_is_shared_by_waiting_and_running_goroutines_gives_both_states() {
    let folder = steady(&[one(10, "runnable", &["main.follow:23"]), one(11, "select", &["main.follow:23"])]);
    assert!(text(&folder, &["--format", "md"]).contains("2 [select or running]"));
}

#[test]
fn the_greatest_throttled_time_is_the_whole_interval() {
    let vitals = serde_json::json!({"vitals": {"interval_ms": 5000, "throttled_ms": u64::MAX}});
    let stack = one(1, "select", &["main.main:50"]).records();
    let dump = format!("{stack}gdiff build go=go1.26.3\ngdiff g 1 runs=0\ngdiff fact {vitals}\ngdiff end\n");
    assert_both_forms(&series(&[dump]), &["held the process back for 100% of the last interval"], &[]);
}

#[test]
fn frames_that_go_left_out_are_shown_and_counted() {
    let steps =
        |range: std::ops::Range<u32>| range.map(|depth| format!("main.step{depth}:5")).collect::<Vec<_>>().join(" < ");
    let dumps = three(|_| vec![one(10, NIL_SEND, &[&steps(0..100)])]);
    let with_gap = |dump: &String| dump.replace("main.step50(", "...72 frames elided...\nmain.step50(");
    let folder = series(&dumps.iter().map(with_gap).collect::<Vec<_>>());
    assert_both_forms(&folder, &["… 169 frames"], &[]);
    for form in ["md", "html"] {
        assert!(text(&folder, &["--format", form]).contains("… 72 frames that Go left out"), "{form}");
    }
}

#[test]
fn an_inlined_closures_file_is_not_put_into_its_callers_package() {
    let dumps = three(|_| vec![one(10, NIL_SEND, &["a.io/gate/server.open.Allow.func9:3335"])]);
    let inlined = |dump: &String| dump.replace("a.io/gate/server/server.go", "net/http/server.go");
    let report = series(&dumps.iter().map(inlined).collect::<Vec<_>>()).json(&["."]).to_string();
    assert!(report.contains(r#""file":"server.go""#), "{report}");
}

#[test]
fn a_stack_with_several_creators_names_none() {
    let worker = |id, creator| one(id, NIL_SEND, &["main.work:5"]).started_by(creator, 1);
    assert!(text(&steady(&[worker(10, "main.a"), worker(11, "main.a")]), &["--format", "md"]).contains("started by"));
    assert_both_forms(&steady(&[worker(10, "main.a"), worker(11, "main.b")]), &[], &["started by"]);
}

#[test]
fn a_goroutine_that_came_and_never_left_is_parked() {
    let folder = series(&three(|moment| vec![crowd(10, moment.min(1), "select", &["main.retire:34"])]));
    assert_both_forms(&folder, &["1 parked"], &["Coming and going"]);
}
