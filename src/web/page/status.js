// Problems, facts and uplinks.
import { now, post } from "./api.js";
import { $, element, mirror, namedRow, setText, setMessage, whileBusy } from "./dom.js";
import { ago, count, duration, list, moment, secondOf, size } from "./words.js";

// Delivery goes on when the page stops waiting for it.
const FLUSH_PATIENCE_MS = 10000;

// One remedy can be applied from here.
function makeProblem(text) {
  const row = element("li", {}, element("span", {}, text));
  const task = /camctl start (\S+)$/.exec(text)?.[1];

  if (task) {
    const start = element("button", { className: "acts", ariaLabel: `Start ${task}` }, "Start");
    start.addEventListener("click", () =>
      whileBusy(start, $("problems-outcome"), () => post("start", { tasks: [task] })));
    row.append(start);
  }
  return row;
}

// Each of these functions gives a fact and its detail.

function camera({ source, width, height, damaged }) {
  return [source, list(width && `${width} × ${height}`, damaged && count(damaged, "damaged frame"))];
}

function schedule({ state, interval_ms: interval, next, missed }) {
  const isSoon = Date.parse(next) - now() < 12 * 36e5;
  const coming = next && `next ${isSoon ? `at ${secondOf(next)}` : moment(next)}`;

  if (!interval) return ["Off", ""];
  return [
    `Every ${duration(interval)}`,
    list(state === "running" ? coming : state, missed && `${missed.toLocaleString()} missed`),
  ];
}

function contents({ pictures, bytes, rebuild }) {
  const progress = rebuild && `indexing ${rebuild.done} of ${rebuild.total}`;
  return [count(pictures, "picture"), list(bytes && size(bytes), progress)];
}

function room({ free_bytes: free, days_left: days, overwritten, only_copies_deleted: lost }) {
  const span = days >= 730 ? count(Math.floor(days / 365), "year") : count(days ?? 0, "day");
  return [`${size(free)} free`, list(
    days !== null && (days ? `enough for ${span}` : "not enough for a day"),
    overwritten && `${overwritten.toLocaleString()} overwritten`,
    lost && `${lost.toLocaleString()} deleted without another copy`,
  )];
}

function showFacts(status) {
  const facts = {
    Camera: camera(status.camera),
    Schedule: schedule(status.snapshot),
    Store: contents(status.store),
    Room: room(status.store),
  };
  const make = (name) =>
    element("div", {}, element("dt", {}, name), element("dd"), element("dd", { className: "faint" }));

  mirror($("facts"), Object.keys(facts), (name) => name, make,
    (row, name) => facts[name].forEach((text, index) => setText(row.children[index + 1], text)));
}

async function flush(uplink) {
  const outcome = $("uplinks-outcome");
  const patience = AbortSignal.timeout(FLUSH_PATIENCE_MS);

  setMessage(outcome, `Sending to ${uplink}…`);
  try {
    await post("flush", { uplink }, patience);
  } catch (error) {
    if (!patience.aborted) throw error;
  }
  setMessage(outcome, "");
}

function makeUplink({ name }) {
  const retry = element("button", { className: "acts", ariaLabel: `Retry ${name}` }, "Retry");
  retry.addEventListener("click", () => whileBusy(retry, $("uplinks-outcome"), () => flush(name)));
  return namedRow(name, retry);
}

function updateUplink(row, { mode, state, failing, pending, rejected, oldest }) {
  const [dot, text, retry] = row.children;
  const isFailing = state === "running" && failing;
  const condition = list(
    isFailing && "failing",
    state !== "running" && state,
    pending && `${pending.toLocaleString()} pending`,
    oldest && `oldest from ${ago(now() - Date.parse(oldest))}`,
    rejected && `${rejected.toLocaleString()} rejected`,
  );

  setMessage(dot, "", isFailing || rejected ? "bad" : condition ? "warn" : "good");
  setText(text.lastChild, list(mode, condition || "up to date"));
  retry.hidden = state !== "running" || !(failing || rejected);
}

export function showStatus(status) {
  $("trouble").hidden = status.healthy;
  mirror($("problems"), status.problems, (text) => text, makeProblem);
  showFacts(status);
  mirror($("uplinks"), status.uplinks, (uplink) => uplink.name, makeUplink, updateUplink);
  $("no-uplinks").hidden = status.uplinks.length > 0;
}
