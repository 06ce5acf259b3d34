//! A small HTTP server on loopback that plays a Go program.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub const HANG: [&str; 3] = [
    include_str!("../../examples/hang/dumps/dump1.txt"),
    include_str!("../../examples/hang/dumps/dump2.txt"),
    include_str!("../../examples/hang/dumps/dump3.txt"),
];

pub enum Reply {
    Bytes(Vec<u8>),
    /// Sends these bytes, then nothing until the client hangs up.
    Stall(Vec<u8>),
    /// Stops listening, then sends these bytes.
    Last(Vec<u8>),
}

pub struct Mock {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` is given the path and query of each request.
    pub fn new(answer: impl FnMut(&str) -> Reply + Send + 'static) -> Mock {
        Mock::with_tls(None, answer)
    }

    pub fn with_tls(tls: Option<Arc<ServerConfig>>, mut answer: impl FnMut(&str) -> Reply + Send + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Mock { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = mock.requests.clone();
        let mut listener = Some(listener);
        std::thread::spawn(move || {
            while let Some(Ok((mut socket, _))) = listener.as_ref().map(TcpListener::accept) {
                let mut reply = |head: String| {
                    requests.lock().unwrap().push(head.clone());
                    let reply = answer(target(&head));
                    listener.take_if(|_| matches!(reply, Reply::Last(_)));
                    reply
                };
                // A failed handshake or a client that leaves is what some tests are about.
                let _ = match tls.clone().map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(session) => serve(StreamOwned::new(session, &socket), &mut reply),
                    None => serve(&socket, &mut reply),
                };
                // Closing with input unread would reset the connection, and lose the end of the answer.
                let _ = socket.shutdown(std::net::Shutdown::Write);
                let _ = socket.read_to_end(&mut Vec::new());
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The head of each request so far, whole.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.requests().iter().map(|head| target(head).to_owned()).collect()
    }
}

/// A program with the example hang, and pprof below `index`.
pub fn pprof(index: &str) -> impl FnMut(&str) -> Reply + Send + use<> {
    let profile = format!("{index}/goroutine?");
    let mut dumps = HANG.into_iter().cycle();
    move |target| match target.strip_prefix(&profile) {
        Some(query) if query.contains("debug=1") => ok(counted("goroutine", 70)),
        Some(_) => ok(dumps.next().unwrap()),
        None => status(404),
    }
}

/// The same program, with its third dump answered by `third`.
pub fn pprof_until_third(mut third: impl FnMut() -> Reply + Send + 'static) -> Mock {
    let (mut program, mut dumps) = (pprof("/debug/pprof"), 0);
    Mock::new(move |target| {
        dumps += usize::from(target.ends_with("debug=2"));
        if dumps == 3 && target.ends_with("debug=2") { third() } else { program(target) }
    })
}

/// A program whose dump at each moment, counted from 0, is `at`.
pub fn playing(mut at: impl FnMut(u64) -> Reply + Send + 'static) -> Mock {
    let mut moments = 0..;
    Mock::new(move |target| match target {
        _ if target.ends_with("debug=1") => ok(counted("goroutine", 6)),
        _ => at(moments.next().unwrap()),
    })
}

/// A debug=1 profile of one stack.
pub fn counted(profile: &str, total: u64) -> String {
    format!("{profile} profile: total {total}\n{total} @ 0x1 0x2\n#\t0x1\tmain.work+0x1\t/app/main.go:9\n\n")
}

pub fn response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn ok(body: impl AsRef<[u8]>) -> Reply {
    Reply::Bytes(response(200, "", body.as_ref()))
}

pub fn status(status: u16) -> Reply {
    Reply::Bytes(response(status, "", b"\x1b[31mthe server's own words"))
}

pub fn redirect(location: &str) -> Reply {
    Reply::Bytes(response(302, &format!("Location: {location}\r\n"), b""))
}

fn serve(stream: impl Read + Write, reply: &mut dyn FnMut(String) -> Reply) -> std::io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head)? > "\r\n".len() {}
    let reply = reply(head);
    let (Reply::Bytes(bytes) | Reply::Stall(bytes) | Reply::Last(bytes)) = &reply;
    stream.get_mut().write_all(bytes)?;
    stream.get_mut().flush()?;
    if matches!(reply, Reply::Stall(_)) {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

fn target(head: &str) -> &str {
    head.split(' ').nth(1).unwrap_or_default()
}
