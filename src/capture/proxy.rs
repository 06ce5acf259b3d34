//! Chooses a proxy as Go programs do.
//!
//! ureq's own choice takes the first variable that is set whatever the scheme, sends loopback through the
//! proxy, and knows no subdomains or address ranges in `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use url::Url;

use super::error::Failure;

pub fn for_url(url: &Url) -> Result<Option<Proxy>, Failure> {
    if goes_direct(url, &variable("NO_PROXY").unwrap_or_default()) {
        return Ok(None);
    }
    let names = [if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" }, "ALL_PROXY"];
    let proxy = |name| Some(Proxy::new(&variable(name)?).map_err(|_| Failure::ProxyVariable(name)));
    names.into_iter().find_map(proxy).transpose()
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}

fn goes_direct(url: &Url, no_proxy: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let matches = |entry: &str| match (address, entry.parse::<IpNet>(), entry.parse::<IpAddr>()) {
        (Some(address), Ok(range), _) => range.contains(&address),
        (Some(address), _, Ok(other)) => address == other,
        _ => {
            let domain = entry.strip_suffix(&port).unwrap_or(entry).trim_start_matches(['*', '.']);
            entry == "*" || host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    };
    address.is_some_and(|address| address.is_loopback() || address.is_unspecified())
        || matches("localhost")
        || no_proxy.to_lowercase().split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(matches)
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
