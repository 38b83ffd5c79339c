import type { Ended, Started, Step } from "../api/types";
import { asText } from "../ui/format";
import { Copy, Section } from "../ui/parts";
import { Text } from "../ui/Value";

const quoted = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;

/** As it would be typed. */
const commandOf = ({ command }: Started) =>
  Array.isArray(command) ? command.map((word) => quoted(`${word}`)).join(" ") : command;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours
const COLOURS = /\u001b\[[\d;]*[mK]/g;

/** A process: its command and input, then how it ended and what it printed. */
export function ProcessCall({ step }: { step: Step }) {
  const given = step.input as Started;
  const { exit_code: code, stdout, stderr } = (step.output ?? {}) as Ended;
  const ending = code != null && (code < 0 ? `signal ${-code}` : `status ${code}`);
  return (
    <>
      <Part title="Command" value={commandOf(given)} />
      {step.asked != null && (
        <Part title="What the program asked" value={commandOf(step.asked as Started)} />
      )}
      <Part title="Directory" value={given.cwd} />
      <Part title="Environment" value={given.env} />
      <Part title="Input" value={given.input} />
      <Part title="Output" value={stdout} />
      <Part title="Standard error" value={stderr} />
      {ending && <p className="dim">It ended with {ending}.</p>}
    </>
  );
}

function Part({ title, value }: { title: string; value: unknown }) {
  if (!value) return null;
  const text = asText(value);
  return (
    <Section title={title} aside={<Copy text={() => text} />}>
      <Text text={text.replace(COLOURS, "")} mono />
    </Section>
  );
}
