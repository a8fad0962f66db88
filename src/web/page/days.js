// The stored pictures: a strip of days, and the chosen day's thumbnails.
import { display, fetchPicture, get } from "./api.js";
import { $, element, mirror, setText, setMessage, whileBusy } from "./dom.js";
import { openViewer } from "./viewer.js";
import { dateOf, day, minuteOf, secondOf } from "./words.js";

const THUMBNAIL_WIDTH = 240;
const TIMELAPSE_FRAMES = 600;

// A browser has six connections for a site, and the status must always get one.
const THUMBNAILS_AT_ONCE = 2;

// A list that camd gives page by page.
class Listing {
  items = [];
  isWhole = false;
  #known = new Set();
  #next;
  #loading;

  constructor(path, query, member, keyOf) {
    Object.assign(this, { path, query, member, keyOf });
  }

  // Once the list is whole, this asks for the last page again, which may have grown.
  more() {
    return (this.#loading ??= this.#load().finally(() => (this.#loading = undefined)));
  }

  async #load() {
    const page = await get(this.path, { ...this.query, next: this.#next });
    const fresh = page[this.member].filter((item) => !this.#known.has(this.keyOf(item)));

    for (const item of fresh) this.#known.add(this.keyOf(item));
    this.items.push(...fresh);
    this.isWhole = !page.next;
    this.#next = page.next ?? this.#next;
    if (!fresh.length && !this.isWhole) await this.#load();
  }
}

const listDay = (date, query) =>
  new Listing(`days/${date}`, query, "pictures", (picture) => picture.id);

let days;
let chosen; // one of the days
let pictures; // the chosen day's listing
let seen; // the time of the newest picture when they were last brought up to date

const dayOn = (date) => days?.items.find((one) => one.date === date);

// Thumbnails are fetched only while they are in or near view.
const wanted = new Set();
const failed = new Set();
let fetching = 0;
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) wanted[isIntersecting ? "add" : "delete"](target);
  while (wanted.size && fetching < THUMBNAILS_AT_ONCE) fetchThumbnails();
}, { rootMargin: "200px" });

// Unless the picture is gone, it is tried again with the next status.
function noteMissing(image, error) {
  image.parentNode.classList.add("missing");
  if (error.status === 404) return;
  failed.add(image);
  seen = undefined;
}

function retryThumbnails() {
  for (const image of failed) {
    image.parentNode.classList.remove("missing");
    sight.observe(image);
  }
  failed.clear();
}

async function fetchThumbnails() {
  fetching++;
  for (const image of wanted) {
    wanted.delete(image);
    sight.unobserve(image);
    if (!image.isConnected) continue;
    await fetchPicture(image.picture, THUMBNAIL_WIDTH).then(
      (blob) => display(image, blob),
      (error) => noteMissing(image, error));
  }
  fetching--;
}

function tile(picture, onClick, ...children) {
  const image = element("img", { alt: "", picture });
  const button = element("button", { className: "tile" }, image, ...children);

  sight.observe(image);
  button.addEventListener("click", onClick);
  return button;
}

function makeThumbnail(picture) {
  const open = () => openViewer(pictures, pictures.items.indexOf(picture));
  const button = tile(picture, open, element("span", {}, secondOf(picture.time)));

  if (picture.note) button.append(element("span", { className: "mark" }, "note"));
  return button;
}

function showPictures() {
  mirror($("thumbnails"), pictures.items, (picture) => picture, makeThumbnail);
  $("more").hidden = pictures.isWhole || !pictures.items.length;
  setMessage($("archive-outcome"),
    pictures.isWhole && !pictures.items.length ? "No pictures then." : "");
}

async function morePictures() {
  await pictures.more();
  showPictures();
}

function complain(error) {
  setMessage($("archive-outcome"), error.message, "bad");
  seen = undefined;
}

function choose(date) {
  chosen = dayOn(date) ?? chosen;
  pictures = listDay(date, { from: $("from").value, every: $("every").value });
  setText($("day-title"), day(date, { dateStyle: "long" }));
  showDays();
  showPictures();
  return morePictures().catch(complain);
}

function makeDay(one) {
  const name = day(one.date, { weekday: "short", day: "numeric", month: "short" });
  const pick = () => {
    $("from").value = "";
    choose(one.date);
  };
  return tile(one.cover, pick, element("b", {}, name), element("small", { className: "faint" }));
}

function showHours({ first, last }) {
  const hours = Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`)
    .filter((hour) => hour > minuteOf(first) && hour <= minuteOf(last));

  mirror($("from"), ["", ...hours], (hour) => hour,
    (value) => element("option", { value }, value ? `From ${value}` : "All day"));
}

function showDays() {
  mirror($("days"), days.items, (one) => one.date, makeDay, (button, one) => {
    button.setAttribute("aria-pressed", one.date === chosen?.date);
    setText(button.lastChild, `${minuteOf(one.first)} – ${minuteOf(one.last)}`);
  });
  $("earlier").hidden = days.isWhole;
  $("day").hidden = !chosen;
  if (chosen) showHours(chosen);
}

async function loadDays() {
  const fresh = new Listing("days", {}, "days", (one) => one.date);

  await fresh.more();
  days = fresh;
  chosen = days.items.length ? dayOn(chosen?.date) ?? chosen : undefined;
  showDays();
  if (!days.items.length) {
    setMessage($("archive-outcome"), "Stored pictures will appear here, by day.");
  }
  else if (!chosen) await choose(days.items[0].date);
}

async function takeIn(newest) {
  const today = newest && dayOn(dateOf(newest.time));

  if (today && newest.time > today.last) today.last = newest.time;
  await (today ? showDays() : loadDays());
  retryThumbnails();
  if (today && chosen && (pictures.isWhole || !pictures.items.length)) await morePictures();
}

export function showArchive({ store }) {
  const state = `${store.newest?.time} ${store.rebuild?.done}`;

  if (state === seen) return;
  seen = state;
  takeIn(store.newest).catch(complain);
}

// A full day is thinned out evenly, so that it plays in about a minute.
async function playDay() {
  const { first, last } = chosen;
  const every = Math.floor((Date.parse(last) - Date.parse(first)) / TIMELAPSE_FRAMES);
  const frames = listDay(chosen.date, { every: every && `${every}ms` });

  while (!frames.isWhole) await frames.more();
  if (frames.items.length) openViewer(frames, 0, { plays: true });
}

function onClick(id, work) {
  $(id).addEventListener("click", () => whileBusy($(id), $("archive-outcome"), work));
}

// The button may go, so the focus moves on to the first of what it has brought.
const extend = (parent, load) => async () => {
  const before = parent.children.length;
  await load();
  parent.children[before]?.focus();
};

onClick("more", extend($("thumbnails"), morePictures));
onClick("earlier", extend($("days"), () => days.more().then(showDays)));
onClick("timelapse", playDay);
for (const id of ["from", "every"]) $(id).addEventListener("change", () => choose(chosen.date));
$("viewer").addEventListener("close", showPictures);
