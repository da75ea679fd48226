// One gesture is one action. The second click of a double click, and a key that is held down, would
// otherwise act again, or act on whatever has since taken the control's place.

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

export function actOncePerGesture() {
  addEventListener(
    'click',
    (event) => {
      if (event.detail > 1 && event.target instanceof Element && event.target.closest('button, input[type="checkbox"]'))
        swallow(event);
    },
    true,
  );
  addEventListener(
    'keydown',
    (event) => {
      if (event.repeat && event.key === 'Enter' && !(event.target instanceof HTMLTextAreaElement)) swallow(event);
    },
    true,
  );
}
