//! What `--source` settles, on the program in `tests/fixtures/shop`.

use serde_json::Value;

use crate::common::dump::*;
use crate::common::{Folder, array, has_note, series};

const SHOP: &str = include_str!("../fixtures/shop/main.go");

fn line(label: &str) -> usize {
    line_in(SHOP, label)
}

fn line_in(source: &str, label: &str) -> usize {
    source.lines().position(|line| line.ends_with(&format!("// {label}"))).unwrap() + 1
}

fn at(function: &str, label: &str) -> String {
    format!("main.{function}:{}", line(label))
}

fn shop(source: &str, crowds: impl Fn(u64) -> Vec<Crowd>) -> Folder {
    let main = one(1, "chan receive", &[&at("main", "main")]);
    // The made-up `go` statement of each crowd is not in the source.
    let creator = "created by main.main in goroutine 1\n\texample.com/shop/main.go:9 +0x1d\n";
    let dumps = three(|moment| [crowds(moment), vec![main.clone()]].concat());
    let folder = series(&dumps.iter().map(|dump| dump.replace(creator, "")).collect::<Vec<_>>());
    folder.write("code/main.go", source);
    folder
}

const DUMPS: [&str; 3] = ["dump1", "dump2", "dump3"];

fn with_source<'a>(options: &[&'a str]) -> Vec<&'a str> {
    [&DUMPS, &["--source", "code"][..], options].concat()
}

fn judged(crowds: impl Fn(u64) -> Vec<Crowd>) -> Value {
    shop(SHOP, crowds).json(&with_source(&[]))
}

fn finding(report: &Value) -> &Value {
    let findings = array(&report["processes"][0]["findings"]);
    assert_eq!(findings.len(), 1, "{findings:#?}");
    &findings[0]
}

fn cause(report: &Value) -> String {
    crate::place(&report["processes"][0], &finding(report)["cause"]).to_owned()
}

fn publishers(first_id: u64) -> Crowd {
    crowd(first_id, 10, "select", &[&at("(*Bus).Publish", "publish"), REQUEST])
}

fn readers() -> Crowd {
    crowd(10, 5, "sync.Mutex.Lock", &[&mutex(0xc0001000), &at("(*Store).Get", "get"), REQUEST])
}

#[test]
fn senders_whose_only_receiver_has_returned_are_a_hang_even_if_clients_give_up() {
    for turnover in [0, 100] {
        let report = judged(|moment| vec![publishers(10 + moment * turnover)]);
        let finding = finding(&report);
        assert_eq!(finding["summary"], "10 HTTP requests are waiting to send on b.queue in main.(*Bus).Publish");
        let expected = format!(
            "Why only main.(*Bus).consume receives from b.queue, and no goroutine is there; it can return at main.go:{}",
            line("give up")
        );
        assert_eq!(crate::steps(&report)[1], expected);
    }
}

#[test]
fn senders_whose_receiver_is_at_work_are_no_finding() {
    let consumer = one(5, "sleep", &[SLEEP, &at("deliver", "slow"), &at("(*Bus).consume", "deliver")]);
    let report = judged(|moment| vec![publishers(10 + moment * 100), consumer.clone()]);
    assert_eq!(crate::findings_in(&report), [""; 0]);
}

#[test]
fn two_actors_that_send_to_each_other_are_a_deadlock() {
    let actor = |id, function, label| one(id, "chan send", &[&at(function, label)]);
    let report =
        judged(|_| vec![actor(5, "(*Actors).runLeft", "left sends"), actor(6, "(*Actors).runRight", "right sends")]);
    assert_eq!((&finding(&report)["kind"], &finding(&report)["confidence"]), (&"deadlock".into(), &"likely".into()));
}

#[test]
fn the_holder_is_found_across_types_and_through_a_helper() {
    let bystander = one(5, "chan receive", &[&at("(*Store).report", "unlocked wait")]);
    let holder = one(6, "chan receive", &[&at("(*Indexer).rebuild", "locked wait")]);
    let folder = shop(SHOP, |_| vec![readers(), bystander.clone(), holder.clone()]);
    assert_eq!(cause(&folder.json(&with_source(&[]))), "main.(*Indexer).rebuild");
    let screen = folder.run(&with_source(&["--unredacted"])).stdout;
    assert!(screen.contains(&format!("> {}  ", line("begin"))) && screen.contains("i.store.begin()"), "{screen}");
}

#[test]
fn a_lock_that_a_path_never_releases_is_given_its_line() {
    let adders = crowd(10, 5, "sync.Mutex.Lock", &[&mutex(0xc0001000), &at("(*Ledger).Add", "add"), REQUEST]);
    let report = judged(|_| vec![adders.clone()]);
    let expected = format!(
        "L1 has no holder in sight; main.(*Ledger).Add can leave at main.go:{} with Ledger.mu still locked",
        line("skips unlock")
    );
    assert_eq!(crate::steps(&report)[1], expected);
}

#[test]
fn loops_and_stop_signals_are_idle_until_they_grow() {
    let waits = [("chan receive", at("(*Bus).consume", "intake")), ("chan receive", at("cleanUp", "stop"))];
    for (state, frame) in waits {
        let steady = judged(|_| vec![one(5, state, &[&frame])]);
        assert_eq!((&steady["verdict"], array(&steady["processes"][0]["parked"])), (&"clear".into(), &[][..]));
        let growing = judged(|moment| vec![crowd(5, 20 + 20 * moment, state, &[&frame])]);
        assert_eq!(finding(&growing)["kind"], "leak");
    }
}

#[test]
fn a_request_in_a_serving_loop_is_a_stream_whatever_its_name() {
    let source = SHOP.replace("func feed(", "func quote(");
    let folder = shop(&source, |_| {
        vec![crowd(10, 10, "select", &[&at("quote", "feed"), REQUEST]), crowd(30, 10, "IO wait", &[WATCH])]
    });
    assert_eq!(folder.json(&DUMPS)["verdict"], "inconclusive");
    assert_eq!(folder.json(&with_source(&[]))["verdict"], "clear");
}

#[test]
fn no_file_or_pipe_gets_source_lines_unless_unredacted() {
    let folder = shop(SHOP, |_| vec![publishers(10)]);
    for (options, is_posted) in [(&[][..], false), (&["--unredacted"], true)] {
        let files = ["r.md", "r.html", "r.json", "r.txt"];
        let outputs = files.iter().flat_map(|file| ["-o", file]);
        let screen = folder.run(&with_source(&outputs.chain(options.iter().copied()).collect::<Vec<_>>())).stdout;
        assert_eq!(screen.contains("swordfish"), is_posted, "{screen}");
        files.iter().for_each(|file| assert_eq!(folder.read(file).contains("swordfish"), is_posted, "{file}"));
    }
}

#[test]
fn source_of_another_version_changes_nothing_and_is_noted() {
    for shift in 1..8 {
        let folder = shop(&("\n".repeat(shift) + SHOP), |_| vec![publishers(100), readers()]);
        let (with, without) = (folder.json(&with_source(&[])), folder.json(&DUMPS));
        assert_eq!(with["processes"][0]["findings"], without["processes"][0]["findings"]);
        assert!(has_note(&with, "did not fit --source"), "{}", with["notes"]);
    }
}

#[test]
fn a_missing_folder_is_an_error() {
    let outcome = shop(SHOP, |_| Vec::new()).run(&["dump1", "--source", "nowhere"]);
    assert_eq!(outcome.code, 2);
    assert!(outcome.stderr.contains("cannot read the source folder nowhere"), "{}", outcome.stderr);
}

#[test]
fn a_loop_that_has_stopped_in_the_middle_of_its_work_is_not_clear() {
    let folder = shop(SHOP, |_| vec![one(5, "chan receive, 9 minutes", &[&at("(*Bus).flush", "drain")])]);
    assert_eq!(folder.json(&DUMPS)["verdict"], "clear");
    assert_eq!(folder.json(&with_source(&[]))["verdict"], "inconclusive");
}

#[test]
fn a_panic_may_have_released_the_locks_of_the_frames_that_it_has_passed() {
    let source = format!(
        "{SHOP}
func (s *Store) fill() {{
\ts.mu.Lock()
\tdefer s.mu.Unlock()
\tguard() // fill
}}

func guard() {{
\tdefer func() {{
\t\t<-alarms // guard waits
\t}}()
\tpanic(1) // guard panics
}}

func (s *Store) spill() {{
\tdefer func() {{
\t\t<-alarms // spill waits
\t}}()
\ts.mu.Lock()
\tdefer s.mu.Unlock()
\tpanic(1) // spill panics
}}
"
    );
    let is_said_to_hold = |deferred: String, panicking: &[String]| {
        let frames = [&deferred, "runtime.gopanic:783", &panicking.join(" < ")];
        let report =
            shop(&source, |_| vec![readers(), one(5, "chan receive", &frames)]).json(&with_source(&["--unredacted"]));
        assert!(!has_note(&report, "did not fit"), "{}", report["notes"]);
        report.to_string().contains("Takes the lock at")
    };
    let at = |function, label| format!("main.{function}:{}", line_in(&source, label));
    assert!(!is_said_to_hold(at("(*Store).spill.func1", "spill waits"), &[at("(*Store).spill", "spill panics")]));
    assert!(is_said_to_hold(
        at("guard.func1", "guard waits"),
        &[at("guard", "guard panics"), at("(*Store).fill", "fill")]
    ));
}

const QUEUE: &str = "package main

import \"sync\"

func serve() {}

// The go statement of every crowd is on line 9.
func main() {
	go serve()
	<-make(chan int) // main
}

type Queue struct {
	mu sync.Mutex
	c  chan int
}

func (q *Queue) put() {
	q.mu.Lock() // lock
	q.c <- 1 // send
	q.mu.Unlock()
}

func (q *Queue) take(stop chan struct{}) {
	select { // select
	case <-q.c:
	case <-stop:
	}
}
";

#[test]
fn a_sender_and_receivers_that_are_all_parked_have_two_objects_and_no_deadlock() {
    let at = |function, label| format!("main.{function}:{}", line_in(QUEUE, label));
    let folder = series(&three(|_| {
        vec![
            one(1, "chan receive", &[&at("main", "main")]),
            crowd(10, 5, "sync.Mutex.Lock", &[&mutex(0xc0001008), &at("(*Queue).put", "lock"), REQUEST]),
            one(20, "chan send", &[&at("(*Queue).put", "send"), REQUEST]),
            crowd(30, 6, "select", &[&at("(*Queue).take", "select"), REQUEST]),
        ]
    }));
    folder.write("code/main.go", QUEUE);
    let report = folder.json(&with_source(&[]));
    assert_eq!(crate::steps(&report)[0], "5 HTTP requests wait for lock L1 (Queue.mu)");
    assert_eq!(finding(&report)["loss"], "At least 6 HTTP requests are held up");
}

#[test]
fn the_source_does_not_clear_a_wait_for_one_thing() {
    let source = SHOP.to_owned()
        + "
type Task struct{ done chan struct{} }

func (t *Task) finish() { close(t.done) }
func (t *Task) result() {
	<-t.done // future
}

var acks = make(chan int)

func commit(id int) {
	for {
		if <-acks == id { // ack
			return
		}
	}
}

func schedule(tasks chan *Task, ctx context.Context) {
	for t := range tasks {
		t.result() // calls future
		commit(1) // calls ack
		ask(ctx) // calls reply
	}
}

func ask(ctx context.Context) {
	reply := make(chan int)
	register(reply)
	select { // reply
	case <-reply:
	case <-ctx.Done():
	}
}

func search() {
	results := make(chan int)
	go func() { results <- 1 }()
	for range results { // gather
	}
}

func render(parent context.Context) {
	ctx, cancel := context.WithCancel(parent)
	go cancel()
	<-ctx.Done() // own context
}

func lookUp(reply chan int) {
	select { // far timer
	case <-reply:
	case <-time.After(30 * time.Minute):
	}
}

func measure(out chan int) {
	for {
		out <- 1 // paced
		time.Sleep(time.Second)
	}
}
";
    let at = |function: &str, label: &str| format!("main.{function}:{}", line_in(&source, label));
    let in_round = |function, label: &str| [at(function, label), at("schedule", &format!("calls {label}"))];
    let in_request = |function, label| [at(function, label), REQUEST.to_owned()];
    let cases = [
        ("chan receive", in_round("(*Task).result", "future").join(" < ")),
        ("chan receive", in_round("commit", "ack").join(" < ")),
        ("select", in_round("ask", "reply").join(" < ")),
        ("chan receive", in_request("search", "gather").join(" < ")),
        ("chan receive", in_request("render", "own context").join(" < ")),
        ("select", in_request("ask", "reply").join(" < ")),
        ("select", in_request("lookUp", "far timer").join(" < ")),
        ("chan send", at("measure", "paced")),
    ];
    let is_clear = |(state, frames): &&(&str, String)| {
        let count = if frames.contains("lookUp") { 20 } else { 1 };
        shop(&source, |_| vec![crowd(10, count, state, &[frames])]).json(&with_source(&[]))["verdict"] == "clear"
    };
    let cleared: Vec<_> = cases.iter().filter(is_clear).collect();
    assert!(cleared.is_empty(), "{cleared:#?}");
}

#[test]
fn requests_that_give_up_in_a_select_do_not_serve_a_stuck_reply() {
    let source = SHOP.to_owned()
        + "
type Lobby struct{ joins chan ticket }
type ticket struct{ seat chan int }

func (l *Lobby) answer(t ticket) {
	t.seat <- 1 // answers
}

func (l *Lobby) Run() {
	for t := range l.joins { // rests
		l.answer(t) // calls answer
	}
}

func (l *Lobby) Join(done chan struct{}) {
	t := ticket{make(chan int)}
	select { // joins
	case l.joins <- t:
	case <-done:
		return
	}
	select {
	case <-t.seat:
	case <-done:
	}
}
";
    let at = |function: &str, label: &str| format!("main.(*Lobby).{function}:{}", line_in(&source, label));
    let crowds = |moment: u64| {
        vec![
            one(10, "chan send", &[&at("answer", "answers"), &at("Run", "calls answer")]),
            crowd(11, 3, "chan receive", &[&at("Run", "rests")]),
            one(100 + moment, "select", &[&at("Join", "joins"), REQUEST]),
        ]
    };
    assert_eq!(crate::findings_in(&shop(&source, crowds).json(&with_source(&[]))), ["hang main.(*Lobby).answer"]);
}

#[test]
fn a_retry_loop_inside_a_librarys_call_is_no_resting_place() {
    let library = "package sem

type Sem struct{ freed chan int }

func (s *Sem) Acquire(done chan struct{}) {
	for {
		select { // waits
		case <-s.freed:
		case <-done:
			return
		}
	}
}
";
    let source = SHOP.to_owned() + "\nfunc resize(s *sem.Sem) {\n\ts.Acquire(nil) // acquires\n}\n";
    let frames =
        format!("a.io/sem.(*Sem).Acquire:{} < main.resize:{}", line_in(library, "waits"), line_in(&source, "acquires"));
    let job = |id| one(id, "select", &[&frames]).started_by("a.io/pool.Submit", 100 + id);
    let folder = shop(&source, |_| vec![job(10), job(11), job(12)]);
    folder.write("sem/go.mod", "module a.io/sem\n").write("sem/sem.go", library);
    assert_eq!(folder.json(&with_source(&["--source", "sem"]))["verdict"], "inconclusive");
}

const TIMERS: &str = "
func (b *Bus) Flush(timeout time.Duration, stop chan struct{}) {
	var timer <-chan time.Time
	if timeout > 0 {
		timer = time.After(timeout)
	}
	select { // optional timer
	case b.queue <- nil:
	case <-timer:
	}
}

func forward(out chan int, closed chan struct{}) {
	select { // two unknown channels
	case out <- 1:
	case <-closed:
	}
}

func Forward() { forward(outside.Values(), outside.Closed()) }
";

#[test]
fn a_select_is_not_said_to_have_a_timeout_or_to_lack_cancellation_unless_the_source_shows_it() {
    let source = SHOP.to_owned() + TIMERS;
    let evidence = |function: &str, label: &str| {
        let frame = format!("main.{function}:{}", line_in(&source, label));
        let piling_up = |moment| vec![crowd(10, 20 + 20 * moment, "select", &[&frame, REQUEST])];
        finding(&shop(&source, piling_up).json(&with_source(&[])))["evidence"].to_string()
    };
    assert!(evidence("(*Bus).Flush", "optional timer").contains("a timer, unless timer is nil"));
    assert!(!evidence("forward", "two unknown channels").contains("cancellation"));
}

const MAIL: &str = "package mail

type Client struct{ replies, done chan int }

func (c *Client) Fetch() {
	for {
		select { // reply
		case <-c.replies:
		case <-c.done:
			return
		}
	}
}

func (c *Client) Answer(reply, last int) { c.replies <- reply; c.done <- last }
";

const POLLER: &str = "
func importMail(client *mail.Client) {
	client.Fetch() // fetch
}

func refreshMail(client *mail.Client) {
	for range time.Tick(time.Second) {
		importMail(client) // import
	}
}
";

#[test]
fn a_librarys_loop_that_one_round_of_another_loop_has_called_is_not_idle() {
    let source = SHOP.to_owned() + POLLER;
    let (reply, fetch, import) = (line_in(MAIL, "reply"), line_in(&source, "fetch"), line_in(&source, "import"));
    let frames =
        format!("github.com/acme/mail.(*Client).Fetch:{reply} < main.importMail:{fetch} < main.refreshMail:{import}");
    let folder = shop(&source, |_| vec![one(10, "select", &[&frames])]);
    folder.write("mail/mail.go", MAIL);
    folder.write("mail/go.mod", "module github.com/acme/mail\n");
    assert_eq!(folder.json(&with_source(&["--source", "mail"]))["verdict"], "inconclusive");
}

#[test]
fn a_request_that_ranges_over_a_channel_is_not_idle() {
    let source = SHOP.to_owned() + "\nfunc List(rows chan int) {\n\tfor range rows { // rows\n\t}\n}\n";
    let frame = format!("main.List:{}", line_in(&source, "rows"));
    let folder = shop(&source, |_| vec![crowd(10, 2, "chan receive", &[&frame, REQUEST])]);
    assert_eq!(folder.json(&with_source(&[]))["verdict"], "inconclusive");
}

#[test]
fn a_receiver_at_work_on_another_object_does_not_serve_the_senders() {
    let on = |function: &str, bus: u64, label| format!("main.(*Bus).{function}({bus:#x}):{}", line(label));
    let findings = |consumed: u64| {
        let consumer = one(5, "sleep", &[SLEEP, &at("deliver", "slow"), &on("consume", consumed, "deliver")]);
        let senders = crowd(10, 10, "select", &[&on("Publish", 0xc0001000, "publish"), REQUEST]);
        crate::findings_in(&judged(|_| vec![senders.clone(), consumer.clone()])).len()
    };
    assert_eq!([findings(0xc0001000), findings(0xc0002000)], [0, 1]);
}

const INBOX: &str = "
type Inbox struct{ mail chan string }

func newInbox() *Inbox { return &Inbox{mail: make(chan string)} }
func (b *Inbox) post() { go func() { b.mail <- \"new\" }() }
func (b *Inbox) poll(r *http.Request) {
	select { // poll
	case <-b.mail:
	case <-r.Context().Done():
	}
}

func export(name string) {
	done := make(chan struct{})
	go func() {
		if name != \"\" {
			close(done)
		}
	}()
	progress := time.NewTicker(time.Minute)
	for {
		select { // export
		case <-done:
			return
		case <-progress.C:
		}
	}
}
";

fn verdict_in_inbox(function: &str, label: &str) -> Value {
    let source = SHOP.to_owned() + INBOX;
    let site = format!("main.{function}:{}", line_in(&source, label));
    shop(&source, |_| vec![crowd(10, 4, "select", &[&site, REQUEST])]).json(&with_source(&[]))["verdict"].take()
}

#[test]
fn a_sender_that_is_started_on_demand_has_not_gone() {
    assert_eq!(verdict_in_inbox("(*Inbox).poll", "poll"), "clear");
}

#[test]
fn a_ticker_does_not_clear_a_request_whose_worker_has_gone() {
    assert_eq!(verdict_in_inbox("export", "export"), "inconclusive");
}

#[test]
fn the_source_does_not_clear_a_read_to_the_end_in_one_round_of_a_loop() {
    let source = SHOP.to_owned()
        + "
func dispatch(pipes chan io.Reader) {
	for pipe := range pipes {
		runHook(pipe) // calls hook
	}
}

func runHook(pipe io.Reader) {
	io.ReadAll(pipe) // reads hook
}
";
    let at = |function, label| format!("main.{function}:{}", line_in(&source, label));
    let frames = [READ, "io.ReadAll:722", &at("runHook", "reads hook"), &at("dispatch", "calls hook")];
    assert_eq!(shop(&source, |_| vec![one(10, "IO wait", &frames)]).json(&with_source(&[]))["verdict"], "inconclusive");
}
