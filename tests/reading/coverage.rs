//! Whatever could not be judged keeps the verdict from being clear.

use crate::common::dump::{debug2, one};
use crate::common::{Folder, example_dumps, fixture};
use crate::gzip;

fn with_healthy_node() -> Folder {
    let folder = Folder::new();
    example_dumps("healthy").iter().zip(1..).for_each(|(dump, n)| _ = folder.write(&format!("node1/dump{n}"), dump));
    folder
}

fn verdict_beside(name: &str, bytes: impl AsRef<[u8]>) -> String {
    with_healthy_node().write(name, bytes).json(&["."])["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_node_whose_dump_is_lost_is_not_clear() {
    let dump = &example_dumps("hang")[0];
    let packed = gzip(dump);
    for lost in [&dump.as_bytes()[..dump.len() - 300], &packed[..30], b"", b"curl: (7) Failed to connect", b"BZh91AY"] {
        assert_eq!(verdict_beside("node2/dump1", lost), "inconclusive");
    }
}

#[test]
fn other_files_in_a_bundle_do_no_harm() {
    assert_eq!(verdict_beside("node1/config.yaml", "port: 80"), "clear");
    assert_eq!(verdict_beside("node1/stderr", ""), "clear");
    assert_eq!(verdict_beside("node1/dump4", fixture("heap.pb.gz")), "clear");
}

#[test]
fn zstd_and_xz_are_read() {
    let dump = debug2(0, &[one(5, "select", &["main.work:40"])]);
    let (start, end) = dump.as_bytes().split_at(100);
    let two_frames = [start, end].map(|part| zstd::encode_all(part, 1).unwrap()).concat();
    assert_eq!(crate::common::totals(&crate::read(two_frames)), [[3]]);
    let plain = crate::read(fixture("go1.26-debug1.txt"));
    assert_eq!(crate::read(fixture("go1.26-debug1.txt.xz"))["processes"], plain["processes"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_broken_one_is_missed() {
    use std::os::unix::fs::symlink;
    let folder = with_healthy_node();
    symlink(folder.path(), folder.path().join("node1/loop")).unwrap();
    assert_eq!(folder.json(&["."])["verdict"], "clear");
    symlink("nowhere", folder.path().join("node3")).unwrap();
    assert_eq!(folder.json(&["."])["verdict"], "inconclusive");
    symlink(crate::common::example("hang"), folder.path().join("node2")).unwrap();
    assert_eq!(folder.json(&["."])["verdict"], "suspect");
}

#[test]
fn a_long_series_of_passing_stacks_stays_small_or_is_refused() {
    let page_and_json = |dumps: u64| {
        let passing =
            |moment| (0..2).map(move |n| one(10 + 2 * moment + n, "runnable", &[&format!("main.f{n}x{moment}:1")]));
        let log: String = (0..dumps).map(|moment| debug2(moment, &passing(moment).collect::<Vec<_>>())).collect();
        let folder = Folder::new();
        folder.write("log", log);
        (folder.run(&["--format=html", "log"]).stdout.len(), folder.run(&["--format=json", "log"]))
    };
    let ((short, fits), (long, refused)) = (page_and_json(510), page_and_json(5100));
    assert!(long < 11 * short, "{short} and {long} bytes");
    assert_eq!((fits.code, refused.code), (0, 2));
    assert!(refused.stderr.contains("its limit is 50,000,000"), "{}", refused.stderr);
}
