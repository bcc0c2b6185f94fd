// The list of versions. It scrolls through all of them, but holds only the rows in view: thousands are slow to lay out.
const ROW = 26, ROWS_DRAWN = 20;
let listed = [];

function versionRow(number, index) {
  const edit = run.edits[number], label = `v${number} · action ${edit.at} · ${edit.summary}`;
  const row = element("div", isFitted(edit) ? "fitted" : "", label);
  Object.assign(row, { id: `v${number}`, title: label, role: "option", ariaSelected: number === chosenEdit });
  Object.assign(row, { ariaPosInSet: index + 1, ariaSetSize: listed.length });
  Object.assign(row.style, { top: `${index * ROW}px`, lineHeight: `${ROW}px` });
  row.dataset.version = number;
  return row;
}

function drawVersions() {
  const first = Math.max(Math.floor($("versions").scrollTop / ROW) - 2, 0);
  const rows = listed.slice(first, first + ROWS_DRAWN).map((number, index) => versionRow(number, first + index));
  $("version-rows").replaceChildren(...rows);
}

// Scrolls to the chosen version, or if that is not listed, to the one before it.
function markVersion() {
  const list = $("versions"), top = listed.findLastIndex((number) => number <= chosenEdit) * ROW;
  if (top >= 0) list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW - list.clientHeight));
  list.setAttribute("aria-activedescendant", `v${chosenEdit}`);
  drawVersions();
}

function listVersions() {
  const withFitted = $("with-fitted").checked;
  listed = [...run.edits.keys()].filter((number) => withFitted || !isFitted(run.edits[number]));
  $("version-rows").style.height = `${listed.length * ROW}px`;
  markVersion();
}

function setUpVersions(choose) {
  const list = $("versions");
  list.onscroll = drawVersions;
  list.onclick = ({ target }) => target.dataset.version && choose(Number(target.dataset.version));
  list.onkeydown = (event) => {
    const earlier = listed.filter((number) => number < chosenEdit), later = listed.filter((number) => number > chosenEdit);
    const moves = {
      ArrowUp: earlier.at(-1), PageUp: earlier.at(-10) ?? earlier[0], Home: earlier[0],
      ArrowDown: later[0], PageDown: later[9] ?? later.at(-1), End: later.at(-1),
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    choose(moves[event.key]);
  };
  $("with-fitted").onchange = listVersions;
  listVersions();
}
