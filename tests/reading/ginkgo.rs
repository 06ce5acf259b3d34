//! Ginkgo's progress reports, laid out as version 2 prints them.

use gdiff::model::{Ending, Snapshot, Tool};

use crate::common::totals;
use crate::other_tools::in_every_log;
use crate::{read, snapshots};

/// A goroutine that runs a node, with the source that Ginkgo quotes.
fn node(id: u64, function: &str, creator_ending: &str) -> String {
    format!(
        "      goroutine {id} [chan receive]
      > a.io/pot.{function}(0xc000412000)
          /src/pot/kiln.go:64
            | \tk.load()
            | \tk.seal()
            > \tk.wait()
            | \ttime.Sleep(time.Second)
            | \tk.open()
        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3()
          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.22.0/internal/suite.go:894
        github.com/onsi/ginkgo/v2/internal.(*Suite).runNode{creator_ending}
          /go/pkg/mod/github.com/onsi/ginkgo/v2@v2.22.0/internal/suite.go:881
"
    )
}

fn report(heading: &str, nodes: &[(u64, &str)]) -> String {
    let nodes: Vec<_> = nodes.iter().map(|&(id, function)| node(id, function, " in goroutine 6")).collect();
    format!(
        "  {heading}\n    Kiln cools (Spec Runtime: 2m30.004s)\n      /src/pot/kiln_test.go:40\n      \
         In [It] (Node Runtime: 2m0.001s)\n        /src/pot/kiln_test.go:40\n\n      Spec Goroutine\n{}",
        nodes.join("\n      Goroutines of Interest\n")
    )
}

fn timeout(whose: &str, nodes: &[(u64, &str)]) -> String {
    report(&format!("This is the Progress Report generated when the {whose} timeout occurred:"), nodes)
}

fn functions(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.groups[0].stack.frames.iter().map(|frame| frame.symbol().short).collect()
}

#[test]
fn a_timeout_is_a_crash_with_the_time_that_ran_out() {
    for (whose, message) in [
        ("node", "test timed out after 2m0s"),
        ("spec", "test timed out after 2m30s"),
        ("suite", "test timed out with its suite, having run for 2m30s"),
    ] {
        for reports in in_every_log(&timeout(whose, &[(71, "cool"), (9, "heat")])) {
            let [report] = &reports[..] else { panic!("{reports:?}") };
            assert_eq!((report.tool, &report.ending), (Some(Tool::Ginkgo), &Some(Ending::Crash(message.to_owned()))));
            assert_eq!(functions(report), ["pot.cool", "internal.(*Suite).runNode.func3"]);
            assert_eq!((report.total(), report.groups[0].goroutines.iter().next().unwrap().parent), (2, 6));
        }
    }
}

#[test]
fn a_creator_from_before_go_1_21_is_no_frame() {
    assert_eq!(functions(&snapshots(node(71, "cool", ""))[0]), ["pot.cool", "internal.(*Suite).runNode.func3"]);
}

#[test]
fn a_spec_that_is_only_slow_has_not_crashed() {
    let text = timeout("node", &[(71, "cool")]) + &report("Automatically polling progress:", &[(80, "heat")]);
    let endings: Vec<_> = snapshots(text).iter().map(|report| report.ending.is_some()).collect();
    assert_eq!(endings, [true, false]);
}

#[test]
fn a_goroutine_left_by_an_earlier_timeout_is_not_blamed_again() {
    let reports = snapshots(timeout("node", &[(71, "cool")]) + &timeout("node", &[(71, "cool"), (80, "heat")]));
    assert_eq!([functions(&reports[0])[0], functions(&reports[1])[0]], ["pot.cool", "pot.heat"]);
}

#[test]
fn a_timeout_that_is_printed_again_counts_once() {
    let again = report("A running node failed to exit in time", &[(71, "cool")]);
    let text = [&*again, &again, &timeout("node", &[(71, "cool")]), &again].concat();
    for line_end in ["\n", "  \n", "\r"] {
        let report = read(text.replace('\n', line_end));
        assert_eq!(totals(&report), [[1]]);
        assert!(report.to_string().contains("2m0s"));
    }
}
