// Reads a finished answer to a screen reader, once. The transcript itself is silent while tokens arrive.

import { useEffect, useState } from "preact/hooks";
import { hasNoAnswer } from "../sources/outcomes.tsx";
import { spoken } from "../sources/references.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

export function Announcer() {
  const reply = useSession().conversation.value?.justEnded.value;
  const [words, setWords] = useState("");
  useEffect(() => {
    if (reply?.state === "completed") setWords(spoken(reply));
    else if (reply && hasNoAnswer(reply)) setWords(reply.error?.detail ?? "");
    else if (reply?.state === "failed") setWords(`${_("This reply failed.")} ${reply.error?.detail ?? ""}`);
    else setWords(reply ? _("Stopped") : "");
    // Once it is in the reader's queue, a copy would only be found again by someone going through the page.
    const timer = setTimeout(() => setWords(""), 3000);
    return () => clearTimeout(timer);
  }, [reply]);
  return (
    <div class="visually-hidden announcer" role="status">
      {words}
    </div>
  );
}
