//! The terminal on stdin and stdout, taken over for a full screen and always given back.

use super::{Context, Result};
use nix::libc;
use nix::sys::termios::{self, SetArg, Termios};
use std::io::{self, Write};

/// The alternate screen, no cursor, no wrapping, bracketed paste, mouse buttons.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1000h\x1b[?1006h";
const LEAVE: &str = "\x1b[m\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

/// Raw mode, until it is dropped.
pub struct FullScreen(Termios);

impl FullScreen {
    pub fn enter() -> Result<Self> {
        const FAILED: &str = "cannot set up the terminal";
        let screen = Self(termios::tcgetattr(io::stdin()).context(FAILED)?);
        let mut raw = screen.0.clone();
        termios::cfmakeraw(&mut raw);
        // Flushing drops what was typed ahead, which was not meant for us.
        termios::tcsetattr(io::stdin(), SetArg::TCSAFLUSH, &raw).context(FAILED)?;
        screen.write(ENTER).context(FAILED)?;
        Ok(screen)
    }

    pub fn write(&self, text: &str) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(text.as_bytes())?;
        stdout.flush()
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        let _ = self.write(LEAVE);
        let _ = termios::tcsetattr(io::stdin(), SetArg::TCSAFLUSH, &self.0);
    }
}

/// Columns and rows. A pty that was never given a size counts as 80 by 24.
#[allow(unsafe_code)]
pub fn size() -> (usize, usize) {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request writes one `winsize`, and keeps no pointer.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &mut size) };
    if size.ws_col == 0 || size.ws_row == 0 { (80, 24) } else { (size.ws_col.into(), size.ws_row.into()) }
}
