use std::process::Stdio;

use crate::common::{Folder, Outcome, example_dumps, fixture, has_note, totals};
use crate::{gzip, read, tar, zip};

fn leak_totals() -> Vec<Vec<u64>> {
    vec![example_dumps("leak").iter().map(|dump| dump.matches("]:\n").count() as u64).collect()]
}

fn with_members<T>(pack: impl Fn(&[(&str, &[u8])]) -> T) -> T {
    let ([first, second, third], heap) = (example_dumps("leak"), fixture("heap.pb.gz"));
    let third = gzip(third);
    pack(&[
        ("b/dump1", first.as_bytes()),
        ("b/heap.pb.gz", &heap),
        ("b/dump2", second.as_bytes()),
        ("b/dump3.gz", &third),
        ("b/state.db", &[0; 2000]),
    ])
}

#[test]
fn bundles_are_read_in_place_at_any_allowed_depth() {
    let (zipped, tarred) = (with_members(zip), with_members(tar));
    let nested = gzip(tar(&[("inner.zip", &zip(&[("innermost.tgz", &gzip(&tarred))]))]));
    for bundle in [zipped, gzip(&tarred), tarred, nested] {
        let report = read(bundle);
        assert_eq!(totals(&report), leak_totals());
        assert!(has_note(&report, "Passed over 2 other files"));
    }
}

#[test]
fn standard_input_may_be_a_bundle_too() {
    let folder = Folder::new();
    let bundle = std::fs::File::open(folder.write("bundle", with_members(zip)).path().join("bundle")).unwrap();
    let outcome = Outcome::of(folder.command(&["--format", "json", "-"]).stdin(Stdio::from(bundle)));
    assert_eq!(totals(&serde_json::from_str(&outcome.stdout).unwrap()), leak_totals());
}

#[test]
fn a_damaged_bundle_yields_what_came_before_the_damage() {
    for bundle in [with_members(zip), gzip(with_members(tar))] {
        let report = read(&bundle[..bundle.len() * 3 / 4]);
        assert_eq!(totals(&report)[0][0], leak_totals()[0][0]);
        assert!(has_note(&report, "could not be read to its end"), "{}", report["notes"]);
    }
}

#[test]
fn a_cut_gzip_stream_is_a_cut_dump() {
    let packed = gzip(&example_dumps("hang")[0]);
    assert_eq!(read(&packed[..packed.len() - 200])["processes"][0]["snapshots"][0]["truncated"], true);
}

#[test]
fn an_unpacked_folder_beside_an_archive_of_another_name_counts_once() {
    let (dumps, folder) = (example_dumps("leak"), Folder::new());
    let names = ["shop/1.txt", "shop/2.txt", "shop/3.txt"];
    let members: Vec<_> = names.into_iter().zip(dumps.iter().map(String::as_bytes)).collect();
    members.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
    assert_eq!(totals(&folder.write("ticket.zip", zip(&members)).json(&["."])), leak_totals());
}

#[test]
fn a_loose_file_does_not_make_the_archives_of_idle_replicas_one() {
    let (dump, folder) = (crate::common::dump::debug1(0, &[]), Folder::new());
    for node in 1..=3 {
        folder.write(&format!("node{node}.zip"), zip(&[("goroutines.txt", dump.as_bytes())]));
    }
    assert_eq!(totals(&folder.write("goroutines.txt", &dump).json(&["."])).len(), 3);
}

#[test]
fn an_unpacked_copy_beside_its_archive_counts_once() {
    let folder = Folder::new();
    with_members(|members| members.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes)));
    assert_eq!(totals(&folder.write("b.zip", with_members(zip)).json(&["."])), leak_totals());
}
