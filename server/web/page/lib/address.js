// The address after the # is a path, as in /runs/ID, and perhaps a query.

export function address() {
  const [path, ...query] = location.hash.split('?');
  const [, screen = '', id = ''] = path.split('/');
  return { screen, id, query: new URLSearchParams(query.join('?')) };
}

/**
 * Changes the query, and stays on the screen.
 * @param {Record<string, string>} changes an empty value removes its name
 * @param {{replace?: boolean}} options `replace` adds no entry to the browser's history
 */
export function setQuery(changes, { replace = false } = {}) {
  const { screen, query } = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const url = `#/${screen || 'runs'}${query.size > 0 ? `?${query}` : ''}`;
  if (replace) history.replaceState(null, '', url);
  else history.pushState(null, '', url);
}
