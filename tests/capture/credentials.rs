//! Credentials reach the server that the user named. Every run checks that they reach no output.

use base64::prelude::*;

use crate::mock::{self, Mock, pprof, redirect};
use crate::{Outcome, SECRET, capture};

fn with_credentials(server: &Mock) -> Outcome {
    let url = format!("http://me:{SECRET}%40@127.0.0.1:{}/?token={SECRET}", server.port);
    capture(&[&url, "--header", &format!("X-Api-Key: {SECRET}")]).run()
}

#[test]
fn they_follow_a_redirect_within_the_origin() {
    let mut program = pprof("/moved/debug/pprof");
    let server =
        Mock::new(
            move |target| {
                if target.starts_with("/moved") { program(target) } else { redirect(&format!("/moved{target}")) }
            },
        );
    with_credentials(&server).assert_found_the_hang();
    let basic = BASE64_STANDARD.encode(format!("me:{SECRET}@"));
    for request in server.requests() {
        for part in [format!("?token={SECRET}&debug="), format!("x-api-key: {SECRET}"), format!("Basic {basic}")] {
            assert!(request.contains(&part), "{part} is not in {request}");
        }
    }
}

#[test]
fn they_do_not_follow_a_redirect_to_another_origin() {
    let other = Mock::new(pprof("/debug/pprof"));
    let origin = other.url();
    with_credentials(&Mock::new(move |target| redirect(&format!("{origin}{target}")))).assert_found_the_hang();
    for request in other.requests() {
        assert!(!request.contains(SECRET) && !request.to_lowercase().contains("authorization"), "{request}");
    }
}

#[test]
fn a_refusal_after_such_a_redirect_is_explained() {
    let other = Mock::new(|_| mock::status(401));
    with_credentials(&Mock::new(move |_| redirect(&other.url()))).assert_failed(&["another origin", "401"]);
}

#[test]
fn a_mistyped_argument_is_not_quoted() {
    let url = Mock::new(|_| mock::status(401)).url();
    for (arguments, words) in [
        (&[&*format!("htp://me:{SECRET}@localhost")][..], "only http and https"),
        (&[&format!("me:{SECRET}@localhost:port")], "invalid port"),
        (&[&format!("localhost/debug/pprof/?token={SECRET}")], "no scheme or port"),
        (&[&url, "--baseline", &format!("{url}/?token={SECRET}")], "--baseline takes saved dumps"),
        (&[&url, "--source", &format!("https://me:{SECRET}@localhost/shop")], "--source takes a folder"),
        (&[&url, "--header", &format!("Bearer {SECRET}")], "'Name: value'"),
        (&[&url, "--header", "Authorization:", "Bearer", SECRET], "quotes"),
    ] {
        capture(arguments).run().assert_failed(&[words]);
    }
}
