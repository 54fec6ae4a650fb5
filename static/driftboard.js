// What every page shares. Pages work without it.

document.addEventListener("click", async (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const code = button.closest(".code").querySelector("code");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(code.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard to a page on plain HTTP.
    getSelection().selectAllChildren(code);
    label.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector("details.menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A page that is left open must not stay green: not when scans stop, and not when its rows are out of date.
async function refreshFreshness() {
  if (document.hidden || !document.querySelector("[data-tenant]")) return;
  const tenants = await fetch("/freshness/", { redirect: "error", signal: AbortSignal.timeout(20_000) })
    .then((response) => response.json())
    .catch(() => ({}));
  for (const mark of document.querySelectorAll("[data-tenant]")) {
    const now = tenants[mark.dataset.tenant];
    if (now?.events === Number(mark.dataset.events)) {
      mark.outerHTML = now.mark;
    } else {
      mark.className = "freshness warn";
      mark.textContent = now ? "Has news: reload" : "Out of touch: reload";
    }
  }
}

setInterval(refreshFreshness, 60_000);
document.addEventListener("visibilitychange", refreshFreshness);
