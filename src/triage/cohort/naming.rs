//! What Go programmers' names say about the code behind them. A name only decides where other evidence is weak.

use crate::model::{Frame, Stack, Symbol};
use crate::words::Vocabulary;

/// Work that stays open for as long as its client wishes.
static STREAMING: Vocabulary = Vocabulary::new(
    "stream streaming streams watch watcher subscribe subscription sse poll longpoll follow tail listen websocket ws \
    upgrade hijack tunnel keepalive",
);
/// Functions whose job is to block until the program or a component ends.
static RESTING: Vocabulary = Vocabulary::new("main run start serve wait await block loop listen monitor watch until");
/// Functions that hand a value on, even when they do it in a select.
static SENDING: Vocabulary = Vocabulary::new("send push publish enqueue submit");
/// Generators, which are meant to block in a send until their next value is wanted.
static PRODUCING: Vocabulary =
    Vocabulary::new("generate generator gen produce producer emit yield iterate iterator iter walk lex");
/// Functions that get the next piece of input, and so are where a loop waits for it.
static TAKING: Vocabulary = Vocabulary::new(
    "read recv receive next get pop take dequeue fetch pull consume accept scan fscan fscanf fscanln decode parse peek \
    copy discard",
);
static STARTING: Vocabulary =
    Vocabulary::new("init initialize setup load restore recover replay migrate bootstrap connect dial open new");
static STOPPING: Vocabulary = Vocabulary::new("close stop shutdown gracefulstop");
/// Middleware further out than this has names such as `withWatchTimeout` on every request.
pub const NAMING_DEPTH: usize = 3;
/// The step of start-up that a goroutine is in is named by one of its innermost functions.
const STEP_DEPTH: usize = 3;

pub fn is_streaming(symbol: &Symbol) -> bool {
    has_word(symbol.name, &STREAMING) || has_word(symbol.receiver, &STREAMING)
}

/// Like [`is_streaming`], for a function that makes an outgoing call. The receiver's type says little about that call.
pub fn is_long_poll(symbol: &Symbol) -> bool {
    has_word(symbol.name, &STREAMING)
}

pub fn is_resting(symbol: &Symbol) -> bool {
    starts_with(symbol.name, &RESTING) || words(symbol.name).last().is_some_and(|noun| RESTING.contains(noun))
}

pub fn is_sending(symbol: &Symbol) -> bool {
    starts_with(symbol.name, &SENDING) && !is_resting(symbol)
}

/// `WriteTo` is how `io.Copy` reads.
pub fn is_taking(symbol: &Symbol) -> bool {
    has_word(symbol.name, &TAKING) || symbol.name == "WriteTo"
}

/// Routers and middleware pass a request on in this method, so it says nothing of the work.
pub fn is_serve_http(frame: &Frame) -> bool {
    frame.symbol().name == "ServeHTTP"
}

pub fn is_producing(symbol: &Symbol) -> bool {
    has_word(symbol.name, &PRODUCING) || has_word(symbol.receiver, &PRODUCING)
}

/// Only the bare verb counts: `closeWhenDone` is meant to wait.
pub fn is_stopping(symbol: &Symbol) -> bool {
    !symbol.is_closure && STOPPING.contains(symbol.name)
}

pub fn is_starting(symbol: &Symbol) -> bool {
    starts_with(symbol.name, &STARTING)
}

/// `Run` nearer the top than `loadConfig` means that start-up is over. A closure is named after the function that made
/// it, as a command's is after `newCommand`, and may run long after that function has returned.
pub fn starting_step(stack: &Stack) -> Option<Symbol<'_>> {
    let steps = stack.non_standard_frames().map(|frame| frame.symbol());
    let steps = steps.filter(|symbol| !(symbol.is_closure && is_starting(symbol)));
    steps.take(STEP_DEPTH).find(|symbol| is_starting(symbol) || is_resting(symbol)).filter(is_starting)
}

/// The `Close`, `Stop` or `Shutdown` that a stack is in. It must have a caller, since `go s.shutdown()` often starts by
/// waiting for a stop signal.
pub fn stopping_step(stack: &Stack) -> Option<&Frame> {
    let mut frames = stack.non_standard_frames();
    let step = frames.find(|frame| is_stopping(&frame.symbol()))?;
    frames.any(|caller| !caller.symbol().is_closure).then_some(step)
}

fn starts_with(identifier: &str, vocabulary: &Vocabulary) -> bool {
    words(identifier).next().is_some_and(|verb| vocabulary.contains(verb))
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
