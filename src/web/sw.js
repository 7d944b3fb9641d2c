// The service worker. It serves one whole version of the app from its cache, so that the app opens
// at once and offline, and it never caches the API. The build fills in the two placeholders.

import { pushed, resubscribe, tapped } from "./worker/push.js";

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;
const CACHE = `${scope} __VERSION__`;
const PATHS = /** @type {string[]} */ (/** @type {unknown} */ ("__ASSETS__"));
const ASSETS = new Set(PATHS.map((path) => scope + path.replace(/^\//, "")));
ASSETS.delete(`${scope}index.html`);
ASSETS.delete(`${scope}sw.js`);
ASSETS.add(scope);

async function fill() {
  const cache = await caches.open(CACHE);
  await cache.addAll([...ASSETS].map((url) => new Request(url, { cache: "no-cache" })));
}

async function takeOver() {
  const older = (await caches.keys()).filter((name) => name.startsWith(`${scope} `) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/**
 * Keeps calls to the API away from the worker, where the browser can. In Chromium each one keeps the old
 * version busy, and so holds a new one back for up to five minutes.
 * @param {ExtendableEvent & {addRoutes?: (rule: object) => Promise<void>}} event
 */
const bypassApi = async (event) => event.addRoutes?.({ condition: { requestDestination: "" }, source: "network" });

worker.addEventListener("install", (event) =>
  event.waitUntil(Promise.all([fill(), bypassApi(event).catch(console.warn)])),
);
worker.addEventListener("activate", (event) => event.waitUntil(takeOver()));

// A new version waits until a page says that reloading would lose nothing.
worker.addEventListener("message", (event) => {
  if (event.data === "upgrade") worker.skipWaiting();
});

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const url = request.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
  if (request.method !== "GET" || !ASSETS.has(url)) return;
  event.respondWith(caches.match(url, { cacheName: CACHE, ignoreVary: true }).then((hit) => hit ?? fetch(request)));
});

worker.addEventListener("push", (event) => event.waitUntil(pushed(event)));
worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe()));
worker.addEventListener("notificationclick", (event) => event.waitUntil(tapped(event)));
