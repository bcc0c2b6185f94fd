// The latest halt: each brief, beside what the author did about it.
let haltInView = null;

// Prose wraps. The rows of a drawn frame stay whole, and scroll.
const lineOf = (line) => element("span", /\w{32}|[0-9a-f.]{8} \| /.test(line) ? "unwrapped" : "", line);

function passageOf(kind, text) {
  const made = element("pre", kind);
  for (const line of text.split(/(?<=\n)/)) made.append(lineOf(line));
  return made;
}

function pane(label, passages) {
  const made = Object.assign(element("div", "scroll"), { tabIndex: 0, role: "region", ariaLabel: label });
  for (const [kind, title, text] of passages) made.append(element("h4", "", title), passageOf(kind, text));
  if (!passages.length) made.append(element("h4", "faint", `No ${label.toLowerCase()}`));
  return made;
}

function exchangesOf(passages) {
  const exchanges = [];
  for (const passage of passages) {
    const isBrief = passage[0] === "brief";
    if (isBrief || !exchanges.length) exchanges.push({ brief: [], reply: [] });
    exchanges.at(-1)[isBrief ? "brief" : "reply"].push(passage);
  }
  return exchanges.map(({ brief, reply }) => element("div", "exchange", pane("Brief", brief), pane("Reply", reply)));
}

async function showHalt(n) {
  if (!run.halts.length) return;
  const index = Math.max(run.halts.findLastIndex((at) => at <= n), 0), at = run.halts[index];
  const when = `${at ? `after action ${at}` : "before any action"}${at === n ? "" : `; there was none at action ${n}`}`;
  $("halt-title").replaceChildren(`Halt ${index + 1} of ${run.halts.length} `, element("small", "", when));
  if (index === haltInView) return;
  haltInView = index;
  const passages = await itemOf("halts", index);
  if (index !== haltInView) return;
  const hadFocus = $("exchanges").contains(document.activeElement);
  $("exchanges").replaceChildren(...exchangesOf(passages));
  if (hadFocus) $("exchanges").querySelector(".scroll").focus({ preventScroll: true });
}
