// JSON as it was recorded. JavaScript's own would make 89 of 89.0, round a long id, and put the
// keys that look like numbers first. That would be shown wrongly, and a fork would be sent it.

/** A number that JavaScript would spell differently. */
export class Digits {
  constructor(readonly text: string) {}
}

// A string is matched lazily, because a greedy loop over millions of escapes overflows the stack.
const TOKENS = /".*?(?<!\\)(?:\\\\)*"|\{\}|\[\]|[{}[\],:]|[^\s"{}[\],:]+/gs;

/** The fields of the server's documents that hold a program's values, not Playhead's figures. */
const RECORDED = "input output asked arguments result before after metadata labels tags".split(" ");

function objectOf(entries: [string, unknown][]): object {
  const object = Object.fromEntries(entries);
  if (!entries.some(([key]) => /^\d/.test(key))) return object;
  const keys = [...new Set(entries.map(([key]) => key))];
  // The cache of queries copies what has the usual prototype, which would sort it again.
  return new Proxy(object, { ownKeys: () => keys, getPrototypeOf: () => null });
}

/** The value at a place, and its end. It must be well formed, but for Python's NaN and Infinity. */
function readAt(json: string, start: number): [unknown, number] {
  const tokens = new RegExp(TOKENS);
  tokens.lastIndex = start;
  const next = () => tokens.exec(json)?.[0] ?? "";
  function read(token: string): unknown {
    if (/^[-\dNI]/.test(token)) {
      return /\d/.test(token) && `${Number(token)}` === token ? Number(token) : new Digits(token);
    }
    if (token !== "[" && token !== "{") return JSON.parse(token);
    const items: unknown[] = []; // Of an object: a key, its value, and so on.
    for (let each = next(); each !== "]" && each !== "}"; each = next()) {
      if (each !== "," && each !== ":") items.push(read(each));
    }
    if (token === "[") return items;
    return objectOf(items.flatMap((key, at) => (at % 2 ? [] : [[`${key}`, items[at + 1]]])));
  }
  return [read(next()), tokens.lastIndex];
}

/** The server's answer at a path. All but its recorded values go to the quicker `JSON.parse`. */
export function parseDocument<T>(json: string, path: string): T {
  const isOfJobs = /^jobs|\/experiments$/.test(path); // These are tallies there.
  const tallies = isOfJobs ? ["result", "before", "after"] : [];
  const fields = RECORDED.filter((field) => !tallies.includes(field));
  const starts = new RegExp(`(?<!\\\\)"(?:${fields.join("|")})":(?!")`, "g");
  const values: unknown[] = [];
  let [rest, from] = ["", 0];
  while (starts.exec(json)) {
    const [value, end] = readAt(json, starts.lastIndex);
    rest += json.slice(from, starts.lastIndex) + (values.push(value) - 1);
    from = starts.lastIndex = end;
  }
  function putBack(holder: Record<string, unknown>) {
    for (const key in holder) {
      const item = holder[key];
      if (typeof item === "number" && fields.includes(key)) holder[key] = values[item];
      else if (typeof item === "object") putBack(item as typeof holder);
    }
  }
  const document = JSON.parse(rest + json.slice(from));
  if (typeof document === "object") putBack(document);
  return document;
}

export function jsonProblem(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch (error) {
    return (error as Error).message;
  }
}

/** The list or object that a text holds. */
export function jsonIn(text: string): object | undefined {
  if (!/^\s*[[{]/.test(text) || jsonProblem(text)) return undefined;
  try {
    return readAt(text, 0)[0] as object;
  } catch {
    return undefined; // It is nested too deeply.
  }
}

export function jsonOf(value: unknown): string {
  if (value instanceof Digits) return value.text;
  if (Array.isArray(value)) return `[${value.map(jsonOf)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "";
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${jsonOf(item)}`)}}`;
}

// Each of these lays out JSON text, and changes nothing but the space between its tokens.

export const compact = (json: string) => (json.match(TOKENS) ?? []).join("");

/** As Python writes it. */
export const spaced = (json: string) =>
  compact(json).replace(TOKENS, (token) => (token === "," || token === ":" ? `${token} ` : token));

export function indented(json: string): string {
  let depth = 0;
  const newLine = (by: number) => {
    depth += by;
    return `\n${"  ".repeat(depth)}`;
  };
  return compact(json).replace(TOKENS, (token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    if (token === ",") return token + newLine(0);
    return token === ":" ? ": " : token;
  });
}
