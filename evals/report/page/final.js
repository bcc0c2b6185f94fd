// The final twin's two files, to read, copy or save. Saved side by side, they are what `--twin` takes.
const FACTS_SHOWN = 2000, FACT_WIDTH = 400;

function factLines(text) {
  const facts = Object.entries(JSON.parse(text).facts);
  const lines = facts.slice(0, FACTS_SHOWN).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  if (facts.length > FACTS_SHOWN) lines.push(`… and ${counted(facts.length - FACTS_SHOWN, "more fact")} in the file`);
  return lines.map((line) => (line.length > FACT_WIDTH ? `${line.slice(0, FACT_WIDTH)}…` : line)).join("\n");
}

// A page that is served over plain HTTP, or with no origin, is denied navigator.clipboard.
function copy(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  return copied;
}

for (const file of document.querySelectorAll(".file")) {
  const name = file.dataset.name, content = () => inflateText(packed.files[name]);
  file.querySelector("details").ontoggle = async () => {
    const text = await content();
    file.querySelector("pre").textContent = name.endsWith(".json") ? factLines(text) : text;
  };
  file.querySelector(".copy").onclick = async ({ target }) => {
    target.textContent = copy(await content()) ? "Copied" : "Denied";
    setTimeout(() => (target.textContent = "Copy"), 2000);
  };
  file.querySelector(".save").onclick = async () => {
    const href = URL.createObjectURL(new Blob([await content()], { type: "application/octet-stream" }));
    Object.assign(element("a", ""), { href, download: name }).click();
  };
}
