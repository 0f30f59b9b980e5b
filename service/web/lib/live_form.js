// Keeps what is shown in step with a form, so that no change to a filter is ever dropped.

const TYPING_MS = 300;

// `read` gives the form's meaning, or throws. When that changes, `stale` is called at once and `run` soon after.
// Returns a function that runs now, for changes that come from outside the form.
/**
 * @param {HTMLFormElement} form
 * @param {{ read: () => unknown, stale: () => void, run: () => Promise<void> }} steps
 */
export function liveForm(form, { read, stale, run }) {
  let [last, timer] = ["", 0];

  function meaning() {
    try {
      return JSON.stringify(read());
    } catch (error) {
      return error.message;
    }
  }

  /** @param {number} delay */
  function start(delay) {
    clearTimeout(timer);
    last = meaning();
    stale();
    if (!delay) return run();
    timer = setTimeout(run, delay);
  }

  // A half-typed date or time raises no input event, so keys and the focus are followed too.
  for (const type of ["input", "change", "keyup", "focusout"]) {
    form.addEventListener(type, ({ target }) => {
      const isChoice = target instanceof Element && target.matches("select, [type=checkbox], [type=radio]");
      if (meaning() !== last) start(isChoice ? 0 : TYPING_MS);
    });
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    start(0);
  };
  return () => start(0);
}
