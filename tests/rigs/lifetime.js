// A rig lives only as long as whoever started it. A parent that dies, however it dies, closes the
// rig's stdin, so start a rig with a pipe there and keep the pipe open.

/**
 * Exits when stdin closes or a signal asks for it. Clean up in `process.on("exit")`.
 */
export function exitWithParent() {
  const exit = () => process.exit(0);
  process.stdin.on("end", exit).on("error", exit).resume();
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, exit);
}

/**
 * Kills a child that was spawned `detached`, along with its process group.
 * @param {import("node:child_process").ChildProcess} child
 */
export function killGroup(child) {
  try {
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ESRCH") throw error;
  }
}

/**
 * Listens on 127.0.0.1 and resolves to the port.
 * @param {import("node:net").Server} server
 * @param {number} port 0 takes a free one.
 * @returns {Promise<number>}
 */
export function listen(server, port, address = "127.0.0.1") {
  return new Promise((resolve, reject) => {
    server.once("error", reject).listen(port, address, () => {
      resolve(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
    });
  });
}
