//! One log into which many programs dump at once.

use gdiff::model::{Ending, Extent};
use serde_json::json;

use crate::common::dump::{crowd, debug1, debug2, map_crash};
use crate::snapshots;

/// `turn` picks, from the number of pods that have lines left, the one that writes next.
fn interleaved(dumps: &[String], mut turn: impl FnMut(usize) -> usize) -> String {
    let mut pods: Vec<_> = dumps.iter().map(|dump| dump.lines()).enumerate().collect();
    let mut log = String::new();
    while !pods.is_empty() {
        let index = turn(pods.len());
        match pods[index].1.next() {
            Some(line) => log += &format!("[pod/web-{}/app] {line}\n", pods[index].0),
            None => _ = pods.swap_remove(index),
        }
    }
    log
}

#[test]
fn every_pod_is_read_whole_in_whatever_order_they_write() {
    let dumps: Vec<_> = (0..300).map(|pod| debug2(0, &[crowd(10, 1 + pod % 5, "select", &["main.work:9"])])).collect();
    let mut expected: Vec<_> = (0..300).map(|pod| (Extent::Whole, 3 + pod % 5)).collect();
    expected.sort();
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let log = interleaved(&dumps, |pods| random.usize(..pods));
        let mut read: Vec<_> = snapshots(log).iter().map(|snapshot| (snapshot.extent, snapshot.total())).collect();
        read.sort();
        assert_eq!(read, expected, "seed {seed}");
    }
}

#[test]
fn a_crash_message_reaches_its_stack_across_the_lines_of_other_pods() {
    let mut turns = 0..;
    let read = snapshots(interleaved(&vec![map_crash(); 3000], |pods| turns.next().unwrap() % pods));
    assert_eq!(read.len(), 3000);
    for snapshot in read {
        assert_eq!(snapshot.total(), 4);
        assert_eq!(snapshot.ending, Some(Ending::Crash("fatal error: concurrent map writes".to_owned())));
    }
}

#[test]
fn a_pod_that_only_logs_takes_no_lines_from_one_that_dumps() {
    let dump = debug2(0, &[crowd(10, 3, "select", &["main.work:9"])]);
    let chatter = "ready\n".repeat(3) + &"retrying db.Ping() soon\n".repeat(30);
    let late = "ready\n".repeat(5) + &dump;
    let mut turns = 0..;
    let log = interleaved(&[dump.clone(), dump.clone(), late, chatter], |pods| turns.next().unwrap() % pods);
    let groups: Vec<_> = snapshots(log).into_iter().map(|snapshot| snapshot.groups).collect();
    assert_eq!(groups, vec![snapshots(dump).remove(0).groups; 3]);
}

#[test]
fn pods_whose_names_differ_by_a_digit_are_told_apart_while_times_change() {
    let records: [fn(usize, u32, &str) -> String; 3] = [
        |pod, time, line| format!("Nov  3 10:15:{:02}.{time:06} host api[81{pod}]: {line}\n", time % 60),
        |pod, time, line| format!("\x1b[3{pod}mweb-{pod} |\x1b[0m 2026-11-03T10:15:07.{time}Z {line}\n"),
        |pod, time, line| format!("{{\"log\":{:?},\"pod\":\"web-{pod}\",\"n\":{time}}}\n", format!("{line}\n")),
    ];
    let dump_of = |pod: u64| {
        let inner = format!("main.step{pod}(0xc00001{pod}000):7 < main.inlined(...):8 < main.work:9");
        debug2(0, &[crowd(10, 30 + pod, "select", &[&inner]), crowd(100, 30, "chan send", &["main.work:9"])])
    };
    let dumps = [0, 1, 2].map(dump_of);
    let expected: Vec<_> = dumps.iter().map(|dump| snapshots(dump).remove(0).groups).collect();
    for (seed, record) in (0..).zip(records) {
        let mut random = fastrand::Rng::with_seed(seed);
        let turns = interleaved(&dumps, |pods| random.usize(..pods));
        let rewrite = |line: &str| {
            let (pod, line) = line.strip_prefix("[pod/web-").unwrap().split_once("/app] ").unwrap();
            record(pod.parse().unwrap(), random.u32(..200_000), line)
        };
        let mut read = snapshots(turns.lines().map(rewrite).collect::<String>());
        read.sort_by_key(|snapshot| snapshot.total());
        assert!(read.into_iter().map(|snapshot| snapshot.groups).eq(expected.clone()), "record {seed}");
    }
}

#[test]
fn pods_are_told_apart_by_a_nested_field_in_any_layout_and_either_direction() {
    let records: [fn(&str, &str) -> String; 3] = [
        |pod, line| json!({"message": line, "pod_name": pod}).to_string(),
        |pod, line| json!({"host": {"name": "n1"}, "kubernetes": {"pod": {"name": pod}}, "message": line}).to_string(),
        |pod, line| format!("{:#},", json!({"resource": {"labels": {"pod_name": pod}}, "textPayload": line})),
    ];
    for (form, record) in [debug2, debug1].into_iter().flat_map(|form| records.map(|record| (form, record))) {
        let dump_of = |pod: u64| {
            let inner = format!("main.step{pod}(0x1):7 < main.inlined{pod}(...):{} < main.work:9", 20 + pod);
            form(0, &[crowd(10, 5 + pod, "select", &[&inner]), crowd(100, 9, "chan send", &["main.work:9"])])
        };
        let (dumps, mut turns) = ([0, 1].map(dump_of), 0..);
        let log = interleaved(&dumps, |pods| turns.next().unwrap() % pods);
        let mut rows: Vec<_> =
            log.lines().map(|row| row.split_once("] ").unwrap()).map(|(pod, line)| record(pod, line)).collect();
        for direction in ["forwards", "backwards"] {
            let mut read = snapshots(rows.join("\n"));
            read.sort_by_key(|snapshot| snapshot.total());
            let expected = dumps.iter().map(|dump| snapshots(dump).remove(0).groups);
            assert!(read.into_iter().map(|snapshot| snapshot.groups).eq(expected), "{direction}: {}", rows[0]);
            rows.reverse();
        }
    }
}
