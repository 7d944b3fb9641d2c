//! The questions of `reins ask`.

use super::push::{BOTH, NONE};
use super::push_retries::UNAVAILABLE;
use super::*;

fn question(timeout_ms: Option<u64>) -> NewRequest {
    NewRequest {
        source: Source { headless: true, ..Source::default() },
        silence: Silence::Denied,
        asker: Asker::Script(timeout_ms.map(Duration::from_millis)),
        ..request(Wait::Holding)
    }
}

#[test]
fn a_question_rings_whatever_became_of_the_one_before() {
    let mut world = World::with_push();
    for (timeout, waits) in [(None, 45_000), (None, 45_000), (Some(500), 500), (Some(500), 500)] {
        let id = world.open(question(timeout)).unwrap();
        assert_eq!(world.pushes(), BOTH);
        world.assert_expires_in(&id, waits);
    }
}

#[test]
fn open_questions_share_a_push_only_if_they_came_together() {
    let mut world = World::with_push();
    for (pause, pushes) in [(0, &BOTH[..]), (100, &NONE), (3000, &BOTH)] {
        world.pass(pause);
        world.open(question(None)).unwrap();
        assert_eq!(world.pushes(), pushes);
    }
}

#[test]
fn a_question_waits_for_a_retry_but_not_after_a_refusal() {
    let mut world = World::with_push();
    let id = world.open(question(None)).unwrap();
    world.push_done(&["phone", "tablet"], UNAVAILABLE, 0);
    world.pass(2000);
    assert_eq!((world.outcome(&id), world.pushes().len()), (None, 3));
    world.push_done(&["phone", "tablet"], PushResult::Refused, 0);
    assert_eq!(world.outcome(&id), Some(Outcome::Expired));
}

#[test]
fn a_timeout_is_waited_out_whatever_the_phone_and_its_pushes_do() {
    const LONG: u64 = 5 * TIMEOUT;
    assert_eq!(World::new().open(question(Some(LONG))), None);
    let phones: [fn(&mut World); 3] =
        [|_| {}, |world| _ = world.connect("phone", true), |world| _ = world.connect("phone", false)];
    for (start, phone) in [World::paired, World::with_push].into_iter().flat_map(|it| phones.map(|p| (it, p)))
    {
        let mut world = start();
        phone(&mut world);
        let id = world.open(question(Some(LONG))).unwrap();
        world.push_done(&["phone", "tablet"], PushResult::Refused, 3000);
        assert_eq!(world.pushes().len(), usize::from(world.inbox.wakeable() > 0));
        world.connect("phone", true);
        world.assert_expires_in(&id, LONG - 3000);
    }
}
