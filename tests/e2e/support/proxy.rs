//! A TCP proxy whose connections can be cut, or stalled: nothing passes, and nothing is closed.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

pub struct Proxy {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    target: AtomicU16,
    /// Connections are numbered as they come, and those below `stalled` pass nothing.
    accepted: AtomicU64,
    stalled: AtomicU64,
    is_cut: AtomicBool,
    connections: Mutex<Vec<Weak<TcpStream>>>,
}

impl Proxy {
    pub fn start() -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(State::default()));
        let (port, shared) = (listener.local_addr().unwrap().port(), Arc::downgrade(&state));
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Some(state) = shared.upgrade() else { return };
                if state.is_cut.load(SeqCst) {
                    continue;
                }
                let number = state.accepted.fetch_add(1, SeqCst);
                let Ok(far) = TcpStream::connect(("127.0.0.1", state.target.load(SeqCst))) else { continue };
                let (near, far) = (Arc::new(near), Arc::new(far));
                state.connections.lock().unwrap().push(Arc::downgrade(&near));
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, state) = (from.clone(), to.clone(), shared.clone());
                    thread::spawn(move || carry(&from, &to, number, &state));
                }
            }
        });
        Self { port, state }
    }

    pub fn lead_to(&self, port: &str) {
        self.state.target.store(port.parse().unwrap(), SeqCst);
    }

    /// Stalls the connections that there are. New ones pass.
    pub fn stall(&self) {
        self.state.stalled.store(self.state.accepted.load(SeqCst), SeqCst);
    }

    /// Closes the connections that there are, and each new one.
    pub fn cut(&self) {
        self.state.is_cut.store(true, SeqCst);
        for connection in self.state.connections.lock().unwrap().drain(..).filter_map(|weak| weak.upgrade()) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    /// Ends a cut, and delivers all that was held back, however old.
    pub fn resume(&self) {
        self.state.is_cut.store(false, SeqCst);
        self.state.stalled.store(0, SeqCst);
    }
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, number: u64, state: &Weak<State>) {
    let (mut buffer, _) = ([0; 16384], to.set_nodelay(true));
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        while state.upgrade().is_some_and(|state| number < state.stalled.load(SeqCst)) {
            thread::sleep(Duration::from_millis(20));
        }
        if count == 0 || to.write_all(&buffer[..count]).is_err() {
            return drop(to.shutdown(Shutdown::Both));
        }
    }
}
