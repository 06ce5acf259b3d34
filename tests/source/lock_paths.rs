//! What is said of a lock at each line of a random function must agree with every run of that function.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdiff::model::{Frame, Stack};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::locks::{PRELUDE, asked, asker, read};
use crate::snippet::{HEAD, PATH, module};

#[derive(Clone, Debug)]
enum Statement {
    Simple(&'static str),
    /// What opens the block, and its statements.
    Block(&'static str, Vec<Statement>),
}

const LOCK: &str = "s.mu.Lock()";
const UNLOCK: &str = "s.mu.Unlock()";
const WORK: &str = "work()";

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let simple = prop::sample::select(vec![LOCK, LOCK, UNLOCK, UNLOCK, WORK, WORK, "return", "break", "continue"]);
    let statement = simple.prop_map(Statement::Simple).prop_recursive(3, 16, 4, |inner| {
        let opening = prop::sample::select(vec!["if a {", "for b {", "switch { case c:"]);
        (opening, prop::collection::vec(inner, 1..5)).prop_map(|(opening, body)| Statement::Block(opening, body))
    });
    prop::collection::vec(statement, 2..6)
}

/// The function as lines, each with the lines that can run next.
#[derive(Default)]
struct Function(Vec<(&'static str, Vec<usize>)>);

impl Function {
    /// `exit` and `again` are where `break` and `continue` lead.
    fn add(&mut self, body: &[Statement], exit: usize, again: usize) {
        for statement in body {
            let line = self.0.len();
            match statement {
                Statement::Simple("return") => self.0.push(("return", vec![])),
                Statement::Simple("break") => self.0.push(("break", vec![exit])),
                Statement::Simple("continue") => self.0.push(("continue", vec![again])),
                Statement::Simple(text) => self.0.push((text, vec![line + 1])),
                Statement::Block(opening, inner) => {
                    let (after, is_loop) = (line + length(statement), opening.starts_with("for"));
                    self.0.push((opening, vec![line + 1, after]));
                    self.add(
                        inner,
                        if opening.starts_with("if") { exit } else { after },
                        if is_loop { line } else { again },
                    );
                    self.0.push(("}", vec![if is_loop { line } else { after }]));
                }
            }
        }
    }

    /// Each line that a run can reach, with whether the lock is then held. A run ends at a second `Lock` or `Unlock`.
    fn states(&self) -> BTreeSet<(usize, bool)> {
        let (mut states, mut pending) = (BTreeSet::new(), vec![(0, false)]);
        while let Some((line, is_held)) = pending.pop() {
            let Some((text, next)) = self.0.get(line).filter(|_| states.insert((line, is_held))) else { continue };
            if *text != if is_held { LOCK } else { UNLOCK } {
                pending.extend(next.iter().map(|&next| (next, is_held != [LOCK, UNLOCK].contains(text))));
            }
        }
        states
    }
}

fn length(statement: &Statement) -> usize {
    match statement {
        Statement::Simple(_) => 1,
        Statement::Block(_, inner) => inner.iter().map(length).sum::<usize>() + "{}".len(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_frame_is_said_to_hold_or_not_to_hold_only_if_every_run_agrees(body in statements()) {
        // The loop gives each `break` and `continue` somewhere to go.
        let mut function = Function::default();
        function.add(&[Statement::Block("for b {", body), Statement::Simple(WORK)], 0, 0);
        let (opening, states) = (format!("{PRELUDE}func (s *S) f() {{\n"), function.states());
        let first_line = format!("{HEAD}{opening}").lines().count() + 1;
        let text = opening + &function.0.iter().map(|(text, _)| format!("{text}\n")).collect::<String>() + "}";
        let folder = module(&text);
        for &(line, is_held) in states.iter().filter(|(line, _)| function.0[*line].0 == WORK) {
            let frame = Frame::new("a.io/app/shop.(*S).f".into(), PATH.into(), (first_line + line) as u32);
            let stacks = [asker(&text, "(*S).ask"), Stack::new(vec![Arc::new(frame)], None)];
            let code = read(&folder, &stacks);
            let (mutex, is_claimed) = (asked(&code, &stacks[0]).unwrap(), code.held_by(&stacks[1]).next().is_some());
            // After a leak, the function is taken to go on as if it had released the lock.
            let is_denied = !is_claimed && mutex.is_followed && mutex.leaks.is_empty();
            prop_assert!(if is_held { !is_denied } else { !is_claimed }, "line {} of {}", first_line + line, text);
        }
    }
}
