//! What a channel is, the part that a wait plays, and who is on the other side.

use std::time::Duration;

use gdiff::model::Wait::{Receive, Select, Send};
use gdiff::model::code::{ChannelKind, CodeLine, Part, Peer};

use crate::snippet::describe;

#[test]
fn a_channel_is_known_by_where_it_comes_from() {
    use ChannelKind::*;
    let seconds = |count| Timer(Some(Duration::from_secs(count)));
    for (before, channel, expected) in [
        ("", "time.After(2 * limit)", seconds(6)),
        ("t := time.NewTicker(time.Minute); defer t.Stop()", "t.C", seconds(60)),
        ("t := time.NewTimer(time.Second); t.Reset(time.Hour)", "t.C", Timer(None)),
        ("t := time.After(limit)", "t", seconds(3)),
        ("t := time.After(limit); if s == nil { t = nil }", "t", Timer(None)),
        ("", "s.tick.C", Timer(None)),
        ("var clock interface { After() <-chan time.Time }", "clock.After()", Timer(None)),
        ("", "ctx.Done()", Context),
        ("ctx, stop := context.WithTimeout(ctx, limit)", "ctx.Done()", seconds(3)),
        ("if s != nil { ctx, _ = context.WithTimeout(ctx, limit) }", "ctx.Done()", Context),
        ("c := make(chan os.Signal, 1); signal.Notify(c)", "c", OsSignal),
        ("", "s.Done()", Closed),
        ("go func() { s.done <- 1 }()", "s.done", Data),
    ] {
        let body = format!(
            "const limit = 3 * time.Second
            type S struct {{ done chan int; tick *time.Ticker }}
            func New() *S {{ return &S{{done: make(chan int)}} }}
            func (s *S) Done() <-chan int {{ return s.done }}
            func (s *S) Close() {{ close(s.done) }}
            func f(ctx context.Context, s *S) {{ {before}\n <-{channel} //!\n}}"
        );
        assert_eq!(describe(&body, "f", Ok(Receive), |line| line.cases[0].kind), expected, "{before} {channel}");
    }
}

#[test]
fn a_wait_has_a_part_in_its_loop() {
    use Part::*;
    for (code, doing, expected) in [
        ("<-in //!", Ok(Receive), Step),
        ("for range in { //!\n}", Ok(Receive), Intake),
        ("for range in {\n out <- 1 //!\n}", Ok(Send), Handling),
        ("for range list {\n <-in //!\n}", Ok(Receive), Step),
        ("for i := 0; i < 3; i++ {\n <-in //!\n}", Ok(Receive), Step),
        ("for { <-in\n\n select { //!\n case <-out: \n case <-in: \n} }", Ok(Select), Handling),
        ("for {\n select { //!\n case <-out: return\n case <-in: \n} }", Ok(Select), Intake),
        ("for {\n select { //!\n case out <- 1:\n case <-in: return\n} }", Ok(Select), Repeat),
        ("for {\n select { //!\n case out <- 1:\n case <-time.After(1):\n} }", Ok(Select), Repeat),
        ("for { reply := make(chan int); ask(reply)\n <-reply //!\n}", Ok(Receive), Repeat),
        ("for { if try() == nil { return }\n time.Sleep(1) //!\n}", Err("time.Sleep"), Repeat),
        ("for {\n c, _ := l.Accept() //!\n go try() }", Err("net.(*TCPListener).Accept"), Intake),
        ("for { c, _ := l.Accept()\n out <- c //!\n}", Ok(Send), Handling),
        ("for { item, _ := l.Get()\n out <- item //!\n}", Ok(Send), Handling),
        ("for l.More() {\n out <- 1 //!\n}", Ok(Send), Handling),
        ("for !ready {\n cond.Wait() //!\n}", Err("sync.(*Cond).Wait"), Step),
    ] {
        let body = format!(
            "func try() error {{ return nil }}\nfunc f(in, out chan int, list []int, cond *sync.Cond, l Listener) {{\n{code}\n}}"
        );
        assert_eq!(describe(&body, "f", doing, |line| line.part), expected, "{code}");
    }
}

/// Such as `go (*Bus).run`, for a function that runs only as a goroutine.
fn peers(line: &CodeLine) -> Option<String> {
    let name = |peer: &Peer| {
        format!("{}{}", if peer.is_goroutine { "go " } else { "" }, peer.at.function.replace("a.io/app/shop.", ""))
    };
    Some(line.cases[0].peers.as_ref()?.iter().map(name).collect::<Vec<_>>().join(", "))
}

#[test]
fn the_other_side_is_known_only_if_every_use_is_followed() {
    let run = "func (b *Bus) run() { for range b.q {} }\n";
    for (rest, expected) in [
        ("", Some("")),
        ("func (b *Bus) Close() { close(b.q) }", Some("")),
        ("type Other struct { q chan int }\nfunc g(o Other) { <-o.q }", Some("")),
        (&format!("{run}func g(b *Bus) {{ go b.run() }}"), Some("go (*Bus).run")),
        (&format!("{run}func g(b *Bus) {{ go b.run(); b.run() }}"), Some("(*Bus).run")),
        (&format!("{run}func g(b *Bus) {{ for {{ go b.run() }} }}"), Some("(*Bus).run")),
        (&format!("{run}func g(b *Bus) {{ go func() {{ slow(); b.run() }}() }}"), Some("(*Bus).run")),
        ("func g(b *Bus) { go drain(b.q) }\nfunc drain(c <-chan int) { <-c }", Some("go drain")),
        ("func g() *Bus { c := make(chan int); go func() { <-c }(); return &Bus{c} }", Some("go g.func1")),
        ("type Outer struct { *Bus }\nfunc g(all []Outer) { for _, o := range all { <-o.q } }", Some("g")),
        ("func (b *Bus) In() chan<- int { return b.q }", Some("")),
        ("func (b *Bus) Out() <-chan int { return b.q }", None),
        ("func With(c chan int) *Bus { return &Bus{q: c} }", None),
        ("func g(b *Bus, all map[int]chan int) { all[0] = b.q }", None),
        ("func g(b *Bus, all chan chan int) { all <- b.q }", None),
        ("func g(b *Bus) { elsewhere(b.q) }", None),
        ("func g(b *Bus) { p := &b.q; <-*p }", None),
        ("type Other struct { q chan int }\nfunc g() { <-unknown().q }", None),
        ("func g(b *Bus) { if <-b.q else }", None),
        ("type buses []Bus\nfunc g(c chan int) { _ = buses{{c}}; <-c }", None),
        ("type twin struct { q chan int }\nfunc g(t twin) { _ = Bus(t); <-t.q }", None),
        (&"func _(b *Bus) { <-b.q }\n".repeat(65), None),
    ] {
        let body = format!(
            "type Bus struct {{ q chan int }}
            func New() *Bus {{ return &Bus{{q: make(chan int)}} }}
            func (b *Bus) Publish() {{\n b.q <- 1 //!\n}}\n{rest}"
        );
        assert_eq!(describe(&body, "(*Bus).Publish", Ok(Send), peers).as_deref(), expected, "{rest}");
    }
}

#[test]
fn a_peer_lists_the_ways_out_of_its_loop() {
    let body = "var q = make(chan int)\nfunc f() {\n q <- 1 //!\n}
        func g() { for { select {\n case n := <-q:\n if n == 0 { break }\n if n == 1 { return }\n} } }";
    let exits = |line: &CodeLine| line.cases[0].peers.as_ref().unwrap()[0].exits.clone();
    assert_eq!(describe(body, "f", Ok(Send), exits), [10]);
}
