//! Takes dumps over HTTP or HTTPS: finds the goroutine profile below a URL, and asks for the form that the program can
//! afford.
//!
//! The `goroutineleak` profile is never requested. It marks a goroutine that only a weak pointer can reach as leaked,
//! and Go then crashes with "bad g->status in ready" if the program wakes that goroutine.

mod client;
mod proxy;
mod tls;

use std::sync::{Arc, mpsc};

use jiff::Timestamp;
use url::Url;

pub use client::Client;

use super::error::Failure;
use super::fetch::{FetchedDump, Fetcher};
use crate::limits;
use crate::model::Form;
use crate::words::counted;

/// debug=2 stops the whole program: for about 0.1 s at this many goroutines, and 1.7 s at ten times as many.
const TRACEBACK_GOROUTINES: u64 = 10_000;
/// Only debug=2 has goroutine ids, so a series that began with debug=2 keeps to it up to this many goroutines.
const TRACEBACK_GOROUTINES_LATER: u64 = 2 * TRACEBACK_GOROUTINES;
/// A dump lacks most goroutines if the count is more than twice as high, and this many more: a few come and go with
/// gdiff's own requests.
const COUNT_SLACK: u64 = 4;
/// A busy program can have a lull between two counts, but hardly this many times running.
const SHORT_DUMPS: u32 = 3;
/// The other pages of net/http/pprof.
const PAGES: [&str; 10] =
    ["allocs", "block", "cmdline", "goroutineleak", "heap", "mutex", "profile", "symbol", "threadcreate", "trace"];
/// With `seconds`, the goroutine profile is refused, or is only the change over that time. `gc` is the heap's.
const OTHER_PARAMETERS: [&str; 2] = ["seconds", "gc"];

pub struct Pprof<'a> {
    client: &'a Arc<Client>,
    fetcher: &'a Fetcher<'a>,
    /// The places where the profile may be, until one has answered.
    places: Vec<Url>,
    choice: Choice,
    /// An answer came in another form than was asked for.
    is_overruled: bool,
}

/// The form to ask for.
enum Choice {
    /// No dump has been taken yet.
    Open,
    /// The URL names a form, or is not pprof's.
    Named,
    Traceback {
        goroutines: u64,
    },
    Protobuf {
        goroutines: u64,
        is_switch: bool,
    },
}

impl<'a> Pprof<'a> {
    pub fn new(url: &Url, client: &'a Arc<Client>, fetcher: &'a Fetcher<'a>) -> Pprof<'a> {
        let places = places(url);
        let names_form = places[0].query_pairs().any(|(key, _)| key == "debug");
        let choice = if names_form { Choice::Named } else { Choice::Open };
        Pprof { client, fetcher, places, choice, is_overruled: false }
    }

    pub fn dump(&mut self) -> Result<FetchedDump, Failure> {
        if let Choice::Open | Choice::Traceback { .. } = self.choice {
            // The goroutines are counted before each dump, since a leak can go far in a long interval.
            let goroutines = self.count()?;
            let is_later = !matches!(self.choice, Choice::Open);
            if goroutines > if is_later { TRACEBACK_GOROUTINES_LATER } else { TRACEBACK_GOROUTINES } {
                self.choice = Choice::Protobuf { goroutines, is_switch: is_later };
            } else if !is_later {
                self.choice = Choice::Traceback { goroutines };
            }
            if let Choice::Traceback { .. } = self.choice {
                return self.traceback(goroutines);
            }
        }
        self.get(matches!(self.choice, Choice::Protobuf { .. }).then_some(0))
    }

    /// debug=1 barely pauses the program.
    fn count(&mut self) -> Result<u64, Failure> {
        Ok(self.get(Some(1))?.contents.goroutines)
    }

    /// debug=2 has no total and no mark at its end, so only a count shows that it was cut between two goroutines.
    fn traceback(&mut self, mut count: u64) -> Result<FetchedDump, Failure> {
        let mut held = 0;
        for _ in 0..SHORT_DUMPS {
            let dump = self.get(Some(2))?;
            held = dump.contents.goroutines;
            // A dump that Go itself has cut is known as such, and is worth keeping.
            let lacks_most = |count| dump.bytes.len() < limits::DEBUG2_BYTES && count > 2 * held + COUNT_SLACK;
            if lacks_most(count) {
                // A crowd may really have left.
                count = self.count()?;
            }
            if !lacks_most(count) {
                return Ok(dump);
            }
        }
        Err(Failure::Partial { held, count })
    }

    /// Says which form was taken, and why.
    pub fn note(&self) -> Option<String> {
        Some(match self.choice {
            Choice::Open => return None,
            _ if self.is_overruled => "The server did not send the form that was asked for. \
                A redirect or a proxy may have dropped the query: give the final URL"
                .to_owned(),
            Choice::Named => "Dumps were taken in the form that the URL names".to_owned(),
            Choice::Traceback { goroutines } => {
                format!(
                    "Dumps were taken with debug=2, which pauses a program of {} only briefly",
                    counted(goroutines, "goroutine")
                )
            }
            Choice::Protobuf { goroutines, is_switch } => format!(
                "{} as protobuf, which has no goroutine ids or ages, because debug=2 would stop a program of \
                 {} for too long. To use it anyway, end the URL with /goroutine?debug=2",
                if is_switch { "Later dumps were taken" } else { "Dumps were taken" },
                counted(goroutines, "goroutine")
            ),
        })
    }

    fn get(&mut self, debug: Option<u8>) -> Result<FetchedDump, Failure> {
        // If every URL fails, the first failure other than a 404 is reported.
        let mut telling = Failure::Status(404);
        for place in &self.places {
            let url =
                debug.filter(|_| is_profile(place)).map_or_else(|| place.clone(), |debug| with_form(place, debug));
            let asked = form_of(&url);
            match self.request(url) {
                Ok(dump) => {
                    self.is_overruled |= debug != Some(1) && asked.is_some_and(|form| form != dump.contents.form);
                    if !is_profile(place) {
                        self.choice = Choice::Named;
                    }
                    self.places = vec![place.clone()];
                    return Ok(dump);
                }
                // Another path will not help when the server itself is out of reach.
                Err(failure)
                    if !matches!(failure.cause(), Failure::Status(_) | Failure::NoDump(_) | Failure::Login) =>
                {
                    return Err(failure);
                }
                Err(failure) if matches!(telling.cause(), Failure::Status(404)) => telling = failure,
                Err(_) => {}
            }
        }
        Err(telling)
    }

    fn request(&self, url: Url) -> Result<FetchedDump, Failure> {
        let (time, client, timeout) = (Timestamp::now(), self.client.clone(), self.fetcher.timeout);
        let (sender, answer) = mpsc::channel();
        // A blocked request cannot be called off, so Ctrl-C leaves it behind on a thread of its own.
        std::thread::spawn(move || drop(sender.send(client.get(&url))));
        // The client keeps the time limit itself, and can say more about where it ran out.
        let outcome = self.fetcher.interrupt.poll(2 * timeout, || answer.try_recv().ok())?;
        self.fetcher.check(outcome.unwrap_or(Err(Failure::Stalled(timeout)))?, time)
    }
}

/// An unknown path may be an index, the root of a service behind a gateway, or a handler that prints stacks.
fn places(url: &Url) -> Vec<Url> {
    let path = url.path().trim_end_matches('/');
    let below = |parent: &str, rest: &str| {
        let mut url = without(url, &OTHER_PARAMETERS);
        url.set_path(&format!("{parent}/{rest}"));
        url
    };
    // The debug=1 of another page, as in the index's link to heap?debug=1, was not meant for the dumps.
    let beside = |parent: &str| without(&below(parent, "goroutine"), &["debug"]);
    let unknown = || vec![below(path, "goroutine"), below(path, "debug/pprof/goroutine"), url.clone()];
    match path.rsplit_once('/') {
        None => vec![below("", "debug/pprof/goroutine")],
        Some((_, "pprof")) => vec![below(path, "goroutine")],
        Some((parent, "goroutine")) => vec![below(parent, "goroutine")],
        Some((parent, _)) if parent.ends_with("/debug/pprof") => vec![beside(parent)],
        Some((parent, name)) if PAGES.contains(&name) && parent.ends_with("/pprof") => vec![beside(parent)],
        Some((parent, name)) if PAGES.contains(&name) => [vec![beside(parent)], unknown()].concat(),
        Some(_) => unknown(),
    }
}

fn is_profile(url: &Url) -> bool {
    url.path().ends_with("/goroutine")
}

fn form_of(url: &Url) -> Option<Form> {
    let (_, debug) = url.query_pairs().find(|(key, _)| key == "debug")?;
    [Form::Protobuf, Form::Counted, Form::Traceback].get(debug.parse::<usize>().ok()?).copied()
}

fn with_form(url: &Url, debug: u8) -> Url {
    let mut url = without(url, &["debug"]);
    url.query_pairs_mut().append_pair("debug", &debug.to_string());
    url
}

/// Keeps the rest of the query as it was typed, since it may be a token.
fn without(url: &Url, keys: &[&str]) -> Url {
    let is_kept = |pair: &&str| !pair.is_empty() && !keys.iter().any(|key| pair.split('=').next() == Some(key));
    let query = url.query().unwrap_or_default().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
    let mut url = url.clone();
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_where_to_look() {
        for (path, expected) in [
            ("", &["/debug/pprof/goroutine"][..]),
            ("/debug/pprof", &["/debug/pprof/goroutine"]),
            ("/admin/pprof/", &["/admin/pprof/goroutine"]),
            ("/admin/goroutine", &["/admin/goroutine"]),
            ("/debug/pprof/profile", &["/debug/pprof/goroutine"]),
            ("/app/", &["/app/goroutine", "/app/debug/pprof/goroutine", "/app/"]),
        ] {
            let places = places(&format!("http://localhost{path}").parse().unwrap());
            assert_eq!(places.iter().map(Url::path).collect::<Vec<_>>(), expected, "{path}");
        }
    }
}
