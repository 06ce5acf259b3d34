//! Drives the binary as it takes dumps from mocks on loopback and from commands.

mod certificates;
#[cfg(unix)]
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod credentials;
mod failures;
#[cfg(unix)]
mod going_on;
mod mock;
mod outages;
mod processes;
mod proxies;
mod restarts;
#[cfg(target_os = "linux")]
mod running;
mod settling;
#[cfg(target_os = "linux")]
mod terminal;
mod tls;
mod urls;
mod watching;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use common::Folder;

/// Stands for any credential. No run may show it anywhere.
const SECRET: &str = "hunter2";

/// A run of gdiff in a folder of its own.
struct Capture {
    home: Folder,
    command: Command,
}

struct Outcome {
    home: Folder,
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Takes three dumps whatever they show, unless the arguments give a count.
fn capture(arguments: &[&str]) -> Capture {
    let mut capture = open_ended(arguments);
    if !arguments.iter().any(|argument| argument.starts_with("--count")) {
        capture.command.arg("--count=3");
    }
    capture
}

fn open_ended(arguments: &[&str]) -> Capture {
    let home = Folder::new();
    let mut command = home.command(&[&["--format=json"], arguments].concat());
    if !arguments.iter().any(|argument| argument.starts_with("--interval")) {
        command.arg("--interval=0");
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    Capture { home, command }
}

impl Capture {
    fn env(mut self, name: &str, value: &str) -> Capture {
        self.command.env(name, value);
        self
    }

    fn file(self, name: &str, content: &str) -> Capture {
        self.home.write(name, content);
        self
    }

    /// Starts gdiff from a shell that has run `prelude`.
    #[cfg(unix)]
    fn after(mut self, prelude: &str) -> Capture {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#"{prelude} exec "$@""#), "sh"]);
        shell.arg(self.command.get_program()).args(self.command.get_args());
        shell.current_dir(self.home.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.command = shell;
        self
    }

    fn run(self) -> Outcome {
        self.run_while(|_| {})
    }

    fn run_while(mut self, meanwhile: impl FnOnce(&Child)) -> Outcome {
        let child = self.command.spawn().unwrap();
        meanwhile(&child);
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let outcome = Outcome { home: self.home, code: output.status.code(), stdout, stderr };
        let names = format!("{:?}", outcome.files(""));
        let reports = outcome.files("report.md").into_iter().map(|path| fs::read_to_string(path).unwrap());
        for text in reports.chain([outcome.stdout.clone(), outcome.stderr.clone(), names]) {
            assert!(!text.contains(SECRET) && !text.contains("127.0.0.1") && !text.contains('\x1b'), "{text}");
        }
        outcome
    }
}

#[cfg(unix)]
fn signal(process: &Child, signal: i32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", process.id())]).status().unwrap().success());
}

impl Outcome {
    /// The files below the run's folder whose names start so, in order.
    fn files(&self, prefix: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.home.path()).sort_by_file_name().into_iter().map(Result::unwrap);
        entries
            .filter(|entry| entry.file_type().is_file() && entry.file_name().to_string_lossy().starts_with(prefix))
            .map(walkdir::DirEntry::into_path)
            .collect()
    }

    fn dumps(&self) -> Vec<String> {
        self.files("goroutines-").iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    fn folder(&self) -> PathBuf {
        self.files("report.md").first().and_then(|report| report.parent()).map(Path::to_owned).expect(&self.stderr)
    }

    fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn assert_found_the_hang(&self) {
        assert_eq!(self.json()["processes"][0]["findings"][0]["kind"], "hang");
        assert_eq!(self.dumps(), mock::HANG);
    }

    #[track_caller]
    fn assert_reports(&self, words: &str) {
        assert!(self.json().to_string().contains(words), "{words:?} is not in {}", self.stdout);
    }

    #[track_caller]
    fn assert_failed(&self, words: &[&str]) {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        assert!(words.iter().all(|words| self.stderr.contains(words)), "{words:?} are not in {}", self.stderr);
        let mut left = fs::read_dir(self.home.path()).unwrap();
        assert!(!left.any(|entry| entry.unwrap().path().is_dir()), "an empty folder was left behind");
    }

    #[track_caller]
    fn assert_kept_two(&self, cause: &str) {
        assert_eq!(self.dumps(), mock::HANG[..2]);
        self.assert_reports(cause);
        assert!(self.stderr.contains(cause), "{}", self.stderr);
        assert!(fs::read_to_string(self.folder().join("report.md")).unwrap().contains("Took 2 of 3 dumps"));
    }
}
