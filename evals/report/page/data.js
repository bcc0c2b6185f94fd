// Unpacks what run_data.py packed, each part when it is first needed.
const PARTS_KEPT = 8;
const $ = (id) => document.getElementById(id);
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

// Strings become text nodes, so nothing that a twin or an author wrote is ever parsed as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const inflateText = async (base64) => new TextDecoder().decode(await inflate(base64));

function remembering(unpack) {
  const kept = new Map();
  return (key) => {
    if (!kept.has(key)) kept.set(key, unpack(key));
    if (kept.size > PARTS_KEPT) kept.delete(kept.keys().next().value);
    return kept.get(key);
  };
}

const packed = JSON.parse($("packed").textContent);
const run = JSON.parse(await inflateText(packed.run));
const last = run.steps.length, hasTwin = run.edits.length > 0;
const stepAt = (n) => run.steps[n - 1];
const isFitted = (edit) => edit.by === "facts";
const batchOf = remembering(async (base64) => JSON.parse(await inflateText(base64)));
const itemOf = async (list, index) => (await batchOf(packed[list][Math.floor(index / run.batch)]))[index % run.batch];
