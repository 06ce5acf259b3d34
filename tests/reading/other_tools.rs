//! What goleak, Delve, CockroachDB, panicparse and pprof print.

use gdiff::model::{Extent, Snapshot, Tool, Wait};

use crate::common::dump::one;
use crate::common::{Folder, fixture, totals};
use crate::envelopes::RECORDS;
use crate::{read, snapshots};

/// Each goroutine's id, innermost function, state and minutes.
pub fn goroutines(snapshot: &Snapshot) -> Vec<(u64, &str, &str, u32)> {
    let each = snapshot.by_id.iter().map(|&reference| snapshot.at(reference));
    each.map(|(group, one)| (one.id, &*group.stack.frames[0].function, group.state(), one.minutes)).collect()
}

pub fn in_every_log(text: &str) -> impl Iterator<Item = Vec<Snapshot>> {
    RECORDS.iter().map(|record| snapshots(record(text))).chain([snapshots(text)])
}

#[test]
fn each_of_goleaks_reports_is_a_list_of_leaks() {
    for lines_dropped in [0, 1] {
        let entry = |id, state| {
            let record = one(id, state, &["main.sweep:14"]).records();
            let stack = record.trim_end().splitn(lines_dropped + 1, '\n').last().unwrap();
            format!("Goroutine {id} in state {state}, with main.sweep on top of the stack:\n{stack}\n")
        };
        let (first, second) = (entry(7, "select, 2 minutes") + " " + &entry(8, "running"), entry(9, "sleep"));
        let text = format!("found unexpected goroutines:\n[{first}]\nFAIL\nfound unexpected goroutines:\n[{second}]\n");
        for reports in in_every_log(&text) {
            assert_eq!(goroutines(&reports[0]), [(7, "main.sweep", "select", 2), (8, "main.sweep", "running", 0)]);
            assert_eq!(goroutines(&reports[1]), [(9, "main.sweep", "sleep", 0)]);
            assert!(
                reports
                    .iter()
                    .all(|report| report.tool == Some(Tool::Goleak) && report.groups.iter().all(|group| group.leaked))
            );
        }
    }
}

#[test]
fn labels_in_goleaks_header_are_labels_and_stay_private() {
    for status in [
        r#"chan send, 3 minutes labels:{"tenant": "acme, with co"}"#,
        r#"chan send, 3 minutes labels:{"tenant": "acme\nco"}"#,
        "chan send, 3 minutes] {tenant: acme}",
    ] {
        let record = one(7, "chan send", &["main.sweep:14"]).records();
        let stack = record.split_once('\n').unwrap().1;
        let text = format!(
            "found unexpected goroutines:\n[Goroutine 7 in state {status}, with main.sweep on top of the stack:\n{stack}]\n"
        );
        assert_eq!(goroutines(&snapshots(&text)[0]), [(7, "main.sweep", "chan send", 3)]);
        let folder = crate::common::series(&[text]);
        assert!(!folder.json(&["."]).to_string().contains("acme"));
        assert!(folder.json(&[".", "--unredacted"]).to_string().contains("acme"));
    }
}

const LISTING: &str = "  Goroutine 1 - User: ./main.go:44 main.main (0x6b12c5) [chan receive 60000000000]
* Goroutine 17 - User: C:/my app/loom.go:88 main.(*Loom).pass (0x6a0f31) (thread 5120)
  Goroutine 18 - User: ./loom.go:41 main.wind (0x6a2210) [unknown wait reason 20 660000000000]
  Goroutine 19 - User: ./loom.go:50 main.rest (0x6a2310) [select 12m3.5s]
";

#[test]
fn delves_listing_gives_ids_states_and_ages() {
    for read in in_every_log(&format!("(dlv) goroutines\n{LISTING}[4 goroutines]\n")) {
        let expected = [
            (1, "main.main", "chan receive", 10),
            (17, "main.(*Loom).pass", "running", 0),
            (18, "main.wind", "chan send", 0),
            (19, "main.rest", "select", 12),
        ];
        assert_eq!((read[0].extent, goroutines(&read[0])), (Extent::Whole, expected.to_vec()));
    }
}

#[test]
fn delves_total_before_or_after_a_listing_says_whether_it_is_whole() {
    for listing in [format!("{LISTING}[4 goroutines]\n"), format!("[4 goroutines]\n{LISTING}")] {
        assert_eq!(totals(&read(listing.repeat(3))), [[4, 4, 4]]);
        assert_eq!(snapshots(listing.replace("[4 ", "[5 "))[0].extent, Extent::Cut);
    }
}

#[test]
fn delves_frames_outrank_a_reason_from_the_wrong_table() {
    let mut text = "  Goroutine 1 - User: ./main.go:3 main.main (0x4a9c39) [sleep]\n".to_owned();
    let functions =
        ["runtime.gopark", "runtime.chansend", "main.(*Queue[go.shape.struct { n []int }]).Put", "main.main"];
    for (depth, function) in functions.iter().enumerate() {
        text += &format!("\t{depth}  0x00000000004a9c39 in {function}\n\t    at ./main.go:{depth}\n");
    }
    for read in in_every_log(&text) {
        assert_eq!(goroutines(&read[0]), [(1, "main.(*Queue[...]).Put", "chan send", 0)]);
        let outermost = read[0].groups[0].stack.main_frame().unwrap();
        assert_eq!((&*outermost.file, outermost.line), ("./main.go", 3));
    }
}

#[test]
fn cockroachdbs_labels_become_ids_states_and_ages() {
    let snapshot = snapshots(fixture("labels-per-goroutine.pb.gz")).remove(0);
    let (group, waiter) = snapshot.at(snapshot.find(300).unwrap());
    assert_eq!((group.wait, group.count, waiter.parent, waiter.minutes), (Wait::Mutex, 5, 12, 47));
    assert!(snapshot.groups.iter().all(|group| group.labels.is_empty()));
}

#[test]
fn a_summary_is_refused_by_the_name_of_its_tool() {
    for (tool, text) in [
        ("panicparse", "4: select [Created by main.open @ main.go:28]\n    main main.go:12 serve(#1)\n"),
        ("panicparse", "panic: boom\n\n1: running\n    main main.go:36 main()\n"),
        ("go tool pprof", "      flat  flat%   sum%        cum   cum%\n  9  100%  100%  9  100%  runtime.gopark\n"),
        ("go tool pprof", "File: shop\nType: goroutine\n-----------+------------\n  912   runtime.gopark\n"),
    ] {
        let outcome = Folder::new().write("input", text).run(&["input"]);
        assert_eq!(outcome.code, 2);
        assert!(outcome.stderr.contains(tool) && outcome.stderr.contains("made from"), "{}", outcome.stderr);
    }
}

#[test]
fn equal_listings_of_a_frozen_program_are_a_series_and_no_copies() {
    let listing = "Type 'help' for list of commands.\n\
        (dlv)   Goroutine 1 - User: ./main.go:44 main.main (0x6b12c5) [chan receive]\n\
        \x20 Goroutine 2 - User: ./loom.go:50 main.rest (0x6a2310) [select]\n[2 goroutines]\n";
    let report = crate::common::series(&[(); 3].map(|()| listing.to_owned())).json(&["."]);
    assert_eq!(crate::common::totals(&report), [[2, 2, 2]]);
}
