// Ticking two or three runs, to compare them.
import { useState } from "react";
import { compareHref, go } from "../shell/route";
import { Icon } from "../ui/Icon";

export function usePicked(first: string[] = []) {
  const [picked, setPicked] = useState(first);
  const toggle = (id: string) =>
    setPicked(
      picked.includes(id) ? picked.filter((each) => each !== id) : [...picked, id].slice(-3),
    );
  return [picked, toggle] as const;
}

export function CompareButton({ picked }: { picked: string[] }) {
  return (
    <button
      type="button"
      disabled={picked.length < 2}
      title="Tick two or three runs"
      onClick={() => go(compareHref(picked))}
    >
      <Icon name="compare" /> Compare{picked.length > 1 && ` ${picked.length}`}
    </button>
  );
}
