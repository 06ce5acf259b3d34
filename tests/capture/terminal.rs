//! What differs when gdiff runs at a real terminal.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use rustix::pty::{self, OpenptFlags};

use crate::common::{Folder, example};

/// The side that a terminal emulator holds, and the side that a program gets.
pub fn open() -> (File, File) {
    let emulator = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&emulator).unwrap();
    let name = pty::ptsname(&emulator, Vec::new()).unwrap();
    let device = File::options().read(true).write(true).open(std::ffi::OsStr::from_bytes(name.as_bytes())).unwrap();
    (emulator.into(), device)
}

#[test]
fn source_lines_go_to_a_terminal_and_not_to_a_redirect() {
    let (home, dumps, code) = (Folder::new(), example("leak"), concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
    let command = || home.command(&[dumps.to_str().unwrap(), "--source", code, "--color=never"]);
    let has_source_line = |text: &str| text.contains("make(chan int)");

    let (mut emulator, device) = open();
    let mut gdiff = command().stdout(device).spawn().unwrap();
    let mut shown = Vec::new();
    // Linux ends the reading with an error once the program has closed its side.
    emulator.read_to_end(&mut shown).unwrap_err();
    assert!(gdiff.wait().unwrap().success());
    assert!(has_source_line(&String::from_utf8_lossy(&shown)), "{}", String::from_utf8_lossy(&shown));

    assert!(command().stdout(File::create(home.path().join("out")).unwrap()).status().unwrap().success());
    assert!(home.read("out").contains("LEAK") && !has_source_line(&home.read("out")), "{}", home.read("out"));
}
