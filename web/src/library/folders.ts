// Lists the files of a drop or of the file chooser, each with the folders that it was in.

export interface Found {
  file: File;
  folders: string[];
}

/** Such as `.git` and `.DS_Store`. */
const isHidden = (name: string) => name.startsWith(".");

export function chosenFiles(files: File[]): Found[] {
  const paths = files.map((file) => ({ file, path: file.webkitRelativePath.split("/") }));
  return paths.flatMap(({ file, path }) => (path.slice(1).some(isHidden) ? [] : { file, folders: path.slice(0, -1) }));
}

/** The entries are taken at once, because the browser empties `data` when its event ends. */
export async function droppedFiles(data: DataTransfer): Promise<Found[]> {
  const found = [...data.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry, []) : file ? [{ file, folders: [] }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function walk(entry: FileSystemEntry, folders: string[]): Promise<Found[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ file, folders }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Found[][] = [];
  // It gives at most 100 entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    const shown = entries.filter(({ name }) => !isHidden(name));
    found.push(...(await Promise.all(shown.map((inner) => walk(inner, [...folders, entry.name])))));
  }
}
