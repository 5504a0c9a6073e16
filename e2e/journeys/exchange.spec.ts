import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expectAccessible } from "../support/axe";
import { expect, test } from "../support/test";

test.use({ settings: { TAKEBACK_EGRESS_ALLOW: "127.0.0.1" } });

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** Serves the repositories in a folder, with `git http-backend`. */
async function gitHost(root: string) {
  const host = createServer(async (request, response) => {
    const [PATH_INFO, QUERY_STRING] = (request.url ?? "").split("?");
    const { method: REQUEST_METHOD, headers } = request;
    const cgi = { PATH_INFO, QUERY_STRING, REQUEST_METHOD, CONTENT_TYPE: headers["content-type"], REMOTE_USER: "x" };
    const git = spawn("git", ["http-backend"], {
      env: { ...env, ...cgi, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: "1" },
    });
    // It may have answered without reading.
    git.stdin.on("error", () => {}).end(await buffer(request));
    const printed = await buffer(git.stdout);
    const end = printed.indexOf("\r\n\r\n");
    const head = printed.subarray(0, end).toString();
    response.writeHead(Number(/Status: (\d+)/.exec(head)?.[1] ?? 200), {
      "content-type": /Content-Type: (\S+)/.exec(head)?.[1] ?? "text/plain",
    });
    response.end(printed.subarray(end + 4));
  });
  await once(host.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
}

test("a project comes in by its address, goes out by clone, zip and push, and comes in as a zip @slow", async ({
  builder,
  page,
  server,
}, info) => {
  const root = info.outputPath("git");
  const sh = (script: string) => execFileSync("bash", ["-ec", script], { cwd: root, env, encoding: "utf8" }).trim();
  mkdirSync(join(root, "recipes"), { recursive: true });
  writeFileSync(join(root, "recipes/index.html"), "<!doctype html><title>Recipes</title><h1>Recipes</h1>");
  sh(`git init -q --bare -b main copy.git; cd recipes; git init -q; git add .
    git -c user.name=Maker -c user.email=maker@example.test commit -qm 'First page'`);
  const host = await gitHost(root);
  const dialog = page.getByRole("dialog");

  await builder.signIn();
  await builder.button("Import").click();
  await dialog.getByLabel("Git address").fill(`${host}/none.git`);
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("not found");
  await expectAccessible(page);
  await dialog.getByLabel("Git address").fill(`${host}/recipes/.git`);
  await page.keyboard.press("Enter");
  await builder.expectApp("Recipes");

  await builder.choose("App actions", "Get the code");
  const command = await dialog.locator("code").innerText();
  sh(`mkdir mine; cd mine; ${command.replace("//x@", `//x:${server.signInLink.searchParams.get("token")}@`)} -q`);
  expect(existsSync(join(root, "mine/recipes/index.html"))).toBe(true);

  await dialog.getByLabel("Repository").fill(`${host}/copy.git`);
  await builder.button("Save and push").click();
  await expect(dialog.getByRole("status")).toContainText("It has this version.");
  expect(sh("git -C copy.git log --format=%s")).toBe("First page");
  await expectAccessible(page);

  const downloading = page.waitForEvent("download");
  await dialog.getByRole("link", { name: "Download" }).click();
  const zip = join(root, (await downloading).suggestedFilename());
  await (await downloading).saveAs(zip);
  await page.keyboard.press("Escape");

  await builder.choose("App actions", "Run settings");
  await dialog.getByLabel("Dev command").fill("echo no such server; exit 1");
  await expectAccessible(page);
  await builder.button("Save and restart").click();
  await expect(page.getByRole("heading", { name: "The app is not running" })).toBeVisible();

  await page.getByRole("link", { name: "Your apps" }).click();
  await builder.button("Import").click();
  await dialog.locator("input[type=file]").setInputFiles(zip);
  await expect(page.getByRole("heading", { name: "recipes-v0" })).toBeVisible();
  await builder.expectApp("Recipes");
});
