import { clear, createStore as createTable, get, set } from "idb-keyval";
import { MAX_ATTACHMENTS, MAX_IMAGES } from "../api/limits";
import { storedText } from "../lib/storage";
import { createStore, type Store } from "../lib/store";
import type { Attachment } from "./attachment";

const table = createTable("takeback-drafts", "attachments");
const otherTabs = new BroadcastChannel("takeback:drafts");
otherTabs.onmessage = ({ data }) => drafts.get(data)?.load();

/** A prompt being written. It outlives the page, and is the same in every tab. */
class Draft {
  readonly text: Store<string>;
  readonly attachments = createStore<Attachment[]>([]);
  /** Goes up when the prompt box should take the focus. */
  readonly focusRequests = createStore(0);
  private loading?: Promise<void>;

  constructor(private readonly name: string) {
    this.text = storedText(`takeback:draft:${name}`);
    this.load();
  }

  focus() {
    this.focusRequests.set(this.focusRequests.get() + 1);
  }

  /** Reads the attachments from IndexedDB. If that is full or switched off, they last only as long as the page. */
  load() {
    this.loading = get<Attachment[]>(this.name, table).then(
      (stored) => this.attachments.set(stored ?? []),
      () => {},
    );
  }

  async attach(added: Attachment[]) {
    await this.change((items) => {
      const all = [...items, ...added];
      if (all.length > MAX_ATTACHMENTS) throw new Error(`A prompt takes ${MAX_ATTACHMENTS} attachments at most.`);
      if (all.filter(({ image }) => image).length > MAX_IMAGES) {
        throw new Error(`A prompt takes ${MAX_IMAGES} images at most. The rest were left out.`);
      }
      return all;
    });
  }

  async change(change: (items: Attachment[]) => Attachment[]) {
    await this.loading;
    const items = change(this.attachments.get());
    this.attachments.set(items);
    await set(this.name, items, table).then(
      () => otherTabs.postMessage(this.name),
      () => {},
    );
  }
}

export function forgetAttachments(): Promise<void> {
  return clear(table).catch(() => {});
}

const drafts = new Map<string, Draft>();

/** The draft with this name. An app's draft is named by the app's id. */
export function draftOf(name: string): Draft {
  const draft = drafts.get(name) ?? new Draft(name);
  drafts.set(name, draft);
  return draft;
}
