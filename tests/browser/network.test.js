// Runs network/gateway.js in namespaces of its own, where it can lay out hosts and is not root to sshd.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { start } from "./support/processes.js";

test("one pairing reaches every machine of a network", async (t) => {
  const unshare = "unshare --user --map-user=1000 --map-group=1000 --keep-caps --net --mount".split(" ");
  const script = fileURLToPath(new URL("network/gateway.js", import.meta.url));
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined, PATH: `${process.env.PATH}:/usr/sbin` };
  const { code, stdout, stderr } = await start(t, [...unshare, process.execPath, script], { env }).done;
  t.diagnostic(stdout.match(/back \d+ ms .*/g)?.join("; ") ?? "");
  assert.equal(code, 0, stdout + stderr);
});
