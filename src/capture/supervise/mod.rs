//! `--run`: runs a command, and watches the Go processes that it starts.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod lookout;

#[cfg(target_os = "linux")]
pub use linux::supervise;

/// Returns the command's exit status. No process can be read here, but the command still runs.
#[cfg(not(target_os = "linux"))]
pub fn supervise(
    text: &str,
    _: &super::Options,
    _: &dyn super::Judge,
    _: &super::Publish,
    _: bool,
) -> Result<u8, super::Error> {
    super::error::say("--run can read Go processes only on Linux, so the command runs unwatched");
    let status = super::command::shell(text).status().map_err(super::Error::Run)?;
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
}
