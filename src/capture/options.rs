//! The flags for taking dumps.

use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;

use crate::model::SERIES;

/// Not `Debug`, since commands and headers hold credentials. They are checked after clap has run, because
/// clap quotes a value that it rejects.
#[derive(Clone, clap::Args)]
#[group(id = "capture")]
#[command(next_help_heading = "Taking dumps", about = None, long_about = None)]
pub struct Options {
    /// Read a running Go process, with no pprof (Linux)
    #[arg(long, value_name = "PID", value_parser = clap::value_parser!(u32).range(1..))]
    pub pid: Vec<u32>,
    /// Take each dump from a shell command's output
    #[arg(long, value_name = "CMD")]
    pub exec: Vec<String>,
    /// Take dumps until there is a finding
    #[arg(long)]
    pub watch: bool,
    /// Dumps to take [default: 3, or more if in doubt]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub count: Option<u32>,
    /// Pause between dumps
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    pub interval: Duration,
    /// Folder for the dumps [default: gdiff-<time>]
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
    /// Send this HTTP header
    #[arg(long, value_name = "'K: V'")]
    pub header: Vec<String>,
    /// Limit for one request or command
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = nonzero_duration)]
    pub timeout: Duration,
    /// Trust these authorities, not the system's (PEM)
    #[arg(long, value_name = "FILE")]
    pub cacert: Option<PathBuf>,
    /// Client certificate (PEM)
    #[arg(long, value_name = "FILE")]
    pub cert: Option<PathBuf>,
    /// Its private key, if in another file (PEM)
    #[arg(long, value_name = "FILE", requires = "cert")]
    pub key: Option<PathBuf>,
}

impl Options {
    /// The dumps to take whatever they show, except in a watch.
    pub(super) fn first_dumps(&self) -> u32 {
        self.count.unwrap_or(SERIES as u32)
    }

    /// A flag that was given and that only a request can use.
    pub(super) fn request_flag(&self) -> Option<&'static str> {
        [("--header", !self.header.is_empty()), ("--cacert", self.cacert.is_some()), ("--cert", self.cert.is_some())]
            .into_iter()
            .find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

/// Keeps every deadline within what a clock can hold.
const LONGEST: Duration = Duration::from_hours(24 * 7);

/// Reads Go's notation, and a bare number as seconds, as `sleep` and curl do.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<SignedDuration>().ok().and_then(|signed| signed.try_into().ok()),
    };
    duration.filter(|duration| *duration <= LONGEST).ok_or("write a time such as 500ms, 5s or 1m30s, up to 168h")
}

fn nonzero_duration(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or("it must be more than zero")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        for (text, millis) in [("500ms", 500), ("1m30s", 90_000), ("1.5s", 1500), ("2", 2000), ("0", 0)] {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "soon", "-1s", "-1", "inf", "NaN", "1e18", "169h"] {
            assert!(duration(text).is_err(), "{text}");
        }
        assert!(nonzero_duration("0s").is_err());
    }
}
