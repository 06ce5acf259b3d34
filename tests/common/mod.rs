//! Drives the real binary, and writes small dumps for it.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod dump;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// A scratch folder in which gdiff runs.
pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Folder {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gdiff"));
        command.current_dir(self.path()).args(arguments);
        for variable in ["COLUMNS", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// The JSON report of a run that must succeed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let outcome = self.run(&[&["--format", "json"], arguments].concat());
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// The folder with the three dumps of one of the example programs.
pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name).join("dumps")
}

/// The text of the three dumps of one of the example programs.
pub fn example_dumps(name: &str) -> [String; 3] {
    [1, 2, 3].map(|number| std::fs::read_to_string(example(name).join(format!("dump{number}.txt"))).unwrap())
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

/// A folder that holds these dumps as `dump1`, `dump2` and so on.
pub fn series(dumps: &[String]) -> Folder {
    let folder = Folder::new();
    dumps.iter().zip(1..).for_each(|(dump, number)| _ = folder.write(&format!("dump{number}"), dump));
    folder
}

pub fn array(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The number of goroutines in each snapshot of each process.
pub fn totals(report: &Value) -> Vec<Vec<u64>> {
    let of_process = |process: &Value| {
        array(&process["snapshots"]).iter().map(|snapshot| snapshot["goroutines"].as_u64().unwrap()).collect()
    };
    array(&report["processes"]).iter().map(of_process).collect()
}

pub fn has_note(report: &Value, part: &str) -> bool {
    array(&report["notes"]).iter().any(|note| note.as_str().unwrap().contains(part))
}
