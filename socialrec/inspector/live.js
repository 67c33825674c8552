const list = document.querySelector("#rows");
const filters = document.querySelector("#filters");
const state = document.querySelector("#state");
const KEPT = 1000;
const AT_ONCE = +list.dataset.atOnce;
const waiting = { launch: new Set(), change: new Set() };
let connection = "Connecting";

function filter() {
  const chosen = new FormData(filters);
  const words = chosen.get("text").toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.replace(/^[@$]/, ""));
  const [show, only] = [chosen.get("show"), chosen.getAll("only")];
  let shown = 0;
  for (const row of list.children) {
    const own = row.dataset.tags.split(" ");
    const text = `${row.textContent} ${row.dataset.text}`.toLowerCase();
    const isWanted = (!show || own.includes(show)) && (show === "change" || only.every((tag) => own.includes(tag)));
    row.hidden = !(isWanted && words.every((word) => text.includes(word)));
    shown += !row.hidden;
  }
  const held = filters.paused.checked ? `Paused, ${waiting.launch.size + waiting.change.size} waiting` : connection;
  state.textContent = `${held} · ${shown} of ${list.children.length} shown`;
  state.dataset.state = held;
}

function remember() {
  const chosen = [...new FormData(filters)].filter(([name, value]) => value && name !== "paused");
  history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
}

function add(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const row of [...template.content.children]) {
    const old = document.getElementById(row.id);
    old?.remove();
    row.classList.toggle("new", !old);
    list.insertBefore(row, [...list.children].find((each) => each.dataset.at <= row.dataset.at) ?? null);
  }
  // What the filters hide goes first, so that a rare match stays.
  while (list.children.length > KEPT) ([...list.children].findLast((row) => row.hidden) ?? list.lastElementChild).remove();
}

async function catchUp() {
  const addresses = [...waiting.launch].slice(0, AT_ONCE);
  const [change] = waiting.change;
  if (!filters.paused.checked && (addresses.length || change)) {
    const query = new URLSearchParams(addresses.map((address) => ["address", address]));
    const changes = [...waiting.change].filter((id) => id >= change && id < change + AT_ONCE);
    if (change) query.set("change", change);
    try {
      const reply = await fetch(`${location.origin}/live/rows?${query}`);
      if (!reply.ok) throw new Error(reply.status);
      add(await reply.text());
      addresses.forEach((address) => waiting.launch.delete(address));
      changes.forEach((id) => waiting.change.delete(id));
      if (connection === "Behind") connection = "Live";
    } catch {
      if (connection === "Live") connection = "Behind";
    }
  }
  filter();
  setTimeout(catchUp, 500);
}

function listen() {
  // The replay covers what came between the page and the connection.
  const stream = new EventSource(`${location.origin}/v1/stream?last=10`);
  stream.onopen = () => (connection = "Live");
  stream.onerror = () => {
    connection = "Not connected, trying again";
    if (stream.readyState === EventSource.CLOSED) setTimeout(listen, 5000);
  };
  for (const [type, field] of [["launch", "address"], ["change", "id"]]) {
    stream.addEventListener(type, (event) => {
      const own = waiting[type].add(JSON.parse(event.data)[field]);
      if (own.size > KEPT) own.delete(own.values().next().value);
    });
  }
}

for (const [name, value] of new URLSearchParams(location.search)) {
  for (const field of filters.elements) {
    if (field.name !== name) continue;
    if (field.type === "checkbox") field.checked ||= field.value === value;
    else field.value = value;
  }
}
filters.hidden = false;
filters.addEventListener("input", () => (filter(), remember()));
filters.addEventListener("submit", (event) => event.preventDefault());
listen();
catchUp();
