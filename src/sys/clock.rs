//! Time. Deadlines use [`now`], which counts sleep and never jumps; people see [`unix_ms`].

use nix::libc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Time since an arbitrary start, including time spent suspended.
pub fn now() -> Duration {
    nix::time::clock_gettime(super::os::SLEEPLESS_CLOCK)
        .map(Duration::from)
        .expect("the kernel has this clock")
}

/// The wall clock, in milliseconds.
pub fn unix_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Asks `is_done` after each `pause`, for what no event announces. Returns whether it was so in time.
pub fn wait_until(timeout: Duration, pause: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let deadline = now() + timeout;
    while !is_done() {
        if now() >= deadline {
            return false;
        }
        std::thread::sleep(pause);
    }
    true
}

/// Formats a Unix time in milliseconds as local `2027-01-31 17:05:09`.
#[allow(unsafe_code)]
pub fn local(unix_ms: u64) -> String {
    let seconds = (unix_ms / 1000) as _;
    // SAFETY: all zeroes is a valid `tm`, and `localtime_r` keeps neither pointer.
    let time = unsafe {
        let mut time: libc::tm = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut time);
        time
    };
    let (year, month, day) = (time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
    format!("{year}-{month:02}-{day:02} {:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec)
}

/// Parses `90`, `90s`, `3m`, `1h30m` or `500ms`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const LONGEST_MS: u64 = 365 * 86_400_000;
    let wrong = || format!("{text:?} is not a duration of up to a year; write it like 90s, 3m or 1h30m");
    let (mut rest, mut total) = (text.trim(), 0u64);
    loop {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let unit_ms = match unit {
            "ms" => 1,
            "s" | "" => 1000,
            "m" => 60_000,
            "h" => 3_600_000,
            "d" => 86_400_000,
            _ => return Err(wrong()),
        };
        let number: u64 = number.parse().map_err(|_| wrong())?;
        total = total.saturating_add(number.saturating_mul(unit_ms));
        rest = tail;
        if rest.is_empty() {
            return (total <= LONGEST_MS).then(|| Duration::from_millis(total)).ok_or_else(wrong);
        }
    }
}

/// A duration in its largest whole unit, such as `45s` or `8h`.
pub fn roughly(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..120 => format!("{seconds}s"),
        seconds @ 120..7200 => format!("{}m", seconds / 60),
        seconds @ 7200..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_parse_as_people_write_them() {
        for (text, ms) in
            [("90", 90_000), ("90s", 90_000), ("3m", 180_000), ("1h30m", 5_400_000), ("250ms", 250)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(ms)), "{text}");
        }
        for text in ["", "s", "-1", "1.5s", "3 weeks", "99999999999999999999d", "366d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
