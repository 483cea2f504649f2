// What is wrong with a page's layout, as a list of sentences.
function faults(page) {
  const found = [], box = (element) => element.getBoundingClientRect();
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.3 * Math.min(a.height, b.height, 14);
  const eachPair = (elements, say) => {
    const boxes = elements.map(box);
    boxes.forEach((a, i) => boxes.slice(0, i).forEach((b, j) => overlap(a, b) && say(elements[i], elements[j])));
  };
  const root = page.documentElement, all = (query, within = page) => [...within.querySelectorAll(query)];
  const brief = (element) => JSON.stringify(element.textContent.trim().slice(0, 40));

  if (root.scrollWidth > root.clientWidth) found.push("the page scrolls sideways");
  for (const figure of all("figure")) {
    const frame = box(figure.querySelector("svg")), texts = all("text", figure);
    if (frame.width < 250 || frame.height < 60) found.push(`${figure.id} is too small`);
    if (!all("[clip-path], g > use", figure).length || texts.length < 2) found.push(`${figure.id} is empty`);
    for (const text of texts) {
      const own = box(text);
      const beyond = Math.max(frame.left - own.left, own.right - frame.right, frame.top - own.top, own.bottom - frame.bottom);
      if (beyond > 1) found.push(`${figure.id} cuts off ${brief(text)}`);
    }
    eachPair(texts, (a, b) => found.push(`in ${figure.id}, ${brief(a)} overlaps ${brief(b)}`));
  }
  const blocks = all("h1, h2, h3, p, li, svg, figcaption, .scrolls, dt, dd, nav");
  eachPair(blocks, (a, b) => found.push(`${brief(a)} overlaps ${brief(b)}`));
  for (const block of blocks) {
    if (!block.textContent.trim()) found.push(`an empty ${block.tagName}`);
    if (!block.matches(".scrolls, svg") && block.scrollWidth > block.clientWidth + 1) found.push(`${brief(block)} spills`);
  }
  if (root.clientWidth > 1000) {
    for (const table of all("div.scrolls")) if (table.scrollWidth > table.clientWidth + 1) found.push(`${brief(table)} scrolls`);
  }
  const ids = all("[id]").map((element) => element.id);
  if (new Set(ids).size < ids.length) found.push("ids repeat");
  if (all("script, img, iframe, link, object").length) found.push("the page holds active or outside content");
  if (/\bnan\b/.test(page.body.textContent)) found.push("the page shows nan");
  return found;
}

addEventListener("load", () => {
  const found = [...document.querySelectorAll("iframe")].flatMap((frame) =>
    faults(frame.contentDocument).map((fault) => `${frame.title}: ${fault}`));
  document.body.textContent = `FAULTS${encodeURIComponent(JSON.stringify(found))}END`;
});
