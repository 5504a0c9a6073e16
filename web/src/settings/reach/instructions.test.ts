import { expect, test } from "vitest";
import { readDomain, recordType, startOptions } from "./instructions";
import type { Setup } from "./setup";

test("a domain is read as people paste it, and nothing else gets into a command", () => {
  for (const text of ["bücher.test", " https://Bücher.TEST/ ", "*.bücher.test."]) {
    expect(readDomain(text)).toBe("xn--bcher-kva.test");
  }
  for (const text of [
    "",
    "shop",
    "10.0.0.1",
    "a.test:80",
    "a.test/x",
    "u@a.test",
    "a;b.test",
    "$(id).test",
    "-d.test",
  ]) {
    expect(readDomain(text), text).toBeUndefined();
  }
});

test("an address gets the record of its kind", () => {
  const types = ["203.0.113.7", "2001:db8::1", "203.0.113.", "256.0.0.1", "::1]/;x", ""].map(recordType);
  expect(types).toEqual(["A", "AAAA", undefined, undefined, undefined, undefined]);
});

test("a restart keeps the server's port", () => {
  const setup: Setup = { way: "none", url: "", listen_address: "127.0.0.1", port: 7777 };
  expect(startOptions("lan", "", setup).command).toBe("takeback serve --lan");
  expect(startOptions("proxy", "a.test", { ...setup, port: 8080 })).toEqual({
    command: "takeback serve --public-url https://a.test --listen 8080",
    variables: "TAKEBACK_PUBLIC_URL=https://a.test\nTAKEBACK_LISTEN=8080",
  });
});
