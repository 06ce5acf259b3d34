//! Dumps as `--pid` saves them.

use gdiff::model::Extent;
use gdiff::model::code::Direction::{Receive, Send};

use crate::common::{Folder, has_note, totals};
use crate::{gzip, read, snapshots, tar};

const BUILD: &str = "gdiff build go=go1.26.3 module=example.com/shop version= revision=0123abc modified=true\n";
const CHANNEL: &str = "gdiff channel 0xc000102060 len=1 cap=4 elem=func(chan int, main.job)\n";

/// Goroutines from id 1 up, in these states.
fn dump(states: &[&str]) -> String {
    let creator = "created by net/http.(*Server).Serve\n\t/go/src/net/http/server.go:9 +0x2\n";
    let record = |(state, id)| format!("goroutine {id} [{state}]:\nmain.work()\n\t/app/main.go:7 +0x1d\n{creator}\n");
    let facts = |id| format!("gdiff g {id} runs=16 recv=0xc000102060 send=0xc0001020c0\n");
    let stacks: String = states.iter().zip(1..).map(record).collect();
    let facts: String = (1..=states.len()).map(facts).collect();
    format!("{stacks}{BUILD}{CHANNEL}gdiff channel 0xc0001020c0 len=0 cap=0 elem=int\n{facts}gdiff end\n")
}

#[test]
fn the_trailer_is_read_however_the_dump_was_saved() {
    let text = dump(&["select"; 6]);
    let logged: String = text.lines().map(|line| format!("web-1  | {line}\n")).collect();
    let bundle = tar(&[("dump.txt", text.as_bytes())]);
    for bytes in [text.clone().into_bytes(), text.replace('\n', "\r\n").into(), gzip(&text), bundle, logged.into()] {
        let [snapshot] = &snapshots(bytes)[..] else { panic!("not one dump") };
        let live = snapshot.live.as_ref().unwrap();
        assert_eq!((snapshot.extent, snapshot.total()), (Extent::Whole, 6));
        assert_eq!((&*live.build.module, &*live.build.version, live.build.is_modified), ("example.com/shop", "", true));
        let channel = live.waits(6).next().unwrap().2;
        assert_eq!((&*channel.element, channel.length, channel.capacity), ("func(chan int, main.job)", 1, 4));
        assert_eq!(
            live.has_run(6, snapshots(text.replace("runs=16", "runs=15"))[0].live.as_ref().unwrap()),
            Some(true)
        );
        assert_eq!(
            Vec::from_iter(live.waits(6).map(|wait| (wait.0, wait.1))),
            [(Receive, 0xc000102060), (Send, 0xc0001020c0)]
        );
    }
}

#[test]
fn struct_tags_that_an_earlier_version_saved_are_dropped() {
    let tagged = r#"struct { Key string "a:\"secret\" b:\"\\\""; Next struct { N int "secret" }; Cut int "secr"#;
    let found = snapshots(dump(&["select"]).replace("func(chan int, main.job)", tagged));
    let channel = found[0].live.as_ref().unwrap().waits(1).next().unwrap().2;
    assert_eq!(&*channel.element, "struct { Key string; Next struct { N int }; Cut int");
}

#[test]
fn any_of_its_goroutines_may_be_running() {
    for count in 1..=5 {
        for running in 0..1 << count {
            let states: Vec<_> = (0..count).map(|bit| ["select", "running"][running >> bit & 1]).collect();
            let found = snapshots(dump(&states).repeat(2));
            let outlines: Vec<_> = found.iter().map(|snapshot| (snapshot.extent, snapshot.total())).collect();
            assert_eq!(outlines, [(Extent::Whole, count as u64); 2], "{states:?}");
        }
    }
}

#[test]
fn a_cut_trailer_leaves_whole_stacks_and_no_wrong_fact() {
    let text = dump(&["select"; 3]);
    let whole = snapshots(&text).remove(0).live.unwrap();
    for end in text.find("go1.26").unwrap()..text.len() {
        let snapshot = snapshots(&text[..end]).remove(0);
        assert_eq!((snapshot.extent, snapshot.total()), (Extent::Whole, 3), "{}", &text[..end]);
        let live = snapshot.live.unwrap();
        assert!(live.ids().all(|id| live.waits(id).eq(whole.waits(id)) && live.has_run(id, &whole) == Some(false)));
    }
}

/// Bare lines are read in runs once a dump has a few goroutines, and lines behind a prefix one by one.
#[test]
fn a_cut_or_damaged_trailer_reads_the_same_behind_a_prefix() {
    let text = dump(&["select"; 6]).replace(CHANNEL, &format!("{CHANNEL}{}", CHANNEL.replace("2060", "2000")));
    for at in text.find(CHANNEL).unwrap()..text.len() {
        let (start, rest) = (text[..at].trim_end_matches(' '), &text[at..]);
        for text in [start.to_owned(), format!("{start}\n{rest}")] {
            let logged: String = text.split_inclusive('\n').map(|line| format!("web-1  | {line}")).collect();
            assert_eq!(snapshots(&text)[0].live, snapshots(logged)[0].live, "{text}");
        }
    }
}

#[test]
fn the_order_of_channels_and_goroutines_does_not_matter() {
    let text = dump(&["select"; 6]);
    let moved = text.replace(CHANNEL, "").replace("gdiff end\n", &format!("{CHANNEL}gdiff end\n"));
    let [usual, moved] = [text, moved].map(|text| snapshots(text).remove(0).live.unwrap());
    assert!(usual.ids().all(|id| moved.waits(id).count() == 2 && moved.waits(id).eq(usual.waits(id))));
}

const DAMAGE: &str = "input has damaged or missing lines after its stacks";

fn with_lines(lines: &[&str]) -> String {
    let lines: String = lines.iter().map(|line| format!("gdiff {line}\n")).collect();
    dump(&["select"; 3]).replace("gdiff end\n", &(lines + "gdiff end\n"))
}

#[test]
fn a_damaged_or_cut_trailer_gets_a_note() {
    let lines =
        [r#"fact {"unwakeable":{"ids":[1"#, r#"fact {"unwakeable":{"ids":"x"}}"#, "fact {}", "g 2 ru", "channel 0x"];
    for text in lines.map(|line| with_lines(&[line])).into_iter().chain([with_lines(&[]).replace("gdiff end\n", "")]) {
        let report = read(&text);
        assert!(has_note(&report, DAMAGE), "{text}{}", report["notes"]);
        assert_eq!(report["processes"][0]["snapshots"][0]["truncated"], false, "{text}");
    }
}

#[test]
fn a_fact_of_a_newer_kind_is_no_damage() {
    let text = with_lines(&[r#"fact {"weather":{"id":1}}"#, r#"fact {"unwakeable":{"ids":[2]}}"#]);
    let logged: String = text.lines().map(|line| format!("web-1  | {line}\n")).collect();
    for text in [text, logged] {
        assert!(!has_note(&read(&text), DAMAGE), "{text}");
        assert!(snapshots(&text)[0].live.as_ref().unwrap().proof.is_unwakeable(2));
    }
}

#[test]
fn the_other_fields_of_a_log_record_are_no_part_of_the_trailer() {
    let text = with_lines(&[r#"fact {"unwakeable":{"ids":[2]}}"#]).replace("=true", "=true release=1.2");
    let record = |line| format!("{}\n", serde_json::json!({ "message": line, "stream": "stderr" }));
    let logged: String = text.lines().map(record).collect();
    assert_eq!(snapshots(&logged)[0].live, snapshots(text)[0].live);
    assert!(!has_note(&read(logged), DAMAGE));
}

#[test]
fn a_lost_line_proves_nothing() {
    let claims = |done: &str| {
        let sampling = r#"fact {"sampling":{"rounds":9,"is_whole":true}}"#;
        let text = with_lines(&[sampling, r#"fact {"wakers":{"wakers":"nobody","addresses":[64]}}"#, done]);
        let live = snapshots(text).remove(0).live.unwrap();
        (live.activity.flow_through(64).is_some(), live.proof.wakers(64).is_some())
    };
    assert_eq!(claims(r#"fact {"done":{"addresses":[64]}}"#), (true, true));
    assert_eq!(claims(r#"fact {"done":{"addres"#), (false, false));
}

#[test]
fn a_dump_that_lacks_a_goroutine_of_its_trailer_is_cut() {
    let text = dump(&["select"; 3]);
    let report = read(&text[text.find("goroutine 2").unwrap()..]);
    assert_eq!(report["processes"][0]["snapshots"][0]["truncated"], true);
}

#[test]
fn equal_dumps_of_a_frozen_process_all_count() {
    let timed = ["20.100", "25.300", "30.400"].map(|second| format!("goroutines-2027-01-02T04-27-{second}Z.txt"));
    for names in [timed, ["dump1", "dump2", "dump3"].map(str::to_owned)] {
        let folder = Folder::new();
        names.iter().for_each(|name| _ = folder.write(name, dump(&["running", "select"])));
        assert_eq!(totals(&folder.json(&["."])), [[2, 2, 2]]);
    }
}
