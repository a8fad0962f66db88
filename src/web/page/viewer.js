// One stored picture at a time, to step through or to play.
import { display, fetchPicture, widthFor } from "./api.js";
import { $, element, pause, setText, whileBusy } from "./dom.js";
import { list, moment, size } from "./words.js";

const FRAME_MS = 100;
const SWIPE_PIXELS = 60;

// Playing wants frames soon more than it wants them sharp.
const PLAYING_WIDTH = 960;

let listing;
let index;
let isPlaying = false;
let loading;

const hasNext = () => index + 1 < listing.items.length || !listing.isWhole;

function describe(picture) {
  setText($("viewer-caption"), list(
    moment(picture.time),
    `picture ${picture.id}`,
    !isPlaying && size(picture.bytes),
    !isPlaying && picture.pending.length && `owed to ${picture.pending.join(", ")}`,
    !isPlaying && picture.rejected.length && `rejected by ${picture.rejected.join(", ")}`,
  ));
  setText($("viewer-note"), isPlaying ? "" : picture.note ?? "");
  $("viewed").alt = `Picture ${picture.id}`;
}

function showPosition() {
  const total = listing.items.length;

  Object.assign($("position"), { max: total - 1, value: index });
  setText($("count"), `${index + 1} / ${total}${listing.isWhole ? "" : "+"}`);
  setText($("play"), isPlaying ? "Pause" : "Play");
}

// The caption changes with the picture, not before it.
async function show(signal) {
  const picture = listing.items[index];
  const width = Math.min(widthFor($("viewer")), isPlaying ? PLAYING_WIDTH : Infinity);

  showPosition();
  try {
    await display($("viewed"), await fetchPicture(picture, width, signal));
    setText($("viewer-failure"), "");
  } catch (error) {
    if (signal.aborted) return;
    $("viewed").removeAttribute("src");
    setText($("viewer-failure"), error.message);
    // Retention may well take a picture from a day that is playing.
    if (error.status !== 404) isPlaying = false;
    showPosition();
  }
  if (!signal.aborted) describe(picture);
}

// Shows a picture and, with `plays`, the pictures after it. Ends any earlier showing.
async function go(target, plays = false) {
  loading?.abort();
  const { signal } = (loading = new AbortController());

  isPlaying = plays;
  if (target >= listing.items.length && !listing.isWhole) await listing.more().catch(() => {});
  if (signal.aborted) return;
  index = Math.max(0, Math.min(target, listing.items.length - 1));
  isPlaying &&= index === target && hasNext();
  await Promise.all([show(signal), isPlaying && pause(FRAME_MS)]);
  if (isPlaying && !signal.aborted) go(index + 1, true);
}

async function save() {
  const picture = listing.items[index];
  const href = URL.createObjectURL(await fetchPicture(picture, 0));

  element("a", { href, download: picture.path.split("/").pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function openViewer(pictures, start, { plays = false } = {}) {
  listing = pictures;
  $("viewed").removeAttribute("src");
  $("viewed").alt = "";
  for (const id of ["viewer-caption", "viewer-note", "viewer-failure"]) setText($(id), "");
  $("viewer").showModal();
  go(start, plays);
}

$("previous").addEventListener("click", () => go(index - 1));
$("next").addEventListener("click", () => go(index + 1));
$("play").addEventListener("click", () => go(isPlaying || hasNext() ? index : 0, !isPlaying));
$("position").addEventListener("input", () => go($("position").valueAsNumber));
$("save").addEventListener("click", () => whileBusy($("save"), $("viewer-failure"), save));
$("close").addEventListener("click", () => $("viewer").close());
$("viewer").addEventListener("close", () => $("viewer").open || loading.abort());
$("viewer").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== $("position")) go(index + step);
});
document.addEventListener("visibilitychange", () => $("viewer").open && isPlaying && go(index));

let touchedAt;
$("viewed").addEventListener("pointerdown", (event) => (touchedAt = event.clientX));
$("viewed").addEventListener("pointerup", (event) => {
  const distance = touchedAt - event.clientX;
  if (Math.abs(distance) > SWIPE_PIXELS) go(index + Math.sign(distance));
});
