// What text fields share.

/** Makes a text box as tall as its text, which Safari's style sheets cannot. @param {HTMLTextAreaElement} box */
export function fit(box) {
  box.style.height = "";
  if (box.value && box.scrollHeight) box.style.height = `${box.scrollHeight + 2}px`;
}

/** The attributes of a field that no keyboard should correct. */
export const VERBATIM = { autocomplete: "off", autocorrect: "off", autocapitalize: "none", spellcheck: "false" };
