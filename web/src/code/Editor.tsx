import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, foldGutter, foldKeymap, indentOnInput, indentUnit } from "@codemirror/language";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, StateEffect, Transaction } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { languageFor } from "./languages";
import { decodePath, nameOf } from "./paths";
import { STRAY_BYTE } from "./text";
import { theme } from "./theme";
import type { Target } from "./useOpenFiles";

const fromOutside = Annotation.define<true>();

const features = [
  lineNumbers(),
  foldGutter(),
  highlightSpecialChars({ addSpecialChars: STRAY_BYTE }),
  highlightActiveLine(),
  highlightSelectionMatches(),
  drawSelection(),
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion({ activateOnTyping: false }),
  search({ top: true }),
  EditorState.allowMultipleSelections.of(true),
  EditorView.lineWrapping,
  keymap.of([closeBracketsKeymap, defaultKeymap, searchKeymap, historyKeymap, foldKeymap, indentWithTab].flat()),
  theme,
];

interface Props {
  path: string;
  text: string;
  target?: Target;
  onChange(text: string): void;
}

export function Editor({ path, text, target, onChange }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const firstText = useEffectEvent(() => text);

  useLayoutEffect(() => {
    const doc = firstText();
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc,
      extensions: [
        features,
        indentUnit.of(/^\t/m.test(doc) ? "\t" : "  "),
        EditorView.contentAttributes.of({
          "aria-label": decodePath(path),
          "aria-description": "Press Escape, then Tab, to leave the editor",
          tabindex: "0",
        }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((step) => step.annotation(fromOutside))) changed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    void languageFor(nameOf(path)).then((language) =>
      editor.dispatch({ effects: StateEffect.appendConfig.of(language) }),
    );
    return () => editor.destroy();
  }, [path]);

  useLayoutEffect(() => {
    if (view.current) replaceText(view.current, text);
  }, [text]);

  useEffect(() => {
    if (view.current && target) goTo(view.current, target);
  }, [target]);

  return <div ref={parent} className="min-h-0 flex-1" />;
}

/** Touches only the part that differs, so the cursor and the scroll position stay. */
function replaceText(view: EditorView, text: string) {
  const old = view.state.doc.toString();
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  view.dispatch({
    changes: { from: start, to: old.length - end, insert: text.slice(start, text.length - end) },
    annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
  });
}

function goTo(view: EditorView, { line: number, text = "" }: Target) {
  if (number) {
    const line = view.state.doc.line(Math.min(number, view.state.doc.lines));
    const at = line.text.indexOf(text);
    const anchor = line.from + Math.max(at, 0);
    view.dispatch({
      selection: { anchor, head: at < 0 ? anchor : anchor + text.length },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
  }
  // On a touch screen, focus would cover the file with a keyboard.
  if (!matchMedia("(pointer: coarse)").matches) view.focus();
}
