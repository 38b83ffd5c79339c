import { type CSSProperties, type ReactNode, useState } from "react";
import { clamp } from "./format";

interface Props {
  /** The left pane's percentage, until the rule is dragged. */
  usual: number;
  children: [ReactNode, ReactNode];
}

/** Two panes with a rule to drag. Where there is little room, one stands above the other. */
export function Split({ usual, children: [left, right] }: Props) {
  const [dragged, setShare] = useState<number>();
  const share = dragged ?? usual;
  const resize = (to: number) => setShare(clamp(Math.round(to * 10) / 10, 20, 80));
  return (
    <div className="split" style={{ "--share": `${share}%` } as CSSProperties}>
      {left}
      <hr
        aria-label="Width of the panes"
        aria-orientation="vertical"
        aria-valuenow={share}
        tabIndex={0}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          const box = currentTarget.parentElement?.getBoundingClientRect();
          if (box && currentTarget.hasPointerCapture(pointerId)) {
            resize((100 * (clientX - box.left)) / box.width);
          }
        }}
        onKeyDown={(event) => {
          const move = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
          if (!move) return;
          event.preventDefault();
          resize(share + move);
        }}
      />
      {right}
    </div>
  );
}
