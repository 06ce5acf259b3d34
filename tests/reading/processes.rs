use crate::common::dump::*;
use crate::common::{Folder, example_dumps, has_note, totals};
use crate::read;

pub fn workers(count: u64) -> [Crowd; 1] {
    [crowd(10, count - 2, "select", &["main.work:20"])]
}

/// A folder of debug=1 dumps with these names and totals.
pub fn counted(files: &[(&str, u64)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, total)| _ = folder.write(name, debug1(0, &workers(*total))));
    folder
}

/// The totals that gdiff finds in those dumps, given in this order.
fn grouped(files: &[(&str, u64)]) -> Vec<Vec<u64>> {
    totals(&counted(files).json(&files.iter().map(|(name, _)| *name).collect::<Vec<_>>()))
}

#[test]
fn names_give_the_order() {
    assert_eq!(grouped(&[("dump10", 7), ("dump8", 5), ("dump9", 6)]), [[5, 6, 7]]);
    assert_eq!(grouped(&[("after.txt", 7), ("before.txt", 5)]), [[5, 7]]);
    assert_eq!(grouped(&[("high.txt", 7), ("low.txt", 5)]), [[7, 5]]);
}

#[test]
fn nodes_are_told_apart_by_folder_or_by_stem() {
    assert_eq!(grouped(&[("a/1", 5), ("a/2", 6), ("b/1", 8), ("b/2", 9)]), [[5, 6], [8, 9]]);
    assert_eq!(grouped(&[("t1/a", 5), ("t1/b", 8), ("t2/a", 6), ("t2/b", 9)]), [[5, 6], [8, 9]]);
    for [one, other] in [
        ["node1.txt", "node2.txt"],
        ["node-a.txt", "node-b.txt"],
        ["server1.txt", "server2.txt"],
        ["10.0.0.1_6060.txt", "10.0.0.2_6060.txt"],
        ["api-7c9d5b6f4-b4n7q.txt", "api-7c9d5b6f4-x2k8p.txt"],
    ] {
        assert_eq!(grouped(&[(one, 5), (other, 8)]), [[5], [8]], "{one}");
    }
}

#[test]
fn a_series_before_and_a_series_after_are_judged_apart() {
    let files = [("after/1", 8), ("after/2", 8), ("after/3", 8), ("before/1", 5), ("before/2", 5), ("before/3", 5)];
    assert_eq!(grouped(&files), [[8, 8, 8], [5, 5, 5]]);
}

#[test]
fn another_build_is_another_process() {
    let build = |line: u32| {
        debug1(
            0,
            &(0..4).map(|index| one(10 + index, "select", &[&format!("main.f{index}:{line}")])).collect::<Vec<_>>(),
        )
    };
    let report = read([build(10), build(14), build(14)].concat());
    assert_eq!(totals(&report), [vec![6], vec![6, 6]]);
    assert!(has_note(&report, "2 different builds"));
}

#[test]
fn a_restart_starts_a_new_series() {
    let run = |moment, creator| debug2(moment, &[one(10, "select", &["main.work:20"]).started_by(creator, 1)]);
    let report = crate::common::series(&[run(0, "main.a"), run(1, "main.a"), run(2, "main.b")]).json(&["."]);
    assert_eq!(totals(&report), [vec![3, 3], vec![3]]);
    assert!(has_note(&report, "restart"));
}

#[test]
fn a_restart_shows_when_old_goroutines_have_other_ids() {
    let run = |moment, first_id: u64| {
        debug2(
            moment,
            &(0..4)
                .map(|index| one(first_id + index, "select", &[&format!("main.loop{index}:20")]))
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        totals(&crate::common::series(&[run(0, 10), run(1, 10), run(2, 20)]).json(&["."])),
        [vec![6, 6], vec![6]]
    );
}

#[test]
fn dates_are_read_whichever_way_keeps_them_close() {
    assert_eq!(grouped(&[("01.10.2026", 6), ("30.09.2026", 5)]), [[5, 6]]);
    assert_eq!(grouped(&[("01-01-2027", 6), ("12-31-2026", 5)]), [[5, 6]]);
}

#[test]
fn one_moment_in_two_forms_is_its_richer_form() {
    let report = Folder::new()
        .write("1/goroutine-debug1.txt", debug1(0, &workers(5)))
        .write("1/stacks-debug2.txt", debug2(0, &workers(5)))
        .json(&["."]);
    assert_eq!(totals(&report), [[5]]);
    assert_eq!(report["processes"][0]["snapshots"][0]["format"], "traceback");
}

#[test]
fn a_file_given_twice_or_copied_is_no_series() {
    let [dump, ..] = example_dumps("hang");
    let report = Folder::new().write("dump1", &dump).write("dump2", &dump).json(&["dump1", "./dump1", "dump2"]);
    assert_eq!(totals(&report), totals(&read(&dump)));
    assert!(has_note(&report, "given more than once") && has_note(&report, "1 duplicate"));
}

#[test]
fn ages_prove_an_order_that_names_do_not_give() {
    let at =
        |minutes: u64| debug2(minutes, &[crowd(10, minutes, &format!("select, {minutes} minutes"), &["main.work:20"])]);
    assert_eq!(totals(&Folder::new().write("x", at(9)).write("y", at(4)).json(&["x", "y"])), [[6, 11]]);
}

#[test]
fn a_logs_own_times_order_its_dumps() {
    let record =
        |minute: u64| format!("2026-11-03T10:{minute}:00Z {}\n", serde_json::json!(debug2(minute, &workers(minute))));
    assert_eq!(totals(&read([17, 16, 15].map(record).concat())), [[15, 16, 17]]);
}

#[test]
fn a_fleet_reports_a_finding_once_with_the_processes_that_have_it() {
    let folder = Folder::new();
    for (node, moment) in (1..=5).flat_map(|node| (0..3).map(move |moment| (node, moment))) {
        folder.write(
            &format!("node{node}/dump{moment}"),
            debug2(moment, &if node % 2 == 0 { lock_cycle() } else { vec![] }),
        );
    }
    let faults = folder.json(&["."])["faults"].clone();
    assert_eq!(crate::common::array(&faults).len(), 1);
    assert_eq!(faults[0]["spread"], "In 2 of 5 processes: node2 and node4.");
}

#[test]
fn names_that_are_no_count_leave_the_order_given() {
    for names in [
        ["30s", "1m", "2m"],
        ["11am", "12pm", "1pm"],
        ["dec30", "dec31", "jan1"],
        ["30-01-2026", "31-01-2026", "01-02-2026"],
    ] {
        assert_eq!(grouped(&[(names[0], 5), (names[1], 6), (names[2], 7)]), [[5, 6, 7]], "{names:?}");
    }
}

#[test]
fn ids_settle_what_names_leave_open() {
    for names in [["2358", "2359", "0001"], ["server1", "server2", "server3"]] {
        let folder = Folder::new();
        names.iter().zip(0..).for_each(|(name, moment)| _ = folder.write(name, debug2(moment, &workers(5 + moment))));
        assert_eq!(totals(&folder.json(&names)), [[5, 6, 7]], "{names:?}");
    }
}

#[test]
fn ids_outrank_the_alphabet() {
    let (folder, dumps) = (Folder::new(), example_dumps("leak"));
    ["30s", "1m", "2m"].iter().zip(&dumps).for_each(|(name, dump)| _ = folder.write(name, dump));
    assert_eq!(totals(&folder.json(&["."])), totals(&read(dumps.concat())));
}

#[test]
fn workers_that_wake_are_no_sign_of_a_restart() {
    let at = |moment, state| {
        debug2(moment, &[crowd(10, 20, state, &["main.work:20"]), one(50, "select, 9 minutes", &["main.watch:30"])])
    };
    assert_eq!(totals(&crate::common::series(&[at(0, "select, 2 minutes"), at(1, "select")]).json(&["."])), [[23, 23]]);
}

/// The report on three dumps of a still program.
fn still(names: [&str; 3], options: &[&str]) -> serde_json::Value {
    counted(&names.map(|name| (name, 5))).json(&[&names, options].concat())
}

#[test]
fn names_that_may_number_replicas_are_never_clear() {
    for names in [
        ["etcd-0.txt", "etcd-1.txt", "etcd-2.txt"],
        ["web01", "web02", "web03"],
        ["kafka-1-goroutines.txt", "kafka-2-goroutines.txt", "kafka-3-goroutines.txt"],
        ["dump-db1", "dump-db2", "dump-db3"],
        ["api-8081", "api-8082", "api-8083"],
        ["etcd-0-20261103T101500.txt", "etcd-1-20261103T101505.txt", "etcd-2-20261103T101510.txt"],
        ["etcd-0-10-15-00", "etcd-1-10-15-05", "etcd-2-10-15-10"],
        ["web-a", "web-b", "web-c"],
        ["frankfurt", "london", "paris"],
    ] {
        let report = still(names, &[]);
        assert_eq!(report["verdict"], "inconclusive", "{names:?}");
        assert!(has_note(&report, "--group"), "{names:?}");
    }
}

#[test]
fn ordinary_series_are_not_in_doubt() {
    for pattern in [
        "dump#",
        "#.txt",
        "goroutine-#.txt",
        "g#",
        "etcd-dump-#",
        "threaddump#",
        "leak_#",
        "etcd/#",
        "app-10150#",
        "app-#0",
    ] {
        let names = ["1", "2", "3"].map(|number| pattern.replace('#', number));
        assert_eq!(still(names.each_ref().map(String::as_str), &[])["verdict"], "clear", "{pattern}");
    }
    for names in [["a.txt", "b.txt", "c.txt"], ["after", "before", "during"], ["low", "medium", "high"]] {
        assert_eq!(still(names, &[])["verdict"], "clear", "{names:?}");
    }
}

#[test]
fn ids_show_that_numbered_names_are_one_process() {
    let folder = Folder::new();
    (0..3).for_each(|moment| _ = folder.write(&format!("etcd-{moment}"), debug2(moment, &workers(5))));
    assert_eq!(folder.json(&["."])["verdict"], "clear");
}

#[test]
fn replicas_with_a_series_each_are_judged_apart() {
    let log = |total| debug1(0, &workers(total)).repeat(3);
    assert_eq!(
        totals(&Folder::new().write("etcd-0.log", log(5)).write("etcd-1.log", log(9)).json(&["."])),
        [[5; 3], [9; 3]]
    );
}

#[test]
fn replicas_behind_one_url_show_by_taking_turns() {
    let loops =
        |role: &str| (0..3).map(|index| one(10 + index, "select", &[&format!("main.{role}{index}:20")])).collect();
    let with_common = |own: Vec<Crowd>| [own, loops("common")].concat();
    let by_role = ["leader", "follower", "leader"].map(|role| debug1(0, &with_common(loops(role))));
    let by_crowd = [400, 12, 390].map(|total| debug1(0, &workers(total)));
    let by_label = ["a", "b", "c"]
        .map(|pod| debug1(0, &workers(5)).replacen("\n#\t", &format!("\n# labels: {{\"pod\":\"{pod}\"}}\n#\t"), 1));
    let by_ids = [(0, 9), (1, 5), (2, 9)].map(|(moment, total)| debug2(moment, &workers(total)));
    for dumps in [by_role, by_crowd, by_label, by_ids] {
        let folder = Folder::new();
        dumps
            .iter()
            .zip(1..)
            .for_each(|(dump, minute)| _ = folder.write(&format!("2026-11-03T10-0{minute}-00Z"), dump));
        let report = folder.json(&["."]);
        assert!(report["verdict"] != "clear" && has_note(&report, "--group"), "{}", dumps[1]);
        assert!(!has_note(&folder.json(&[".", "--group", "one"]), "--group"));
    }
}

#[test]
fn the_user_overrules_the_grouping() {
    let names = ["etcd-0", "etcd-1", "etcd-2"];
    assert_eq!(still(names, &["--group", "one"])["verdict"], "clear");
    assert_eq!(totals(&still(names, &["--group", "file"])), [[5], [5], [5]]);
    let folder = counted(&[("t1/a1", 5), ("t1/b1", 8), ("t2/a2", 6), ("t2/b2", 9)]);
    assert_eq!(totals(&folder.json(&[".", "--group", "folder"])), [[5, 8], [6, 9]]);
    assert_eq!(totals(&folder.json(&[".", "--group", "name=[12]$"])), [[5, 8], [6, 9]]);
    assert_eq!(totals(&folder.json(&[".", "--group", "one"])), [[5, 8, 6, 9]]);
    let refusal = folder.run(&[".", "--group", "pod"]);
    assert!(refusal.code == 2 && refusal.stderr.contains("name=REGEX"), "{}", refusal.stderr);
}

#[test]
fn one_process_by_the_users_word_has_no_restart() {
    let run = |moment, creator| debug2(moment, &[one(10, "select", &["main.work:20"]).started_by(creator, 1)]);
    let folder = crate::common::series(&[run(0, "main.a"), run(1, "main.b")]);
    assert_eq!(totals(&folder.json(&[".", "--group", "one"])), [[3, 3]]);
}
