//! The flags for taking dumps.

use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;

use super::Error;
use crate::model::SERIES;

const INTERVAL: Duration = Duration::from_secs(5);
/// Four dumps then report a hung test in a quarter of a minute.
const RUN_INTERVAL: Duration = Duration::from_secs(3);
/// Each pause is longer by up to this share, so that dumps do not fall in step with the program's timers.
const JITTER: f64 = 0.1;
const TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps every deadline within what a clock can hold.
const LONGEST: Duration = Duration::from_hours(24 * 7);

/// Not `Debug`, since commands and headers hold credentials. They are checked after clap has run, because
/// clap quotes a value that it rejects.
#[derive(Clone, clap::Args)]
#[group(id = "capture")]
#[command(next_help_heading = "Taking dumps", about = None, long_about = None)]
pub struct Options {
    /// Read a Go process, or all under a shell, with no pprof (Linux)
    #[arg(long, value_name = "PID", value_parser = process_id)]
    pub pid: Vec<u32>,
    /// Take each dump from a shell command's output
    #[arg(long, value_name = "CMD")]
    pub exec: Vec<String>,
    /// Run a command, and report any Go test or program in it that hangs
    #[arg(long, value_name = "CMD", conflicts_with_all = ["pid", "exec", "watch", "count"])]
    pub run: Option<String>,
    /// Take dumps until there is a finding
    #[arg(long)]
    pub watch: bool,
    /// With --watch: record each new finding, and go on
    #[arg(long)]
    pub keep_going: bool,
    /// Run this command with the path of each report of a fault
    #[arg(long, value_name = "CMD")]
    pub on_finding: Option<String>,
    /// Dumps to take [default: 3, or more if in doubt]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub count: Option<u32>,
    /// Pause between dumps [default: 5s, or 3s with --run]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    interval: Option<Duration>,
    /// Folder for the dumps [default: gdiff-<time>]
    #[arg(long, value_name = "DIR")]
    pub save: Option<PathBuf>,
    /// Send this HTTP header
    #[arg(long, value_name = "'K: V'")]
    pub header: Vec<String>,
    /// Limit for one request or command [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = nonzero_duration)]
    timeout: Option<Duration>,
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
    pub(super) const SHORTEST_RETRY_PAUSE: Duration = Duration::from_millis(100);

    /// How many dumps a series takes before gdiff decides whether it needs more.
    pub(super) fn first_dumps(&self) -> u32 {
        self.count.unwrap_or(SERIES as u32)
    }

    pub(super) fn interval(&self) -> Duration {
        self.interval.unwrap_or(if self.run.is_some() { RUN_INTERVAL } else { INTERVAL })
    }

    /// The interval, and a little more at random.
    pub(super) fn pause(&self) -> Duration {
        self.interval().mul_f64(1.0 + JITTER * fastrand::f64())
    }

    /// The interval within bounds, so that no `--interval` makes a busy loop or a single try.
    pub(super) fn retry_pause(&self) -> Duration {
        self.interval().clamp(Options::SHORTEST_RETRY_PAUSE, INTERVAL)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(TIMEOUT)
    }

    /// Refuses a flag that would do nothing.
    pub(super) fn check_use(&self, has_target: bool, has_url: bool) -> Result<(), Error> {
        let program = (has_target || self.run.is_some(), "a running program: give a URL, --exec, --pid or --run");
        let target = (has_target, "a running program: give a URL, --exec or --pid");
        let url = (has_url, "a URL to take dumps from");
        let limited = (has_target || self.on_finding.is_some(), "a URL, --exec, --pid or --on-finding");
        let flags = [
            ("--watch", self.watch, target),
            ("--keep-going", self.keep_going, (self.watch, "--watch")),
            ("--on-finding", self.on_finding.is_some(), program),
            ("--save", self.save.is_some(), program),
            ("--header", !self.header.is_empty(), url),
            ("--cacert", self.cacert.is_some(), url),
            ("--cert", self.cert.is_some(), url),
            ("--count", self.count.is_some(), target),
            ("--interval", self.interval.is_some(), program),
            ("--timeout", self.timeout.is_some(), limited),
        ];
        let unused = flags.into_iter().find(|(_, is_given, (applies, _))| *is_given && !applies);
        unused.map_or(Ok(()), |(flag, _, (_, needs))| Err(Error::Unused { flag, needs }))
    }
}

fn process_id(text: &str) -> Result<u32, &'static str> {
    match text.parse() {
        Ok(0) => Err("no process has that id. systemctl and docker print 0 for a program that is not running"),
        parsed => parsed.map_err(|_| "give the id of one process, and repeat --pid for more"),
    }
}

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
