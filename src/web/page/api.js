// Requests to camd. Each carries the token in a header, pictures too, so the browser has nothing
// that it would send on another site's behalf.

const KEY = `camd token ${location.pathname}`;

// Where the user has forbidden storage, the token lasts as long as the page.
function ifAllowed(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

let token = ifAllowed(() => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));
let skew = 0;

export const hasToken = () => Boolean(token);

export function useToken(value) {
  token = value;
}

export function keepToken(lasting) {
  ifAllowed(() => (lasting ? localStorage : sessionStorage).setItem(KEY, token));
}

export function forgetToken() {
  token = undefined;
  ifAllowed(() => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY)));
}

// By camd's clock, which may differ from the browser's.
export const now = () => Date.now() + skew;

// `status` is 0 if the answer was not camd's own.
export class Failure extends Error {
  constructor(status, message = "camd does not answer.") {
    super(message);
    this.status = status;
  }
}

function unreachable() {
  throw new Failure(0);
}

// A header holds bytes, not characters.
const inUtf8 = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export async function request(path, options = {}) {
  const headers = { ...options.headers };
  if (token) headers.Authorization = `Bearer ${inUtf8(token)}`;

  const response = await fetch(path, { ...options, headers }).catch(unreachable);
  if (response.ok) return response;
  if (!response.headers.get("Content-Type")?.startsWith("text/plain")) unreachable();
  throw new Failure(response.status, (await response.text().catch(unreachable)).trim());
}

export async function get(path, query = {}, signal = undefined) {
  const given = Object.entries(query).filter(([, value]) => value);
  const search = given.length ? `?${new URLSearchParams(given)}` : "";
  const response = await request(`api/${path}${search}`, { signal });

  skew = Date.parse(response.headers.get("Date")) + 500 - Date.now() || 0;
  return response.json().catch(unreachable);
}

// After the request, signals to the page that the status has probably changed.
export async function post(path, parameters, signal = undefined) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(parameters);
  try {
    const response = await request(`api/${path}`, { method: "POST", headers, body, signal });
    return await response.json().catch(unreachable);
  } finally {
    dispatchEvent(new Event("camd-changed"));
  }
}

// The time tells apart pictures that have one id, in a store that was emptied.
export async function fetchPicture(picture, width, signal = undefined) {
  const query = new URLSearchParams({ ...(width && { width }), at: Date.parse(picture.time) });
  const response = await request(`pictures/${picture.id}.jpg?${query}`, { signal });
  return response.blob().catch(unreachable);
}

// Widths come in steps, so that the browser can often use what it has kept.
export const widthFor = (node) =>
  Math.ceil((node.clientWidth * Math.min(devicePixelRatio, 2)) / 320) * 320;

// An image keeps what it has decoded, so the URL can go.
export async function display(image, blob) {
  const url = URL.createObjectURL(blob);
  image.src = url;
  await image.decode().catch(() => {});
  URL.revokeObjectURL(url);
}
