#!/usr/bin/env node
// The real sshd on 127.0.0.1, for a scratch HOME. It works with or without root.
//
//   sshd.js HOME [--port N] [--key NAME] [--key-type ed25519|ecdsa|rsa] [--sshd PROGRAM] [-o Option=value]...
//                [--address IP]    (only in a network namespace of the test's own)
//
// Once it listens, it prints one line:
//
//   {"port":40123,"user":"me","host_key":"HOME/.sshd/host-ed25519.pub","log":"HOME/.sshd/log"}
//
// It lets in the keys of HOME/.ssh/authorized_keys, as the current user, and gives sessions that
// HOME. Closing its stdin, or SIGTERM, stops it and cuts every connection (SIGKILL cuts none).
// Start it again with `--port` to be the same host, and add a new `--key` to be an impostor.
// Each `-o` overrides a default below.
//
// Each connection gets its own `sshd -i`, as under launchd or a systemd socket. A listening sshd
// cannot pick a free port, and its connections outlive it.
//
// In a container whose /dev/pts is mounted without gid=5, a user other than root must be in the
// group `tty`, or sshd hangs up when asked for a terminal.

import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { exitWithParent, killGroup, listen } from "./lifetime.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    port: { type: "string", default: "0" },
    address: { type: "string" },
    key: { type: "string", default: "host" },
    "key-type": { type: "string", default: "ed25519" },
    sshd: { type: "string", default: "/usr/sbin/sshd" },
    option: { type: "string", short: "o", multiple: true, default: [] },
  },
});
if (positionals.length !== 1) throw new Error("name one scratch HOME; the usage opens this file");

const home = resolve(positionals[0]);
const folder = join(home, ".sshd");
const key = join(folder, `${values.key}-${values["key-type"]}`);
const log = join(folder, "log");

mkdirSync(folder, { recursive: true });
if (!existsSync(key)) {
  execFileSync("ssh-keygen", ["-q", "-t", values["key-type"], "-N", "", "-C", "", "-f", key]);
}
// As root, sshd insists on this folder, which only its system service makes.
if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });

// The first value of an option is the one that sshd keeps.
const options = [
  ...values.option,
  `AuthorizedKeysFile="${join(home, ".ssh/authorized_keys").replaceAll("%", "%%")}"`,
  `SetEnv="HOME=${home}"`,
  // sshd looks for ~/.ssh/rc in the account's real home, whatever HOME says.
  "PermitUserRC=no",
  // Scratch folders sit under a /tmp that anyone can write.
  "StrictModes=no",
  "UsePAM=no",
  "PasswordAuthentication=no",
  "KbdInteractiveAuthentication=no",
  "PrintMotd=no",
  "PrintLastLog=no",
  "LogLevel=VERBOSE",
];
const args = ["-f", "/dev/null", "-h", key, ...options.flatMap((option) => ["-o", option])];
execFileSync(values.sshd, ["-t", ...args]);

/** @type {Set<import("node:child_process").ChildProcess>} */
const connections = new Set();
const server = createServer({ pauseOnConnect: true }, (socket) => {
  const sshd = spawn(values.sshd, ["-i", "-E", log, ...args], {
    stdio: [socket, socket, "ignore"],
    env: {},
    detached: true,
  });
  socket.destroy();
  connections.add(sshd);
  sshd.on("exit", () => connections.delete(sshd));
});
process.on("exit", () => connections.forEach(killGroup));
exitWithParent();

const port = await listen(server, Number(values.port), values.address);
console.log(JSON.stringify({ port, user: userInfo().username, host_key: `${key}.pub`, log }));
