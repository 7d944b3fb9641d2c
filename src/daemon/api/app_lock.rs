//! App lock's routes.

use super::devices;
use crate::daemon::http::{Response, RouteCall, access};
use crate::daemon::state::Caller;
use crate::pairing::devices::Credential;
use crate::pairing::{Secret, passkey};
use crate::protocol::api::{Code, Refusal};
use crate::protocol::limits;
use crate::protocol::lock::{Challenge, Passkey, Unlocked};
use crate::sys;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

/// The calling browser's credential and origin.
fn browser<'a>(call: &'a RouteCall) -> Result<(&'a Credential, &'a str), Refusal> {
    let (_, credential) = call.caller.device(&call.paired)?;
    credential
        .and_then(|held| Some((held, held.origin.as_deref()?)))
        .ok_or_else(|| Refusal::forbidden("app lock is for the web app"))
}

fn locking_passkey<'a>(call: &'a RouteCall) -> Result<&'a Passkey, Refusal> {
    call.device()?.passkey.as_ref().ok_or_else(|| Refusal::invalid("app lock is off"))
}

/// Makes a key that opens the lock for this credential.
fn open(call: &RouteCall, credential: &Credential) -> Result<Response, Refusal> {
    let key = Secret::generate().map_err(Refusal::fault)?;
    let caller = Caller::Bearer {
        secret: credential.hash.clone(),
        key: Some(call.paired.store.token.hash(key.expose())),
    };
    call.daemon.unlocks.open.insert(caller, (), limits::UNLOCK_LIFETIME);
    let storage_key = call.paired.store.token.mac(&[b"storage:", credential.hash.as_bytes()]);
    let storage_key = BASE64_URL_SAFE_NO_PAD.encode(storage_key);
    Ok(Response::json(&Unlocked { key: key.expose().into(), storage_key }))
}

pub fn enable(call: &RouteCall) -> Result<Response, Refusal> {
    let (passkey, (credential, _)): (Passkey, _) = (call.json()?, browser(call)?);
    if !passkey::is_usable(&passkey) {
        return Err(Refusal::invalid("that is not an ES256, RS256 or Ed25519 passkey"));
    }
    devices::change(call, |device| device.passkey = Some(passkey.clone()))?;
    open(call, credential)
}

pub fn disable(call: &RouteCall) -> Result<Response, Refusal> {
    devices::change(call, |device| device.passkey = None)?;
    Ok(Response::done())
}

pub fn challenge(call: &RouteCall) -> Result<Response, Refusal> {
    let (passkey, (credential, _)) = (locking_passkey(call)?, browser(call)?);
    let challenge = sys::random().map_err(Refusal::fault)?;
    call.daemon.unlocks.challenges.insert(credential.hash.clone(), challenge, limits::CHALLENGE_LIFETIME);
    Ok(Response::json(&Challenge {
        challenge: BASE64_URL_SAFE_NO_PAD.encode(challenge),
        passkey: passkey.id.clone(),
    }))
}

pub fn unlock(call: &RouteCall) -> Result<Response, Refusal> {
    let (passkey, (credential, origin), assertion) = (locking_passkey(call)?, browser(call)?, call.json()?);
    let is_signed =
        |challenge| passkey::verify(passkey, &assertion, &challenge, origin, access::host_of(origin));
    if !call.daemon.unlocks.challenges.take(&credential.hash).is_some_and(is_signed) {
        return Err(Refusal::new(Code::Locked, "the passkey was not accepted; try again"));
    }
    open(call, credential)
}

pub fn relock(call: &RouteCall) -> Result<Response, Refusal> {
    call.daemon.unlocks.open.take(&call.caller);
    call.daemon.recheck();
    Ok(Response::done())
}
