// How far the uploads have come, and which were refused.

import { X } from "lucide";
import { IconButton } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { useShelves } from "./shelves.ts";

export function UploadStatus() {
  const { uploads } = useShelves();
  const { files, done, bytes, sent } = uploads.progress.value;
  const refused = uploads.refused.value;
  if (!files && !refused.length) return null;
  const dismiss = () => {
    uploads.refused.value = [];
  };
  return (
    <section class="uploads" aria-label={_("Uploads")}>
      {files > 0 && (
        <>
          <div class="buttons">
            <strong class="grow">{_("Uploading %(at)s of %(files)s", { at: Math.min(done + 1, files), files })}</strong>
            <button type="button" class="text-button" onClick={() => uploads.cancel()}>
              {_("Cancel")}
            </button>
          </div>
          <progress aria-label={_("Uploads")} max={bytes + files} value={sent + done} />
        </>
      )}
      {refused.length > 0 && (
        <>
          <div class="buttons">
            <strong class="grow" role="alert">
              {_("Not uploaded: %(count)s", { count: refused.length })}
            </strong>
            <button type="button" class="text-button" onClick={() => uploads.retry()}>
              {_("Try again")}
            </button>
            <IconButton icon={X} label={_("Close")} onClick={dismiss} />
          </div>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
          <ul tabIndex={0}>
            {refused.map(({ name, reason }) => (
              <li key={name} class="grow">
                {name}
                <small class="error">{reason}</small>
              </li>
            ))}
          </ul>
        </>
      )}
    </section>
  );
}
