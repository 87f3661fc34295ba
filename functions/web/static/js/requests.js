// What happens around every request: the CSRF token, errors, and the result of a write (`Done` on the server).
import { holdMovedDecisions } from "./decisions.js";
import { element, HEADERS, on } from "./dom.js";
import { refresh } from "./live.js";
import { noteReply, requestKey } from "./repeats.js";
import { toast } from "./toasts.js";
import { uploadLargeFiles, filesToUploadInParts } from "./uploads.js";

const UNREACHABLE = "Void cannot be reached. What you typed is still here; try again in a moment.";

/**
 * Post fields or a FormData, and return the reply. On an error, show it and return null.
 * With the `form` that they come from, sending them again after a lost reply acts only once.
 */
export async function post(address, fields = {}, { form, keepalive } = {}) {
  const body = fields instanceof FormData ? fields : new URLSearchParams(fields);
  const headers = form ? { ...HEADERS, "Idempotency-Key": requestKey(form, address, body) } : HEADERS;
  const reply = await fetch(address, { method: "POST", body, headers, keepalive }).catch(() => null);
  noteReply(form, reply?.status);
  if (reply?.ok) return reply;
  toast(reply ? await reply.text() : UNREACHABLE, { failed: true });
  return null;
}

/** Upload the large files, and return the form fields for all of them. On an error, show it and return null. */
export async function fileFields(files, form) {
  const bar = form?.querySelector("progress");
  const show = (value) => (bar ? Object.assign(bar, { hidden: false, value }) : toast(`Uploading: ${Math.floor(value * 100)}%`));
  try {
    if (filesToUploadInParts(files).length) show(0);
    return await uploadLargeFiles(files, show);
  } catch ({ message }) {
    if (bar) bar.hidden = true;
    showError(form ?? document.body, message);
    return null;
  }
}

function showSuccess({ say, undo, show }) {
  const undoing = async () => (await post(undo)) && refresh();
  const action = undo ? element("button", { onclick: undoing }, "Undo") : show && element("a", { href: show }, "Open");
  if (say) toast(say, { action });
}

function showError(source, message) {
  const place = source.closest("form")?.querySelector(".error");
  if (place) place.textContent = message;
  else toast(message, { failed: true });
}

const typedSinceSending = new WeakSet();
on("input", "form", (form) => typedSinceSending.add(form));
on("htmx:beforeRequest", "form", (form) => typedSinceSending.delete(form));

function markFormSaved(form) {
  if (!form) return;
  form.querySelector(".error")?.replaceChildren();
  // Until a refresh, the fields' defaults are not what is stored.
  delete form.dataset.changesOnly;
  if (typedSinceSending.has(form)) return;
  delete form.dataset.dirty;
  if ("reset" in form.dataset) form.reset();
}

// The fields that stand for a form's files in its next request; null while they are on their way.
const sentAhead = new WeakMap();

document.addEventListener("htmx:confirm", async (event) => {
  const form = event.target;
  const files = [...(form.elements?.file?.files ?? [])];
  // Parts are stored as they arrive, which a file that has to be masked first must not be.
  if ("sendWhole" in form.dataset) return;
  if (!sentAhead.has(form) && !filesToUploadInParts(files).length) return;
  event.preventDefault();
  if (sentAhead.has(form)) return;
  sentAhead.set(form, null);
  form.querySelector(".error")?.replaceChildren();
  form.inert = true;
  const fields = await fileFields(files, form);
  form.inert = false;
  // Such a form is sent when its file changes, which choosing the same one again would not do.
  if (!fields && form.matches("[hx-trigger=change]")) form.reset();
  sentAhead.set(form, fields);
  if (fields && form.isConnected) event.detail.issueRequest(true);
  else if (fields) toast("The page changed during the upload. Add the same file again: it is already uploaded.", { failed: true });
  sentAhead.delete(form);
});

document.addEventListener("htmx:configRequest", ({ target, detail }) => {
  Object.assign(detail.headers, HEADERS);
  if (!sentAhead.get(target)) return;
  detail.formData.delete("file");
  for (const field of sentAhead.get(target)) detail.formData.append(...field);
});

// An error is plain text, unless the view has more to show, such as the other side of a conflict.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  if (xhr.status < 400) return;
  detail.isError = false;
  const type = xhr.getResponseHeader("Content-Type") ?? "";
  detail.shouldSwap = xhr.status === 409 && type.startsWith("text/html");
  if (detail.shouldSwap) return;
  showError(requestConfig.elt, type.startsWith("text/plain") ? xhr.responseText : `Void answered ${xhr.status}. Try again.`);
  // Show again what is really stored, in place of a choice that was refused.
  if (requestConfig.elt.matches(".property")) markFormSaved(requestConfig.elt);
  if (requestConfig.verb === "post") refresh();
});

on("htmx:xhr:progress", "form:has(progress)", (form, { target, detail }) => {
  if (target !== form || !form.elements.file?.files.length) return;
  Object.assign(form.querySelector("progress"), { hidden: false, value: detail.loaded / (detail.total || Infinity) });
});
on("htmx:afterRequest", "form:has(progress)", (form) => (form.querySelector("progress").hidden = true));

document.addEventListener("htmx:sendError", ({ target }) => showError(target, UNREACHABLE));

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!target.matches("[data-refresh]") || detail.xhr.status !== 200) return;
  markFormSaved(target);
  refresh();
});

document.addEventListener("void:done", ({ target, detail: { say, to, undo, show } }) => {
  markFormSaved(target.closest("form"));
  if (to) {
    sessionStorage.setItem("news", JSON.stringify({ say, undo }));
    location.assign(to);
    return;
  }
  target.closest("dialog")?.close();
  target.closest(".menu")?.removeAttribute("open");
  showSuccess({ say, undo, show });
  refresh();
});

// A write led to this page, and its second click may still come.
if (sessionStorage.getItem("news")) holdMovedDecisions();
showSuccess(JSON.parse(sessionStorage.getItem("news") ?? "{}"));
sessionStorage.removeItem("news");
