//! Turns the result of a run into an exit code.

use std::process::ExitCode;

use clap::Parser;

const EXIT_ERROR: u8 = 2;

fn main() -> ExitCode {
    gdiff::run::run(gdiff::cli::Cli::parse()).inspect_err(|error| error.show()).unwrap_or(EXIT_ERROR).into()
}
