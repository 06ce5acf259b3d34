//! logrotate counts backwards: `app.log.2` is older than `app.log.1`, which is older than `app.log`.

use super::words::FORM_WORDS;

/// The path of the log before any rotation, and how many it has been through. `None` for what is no log.
pub fn split(path: &str) -> Option<(&str, u8)> {
    let plain = path.trim_end_matches(".gz");
    let (log, rotations) = match plain.rsplit_once('.') {
        Some((log, ending)) if let Ok(rotations) = ending.parse() => (log, rotations),
        _ => (plain, 0),
    };
    let file = log.rsplit('/').next().unwrap_or(log);
    is_log(file).then_some((log, rotations))
}

/// wget numbers repeated downloads the same way, but forwards, so `goroutines.log` is not taken for one.
fn is_log(file: &str) -> bool {
    match file.strip_suffix(".log") {
        Some(stem) => !FORM_WORDS.contains(stem) && !stem.contains(|c: char| c.is_ascii_digit()),
        None => matches!(file, "syslog" | "messages"),
    }
}
