//! How attachments are stored, served and removed. `messaging` has the agents that read them.

use crate::support::*;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

pub const PNG: &[u8] = include_bytes!("../../src/web/icons/icon-192.png");

pub fn id(number: usize) -> String {
    format!("{number:032x}")
}

fn piece(browser: &Http, id: &str, name: &str, size: usize, offset: usize, data: &[u8]) -> Reply {
    let data = BASE64_STANDARD.encode(data);
    browser.post(
        "/v1/attachment",
        &json!({"id": id, "name": name, "size": size, "offset": offset, "data": data}),
    )
}

pub fn upload(browser: &Http, number: usize, name: &str, bytes: &[u8]) -> String {
    for (index, data) in bytes.chunks(500_000).enumerate() {
        piece(browser, &id(number), name, bytes.len(), index * 500_000, data).ok();
    }
    id(number)
}

pub fn image(browser: &Http, of: Value) -> Vec<u8> {
    let (mut data, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut piece = browser.post("/v1/chat/image", &json!({"of": of, "offset": offset})).ok();
        data += piece["data"].as_str().unwrap();
        offset = piece["next"].take();
    }
    BASE64_STANDARD.decode(data).unwrap()
}

#[test]
fn an_upload_goes_on_after_a_repeat_and_a_restart_and_only_an_image_is_served() {
    let home = Home::new();
    let daemon = home.serve(&[]);
    let (browser, bytes) = (home.browser(&daemon).0, [PNG, &[7; 400_000]].concat());
    let part = |browser: &Http, from, to| {
        piece(browser, &id(1), "../a b.png", bytes.len(), from, &bytes[from..to]).ok()["received"].take()
    };
    assert_eq!([part(&browser, 0, 10), part(&browser, 0, 10), part(&browser, 20, 30)], [10, 10, 10]);
    let message = json!({"session": "one", "text": "", "attachments": [id(1)]});
    assert!(browser.post("/v1/send", &message).refusal().contains("attach it again"));

    drop(daemon);
    let daemon = home.serve(&[]);
    let browser = home.browser(&daemon).0;
    assert_eq!([part(&browser, 10, bytes.len()), part(&browser, 0, 10)], [bytes.len(), bytes.len()]);
    let stored = home.join(&format!(".reins/attachments/{}/_a_b.png", id(1)));
    assert_eq!(fs::metadata(&stored).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(image(&browser, json!({"attachment": id(1)})) == bytes);

    upload(&browser, 2, "page.png", b"<svg onload='alert(1)'/>");
    assert!(
        browser.post("/v1/chat/image", &json!({"of": {"attachment": id(2)}})).refusal().contains("no PNG")
    );
    assert_eq!(piece(&browser, &id(3), "a", (20 << 20) + 1, 0, b"a").status, 413);
    assert_eq!(piece(&browser, &id(3), "a", 1, 0, b"ab").status, 400);
    assert_eq!(piece(&browser, "../token", "a", 1, 0, b"a").status, 400);
    let many = json!({"session": "one", "text": "", "attachments": vec![id(1); 11]});
    assert_eq!(browser.post("/v1/send", &many).status, 413);
    browser.call("DELETE", "/v1/attachment", &json!({"id": id(1)}).to_string()).ok();
    assert_eq!(fs::read_dir(home.join(".reins/attachments")).unwrap().count(), 1);
}

#[test]
fn the_old_go_at_a_start_and_the_oldest_make_room() {
    let home = Home::new();
    let stored = |number: usize, bytes: u64, hours: u64| {
        let path = home.write(&format!(".reins/attachments/{}/a", id(number)), "");
        fs::File::create(&path).unwrap().set_len(bytes).unwrap();
        let time = SystemTime::now() - Duration::from_secs(hours * 3600);
        fs::File::open(path.parent().unwrap()).unwrap().set_modified(time).unwrap();
        path
    };
    let (old, recent) = (stored(1, 1, 73), stored(2, 1, 71));
    let daemon = home.serve(&[]);
    let browser = home.browser(&daemon).0;
    assert!(!old.exists() && recent.exists());

    let large: Vec<_> = (0..24).map(|number| stored(10 + number, 20 << 20, 30 - number as u64)).collect();
    upload(&browser, 3, "new", b"new");
    assert!(!recent.exists() && !large[0].exists() && large[1].exists());
    (100..300).for_each(|number| drop(stored(number, 1, 1)));
    upload(&browser, 4, "new", b"new");
    assert_eq!(fs::read_dir(home.join(".reins/attachments")).unwrap().count(), 200);
}
