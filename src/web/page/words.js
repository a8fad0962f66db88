// Times are shown as the camera's clock read them, wherever the browser is.

export const dateOf = (time) => time.slice(0, 10);
export const minuteOf = (time) => time.slice(11, 16);
export const secondOf = (time) => time.slice(11, 19);

export function day(date, options = { day: "numeric", month: "short", year: "numeric" }) {
  return new Date(date).toLocaleDateString(undefined, { ...options, timeZone: "UTC" });
}

export const moment = (time) => `${day(dateOf(time))}, ${secondOf(time)}`;

export const count = (number, thing) =>
  `${number.toLocaleString()} ${thing}${number === 1 ? "" : "s"}`;

export function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${units[power]}`;
}

// A duration in one unit, or two where the first is small. A number stays on a line with its unit.
export function duration(ms) {
  const units = [["d", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];
  const first = units.findIndex(([, length]) => ms >= length);
  if (first < 0) return `${Math.round(ms)}\u00a0ms`;

  const [[name, length], [minorName, minorLength] = []] = units.slice(first);
  const major = Math.floor(ms / length);
  const minor = major < 3 && minorLength ? Math.floor((ms % length) / minorLength) : 0;
  return `${major}\u00a0${name}${minor ? ` ${minor}\u00a0${minorName}` : ""}`;
}

export const ago = (ms) => (ms < 5000 ? "just now" : `${duration(ms)} ago`);

// Leaves out the parts that are false.
export const list = (...parts) => parts.filter(Boolean).join("\u00a0· ");
