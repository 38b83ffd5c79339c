import {
  memo,
  type PointerEvent,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Line } from "../api/types";
import { useCommands } from "../shell/commands";
import { clamp, duration, number } from "../ui/format";
import { useWidth } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { Rule } from "../ui/Split";
import {
  type Bands,
  bandsOf,
  barAt,
  type Extent,
  hasTimes,
  type Layout,
  layOut,
  ticks,
} from "./lanes";
import { type Tree, wentWrong } from "./tree";

const RULER = 24;
const FOOT = 6;
const LABELLED = 14; // The thinnest lane that has room for words.
const HEIGHT_KEY = "playhead-timeline";
const MARGIN = 8;
const THINNEST = 3;
const WIDEST_DIGIT = 8;
// Where bars overlap, the rarer kind is on top.
const LAYERS: Record<string, number> = { working: 0, model: 1, reused: 1, changed: 3, failed: 4 };

interface Props {
  tree: Tree;
  selected: Line | undefined;
  onStep: (n: number) => void;
  /** It gives up most of its height, as a form needs it. */
  isBrief: boolean;
}

const scale = (view: Extent, width: number) => (at: number) =>
  MARGIN + ((at - view.start) / (view.end - view.start)) * (width - 2 * MARGIN);

export function Timeline({ tree, selected, onStep, isBrief }: Props) {
  const timed = useMemo(() => hasTimes(tree), [tree]);
  const [wantsTime, setWantsTime] = useState(true);
  const byTime = timed && wantsTime;
  const layout = useMemo(() => layOut(tree, byTime), [tree, byTime]);
  const [ref, width] = useWidth<HTMLDivElement>();
  const [zoomed, setZoomed] = useState<Extent | null>(null);
  const [dragged, setDragged] = useState<number | null>(null);
  const [hint, setHint] = useState("");
  const view = useMemo(() => zoomed ?? { start: 0, end: layout.length }, [zoomed, layout]);
  const span = view.end - view.start;
  const perPixel = span / Math.max(width - 2 * MARGIN, 1);
  const x = scale(view, width);
  const extent = layout.extents.get(selected?.n ?? 0);
  const bar = layout.bars.find((each) => each.line === selected);
  const [chosen, setChosen] = useState(() => Number(localStorage.getItem(HEIGHT_KEY)));
  const usual = Math.min(chosen || innerHeight * 0.3, innerHeight * 0.6);
  const most = Math.round(isBrief ? Math.min(usual, innerHeight * 0.14) : usual);
  const bands = useMemo(() => bandsOf(layout, most - RULER - FOOT), [layout, most]);
  const band = bar && bands.lanes[bar.lane];
  const height = bands.height + FOOT;
  const scroller = useRef<HTMLDivElement>(null);
  const isOnRuler = useRef(false); // A drag that begins there stays there, and reaches every lane.

  function resize(to: number) {
    const within = Math.round(clamp(to, RULER + FOOT + 20, innerHeight * 0.6));
    localStorage.setItem(HEIGHT_KEY, `${within}`);
    setChosen(within);
  }

  function show(start: number, length: number) {
    const from = clamp(start, 0, layout.length - length);
    setZoomed(length >= layout.length ? null : { start: from, end: from + length });
  }
  function zoom(factor: number, around = clamp(extent?.start ?? 0, view.start, view.end)) {
    const length = clamp(span * factor, Math.min(byTime ? 1 : 4, layout.length), layout.length);
    show(around - ((around - view.start) / span) * length, length);
  }
  function pointAt({ clientX, clientY }: { clientX: number; clientY: number }) {
    const box = ref.current?.getBoundingClientRect() ?? new DOMRect();
    const at = clamp(view.start + (clientX - box.left - MARGIN) * perPixel, view.start, view.end);
    const y = clientY - box.top - RULER;
    const lane = isOnRuler.current ? -1 : bands.lanes.findLastIndex((each) => each.top <= y);
    return { at, line: barAt(layout.bars, at, lane, THINNEST * perPixel)?.line };
  }
  function point(event: PointerEvent) {
    const isDragging = event.currentTarget.hasPointerCapture(event.pointerId);
    if (!isDragging || event.type === "pointerdown") {
      isOnRuler.current =
        event.clientY < (scroller.current?.getBoundingClientRect().top ?? 0) + RULER;
    }
    const { at, line } = pointAt(event);
    setHint(line ? `${line.n} ${line.name} ${duration(line.duration_ms)}` : "");
    if (!isDragging) return;
    setDragged(at);
    if (line && line !== selected) onStep(line.n);
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const scrolls = RULER + height > most && !sideways && !event.ctrlKey && !event.metaKey;
    if (scrolls) return;
    event.preventDefault();
    if (sideways) show(view.start + (event.deltaX || event.deltaY) * perPixel, span);
    else zoom(Math.exp(event.deltaY / 400), pointAt(event).at);
  });
  useEffect(() => {
    const element = ref.current; // React's own listener is passive, so the page would scroll.
    element?.addEventListener("wheel", onWheel, { passive: false });
    return () => element?.removeEventListener("wheel", onWheel);
  }, [ref]);

  const follow = useEffectEvent((n?: number) => {
    const to = layout.extents.get(n ?? 0);
    if (to && (to.end < view.start || to.start > view.end)) show(to.start - span / 2, span);
  });
  useEffect(() => follow(selected?.n), [selected?.n]);

  // What only holds other steps has no bar, so the first one inside it is shown.
  const first = useMemo(
    () =>
      bar ?? layout.bars.find(({ line }) => selected && tree.ancestors(line).includes(selected)),
    [bar, layout, tree, selected],
  );
  const inSight = first && bands.lanes[first.lane];
  const mayScroll = dragged === null || isOnRuler.current;
  const [top, bottom] = inSight ? [inSight.top, inSight.top + inSight.height] : [];
  useEffect(() => {
    const box = scroller.current;
    if (!box || !mayScroll || top === undefined || bottom === undefined) return;
    box.scrollTop = clamp(box.scrollTop, bottom + RULER + FOOT - most, top);
  }, [top, bottom, most, mayScroll]);

  function switchAxis() {
    setWantsTime(!wantsTime);
    setZoomed(null);
  }
  useCommands([
    { title: "Zoom in", keys: ["+", "="], run: () => zoom(0.5) },
    { title: "Zoom out", keys: ["-"], run: () => zoom(2) },
    { title: "Show the whole run", keys: ["0"], run: () => setZoomed(null) },
    { title: "Switch between time and order", keys: ["a"], run: switchAxis, when: timed },
  ]);

  const head = x(dragged ?? extent?.start ?? 0);
  const marks = ticks(view, width / 110, byTime ? 0 : 1);
  const label = (at: number) => (byTime ? clock(at, span) : `${layout.bars[at]?.line.n ?? ""}`);
  const hasRoom = (at: number) => x(at) + 8 + label(at).length * WIDEST_DIGIT <= width;
  return (
    <>
      <div ref={scroller} className="timeline" style={{ maxHeight: most }}>
        <div className="tracks">
          <div className="timeline-tools">
            <button
              type="button"
              className="quiet"
              disabled={!timed}
              title={timed ? "Switch between time and order" : "This run has no timing."}
              onClick={switchAxis}
            >
              {byTime ? "Time" : "Order"}
            </button>
            <IconButton icon="minus" label="Zoom out" onClick={() => zoom(2)} />
            <IconButton icon="plus" label="Zoom in" onClick={() => zoom(0.5)} />
            <IconButton icon="fit" label="Show the whole run" onClick={() => setZoomed(null)} />
          </div>
          {layout.tracks.map((track, index) => (
            <div
              key={track.name}
              className="clip"
              title={track.name}
              style={{ height: bands.tracks[index]?.height }}
            >
              {track.name || "main"}
            </div>
          ))}
        </div>
        <div
          ref={ref}
          className="lanes"
          role="slider"
          aria-label="Playhead"
          aria-valuemin={1}
          aria-valuemax={tree.lines.length}
          aria-valuenow={selected?.n ?? 1}
          tabIndex={0}
          title={hint}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            point(event);
          }}
          onPointerMove={point}
          onLostPointerCapture={() => setDragged(null)}
        >
          <svg className="ruler" width={width} height={RULER} aria-hidden="true">
            {marks.filter(hasRoom).map((at) => (
              <text key={at} x={x(at) + 8} y={15}>
                {label(at)}
              </text>
            ))}
            <path className="grid" d={marks.map((at) => `M${x(at)} 6V${RULER}`).join("")} />
            {extent && <path className="playhead" d={`M${head - 5} 9h10v6l-5 5v4v-4l-5-5z`} />}
          </svg>
          <svg width={width} height={height} aria-hidden="true">
            <path className="grid" d={marks.map((at) => `M${x(at)} 0V${height}`).join("")} />
            <Bars layout={layout} bands={bands} view={view} width={width} />
          </svg>
          <svg className="overlay" width={width} height={height} aria-hidden="true">
            {extent && (
              <rect
                className={bar ? "chosen" : "chosen-span"}
                x={x(extent.start) - 1}
                width={Math.max(x(extent.end) - x(extent.start) - 1, THINNEST) + 2}
                y={band ? band.top + 1 : 0}
                height={band ? band.height - 2 : height}
                rx={2}
              />
            )}
            {extent && <path className="playhead" d={`M${head} 0V${height}`} />}
          </svg>
        </div>
      </div>
      <Rule
        label="Height of the timeline"
        orientation="horizontal"
        value={Math.min(most, RULER + height)}
        onDrag={({ clientY }) =>
          resize(clientY - (scroller.current?.getBoundingClientRect().top ?? 0))
        }
        onNudge={(by) => resize(Math.min(most, RULER + height) + 40 * by)}
      />
    </>
  );
}

/** With as many digits as tell one tick from the next. */
function clock(ms: number, span: number): string {
  if (ms === 0) return "0";
  if (span > 120_000) return duration(ms);
  return span < 1000 ? `${number(+ms.toFixed(2))}ms` : `${+(ms / 1000).toFixed(2)}s`;
}

function toneOf(line: Line): string {
  if (wentWrong(line)) return "failed";
  if (line.origin === "edited" || line.origin === "stubbed") return "changed";
  return line.origin === "recorded" ? "reused" : line.kind;
}

/** One path for each colour, however many steps there are. */
const Bars = memo((props: { layout: Layout; bands: Bands; view: Extent; width: number }) => {
  const { layout, bands, view, width } = props;
  const x = scale(view, width);
  const paths = new Map<string, Set<string>>();
  function draw(tone: string, extent: Extent, band = { top: 0, height: 0 }) {
    const gap = band.height < LABELLED + 4 ? 1 : 2;
    const [top, height] = [band.top + gap, band.height - 2 * gap];
    const left = Math.round(Math.max(x(extent.start), 0));
    const length = Math.max(Math.round(Math.min(x(extent.end), width)) - left - 1, THINNEST);
    if (!paths.has(tone)) paths.set(tone, new Set());
    paths.get(tone)?.add(`M${left} ${top}h${length}v${height}h${-length}z`);
    return { left, length };
  }
  const inView = (each: Extent) => each.end >= view.start && each.start <= view.end;
  for (const [index, track] of layout.tracks.entries()) {
    for (const span of track.spans.filter(inView)) {
      draw("working", span, bands.tracks[index]);
    }
  }
  const writtenTo = new Map<number, number>(); // The last lane of a full track has bars that overlap.
  const labels = layout.bars.filter(inView).flatMap((bar) => {
    const { line, lane } = bar;
    const band = bands.lanes[lane];
    const { left, length } = draw(toneOf(line), bar, band);
    if (!band || band.height < LABELLED || left < (writtenTo.get(lane) ?? 0)) return [];
    // Most runs have one model, so what it said tells more than its name.
    const name = (line.kind === "model" && line.answer) || line.name || line.kind;
    const room = Math.floor((length - 10) / 6.2);
    if (room < Math.min(name.length, 4)) return [];
    writtenTo.set(lane, left + length);
    return (
      <text key={line.n} x={left + 6} y={band.top + band.height / 2 + 4}>
        {name.length > room ? `${name.slice(0, room - 1)}…` : name}
      </text>
    );
  });
  const tones = [...paths.keys()].sort((a, b) => (LAYERS[a] ?? 2) - (LAYERS[b] ?? 2));
  return (
    <g className="bars">
      {tones.map((tone) => (
        <path key={tone} className={tone} d={[...(paths.get(tone) ?? [])].join("")} />
      ))}
      {labels}
    </g>
  );
});
