//! Each failure names its cause and the next step, and keeps what was taken before it.

use std::net::{TcpListener, TcpStream};

use crate::capture;
use crate::mock::{self, HANG, Mock, Reply, ok, pprof, pprof_until_third, response};

fn half_a_dump() -> Vec<u8> {
    response(200, "", HANG[2].as_bytes())[..2000].to_vec()
}

#[test]
fn connection_refused() {
    // The near end of a connection holds a port that nothing listens on, and that no other test can take.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let near_end = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    capture(&[&near_end.local_addr().unwrap().to_string()])
        .run()
        .assert_failed(&["refused", "--pid", "SIGQUIT", "ends it"]);
}

#[test]
fn an_error_status() {
    for (status, advice) in [(401, "--header"), (403, "--cert"), (404, "net/http/pprof"), (502, "gateway")] {
        let server = Mock::new(move |_| mock::status(status));
        capture(&[&server.url()]).run().assert_failed(&[&status.to_string(), advice]);
    }
}

#[test]
fn an_answer_that_is_no_dump() {
    for (bytes, words) in [
        (response(200, "", b"<!doctype html><html>Sign in</html>"), "asks for a login"),
        (response(200, "", b"<!doctype html><html>Welcome</html>"), "web page"),
        (
            response(200, "", b"heap profile: 1: 8 [1: 8] @ heap/1048576\n#\t0x1\tmain.login+0x1\tm.go:1\n"),
            "heap profile",
        ),
        (response(200, "", b""), "empty"),
        (b"SSH-2.0-server\r\n".to_vec(), "did not answer in HTTP"),
        (Vec::new(), "hung up"),
        (Vec::new(), "WriteTimeout"),
        (response(302, "Location: /again\r\n", b""), "loop"),
        (response(302, "Location: file:///dump\r\n", b""), "no http(s) URL"),
    ] {
        capture(&[&Mock::new(move |_| Reply::Bytes(bytes.clone())).url()]).run().assert_failed(&[words]);
    }
}

#[test]
fn a_stall_before_or_within_the_body() {
    for sent in [Vec::new(), half_a_dump()] {
        let server = Mock::new(move |_| Reply::Stall(sent.clone()));
        capture(&[&server.url(), "--timeout=200ms"]).run().assert_failed(&["timed out", "--timeout"]);
    }
}

#[test]
fn an_answer_past_the_size_limit() {
    let server = Mock::new(|_| ok(HANG[0]));
    capture(&[&server.url(), "--max-size=1000"]).run().assert_failed(&["limit of 1000 bytes"]);
}

#[test]
fn a_body_cut_short_is_not_kept() {
    let chunks = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n", HANG[2].len(), HANG[2]);
    for sent in [half_a_dump(), chunks.into_bytes()] {
        let server = pprof_until_third(move || Reply::Bytes(sent.clone()));
        capture(&[&server.url()]).run().assert_kept_two("cut short");
    }
}

#[test]
fn a_server_that_dies_after_the_second_dump() {
    let mut program = pprof("/debug/pprof");
    let second = response(200, "", HANG[1].as_bytes());
    let server = Mock::new(move |target| match program(target) {
        Reply::Bytes(bytes) if bytes == second => Reply::Last(bytes),
        reply => reply,
    });
    capture(&[&server.url()]).run().assert_kept_two("Took 2 of 3 dumps");
}

#[cfg(unix)]
#[test]
fn ctrl_c_reports_on_what_was_taken() {
    let (stalling, stalled) = std::sync::mpsc::channel();
    let server = pprof_until_third(move || {
        stalling.send(()).unwrap();
        Reply::Stall(Vec::new())
    });
    let outcome = capture(&[&server.url()]).run_while(|gdiff| {
        stalled.recv_timeout(std::time::Duration::from_mins(1)).unwrap();
        crate::signal(gdiff, signal_hook::consts::SIGINT);
    });
    outcome.assert_kept_two("Ctrl-C");
}

#[test]
fn a_rate_limit_shed_load_or_a_single_server_error_only_delays_a_dump() {
    for status in [429, 500, 502, 503] {
        let server = pprof_until_third(move || mock::status(status));
        let outcome = capture(&[&server.url()]).run();
        assert_eq!(outcome.dumps().len(), 3);
        assert!(outcome.stdout.contains(&format!("got {status}, so gdiff asked again")), "{}", outcome.stdout);
    }
}

/// A limit on the size of files stands in for a disk that has room for small dumps and little else.
#[cfg(unix)]
#[test]
fn a_full_disk_costs_neither_the_report_nor_the_truth_of_the_folder() {
    use crate::common::dump::{crowd, debug2};
    let server = mock::playing(|moment| {
        let workers = if moment < 3 { 4 } else { 4000 };
        ok(debug2(moment, &[crowd(100, workers, "select", &["main.work:40"])]))
    });
    let run = capture(&[&server.url(), "--count=5", "--interval=800ms", "--save=kept", "-o", "page.html"]);
    let outcome = run.after("trap '' XFSZ; ulimit -f 16;").run();
    assert_eq!(outcome.code, Some(2), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("cannot write page.html") && outcome.stdout.contains("Took 3 of 5 dumps"));
    assert_eq!(outcome.home.json(&["kept"])["verdict"], "inconclusive");
}

#[test]
fn the_folder_of_a_gdiff_that_was_killed_is_not_clear() {
    let (moments, seen) = std::sync::mpsc::channel();
    let server = mock::playing(move |moment| {
        _ = moments.send(moment);
        if moment < 3 { crate::watching::healthy(moment) } else { Reply::Stall(Vec::new()) }
    });
    let mut run = capture(&[&server.url(), "--count=5", "--interval=800ms", "--save=kept"]);
    let mut gdiff = run.command.spawn().unwrap();
    seen.iter().find(|&moment| moment == 3);
    gdiff.kill().unwrap();
    gdiff.wait().unwrap();
    let report = run.home.json(&["kept"]);
    assert!(report["verdict"] == "inconclusive" && crate::common::has_note(&report, "was killed"), "{report}");
}

#[test]
fn a_log_of_the_first_release_still_opens() {
    let log = r#"{"gdiff_capture": 1, "target": 2, "asked": 3, "taken": 1, "notes": ["A note"],
        "ending": {"cause": "silence", "message": "the connection was refused"}}"#;
    let folder = crate::common::Folder::new();
    let report = folder.write("capture-2027-01-02T04-27-30.880Z.json", log).write("dump", HANG[0]).json(&["."]);
    assert_eq!(report["outages"][0], "target-2 gave 1 dump and then no more");
}

#[test]
fn a_flag_that_cannot_apply_is_refused() {
    for (arguments, words) in [
        (&["dump.txt", "--count=5"][..], "--count has no effect without a running program"),
        (&["dump.txt", "--interval=1s"], "--interval has no effect"),
        (&["dump.txt", "--timeout=1s"], "--timeout has no effect"),
        (&["dump.txt", "--save=kept"], "--save has no effect"),
        (&["dump.txt", "--watch"], "--watch has no effect"),
        (&["dump.txt", "--on-finding=true"], "--on-finding has no effect"),
        (&["--exec=true", "--keep-going"], "--keep-going has no effect without --watch"),
        (&["--run=true", "--header=K: V"], "--header has no effect without a URL"),
        (&["--run=true", "--count=5"], "cannot be used with"),
        (&["--run", "go", "test"], "in quotes"),
    ] {
        let outcome = crate::common::Folder::new().write("dump.txt", HANG[0]).run(arguments);
        assert!(outcome.code == 2 && outcome.stderr.contains(words), "{arguments:?}: {}", outcome.stderr);
    }
}

#[test]
fn a_wrong_command_line_troubles_no_server() {
    let server = Mock::new(pprof("/debug/pprof"));
    for (argument, words) in [
        ("dump.txt", "cannot be mixed"),
        ("--save=dump.txt/below", "--save"),
        ("--count=0", "--count"),
        ("--output=nowhere/report.md", "cannot write"),
    ] {
        capture(&[&server.url(), argument]).file("dump.txt", HANG[0]).run().assert_failed(&[words]);
    }
    assert!(server.requests().is_empty());
}
