// Searches the person's titles and messages, and jumps to what it finds.

import type { SearchHit } from "@koinon/sdk";
import { Archive, MessageCircle, X } from "lucide";
import { closeDialog, Modal } from "../controls/Dialog.tsx";
import { Finder } from "../controls/Finder.tsx";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { useSession } from "../state/session.ts";
import { UNFILED } from "../state/threads.ts";
import { _, dateOf } from "../translation.ts";

type Result = Pick<SearchHit, "thread_id" | "title" | "archived" | "created_at"> & Partial<SearchHit>;

export function SearchDialog() {
  const { client, space, router, threads } = useSession();
  const find = async (words: string): Promise<Result[]> => {
    if (words) return (await client.chat.search(space, words)).results;
    // The server indexes on demand. This has it catch up while the person types.
    client.chat.search(space, "").catch(console.warn);
    const recent = threads.in(UNFILED).slice(0, 6);
    return recent.map((thread) => ({ ...thread, thread_id: thread.id, created_at: thread.updated_at }));
  };
  return (
    <Modal label={_("Search chats")} class="dialog search">
      <Finder
        label={_("Search chats")}
        nothing={(words) =>
          words ? _("No chat mentions “%(words)s”.", { words }) : _("Type to search your titles and messages.")
        }
        find={find}
        draw={draw}
        onPick={(hit) => router.go({ thread: hit.thread_id, message: hit.message_id ?? undefined })}
      />
      <IconButton icon={X} label={_("Close")} class="icon-button close" onClick={closeDialog} />
    </Modal>
  );
}

function draw({ title, archived, created_at, snippet, message_id }: Result) {
  return (
    <>
      <Icon of={archived ? Archive : MessageCircle} />
      <span class="grow">
        {snippet && !message_id ? marked(snippet) : title}
        {snippet && message_id && <small>{marked(snippet)}</small>}
      </span>
      <small>{archived ? _("Archived") : dateOf(created_at)}</small>
    </>
  );
}

function marked({ text, matches }: SearchHit["snippet"]) {
  const edges = [0, ...matches.flat(), text.length];
  return edges.slice(1).map((end, index) => {
    const piece = text.slice(edges[index], end);
    return index % 2 ? <mark key={index}>{piece}</mark> : piece;
  });
}
