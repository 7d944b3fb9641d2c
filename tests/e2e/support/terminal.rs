//! A phone's end of a terminal: it keeps the text of the screen from the frames that it is sent.

use super::Http;
use super::http::Reply;
use serde_json::{Value, json};

pub struct Terminal {
    http: Http,
    pub id: String,
    pub stream: Reply,
    number: u64,
    rows: Vec<String>,
    /// The last frame.
    pub frame: Value,
}

impl Terminal {
    /// Asks for a terminal of 60 by 10 in this place.
    pub fn ask(http: &Http, place: Value) -> Reply {
        http.post("/v1/terminal", &json!({"place": place, "size": {"columns": 60, "rows": 10}}))
    }

    #[track_caller]
    pub fn open(http: &Http, place: Value) -> Self {
        let id = Self::ask(http, place).ok()["id"].as_str().unwrap().to_owned();
        let mut stream = http.get(&format!("/v1/terminal?id={id}"));
        let number = stream.event("ready")["number"].as_u64().unwrap();
        Self { http: http.clone(), id, stream, number, rows: Vec::new(), frame: Value::Null }
    }

    /// Sends the next input, with these fields.
    pub fn input(&mut self, mut fields: Value) -> Reply {
        self.number += 1;
        (fields["id"], fields["number"]) = (self.id.clone().into(), self.number.into());
        self.http.post("/v1/terminal/input", &fields)
    }

    #[track_caller]
    pub fn keys(&mut self, keys: &str) {
        self.input(json!({ "keys": keys })).ok();
    }

    fn text(line: &Value) -> String {
        let texts = line.as_array().unwrap().iter().map(|span| &span["text"]);
        let cells = texts.flat_map(|text| text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice));
        cells.map(|cell| cell.as_str().unwrap()).collect()
    }

    /// Applies frames until this text is on the screen, and returns the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        let start = std::time::Instant::now();
        while !self.rows.join("\n").contains(text) {
            let event = self.stream.events().next().filter(|_| start.elapsed() < super::TIMEOUT);
            let event = event.unwrap_or_else(|| panic!("{text:?} never showed:\n{}", self.rows.join("\n")));
            if event["type"] != "frame" {
                continue;
            }
            let number = |value: &Value| value.as_u64().unwrap() as usize;
            self.rows.drain(..number(&event["shift"]));
            self.rows.resize(number(&event["size"]["rows"]), String::new());
            for change in event["lines"].as_array().unwrap() {
                self.rows[number(&change[0])] = Self::text(&change[1]);
            }
            if !event["ack"].is_null() {
                self.input(json!({"seen": event["ack"]}));
            }
            self.frame = event;
        }
        self.rows.join("\n")
    }

    /// The text of the last `count` lines of scrollback.
    pub fn scrollback(&self, count: u64) -> Vec<String> {
        let from = self.frame["scrollback"][1].as_u64().unwrap() - count;
        let lines =
            self.http.post("/v1/terminal/scrollback", &json!({"id": self.id, "from": from, "count": count}));
        lines.ok().as_array().unwrap().iter().map(Self::text).collect()
    }

    /// Waits for its end, and returns the reason.
    #[track_caller]
    pub fn ended(&mut self) -> String {
        self.stream.event("ended")["reason"].as_str().unwrap().into()
    }
}
