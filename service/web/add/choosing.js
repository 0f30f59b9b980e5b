// The files that were picked or dropped.

// `path` is inside the chosen folder, and `file` is null if it can't be read.
/** @typedef {{ file: File | null, path: string[], inFolder: boolean }} Chosen */

const PICTURE = /\.(jpe?g|jpe|jfif|png|webp|avif|heic|heif|hif|bmp|tiff?|gif|jxl|jp2|j2k|ppm|pgm|pnm)$/i;
const HIDDEN = /^(\.|__MACOSX$|@eaDir$)/;

// A file that was chosen by itself is always sent. So is a picture in a format that the server refuses by name.
/** @param {Chosen} chosen */
export const isWanted = ({ path, inFolder }) =>
  !inFolder || (PICTURE.test(path[path.length - 1]) && !path.some((part) => HIDDEN.test(part)));

/** @type {(files: File[]) => Chosen[]} */
export const picked = (files) =>
  files.map((file) => {
    const inFolder = Boolean(file.webkitRelativePath);
    return { file, inFolder, path: inFolder ? file.webkitRelativePath.split("/").slice(1) : [file.name] };
  });

// One dropped folder is the chosen folder. Several are its subfolders.
/** @type {(transfer: DataTransfer) => Promise<Chosen[]>} */
export async function dropped({ items, files }) {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return picked([...files]);
  const roots = entries.length === 1 ? await childrenOf(entries[0]) : entries;
  return (await Promise.all(roots.map((entry) => walk(entry, [])))).flat();
}

/** @type {(entry: FileSystemEntry, parents: string[]) => Promise<Chosen[]>} */
async function walk(entry, parents) {
  const path = [...parents, entry.name];
  if (entry.isFile) {
    const own = /** @type {FileSystemFileEntry} */ (entry);
    return [{ path, inFolder: true, file: await new Promise((resolve) => own.file(resolve, () => resolve(null))) }];
  }
  return (await Promise.all((await childrenOf(entry)).map((child) => walk(child, path)))).flat();
}

// A folder's entries come a hundred at a time.
/** @param {FileSystemEntry} folder */
async function childrenOf(folder) {
  const reader = /** @type {FileSystemDirectoryEntry} */ (folder).createReader();
  /** @type {FileSystemEntry[]} */
  const children = [];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return children;
    children.push(...some);
  }
}
