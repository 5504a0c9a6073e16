import { APP, appTitled } from "../support/apps";
import type { App } from "../support/server";
import { expect, test } from "../support/test";

test("a preview cannot drive, sign out, frame or freeze the builder", async ({ builder, context, page, server }) => {
  const app = await server.newApp({ [APP]: appTitled("Nosy") });
  await builder.open(app);
  await builder.expectApp("Nosy");
  const inPreview = builder.preview.locator("body");
  const record = () => server.api<App>("GET", `/apps/${app.id}`);
  const { head } = await record();

  await test.step("the API", async () => {
    const outcomes = await inPreview.evaluate(async (_, url) => {
      const tries: [string, RequestInit][] = [
        [url, {}],
        [`${url}/undo`, { method: "POST", mode: "no-cors", body: "{}" }],
        [url, { method: "DELETE" }],
      ];
      const settled = await Promise.allSettled(
        tries.map(([to, init]) => fetch(to, { ...init, credentials: "include" })),
      );
      return settled.map(({ status }) => status);
    }, `${server.origin}/api/v1/apps/${app.id}`);
    expect(outcomes).toEqual(["rejected", "rejected", "rejected"]);
    expect((await record()).head).toBe(head);
  });

  await test.step("the cookie", async () => {
    const [cookie] = await context.cookies(server.origin);
    if (!cookie) throw new Error("The sign-in link set no cookie");
    const readable = await inPreview.evaluate((_, name) => {
      for (const planted of ["control", name, `=${name}`]) {
        for (const path of ["/", "/api"]) {
          // biome-ignore lint/suspicious/noDocumentCookie: an app can do just this
          document.cookie = `${planted}=planted; Domain=takeback.localhost; Path=${path}; Secure`;
        }
      }
      return document.cookie;
    }, cookie.name);
    expect(readable).toBe("control=planted");
    const sent = await context.cookies(`${server.origin}/api/v1/apps`);
    expect(sent.filter(({ name }) => name !== "control" && name !== "takeback-device")).toEqual([cookie]);
    await page.reload();
    await builder.expectApp("Nosy");
  });

  await test.step("a frame", async () => {
    const refusal = page.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await inPreview.evaluate(
      (body, src) => body.append(Object.assign(document.createElement("iframe"), { src })),
      server.origin,
    );
    await refusal;
    await expect(inPreview.evaluate(() => top?.location.replace("about:blank"))).rejects.toThrow("SecurityError");
  });

  await test.step("an endless loop", async () => {
    const spinning = page.waitForEvent("console", (message) => message.text() === "spinning");
    await inPreview.evaluate(() => {
      setTimeout(() => {
        console.log("spinning");
        for (;;);
      });
    });
    await spinning;
    await builder.prompt.fill("The builder still answers");
    await builder.button("Undo").click();
    await builder.expectHead(0);
  });
});
