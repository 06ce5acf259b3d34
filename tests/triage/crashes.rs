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
    assert_eq!(process["findings"][0]["evidence"][0], "Its last words: fatal error: concurrent map writes");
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
    let report = series(&after("F0218 14:52:57.366704       1 main.go:50] stopped leading", &crowds)).json(&["."]);
    assert_eq!(report["processes"][0]["findings"][0]["evidence"][0], "Its last words: stopped leading");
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
