// Signs in, asks for the status while the page can be seen, and says so when there is no answer.
import { forgetToken, get, hasToken, keepToken, useToken } from "./api.js";
import { showCamera } from "./camera.js";
import { showArchive } from "./days.js";
import { $, setText, setMessage } from "./dom.js";
import { showStatus } from "./status.js";
import { showTasks } from "./tasks.js";
import { count, duration } from "./words.js";

const POLL_MS = 2000;
const PATIENCE_MS = 8000;

let timer;
let asking;
let answeredAt;

function setReachable(isReachable) {
  $("unreachable").hidden = isReachable;
  $("main").classList.toggle("stale", !isReachable);
}

function showHealth(name, text, tone) {
  setText($("name"), name);
  setMessage($("health"), text, tone);
  document.title = tone === "good" ? name : `${name}: ${text}`;
}

function show(status, { tasks }) {
  answeredAt = new Date();
  setReachable(true);
  $("sign-in").hidden = true;
  $("main").hidden = false;
  setText($("version"), `camd ${status.version}, running for ${duration(status.uptime_ms)}`);
  $("sign-out").hidden = !hasToken();
  if (status.healthy) showHealth(status.name, "Healthy", "good");
  else showHealth(status.name, count(status.problems.length, "problem"), "bad");
  showStatus(status);
  showTasks(tasks);
  showCamera(status);
  showArchive(status);
}

function showFailure(error) {
  const since = answeredAt && `What you see is from ${answeredAt.toTimeString().slice(0, 8)}.`;

  setReachable(false);
  setText($("unreachable"), [error.message, since, "Trying again…"].filter(Boolean).join(" "));
  showHealth($("name").textContent, error.status ? "Refused" : "Unreachable", "warn");
}

// Loading the page anew leaves nothing of what was on it.
function signOut() {
  forgetToken();
  location.reload();
}

function askForToken() {
  if (answeredAt) return signOut();
  forgetToken();
  setReachable(true);
  setMessage($("health"), "");
  $("sign-in").hidden = false;
  $("token").focus();
}

function ask() {
  const { signal } = (asking = new AbortController());
  const patience = setTimeout(asking.abort.bind(asking), PATIENCE_MS);

  return Promise.all([get("status", {}, signal), get("tasks", {}, signal)])
    .finally(() => clearTimeout(patience));
}

async function poll() {
  clearTimeout(timer);
  if (document.hidden || !$("sign-in").hidden) return;

  const answers = ask();
  const mine = asking;
  const [results, error] = await answers.then((both) => [both], (failure) => [null, failure]);
  if (asking !== mine) return;
  if (error?.status === 401) return askForToken();
  timer = setTimeout(poll, POLL_MS);
  if (error) showFailure(error);
  else show(...results);
}

async function signIn(event) {
  event.preventDefault();
  setText($("refusal"), "");
  useToken($("token").value.trim());
  try {
    show(...(await ask()));
  } catch (error) {
    setText($("refusal"), error.message);
    return $("token").select();
  }
  keepToken($("remember").checked);
  $("token").value = "";
  timer = setTimeout(poll, POLL_MS);
}

$("sign-in").addEventListener("submit", signIn);
$("sign-out").addEventListener("click", signOut);
document.addEventListener("visibilitychange", poll);
addEventListener("camd-changed", poll);
poll();
