// The page is a function of its state. Each redraw describes all of it, and only what differs is
// touched, so focus, selection and scrolling survive. Strings only ever become text nodes.

/**
 * @typedef {Record<string, unknown>} Props
 * @typedef {{tag: string, props: Props, children: Child[]}} View
 * @typedef {View | string | number | false | null | undefined} Leaf
 * @typedef {Leaf | Children} Child
 * @typedef {{length: number, [index: number]: Child}} Children
 */

const svgTags = ['svg', 'path', 'text', 'marker'];

/** @type {WeakMap<Node, {identity: string, view: View | string}>} */
const drawn = new WeakMap();

/** @type {() => Child} */
let describe = () => null;
let scheduled = false;
/** @type {(() => void)[]} */
const justCreated = [];

/**
 * Describes an element. Siblings that come and go need an `id` or a `key`.
 * @param {string} selector a tag and its classes, as in `p.hint.wide`
 * @param {Props} props attributes, `on…` handlers, `value`, `checked`, `style`, and `shown`, which is called with a new
 *   element
 * @param {Child[]} children
 * @returns {View}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  return { tag, props: { ...props, class: classes.join(' ') || null }, children };
}

/** @param {() => Child} app */
export function mount(app) {
  describe = app;
  redraw();
}

/** Draws once the current event has been handled. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    const around = [];
    for (let element = document.activeElement; element instanceof HTMLElement; element = element.parentElement)
      around.push(element);
    patch(/** @type {Element} */ (document.getElementById('app')), [describe()]);
    // An element that was moved has lost the focus. One that is gone leaves it to the nearest around it.
    const heir = around.find((element) => element.isConnected);
    if (heir && around[0] !== document.activeElement) focus(heir);
    for (const show of justCreated.splice(0)) show();
  });
}

/** @param {HTMLElement} element */
function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Redraws, and then unfolds an element, scrolls to it and gives it the focus.
 * @param {string} id
 */
export function bringIntoView(id) {
  afterRedraw(id, (element) => {
    for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
      fold.open = true;
    (element.closest('.field') ?? element).scrollIntoView({ block: element.matches('summary') ? 'start' : 'nearest' });
    focus(element);
  });
}

/**
 * Redraws, and then hands over an element of the new page.
 * @param {string} id
 * @param {(element: HTMLElement) => void} use
 */
export function afterRedraw(id, use = (element) => element.focus()) {
  redraw();
  queueMicrotask(() => {
    const element = document.getElementById(id);
    if (element) use(element);
  });
}

/**
 * @param {Child} child
 * @returns {(View | string)[]}
 */
export function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (typeof child === 'number') return [String(child)];
  return child ? [/** @type {View | string} */ (child)] : [];
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function patch(parent, children) {
  const spare = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.identity, node]));
  /** @type {Map<string, number>} */
  const seen = new Map();
  const nodes = flatten(children).map((view) => {
    const name = typeof view === 'string' ? '' : `${view.tag} ${view.props.id ?? view.props.key ?? view.props.class}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const identity = `${name} ${seen.get(name)}`;
    const node = spare.get(identity) ?? create(view);
    spare.delete(identity);
    update(node, view);
    drawn.set(node, { identity, view });
    return node;
  });
  for (const node of spare.values()) node.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = node.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/**
 * @param {View | string} view
 * @returns {ChildNode}
 */
function create(view) {
  if (typeof view === 'string') return document.createTextNode('');
  return svgTags.includes(view.tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', view.tag)
    : document.createElement(view.tag);
}

/**
 * @param {ChildNode} node
 * @param {View | string} view
 */
function update(node, view) {
  const before = drawn.get(node)?.view;
  if (before === view) return;
  if (typeof view === 'string') {
    node.textContent = view;
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const old = typeof before === 'object' ? before.props : {};
  patch(element, view.children); // first, since a select's value needs its options
  for (const name of Object.keys({ ...old, ...view.props })) {
    const value = view.props[name];
    if (name === 'value' || name === 'checked' || name.startsWith('on')) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    } else if (name === 'shown') {
      if (!before && typeof value === 'function') justCreated.push(() => value(element));
    } else if (value !== old[name] && name !== 'key') {
      setAttribute(element, name, value);
    }
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setAttribute(element, name, value) {
  // The content security policy refuses a style attribute, but not the property.
  if (name === 'style') element.style.cssText = String(value ?? '');
  else if (value == null || (value === false && !name.startsWith('aria-'))) element.removeAttribute(name);
  else element.setAttribute(name, String(value));
}
