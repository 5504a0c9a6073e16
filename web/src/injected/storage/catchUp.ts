// Runs instead of the app when storage is behind: saves what the device has, restores what it should have, and reloads.

import { capture, restore, type StorageImage, writeArea } from "./image";
import { connect, otherTabs, setReloadNote } from "./protocol";

const SLOW_MS = 5_000;

/** `sessionIsStale` means that this tab's sessionStorage is old. Another tab may have restored the rest already. */
export function catchUp(sessionIsStale: boolean) {
  let isSettled = false;
  const link = connect("catch_up", async (message) => {
    if (message.type === "capture") {
      link.send({ type: "save", capture: await capture(), on_load: false });
    } else if (message.type === "restore") {
      otherTabs().postMessage(null);
      await restoreOrAsk(JSON.parse(message.image));
      link.send({ type: "restored" });
    } else if (message.type === "in_step") {
      isSettled = true;
      if (sessionIsStale && message.session) writeArea(sessionStorage, JSON.parse(message.session));
      location.reload();
    }
  });
  function runAnyway() {
    setReloadNote("run anyway");
    location.reload();
  }
  void link.closed.then(() => isSettled || ask("The app's saved data could not be fetched.", runAnyway));
}

export async function seed(image: string) {
  await restoreOrAsk(JSON.parse(image));
  location.reload();
}

async function restoreOrAsk(image: StorageImage) {
  const slow = setTimeout(show, SLOW_MS, "Restoring saved data. If this takes long, close the app's other tabs.");
  try {
    await restore(image).finally(() => clearTimeout(slow));
  } catch (error) {
    const text = `This browser could not restore the app's saved data. The Data tab still has it. ${error}`;
    await new Promise<void>((resolve) => ask(text, resolve));
  }
}

function ask(text: string, resolve: () => void) {
  show(text, { "Try again": () => location.reload(), "Open the app anyway": resolve });
}

function show(text: string, choices: Record<string, () => void> = {}) {
  const make = (tag: string, properties: object) => Object.assign(document.createElement(tag), properties);
  const buttons = Object.entries(choices).map(([textContent, onclick]) =>
    make("button", { textContent, onclick, style: "font: inherit; margin-right: 0.5rem; padding: 0.4rem 0.8rem" }),
  );
  document.body = make("body", {
    style: "font: 16px/1.5 system-ui; max-width: 36rem; margin: 15vh auto; padding: 1.5rem",
  });
  document.head.append(make("meta", { name: "viewport", content: "width=device-width" }));
  document.body.append(make("p", { textContent: text, role: "alert" }), ...buttons);
}
