use crate::common::dump::*;
use crate::common::series;
use crate::{assert_quiet, findings};

fn after(message: &str, crowds: &[Crowd]) -> [String; 1] {
    [format!("{message}\n\n{}", crowds.iter().map(Crowd::records).collect::<String>())]
}

#[test]
fn a_map_race_names_the_goroutine_on_the_same_object() {
    let report = series(&[map_crash()]).json(&["."]);
    let process = &report["processes"][0];
    let cause =
        crate::common::array(&process["buckets"]).iter().find(|bucket| bucket["id"] == process["findings"][0]["cause"]);
    assert_eq!(cause.unwrap()["goroutines"][0], 9);
    assert_eq!(process["findings"][0]["evidence"][0], "The message: fatal error: concurrent map writes");
}

#[test]
fn a_panic_that_prints_one_goroutine_is_a_crash() {
    assert_eq!(findings(&after("panic: boom", &[one(7, "running", &["main.pay:20"])])), ["crash main.pay"]);
}

#[test]
fn a_test_timeout_names_the_test_that_hung() {
    let crowds = [
        one(9, "running", &["testing.(*M).startAlarm.func1:2802"]),
        one(1, "chan receive", &["testing.(*T).Run:2109", "testing.tRunner:2036", "main.main:50"]),
        one(
            5,
            "chan receive",
            &["testing.(*T).Parallel:1800", "example.com/shop.TestOther:10", "testing.tRunner:2036"],
        ),
        one(6, "chan receive", &["example.com/shop.TestRestock:20", "testing.tRunner:2036"]),
    ];
    assert_eq!(findings(&after("panic: test timed out after 2s", &crowds)), ["crash example.com/shop.TestRestock"]);
}

#[test]
fn a_fatal_log_call_is_a_crash_with_its_message() {
    let crowds = [one(1, "running", &["k8s.io/klog/v2.stacks:1038", "k8s.io/klog/v2.Fatal(...):1512", "main.main:50"])];
    let report = series(&after("F0218 14:52:57.366704       1 main.go:50] stopped leading", &crowds))
        .json(&["--unredacted", "."]);
    assert_eq!(report["processes"][0]["findings"][0]["evidence"][0], "The message: stopped leading");
}

#[test]
fn sigquit_is_only_a_way_to_take_a_dump() {
    let crowds = [
        one(0, "idle", &["runtime.futex:569"]),
        one(1, "chan receive", &["main.main:50"]),
        one(2, "select", &["main.work:20"]),
    ];
    assert_quiet(&after("SIGQUIT: quit\nPC=0x492301 m=0 sigcode=0", &crowds));
}

#[test]
fn a_logged_panic_does_not_make_a_later_dump_a_crash() {
    assert_quiet(&[format!("recovered from panic: boom\n{}", debug2(0, &[]))]);
}

fn in_deferred_code() -> Crowd {
    one(7, "running", &["main.cleanUp:30", "runtime.gopanic:860", "main.pay:20"])
}

/// The runtime prints `gopanic` under another name.
fn as_printed([dump]: [String; 1]) -> [String; 1] {
    [dump.replace("runtime.gopanic(", "panic(")]
}

#[test]
fn a_panic_in_deferred_code_is_a_crash_but_a_recovered_one_is_not() {
    assert_eq!(findings(&as_printed(after("panic: one\n\tpanic: two", &[in_deferred_code()]))), ["crash main.cleanUp"]);
    let [logged] = as_printed(after("panic: one", &[in_deferred_code()]));
    assert_quiet(&[logged + &debug2(0, &[])]);
}

#[test]
fn a_panic_may_carry_a_stack_or_many_lines_in_its_value() {
    let trace = one(5, "running", &["runtime/debug.Stack:26", "main.guard:40"]).records();
    for value in [trace.trim_end().replace('\n', "\n\t"), "line\n\t".repeat(300)] {
        assert_eq!(
            findings(&after(&format!("panic: boom\n\t{value}"), &[one(1, "running", &["main.main:50"])])),
            ["crash main.main"]
        );
    }
}

#[test]
fn a_log_line_that_mentions_a_panic_does_not_head_a_later_stack_dump() {
    let crowds = [one(9, "running", &["main.dumpStacks:10"]), one(1, "chan receive", &["main.main:50"])];
    assert_quiet(&after(&format!("job failed: panic: boom{}", "\nserving".repeat(20)), &crowds));
}

#[test]
fn a_blocked_test_leads_one_that_sleeps_and_both_are_named() {
    let crowds = [
        one(1, "chan receive", &["testing.(*T).Run:2109", "main.main:50"]),
        one(5, "sleep", &[SLEEP, "example.com/shop.TestSlow:10", "testing.tRunner:2036"]),
        one(6, "chan receive", &["example.com/shop.TestStuck:20", "testing.tRunner:2036"]),
    ];
    let dumps = after("fatal error: all goroutines are asleep - deadlock!", &crowds);
    assert_eq!(findings(&dumps), ["crash example.com/shop.TestStuck"]);
    assert!(series(&dumps).run(&["."]).stdout.contains("shop.TestSlow had not finished either"));
}

#[test]
fn a_timeout_is_headed_as_one_and_names_the_subtest_example_or_bubble_goroutine() {
    let subtest = "example.com/shop.TestStock.func1:20 < testing.tRunner:2036";
    for (running, state, frames, name) in [
        ("TestStock (2s)\n\t\tTestStock/empty (2s)", "chan receive", subtest, "TestStock/empty"),
        ("TestStock (2s)\n\t\tTestStock/v2_api/db://ana:pw@host (2s)", "chan receive", subtest, "TestStock/v2_api/…"),
        ("TestStock (2s)\n\t\tTestStock/key_9f3a77c1 (2s)", "chan receive", subtest, "TestStock/…"),
        ("", "chan receive", "example.com/shop.ExampleStock:20 < testing.runExample:63", "ExampleStock"),
        ("TestStock (2s)", "chan receive (durable), synctest bubble 1", "example.com/shop.restock:20", "restock"),
    ] {
        let alarm = one(9, "running", &["testing.(*M).startAlarm.func1:2802"]);
        let message = format!("panic: test timed out after 2s\n\trunning tests:\n\t\t{running}");
        let report = series(&after(&message, &[alarm, one(6, state, &[frames])])).json(&["."]);
        let summary = report["processes"][0]["findings"][0]["summary"].as_str().unwrap();
        assert!(summary.contains(&format!("{name} timed out while waiting to receive")), "{summary}");
        assert!(report["headline"].as_str().unwrap().starts_with("1 test timed out"), "{}", report["headline"]);
    }
}

#[test]
fn a_young_test_is_not_blamed_for_its_packages_time() {
    let summary = |age: &str| {
        let message = format!("panic: test timed out after 10m0s\n\trunning tests:\n\t\tTestCalm ({age})");
        let alarm = one(9, "running", &["testing.(*M).startAlarm.func1:2802"]);
        let test = one(6, "sleep", &[SLEEP, "example.com/shop.TestCalm:20", "testing.tRunner:2036"]);
        series(&after(&message, &[alarm, test])).json(&["."])["processes"][0]["findings"][0]["summary"].clone()
    };
    assert_eq!(
        summary("7s"),
        "The package used up its 10m0s while shop.TestCalm, which had run for only 7s, was sleeping"
    );
    assert_eq!(summary("9m58s"), "shop.TestCalm timed out while sleeping, 9m 58s into the package's 10m0s");
}

#[test]
fn a_test_that_times_out_in_a_wait_group_waits_for_its_child() {
    let crowds = [
        one(9, "running", &["testing.(*M).startAlarm.func1:2802"]),
        one(6, "sync.WaitGroup.Wait", &[WAIT_GROUP, "example.com/shop.TestCool:20", "testing.tRunner:2036"]),
        one(7, "select", &["example.com/shop.enter:58"]).started_by("example.com/shop.TestCool", 6),
    ];
    let found = findings(&after("panic: test timed out after 2m0s", &crowds));
    assert_eq!(found, ["crash example.com/shop.TestCool <- example.com/shop.enter"]);
}

#[test]
fn goleaks_blocked_goroutines_come_before_its_resting_loops() {
    let crowds = [
        one(6, "select", &["main.(*Table).expire:40"]),
        one(21, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.(*Panel).Serve(0xc0001000):88"]),
    ];
    let entry = |crowd: &Crowd| {
        format!("Goroutine {} in state select, with main.f on top of the stack:\n{}", crowd.first_id, crowd.records())
    };
    let log = format!("found unexpected goroutines:\n[{}]\n", crowds.iter().map(entry).collect::<Vec<_>>().join(" "));
    assert_eq!(findings(&[log]), ["leak main.(*Panel).Serve", "leak main.(*Table).expire"]);
}

#[test]
fn an_empty_select_that_goleak_reports_is_a_leak() {
    let stack = one(6, "select (no cases)", &["main.park:40"]).records();
    let entry = format!("Goroutine 6 in state select (no cases), with main.park on top of the stack:\n{stack}");
    assert_eq!(findings(&[format!("found unexpected goroutines:\n[{entry}]\n")]), ["leak main.park"]);
}

#[test]
fn log_text_that_lands_inside_a_crash_reaches_no_report() {
    let whole = after("panic: boom", &[one(1, "running", &["main.main:5"]), one(7, "chan receive", &["main.wait:3"])]);
    for line in
        ["2026/11/03 10:15:00 login acme ok", "connected to db.acme.com:5432", r#"{"user":"acme","peer":"h:443"}"#]
    {
        for before in ["goroutine 7 [", "[chan receive", "main.wait()\n\t", "main.wait()\n\texample.com/shop/main.go"] {
            let torn = whole[0].replace(before, &format!("{before}{line}\n"));
            assert_ne!(torn, whole[0]);
            assert!(!series(&[torn]).json(&["."]).to_string().contains("acme"), "{before}{line}");
        }
    }
}

#[test]
fn locks_taken_in_both_orders_show_both_parties() {
    let stack = |function| format!("pot/kiln.go:9 pot.{function} ??? <<<<<\n\n");
    let [load, fire, sweep, unload] = ["load", "fire", "sweep", "unload"].map(stack);
    let text = format!(
        "POTENTIAL DEADLOCK: Inconsistent locking. saw this ordering in one goroutine:\nhappened before\n{load}\
         happened after\n{fire}in another goroutine: happened before\n{sweep}happened after\n{unload}"
    );
    assert_eq!(
        crate::steps(&series(&[text]).json(&["."])),
        ["1 goroutine took the locks in one order", "1 goroutine took the locks in the other order"]
    );
}

#[test]
fn a_programs_own_panic_is_not_taken_for_one_of_gos() {
    for message in ["db: deadlock: retry", "the smoke test timed out", "concurrent mapping"] {
        let dump = after(&format!("panic: {message}"), &[one(7, "running", &["main.pay:20"])]);
        assert_eq!(
            series(&dump).json(&["."])["processes"][0]["findings"][0]["loss"],
            "The program crashed in main.pay"
        );
    }
}

#[test]
fn a_test_in_a_suite_is_named_for_its_own_method() {
    let frames = [
        "example.com/shop.(*Suite).TestStock:20",
        "github.com/stretchr/testify/suite.Run.func1:202",
        "testing.tRunner:2036",
    ];
    let crowds = [one(9, "running", &["testing.(*M).startAlarm.func1:2802"]), one(6, "chan receive", &frames)];
    let dump = after("panic: test timed out after 2s", &crowds)[0]
        .replace("\tgithub.com/stretchr/testify/", "\t/go/pkg/mod/github.com/stretchr/testify@v1.9.0/");
    let summary = series(&[dump]).json(&["."])["processes"][0]["findings"][0]["summary"].to_string();
    assert!(summary.contains("shop.(*Suite).TestStock timed out"), "{summary}");
}
