//! A goroutine that is always running, and what else could explain that.

use crate::common::dump::*;
use crate::{assert_quiet, findings, verdict};

#[test]
fn a_loop_that_never_leaves_one_function_spins_wherever_that_is() {
    let poll = |moment: u64| format!("github.com/acme/ring.(*Ring).Poll:{}", 160 + moment);
    assert_eq!(
        findings(&three(|moment| vec![one(10, "runnable", &[&poll(moment), "main.tally:28"])])),
        ["spin main.tally"]
    );
    let step = |moment: u64| format!("github.com/acme/lsm.step{moment}:10 < github.com/acme/lsm.compact:20");
    let work = three(|moment| vec![one(10, "runnable", &[&step(moment), "main.tidy:28"])]);
    assert_eq!(verdict(&work), "inconclusive");
}

#[test]
fn only_a_sender_or_another_busy_goroutine_explains_a_busy_loop() {
    let beside = |state: &str, frames: &str| {
        three(|moment| vec![one(10, "runnable", &["main.(*Match).poll:65"]), one(20 + moment, state, &[frames])])
    };
    assert_eq!(findings(&beside("select", "main.(*Match).run:23")), ["spin main.(*Match).poll"]);
    assert_quiet(&beside("chan send", "main.(*Match).feed:23"));
}

#[test]
fn a_spin_is_seen_through_the_collectors_work() {
    let states = ["flushing proc caches", "GC assist marking", "stopping the world"];
    let dumps = three(|moment| vec![one(10, states[moment as usize], &["main.count:24", REQUEST])]);
    assert_eq!(findings(&dumps), ["spin main.count"]);
}

#[test]
fn a_loop_that_reads_a_closed_socket_spins() {
    let read = "syscall.read:736 < internal/poll.(*FD).Read:161 < net.(*netFD).Read:68 < main.readBlock:60";
    assert_eq!(findings(&three(|_| vec![one(10, "syscall", &[read, "main.ingest:45"])])), ["spin main.readBlock"]);
}

#[test]
fn a_loop_that_retries_a_failing_accept_spins() {
    let accept = "net.(*TCPListener).Accept:380 < main.serve:40";
    assert_eq!(findings(&three(|_| vec![one(10, "runnable", &[accept])])), ["spin main.serve"]);
    assert_quiet(&three(|_| vec![one(10, "runnable", &["internal/poll.runtime_pollWait:351", accept])]));
}

#[test]
fn a_goroutine_that_runs_throughout_for_a_waiting_request_spins() {
    let dumps = three(|moment| {
        let lexer = one(11, "runnable", &[&format!("a.io/lex.step{moment}:10"), "a.io/lex.(*Lexer).Run:104"]);
        vec![one(10, "chan receive", &["main.parse:28", REQUEST]), lexer.started_by("a.io/lex.Lex", 10)]
    });
    assert_eq!(findings(&dumps), ["spin a.io/lex.step2"]);
}

#[test]
fn a_worker_that_runs_while_its_siblings_get_no_job_is_in_one_job() {
    let beside_idlers = |idlers: u64| {
        three(|moment| {
            let step = format!("a.io/img.step{moment}:10 < a.io/img.Decode:20");
            vec![one(10, "runnable", &[&step, "main.work:31"]), crowd(20, idlers, "chan receive", &["main.work:30"])]
        })
    };
    assert_eq!(findings(&beside_idlers(3)), ["spin main.work"]);
    assert_quiet(&beside_idlers(0));
}

#[test]
fn a_spinning_goroutine_is_not_fed_by_its_own_other_stacks() {
    let step = |moment: u64| format!("main.(*Scanner).step{moment}:80 < main.(*Scanner).scan:40");
    let dumps = three_counted(|moment| vec![one(10, "runnable", &[&step(moment), REQUEST])]);
    assert_eq!(findings(&dumps), ["spin main.(*Scanner).step2"]);
}

#[test]
fn a_spin_is_placed_in_the_function_that_every_dump_shows() {
    let frames = ["main.render:25", "main.render:26", "main.isOpen:12 < main.render:25"];
    let dumps = three(|moment| vec![one(10, "runnable", &[frames[moment as usize], REQUEST])]);
    let report = crate::common::series(&dumps).json(&["."]);
    assert_eq!(
        report["processes"][0]["findings"][0]["summary"],
        "1 HTTP request is running in main.render in every dump"
    );
}

#[test]
fn a_dump_that_catches_a_spinner_in_a_wait_does_not_clear_a_long_series() {
    let verdict = |waits_in: &[u64]| {
        let state = |moment| if waits_in.contains(&moment) { "select" } else { "runnable" };
        crate::verdict(
            &(0..8).map(|moment| debug2(moment, &[one(10, state(moment), &["main.schedule:29"])])).collect::<Vec<_>>(),
        )
    };
    assert_eq!([verdict(&[6]), verdict(&[1, 2, 4, 6])], ["inconclusive", "clear"]);
}

#[test]
fn a_loop_that_is_once_caught_inside_a_streams_receive_still_spins() {
    let dumps = three(|moment| {
        let frames = ["google.golang.org/grpc.(*clientStream).RecvMsg:959", "main.(*Feed).consume:48"];
        vec![one(10, "runnable", &frames[usize::from(moment != 1)..])]
    });
    assert_eq!(findings(&dumps), ["spin main.(*Feed).consume"]);
}

#[test]
fn a_consumer_that_is_caught_reading_a_stream_does_not_spin() {
    let frames = [
        "google.golang.org/grpc/internal/transport.(*recvBufferReader).read:190",
        "google.golang.org/grpc.(*clientStream).RecvMsg:959",
        "main.(*Feed).consume:48",
    ];
    assert!(findings(&three(|_| vec![one(10, "runnable", &frames)])).is_empty());
}

#[test]
fn a_loop_that_always_runs_inside_a_rate_limiters_wait_spins() {
    let frames = ["golang.org/x/time/rate.(*Limiter).wait:253", "main.(*Sender).deliver:40", "main.(*Sender).work:32"];
    let idle = crowd(20, 4, "chan receive", &["main.(*Sender).work:31"]);
    let at = |moment: u64| format!("golang.org/x/time/rate.(*Limiter).wait:{}", 253 + moment);
    let moving = three(|moment| vec![one(10, "runnable", &[&at(moment), frames[1], frames[2]]), idle.clone()]);
    assert_eq!(verdict(&moving), "suspect");
    assert_eq!(verdict(&three(|_| vec![one(10, "runnable", &frames), idle.clone()])), "inconclusive");
    assert_eq!(verdict(&three(|moment| vec![one(10 + moment, "runnable", &frames), idle.clone()])), "clear");
}

#[test]
fn a_goroutine_that_writes_every_dump_does_not_spin() {
    assert_quiet(&three(|_| vec![one(10, "running", &["runtime/pprof.writeGoroutineStacks:819", "main.report:9"])]));
}
