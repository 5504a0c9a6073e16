// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code
import { describe, expect, test } from "vitest";
import { elementsIn, literalsIn, parseFile } from "./jsx";
import { locate } from "./locate";
import { rewrite } from "./rewrite";

const file = "src/App.tsx";

/** `marked` has ① where React would place the element, and ② where its component is used. */
function retype(marked: string, texts: string[], typed: string[], { now = "", isCurrent = true, tag = "p" } = {}) {
  const unmark = (text: string) => text.replace(/[①②]/g, "");
  const source = unmark(marked);
  const marks = ["①", "②"].filter((mark) => marked.includes(mark));
  const places = marks.map((mark) => ({ file, source, isCurrent, offset: unmark(marked.split(mark)[0] ?? "").length }));
  const { literals } = locate({ tag, texts, places }, new Map([[file, now || source]]));
  const edits = literals.flatMap((found, index) => (found ? [{ ...found, text: typed[index] ?? "" }] : []));
  return edits.length > 0 ? rewrite(now || source, edits) : null;
}

test.each<[string, string[], string]>([
  ["①<p>Tom &amp; Jerry&apos;s</p>", ["Tom & Jerry's"], "<p>A</p>"],
  ["\uFEFF①<p>\r\n  Two\r\n  lines 😀\r\n</p>", ["Two lines 😀"], "\uFEFF<p>\r\n  A\r\n</p>"],
  ["①<p>Hi&nbsp;{name}, and <b>bye</b></p>", ["Hi\u00a0", "Ann", ", and "], "<p>A&nbsp;{name}C <b>bye</b></p>"],
  ["<ul><p>Same</p>①<p>Same</p><p>Same</p></ul>", ["Same"], "<ul><p>Same</p><p>A</p><p>Same</p></ul>"],
  ["①<p>Go<br />Go</p>", ["Go", "Go"], "<p>A<br />B</p>"],
  ["①<p>{'It\\'s '}{`{on}`}</p>", ["It's ", "{on}"], '<p>{"A "}{"B"}</p>'],
  ['①<p>{mode === "On" ? "Off" : "On"}</p>', ["On"], '<p>{mode === "On" ? "Off" : "A"}</p>'],
  ["①<p {...rest} />; ②<Note>Hi</Note>", ["Hi"], "<p {...rest} />; <Note>A</Note>"],
  ["①<p>{props.title}</p>; ②<Card id='Hi' title='Hi' />", ["Hi"], "<p>{props.title}</p>; <Card id='Hi' title=\"A\" />"],
])("%j is retyped", (marked, texts, expected) => {
  expect(retype(marked, texts, ["A", "B", "C"])).toBe(expected);
});

test("a field's placeholder is its text", () => {
  expect(retype('①<input placeholder="Name" />', ["Name"], ["Who?"], { tag: "input" })).toBe(
    '<input placeholder="Who?" />',
  );
});

test.each([
  "<div><p>Hi</p>①<p>{name}</p></div>",
  "①<p>{`H${i}`}</p>",
  '①<p>{translate("Hi")}</p>',
  '①<p title="Hi">{name}</p>; ②<Row id="Hi">Hi</Row>',
  "①<script>Hi</script>",
  "①<p>Hi</p",
])("%j is refused", (marked) => {
  expect(retype(marked, ["Hi"], ["A"])).toBeNull();
});

describe.each(["①<p>Hi</p>", '①<p>{"Hi"}</p>', '①<p children="Hi" />'])("typed into %j", (marked) => {
  test.each(["{alert(1)}", "</p><script>", 'Say "hi" \\n', "&lt; & &#65;", "a\nb", "`${x}` $& $1", "// it's /* so"])(
    "%j stays text",
    (typed) => {
      const [element, ...others] = parseFile(file, retype(marked, ["Hi"], [typed]) ?? "").flatMap(elementsIn);
      const [attribute] = element?.openingElement.attributes ?? [];
      const values =
        attribute?.type === "JSXAttribute" && attribute.value ? [attribute.value] : (element?.children ?? []);
      expect(values.map((value) => literalsIn(value)[0]?.value)).toEqual([typed]);
      expect(others).toEqual([]);
    },
  );
});

test("an element is followed through the edits made since it was rendered, but never by a guess", () => {
  const app = (jsx: string, imports = "") => `${imports}function App() { return <>${jsx}</> }`;
  const after = (now: string) => retype(app("<p>Hi</p>①<p>Hi</p>"), ["Hi"], ["A"], { now, isCurrent: false });
  const moved = (text: string) => app(`<h1>New</h1>\n<p>Hi</p><p className="big">${text}</p>`, 'import "x";\n');
  expect(after(moved("Hi"))).toBe(moved("A"));
  expect(after(app("<p>New</p><p>Bye</p><p>Hi</p>"))).toBe(app("<p>New</p><p>Bye</p><p>A</p>"));
  expect(after(app("<p>Hi</p><p>Hi</p><p>Hi</p>"))).toBeNull();
  expect(after(app("<p>Somebody</p><p>else's</p>"))).toBeNull();
});

test("a node that React reused is found in the branch that shows its text", () => {
  const marked = "const Other = () => <p>Done</p>;\nconst App = () => busy ? ①<p>Wait</p> : <p>Done</p>;";
  expect(retype(marked, ["Done"], ["A"], { isCurrent: false })).toBe(
    "const Other = () => <p>Done</p>;\nconst App = () => busy ? <p>Wait</p> : <p>A</p>;",
  );
});
