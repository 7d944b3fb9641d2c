//! What a route's handler is given.

use super::request::{self, Head};
use crate::daemon::state::{Caller, Daemon, Paired};
use crate::pairing::devices::Device;
use crate::protocol::api::{Actor, Refusal};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// A request that has been let in.
pub struct RouteCall<'a> {
    pub daemon: &'a Arc<Daemon>,
    pub paired: Arc<Paired>,
    pub caller: Caller,
    pub head: &'a Head,
    pub body: Vec<u8>,
}

impl RouteCall<'_> {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        request::json_body(&self.body)
    }

    /// The device that is calling. The owner is none.
    pub fn device(&self) -> Result<&Device, Refusal> {
        Ok(self.caller.device(&self.paired)?.0)
    }

    pub fn actor(&self) -> Result<Actor, Refusal> {
        self.caller.actor(self.daemon, &self.paired)
    }
}
