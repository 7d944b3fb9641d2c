//! Push services that fail, and questions that must ring all the same.

use crate::support::*;
use crossbeam_channel::Receiver;
use serde_json::json;
use std::io::{BufReader, Read, Write};
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

/// Registers an ntfy topic whose server gives these responses in turn, and then accepts. An empty one
/// cuts the connection, and `HANG` never answers. Returns when each push came, and its text.
fn service(home: &Home, flags: &[&str], responses: Vec<String>) -> Receiver<(SystemTime, String)> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let topic = format!("http://{}/topic", listener.local_addr().unwrap());
    home.run(&[&["push", "add", "ntfy", &topic], flags].concat()).ok();
    let (sender, pushes) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        let (mut responses, mut hung) = (responses.into_iter(), Vec::new());
        for mut client in listener.incoming().flatten() {
            let mut reader = BufReader::new(&client);
            let head = String::from_utf8(reins::sys::wire::read_head(&mut reader, 9999).unwrap()).unwrap();
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let text = std::io::read_to_string(reader.take(length.unwrap())).unwrap();
            let _ = sender.send((SystemTime::now(), text));
            match responses.next().as_deref().unwrap_or("200 OK") {
                "" => {}
                "HANG" => hung.push(client),
                status => write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n").unwrap(),
            }
        }
    });
    pushes
}

#[track_caller]
fn next(pushes: &Receiver<(SystemTime, String)>) -> (SystemTime, String) {
    pushes.recv_timeout(TIMEOUT).expect("a push")
}

#[test]
fn an_open_prompt_is_pushed_again_after_a_503_and_a_cut_link() {
    let home = Home::new();
    let pushes = service(&home, &[], vec!["503 Busy\r\nRetry-After: 3".into(), String::new()]);
    let _daemon = home.serve(&[]);
    home.run(&["away", "on"]).ok();
    let mut hook = home.hook(&bash("make"), ATTENDED);
    let [(first, _), (second, _), (_, text)] = [(); 3].map(|()| next(&pushes));
    assert!(second >= first + Duration::from_secs(3));
    assert_eq!(text, "An agent needs you");
    until("the result to be stored", || home.run(&["push", "list"]).ok().contains("accepted"));
    assert!(hook.is_running());
}

#[test]
fn a_question_outlasts_a_pause_that_is_given_as_a_date() {
    let home = Home::new();
    let _daemon = home.serve(&[]);
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(5));
    let pushes = service(&home, &["--name-machine"], vec![format!("502 Down\r\nRetry-After: {date}")]);
    let ask = Process::start(&mut home.reins(&["ask", "Deploy?"]));
    let [_, (at, text)] = [(); 2].map(|()| next(&pushes));
    assert!(at >= httpdate::parse_http_date(&date).unwrap());
    assert_eq!(text, format!("An agent needs you on {}", reins::sys::hostname()));
    let mut phone = home.phone();
    let request = phone.request();
    phone.allow(&request);
    ask.finish().ok();
}

#[test]
fn a_service_that_hangs_holds_only_the_first_gated_call() {
    let home = Home::new();
    let pushes = service(&home, &[], vec!["HANG".into(); 9]);
    let _daemon = home.serve(&[]);
    let mut call = payload("PreToolUse.Bash");
    call["permission_mode"] = "auto".into();
    for number in 0..3 {
        call["tool_use_id"] = json!(format!("call{number}"));
        home.hook(&call, HEADLESS).finish().assert_silent();
    }
    assert_eq!((pushes.len(), home.log().len()), (1, 1));
}

#[test]
fn each_question_rings_though_the_last_went_unanswered() {
    let home = Home::new();
    let pushes = service(&home, &[], Vec::new());
    let _daemon = home.serve(&[]);
    for _ in 0..2 {
        assert_eq!(home.run(&["ask", "--timeout", "500ms", "Deploy?"]).code, Some(3));
        next(&pushes);
    }
}
