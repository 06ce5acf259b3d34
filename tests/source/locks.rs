//! Who asks for a mutex, who holds it, and which paths leave it locked.

use std::sync::Arc;

use gdiff::model::code::{Code, Mutex};
use gdiff::model::{Frame, Stack, Wait};
use gdiff::source::Folders;

use crate::common::Folder;
use crate::snippet::{HEAD, PATH, frame, module};

pub const PRELUDE: &str = "
type S struct { mu sync.RWMutex; other sync.Mutex; cond, loose, own *sync.Cond; all []*S }
func start(s *S, l sync.Locker) { s.cond = sync.NewCond(&s.mu); s.loose = sync.NewCond(l); s.own = sync.NewCond(&s.other) }
func (s *S) ask() { defer s.mu.Unlock(); s.mu.Lock() } //!
";

/// A frame in a function of one line fits nowhere else, so its file is believed.
pub fn asker(body: &str, function: &str) -> Stack {
    let lock = Arc::new(Frame::new("sync.(*Mutex).Lock".into(), "/go/src/sync/mutex.go".into(), 1));
    Stack::new(vec![lock, frame(body, function, "//!")], None)
}

pub fn read(folder: &Folder, stacks: &[Stack]) -> Code {
    let code = Folders::new(&[folder.path().to_owned()]).unwrap().read(stacks.iter().map(|it| (it, Wait::Running)));
    assert_eq!(code.fit.map(|fit| fit.misfits + fit.missing), Some(0));
    code
}

pub fn asked(code: &Code, asker: &Stack) -> Option<Arc<Mutex>> {
    code.at(&asker.frames[1]).unwrap().asks.clone()
}

/// Puts a frame at each line of a method of `S` that ends in `// held`, `// shared`, `// free` or `// released`, and
/// checks what is said of it. The lines that end in `// leak` must be the leaks. Returns whether `S.mu` is followed.
#[track_caller]
fn is_followed(snippet: &str) -> bool {
    let body = format!("{PRELUDE}{snippet}");
    let (mut stacks, mut expected, mut leaks, mut method) = (vec![asker(&body, "(*S).ask")], vec!["free"], vec![], "");
    let text = format!("{HEAD}{body}");
    for (line, written) in (1..).zip(text.lines()) {
        method = written.trim().strip_prefix("func (s *S) ").map_or(method, |rest| rest.split('(').next().unwrap());
        match written.split_once("// ") {
            Some((_, "leak")) => leaks.push(line),
            Some((_, state)) => {
                let frame = Frame::new(format!("a.io/app/shop.(*S).{method}").into(), PATH.into(), line);
                stacks.push(Stack::new(vec![Arc::new(frame)], None));
                expected.push(state);
            }
            None => {}
        }
    }
    let code = read(&module(&body), &stacks);
    let state = |stack: &Stack| {
        let line = code.at(stack.frames.last().unwrap()).unwrap();
        match line.held.first() {
            Some(held) if held.is_shared => "shared",
            Some(_) => "held",
            None if line.released.is_empty() => "free",
            None => "released",
        }
    };
    assert_eq!(stacks.iter().map(state).collect::<Vec<_>>(), expected, "{snippet}");
    let mutex = asked(&code, &stacks[0]).unwrap();
    assert_eq!(mutex.leaks.iter().map(|leak| leak.at.line).collect::<Vec<_>>(), leaks, "leaks of {snippet}");
    mutex.is_followed
}

#[test]
fn locks_are_followed_along_every_path() {
    for snippet in [
        "func (s *S) f() {
            s.mu.Lock() // free
            if bad() { // held
                s.mu.Unlock()
                work() // free
                return
            }
            s.other.Unlock()
            select { // held
            case <-a:
                s.mu.Unlock()
            default:
                panic(1)
            }
            work() // free
            s.mu.RLock()
            defer func() { s.mu.RUnlock() }()
            go work()
            work() // shared
        }",
        "func (s *S) f() {
            s.cond.L.Lock()
            defer s.mu.Unlock()
            for !ready() { // held
                s.cond.Wait() // free
            }
            s.own.Wait() // held
        }",
        "func (s *S) f() {
        again:
            for {
                s.mu.Lock()
                switch {
                case a: break again
                case b: s.mu.Unlock(); goto again
                case c: fallthrough
                default: s.mu.Unlock()
                }
                work() // free
            }
            work() // held
            s.mu.Unlock()
        }",
        "func (s *S) f() {
            s.begin()
            work() // held
            s.commit()
            work() // free
        }
        func (s *S) begin() { s.lock() }
        func (s *S) lock() { s.mu.Lock() }
        func (s *S) commit() { s.mu.Unlock() }",
        "func (s *S) pause() {
            s.mu.Unlock()
            work() // released
            s.mu.Lock()
            s.cond.Wait() // released
        }
        func (s *S) f() {
            s.mu.Lock()
            s.pause() // held
            for work() { // held
                if a { s.mu.Unlock(); work(); s.mu.Lock(); continue }
            }
            s.mu.Unlock()
        }",
        "func PanicIfErr(err error) { if err != nil { panic(err) } }
        func (s *S) f() {
            s.mu.Lock()
            defer s.mu.Unlock()
            PanicIfErr(nil)
            <-ack // held
        }",
    ] {
        assert!(is_followed(snippet), "{snippet}");
    }
}

#[test]
fn what_cannot_be_followed_is_neither_claimed_nor_a_leak() {
    for snippet in [
        "func (s *S) f(lock bool) {
            if lock { s.mu.Lock() }
            work() // free
            if lock { s.mu.Unlock() }
        }",
        "func (s *S) f() {
            s.mu.Lock()
            use(&s.mu)
            work() // free
        }",
        "func (s *S) f() {
            unknown().mu.Lock()
            work() // free
        }",
        "func (s *S) f() {
            s.mu.Lock()
            if a { s.mu.Unlock(); return }
            go func() { work(); s.mu.Unlock() }()
            work() // free
        }",
        "func (s *S) f() {
            unlock := func() { s.mu.Unlock() }
            s.mu.Lock()
            unlock()
            work() // free
        }",
        "type Guard struct { done func() }
        func guard(s *S) *Guard { return &Guard{done: s.mu.Unlock} }
        func (s *S) f(g *Guard) {
            s.mu.Lock()
            g.done()
            work() // free
        }",
        "type Guard struct { done func() }
        func arm(s *S, g *Guard) { g.done = func() { s.mu.Unlock() } }
        func (s *S) f(g *Guard) {
            s.mu.Lock()
            g.done()
            work() // free
        }",
        "func (s *S) lock() func() { s.mu.Lock(); return s.mu.Unlock }
        func (s *S) f() {
            unlock := s.lock()
            unlock()
            work() // free
        }",
        "func (s *S) f() {
            s.mu.Lock()
            s.loose.Wait() // free
            s.mu.Unlock()
        }",
        "func (s *S) f() {
            if !s.mu.TryLock() { return }
            defer s.mu.Unlock()
            work() // free
        }",
        "func (s *S) begin() error {
            s.mu.Lock()
            if closed { s.mu.Unlock(); return errClosed }
            return nil
        }
        func (s *S) f() {
            if s.begin() != nil { return }
            work() // free
            s.mu.Unlock()
        }",
        // A deferred unlock in a loop. The early return is no fault while `f` may be the holder.
        "func (s *S) f() {
            for _, one := range s.all { one.mu.Lock(); defer one.mu.Unlock() }
            <-ack // free
        }
        func (s *S) put() { s.mu.Lock(); if bad { return }; s.mu.Unlock() }",
        "func (s *S) f() {
            mu := &s.mu
            if slow { mu = &s.other }
            mu.Lock()
            defer mu.Unlock()
            <-ack // free
        }",
    ] {
        assert!(!is_followed(snippet), "{snippet}");
    }
}

#[test]
fn a_path_that_skips_the_release_is_a_leak() {
    for snippet in [
        "func (s *S) f() error {
            s.mu.Lock()
            if err := work(); err != nil {
                return err // leak
            }
            defer s.mu.Unlock()
            return nil
        }
        func (s *S) g() {
            s.f()
            work() // free
        }",
        "func (s *S) f() {
            for job := range jobs {
                s.mu.Lock() // free
                if job.bad {
                    continue // leak
                }
                s.mu.Unlock()
            }
        }",
        "func (s *S) get() (int, bool) {
            s.mu.RLock()
            if cached {
                return 1, true // leak
            }
            s.mu.RUnlock()
            return 0, false
        }",
        "func (s *S) f() {
            s.mu.Lock()
            if a { s.mu.Unlock(); return }
        } // leak",
        "type Tx struct { s *S }
        func (s *S) Begin() *Tx { s.mu.Lock(); return &Tx{s: s} }
        func (t *Tx) Commit() { t.s.mu.Unlock() }
        func f(s *S) {
            tx := s.Begin()
            if bad {
                return // leak
            }
            tx.Commit()
        }",
    ] {
        is_followed(snippet);
    }
}

#[test]
fn a_file_that_may_not_have_been_built_has_no_leaks() {
    let reset = "package shop\nfunc (s *S) reset() { s.mu.Lock(); if bad { return }; s.mu.Unlock() }";
    for (name, header, leaks) in [
        ("reset.go", "", 1),
        ("windows.go", "", 1),
        ("reset_windows.go", "", 0),
        ("reset_linux_arm64.go", "", 0),
        ("reset.go", "//go:build debug\n\n", 0),
        ("reset.go", "// +build debug\n\n", 0),
    ] {
        let (folder, stacks) = (module(PRELUDE), [asker(PRELUDE, "(*S).ask")]);
        folder.write(&format!("shop/{name}"), format!("{header}{reset}"));
        assert_eq!(asked(&read(&folder, &stacks), &stacks[0]).unwrap().leaks.len(), leaks, "{name} {header}");
    }
}

#[test]
fn a_mutex_is_named_for_its_declaration() {
    for (declarations, receiver, expected) in [
        ("type S struct { accounts, journal sync.Mutex }", "s.journal", Some(("S.journal", true))),
        ("type S struct { in struct { a, mu sync.Mutex } }", "s.in.mu", Some(("S.in.mu", true))),
        ("type S struct{}; var first, second sync.Mutex", "second", Some(("second", true))),
        ("type S struct { mu *sync.Mutex }", "s.mu", Some(("S.mu", false))),
        // An embedded mutex can be locked through `sync.Locker`, which is not followed.
        ("type S struct { sync.Mutex }", "s", Some(("S.Mutex", false))),
        ("type in struct { sync.Mutex }; type S struct { *in }", "s", Some(("in.Mutex", false))),
        ("type in struct { sync.Mutex }; type S struct { sync.RWMutex; *in }", "s", Some(("S.RWMutex", false))),
        ("type in struct { sync.Mutex }; type S struct { os.File; mid }; type mid struct { in }", "s", None),
        ("type S struct { c *sync.Cond }; var _ = S{c: sync.NewCond(new(sync.Mutex))}", "s.c.L", Some(("S.c", true))),
    ] {
        let body = format!("{declarations}\nfunc (s *S) f() {{ defer {receiver}.Unlock(); {receiver}.Lock() }} //!");
        let stacks = [asker(&body, "(*S).f")];
        let mutex = asked(&read(&module(&body), &stacks), &stacks[0]);
        assert_eq!(mutex.as_ref().map(|mutex| (&*mutex.name, mutex.is_followed)), expected, "{declarations}");
    }
}

const STORE: &str = "package store
import \"sync\"
type Store struct{ sync.RWMutex; index timedMutex }
type timedMutex struct{ inner sync.Mutex }
func (m *timedMutex) Lock() { m.inner.Lock() }
func (m *timedMutex) Unlock() { m.inner.Unlock() }
func (s *Store) Begin() { s.Lock() }
func (s *Store) Pause() {
    s.Unlock()
    select {}
}
func (s *Store) Index() {
    s.index.Lock()
    defer s.index.Unlock()
    s.RLock()
    s.RUnlock()
}";

const MAIN: &str = "package main
import (\"sync\"; \"example.com/shop/store\")
var global sync.Mutex
func hold(s *store.Store) {
    defer hang()
    s.Begin()
    defer s.Unlock()
    hang()
    s.Pause()
}
func hang() { select {} }
func drain(s *store.Store, all func(func(int) bool)) {
    s.Begin()
    for range all {
        hang()
        s.Unlock()
        hang()
        s.Begin()
    }
    s.Unlock()
}
func count() {
    var own sync.Mutex
    go func() {
        own.Lock()
        global.Lock()
    }()
}";

#[test]
fn stacks_say_what_they_ask_for_and_hold() {
    const LOCK: (&str, u32) = ("sync.(*Mutex).Lock", 1);
    const ITERATOR: (&str, u32) = ("slices.Values[...].func1", 1);
    const HANG: (&str, u32) = ("main.hang", 11);
    let cases: [(&[(&str, u32)], &str); 10] = [
        (&[("sync.(*RWMutex).RLock", 1), ("store.(*Store).Index", 15)], "asks Store.RWMutex, Store.index from 13"),
        (&[LOCK, ("store.(*timedMutex).Lock", 5), ("store.(*Store).Index", 13)], "asks Store.index"),
        (&[LOCK, ("store.(*Store).Begin", 7), ("main.hold", 6)], "asks Store.RWMutex"),
        (&[HANG, ("main.hold", 8)], "Store.RWMutex from 6"),
        (&[("store.(*Store).Pause", 10), ("main.hold", 9)], ""),
        (&[HANG, ("main.hold", 10)], ""),
        (&[HANG, ("main.drain-range1", 15), ITERATOR, ("main.drain", 14)], "Store.RWMutex from 13"),
        (&[HANG, ("main.drain-range1", 17), ITERATOR, ("main.drain", 14)], ""),
        (&[LOCK, ("main.count.func1", 25)], "asks own"),
        (&[LOCK, ("main.count.func1", 26)], "asks global, own from 25"),
    ];
    let folder = Folder::new();
    folder.write("go.mod", "module example.com/shop").write("main.go", MAIN).write("store/store.go", STORE);
    let frame = |&(function, line): &(&str, u32)| {
        let (module, file) = match function.split('.').next() {
            Some("store") => ("example.com/shop/", "/shop/store/store.go"),
            Some("main") => ("", "/shop/main.go"),
            _ => ("", "/go/src/sync/mutex.go"),
        };
        Arc::new(Frame::new(format!("{module}{function}").into(), file.into(), line))
    };
    let stacks = cases.map(|(frames, _)| Stack::new(frames.iter().map(frame).collect(), None));
    let code = read(&folder, &stacks);
    for (stack, (frames, expected)) in stacks.iter().zip(cases) {
        let asked = stack.frames.iter().filter_map(|frame| code.at(frame)?.asks.as_ref());
        let held = code.held_by(stack).map(|(_, held)| format!("{} from {}", held.mutex.name, held.line));
        let found: Vec<_> = asked.map(|mutex| format!("asks {}", mutex.name)).chain(held).collect();
        assert_eq!(found.join(", "), expected, "{frames:?}");
    }
}
