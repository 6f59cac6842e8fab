// Keeps what the owner types into the Fix screen's forms until it is saved or they cancel it, through every change of page.
/* exported drafts */
const drafts = (() => {
  // By finding. `text` is null for a saved edit that was reopened and then cancelled.
  const kept = JSON.parse(sessionStorage.drafts ?? "{}");
  const store = () => (sessionStorage.drafts = JSON.stringify(kept));

  function note(form) {
    const { value, defaultValue } = form.elements.text;
    kept[form.dataset.finding] = { group: form.dataset.group, text: value === defaultValue ? null : value };
    store();
  }

  function restore() {
    for (const form of document.querySelectorAll("form.edit")) {
      const own = kept[form.dataset.finding], text = own ? own.text : form.dataset.reopened;
      if (text === null || text === undefined) continue;
      [form.hidden, form.elements.text.value] = [text === form.elements.text.defaultValue, text];
      if (!form.hidden) note(form);
      else forget([form.dataset.finding]);
    }
  }

  function forget(findings) {
    for (const finding of findings) delete kept[finding];
    store();
  }

  // Those of one finding, or of all the findings of a group.
  const of = (target) => Object.fromEntries(
    Object.entries(kept).filter(([id, { group, text }]) => text !== null && [id, group].includes(target)).map(([id, { text }]) => [id, text]),
  );

  document.addEventListener("input", ({ target }) => target.form?.matches(".edit") && note(target.form));
  document.addEventListener("reset", ({ target: form }) => {
    [form.hidden, form.elements.text.value] = [true, form.elements.text.defaultValue];
    note(form);
  });
  return { restore, forget, of };
})();
