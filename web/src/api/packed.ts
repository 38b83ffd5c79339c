// The documents of an exported page, as `server/html_export.py` packs them.
import { parseDocument } from "./json";

/** A literal, or a copy: an earlier text, a start and a length. */
type Piece = string | [number, number, number];

interface Pack {
  documents: Record<string, number>;
  texts: Piece[][];
}

/** The document at a path, or undefined. Each is put together only when it is asked for. */
export function packedDocuments(sealed: string): (path: string) => Promise<unknown> {
  const bytes = Uint8Array.from(atob(sealed), (char) => char.charCodeAt(0));
  const plain = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const opened: Promise<Pack> = new Response(plain).json();
  return async (path) => {
    const { documents, texts } = await opened;
    const index = documents[keyOf(path)];
    return index === undefined ? undefined : parseDocument(expanded(texts, index), path);
  };
}

/** A key has no escapes, and no limit: the file has each list whole. */
function keyOf(path: string): string {
  const [name = "", query] = path.split("?");
  const params = [...new URLSearchParams(query)].filter(([key]) => key !== "limit");
  return params.length ? `${name}?${params.map((pair) => pair.join("=")).join("&")}` : name;
}

/** With a stack, because a chain of copies is as deep as the run is long. */
function expanded(texts: Piece[][], index: number): string {
  const parts: string[] = [];
  const todo: Piece[] = [[index, 0, Infinity]];
  for (let next = todo.pop(); next !== undefined; next = todo.pop()) {
    if (typeof next === "string") parts.push(next);
    else todo.push(...within(texts[next[0]] ?? [], next[1], next[1] + next[2]).reverse());
  }
  return parts.join("");
}

function within(pieces: Piece[], start: number, end: number): Piece[] {
  const found: Piece[] = [];
  let at = 0;
  for (const piece of pieces) {
    const size = typeof piece === "string" ? piece.length : piece[2];
    const [low, high] = [Math.max(start - at, 0), Math.min(end - at, size)];
    if (low < high) {
      found.push(
        typeof piece === "string" ? piece.slice(low, high) : [piece[0], piece[1] + low, high - low],
      );
    }
    at += size;
  }
  return found;
}
