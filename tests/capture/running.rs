//! `--run` stays out of the way of its command. `.ci/tests-under-run` runs real Go tests under it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};

use crate::common::Folder;
use crate::{signal, terminal};

/// Starts a command that prints a line once it is ready, and waits for that line.
fn started(home: &Folder, command: &str) -> Child {
    let mut gdiff = home.command(&["--check", "--run", command]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(gdiff.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    gdiff
}

#[test]
fn input_output_and_status_pass_through_and_nothing_is_left() {
    let (home, scratch) = (Folder::new(), Folder::new());
    let mut command = home.command(&["--check", "-o", "report.md", "--run", "cat; echo aside >&2; sleep 2; exit 7"]);
    command.env("TMPDIR", scratch.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut gdiff = command.spawn().unwrap();
    gdiff.stdin.take().unwrap().write_all(b"data\xff\n").unwrap();
    let output = gdiff.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stdout, &*output.stderr),
        (Some(7), &b"data\xff\n"[..], &b"aside\n"[..])
    );
    assert_eq!([home, scratch].map(|folder| fs::read_dir(folder.path()).unwrap().count()), [0, 0]);
}

#[test]
fn the_status_is_the_one_that_a_shell_gives() {
    for (command, code) in
        [("true", 0), ("exit 3", 3), ("A=4 sh -c 'exit $A'", 4), ("no-such-program", 127), ("kill -9 $$", 137)]
    {
        assert_eq!(Folder::new().run(&["--run", command]).code, code, "{command}");
    }
}

#[test]
fn a_signal_reaches_the_program_which_chooses_the_status() {
    for number in [SIGINT, SIGTERM, SIGHUP, SIGUSR1] {
        // Under nohup gdiff would inherit the ignored signal. A handler is not inherited.
        signal_hook::flag::register_conditional_default(number, std::sync::Arc::new(true.into())).unwrap();
        let home = Folder::new();
        home.write("server", format!("trap 'exit 42' {number}; echo ready; while :; do sleep 0.1; done"));
        let mut gdiff = started(&home, "sh server");
        signal(&gdiff, number);
        assert_eq!(gdiff.wait().unwrap().code(), Some(42), "{number}");
    }
}

#[test]
fn a_cancelled_pipeline_is_given_time_to_shut_down() {
    let home = Folder::new();
    home.write("server", "trap 'sleep 0.3; touch closed; exit' TERM; echo ready; while :; do sleep 0.1; done");
    let mut gdiff = started(&home, "sh server; touch went-on");
    signal(&gdiff, SIGTERM);
    assert_eq!(gdiff.wait().unwrap().code(), Some(128 + SIGTERM));
    assert_eq!(["closed", "went-on"].map(|name| home.path().join(name).exists()), [true, false]);
}

#[test]
fn a_signal_that_nohup_ignores_stays_ignored_in_the_command() {
    let outcome = std::process::Command::new("nohup")
        .args([env!("CARGO_BIN_EXE_gdiff"), "--run", "kill -HUP $PPID $$; exit 5"])
        .output();
    assert_eq!(outcome.unwrap().status.code(), Some(5));
}

#[test]
fn an_orphan_that_ends_leaves_no_zombie() {
    let command = "orphan=$(sleep 0.1 >/dev/null & echo $!); while kill -0 $orphan 2>/dev/null; do sleep 0.1; done";
    assert_eq!(Folder::new().run(&["--run", command]).code, 0);
}

#[test]
fn ctrl_c_at_a_terminal_reaches_the_command_once() {
    let home = Folder::new();
    home.write("count", "trap 'echo >>got' INT; echo ready; until [ -e got ]; do sleep 0.1; done; sleep 1; exit 0");
    let (mut emulator, device) = terminal::open();
    // setsid makes the terminal that of gdiff's session, as at a login.
    let mut command = std::process::Command::new("setsid");
    command.args(["--ctty", "--wait", env!("CARGO_BIN_EXE_gdiff"), "--run", "sh count"]).current_dir(home.path());
    let mut gdiff = command.stdin(device).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(gdiff.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    emulator.write_all(b"\x03").unwrap();
    assert_eq!((gdiff.wait().unwrap().code(), home.read("got")), (Some(0), "\n".to_owned()));
}
