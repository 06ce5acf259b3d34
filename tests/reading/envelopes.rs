//! What logs, editors and pastes do to a dump. `properties` stacks these on each other.

use gdiff::model::{Elided, Extent, Snapshot, Stack, Wait};

use crate::common::dump::{crowd, debug1, debug2};
use crate::common::{example_dumps, fixture, has_note, series, totals};
use crate::{read, snapshots};

pub type Envelope = fn(&str) -> String;

fn each_line(text: &str, record: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(index, line)| record(index + 1, line) + "\n").collect()
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

fn chunks(line: &str, length: usize) -> Vec<String> {
    let chars: Vec<char> = line.chars().collect();
    chars.chunks(length).map(String::from_iter).collect()
}

/// Breaks a line at the first space past `width`, as YAML does.
fn folded(line: &str, width: usize, row_break: &str) -> String {
    match line.match_indices(' ').find(|&(at, _)| at >= width) {
        Some((at, _)) => format!("{}{row_break}{}", &line[..at], folded(&line[at + 1..], width, row_break)),
        None => line.to_owned(),
    }
}

/// What a logger or collector adds. Any of these may wrap any other.
pub const RECORDS: [Envelope; 13] = [
    |text| each_line(text, |number, line| format!("Nov  3 10:15:{:02} host api[812]: {line}", number % 60)),
    |text| each_line(text, |number, line| format!("{number}: {line}")),
    |text| each_line(text, |_, line| format!("> {line}")),
    |text| each_line(text, |_, line| format!("\x1b[36mapi-1  |\x1b[0m {line}")),
    |text| {
        each_line(text, |number, line| {
            format!(r#"{{"log":{},"stream":"stderr","n":{number}}}"#, quoted(&format!("{line}\n")))
        })
    },
    |text| {
        each_line(text, |_, line| format!(r#"{{"caller":"relay/pipe.go:41","msg":{},"level":"info"}}"#, quoted(line)))
    },
    |text| each_line(text, |_, line| format!("level=info msg={} app=shop", quoted(line))),
    |text| format!("starting\n{{\"level\":\"warn\",\"stacks\":{},\"caller\":\"dump.go:12\"}}\ndone\n", quoted(text)),
    |text| format!("Nov  3 10:15:07 host api: {}\n", text.replace('\n', "#012").replace('\t', "#011")),
    |text| {
        each_line(text, |number, line| {
            if number % 3 == 0 {
                format!("{line}\nI1103 1 pool.go:88] dial(try=3) count is 62")
            } else {
                line.to_owned()
            }
        })
    },
    |text| text.replace('\n', "\r\n"),
    |text| {
        format!(
            "<pre>{}</pre>\n",
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
        )
    },
    |text| each_line(text, |_, line| format!("\t{line}")),
];

/// What happens to the dump's own text, before anything wraps it.
pub const DAMAGE: [Envelope; 6] = [
    |text| text.to_owned(),
    |text| text.replace('\t', "        "),
    |text| text.replace("\n\n", "\n"),
    |text| each_line(text, |_, line| line.trim_start_matches(['#', '\t']).replace('\t', " ")),
    |text| text.split_whitespace().collect::<Vec<_>>().join(" "),
    |text| text.lines().rev().map(|line| format!("{line}\n")).collect(),
];

/// What is only ever the outermost layer.
const SPLITS: [Envelope; 15] = [
    |text| text.replace('\n', "  \n"),
    |text| each_line(text, |_, line| line.replace(' ', if line.starts_with("created") { "\u{a0}" } else { " " })),
    |text| format!("message: {}\n", quoted(text).replace(" +0x", "\\\n    \\ +0x")),
    |text| {
        let record = |(index, chunk): (usize, &String), last| {
            format!("2026-11-03T10:15:07Z stderr {} {chunk}\n", if index == last { 'F' } else { 'P' })
        };
        text.lines()
            .map(|line| chunks(line, 50))
            .flat_map(|parts| parts.iter().enumerate().map(|part| record(part, parts.len() - 1)).collect::<Vec<_>>())
            .collect()
    },
    |text| {
        chunks(&format!("{{\"msg\":{}}}\n", quoted(text)), 1500)
            .iter()
            .map(|chunk| format!("{{\"log\":{},\"stream\":\"stderr\"}}\n", quoted(chunk)))
            .collect()
    },
    |text| each_line(text, |number, line| format!("logs/app.log-{number}-{line}")),
    as_csv,
    |text| each_line(text, |_, line| chunks(line, 75).join("=\r\n")),
    |text| each_line(text, |_, line| folded(line, 30, "\n")),
    |text| {
        let scalar = |line: &str| match line.contains('\t') {
            true => folded(&quoted(line), 30, "\\\n  \\ "),
            false => folded(line, 30, "\n  "),
        };
        each_line(text, |number, line| format!("---\ninsertId: a{number}\ntextPayload: {}\nzone: b", scalar(line)))
    },
    |text| each_line(text, |_, line| format!(r#"{{"event":{{"original":{0}}},"message":{0}}}"#, quoted(line))),
    |text| {
        each_line(text, |_, line| format!("{:#},", serde_json::json!({"event": {"original": line}, "message": line})))
    },
    |text| each_line(text, |_, line| format!("\u{2}\0\0\0\0\0\0{}{line}", char::from(line.len().min(126) as u8 + 1))),
    |text| each_line(text, |number, line| format!("{},web,{}", unique_word(number), quoted(line))),
    |text| DAMAGE[5](&each_line(text, |number, line| format!("{},web,{}", unique_word(number), quoted(line)))),
];

/// A record's id that is too short to be known for one.
fn unique_word(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    (0..8).map(|_| random.lowercase()).collect()
}

pub fn as_csv(text: &str) -> String {
    each_line(text, |_, line| format!("\"Nov 3, 2026 @ 10:15:07\",\"{}\",stderr", line.replace('"', "\"\"")))
}

#[test]
fn a_real_dump_in_any_envelope_gives_the_same_buckets() {
    let [traceback, ..] = example_dumps("hang");
    for dump in [traceback, String::from_utf8(fixture("go1.26-debug1.txt")).unwrap()] {
        let buckets = |text: &str| {
            let mut buckets = crate::common::array(&read(text)["processes"][0]["buckets"]).to_vec();
            buckets.sort_by_key(|bucket| bucket["id"].to_string());
            buckets
        };
        let clean = buckets(&dump);
        for (index, envelope) in RECORDS.iter().chain(&DAMAGE).chain(&SPLITS).enumerate() {
            assert!(buckets(&envelope(&dump)) == clean, "envelope {index}");
        }
    }
}

/// The rows of a terminal, with a tab stop every eight columns.
fn rows(line: &str, width: usize) -> Vec<String> {
    let tabbed = |text: String, part: &str| format!("{text:0$}{part}", (text.len() / 8 + 1) * 8);
    let mut parts = line.split('\t');
    let first = parts.next().unwrap().to_owned();
    let rows = chunks(&parts.fold(first, tabbed), width);
    if rows.is_empty() { vec![String::new()] } else { rows }
}

fn groups(text: &str) -> Vec<(std::sync::Arc<Stack>, Wait, u64)> {
    snapshots(text).remove(0).groups.into_iter().map(|it| (it.stack, it.wait, it.count)).collect()
}

#[test]
fn lines_broken_at_a_terminals_width_are_rejoined() {
    let [traceback, ..] = example_dumps("hang");
    assert_eq!(groups(&each_line(&traceback, |_, line| rows(line, 60).join("\n"))), groups(&traceback));
}

#[test]
fn a_profile_is_the_same_at_every_width_however_a_copy_ends_its_rows() {
    let profile = String::from_utf8(fixture("go1.26-debug1.txt")).unwrap();
    let endings: [fn(&str, usize) -> String; 3] = [
        |row, _| format!("{row}\n"),
        |row, _| format!("{}\n", row.trim_end()),
        |row, width| format!("{row:width$}\r\n"),
    ];
    for width in 60..=140 {
        for (index, end) in endings.iter().enumerate() {
            let copy: String = profile.lines().flat_map(|line| rows(line, width)).map(|row| end(&row, width)).collect();
            assert!(groups(&copy) == groups(&profile), "width {width}, ending {index}");
        }
    }
}

#[test]
fn a_goroutine_that_has_yet_to_run_keeps_its_function() {
    let dump = "goroutine 7 [runnable]:\nmain.work()\n\t/app/main.go:9\nruntime.goexit({})\n\t/go/asm_amd64.s:1771 +0x1\n\
                created by main.main in goroutine 1\n\t/app/main.go:3 +0x1d\n\n";
    let dump = debug2(0, &[crowd(10, 4, "select", &["main.work:20"])]) + dump;
    for (index, envelope) in RECORDS.iter().enumerate() {
        assert_eq!(groups(&envelope(&dump)), groups(&dump), "envelope {index}");
    }
}

#[test]
fn a_placeholder_or_a_link_in_a_name_loses_no_frame() {
    let workers = [crowd(10, 4, "select", &["example.com/org/app.next:5 < example.com/org/app.work:20"])];
    for (typed, read_as) in [
        ("<REDACTED>/org/app", "REDACTED/org/app.next"),
        ("example.com/<org>/app", "example.com/org/app.next"),
        ("<http://example.com/org/app|example.com/org/app>", "example.com/org/app.next"),
    ] {
        for form in [debug2, debug1] {
            let dump = form(0, &workers).replace("by main.", "by example.com/org/app.");
            let dump = snapshots(dump.replace("example.com/org/app", typed)).remove(0);
            assert_eq!((dump.extent, dump.broken_stacks), (Extent::Whole, 0), "{typed}");
            assert!(dump.groups.iter().any(|group| group.stack.find(read_as).is_some()), "{typed}");
        }
    }
}

#[test]
fn dumps_that_were_appended_in_another_encoding_are_not_lost_in_silence() {
    let healthy = [0, 1, 2].map(|number| debug2(number, &[])).concat();
    assert_eq!(read(&healthy)["verdict"], "clear");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let [hang, ..] = example_dumps("hang");
    let marked = utf16(&format!("\u{feff}{healthy}"));
    for parts in [[healthy.clone().into_bytes(), utf16(&hang)], [marked, hang.clone().into_bytes()]] {
        let report = read(parts.concat());
        assert_eq!(report["verdict"], "inconclusive");
        assert!(has_note(&report, "mixes UTF-16 with UTF-8"), "{}", report["notes"]);
    }
}

#[test]
fn an_envelope_keeps_each_goroutine_and_breaks_no_stack() {
    let [dump, ..] = example_dumps("hang");
    for (index, envelope) in RECORDS.iter().chain(&DAMAGE).chain(&SPLITS).enumerate() {
        let [wrapped] = &snapshots(envelope(&dump))[..] else { panic!("envelope {index} split the dump") };
        assert_eq!(wrapped.broken_stacks, 0, "envelope {index}");
        let parents = |dump: &Snapshot| dump.by_id.iter().map(|&it| dump.at(it).1.parent).collect::<Vec<_>>();
        assert_eq!(parents(wrapped), parents(&snapshots(&dump)[0]), "envelope {index}");
    }
}

#[test]
fn lines_that_a_pager_cut_off_are_named_and_rule_nothing_out() {
    let idle =
        [crowd(10, 3, "select", &["main.next:5 < main.awaitTheNextPieceOfWorkOrTheWordToStop(0x1):7 < main.work:9"])];
    for form in [debug2, debug1] {
        let dumps = [0, 1, 2].map(|number| form(number, &idle));
        assert_eq!(series(&dumps).json(&["."])["verdict"], "clear");
        let cut_off = |_, line: &str| if line.contains("Stop") { format!("{}>", &line[..40]) } else { line.to_owned() };
        let report = series(&dumps.map(|dump| each_line(&dump, cut_off))).json(&["."]);
        assert_eq!(report["verdict"], "inconclusive");
        assert!(has_note(&report, "lacks some frames of 3 goroutines"), "{}", report["notes"]);
    }
}

#[test]
fn the_progress_meter_of_curl_may_land_anywhere() {
    let meter = "\r100 16607    0 16607    0     0  11.2M      0 --:--:-- --:--:-- --:--:-- 16.6M\n";
    let workers = [crowd(10, 2, "select", &["main.(*Pool).next(0xc000102030):15 < main.work:190"])];
    for dump in [debug2(0, &workers), debug1(0, &workers)] {
        for at in 0..dump.len() {
            assert_eq!(groups(&[&dump[..at], meter, &dump[at..]].concat()), groups(&dump), "{}", &dump[..at]);
        }
    }
}

#[test]
fn a_line_that_other_output_broke_shows_no_restart() {
    let mut dumps = example_dumps("leak");
    let at = dumps[1].rfind(" in goroutine ").unwrap() + " in goroutine 1".len();
    dumps[1].insert_str(at, "2026/11/03 10:15:07 GET /cart 200\n");
    assert_eq!(series(&dumps).json(&["."])["headline"], series(&example_dumps("leak")).json(&["."])["headline"]);
}

#[test]
fn a_bar_is_an_escape_only_where_it_escapes_a_header() {
    let [dump, ..] = example_dumps("hang");
    let barred = dump.replace('[', "|[").replace(']', "|]").replace('\n', "|n");
    for text in [format!("##ci[failed details='{barred}']"), each_line(&dump, |_, line| format!("api|{line}"))] {
        assert_eq!(read(text), read(&dump));
    }
}

#[test]
fn what_powershell_writes_is_read() {
    let [dump, ..] = example_dumps("hang");
    let utf16: Vec<u8> =
        format!("\u{feff}{}", dump.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), read(dump));
}

#[test]
fn two_programs_that_dump_at_once_are_pulled_apart() {
    let ([hang, ..], [leak, ..]) = (example_dumps("hang"), example_dumps("leak"));
    let records: [fn(&str, &str) -> String; 2] = [
        |name, line| format!("{name} | {line}\n"),
        |name, line| format!("{{\"msg\":{},\"pod\":\"{name}\"}}\n", quoted(line)),
    ];
    for record in records {
        let mut others = leak.lines();
        let log: String = hang
            .lines()
            .map(|line| record("web-1", line) + &others.next().map_or(String::new(), |line| record("web-2", line)))
            .collect();
        assert_eq!(totals(&read(log)), [totals(&read(&hang)).remove(0), totals(&read(&leak)).remove(0)]);
    }
}

#[test]
fn a_location_is_told_from_the_loggers_own_and_may_hold_spaces() {
    let dump =
        "goroutine 7 [select]:\nmain.wait(...)\n\tC:/my app/wait.go:9\nmain.work()\n\tC:/my app/work.go:20 +0x1d\n";
    let log = each_line(dump, |_, line| format!("INFO\trelay/pipe.go:41\tstderr: {line}\t{{\"app\": \"shop\"}}"));
    let frames = |text: &str| snapshots(text)[0].groups[0].stack.frames.clone();
    assert_eq!(frames(&log), frames(dump));
    assert_eq!(&*frames(dump)[0].file, "C:/my app/wait.go");
}

#[test]
fn a_stack_knows_where_go_left_frames_out() {
    let (hidden, down) = ("runtime.gopark(0x1)\n\tproc.go:4 +0x2\n", "main.down(0x1)\n\tmain.go:9 +0x2\n");
    let stacks = [
        (format!("{down}...72 frames elided...\n{down}"), Some(Elided { depth: 1, count: Some(72) })),
        (format!("{down}...9 frames elided...\n{down}"), Some(Elided { depth: 1, count: Some(9) })),
        (format!("{down}{down}...additional frames elided...\n"), Some(Elided { depth: 2, count: None })),
        (format!("{down}{down}"), None),
    ];
    // After the first few goroutines, the short cuts for known lines and stacks apply.
    let goroutines = || stacks.iter().cycle().zip(10..30);
    let creator = "created by main.main in goroutine 1\n\tmain.go:3 +0x1\n\n";
    let record =
        |((frames, _), id): (&(String, _), u64)| format!("goroutine {id} [select]:\n{hidden}{frames}{creator}");
    let dump = goroutines().map(record).collect::<Vec<_>>().concat();
    for (index, envelope) in RECORDS.iter().chain(&DAMAGE).chain(&SPLITS).enumerate() {
        let snapshot = snapshots(envelope(&dump)).remove(0);
        for ((_, elided), id) in goroutines() {
            let stack = &snapshot.at(snapshot.find(id).unwrap()).0.stack;
            assert_eq!((stack.elided, stack.signature), (*elided, snapshot.groups[0].stack.signature), "{index}");
        }
    }
}

#[test]
fn a_message_that_syslog_cut_inside_a_header_is_a_cut_dump() {
    let dump = debug2(0, &[crowd(10, 4, "select", &["main.work:9"])]);
    let header = dump.rfind("\ngoroutine ").unwrap() + 1;
    let record = |text: &str| format!("Nov  3 10:15:07 web[8]: {}\n", text.replace('\n', "#012").replace('\t', "#011"));
    for end in header + 1..header + "goroutine 13 [select]:\nmain.wo".len() {
        let extents: Vec<_> = snapshots(record(&dump[..end]) + &record(&dump)).iter().map(|dump| dump.extent).collect();
        assert_eq!(extents, [Extent::Cut, Extent::Whole], "{}", &dump[header..end]);
    }
}
