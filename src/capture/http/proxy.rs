//! Chooses a proxy as Go programs do, by the rules of golang.org/x/net/http/httpproxy.
//!
//! ureq's own choice takes the first variable that is set whatever the scheme, sends loopback through the
//! proxy, and knows no subdomains or address ranges in `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use url::{Host, Url};

use crate::capture::Failure;

pub fn for_url(url: &Url) -> Result<Option<Proxy>, Failure> {
    if goes_direct(url, &variable("NO_PROXY").unwrap_or_default()) {
        return Ok(None);
    }
    let names = [if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" }, "ALL_PROXY"];
    let Some((name, address)) = names.into_iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    // In a CGI script, a request's `Proxy` header sets this variable.
    if name == "HTTP_PROXY" && std::env::var_os("REQUEST_METHOD").is_some_and(|method| !method.is_empty()) {
        return Err(Failure::ProxyInCgi);
    }
    Proxy::new(&resolving_names(address)).map(Some).map_err(|_| Failure::ProxyVariable(name))
}

/// Go leaves host names to a SOCKS5 proxy, which ureq does only for `socks5h`.
fn resolving_names(address: String) -> String {
    match address.split_once("://") {
        Some((scheme, rest)) if ["socks5", "socks"].contains(&&*scheme.to_lowercase()) => format!("socks5h://{rest}"),
        _ => address,
    }
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}

fn goes_direct(url: &Url, no_proxy: &str) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let port = url.port_or_known_default().unwrap_or_default().to_string();
    host == "localhost"
        || address(host).is_some_and(|address| address.is_loopback())
        || no_proxy.to_lowercase().split(',').any(|entry| covers(entry.trim(), host, &port))
}

fn covers(entry: &str, host: &str, port: &str) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(range) = entry.parse::<IpNet>() {
        return address(host).is_some_and(|address| range.contains(&address));
    }
    let (name, only_port) = split_port(entry);
    let is_same_host = match (address(name), address(host)) {
        (None, None) => covers_domain(name, host),
        (listed, wanted) => listed == wanted,
    };
    is_same_host && (only_port.is_empty() || only_port == port)
}

/// A name covers itself and its subdomains. With `.` or `*.` before it, it covers only the subdomains.
fn covers_domain(name: &str, host: &str) -> bool {
    let parent = name.strip_prefix("*.").or(name.strip_prefix('.'));
    // This gives a name that is not ASCII the spelling that it has in a URL.
    let Ok(Host::Domain(domain)) = Host::parse(parent.unwrap_or(name)) else { return false };
    host.ends_with(&format!(".{domain}")) || parent.is_none() && host == domain
}

/// An IPv6 address has a port only after brackets.
fn split_port(entry: &str) -> (&str, &str) {
    let bracketed = entry.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    bracketed.or(entry.split_once(':').filter(|(_, port)| !port.contains(':'))).unwrap_or((entry, ""))
}

/// To Go, `::ffff:192.0.2.7` is `192.0.2.7`.
fn address(text: &str) -> Option<IpAddr> {
    Some(text.parse::<IpAddr>().ok()?.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_and_listed_hosts_go_direct() {
        for (url, no_proxy, expected) in [
            ("http://localhost:6060", "", true),
            ("http://[::1]:6060", "", true),
            ("http://example.com", "", false),
            ("http://example.com", "*", true),
            ("http://api.example.com", "other, Example.com", true),
            ("http://api.example.com", ".example.com", true),
            ("http://example.com", ".example.com", false),
            ("http://example.com", "*.example.com", false),
            ("http://api.example.com", "*.example.com:80", true),
            ("http://api.example.com", "*example.com", false),
            ("http://example.com.", ",.,:80", false),
            ("https://example.com", "example.com:443", true),
            ("http://bücher.example", "Bücher.example", true),
            ("http://app.localhost", "", false),
            ("http://0.0.0.0", "", false),
            ("http://[::ffff:127.0.0.1]", "", true),
            ("http://192.0.2.7", ".2.7,2.7", false),
            ("http://192.0.2.7:6060", "192.0.2.7:6060", true),
            ("http://192.0.2.7:6060", "192.0.2.7:80", false),
            ("http://[2001:db8::1]", "2001:db8:0::1", true),
            ("http://[2001:db8::1]", "[2001:db8:0::1]:80", true),
            ("http://[2001:db8::1]", "[2001:db8::1]:81", false),
            ("http://[2001:db8::1]", "2001:db8::/32", true),
            ("http://badexample.com", "example.com", false),
            ("http://example.com:6060", "example.com:6060", true),
            ("http://example.com:6060", "example.com:80", false),
            ("http://192.0.2.7", "192.0.2.0/24", true),
            ("http://192.0.2.7", "192.0.2.8,198.51.100.0/24", false),
        ] {
            assert_eq!(goes_direct(&url.parse().unwrap(), no_proxy), expected, "{url} with {no_proxy}");
        }
    }
}
