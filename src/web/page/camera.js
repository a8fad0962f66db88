// The latest picture or the live view, and the buttons that take pictures.
import { display, fetchPicture, now, post, widthFor } from "./api.js";
import { $, isPressed, onToggle, pause, setText, setMessage, whileBusy } from "./dom.js";
import { watch } from "./live.js";
import { ago, list, moment } from "./words.js";

const STALL_MS = 4000;
const RETRY_MS = 2000;

let newest; // as the status has it
let shown; // the stored picture that is on the stage, with the width that was asked for
let loading;
let watching;

async function present(blob, description) {
  const picture = $("picture");

  await display(picture, blob);
  picture.alt = description;
  picture.hidden = false;
  if (picture.naturalWidth)
    $("frame").style.aspectRatio = `${picture.naturalWidth} / ${picture.naturalHeight}`;
  setText($("no-picture"), "");
}

function describeShown() {
  const picture = shown?.picture;
  const age = picture && ago(now() - Date.parse(picture.time));

  setText($("caption"), picture ? list(moment(picture.time), age) : "");
  setText($("latest-note"), picture?.note ?? "");
}

function showNothing(why) {
  shown = undefined;
  $("picture").hidden = true;
  setText($("no-picture"), why);
}

// On a slow link a load may outlast several pictures, so one that is under way is left to finish.
async function loadNewest() {
  const picture = newest;
  const width = isPressed($("zoom")) ? 0 : widthFor($("frame"));
  if (loading || (shown?.picture.time === picture.time && shown.width === width)) return;

  const { signal } = (loading = new AbortController());
  try {
    await present(await fetchPicture(picture, width, signal), "The latest picture");
    if (!signal.aborted) shown = { picture, width };
  } catch (error) {
    if (error.status || !shown) showNothing(signal.aborted ? "" : error.message);
  }
  loading = undefined;
}

async function showNewest() {
  if (watching) return;
  if (newest) await loadNewest();
  else showNothing("No pictures yet. Take one with Snap, or aim with Live.");
  if (!watching) describeShown();
}

async function keepWatching(signal) {
  let stall;
  const waiting = () => signal.aborted || setMessage($("badge"), "Waiting for the camera…", "warn");
  const show = async (frame) => {
    clearTimeout(stall);
    stall = setTimeout(waiting, STALL_MS);
    setMessage($("badge"), "Live", "good");
    setText($("live-failure"), "");
    await present(frame, "The live view");
  };

  while (!signal.aborted) {
    waiting();
    try {
      await watch(signal, show);
    } catch (error) {
      if (signal.aborted) return;
      setMessage($("badge"), "Not live", "bad");
      setText($("live-failure"), error.message);
    }
    clearTimeout(stall);
    if ($("badge").classList.contains("good")) waiting();
    await pause(RETRY_MS);
  }
}

// The camera works only for a view that somebody can see.
function followLive() {
  const wanted = isPressed($("live")) && !document.hidden && !$("viewer").open;
  if (wanted === Boolean(watching)) return;

  watching?.abort();
  watching = wanted ? new AbortController() : undefined;
  shown = undefined;
  for (const id of ["badge", "live-failure", "latest-note"]) setText($(id), "");
  if (!wanted) return void showNewest();

  loading?.abort();
  setText($("caption"), "Live frames are not stored.");
  keepWatching(watching.signal);
}

async function zoom(isOn) {
  const frame = $("frame");

  frame.classList.toggle("zoomed", isOn);
  await showNewest();
  frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2,
                 (frame.scrollHeight - frame.clientHeight) / 2);
}

async function snap(note) {
  setMessage($("outcome"), "Taking a picture…");
  const picture = await post("snap", { note });
  $("note").value = "";
  setMessage($("outcome"), `Stored picture ${picture.id}.`, "good");
}

async function commit(note) {
  setMessage($("outcome"), "Committing…");
  const { task } = await post("commit", { note, no_wait: true });
  $("note").value = "";
  setMessage($("outcome"), `${task} is under way. It goes on if you leave.`);

  const { id, delivered, pending, causes } = await post("wait", { task }).catch((error) => {
    if (!error.status) error.message += ` Collect the outcome with: camctl wait ${task}`;
    throw error;
  });
  const sentences = [
    `Stored picture ${id}.`,
    delivered.length && `Delivered to ${delivered.join(", ")}.`,
    pending.length && `Not yet delivered to ${pending.join(", ")}.`,
  ];
  setMessage($("outcome"), [sentences.filter(Boolean).join(" "), ...causes].join("\n"),
    pending.length ? "warn" : "good");
}

const shoot = (button, how) => (event) => {
  event.preventDefault();
  whileBusy(button, $("outcome"), () => how($("note").value || null));
};

export function showCamera(status) {
  newest = status.store.newest;
  showNewest();
}

onToggle($("live"), followLive);
onToggle($("zoom"), zoom);
onToggle($("grid"), (isOn) => ($("thirds").hidden = !isOn));
document.addEventListener("visibilitychange", followLive);
new MutationObserver(followLive).observe($("viewer"), { attributeFilter: ["open"] });
$("shoot").addEventListener("submit", shoot($("snap"), snap));
$("commit").addEventListener("click", shoot($("commit"), commit));
