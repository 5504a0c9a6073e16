// Reading an app's JSX: which element is at a place, and which of its parts are plain text.

import { parse } from "@babel/parser";
import type { JSXElement, Node } from "@babel/types";

/** Text that is written in the source just as it is shown. */
export interface Literal {
  kind: "jsx text" | "attribute" | "string";
  start: number;
  end: number;
  value: string;
}

/** The top-level statements of a file, or none if it does not parse. */
export function parseFile(file: string, source: string): Node[] {
  try {
    const plugins = file.endsWith(".tsx") ? (["jsx", "typescript"] as const) : (["jsx"] as const);
    return parse(source, { sourceType: "module", plugins: [...plugins], attachComment: false }).program.body;
  } catch {
    return [];
  }
}

/** A node and all that is in it, in the order of the source, outer ones first. */
function* walk(node: Node, enters: (node: Node) => boolean = () => true): Generator<Node> {
  yield node;
  if (!enters(node)) return;
  for (const child of Object.values(node).flat()) {
    if (typeof child?.type === "string") yield* walk(child, enters);
  }
}

export const spans = ({ start, end }: Node, offset: number) => (start ?? 0) <= offset && offset < (end ?? 0);

export function elementsIn(node: Node): JSXElement[] {
  return [...walk(node)].filter((each) => each.type === "JSXElement");
}

export function tagOf({ openingElement: { name } }: JSXElement): string | undefined {
  return name.type === "JSXIdentifier" ? name.name : undefined;
}

/** The name that a statement declares, such as a component's. */
export function nameOf(statement: Node): string | undefined {
  for (const node of walk(statement)) if (node.type === "Identifier") return node.name;
  return undefined;
}

/** The values that an element passes for these props. `children` counts as a prop. */
export function valuesOf(element: JSXElement, props: Set<string>): Node[] {
  const attributes = element.openingElement.attributes.flatMap((attribute) =>
    attribute.type === "JSXAttribute" && attribute.value && props.has(String(attribute.name.name))
      ? [attribute.value]
      : [],
  );
  return props.has("children") ? [...attributes, ...element.children] : attributes;
}

/** The props of the enclosing component that these values may come from. */
export function propsBehind(element: JSXElement, props: Set<string>): Set<string> {
  const nodes = valuesOf(element, props).flatMap((value) => [...walk(value, ({ type }) => type !== "JSXElement")]);
  const named = nodes.flatMap((node) => (node.type === "Identifier" ? [node.name] : []));
  const spreads = element.openingElement.attributes.some(({ type }) => type === "JSXSpreadAttribute");
  return new Set(spreads ? [...named, ...props] : named);
}

/** The literal texts that a value can evaluate to. For `on ? "Yes" : "No"`, that is both. */
export function literalsIn(node: Node, inBraces = false): Literal[] {
  const range = { start: node.start ?? 0, end: node.end ?? 0 };
  switch (node.type) {
    case "JSXText":
      return [{ kind: "jsx text", value: node.value, ...range }];
    case "StringLiteral":
      return [{ kind: inBraces ? "string" : "attribute", value: node.value, ...range }];
    case "TemplateLiteral":
      return node.expressions.length ? [] : [{ kind: "string", value: node.quasis[0]?.value.cooked ?? "", ...range }];
    case "JSXExpressionContainer":
      return literalsIn(node.expression, true);
    case "JSXFragment":
      return node.children.flatMap((child) => literalsIn(child));
    case "ConditionalExpression":
      return [node.consequent, node.alternate].flatMap((branch) => literalsIn(branch, true));
    case "LogicalExpression":
      return literalsIn(node.right, true);
    default:
      return [];
  }
}
