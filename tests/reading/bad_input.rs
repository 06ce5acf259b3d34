use crate::common::dump::{debug2, one};
use crate::common::{Folder, fixture, has_note};
use crate::{gzip, snapshots, tar};

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, options: &[&str], cause: &str) -> String {
    let outcome = Folder::new().write("the-file", bytes).run(&[options, &["the-file"]].concat());
    assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""));
    assert!(outcome.stderr.contains("the-file") && outcome.stderr.contains(cause), "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn a_file_with_no_dump_is_named_with_what_it_is_and_what_to_do() {
    let trace = one(7, "running", &["runtime/debug.Stack:26", "main.logError:20"]).records();
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (fixture("heap.pb.gz"), "is a heap profile"),
        (fixture("delta.pb.gz"), "is a delta profile"),
        (
            b"threadcreate profile: total 1\n1 @ 0x11 0x21\n#\t0x10\tmain.f+0x1\tmain.go:3\n".into(),
            "is a threadcreate profile",
        ),
        (b"404 page not found\n".into(), "is a 404 page"),
        (b"<html><head><title>/debug/pprof/</title>".into(), "is pprof's index page"),
        (b"goroutine count is 62\nsee goroutine 1 [running]: above\n".into(), "no goroutine stacks"),
        (b"BZh91AY".into(), "compressed with bzip2"),
        (trace.into(), "single running goroutines"),
    ] {
        assert!(assert_refused(bytes, &[], cause).contains("goroutine?debug=2"));
    }
}

#[test]
fn a_missing_file_is_an_error_but_a_useless_one_is_a_note() {
    let folder = Folder::new();
    folder.write("dump", debug2(0, &[])).write("page", "404 page not found");
    let outcome = folder.run(&["dump", "missing"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("cannot open missing"));
    assert!(has_note(&folder.json(&["dump", "page"]), "page is a 404 page"));
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    assert_refused(
        gzip("a line\n".repeat(100_000)),
        &["--max-size", "100kB"],
        "more than 100000 bytes; raise --max-size",
    );
    let nested = (0..5).fold(Vec::new(), |inner, _| tar(&[("inner", &inner)]));
    assert_refused(nested, &[], "nested deeper than the limit of 4");
    assert_refused((0..5).fold(Vec::new(), |inner, _| gzip(inner)), &[], "nested deeper than the limit of 4");
    assert_refused(debug2(0, &[one(7, "select", &["main.down:9"; 4097])]), &[], "limit of 4096 frames");
}

#[test]
fn a_profile_with_absurd_lengths_or_dangling_ids_is_damaged() {
    let start = b"\x0a\x04\x08\x01\x10\x01\x32\x00\x32\x09goroutine";
    let absurd_length = b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7f";
    let dangling_location = b"\x12\x04\x08\x63\x10\x01";
    for rest in [&absurd_length[..], dangling_location] {
        assert_refused([&start[..], rest].concat(), &[], "damaged or cut short");
    }
}

/// A profile of one goroutine that has this many labels, each with a key of its own and the same value.
fn labelled_profile(labels: usize, value: &str) -> Vec<u8> {
    fn varint(number: usize) -> Vec<u8> {
        if number < 0x80 { vec![number as u8] } else { [vec![number as u8 | 0x80], varint(number >> 7)].concat() }
    }
    let field = |tag: u8, bytes: &[u8]| [&[tag << 3 | 2][..], &varint(bytes.len()), bytes].concat();
    let label = |key| field(3, &[&b"\x10\x02\x08"[..], &varint(3 + key)].concat());
    let sample: Vec<u8> = b"\x08\x01\x10\x01".iter().copied().chain((0..labels).flat_map(label)).collect();
    let keys = (0..labels).map(|key| format!("key{key}"));
    let strings = ["", "goroutine", value].map(str::to_owned).into_iter().chain(keys);
    let start = [field(1, b"\x08\x01"), field(2, &sample), field(4, b"\x08\x01\x18\x10")];
    start.into_iter().chain(strings.map(|text| field(6, text.as_bytes()))).flatten().collect()
}

#[test]
fn a_profile_keeps_all_its_labels_or_is_refused() {
    let value = "v".repeat(10_000);
    let snapshot = snapshots(labelled_profile(34, &value)).remove(0);
    let by_key = snapshot.groups[0].labels.by_key();
    assert_eq!(by_key["key31"].largest_first(), [(value.as_str(), 1)]);
    let further: Vec<_> = by_key["(further keys)"].largest_first().into_iter().map(|(text, _)| text).collect();
    assert_eq!(further, [format!("key32={value}"), format!("key33={value}")]);
    assert_refused(labelled_profile(600, &"v".repeat(1 << 20)), &[], "samples pass the limit of 512 MiB");
}

/// Root can read anything, so the error is made by hand.
#[test]
fn a_capture_of_another_user_suggests_sudo_or_chown() {
    use gdiff::load::{LoadError, ProblemKind};
    let cause = || std::io::ErrorKind::PermissionDenied.into();
    let named = LoadError::Open { name: "dump".to_owned(), cause: cause() };
    for message in [named.to_string(), ProblemKind::Unreadable(cause()).to_string()] {
        assert!(message.contains("sudo") && message.contains("chown"), "{message}");
    }
}
