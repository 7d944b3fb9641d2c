//! Our lines in `authorized_keys`. Every other byte of that file stays as it is.
//!
//! A line is ours if its forced command names our state folder. A line that the user deleted is not
//! put back, and what the user added to one, such as `from=` or a comment, is kept.

use super::devices::{Device, Hosts};
use super::key::PublicKey;
use crate::protocol::DeviceId;
use crate::sys::Error;
use crate::sys::{Result, clock, shell};
use std::path::Path;

/// What a key line needs to know of this installation.
pub struct Installation {
    program: String,
    /// The forced command's arguments, up to the device.
    arguments: String,
}

impl Installation {
    pub fn new(program: &Path, state: &Path) -> Result<Self> {
        let quote = |path: &Path| match path.to_str().filter(|text| !text.contains(char::is_control)) {
            Some(text) => Ok(shell::quote(text).replace('"', "\\\"")),
            None => {
                Err(Error::new(format!("a key line cannot hold the path {path:?}"), "use one of plain text"))
            }
        };
        Ok(Self {
            program: quote(program)?,
            arguments: format!(" forced-command --state {} ", quote(state)?),
        })
    }

    /// The device that a line of ours is for.
    fn owner(&self, line: &str) -> Option<DeviceId> {
        let command = options_of(line).find(|option| option.starts_with("command=\""))?;
        let (_, id) = command.split_once(&self.arguments)?.1.split_once(' ')?;
        Some(id.split('"').next()?.into())
    }

    /// The devices for which `text` has a line.
    pub fn owners(&self, text: &[u8]) -> Vec<DeviceId> {
        String::from_utf8_lossy(text).lines().filter_map(|line| self.owner(line)).collect()
    }

    fn line(&self, device: &Device, hosts: &Hosts, old: &str) -> Option<String> {
        let role = match (device.kind.is_peer(), device.is_paired()) {
            (false, false) => "--claim",
            (false, true) => "--device",
            (true, false) => "--claim-link",
            (true, true) => "--link",
        };
        let mut options = vec!["restrict".to_owned()];
        if !device.kind.is_peer() {
            options.extend(["pty", "port-forwarding"].map(String::from));
            for port in hosts.ports() {
                options
                    .extend(["127.0.0.1", "localhost"].map(|host| format!("permitopen=\"{host}:{port}\"")));
            }
            // sshd has no way to say "none", but only root may bind port 1.
            options.push("permitlisten=\"127.0.0.1:1\"".into());
        }
        options.push(format!("command=\"{}{}{role} {}\"", self.program, self.arguments, device.id));
        let name = |option: &str| option.split('=').next().unwrap_or_default().to_owned();
        let mut ours: Vec<_> = options.iter().map(|option| name(option)).collect();
        if old.contains(&format!("{}--claim", self.arguments)) {
            ours.push("expiry-time".into());
        }
        options.extend(options_of(old).filter(|option| !ours.contains(&name(option))).map(str::to_owned));
        if let Some(offer) = device.offer.as_ref().filter(|_| !device.is_paired()) {
            // The daemon removes the line on time; this covers a stopped daemon. sshd before 9.1 reads
            // it only in the system's zone, which is not ours if TZ is set.
            let slack = if std::env::var_os("TZ").is_some() { 26 * 3_600_000 } else { 0 };
            let time = clock::local(offer.expires + slack).replace(['-', ' ', ':'], "");
            options.push(format!("expiry-time=\"{time}\""));
        }
        let rest = after_label(old, &device.id);
        Some(format!("{} {} reins:{}{rest}", options.join(","), device.key.as_ref()?, device.id))
    }

    /// `text` with our lines in step with `hosts`, and with one for `added` if it has none.
    pub fn sync(&self, text: &[u8], hosts: &Hosts, mut added: Option<&DeviceId>) -> Vec<u8> {
        let (body, ending) = match text.strip_suffix(b"\n") {
            Some(body) => (body, &b"\n"[..]),
            None => (text, if text.is_empty() { &b"\n"[..] } else { b"" }),
        };
        let mut lines = Vec::new();
        for bytes in body.split(|&byte| byte == b'\n').filter(|_| !text.is_empty()) {
            let old = String::from_utf8_lossy(bytes);
            let Some(id) = self.owner(&old) else {
                lines.push(bytes.to_vec());
                continue;
            };
            added = added.filter(|added| **added != id);
            let line = hosts.device(&id).and_then(|device| self.line(device, hosts, &old));
            // `cat KEY >>` joins a key to our line if the file has no final newline. It let nobody in.
            let joined = Some(after_label(&old, &id)).filter(|rest| rest.parse::<PublicKey>().is_ok());
            lines.extend(line.or(joined.map(|key| format!("# {key}"))).map(Vec::from));
        }
        lines.extend(added.and_then(|id| self.line(hosts.device(id)?, hosts, "")).map(Vec::from));
        if lines.is_empty() { Vec::new() } else { [&lines.join(&b'\n'), ending].concat() }
    }
}

/// What follows the comment that we gave a line.
fn after_label<'a>(line: &'a str, id: &DeviceId) -> &'a str {
    line.split_once(&format!(" reins:{id}")).map_or("", |(_, rest)| rest)
}

/// The options at the start of a key line. A line that is commented out has none.
fn options_of(line: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut previous, mut ended) = (false, ' ', false);
    let separates = move |c: char| {
        quoted ^= c == '"' && previous != '\\';
        previous = c;
        ended |= !quoted && c.is_ascii_whitespace();
        ended || (!quoted && c == ',')
    };
    let line = line.trim_start_matches('\u{feff}').trim_start();
    let live = if line.starts_with('#') { "" } else { line };
    live.split(separates).filter(|option| !option.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pairing::devices::DeviceKind;
    use crate::pairing::key::PrivateKey;
    use proptest::prelude::*;

    fn paired() -> (Installation, Hosts, DeviceId) {
        let mut device = Device::new(DeviceKind::Key, None).unwrap();
        device.key = Some(PrivateKey::generate().unwrap().public().unwrap());
        device.paired_at = Some(1);
        let installation =
            Installation::new(Path::new("/opt/it's \"odd\", no/reins"), Path::new("/h/.reins"));
        (installation.unwrap(), Hosts { devices: vec![device.clone()], ..Hosts::default() }, device.id)
    }

    /// Lines that are not ours, however much they look like it.
    fn others() -> impl Strategy<Value = Vec<u8>> {
        let line = r#"(# ?|ssh-rsa AA )?(command="'/bin/reins' forced-command --state '/g/.reins' --device x" )?[a "\\,é\t]{0,6}(?-u:\xff)?"#;
        prop::string::bytes_regex(&format!("({line}\r?\n){{0,4}}({line})?")).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn adding_then_removing_a_line_gives_back_the_same_bytes(text in others(), later in others(), port: u16) {
            let (ours, mut hosts, id) = paired();
            let with = ours.sync(&text, &hosts, Some(&id));
            prop_assert!(with.starts_with(&text) && ours.owners(&with).contains(&id));
            prop_assert_eq!(&ours.sync(&with, &hosts, Some(&id)), &with);
            prop_assert_eq!(&ours.sync(&with, &Hosts::default(), None), &text);

            hosts.port = Some(port);
            let moved = ours.sync(&[&with[..], b"\n", &later, b"\n"].concat(), &hosts, None);
            prop_assert_eq!(ours.sync(&moved, &Hosts::default(), None), [&text[..], b"\n", &later, b"\n"].concat());
        }
    }

    #[test]
    fn what_an_editor_does_to_our_line_spoils_no_key() {
        let (ours, hosts, id) = paired();
        let line = String::from_utf8(ours.sync(b"", &hosts, Some(&id))).unwrap().replace('\n', "");
        let key = PrivateKey::generate().unwrap().public().unwrap();
        let sync = |text: &str, hosts| String::from_utf8(ours.sync(text.as_bytes(), hosts, None)).unwrap();
        let nobody = Hosts::default();
        assert_eq!(sync(&format!("\u{feff}{line}\n"), &hosts), format!("{line}\n"));
        for (text, revoked) in [
            (format!("{line} my phone\r\n{key}\r\n"), format!("{key}\r\n")),
            (format!("{line}{key} me\n"), format!("# {key} me\n")),
            (format!("{key} {line}\n"), format!("{key} {line}\n")),
        ] {
            assert_eq!([sync(&text, &hosts), sync(&text, &nobody)], [text, revoked]);
        }
    }

    #[test]
    fn a_new_port_keeps_options_that_the_user_added() {
        let (ours, mut hosts, id) = paired();
        let text = [b"from=\"10.0.0.0/8,a b\",", &ours.sync(b"", &hosts, Some(&id))[..]].concat();
        hosts.port = Some(9999);
        let line = String::from_utf8(ours.sync(&text, &hosts, None)).unwrap();
        assert!(line.contains(",from=\"10.0.0.0/8,a b\" ssh-ed25519 "), "{line}");
        assert!(line.contains("127.0.0.1:9999") && !line.contains(":7777"), "{line}");
        assert_eq!(line.matches("command=").count(), 1);
    }

    #[test]
    fn a_line_that_the_user_deleted_or_commented_out_stays_so() {
        let (ours, hosts, id) = paired();
        let commented = [b"# ", &ours.sync(b"", &hosts, Some(&id))[..]].concat();
        assert_eq!(ours.sync(b"", &hosts, None), b"");
        assert_eq!(ours.sync(&commented, &hosts, None), commented);
    }
}
