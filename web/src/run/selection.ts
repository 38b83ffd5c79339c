/** All that a run's view shows. Each part is text, so that it can live in an address. */
export type Selection = {
  /** The step's number. With none, the first failure. */
  step?: string;
  /** The tab of the step's pane. */
  tab?: string;
  /** Text that the steps are filtered by. */
  q?: string;
  /** What was searched for in the list. It is marked, and with no `step` it picks one. */
  find?: string;
  /** The open tab of the drawer. */
  drawer?: string;
  /** Text whose origin is asked for. */
  origin?: string;
  /** `fork`, `blame` or `keep`: a form stands in the step's place. */
  draft?: string;
  /** The job that stands in the step's place. */
  job?: string;
};

/** Takes the parts that change. `undefined` clears one. */
export type OnSelect = (changes: Selection) => void;
