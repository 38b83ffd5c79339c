import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--dim)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--accent)" },
]);

export interface Options {
  label: string;
  /** Only the first value counts. To start over, give the editor another key. */
  initial: string;
  isJson: boolean;
  onChange: (text: string) => void;
}

export function editorIn(parent: HTMLElement, { label, initial, isJson, onChange }: Options) {
  return new EditorView({
    parent,
    doc: initial,
    extensions: [
      history(),
      // Ctrl+Enter is the form's.
      keymap.of([...defaultKeymap, ...historyKeymap].filter((each) => each.key !== "Mod-Enter")),
      // Left to itself, it would turn every recorded CRLF into LF.
      initial.includes("\r") ? EditorState.lineSeparator.of("\n") : [],
      lineNumbers(),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label }),
      isJson ? [json(), bracketMatching(), syntaxHighlighting(COLOURS)] : [],
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onChange(update.state.doc.toString());
      }),
    ],
  });
}
