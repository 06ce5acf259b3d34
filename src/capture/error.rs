//! What can go wrong, and what to do next. No message holds a URL, a host, a header or a command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::live;
use crate::model::{EarlyEnd, EndCause, Halt};

const WITHOUT_PPROF: &str = "On Linux, gdiff --pid PID needs no pprof and leaves the program running. \
    Elsewhere, SIGQUIT (kill -QUIT PID) makes it print a dump to standard error, and ends it";

/// Why there is nothing to report on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "URL {0} is not valid ({1}). Write it as http://host:port, with any / ? or # in a password percent-encoded"
    )]
    Url(usize, String),
    #[error(
        "files cannot be mixed with URLs, --exec or --pid. Put quotes around a command or a header, \
         and use --baseline to compare with an earlier dump"
    )]
    Mixed,
    #[error("there is no file named {0}. To read the running process with that id, give --pid {0}")]
    BareNumber(u32),
    #[error("{flag} has no effect without {needs}")]
    Unused { flag: &'static str, needs: &'static str },
    #[error("--run takes its command as one argument, in quotes, and no other input: gdiff --run 'go test ./...'")]
    RunAlone,
    #[error("the command of --run could not be started: {0}")]
    Run(io::Error),
    #[error("--header {0} is not valid. Write it as --header 'Name: value'")]
    Header(usize),
    #[error("cannot use the file given to {flag}: {cause}")]
    Pem { flag: &'static str, cause: String },
    #[error("cannot write {}: {cause}. Name another folder with --save", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// One message for each target.
    #[error("no dump was taken:{}{}", if .0.len() > 1 { "\n" } else { " " }, .0.join("\n"))]
    NoDumps(Vec<String>),
}

/// Why one dump could not be taken. The messages go into reports, so they quote nothing that a peer sent.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(
        "the connection was refused. Check the port: pprof may be off, or the program has ended or is still starting. \
         {WITHOUT_PPROF}"
    )]
    Refused,
    #[error("the host name was not found. Check its spelling; if you meant a file, there is none by that name")]
    UnknownHost,
    #[error("the network failed ({0}). Check the address, or use --exec to fetch from a machine that reaches it")]
    Network(io::ErrorKind),
    #[error(
        "the server hung up or did not answer in HTTP. Check that the program still runs, that this is its pprof port, \
         and whether it needs https:// or --cert. If its WriteTimeout passed first, goroutine?debug=0 is quicker"
    )]
    NoAnswer,
    #[error("the server answered {0}. {advice}", advice = advice(*.0))]
    Status(u16),
    #[error(
        "the answer was cut short. The program may have ended, or its WriteTimeout or a proxy cut the connection; \
         goroutine?debug=0 is much smaller"
    )]
    CutShort,
    #[error(
        "the answer held only {held} of the {count} goroutines that were counted before and after it. \
         If a proxy cuts it, goroutine?debug=0 is much smaller; behind a load balancer, name one instance"
    )]
    Partial { held: u64, count: u64 },
    #[error("it stalled, and timed out after {0:?}. Raise --timeout, unless the program is frozen. {WITHOUT_PPROF}")]
    Stalled(Duration),
    #[error(
        "the answer is larger than the limit of {0} bytes. Check that it is a dump; goroutine?debug=0 is the smallest"
    )]
    TooLarge(u64),
    #[error(
        "the answer {0}. Check that it comes from the program's /debug/pprof/goroutine, and whether it needs a login"
    )]
    NoDump(String),
    #[error("the answer asks for a login, and holds no dump. Check the credentials, which may have expired")]
    Login,
    #[error("the answer could not be read: {0}")]
    Unreadable(String),
    #[error("the server's redirects go round in a loop, or lead to no http(s) URL. Give the final URL")]
    Redirects,
    #[error("the server redirected to another origin, which is sent no credentials. There, {failure}")]
    Elsewhere { failure: Box<Failure>, is_other_page: bool },
    #[error("through the proxy, {0}. To go without the proxy, add the host to NO_PROXY")]
    Proxied(Box<Failure>),
    #[error("the proxy did not connect to the server. Check the server's name and port, and the proxy's credentials")]
    Tunnel,
    #[error("{0} does not hold a proxy's URL. Correct it or unset it")]
    ProxyVariable(&'static str),
    #[error("HTTP_PROXY is not trusted where REQUEST_METHOD is set, as in a CGI script. Unset one of them")]
    ProxyInCgi,
    #[error("the server's certificate {0}")]
    ServerCertificate(&'static str),
    #[error(
        "the server ended the TLS handshake. It may want a client certificate that it trusts: use --cert and --key"
    )]
    ClientCertificate,
    #[error(
        "the server ended the TLS handshake. It wants a client certificate (--cert and --key), \
         or a cipher or kind of key that gdiff lacks: if curl can connect, use --exec 'curl ...'"
    )]
    NoAgreement,
    #[error("the server has no TLS version or cipher in common with gdiff. If curl can connect, use --exec 'curl ...'")]
    UnsupportedTls,
    #[error("the server ended the TLS handshake. It may have no certificate for this host name: see its log")]
    NoCertificateForName,
    #[error("the TLS handshake failed. If the port serves plain HTTP, use http://")]
    Handshake,
    #[error("the command could not be run ({0})")]
    Spawn(io::ErrorKind),
    #[error("the command {problem}. Run it by itself, and check that it prints a dump to standard output")]
    Command {
        problem: String,
        /// The end of its standard error, which is for the terminal only.
        complaint: String,
        end_cause: EndCause,
    },
    #[error(transparent)]
    Process(#[from] live::Error),
    #[error("the process is {0}, so none of its goroutines can run. {remedy}", remedy = .0.remedy())]
    Halted(Halt),
    #[error("it started after the first dumps, so it was not read. Run gdiff again, or start the job with --run")]
    Latecomer,
    #[error("the test ended")]
    TestEnded,
    #[error("the program ended")]
    ProgramEnded,
    #[error("its dumps cannot be kept in the temporary folder ({0}). Name another with TMPDIR")]
    Scratch(io::ErrorKind),
    #[error("gdiff was still taking dumps when it wrote its last log. It may be running yet, or was killed")]
    Unfinished,
    #[error("the dump could not be saved ({0}). Name another folder with --save")]
    Save(io::ErrorKind),
    #[error("a dump that was saved could not be read again. Leave the folder as it is while gdiff runs")]
    Lost,
    #[error("interrupted by Ctrl-C or another signal")]
    Interrupted,
}

/// Tells the user at once. A closed standard error is no reason to stop.
pub fn say(news: &str) {
    _ = writeln!(io::stderr(), "gdiff: {news}");
}

impl Failure {
    pub(super) fn save(cause: io::Error) -> Failure {
        Failure::Save(cause.kind())
    }

    pub(super) fn as_ending(&self) -> EarlyEnd {
        let halt = if let Failure::Halted(halt) = self { Some(*halt) } else { None };
        EarlyEnd { cause: self.end_cause(), message: self.to_string(), halt }
    }

    /// Whether the failure may be temporary. Even a 404 may come from a gateway while the program restarts.
    pub(super) fn may_pass(&self) -> bool {
        use Failure::*;
        match self.cause() {
            Process(cause) => !cause.is_gone(),
            TestEnded | ProgramEnded | TooLarge(_) | Save(_) | Interrupted => false,
            _ => true,
        }
    }

    /// The message for the terminal, which may say more than a report does.
    pub fn in_full(&self) -> String {
        match self {
            Failure::Command { complaint, .. } if !complaint.is_empty() => format!("{self}. It said:\n{complaint}"),
            _ => self.to_string(),
        }
    }

    /// What this failure says about a program that has answered before.
    pub fn end_cause(&self) -> EndCause {
        use Failure::*;
        match self.cause() {
            // That a login page is out of reach says nothing of the program.
            _ if matches!(self, Elsewhere { is_other_page: true, .. }) => EndCause::Other,
            Refused | UnknownHost | Network(_) | NoAnswer | CutShort | Stalled(_) | Tunnel | Handshake => {
                EndCause::Silence
            }
            // A gateway answers with an error, or with a page of its own, when the program behind it is down.
            Status(500..) | NoDump(_) | Halted(_) => EndCause::Silence,
            Command { end_cause, .. } => *end_cause,
            Process(cause) if cause.is_gone() => EndCause::Silence,
            Interrupted | TestEnded => EndCause::User,
            _ => EndCause::Other,
        }
    }

    /// The failure without the redirect or proxy that led to it.
    pub fn cause(&self) -> &Failure {
        match self {
            Failure::Elsewhere { failure, .. } | Failure::Proxied(failure) => failure.cause(),
            _ => self,
        }
    }
}

fn advice(status: u16) -> &'static str {
    match status {
        400 => "If the port serves TLS, use https://",
        401 => {
            "It wants credentials: give --header 'Authorization: ...', user:password@ in the URL, or --cert and --key"
        }
        403 => "It denies access to pprof: give credentials that allow it, with --header or with --cert and --key",
        404 => {
            "It has no pprof at that path. On Linux, gdiff --pid PID needs none. Otherwise give the port and the path \
             of its pprof index, or turn profiling on (import net/http/pprof)"
        }
        407 => "A proxy wants credentials: put user:password@ in the proxy's URL",
        429 => "It limits the rate of requests: give a longer --interval",
        502..=504 => "A gateway may have failed to reach the program: try the program's own port",
        _ => "Check that this is the pprof port, and see the server's log",
    }
}
