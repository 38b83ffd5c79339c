// A recorded id may have more digits than a JavaScript number holds. Rounded, it would be shown
// wrongly, and a fork that starts from it would call a tool with another id.

const exact = JSON as { rawJSON?(source: string): object; isRawJSON?(value: unknown): boolean };

export const hasLongNumber = (json: string) => /[:,[]\s*-?\d{16}/.test(json);

/** It is an object, which `JSON.stringify` writes with all of its digits. */
export const isLongNumber = (value: unknown) => !!exact.isRawJSON?.(value);

function keepDigits(_: string, value: unknown, { source = "" }: { source?: string } = {}) {
  const isRounded = !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return (isRounded && exact.rawJSON?.(source)) || value;
}

export const parseJson = (json: string) =>
  JSON.parse(json, hasLongNumber(json) ? keepDigits : undefined);
