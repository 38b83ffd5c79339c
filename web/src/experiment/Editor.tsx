import { useEffect, useEffectEvent, useRef } from "react";
import type { Options } from "./codemirror";

export function Editor(props: Options) {
  const parent = useRef<HTMLDivElement>(null);
  const changed = useEffectEvent(props.onChange);
  const create = useEffectEvent(async () => {
    // It is half of the page's script, and so is not started until it is needed.
    const { editorIn } = await import("./codemirror");
    const view = parent.current && editorIn(parent.current, { ...props, onChange: changed });
    // Not from the tree, whose keys may be what brought another step's editor here.
    if (!document.activeElement?.closest("[role=tree], [role=slider], select")) view?.focus();
    return view;
  });
  useEffect(() => {
    const made = create();
    return () => void made.then((view) => view?.destroy());
  }, []);
  return <div ref={parent} className="editor" />;
}
