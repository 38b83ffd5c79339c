const PATHS = {
  playhead: "M3.5 2h9v3.5L8 9.5 3.5 5.5zM8 9v5.5",
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  tool: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  retrieval: "M4 2h5.5L12.5 5v9H4zM6.5 8h3.5M6.5 11h3.5",
  process: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  http: "M2.5 5.5h10l-2.5-2.5M13.5 10.5h-10l2.5 2.5",
  input: "M8 8a2.7 2.7 0 100-5.4A2.7 2.7 0 008 8zM3 13.5c1-4 9-4 10 0",
  agent: "M8 2l5.2 3v6L8 14l-5.2-3V5zM8 7.5v1",
  state: "M3 3.5h10v9H3zM3 8h10M7 3.5v9",
  span: "M5.5 3H3v10h2.5M10.5 3H13v10h-2.5",
  fork: "M4.5 2.5v11M4.5 10c0-3.5 7-1.5 7-6.5M9.5 5l2-2 2 2",
  compare: "M2.5 3h11v10h-11zM8 3v10",
  play: "M5 3l8 5-8 5z",
  search: "M7 11.5a4.5 4.5 0 100-9 4.5 4.5 0 000 9zM10.5 10.5L14 14",
  target: "M8 12.5a4.5 4.5 0 100-9 4.5 4.5 0 000 9zM8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
  keep: "M4 2.5h8v11L8 10.5l-4 3z",
  warning: "M8 2.5l6 11H2zM8 7v2.5M8 11.5v.01",
  check: "M3 8.5l3.2 3L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  chevron: "M6 4l4 4-4 4",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 4v8M13.5 4v8M5 8h6",
  theme: "M8 13.5a5.5 5.5 0 100-11 5.5 5.5 0 000 11zM8 2.5v11M10 4v8M12 5.5v5",
  help: "M5.5 6a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2.2M8 13v.01",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }) {
  const { icon, label, onClick } = props;
  return (
    <button
      type="button"
      className="quiet square"
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
