import { expect, test } from "vitest";
import serverLimits from "../../../crates/proto/src/limits.rs?raw";
import * as limits from "./limits";

test.each(Object.entries(limits))("%s is the server's", (name, value) => {
  const expression = new RegExp(`const ${name}: \\w+ = (.*);`).exec(serverLimits)?.[1] ?? "";
  const arithmetic = expression.replaceAll("MIB", String(2 ** 20)).replace(" as u64", "");
  expect(new Function(`return ${arithmetic}`)()).toBe(value);
});
