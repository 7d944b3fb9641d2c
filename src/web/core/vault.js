// What is kept between visits: one record in IndexedDB, where the service worker can read it too,
// and small things in localStorage. Both carry their format's version.

const VERSION = 1;
/** One origin can serve several apps, each under its own path. */
export const APP = `reins ${new URL("..", import.meta.url).pathname}`;

const slot = (/** @type {string} */ key) => `${APP} ${VERSION} ${key}`;

/** @param {string} key @returns {any} */
export const recall = (key) => JSON.parse(localStorage.getItem(slot(key)) ?? "null");

/** @param {string} key @param {unknown} [value] none removes it */
export function remember(key, value) {
  try {
    if (value) localStorage.setItem(slot(key), JSON.stringify(value));
    else localStorage.removeItem(slot(key));
  } catch {
    // Storage is full, and the app runs as well without these.
  }
}

/** @returns {Promise<IDBDatabase>} */
function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(APP, VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore("app");
    request.onerror = () => reject(request.error);
    request.onsuccess = () => resolve(request.result);
  });
}

/**
 * Reads the record, after changing it if asked. One transaction, so two tabs lose nothing.
 * @param {(saved: Saved) => void} [change]
 * @returns {Promise<Saved>}
 */
export async function vault(change) {
  const database = await open();
  const transaction = database.transaction("app", change ? "readwrite" : "readonly");
  // None is kept open, since Safari cuts a background page's connection with no event.
  database.close();
  const records = transaction.objectStore("app");
  const request = records.get("saved");
  /** @type {Saved} */
  const saved = { machines: [], passkey: null, muted: [], details: false, vapid: null, wakers: [], draftKey: null };
  request.onsuccess = () => {
    Object.assign(saved, request.result);
    if (!change) return;
    change(saved);
    records.put(saved, "saved");
  };
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(saved);
    transaction.onabort = () => reject(transaction.error);
  });
}
