//! A crash's message, its line and its list of tests come through any log as Go printed them.

use gdiff::model::Ending;

use crate::common::dump::one;
use crate::envelopes::{DAMAGE, RECORDS, as_csv};
use crate::snapshots;

fn crash(message: &str) -> String {
    let stacks = [one(7, "running", &["main.load:14"]), one(1, "chan receive", &["main.main:50"])];
    format!("starting\nready\n{message}\n\n{}{}", stacks[0].records(), stacks[1].records())
}

#[test]
fn backslashes_in_a_message_are_kept() {
    for message in [r"panic: open C:\data\new\report.txt: denied", r"panic: no \\host\temp\new\", r"panic: bad \n"] {
        let text = crash(message);
        let twice = [RECORDS[4](&RECORDS[7](&text)), RECORDS[7](&RECORDS[5](&text))];
        for text in RECORDS.iter().map(|record| record(&text)).chain(twice).chain([text.clone()]) {
            assert_eq!(snapshots(&text)[0].ending, Some(Ending::Crash(message.to_owned())), "{text}");
        }
    }
}

#[test]
fn csv_leaves_a_messages_backslashes_alone() {
    let message = r"panic: open C:\data\new\report.txt: denied";
    assert_eq!(snapshots(as_csv(&crash(message)))[0].ending, Some(Ending::Crash(message.to_owned())));
}

#[test]
fn quotes_in_a_quoted_message_are_kept() {
    let message = r#"panic: key "a\tb" is missing"#;
    for record in &RECORDS[..9] {
        assert_eq!(snapshots(record(&crash(message)))[0].ending, Some(Ending::Crash(message.to_owned())));
    }
}

#[test]
fn the_line_of_a_crash_is_that_of_its_message() {
    let text = "quiet\n".repeat(1000) + &crash("panic: boom");
    for text in RECORDS.iter().chain(&DAMAGE).map(|envelope| envelope(&text)) {
        let line = text.lines().position(|line| line.contains("panic: boom")).unwrap() as u64 + 1;
        assert_eq!(snapshots(&text)[0].line, line);
    }
}

#[test]
fn a_timeout_keeps_the_tests_that_were_running() {
    let list = "\trunning tests:\n\t\tTestPublish (10m0s)\n\t\tTestPublish/to_host:80#01 (3s)";
    let text = crash(&format!("--- PASS: TestOpen (0.00s)\npanic: test timed out after 10m0s\n{list}"));
    let event = |line| {
        let output = serde_json::json!(format!("{line}\n"));
        format!("{{\"Action\":\"output\",\"Package\":\"shop\",\"Test\":\"TestPublish\",\"Output\":{output}}}\n")
    };
    let events: String = text.lines().map(event).collect();
    for text in RECORDS.iter().chain(&DAMAGE).map(|envelope| envelope(&text)).chain([events]) {
        let tests = snapshots(&text).remove(0).running_tests;
        let tests: Vec<_> = tests.iter().map(|test| (&*test.name, test.age.as_secs())).collect();
        assert_eq!(tests, [("TestPublish", 600), ("TestPublish/to_host:80#01", 3)], "{text}");
    }
}

#[test]
fn the_runtimes_own_messages_are_not_private() {
    for message in [
        "panic: hash of unhashable type: []int",
        "panic: runtime error: argument of cgo function has Go pointer to unpinned Go unsafe pointer",
        "panic: non-positive interval for NewTicker",
        "fatal error: concurrent map clone and map write",
    ] {
        let report = crate::read(crash(message)).to_string();
        assert!(report.contains(message) && !report.contains("could be private"), "{report}");
    }
}

#[test]
fn each_threads_block_fills_in_the_stack_that_the_list_lacked() {
    let ids = 2..40;
    let listed = |id| format!("goroutine {id} [running]:\n\tgoroutine running on other thread; stack unavailable\n\n");
    let block =
        |id| format!("-----\n\nSIGQUIT: quit\n\n{}", one(id, "running", &[&format!("main.spin:{id}")]).records());
    let main = one(1, "chan receive", &["main.main:50"]).records();
    let text: String = ids.clone().map(listed).chain(ids.clone().map(block)).collect();
    let dump = snapshots(format!("SIGQUIT: quit\n\n{main}{text}")).remove(0);
    assert_eq!(dump.total(), 39);
    assert!(ids.into_iter().all(|id| u64::from(dump.at(dump.find(id).unwrap()).0.stack.frames[0].line) == id));
}
