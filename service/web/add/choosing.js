// The files that were picked or dropped. Each becomes { file, path }, with its path inside the chosen folder.

const PICTURE = /\.(jpe?g|jpe|jfif|png|webp|avif|heic|heif|hif|bmp|tiff?|gif|jxl|jp2|j2k|ppm|pgm|pnm)$/i;
const HIDDEN = /^(\.|__MACOSX$|@eaDir$)/;

// A file that was chosen by itself is always sent. So is a picture in a format that the server refuses by name.
export const isWanted = ({ path, inFolder }) =>
  !inFolder || (PICTURE.test(path.at(-1)) && !path.some((part) => HIDDEN.test(part)));

export const picked = (files) =>
  files.map((file) => {
    const inFolder = Boolean(file.webkitRelativePath);
    return { file, inFolder, path: inFolder ? file.webkitRelativePath.split("/").slice(1) : [file.name] };
  });

// One dropped folder is the chosen folder. Several are its subfolders.
export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return picked([...files]);
  const roots = entries.length === 1 ? await childrenOf(entries[0]) : entries;
  return (await Promise.all(roots.map((entry) => walk(entry, [])))).flat();
}

async function walk(entry, parents) {
  const path = [...parents, entry.name];
  if (entry.isFile)
    return [{ path, inFolder: true, file: await new Promise((resolve) => entry.file(resolve, () => resolve(null))) }];
  return (await Promise.all((await childrenOf(entry)).map((child) => walk(child, path)))).flat();
}

// A folder's entries come a hundred at a time.
async function childrenOf(folder) {
  const [reader, children] = [folder.createReader(), []];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return children;
    children.push(...some);
  }
}
