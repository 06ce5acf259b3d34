//! Go snippets whose comments say what is true of `S.mu` at their lines.

use std::sync::Arc;

use super::reading::Stage;
use super::survey::Survey;
use crate::model::{Frame, Stack, Wait};
use crate::source::Folders;
use crate::source::disk::Disk;
use crate::source::program::Program;

const PRELUDE: &str = "package p
import \"sync\"
type S struct { mu sync.RWMutex; other sync.Mutex; cond, loose *sync.Cond; all []*S }
type Tx struct { s *S; done bool }
func start(s *S) { s.cond = sync.NewCond(&s.mu) }
";

/// Checks each `// held`, `// shared`, `// free`, `// released` and `// leak`, and says whether it is followed.
fn is_followed(snippet: &str) -> bool {
    let text = format!("{PRELUDE}{snippet}");
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::write(root.join("p.go"), &text).unwrap();
    let program = Program::new(Disk::new(vec![root.clone()]));
    let file = program.file(program.package(&root), "p.go").unwrap();
    let functions: Vec<_> = (1..=text.lines().count() as u32).filter_map(|line| file.declaration_at(line)).collect();
    let survey = Survey::of(&program, file.mentions("mu").unwrap()[0], &functions);
    let mut leaks = Vec::new();
    for (line, written) in (1..).zip(text.lines()) {
        let Some((_, expected)) = written.split_once("// ") else { continue };
        let points = survey.readings.values().flat_map(|reading| &reading.points);
        let point =
            points.filter(|it| it.stage != Stage::Running && it.callee != "Unlock" && it.lines.contains(&line)).last();
        let found = match point.map(|point| (point.held, point.has_released)) {
            _ if expected == "leak" => {
                leaks.push(line);
                continue;
            }
            Some((Some(hold), _)) if hold.is_shared => "shared",
            Some((Some(_), _)) => "held",
            Some((None, true)) => "released",
            _ => "free",
        };
        assert_eq!(found, expected, "at `{written}` in {snippet}");
    }
    assert_eq!(survey.skips().iter().map(|(_, skip)| skip.line).collect::<Vec<_>>(), leaks, "leaks of {snippet}");
    survey.is_followed()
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
            go func() {
                work() // free
            }()
            work() // shared
        }",
        "func (s *S) f() {
            defer work()
            if !s.mu.TryLock() {
                work() // free
                return
            }
            defer s.mu.Unlock()
            for !ready() { // held
                s.cond.Wait() // free
            }
        } // free
        func (s *S) g() {
            s.cond.L.Lock()
            defer work()
            work() // held
            s.mu.Unlock()
        }",
        "func (s *S) f() {
        again:
            for {
                s.mu.Lock()
                switch {
                case a: break again
                case b: s.mu.Unlock(); goto again
                }
                s.mu.Unlock()
            }
            work() // held
            s.mu.Unlock()
        }",
        "func (s *S) f() {
            tx, err := s.begin()
            if err != nil {
                work() // free
                return
            }
            defer tx.Rollback()
            use(tx) // held
        }
        func (s *S) begin() (*Tx, error) { return s.Begin() }
        func (s *S) Begin() (*Tx, error) {
            s.mu.Lock()
            if closed { s.mu.Unlock(); return nil, errClosed }
            return &Tx{s: s}, nil
        }
        func (t *Tx) Rollback() { if !t.done { t.s.mu.Unlock() } }",
        "func (s *S) lock() func() { s.mu.Lock(); return s.mu.Unlock }
        func (s *S) f() {
            unlock := s.lock()
            work() // held
            unlock()
            work() // free
            defer s.lock()()
            work() // held
        }",
        "func (s *S) pause() {
            s.mu.Unlock()
            work() // released
            s.mu.Lock()
            s.cond.Wait() // released
        }
        func (s *S) f() {
            s.mu.Lock()
            s.pause() // held
            work() // held
            s.mu.Unlock()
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
        "func (s *S) f() { use(&s.mu) }",
        "func f() { unknown().mu.Lock() }",
        "func (s *S) f() {
            s.mu.Lock()
            if a { s.mu.Unlock(); return }
            go func() { work(); s.mu.Unlock() }()
            work() // free
        }",
        "func (s *S) f() {
            s.mu.Lock()
            s.loose.Wait() // free
            s.mu.Unlock()
        }",
        "func (s *S) lockAll() { for _, one := range s.all { one.mu.Lock() } }
        func (s *S) f() {
            s.lockAll()
            work() // held
            for _, one := range s.all { one.mu.Unlock() }
            work() // free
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
                s.mu.Lock()
                if job.bad {
                    continue // leak
                }
                if job.last {
                    break // leak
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
        "func (s *S) Begin() *Tx { s.mu.Lock(); return &Tx{s: s} }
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
    const HANG: (&str, u32) = ("main.hang", 11);
    let cases: [(&[(&str, u32)], &str); 8] = [
        (&[("sync.(*RWMutex).RLock", 1), ("store.(*Store).Index", 15)], "asks Store.RWMutex, Store.index from 13"),
        (&[LOCK, ("store.(*timedMutex).Lock", 5), ("store.(*Store).Index", 13)], "asks Store.index"),
        (&[LOCK, ("store.(*Store).Begin", 7), ("main.hold", 6)], "asks Store.RWMutex"),
        (&[HANG, ("main.hold", 8)], "Store.RWMutex from 6"),
        (&[("store.(*Store).Pause", 10), ("main.hold", 9)], ""),
        (&[HANG, ("main.hold", 10)], ""),
        (&[LOCK, ("main.count.func1", 15)], "asks own"),
        (&[LOCK, ("main.count.func1", 16)], "asks global, own from 15"),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("store")).unwrap();
    for (name, text) in [("go.mod", "module example.com/shop"), ("main.go", MAIN), ("store/store.go", STORE)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let frame = |&(function, line): &(&str, u32)| {
        let (module, file) = match function.split('.').next() {
            Some("store") => ("example.com/shop/", "/shop/store/store.go"),
            Some("main") => ("", "/shop/main.go"),
            _ => ("", "/go/src/sync/mutex.go"),
        };
        Arc::new(Frame::new(format!("{module}{function}").into(), file.into(), line))
    };
    let stacks = cases.map(|(frames, _)| Stack::new(frames.iter().map(frame).collect(), None));
    let code = Folders::new(&[folder.path().to_owned()]).unwrap().read(stacks.iter().map(|it| (it, Wait::Unknown)));
    assert_eq!(code.fit.map(|fit| fit.misfits + fit.missing), Some(0));
    for (stack, (frames, expected)) in stacks.iter().zip(cases) {
        let asked = stack.frames.iter().filter_map(|frame| code.at(frame)?.asks.as_ref());
        let held = code.held_by(stack).map(|(_, held)| format!("{} from {}", held.mutex.name, held.line));
        let found: Vec<_> = asked.map(|mutex| format!("asks {}", mutex.name)).chain(held).collect();
        assert_eq!(found.join(", "), expected, "{frames:?}");
    }
}
