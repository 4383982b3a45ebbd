function buildCirclePath(centerX: number, centerY: number, radius: number): string {
  const arc = `a${radius} ${radius} 0 1 0`;
  return `M${centerX - radius} ${centerY}${arc} ${2 * radius} 0${arc} ${-2 * radius} 0`;
}

const OUTER_CIRCLE_PATH = buildCirclePath(10, 10, 7.5);

/** SVG path data for a 20 by 20 view box. The paths are stroked, not filled. */
const ICON_PATHS = {
  gate: 'M5 16V9a5 5 0 0 1 10 0v7M10 11v5',
  compass: `${OUTER_CIRCLE_PATH}M13 7l-1.6 4.4L7 13l1.6-4.4z`,
  servers: 'M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.01M6 14h.01',
  ticket: 'M2.5 5h15v3a2 2 0 0 0 0 4v3h-15v-3a2 2 0 0 0 0-4zM12.5 8v4',
  person: `${buildCirclePath(10, 6.5, 3.2)}M3.8 17a6.4 5 0 0 1 12.4 0`,
  search: `${buildCirclePath(9, 9, 5.5)}M13 13l4 4`,
  lock: 'M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3M10 12v2',
  list: 'M7.5 5H17M7.5 10H17M7.5 15H17M3.5 5h.01M3.5 10h.01M3.5 15h.01',
  exit: 'M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3',
  plus: 'M10 4v12M4 10h12',
  close: 'M5 5l10 10M15 5L5 15',
  check: 'M4 10.5l4 4 8-9',
  copy: 'M7 7h10v10H7zM13 4V3H3v10h1',
  download: 'M10 3v10M6 9l4 4 4-4M4 17h12',
  refresh: 'M16.5 10a6.5 6.5 0 1 1-2.2-4.9L16.5 7M16.5 3v4h-4',
  info: `${OUTER_CIRCLE_PATH}M10 9.5v4M10 6.5h.01`,
  warning: 'M10 3l8 13.5H2zM10 8.5v3M10 14h.01',
};

export type IconName = keyof typeof ICON_PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}
