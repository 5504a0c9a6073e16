import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import "./palette.css";

// Every colour is a variable, so one theme serves light and dark.

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.modifier], color: "var(--code-magenta)" },
  { tag: [tags.string, tags.regexp, tags.monospace], color: "var(--code-green)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.attributeName], color: "var(--code-yellow)" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.link], color: "var(--code-blue)" },
  { tag: [tags.typeName, tags.className, tags.propertyName], color: "var(--code-cyan)" },
  { tag: [tags.tagName, tags.invalid], color: "var(--code-red)" },
  { tag: [tags.comment, tags.meta], color: "var(--color-muted)", fontStyle: "italic" },
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

const tint = (colour: string, percent: number) => `color-mix(in srgb, var(${colour}) ${percent}%, transparent)`;
const control = { border: "1px solid var(--color-line)", borderRadius: "6px", background: "var(--color-card)" };

const looks = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  // A phone zooms in on any smaller field.
  "@media (pointer: coarse)": { "&": { fontSize: "16px" } },
  "&.cm-focused, .cm-content": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.6", wordSpacing: "normal" },
  ".cm-content": { padding: "8px 0" },
  ".cm-cursor, .cm-dropCursor": { borderLeftColor: "var(--color-ink)" },
  ".cm-gutters": { background: "var(--color-card)", color: "var(--color-muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { paddingLeft: "12px" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLine": { background: tint("--color-ink", 4) },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: tint("--color-accent", 22),
  },
  ".cm-selectionMatch, &.cm-focused .cm-matchingBracket": { background: tint("--color-accent", 12) },
  ".cm-searchMatch": { background: "var(--color-warn-soft)" },
  ".cm-searchMatch-selected": { outline: "1px solid var(--color-warn)" },
  ".cm-specialChar": { color: "var(--color-danger)" },
  ".cm-panels": { background: "var(--color-page)", color: "inherit", zIndex: "1" },
  ".cm-panels-top, .cm-panels-bottom": { borderColor: "var(--color-line)" },
  ".cm-button, .cm-button:active, .cm-textfield, .cm-tooltip, .cm-foldPlaceholder": { ...control, color: "inherit" },
  ".cm-button, .cm-textfield, .cm-panel.cm-search label": { fontSize: "0.75rem" },
  ".cm-panel.cm-search input[type=checkbox]": { verticalAlign: "middle", accentColor: "var(--color-accent)" },
  ".cm-panel.cm-search [name=close]": { padding: "4px 6px", fontSize: "1.25rem" },
  ".cm-panel.cm-search": { paddingRight: "28px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--color-accent-soft)", color: "inherit" },
});

export const theme = [looks, syntaxHighlighting(colours)];
