//! Crash messages, the names of inputs and build folders, in every form of report.

use crate::FORMS;
use crate::common::dump::{debug2, lock_cycle, one, three};
use crate::common::{Folder, array, has_note};

fn crash(message: &str) -> Folder {
    let folder = Folder::new();
    let stack = one(7, "running", &["main.bill:12"]).records();
    folder.write("crash.log", format!("starting\nready\n{message}\n\n{stack}"));
    folder
}

fn last_words(message: &str) -> String {
    crash(message).json(&["."])["processes"][0]["findings"][0]["evidence"][0].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_only_when_asked(folder: &Folder, secrets: &[&str]) {
    for form in FORMS {
        let public = folder.run(&["--all", "--format", form, "."]);
        assert_eq!(public.code, 0, "{}", public.stderr);
        for secret in secrets {
            assert!(!public.stdout.contains(secret), "{secret} in {form}");
        }
    }
    let private = folder.json(&["--unredacted", "."]).to_string();
    secrets.iter().for_each(|secret| assert!(private.contains(secret), "{secret} is not in the input"));
}

#[test]
fn a_programs_own_words_are_left_out_even_when_they_start_as_gos_do() {
    for message in [
        "panic: no invoice for wombat",
        "panic: runtime error: no invoice for wombat",
        "fatal error: wombat is down",
        "fatal error: out of memory for wombat",
        "panic: runtime error: index out of range [wombat] with length 3",
        "panic: test timed out after wombat",
        "panic: interface conversion: wombat.example is nil, not string",
        "panic: Log in goroutine after TestBill/wombat has completed: wombat",
        "panic: the program called wombat",
        "SIGSEGV: wombat",
    ] {
        assert_only_when_asked(&crash(message), &["wombat"]);
        assert!(last_words(message).contains(" crash.log"), "{message}");
    }
    assert_only_when_asked(&crash("panic: runtime error: index out of range [4111111111] with length 3"), &["411111"]);
}

#[test]
fn gos_own_words_are_shown() {
    for message in [
        "panic: runtime error: index out of range [5] with length 3",
        "panic: runtime error: slice bounds out of range [:-1]",
        "panic: runtime error: invalid memory address or nil pointer dereference [recovered, repanicked]",
        "panic: interface conversion: interface {} is map[string]int, not *shop.Cart",
        "panic: test timed out after 10m0s",
        "fatal error: sync: unlock of unlocked mutex",
        "SIGSEGV: segmentation violation",
    ] {
        assert_eq!(last_words(message), format!("The message: {message}"));
    }
}

#[test]
fn nodes_and_dumps_are_told_apart_without_their_names() {
    let dumps = three(|_| lock_cycle());
    for (nodes, shown) in [
        (["db.wombat.example/", "db.numbat.example/"], ["[name1]/", "[name2]/"]),
        (["203.0.113.7-", "203.0.113.8-"], ["[name1]-", "[name2]-"]),
        (["ana@wombat.example/node1/", "ben@wombat.example/node2/"], ["[name1]/node1/", "[name2]/node2/"]),
    ] {
        let folder = Folder::new();
        let files = |node: &str| [1, 2, 3].map(|number| format!("{node}dump{number}.txt"));
        for (node, lowest_id) in nodes.iter().zip(["goroutine 90", "goroutine 80"]) {
            for (file, dump) in files(node).iter().zip(&dumps) {
                folder.write(file, dump.replace("goroutine 90", lowest_id));
            }
        }
        assert_only_when_asked(&folder, &nodes.map(|node| node.split(['/', '-']).next().unwrap()));
        let report = folder.json(&["."]);
        let snapshots = array(&report["processes"]).iter().flat_map(|process| array(&process["snapshots"]));
        let sources: Vec<&str> = snapshots.map(|snapshot| snapshot["source"].as_str().unwrap()).collect();
        assert_eq!(sources, shown.map(files).concat());
        assert!(has_note(&report, "--unredacted shows them"));
    }
}

#[test]
fn notes_name_no_archive_and_no_member() {
    let dump = debug2(0, &lock_cycle());
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(dump.len() as u64);
    archive.append_data(&mut header, "wombat/dump1", dump.as_bytes()).unwrap();
    // The tar library names the member whose header it cannot read.
    header.set_path("numbat/dump1").unwrap();
    header.as_old_mut().size = *b"not a number";
    header.set_cksum();
    archive.append(&header, std::io::empty()).unwrap();
    let folder = Folder::new();
    folder.write("quokka.tar", archive.into_inner().unwrap());
    assert_only_when_asked(&folder, &["wombat", "numbat", "quokka"]);
}

#[test]
fn a_build_folder_is_left_out_whatever_it_is_called() {
    for build in [
        "/opt/vendor/wombat/",
        "/opt/vendor/wombat.example/",
        "/srv/mod/wombat@corp.example/",
        "/srv/mod/wombat.example/shop@v1.0.0/",
        "/go/pkg/mod/wombat/",
        "/src/wombat/",
        "../wombat/",
        "C:/wombat/",
    ] {
        let folder = Folder::new();
        let stack = one(7, "running", &["log/ship.Send:3", "example.com/shop/cart.Add:9", "main.bill:12"]).records();
        let stack =
            stack.replace("\texample.com/shop/", &format!("\t{build}")).replace("\tlog/", &format!("\t{build}"));
        assert_only_when_asked(folder.write("crash.log", format!("panic: boom\n\n{stack}")), &["wombat"]);
    }
}
