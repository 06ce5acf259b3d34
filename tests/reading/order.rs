use serde_json::json;

use crate::common::dump::*;
use crate::common::{Folder, has_note, totals};
use crate::processes::{counted, workers};

const RISING: [[u64; 3]; 1] = [[5, 6, 7]];

/// Three debug=1 dumps that grow in the order of these names.
fn rising(names: [&str; 3]) -> Folder {
    counted(&[(names[0], 5), (names[1], 6), (names[2], 7)])
}

#[test]
fn a_typed_order_holds() {
    for names in [
        ["63", "62", "61"],
        ["235950", "235955", "000000"],
        ["dump.x8f2k", "dump.a1b9z", "dump.m3c7q"],
        ["dump.XqT7ab", "dump.Abc3Zk", "dump.mmRw9y"],
        ["9b2f4c1e-7a3d-4e8b", "1c9e7f2a-b4d6-4a1f", "5d8a3b6c-2e9f-4c7d"],
        ["dump-30122", "dump-2931", "dump-18234"],
        ["x-before.txt", "x.txt", "x-after.txt"],
        ["2026-11-03T10-15-00/warm", "2026-11-03T10-15-00/hot", "2026-11-03T10-15-00/melting"],
        ["t3/dump", "t1/dump", "t2/dump"],
        ["after", "during", "before"],
    ] {
        let report = rising(names).json(&names);
        assert_eq!(totals(&report), RISING, "{names:?}");
        assert!(!has_note(&report, "--group"), "{names:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn process_substitutions_are_read_as_typed() {
    let folder = rising(["a", "b", "c"]);
    let script = r#""$0" --format json <(cat a) <(cat b) <(cat c)"#;
    let mut bash = std::process::Command::new("bash");
    let outcome =
        crate::common::Outcome::of(bash.current_dir(folder.path()).args(["-c", script, env!("CARGO_BIN_EXE_gdiff")]));
    let report = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(totals(&report), RISING);
    assert!(!has_note(&report, "--order"));
}

#[test]
fn names_order_what_a_folder_a_glob_or_an_archive_lists() {
    for names in [
        ["dump8", "dump9", "dump10"],
        ["g-235950", "g-235955", "g-000000"],
        ["23-59", "00-04", "00-09"],
        ["day1/000100", "day1/235900", "day2/000100"],
        ["x-before.txt", "x.txt", "x-after.txt"],
        ["before", "1", "after"],
        ["11am", "12pm", "1pm"],
        ["dump 11.58.05 AM.txt", "dump 12.30.05 PM.txt", "dump 1.02.05 PM.txt"],
        ["dump.txt", "dump (1).txt", "dump (2).txt"],
        ["app.log.2", "app.log.1", "app.log"],
        ["app-2026-11-03T23-00-07.123.log", "app-2026-11-04T23-00-09.456.log", "app.log"],
        ["messages-20261103", "messages-20261104", "messages"],
        ["0.log.20261103-230007", "0.log.20261104-230009", "0.log"],
        ["baseline.txt", "2026-11-03T10-15-00.txt", "2026-11-03T10-20-00.txt"],
        ["dump_5min", "dump_30min", "dump_2hours"],
        ["g-2026-10-25T02-30-00+0200", "g-2026-10-25T02-50-00+0200", "g-2026-10-25T02-10-00+0100"],
        ["goroutines.log", "goroutines.log.1", "goroutines.log.2"],
        ["after-500", "after-5000", "after-20000"],
        ["2026-11-03T10-15-00/before", "2026-11-03T10-15-00/during", "2026-11-03T10-15-00/after"],
        ["2026-11-03T10-15-00/9", "2026-11-03T10-15-00/10", "2026-11-03T10-20-00/1"],
        ["Fri Nov  6 23:59:00 UTC 2026", "Sat Nov  7 00:04:00 UTC 2026", "Mon Nov  9 08:00:00 UTC 2026"],
    ] {
        let folder = rising(names);
        let mut glob = names;
        glob.sort_unstable();
        let dumps = [1, 2, 0].map(|index| (names[index], folder.read(names[index])));
        let archive = crate::tar(&dumps.each_ref().map(|(name, dump)| (*name, dump.as_bytes())));
        for report in [folder.json(&["."]), folder.json(&glob), crate::read(archive)] {
            assert_eq!(totals(&report), RISING, "{names:?}");
            assert!(!has_note(&report, "--order"), "{names:?}");
        }
    }
}

#[test]
fn a_glob_may_be_sorted_by_a_locale_that_skips_punctuation() {
    let folder = rising(["dump1.txt", "dump2.txt", "dump10.txt"]);
    assert_eq!(totals(&folder.json(&["dump10.txt", "dump1.txt", "dump2.txt"])), RISING);
}

#[test]
fn ages_outrank_a_typed_order() {
    let folder = Folder::new();
    for index in 0..3 {
        let waiting = crowd(10, 3 + index, &format!("select, {} minutes", 2 + index), &["main.work:20"]);
        folder.write(&format!("dump{index}"), debug2(index, &[waiting]));
    }
    assert_eq!(totals(&folder.json(&["dump2", "dump1", "dump0"])), RISING);
}

#[test]
fn globs_within_a_typed_order_are_sorted_each_alone() {
    let folder = rising(["t2/dump9", "t2/dump10", "t1/dump1"]);
    assert_eq!(totals(&folder.json(&["t2/dump10", "t2/dump9", "t1/dump1"])), RISING);
    assert_eq!(totals(&folder.json(&["t2", "t1"])), RISING);
}

#[test]
fn a_listing_whose_names_give_no_sure_order_is_never_clear() {
    for names in [
        ["dump.x8f2k", "dump.m3c7q", "dump.a1b9z"],
        ["tmp.ab3cde", "tmp.q2wert", "tmp.xyzw4k"],
        ["dump3918273645", "dump2746501928", "dump918273645"],
        ["dump-1800", "dump-0100", "dump-0800"],
        ["dump-12-55", "dump-01-00", "dump-01-05"],
        ["dump-5min", "dump-30min", "dump-2stunden"],
        ["dump-2026-11-03T10-15-00", "dump-2026-11-03T10-20-00", "dump"],
    ] {
        let report = rising(names).json(&["."]);
        assert!(report["verdict"] != "clear" && has_note(&report, "--order given"), "{names:?}");
    }
}

#[test]
fn full_times_and_ids_outrank_a_typed_order() {
    let names = ["2026-11-03T23-59-00", "2026-11-04T00-04-00", "2026-11-04T00-09-00"];
    assert_eq!(totals(&rising(names).json(&[names[2], names[0], names[1]])), RISING);
    let folder = Folder::new();
    (0..3).for_each(|index| _ = folder.write(&format!("dump{index}"), debug2(1500 * index, &workers(5 + index))));
    assert_eq!(totals(&folder.json(&["dump2", "dump1", "dump0"])), RISING);
}

#[test]
fn names_that_count_down_are_noted_and_the_user_overrules_any_order() {
    let folder = rising(["dump1", "dump2", "dump3"]);
    let typed = |options: &[&str]| folder.json(&[&["dump3", "dump2", "dump1"], options].concat());
    assert!(totals(&typed(&[])) == [[7, 6, 5]] && has_note(&typed(&[]), "--order name"));
    assert_eq!(totals(&typed(&["--order", "name"])), RISING);
    assert_eq!(totals(&typed(&["--order", "reversed"])), RISING);
    let names = ["2026-11-03T10-15-00", "2026-11-03T09-15-00", "2026-11-03T09-20-00"];
    assert_eq!(totals(&rising(names).json(&[&names[..], &["--order", "given"]].concat())), RISING);
}

#[test]
fn a_leak_that_may_have_been_typed_newest_first_is_not_clear() {
    for names in [["dump1", "dump2", "dump3"], ["before", "during", "after"], ["calm", "warm", "hot"], ["a", "b", "c"]]
    {
        let folder = counted(&[(names[0], 100), (names[1], 200), (names[2], 300)]);
        let report = folder.json(&[names[2], names[1], names[0]]);
        assert!(report["verdict"] != "clear" && has_note(&report, "--order reversed"), "{names:?}");
    }
}

#[test]
fn a_burst_that_drains_is_clear_where_names_or_the_user_confirm_the_order() {
    let confirmed = ["--order", "given"];
    for (names, options) in
        [(["dump9", "dump10", "dump11"], &[][..]), (["before", "during", "after"], &[]), (["c", "b", "a"], &confirmed)]
    {
        let folder = counted(&[(names[0], 300), (names[1], 200), (names[2], 100)]);
        assert_eq!(folder.json(&[&names, options].concat())["verdict"], "clear", "{names:?}");
    }
    assert_eq!(counted(&[("c", 5), ("b", 5), ("a", 5)]).json(&["c", "b", "a"])["verdict"], "clear");
}

/// A leak in both forms of text, each dump with its number.
fn leaks() -> [Vec<(u64, String)>; 2] {
    let leaked = |number: u64| [crowd(10, 10 + 10 * number, "chan send", &["main.report:9"])];
    [debug2, debug1].map(|form| (0..3).map(|number| (number, form(number, &leaked(number)))).collect())
}

#[test]
fn an_export_with_the_newest_dump_first_is_turned_round_by_any_time_near_its_dumps() {
    let records: [fn(u64, &str) -> String; 5] = [
        |at, dump| format!("{:#},\n", json!({"textPayload": dump, "timestamp": format!("2026-11-03T10:1{at}:07Z")})),
        |at, dump| format!("---\ntextPayload: {}\ntimestamp: '2026-11-03T10:1{at}:07Z'\n", json!(dump)),
        |at, dump| format!("\"{dump}\",\"11/3/2026, 10:1{at}:07.104 AM\"\n"),
        |at, dump| format!("{},", json!([format!("17937009{at}7000000000"), dump])),
        |at, dump| format!("Nov  3 {} web[812]: {}\n", ["23:59:50", "23:59:55", "00:00:00"][at as usize], json!(dump)),
    ];
    for (mut dumps, (index, record)) in
        leaks().into_iter().flat_map(|it| (0..).zip(records).map(move |one| (it.clone(), one)))
    {
        for _ in ["oldest first", "newest first"] {
            let report = crate::read(dumps.iter().map(|(number, dump)| record(*number, dump)).collect::<String>());
            assert_eq!(totals(&report), [[12, 22, 32]], "record {index}");
            assert!(!has_note(&report, "--order"), "record {index}");
            dumps.reverse();
        }
    }
}

#[test]
fn a_file_with_no_times_and_a_leak_in_reverse_is_not_clear() {
    let [_, counted] = leaks();
    let report = crate::read(counted.into_iter().rev().map(|(_, dump)| dump).collect::<String>());
    assert_eq!(report["verdict"], "inconclusive");
    assert!(has_note(&report, "--order reversed"));
}

#[test]
fn a_fall_in_a_log_whose_times_run_forwards_is_believed() {
    let [_, counted] = leaks();
    let record = |((_, dump), minute)| format!("Nov  3 10:1{minute}:07 web: taking a dump\n{dump}");
    assert_eq!(crate::read(counted.into_iter().rev().zip(0..).map(record).collect::<String>())["verdict"], "clear");
}

#[test]
fn a_log_of_several_days_is_not_turned_round_by_its_times_of_day() {
    let [_, counted] = leaks();
    for date in ["2026/11/0#", "Nov  #", "I110#", "Nov #, 2026 @"] {
        let record = |(number, dump): &(u64, String)| {
            format!("{} 10:{}5:07 taking a dump\n{dump}", date.replace('#', &(3 + number).to_string()), 3 - number)
        };
        assert_eq!(totals(&crate::read(counted.iter().map(record).collect::<String>())), [[12, 22, 32]], "{date}");
        assert_ne!(crate::read(counted.iter().rev().map(record).collect::<String>())["verdict"], "clear", "{date}");
    }
}

#[test]
fn a_time_that_a_message_quotes_orders_nothing() {
    let [_, counted] = leaks();
    let record = |(at, dump): &(u64, String)| {
        format!("Nov  3 10:1{at}:07 web[8]: since=2026-11-01T08:0{}:30Z {}\n", 3 - at, json!(dump))
    };
    assert_eq!(totals(&crate::read(counted.iter().map(record).collect::<String>())), [[12, 22, 32]]);
}
