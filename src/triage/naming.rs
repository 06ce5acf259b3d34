//! What Go programmers' names say about the code behind them.

use crate::model::Symbol;
use crate::words::Vocabulary;

/// Work that stays open for as long as its client wishes.
static STREAMING: Vocabulary = Vocabulary::new(
    "stream streaming streams watch watcher watches subscribe subscription subscriber events sse \
    poll longpoll follow tail listen websocket ws upgrade upgraded hijack tunnel relay attach keepalive heartbeat \
    notify notifications blocking observe campaign live feed session splice",
);
/// Functions whose job is to block until the program or a component ends.
static RESTING: Vocabulary = Vocabulary::new(
    "main run start serve wait await block loop listen daemon supervise join execute forever \
    monitor watch when after until",
);
/// Functions that wait for the word to stop, and then tidy up.
static TIDYING: Vocabulary = Vocabulary::new("done signal signals shutdown stop close cancel cleanup");
/// Functions that hand a value on, even when they do it in a select.
static SENDING: Vocabulary = Vocabulary::new("send push publish enqueue submit put offer");
/// Functions that are meant to wait, with their next value ready, until someone wants it.
static PRODUCING: Vocabulary = Vocabulary::new(
    "generate generator gen produce producer emit yield source iterate iterator iter walk scan \
    lex sequence fill refill prefetch tick ticks pump",
);
/// Functions that work out one result, so that their send is their last act.
static ANSWERING: Vocabulary = Vocabulary::new(
    "query fetch get load lookup find search call request ask do check verify probe ping dial \
    resolve compute handle process work worker reply respond report notify try",
);
static STARTING: Vocabulary = Vocabulary::new(
    "init initialize initialise setup load preload restore recover replay migrate bootstrap connect \
    dial open new warm warmup prime prepare ensure register ready",
);
static STOPPING: Vocabulary = Vocabulary::new("close stop shutdown gracefulstop drain terminate");
static WAITING: Vocabulary = Vocabulary::new("wait await");

pub fn is_streaming(symbol: &Symbol) -> bool {
    has_word(symbol.name, &STREAMING) || has_word(symbol.receiver, &STREAMING)
}

/// Like [`is_streaming`] for the caller of an outgoing call, whose type says little about that call.
pub fn is_long_poll(symbol: &Symbol) -> bool {
    has_word(symbol.name, &STREAMING) || has_word(symbol.name, &WAITING)
}

pub fn is_resting(symbol: &Symbol) -> bool {
    has_word(symbol.name, &RESTING)
}

/// Like [`is_resting`], but not for a function that waits for one event, which may never come.
pub fn is_lifelong(symbol: &Symbol) -> bool {
    is_resting(symbol) && !has_word(symbol.name, &WAITING)
}

pub fn is_tidying(symbol: &Symbol) -> bool {
    has_word(symbol.name, &TIDYING)
}

pub fn is_sending(symbol: &Symbol) -> bool {
    has_word(symbol.name, &SENDING) && !is_resting(symbol)
}

pub fn is_producing(symbol: &Symbol) -> bool {
    has_word(symbol.name, &PRODUCING) || has_word(symbol.receiver, &PRODUCING)
}

pub fn is_answering(symbol: &Symbol) -> bool {
    symbol.is_closure || has_word(symbol.name, &ANSWERING) || is_sending(symbol)
}

pub fn is_starting(symbol: &Symbol) -> bool {
    has_word(symbol.name, &STARTING)
}

/// Only the bare verb counts: `closeWhenDone` is meant to wait.
pub fn is_stopping(symbol: &Symbol) -> bool {
    !symbol.is_closure && STOPPING.contains(symbol.name)
}

/// Go's convention for a function that must be called with a lock held.
pub fn needs_lock(symbol: &Symbol) -> bool {
    symbol.name.ends_with("Locked")
}

fn has_word(identifier: &str, vocabulary: &Vocabulary) -> bool {
    words(identifier).any(|word| vocabulary.contains(word))
}

/// Splits `serveHTTPStream_v2` into `serve`, `HTTP`, `Stream` and `v`.
fn words(identifier: &str) -> impl Iterator<Item = &str> {
    identifier.split(|c: char| !c.is_ascii_alphabetic()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |&at: &usize| {
                bytes[at].is_ascii_uppercase()
                    && (bytes[at - 1].is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            (!word.is_empty()).then_some(word)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_into_whole_words() {
        assert_eq!(words("serveHTTPStream_v2").collect::<Vec<_>>(), ["serve", "HTTP", "Stream", "v"]);
        assert!(is_streaming(&Symbol::new("main.handleWS")));
        assert!(!is_streaming(&Symbol::new("main.callUpstream")));
    }
}
