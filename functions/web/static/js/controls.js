// Dialogs, menus, filters and copy buttons, all declared in the markup.
import { on } from "./dom.js";
import { toast } from "./toasts.js";

export function openDialog(id, values = {}) {
  const dialog = document.getElementById(id);
  if (!dialog) return;
  for (const [name, value] of Object.entries(values)) dialog.querySelector("form").elements[name].value = value;
  if (!dialog.open) dialog.showModal();
  const visible = (selector) => [...dialog.querySelectorAll(selector)].find((it) => it.checkVisibility());
  (visible("textarea, input, select:invalid") ?? visible("select"))?.focus();
}

function closeMenus(but) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === but;
}

on("click", "[data-open]", ({ dataset }) => {
  closeMenus();
  openDialog(dataset.open, JSON.parse(dataset.values ?? "{}"));
});
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (dialog, { target, clientX: x, clientY: y }) => {
  const box = dialog.getBoundingClientRect();
  if (target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom)) dialog.close();
});
document.addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

// On a phone, the current tab may lie beyond the edge.
for (const tab of document.querySelectorAll(":is(.tabs, .segments) > [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().right + 40 - tab.parentElement.getBoundingClientRect().right;
}

on("change", "form[data-filters] select", (select) => select.form.requestSubmit());

on("click", "[data-copy]", (button) => {
  // The clipboard API is missing over plain HTTP, which is how a LAN often reaches Void.
  getSelection().selectAllChildren(button.closest(".copyable").querySelector("pre"));
  toast(document.execCommand("copy") ? "Copied." : "It is selected; copy it with the keyboard.");
});

on("click", "[data-bookmarklet]", (_, event) => {
  event.preventDefault();
  toast("Drag it to the bookmarks bar, then click it there on any page.");
});
