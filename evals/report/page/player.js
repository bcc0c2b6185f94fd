// Moves through the run. The address ends in the action's number, so a link can point at one.
const ADDRESS_PAUSE = 120; // milliseconds; browsers refuse more than about ten changes of address a second
let position = 0, timer = null, addressTimer = null;

function verdict(step, wrong) {
  if (step.cleared) return ["exact", step.mismatch ? "level cleared, unforeseen" : "level cleared"];
  if (step.mismatch) return ["mismatch", `${counted(wrong, "cell")} wrong`];
  if (step.calledWin) return ["mismatch", "exact, but no win"];
  return step.predicted ? ["exact", "exact"] : null;
}

function caption(n, wrong) {
  const step = stepAt(n), title = element("span", "strong", `Action ${n} of ${last}`);
  if (!step) return [title, element("span", "faint", "the opening frame")];
  const pills = [hasTwin && [kindOf(step), kindOf(step)], verdict(step, wrong), step.gameOver && ["mismatch", "game over"]];
  const standing = [`level ${step.level + 1}`, hasTwin && `twin v${step.version}`, step.tokens && counted(step.tokens, "token"), step.dollars && `$${step.dollars.toFixed(2)}`];
  return [
    title,
    element("span", "", nameOf(step.action)),
    ...pills.filter(Boolean).map(([kind, text]) => element("span", `pill ${kind}`, text)),
    element("span", "faint why", step.why),
    element("span", "faint", standing.filter(Boolean).join(" · ")),
  ];
}

async function go(wanted, edit = null) {
  const n = (position = Math.max(0, Math.min(wanted, last)));
  $("scrub").value = n;
  $("cursor").style.left = `${(100 * (n + 0.5)) / (last + 1)}%`;
  const panels = Promise.all([hasTwin && showEdits(n, edit), showHalt(n)]), pair = await pairAt(n);
  const boards = hasTwin ? await comparison(n) : [await before(n), board("After", pair, real)];
  await panels;
  if (n !== position) return;
  $("boards").replaceChildren(...boards);
  $("caption").replaceChildren(...caption(n, wrongCells(pair)));
  $("player").dataset.action = n;
  addressTimer ??= setTimeout(writeAddress, ADDRESS_PAUSE);
}

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  history.replaceState(null, "", `#${position}`);
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(() => (position < last ? go(position + 1) : setPlaying(false)), 1000 / $("speed").value) : null;
  $("play").textContent = playing ? "Pause" : "Play";
}

function togglePlay() {
  if (!timer && position === last) go(0);
  setPlaying(!timer);
}

function seek(n, edit) {
  setPlaying(false);
  if (n !== undefined) go(n, edit);
}

const nextOf = (actions, back) => (back ? actions.findLast((n) => n < position) : actions.find((n) => n > position));
const seekEdit = (number) => run.edits[number] && seek(run.edits[number].at, number);

// With no version chosen, as at an unanswered action, the next is found from the action.
function seekNextEdit(back, test) {
  const isBeyond = (edit, number) => {
    if (chosenEdit < 0 || run.edits[chosenEdit].at !== position) return back ? edit.at < position : edit.at > position;
    return back ? number < chosenEdit : number > chosenEdit;
  };
  seekEdit(run.edits[back ? "findLastIndex" : "findIndex"]((edit, number) => isBeyond(edit, number) && test(edit)));
}

const KEYS = {
  " ": togglePlay,
  arrowleft: (shift) => seek(position - (shift ? 10 : 1)),
  arrowright: (shift) => seek(position + (shift ? 10 : 1)),
  home: () => seek(0),
  end: () => seek(last),
  l: (shift) => seek(nextOf([0, ...run.levelStarts], shift)),
  m: (shift) => seek(nextOf(mismatches, shift)),
  h: (shift) => seek(nextOf(run.halts, shift)),
  e: (shift) => seekNextEdit(shift, (edit) => !isFitted(edit)),
  v: (shift) => seekNextEdit(shift, () => true),
};

// What scrolls or chooses keeps every key but the letters, and what is pressed keeps Space.
function isForFocused({ key, target }) {
  if (/^[a-z]$/i.test(key)) return false;
  return Boolean(target.closest("pre, select, .scroll")) || (key === " " && target.matches("button, summary, [type=checkbox]"));
}

document.addEventListener("keydown", (event) => {
  const act = KEYS[event.key.toLowerCase()];
  if (!act || isForFocused(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(event.shiftKey);
});

const track = $("scrub").parentElement;
function drag(event) {
  if (event.type === "pointerdown") track.setPointerCapture(event.pointerId);
  const { left, width } = track.getBoundingClientRect();
  if (track.hasPointerCapture(event.pointerId)) seek(Math.floor(((event.clientX - left) / width) * (last + 1)));
}
track.onpointerdown = track.onpointermove = drag;
$("scrub").oninput = () => seek(Number($("scrub").value));
$("play").onclick = togglePlay;
$("back").onclick = () => seek(position - 1);
$("forward").onclick = () => seek(position + 1);
$("speed").onchange = () => setPlaying(Boolean(timer));
if (hasTwin) setUpVersions(seekEdit);
if (run.halts.length) {
  $("previous-halt").onclick = () => KEYS.h(true);
  $("next-halt").onclick = () => KEYS.h(false);
}

// A reader who goes to the address bar finds there the action that is on screen.
window.onblur = () => {
  if (!timer) return;
  setPlaying(false);
  writeAddress();
};

const addressed = (hash) => (/^#\d+$/.test(hash) ? Number(hash.slice(1)) : undefined);
// A pending writeAddress can replace location.hash before this event arrives.
window.onhashchange = (event) => seek(addressed(new URL(event.newURL).hash));
for (const link of document.querySelectorAll("#hypotheses a")) {
  link.onclick = () => {
    seek(addressed(link.hash));
    $("scrub").focus({ preventScroll: true });
    $("player").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
}
go(addressed(location.hash) ?? 1);
