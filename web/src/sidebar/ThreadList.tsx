// Threads as rows, and those in no folder grouped by age.

import type { Thread } from "@koinon/sdk";
import { useComputed } from "@preact/signals";
import { Ellipsis } from "lucide";
import { Link } from "../controls/Link.tsx";
import { LoadMore } from "../controls/LoadMore.tsx";
import { Menu } from "../controls/Menu.tsx";
import { useSession } from "../state/session.ts";
import { UNFILED } from "../state/threads.ts";
import { _, language } from "../translation.ts";
import { dragOf, useDropInto } from "./dragging.ts";
import { ThreadActions } from "./ThreadActions.tsx";

export function RecentThreads() {
  const recent = useSession().threads.in(UNFILED);
  return (
    <div {...useDropInto(null)}>
      {!recent.length && <p class="hint">{_("Your chats will appear here. Only you can read them.")}</p>}
      {[...Map.groupBy(recent, ageOf)].map(([age, group]) => (
        <div key={age}>
          <h2>{age}</h2>
          <ThreadRows threads={group} />
        </div>
      ))}
      <MoreThreads list={UNFILED} />
    </div>
  );
}

export function MoreThreads({ list }: { list: string }) {
  const { threads } = useSession();
  const next = threads.next.value[list];
  return next ? <LoadMore key={next} label={_("Show more")} load={() => threads.loadMore(list)} /> : null;
}

export function ThreadRows({ threads }: { threads: Thread[] }) {
  return (
    <ul>
      {threads.map((thread) => (
        <ThreadRow key={thread.id} thread={thread} />
      ))}
    </ul>
  );
}

function ThreadRow({ thread }: { thread: Thread }) {
  const { router } = useSession();
  const isCurrent = useComputed(() => router.route.value.thread === thread.id).value;
  const title = thread.title || _("New chat");
  return (
    <li class="row" {...dragOf(thread.id)}>
      <Link to={{ thread: thread.id }} class="grow" title={title} isCurrent={isCurrent}>
        {title}
      </Link>
      <Menu label={_("Options for %(title)s", { title })} icon={Ellipsis}>
        <ThreadActions thread={thread} />
      </Menu>
    </li>
  );
}

function ageOf(thread: Thread): string {
  const date = new Date(thread.updated_at);
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - date.getTime()) / 86_400_000);
  if (days <= 0) return _("Today");
  if (days === 1) return _("Yesterday");
  if (days <= 7) return _("Previous 7 days");
  if (days <= 30) return _("Previous 30 days");
  return date.toLocaleDateString(language(), { month: "long", year: "numeric" });
}
