// Reads a patch in git's format, or the text that a review read, into files of numbered lines.

/** @import {Excerpt} from '../lib/types.js' */

/**
 * @typedef {{kind: 'same' | 'added' | 'removed' | 'hunk', text: string, old?: number, now?: number}} Line
 * @typedef {{path: string, note: string, lines: Line[], added: number, removed: number}} File
 */

/** @returns {File} */
const fileAt = (path = '', note = '') => ({ path, note, lines: [], added: 0, removed: 0 });

/**
 * Undoes git's quoting of a path, whose bytes it may write in octal.
 * @param {string} path
 */
function unquote(path) {
  if (!path.startsWith('"')) return path.replace(/\t$/, '');
  return path
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) =>
      octal
        ? new TextDecoder().decode(Uint8Array.from(octal.split('\\').slice(1), (digits) => parseInt(String(digits), 8)))
        : ({ n: '\n', t: '\t', r: '\r' }[String(letter)] ?? letter),
    );
}

/**
 * @param {File} file
 * @param {string} text a line of a hunk, with its sign
 * @param {{old?: number, now: number}} next the numbers that are due, which it advances
 */
function addLine(file, text, next) {
  const kind = text[0] === '+' ? 'added' : text[0] === '-' ? 'removed' : 'same';
  if (kind !== 'same') file[kind]++;
  const old = kind === 'added' || next.old === undefined ? undefined : next.old++;
  file.lines.push({ kind, text, old, now: kind === 'removed' ? undefined : next.now++ });
}

/**
 * @param {File} file
 * @param {string} line of the file's header
 */
function addHeader(file, line) {
  if (line.startsWith('rename to ')) file.path = unquote(line.slice('rename to '.length));
  else if (/^(new file|deleted file|rename from|new mode)/.test(line))
    file.note = line.replace(/^(\w+ file) mode.*/, '$1');
  else if (/^(GIT binary|Binary files)/.test(line)) file.note = 'binary';
  else if (line.startsWith('\\')) file.lines.push({ kind: 'hunk', text: line });
}

/**
 * Tells lines apart by their hunk's counts, since a removed line may itself begin with dashes.
 * @param {string} patch
 */
export function filesOfPatch(patch) {
  /** @type {File[]} */
  const files = [];
  let file = fileAt();
  let left = 0;
  let next = { old: 0, now: 0 };
  for (const line of patch.replace(/\n$/, '').split('\n')) {
    const hunk = left <= 0 && /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (left > 0 && line[0] !== '\\') {
      left -= line[0] === '+' || line[0] === '-' ? 1 : 2;
      addLine(file, line, next);
    } else if (hunk) {
      left = Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1);
      next = { old: Number(hunk[1]), now: Number(hunk[3]) };
      file.lines.push({ kind: 'hunk', text: line });
    } else if (line.startsWith('diff --git ')) {
      // Both paths are the same, unless a line of the header says otherwise.
      const paths = line.slice('diff --git '.length);
      files.push((file = fileAt(unquote(paths.slice(Math.ceil(paths.length / 2))).slice('b/'.length))));
    } else {
      addHeader(file, line);
    }
  }
  return files;
}

/**
 * A review keeps no line numbers of the old side.
 * @param {Excerpt[]} excerpts
 */
export function filesOfExcerpts(excerpts) {
  /** @type {Map<string, File>} */
  const files = new Map();
  for (const { file: path = '', note, text, offset = 0, diff } of excerpts) {
    const file = files.get(path) ?? fileAt(path, note);
    files.set(path, file);
    if (file.lines.length > 0 || offset > 0) file.lines.push({ kind: 'hunk', text: '⋯' });
    const next = { now: offset + 1 };
    for (const line of text ? text.replace(/\n$/, '').split('\n') : []) addLine(file, diff ? line : ` ${line}`, next);
  }
  return [...files.values()];
}
