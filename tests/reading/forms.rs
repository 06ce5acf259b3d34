use serde_json::Value;

use crate::common::dump::*;
use crate::common::{Folder, array, fixture, has_note, totals};
use crate::read;

/// Each bucket as `state: function < function`.
fn stacks(report: &Value) -> Vec<String> {
    let stack = |bucket: &Value| {
        let functions: Vec<_> =
            array(&bucket["frames"]).iter().map(|frame| frame["function"].as_str().unwrap()).collect();
        format!("{}: {}", bucket["state"].as_str().unwrap(), functions.join(" < "))
    };
    array(&report["processes"][0]["buckets"]).iter().map(stack).collect()
}

fn is_cut(report: &Value) -> bool {
    report["processes"][0]["snapshots"][0]["truncated"].as_bool().unwrap()
}

#[test]
fn debug1_and_protobuf_agree_on_stacks_and_on_the_hidden_wait() {
    let [counted, protobuf] = ["go1.26-debug1.txt", "go1.26.pb.gz"].map(|name| stacks(&read(fixture(name))));
    for stack in ["chan send: main.sendResult", "chan receive: main.poolWorker", "select: main.subscriber"] {
        assert!(counted.iter().any(|found| found == stack) && protobuf.iter().any(|found| found == stack), "{stack}");
    }
    assert!(protobuf.iter().any(|stack| stack.contains("main.(*Queue[...]).Pop")));
    assert!(protobuf.iter().any(|stack| stack == "chan send (nil chan): main.nilSend"));
}

#[test]
fn one_series_may_mix_forms() {
    let workers = [crowd(10, 5, "chan send", &["main.hand:20"])];
    let report = crate::common::series(&[debug2(0, &workers), debug1(1, &workers), debug2(2, &workers)]).json(&["."]);
    assert_eq!(report["processes"][0]["buckets"][2]["counts"], serde_json::json!([5, 5, 5]));
}

#[test]
fn signal_output_loses_its_threads_registers_wrappers_and_runtime_frames() {
    let report = read(
        "SIGQUIT: quit\nPC=0x492301 m=0 sigcode=0\n\n\
         goroutine 0 gp=0xa60920 m=0 mp=0xa61b00 [idle]:\nruntime.futex()\n\truntime/sys.s:569 +0x21 fp=0x7f sp=0x7e pc=0x49\n\n\
         goroutine 1 gp=0xc0 m=nil [select, 2 minutes]:\nruntime.gopark(0x0?)\n\truntime/proc.go:4 +0xce\nmain.main()\n\tmain.go:5 +0x1\n\n\
         goroutine 7 [running]:\n\tgoroutine running on other thread; stack unavailable\ncreated by main.main\n\tmain.go:3 +0x1\n\n\
         rax    0xca\nrbx    0x0\n\n-----\n\nSIGQUIT: quit\nPC=0x492301 m=2 sigcode=0\n\n\
         goroutine 7 [running]:\nmain.spin()\n\tmain.go:9 +0x2\nmain.main.gowrap1()\n\tmain.go:3 +0x3\nruntime.goexit({})\n\truntime/asm.s:1 +0x1\n\
         created by main.main\n\tmain.go:3 +0x1\n\nrax    0x0\n",
    );
    assert_eq!(totals(&report), [[2]]);
    assert_eq!(stacks(&report), ["select: main.main", "running: main.spin"]);
}

#[test]
fn elided_frames_labels_and_ancestors_are_not_frames() {
    let report = read(
        "goroutine 7 [chan receive (scan) labels:{\"a\": \"x]: \\n5 minutes\"}]:\nmain.down(0x1)\n\tmain.go:9 +0x2\n...51 frames elided...\n\
         main.(*Queue[...]).Pop(...)\n\tmain.go:4\ncreated by main.main in goroutine 1\n\tmain.go:3 +0x1\n\
         [originating from goroutine 1]:\nmain.main(...)\n\tmain.go:3 +0x1\n",
    );
    assert_eq!(stacks(&report), ["chan receive: main.down < main.(*Queue[...]).Pop"]);
    assert_eq!(report["processes"][0]["buckets"][0]["minutes"], 0);
}

#[test]
fn appended_dumps_split_with_nothing_between_them() {
    for form in [debug2, debug1] {
        let dumps: String =
            (0..3).map(|moment| form(moment, &[crowd(10, 3 + moment, "select", &["main.work:20"])])).collect();
        assert_eq!(totals(&read(dumps.replace("\n\n", "\n"))), [[5, 6, 7]]);
    }
}

#[test]
fn traces_of_single_goroutines_are_set_aside_and_counted() {
    let trace = |id| one(id, "running", &["runtime/debug.Stack:26", "main.logError:20"]).records();
    let report = read([trace(70), debug2(0, &[]), trace(71)].concat());
    assert_eq!(totals(&report), [[2]]);
    assert!(has_note(&report, "2 stack traces"));
}

#[test]
fn a_cut_is_noticed_at_either_end_and_in_the_middle() {
    let crowds: Vec<_> = (10..30).map(|id| one(id, "select", &[&format!("main.work{id}:20"), "main.run:30"])).collect();
    for dump in [debug2(0, &crowds), debug1(0, &crowds)] {
        let middle = dump.find("work25").unwrap();
        assert!(!is_cut(&read(&dump)));
        assert!(is_cut(&read(&dump[..middle])));
        assert!(is_cut(&read(&dump[dump.find("work11").unwrap()..])));
    }
    assert!(is_cut(&read(debug2(0, &crowds).replace("goroutine 20 [select]:\n", ""))));
    assert!(is_cut(&read(debug2(0, &crowds) + "goroutine 31 [sel")));
    assert!(is_cut(&read(debug2(0, &[one(10, "select", &["main.: garbled:20"])]))));
}

#[test]
fn excerpts_are_partial_and_never_a_series() {
    let excerpt =
        format!("Lots of these:\n```\n{}```\nand this:\n{}", lock_cycle()[0].records(), lock_cycle()[1].records());
    let report = Folder::new().write("1.md", &excerpt).write("2.md", &excerpt).json(&["."]);
    assert_eq!(totals(&report), [[2], [2]]);
    assert_eq!(report["processes"][0]["snapshots"][0]["partial"], true);
}

#[test]
fn a_second_running_goroutine_may_end_a_dump() {
    let dump = |moment| debug2(moment, &[one(10 + moment, "running", &["net/http.(*connReader).backgroundRead:700"])]);
    assert_eq!(totals(&read(dump(0) + &dump(1))), [[3, 3]]);
}

#[test]
fn a_race_report_is_pointed_out() {
    assert!(has_note(
        &read(format!("WARNING: DATA RACE\nWrite at 0x00c0 by goroutine 7:\n{}", debug2(0, &[]))),
        "race detector"
    ));
}

#[test]
fn a_function_in_assembly_has_no_package() {
    assert_eq!(
        stacks(&read("goroutine 1 [runnable]:\nindexbytebody()\n\tindexbyte.s:9 +0x2\n")),
        ["runnable: indexbytebody"]
    );
}

#[test]
fn a_dump_of_exactly_the_size_at_which_go_stops_is_cut() {
    let dump = debug2(0, &[]);
    let filler = |length: usize| format!("{}\n", "-".repeat(length - dump.len() - 1));
    assert!(is_cut(&read(filler(64 << 20) + &dump)));
    assert!(!is_cut(&read(filler(1 << 20) + &dump)));
}
