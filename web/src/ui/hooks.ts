import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useLayoutEffect, useRef, useState } from "react";

export function useWidth<T extends HTMLElement>() {
  const ref = useRef<T>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}

/** The value once it has stopped changing. */
export function useSettled<T>(value: T, ms = 200): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** Draws only the rows in sight, and keeps the row at `selected` among them. */
export function useRows(count: number, height: number, selected: number) {
  const ref = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count,
    getScrollElement: () => ref.current,
    estimateSize: () => height,
    overscan: 8,
    scrollPaddingStart: 2 * height,
    scrollPaddingEnd: 2 * height,
  });
  const room = rows.scrollRect?.height; // It shrinks when a drawer opens.
  useEffect(() => {
    if (selected >= 0 && room !== 0) rows.scrollToIndex(selected);
  }, [rows, selected, room]);
  const items = rows.getVirtualItems().map(({ index, start }) => ({
    index,
    style: { height, transform: `translateY(${start}px)` },
  }));
  return { ref, items, height: rows.getTotalSize() };
}

/** A ref that brings its element into sight. */
export function reveal(element: Element | null) {
  element?.scrollIntoView({ block: "nearest" });
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Playhead`;
  }, [title]);
}

/** Milliseconds for which a new warning takes no answer: a click then was meant for the last. */
export const TIME_TO_NOTICE = 800;

/** False until the component has been there that long. */
export function useAfter(ms: number): boolean {
  const [isPast, setPast] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setPast(true), ms);
    return () => clearTimeout(timer);
  }, [ms]);
  return isPast;
}
