import { expect, test } from "vitest";
import { type Field, valueFor } from "./values";

test.each<[Partial<Field>, string]>([
  [{ hints: "Title" }, "Test 7"],
  [{ hints: "Your e-mail" }, "test7@example.com"],
  [{ hints: "Amount" }, "2"],
  [{ hints: "Page" }, "Test 7"],
  [{ hints: "Bill", placeholder: "e.g. 12.50" }, "12.50"],
  [{ type: "number", min: "18" }, "18"],
  [{ type: "number", max: "1" }, "1"],
  [{ type: "date" }, "2030-03-02"],
  [{ type: "date", max: "2010-01-01" }, "2010-01-01"],
  [{ minLength: 10 }, "Test 7 tes"],
  [{ maxLength: 3 }, "Tes"],
])("%j gets “%s”", (given, value) => {
  const field = { type: "text", hints: "", placeholder: "", min: "", max: "", minLength: -1, maxLength: -1, ...given };
  expect(valueFor(field, 7, new Date("2030-03-01T12:00Z"))).toBe(value);
});
