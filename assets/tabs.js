// The menus among a run's tabs. One is open at a time: the one under the mouse, or the one whose button was pressed.
(() => {
  const questionOf = (event) => event.target.closest?.(".tabs .question");
  const isOpen = (question) => question.firstElementChild.getAttribute("aria-expanded") === "true";
  const openOnly = (question) =>
    document.querySelectorAll(".tabs .question > button").forEach((button) => button.setAttribute("aria-expanded", button.parentNode === question));

  document.addEventListener("pointerover", (event) => {
    const crossed = questionOf(event) != event.relatedTarget?.closest?.(".tabs .question");
    if (event.pointerType === "mouse" && crossed) openOnly(questionOf(event));
  });
  document.addEventListener("click", (event) => {
    const question = event.target.closest?.("button") && questionOf(event);
    // The mouse opened the menu on its way to the button, so its click must not close it.
    openOnly(question && (event.pointerType === "mouse" || !isOpen(question)) ? question : null);
  });
  document.addEventListener("focusin", (event) => (questionOf(event) && isOpen(questionOf(event))) || openOnly(null));
  document.addEventListener("keydown", (event) => {
    const question = questionOf(event), step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") {
      question?.firstElementChild.focus();
      openOnly(null);
    } else if (question && step) {
      event.preventDefault();
      openOnly(question);
      const stops = [...question.querySelectorAll("button, a")];
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    }
  });
})();
