// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FRAME = "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";
const TRAY = "M4 16v2a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-2";

const PATHS = {
  yes: "M5 12.5l4.5 4.5L19 7.5",
  no: "M6.5 6.5l11 11m0-11l-11 11",
  unsure: "M8.5 9a3.5 3.5 0 1 1 5.2 3.05c-1.1.650-1.7 1.3-1.7 2.45M12 18.5v.01",
  mixed: "M6 12h12",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  down: "M7 10l5 5 5-5",
  plus: "M12 5v14M5 12h14",
  search: `${ring(11, 11, 6.5)}M16 16l4 4`,
  larger: `${ring(11, 11, 6.5)}M16 16l4.5 4.5M8.5 11h5M11 8.5v5`,
  smaller: `${ring(11, 11, 6.5)}M16 16l4.5 4.5M8.5 11h5`,
  image: `${FRAME}${ring(9, 9.5, 1.2)}M5 19l9.5-8 5.5 5`,
  folder: "M3.5 7a2 2 0 0 1 2-2H9l2.5 2.5h7a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2h-13a2 2 0 0 1-2-2z",
  calendar: `${FRAME}M4 9.5h16M8.5 2.5v3m7-3v3`,
  upload: `${TRAY}M12 15V4M7.5 8.5L12 4l4.5 4.5`,
  download: `${TRAY}M12 4v11M7.5 10.5L12 15l4.5-4.5`,
  enlarge: "M14 5h5v5m0-5l-5.5 5.5M10 19H5v-5m0 5l5.5-5.5",
  crop: "M7 3v12a2 2 0 0 0 2 2h12M3 7h12a2 2 0 0 1 2 2v12",
  box: "M4 8V6a2 2 0 0 1 2-2h2m8 0h2a2 2 0 0 1 2 2v2m0 8v2a2 2 0 0 1-2 2h-2m-8 0H6a2 2 0 0 1-2-2v-2",
  stack: "M12 4l8.5 4.5L12 13 3.5 8.5zM3.5 12.5L12 17l8.5-4.5M3.5 16.5L12 21l8.5-4.5",
  heat: `${ring(12, 12, 8.5)}${ring(12, 12, 4.5)}M12 12v.01`,
  undo: "M8.5 5L4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H11",
  refresh: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6L19.5 9m0-5v5h-5",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  bookmark: "M6.5 4h11v16.5L12 16.5l-5.5 4z",
  sliders: `M4 8h8m5 0h3M4 16h3m5 0h8${ring(14.5, 8, 2.5)}${ring(9.5, 16, 2.5)}`,
  chart: "M5 20v-7m7 7V4m7 16V9",
  warning: "M12 4l9.5 16h-19zM12 10.5v4m0 2.8v.01",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  keyboard: "M3 6.5h18v11H3zM7 10.5h.01M10.3 10.5h.01M13.7 10.5h.01M17 10.5h.01M8 14h8",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
