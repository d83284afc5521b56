// The browser's database of saved work: one snapshot for each tab, and the files that the snapshots refer to.

/**
 * @typedef {{ tab: string, time: number, snapshot: string, files: string[] }} Saved
 * @typedef {{ maxTabs: number, maxDays: number }} Limits
 */

const DAY_MS = 24 * 60 * 60 * 1000;
// The page waits for the database, so a browser that never answers must not stop it.
const OPEN_MS = 10_000;

/** @param {IDBRequest} request @returns {Promise<any>} */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Return the saved tabs to keep, newest first.
 * @param {Saved[]} all @param {Limits} limits @param {number} now
 */
export function tabsToKeep(all, { maxTabs, maxDays }, now) {
  const recent = all.filter(({ time }) => now - time < maxDays * DAY_MS);
  return recent.sort((a, b) => b.time - a.time).slice(0, maxTabs);
}

export class Database {
  /** @type {Promise<IDBDatabase> | null} */
  opening = null;

  open() {
    this.opening ??= new Promise((resolve, reject) => {
      const request = indexedDB.open("tokviz", 1);
      request.onupgradeneeded = () => {
        request.result.createObjectStore("tabs", { keyPath: "tab" });
        request.result.createObjectStore("files");
      };
      result(request).then(resolve, reject);
      setTimeout(() => reject(new Error("The database did not open.")), OPEN_MS);
    });
    return this.opening;
  }

  /**
   * Run `work` in one transaction, and return its result once the transaction is complete.
   * @template T @param {(tabs: IDBObjectStore, files: IDBObjectStore) => T | Promise<T>} work
   * @returns {Promise<T>}
   */
  async transact(work) {
    const transaction = (await this.open()).transaction(["tabs", "files"], "readwrite");
    const done = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [value] = await Promise.all([work(transaction.objectStore("tabs"), transaction.objectStore("files")), done]);
    return value;
  }

  /**
   * Delete expired tabs and unused files. Return this tab's saved work, or else the newest.
   * @param {string | null} tab @param {Limits} limits @returns {Promise<Saved | undefined>}
   */
  load(tab, limits) {
    return this.transact(async (tabs, files) => {
      /** @type {Saved[]} */
      const all = await result(tabs.getAll());
      const kept = tabsToKeep(all, limits, Date.now());
      for (const saved of all) if (!kept.includes(saved)) tabs.delete(saved.tab);
      await deleteUnused(files, kept);
      return kept.find((saved) => saved.tab === tab) ?? kept[0];
    });
  }

  /**
   * Store a tab's snapshot. Return the digests of its files that are not stored yet.
   * @param {Saved} saved @param {boolean} filesChanged
   */
  save(saved, filesChanged) {
    return this.transact(async (tabs, files) => {
      tabs.put(saved);
      if (filesChanged) await deleteUnused(files, await result(tabs.getAll()));
      const stored = await result(files.getAllKeys());
      return saved.files.filter((digest) => !stored.includes(digest));
    });
  }

  /** @param {string} digest @returns {Promise<ArrayBuffer | undefined>} */
  file(digest) {
    return this.transact((_, files) => result(files.get(digest)));
  }

  /** @param {string} digest @param {ArrayBuffer} data */
  saveFile(digest, data) {
    return this.transact((_, files) => result(files.put(data, digest)));
  }

  clear() {
    return this.transact((tabs, files) => Promise.all([result(tabs.clear()), result(files.clear())]));
  }
}

/** @param {IDBObjectStore} files @param {Saved[]} tabs */
async function deleteUnused(files, tabs) {
  const used = new Set(tabs.flatMap((saved) => saved.files));
  for (const digest of await result(files.getAllKeys())) if (!used.has(digest)) files.delete(digest);
}
