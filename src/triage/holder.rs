//! Names the probable holder of a lock. No dump says who holds one, so every answer is a candidate.

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffOp};

use super::locks::{Lock, locker};
use super::naming;
use super::scene::{Owner, RELATIVES, Scene, Spot};
use crate::model::{Frame, Wait};

/// A lock lies at most this far into the object that it guards.
const OBJECT_BYTES: u64 = 1024;
/// More objects than this, each with one waiter, more likely share a holder than form a ring.
const LONGEST_RING: usize = 4;
/// The least score at which a goroutine is worth naming as the holder.
const PROBABLE: i32 = 3;

pub struct Holder<'s, 'a> {
    pub spot: &'s Spot<'a>,
    /// It is further on in a function in which others wait for the lock.
    pub has_passed: bool,
    pub is_firm: bool,
    pub reason: String,
    score: i32,
}

impl<'s, 'a> Lock<'s, 'a> {
    /// `strangers` are the buckets in odd waits, by the file of their site.
    pub(super) fn find_holder(&mut self, scene: &'s Scene<'a>, strangers: &HashMap<&str, Vec<&'s Spot<'a>>>) {
        let lead = self.waiters[0];
        let Some(lead_locker) = locker(lead) else { return };
        let lockers: Vec<&Frame> = self.waiters.iter().take(RELATIVES).filter_map(|waiter| locker(waiter)).collect();
        let mut owners: Vec<Owner> = lockers.iter().map(|frame| frame.symbol().owner()).collect();
        owners.sort_unstable();
        owners.dedup();
        let waiting: HashSet<usize> = self.waiters.iter().map(|waiter| waiter.index).collect();
        let receivers: Vec<u64> = scene
            .process
            .present(lead.index)
            .take(8)
            .filter_map(|(_, group, goroutine)| group.receivers(goroutine).first().copied())
            .collect();
        let mut candidates: Vec<Holder> = Vec::new();
        for spot in owners.iter().take(8).flat_map(|&owner| scene.of_owner(owner)) {
            let candidate = match waiting.contains(&spot.index) {
                true => self.as_own_holder(spot, &lockers),
                false => self.as_holder(scene, spot, &lockers, &owners, &receivers),
            };
            let Some(candidate) = candidate else { continue };
            self.is_changing_hands |= candidate.has_passed && spot.stay.is_moving;
            candidates.extend((spot.stay.last > 0 && candidate.score >= PROBABLE).then_some(candidate));
        }
        candidates.sort_by_key(|candidate| {
            (std::cmp::Reverse(candidate.score), waiting.contains(&candidate.spot.index), candidate.spot.index)
        });
        candidates.dedup_by_key(|candidate| candidate.spot.index);
        // Several goroutines that rest on the object in ordinary waits give no reason to pick one.
        let is_at_rest = |candidate: &Holder| {
            candidate.spot.oddness() <= 1 && candidate.spot.stack.frames.len() == 1 && !candidate.has_passed
        };
        let is_toss_up = candidates
            .first_chunk()
            .is_some_and(|[first, second]| first.score == second.score && is_at_rest(first) && is_at_rest(second));
        let best = candidates.into_iter().next().filter(|_| !is_toss_up);
        // A package-level lock has no type to search, but its users tend to share a file.
        self.holder = best.or_else(|| {
            let is_global = lead_locker.symbol().receiver.is_empty() && !lead_locker.is_standard;
            let in_file = strangers.get(&*lead_locker.file).filter(|_| is_global)?.iter().take(RELATIVES);
            let is_free = |spot: &&&Spot| {
                !waiting.contains(&spot.index)
                    && spot.stay.last == 1
                    && spot.site().is_some_and(|site| site.symbol().receiver.is_empty())
            };
            let spot = in_file
                .filter(is_free)
                .filter(|spot| !spot.stay.is_moving)
                .max_by_key(|spot| (spot.oddness(), spot.role.depth()))?;
            let reason = "it is blocked in a function of the same file".to_owned();
            Some(Holder { spot, has_passed: false, is_firm: false, reason, score: PROBABLE })
        });
    }

    fn as_holder(
        &self,
        scene: &Scene,
        spot: &'s Spot<'a>,
        lockers: &[&Frame],
        owners: &[Owner],
        receivers: &[u64],
    ) -> Option<Holder<'s, 'a>> {
        let lead = self.waiters[0];
        // On the lock call's own line, whoever is not waiting for a lock has got it.
        let is_past = |frame: &Frame, locker: &Frame| {
            frame.line > locker.line || (frame.line == locker.line && !spot.wait.is_lock())
        };
        let passed = lockers.iter().find(|locker| spot.frame_of(locker).is_some_and(|frame| is_past(frame, locker)));
        let of_owner =
            spot.stack.frames.iter().map(|frame| frame.symbol()).find(|symbol| owners.contains(&symbol.owner()))?;
        let is_same_object = scene
            .process
            .present(spot.index)
            .take(RELATIVES)
            .flat_map(|(_, group, goroutine)| group.receivers(goroutine))
            .any(|receiver| {
                receivers.contains(receiver)
                    || self.address.checked_sub(*receiver).is_some_and(|offset| offset < OBJECT_BYTES)
            });
        let mut score = 2 + spot.oddness() + 2 * i32::from(is_same_object) + 5 * i32::from(passed.is_some());
        if lockers[0].is_standard {
            // Every Once, file and logger runs the same standard code, so the callers must match too.
            let shared = shared_frames(lead, spot);
            passed.filter(|_| shared > 0 || lead.wait != Wait::Once || lead.owner() == spot.owner())?;
            score += shared.min(4) as i32;
        }
        score += 2 * i32::from(spot.stack.frames.iter().any(|frame| naming::needs_lock(&frame.symbol())));
        score -= 2 * i32::from(spot.stay.last > self.instances as u64 && lead.wait != Wait::WriteLock);
        // Whoever holds the lock has been blocked for at least as long as those who wait for it.
        score -= 2 * i32::from(!spot.wait.ends_by_itself() && spot.stay.minutes + 2 < lead.stay.minutes);
        score -= 2 * i32::from(spot.stay.present == 0);
        let reason = match passed {
            Some(locker) => format!("it is past the lock call in {}", locker.symbol().short),
            None if is_same_object => format!("it is in a method of the same {} object", of_owner.owner().1),
            None if of_owner.receiver.is_empty() => format!("it is in the same function, {}", of_owner.name),
            None => format!("it is in a method of {}", of_owner.receiver),
        };
        let has_addresses = self.address != 0 && scene.goroutines(spot).any(|goroutine| goroutine.lock != 0);
        Some(Holder {
            spot,
            has_passed: passed.is_some(),
            is_firm: passed.is_some() || is_same_object || has_addresses,
            reason,
            score,
        })
    }

    /// A waiter can hold the very lock that it waits for, or the same lock of another object.
    fn as_own_holder(&self, spot: &'s Spot<'a>, lockers: &[&Frame]) -> Option<Holder<'s, 'a>> {
        let own_locker = locker(spot).filter(|locker| !locker.is_standard || spot.wait == Wait::Once)?;
        let callers =
            || spot.stack.frames.iter().skip_while(|frame| frame.function_key != own_locker.function_key).skip(1);
        let holder = |score, is_firm, reason| Some(Holder { spot, has_passed: false, is_firm, reason, score });
        // Any number of readers can hold a read lock, but only one goroutine any other.
        let could_hold = spot.wait == Wait::ReadLock || spot.stay.last <= self.instances as u64;
        let passed = callers().find(|caller| {
            lockers.iter().any(|locker| locker.function_key == caller.function_key && caller.line > locker.line)
        });
        let is_second_lock =
            lockers.iter().any(|other| other.function_key == own_locker.function_key && other.line < own_locker.line);
        let owner = own_locker.symbol().owner();
        let outer = callers()
            .find(|caller| caller.symbol().owner() == owner && caller.symbol().name != own_locker.symbol().name);
        let has_writer = self.waiters.iter().take(RELATIVES).any(|waiter| waiter.wait == Wait::WriteLock);
        // With no addresses, two that came through one caller to a lock that others queue for may be a pair.
        let may_be_pair = self.address == 0
            && self.waiters.len() > 1
            && spot.stay.last == 2
            && spot.wait == Wait::Mutex
            && spot.role.work.is_none()
            && callers().any(|caller| !caller.is_standard && !caller.symbol().is_closure);
        match (passed, outer) {
            (Some(_), _) if could_hold && spot.wait == Wait::Once => {
                holder(4, false, "it is inside a Once's function already, which may be the same Once".to_owned())
            }
            _ if spot.wait == Wait::Once => None,
            (Some(caller), _) if could_hold => {
                holder(8, true, format!("it is past the lock call in {}, and asks again", caller.symbol().short))
            }
            _ if is_second_lock && could_hold => {
                holder(4, false, format!("it is past an earlier lock call in {}", own_locker.symbol().short))
            }
            (_, Some(caller)) if could_hold => {
                let is_behind_writer = spot.wait == Wait::ReadLock && has_writer;
                let reason =
                    format!("it was called from {}, which may have taken the lock already", caller.symbol().short);
                holder(PROBABLE + i32::from(is_behind_writer), false, reason)
            }
            _ if spot.stay.last == self.instances as u64 && self.instances > 1 || may_be_pair => holder(
                PROBABLE,
                self.instances > 1 && spot.stay.held == spot.stay.last && self.instances <= LONGEST_RING,
                "each waits at this line for another object's lock, as when two are taken in no fixed order".to_owned(),
            ),
            _ => None,
        }
    }
}

/// How many frames of the program and its libraries two stacks have in common, in order.
fn shared_frames(one: &Spot, other: &Spot) -> usize {
    let keys =
        |spot: &Spot| spot.stack.non_standard_frames().take(16).map(|frame| frame.function_key).collect::<Vec<_>>();
    let operations = similar::capture_diff_slices(Algorithm::Myers, &keys(one), &keys(other));
    operations.iter().map(|operation| if let DiffOp::Equal { len, .. } = operation { *len } else { 0 }).sum()
}
