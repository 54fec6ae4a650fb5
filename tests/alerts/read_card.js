// Reads a card from standard input with Microsoft's own parser and renderer, and prints what they make of it.
const { JSDOM } = require("jsdom");
const { window } = new JSDOM("<!doctype html>");
Object.assign(global, { window, document: window.document, self: window });
for (const name of Object.getOwnPropertyNames(window)) if (name.startsWith("HTML")) global[name] = window[name];
Object.defineProperty(window.HTMLElement.prototype, "innerText", {
  set(text) { this.textContent = text; },
  get() { return this.textContent; },
});
const cards = require("adaptivecards/dist/adaptivecards.js");

const card = new cards.AdaptiveCard();
const context = new cards.SerializationContext(cards.Versions.v1_4);
card.parse(JSON.parse(require("fs").readFileSync(0, "utf8")), context);
const parsed = Array.from({ length: context.eventCount }, (_, index) => context.getEventAt(index));
const faults = [...parsed, ...card.validateProperties().validationEvents].map((event) => event.message);
const page = card.render();
const links = [...page.querySelectorAll("a")].map((link) => link.href);
console.log(JSON.stringify({ faults, links, text: page.textContent }));
