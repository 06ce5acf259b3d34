//! Most of a long log is passed over, which must change nothing about the dumps in it.

use std::io::Read;

use gdiff::load::load_bytes;
use gdiff::model::Snapshot;

use crate::common::dump::{crowd, debug1, debug2, map_crash};
use crate::envelopes::RECORDS;
use crate::snapshots;

/// Lines that have a dump's words in them, and nothing of a dump.
fn chatter(lines: usize) -> String {
    let remarks = ["goroutines=4", "goroutine for peer", "goroutine 7 started", "got SIGHUP", "ready at main.go:12"];
    remarks.iter().cycle().take(lines).map(|remark| format!("info: {remark}\n")).collect()
}

fn dumps() -> [String; 4] {
    let crowds = [crowd(10, 5, "select", &["main.work:9"])];
    let without_offset = |line: &str| line.split(" +0x").next().unwrap().to_owned() + "\n";
    [debug2(0, &crowds), debug2(0, &crowds).lines().map(without_offset).collect(), debug1(0, &crowds), map_crash()]
}

fn content(snapshot: Snapshot) -> impl PartialEq {
    (snapshot.extent, snapshot.ending, snapshot.groups)
}

#[test]
fn a_dump_is_found_amid_look_alikes_in_every_envelope() {
    for (dump, record) in dumps().iter().flat_map(|dump| RECORDS.map(|record| (dump, record))) {
        let log = chatter(400) + &record(dump) + &chatter(400);
        let alone = snapshots(record(dump)).into_iter().map(content);
        assert!(snapshots(&log).into_iter().map(content).eq(alone), "{}", record(dump));
    }
}

#[test]
fn the_lines_that_lead_up_to_a_dump_are_read_wherever_a_block_ends() {
    let fatal = "F1103 10:15:07.000000 1 main.go:9] lost the lease\n";
    let lead_in = fatal.to_owned() + &chatter(2);
    let log = chatter(400) + &lead_in + &dumps()[0].replace("runtime/pprof.writeGoroutineStacks", "main.stop");
    let whole = snapshots(&log);
    assert_eq!(whole[0].line, 401);
    assert!(whole[0].ending.is_some());
    for cut in (chatter(390).len()..log.len()).step_by(23) {
        let (first, second) = log.as_bytes().split_at(cut);
        assert!(load_bytes("input", &mut first.chain(second), u64::MAX).unwrap().snapshots == whole, "cut at {cut}");
    }
}

#[test]
fn a_dump_is_found_long_after_a_trace_that_nothing_closed() {
    let trace =
        "goroutine 1 [running]:\nruntime/debug.Stack()\n\tdebug/stack.go:26 +0x5e\nmain.main()\n\tmain.go:5 +0x1\n";
    let read = snapshots(trace.to_owned() + &chatter(5000) + &dumps()[0]);
    assert_eq!(read[0].line, 5006);
    assert!(read.into_iter().map(content).eq(snapshots(&dumps()[0]).into_iter().map(content)));
}

#[test]
fn a_large_file_reads_the_same_by_whole_stacks_on_two_threads_as_line_by_line() {
    let [dump, ..] = crate::common::example_dumps("hang");
    let text = dump.replace("goroutine 1 [", "a line of the log\ngoroutine 1 [").repeat((3 << 20) / dump.len());
    let folder = crate::common::Folder::new();
    let load = |text: String| {
        let path = folder.write("input", text).path().join("input");
        gdiff::load::load(&[path], u64::MAX, None).unwrap().snapshots
    };
    // Without their tabs, no stack is as the runtime prints it.
    let line_by_line = load(text.replace('\t', " "));
    assert!(line_by_line.len() > 10);
    assert!(load(text.replace('\n', "\r\n")) == line_by_line && load(text) == line_by_line);
}
