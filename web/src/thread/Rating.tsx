// Thumbs on a reply. Operators get the exchange and a comment only if the person ticks that.

import { ThumbsDown, ThumbsUp } from "lucide";
import { useState } from "preact/hooks";
import { Dialog, showDialog } from "../controls/Dialog.tsx";
import { IconButton } from "../controls/Icon.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import type { MessageProps } from "./BranchSwitcher.tsx";

export function Rating({ conversation, message }: MessageProps) {
  const session = useSession();
  const { client, space } = session;
  const [isFresh, setFresh] = useState(false);
  const { id, rating } = message;

  const press = (value: "up" | "down") => async () => {
    const isUndo = rating === value;
    conversation.watch.amend(id, { rating: isUndo ? null : value });
    const saved = await session.attempt(
      isUndo ? client.chat.withdrawRating(space, id) : client.chat.rate(space, id, { value }),
    );
    if (!saved) conversation.watch.amend(id, { rating });
    setFresh(saved);
  };

  return (
    <>
      <IconButton icon={ThumbsUp} label={_("Good reply")} aria-pressed={rating === "up"} onClick={press("up")} />
      <IconButton icon={ThumbsDown} label={_("Bad reply")} aria-pressed={rating === "down"} onClick={press("down")} />
      {rating && isFresh && (
        <button type="button" class="text-button" onClick={() => showDialog(<Feedback id={id} value={rating} />)}>
          {_("Say why")}
        </button>
      )}
    </>
  );
}

function Feedback({ id, value }: { id: string; value: "up" | "down" }) {
  const { client, space, toast } = useSession();
  const [isSent, setSent] = useState(false);
  const [comment, setComment] = useState("");
  const save = async () => {
    await client.chat.rate(space, id, { value, send_to_operators: isSent, comment: isSent ? comment : "" });
    if (isSent) toast.value = { text: _("Sent to the operators. Thank you.") };
  };
  return (
    <Dialog title={_("Your feedback")} action={_("Save")} onSubmit={save}>
      <p class="muted">{_("Your rating is counted. Operators read nothing of this chat unless you tick the box.")}</p>
      <label class="tick">
        <input type="checkbox" checked={isSent} onInput={(event) => setSent(event.currentTarget.checked)} />
        {_("Send this question, its reply and my comment to the operators")}
      </label>
      <label>
        {_("Comment")}
        <textarea
          rows={3}
          disabled={!isSent}
          value={comment}
          onInput={(event) => setComment(event.currentTarget.value)}
        />
      </label>
    </Dialog>
  );
}
