import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import Markdown from "./Markdown";

const render = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

test("shows HTML as text", () => {
  expect(render("Use <b onclick='x()'>this</b>")).toContain("&lt;b onclick=");
});

test("loads no image", () => {
  const html = render("![a chart](https://example.com/chart.png)");
  expect(html).toContain("[a chart]");
  expect(html).not.toContain("example.com");
});

test("links to the web, and to nothing else", () => {
  const html = render("[docs](https://example.com) [file](src/App.tsx) [run](javascript:x()) [in](/?token=x)");
  expect(html.match(/href="[^"]*"/g)).toEqual(['href="https://example.com"']);
});
