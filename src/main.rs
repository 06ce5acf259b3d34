//! Turns the result of a run into an exit code.

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use gdiff::report::view::printable;

fn main() -> ExitCode {
    match gdiff::run::run(gdiff::cli::Cli::parse()) {
        Ok(false) => ExitCode::SUCCESS,
        Ok(true) => ExitCode::from(1),
        Err(error) => {
            let lines: Vec<String> = error.to_string().lines().map(printable).collect();
            // If standard error is closed too, the exit code is all that can be said.
            _ = writeln!(std::io::stderr(), "gdiff: {}", lines.join("\n"));
            ExitCode::from(2)
        }
    }
}
