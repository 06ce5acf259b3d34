//! Which requests go through a proxy, and what the proxy is asked.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use crate::capture;
use crate::mock::{Mock, pprof};

const SERVICE: &str = "http://service.invalid";

/// A SOCKS5 proxy (RFC 1928) that knows one name, `service.invalid`, and serves it from `server`.
fn socks(server: &Mock) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, port) = (listener.local_addr().unwrap(), server.port);
    std::thread::spawn(move || listener.incoming().for_each(|client| drop(relay(&client.unwrap(), port))));
    address.to_string()
}

fn relay(mut client: &TcpStream, port: u16) -> io::Result<()> {
    const CONNECT_BY_NAME: &[u8] = b"\x05\x01\x00\x03\x0fservice.invalid\x00\x50";
    const HOST_UNREACHABLE: u8 = 4;
    client.read_exact(&mut [0; 3])?;
    client.write_all(&[5, 0])?;
    let mut request = [0; CONNECT_BY_NAME.len()];
    client.read_exact(&mut request)?;
    if request != CONNECT_BY_NAME {
        return client.write_all(&[5, HOST_UNREACHABLE]);
    }
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let server = TcpStream::connect(("127.0.0.1", port))?;
    std::thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &server, &mut { client }));
        io::copy(&mut { client }, &mut &server)?;
        server.shutdown(Shutdown::Write)
    })
}

#[test]
fn a_proxy_is_used_except_for_loopback() {
    let proxy = Mock::new(pprof("http://service.invalid/debug/pprof"));
    capture(&[SERVICE]).env("http_proxy", &proxy.url()).run().assert_found_the_hang();
    let server = Mock::new(pprof("/debug/pprof"));
    capture(&[&server.url()]).env("http_proxy", &proxy.url()).run().assert_found_the_hang();
}

#[test]
fn a_leading_dot_does_not_exempt_the_domain_itself() {
    let proxy = Mock::new(pprof("http://service.invalid/debug/pprof"));
    let run = capture(&[SERVICE]).env("HTTP_PROXY", &proxy.url()).env("NO_PROXY", ".service.invalid");
    run.run().assert_found_the_hang();
}

#[test]
fn a_cgi_script_does_not_trust_http_proxy() {
    let proxy = Mock::new(pprof("http://service.invalid/debug/pprof"));
    capture(&[SERVICE]).env("HTTP_PROXY", &proxy.url()).env("REQUEST_METHOD", "GET").run().assert_failed(&["CGI"]);
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_socks_proxy_resolves_the_name() {
    let proxy = socks(&Mock::new(pprof("/debug/pprof")));
    for scheme in ["socks5", "socks5h"] {
        capture(&[SERVICE]).env("HTTP_PROXY", &format!("{scheme}://{proxy}")).run().assert_found_the_hang();
    }
    let unknown = capture(&["http://unknown.invalid"]).env("HTTP_PROXY", &format!("socks5://{proxy}"));
    unknown.run().assert_failed(&["the proxy did not connect", "name and port"]);
}
