// Show only the fields of the chosen way of signing in. A disabled field is not sent.

const way = document.querySelector("select[name=sign_in]");

function showWay() {
  for (const input of document.querySelectorAll("[data-ways]")) {
    input.disabled = input.closest(".field").hidden = !input.dataset.ways.split(" ").includes(way.value);
  }
}

if (way) {
  way.addEventListener("change", showWay);
  showWay();
}
