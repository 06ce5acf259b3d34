use crate::common::dump::*;
use crate::common::{Folder, example_dumps, has_note, totals};
use crate::processes::workers;
use crate::read;

/// Three moments of a leak: without ids, with ids and served over HTTP, and with ids from a signal handler.
fn leaks() -> [Vec<String>; 3] {
    let at = |moment: u64| workers(10 + 10 * moment).to_vec();
    let from_signal = three(at).iter().map(|dump| dump.replace("net/http.(*Server).Serve", "main.onSignal")).collect();
    [three_counted(at), three(at), from_signal]
}

fn log(dumps: &[String]) -> String {
    dumps.iter().map(|dump| format!("taking a dump\n{dump}")).collect()
}

fn saved(names: [&str; 3], saves: [&str; 3]) -> serde_json::Value {
    let folder = Folder::new();
    names.iter().zip(saves).for_each(|(name, save)| _ = folder.write(name, save));
    folder.json(&["."])
}

#[test]
fn a_growing_log_counts_each_dump_once() {
    for dumps in leaks() {
        for names in
            [["app-1.log", "app-2.log", "app-3.log"], ["mon", "tue", "wed"], ["1793700900", "1793700905", "1793700910"]]
        {
            let report = saved(names, [&log(&dumps[..1]), &log(&dumps[..2]), &log(&dumps)]);
            assert_eq!(totals(&report), [[10, 20, 30]], "{names:?}");
            assert!(has_note(&report, "3 duplicates") && !has_note(&report, "--group"), "{names:?}");
        }
    }
}

#[test]
fn a_save_may_end_anywhere_in_a_dump() {
    for dumps in leaks() {
        let (whole, first, second) = (log(&dumps), log(&dumps[..1]).len(), log(&dumps[..2]).len());
        for short in (10..150).step_by(23) {
            let report =
                saved(["1.log", "2.log", "3.log"], [&whole[..first - short], &whole[..second - short], &whole]);
            assert_eq!(totals(&report), [[10, 20, 30]], "{}", &whole[..second - short]);
        }
    }
}

#[test]
fn saves_of_a_logs_tail_overlap() {
    for dumps in leaks() {
        let report =
            Folder::new().write("app-1.log", log(&dumps[..2])).write("app-2.log", log(&dumps[1..])).json(&["."]);
        assert_eq!(totals(&report), [[10, 20, 30]]);
        assert!(!has_note(&report, "--group"));
    }
}

#[test]
fn a_log_that_did_not_grow_is_one_moment() {
    for dumps in leaks() {
        let log = log(&dumps[..1]);
        assert_eq!(totals(&saved(["1793700900", "1793700905", "1793700910"], [&log; 3])), [[10]]);
    }
}

#[test]
fn one_dump_three_times_in_a_log_is_one_moment() {
    let [dump, ..] = example_dumps("healthy");
    let report = read(dump.repeat(3));
    assert_eq!(totals(&report), totals(&read(&dump)));
    assert_eq!(report["verdict"], "inconclusive");
}

#[test]
fn log_times_tell_a_copy_from_an_equal_dump() {
    let record = |minute| format!("2026-11-03T10:{minute}:00Z {}\n", serde_json::json!(debug1(0, &workers(5))));
    assert_eq!(totals(&read([15, 15, 15].map(record).concat())), [[5]]);
    assert_eq!(totals(&read([15, 16, 17].map(record).concat())), [[5, 5, 5]]);
}

#[test]
fn equal_dumps_of_a_still_program_all_count() {
    let dump = debug1(0, &workers(5));
    for report in [saved(["1", "2", "3"], [&dump; 3]), read(dump.repeat(3))] {
        assert_eq!(totals(&report), [[5, 5, 5]]);
        assert_eq!(report["verdict"], "clear");
    }
}

#[test]
fn equal_tracebacks_that_may_be_honest_are_in_doubt() {
    let [.., from_signal] = leaks();
    let folder = crate::common::series(&vec![from_signal[0].clone(); 3]);
    assert_eq!(totals(&folder.json(&["."])), [[10, 10, 10]]);
    assert_eq!(folder.json(&["."])["verdict"], "inconclusive");
    assert_eq!(folder.json(&[".", "--order", "given"])["verdict"], "clear");
}

#[test]
fn equal_dumps_of_two_nodes_are_no_copies() {
    let log = log(&leaks()[0]);
    assert_eq!(
        totals(&Folder::new().write("node1.log", &log).write("node2.log", &log).json(&["."])),
        [[10, 20, 30]; 2]
    );
}

#[test]
fn dumps_of_a_leak_under_one_heading_are_not_parts_of_each_other() {
    let at = |total| {
        format!("taking a dump\n{}", debug2(0, &workers(total)).replace("net/http.(*Server).Serve", "main.onSignal"))
    };
    assert_eq!(totals(&saved(["1", "2", "3"], [&at(10), &at(20), &at(30)])), [[10, 20, 30]]);
}

#[test]
fn output_that_a_tool_prints_twice_counts_once() {
    let twice = |count: u64| {
        let dump = debug1(0, &[crowd(10, count, "select", &["main.work:9"])]);
        format!(
            "ok: [web] => {:#}\n",
            serde_json::json!({"stdout": dump, "stdout_lines": Vec::from_iter(dump.lines())})
        )
    };
    let report = crate::common::series(&[10, 20, 30].map(twice)).json(&["."]);
    assert_eq!(totals(&report), [[12, 22, 32]]);
    assert_eq!(report["verdict"], "suspect");
}

#[test]
fn a_copied_folder_does_not_hide_a_leak() {
    let folder = Folder::new();
    for (dump, number) in leaks()[0].iter().zip(1..) {
        folder.write(&format!("dumps/{number}.txt"), dump).write(&format!("dumps 2/{number}.txt"), dump);
    }
    assert_eq!(totals(&folder.json(&["."])), [[10, 20, 30]]);
}

#[test]
fn a_copied_folder_beside_bare_names_does_not_hide_a_leak() {
    let folder = Folder::new();
    for (dump, number) in leaks()[0].iter().zip(1..) {
        folder.write(&format!("{number}.txt"), dump).write(&format!("copy/{number}.txt"), dump);
    }
    assert_eq!(totals(&folder.json(&["1.txt", "2.txt", "3.txt", "copy"])), [[10, 20, 30]]);
}

#[test]
fn equal_rounds_of_two_still_programs_are_no_copies() {
    let folder = Folder::new();
    for round in 1..=3 {
        folder.write(&format!("round{round}/node1.txt"), &leaks()[0][0]);
        folder.write(&format!("round{round}/node2.txt"), &leaks()[0][1]);
    }
    assert_eq!(totals(&folder.json(&["."])), [[10; 3], [20; 3]]);
}

fn numbered(dumps: &[String], folder_name: &str) -> Folder {
    let folder = Folder::new();
    dumps.iter().zip(1..).for_each(|(dump, number)| _ = folder.write(&format!("{folder_name}dump{number}.txt"), dump));
    folder
}

#[test]
fn a_file_that_only_repeats_a_numbered_series_is_left_out() {
    let beside = |dumps: &[String], copy: &str| totals(&numbered(dumps, "").write("dump.txt", copy).json(&["."]));
    for dumps in leaks() {
        assert_eq!(beside(&dumps, &dumps.concat()), [[10, 20, 30]]);
    }
    let [_, served, _] = leaks();
    assert_eq!(beside(&served, &served[2]), [[10, 20, 30]]);
}

#[test]
fn a_program_that_is_as_idle_as_before_is_no_copy() {
    let dumps = &leaks()[0];
    let names = ["dump1.txt", "dump2.txt", "dump3.txt", "recovered.txt"];
    assert_eq!(totals(&numbered(dumps, "").write(names[3], &dumps[0]).json(&names)), [[10, 20, 30, 10]]);
}

#[test]
fn a_file_that_is_given_twice_keeps_its_place_in_its_folder() {
    let folder = numbered(&leaks()[0], "");
    assert_eq!(totals(&folder.json(&["dump3.txt", "."])), [[10, 20, 30]]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("dump2.txt", folder.path().join("before.txt")).unwrap();
    assert_eq!(totals(&folder.json(&["."])), [[10, 20, 30]]);
}

#[test]
fn one_folder_is_one_however_it_is_spelt() {
    let folder = numbered(&leaks()[0], "shop/");
    let absolute = folder.path().join("shop/dump3.txt");
    let report = folder.json(&["shop/dump1.txt", "shop/../shop/dump2.txt", absolute.to_str().unwrap()]);
    assert_eq!(totals(&report), [[10, 20, 30]]);
}

#[test]
fn numbered_files_in_a_shuffled_order_do_not_clear_a_leak() {
    let report = numbered(&leaks()[0], "").json(&["dump2.txt", "dump3.txt", "dump1.txt"]);
    assert_eq!(report["verdict"], "inconclusive");
    assert!(has_note(&report, "--order name"));
    let (names, dumps) = (["before.txt", "start.txt", "end.txt"], [2, 5, 3].map(|count| debug1(0, &workers(count))));
    let folder = Folder::new();
    names.iter().zip(&dumps).for_each(|(name, dump)| _ = folder.write(name, dump));
    assert!(!has_note(&folder.json(&names), "--order name"));
}

#[test]
fn a_folder_that_holds_all_the_dumps_does_not_hide_their_before_and_after() {
    let (dumps, folder) = (&leaks()[0], Folder::new());
    for (dump, number) in dumps.iter().zip(1..) {
        folder.write(&format!("current/before/{number}.txt"), dump);
        folder.write(&format!("current/after/{number}.txt"), &dumps[0]);
    }
    assert_eq!(totals(&folder.json(&["current/before", "current/after"])), [[10, 20, 30], [10; 3]]);
}

#[test]
fn equal_dumps_of_a_still_program_in_one_record_are_no_copies() {
    let dump = &leaks()[0][0];
    let record = serde_json::json!({"dumps": [dump, dump, dump]}).to_string();
    assert_eq!(totals(&crate::common::series(&[record]).json(&["."])), [[10; 3]]);
}

fn quoted(text: &str, depth: usize) -> String {
    text.lines().map(|line| format!("{} {line}\n", ">".repeat(depth))).collect()
}

#[test]
fn a_reply_that_quotes_a_dump_does_not_hide_a_leak() {
    for dumps in leaks() {
        assert_eq!(totals(&read(dumps.concat() + "\nBob wrote:\n" + &quoted(&dumps[0], 1))), [[10, 20, 30]]);
        let newest_first = [dumps[2].clone(), quoted(&dumps[1], 1), quoted(&dumps[0], 2)].join("\nAnn wrote:\n");
        assert_eq!(totals(&read(newest_first)), [[10, 20, 30]]);
        let partly_quoted = [dumps[0].clone(), quoted(&dumps[1], 1), quoted(&dumps[2], 1)].join("\nAnd then:\n");
        assert_eq!(totals(&read(partly_quoted)), [[10, 20, 30]]);
    }
    let [still, ..] = leaks().map(|dumps| dumps[0].clone());
    assert_eq!(totals(&read([still.clone(), quoted(&still, 1), quoted(&still, 2)].concat())), [[10, 10, 10]]);
}

#[test]
fn scrollback_that_shows_the_first_dump_again_is_not_clear() {
    let [dumps, ..] = leaks();
    let report = read([0, 1, 2, 0].map(|number| format!("$ cat dump\n{}", dumps[number])).concat());
    assert_ne!(report["verdict"], "clear");
    assert!(has_note(&report, "identical to an earlier one"), "{}", report["notes"]);
    assert_eq!(read([0, 1, 0, 1, 0].map(|number| dumps[number].clone()).concat())["notes"], serde_json::json!([]));
}

#[test]
fn equal_dumps_in_an_export_on_one_line_all_count() {
    let [dumps, ..] = leaks();
    let records = [0, 5, 10].map(|second| (format!("17937009{second:02}000000000"), &dumps[0]));
    assert_eq!(totals(&read(serde_json::json!({"values": records}).to_string())), [[10, 10, 10]]);
}

#[test]
fn a_jobs_log_and_its_steps_log_are_one_process() {
    for dumps in leaks() {
        let stamped = |(dump, second): (&String, u32)| {
            dump.lines().map(|line| format!("2026-11-03T10:15:{second}.1234567Z {line}\n")).collect::<String>()
        };
        let step: String = dumps.iter().zip([10, 20, 30]).map(stamped).collect();
        let folder = Folder::new();
        folder.write("0_test.txt", format!("Set up job\n{step}")).write("test/4_Run tests.txt", &step);
        assert_eq!(totals(&folder.json(&["."])), [[10, 20, 30]]);
    }
}
